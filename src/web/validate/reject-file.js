// Fetches the reject file, and parses its rows into cells, keyed by schema column name.

import { validateFile } from "../api/batches.js";
import { formatValue, parseLosslessJson } from "../api/json.js";
import { hasErrorCode } from "../api/transport.js";
import { normalizeName } from "../schemas/column-rules.js";
import { parseCsv } from "../vendor/libraries.js";
import { LineFile } from "./line-file.js";

/**
 * The cells of a row, or `rawText` if the row could not be split into cells.
 * @typedef {{cells: Map<string, string>, rawText?: string}} RowContent
 * @typedef {{readRow: (index: number, result: Api.RowResult) => Promise<RowContent>}} RejectFile
 */

const MAX_CELL_LENGTH = 200;
const MAX_CSV_BYTES = 200_000_000;
const ERROR_COLUMN_COUNT = 3;
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN/g;

/** @param {unknown} value */
function formatCell(value) {
  const text = value === null ? "" : formatValue(value);
  return text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH).toWellFormed()}…` : text;
}

/**
 * Parses `line`, which may contain the unquoted `NaN` or `Infinity` that Python writes.
 * @param {string} line
 */
function parseRow(line) {
  const json = /NaN|Infinity/.test(line)
    ? line.replace(STRING_OR_NON_FINITE, (token) => (token.startsWith('"') ? token : `"${token}"`))
    : line;
  return /** @type {Record<string, unknown>} */ (parseLosslessJson(json));
}

/**
 * Returns a function that converts pairs of an input column name and a value to cells.
 * @param {Api.Schema} schema
 * @returns {(entries: [string, unknown][]) => RowContent}
 */
function createCellMapper({ columns }) {
  const namePairs = columns.flatMap(({ name, aliases }) => [name, ...(aliases ?? [])].map((alias) => [alias, name]));
  const exactNames = new Map(namePairs.map(([alias, name]) => [alias, name]));
  const normalizedNames = new Map(namePairs.map(([alias, name]) => [normalizeName(alias), name]));
  /** @param {string} key */
  const getColumnName = (key) => exactNames.get(key) ?? normalizedNames.get(normalizeName(key)) ?? key;
  return (entries) => ({ cells: new Map(entries.map(([key, value]) => [getColumnName(key), formatCell(value)])) });
}

/**
 * @param {unknown} errorLine
 * @param {Api.RowResult} result
 */
function checkLineNumber(errorLine, result) {
  if (Number(errorLine) !== result.line)
    throw new Error("the rejected rows differ from the report, as after a change to a reference list; validate again");
}

/**
 * @param {Blob} blob
 * @param {Api.Schema} schema
 * @param {number} rowCount The number of rows that will be read.
 * @returns {Promise<RejectFile>}
 */
export async function openNdjsonRejectFile(blob, schema, rowCount) {
  const [lines, mapCells] = [await LineFile.open(blob, rowCount), createCellMapper(schema)];
  const hasErrorTextColumn = schema.columns.some(({ name }) => name === "errorText");
  return {
    async readRow(index, result) {
      const { errorCode: _code, errorMessage: _message, errorLine, ...fields } = parseRow(await lines.readLine(index));
      checkLineNumber(errorLine, result);
      const entries = Object.entries(fields);
      const isUnsplit = entries.length === 1 && "errorText" in fields && !hasErrorTextColumn;
      return isUnsplit ? { cells: new Map(), rawText: formatCell(fields.errorText) } : mapCells(entries);
    },
  };
}

/**
 * The error columns are identified by position, so a data column may have the name of one.
 * @param {Blob} blob
 * @param {Api.Schema} schema
 * @param {{delimiter: string, quoteChar?: string, escapeChar?: string}} dialect
 * @returns {Promise<RejectFile>}
 */
export async function openCsvRejectFile(blob, schema, dialect) {
  const text = await blob.slice(0, MAX_CSV_BYTES).text();
  const [header, ...records] = /** @type {string[][]} */ (parseCsv(text, dialect).data);
  const [names, mapCells] = [header.slice(0, -ERROR_COLUMN_COUNT), createCellMapper(schema)];
  return {
    async readRow(index, result) {
      const record = records[index];
      if (!record) throw new Error("this row is past the first 200 MB of rejected rows; download them to see it");
      checkLineNumber(record.at(-1), result);
      const isUnsplit = result.errors?.some(({ code }) => code === "wrong_cell_count" || code === "malformed_row");
      if (isUnsplit) return { cells: new Map(), rawText: formatCell(record[0]) };
      return mapCells(names.map((name, position) => [name, record[position]]));
    },
  };
}

/**
 * @param {import("../api/batches.js").Job} job
 * @param {Api.Input} input
 * @param {number} rowCount The number of rows that will be read.
 */
export async function fetchRejectFile(job, input, rowCount) {
  /** @param {string} format */
  const fetchBlob = async (format) => (await validateFile(job, { query: { output: "rejected", as: format } })).blob();
  try {
    return await openNdjsonRejectFile(await fetchBlob("ndjson"), job.schema, rowCount);
  } catch (error) {
    // JSON cannot hold a data column with the name of an error column, such as `errorCode`.
    if (!hasErrorCode(error, "invalid_parameter")) throw error;
    /** @type {Api.Csv} */
    const options = input.format === "csv" ? { ...job.schema.csv, ...job.options } : {};
    const dialect = { delimiter: input.delimiter ?? ",", quoteChar: options.quote, escapeChar: options.escape };
    return openCsvRejectFile(await fetchBlob("csv"), job.schema, dialect);
  }
}
