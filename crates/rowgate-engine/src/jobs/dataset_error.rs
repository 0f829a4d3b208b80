//! The errors of a load whose files do not fit its dataset.

use rowgate_core::error::{ErrorCode, TypedError};
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::Message;

use crate::input::Format;

const MAX_LISTED_NAMES: usize = 20;

/// The files of a load do not fit the tables of its dataset.
#[derive(Debug)]
pub enum DatasetError {
    /// At least one of the lists has a name.
    FileMismatch {
        /// The required tables that have no file.
        missing_tables: Vec<String>,
        /// The files and sheets that no table takes.
        unmatched_files: Vec<String>,
    },
    /// Several tables take one file, and not all have a `record_pattern`.
    AmbiguousFile { file: String, tables: Vec<String> },
    /// A table with a `record_pattern` takes a file that has no lines of records.
    RecordsNotInText { format: Format },
}

impl TypedError for DatasetError {
    fn get_code(&self) -> ErrorCode {
        ErrorCode::FileMismatch
    }

    fn to_message(&self) -> Message {
        match self {
            Self::FileMismatch { missing_tables, unmatched_files } => {
                let missing = (!missing_tables.is_empty()).then(|| {
                    format!("no file or sheet matches the {}", format_names("required table", missing_tables))
                });
                let unmatched = (!unmatched_files.is_empty()).then(|| {
                    format!(
                        "no table takes the {}; rename it after its table, or add it to `files` or `ignore_files`",
                        format_names("file", unmatched_files)
                    )
                });
                Vec::from_iter(missing.into_iter().chain(unmatched)).join("; ").into()
            }
            Self::AmbiguousFile { file, tables } => message!(
                "the file ",
                quote_value(file),
                " matches the ",
                format_names("table", tables),
                "; narrow their `files`, or give each a `record_pattern`"
            ),
            Self::RecordsNotInText { format } => {
                message!("`record_pattern` needs delimited or fixed-width text, got ", format.name())
            }
        }
    }
}

/// Formats `names` after `noun`, as in `tables "a", "b"`.
fn format_names(noun: &str, names: &[String]) -> String {
    let listed = Vec::from_iter(names.iter().take(MAX_LISTED_NAMES).map(|name| quote_value(name))).join(", ");
    match names.len() {
        1 => format!("{noun} {listed}"),
        count if count <= MAX_LISTED_NAMES => format!("{noun}s {listed}"),
        count => format!("{noun}s {listed} and {} more", count - MAX_LISTED_NAMES),
    }
}
