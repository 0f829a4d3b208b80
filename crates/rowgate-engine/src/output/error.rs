//! The errors of writing row files.

use rowgate_core::error::{Error, ErrorCode, Limit, TypedError};
use rowgate_core::finding::{format_thousands, quote_value};
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};

use super::format::OutputFormat;
use super::options::RowFileKind;
use crate::context::map_temp_file_error;
use crate::input::Format;

/// The reason why the requested row files cannot be written.
#[derive(Debug)]
pub enum OutputError {
    /// The original rows were requested, but the rows of `input_format` are not text.
    OriginalRowsUnavailable { input_format: Format },
    /// The original rows of several files were requested, but the files have different layouts.
    OriginalRowsDiffer,
    /// Only some files of a table have the column `name`, which may be absent but not null.
    ColumnPartlyAbsent { name: String },
    /// The Cargo feature for `format` is disabled.
    FormatNotBuilt { format: OutputFormat },
    /// The schema column `name` has the name of an error column, and the format needs unique names.
    ReservedColumnName { name: String },
    /// The JSON rows have more distinct keys than a table may have columns.
    TooManyKeys { file_kind: RowFileKind, max_columns: usize },
    /// The rows exceed a limit of the xlsx format.
    ExceedsXlsxLimit(XlsxLimit),
    /// An accepted value does not match the Parquet or Arrow type of its column.
    TypeMismatch,
    /// The xlsx, Parquet or Arrow library failed.
    EncoderFailed,
}

/// A limit of the xlsx format.
#[derive(Debug)]
pub enum XlsxLimit {
    /// The file has more than `max_rows` rows below its header.
    Rows { file_kind: RowFileKind, max_rows: usize },
    /// The file has more than `max_columns` columns.
    Columns { file_kind: RowFileKind, max_columns: usize },
    /// A column name cannot be stored in a cell.
    ColumnName(TextLimitation),
    /// A value on `line` cannot be stored in a cell. `column` is `None` for an extra JSON key.
    Cell { column: Option<String>, line: u64, limitation: TextLimitation },
    /// The parts of the long cells need more rows than a worksheet has.
    LongCellRows,
}

/// The reason why an xlsx cell cannot store a text.
#[derive(Clone, Copy, Debug)]
pub enum TextLimitation {
    /// The text has more than `max_length` UTF-16 code units.
    TooLong { max_length: usize },
    /// The escaped text would contain an unintended escape sequence.
    AmbiguousEscape,
}

impl TypedError for OutputError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::OriginalRowsUnavailable { .. }
            | Self::OriginalRowsDiffer
            | Self::ColumnPartlyAbsent { .. }
            | Self::FormatNotBuilt { .. }
            | Self::ReservedColumnName { .. } => ErrorCode::InvalidParameter,
            Self::TooManyKeys { .. } | Self::ExceedsXlsxLimit(_) => ErrorCode::LimitExceeded,
            Self::TypeMismatch | Self::EncoderFailed => ErrorCode::Internal,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::OriginalRowsUnavailable { input_format } => message!(
                Parameter::As.with_value("original"),
                " needs a text input, got ",
                input_format.name(),
                "; omit it or select a format"
            ),
            Self::OriginalRowsDiffer => message!(
                Parameter::As.with_value("original"),
                " needs the same format, encoding and header in all files of a table; omit it or select a format"
            ),
            Self::ColumnPartlyAbsent { name } => {
                let name = quote_value(name);
                message!(
                    "the column {name} cannot be null, but only some files of the table have it; add it to all, or write the accepted rows as JSON"
                )
            }
            Self::FormatNotBuilt { format } => message!(
                "this build of Rowgate cannot write ",
                format.name(),
                "; select another format with ",
                Parameter::As
            ),
            Self::ReservedColumnName { name } => message!(
                "the column ",
                quote_value(name),
                " has the name of a key that is added to rejected rows; use ",
                Parameter::As.with_value("csv"),
                " or ",
                Parameter::As.with_value("xlsx")
            ),
            Self::TooManyKeys { file_kind, max_columns } => message!(
                "the ",
                file_kind.name(),
                " rows have more than {max_columns} distinct keys, which only JSON output supports"
            ),
            Self::ExceedsXlsxLimit(limit) => message!(
                "{limit}; write the rows as CSV (",
                Parameter::As.with_value("csv"),
                "), JSON or Parquet"
            ),
            Self::TypeMismatch => message!("an accepted value does not match the output type of its column"),
            Self::EncoderFailed => message!("the output file could not be encoded"),
        }
    }

    fn get_limit(&self) -> Option<Limit> {
        matches!(self, Self::TooManyKeys { .. }).then_some(Limit::MaxColumns)
    }
}

impl From<XlsxLimit> for Error {
    fn from(limit: XlsxLimit) -> Self {
        OutputError::ExceedsXlsxLimit(limit).into()
    }
}

impl std::fmt::Display for XlsxLimit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rows { file_kind, max_rows } => write!(
                formatter,
                "the {} rows exceed the xlsx limit of {max_rows} rows below the header",
                file_kind.name()
            ),
            Self::Columns { file_kind, max_columns } => write!(
                formatter,
                "the {} rows exceed the xlsx limit of {max_columns} columns",
                file_kind.name()
            ),
            Self::ColumnName(limitation) => write!(formatter, "a column name {limitation}"),
            Self::Cell { column: Some(column), line, limitation } => {
                write!(formatter, "the cell {} on line {line} {limitation}", quote_value(column))
            }
            Self::Cell { column: None, line, limitation } => {
                write!(formatter, "a cell on line {line} {limitation}")
            }
            Self::LongCellRows => {
                formatter.write_str("the parts of the long cells exceed the xlsx row limit")
            }
        }
    }
}

impl std::fmt::Display for TextLimitation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::TooLong { max_length } => write!(
                formatter,
                "exceeds the xlsx limit of {} characters per cell",
                format_thousands(max_length as u64)
            ),
            Self::AmbiguousEscape => formatter.write_str(
                "has a control character directly after `_x` and four hex digits, which xlsx cannot store",
            ),
        }
    }
}

/// Converts an encoder's error. An I/O error keeps its cause: an exhausted budget, a cancellation or a full
/// disk.
pub fn map_encoder_error(error: impl std::error::Error + 'static) -> Error {
    let mut causes =
        std::iter::successors(Some(&error as &(dyn std::error::Error + 'static)), |error| error.source());
    match causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()) {
        Some(cause) => {
            let engine_error = cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>());
            engine_error.cloned().unwrap_or_else(|| map_temp_file_error(cause.kind().into()))
        }
        // The library's message may contain a cell value, so it is discarded.
        None => OutputError::EncoderFailed.into(),
    }
}
