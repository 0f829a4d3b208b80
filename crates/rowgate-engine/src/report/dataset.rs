//! The report and the outputs of a dataset.

use std::iter;
use std::sync::Arc;

use rowgate_core::schema::{CheckResult, Dataset};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::archive::{ChunkStream, stream_zip_archive};
use super::chunks::write_open_object;
use super::model::RunReceipt;
use super::model::{NamedVersion, Report, Summary};
use super::output_body::{OutputBody, WithholdingReason};
use crate::context::ExecutionContext;
use crate::drift::{Drift, DriftStatus};
use crate::input::Format;
use crate::output::{Output, RowFile, RowFileKind};

const MAX_LISTED_LINES: usize = 100;

/// The totals of all tables.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct DatasetSummary {
    /// Whether every table and every check passed, and every line has a table.
    pub passed: bool,
    /// The number of data rows.
    pub rows: u64,
    /// The number of rows without errors.
    pub accepted: u64,
    /// The number of rows with errors.
    pub rejected: u64,
    /// The number of accepted rows that have warnings.
    pub warned: u64,
    /// `TABLE.GATE` for a table's gate, `checks.NAME`, `expect_rows` and `unmatched_lines`.
    pub failed_gates: Vec<String>,
    /// The result of each of the dataset's checks.
    pub checks: Vec<CheckResult>,
    /// The lines that no `record_pattern` matches, by file. Omitted if there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub unmatched_lines: Vec<UnmatchedLines>,
    /// The comparison with earlier runs, over all tables of a stored dataset whose schemas have `drift`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub drift: Option<Drift>,
}

/// The lines of one file that no table takes.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct UnmatchedLines {
    /// The name of the file.
    pub file: String,
    /// The number of such lines.
    pub count: u64,
    /// The numbers of the first 100.
    pub lines: Vec<u64>,
}

impl UnmatchedLines {
    pub(crate) fn new(file: &str) -> Self {
        Self { file: file.to_owned(), count: 0, lines: Vec::new() }
    }

    pub(crate) fn add_line(&mut self, line: u64) {
        self.count += 1;
        self.lines.extend((self.lines.len() < MAX_LISTED_LINES).then_some(line));
    }
}

/// The result of validating a load.
#[derive(Debug)]
pub struct DatasetReport {
    /// The dataset that the load was validated against.
    pub dataset: Arc<Dataset>,
    /// The totals and the checks.
    pub summary: DatasetSummary,
    /// The report of each of the dataset's tables. `None` for an optional table that has no file.
    pub tables: Vec<Option<Report>>,
    /// Messages about the load as a whole.
    pub notices: Vec<String>,
    /// The accepted and the rejected rows of all tables, if they were requested as one workbook.
    pub workbooks: [Option<RowFile>; 2],
    /// The `run` member of the serialized report, which a caller that records runs may set.
    pub run: Option<RunReceipt>,
    context: ExecutionContext,
    output: Output,
}

impl DatasetReport {
    pub(crate) fn new(
        context: &ExecutionContext,
        dataset: &Arc<Dataset>,
        output: Output,
        tables: Vec<Option<Report>>,
        unmatched_lines: Vec<UnmatchedLines>,
    ) -> Self {
        let mut summary = DatasetSummary { unmatched_lines, ..DatasetSummary::default() };
        for (table, report) in dataset.tables.iter().zip(&tables) {
            let Some(Report { summary: table_summary, .. }) = report else { continue };
            summary.rows += table_summary.rows;
            summary.accepted += table_summary.accepted;
            summary.rejected += table_summary.rejected;
            summary.warned += table_summary.warned;
            summary
                .failed_gates
                .extend(table_summary.failed_gates.iter().map(|gate| format!("{}.{gate}", table.name)));
        }
        let (dataset, context) = (Arc::clone(dataset), context.clone());
        Self {
            dataset,
            summary,
            tables,
            notices: Vec::new(),
            workbooks: [None, None],
            run: None,
            context,
            output,
        }
    }

    /// Adds the gates of the whole load to those of its tables.
    pub(crate) fn apply_gates(&mut self, checks: Vec<CheckResult>, expect_rows: Option<u64>) {
        let summary = &mut self.summary;
        let gates = [
            ("expect_rows", expect_rows.is_some_and(|expected| expected != summary.rows)),
            ("unmatched_lines", !summary.unmatched_lines.is_empty()),
        ];
        summary.failed_gates.extend(gates.into_iter().filter(|gate| gate.1).map(|gate| gate.0.to_owned()));
        summary.failed_gates.extend(checks.iter().filter_map(CheckResult::get_failed_gate));
        (summary.passed, summary.checks) = (summary.failed_gates.is_empty(), checks);
    }

    /// Like [`Report::set_drift`], for the table named `table_name`.
    pub fn set_drift(&mut self, table_name: &str, drift: Drift, is_gate: bool) {
        let index = self.dataset.tables.iter().position(|table| table.name == table_name);
        if let Some(report) = index.and_then(|index| self.tables[index].as_mut()) {
            report.set_drift(drift.clone(), is_gate);
        }
        if is_gate && drift.status == DriftStatus::Anomalous {
            self.summary.failed_gates.push(format!("{table_name}.drift"));
            self.summary.passed = false;
        }
        self.summary.drift = self.summary.drift.take().into_iter().chain([drift]).reduce(Drift::merge);
    }

    /// Returns why the load's accepted rows must not be loaded, or `None` if they may be. A failed gate of one
    /// table withholds all, because the others may reference its rows.
    pub fn get_withholding_reason(&self) -> Option<WithholdingReason> {
        let reports = || self.tables.iter().flatten();
        let table_gate_count: usize = reports().map(|report| report.summary.failed_gates.len()).sum();
        if self.summary.failed_gates.len() > table_gate_count
            || reports().any(|report| report.get_withholding_reason() == Some(WithholdingReason::FailedGate))
        {
            return Some(WithholdingReason::FailedGate);
        }
        (self.summary.rows > 0 && self.summary.accepted == 0).then_some(WithholdingReason::NoAcceptedRow)
    }

    /// Whether [`Self::into_output_body`] returns the report instead of the requested accepted rows.
    pub fn is_output_withheld(&self) -> bool {
        self.get_withholding_reason().is_some_and(|reason| reason.withholds(self.output))
    }

    /// Moves the row files of one kind out of the report, in load order, each with a file name after its table.
    /// The caller must check [`Self::get_withholding_reason`] before it loads the accepted rows.
    pub fn take_files(&mut self, kind: RowFileKind) -> Vec<(String, RowFile)> {
        let take_file = |&index: &usize| {
            let files = &mut self.tables[index].as_mut()?.files;
            let file =
                if kind == RowFileKind::Accepted { files.accepted.take() } else { files.rejected.take() }?;
            Some((format!("{}.{}", self.dataset.tables[index].name, file.format.name()), file))
        };
        self.dataset.load_order.iter().filter_map(take_file).collect()
    }

    /// Serializes the report as JSON. `name` is the value of its `dataset` member, if it has one.
    pub fn into_chunks(self, name: Option<NamedVersion>) -> ChunkStream {
        let Self { dataset, summary, tables, notices, run, .. } = self;
        let to_named_version = |(name, version)| NamedVersion { name, version };
        let mut overview = json!({
            "dataset": name,
            "run": run,
            "lists": Vec::from_iter(dataset.collect_list_versions().into_iter().map(to_named_version)),
            "summary": summary,
            "notices": notices,
            "load_order": Vec::from_iter(dataset.load_order.iter().map(|&index| &dataset.tables[index].name)),
        });
        if let Some(members) = overview.as_object_mut() {
            members.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
        }
        let mut prefix = Vec::new();
        write_open_object(&overview, "tables", &mut prefix);
        let table_chunks = tables.into_iter().enumerate().flat_map(move |(index, report)| {
            let table = &dataset.tables[index];
            let mut members =
                json!({"name": table.name, "schema": table.schema_version.clone().map(to_named_version)});
            let chunks: ChunkStream = match report {
                Some(report) => Box::new(report.into_file_chunks(members)),
                None => {
                    members["summary"] = json!(Summary { passed: true, ..Summary::default() });
                    members["files"] = json!([]);
                    Box::new(iter::once(Ok(members.to_string().into_bytes())))
                }
            };
            (index > 0).then(|| Ok(b",".to_vec())).into_iter().chain(chunks)
        });
        Box::new(iter::once(Ok(prefix)).chain(table_chunks).chain([Ok(b"]}\n".to_vec())]))
    }

    /// Returns the requested output: the report, a workbook, or a zip of `accepted/TABLE.EXTENSION`,
    /// `rejected/TABLE.EXTENSION` and, with accepted rows, `report.json`.
    pub fn into_output_body(mut self, name: Option<NamedVersion>) -> OutputBody {
        let (file_stem, workbook) = match self.output {
            _ if self.is_output_withheld() => return self.into_report_body(name),
            Output::Report => return self.into_report_body(name),
            Output::Accepted => ("accepted", self.workbooks[0].take()),
            Output::Rejected => ("rejected", self.workbooks[1].take()),
            Output::Split => ("split", None),
        };
        if let Some(workbook) = workbook {
            return OutputBody::from_row_file(file_stem, workbook);
        }
        let entries = [RowFileKind::Accepted, RowFileKind::Rejected].into_iter().flat_map(|kind| {
            self.take_files(kind)
                .into_iter()
                .map(move |(name, file)| (format!("{}/{name}", kind.name()), file.bytes))
        });
        let (entries, context) = (entries.collect(), self.context.clone());
        // Without the report, a zip of rejected rows can be corrected and sent again.
        let report = (self.output != Output::Rejected).then(|| self.into_chunks(name));
        OutputBody::from_zip_archive(file_stem, stream_zip_archive(context, entries, report))
    }

    fn into_report_body(self, name: Option<NamedVersion>) -> OutputBody {
        OutputBody {
            media_type: Format::Json.media_type(),
            charset: None,
            file_name: None,
            is_in_memory: self.tables.iter().flatten().all(|report| report.spooled_results.is_in_memory()),
            is_small: false,
            chunks: self.into_chunks(name),
        }
    }
}
