//! Compares the statistics of a run with those of other runs. It is a pure function, and stores nothing.

mod baseline;
mod input_changes;
mod messages;
mod model;
mod regression;
mod row_count;
mod series;

use chrono::NaiveDate;
use foldhash::HashSet;
use rowgate_core::schema::{DriftMetric, DriftSettings};

use self::baseline::Baseline;
use self::model::MetricKey;
pub use self::model::{Anomaly, Drift, DriftStatus, Measurement, PastRun};
use self::regression::compute_normal_quantile;
use self::series::{ColumnIndex, build_column_series, build_reject_series};
use crate::statistics::{Statistics, round_significant};

// The nominal probabilities of a false anomaly in one run. All column metrics share the last, so the number of
// columns does not raise it.
const ROW_COUNT_ERROR_RATE: f64 = 0.003;
const REJECT_SHARE_ERROR_RATE: f64 = 0.0005;
const COLUMN_ERROR_RATE: f64 = 0.002;

/// Compares `statistics`, of a run with the logical `date`, with `history`. Returns the verdict, and the value and
/// the expected range of every metric.
///
/// `history` must be in ascending order of date, and may include later runs if this one is a backfill.
/// `duplicate_of` is the ID of another run with the same digest, which need not be in `history`.
pub fn detect_drift(
    settings: &DriftSettings,
    date: NaiveDate,
    statistics: &Statistics,
    history: &[PastRun],
    duplicate_of: Option<&str>,
) -> (Drift, Vec<Measurement>) {
    let baseline = Baseline::new(history, date, settings.window);
    let is_monitored = |key: MetricKey<'_>| {
        !settings.ignored_metrics.contains(&key.metric)
            && key.column.is_none_or(|column| !settings.ignored_columns.contains(column))
    };
    let mut anomalies =
        Vec::from_iter(duplicate_of.and_then(|id| input_changes::detect_duplicate(&baseline, id)));
    anomalies.extend(input_changes::detect_column_changes(&baseline, statistics));
    anomalies.retain(|anomaly| is_monitored(MetricKey::from_anomaly(anomaly)));

    // The other metrics of an added or a missing column would repeat that anomaly.
    let changed_columns: HashSet<_> = anomalies.iter().filter_map(|anomaly| anomaly.column.clone()).collect();
    let column_index = ColumnIndex::new(history.iter().map(|run| &run.statistics));
    let column_series: Vec<_> = (statistics.columns.iter())
        .filter(|column| !changed_columns.contains(&column.name))
        .flat_map(|column| build_column_series((statistics, column), &column_index.find_column(&column.name)))
        .filter(|series| is_monitored(series.key))
        .collect();

    let mut measurements = Vec::new();
    let mut add_measurement = |key: MetricKey<'_>, value: f64, range: Option<[f64; 2]>| {
        if !is_monitored(key) {
            return;
        }
        let round =
            |number| round_significant(number, if key.metric == DriftMetric::RowCount { 15 } else { 4 });
        let (value, range) = (round(value), range.map(|range| range.map(round)));
        if let Some(range) = range.filter(|[min, max]| value < *min || value > *max) {
            anomalies.push(key.create_anomaly(value, range, messages::describe_shift(key, value, range)));
        }
        measurements.push(Measurement {
            metric: key.metric,
            table: None,
            column: key.column.map(str::to_owned),
            category: key.category.map(str::to_owned),
            value,
            expected_min: range.map(|[min, _]| min),
            expected_max: range.map(|[_, max]| max),
        });
    };
    let width_factor = settings.width_factor;
    let range =
        row_count::compute_range(&baseline, compute_normal_quantile(ROW_COUNT_ERROR_RATE), width_factor);
    add_measurement(MetricKey::new(DriftMetric::RowCount, None), statistics.rows as f64, range);
    if let Some(series) = build_reject_series(&baseline, statistics) {
        let normal_quantile = compute_normal_quantile(REJECT_SHARE_ERROR_RATE);
        add_measurement(
            series.key,
            series.value,
            series.compute_range(&baseline, normal_quantile, width_factor),
        );
    }
    let normal_quantile = compute_normal_quantile(COLUMN_ERROR_RATE / column_series.len().max(1) as f64);
    for series in &column_series {
        add_measurement(
            series.key,
            series.value,
            series.compute_range(&baseline, normal_quantile, width_factor),
        );
    }

    let status = match (anomalies.is_empty(), baseline.is_learning()) {
        (false, _) => DriftStatus::Anomalous,
        (true, true) => DriftStatus::Learning,
        (true, false) => DriftStatus::Normal,
    };
    (Drift { status, baseline_runs: baseline.iter_included_runs().count(), anomalies }, measurements)
}
