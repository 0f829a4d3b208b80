// Derives statuses and chart series from runs.

import { DAY_MILLISECONDS } from "./dates.js";

/**
 * @typedef {Pick<Api.Measurement, "metric" | "table" | "column" | "category">} MetricKey
 * @typedef {{run: Api.Run, dayOffset: number, value: number, band?: [min: number, max: number], isAnomaly: boolean}} Point
 */

/** @type {Record<Api.DriftMetric, string>} */
const METRIC_LABELS = {
  row_count: "Rows",
  reject_share: "Reject share",
  null_share: "Null share",
  scale: "Typical magnitude",
  zero_share: "Share of zeros",
  negative_share: "Share of negative values",
  length: "Typical length",
  distinct_share: "Distinct share",
  category_mix: "Share",
  added_column: "Added column",
  missing_column: "Missing column",
  duplicate_input: "Repeated input",
};
/** These metrics are events, which have no series. */
const EVENT_METRICS = new Set(["added_column", "missing_column", "duplicate_input"]);
const LOG_SCALE_RATIO = 20;

/** @type {Record<"error" | "warning" | "success", number>} */
const STATUS_RANKS = { error: 0, warning: 1, success: 2 };

/**
 * @param {Api.Run} run
 * @returns {{label: string, variant: keyof typeof STATUS_RANKS}}
 */
export function getRunStatus({ error, passed, drift, accepted_at }) {
  if (error) return { label: "Refused", variant: "error" };
  if (!passed) return { label: "Not passed", variant: "error" };
  if (drift?.status === "anomalous" && !accepted_at) return { label: "Anomalous", variant: "warning" };
  return { label: "Passed", variant: "success" };
}

/**
 * Returns the first of the runs with the most severe status.
 * @param {Api.Run[]} runs It must not be empty.
 */
export function findWorstRun(runs) {
  /** @param {Api.Run} run */
  const getRank = (run) => STATUS_RANKS[getRunStatus(run).variant];
  return runs.reduce((worst, run) => (getRank(run) < getRank(worst) ? run : worst));
}

/** @param {MetricKey} key */
export function getMetricId({ metric, table, column, category }) {
  return JSON.stringify([metric, table, column, category]);
}

/** @param {MetricKey} key */
export function getMetricLabel({ metric, table, column, category }) {
  const target = [table, column].filter(Boolean).join(".");
  const categoryText = typeof category === "string" ? ` of ${JSON.stringify(category)}` : "";
  return `${METRIC_LABELS[metric]}${categoryText}${target && ` in ${target}`}`;
}

/**
 * Returns the distinct metrics of `measurements` that have a series.
 * @param {MetricKey[]} measurements
 * @returns {MetricKey[]}
 */
export function getDistinctMetrics(measurements) {
  const keys = measurements.filter(({ metric }) => !EVENT_METRICS.has(metric));
  return [...new Map(keys.map((key) => [getMetricId(key), key])).values()];
}

/**
 * @param {Api.DriftMetric} metric
 * @param {number} value
 */
export function formatMetricValue(metric, value) {
  if (metric.endsWith("_share") || metric === "category_mix") {
    return value.toLocaleString("en", { style: "percent", maximumSignificantDigits: 3 });
  }
  return value.toLocaleString(
    "en",
    metric === "row_count" ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

/**
 * Returns the value of a metric that the counts of every run give, with or without drift detection.
 * @param {Api.Run} run
 * @param {MetricKey} key
 */
function getCountedValue({ error, rows, rejected }, { metric, table }) {
  if (error || table) return undefined;
  if (metric === "row_count") return rows;
  return metric === "reject_share" && rows > 0 ? rejected / rows : undefined;
}

/**
 * Returns the points of the metric `key` in chronological order. The runs of one day are spread evenly over it.
 * @param {Api.Run[]} runs Newest first.
 * @param {MetricKey} key
 * @param {string} startDate The date at which `dayOffset` is 0.
 * @returns {Point[]}
 */
export function buildSeries(runs, key, startDate) {
  const id = getMetricId(key);
  /** @param {MetricKey} other */
  const isSameMetric = (other) => getMetricId(other) === id;
  return [...Map.groupBy(runs.toReversed(), ({ run_date }) => run_date)].flatMap(([date, dayRuns]) =>
    dayRuns.flatMap((run, index) => {
      const measurement = run.metrics?.find(isSameMetric);
      const value = measurement?.value ?? getCountedValue(run, key);
      if (value === undefined) return [];
      const [min, max] = [measurement?.expected_min, measurement?.expected_max];
      return {
        run,
        dayOffset: (Date.parse(date) - Date.parse(startDate)) / DAY_MILLISECONDS + (index + 0.5) / dayRuns.length,
        value,
        band: typeof min === "number" && typeof max === "number" ? [min, max] : undefined,
        isAnomaly: run.drift?.anomalies.some(isSameMetric) ?? false,
      };
    }),
  );
}

/**
 * Returns round axis values from 0 to at least `maxValue`.
 * @param {number} maxValue
 * @param {number} [minStep]
 */
export function computeTicks(maxValue, minStep = 0) {
  const roughStep = Math.max(minStep, (maxValue || 0.01) / 4);
  const magnitude = 10 ** Math.floor(Math.log10(roughStep));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= roughStep) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(maxValue / step)) + 1 }, (_, index) => index * step);
}

/**
 * Returns the value axis of a chart. It is logarithmic if positive values span a factor of `LOG_SCALE_RATIO`, because a
 * linear axis would hide the band beside the outlier.
 * @param {Pick<Point, "value" | "band">[]} points
 * @param {number} minStep
 * @returns {{ticks: number[], getFraction: (value: number) => number}} `getFraction` is 0 at the bottom and 1 at the top.
 */
export function createValueAxis(points, minStep) {
  const values = points.map(({ value }) => value);
  const [minValue, maxValue] = [Math.min(...values), Math.max(...values)];
  if (minValue > 0 && maxValue >= LOG_SCALE_RATIO * minValue) {
    const [low, high] = [Math.floor(Math.log10(minValue)), Math.ceil(Math.log10(maxValue))];
    const step = Math.ceil((high - low) / 5);
    const ticks = Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, index) => 10 ** (low + index * step));
    return { ticks, getFraction: (value) => (Math.log10(Math.max(0, value)) - low) / (high - low) };
  }
  // A wide band is clipped, so that it does not flatten the values.
  const maxBound = Math.min(Math.max(...points.map(({ band }) => band?.[1] ?? 0)), 10 * maxValue || Infinity);
  const ticks = computeTicks(Math.max(maxValue, maxBound), minStep);
  return { ticks, getFraction: (value) => value / ticks[ticks.length - 1] };
}
