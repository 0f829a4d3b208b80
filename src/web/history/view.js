// The history of a schema or a dataset: a calendar, the runs of one day, one run's details, and charts.

import { listRuns, setRunAccepted } from "../api/runs.js";
import { renderButton } from "../ui/button.js";
import { runWithErrorDialog } from "../ui/dialog.js";
import { createElement, renderCard, renderPageHeader, replaceContent } from "../ui/dom.js";
import { renderEmptyState, renderNotes, showToast } from "../ui/feedback.js";
import { formatCount, formatNumber, renderTimestamp } from "../ui/format.js";
import { createCalendar } from "./calendar.js";
import { renderCharts } from "./charts.js";
import {
  addDays,
  choosePeriod,
  formatDate,
  formatShortDate,
  getPeriodEndingAt,
  getToday,
  PERIOD_DAYS,
} from "./dates.js";
import { buildHistoryLink } from "./links.js";
import { getRunTitle, renderRunBadge, renderRunDetails } from "./run.js";
import { findWorstRun } from "./series.js";

const MAX_RUNS = 5000;

/**
 * @param {import("../api/runs.js").Subject} subject
 * @param {string} [initialDate] Defaults to the date of the latest run.
 * @param {string} [initialRunId] Defaults to the run of that date with the most severe status.
 */
export async function renderHistoryView(subject, initialDate, initialRunId) {
  const subjectLink = createElement("a", { href: `#/${subject.collection}/${subject.name}` }, subject.name);
  const header = renderPageHeader(["History of ", subjectLink], "A run holds counts and names, and no row value.");
  const [latestRun] = (await listRuns(subject, {}, 1)).runs;
  if (!latestRun)
    return [header, renderEmptyState("No runs yet", `Each validation against ${subject.name} appears here.`)];

  const container = createElement("div", { class: "stack" });
  const dayContainer = createElement("div", { class: "day-runs" });
  const detailsContainer = createElement("div");
  let latestPeriodRequestId = 0;
  let latestDayRequestId = 0;
  /** @type {import("./dates.js").Period} */
  let period;
  /** @type {ReturnType<typeof createCalendar>} */
  let calendar;
  /** @type {Awaited<ReturnType<typeof listRuns>>} */
  let periodRuns;

  /**
   * @param {import("./dates.js").Period} newPeriod
   * @param {string} [date] Defaults to the period's latest date with a run.
   * @param {string} [runId]
   */
  async function showPeriod(newPeriod, date, runId) {
    const requestId = ++latestPeriodRequestId;
    const response = await listRuns(subject, newPeriod, MAX_RUNS);
    if (requestId !== latestPeriodRequestId) return;
    [period, periodRuns] = [newPeriod, response];
    const { runs, isTruncated } = response;
    calendar = createCalendar(period, runs, (day) => runWithErrorDialog(() => showDay(day)));
    /** @type {(label: string, dayCount: number) => Node} */
    const renderPeriodButton = (label, dayCount) =>
      renderButton(label, () => showPeriod(getPeriodEndingAt(addDays(period.to, dayCount))), {
        class: "small",
        id: `period-${label}`,
      });
    const periodControls = createElement(
      "div",
      { class: "actions" },
      createElement(
        "span",
        { class: "muted" },
        `${formatShortDate(period.from)} to ${formatDate(period.to, { dateStyle: "medium" })}`,
      ),
      renderPeriodButton("Earlier", -PERIOD_DAYS),
      renderPeriodButton("Later", PERIOD_DAYS),
    );
    const truncationNote = `the calendar and the charts have the latest ${formatNumber(MAX_RUNS)} runs. Choose an earlier day to list its runs.`;
    replaceContent(
      container,
      renderNotes(isTruncated ? [truncationNote] : []),
      createElement(
        "div",
        { class: "split" },
        renderCard("Runs by day", periodControls, calendar.element),
        dayContainer,
      ),
      detailsContainer,
      runs.length > 0 && renderCharts(subject, period, runs, (run) => runWithErrorDialog(() => revealRun(run))),
    );
    await showDay(date ?? runs[0]?.run_date ?? period.to, runId);
  }

  /** @param {Api.Run} run */
  async function revealRun({ run_date, id }) {
    await showDay(run_date, id);
    detailsContainer.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {string} date
   * @param {string} [runId]
   */
  async function showDay(date, runId) {
    const requestId = ++latestDayRequestId;
    const { runs } = periodRuns.isTruncated
      ? await listRuns(subject, { run_date: date }, MAX_RUNS)
      : { runs: periodRuns.runs.filter(({ run_date }) => run_date === date) };
    if (requestId !== latestDayRequestId) return;
    calendar.setSelectedDate(date);
    const buttons = runs.map((run) =>
      renderButton(
        [
          createElement("b", { class: "truncated" }, getRunTitle(run)),
          renderRunBadge(run),
          createElement("span", { class: "muted" }, renderTimestamp(run.time), ` · ${formatCount(run.rows, "row")}`),
        ],
        () => showRun(run),
      ),
    );

    /** @param {Api.Run} [run] */
    function showRun(run) {
      for (const [index, button] of buttons.entries()) button.ariaPressed = String(runs[index] === run);
      replaceContent(detailsContainer, run && renderRunDetails(run, (isAccepted) => acceptRun(run, isAccepted)));
      if (container.isConnected) history.replaceState(null, "", buildHistoryLink(subject, date, run?.id));
    }

    const list = createElement(
      "ul",
      {},
      buttons.map((button) => createElement("li", {}, button)),
    );
    const emptyMessage = createElement("p", { class: "muted padded" }, "No run has this date.");
    replaceContent(dayContainer, renderCard(formatDate(date), null, runs.length > 0 ? list : emptyMessage));
    showRun(runs.find(({ id }) => id === runId) ?? (runs.length > 0 ? findWorstRun(runs) : undefined));
  }

  /**
   * @param {Api.Run} run
   * @param {boolean} isAccepted
   */
  async function acceptRun({ id, run_date }, isAccepted) {
    await setRunAccepted(subject, id, isAccepted);
    showToast(isAccepted ? "Accepted the run as normal." : "Withdrew the acceptance.");
    await showPeriod(period, run_date, id);
  }

  const date = initialDate ?? latestRun.run_date;
  await showPeriod(choosePeriod(date, getToday()), date, initialRunId);
  return [header, container];
}
