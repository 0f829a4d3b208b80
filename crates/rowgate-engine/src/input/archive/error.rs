//! The errors of reading a zip or tar archive.

use rowgate_core::error::{Error, ErrorCode, TypedError};
use rowgate_core::message;
use rowgate_core::message::{Message, Reference};

use crate::context::ExecutionContext;
use crate::input::error::format_name_list;

/// Names are quoted for display.
#[derive(Debug)]
pub enum ArchiveError {
    CorruptIndex,
    CorruptMember {
        name: String,
    },
    Encrypted,
    DuplicateNames,
    /// The member has a compression method other than Deflate, or is a sparse tar entry.
    UnsupportedMethod {
        name: String,
    },
    /// `names` lists the documentation files.
    NoDataFile {
        names: Vec<String>,
    },
    SeveralDataFiles {
        /// A job that can read several files continues with it.
        archive: std::sync::Arc<super::Archive>,
        names: Vec<String>,
    },
    NestedArchive {
        name: String,
    },
}

impl ArchiveError {
    /// An interrupted request also makes reads fail. In that case the interruption is the error.
    pub fn into_error(self, context: &ExecutionContext) -> Error {
        context.check_interrupted().err().unwrap_or_else(|| self.into())
    }
}

impl TypedError for ArchiveError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::CorruptIndex | Self::CorruptMember { .. } | Self::DuplicateNames => {
                ErrorCode::MalformedBody
            }
            Self::Encrypted
            | Self::UnsupportedMethod { .. }
            | Self::NoDataFile { .. }
            | Self::SeveralDataFiles { .. }
            | Self::NestedArchive { .. } => ErrorCode::UnsupportedFormat,
        }
    }

    fn to_message(&self) -> Message {
        use Reference::Input;
        match self {
            Self::CorruptIndex => {
                message!(Input, " is corrupt or truncated: it is not a complete archive or workbook")
            }
            Self::CorruptMember { name } => message!("the archive member {name} is corrupt or truncated"),
            Self::Encrypted => message!(Input, " is a zip archive with a password; send it without one"),
            Self::DuplicateNames => message!("the zip archive has several members with the same name"),
            Self::UnsupportedMethod { name } => message!(
                "the archive member {name} is stored with an unsupported method; \
                 send the file itself, or a zip archive that uses Deflate"
            ),
            Self::NoDataFile { names } if names.is_empty() => {
                message!(Input, " is an archive that holds no file")
            }
            Self::NoDataFile { names } => {
                message!(Input, " is an archive that holds no data file, only ", format_name_list(names))
            }
            Self::SeveralDataFiles { names, .. } => message!(
                Input,
                " is an archive that holds several data files: ",
                format_name_list(names),
                "; send one of them"
            ),
            Self::NestedArchive { name } => {
                message!("the archive member {name} is itself an archive; send that member")
            }
        }
    }
}
