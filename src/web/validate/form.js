// The form that selects the file, the schema and the read options.

import { listSchemas } from "../api/schemas.js";
import { draft } from "../draft/state.js";
import { DRAFT, INFER, parseSchemaReference, selectedSchema, selectSchema } from "../schemas/selection.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderField, renderOptions, replaceContent } from "../ui/dom.js";
import { renderError } from "../ui/feedback.js";
import { chooseFiles } from "../ui/files.js";
import { formatByteSize } from "../ui/format.js";
import { createReadOptionFields } from "../ui/read-option-fields.js";

/** @type {[query: string, label: string][]} */
const INFERENCE_MODES = [
  ["tolerance=0.1", "Types that fit nearly all rows"],
  ["tolerance=0.01", "Types that fit 99% of rows"],
  ["", "Types that fit every row"],
  ["tolerance=0.1&strictness=tight", "Types, and tight constraints"],
  ["types=string", "Text only"],
];

/**
 * @param {object} listeners
 * @param {(files: File[]) => unknown} listeners.onFiles
 * @param {() => void} listeners.onRun
 * @param {() => void} listeners.onSchemaChange
 * @param {() => unknown} listeners.onExample
 */
export function createValidationForm({ onFiles, onRun, onSchemaChange, onExample }) {
  /** @type {string[]} */
  let schemaNames = [];
  /** @type {File | undefined} */
  let file;
  const [fileSection, errorContainer] = [createElement("div", { class: "file-section" }), createElement("div")];
  const schemaSelect = createElement("select", { id: "schema-select" });
  const modeSelect = createElement("select", {}, renderOptions(INFERENCE_MODES));
  const modeField = renderField("Infer", modeSelect);
  const runButton = createElement("button", { class: "primary", id: "run" });
  const readOptions = createReadOptionFields();
  const element = createElement(
    "form",
    { class: "card validation-form" },
    fileSection,
    createElement("div", { class: "schema-fields" }, renderField("Schema", schemaSelect), modeField, runButton),
    readOptions.element,
    errorContainer,
  );
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    if (file) onRun();
  });
  schemaSelect.addEventListener("change", () => {
    selectSchema(schemaSelect.value);
    onSchemaChange();
    renderSchemaSelect();
  });

  function renderSchemaSelect() {
    if (selectedSchema === DRAFT && !draft) selectSchema(INFER);
    const references = new Set(
      selectedSchema === INFER || selectedSchema === DRAFT ? schemaNames : [...schemaNames, selectedSchema],
    );
    /** @type {[string, string][]} */
    const entries = [...references].map((value) => {
      const { name, version } = parseSchemaReference(value);
      return [value, version ? `${name}, version ${version}` : name];
    });
    replaceContent(
      schemaSelect,
      renderOptions([[INFER, "Infer one from the file"]], selectedSchema),
      draft && renderOptions([[DRAFT, `Draft: ${draft.name}`]], selectedSchema),
      entries.length > 0 && createElement("optgroup", { label: "Saved" }, renderOptions(entries, selectedSchema)),
    );
    modeField.hidden = selectedSchema !== INFER;
    runButton.textContent = selectedSchema === INFER ? "Infer a schema" : "Validate";
  }

  /** @param {File} [selectedFile] */
  function setFile(selectedFile) {
    file = selectedFile;
    element.classList.toggle("has-file", Boolean(file));
    runButton.hidden = !file;
    /** @type {(label: string, className?: string) => Node} */
    const renderFileButton = (label, className) =>
      renderButton(label, () => chooseFiles(onFiles), { id: "choose-file", class: className });
    if (file) {
      const fileDescription = [
        createElement("b", {}, file.name),
        " ",
        createElement("span", { class: "muted" }, formatByteSize(file.size)),
      ];
      replaceContent(fileSection, createElement("p", {}, fileDescription), renderFileButton("Change file"));
    } else {
      const formats = createElement(
        "p",
        { class: "muted" },
        "CSV, fixed width, JSON, Excel, OpenDocument, Parquet, Arrow or Avro; plain, compressed or in an archive",
      );
      const actions = [renderFileButton("Choose a file", "primary"), renderButton("Try an example", onExample)];
      replaceContent(
        fileSection,
        createElement("h2", {}, "Drop a file here"),
        formats,
        createElement("div", { class: "actions" }, actions),
      );
    }
    renderSchemaSelect();
  }

  /** @returns {Promise<Api.SchemaEntry[]>} */
  async function loadSchemaNames() {
    try {
      const schemas = await listSchemas();
      schemaNames = schemas.filter(({ retired_at }) => !retired_at).map(({ name }) => name);
      replaceContent(errorContainer);
      renderSchemaSelect();
      return schemas;
    } catch (error) {
      replaceContent(
        errorContainer,
        renderError("The saved schemas can't be listed", error, renderButton("Try again", loadSchemaNames)),
      );
      return [];
    }
  }

  const getInferenceOptions = () => Object.fromEntries(new URLSearchParams(modeSelect.value));
  return { element, setFile, loadSchemaNames, readOptions, getInferenceOptions };
}
