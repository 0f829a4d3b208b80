// Draws records under a scale of positions, with the fields of a layout.

import { createElement } from "../ui/dom.js";
import { getFieldEnd } from "./fields.js";

/** @typedef {import("./fields.js").Field} Field */

export const VISIBLE_RECORDS = 8;
const MAX_POSITIONS = 2000;

/**
 * @param {import("./records.js").SampleRecord[]} records
 * @param {Field[]} fields
 */
export function getRulerLength(records, fields) {
  const fieldEnds = fields.map((field) => (field.width === "*" ? field.start : getFieldEnd(field) - 1));
  return Math.max(1, ...records.map(({ cells }) => cells.length), ...fieldEnds);
}

/**
 * @param {string} className
 * @param {number} start
 * @param {number} end
 * @param {string} [text]
 */
function renderSpan(className, start, end, text) {
  const element = createElement("span", { class: className, title: text }, text);
  element.style.gridColumn = `${start} / ${end}`;
  return element;
}

/**
 * @param {object} props
 * @param {import("./records.js").SampleRecord[]} props.records
 * @param {Field[]} props.fields
 * @param {boolean} props.isMasked Whether to hide every character. A shifted sensitive value could be at any position.
 * @param {(line: number, field: Field) => boolean} [props.hasError]
 * @param {(position: number) => void} [props.onToggle]
 */
export function renderRuler({ records, fields, isMasked, hasError, onToggle }) {
  const length = Math.min(MAX_POSITIONS, getRulerLength(records, fields));
  const positions = Array.from({ length }, (_, index) => index + 1);
  const visibleFields = fields.filter(({ start }) => start <= length);
  const boundaries = new Set(visibleFields.flatMap((field) => [field.start, getFieldEnd(field)]));
  const fieldsByPosition = positions.map((position) =>
    visibleFields.filter((field) => field.name && field.start <= position && position < getFieldEnd(field)),
  );
  /** @type {(className: string, label: string, children: Node[]) => Node[]} */
  const renderLine = (className, label, children) => [
    createElement("span", { class: "line-number" }, label),
    createElement("div", { class: className }, children),
  ];
  const nameLabels = visibleFields.map((field) =>
    renderSpan(field.name ? "truncated" : "unused", field.start, Math.min(length + 1, getFieldEnd(field)), field.name),
  );
  const scaleLabels = positions
    .filter((position) => position === 1 || position % 5 === 0)
    .map((position) => renderSpan("", position, position + 1, String(position)));
  const recordLines = records.slice(0, VISIBLE_RECORDS).map(({ line, cells }) => {
    const cellElements = positions.map((position) => {
      const positionFields = fieldsByPosition[position - 1];
      const classNames = [
        boundaries.has(position) && "boundary",
        positionFields.length === 0 && "unused",
        positionFields.some((field) => hasError?.(line, field)) && "error",
      ];
      const character = cells[position - 1] ?? " ";
      const attributes = {
        class: classNames.filter(Boolean).join(" "),
        "data-position": position,
        title: `Position ${position}`,
      };
      return createElement("span", attributes, isMasked && character !== " " ? "•" : character || "·");
    });
    return renderLine("ruler-record", String(line), cellElements);
  });
  const ruler = createElement(
    "div",
    { class: onToggle ? "ruler editable" : "ruler" },
    renderLine("ruler-names", "", nameLabels),
    renderLine("ruler-scale", "", scaleLabels),
    recordLines,
  );
  ruler.style.setProperty("--length", String(length));
  ruler.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.position) onToggle?.(Number(target.dataset.position));
  });
  return createElement(
    "div",
    { class: "scroll-container", role: "group", "aria-label": "Column ruler", tabindex: 0 },
    ruler,
  );
}
