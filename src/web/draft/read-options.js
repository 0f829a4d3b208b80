// Stores read options in a schema document.

import { editYaml, getSection, setKeys } from "../yaml/document.js";

const TYPED_OPTIONS = /^(?:header|header_rows|skip_lines|skip_footer|multiline|skip_empty_rows|fill_merged)$/;

/**
 * Returns the entries of `options` that a schema can store. It cannot store the format.
 * @param {Query} options
 */
export function getStorableOptions(options) {
  return Object.entries(options).filter(([name]) => name !== "format");
}

/**
 * @param {string} text
 * @param {Query} options
 */
export function addReadOptions(text, options) {
  const entries = getStorableOptions(options);
  if (entries.length === 0) return text;
  return editYaml(text, (document) => {
    for (const [name, value] of entries) {
      const isLiteral = TYPED_OPTIONS.test(name) && /^(?:true|false|0|[1-9]\d*)$/.test(String(value));
      const section = getSection(document, name === "records_path" ? "json" : "csv");
      setKeys(section, { [name]: isLiteral ? JSON.parse(String(value)) : value });
    }
  });
}
