// Renders the statistics that inference collected for a column.

import { formatValue } from "../api/json.js";
import { renderButton } from "../ui/button.js";
import { createElement } from "../ui/dom.js";
import { formatNumber, formatPercent, renderSentence } from "../ui/format.js";

/**
 * @param {string} min
 * @param {string} max
 */
function formatRange(min, max) {
  return min === max ? min : `${min} to ${max}`;
}

/**
 * @param {Api.Profile} profile
 * @param {Api.Column} column
 * @param {() => unknown} onKeepAsText
 */
export function renderColumnProfile(profile, column, onKeepAsText) {
  const columnProfile = profile.columns.find(({ name }) => name === column.name);
  if (!columnProfile) return createElement("span", { class: "muted" }, "Not in the file");
  const statistics = [
    columnProfile.nulls
      ? `${formatNumber(columnProfile.nulls)} empty (${formatPercent(columnProfile.nulls, profile.rows)})`
      : "Never empty",
  ];
  if (columnProfile.min !== undefined && !column.sensitive)
    statistics.push(formatRange(formatValue(columnProfile.min), formatValue(columnProfile.max)));
  else if (columnProfile.max_length)
    statistics.push(
      `length ${formatRange(formatNumber(columnProfile.min_length), formatNumber(columnProfile.max_length))}`,
    );
  if (column.sensitive) return statistics.join(" · ");

  const nearMisses = columnProfile.near_misses.map(({ type, message }) =>
    createElement(
      "p",
      { class: "note warning" },
      renderSentence(message),
      type === column.type && [
        " ",
        renderButton("Keep as text", onKeepAsText, { class: "link", "aria-label": `Keep as text: ${column.name}` }),
      ],
    ),
  );
  const notes = columnProfile.notes.map((note) => createElement("p", { class: "note" }, renderSentence(note)));
  return [statistics.join(" · "), nearMisses, notes];
}
