// The schema languages, and the form fields that select a language and its options.

import { createElement, renderField, renderOptions } from "../ui/dom.js";

/** @type {Record<string, {label: string, extension: string, fileNamePattern?: RegExp, isImportOnly?: boolean}>} */
export const LANGUAGES = {
  yaml: { label: "Rowgate YAML", extension: "yaml", fileNamePattern: /\.ya?ml$/i },
  json: { label: "Rowgate JSON", extension: "json", fileNamePattern: /\.rowgate\.json$/i },
  talend: { label: "Talend XML", extension: "xml", fileNamePattern: /\.(xml|item)$/i },
  sql: { label: "SQL CREATE TABLE", extension: "sql", fileNamePattern: /\.(sql|ddl)$/i },
  tableschema: { label: "Table Schema", extension: "tableschema.json", fileNamePattern: /tableschema\.json$/i },
  jsonschema: { label: "JSON Schema", extension: "schema.json", fileNamePattern: /\.schema\.json$/i },
  avro: { label: "Avro", extension: "avsc", fileNamePattern: /\.avsc$/i },
  datapackage: { label: "Data Package", extension: "datapackage.json", fileNamePattern: /datapackage\.json$/i },
  odcs: { label: "Open Data Contract", extension: "odcs.yaml" },
  dbt: { label: "dbt", extension: "yml", isImportOnly: true },
};

/** @type {[string, string][]} */
export const DIALECTS = [
  ["postgres", "PostgreSQL"],
  ["mysql", "MySQL or MariaDB"],
  ["sqlserver", "SQL Server"],
  ["oracle", "Oracle"],
  ["snowflake", "Snowflake"],
  ["bigquery", "BigQuery"],
  ["redshift", "Redshift"],
  ["sqlite", "SQLite"],
];

/**
 * Returns the schema language that the name of `file` indicates, if any.
 * @param {File} file
 */
export function detectLanguage(file) {
  return Object.keys(LANGUAGES).find((name) => LANGUAGES[name].fileNamePattern?.test(file.name));
}

/**
 * @param {"from" | "as"} parameter
 * @param {string} initialLanguage
 * @param {string} [tableName] The default name of an exported SQL table.
 */
export function createLanguageFields(parameter, initialLanguage, tableName) {
  const optionElements = renderOptions(
    Object.entries(LANGUAGES)
      .filter(([, { isImportOnly }]) => parameter === "from" || !isImportOnly)
      .map(([name, { label }]) => [name, label]),
    initialLanguage,
  );
  const languageSelect = createElement("select", { onchange: updateVisibleFields }, optionElements);
  const dialect = createElement("select", {}, renderOptions(DIALECTS));
  const table = createElement("input", { value: tableName });
  const lossyCheckbox = createElement("input", { type: "checkbox" });
  const sqlFields = [renderField("Dialect", dialect), ...(parameter === "as" ? [renderField("Table", table)] : [])];
  const lossyField = createElement(
    "label",
    { class: "checkbox-field" },
    lossyCheckbox,
    "Leave out checks that can't be carried over",
  );
  const isNativeLanguage = () => languageSelect.value === "yaml" || languageSelect.value === "json";

  function updateVisibleFields() {
    for (const element of sqlFields) element.hidden = languageSelect.value !== "sql";
    lossyField.hidden = isNativeLanguage();
  }

  updateVisibleFields();
  return {
    fields: createElement("div", { class: "fields" }, renderField("Language", languageSelect), sqlFields, lossyField),
    getLabel: () => LANGUAGES[languageSelect.value].label,
    getExtension: () => LANGUAGES[languageSelect.value].extension,
    /**
     * @param {string | undefined} name
     * @param {string} dialectName
     */
    setLanguage(name, dialectName) {
      dialect.value = dialectName;
      languageSelect.value = name ?? languageSelect.value;
      updateVisibleFields();
    },
    /** @returns {Query} */
    getQuery: () => ({
      [parameter]: languageSelect.value,
      ...(languageSelect.value === "sql" && { dialect: dialect.value, table: table.value }),
      ...(!isNativeLanguage() && lossyCheckbox.checked && { allow_lossy: true }),
    }),
  };
}
