//! The errors of reading Arrow IPC.

use rowgate_core::error::{Error, ErrorCode, TypedError};
use rowgate_core::message;
use rowgate_core::message::Message;

use crate::context::ExecutionContext;

#[derive(Clone, Copy, Debug)]
pub enum IpcError {
    MissingFooter,
    Footer,
    Schema,
    /// The input ends inside the message that starts at byte `offset`.
    TruncatedMessage {
        offset: u64,
    },
    /// The framing or the metadata of the message that starts at byte `offset`.
    Message {
        offset: u64,
    },
    Dictionary {
        offset: u64,
    },
    /// The batch that starts with the one-based `first_row`.
    Batch {
        first_row: u64,
    },
    MissingEndMarker,
    TrailingData {
        offset: u64,
    },
    BigEndian,
}

impl IpcError {
    /// An interrupted request also makes reads fail. In that case the interruption is the error.
    pub fn into_error(self, context: &ExecutionContext) -> Error {
        context.check_interrupted().err().unwrap_or_else(|| self.into())
    }
}

impl TypedError for IpcError {
    fn get_code(&self) -> ErrorCode {
        if matches!(self, Self::BigEndian) { ErrorCode::UnsupportedFormat } else { ErrorCode::MalformedBody }
    }

    fn to_message(&self) -> Message {
        let cause = match self {
            Self::MissingFooter => "it does not end with a footer".to_owned(),
            Self::Footer => "its footer can't be read".to_owned(),
            Self::Schema => "its schema can't be read".to_owned(),
            Self::TruncatedMessage { offset } => format!("it ends inside the message that starts at byte {offset}"),
            Self::Message { offset } => format!("the message that starts at byte {offset} can't be read"),
            Self::Dictionary { offset } => format!("the dictionary that starts at byte {offset} can't be read"),
            Self::Batch { first_row } => format!("the batch that starts at row {first_row} can't be read"),
            Self::MissingEndMarker => {
                "it has no end-of-stream marker, so batches may be missing; close the writer before sending it".to_owned()
            }
            Self::TrailingData { offset } => {
                return message!(
                    "the Arrow stream ends at byte {offset}, but more data follows; send each stream separately"
                );
            }
            Self::BigEndian => return message!("the Arrow input is big-endian; write it as little-endian"),
        };
        message!("the Arrow input is corrupt or truncated: ", cause)
    }
}
