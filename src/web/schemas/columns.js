// Renders a schema as a column table and a list of top-level settings.

import { createElement, renderBadge, renderColumnHeader, renderTable } from "../ui/dom.js";
import { formatNumber } from "../ui/format.js";

/**
 * @typedef {import("../ui/dom.js").Child} Child
 * @typedef {(column: Api.Column, index: number, isKey: boolean) => {type: Child, required: Child}} RenderControls
 */

const MAX_COLUMNS = 500;

/** @param {Record<string, unknown>} settings `meta` is omitted, because it does not affect validation. */
function renderChips({ meta: _meta, ...settings }) {
  return Object.entries(settings).map(([key, value]) => {
    const text = JSON.stringify(value, null, 1)
      .replace(/\n */g, " ")
      .replace(/^\[ (.*) \]$/, "[$1]");
    const content = key === "references" ? createElement("a", { href: `#/lists/${value}` }, String(value)) : text;
    return createElement("li", {}, createElement("span", { class: "muted" }, `${key}: `), content);
  });
}

/** @type {RenderControls} */
function renderReadOnlyControls(column, _index, isKey) {
  const required = isKey || column.required ? "Yes" : createElement("span", { class: "muted" }, "No");
  return { type: createElement("span", { class: "type" }, column.type), required };
}

/**
 * @param {Api.Schema} schema
 * @param {RenderControls} [renderControls]
 * @param {(column: Api.Column) => Child} [renderColumnProfile] Renders the column's statistics from inference.
 */
export function renderColumnTable(schema, renderControls = renderReadOnlyControls, renderColumnProfile = undefined) {
  const rows = schema.columns.slice(0, MAX_COLUMNS).map((column, index) => {
    const { name, description, type: _type, required: _required, ...settings } = column;
    const isKey = schema.primary_key?.includes(name) ?? false;
    const { type, required } = renderControls(column, index, isKey);
    const descriptionElement = description && createElement("p", { class: "note" }, description);
    return createElement(
      "tr",
      {},
      createElement(
        "th",
        { scope: "row" },
        createElement("bdi", {}, name),
        isKey && [" ", renderBadge("key")],
        descriptionElement,
      ),
      createElement("td", {}, type),
      createElement("td", {}, required),
      createElement(
        "td",
        { class: "wide" },
        createElement("ul", { class: "chips" }, renderChips(settings)),
        renderColumnProfile && createElement("div", { class: "profile" }, renderColumnProfile(column)),
      ),
    );
  });
  const columnHeaders = [
    "Name",
    "Type",
    "Required",
    renderColumnProfile ? "Settings, and what the file holds" : "Settings",
  ];
  const omittedCount = schema.columns.length - rows.length;
  return [
    renderTable("Columns", columnHeaders.map(renderColumnHeader), rows),
    omittedCount > 0 &&
      createElement("p", { class: "muted padded" }, `The document has ${formatNumber(omittedCount)} more.`),
  ];
}

/** @param {Api.Schema} schema */
export function renderSchemaSettings(schema) {
  const omittedKeys = ["columns", "description", "primary_key", "unique", "rules", "checks", "gates"];
  const settings = Object.fromEntries(Object.entries(schema).filter(([key]) => !omittedKeys.includes(key)));
  return createElement("ul", { class: "chips schema-settings", "aria-label": "Other settings" }, renderChips(settings));
}
