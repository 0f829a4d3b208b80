//! The error from which the rejection of other rows follows.

use std::fmt;
use std::sync::Arc;

use rowgate_core::finding::FindingCode;
use serde::Serialize;
use utoipa::ToSchema;

/// The row whose own error led, through foreign keys, to the rejection of another row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct RootCause {
    /// The name of its table.
    pub table: String,
    /// The name of its file.
    pub file: String,
    /// Counts the data rows of the file from 1.
    pub row: u64,
    /// The physical line where the row starts.
    pub line: u64,
    /// The code of its first error.
    pub code: FindingCode,
    /// The name of that error's column or key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The name of that error's rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

/// A compact [`RootCause`], since a load may have millions.
#[derive(Clone, Debug)]
pub struct CauseReference {
    /// Shared by the causes that differ only in their row and line.
    pub(super) template: Arc<RootCause>,
    pub(super) row: u64,
    pub(super) line: u64,
}

impl CauseReference {
    pub fn to_root_cause(&self) -> RootCause {
        RootCause { row: self.row, line: self.line, ..RootCause::clone(&self.template) }
    }
}

/// Formats the cause as in "orders.csv, line 7 (wrong_type in amount)". It has no value of a row.
impl fmt::Display for CauseReference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RootCause { file, code, column, rule, .. } = &*self.template;
        write!(formatter, "{file}, line {} ({code}", self.line)?;
        match column.as_ref().or(rule.as_ref()) {
            Some(name) => write!(formatter, " in {name})"),
            None => formatter.write_str(")"),
        }
    }
}
