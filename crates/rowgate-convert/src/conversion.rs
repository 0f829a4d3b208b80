//! The entry points, which dispatch on the [`Language`].

use serde_json::Value as Json;

use crate::dataset::{ExportedTable, select_schema};
use crate::detect::parse_native_document;
use crate::diagnostics::Diagnostics;
use crate::error::ConvertError;
use crate::language::{Language, Options};
use crate::{avro, json_schema, sql, table_schema, talend};
use crate::{dbt, odcs};
use rowgate_core::error::Error;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::{Schema, decode_document};
use rowgate_core::{message, yaml};

/// The name to export a schema under if it has none.
pub const DEFAULT_SCHEMA_NAME: &str = "data";

/// The result of [`import_schema`].
#[derive(Debug)]
pub struct Imported {
    /// A Rowgate schema document, for [`Schema::compile`].
    pub document: Json,
    /// The dropped checks, then the other differences between the source and the schema.
    pub notes: Vec<Message>,
}

/// The result of [`export_schema`] or [`export_document`].
#[derive(Debug)]
pub struct Exported {
    /// The schema in the target language.
    pub text: String,
    /// The media type of `text`.
    pub media_type: &'static str,
    /// The dropped checks, then the other differences between the schema and `text`.
    pub notes: Vec<Message>,
}

/// Converts `bytes`, a schema in `language`, to a Rowgate schema document.
///
/// # Errors
/// Fails if the source is invalid, if `options` select no dialect or table that exists, or if a check cannot be
/// converted and [`Options::allow_lossy`] is not set.
pub fn import_schema(bytes: &[u8], language: Language, options: &Options) -> Result<Imported, Error> {
    let text = || decode_document(bytes);
    let mut diagnostics = Diagnostics::default();
    let document = match language {
        Language::Yaml | Language::Json => {
            parse_native_document(bytes, |name| message!("set ", Parameter::From.with_value(name)))?
        }
        Language::Sql => sql::import_schema(bytes, options, &mut diagnostics)?,
        Language::Avro => avro::import_schema(&text()?, &mut diagnostics)?,
        Language::Talend => talend::import_schema(&text()?, &mut diagnostics)?,
        Language::TableSchema | Language::DataPackage => {
            table_schema::import_schema(&text()?, options, &mut diagnostics)?
        }
        Language::Odcs => {
            select_schema(odcs::import_contract(bytes, options)?, options.table.as_deref(), &mut diagnostics)?
        }
        Language::Dbt => {
            let tables = dbt::import_project(bytes, options, &mut diagnostics)?;
            select_schema(tables, options.table.as_deref(), &mut diagnostics)?
        }
        Language::JsonSchema => json_schema::import_schema(&text()?, &mut diagnostics)?,
    };
    Ok(Imported { document, notes: diagnostics.into_result(options)? })
}

/// Like [`import_schema`], for a JSON Schema whose `$ref`s reach other `files`. [`Options::table`] names the file
/// that describes a row. By default, that is the one file that no other references.
///
/// # Errors
/// Also fails if there is no such file.
pub fn import_json_schema_files(
    files: &[json_schema::JsonSchemaFile],
    options: &Options,
) -> Result<Imported, Error> {
    let mut diagnostics = Diagnostics::default();
    let document = json_schema::import_files(files, options.table.as_deref(), &mut diagnostics)?;
    Ok(Imported { document, notes: diagnostics.into_result(options)? })
}

/// Converts `schema` to `language`. `name` is the title of a JSON Schema, the name of an Avro record, and the
/// default name of a SQL table.
///
/// # Errors
/// Fails if the dialect is unknown or rejects a name, or if a check cannot be converted and
/// [`Options::allow_lossy`] is not set.
pub fn export_schema(
    schema: &Schema,
    name: &str,
    language: Language,
    options: &Options,
) -> Result<Exported, Error> {
    let mut diagnostics = Diagnostics::default();
    let text = match language {
        Language::Yaml | Language::Json => export_document(&schema.document, name, language, options)?.text,
        Language::Sql => sql::export_schema(schema, name, options, &mut diagnostics)?,
        Language::DataPackage => {
            table_schema::export_package(&[ExportedTable::from_schema(schema, name)], name, &mut diagnostics)
        }
        Language::Odcs => {
            odcs::export_contract(&[ExportedTable::from_schema(schema, name)], name, &mut diagnostics)
        }
        Language::Dbt => return Err(ConvertError::ImportOnly { language_name: language.get_name() }.into()),
        Language::Avro => avro::export_schema(schema, name, &mut diagnostics),
        Language::Talend => talend::export_schema(schema, &mut diagnostics),
        Language::TableSchema => table_schema::export_schema(schema, &mut diagnostics),
        Language::JsonSchema => json_schema::export_schema(schema, name, &mut diagnostics),
    };
    Ok(Exported { text, media_type: language.get_media_type(), notes: diagnostics.into_result(options)? })
}

/// Like [`export_schema`], but writes YAML and JSON even for a `document` that does not compile.
///
/// # Errors
/// For any other `language`, fails as [`Schema::compile`] and [`export_schema`] do.
pub fn export_document(
    document: &Json,
    name: &str,
    language: Language,
    options: &Options,
) -> Result<Exported, Error> {
    let text = match language {
        Language::Yaml => yaml::to_string(document),
        Language::Json => format!("{document:#}\n"),
        _ => {
            return export_schema(&Schema::compile(document)?, name, language, options);
        }
    };
    Ok(Exported { text, media_type: language.get_media_type(), notes: Vec::new() })
}
