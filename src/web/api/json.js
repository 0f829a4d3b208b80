// Lossless JSON parsing.

/**
 * Parses `text`. A number that does not round-trip through a double, such as a 38-digit bound, becomes `JSON.rawJSON`.
 * @param {string} text
 * @returns {unknown}
 */
export function parseLosslessJson(text) {
  return JSON.parse(text, (_key, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}

/**
 * Returns a string unquoted, and any other value as JSON.
 * @param {unknown} value
 */
export function formatValue(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}
