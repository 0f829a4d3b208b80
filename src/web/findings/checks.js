// The results of batch checks and of drift detection.

import { createElement, renderBadge, renderCard } from "../ui/dom.js";
import { formatNumber, renderSentence } from "../ui/format.js";
import { renderDataTable } from "../ui/table.js";

/** @param {Pick<Api.CheckResult, "passed" | "severity">} check */
export function renderCheckBadge({ passed, severity }) {
  if (passed) return renderBadge("Passed", "success");
  return severity === "warning" ? renderBadge("Warning", "warning") : renderBadge("Failed", "error");
}

/**
 * @param {Api.CheckComparison} comparison
 * @param {"left" | "right"} side
 */
function renderOperand(comparison, side) {
  const value = comparison[side];
  if (value === null) return createElement("i", { class: "muted" }, comparison.redacted ? "hidden" : "NULL");
  return createElement("bdi", { class: comparison.passed ? "operand" : "operand mismatch" }, value);
}

/**
 * Returns the table rows of `check`: one for each comparison.
 * @param {Api.CheckResult} check
 * @returns {import("../ui/dom.js").Child[][]}
 */
function buildCheckRows(check) {
  const { name, message, comparisons } = check;
  // The default message only repeats the comparisons.
  const isRedundant = comparisons.length > 0 && message?.includes(comparisons[0].expression);
  const header = [name, message && !isRedundant && createElement("p", { class: "note" }, renderSentence(message))];
  if (comparisons.length === 0) return [[header, renderCheckBadge(check), null, null, null]];
  return comparisons.map((comparison, index) => [
    index === 0 && header,
    index === 0 && renderCheckBadge(check),
    [
      createElement("code", {}, comparison.expression),
      comparisons.length > 1 && createElement("span", { class: "muted" }, comparison.passed ? " true" : " not true"),
    ],
    renderOperand(comparison, "left"),
    renderOperand(comparison, "right"),
  ]);
}

/**
 * Renders each check with the values on both sides of its comparisons, failed checks first.
 * @param {Api.CheckResult[]} [checks]
 */
export function renderChecksCard(checks = []) {
  if (checks.length === 0) return null;
  const passedCount = checks.filter(({ passed }) => passed).length;
  const rows = checks.toSorted((a, b) => Number(a.passed) - Number(b.passed)).flatMap(buildCheckRows);
  return renderCard(
    "Checks",
    createElement("span", { class: "muted" }, `${formatNumber(passedCount)} of ${formatNumber(checks.length)} passed`),
    renderDataTable("Checks", ["Check", "Result", "Comparison", "Left side", "Right side"], rows),
  );
}

/**
 * @param {Api.Anomaly[]} anomalies
 * @param {string} title
 * @param {import("../ui/dom.js").Child} action
 * @param {"warning" | "success"} [variant]
 */
export function renderAnomalies(anomalies, title, action, variant = "warning") {
  const items = anomalies.map(({ table, message }) =>
    createElement("li", {}, table && [createElement("b", {}, table), ": "], renderSentence(message)),
  );
  return (
    items.length > 0 &&
    createElement(
      "div",
      { class: `notice ${variant}` },
      createElement("strong", {}, title),
      createElement("ul", {}, items),
      createElement("div", { class: "actions" }, action),
    )
  );
}
