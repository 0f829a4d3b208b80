// API requests for the schema registry, and for conversion between schema languages.

import { formatValue, parseLosslessJson } from "./json.js";
import { sendRequest } from "./transport.js";

/**
 * @template T
 * @param {Promise<Response>} response
 * @returns {Promise<T>}
 */
export async function readJson(response) {
  return /** @type {T} */ (parseLosslessJson(await (await response).text()));
}

/**
 * Converts the names and descriptions in a response's schema to strings, as the server interprets them. A document may
 * contain other scalars, such as the column name `2024`.
 * @template {{schema: Api.Schema}} T
 * @param {T} body
 */
function normalizeSchema(body) {
  const { schema } = body;
  schema.primary_key &&= schema.primary_key.map(formatValue);
  for (const item of [schema, ...schema.columns]) item.description &&= formatValue(item.description);
  for (const column of schema.columns) {
    column.name = formatValue(column.name);
    column.aliases &&= column.aliases.map(formatValue);
  }
  return body;
}

/** @param {string} name */
export function buildSchemaPath(name) {
  return `schemas/${encodeURIComponent(name)}`;
}

/**
 * @template T
 * @param {string} path
 * @param {"schemas" | "versions" | "lists" | "datasets" | "runs"} key
 * @param {Query} [query]
 * @returns {Promise<T[]>}
 */
export async function fetchAllPages(path, key, query) {
  const items = [];
  let after;
  do {
    /** @type {{next: string | number | null} & Record<typeof key, T[]>} */
    const page = await readJson(sendRequest("GET", path, { query: { ...query, limit: 1000, after } }));
    items.push(...page[key]);
    after = page.next;
  } while (after !== null);
  return items;
}

/** @returns {Promise<Api.SchemaEntry[]>} Includes retired schemas. */
export function listSchemas() {
  return fetchAllPages("schemas", "schemas", { include_retired: true });
}

/**
 * @param {string} name
 * @returns {Promise<Api.VersionEntry[]>}
 */
export function listVersions(name) {
  return fetchAllPages(`${buildSchemaPath(name)}/versions`, "versions");
}

/**
 * @param {string} name
 * @param {number} [version] Defaults to the latest version.
 * @returns {Promise<Api.StoredSchema>}
 */
export async function fetchSchema(name, version) {
  const path = version ? `${buildSchemaPath(name)}/versions/${version}` : buildSchemaPath(name);
  return normalizeSchema(await readJson(sendRequest("GET", path)));
}

/**
 * @param {Api.NamedVersion | string} source A stored schema version, or the text of a draft.
 * @param {Query} exportOptions The `as` parameter and the options of that language.
 * @returns {Promise<Api.AnnotatedDocument>}
 */
export function exportSchema(source, exportOptions) {
  const query = { ...exportOptions, notes: true };
  if (typeof source === "string") return readJson(sendRequest("POST", "convert", { query, body: source }));
  return readJson(sendRequest("GET", `${buildSchemaPath(source.name)}/versions/${source.version}`, { query }));
}

/**
 * @param {string} name
 * @param {string} candidate
 * @param {number} [version] Defaults to the latest version.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Api.Comparison>}
 */
export function compareSchemas(name, candidate, version, signal) {
  return readJson(
    sendRequest("POST", `${buildSchemaPath(name)}/diff`, { query: { version }, body: candidate, signal }),
  );
}

/**
 * Returns the YAML of a stored version as it was saved, with its comments.
 * @param {Api.NamedVersion} source
 */
export async function fetchSchemaText(source) {
  return (await exportSchema(source, { as: "yaml" })).text;
}

/**
 * Stores a version, or fails with `version_mismatch` if another client has stored one in the meantime.
 * @param {string} name
 * @param {string} text
 * @param {Api.Comparison | undefined} confirmedComparison The changes that the user confirmed; none for a new schema.
 * @param {AbortSignal} signal
 * @returns {Promise<Api.StoredSchema>}
 */
export function putSchema(name, text, confirmedComparison, signal) {
  /** @type {Record<string, string>} */
  const headers = confirmedComparison ? { "If-Match": `"${confirmedComparison.version}"` } : { "If-None-Match": "*" };
  const query = { allow_breaking: confirmedComparison?.breaking || undefined };
  return readJson(sendRequest("PUT", buildSchemaPath(name), { query, headers, body: text, signal }));
}

/** @param {Api.NamedVersion} latest */
export function retireSchema({ name, version }) {
  return sendRequest("DELETE", buildSchemaPath(name), { headers: { "If-Match": `"${version}"` } });
}

/** @param {string} name */
export function restoreSchema(name) {
  return sendRequest("POST", `${buildSchemaPath(name)}/restore`);
}

/**
 * Parses a schema in any language. Throws an `ApiError` if the schema is invalid.
 * @param {string | Blob} source
 * @param {Query} [query] The `from` parameter and the options of that language.
 * @returns {Promise<Api.Converted>}
 */
export async function parseSchema(source, query) {
  return normalizeSchema(await readJson(sendRequest("POST", "convert", { query, body: source })));
}

/**
 * Returns the names of all tables in `source`.
 * @param {string | Blob} source
 * @param {Query} query The `from` parameter and the options of that language.
 */
export async function listTableNames(source, query) {
  const datasetQuery = { ...query, table: undefined, dataset: true, allow_lossy: true };
  /** @type {{schema: {tables: {name: unknown}[]}}} */
  const { schema } = await readJson(sendRequest("POST", "convert", { query: datasetQuery, body: source }));
  return schema.tables.map(({ name }) => formatValue(name));
}

/**
 * Serializes `schema` as YAML. Throws an `ApiError` if it is invalid.
 * @param {Api.Schema} schema
 */
export async function serializeSchema(schema) {
  return (await exportSchema(JSON.stringify(schema), { as: "yaml" })).text;
}
