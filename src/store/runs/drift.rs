//! Loads the baseline of a table, and compares a new run with it.

use std::sync::Arc;

use chrono::NaiveDate;
use futures_util::TryStreamExt;
use rowgate_core::schema::DriftMetric;
use rowgate_engine::{Drift, ExecutionContext, MonitoredTable, PastRun, Reservation, detect_drift};

use super::RunHistory;
use super::model::{Subject, SubjectKind};
use super::queries::{DECODED_SIZE_FACTOR, decode_json};
use super::queue::{TableRow, encode_json};
use crate::store::blocking::run_blocking;
use crate::store::connection::Connection;
use crate::store::error::StoreError;

/// The run that is compared.
#[derive(Clone, Copy)]
pub struct DriftRequest<'a> {
    pub subject: Subject<'a>,
    pub date: NaiveDate,
    /// An earlier attempt with this ID is neither in the baseline nor a duplicate.
    pub run_id: Option<&'a str>,
    /// Whether the baseline may lack another replica's runs of the last second. For small, unnamed requests.
    pub allows_cached_baseline: bool,
}

/// The comparison of one table with its baseline.
pub struct TableVerdict {
    /// `None` outside a dataset.
    pub table_name: Option<String>,
    pub table: Box<MonitoredTable>,
    /// It names a JSON key only by its hash.
    pub drift: Drift,
    pub row: TableRow,
}

/// The subject, the table, the date, the window and the statistics revision.
pub(super) type BaselineKey = (SubjectKind, String, String, NaiveDate, usize, u64);

pub(super) struct LoadedBaseline {
    runs: Vec<PastRun>,
    _memory: Reservation,
}

/// The date, the acceptance time, the anomalies and the statistics of a run.
type BaselineRow = (String, Option<String>, String, String);

impl RunHistory {
    pub async fn compare_table(
        &self,
        context: &ExecutionContext,
        request: DriftRequest<'_>,
        table_name: Option<String>,
        table: Box<MonitoredTable>,
    ) -> Result<TableVerdict, StoreError> {
        let stored_name = table_name.clone().unwrap_or_default();
        let baseline = self.get_baseline(request, &stored_name, table.settings.window).await?;
        let duplicate_of = match &table.statistics.digest {
            Some(digest) => self.find_duplicate(request, &stored_name, digest).await?,
            None => None,
        };
        let date = request.date;
        let compare = move |_: &ExecutionContext| {
            let MonitoredTable { settings, statistics } = &*table;
            let (mut drift, mut measurements) =
                detect_drift(settings, date, statistics, &baseline.runs, duplicate_of.as_deref());
            drift.anomalies.iter_mut().for_each(|anomaly| anomaly.table.clone_from(&table_name));
            measurements.iter_mut().for_each(|measurement| measurement.table.clone_from(&table_name));
            let is_duplicate =
                drift.anomalies.iter().any(|anomaly| anomaly.metric == DriftMetric::DuplicateInput);
            let row = TableRow {
                table_name: stored_name,
                digest: statistics.digest.clone().filter(|_| !is_duplicate),
                anomalies: encode_json(&drift.anomalies),
                statistics: encode_json(statistics),
                measurements: encode_json(&measurements),
            };
            Ok(TableVerdict { table_name, table, drift, row })
        };
        Ok(run_blocking(context, compare).await?)
    }

    /// Returns when the run `id` was accepted as normal, if it was and `verdicts` are of the same input.
    pub async fn find_acceptance(
        &self,
        context: &ExecutionContext,
        subject: Subject<'_>,
        id: &str,
        verdicts: &[TableVerdict],
    ) -> Result<Option<String>, StoreError> {
        let run = match self.get_run(context, subject, id).await {
            Err(StoreError::RunNotFound { .. }) => return Ok(None),
            result => result?,
        };
        let is_same_input = |verdict: &TableVerdict| {
            let table = run.tables.iter().find(|table| Some(&table.name) == verdict.table_name.as_ref());
            let current = &verdict.table.statistics;
            (table.map_or(&run.statistics, |table| &table.statistics).as_ref())
                .is_some_and(|earlier| (earlier.rows, &earlier.digest) == (current.rows, &current.digest))
        };
        Ok(run.accepted_at.clone().filter(|_| verdicts.iter().all(is_same_input)))
    }

    async fn get_baseline(
        &self,
        request: DriftRequest<'_>,
        table_name: &str,
        window: usize,
    ) -> Result<Arc<LoadedBaseline>, StoreError> {
        let (revision, written_revision) = {
            let queue = self.0.lock_queue();
            (queue.statistics_revision, queue.written_revision)
        };
        let Subject { kind, name } = request.subject;
        let key = (kind, name.to_owned(), table_name.to_owned(), request.date, window, revision);
        let cached = self.0.lock_baselines().get(&key).cloned();
        if let Some(baseline) = cached.filter(|_| request.allows_cached_baseline) {
            return Ok(baseline);
        }
        if written_revision < revision {
            self.flush_queue().await;
        }
        let baseline = Arc::new(self.load_baseline(request, table_name, window).await?);
        if request.allows_cached_baseline {
            self.0.lock_baselines().insert(key, Arc::clone(&baseline));
        }
        Ok(baseline)
    }

    /// Loads the latest `window` runs up to the request's date. If there are fewer, later runs fill the window.
    async fn load_baseline(
        &self,
        request: DriftRequest<'_>,
        table_name: &str,
        window: usize,
    ) -> Result<LoadedBaseline, StoreError> {
        let context = self.0.store.create_background_context();
        let mut memory = context.create_memory_reservation("the baseline for drift");
        let query = |mut connection: Connection| async move {
            let mut rows: Vec<BaselineRow> = Vec::new();
            for (comparison, direction) in [("<=", "DESC"), (">", "ASC")] {
                let query = sqlx::query_as(sqlx::AssertSqlSafe(format!(
                    "SELECT t.run_date, r.accepted_at, t.anomalies, t.statistics
                     FROM run_tables t JOIN runs r ON r.kind = t.kind AND r.name = t.name AND r.id = t.id
                     WHERE t.kind = $1 AND t.name = $2 AND t.table_name = $3 AND t.id <> $4
                         AND t.run_date {comparison} $5
                     ORDER BY t.run_date {direction}, t.recorded_at {direction} LIMIT $6"
                )));
                let query =
                    query.bind(request.subject.kind.name()).bind(request.subject.name).bind(table_name);
                let query = query.bind(request.run_id.unwrap_or_default()).bind(request.date.to_string());
                // The rows of the first query become ascending before those of the second are appended.
                rows.reverse();
                if rows.len() == window {
                    break;
                }
                let mut stream = query.bind((window - rows.len()) as i64).fetch(&mut connection);
                while let Some(row) = stream.try_next().await? {
                    let (_, _, anomalies, statistics): &BaselineRow = &row;
                    memory.try_grow(DECODED_SIZE_FACTOR * (anomalies.len() + statistics.len()))?;
                    rows.push(row);
                }
            }
            Ok((rows, memory))
        };
        let (rows, memory) = self.0.store.database.run_read(query).await?;
        let decode_row = |(date, accepted_at, anomalies, statistics): BaselineRow| {
            Ok::<_, StoreError>(PastRun {
                date: date.parse().map_err(|_| StoreError::CorruptRun)?,
                statistics: decode_json(&statistics)?,
                anomalies: decode_json(&anomalies)?,
                is_accepted: accepted_at.is_some(),
            })
        };
        let decode_rows =
            move |_: &ExecutionContext| Ok(rows.into_iter().map(decode_row).collect::<Result<_, _>>());
        Ok(LoadedBaseline { runs: run_blocking(&context, decode_rows).await??, _memory: memory })
    }

    /// Returns the ID of another retained run whose table has `digest`.
    async fn find_duplicate(
        &self,
        request: DriftRequest<'_>,
        table_name: &str,
        digest: &str,
    ) -> Result<Option<String>, StoreError> {
        let query = |mut connection: Connection| async move {
            let query = sqlx::query_scalar(
                "SELECT id FROM run_tables
                 WHERE digest = $1 AND kind = $2 AND name = $3 AND table_name = $4 AND id <> $5 LIMIT 1",
            );
            let query = query.bind(digest).bind(request.subject.kind.name()).bind(request.subject.name);
            let query = query.bind(table_name).bind(request.run_id.unwrap_or_default());
            Ok(query.fetch_optional(&mut connection).await?)
        };
        self.0.store.database.run_read(query).await
    }
}
