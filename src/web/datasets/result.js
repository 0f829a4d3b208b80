// The result of a load: the summary, the diagram, the checks, the root causes and the rows of one table.

import { renderAnomalies, renderChecksCard } from "../findings/checks.js";
import { formatFindingCode, getTargetLabel } from "../findings/groups.js";
import { describeRowCounts, renderResultSummary } from "../findings/summary.js";
import { renderHistoryLink } from "../history/links.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderCard, replaceContent } from "../ui/dom.js";
import { formatCount, formatNumber } from "../ui/format.js";
import { renderDataTable } from "../ui/table.js";
import { createDiagram } from "./diagram.js";
import { renderLoadDownloads } from "./downloads.js";
import { rankRootCauses } from "./report.js";
import { renderTableRows } from "./rows.js";

/**
 * @typedef {import("../api/datasets.js").Load} Load
 * @typedef {import("./report.js").LoadReport} LoadReport
 * @typedef {import("./rows.js").RowAddress} RowAddress
 */

const MAX_ROOT_CAUSES = 5;

/** @param {Api.RootCause} cause */
function describeCause(cause) {
  return `${formatFindingCode(cause.code)} in ${getTargetLabel(cause)}`;
}

/**
 * @param {LoadReport["summary"]} summary
 * @param {boolean} hasAccepted
 */
function describeOutcome(summary, hasAccepted) {
  const { rejected, accepted, failed_gates } = summary;
  const text = describeRowCounts(summary);
  if (hasAccepted || (rejected > 0 && accepted === 0) || failed_gates.length === 0) return text;
  return `${text} The load fails ${failed_gates.join(", ")}, so its accepted rows are withheld.`;
}

/**
 * @param {Load} load
 * @param {LoadReport} report
 * @param {boolean} hasAccepted
 */
function renderSummary(load, report, hasAccepted) {
  const { target } = load;
  const { summary, notices = [] } = report;
  const unmatchedNotes = (summary.unmatched_lines ?? []).map(
    ({ file, count, lines }) =>
      `no table takes ${formatCount(count, "line")} of ${JSON.stringify(file)}: ${lines.join(", ")}`,
  );
  const collection = target.kind === "dataset" ? "datasets" : "schemas";
  const targetLink =
    target.kind === "draft"
      ? createElement("a", { href: "#/draft" }, "the draft")
      : createElement("a", { href: `#/${collection}/${target.name}` }, `${target.name}, version ${target.version}`);
  const progressContainer = createElement("div", { class: "stack" });
  return [
    renderResultSummary({
      summary,
      reason: describeOutcome(summary, hasAccepted),
      notes: [...unmatchedNotes, ...notices],
      details: ["Against ", targetLink, "."],
      actions: renderLoadDownloads(load, report, hasAccepted, progressContainer),
    }),
    progressContainer,
    renderAnomalies(
      summary.drift?.anomalies ?? [],
      "It differs from earlier runs",
      renderHistoryLink({ collection, name: target.name }),
    ),
  ];
}

/**
 * @param {Api.TableReport[]} tables
 * @param {(cause: Api.RootCause) => unknown} onSelect
 */
function renderRootCauses(tables, onSelect) {
  const causes = rankRootCauses(tables);
  if (causes.length === 0) return null;
  const countPrefix = tables.some(({ truncated }) => truncated) ? "At least " : "";
  const rows = causes
    .slice(0, MAX_ROOT_CAUSES)
    .map(({ cause, rowCount }) => [
      renderButton(`${cause.file}, line ${formatNumber(cause.line)}`, () => onSelect(cause), { class: "link" }),
      describeCause(cause),
      `${countPrefix}${formatCount(rowCount, "other row")}`,
    ]);
  const subtitle =
    causes.length > rows.length
      ? `The ${rows.length} largest of ${formatNumber(causes.length)}`
      : "Correct these rows first";
  return renderCard(
    "Root causes",
    createElement("span", { class: "muted" }, subtitle),
    renderDataTable("Root causes", ["Row", "Its error", "Rejected because of it"], rows),
  );
}

/**
 * @param {Load} load
 * @param {LoadReport} report
 * @param {boolean} hasAccepted Whether the server returns the accepted rows.
 */
export function renderLoadResult(load, report, hasAccepted) {
  const { tables } = report;
  const rowsContainer = createElement("div");
  const summaries = new Map(tables.map(({ name, summary }) => [name, summary]));
  const diagram =
    load.target.kind === "dataset"
      ? createDiagram(load.target.dataset.tables, { summaries, onSelect: revealTable })
      : null;

  /**
   * @param {string} name
   * @param {Parameters<typeof renderTableRows>[2]} [highlight]
   */
  function showTable(name, highlight) {
    const table = tables.find((table) => table.name === name) ?? tables[0];
    diagram?.setSelectedTable(name);
    replaceContent(rowsContainer, renderTableRows(table, showRootCause, highlight));
  }

  /** @type {typeof showTable} */
  function revealTable(name, highlight) {
    showTable(name, highlight);
    rowsContainer.scrollIntoView({ block: "nearest" });
    /** @type {HTMLElement | null} */ (rowsContainer.querySelector("tr[aria-current]"))?.focus();
  }

  /**
   * @param {Api.RootCause} cause
   * @param {RowAddress} [origin] The row that was rejected because of `cause`.
   */
  function showRootCause(cause, origin) {
    const text = `The root cause is ${cause.file}, line ${formatNumber(cause.line)}: ${describeCause(cause)}. `;
    const backButton =
      origin &&
      renderButton(`Back to ${origin.table}`, () => revealTable(origin.table, { address: origin }), { class: "link" });
    revealTable(cause.table, {
      address: cause,
      notice: createElement("p", { class: "cause-notice" }, text, backButton),
    });
  }

  showTable((tables.find(({ summary }) => summary.rejected + summary.warned > 0) ?? tables[0]).name);
  return [
    renderSummary(load, report, hasAccepted),
    diagram &&
      renderCard("Tables", createElement("span", { class: "muted" }, "Choose one to see its rows"), diagram.element),
    renderChecksCard(report.checks),
    renderRootCauses(tables, showRootCause),
    rowsContainer,
  ];
}
