// API requests for the run history. Its numbers are counts and statistics, so they are parsed as doubles.

import { sendRequest } from "./transport.js";

/** @typedef {{collection: "schemas" | "datasets", name: string}} Subject The schema or dataset that owns the runs. */

const PAGE_SIZE = 1000;

export function generateRunId() {
  return `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
}

/**
 * @param {Subject} subject
 * @param {string} [id]
 */
function buildRunPath({ collection, name }, id) {
  return `${collection}/${encodeURIComponent(name)}/runs${id ? `/${encodeURIComponent(id)}` : ""}`;
}

/**
 * Returns at most `maxCount` runs, newest first.
 * @param {Subject} subject
 * @param {Query} query
 * @param {number} maxCount
 */
export async function listRuns(subject, query, maxCount) {
  /** @type {Api.Run[]} */
  const runs = [];
  let after;
  do {
    const limit = Math.min(PAGE_SIZE, maxCount - runs.length);
    const response = await sendRequest("GET", buildRunPath(subject), { query: { ...query, limit, after } });
    /** @type {Api.RunPage} */
    const page = await response.json();
    runs.push(...page.runs);
    after = page.next ?? undefined;
  } while (after && runs.length < maxCount);
  return { runs, isTruncated: Boolean(after) };
}

/**
 * @param {Subject} subject
 * @param {string} id
 * @returns {Promise<Api.Run>}
 */
export async function fetchRun(subject, id) {
  return (await sendRequest("GET", buildRunPath(subject, id))).json();
}

/**
 * Accepts the anomalies of a run as normal, or withdraws that.
 * @param {Subject} subject
 * @param {string} id
 * @param {boolean} isAccepted
 */
export function setRunAccepted(subject, id, isAccepted) {
  return sendRequest(isAccepted ? "POST" : "DELETE", `${buildRunPath(subject, id)}/accept`);
}
