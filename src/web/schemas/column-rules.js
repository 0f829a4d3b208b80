// The server's rules for column names and sensitive columns.

/**
 * Normalizes `name` as the server does for inexact column matching.
 * @param {string} name
 */
export function normalizeName(name) {
  return name
    .normalize("NFKC")
    .trim()
    .replace(/_?\s*[\r\n]\s*/g, "_")
    .toLowerCase()
    .replace(/[ -]/g, "_");
}

/**
 * Whether a column, or one of its members at any depth, is sensitive.
 * @param {Record<string, any>} column
 * @returns {boolean}
 */
export function hasSensitiveValue({ sensitive, fields = [], items, values }) {
  return Boolean(sensitive) || [...fields, items, values].some((member) => member && hasSensitiveValue(member));
}
