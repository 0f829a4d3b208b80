// The calendar of a period. Each day is a button with the status of its runs.

import { createElement } from "../ui/dom.js";
import { formatCount } from "../ui/format.js";
import { addDays, formatDate, formatShortDate, getToday, PERIOD_DAYS } from "./dates.js";
import { findWorstRun, getRunStatus } from "./series.js";

/**
 * @param {import("./dates.js").Period} period
 * @param {Api.Run[]} runs
 * @param {(date: string) => unknown} onSelect
 */
export function createCalendar(period, runs, onSelect) {
  const runsByDate = Map.groupBy(runs, ({ run_date }) => run_date);
  const dates = Array.from({ length: PERIOD_DAYS }, (_, index) => addDays(period.from, index));
  const weekdayLabels = dates
    .slice(0, 7)
    .map((date) => createElement("span", { "aria-hidden": "true" }, formatDate(date, { weekday: "short" })));
  const buttons = dates.map((date) => {
    const dayRuns = runsByDate.get(date) ?? [];
    const status = dayRuns.length > 0 ? getRunStatus(findWorstRun(dayRuns)) : undefined;
    const runCount = formatCount(dayRuns.length, "run");
    return createElement(
      "button",
      {
        type: "button",
        class: status?.variant,
        "aria-label": `${formatDate(date)}${status ? `: ${runCount}, ${status.label}` : ""}`,
        "aria-current": date === getToday() && "date",
        onclick: () => onSelect(date),
      },
      createElement("span", {}, formatShortDate(date)),
      status && createElement("b", {}, status.label),
      dayRuns.length > 1 && createElement("small", {}, runCount),
    );
  });
  return {
    element: createElement("div", { class: "calendar" }, weekdayLabels, buttons),
    /** @param {string} selectedDate */
    setSelectedDate(selectedDate) {
      for (const [index, button] of buttons.entries()) button.ariaPressed = String(dates[index] === selectedDate);
    },
  };
}
