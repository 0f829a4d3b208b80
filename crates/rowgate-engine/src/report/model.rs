//! The report and its summary.

use rowgate_core::finding::FindingCode;
use rowgate_core::message::Message;
use rowgate_core::schema::CheckResult;
use serde::Serialize;
use utoipa::ToSchema;

use super::excerpts::Excerpt;
use crate::context::ExecutionContext;
use crate::drift::Drift;
use crate::hint::Fix;
use crate::input::InputMetadata;
use crate::output::{Output, RowFiles};
use crate::spool::SpoolReader;
use crate::statistics::MonitoredTable;

/// Selects the rows whose results a report lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResultFilter {
    /// Every row.
    #[default]
    All,
    /// Rows with errors or warnings.
    Rejected,
    /// No row.
    None,
}

impl ResultFilter {
    /// Each filter with its parameter value.
    pub const ALL: [(&'static str, Self); 3] =
        [("all", Self::All), ("rejected", Self::Rejected), ("none", Self::None)];
}

/// Exact totals, regardless of which results the report lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Summary {
    /// Whether every gate passed.
    pub passed: bool,
    /// The number of data rows.
    pub rows: u64,
    /// The number of rows without errors.
    pub accepted: u64,
    /// The number of rows with errors.
    pub rejected: u64,
    /// The number of accepted rows that have warnings.
    pub warned: u64,
    /// The names of the gates that failed. A check is named `checks.NAME`.
    pub failed_gates: Vec<String>,
    /// The result of each check, then of each `max_failed` and `max_failed_percent`. Omitted if there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub checks: Vec<CheckResult>,
    /// The error groups, in order of first appearance.
    pub errors: Vec<FindingGroup>,
    /// The warning groups, in order of first appearance.
    pub warnings: Vec<FindingGroup>,
    /// The comparison with earlier runs. Present if a stored schema has `drift`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub drift: Option<Box<Drift>>,
}

/// All findings with one code in one column, key or rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Group)]
pub struct FindingGroup {
    pub code: FindingCode,
    /// The name of the column or key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The name of the rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// A JSON Pointer in which `*` is any list index or map key. Present if the findings have a `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "/lines/*/qty")]
    pub path: Option<String>,
    /// The number of findings.
    pub count: u64,
    /// The first row with such a finding, counted from 1.
    pub first_row: u64,
    /// The file of that row. Present in a dataset, and in a batch of several files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_file: Option<String>,
    /// The setting that would make these values valid, or the data corruption that they indicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub hint: Option<Message>,
    /// The hint's setting as a schema patch. Omitted if the hint names no single setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
}

/// The result of validating a batch. Its row results and row files are in temporary files until it is
/// converted with [`Report::into_chunks`] or [`Report::into_output_body`].
#[derive(Debug)]
pub struct Report {
    /// The totals and the finding groups.
    pub summary: Summary,
    /// How the input was read. With `inputs`, the last of them.
    pub input: InputMetadata,
    /// The files of a dataset's table, or of a batch of several files. Otherwise empty.
    pub inputs: Vec<InputReport>,
    /// At most `max_excerpts` findings with their surrounding cells, errors first.
    pub excerpts: Vec<Excerpt>,
    /// Present if the schema has `drift` and the job was asked for statistics.
    pub monitored_table: Option<Box<MonitoredTable>>,
    /// The `run` member of the serialized report, which a caller that records runs may set.
    pub run: Option<Box<RunReceipt>>,
    pub(super) context: ExecutionContext,
    /// The number of results that the report lists.
    pub(super) result_count: u64,
    pub(super) is_truncated: bool,
    /// The listed results that have findings, as runs.
    pub(super) spooled_results: SpoolReader,
    pub(super) lists: Vec<NamedVersion>,
    pub(super) output: Output,
    pub(super) files: RowFiles,
    pub(super) fails_declared_gate: bool,
}

/// One of the files of a batch.
#[derive(Clone, Debug, Serialize)]
pub struct InputReport {
    /// The name of the file or sheet.
    pub name: String,
    /// How it was read.
    pub input: InputMetadata,
    /// The number of rows in this and all earlier files.
    #[serde(skip)]
    pub(super) row_count: u64,
    /// The number of listed results of this and all earlier files.
    #[serde(skip)]
    pub(super) result_count: u64,
}

/// The version of a schema or list that a batch was validated against.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct NamedVersion {
    /// The name in the registry.
    pub name: String,
    /// The version number, from 1.
    pub version: i64,
}

/// Whether a validation is in the run history.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RunReceipt {
    /// The ID of the run. Null if an unnamed run was not recorded.
    pub id: Option<String>,
    /// False if the database is unavailable. A named run is durable if this is true.
    pub recorded: bool,
}
