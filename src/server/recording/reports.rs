//! What recording needs from the report of a schema or of a dataset.

use rowgate_core::schema::Table;
use rowgate_engine::{DatasetReport, Drift, MonitoredTable, Report, RunReceipt, Statistics, Summary};

use crate::store::Run;

pub trait RecordedReport {
    /// Returns a run with the verdict, the counts, the finding groups and the checks.
    fn to_run(&self) -> Run;

    /// Removes the statistics of each table whose schema has `drift`. A table has a name only in a dataset.
    fn take_monitored_tables(&mut self) -> Vec<(Option<String>, Box<MonitoredTable>)>;

    /// With `is_gate`, an anomaly fails the batch.
    fn apply_drift(&mut self, table_name: Option<&str>, drift: Drift, is_gate: bool);

    fn add_notice(&mut self, notice: &'static str);

    fn set_receipt(&mut self, receipt: RunReceipt);
}

impl RecordedReport for Report {
    fn to_run(&self) -> Run {
        let (passed, failed_gates) = (self.summary.passed, self.summary.failed_gates.clone());
        let mut run = Run { passed, failed_gates, ..Run::default() };
        run.add_summary(None, &self.summary);
        run
    }

    fn take_monitored_tables(&mut self) -> Vec<(Option<String>, Box<MonitoredTable>)> {
        Vec::from_iter(self.monitored_table.take().map(|table| (None, table)))
    }

    fn apply_drift(&mut self, _: Option<&str>, drift: Drift, is_gate: bool) {
        self.set_drift(drift, is_gate);
    }

    fn add_notice(&mut self, notice: &'static str) {
        self.input.notices.push(notice.into());
    }

    fn set_receipt(&mut self, receipt: RunReceipt) {
        self.run = Some(Box::new(receipt));
    }
}

impl RecordedReport for DatasetReport {
    fn to_run(&self) -> Run {
        let (passed, failed_gates) = (self.summary.passed, self.summary.failed_gates.clone());
        let mut run = Run { passed, failed_gates, ..Run::default() };
        run.add_checks(None, &self.summary.checks);
        // Each table has an entry, so the runs of one version have the same tables.
        let empty_summary = Summary::default();
        for (table, report) in self.dataset.tables.iter().zip(&self.tables) {
            run.add_summary(
                Some(&table.name),
                report.as_ref().map_or(&empty_summary, |report| &report.summary),
            );
        }
        run
    }

    fn take_monitored_tables(&mut self) -> Vec<(Option<String>, Box<MonitoredTable>)> {
        let take_table = |(table, report): (&Table, &mut Option<Report>)| {
            let monitored_table = match report {
                Some(report) => report.monitored_table.take()?,
                // An optional table without a file is compared as an empty one.
                None => Box::new(MonitoredTable {
                    settings: table.schema.drift.clone()?,
                    statistics: Statistics::default(),
                }),
            };
            Some((Some(table.name.clone()), monitored_table))
        };
        self.dataset.tables.iter().zip(&mut self.tables).filter_map(take_table).collect()
    }

    fn apply_drift(&mut self, table_name: Option<&str>, drift: Drift, is_gate: bool) {
        self.set_drift(table_name.unwrap_or_default(), drift, is_gate);
    }

    fn add_notice(&mut self, notice: &'static str) {
        self.notices.push(notice.to_owned());
    }

    fn set_receipt(&mut self, receipt: RunReceipt) {
        self.run = Some(receipt);
    }
}
