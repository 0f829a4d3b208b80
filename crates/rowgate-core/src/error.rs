//! Errors that fail a whole operation.

use std::any::Any;
use std::sync::Arc;
use std::{fmt, io};

use serde::Serialize;
use utoipa::ToSchema;

use crate::message;
pub use crate::message::Limit;
use crate::message::{Message, Parameter};

/// The stable code of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = Reason)]
pub enum ErrorCode {
    InvalidParameter,
    EmptyBody,
    MalformedBody,
    Unauthorized,
    Forbidden,
    ForbiddenOrigin,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    ListInUse,
    /// A dataset references the schema.
    SchemaInUse,
    BreakingChange,
    SchemaRetired,
    /// The dataset is retired.
    DatasetRetired,
    VersionMismatch,
    LimitExceeded,
    UnsupportedFormat,
    InvalidSchema,
    HeaderMismatch,
    FileMismatch,
    Internal,
    Unavailable,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One error in a schema document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = SchemaFault)]
pub struct SchemaError {
    /// The path of the key, such as `columns[2].max_length`.
    pub path: String,
    pub message: String,
}

/// An error type that converts into [`Error`]. Each crate or module defines an enum of its own failures,
/// with their values as fields.
pub trait TypedError: Any + fmt::Debug + Send + Sync {
    /// Returns the stable code that clients match on.
    fn get_code(&self) -> ErrorCode;

    /// Describes the cause and, if there is one, the remedy.
    fn to_message(&self) -> Message;

    /// Returns the configurable limit that was exceeded. [`Error::to_message`] names it.
    fn get_limit(&self) -> Option<Limit> {
        None
    }

    /// Returns the errors at individual paths of a schema document.
    fn get_schema_errors(&self) -> &[SchemaError] {
        &[]
    }
}

/// The failure of a whole operation, as opposed to a [`Finding`](crate::finding::Finding) about one row.
///
/// It wraps a [`TypedError`], and is one pointer wide so that a `Result` stays small on the success path.
#[derive(Clone)]
pub struct Error(Box<ErrorInner>);

#[derive(Clone)]
struct ErrorInner {
    typed_error: Arc<dyn TypedError>,
    hints: Vec<Message>,
}

impl Error {
    /// Returns the error that replaces a caught panic.
    pub fn from_panic() -> Self {
        CoreError::Panic.into()
    }

    /// Appends `hint` to the message, after a semicolon.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<Message>) -> Self {
        self.0.hints.push(hint.into());
        self
    }

    /// Returns the stable code that clients match on.
    pub fn get_code(&self) -> ErrorCode {
        self.0.typed_error.get_code()
    }

    /// Returns the configurable limit that was exceeded, if any.
    pub fn get_limit(&self) -> Option<Limit> {
        self.0.typed_error.get_limit()
    }

    /// Returns every error in an invalid schema document, or every breaking change.
    pub fn get_schema_errors(&self) -> &[SchemaError] {
        self.0.typed_error.get_schema_errors()
    }

    /// Returns the wrapped error if its type is `T`.
    pub fn downcast_ref<T: TypedError>(&self) -> Option<&T> {
        (&*self.0.typed_error as &dyn Any).downcast_ref()
    }

    /// Returns the description, followed by the exceeded limit and the hints.
    pub fn to_message(&self) -> Message {
        let limit = self.get_limit().map(|limit| message!("the limit is set by ", limit));
        let description = self.0.typed_error.to_message();
        Message::join([&description].into_iter().chain(&limit).chain(&self.0.hints), "; ")
    }
}

impl<T: TypedError> From<T> for Error {
    #[cold]
    fn from(typed_error: T) -> Self {
        Self(Box::new(ErrorInner { typed_error: Arc::new(typed_error), hints: Vec::new() }))
    }
}

/// Passes an error through `Read` or `Write`. [`io::Error::downcast`] recovers it.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Error").field(&self.0.typed_error).field(&self.to_string()).finish()
    }
}

/// Errors are equal if a client cannot distinguish them.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.get_code(), self.to_message(), self.get_schema_errors())
            == (other.get_code(), other.to_message(), other.get_schema_errors())
    }
}

impl Eq for Error {}

/// The errors of this crate.
#[derive(Debug)]
pub enum CoreError {
    /// The schema document has only whitespace.
    EmptyDocument,
    /// The schema document does not parse or compile.
    InvalidSchema { errors: Vec<SchemaError> },
    /// A new schema version is incompatible with the previous one.
    BreakingChange { changes: Vec<SchemaError> },
    /// The delimiter contains `character`, which is the value of `parameter`: the quote or the escape.
    DelimiterConflict { parameter: Parameter, character: char },
    /// The decimal separator and the thousands separator are the same.
    EqualSeparators { separator: char },
    /// The values of a reference list overflow the 32-bit offsets of its set.
    ListTooLarge,
    /// A panic was caught.
    Panic,
}

impl TypedError for CoreError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::EmptyDocument => ErrorCode::EmptyBody,
            Self::InvalidSchema { .. } => ErrorCode::InvalidSchema,
            Self::BreakingChange { .. } => ErrorCode::BreakingChange,
            Self::DelimiterConflict { .. } | Self::EqualSeparators { .. } => ErrorCode::InvalidParameter,
            Self::ListTooLarge => ErrorCode::LimitExceeded,
            Self::Panic => ErrorCode::Internal,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::EmptyDocument => message!("the schema document is empty"),
            Self::InvalidSchema { errors } => {
                let mut message = match errors.len() {
                    0 | 1 => message!("the schema is invalid"),
                    error_count => message!("the schema has {error_count} errors; the first is"),
                };
                if let Some(SchemaError { path, message: cause }) = errors.first() {
                    message.push((!path.is_empty()).then(|| format!(" at {path}")));
                    message.push(format_args!(": {cause}"));
                }
                message
            }
            Self::BreakingChange { changes } => message!(
                match changes.len() {
                    1 => message!("1 change is breaking"),
                    change_count => message!("{change_count} changes are breaking; the first"),
                },
                changes.first().map(|change| format!(": {}", change.message)),
                "; set ",
                Parameter::AllowBreaking.with_value(true),
                " to store it anyway"
            ),
            Self::DelimiterConflict { parameter, character } => {
                message!(
                    Parameter::Delimiter,
                    " must not contain the ",
                    parameter,
                    " character {character:?}"
                )
            }
            Self::EqualSeparators { separator } => message!(
                Parameter::GroupMark,
                " and ",
                Parameter::DecimalMark,
                " must differ, but both are {separator:?}"
            ),
            Self::ListTooLarge => message!("the values of a list exceed 4 GiB"),
            Self::Panic => message!("an internal error occurred; the log has the cause"),
        }
    }

    fn get_schema_errors(&self) -> &[SchemaError] {
        match self {
            Self::InvalidSchema { errors } | Self::BreakingChange { changes: errors } => errors,
            Self::EmptyDocument
            | Self::DelimiterConflict { .. }
            | Self::EqualSeparators { .. }
            | Self::ListTooLarge
            | Self::Panic => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    struct TooManyColumns {
        column_count: usize,
    }

    impl TypedError for TooManyColumns {
        fn get_code(&self) -> ErrorCode {
            ErrorCode::LimitExceeded
        }

        fn to_message(&self) -> Message {
            format!("the header has {} columns", self.column_count).into()
        }

        fn get_limit(&self) -> Option<Limit> {
            Some(Limit::MaxColumns)
        }
    }

    #[test]
    fn an_error_keeps_its_values_and_hints_through_io_error() {
        let error = Error::from(TooManyColumns { column_count: 7 }).with_hint("it is one line");
        let error = io::Error::from(error).downcast::<Error>().unwrap();
        assert_eq!(error.downcast_ref(), Some(&TooManyColumns { column_count: 7 }));
        assert!(error.downcast_ref::<CoreError>().is_none());
        assert_eq!(
            error.to_string(),
            "the header has 7 columns; the limit is set by `max_columns`; it is one line"
        );
    }

    #[test]
    fn a_unit_result_is_one_pointer_wide() {
        assert_eq!(size_of::<Result<(), Error>>(), size_of::<usize>());
    }
}
