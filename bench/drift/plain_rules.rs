//! The two rules that other validators apply to each metric.

use std::collections::HashMap;

use rowgate_engine::Statistics;

const WINDOW: usize = 30;
const MIN_RUNS: usize = 5;
const DEVIATION_COUNT: f64 = 3.0;
/// Scales a median absolute deviation to the standard deviation of a normal distribution.
const MAD_FACTOR: f64 = 1.4826;

#[derive(Clone, Copy)]
pub enum PlainRule {
    /// Three standard deviations from the mean of the earlier values that were not anomalies.
    StandardDeviation,
    /// Three scaled median absolute deviations from the median of the last 30 values.
    MedianDeviation,
}

pub struct PlainDetector {
    rule: PlainRule,
    /// By metric name.
    history: HashMap<String, Vec<f64>>,
}

impl PlainDetector {
    pub fn new(rule: PlainRule) -> Self {
        Self { rule, history: HashMap::new() }
    }

    /// Returns whether any metric of `run` is anomalous. While `is_learning`, every value enters the history.
    pub fn add_run(&mut self, run: &Statistics, is_learning: bool) -> bool {
        let mut has_anomaly = false;
        for (name, value) in list_metrics(run) {
            let history = self.history.entry(name).or_default();
            let is_anomaly =
                !is_learning && history.len() >= MIN_RUNS && self.rule.is_anomaly(history, value);
            if !is_anomaly || matches!(self.rule, PlainRule::MedianDeviation) {
                history.push(value);
            }
            has_anomaly |= is_anomaly;
        }
        has_anomaly
    }
}

impl PlainRule {
    fn is_anomaly(self, history: &[f64], value: f64) -> bool {
        let (center, deviation) = match self {
            Self::StandardDeviation => {
                let count = history.len() as f64;
                let mean = history.iter().sum::<f64>() / count;
                let squares: f64 = history.iter().map(|value| (value - mean).powi(2)).sum();
                (mean, (squares / (count - 1.0)).sqrt())
            }
            Self::MedianDeviation => {
                let window = &history[history.len().saturating_sub(WINDOW)..];
                let median = compute_median(window.to_vec());
                (
                    median,
                    MAD_FACTOR * compute_median(window.iter().map(|value| (value - median).abs()).collect()),
                )
            }
        };
        (value - center).abs() > DEVIATION_COUNT * deviation + 1e-12
    }
}

fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn list_metrics(run: &Statistics) -> Vec<(String, f64)> {
    let mut metrics = vec![("rows".to_owned(), run.rows as f64)];
    if run.rows == 0 {
        return metrics;
    }
    metrics.push(("rejected".to_owned(), run.rejected as f64 / run.rows as f64));
    metrics.extend(run.extra_columns.as_ref().map(|names| ("extra".to_owned(), names.len() as f64)));
    for column in &run.columns {
        let mut add_metric = |name: &str, value| metrics.push((format!("{} {name}", column.name), value));
        add_metric("nulls", column.nulls as f64 / run.rows as f64);
        if let Some(shares) = &column.shares {
            shares.iter().for_each(|(category, &share)| add_metric(category, share));
        } else if let Some(distinct) = column.distinct {
            add_metric("distinct", distinct as f64 / column.values as f64);
        }
        column.numbers.iter().chain(&column.lengths).for_each(|values| add_metric("scale", values.scale));
    }
    metrics
}
