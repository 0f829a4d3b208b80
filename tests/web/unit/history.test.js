import assert from "node:assert/strict";
import { test } from "node:test";
import { choosePeriod, getPeriodEndingAt } from "../../../src/web/history/dates.js";
import {
  buildSeries,
  computeTicks,
  createValueAxis,
  findWorstRun,
  getDistinctMetrics,
} from "../../../src/web/history/series.js";

test("a period is five weeks that end on a Sunday", () => {
  for (const date of ["2026-03-02", "2026-03-08"]) {
    assert.deepEqual(getPeriodEndingAt(date), { from: "2026-02-02", to: "2026-03-08" });
  }
  assert.equal(choosePeriod("2026-02-02", "2026-03-04").to, "2026-03-08");
  assert.equal(choosePeriod("2026-02-01", "2026-03-04").to, "2026-02-01");
});

test("a series is chronological, spreads the runs of a day, and omits refused runs", () => {
  const key = { metric: "row_count" };
  const metrics = [{ ...key, value: 5, expected_min: 80, expected_max: 120 }];
  const runs = [
    { run_date: "2026-03-04", error: "empty_body", rows: 0 },
    { run_date: "2026-03-03", rows: 5, metrics, drift: { anomalies: metrics } },
    { run_date: "2026-03-03", rows: 100 },
    { run_date: "2026-03-02", rows: 0, rejected: 0 },
  ];
  assert.deepEqual(
    buildSeries(runs, key, "2026-03-02").map((point) => [point.dayOffset, point.value, point.band, point.isAnomaly]),
    [
      [0.5, 0, undefined, false],
      [1.25, 100, undefined, false],
      [1.75, 5, [80, 120], true],
    ],
  );
  assert.deepEqual(buildSeries(runs.slice(3), { metric: "reject_share" }, "2026-03-02"), []);
});

test("each category and table is its own metric, and events have no chart", () => {
  const mix = { metric: "category_mix", column: "country" };
  const keys = [
    { ...mix, category: "DE" },
    { ...mix, category: "FR" },
    { ...mix, category: "FR", table: "orders" },
  ];
  assert.deepEqual(getDistinctMetrics([...keys, keys[0], { metric: "duplicate_input" }]), keys);
});

test("a failure outranks an anomaly, and an accepted anomaly is normal", () => {
  const anomalous = { passed: true, drift: { status: "anomalous" } };
  const [passed, failed] = [{ passed: true }, { passed: false }];
  assert.equal(findWorstRun([passed, anomalous, failed]), failed);
  assert.equal(findWorstRun([passed, anomalous]), anomalous);
  assert.equal(findWorstRun([passed, { ...anomalous, accepted_at: "2026-03-02T00:00:00Z" }]), passed);
});

test("ticks are round and cover the maximum", () => {
  assert.deepEqual(computeTicks(130), [0, 50, 100, 150]);
  assert.deepEqual(computeTicks(2, 1), [0, 1, 2]);
  assert.deepEqual(computeTicks(0, 1), [0, 1]);
});

test("the axis is logarithmic only for positive values of very different magnitudes", () => {
  const { ticks, getFraction } = createValueAxis([{ value: 95 }, { value: 9400 }], 0);
  assert.deepEqual(ticks, [10, 100, 1000, 10_000]);
  assert.equal(getFraction(100), 1 / 3);
  assert.deepEqual(createValueAxis([{ value: 0 }, { value: 9400 }], 0).ticks, [0, 5000, 10_000]);
});
