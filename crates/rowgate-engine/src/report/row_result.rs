//! The result of one row, as a value.

use rowgate_core::finding::{Finding, FindingCode, FindingTarget};
use rowgate_core::schema::Schema;
use serde::Serialize;
use utoipa::ToSchema;

use crate::validate::{RootCause, get_target_name};

/// A row is rejected if it has an error. Warnings do not reject it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = Status)]
pub enum RowStatus {
    Accepted,
    Rejected,
}

/// The validation result of one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct RowResult {
    /// Counts data rows from 1.
    pub row: u64,
    pub status: RowStatus,
    /// The physical line where the row starts. Present for rows with findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = u64, required = false)]
    pub line: Option<u64>,
    /// The primary key's cells by column name, except sensitive ones. Present for rows with findings.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    #[schema(value_type = Object, required = false)]
    pub key: serde_json::Map<String, serde_json::Value>,
    /// The findings that reject the row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub errors: Vec<RowFinding>,
    /// The findings that do not reject the row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub warnings: Vec<RowFinding>,
    /// Present for a row of a dataset that has `parent_rejected` or `child_rejected`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = RootCause, required = false)]
    pub root_cause: Option<Box<RootCause>>,
}

/// One error or warning of a row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct RowFinding {
    pub code: FindingCode,
    /// The name of the column or key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The name of the rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// A JSON Pointer to the value in its row. Present for a nested column, and for a column with a `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "/lines/1/qty")]
    pub path: Option<String>,
    /// Truncated if long, and omitted if sensitive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// What was expected and what was found.
    pub message: String,
}

impl RowResult {
    /// Returns the result of a row without findings.
    pub(super) fn new_clean(row: u64) -> Self {
        let (key, errors, warnings) = Default::default();
        Self { row, status: RowStatus::Accepted, line: None, key, errors, warnings, root_cause: None }
    }
}

impl RowFinding {
    pub(super) fn from_finding(schema: &Schema, finding: &Finding) -> Self {
        let (column, rule) = get_column_and_rule(schema, &finding.target);
        let (code, message) = (finding.violation.code, finding.violation.message.clone());
        let path = finding.path.as_ref().map(|path| path.pointer.clone());
        Self { code, column, rule, path, value: finding.value.clone(), message }
    }
}

/// Returns the name of `target` as the report's `column` and `rule` fields, of which at most one is set.
pub(super) fn get_column_and_rule(
    schema: &Schema,
    target: &FindingTarget,
) -> (Option<String>, Option<String>) {
    let name = get_target_name(schema, target).map(str::to_owned);
    if matches!(target, FindingTarget::Rule(_)) { (None, name) } else { (name, None) }
}
