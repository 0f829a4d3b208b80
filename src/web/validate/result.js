// The result of a validation: the summary, the chart, the hints and the row grid.

import { showSaveDialog } from "../draft/save.js";
import { canUndo } from "../draft/state.js";
import { renderAnomalies, renderChecksCard } from "../findings/checks.js";
import { getFailedDeclaredGates } from "../findings/gates.js";
import { getTargetLabel } from "../findings/groups.js";
import { describeRowCounts, renderResultSummary } from "../findings/summary.js";
import { renderHistoryLink } from "../history/links.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderCard } from "../ui/dom.js";
import { formatCount, renderMessage } from "../ui/format.js";
import { buildSchemaLink } from "../ui/navigation.js";
import { createErrorChart } from "./chart.js";
import { renderDownloadButtons } from "./downloads.js";
import { createRowGrid } from "./grid.js";

/** @typedef {import("../api/batches.js").Job} Job */

/** @type {Record<string, string | undefined>} */
const DELIMITER_NAMES = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" };

/**
 * @param {Job} job
 * @param {SingleFileReport} report
 * @param {import("./row-store.js").RowStore} rows
 * @param {{onFix: (fix: Api.Fix) => unknown, onUndo: () => unknown}} listeners
 * @param {import("../ui/dom.js").Child} advice Shown under the summary.
 */
export function renderResult(job, report, rows, { onFix, onUndo }, advice) {
  const { checks, drift } = report.summary;
  const historyLink =
    typeof job.source !== "string" && renderHistoryLink({ collection: "schemas", name: job.source.name });
  const header = [
    renderSummary(job, report, onUndo),
    renderAnomalies(drift?.anomalies ?? [], "It differs from earlier runs", historyLink),
    advice,
    renderChecksCard(checks),
  ];
  const { groups } = rows;
  if (groups.length === 0) return header;

  /** @param {FindingGroup} [group] */
  function onFilter(group) {
    chart.setSelectedGroup(group);
    grid.setFilter(group);
  }
  const chart = createErrorChart(groups, (group) => {
    onFilter(group);
    grid.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  });
  const title = getGridTitle(report.summary);
  const grid = createRowGrid({ title, schema: job.schema, rows, groups, onFilter });
  return [
    header,
    createElement("div", { class: "two-columns" }, chart.element, renderHints(groups, onFix)),
    grid.element,
  ];
}

/** @param {Api.Summary} summary */
function getGridTitle({ rejected, warned }) {
  if (!rejected) return "Rows with warnings";
  return warned ? "Rejected rows, and rows with warnings" : "Rejected rows";
}

/**
 * @param {Job} job
 * @param {SingleFileReport} report
 * @param {() => unknown} onUndo
 */
function renderSummary(job, { summary, input, lists }, onUndo) {
  const { source } = job;
  const isDraft = typeof source === "string";
  const schemaLinkElement = isDraft
    ? createElement("a", { href: "#/draft" }, "the draft")
    : createElement(
        "a",
        { href: buildSchemaLink(source.name, source.version) },
        `${source.name}, version ${source.version}`,
      );
  const listDescriptions = (lists ?? []).map(({ name, version }) => ` List ${name}, version ${version}.`);
  const details = [
    ["Against ", schemaLinkElement, `. ${describeInput(input)}`, listDescriptions],
    isDraft && canUndo() && [" ", renderButton("Undo the last change", onUndo, { class: "link" })],
  ];
  const actions = [renderDownloadButtons(job, summary), isDraft && renderButton("Save the draft", showSaveDialog)];
  const reason = renderStatusReason(summary, job.schema);
  return renderResultSummary({ summary, reason, notes: input.notices, details, actions });
}

/**
 * @param {Api.Summary} summary
 * @param {Api.Schema} schema
 */
function renderStatusReason(summary, schema) {
  const gates = Object(schema.gates);
  const failedGateLabels = getFailedDeclaredGates(summary, schema).map((gate) =>
    gate in gates ? `\`${gate}: ${JSON.stringify(gates[gate])}\`` : `\`${gate}\``,
  );
  let text = describeRowCounts(summary);
  if (failedGateLabels.length > 0)
    text += ` The file fails ${failedGateLabels.join(" and ")}, so its accepted rows are withheld.`;
  return renderMessage(text);
}

/** @param {Api.Input} input */
function describeInput({ format, encoding, sheet, delimiter, header_line, skipped_lines }) {
  const isText = ["csv", "json", "ndjson", "fixed"].includes(format);
  const parts = [
    isText ? `${encoding} ${format === "fixed" ? "fixed-width text" : format.toUpperCase()}` : format,
    sheet && `sheet ${JSON.stringify(sheet)}`,
    delimiter && `split at ${DELIMITER_NAMES[delimiter] ?? JSON.stringify(delimiter)}`,
    header_line && header_line > 1 && `header on line ${header_line}`,
    skipped_lines && `${formatCount(skipped_lines, "line")} skipped`,
  ];
  return `Read as ${parts.filter(Boolean).join(", ")}.`;
}

/**
 * @param {FindingGroup[]} groups
 * @param {(fix: Api.Fix) => unknown} onFix
 */
function renderHints(groups, onFix) {
  const items = groups.flatMap(({ hint, fix, ...group }) => {
    if (!hint) return [];
    const label = `Apply the hint for ${getTargetLabel(group)}`;
    const applyButton = fix && renderButton("Apply", () => onFix(fix), { class: "small", "aria-label": label });
    return createElement(
      "li",
      {},
      createElement("p", {}, createElement("b", {}, getTargetLabel(group)), " ", renderMessage(hint)),
      applyButton,
    );
  });
  const applyNote =
    groups.some(({ fix }) => fix) &&
    createElement("span", { class: "muted" }, "Applying one edits a draft, then runs again");
  return items.length > 0 && renderCard("Hints", applyNote, createElement("ul", { class: "hints" }, items));
}
