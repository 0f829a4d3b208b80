// The diagram of a dataset: a box for each table, and an arrow from each foreign key to its parent.

import { createElement } from "../ui/dom.js";
import { formatCount, formatNumber } from "../ui/format.js";
import { createSvgElement } from "../ui/svg.js";
import { layOutTables } from "./layout.js";
import { countBrokenReferences } from "./report.js";

/** @typedef {import("../api/datasets.js").Table} Table */

const BOX = { width: 216, headerHeight: 68, keyHeight: 44 };
const GAP = { horizontal: 68, vertical: 28 };
const MARGIN = 32;

/**
 * Renders a foreign key as a row of its table's box.
 * @param {import("../api/datasets.js").ForeignKey} foreignKey
 * @param {Api.Summary} [summary]
 */
function renderForeignKey({ columns, references, reject_parent }, summary) {
  const parent = [references.table, references.list && `list ${references.list}`].filter(Boolean).join(" or ");
  const label = `${columns.join(", ")} → ${parent}`;
  const counts = summary && countBrokenReferences(summary, columns);
  const failures = [
    counts?.missingCount && `${formatNumber(counts.missingCount)} missing`,
    counts?.rejectedCount && `${formatNumber(counts.rejectedCount)} rejected`,
  ].filter(Boolean);
  let status = reject_parent ? "A rejected row rejects its parent" : "Foreign key";
  if (summary) status = failures.length > 0 ? `Parent: ${failures.join(", ")}` : "No broken reference";
  const element = createElement(
    "span",
    { class: failures.length > 0 ? "diagram-key error" : "diagram-key", title: `${label}. ${status}` },
    createElement("span", { class: "truncated" }, label),
    " ",
    createElement("small", { class: "truncated" }, status),
  );
  element.style.height = `${BOX.keyHeight}px`;
  return { element, isBroken: failures.length > 0 };
}

/**
 * @param {Table} table
 * @param {Api.Summary} [summary]
 */
function renderBoxHeader({ name, schema, required }, summary) {
  const schemaLabel = typeof schema === "string" ? `Schema ${schema}` : formatCount(schema.columns.length, "column");
  const counts = summary && [
    formatCount(summary.rows, "row"),
    summary.rejected > 0 && [", ", createElement("em", {}, `${formatNumber(summary.rejected)} rejected`)],
  ];
  const shareBar = summary && createElement("span", { class: summary.rows ? "share-bar" : "share-bar no-rows" });
  shareBar?.style.setProperty(
    "--rejected",
    `${summary?.rejected ? Math.max(1, (100 * summary.rejected) / summary.rows) : 0}%`,
  );
  const element = createElement(
    "span",
    { class: "diagram-header", title: name },
    createElement("b", { class: "truncated" }, name),
    " ",
    createElement("small", { class: "truncated" }, counts ?? `${schemaLabel}${required === false ? ", optional" : ""}`),
    shareBar,
  );
  element.style.height = `${BOX.headerHeight}px`;
  return element;
}

/**
 * Returns the SVG path of an arrow from the left side of a child to a parent's box.
 * @param {{x: number, y: number}} start
 * @param {{x: number, y: number}} parentCorner The top left corner.
 */
function buildArrowPath(start, parentCorner) {
  const y = parentCorner.y + BOX.headerHeight / 2;
  // In a cycle the parent is not to the left, so the arrow ends on its left side.
  if (parentCorner.x >= start.x) {
    const [startX, controlX] =
      parentCorner.x > start.x ? [start.x + BOX.width, start.x + BOX.width + MARGIN] : [start.x, start.x - MARGIN];
    return `M${startX} ${start.y}C${controlX} ${start.y} ${parentCorner.x - MARGIN} ${y} ${parentCorner.x} ${y}m-7 -4l7 4l-7 4`;
  }
  const x = parentCorner.x + BOX.width;
  const arrowhead = "m7 -4l-7 4l7 4";
  const bend = GAP.horizontal / 2;
  if (start.x - x <= GAP.horizontal)
    return `M${start.x} ${start.y}C${start.x - bend} ${start.y} ${x + bend} ${y} ${x} ${y}${arrowhead}`;
  // An arrow that skips a layer passes above all boxes.
  const top = MARGIN / 2;
  return `M${start.x} ${start.y}C${start.x - bend} ${start.y} ${start.x - bend / 2} ${top} ${start.x - 2 * bend} ${top}H${x + 2 * bend}C${x + bend / 2} ${top} ${x + bend} ${y} ${x} ${y}${arrowhead}`;
}

/**
 * @param {Table[]} tables
 * @param {{summaries: Map<string, Api.Summary>, onSelect: (name: string) => unknown}} [result] Adds the counts of a load.
 */
export function createDiagram(tables, result) {
  const positions = layOutTables(tables);
  /** @param {Table} table */
  const getPosition = ({ name }) => positions.get(name) ?? { layer: 0, row: 0 };
  /** @type {Map<string, {x: number, y: number}>} */
  const corners = new Map();
  /** @type {number[]} The lowest edge of each layer. */
  const layerBottoms = [];
  for (const table of tables.toSorted((a, b) => getPosition(a).row - getPosition(b).row)) {
    const { layer } = getPosition(table);
    const y = layer in layerBottoms ? layerBottoms[layer] + GAP.vertical : MARGIN;
    corners.set(table.name, { x: MARGIN + layer * (BOX.width + GAP.horizontal), y });
    layerBottoms[layer] = y + BOX.headerHeight + BOX.keyHeight * (table.foreign_keys?.length ?? 0);
  }
  const width = 2 * MARGIN + layerBottoms.length * (BOX.width + GAP.horizontal) - GAP.horizontal;
  const height = Math.max(...layerBottoms) + MARGIN;
  const arrows = createSvgElement("svg", { width, height, "aria-hidden": "true" });

  const boxes = tables.map((table) => {
    const { x, y } = corners.get(table.name) ?? { x: 0, y: 0 };
    const summary = result?.summaries.get(table.name);
    const keyElements = (table.foreign_keys ?? []).map((foreignKey, index) => {
      const { element, isBroken } = renderForeignKey(foreignKey, summary);
      const parentCorner = corners.get(foreignKey.references.table ?? "");
      const start = { x, y: y + BOX.headerHeight + BOX.keyHeight * (index + 0.5) };
      if (parentCorner)
        arrows.append(
          createSvgElement("path", { class: isBroken ? "error" : "", d: buildArrowPath(start, parentCorner) }),
        );
      return element;
    });
    const content = [renderBoxHeader(table, summary), " ", keyElements];
    const box = result
      ? createElement(
          "button",
          { type: "button", class: "diagram-box", onclick: () => result.onSelect(table.name) },
          content,
        )
      : createElement("div", { class: "diagram-box" }, content);
    Object.assign(box.style, { left: `${x}px`, top: `${y}px`, width: `${BOX.width}px` });
    return box;
  });
  const attributes = { class: "scroll-container diagram", role: "group", "aria-label": "Diagram", tabindex: 0 };
  return {
    element: createElement("div", attributes, createElement("div", {}, arrows, boxes)),
    /** @param {string} name */
    setSelectedTable(name) {
      for (const [index, box] of boxes.entries()) box.ariaPressed = String(tables[index].name === name);
    },
  };
}
