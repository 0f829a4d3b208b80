//! A run as it is stored and served. It holds counts and names from the schema, and never a row value.

use rowgate_core::error::ErrorCode;
use rowgate_core::finding::FindingCode;
use rowgate_core::schema::{CheckResult, CheckSeverity};
use rowgate_engine::{Drift, FindingGroup, Measurement, Statistics, Summary};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The maximum number of error groups in a run, and of warning groups.
const MAX_GROUPS: usize = 1000;

/// What a run was validated against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SubjectKind {
    Schema,
    Dataset,
}

impl SubjectKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Schema => "schema",
            Self::Dataset => "dataset",
        }
    }
}

/// The stored schema or dataset that runs belong to.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub kind: SubjectKind,
    pub name: &'a str,
}

/// How a run got its ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// The request had `run`.
    Named,
    #[default]
    Unnamed,
    /// The sum of one minute's small, unnamed requests.
    Sum,
}

/// One validation against a stored schema or dataset, or the sum of one minute's small requests.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Run {
    #[schema(example = "2026-03-01")]
    pub id: String,
    pub kind: RunKind,
    /// When the validation ended. For a sum, when the first did.
    #[schema(format = DateTime, example = "2026-03-01T09:30:00.000Z")]
    pub time: String,
    /// The logical date.
    #[schema(format = Date, example = "2026-03-01")]
    pub run_date: String,
    /// The version of the schema or dataset.
    pub version: i64,
    /// For a sum, whether every request passed.
    pub passed: bool,
    /// The code of the error with which the input was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<ErrorCode>)]
    pub error: Option<String>,
    /// 1, except in a sum.
    pub requests: u64,
    /// The number of requests that did not pass.
    pub failed_requests: u64,
    pub rows: u64,
    pub accepted: u64,
    pub rejected: u64,
    pub warned: u64,
    pub failed_gates: Vec<String>,
    pub errors: Vec<RunGroup>,
    pub warnings: Vec<RunGroup>,
    pub checks: Vec<RunCheck>,
    /// The counts of each table, for a dataset.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<RunTable>,
    /// The size of the request body, as it was sent.
    pub bytes: u64,
    pub duration_ms: f64,
    /// The `X-Request-Id`. Null for a sum of several requests.
    pub request_id: Option<String>,
    /// Present if a schema has `drift`. A sum has that of its first anomalous request, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<Drift>,
    /// When the anomalies were accepted as the new normal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(format = DateTime)]
    pub accepted_at: Option<String>,
    /// For a schema with `drift`. Only the route of one run includes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Box<Statistics>>,
    /// Each metric with its expected range. A page of runs has only those that `metric` selects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Vec<Measurement>>,
}

/// The number of findings with one code in one column, key or rule.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RunGroup {
    #[schema(value_type = FindingCode)]
    pub code: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// A JSON Pointer in which `*` is any list index or map key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub count: u64,
    /// The first row with such a finding, in the first request that had one.
    pub first_row: u64,
}

/// The verdict of a check, without the values that it compared.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RunCheck {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    pub passed: bool,
    #[schema(value_type = CheckSeverity)]
    pub severity: String,
}

/// One table in a run of a dataset.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RunTable {
    pub name: String,
    pub rows: u64,
    pub accepted: u64,
    pub rejected: u64,
    pub warned: u64,
    /// If its schema has `drift`. Only the route of one run includes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Box<Statistics>>,
}

impl Run {
    /// Adds the counts, the finding groups and the checks of the whole input, or of the dataset's `table`.
    pub fn add_summary(&mut self, table: Option<&str>, summary: &Summary) {
        let &Summary { rows, accepted, rejected, warned, .. } = summary;
        self.add_counts([rows, accepted, rejected, warned]);
        for (groups, added_groups) in
            [(&mut self.errors, &summary.errors), (&mut self.warnings, &summary.warnings)]
        {
            merge_groups(groups, added_groups.iter().map(|group| RunGroup::new(table, group)));
        }
        self.add_checks(table, &summary.checks);
        let create_table = |name: &str| RunTable {
            name: name.to_owned(),
            rows,
            accepted,
            rejected,
            warned,
            statistics: None,
        };
        self.tables.extend(table.map(create_table));
    }

    pub fn add_checks(&mut self, table: Option<&str>, results: &[CheckResult]) {
        self.checks.extend(results.iter().map(|result| RunCheck {
            name: result.name.clone(),
            table: table.map(str::to_owned),
            passed: result.passed,
            severity: if result.severity == CheckSeverity::Error { "error" } else { "warning" }.to_owned(),
        }));
    }

    fn add_counts(&mut self, [rows, accepted, rejected, warned]: [u64; 4]) {
        self.rows += rows;
        self.accepted += accepted;
        self.rejected += rejected;
        self.warned += warned;
    }

    /// Adds another request of the same version to a sum.
    pub(super) fn add_request(&mut self, other: Self) {
        self.passed &= other.passed;
        self.requests += other.requests;
        self.failed_requests += other.failed_requests;
        self.add_counts([other.rows, other.accepted, other.rejected, other.warned]);
        self.bytes += other.bytes;
        self.duration_ms += other.duration_ms;
        self.request_id = None;
        for gate in other.failed_gates {
            if !self.failed_gates.contains(&gate) {
                self.failed_gates.push(gate);
            }
        }
        merge_groups(&mut self.errors, other.errors);
        merge_groups(&mut self.warnings, other.warnings);
        for (index, check) in other.checks.into_iter().enumerate() {
            // The index is the same unless an optional table was omitted.
            let is_match = |sum: &RunCheck| (&sum.name, &sum.table) == (&check.name, &check.table);
            let index = self.checks.get(index).filter(|sum| is_match(sum)).map(|_| index);
            match index.or_else(|| self.checks.iter().position(is_match)) {
                Some(index) => self.checks[index].passed &= check.passed,
                None => self.checks.push(check),
            }
        }
        for (sum, table) in self.tables.iter_mut().zip(other.tables) {
            sum.rows += table.rows;
            sum.accepted += table.accepted;
            sum.rejected += table.rejected;
            sum.warned += table.warned;
        }
        if self.drift.as_ref().is_none_or(|drift| drift.anomalies.is_empty()) {
            self.drift = other.drift.or(self.drift.take());
        }
    }
}

impl RunGroup {
    /// Omits the hint, which may quote a value, and the name of an unknown JSON key, which may be one.
    fn new(table: Option<&str>, group: &FindingGroup) -> Self {
        let is_unknown_key = group.code == FindingCode::UnknownColumn && group.path.is_none();
        Self {
            code: group.code.to_string(),
            table: table.map(str::to_owned),
            column: group.column.clone().filter(|_| !is_unknown_key),
            rule: group.rule.clone(),
            path: group.path.clone(),
            count: group.count,
            first_row: group.first_row,
        }
    }

    fn get_key(&self) -> (&str, [&Option<String>; 4]) {
        (&self.code, [&self.column, &self.table, &self.rule, &self.path])
    }
}

fn merge_groups(groups: &mut Vec<RunGroup>, added_groups: impl IntoIterator<Item = RunGroup>) {
    for added in added_groups.into_iter().take(MAX_GROUPS) {
        match groups.iter().position(|group| group.get_key() == added.get_key()) {
            Some(index) => groups[index].count += added.count,
            None if groups.len() < MAX_GROUPS => groups.push(added),
            None => {}
        }
    }
}
