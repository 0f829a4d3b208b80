//! The errors of opening the registry and of its operations.

use std::fmt;

use rowgate_core::error::{Error, ErrorCode, SchemaError, TypedError};
use rowgate_core::message;
use rowgate_core::message::Message;

/// No message quotes the URL, which may contain a password.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("--database must be a URL such as sqlite://rowgate.db or postgres://user@host/rowgate")]
    UnknownScheme,
    #[error("--database is not a valid URL; percent-encode any of `@/?#%` in a password")]
    MalformedUrl,
    #[error("--database has the unknown parameter {name:?}; {suggestion}")]
    UnknownParameter { name: String, suggestion: String },
    #[error(
        "the system's root certificates require `sslmode=verify-full`; set that, or name a file in `sslrootcert`"
    )]
    HostNotVerified,
    #[error(
        "the database's encoding is {0}, which cannot represent all text; create it with ENCODING 'UTF8'"
    )]
    UnsupportedEncoding(String),
    #[error("cannot open the database: {0}")]
    Connect(#[from] sqlx::Error),
    #[error("cannot migrate the database: {0}")]
    Migrate(#[from] sqlx::migrate::MigrateError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceKind {
    Schema,
    Dataset,
    List,
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Schema => "schema",
            Self::Dataset => "dataset",
            Self::List => "list",
        })
    }
}

#[derive(Debug)]
pub enum StoreError {
    NotFound {
        kind: ResourceKind,
        name: String,
    },
    VersionNotFound {
        kind: ResourceKind,
        name: String,
        version: i64,
        latest_version: i64,
    },
    Retired {
        kind: ResourceKind,
        name: String,
        retired_at: String,
    },
    /// A version of an active schema or dataset refers to the list or schema that was to be removed.
    InUse {
        kind: ResourceKind,
        name: String,
        referrer_kind: ResourceKind,
        referrer_name: String,
        referrer_version: i64,
    },
    /// `latest_version` is `None` if the resource does not exist.
    IfMatchFailed {
        kind: ResourceKind,
        name: String,
        latest_version: Option<i64>,
    },
    IfNoneMatchFailed {
        kind: ResourceKind,
        name: String,
        latest_version: i64,
    },
    CorruptList {
        name: String,
    },
    RunNotFound {
        kind: &'static str,
        name: String,
        id: String,
    },
    CorruptRun,
    /// A query failed or timed out. The cause is logged, and is not shown to the client.
    DatabaseUnavailable,
    /// Parsing, compiling or reserving memory failed.
    Engine(Error),
}

impl TypedError for StoreError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::NotFound { .. } | Self::VersionNotFound { .. } => ErrorCode::NotFound,
            Self::Retired { kind: ResourceKind::Dataset, .. } => ErrorCode::DatasetRetired,
            Self::Retired { .. } => ErrorCode::SchemaRetired,
            Self::InUse { kind: ResourceKind::Schema, .. } => ErrorCode::SchemaInUse,
            Self::InUse { .. } => ErrorCode::ListInUse,
            Self::IfMatchFailed { .. } | Self::IfNoneMatchFailed { .. } => ErrorCode::VersionMismatch,
            Self::CorruptList { .. } => ErrorCode::Internal,
            Self::RunNotFound { .. } => ErrorCode::NotFound,
            Self::CorruptRun => ErrorCode::Internal,
            Self::DatabaseUnavailable => ErrorCode::Unavailable,
            Self::Engine(error) => error.get_code(),
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::NotFound { kind, name } => {
                message!("no {kind} is named \"{name}\"; GET /v1/{kind}s lists them")
            }
            Self::VersionNotFound { kind, name, version, latest_version } => {
                message!("{kind} \"{name}\" has no version {version}; its latest is {latest_version}")
            }
            Self::Retired { kind, name, retired_at } => {
                message!(
                    "{kind} \"{name}\" was retired at {retired_at}; POST /v1/{kind}s/{name}/restore restores it"
                )
            }
            Self::InUse { kind, name, referrer_kind, referrer_name, referrer_version } => message!(
                "{kind} \"{name}\" is used by version {referrer_version} of {referrer_kind} \"{referrer_name}\"; ",
                "retire that {referrer_kind} first"
            ),
            Self::IfMatchFailed { kind, name, latest_version: None } => {
                message!("{kind} \"{name}\" does not exist yet; omit If-Match to create it")
            }
            Self::IfMatchFailed { kind, name, latest_version: Some(version) } => {
                message!(
                    "{kind} \"{name}\" is at version {version}, which If-Match does not name; read it again"
                )
            }
            Self::IfNoneMatchFailed { kind, name, latest_version } => {
                message!(
                    "{kind} \"{name}\" already exists at version {latest_version}, which If-None-Match excludes"
                )
            }
            Self::CorruptList { name } => message!("the stored list \"{name}\" is corrupt; store it again"),
            Self::RunNotFound { kind, name, id } => {
                message!("{kind} \"{name}\" has no run \"{id}\"; GET /v1/{kind}s/{name}/runs lists its runs")
            }
            Self::CorruptRun => message!("a stored run is corrupt"),
            Self::DatabaseUnavailable => message!("the schema database is unavailable; try again shortly"),
            Self::Engine(error) => error.to_message(),
        }
    }

    fn get_schema_errors(&self) -> &[SchemaError] {
        if let Self::Engine(error) = self { error.get_schema_errors() } else { &[] }
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        tracing::error!(%error, "a database operation failed");
        Self::DatabaseUnavailable
    }
}
