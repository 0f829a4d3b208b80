// HTTP transport for the API: authentication, upload progress and error responses.

import { getToken, setToken } from "./token.js";

/**
 * @typedef {object} RequestOptions
 * @property {Query} [query]
 * @property {Blob | FormData | string} [body]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onProgress] Receives the uploaded fraction. If set, the response is buffered.
 */

/** An error response from the server. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {Partial<Api.Problem & Api.Report>} body A problem, or the report of a batch that failed a gate.
   */
  constructor(status, { code, detail, faults, summary }) {
    const gateMessage =
      summary && `the batch failed ${summary.failed_gates.join(" and ")}, so the accepted rows are withheld`;
    super(detail ?? gateMessage ?? `the server responded with status ${status}`);
    this.status = status;
    this.code = code;
    this.schemaErrors = faults ?? [];
  }
}

/**
 * @param {unknown} error
 * @param {Api.Reason} code
 * @returns {error is ApiError}
 */
export function hasErrorCode(error, code) {
  return error instanceof ApiError && error.code === code;
}

/** @type {(error: ApiError, hasToken: boolean) => Promise<string | undefined>} */
let promptForToken = async () => undefined;

/** @param {typeof promptForToken} prompt Resolves to the token to send the request again with, if any. */
export function setTokenPrompt(prompt) {
  promptForToken = prompt;
}

/**
 * Resolves `path` relative to the page, so the URL is correct under any base path.
 * @param {string} path
 * @param {Query} [query]
 */
export function buildApiUrl(path, query = {}) {
  const url = new URL(`v1/${path}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  }
  return url.href;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {RequestOptions} [options]
 * @param {string} [enteredToken] A token from the prompt. It is stored only if the server accepts it.
 * @returns {Promise<Response>}
 */
export async function sendRequest(method, path, options = {}, enteredToken = undefined) {
  const url = buildApiUrl(path, options.query);
  const storedToken = getToken();
  const token = enteredToken ?? storedToken;
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const pendingResponse = options.onProgress
    ? uploadWithProgress(method, url, { ...options, headers })
    : fetch(url, { method, headers, body: options.body, signal: options.signal, cache: "no-store" });
  const response = await pendingResponse.catch(() => {
    options.signal?.throwIfAborted();
    throw new Error("the server can't be reached, or it closed the connection");
  });
  const isTokenAccepted = response.status !== 401 && (response.status !== 403 || !storedToken);
  if (enteredToken && isTokenAccepted) setToken(enteredToken);
  if (response.ok) return response;

  // A proxy's error response may not be JSON.
  const error = new ApiError(response.status, await response.json().catch(() => ({})));
  if (error.status === 401 || error.code === "forbidden") {
    if (!enteredToken && getToken() !== storedToken) return sendRequest(method, path, options);
    const nextToken = await promptForToken(error, Boolean(token));
    if (nextToken) return sendRequest(method, path, options, nextToken);
  }
  throw error;
}

/**
 * Uses `XMLHttpRequest`, because `fetch` does not report upload progress.
 * @param {string} method
 * @param {string} url
 * @param {RequestOptions} options
 * @returns {Promise<Response>}
 */
function uploadWithProgress(method, url, { body, headers = {}, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "blob";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onload = () => resolve(new Response(request.response, { status: request.status }));
    request.onerror = reject;
    request.onabort = reject;
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
