// Dialogs that add a key, a rule or gates to the draft.

import { formatValue } from "../api/json.js";
import { parseSchema } from "../api/schemas.js";
import { changeDraft } from "../draft/state.js";
import { GATE_LABELS } from "../schemas/constraints.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderField, renderOptions } from "../ui/dom.js";
import { renderMessage } from "../ui/format.js";
import { appendItem, editYaml, getSection, setKeys } from "../yaml/document.js";

/**
 * Shows a dialog that applies `edit` to the draft, if the server accepts the result.
 * @param {string} title
 * @param {string} helpText
 * @param {import("../ui/dom.js").Child} fields
 * @param {(document: import("../yaml/document.js").YamlDocument) => unknown} edit
 */
function showEditDialog(title, helpText, fields, edit) {
  return showDialog(title, [createElement("p", { class: "muted" }, renderMessage(helpText)), fields], {
    label: "Apply",
    run: (signal) =>
      changeDraft(async (text) => {
        const editedText = editYaml(text, edit);
        await parseSchema(editedText);
        signal.throwIfAborted();
        return editedText;
      }),
  });
}

/** @param {Api.Schema} schema */
export function showKeyDialog({ columns, primary_key }) {
  const kinds = renderOptions([
    ["primary_key", "Primary key: unique and required"],
    ["unique", "Unique key: may be empty"],
  ]);
  const kindSelect = createElement("select", {}, kinds.slice(primary_key ? 1 : 0));
  const checkboxes = columns.map(({ name }) => createElement("input", { type: "checkbox", value: name }));
  const columnChoices = createElement(
    "fieldset",
    { class: "choices" },
    createElement("legend", {}, "Columns"),
    checkboxes.map((checkbox) => createElement("label", { class: "checkbox-field" }, checkbox, checkbox.value)),
  );
  const helpText = "A key rejects a row that repeats an earlier row's values in all of its columns.";
  return showEditDialog("Add a key", helpText, [renderField("Kind", kindSelect), columnChoices], (document) => {
    const names = checkboxes.filter(({ checked }) => checked).map(({ value }) => value);
    if (names.length === 0) throw new Error("choose at least one column");
    if (kindSelect.value === "unique") appendItem(document, "unique", names);
    else setKeys(getSection(document), { primary_key: names });
  });
}

/** @param {Api.Schema} schema */
export function showRuleDialog({ columns }) {
  const nameInput = createElement("input", { required: true });
  const checkInput = createElement("textarea", { required: true, rows: 3, spellcheck: "false" });
  const severities = renderOptions([
    ["", "Reject the row"],
    ["warning", "Accept it with a warning"],
  ]);
  const severitySelect = createElement("select", {}, severities);
  const fields = [
    renderField("Name", nameInput),
    renderField("Condition", checkInput),
    createElement(
      "ul",
      { class: "chips", "aria-label": "Column names" },
      columns.slice(0, 60).map(({ name }) => createElement("li", {}, name)),
    ),
    renderField("If it is false", severitySelect),
  ];
  const helpText =
    "A rule is a SQL condition on one row, such as `shipped >= ordered` or `country <> 'US' OR state IS NOT NULL`.";
  return showEditDialog("Add a rule", helpText, fields, (document) => {
    const severity = severitySelect.value || undefined;
    appendItem(document, "rules", { name: nameInput.value, check: checkInput.value, severity });
  });
}

/** @param {Api.Schema} schema */
export function showGatesDialog({ gates }) {
  const entries = Object.entries(GATE_LABELS).map(([key, label]) => {
    const limit = Object(gates)[key];
    const value = limit === undefined ? "" : formatValue(limit);
    return { key, label, input: createElement("input", { type: "number", min: 0, step: "any", value }) };
  });
  const fields = entries.map(({ label, input }) => renderField(label, input));
  const helpText =
    "Gates decide whether a whole file passes. With no limit on rejected rows, one rejected row fails it.";
  return showEditDialog(
    "Set the gates",
    helpText,
    createElement("div", { class: "fields wide-fields" }, fields),
    (document) => {
      const limits = entries.map(({ key, input }) => [key, input.value ? input.valueAsNumber : undefined]);
      setKeys(getSection(document, "gates"), Object.fromEntries(limits));
    },
  );
}
