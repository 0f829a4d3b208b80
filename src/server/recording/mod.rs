//! Turns a validation against a stored schema or dataset into a run: compares it with its baseline, and records it.

mod parameters;
mod reports;

use std::time::Instant;

use chrono::Utc;
use rowgate_core::error::{Error, ErrorCode};
use rowgate_engine::{Drift, DriftStatus, MonitoredTable, RunReceipt};

pub use self::parameters::RunParameters;
use self::reports::RecordedReport;
use super::request::RequestScope;
use super::state::SharedState;
use crate::store::{
    DriftRequest, Grouping, NewRun, Recording, Run, RunKind, StoreError, Subject, TableRow, TableVerdict,
};

/// An unnamed request with fewer rows is added to the sum of its minute.
const MIN_SEPARATE_ROWS: u64 = 100;

/// The request that a run describes. Create it before the body is read.
pub struct RunRecorder<'a> {
    state: SharedState,
    scope: &'a RequestScope,
    subject: Subject<'a>,
    version: i64,
    parameters: RunParameters,
    start_time: Instant,
}

/// The parts of a run that come from drift detection.
#[derive(Default)]
struct DriftRecord {
    drift: Option<Drift>,
    accepted_at: Option<String>,
    tables: Vec<TableRow>,
}

impl<'a> RunRecorder<'a> {
    pub fn new(
        state: SharedState,
        scope: &'a RequestScope,
        subject: Subject<'a>,
        version: i64,
        parameters: RunParameters,
    ) -> Self {
        Self { state, scope, subject, version, parameters, start_time: Instant::now() }
    }

    /// Adds the drift verdict and the run's receipt to a report, and records the run. An input that was refused
    /// is recorded too. A database outage is reported, and is no error.
    pub async fn record_result(
        &self,
        result: &mut Result<impl RecordedReport + Send, Error>,
    ) -> Result<(), Error> {
        let (run, tables) = match result {
            Ok(report) => {
                let tables = report.take_monitored_tables();
                // Boxed, so that the futures of other requests stay small.
                let DriftRecord { drift, accepted_at, tables } = match tables.is_empty() {
                    true => DriftRecord::default(),
                    false => Box::pin(self.check_drift(report, tables)).await?,
                };
                (Run { drift, accepted_at, ..report.to_run() }, tables)
            }
            Err(error) if is_caused_by_input(error.get_code()) => {
                (Run { error: Some(error.get_code().to_string()), ..Run::default() }, Vec::new())
            }
            Err(_) => return Ok(()),
        };
        if !self.parameters.must_record {
            return Ok(());
        }
        let (id, recorded) = match self.add_run(run, tables) {
            Recording::Queued { id: None } => return Ok(()),
            Recording::Queued { id } => (id, true),
            Recording::Pending(write) => {
                (self.parameters.id.clone(), Box::pin(write.wait_for_commit()).await)
            }
            Recording::Failed => (self.parameters.id.clone(), false),
        };
        if !recorded {
            self.state.metrics.record_lost_run();
        }
        match result {
            Ok(report) => report.set_receipt(RunReceipt { id, recorded }),
            Err(error) if !recorded => *error = error.clone().with_hint("the run was not recorded"),
            Err(_) => {}
        }
        Ok(())
    }

    fn add_run(&self, mut run: Run, tables: Vec<TableRow>) -> Recording {
        let grouping = match () {
            () if run.error.is_none() && self.is_summed(run.rows) => Grouping::Summed,
            () if self.is_identified() || !tables.is_empty() => Grouping::Separate,
            () => Grouping::SummedWhenFrequent,
        };
        if let Some(id) = &self.parameters.id {
            (run.id, run.kind) = (id.clone(), RunKind::Named);
        }
        if let Some(date) = self.parameters.date {
            run.run_date = date.to_string();
        }
        (run.version, run.requests, run.failed_requests) = (self.version, 1, u64::from(!run.passed));
        run.bytes = self.scope.body.count_bytes();
        run.duration_ms = self.start_time.elapsed().as_micros() as f64 / 1e3;
        let (subject, request_id) = (self.subject, self.scope.get_request_id());
        self.state.history.add_run(NewRun { subject, run, request_id, tables, grouping })
    }

    fn is_identified(&self) -> bool {
        self.parameters.id.is_some() || self.parameters.date.is_some()
    }

    fn is_summed(&self, row_count: u64) -> bool {
        row_count < MIN_SEPARATE_ROWS && !self.is_identified()
    }

    async fn check_drift(
        &self,
        report: &mut (impl RecordedReport + Send),
        tables: Vec<(Option<String>, Box<MonitoredTable>)>,
    ) -> Result<DriftRecord, Error> {
        let (verdicts, accepted_at) = match self.compare_tables(tables).await {
            Err(StoreError::DatabaseUnavailable) => {
                report.add_notice("drift was not checked, because the database is unavailable");
                return Ok(DriftRecord::default());
            }
            result => result?,
        };
        let mut record = DriftRecord { accepted_at, ..DriftRecord::default() };
        for TableVerdict { table_name, table, mut drift, row } in verdicts {
            record.drift = record.drift.into_iter().chain([drift.clone()]).reduce(Drift::merge);
            record.tables.push(row);
            // The retry of an accepted run passes the gate. Its record keeps the anomalies that were accepted.
            if record.accepted_at.is_some() && drift.status == DriftStatus::Anomalous {
                (drift.status, drift.anomalies) = (DriftStatus::Normal, Vec::new());
            }
            if self.parameters.must_record {
                self.state.metrics.record_drift(self.subject, table_name.as_deref(), &drift);
            }
            drift.reveal_column_names(&table.statistics);
            report.apply_drift(table_name.as_deref(), drift, table.settings.is_gate);
        }
        Ok(record)
    }

    /// Also returns when an earlier attempt with the same input was accepted as normal, if it was.
    async fn compare_tables(
        &self,
        tables: Vec<(Option<String>, Box<MonitoredTable>)>,
    ) -> Result<(Vec<TableVerdict>, Option<String>), StoreError> {
        let (history, context, subject) = (&self.state.history, &self.scope.context, self.subject);
        let request = DriftRequest {
            subject,
            date: self.parameters.date.unwrap_or_else(|| Utc::now().date_naive()),
            run_id: self.parameters.id.as_deref(),
            allows_cached_baseline: self
                .is_summed(tables.iter().map(|(_, table)| table.statistics.rows).sum()),
        };
        let mut verdicts = Vec::new();
        for (table_name, table) in tables {
            verdicts.push(history.compare_table(context, request, table_name, table).await?);
        }
        let is_anomalous = verdicts.iter().any(|verdict| verdict.drift.status == DriftStatus::Anomalous);
        let accepted_at = match request.run_id {
            Some(id) if is_anomalous => history.find_acceptance(context, subject, id, &verdicts).await?,
            _ => None,
        };
        Ok((verdicts, accepted_at))
    }
}

/// Whether an error with `code` is a verdict on the input, and not on the parameters or on the server's state.
fn is_caused_by_input(code: ErrorCode) -> bool {
    use ErrorCode::{
        EmptyBody, FileMismatch, HeaderMismatch, LimitExceeded, MalformedBody, RequestTimeout,
        UnsupportedFormat,
    };
    matches!(
        code,
        HeaderMismatch
            | FileMismatch
            | EmptyBody
            | MalformedBody
            | UnsupportedFormat
            | LimitExceeded
            | RequestTimeout
    )
}
