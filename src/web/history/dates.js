// Arithmetic on logical dates, which are `YYYY-MM-DD` strings in UTC.

export const DAY_MILLISECONDS = 86_400_000;
export const PERIOD_DAYS = 35;

/** @typedef {{from: string, to: string}} Period Both bounds are inclusive. */

export function getToday() {
  return new Date().toISOString().slice(0, 10);
}

/**
 * @param {string} date
 * @param {number} dayCount
 */
export function addDays(date, dayCount) {
  return new Date(Date.parse(date) + dayCount * DAY_MILLISECONDS).toISOString().slice(0, 10);
}

/**
 * Returns the whole weeks, from Monday to Sunday, that end with the week of `date`.
 * @param {string} date
 * @returns {Period}
 */
export function getPeriodEndingAt(date) {
  const to = addDays(date, (7 - new Date(date).getUTCDay()) % 7);
  return { from: addDays(to, 1 - PERIOD_DAYS), to };
}

/**
 * Returns the current period if it contains `date`, and otherwise the period that ends with the week of `date`.
 * @param {string} date
 * @param {string} today
 */
export function choosePeriod(date, today) {
  const current = getPeriodEndingAt(today);
  return current.from <= date && date <= current.to ? current : getPeriodEndingAt(date);
}

/**
 * @param {string} date
 * @param {Intl.DateTimeFormatOptions} [options]
 */
export function formatDate(date, options = { weekday: "long", day: "numeric", month: "long", year: "numeric" }) {
  return new Date(date).toLocaleDateString("en-GB", { ...options, timeZone: "UTC" }).replace(",", "");
}

/** @param {string} date */
export function formatShortDate(date) {
  return formatDate(date, { day: "numeric", month: "short" });
}
