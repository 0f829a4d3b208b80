//! The runs that wait for the next write, and the sums of the current minute.

use std::hash::{BuildHasher, RandomState};
use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, SecondsFormat};
use foldhash::HashMap;
use serde::Serialize;
use tokio::sync::oneshot;

use super::model::{Run, RunKind, Subject, SubjectKind};

/// Further unnamed runs of one schema in one minute are summed, which bounds the write load of any request rate.
const MAX_UNNAMED_RUNS_PER_MINUTE: u32 = 600;
const MAX_QUEUED_BYTES: usize = 32 << 20;
const MICROSECONDS_PER_MINUTE: i64 = 60_000_000;

/// A run that has no time yet, and no ID unless it is named.
pub struct NewRun<'a> {
    pub subject: Subject<'a>,
    pub run: Run,
    pub request_id: &'a str,
    pub tables: Vec<TableRow>,
    pub grouping: Grouping,
}

/// Whether a run is stored on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Separate,
    /// Separate, up to a limit for each minute.
    SummedWhenFrequent,
    Summed,
}

/// A row of `run_tables`, without the columns that it shares with its run.
#[derive(Clone)]
pub struct TableRow {
    pub table_name: String,
    pub digest: Option<String>,
    pub anomalies: String,
    pub statistics: String,
    pub measurements: String,
}

/// A row of `runs`, with its rows of `run_tables`.
pub struct RunRow {
    pub key: (SubjectKind, String, String),
    pub kind: RunKind,
    pub run_date: String,
    pub recorded_at: i64,
    pub passed: bool,
    pub drift_status: Option<&'static str>,
    pub accepted_at: Option<String>,
    pub record: String,
    pub tables: Vec<TableRow>,
    pub failed_write_count: u32,
}

impl RunRow {
    fn new(subject: Subject<'_>, run: &Run, recorded_at: i64, tables: Vec<TableRow>) -> Self {
        Self {
            key: (subject.kind, subject.name.to_owned(), run.id.clone()),
            kind: run.kind,
            run_date: run.run_date.clone(),
            recorded_at,
            passed: run.passed,
            drift_status: run.drift.as_ref().map(|drift| drift.status.name()),
            accepted_at: run.accepted_at.clone(),
            record: encode_json(run),
            tables,
            failed_write_count: 0,
        }
    }

    fn count_bytes(&self) -> usize {
        let table_bytes = self.tables.iter().map(|table| table.statistics.len() + table.measurements.len());
        size_of::<Self>() + self.record.len() + table_bytes.sum::<usize>()
    }
}

pub fn encode_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a run serializes into memory")
}

pub fn get_unix_microseconds() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros() as i64)
}

/// The cumulative sum of one version. Each write replaces its row, so a repeated write changes nothing.
struct MinuteSum {
    run: Run,
    recorded_at: i64,
    /// Only a sum of one request has statistics.
    tables: Vec<TableRow>,
    is_written: bool,
}

#[derive(Default)]
struct SubjectMinute {
    minute: i64,
    unnamed_run_count: u32,
    sums: Vec<MinuteSum>,
}

impl SubjectMinute {
    fn drain_unwritten_sums(&mut self, subject: Subject<'_>) -> impl Iterator<Item = RunRow> {
        self.sums.iter_mut().filter(|sum| !sum.is_written).map(move |sum| {
            (sum.is_written, sum.run.duration_ms) = (true, (sum.run.duration_ms * 1e3).round() / 1e3);
            RunRow::new(subject, &sum.run, sum.recorded_at, sum.tables.clone())
        })
    }
}

/// Assigns times and IDs.
struct RunClock {
    last_time: i64,
    /// Distinguishes the IDs of replicas.
    replica_id: u32,
}

impl RunClock {
    /// Sets the time of `run`, and its ID and date unless it has them. Returns the time, which is unique.
    fn stamp_run(&mut self, run: &mut Run, now: i64, request_id: &str) -> i64 {
        self.last_time = now.max(self.last_time + 1);
        let time = DateTime::from_timestamp_micros(self.last_time).unwrap_or_default();
        run.time = time.to_rfc3339_opts(SecondsFormat::Millis, true);
        run.request_id = Some(request_id.to_owned());
        if run.run_date.is_empty() {
            run.run_date = time.date_naive().to_string();
        }
        if run.id.is_empty() {
            run.id = format!("{:013x}-{:08x}", self.last_time, self.replica_id);
        }
        self.last_time
    }
}

/// What the queue did with a run.
pub enum Admission {
    Queued { id: String },
    Summed,
    Full,
}

pub struct RunQueue {
    rows: Vec<RunRow>,
    byte_count: usize,
    /// By subject kind, then by name.
    minutes: [HashMap<String, SubjectMinute>; 2],
    clock: RunClock,
    /// Each receives whether the next write succeeded.
    pub waiters: Vec<oneshot::Sender<bool>>,
    /// Incremented by each change to the statistics that baselines are read from.
    pub statistics_revision: u64,
    /// The `statistics_revision` that the database has.
    pub written_revision: u64,
    /// Whether the last write failed and is still to be retried.
    pub is_retrying: bool,
}

impl RunQueue {
    pub fn new() -> Self {
        Self {
            rows: Vec::new(),
            byte_count: 0,
            minutes: Default::default(),
            clock: RunClock {
                last_time: 0,
                replica_id: RandomState::new().hash_one(std::process::id()) as u32,
            },
            waiters: Vec::new(),
            statistics_revision: 0,
            written_revision: 0,
            is_retrying: false,
        }
    }

    /// `now` is in microseconds since the Unix epoch. Adding a request without findings to a sum allocates nothing.
    pub fn add_run(&mut self, new_run: NewRun<'_>, now: i64) -> Admission {
        let NewRun { subject, mut run, request_id, tables, grouping } = new_run;
        if self.byte_count > MAX_QUEUED_BYTES {
            return Admission::Full;
        }
        if grouping != Grouping::Separate {
            let minutes = &mut self.minutes[subject.kind as usize];
            let state = match minutes.get_mut(subject.name) {
                Some(state) => state,
                None => minutes.entry(subject.name.to_owned()).or_default(),
            };
            let minute = now / MICROSECONDS_PER_MINUTE;
            if minute > state.minute {
                self.rows.extend(state.drain_unwritten_sums(subject));
                *state = SubjectMinute { minute, ..SubjectMinute::default() };
            }
            if grouping == Grouping::Summed || state.unnamed_run_count == MAX_UNNAMED_RUNS_PER_MINUTE {
                let is_match =
                    |sum: &&mut MinuteSum| sum.run.version == run.version && sum.run.error == run.error;
                if let Some(sum) = state.sums.iter_mut().find(is_match) {
                    self.statistics_revision += u64::from(!sum.tables.is_empty());
                    sum.tables.clear();
                    sum.run.add_request(run);
                    sum.is_written = false;
                } else {
                    self.statistics_revision += u64::from(!tables.is_empty());
                    run.kind = RunKind::Sum;
                    let recorded_at = self.clock.stamp_run(&mut run, now, request_id);
                    state.sums.push(MinuteSum { run, recorded_at, tables, is_written: false });
                }
                return Admission::Summed;
            }
            state.unnamed_run_count += 1;
        }
        self.statistics_revision += u64::from(!tables.is_empty());
        let recorded_at = self.clock.stamp_run(&mut run, now, request_id);
        self.push_row(RunRow::new(subject, &run, recorded_at, tables));
        Admission::Queued { id: run.id }
    }

    pub fn push_row(&mut self, row: RunRow) {
        self.byte_count += row.count_bytes();
        self.rows.push(row);
    }

    /// Removes everything that is unwritten. A later row supersedes an earlier one with the same key.
    pub fn take_rows(&mut self, now: i64) -> Vec<RunRow> {
        let mut rows = std::mem::take(&mut self.rows);
        self.byte_count = 0;
        for (minutes, kind) in self.minutes.iter_mut().zip([SubjectKind::Schema, SubjectKind::Dataset]) {
            minutes.retain(|name, state| {
                rows.extend(state.drain_unwritten_sums(Subject { kind, name }));
                state.minute >= now / MICROSECONDS_PER_MINUTE
            });
        }
        rows
    }

    /// Puts `rows` back in front of those that were added since they were taken.
    pub fn restore_rows(&mut self, rows: impl Iterator<Item = RunRow>) {
        let newer_rows = std::mem::take(&mut self.rows);
        rows.for_each(|row| self.push_row(row));
        self.is_retrying = !self.rows.is_empty();
        self.rows.extend(newer_rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add_request(queue: &mut RunQueue, grouping: Grouping, now: i64) -> Admission {
        let subject = Subject { kind: SubjectKind::Schema, name: "orders" };
        let run = Run { requests: 1, rows: 2, passed: true, ..Run::default() };
        queue.add_run(NewRun { subject, run, request_id: "r", tables: Vec::new(), grouping }, now)
    }

    fn take_runs(queue: &mut RunQueue, now: i64) -> Vec<Run> {
        queue.take_rows(now).iter().map(|row| serde_json::from_str(&row.record).unwrap()).collect()
    }

    #[test]
    fn a_sum_is_cumulative_within_its_minute() {
        let mut queue = RunQueue::new();
        add_request(&mut queue, Grouping::Summed, 1);
        let first_id = take_runs(&mut queue, 2).remove(0).id;
        assert!(take_runs(&mut queue, 3).is_empty());
        add_request(&mut queue, Grouping::Summed, MICROSECONDS_PER_MINUTE - 1);
        add_request(&mut queue, Grouping::Summed, MICROSECONDS_PER_MINUTE);
        let runs = take_runs(&mut queue, MICROSECONDS_PER_MINUTE);
        let actual: Vec<_> = runs.iter().map(|run| (run.id == first_id, run.requests, run.rows)).collect();
        assert_eq!(actual, [(true, 2, 4), (false, 1, 2)]);
    }

    #[test]
    fn unnamed_runs_above_the_limit_are_summed() {
        let mut queue = RunQueue::new();
        for _ in 0..MAX_UNNAMED_RUNS_PER_MINUTE + 5 {
            add_request(&mut queue, Grouping::SummedWhenFrequent, 1);
        }
        assert!(matches!(add_request(&mut queue, Grouping::Separate, 1), Admission::Queued { .. }));
        let runs = take_runs(&mut queue, 1);
        assert_eq!(runs.len(), MAX_UNNAMED_RUNS_PER_MINUTE as usize + 2);
        assert_eq!(runs.last().map(|run| (run.kind, run.requests)), Some((RunKind::Sum, 5)));
    }
}
