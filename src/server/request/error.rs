//! The errors of a request's parameters and of its body.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use rowgate_core::error::{ErrorCode, TypedError};
use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::suggestion::format_suggestion;

/// An invalid query or path parameter, or an invalid combination of them.
#[derive(Debug)]
pub enum ParameterError {
    Unknown {
        name: String,
        known_names: Vec<&'static str>,
    },
    Repeated {
        name: String,
    },
    InvalidInteger {
        name: &'static str,
        value: String,
        range: RangeInclusive<i128>,
    },
    InvalidChoice {
        name: &'static str,
        value: String,
        choices: Vec<&'static str>,
    },
    /// The parser of an option rejected its value.
    InvalidValue {
        name: String,
        cause: Message,
    },
    /// A path segment is not UTF-8 after percent-decoding.
    InvalidPath {
        cause: String,
    },
    InvalidName {
        name: String,
    },
    InvalidRunId {
        id: String,
    },
    InvalidDate {
        name: &'static str,
        value: String,
    },
    /// `name` has no effect without `dependency`.
    MissingDependency {
        name: &'static str,
        dependency: &'static str,
    },
    DialectWithoutSql,
    TableWithoutSource,
    /// `name` is an option for reading rows, and the request has no rows.
    RowOptionWithoutRows {
        name: &'static str,
    },
    /// `name` is an option for files of rows, and the response is a report.
    OutputOptionWithoutOutput {
        name: &'static str,
    },
    /// `name` applies only to the registry, and the schema is in the request.
    OptionWithInlineSchema {
        name: &'static str,
    },
    SchemaSentAsForm,
}

impl TypedError for ParameterError {
    fn get_code(&self) -> ErrorCode {
        ErrorCode::InvalidParameter
    }

    fn to_message(&self) -> Message {
        match self {
            Self::Unknown { name, known_names } if known_names.is_empty() => {
                message!("unknown parameter {name:?}; this route takes no parameters")
            }
            Self::Unknown { name, known_names } => {
                message!("unknown parameter {name:?}; ", format_suggestion(name, known_names.iter().copied()))
            }
            Self::Repeated { name } => message!("`{name}` is given more than once"),
            Self::InvalidInteger { name, value, range } => {
                let (min, max) = (range.start(), range.end());
                message!("`{name}` must be an integer from {min} to {max}, got {value:?}")
            }
            Self::InvalidChoice { name, value, choices } => {
                message!("`{name}` must be one of ", choices.join(", "), ", got {value:?}")
            }
            Self::InvalidValue { name, cause } => message!("`{name}`: ", cause),
            Self::InvalidPath { cause } => message!("the path is invalid: {cause}"),
            Self::InvalidName { name } => message!(
                "a name must be 1 to 128 ASCII letters, digits, `_`, `-` or `.`, and must not start with `.`; ",
                "got {name:?}"
            ),
            Self::InvalidRunId { id } => message!(
                "the ID of a `run` must be 1 to 250 ASCII letters, digits or any of `_-.:+=@~`, and must not start ",
                "with `.`; got {id:?}",
                id.contains(' ').then_some("; in a query, write `+` as `%2B`")
            ),
            Self::InvalidDate { name, value } => {
                message!("`{name}` must be a date in the form YYYY-MM-DD, got {value:?}")
            }
            Self::MissingDependency { name, dependency } => message!("`{name}` requires `{dependency}`"),
            Self::DialectWithoutSql => {
                message!("`dialect` requires `as=sql`, or `from` set to sql, odcs or dbt")
            }
            Self::TableWithoutSource => {
                message!(
                    "`table` requires `as=sql`, or `from` set to sql, jsonschema, tableschema, datapackage, odcs or dbt"
                )
            }
            Self::RowOptionWithoutRows { name } => {
                message!("`{name}` applies to rows; send them as in `curl -F schema=@FILE -F data=@FILE`")
            }
            Self::OutputOptionWithoutOutput { name } => {
                message!("`{name}` applies to files of rows; add `output=accepted`, `rejected` or `split`")
            }
            Self::OptionWithInlineSchema { name } => message!("`{name}` applies only to a stored schema"),
            Self::SchemaSentAsForm => message!(
                "the body is a multipart form; send the schema as the body, as `curl --data-binary @FILE` does"
            ),
        }
    }
}

/// What a body that is read into memory contains.
#[derive(Clone, Copy, Debug)]
pub enum DocumentKind {
    Schema,
    List,
}

impl fmt::Display for DocumentKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Schema => "schema",
            Self::List => "list",
        })
    }
}

/// A request body that cannot be received or decoded.
#[derive(Debug)]
pub enum BodyError {
    EmptyDocument {
        kind: DocumentKind,
    },
    DocumentTooLarge {
        kind: DocumentKind,
        max_bytes: usize,
    },
    ContentLengthTooLarge {
        content_length: u64,
        max_bytes: u64,
    },
    /// `min_rate` is set if a low transfer rate had shortened the timeout.
    Timeout {
        idle_timeout: Duration,
        min_rate: Option<u32>,
    },
    ConnectionClosed,
    Truncated {
        cause: String,
    },
    UnsupportedContentEncoding {
        coding: String,
    },
    UnsupportedCharset {
        cause: Message,
    },
    CompressedSchema,
    FormRequired,
    MalformedForm {
        cause: String,
    },
    BoundaryNotFound,
    MissingSchemaPart,
    MissingRowsPart,
    FirstPartNotSchema {
        name: String,
    },
    PartAfterRows,
    TooManyParts {
        max_parts: usize,
    },
}

impl TypedError for BodyError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::EmptyDocument { .. } => ErrorCode::EmptyBody,
            Self::DocumentTooLarge { .. } | Self::ContentLengthTooLarge { .. } => ErrorCode::LimitExceeded,
            Self::Timeout { .. } => ErrorCode::RequestTimeout,
            Self::UnsupportedContentEncoding { .. }
            | Self::UnsupportedCharset { .. }
            | Self::CompressedSchema
            | Self::FormRequired => ErrorCode::UnsupportedFormat,
            Self::ConnectionClosed
            | Self::Truncated { .. }
            | Self::MalformedForm { .. }
            | Self::BoundaryNotFound
            | Self::MissingSchemaPart
            | Self::MissingRowsPart
            | Self::FirstPartNotSchema { .. }
            | Self::PartAfterRows => ErrorCode::MalformedBody,
            Self::TooManyParts { .. } => ErrorCode::LimitExceeded,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::EmptyDocument { kind } => message!("the body is empty; send the {kind}"),
            Self::DocumentTooLarge { kind, max_bytes } => {
                message!(
                    "the {kind} is larger than {max_bytes} bytes; the limit is set by --max-{kind}-bytes"
                )
            }
            Self::ContentLengthTooLarge { content_length, max_bytes } => message!(
                "the body has {content_length} bytes, more than {max_bytes}; the limit is set by --max-body-bytes"
            ),
            Self::Timeout { idle_timeout, min_rate } => {
                let seconds = idle_timeout.as_secs();
                message!(
                    "no bytes of the body arrived for {seconds} s (--body-timeout)",
                    min_rate
                        .map(|rate| format!(", or it arrived at under {rate} bytes per second (--min-rate)"))
                )
            }
            Self::ConnectionClosed => message!("the body is truncated: the connection was closed"),
            Self::Truncated { cause } => message!("the body is truncated: {cause}"),
            Self::UnsupportedContentEncoding { coding } => {
                message!("Content-Encoding must be gzip, zstd or identity, got {coding:?}")
            }
            Self::UnsupportedCharset { cause } => message!("the charset in Content-Type: ", cause),
            Self::CompressedSchema => {
                message!("a schema cannot be compressed; send it without Content-Encoding")
            }
            Self::FormRequired => {
                message!("the body must be a multipart form, as in `curl -F schema=@FILE -F data=@FILE`")
            }
            Self::MalformedForm { cause } => message!("the multipart body is malformed: {cause}"),
            Self::BoundaryNotFound => message!("no part starts at the boundary that Content-Type declares"),
            Self::MissingSchemaPart => message!("the form has no part for the schema"),
            Self::MissingRowsPart => message!("the form has no part for the rows"),
            Self::FirstPartNotSchema { name } => message!(
                "the first part must be `schema`, and the second `data`, as in `-F schema=@FILE -F data=@FILE`; ",
                "the first is {name:?}"
            ),
            Self::TooManyParts { max_parts } => {
                message!("the form has more than {max_parts} files; send them as a zip")
            }
            Self::PartAfterRows => message!(
                "the form has a part after the rows that this route does not read; send options in the query"
            ),
        }
    }
}
