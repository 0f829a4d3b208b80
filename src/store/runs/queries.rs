//! Reads runs, and marks their anomalies as accepted.

use std::fmt;
use std::str::FromStr;

use chrono::NaiveDate;
use rowgate_core::schema::DriftMetric;
use rowgate_engine::{DriftStatus, ExecutionContext, Measurement, Reservation};
use serde::de::DeserializeOwned;

use super::RunHistory;
use super::model::{Run, Subject, SubjectKind};
use crate::store::blocking::run_blocking;
use crate::store::connection::Connection;
use crate::store::database::format_current_time;
use crate::store::error::{ResourceKind, StoreError};

/// The memory of a parsed JSON text and of its response, relative to its length.
pub(super) const DECODED_SIZE_FACTOR: usize = 4;

/// Selects runs. Both dates are inclusive.
#[derive(Default)]
pub struct RunFilter {
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    pub passed: Option<bool>,
    pub drift_status: Option<DriftStatus>,
    pub after: Option<RunCursor>,
}

/// Selects the measurements that a page of runs includes.
#[derive(Clone)]
pub struct MetricFilter {
    pub metric: DriftMetric,
    pub table: Option<String>,
    pub column: Option<String>,
}

/// The position of a run in the order of a page.
#[derive(Clone, Debug)]
pub struct RunCursor {
    run_date: NaiveDate,
    recorded_at: i64,
    id: String,
}

impl fmt::Display for RunCursor {
    /// The ID is in hexadecimal, so that the cursor needs no percent-encoding.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}_{}_", self.run_date, self.recorded_at)?;
        self.id.bytes().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl FromStr for RunCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let [run_date, recorded_at, id] =
            <[&str; 3]>::try_from(Vec::from_iter(text.split('_'))).map_err(drop)?;
        let decode_byte =
            |start| u8::from_str_radix(id.get(start..start + 2)?, 16).ok().filter(u8::is_ascii_graphic);
        let id: Option<String> =
            (0..id.len()).step_by(2).map(|start| decode_byte(start).map(char::from)).collect();
        let (run_date, recorded_at) = (run_date.parse().map_err(drop)?, recorded_at.parse().map_err(drop)?);
        Ok(Self { run_date, recorded_at, id: id.ok_or(())? })
    }
}

/// Parses a stored JSON text.
pub(super) fn decode_json<T: DeserializeOwned>(text: &str) -> Result<T, StoreError> {
    serde_json::from_str(text).map_err(|_| StoreError::CorruptRun)
}

fn decode_run(record: &str, accepted_at: Option<String>) -> Result<Run, StoreError> {
    Ok(Run { accepted_at, ..decode_json(record)? })
}

/// The name, the statistics and the measurements of each table of a run, as JSON.
type TableTexts = Vec<(String, String, String)>;

async fn fetch_tables(
    connection: &mut Connection,
    subject: Subject<'_>,
    id: &str,
    memory: &mut Reservation,
) -> Result<TableTexts, StoreError> {
    let query = sqlx::query_as(
        "SELECT table_name, statistics, measurements FROM run_tables
         WHERE kind = $1 AND name = $2 AND id = $3 ORDER BY table_name",
    );
    let tables: TableTexts =
        query.bind(subject.kind.name()).bind(subject.name).bind(id).fetch_all(connection).await?;
    let byte_count: usize =
        tables.iter().map(|(_, statistics, metrics)| statistics.len() + metrics.len()).sum();
    memory.try_grow(DECODED_SIZE_FACTOR * byte_count)?;
    Ok(tables)
}

fn decode_measurements(tables: &TableTexts) -> Result<Vec<Measurement>, StoreError> {
    let mut measurements = Vec::new();
    for (_, _, text) in tables {
        measurements.append(&mut decode_json(text)?);
    }
    Ok(measurements)
}

impl RunHistory {
    /// Returns up to `limit` runs with their cursors, by descending date and then newest first.
    pub async fn list_runs(
        &self,
        context: &ExecutionContext,
        subject: Subject<'_>,
        filter: &RunFilter,
        limit: u32,
    ) -> Result<Vec<(RunCursor, Run)>, StoreError> {
        self.flush_queue().await;
        let format_date =
            |date: Option<NaiveDate>, default: &str| date.map_or(default.to_owned(), |date| date.to_string());
        let after = filter.after.as_ref();
        let max_date = filter.to.into_iter().chain(after.map(|after| after.run_date)).min();
        let query = |mut connection: Connection| async move {
            let query = sqlx::query_as(
                "SELECT recorded_at, accepted_at, record FROM runs
                 WHERE kind = $1 AND name = $2 AND run_date >= $3 AND run_date <= $4
                     AND ($5 < 0 OR passed = $5) AND ($6 = '' OR drift_status = $6)
                     AND (run_date, recorded_at, id) < ($7, $8, $9)
                 ORDER BY run_date DESC, recorded_at DESC, id DESC LIMIT $10",
            );
            let query = query
                .bind(subject.kind.name())
                .bind(subject.name)
                .bind(format_date(filter.from, "0000-01-01"))
                .bind(format_date(max_date, "9999-12-31"))
                .bind(filter.passed.map_or(-1, i64::from))
                .bind(filter.drift_status.map_or("", DriftStatus::name))
                .bind(format_date(after.map(|after| after.run_date), "9999-12-31"))
                .bind(after.map_or(i64::MAX, |after| after.recorded_at))
                .bind(after.map_or("", |after| &after.id))
                .bind(i64::from(limit));
            Ok(query.fetch_all(&mut connection).await?)
        };
        let rows: Vec<(i64, Option<String>, String)> = self.0.store.database.run_read(query).await?;
        let decode_row = |(recorded_at, accepted_at, record): (i64, Option<String>, String)| {
            let run = decode_run(&record, accepted_at)?;
            let run_date = run.run_date.parse().map_err(|_| StoreError::CorruptRun)?;
            Ok((RunCursor { run_date, recorded_at, id: run.id.clone() }, run))
        };
        run_blocking(context, move |_| Ok(rows.into_iter().map(decode_row).collect())).await?
    }

    /// Sets the `metrics` of `run` to those that match `filter`.
    pub async fn load_metrics(
        &self,
        context: &ExecutionContext,
        subject: Subject<'_>,
        run: &mut Run,
        filter: MetricFilter,
    ) -> Result<(), StoreError> {
        if run.drift.is_none() {
            return Ok(());
        }
        let (id, memory) = (&run.id, &mut context.create_memory_reservation("the statistics of a run"));
        let query = |mut connection: Connection| async move {
            fetch_tables(&mut connection, subject, id, memory).await
        };
        let tables = self.0.store.database.run_read(query).await?;
        let mut metrics = run_blocking(context, move |_| Ok(decode_measurements(&tables))).await??;
        metrics.retain(|measurement| {
            measurement.metric == filter.metric
                && (filter.table.is_none() || measurement.table == filter.table)
                && (filter.column.is_none() || measurement.column == filter.column)
        });
        metrics.shrink_to_fit();
        run.metrics = Some(metrics);
        Ok(())
    }

    /// Returns a run with its statistics and all its metrics.
    pub async fn get_run(
        &self,
        context: &ExecutionContext,
        subject: Subject<'_>,
        id: &str,
    ) -> Result<Run, StoreError> {
        self.flush_queue().await;
        let memory = &mut context.create_memory_reservation("the statistics of a run");
        let query = |mut connection: Connection| async move {
            let query = sqlx::query_as(
                "SELECT accepted_at, record FROM runs WHERE kind = $1 AND name = $2 AND id = $3",
            );
            let query = query.bind(subject.kind.name()).bind(subject.name).bind(id);
            let row: Option<(Option<String>, String)> = query.fetch_optional(&mut connection).await?;
            let row = row.ok_or_else(|| create_not_found_error(subject, id))?;
            Ok((row, fetch_tables(&mut connection, subject, id, memory).await?))
        };
        let ((accepted_at, record), tables) = self.0.store.database.run_read(query).await?;
        let decode = move || {
            let mut run = decode_run(&record, accepted_at)?;
            run.metrics = (!tables.is_empty()).then_some(decode_measurements(&tables)?);
            for (name, statistics, _) in &tables {
                let table = run.tables.iter_mut().find(|table| table.name == *name);
                *table.map_or(&mut run.statistics, |table| &mut table.statistics) =
                    Some(decode_json(statistics)?);
            }
            Ok(run)
        };
        run_blocking(context, move |_| Ok(decode())).await?
    }

    /// Accepts the anomalies of a run as the new normal, or withdraws that.
    pub async fn set_accepted(
        &self,
        subject: Subject<'_>,
        id: &str,
        is_accepted: bool,
    ) -> Result<(), StoreError> {
        self.flush_queue().await;
        let update = |mut connection: Connection| async move {
            let statement = sqlx::query(
                "UPDATE runs SET accepted_at = CASE WHEN $4 THEN COALESCE(accepted_at, $5) END
                 WHERE kind = $1 AND name = $2 AND id = $3",
            );
            let statement = statement.bind(subject.kind.name()).bind(subject.name).bind(id);
            let result =
                statement.bind(is_accepted).bind(format_current_time()).execute(&mut connection).await?;
            connection.finish().await?;
            if result.rows_affected() == 0 { Err(create_not_found_error(subject, id)) } else { Ok(()) }
        };
        self.0.store.database.run_transaction(update).await?;
        self.0.clear_baselines();
        Ok(())
    }

    /// Fails unless `subject` exists. It may be retired.
    pub async fn check_subject_exists(&self, subject: Subject<'_>) -> Result<(), StoreError> {
        let (sql, kind) = match subject.kind {
            SubjectKind::Schema => ("SELECT name FROM schemas WHERE name = $1", ResourceKind::Schema),
            SubjectKind::Dataset => ("SELECT name FROM datasets WHERE name = $1", ResourceKind::Dataset),
        };
        let query = |mut connection: Connection| async move {
            let row = sqlx::query(sql).bind(subject.name).fetch_optional(&mut connection).await?;
            row.map(drop).ok_or_else(|| StoreError::NotFound { kind, name: subject.name.to_owned() })
        };
        self.0.store.database.run_read(query).await
    }
}

fn create_not_found_error(subject: Subject<'_>, id: &str) -> StoreError {
    StoreError::RunNotFound { kind: subject.kind.name(), name: subject.name.to_owned(), id: id.to_owned() }
}
