// The import dialog. It detects the language, and offers the tables of a source that has several.

import { listTableNames, parseSchema, serializeSchema } from "../api/schemas.js";
import { hasErrorCode } from "../api/transport.js";
import { detectDialect, detectLanguageOfText } from "../schemas/detection.js";
import { createLanguageFields, detectLanguage } from "../schemas/languages.js";
import { showDialog } from "../ui/dialog.js";
import { createElement, renderField, renderOptions, replaceContent } from "../ui/dom.js";
import { getFileStem } from "../ui/format.js";
import { createSourceField } from "../ui/source-field.js";

const SAMPLE_BYTES = 1_000_000;
const MULTI_TABLE_LANGUAGES = ["sql", "datapackage", "odcs", "dbt"];

/**
 * @param {File} [initialFile]
 * @returns {Promise<import("../draft/state.js").Draft | undefined>}
 */
export async function showImportDialog(initialFile) {
  const languageForm = createLanguageFields("from", "yaml");
  const tableSelect = createElement("select");
  const tableField = renderField("Table", tableSelect);
  tableField.hidden = true;
  languageForm.fields.lastElementChild?.before(tableField);
  let isLanguageChosen = false;
  let pendingDetection = Promise.resolve();
  languageForm.fields.addEventListener("change", ({ target }) => {
    if (target === tableSelect || target instanceof HTMLInputElement) return;
    isLanguageChosen = true;
    setTableNames([]);
  });
  const source = createSourceField({
    label: "Or paste it",
    file: initialFile,
    onChange(content) {
      pendingDetection = pendingDetection.then(() => detectSource(content)).catch(() => {});
    },
  });

  /** @param {string[]} names */
  function setTableNames(names) {
    replaceContent(tableSelect, renderOptions(names.map((name) => [name, name])));
    tableField.hidden = names.length < 2;
  }

  /** @param {File | string} content */
  async function detectSource(content) {
    setTableNames([]);
    const isFile = typeof content !== "string";
    if (isLanguageChosen && !isFile) return;
    const text = isFile ? await content.slice(0, SAMPLE_BYTES).text() : content;
    const language = detectLanguageOfText(text) ?? (isFile ? detectLanguage(content) : undefined);
    languageForm.setLanguage(language, detectDialect(text));
    if (isFile) await loadTableNames();
  }

  async function loadTableNames() {
    const query = languageForm.getQuery();
    if (!MULTI_TABLE_LANGUAGES.includes(String(query.from))) return;
    // The import itself reports why a source cannot be read.
    setTableNames(await listTableNames(source.getBody(), query).catch(() => []));
  }

  /** @type {import("../draft/state.js").Draft | undefined} */
  let imported;
  async function importSchema() {
    const wasTableChosen = !tableField.hidden;
    await pendingDetection;
    if (tableSelect.length === 0) await loadTableNames();
    if (!tableField.hidden && !wasTableChosen) {
      tableSelect.focus();
      return false;
    }
    const [file, body, query] = [source.getFile(), source.getBody(), languageForm.getQuery()];
    let converted;
    try {
      converted = await parseSchema(body, { ...query, table: wasTableChosen ? tableSelect.value : undefined });
    } catch (error) {
      // A source that is not valid as a dataset has its tables listed only in this error.
      const names = hasErrorCode(error, "invalid_parameter") && error.message.match(/`table` to one of: (.*)/)?.[1];
      if (!names) throw error;
      setTableNames(names.split(", ").filter((name) => name !== "…"));
      tableSelect.focus();
      return false;
    }
    // Rowgate's own YAML is taken as written, with its comments. `Blob.text` cannot decode UTF-16.
    const yamlText = query.from === "yaml" && (typeof body === "string" ? body : await body.text());
    imported = {
      text: yamlText && !yamlText.includes("\0") ? yamlText : await serializeSchema(converted.schema),
      name: tableSelect.value || (file ? getFileStem(file) : "imported"),
      origin: `Imported from ${file?.name ?? languageForm.getLabel()}`,
      notes: converted.notes,
      hasUnsavedWork: true,
    };
  }

  const content = [languageForm.fields, source.element];
  return (await showDialog("Import a schema", content, { label: "Import", run: importSchema })) ? imported : undefined;
}
