//! Anomalies that are events and not shifts of a number: added and missing columns, and a repeated input.

use foldhash::HashSet;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::DriftMetric;

use super::baseline::Baseline;
use super::model::{Anomaly, MetricKey};
use super::series::ColumnIndex;
use crate::statistics::{ColumnStatistics, Statistics, hash_column_name};

/// An optional JSON key is missing only if every run of the baseline predicts this many occurrences.
const MIN_EXPECTED_KEY_COUNT: f64 = 10.0;

/// Whether an event that occurred in `count` runs is normal for the feed.
fn is_frequent(count: usize, baseline: &Baseline<'_>) -> bool {
    count >= 3.max(baseline.runs.len() / 3)
}

/// `duplicate_of` is the ID of another run with the same digest. It is an anomaly unless the feed often repeats,
/// as a table of reference data does.
pub fn detect_duplicate(baseline: &Baseline<'_>, duplicate_of: &str) -> Option<Anomaly> {
    let key = MetricKey::new(DriftMetric::DuplicateInput, None);
    let mut digests = HashSet::default();
    let run_digests = baseline.runs.iter().filter_map(|run| run.statistics.digest.as_ref());
    let repeat_count = run_digests.filter(|&digest| !digests.insert(digest)).count();
    let is_accepted = baseline
        .runs
        .iter()
        .any(|run| run.is_accepted && run.anomalies.iter().any(|anomaly| anomaly.metric == key.metric));
    (!is_accepted && !is_frequent(repeat_count, baseline)).then(|| {
        key.create_anomaly(1.0, [0.0; 2], format!("the input has the same rows as run \"{duplicate_of}\""))
    })
}

/// Returns an anomaly for each input column that no run of the baseline had, and for each absent column that all
/// of them had.
pub fn detect_column_changes(baseline: &Baseline<'_>, current: &Statistics) -> Vec<Anomaly> {
    let runs: Vec<_> =
        baseline.iter_included_runs().map(|run| &run.statistics).filter(|run| run.rows > 0).collect();
    if baseline.is_learning() || runs.is_empty() || current.rows == 0 {
        return Vec::new();
    }
    let (column_index, mut anomalies) = (ColumnIndex::new(runs.iter().copied()), Vec::new());
    let compute_presence =
        |(run, column): (&Statistics, &ColumnStatistics)| 1.0 - column.absent as f64 / run.rows as f64;
    for column in &current.columns {
        let presences = column_index.find_column(&column.name).into_iter().flatten().map(compute_presence);
        let presences: Vec<_> = presences.collect();
        let is_expected =
            |&presence: &f64| presence == 1.0 || presence * current.rows as f64 >= MIN_EXPECTED_KEY_COUNT;
        let is_absent = column.absent == current.rows;
        if is_absent && !presences.is_empty() && presences.iter().all(is_expected) {
            anomalies.push(create_missing_anomaly(&column.name));
        } else if !is_absent
            && presences.len() == runs.len()
            && presences.iter().all(|&presence| presence == 0.0)
        {
            anomalies.push(create_added_anomaly(&column.name));
        }
    }
    anomalies.extend(compare_extra_columns(baseline, &runs, current));
    anomalies
}

fn compare_extra_columns(
    baseline: &Baseline<'_>,
    runs: &[&Statistics],
    current: &Statistics,
) -> Vec<Anomaly> {
    let runs: Vec<_> = runs.iter().filter(|run| run.extra_columns.is_some()).collect();
    let (Some(extra_names), Some(last_run)) = (&current.extra_columns, runs.last()) else {
        return Vec::new();
    };
    // A new schema version can move a column between the declared and the extra columns.
    let has_column = |run: &Statistics, name: &String| {
        run.extra_columns.iter().flatten().any(|extra_name| extra_name == name)
            || run.columns.iter().any(|column| {
                column.name == *name || (name.starts_with('#') && hash_column_name(&column.name) == *name)
            })
    };
    // Where JSON keys are data, most runs have new ones.
    let mut seen_names = HashSet::default();
    let new_name_counts = baseline.runs.iter().map(|run| {
        run.statistics.extra_columns.iter().flatten().filter(|&name| seen_names.insert(name)).count()
    });
    let are_new_names_normal = is_frequent(new_name_counts.filter(|&count| count > 0).count(), baseline);
    let added_names = extra_names
        .iter()
        .filter(|name| !are_new_names_normal && !runs.iter().rev().any(|run| has_column(run, name)));
    let missing_names = (last_run.extra_columns.iter().flatten())
        .filter(|name| !has_column(current, name) && runs.iter().all(|run| has_column(run, name)));
    let added = added_names.map(|name| create_added_anomaly(name));
    added.chain(missing_names.map(|name| create_missing_anomaly(name))).collect()
}

fn create_added_anomaly(name: &str) -> Anomaly {
    let message = format!("the input has column {}, which earlier runs did not have", quote_value(name));
    MetricKey::new(DriftMetric::AddedColumn, Some(name)).create_anomaly(1.0, [0.0; 2], message)
}

fn create_missing_anomaly(name: &str) -> Anomaly {
    let message = format!("the input lacks column {}, which earlier runs had", quote_value(name));
    MetricKey::new(DriftMetric::MissingColumn, Some(name)).create_anomaly(0.0, [1.0; 2], message)
}
