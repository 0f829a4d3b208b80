//! The expected range of the row count.

use chrono::{Datelike, NaiveDate};
use rowgate_core::schema::DriftMetric;

use super::baseline::{Baseline, Forecast, Observation};
use super::model::{MetricKey, PastRun};
use super::regression::find_median;

/// A count within this factor of the expected count is never an anomaly.
const MIN_FACTOR: f64 = 1.2;
/// Row counts have heavier tails than the model. A narrow range is widened by this factor, as long as it still
/// detects a change by `MAX_WIDENED_FACTOR`.
const TAIL_ALLOWANCE: f64 = 1.35;
const MAX_WIDENED_FACTOR: f64 = 1.45;
/// The candidates for the rows of a day on a weekend, relative to those of a working day.
const WEEKEND_WEIGHTS: [f64; 4] = [1.0, 0.7, 0.45, 0.2];
/// A feed of fixed size varies less than a Poisson count.
const MIN_DISPERSION: f64 = 0.1;
/// The margin by which the score must favor a row count that is proportional to the days since the last run.
const INTERVAL_MODEL_PENALTY: f64 = 4.0;
/// With this many empty runs on otherwise busy weekdays, a feed may be empty on any day.
const MIN_IRREGULAR_EMPTY_RUNS: usize = 3;

/// Returns the inclusive range. Empty runs are modelled apart from the others, because 0 has no logarithm.
pub fn compute_range(baseline: &Baseline<'_>, normal_quantile: f64, width_factor: f64) -> Option<[f64; 2]> {
    if baseline.is_learning() {
        return None;
    }
    let key = MetricKey::new(DriftMetric::RowCount, None);
    let runs = baseline.iter_indexes(key).map(|index| &baseline.runs[index]);
    let is_empty = |run: &PastRun| run.statistics.rows == 0;
    let compute_empty_share = |weekday| {
        let on_weekday = runs.clone().filter(|run| run.date.weekday() == weekday);
        on_weekday.clone().filter(|run| is_empty(run)).count() as f64 / on_weekday.count().max(1) as f64
    };
    let empty_share = compute_empty_share(baseline.date.weekday());
    if empty_share == 1.0 {
        let typical_count = find_median(runs.clone().map(|run| run.statistics.rows as f64))?;
        return Some([0.0, (typical_count / 20.0).max(10.0).ceil()]);
    }
    let empty_runs = runs.clone().filter(|run| is_empty(run));
    let may_be_empty = empty_share >= 0.5
        || empty_runs.clone().any(|run| run.is_accepted)
        || empty_runs.filter(|run| compute_empty_share(run.date.weekday()) < 0.5).count()
            >= MIN_IRREGULAR_EMPTY_RUNS;

    let Forecast { prediction, levels, .. } = forecast_log_count(baseline, key)?;
    let [min, max] = [(levels[0], -1.0), (levels[1], 1.0)].map(|(level, sign)| {
        let sampling_variance = (-level).exp();
        let half_width = prediction.compute_half_width(sampling_variance, normal_quantile);
        let widened = (TAIL_ALLOWANCE * half_width).clamp(MIN_FACTOR.ln(), MAX_WIDENED_FACTOR.ln());
        let half_width = half_width.max(widened) * width_factor * sign;
        // Poisson noise is symmetric in the square root, and the rest of the noise in the logarithm.
        let sampling_share = prediction.compute_sampling_share(sampling_variance);
        (level + half_width * (1.0 - sampling_share)).exp()
            * (1.0 + half_width * sampling_share / 2.0).max(0.0).powi(2)
    });
    Some([if may_be_empty { 0.0 } else { min.floor() }, max.ceil()])
}

fn forecast_log_count<'a>(baseline: &Baseline<'a>, key: MetricKey<'a>) -> Option<Forecast> {
    let forecast_with_offsets = |get_offset: &dyn Fn(usize) -> f64| {
        baseline.forecast(key, MIN_DISPERSION, |index| {
            let count = Some(baseline.runs[index].statistics.rows as f64).filter(|&count| count > 0.0)?;
            Some(Observation { value: count.ln() - get_offset(index), sampling_variance: 1.0 / count })
        })
    };
    let mut best = forecast_with_offsets(&|_| 0.0)?;
    best.score -= INTERVAL_MODEL_PENALTY;
    for mut intervals in
        WEEKEND_WEIGHTS.into_iter().filter_map(|weight| compute_log_intervals(baseline, weight))
    {
        let current_interval = intervals.remove(baseline.earlier_count);
        let forecast = forecast_with_offsets(&|index| intervals[index] - current_interval);
        best = forecast.filter(|forecast| forecast.score < best.score).unwrap_or(best);
    }
    Some(best)
}

/// Returns the logarithm of the weighted days since the previous run, for all runs including the current one.
/// Returns `None` if two runs share a date, or if the runs are evenly spaced.
fn compute_log_intervals(baseline: &Baseline<'_>, weekend_weight: f64) -> Option<Vec<f64>> {
    let mut dates: Vec<_> = baseline.runs.iter().map(|run| run.date).collect();
    dates.insert(baseline.earlier_count, baseline.date);
    let day_counts = dates.windows(2).map(|pair| (pair[1] - pair[0]).num_days());
    let min_day_count = day_counts.clone().min()?;
    if min_day_count == 0 || day_counts.clone().max()? == min_day_count {
        return None;
    }
    let compute_interval = |(date, day_count): (&NaiveDate, i64)| {
        // The days after `date` that are a Saturday or a Sunday.
        let first_day = i64::from(date.weekday().num_days_from_monday());
        let count_weekend_days = |last_day: i64| (last_day + 2) / 7 + (last_day + 1) / 7;
        let weekend_day_count = count_weekend_days(first_day + day_count) - count_weekend_days(first_day);
        (day_count as f64 - (1.0 - weekend_weight) * weekend_day_count as f64).ln()
    };
    let mut intervals: Vec<_> = dates.iter().zip(day_counts).map(compute_interval).collect();
    intervals.insert(0, find_median(intervals.iter().copied())?);
    Some(intervals)
}
