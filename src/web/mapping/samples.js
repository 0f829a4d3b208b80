// Reads the columns of a job's file, with their first values.

import { inferSchema, validateFile } from "../api/batches.js";
import { formatValue, parseLosslessJson } from "../api/json.js";

/** @typedef {import("../api/batches.js").Job} Job */

const SAMPLE_ROWS = 50;
const SAMPLES_PER_COLUMN = 3;

/**
 * Returns at most `count` terminated lines of `response`, and cancels the rest of the download.
 * @param {Response} response
 * @param {number} count
 */
async function readFirstLines(response, count) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (reader && text.split("\n").length <= count) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
  }
  await reader?.cancel();
  return text.split("\n").slice(0, -1).slice(0, count);
}

/**
 * @param {Job} job
 * @returns {Promise<(import("./suggestions.js").FileColumn & {samples: string[]})[]>}
 */
export async function readFileColumns(job) {
  const options = { ...job.schema.csv, ...job.schema.json, ...job.options };
  const { schema } = await inferSchema(job.file, { query: options, signal: job.signal });
  // This schema accepts every well-formed row, so the accepted output has the file's first values.
  const source = JSON.stringify({ ...schema, columns: schema.columns.map(({ name }) => ({ name, type: "any" })) });
  const response = await validateFile({ ...job, options, source }, { query: { output: "accepted", as: "ndjson" } });
  /** @type {Record<string, unknown>[]} */
  const rows = (await readFirstLines(response, SAMPLE_ROWS)).map((line) => Object(parseLosslessJson(line)));
  return schema.columns.map(({ name, type }) => {
    const values = rows.flatMap((row) => (row[name] === null ? [] : formatValue(row[name]) || []));
    return { name: formatValue(name), type, samples: [...new Set(values)].slice(0, SAMPLES_PER_COLUMN) };
  });
}
