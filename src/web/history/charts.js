// The charts of a period: rows, reject share, each drifting metric, and any metric that the user adds.

import { fetchRun, listRuns } from "../api/runs.js";
import { runWithErrorDialog } from "../ui/dialog.js";
import { createElement, renderCard, renderField, renderOptions, replaceContent } from "../ui/dom.js";
import { renderError, renderLoading } from "../ui/feedback.js";
import { renderMetricChart } from "./chart.js";
import { buildSeries, getDistinctMetrics, getMetricId, getMetricLabel } from "./series.js";

/** @typedef {import("./series.js").MetricKey} MetricKey */

/** Each chart is one request. The metric menu has the other drifting metrics. */
const MAX_INITIAL_CHARTS = 12;
/** @type {MetricKey[]} */
const COUNTED_METRICS = [{ metric: "row_count" }, { metric: "reject_share" }];

/**
 * @param {import("../api/runs.js").Subject} subject
 * @param {import("./dates.js").Period} period
 * @param {Api.Run[]} runs The runs of `period`, newest first.
 * @param {(run: Api.Run) => unknown} onSelect
 */
export function renderCharts(subject, period, runs, onSelect) {
  const latestDriftRun = runs.find(({ drift }) => drift);

  /** @param {MetricKey} key */
  async function loadSeries(key) {
    const query = { ...period, metric: key.metric, table: key.table ?? undefined, column: key.column ?? undefined };
    // The totals of a dataset have no expected range. Only its tables do.
    const hasMeasurements = latestDriftRun && (subject.collection === "schemas" || key.table);
    return buildSeries(hasMeasurements ? (await listRuns(subject, query, runs.length)).runs : runs, key, period.from);
  }

  /** @param {MetricKey} key */
  function renderChartCard(key) {
    const legend = createElement("span", { class: "muted legend", hidden: true }, "Expected range");
    const body = createElement("div", {}, renderLoading("Loading"));
    loadSeries(key).then(
      (points) => {
        legend.hidden = !points.some(({ band }) => band);
        replaceContent(
          body,
          points.length > 0
            ? renderMetricChart(key, points, period.from, onSelect)
            : createElement("p", { class: "muted padded" }, "No run of these weeks has a value."),
        );
      },
      (error) => replaceContent(body, renderError("The chart can't be shown", error)),
    );
    return renderCard(getMetricLabel(key), legend, body);
  }

  const metrics = getDistinctMetrics([...COUNTED_METRICS, ...runs.flatMap(({ drift }) => drift?.anomalies ?? [])]);
  const grid = createElement("div", { class: "chart-grid" }, metrics.slice(0, MAX_INITIAL_CHARTS).map(renderChartCard));
  const menuContainer = createElement("div", { class: "metric-menu" });

  /** @param {Api.Run} run */
  async function showMetricMenu(run) {
    const shownIds = new Set(metrics.slice(0, MAX_INITIAL_CHARTS).map(getMetricId));
    const keys = getDistinctMetrics([...metrics, ...((await fetchRun(subject, run.id)).metrics ?? [])]).filter(
      (key) => !shownIds.has(getMetricId(key)),
    );
    const options = renderOptions(keys.map((key, index) => [String(index), getMetricLabel(key)]));
    const select = createElement("select", {}, renderOptions([["", "Choose a metric"]]), options);
    select.addEventListener("change", () => {
      replaceContent(addedChart, select.value && renderChartCard(keys[Number(select.value)]));
    });
    const addedChart = createElement("div", { class: "chart-grid" });
    if (keys.length > 0) replaceContent(menuContainer, renderField("Another chart", select), addedChart);
  }

  if (latestDriftRun) runWithErrorDialog(() => showMetricMenu(latestDriftRun));
  return [grid, menuContainer];
}
