//! The input and the result of drift detection.

use chrono::NaiveDate;
use rowgate_core::schema::DriftMetric;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::statistics::Statistics;

/// The verdict on a run. The variants are ordered by precedence among the tables of a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriftStatus {
    /// Every metric is in its expected range.
    Normal,
    /// There are too few earlier runs for a baseline.
    Learning,
    /// There is at least one anomaly.
    Anomalous,
}

impl DriftStatus {
    /// Each status with its name.
    pub const ALL: [(&'static str, Self); 3] =
        [("normal", Self::Normal), ("learning", Self::Learning), ("anomalous", Self::Anomalous)];

    /// The name of the status in reports.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// The comparison of a run with earlier runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Drift {
    pub status: DriftStatus,
    /// The number of runs in the baseline.
    pub baseline_runs: usize,
    pub anomalies: Vec<Anomaly>,
}

// Every number in an anomaly is finite.
impl Eq for Drift {}

impl Drift {
    /// Combines the verdicts on two tables of a dataset.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.status = self.status.max(other.status);
        self.baseline_runs = self.baseline_runs.min(other.baseline_runs);
        self.anomalies.extend(other.anomalies);
        self
    }

    /// Replaces each hashed column name with the name in `statistics`. The result must not be stored.
    pub fn reveal_column_names(&mut self, statistics: &Statistics) {
        for anomaly in &mut self.anomalies {
            if let Some(hash) = &mut anomaly.column
                && let Some(name) = statistics.names_by_hash.get(hash)
            {
                anomaly.message = anomaly.message.replace(&format!("{hash:?}"), &format!("{name:?}"));
                hash.clone_from(name);
            }
        }
    }
}

/// A metric that is outside its expected range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Anomaly {
    pub metric: DriftMetric,
    /// The table, in a dataset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// Null for a metric of the whole input.
    pub column: Option<String>,
    /// For `category_mix`, the value whose share is measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    pub value: f64,
    pub expected_min: f64,
    pub expected_max: f64,
    pub message: String,
}

/// The value of a metric in a run, and the range that was expected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Measurement {
    pub metric: DriftMetric,
    /// The table, in a dataset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// For `category_mix`, the value whose share is measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    pub value: f64,
    /// Null if the metric has no baseline yet.
    pub expected_min: Option<f64>,
    /// Null if the metric has no baseline yet.
    pub expected_max: Option<f64>,
}

/// Another run of the same table.
#[derive(Clone, Debug)]
pub struct PastRun {
    /// The logical date.
    pub date: NaiveDate,
    pub statistics: Statistics,
    /// The anomalies that were reported when it ran.
    pub anomalies: Vec<Anomaly>,
    /// Whether a user accepted those anomalies as the new normal.
    pub is_accepted: bool,
}

/// Identifies one series of values across runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct MetricKey<'a> {
    pub metric: DriftMetric,
    pub column: Option<&'a str>,
    pub category: Option<&'a str>,
}

impl<'a> MetricKey<'a> {
    pub fn new(metric: DriftMetric, column: Option<&'a str>) -> Self {
        Self { metric, column, category: None }
    }

    pub fn from_anomaly(anomaly: &'a Anomaly) -> Self {
        let (column, category) = (anomaly.column.as_deref(), anomaly.category.as_deref());
        Self { metric: anomaly.metric, column, category }
    }

    pub fn create_anomaly(
        self,
        value: f64,
        [expected_min, expected_max]: [f64; 2],
        message: String,
    ) -> Anomaly {
        let (column, category) = (self.column.map(str::to_owned), self.category.map(str::to_owned));
        Anomaly {
            metric: self.metric,
            table: None,
            column,
            category,
            value,
            expected_min,
            expected_max,
            message,
        }
    }
}
