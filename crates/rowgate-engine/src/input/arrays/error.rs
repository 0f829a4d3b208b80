//! The errors that all columnar formats share.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rowgate_core::error::{ErrorCode, Limit, TypedError};
use rowgate_core::message;
use rowgate_core::message::Message;

/// `subject` names the input, as in "the Parquet file".
#[derive(Debug)]
pub enum ArrayError {
    TooLarge {
        subject: &'static str,
        max_bytes: u64,
    },
    TooManyColumns {
        subject: &'static str,
        max_columns: usize,
    },
    SchemaTooDeep {
        subject: &'static str,
        max_depth: usize,
    },
    /// The batch that starts with the one-based `first_row` does not have the columns of the schema.
    SchemaMismatch {
        subject: &'static str,
        first_row: u64,
    },
    InvalidVariant,
    VariantTooDeep {
        max_depth: usize,
    },
    NestedTextTooLong {
        max_bytes: usize,
    },
}

impl TypedError for ArrayError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::SchemaMismatch { .. } | Self::InvalidVariant => ErrorCode::MalformedBody,
            Self::TooLarge { .. }
            | Self::TooManyColumns { .. }
            | Self::SchemaTooDeep { .. }
            | Self::VariantTooDeep { .. }
            | Self::NestedTextTooLong { .. } => ErrorCode::LimitExceeded,
        }
    }

    fn get_limit(&self) -> Option<Limit> {
        match self {
            Self::TooLarge { .. } => Some(Limit::MaxBodyBytes),
            Self::TooManyColumns { .. } => Some(Limit::MaxColumns),
            Self::NestedTextTooLong { .. } => Some(Limit::MaxRowBytes),
            _ => None,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::TooLarge { subject, max_bytes } => {
                message!("{subject} is larger than {max_bytes} bytes, counted after decoding")
            }
            Self::TooManyColumns { subject, max_columns } => {
                message!("{subject} has more than {max_columns} columns")
            }
            Self::SchemaTooDeep { subject, max_depth } => {
                message!("the schema of {subject} is nested more than {max_depth} levels deep")
            }
            Self::SchemaMismatch { subject, first_row } => {
                message!(
                    "the batch that starts at row {first_row} does not have the column types of {subject}"
                )
            }
            Self::InvalidVariant => message!("the input is corrupt or truncated: a VARIANT value is invalid"),
            Self::VariantTooDeep { max_depth } => {
                message!("a VARIANT value is nested more than {max_depth} levels deep")
            }
            Self::NestedTextTooLong { max_bytes } => {
                message!("nested values expand to more than {max_bytes} bytes of JSON")
            }
        }
    }
}

/// Calls `decode`, which may panic on a corrupt file. Its error is dropped, since the message may hold a value.
pub fn catch_decoder_panic<T, E>(decode: impl FnOnce() -> Result<T, E>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(decode)).ok()?.ok()
}
