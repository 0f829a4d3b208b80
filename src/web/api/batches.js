// API requests that upload an input file.

import { buildSchemaPath, readJson } from "./schemas.js";
import { sendRequest } from "./transport.js";

/**
 * The validation of one file against one schema. It is immutable, so every request for it gets the same row results.
 * @typedef {object} Job
 * @property {File} file
 * @property {Query} options The reading options.
 * @property {Api.Schema} schema
 * @property {Api.NamedVersion | string} source A stored schema version, or the text of a draft.
 * @property {string} runId The ID of the run that a stored schema records.
 * @property {AbortSignal} signal Aborts the job's requests when another job replaces it.
 */

/** @typedef {import("./transport.js").RequestOptions} RequestOptions */

/**
 * @param {Job} job
 * @returns {{path: string, query: Query}}
 */
export function getValidationEndpoint({ source, options }) {
  if (typeof source === "string") return { path: "validate", query: options };
  return { path: `${buildSchemaPath(source.name)}/validate`, query: { version: source.version, ...options } };
}

/**
 * Uploads the job's file. No run is recorded, unless `requestOptions.query` has `record: true`.
 * @param {Job} job
 * @param {RequestOptions} requestOptions Its `signal` replaces the job's.
 */
export async function validateFile(job, requestOptions) {
  const { path, query } = getValidationEndpoint(job);
  /** @type {Blob | FormData} */
  let body = await getFileContent(job.file);
  if (typeof job.source === "string") {
    const form = new FormData();
    form.append("schema", new Blob([job.source]));
    form.append("data", body);
    body = form;
  }
  const { record = false, ...outputQuery } = requestOptions.query ?? {};
  // With the run's ID, drift detection does not take a preview for a duplicate of that run.
  const runQuery = typeof job.source === "string" ? {} : { run: job.runId, record };
  const signal = requestOptions.signal ?? job.signal;
  return sendRequest("POST", path, {
    ...requestOptions,
    query: { ...query, ...runQuery, ...outputQuery },
    body,
    signal,
  });
}

/**
 * @param {File} file
 * @param {RequestOptions} requestOptions
 * @returns {Promise<Api.Inferred>}
 */
export async function inferSchema(file, requestOptions) {
  return readJson(sendRequest("POST", "infer", { ...requestOptions, body: await getFileContent(file) }));
}

/** The browser can no longer read a file that the user chose. */
export class UnreadableFileError extends Error {}

/**
 * Returns the bytes of `file` without its media type, which the browser guesses from the file name.
 * @param {File} file
 */
export async function getFileContent(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new UnreadableFileError(
      `"${file.name}" has changed or moved since it was chosen, or is a directory; choose the file again`,
    );
  }
  return file.slice();
}
