// The collapsible fields of the read options.

import { createElement, renderField, renderOptions } from "./dom.js";
import { READ_OPTION_FIELDS } from "./wording.js";

/** @type {[string, string][]} */
const BOOLEAN_CHOICES = [
  ["true", "Yes"],
  ["false", "No"],
];

/** @type {Record<Api.Format, string>} */
const FORMAT_LABELS = {
  csv: "CSV",
  fixed: "Fixed width",
  json: "JSON",
  ndjson: "NDJSON",
  xlsx: "Excel (xlsx)",
  xlsb: "Excel (xlsb)",
  xls: "Excel (xls)",
  ods: "OpenDocument",
  parquet: "Parquet",
  arrow: "Arrow",
  avro: "Avro",
};

/** @type {Record<string, [value: string, label: string][] | undefined>} */
const CHOICES = {
  format: Object.entries(FORMAT_LABELS),
  header: BOOLEAN_CHOICES,
  multiline: BOOLEAN_CHOICES,
  skip_empty_rows: BOOLEAN_CHOICES,
  fill_merged: BOOLEAN_CHOICES,
};

export function createReadOptionFields() {
  const controls = new Map();
  const fields = Object.entries(READ_OPTION_FIELDS).map(([name, [label, placeholder]]) => {
    const choices = CHOICES[name];
    const control = choices
      ? createElement("select", {}, renderOptions([["", placeholder], ...choices]))
      : createElement("input", { placeholder, autocomplete: "off" });
    controls.set(name, control);
    return renderField(label, control);
  });
  const summary = createElement("summary", {}, "Reading options");
  const element = createElement(
    "details",
    { oninput: updateSummary },
    summary,
    createElement("div", { class: "fields" }, fields),
  );

  /** @returns {Query} */
  function getOptions() {
    return Object.fromEntries([...controls].flatMap(([name, { value }]) => (value ? [[name, value]] : [])));
  }

  function updateSummary() {
    const count = Object.keys(getOptions()).length;
    summary.textContent = count ? `Reading options (${count} set)` : "Reading options";
  }

  return {
    element,
    getOptions,
    /**
     * @param {string} name
     * @param {string} value
     */
    setOption(name, value) {
      controls.get(name).value = value;
      updateSummary();
    },
    /** @param {string} name */
    focusOption(name) {
      element.open = true;
      controls.get(name).focus();
    },
  };
}
