// The line chart of one metric, with its expected band.

import { createSvgElement } from "../ui/svg.js";
import { addDays, formatShortDate, PERIOD_DAYS } from "./dates.js";
import { createValueAxis, formatMetricValue, getMetricLabel } from "./series.js";

/** @typedef {import("./series.js").Point} Point */

const [WIDTH, HEIGHT] = [580, 200];
const PLOT = { left: 60, right: 564, top: 16, bottom: 170 };
/** Above this number of points, only anomalies have a marker. */
const MAX_MARKERS = 150;

/**
 * @param {import("./series.js").MetricKey} key
 * @param {Point} point
 */
function describePoint({ metric }, { run, value, band }) {
  const expected = band ? `, expected ${band.map((bound) => formatMetricValue(metric, bound)).join(" to ")}` : "";
  return `${formatShortDate(run.run_date)}: ${formatMetricValue(metric, value)}${expected}`;
}

/**
 * @param {import("./series.js").MetricKey} key
 * @param {Point[]} points It must not be empty.
 * @param {string} startDate
 * @param {(run: Api.Run) => unknown} onSelect
 */
export function renderMetricChart(key, points, startDate, onSelect) {
  const { ticks, getFraction } = createValueAxis(points, key.metric === "row_count" ? 1 : 0);
  /** @param {number} dayOffset */
  const getX = (dayOffset) => PLOT.left + ((PLOT.right - PLOT.left) * dayOffset) / PERIOD_DAYS;
  /** @param {number} value */
  const getY = (value) => PLOT.bottom - (PLOT.bottom - PLOT.top) * Math.max(0, Math.min(1, getFraction(value)));

  const valueAxis = ticks.flatMap((tick) => [
    createSvgElement("path", { class: "gridline", d: `M${PLOT.left} ${getY(tick)}H${PLOT.right}` }),
    createSvgElement(
      "text",
      { x: PLOT.left - 8, y: getY(tick) + 4, "text-anchor": "end" },
      tick >= 1000
        ? tick.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 })
        : formatMetricValue(key.metric, tick),
    ),
  ]);
  const dateAxis = Array.from({ length: PERIOD_DAYS / 7 }, (_, week) =>
    createSvgElement(
      "text",
      { x: getX(7 * week + 0.5), y: HEIGHT - 10, "text-anchor": "middle" },
      formatShortDate(addDays(startDate, 7 * week)),
    ),
  );
  // Each run has its own range, so the band is a step function.
  const runsByDate = Map.groupBy(points, ({ run }) => run.run_date);
  const bandSteps = points.map(({ run, dayOffset, band }) => {
    const halfWidth = 0.5 / (runsByDate.get(run.run_date)?.length ?? 1);
    const [left, right] = [getX(dayOffset - halfWidth), getX(dayOffset + halfWidth)];
    return band ? `M${left} ${getY(band[0])}H${right}V${getY(band[1])}H${left}Z` : "";
  });
  const markers = points
    .filter(({ isAnomaly }) => isAnomaly || points.length <= MAX_MARKERS)
    .map((point) => {
      const variant = point.run.accepted_at ? "anomaly accepted" : "anomaly";
      const marker = createSvgElement(
        "circle",
        {
          class: point.isAnomaly ? variant : "",
          cx: getX(point.dayOffset),
          cy: getY(point.value),
          r: point.isAnomaly ? 5 : 3,
        },
        createSvgElement("title", {}, describePoint(key, point)),
      );
      marker.addEventListener("click", () => onSelect(point.run));
      return marker;
    });
  const label = `${getMetricLabel(key)}. Latest: ${describePoint(key, points[points.length - 1])}`;
  return createSvgElement(
    "svg",
    { class: "metric-chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    ...valueAxis,
    ...dateAxis,
    createSvgElement("path", { class: "band", d: bandSteps.join("") }),
    createSvgElement("polyline", {
      points: points.map(({ dayOffset, value }) => `${getX(dayOffset)},${getY(value)}`).join(" "),
    }),
    ...markers,
  );
}
