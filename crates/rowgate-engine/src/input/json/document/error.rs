//! The errors for well-formed JSON in which the rows cannot be located.

use rowgate_core::error::{ErrorCode, TypedError};
use rowgate_core::finding::{quote_value, truncate_value};
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::RecordsPath;

#[derive(Debug)]
pub enum RecordsPathError {
    /// The document that has been read up to `line` has no value at `path`.
    NotFound { path: RecordsPath, line: u64, suggestion: Option<RecordsPath> },
    /// The objects of two arrays match the schema.
    SeveralArrays { path: RecordsPath, other_path: RecordsPath },
    /// Both the top-level object and the objects at `path` match the schema.
    RowOrEnvelope { path: RecordsPath },
}

pub fn quote_path(path: &RecordsPath) -> String {
    quote_value(&path.to_string())
}

impl TypedError for RecordsPathError {
    fn get_code(&self) -> ErrorCode {
        ErrorCode::MalformedBody
    }

    fn to_message(&self) -> Message {
        let format_setting =
            |path: &RecordsPath| Parameter::RecordsPath.with_value(truncate_value(&path.to_string()));
        match self {
            Self::NotFound { path, line, suggestion } => message!(
                "expected rows at ",
                format_setting(path),
                ", but the JSON document at line {line} has no such value",
                suggestion
                    .as_ref()
                    .map(|path| format!("; it has an array of objects at {}", quote_path(path)))
            ),
            Self::SeveralArrays { path, other_path } => message!(
                "the objects of two arrays match the schema; select the rows with ",
                format_setting(path),
                " or ",
                format_setting(other_path)
            ),
            Self::RowOrEnvelope { path } => message!(
                "the top-level object and the objects of an array in it both match the schema; set ",
                format_setting(path),
                " to validate the array, or an empty ",
                Parameter::RecordsPath,
                " to validate the object as one row"
            ),
        }
    }
}
