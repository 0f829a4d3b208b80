//! The `drift` section of a schema, which enables statistics and their comparison with earlier runs.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Column;
use super::mapping_reader::MappingReader;

pub(super) const KEYS: &[&str] = &["window", "sensitivity", "severity", "ignore_columns", "ignore_metrics"];
const WINDOW_RANGE: RangeInclusive<u64> = 5..=1000;
/// Bounds the size of a run's statistics, and so of a baseline.
const MAX_MONITORED_COLUMNS: usize = 2000;

/// A property of a run that is compared with earlier runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriftMetric {
    RowCount,
    RejectShare,
    NullShare,
    Scale,
    ZeroShare,
    NegativeShare,
    Length,
    DistinctShare,
    CategoryMix,
    AddedColumn,
    MissingColumn,
    DuplicateInput,
}

impl DriftMetric {
    /// Each metric with its name.
    pub const ALL: [(&'static str, Self); 12] = [
        ("row_count", Self::RowCount),
        ("reject_share", Self::RejectShare),
        ("null_share", Self::NullShare),
        ("scale", Self::Scale),
        ("zero_share", Self::ZeroShare),
        ("negative_share", Self::NegativeShare),
        ("length", Self::Length),
        ("distinct_share", Self::DistinctShare),
        ("category_mix", Self::CategoryMix),
        ("added_column", Self::AddedColumn),
        ("missing_column", Self::MissingColumn),
        ("duplicate_input", Self::DuplicateInput),
    ];

    /// The metric's name in documents and reports.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// The compiled `drift` section.
#[derive(Clone, Debug)]
pub struct DriftSettings {
    /// The maximum number of other runs that a run is compared with.
    pub window: usize,
    /// Scales the width of every expected range. It follows from `sensitivity`.
    pub width_factor: f64,
    /// Whether an anomaly fails the batch (`severity: error`).
    pub is_gate: bool,
    /// The names of schema columns or of extra input columns.
    pub ignored_columns: HashSet<String>,
    pub ignored_metrics: Vec<DriftMetric>,
}

impl Default for DriftSettings {
    fn default() -> Self {
        Self {
            window: 56,
            width_factor: 1.0,
            is_gate: false,
            ignored_columns: HashSet::default(),
            ignored_metrics: Vec::new(),
        }
    }
}

impl DriftSettings {
    pub(super) fn from_mapping(mut reader: MappingReader<'_>, columns: &[Column]) -> Self {
        reader.reject_unknown_keys(KEYS);
        let defaults = Self::default();
        let expected_window = format!("an integer from {} to {}", WINDOW_RANGE.start(), WINDOW_RANGE.end());
        let window = reader.read_with("window", &expected_window, |value| {
            value.as_u64().filter(|window| WINDOW_RANGE.contains(window))
        });
        let settings = Self {
            window: window.map_or(defaults.window, |window| window as usize),
            width_factor: reader
                .read_choice("sensitivity", &[("low", 1.5), ("medium", 1.0), ("high", 0.7)])
                .unwrap_or(defaults.width_factor),
            is_gate: reader
                .read_choice("severity", &[("error", true), ("warning", false)])
                .unwrap_or(defaults.is_gate),
            ignored_columns: reader.read_string_list("ignore_columns").into_iter().flatten().collect(),
            ignored_metrics: read_metrics(&mut reader),
        };
        let monitored_count =
            columns.iter().filter(|column| !settings.ignored_columns.contains(&column.name)).count();
        if monitored_count > MAX_MONITORED_COLUMNS {
            let message = format!(
                "drift monitors at most {MAX_MONITORED_COLUMNS} columns, got {monitored_count}; \
                 list the others in `ignore_columns`"
            );
            reader.add_error("ignore_columns", message);
        }
        settings
    }
}

fn read_metrics(reader: &mut MappingReader<'_>) -> Vec<DriftMetric> {
    let mut metrics = Vec::new();
    for name in reader.read_string_list("ignore_metrics").unwrap_or_default() {
        match DriftMetric::ALL.iter().find(|(known_name, _)| *known_name == name) {
            Some(&(_, metric)) => metrics.push(metric),
            None => {
                let known_names = DriftMetric::ALL.map(|(name, _)| name);
                reader.add_error("ignore_metrics", reader.format_unknown_name("metric", &name, &known_names));
            }
        }
    }
    metrics
}
