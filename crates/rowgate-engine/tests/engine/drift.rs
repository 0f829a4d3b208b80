//! How the drift detector learns a feed. `bench/drift` measures its error rates.

use chrono::{Days, NaiveDate};
use rowgate_engine::{DriftSettings, DriftStatus, PastRun, Statistics, detect_drift};
use rowgate_testing::try_compile_schema;

/// Runs that have only a row count. Day 0 is a Monday.
#[derive(Default)]
struct Feed(Vec<PastRun>);

impl Feed {
    /// Returns the anomalous days. Each row count gets up to 3% of noise.
    fn add_days(
        &mut self,
        days: impl IntoIterator<Item = u64>,
        get_row_count: impl Fn(u64) -> u64,
    ) -> Vec<u64> {
        let add_day = |&day: &u64| {
            let date = NaiveDate::from_ymd_opt(2026, 3, 2).unwrap() + Days::new(day);
            let rows = get_row_count(day) * (97 + day * day % 11 % 7) / 100;
            let statistics = Statistics { rows, ..Statistics::default() };
            let (drift, _) = detect_drift(&DriftSettings::default(), date, &statistics, &self.0, None);
            let run = PastRun { date, statistics, anomalies: drift.anomalies, is_accepted: false };
            self.0.insert(self.0.partition_point(|other| other.date <= date), run);
            drift.status == DriftStatus::Anomalous
        };
        days.into_iter().filter(add_day).collect()
    }

    fn learn_days(days: impl IntoIterator<Item = u64>, get_row_count: impl Fn(u64) -> u64) -> Self {
        let mut feed = Self::default();
        assert_eq!(feed.add_days(days, get_row_count), [0; 0]);
        feed
    }
}

fn get_weekly_count(day: u64) -> u64 {
    [10_000, 10_000, 10_000, 10_000, 10_000, 3000, 0][day as usize % 7]
}

#[test]
fn the_expected_range_follows_the_trend_and_the_weekday() {
    let get_count = |day| get_weekly_count(day) * (100 + 3 * day) / 100;
    let mut feed = Feed::learn_days(0..35, get_count);
    // A Monday at the first week's level, an empty Tuesday, and a weekend at the level of a Friday.
    let get_faulty_count = |day| match day {
        35 => get_count(0),
        36 => 0,
        _ => get_count(day.min(39)),
    };
    assert_eq!(feed.add_days(35..42, get_faulty_count), [35, 36, 40, 41]);
}

#[test]
fn a_lasting_change_becomes_normal_and_keeps_the_weekly_cycle() {
    let mut feed = Feed::learn_days(0..28, get_weekly_count);
    assert_eq!(feed.add_days(28..56, |day| 3 * get_weekly_count(day)), [28, 29, 30, 31, 32, 33]);
    assert_eq!(feed.add_days([56], get_weekly_count), [56]);
}

#[test]
fn a_change_of_one_weekday_becomes_normal() {
    let mut feed = Feed::learn_days(0..21, |_| 10_000);
    assert_eq!(feed.add_days(21..63, |day| if day % 7 == 2 { 30_000 } else { 10_000 }), [23, 30, 37]);
}

#[test]
fn an_accepted_run_allows_the_new_level_and_the_old() {
    for next_count in [30_000, 10_000] {
        let mut feed = Feed::learn_days(0..21, |_| 10_000);
        assert_eq!(feed.add_days([21], |_| 30_000), [21]);
        feed.0[21].is_accepted = true;
        assert_eq!(feed.add_days(22..30, |_| next_count), [0; 0]);
        assert_eq!(feed.add_days([30], |_| next_count / 2), [30]);
    }
}

#[test]
fn a_fault_during_learning_does_not_widen_the_range() {
    let mut feed = Feed::learn_days(0..21, |day| if day == 3 { 100 } else { 10_000 });
    assert_eq!(feed.add_days(21..28, |day| if day % 3 == 0 { 5000 } else { 10_000 }), [21, 24, 27]);
}

#[test]
fn a_backfill_is_compared_with_the_level_of_its_date() {
    let mut feed = Feed::learn_days((0..28).filter(|day| ![8, 9].contains(day)), |_| 10_000);
    feed.add_days(28..40, |_| 30_000);
    assert_eq!(feed.add_days([8, 9], |day| if day == 8 { 10_000 } else { 30_000 }), [9]);
}

#[test]
fn invalid_settings_name_their_key() {
    for (settings, expected) in [
        ("{window: 2}", "expected an integer from 5 to 1000, got 2"),
        ("{sensitivity: 3}", "`low` or `medium` or `high`"),
        ("{ignore_metrics: [rowcount]}", "`row_count`"),
        ("{ignore_column: [a]}", "`ignore_columns`"),
    ] {
        let error = try_compile_schema(&format!("columns: [{{name: a, type: int8}}]\ndrift: {settings}"))
            .unwrap_err();
        assert!(error.get_schema_errors()[0].message.contains(expected), "{error:?}");
    }
}
