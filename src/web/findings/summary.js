// The summary card of a validation result.

import { createElement } from "../ui/dom.js";
import { renderNotes } from "../ui/feedback.js";
import { formatCount, formatNumber, formatPercent } from "../ui/format.js";

/**
 * @typedef {import("../ui/dom.js").Child} Child
 * @typedef {Pick<Api.Summary, "passed" | "rows" | "accepted" | "rejected" | "warned">} Counts
 */

/** @param {Counts} summary */
export function describeRowCounts({ passed, rows, rejected }) {
  if (!rejected) return rows ? "Every row was accepted." : "The file has no rows.";
  const verb = rejected === 1 ? "was" : "were";
  const text = `${formatNumber(rejected)} of ${formatCount(rows, "row")} ${verb} rejected (${formatPercent(rejected, rows)}).`;
  return passed ? `${text} The schema allows that many.` : text;
}

/**
 * @param {string} label
 * @param {number} count
 * @param {string} variant
 */
function renderCounter(label, count, variant) {
  return createElement(
    "div",
    { class: count ? variant : "" },
    createElement("dt", {}, label),
    createElement("dd", {}, formatNumber(count)),
  );
}

/** @param {{summary: Counts, reason: Child, notes: string[], details: Child, actions: Child}} props */
export function renderResultSummary({ summary, reason, notes, details, actions }) {
  const { passed, rows, accepted, rejected, warned } = summary;
  const statusText = createElement(
    "div",
    { class: "result-status" },
    createElement("h2", { tabindex: -1, "aria-describedby": "result-reason" }, passed ? "Passed" : "Not passed"),
    createElement("p", { id: "result-reason" }, reason),
  );
  const counters = createElement(
    "dl",
    {},
    renderCounter("Rows", rows, ""),
    renderCounter("Accepted", accepted, "success"),
    warned > 0 && renderCounter("With warnings", warned, "warning"),
    renderCounter("Rejected", rejected, "error"),
  );
  return createElement(
    "section",
    { class: `card result-summary ${passed ? "passed" : "failed"}`, "aria-label": "Result summary" },
    createElement("div", { class: "result-header" }, statusText, counters),
    renderNotes(notes),
    createElement(
      "footer",
      {},
      createElement("p", { class: "muted" }, details),
      createElement("div", { class: "actions" }, actions),
    ),
  );
}
