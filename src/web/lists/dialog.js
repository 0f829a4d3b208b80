// The dialog that creates a reference list or replaces its values.

import { putList } from "../api/lists.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderField, renderNameInput, renderOptions } from "../ui/dom.js";
import { showToast } from "../ui/feedback.js";
import { formatCount, getFileStem } from "../ui/format.js";
import { createSourceField } from "../ui/source-field.js";

/** @type {[format: string, label: string][]} */
const LAYOUTS = [
  ["lines", "One value per line"],
  ["csv", "One column, under a header"],
  ["json", "A JSON array"],
];

/**
 * @param {object} list
 * @param {string} [list.name]
 * @param {number} [list.version] The version to replace; none for a new list.
 * @param {string[]} [list.values]
 * @param {File} [file]
 * @returns {Promise<string | undefined>} The list's name, if it was saved.
 */
export async function showListDialog({ name = "", version, values = [] }, file) {
  const nameInput = renderNameInput(name);
  nameInput.readOnly = Boolean(version);
  const layoutSelect = createElement("select", {}, renderOptions([["", "Detected"], ...LAYOUTS]));
  const encodingInput = createElement("input", { placeholder: "UTF-8" });
  const encodingField = renderField("Encoding", encodingInput);
  encodingField.hidden = true;
  const isMultiline = values.some((value) => /[\r\n]/.test(value));
  if (version) layoutSelect.value = isMultiline ? "json" : "lines";
  const source = createSourceField({
    label: "Or enter the values",
    file,
    text: isMultiline ? JSON.stringify(values, null, 1) : values.join("\n"),
    onChange(content) {
      if (typeof content === "string") return;
      nameInput.value ||= renderNameInput(getFileStem(content)).value;
      layoutSelect.value = /\.[ct]sv$/i.test(content.name) ? "csv" : "";
      encodingField.hidden = false;
    },
  });

  /** @param {AbortSignal} signal */
  async function saveList(signal) {
    const query = { format: layoutSelect.value, encoding: encodingInput.value };
    const { count } = await putList(nameInput.value, version, { query, body: source.getBody(), signal });
    showToast(`Saved ${nameInput.value} with ${formatCount(count, "value")}.`);
  }

  const fields = [renderField("Name", nameInput), renderField("Layout", layoutSelect), encodingField];
  const isSaved = await showDialog(
    version ? `Edit ${name}` : "New list",
    [createElement("div", { class: "fields wide-fields" }, fields), source.element],
    { label: "Save the list", run: saveList, renderRemedy: version ? undefined : () => null },
  );
  return isSaved ? nameInput.value : undefined;
}
