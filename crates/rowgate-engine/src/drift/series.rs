//! The metrics other than the row count, each as a series on a scale where its noise is about symmetric.

use std::f64::consts::PI;

use foldhash::HashMap;
use rowgate_core::schema::DriftMetric;

use super::baseline::{Baseline, Observation};
use super::model::MetricKey;
use super::regression::find_median;
use crate::statistics::{ColumnStatistics, Distribution, MIN_PROFILED_ROWS, Statistics};

// A smaller change is never an anomaly, however precisely it is measured. For shares the unit is the angle of
// `observe_share`, in which 0.15 leads from 0% to 0.6%, from 2% to 4.6% and from 50% to 57.5%.
const MIN_SHARE_CHANGE: f64 = 0.15;
const MIN_CATEGORY_CHANGE: f64 = 0.2;
/// Leads from 0% to 9%, and from 50% to 78%.
const MIN_SIGN_CHANGE: f64 = 0.6;
const MIN_SCALE_FACTOR: f64 = 1.25;
/// For a counter or a batch number, whose values in one run do not overlap those in the next.
const MIN_COUNTER_FACTOR: f64 = 4.0;
const MIN_DISTINCT_FACTOR: f64 = 1.2;
const MIN_DISTINCT_CHANGE: f64 = 2.0;

/// A category is compared if it has this share in the current run, or on average in the others.
const MIN_CATEGORY_SHARE: f64 = 0.02;
/// The relative standard errors of the sketches.
const DISTRIBUTION_ERROR: f64 = 0.005;
const DISTINCT_ERROR: f64 = 0.016;
/// The standard error of the exponent with which the distinct count grows with the number of values.
const DISTINCT_EXPONENT_ERROR: f64 = 0.15;

/// One metric in the current run and in each run of the baseline.
pub struct Series<'a> {
    pub key: MetricKey<'a>,
    /// In the metric's own unit.
    pub value: f64,
    scale: Scale,
    sampling_variance: f64,
    min_half_width: f64,
    observations: Vec<Option<Observation>>,
}

/// The transformation from a metric's own unit to its observations.
#[derive(Clone, Copy)]
enum Scale {
    /// The angle of a share of `total` cells.
    Angle {
        total: f64,
    },
    Logarithm,
    /// The logarithm of the distinct count, whose metric is its share of `total` values.
    DistinctCount {
        total: f64,
    },
}

/// A column together with the statistics of its run.
type ColumnRun<'a> = (&'a Statistics, &'a ColumnStatistics);

impl<'a> Series<'a> {
    /// Returns the inclusive expected range in the metric's own unit, or `None` without a baseline.
    pub fn compute_range(
        &self,
        baseline: &Baseline<'a>,
        normal_quantile: f64,
        width_factor: f64,
    ) -> Option<[f64; 2]> {
        // The distinct count of a column with a fixed set of values has no sampling noise.
        let min_dispersion = if matches!(self.scale, Scale::DistinctCount { .. }) { 0.1 } else { 1.0 };
        let forecast = baseline.forecast(self.key, min_dispersion, |index| self.observations[index])?;
        let sampling_variance = match self.scale {
            Scale::DistinctCount { total } => {
                self.sampling_variance + compute_distinct_variance(forecast.prediction.mean.exp(), total)
            }
            _ => self.sampling_variance,
        };
        let half_width = forecast.prediction.compute_half_width(sampling_variance, normal_quantile);
        let half_width = half_width.max(self.min_half_width) * width_factor;
        let [low, high] = forecast.levels;
        let bounds = [low - half_width, high + half_width];
        Some(match self.scale {
            Scale::Angle { total } => {
                let [min, max] = bounds.map(|angle| {
                    let share = (angle.clamp(0.0, PI) / 2.0).sin().powi(2);
                    ((share * (total + 0.75) - 0.375) / total).clamp(0.0, 1.0)
                });
                // Fewer rejected rows than usual are no fault.
                [if self.key.metric == DriftMetric::RejectShare { 0.0 } else { min }, max]
            }
            Scale::Logarithm => bounds.map(f64::exp),
            Scale::DistinctCount { total } => {
                let min = bounds[0].exp().min(low.exp() - MIN_DISTINCT_CHANGE);
                let max = bounds[1].exp().max(high.exp() + MIN_DISTINCT_CHANGE);
                [min, max].map(|count| (count / total).clamp(0.0, 1.0))
            }
        })
    }

    /// `get_share` returns the share in a run, and the number of cells that it is measured on.
    fn from_shares<T: Copy>(
        key: MetricKey<'a>,
        min_half_width: f64,
        current: T,
        others: &[Option<T>],
        get_share: impl Fn(T) -> Option<(f64, f64)>,
    ) -> Option<Self> {
        let get_share = |run| get_share(run).filter(|&(_, total)| total > 0.0);
        let (value, total) = get_share(current)?;
        Some(Self {
            key,
            value,
            scale: Scale::Angle { total },
            sampling_variance: observe_share((value, total)).sampling_variance,
            min_half_width,
            observations: others.iter().map(|&run| get_share(run?).map(observe_share)).collect(),
        })
    }

    /// `scale` disregards zeros and signs, so their shares are compared apart from it. Returns `None` if the share is
    /// 0 in every run, so that it does not widen the ranges of the other metrics.
    fn from_sign_shares(
        key: MetricKey<'a>,
        current: ColumnRun<'a>,
        others: &[Option<ColumnRun<'a>>],
        get_share: fn(&Distribution) -> f64,
    ) -> Option<Self> {
        let observe = |run: ColumnRun<'a>| {
            let sample_size = count_sampled_values(run).max(MIN_PROFILED_ROWS as f64);
            Some((get_share(run.1.numbers.as_ref()?), sample_size))
        };
        others
            .iter()
            .flatten()
            .copied()
            .chain([current])
            .filter_map(observe)
            .find(|&(share, _)| share > 0.0)?;
        Self::from_shares(key, MIN_SIGN_CHANGE, current, others, observe)
    }

    fn from_distributions(
        key: MetricKey<'a>,
        current: ColumnRun<'a>,
        others: &[Option<ColumnRun<'a>>],
        get_distribution: fn(&ColumnStatistics) -> Option<&Distribution>,
    ) -> Option<Self> {
        let observe = |run: ColumnRun<'a>| {
            let distribution = get_distribution(run.1).filter(|distribution| distribution.scale > 0.0)?;
            let sample_size = (count_sampled_values(run) * distribution.nonzero_share).max(1.0);
            let sampling_variance =
                distribution.log_deviation.powi(2) / sample_size + DISTRIBUTION_ERROR.powi(2);
            Some(Observation { value: distribution.scale.ln(), sampling_variance })
        };
        let sampling_variance = observe(current)?.sampling_variance;
        let observations: Vec<_> = others.iter().map(|&run| observe(run?)).collect();
        let steps = observations.windows(2).filter_map(|pair| Some((pair[1]?.value - pair[0]?.value).abs()));
        let deviations = others.iter().filter_map(|&run| Some(get_distribution(run?.1)?.log_deviation));
        let is_counter = find_median(steps) > find_median(deviations);
        Some(Self {
            key,
            value: get_distribution(current.1)?.scale,
            scale: Scale::Logarithm,
            sampling_variance,
            min_half_width: if is_counter { MIN_COUNTER_FACTOR } else { MIN_SCALE_FACTOR }.ln(),
            observations,
        })
    }

    /// The distinct count is proportional to the number of values for an identifier, and constant for a code. So
    /// each run's count is first converted to the size of the current run, with a fitted exponent.
    fn from_distinct_counts(current: &'a ColumnStatistics, others: &[Option<ColumnRun<'a>>]) -> Option<Self> {
        let get_counts =
            |column: &ColumnStatistics| Some((column.distinct?.max(1) as f64, column.values as f64));
        let (distinct, total) = get_counts(current)?;
        let counts: Vec<_> = others.iter().map(|&run| get_counts(run?.1)).collect();
        let exponent = estimate_growth_exponent(counts.iter().flatten().copied());
        let compute_size_variance =
            |other_total: f64| (DISTINCT_EXPONENT_ERROR * (total / other_total).ln()).powi(2);
        let observe = |(other_distinct, other_total): (f64, f64)| Observation {
            value: other_distinct.ln() + exponent * (total / other_total).ln(),
            sampling_variance: compute_distinct_variance(other_distinct, other_total)
                + compute_size_variance(other_total),
        };
        let typical_total = find_median(counts.iter().flatten().map(|&(_, total)| total)).unwrap_or(total);
        // The error of the exponent is common to all runs, so it does not average out. The factor offsets the
        // minimum dispersion.
        let size_variances =
            counts.iter().flatten().map(|&(_, other_total)| compute_size_variance(other_total));
        Some(Self {
            key: MetricKey::new(DriftMetric::DistinctShare, Some(&current.name)),
            value: distinct / total,
            scale: Scale::DistinctCount { total },
            sampling_variance: 4.0 * size_variances.reduce(f64::min).unwrap_or_default(),
            min_half_width: MIN_DISTINCT_FACTOR.ln()
                + DISTINCT_EXPONENT_ERROR * (total / typical_total).ln().abs(),
            observations: counts.iter().map(|counts| counts.map(observe)).collect(),
        })
    }
}

/// Anscombe's arcsine transformation, after which the sampling variance does not depend on the share.
fn observe_share((share, total): (f64, f64)) -> Observation {
    let angle = 2.0 * ((share * total + 0.375) / (total + 0.75)).min(1.0).sqrt().asin();
    Observation { value: angle, sampling_variance: 1.0 / (total + 0.5) }
}

fn count_sampled_values((run, column): ColumnRun<'_>) -> f64 {
    column.values as f64 * run.sampled_rows as f64 / run.rows.max(1) as f64
}

/// Returns the sampling variance of the logarithm of a distinct count.
fn compute_distinct_variance(distinct: f64, total: f64) -> f64 {
    ((1.0 - distinct / total).max(0.0) + 1.0 / distinct) / distinct + DISTINCT_ERROR.powi(2)
}

/// Regresses the logarithm of the distinct count on that of the number of values. Where the runs have similar
/// sizes, the result tends to the distinct share, which is right for identifiers and for codes.
fn estimate_growth_exponent(counts: impl Iterator<Item = (f64, f64)>) -> f64 {
    const PRIOR_WEIGHT: f64 = 0.05;
    let points: Vec<_> = counts.map(|(distinct, total)| (total.ln(), distinct.ln())).collect();
    let Some(prior) = find_median(points.iter().map(|(x, y)| (y - x).exp())) else { return 1.0 };
    let point_count = points.len() as f64;
    let mean_x = points.iter().map(|(x, _)| x).sum::<f64>() / point_count;
    let squares: f64 = points.iter().map(|(x, _)| (x - mean_x).powi(2)).sum();
    let products: f64 = points.iter().map(|(x, y)| (x - mean_x) * y).sum();
    ((products + PRIOR_WEIGHT * prior) / (squares + PRIOR_WEIGHT)).clamp(0.0, 1.0)
}

/// The columns of each run of a baseline, by name.
pub struct ColumnIndex<'a>(Vec<(&'a Statistics, HashMap<&'a str, &'a ColumnStatistics>)>);

impl<'a> ColumnIndex<'a> {
    pub fn new(runs: impl Iterator<Item = &'a Statistics>) -> Self {
        Self(
            runs.map(|run| (run, run.columns.iter().map(|column| (&*column.name, column)).collect()))
                .collect(),
        )
    }

    /// Returns an entry for each run, which is `None` if its schema lacked the column.
    pub fn find_column(&self, name: &str) -> Vec<Option<ColumnRun<'a>>> {
        self.0.iter().map(|(run, columns)| Some((*run, *columns.get(name)?))).collect()
    }
}

pub fn build_reject_series<'a>(baseline: &Baseline<'a>, current: &'a Statistics) -> Option<Series<'a>> {
    let others: Vec<_> = baseline.runs.iter().map(|run| Some(&run.statistics)).collect();
    Series::from_shares(
        MetricKey::new(DriftMetric::RejectShare, None),
        MIN_SHARE_CHANGE,
        current,
        &others,
        |run| Some((run.rejected as f64 / run.rows as f64, run.rows as f64)),
    )
}

/// Returns a series for each metric that the statistics of `current` support.
pub fn build_column_series<'a>(current: ColumnRun<'a>, others: &[Option<ColumnRun<'a>>]) -> Vec<Series<'a>> {
    let column = current.1;
    let create_key = |metric| MetricKey::new(metric, Some(&column.name));
    let null_series = Series::from_shares(
        create_key(DriftMetric::NullShare),
        MIN_SHARE_CHANGE,
        current,
        others,
        |(_, column)| {
            let total = (column.nulls + column.values) as f64;
            Some((column.nulls as f64 / total, total))
        },
    );
    let mut series = Vec::from_iter(null_series);
    let Some(shares) = &column.shares else {
        series.extend(Series::from_distributions(
            create_key(DriftMetric::Scale),
            current,
            others,
            |column| column.numbers.as_ref(),
        ));
        series.extend(Series::from_distributions(
            create_key(DriftMetric::Length),
            current,
            others,
            |column| column.lengths.as_ref(),
        ));
        series.extend(Series::from_sign_shares(
            create_key(DriftMetric::ZeroShare),
            current,
            others,
            |numbers| 1.0 - numbers.nonzero_share,
        ));
        series.extend(Series::from_sign_shares(
            create_key(DriftMetric::NegativeShare),
            current,
            others,
            |numbers| numbers.negative_share,
        ));
        series.extend(Series::from_distinct_counts(column, others));
        return series;
    };
    // The share of `false` follows from that of `true`.
    for category in shares.keys().skip(usize::from(shares.keys().eq(["false", "true"]))) {
        let get_share = |run: ColumnRun<'a>| {
            let sample_size = count_sampled_values(run).max(MIN_PROFILED_ROWS as f64);
            Some((*run.1.shares.as_ref()?.get(category)?, sample_size))
        };
        let share_sum: f64 = others.iter().filter_map(|&run| Some(get_share(run?)?.0)).sum();
        if shares[category].max(share_sum / others.len().max(1) as f64) >= MIN_CATEGORY_SHARE {
            let key = MetricKey { category: Some(category), ..create_key(DriftMetric::CategoryMix) };
            series.extend(Series::from_shares(key, MIN_CATEGORY_CHANGE, current, others, get_share));
        }
    }
    series
}
