// Queries on the report of a load.

import { getFailedDeclaredGates } from "../findings/gates.js";

/**
 * @typedef {Pick<Api.DatasetReport, "notices" | "tables"> & {summary: Omit<Api.DatasetSummary, "checks">, checks: Api.CheckResult[]}} LoadReport
 * @typedef {Api.RowResult & {file: string}} TableRow
 */

/**
 * Gives the report of a schema the shape of a dataset with one table, and collects the checks of all tables.
 * @param {Api.DatasetReport | Api.Report} report
 * @param {string} schemaName
 * @param {string} fileName Names the input if the report has only one.
 * @returns {LoadReport}
 */
export function normalizeReport(report, schemaName, fileName) {
  if ("tables" in report) {
    const tableChecks = report.tables.flatMap(({ name, summary }) =>
      (summary.checks ?? []).map((check) => ({ ...check, name: `${name}: ${check.name}` })),
    );
    return { ...report, checks: [...report.summary.checks, ...tableChecks] };
  }
  const { summary, truncated, input, results = [] } = report;
  const files = input ? [{ name: fileName, input, results }] : (report.files ?? []);
  const table = { name: schemaName, schema: report.schema ?? null, summary, truncated, files };
  return { summary, checks: summary.checks ?? [], tables: [table] };
}

/**
 * @param {Api.TableReport} table
 * @returns {TableRow[]}
 */
export function getTableRows({ files }) {
  return files.flatMap(({ name, results }) => results.map((result) => ({ ...result, file: name })));
}

/**
 * Counts the rows of a table whose parent under the foreign key on `columns` is missing, or is rejected.
 * @param {Api.Summary} summary
 * @param {string[]} columns
 */
export function countBrokenReferences({ errors, warnings }, columns) {
  const groups = [...errors, ...warnings].filter(({ column }) => column === columns.join(", "));
  /** @param {Api.Code} code */
  const sumCounts = (code) => groups.reduce((sum, group) => sum + (group.code === code ? group.count : 0), 0);
  return { missingCount: sumCounts("foreign_key"), rejectedCount: sumCounts("parent_rejected") };
}

/**
 * Returns each root cause with the number of listed rows that it rejected, in descending order of that number.
 * @param {Api.TableReport[]} tables
 */
export function rankRootCauses(tables) {
  const causes = tables.flatMap(getTableRows).flatMap(({ root_cause }) => root_cause ?? []);
  const groups = Map.groupBy(causes, ({ table, file, row }) => JSON.stringify([table, file, row]));
  return [...groups.values()]
    .map((group) => ({ cause: group[0], rowCount: group.length }))
    .sort((a, b) => b.rowCount - a.rowCount);
}

/**
 * Whether the server returns the accepted rows. It withholds them after any failure other than that of an undeclared
 * `max_rejected` gate, which defaults to 0.
 * @param {LoadReport} report
 * @param {Map<string, Api.Gates | undefined>} declaredGates The gates of each table that failed one.
 */
export function hasAcceptedOutput({ summary, tables }, declaredGates) {
  const defaultFailureCount = tables.filter(
    ({ name, summary }) =>
      getFailedDeclaredGates(summary, { gates: declaredGates.get(name) }).length < summary.failed_gates.length,
  ).length;
  return (
    summary.accepted > 0 && !summary.unmatched_lines?.length && summary.failed_gates.length === defaultFailureCount
  );
}
