// Renders a schema's keys, rules, batch checks and gates.

import { formatValue } from "../api/json.js";
import { createElement, renderBadge } from "../ui/dom.js";

/** @type {Record<keyof Api.Gates, string>} */
export const GATE_LABELS = {
  max_rejected: "Most rejected rows",
  max_rejected_percent: "Most rejected rows, in percent",
  min_rows: "Fewest rows",
  max_rows: "Most rows",
};

/**
 * @param {string} kind
 * @param {import("../ui/dom.js").Child[]} content
 */
function renderItem(kind, ...content) {
  return createElement("li", {}, renderBadge(kind), createElement("div", {}, content));
}

/**
 * @param {string} kind
 * @param {Api.Rule | Api.Check} condition
 */
function renderCondition(kind, { name, check, severity, ...settings }) {
  const notes = Object.entries(settings).map(([key, value]) =>
    createElement("p", { class: "note" }, key !== "description" && `${key}: `, formatValue(value)),
  );
  return renderItem(
    kind,
    createElement("b", {}, formatValue(name)),
    severity === "warning" && [" ", renderBadge("Warning", "warning")],
    createElement("p", { class: "expression" }, formatValue(check)),
    notes,
  );
}

/** @param {Api.Schema} schema */
export function renderConstraints({ primary_key, unique = [], rules = [], checks = [], gates = {} }) {
  const items = [
    primary_key ? [renderItem("Primary key", primary_key.join(", "))] : [],
    unique.map((names) => renderItem("Unique", names.map(formatValue).join(", "))),
    rules.map((rule) => renderCondition("Rule", rule)),
    checks.map((check) => renderCondition("Batch check", check)),
    Object.entries(gates).map(([key, limit]) =>
      renderItem("Gate", `${Object(GATE_LABELS)[key]}: ${formatValue(limit)}`),
    ),
  ].flat();
  if (items.length === 0)
    return createElement("p", { class: "muted padded" }, "None. A file passes if no row is rejected.");
  return createElement("ul", { class: "changes" }, items);
}
