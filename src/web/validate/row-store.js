// Paged access to the rows with findings.
//
// The server stores no batch, and its report contains only the invalid values. So the report and the reject file are
// each fetched once and kept as blobs, from which every page and filter is read.

import { validateFile } from "../api/batches.js";
import { parseLosslessJson } from "../api/json.js";
import { getSortedGroups, isInGroup } from "../findings/groups.js";
import { LineFile } from "./line-file.js";
import { fetchRejectFile } from "./reject-file.js";

/**
 * @typedef {import("../api/batches.js").Job} Job
 * @typedef {import("./reject-file.js").RejectFile} RejectFile
 * @typedef {Api.RowResult & {line: number, content?: import("./reject-file.js").RowContent}} GridRow
 *   Every row with a finding has a `line`.
 */

export const ROWS_PER_PAGE = 25;
const MAX_ROWS = 1_000_000;
const MAX_CELLS = 20_000_000;
const LINES_PER_BATCH = 5000;

/**
 * Validates the job's file. This is the only request that records a run.
 * @param {Job} job
 * @param {(fraction: number) => void} onProgress
 */
export async function fetchReport(job, onProgress) {
  const max_results = Math.min(MAX_ROWS, Math.floor(MAX_CELLS / job.schema.columns.length));
  const response = await validateFile(job, {
    query: { results: "rejected", max_results, record: true },
    headers: { Accept: "application/x-ndjson" },
    onProgress,
  });
  const lines = await LineFile.open(await response.blob());
  const report = /** @type {SingleFileReport} */ (parseLosslessJson(await lines.readLine(lines.lineCount - 1)));
  const rows = new RowStore(lines, report.summary, (rowCount) => fetchRejectFile(job, report.input, rowCount));
  await rows.buildIndex(job.signal);
  return { report, rows };
}

export class RowStore {
  #lines;
  #loadRejectFile;
  /** @type {Promise<RejectFile> | undefined} */
  #rejectFile;
  #rejectedCount = 0;
  /** @type {(number | undefined)[]} For each result, its index in the reject file. An accepted row has none. */
  #rejectedIndexes = [];
  /** @type {Map<FindingGroup, number[]>} The results in each group. A row counts once, whatever its findings. */
  #resultIndexes;
  /** @type {string[]} The message of each group's first finding. */
  sampleMessages = [];

  /**
   * @param {LineFile} lines The NDJSON report: one line for each result, and then the summary.
   * @param {Api.Summary} summary
   * @param {(rowCount: number) => Promise<RejectFile>} loadRejectFile
   */
  constructor(lines, summary, loadRejectFile) {
    this.#lines = lines;
    this.#loadRejectFile = loadRejectFile;
    this.groups = getSortedGroups(summary);
    this.#resultIndexes = new Map(this.groups.map((group) => [group, []]));
    /** The number of rows with findings that the report does not list. */
    this.omittedCount = summary.rejected + summary.warned - (lines.lineCount - 1);
  }

  /** @param {AbortSignal} [signal] */
  async buildIndex(signal) {
    const groupsByColumn = Map.groupBy(this.groups, ({ column }) => column);
    const resultCount = this.#lines.lineCount - 1;
    for (let start = 0; start < resultCount; start += LINES_PER_BATCH) {
      signal?.throwIfAborted();
      for (const line of await this.#lines.readLines(start, Math.min(resultCount, start + LINES_PER_BATCH))) {
        // A result contains only counts and strings, so `JSON.parse` is lossless.
        this.#indexResult(JSON.parse(line), groupsByColumn);
      }
    }
  }

  /**
   * @param {Api.RowResult} result
   * @param {Map<GroupKey["column"], FindingGroup[]>} groupsByColumn
   */
  #indexResult(result, groupsByColumn) {
    const resultIndex = this.#rejectedIndexes.length;
    this.#rejectedIndexes.push(result.status === "rejected" ? this.#rejectedCount++ : undefined);
    for (const severity of /** @type {const} */ (["errors", "warnings"])) {
      for (const finding of result[severity] ?? []) {
        /** @param {FindingGroup} group */
        const isMatch = (group) => group.severity === severity && isInGroup(finding, group);
        const group = groupsByColumn.get(finding.column)?.find(isMatch) ?? groupsByColumn.get(undefined)?.find(isMatch);
        const indexes = group && this.#resultIndexes.get(group);
        if (indexes?.length === 0) this.sampleMessages.push(finding.message);
        if (indexes && indexes.at(-1) !== resultIndex) indexes.push(resultIndex);
      }
    }
  }

  /** @param {FindingGroup} [group] */
  countRows(group) {
    return (group ? this.#resultIndexes.get(group) : this.#rejectedIndexes)?.length ?? 0;
  }

  /**
   * Yields the page twice: with the findings, and then also with each rejected row's `content`.
   * @param {FindingGroup | undefined} group The filter.
   * @param {number} start
   * @returns {AsyncGenerator<{rows: GridRow[], isComplete: boolean}>}
   */
  async *loadPage(group, start) {
    const length = Math.min(ROWS_PER_PAGE, this.countRows(group) - start);
    const groupIndexes = group && this.#resultIndexes.get(group);
    const indexes = Array.from({ length }, (_, offset) => groupIndexes?.[start + offset] ?? start + offset);
    /** @type {GridRow[]} */
    const rows = await Promise.all(indexes.map(async (index) => JSON.parse(await this.#lines.readLine(index))));
    yield { rows, isComplete: false };
    await Promise.all(
      rows.map(async (row, offset) => {
        const rejectedIndex = this.#rejectedIndexes[indexes[offset]];
        if (rejectedIndex === undefined) return;
        this.#rejectFile ??= this.#loadRejectFile(this.#rejectedCount);
        row.content = await (await this.#rejectFile).readRow(rejectedIndex, row);
      }),
    );
    yield { rows, isComplete: true };
  }

  /**
   * Returns at most `count` results, without their `content`.
   * @param {number} count
   * @returns {Promise<GridRow[]>}
   */
  async readFirstResults(count) {
    const end = Math.min(count, this.countRows());
    return end > 0 ? (await this.#lines.readLines(0, end)).map((line) => JSON.parse(line)) : [];
  }

  /** Makes the next page fetch the reject file again, after a failure. */
  discardRejectFile() {
    this.#rejectFile = undefined;
  }
}
