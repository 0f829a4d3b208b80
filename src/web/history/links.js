// Links to the history view.

import { createElement } from "../ui/dom.js";

/**
 * @param {import("../api/runs.js").Subject} subject
 * @param {string} [date]
 * @param {string} [runId] It is ignored without `date`.
 */
export function buildHistoryLink({ collection, name }, date, runId) {
  const selection = date ? `/${date}${runId ? `/${runId}` : ""}` : "";
  return `#/${collection}/${name}/history${selection}`;
}

/** @param {import("../api/runs.js").Subject} subject */
export function renderHistoryLink(subject) {
  return createElement("a", { class: "button-link", href: buildHistoryLink(subject) }, "History");
}
