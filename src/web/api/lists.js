// API requests for reference lists.

import { fetchAllPages, readJson } from "./schemas.js";
import { sendRequest } from "./transport.js";

/** @param {string} name */
function buildListPath(name) {
  return `lists/${encodeURIComponent(name)}`;
}

/** @returns {Promise<Api.ListEntry[]>} */
export function listLists() {
  return fetchAllPages("lists", "lists");
}

/**
 * @param {string} name
 * @returns {Promise<Api.StoredList>}
 */
export function fetchList(name) {
  return readJson(sendRequest("GET", buildListPath(name)));
}

/**
 * @param {string} name
 * @param {number | undefined} version The version to replace; none for a new list.
 * @param {import("./transport.js").RequestOptions} options
 * @returns {Promise<Api.ListEntry>}
 */
export function putList(name, version, options) {
  /** @type {Record<string, string>} */
  const headers = version ? { "If-Match": `"${version}"` } : { "If-None-Match": "*" };
  return readJson(sendRequest("PUT", buildListPath(name), { ...options, headers }));
}

/** @param {Api.NamedVersion} list */
export function deleteList({ name, version }) {
  return sendRequest("DELETE", buildListPath(name), { headers: { "If-Match": `"${version}"` } });
}
