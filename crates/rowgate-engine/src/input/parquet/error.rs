//! The errors of reading a Parquet file.

use rowgate_core::error::{Error, ErrorCode, TypedError};
use rowgate_core::message;
use rowgate_core::message::Message;

use crate::context::ExecutionContext;

#[derive(Debug)]
pub enum ParquetError {
    Corrupt(Corruption),
    LzoCompression,
}

/// The part of a Parquet file that is corrupt.
#[derive(Clone, Copy, Debug)]
pub enum Corruption {
    MissingFooter,
    Footer,
    ArrowSchema,
    NegativeRowCount,
    Page,
    /// The batch that starts with the one-based `first_row`.
    Batch {
        first_row: u64,
    },
    RowCount {
        declared_rows: u64,
        decoded_rows: u64,
    },
}

impl Corruption {
    /// An interrupted request also makes reads fail. In that case the interruption is the error.
    pub fn into_error(self, context: &ExecutionContext) -> Error {
        context.check_interrupted().err().unwrap_or_else(|| ParquetError::Corrupt(self).into())
    }

    fn describe_cause(self) -> String {
        let cause = match self {
            Self::MissingFooter => "it does not end with a footer",
            Self::Footer => "its footer can't be read",
            Self::ArrowSchema => "its `ARROW:schema` metadata can't be read",
            Self::NegativeRowCount => "a row group has a negative row count",
            Self::Page => "a page can't be read",
            Self::Batch { first_row } => {
                return format!("the batch that starts at row {first_row} can't be read");
            }
            Self::RowCount { declared_rows, decoded_rows } => {
                return format!(
                    "the footer declares {declared_rows} rows for the row groups read so far, but {decoded_rows} were decoded"
                );
            }
        };
        cause.to_owned()
    }
}

impl TypedError for ParquetError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::Corrupt(_) => ErrorCode::MalformedBody,
            Self::LzoCompression => ErrorCode::UnsupportedFormat,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::Corrupt(corruption) => {
                message!("the Parquet file is corrupt or truncated: ", corruption.describe_cause())
            }
            Self::LzoCompression => {
                message!("the Parquet file is compressed with LZO; write it with snappy or zstd")
            }
        }
    }
}
