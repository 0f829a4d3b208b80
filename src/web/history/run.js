// The details of one run.

import { renderAnomalies, renderCheckBadge } from "../findings/checks.js";
import { formatFindingCode, getTargetLabel } from "../findings/groups.js";
import { renderButton } from "../ui/button.js";
import { createElement, renderBadge, renderCard } from "../ui/dom.js";
import { formatByteSize, formatCount, formatNumber, renderTimestamp } from "../ui/format.js";
import { renderDataTable } from "../ui/table.js";
import { getRunStatus } from "./series.js";

/** @type {Partial<Record<Api.Reason, string>>} */
const REFUSAL_REASONS = {
  header_mismatch: "Its header did not match the schema.",
  file_mismatch: "Its files did not match the tables.",
  empty_body: "It was empty.",
  malformed_body: "It was malformed or truncated.",
  unsupported_format: "Its format is not supported.",
  limit_exceeded: "It exceeded a limit of the server.",
  request_timeout: "Its upload timed out.",
};

/** @param {Api.Run} run */
export function getRunTitle({ kind, id, requests }) {
  if (kind === "sum") return formatCount(requests, "small request");
  return kind === "named" ? id : "Unnamed run";
}

/** @param {Api.Run} run */
export function renderRunBadge(run) {
  const { label, variant } = getRunStatus(run);
  return renderBadge(label, variant);
}

/**
 * @param {{table?: string | null}} item
 * @param {string} name
 */
function qualifyName({ table }, name) {
  return table ? `${table}: ${name}` : name;
}

/**
 * @param {Api.Run} run
 * @param {(isAccepted: boolean) => unknown} onAccept
 */
function renderDrift({ drift, accepted_at }, onAccept) {
  if (!drift) return null;
  if (accepted_at) {
    const withdrawButton = renderButton("Withdraw the acceptance", () => onAccept(false), { id: "accept-run" });
    return renderAnomalies(drift.anomalies, "Accepted as normal", withdrawButton, "success");
  }
  return renderAnomalies(drift.anomalies, "It differs from earlier runs", [
    renderButton("Accept as normal", () => onAccept(true), { id: "accept-run" }),
    createElement("span", { class: "muted" }, "Later runs with such values will not be anomalies."),
  ]);
}

/** @param {Api.Run} run */
function renderFacts(run) {
  const { drift } = run;
  /** @type {[string, import("../ui/dom.js").Child][]} */
  const facts = [
    ["Rows", formatNumber(run.rows)],
    ["Accepted", formatNumber(run.accepted)],
    ["Rejected", formatNumber(run.rejected)],
    ["With warnings", run.warned > 0 && formatNumber(run.warned)],
    ["Failed requests", run.requests > 1 && formatNumber(run.failed_requests)],
    ["Failed gates", run.failed_gates.join(", ")],
    ["Drift", drift && `${drift.status}, against ${formatCount(drift.baseline_runs, "run")}`],
    ["Version", String(run.version)],
    ["Size", formatByteSize(run.bytes)],
    ["Duration", `${formatNumber(Math.ceil(run.duration_ms))} ms`],
    ["Recorded", renderTimestamp(run.time)],
    ["Request ID", run.request_id],
  ];
  const items = facts.map(
    ([label, value]) =>
      value && createElement("div", {}, createElement("dt", {}, label), createElement("dd", {}, value)),
  );
  return createElement("dl", { class: "facts" }, items);
}

/** @param {Api.Run} run */
function renderRunTables({ tables = [], checks, errors, warnings }) {
  const tableRows = tables.map(({ name, rows, accepted, rejected }) => [
    name,
    ...[rows, accepted, rejected].map(formatNumber),
  ]);
  const checkRows = checks.map((check) => [qualifyName(check, check.name), renderCheckBadge(check)]);
  /** @type {(groups: Api.RunGroup[], variant: "error" | "warning") => import("../ui/dom.js").Child[][]} */
  const buildGroupRows = (groups, variant) =>
    groups
      .toSorted((a, b) => b.count - a.count)
      .map((group) => [
        qualifyName(group, getTargetLabel(group)),
        renderBadge(`${formatFindingCode(group.code)}${variant === "warning" ? " (warning)" : ""}`, variant),
        formatNumber(group.count),
        formatNumber(group.first_row),
      ]);
  const groupRows = [...buildGroupRows(errors, "error"), ...buildGroupRows(warnings, "warning")];
  return [
    tableRows.length > 0 && renderDataTable("Tables", ["Table", "Rows", "Accepted", "Rejected"], tableRows),
    checkRows.length > 0 && renderDataTable("Checks", ["Check", "Result"], checkRows),
    groupRows.length > 0 && renderDataTable("Findings", ["Column or rule", "Finding", "Count", "First row"], groupRows),
  ];
}

/**
 * @param {Api.Run} run
 * @param {(isAccepted: boolean) => unknown} onAccept
 */
export function renderRunDetails(run, onAccept) {
  const refusal =
    run.error &&
    createElement("p", { class: "notice error" }, `The input was refused. ${REFUSAL_REASONS[run.error] ?? run.error}`);
  return renderCard(
    "Run details",
    createElement("span", { class: "actions" }, createElement("bdi", {}, getRunTitle(run)), renderRunBadge(run)),
    refusal,
    renderDrift(run, onAccept),
    renderFacts(run),
    renderRunTables(run),
  );
}
