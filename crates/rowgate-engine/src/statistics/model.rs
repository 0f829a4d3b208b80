//! The statistics of a run, in the form in which they are stored. They contain no text from a row.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;
use utoipa::ToSchema;

/// With fewer rows, or fewer values in a column, only counts are kept.
pub const MIN_PROFILED_ROWS: u64 = 20;
/// The ranks of [`Distribution::quantiles`].
pub const QUANTILE_RANKS: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];

/// The statistics of one table in one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Statistics {
    pub rows: u64,
    pub rejected: u64,
    /// The effective size of the row sample from which `numbers`, `lengths` and `shares` are computed.
    pub sampled_rows: u64,
    /// A 128-bit hash of the rows, which does not depend on their order or on compression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The input columns that the schema lacks. A name that may come from a row is replaced by its hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra_columns: Option<Vec<String>>,
    pub columns: Vec<ColumnStatistics>,
    /// The names behind the hashes in `extra_columns` that the response to this run may show.
    #[serde(skip)]
    pub names_by_hash: BTreeMap<String, String>,
}

/// The statistics of one column in one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ColumnStatistics {
    pub name: String,
    /// The number of cells that are not null.
    pub values: u64,
    /// The number of null cells, before a `default` is applied.
    pub nulls: u64,
    /// The number of rows that lack the column or the JSON key. They also count as `nulls`.
    pub absent: u64,
    /// The estimated number of distinct values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distinct: Option<u64>,
    /// The values of a numeric column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub numbers: Option<Distribution>,
    /// The lengths of a text column's values, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lengths: Option<Distribution>,
    /// The share of each value of the schema's `enum`, or of `true` and `false`, among the values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shares: Option<BTreeMap<String, f64>>,
}

/// A summary of numbers. Each figure has three significant digits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Distribution {
    /// The quantiles at 0.1, 0.25, 0.5, 0.75 and 0.9.
    pub quantiles: Vec<f64>,
    /// The share of the numbers that are not zero.
    pub nonzero_share: f64,
    /// The share of the numbers that are below zero.
    #[serde(default)]
    pub negative_share: f64,
    /// The geometric mean of the magnitudes that are not zero. It is 0 if there are fewer than 20.
    pub scale: f64,
    /// The standard deviation of the natural logarithms of those magnitudes.
    pub log_deviation: f64,
}

/// Returns the form in which [`Statistics::extra_columns`] holds a `name` that may come from a row.
pub fn hash_column_name(name: &str) -> String {
    format!("#{:08x}", XxHash3_128::oneshot(name.as_bytes()) as u32)
}

/// Rounds `value` to `digit_count` significant digits. The result is always finite.
pub fn round_significant(value: f64, digit_count: usize) -> f64 {
    let rounded: f64 = format!("{value:.*e}", digit_count - 1).parse().unwrap_or_default();
    if rounded.is_nan() { 0.0 } else { rounded.clamp(f64::MIN, f64::MAX) }
}
