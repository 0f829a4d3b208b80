//! The task that writes queued runs in batches, and deletes those past their retention.
//!
//! It takes neither the registry's write lock nor a revision, so runs never delay or invalidate a schema.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::{Instant, timeout};

use super::HistoryState;
use super::model::{RunKind, SubjectKind};
use super::queue::{RunRow, get_unix_microseconds};
use crate::store::connection::Connection;
use crate::store::error::StoreError;

const WRITE_INTERVAL: Duration = Duration::from_secs(1);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);
/// Bounds the time for which one statement holds SQLite's write lock.
const MAX_DELETED_RUNS: i64 = 1000;
const MAX_WRITE_ATTEMPTS: u32 = 3;

/// The values of `--run-retention-days` and `--max-runs`.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub max_age: Duration,
    /// For each schema or dataset. Named runs are counted apart, so that other requests cannot evict them.
    pub max_run_count: u32,
}

pub struct RunWriter {
    state: Arc<HistoryState>,
    retention: Retention,
    next_expiry: Instant,
    /// By subject and by whether its runs are named, the rows to write until the count is next enforced.
    remaining_writes: HashMap<(SubjectKind, String, bool), u32>,
}

impl RunWriter {
    pub(super) fn new(state: Arc<HistoryState>, retention: Retention) -> Self {
        Self { state, retention, next_expiry: Instant::now(), remaining_writes: HashMap::default() }
    }

    pub async fn run_forever(mut self) {
        loop {
            if self.state.store.is_available() && Instant::now() >= self.next_expiry {
                let is_complete = self.delete_expired_runs().await.unwrap_or(true);
                self.next_expiry =
                    Instant::now() + if is_complete { EXPIRY_INTERVAL } else { Duration::ZERO };
            }
            let _ = timeout(WRITE_INTERVAL, self.state.write_requested.notified()).await;
            self.write_queue().await;
            // Other replicas' runs become visible to small requests.
            self.state.clear_baselines();
        }
    }

    async fn write_queue(&mut self) {
        let (mut rows, waiters, revision) = {
            let mut queue = self.state.lock_queue();
            (
                queue.take_rows(get_unix_microseconds()),
                std::mem::take(&mut queue.waiters),
                queue.statistics_revision,
            )
        };
        // Replicas that lock rows in one order cannot deadlock. The sort is stable, so the newest row is first.
        rows.reverse();
        rows.sort_by(|left, right| left.key.cmp(&right.key));
        rows.dedup_by(|left, right| left.key == right.key);
        let is_written = rows.is_empty() || self.write_rows(&rows).await.is_ok();
        let is_available = self.state.store.is_available();
        // The response to a named run reports the failure, and its client can retry.
        rows.retain_mut(|row| {
            row.failed_write_count += u32::from(is_available);
            !is_written && row.kind != RunKind::Named && row.failed_write_count < MAX_WRITE_ATTEMPTS
        });
        let mut queue = self.state.lock_queue();
        queue.restore_rows(rows.into_iter());
        if is_written {
            queue.written_revision = revision;
        }
        for waiter in waiters {
            let _ = waiter.send(is_written);
        }
    }

    async fn write_rows(&mut self, rows: &[RunRow]) -> Result<(), StoreError> {
        // Counting is linear in the limit, so it is done once for each hundredth of the limit.
        let (max_run_count, mut due_groups) = (self.retention.max_run_count, Vec::new());
        for RunRow { key: (kind, name, _), kind: run_kind, .. } in rows {
            let group = (*kind, name.clone(), *run_kind == RunKind::Named);
            let remaining_count = self.remaining_writes.entry(group.clone()).or_default();
            if *remaining_count == 0 && !due_groups.contains(&group) {
                due_groups.push(group);
            }
            *remaining_count = remaining_count.checked_sub(1).unwrap_or(max_run_count / 100);
        }
        let write = |mut connection: Connection| async move {
            for row in rows {
                upsert_run(&mut connection, row).await?;
            }
            for group in &due_groups {
                delete_surplus_runs(&mut connection, group, max_run_count).await?;
            }
            Ok(connection.finish().await?)
        };
        self.state.store.database.run_transaction(write).await
    }

    /// Returns whether no expired run is left.
    async fn delete_expired_runs(&self) -> Result<bool, StoreError> {
        let min_time = get_unix_microseconds() - self.retention.max_age.as_micros() as i64;
        let delete = |mut connection: Connection| async move {
            let statement = sqlx::query(
                "DELETE FROM runs WHERE (kind, name, id) IN
                 (SELECT kind, name, id FROM runs WHERE recorded_at < $1 LIMIT $2)",
            );
            let result = statement.bind(min_time).bind(MAX_DELETED_RUNS).execute(&mut connection).await?;
            connection.finish().await?;
            Ok(result.rows_affected() < MAX_DELETED_RUNS as u64)
        };
        self.state.store.database.run_transaction(delete).await
    }
}

/// Inserts `row`, or replaces the run with its ID unless another replica has recorded a later attempt.
async fn upsert_run(connection: &mut Connection, row: &RunRow) -> Result<(), sqlx::Error> {
    let (kind, name, id) = &row.key;
    let create_query = |sql: &'static str| sqlx::query(sql).bind(kind.name()).bind(name).bind(id);
    let result = create_query(
        "INSERT INTO runs (kind, name, id, run_date, recorded_at, is_named, passed, drift_status, accepted_at, record)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         ON CONFLICT (kind, name, id) DO UPDATE SET
             run_date = excluded.run_date, recorded_at = excluded.recorded_at, is_named = excluded.is_named,
             passed = excluded.passed, drift_status = excluded.drift_status, accepted_at = excluded.accepted_at,
             record = excluded.record
         WHERE excluded.recorded_at >= runs.recorded_at",
    )
    .bind(&row.run_date)
    .bind(row.recorded_at)
    .bind(i64::from(row.kind == RunKind::Named))
    .bind(i64::from(row.passed))
    .bind(row.drift_status.map(str::to_owned))
    .bind(row.accepted_at.clone())
    .bind(&row.record)
    .execute(&mut *connection)
    .await?;
    if result.rows_affected() == 0 {
        return Ok(());
    }
    // An unnamed run has an earlier version only if a commit succeeded but was reported as failed.
    if row.kind != RunKind::Unnamed || !row.tables.is_empty() {
        create_query("DELETE FROM run_tables WHERE kind = $1 AND name = $2 AND id = $3")
            .execute(&mut *connection)
            .await?;
    }
    for table in &row.tables {
        create_query(
            "INSERT INTO run_tables
                 (kind, name, id, table_name, run_date, recorded_at, digest, anomalies, statistics, measurements)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        )
        .bind(&table.table_name)
        .bind(&row.run_date)
        .bind(row.recorded_at)
        .bind(table.digest.clone())
        .bind(&table.anomalies)
        .bind(&table.statistics)
        .bind(&table.measurements)
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

async fn delete_surplus_runs(
    connection: &mut Connection,
    (kind, name, is_named): &(SubjectKind, String, bool),
    max_run_count: u32,
) -> Result<(), sqlx::Error> {
    sqlx::query(
        "DELETE FROM runs WHERE kind = $1 AND name = $2 AND is_named = $3 AND recorded_at <= (
             SELECT recorded_at FROM runs WHERE kind = $1 AND name = $2 AND is_named = $3
             ORDER BY recorded_at DESC LIMIT 1 OFFSET $4)",
    )
    .bind(kind.name())
    .bind(name)
    .bind(i64::from(*is_named))
    .bind(i64::from(max_run_count))
    .execute(connection)
    .await
    .map(drop)
}
