// The dialog that marks the fields of a fixed-width file on a ruler.

import { renderButton } from "../ui/button.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, replaceContent } from "../ui/dom.js";
import { renderDataTable } from "../ui/table.js";
import { readFieldText, toggleBoundary } from "./fields.js";
import { getRulerLength, renderRuler } from "./ruler.js";

/** @typedef {import("./fields.js").Field} Field */

/**
 * @param {import("./records.js").SampleRecord[]} records
 * @param {Field[]} initialFields
 * @param {boolean} isMasked Whether to hide the values.
 * @param {(fields: Field[]) => unknown} onApply
 * @returns {Promise<boolean>} Whether `onApply` completed.
 */
export function showRulerDialog(records, initialFields, isMasked, onApply) {
  if (records.length === 0) throw new Error("the ruler needs a text file that is neither empty nor compressed");
  let fields = structuredClone(initialFields);
  const [rulerContainer, tableContainer] = [
    createElement("div", { class: "card" }),
    createElement("div", { class: "card field-table" }),
  ];
  const recordLength = getRulerLength(records, []);

  /** @param {number} position */
  function onToggle(position) {
    fields = toggleBoundary(fields, position, recordLength);
    showFields();
  }

  function showRuler() {
    const scrollLeft = rulerContainer.firstElementChild?.scrollLeft;
    replaceContent(rulerContainer, renderRuler({ records, fields, isMasked, onToggle }));
    rulerContainer.firstElementChild?.scrollTo({ left: scrollLeft });
  }

  /**
   * @param {Field} field
   * @param {number} index
   */
  function buildRow(field, index) {
    const samples = createElement("ul", { class: "chips" });
    function showSamples() {
      const values = isMasked ? [] : records.slice(0, 3).map(({ cells }) => readFieldText(cells, field));
      replaceContent(
        samples,
        values.map((value) => value && createElement("li", { class: "truncated" }, value)),
      );
    }
    /** @type {(key: "name" | "start" | "width", label: string, attributes: Record<string, string | boolean>) => Node} */
    const renderInput = (key, label, attributes) => {
      const input = createElement("input", {
        ...attributes,
        value: field[key],
        "aria-label": `${label} of field ${index + 1}`,
      });
      input.addEventListener("input", () => {
        if (!input.validity.valid) return;
        Object.assign(field, {
          [key]: key === "name" || input.value === "*" ? input.value.trim() : Number(input.value),
        });
        showRuler();
        showSamples();
      });
      return input;
    };
    showSamples();
    const numberAttributes = { required: true, inputmode: "numeric", size: "4" };
    return [
      renderInput("name", "Name", { placeholder: "Not read" }),
      renderInput("start", "Start", { ...numberAttributes, pattern: "[1-9]\\d{0,6}" }),
      renderInput("width", "Width", { ...numberAttributes, pattern: "[1-9]\\d{0,6}|\\*" }),
      samples,
    ];
  }

  function showFields() {
    showRuler();
    replaceContent(
      tableContainer,
      renderDataTable("Fields", ["Name", "Start", "Width", "Sample values"], fields.map(buildRow)),
    );
  }

  function addField() {
    const { start, width } = fields[fields.length - 1];
    onToggle(start + (width === "*" ? 1 : width));
  }

  function takeNamesFromFirstLine() {
    for (const field of fields) field.name = readFieldText(records[0].cells, field);
    showFields();
  }

  function run() {
    const names = fields.flatMap(({ name }) => name || []);
    if (names.length === 0) throw new Error("give at least one field a name");
    const duplicateName = names.find((name, index) => names.indexOf(name) < index);
    if (duplicateName) throw new Error(`two fields have the name ${JSON.stringify(duplicateName)}`);
    return onApply(fields);
  }

  showFields();
  const content = createElement(
    "div",
    { class: "stack wide-dialog" },
    createElement(
      "p",
      {},
      "Click the first character of a field to start it there. Click it again to join the field to the previous one.",
    ),
    rulerContainer,
    tableContainer,
    createElement(
      "div",
      { class: "actions" },
      renderButton("Add a field", addField, { class: "small" }),
      !isMasked && renderButton("Take the names from the first line", takeNamesFromFirstLine, { class: "small" }),
    ),
  );
  return showDialog("Mark the columns", content, { label: "Use this layout", run });
}
