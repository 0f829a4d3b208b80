//! The errors of reading a workbook.

use rowgate_core::error::{Error, ErrorCode, Limit, TypedError};
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter, Reference};

use crate::context::ExecutionContext;

/// Names are quoted for display.
#[derive(Debug)]
pub enum WorkbookError {
    Corrupt(Corruption),
    TextTooLong {
        max_bytes: usize,
    },
    TooLarge {
        max_bytes: u64,
    },
    Encrypted,
    SheetNotFound {
        name: String,
        sheet_names: Vec<String>,
    },
    NoVisibleSheet,
    EmptySheet {
        name: String,
    },
    SpawnFailed {
        cause: std::io::ErrorKind,
    },
    /// The consumer of the encoded rows has stopped.
    ReceiverDropped,
}

/// The part of a workbook that is corrupt. The libraries' own messages are not used, since they may hold a cell's value.
#[derive(Clone, Copy, Debug)]
pub enum Corruption {
    CompoundFile,
    Record,
    PartEntry,
    PartData,
    PartSize,
    PartXml,
    MissingWorkbookPart,
    WorkbookMetadata,
    Worksheet,
    /// The cell is in or below the one-based `row`.
    Cell {
        row: u32,
    },
    MergedCells,
    TableRange,
}

pub fn map_spawn_error(error: std::io::Error) -> Error {
    WorkbookError::SpawnFailed { cause: error.kind() }.into()
}

impl Corruption {
    /// An interrupted request also makes reads fail. In that case the interruption is the error.
    pub fn into_error(self, context: &ExecutionContext) -> Error {
        context.check_interrupted().err().unwrap_or_else(|| WorkbookError::Corrupt(self).into())
    }

    fn describe_cause(self) -> String {
        let cause = match self {
            Self::CompoundFile => "it is not a complete compound file",
            Self::Record => "a record can't be read",
            Self::PartEntry => "a part can't be opened",
            Self::PartData => "a part can't be decompressed",
            Self::PartSize => "a part is larger than its declared size",
            Self::PartXml => "a part is not well-formed XML",
            Self::MissingWorkbookPart => "it has no workbook part",
            Self::WorkbookMetadata => "its sheet list, shared strings or styles can't be read",
            Self::Worksheet => "the sheet can't be read",
            Self::Cell { row } => return format!("a cell in or below row {row} can't be read"),
            Self::MergedCells => "the sheet's merged cells can't be read",
            Self::TableRange => "a table has no valid `ref` range",
        };
        cause.to_owned()
    }
}

impl TypedError for WorkbookError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::Corrupt(_) => ErrorCode::MalformedBody,
            Self::TextTooLong { .. } | Self::TooLarge { .. } => ErrorCode::LimitExceeded,
            Self::Encrypted => ErrorCode::UnsupportedFormat,
            Self::SheetNotFound { .. } => ErrorCode::InvalidParameter,
            Self::NoVisibleSheet | Self::EmptySheet { .. } => ErrorCode::EmptyBody,
            Self::SpawnFailed { .. } => ErrorCode::Unavailable,
            Self::ReceiverDropped => ErrorCode::Internal,
        }
    }

    fn get_limit(&self) -> Option<Limit> {
        match self {
            Self::TextTooLong { .. } => Some(Limit::MaxRowBytes),
            Self::TooLarge { .. } => Some(Limit::MaxBodyBytes),
            _ => None,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::Corrupt(corruption) => {
                message!("the workbook is corrupt or truncated: ", corruption.describe_cause())
            }
            Self::TextTooLong { max_bytes } => {
                message!("a text in the workbook is longer than {max_bytes} bytes")
            }
            Self::TooLarge { max_bytes } => {
                message!("the workbook is larger than {max_bytes} bytes, counted after decompression")
            }
            Self::Encrypted => {
                message!(Reference::Input, " is a workbook with a password; save it without one")
            }
            Self::SheetNotFound { name, sheet_names } => {
                message!(
                    Parameter::Sheet,
                    ": the workbook has no sheet {name}; it has ",
                    sheet_names.join(", ")
                )
            }
            Self::NoVisibleSheet => {
                message!(
                    "the workbook has no visible sheet of cells; name a hidden one with ",
                    Parameter::Sheet
                )
            }
            Self::EmptySheet { name } => {
                message!("the sheet {name} is empty; name another with ", Parameter::Sheet)
            }
            Self::SpawnFailed { cause } => {
                message!("a thread to read the workbook can't be started: {cause}")
            }
            Self::ReceiverDropped => message!("the receiver of the worksheet's rows was dropped"),
        }
    }
}
