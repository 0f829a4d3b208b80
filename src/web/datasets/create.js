// The dialog that stores a new dataset, from a document or an import.

import { createDataset } from "../api/datasets.js";
import { hasErrorCode } from "../api/transport.js";
import { detectDialect, detectLanguageOfText } from "../schemas/detection.js";
import { DIALECTS } from "../schemas/languages.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderField, renderNameInput, renderOptions } from "../ui/dom.js";
import { renderNotes } from "../ui/feedback.js";
import { getFileStem } from "../ui/format.js";
import { navigateTo } from "../ui/navigation.js";
import { createSourceField } from "../ui/source-field.js";

/** @type {[string, string][]} */
const LANGUAGES = [
  ["yaml", "Rowgate dataset"],
  ["sql", "SQL dump"],
  ["datapackage", "Data Package"],
  ["odcs", "Data contract (ODCS)"],
  ["dbt", "dbt properties"],
];

/** @param {File} [file] */
export async function showCreateDatasetDialog(file) {
  const nameInput = renderNameInput("");
  const languageSelect = createElement("select", { onchange: updateVisibleFields }, renderOptions(LANGUAGES));
  const dialectSelect = createElement("select", {}, renderOptions(DIALECTS));
  const dialectField = renderField("Dialect", dialectSelect);
  const lossyCheckbox = createElement("input", { type: "checkbox" });
  const lossyField = createElement(
    "label",
    { class: "checkbox-field" },
    lossyCheckbox,
    "Leave out checks that can't be carried over",
  );
  const source = createSourceField({ label: "Or paste it", file, onChange: detectSource });

  function updateVisibleFields() {
    dialectField.hidden = languageSelect.value !== "sql";
    lossyField.hidden = languageSelect.value === "yaml";
  }

  /** @param {File | string} content */
  async function detectSource(content) {
    const text = typeof content === "string" ? content : await content.text();
    if (typeof content !== "string") nameInput.value ||= renderNameInput(getFileStem(content)).value;
    const language = detectLanguageOfText(text);
    languageSelect.value = LANGUAGES.find(([name]) => name === language)?.[0] ?? "yaml";
    dialectSelect.value = detectDialect(text);
    updateVisibleFields();
  }

  /** @type {Api.PutDatasetResponse | undefined} */
  let stored;
  /** @param {AbortSignal} signal */
  async function run(signal) {
    const query = {
      from: languageSelect.value,
      dialect: dialectField.hidden ? undefined : dialectSelect.value,
      allow_lossy: (!lossyField.hidden && lossyCheckbox.checked) || undefined,
    };
    stored = await createDataset(nameInput.value, source.getBody(), query, signal).catch((error) => {
      const isNameTaken = hasErrorCode(error, "version_mismatch");
      throw isNameTaken
        ? new Error(`a dataset named ${JSON.stringify(nameInput.value)} exists; choose another name`)
        : error;
    });
  }

  updateVisibleFields();
  const content = [
    createElement(
      "div",
      { class: "fields" },
      renderField("Name", nameInput),
      renderField("Language", languageSelect),
      dialectField,
      lossyField,
    ),
    source.element,
  ];
  await showDialog("Add a dataset", content, { label: "Save", run });
  if (!stored) return;
  navigateTo(`#/datasets/${stored.name}`);
  if (stored.notes.length > 0) await showDialog("Notes on the import", renderNotes(stored.notes));
}
