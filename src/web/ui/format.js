// Display formatting of numbers, timestamps and server messages.

import { createElement } from "./dom.js";
import { QUOTED_SPAN, rewordMessage, rewordOptions } from "./wording.js";

/** @param {number} value */
export function formatNumber(value) {
  return value.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Never rounds a nonzero `part` to 0%, or a `part` below `total` to 100%.
 * @param {number} part
 * @param {number} total
 */
export function formatPercent(part, total) {
  const percentage = total ? (100 * part) / total : 0;
  if (percentage > 0 && percentage < 0.1) return "under 0.1%";
  if (percentage > 99.9 && percentage < 100) return "over 99.9%";
  return `${Number(percentage.toFixed(1))}%`;
}

/** @param {number} bytes */
export function formatByteSize(bytes) {
  const unitIndex = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return unitIndex ? `${(bytes / 1000 ** unitIndex).toFixed(1)} ${"kMG"[unitIndex - 1]}B` : formatCount(bytes, "byte");
}

/** @param {string} timestamp */
export function renderTimestamp(timestamp) {
  const text = new Date(timestamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return createElement("time", { datetime: timestamp }, text);
}

/**
 * Renders a server message, with its backtick spans as `code` elements.
 * @param {string} text
 */
export function renderMessage(text) {
  return rewordOptions(text)
    .split(QUOTED_SPAN)
    .map((part, index) => (index % 2 && part.startsWith("`") ? createElement("code", {}, part.slice(1, -1)) : part));
}

/**
 * Like `renderMessage`, but restates advice for API clients, and capitalizes `text` unless
 * it starts with an identifier such as `columns[2]`.
 * @param {string} text
 */
export function renderSentence(text) {
  return renderMessage(rewordMessage(text).replace(/^[a-z](?=[a-z']*[ ,])/, (letter) => letter.toUpperCase()));
}

/**
 * Returns the file name without its format and compression extensions.
 * @param {File} file
 */
export function getFileStem(file) {
  return file.name.replace(/(.)\.[^.]+?(\.(gz|zst|bz2|xz|zip))?$/, "$1");
}
