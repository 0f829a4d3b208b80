//! The errors of reading an Avro file.

use rowgate_core::error::{ErrorCode, TypedError};
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::Message;

/// Names the input in the errors that columnar formats share.
pub const SUBJECT: &str = "the Avro file";

/// A `row` is one-based. For an error of a block, it is the block's first row.
#[derive(Debug)]
pub enum AvroError {
    CorruptHeader,
    InvalidSchema { reason: String },
    UnsupportedCodec { name: String },
    CorruptBlock { row: u64, cause: BlockDefect },
    CorruptRow { row: u64 },
    TooDeep { row: u64, max_depth: usize },
}

#[derive(Clone, Copy, Debug)]
pub enum BlockDefect {
    Truncated,
    InvalidLength,
    WrongSyncMarker,
    InvalidCompression,
    TrailingBytes,
}

impl TypedError for AvroError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::CorruptHeader
            | Self::InvalidSchema { .. }
            | Self::CorruptBlock { .. }
            | Self::CorruptRow { .. } => ErrorCode::MalformedBody,
            Self::UnsupportedCodec { .. } => ErrorCode::UnsupportedFormat,
            Self::TooDeep { .. } => ErrorCode::LimitExceeded,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::CorruptHeader => message!("{SUBJECT} is corrupt or truncated: its header can't be read"),
            Self::InvalidSchema { reason } => message!("the schema of {SUBJECT} is invalid: {reason}"),
            Self::UnsupportedCodec { name } => message!(
                "{SUBJECT} has the codec ",
                quote_value(name),
                "; write it with null, deflate, snappy, zstandard, bzip2 or xz"
            ),
            Self::CorruptBlock { row, cause } => message!(
                "{SUBJECT} is corrupt or truncated: the block that starts at row {row} ",
                match cause {
                    BlockDefect::Truncated => "is incomplete",
                    BlockDefect::InvalidLength => "has an invalid row count or size",
                    BlockDefect::WrongSyncMarker => "does not end with the file's sync marker",
                    BlockDefect::InvalidCompression => "can't be decompressed",
                    BlockDefect::TrailingBytes => "has more bytes than its rows",
                }
            ),
            Self::CorruptRow { row } => {
                message!("{SUBJECT} is corrupt or truncated: row {row} does not match the file's schema")
            }
            Self::TooDeep { row, max_depth } => {
                message!("row {row} of {SUBJECT} is nested more than {max_depth} levels deep")
            }
        }
    }
}
