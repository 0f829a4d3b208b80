// API requests for datasets, and for loads of several files.

import { getFileContent } from "./batches.js";
import { buildSchemaPath, fetchAllPages, readJson } from "./schemas.js";
import { sendRequest } from "./transport.js";

/**
 * The members of a dataset document that the page reads.
 * @typedef {{columns: string[], references: {table?: string, list?: string}, reject_parent?: boolean}} ForeignKey
 * @typedef {{name: string, schema: string | Api.Schema, files?: string | string[], required?: boolean, record_pattern?: string, foreign_keys?: ForeignKey[]}} Table
 * @typedef {Api.NamedVersion & {dataset: {description?: string, tables: Table[]}}} StoredDataset
 *
 * @typedef {{kind: "dataset"} & StoredDataset} DatasetTarget
 * @typedef {{kind: "schema", schema: Api.Schema} & Api.NamedVersion} SchemaTarget
 * @typedef {{kind: "draft", schema: Api.Schema, name: string, text: string}} DraftTarget
 * @typedef {{files: File[], target: DatasetTarget | SchemaTarget | DraftTarget, options: Query, runId: string}} Load
 */

/** @param {string} name */
function buildDatasetPath(name) {
  return `datasets/${encodeURIComponent(name)}`;
}

/** @returns {Promise<Api.SchemaEntry[]>} */
export function listDatasets() {
  return fetchAllPages("datasets", "datasets");
}

/**
 * @param {string} name
 * @returns {Promise<StoredDataset>}
 */
export async function fetchDataset(name) {
  const { dataset, version } = await (await sendRequest("GET", buildDatasetPath(name))).json();
  // A document may give a name as any scalar, such as 2024.
  for (const table of dataset.tables) {
    table.name = String(table.name);
    for (const { references } of table.foreign_keys ?? []) references.table = references.table?.toString();
  }
  return { name, version, dataset };
}

/**
 * Stores the first version of a dataset. Fails if `name` exists.
 * @param {string} name
 * @param {string | Blob} source
 * @param {Query} query The `from` parameter and the options of that language.
 * @param {AbortSignal} signal
 * @returns {Promise<Api.PutDatasetResponse>}
 */
export function createDataset(name, source, query, signal) {
  const headers = { "If-None-Match": "*" };
  return readJson(sendRequest("PUT", buildDatasetPath(name), { query, headers, body: source, signal }));
}

/**
 * Uploads the files of `load`. No run is recorded, unless `requestOptions.query` has `record: true`.
 * @param {Load} load
 * @param {import("./transport.js").RequestOptions} requestOptions
 */
export async function validateLoad({ files, target, options, runId }, requestOptions) {
  const body = new FormData();
  if (target.kind === "draft") body.append("schema", new Blob([target.text]));
  // A part that is named after a table belongs to it, and no table's name contains a colon.
  const partName = target.kind === "dataset" ? ":file" : "data";
  for (const file of files) body.append(partName, await getFileContent(file), file.name);
  const { record = false, ...query } = /** @type {Query} */ ({ ...options, ...requestOptions.query });
  if (target.kind === "draft") return sendRequest("POST", "validate", { ...requestOptions, query, body });
  const path = `${(target.kind === "dataset" ? buildDatasetPath : buildSchemaPath)(target.name)}/validate`;
  return sendRequest("POST", path, {
    ...requestOptions,
    query: { ...query, version: target.version, run: runId, record },
    body,
  });
}
