//! The errors of a conversion.

use rowgate_core::error::{CoreError, Error, ErrorCode, SchemaError, TypedError};
use rowgate_core::finding::{quote_value, truncate_value};
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};

const MAX_LISTED_TABLES: usize = 200;

/// The errors that are specific to conversion. [`Error::downcast_ref`] recovers one. A source that is invalid in its
/// own language is a [`CoreError::InvalidSchema`].
#[derive(Debug)]
pub enum ConvertError {
    /// [`Options::dialect`](crate::Options::dialect) names no SQL dialect.
    UnknownDialect {
        /// The given name.
        name: String,
        /// The valid names.
        expected: Vec<&'static str>,
    },
    /// [`Options::table`](crate::Options::table) is not set, and the source has several tables.
    TableRequired {
        /// The tables of the source.
        table_names: Vec<String>,
    },
    /// [`Options::table`](crate::Options::table) matches no table.
    TableNotFound {
        /// The given name.
        name: String,
        /// The tables of the source.
        table_names: Vec<String>,
    },
    /// [`Options::table`](crate::Options::table) matches several tables.
    AmbiguousTable {
        /// The given name.
        name: String,
        /// The qualified names of the matches.
        table_names: Vec<String>,
    },
    /// [`Options::table`](crate::Options::table) is set in the conversion of a dataset.
    TableWithDataset,
    /// A dataset cannot be converted to or from a language that describes one table.
    SingleTableLanguage {
        /// The name of the language.
        language_name: &'static str,
    },
    /// The language cannot be exported.
    ImportOnly {
        /// The name of the language.
        language_name: &'static str,
    },
    /// A Rowgate schema was expected, and the source is in another language.
    WrongLanguage {
        /// The name of the detected language.
        language_name: &'static str,
        /// The one error of the document, which is at its root.
        error: SchemaError,
        /// How to convert the source.
        hint: Message,
    },
    /// Checks cannot be converted, and [`Options::allow_lossy`](crate::Options::allow_lossy) is not set.
    LossyConversion {
        /// Each check, with its path in the source.
        losses: Vec<SchemaError>,
    },
}

impl TypedError for ConvertError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::UnknownDialect { .. }
            | Self::TableRequired { .. }
            | Self::TableNotFound { .. }
            | Self::TableWithDataset
            | Self::SingleTableLanguage { .. }
            | Self::ImportOnly { .. }
            | Self::AmbiguousTable { .. } => ErrorCode::InvalidParameter,
            Self::WrongLanguage { .. } | Self::LossyConversion { .. } => ErrorCode::InvalidSchema,
        }
    }

    fn to_message(&self) -> Message {
        match self {
            Self::UnknownDialect { name, expected } => {
                message!(
                    "expected one of ",
                    expected.join(", "),
                    " as ",
                    Parameter::Dialect,
                    ", got ",
                    quote_value(name)
                )
            }
            Self::TableRequired { table_names } => {
                message!(
                    format!("the source has {} tables, which a dataset can hold", table_names.len()),
                    format_table_hint(table_names)
                )
            }
            Self::TableNotFound { name, table_names } => {
                message!("the source has no table named ", quote_value(name), format_table_hint(table_names))
            }
            Self::AmbiguousTable { name, table_names } => {
                let table_count = table_names.len();
                message!("{table_count} tables are named ", quote_value(name), format_table_hint(table_names))
            }
            Self::TableWithDataset => {
                message!(Parameter::Table, " applies to a schema, and a dataset has all tables")
            }
            Self::SingleTableLanguage { language_name } => {
                message!("`{language_name}` describes one table; a dataset needs sql, datapackage or odcs")
            }
            Self::ImportOnly { language_name } => {
                message!("`{language_name}` can be imported, but not exported")
            }
            Self::WrongLanguage { language_name, hint, .. } => {
                message!("the schema is invalid: ", describe_wrong_language(language_name), "; ", hint)
            }
            Self::LossyConversion { losses } => message!(
                match losses.len() {
                    1 => message!("1 check cannot be converted"),
                    loss_count => message!("{loss_count} checks cannot be converted; the first is"),
                },
                losses.first().map(|loss| format!(" at {}: {}", loss.path, loss.message)),
                "; set ",
                Parameter::AllowLossy,
                " to drop unsupported checks"
            ),
        }
    }

    fn get_schema_errors(&self) -> &[SchemaError] {
        match self {
            Self::WrongLanguage { error, .. } => std::slice::from_ref(error),
            Self::LossyConversion { losses } => losses,
            Self::UnknownDialect { .. }
            | Self::TableRequired { .. }
            | Self::TableNotFound { .. }
            | Self::TableWithDataset
            | Self::SingleTableLanguage { .. }
            | Self::ImportOnly { .. }
            | Self::AmbiguousTable { .. } => &[],
        }
    }
}

fn format_table_hint(table_names: &[String]) -> Message {
    let listed_names: Vec<_> =
        table_names.iter().take(MAX_LISTED_TABLES).map(|name| truncate_value(name)).collect();
    let ellipsis = (table_names.len() > MAX_LISTED_TABLES).then_some(", …");
    message!("; set ", Parameter::Table, " to one of: ", listed_names.join(", "), ellipsis)
}

fn describe_wrong_language(language_name: &str) -> String {
    format!("it has no `columns`, and looks like `{language_name}`")
}

pub fn build_wrong_language_error(language_name: &'static str, hint: Message) -> Error {
    let message = format!("{}; {hint}", describe_wrong_language(language_name));
    ConvertError::WrongLanguage { language_name, error: SchemaError { path: String::new(), message }, hint }
        .into()
}

/// The error for a source that is invalid in its own language.
pub fn build_source_error(path: &str, message: impl Into<String>) -> Error {
    CoreError::InvalidSchema { errors: vec![SchemaError { path: path.to_owned(), message: message.into() }] }
        .into()
}
