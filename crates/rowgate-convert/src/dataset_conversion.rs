//! The entry points for datasets, which dispatch on the [`Language`].

use serde_json::Value as Json;

use crate::conversion::{Exported, Imported, export_document};
use crate::dataset::{build_dataset, collect_tables};
use crate::detect::parse_native_document;
use crate::diagnostics::Diagnostics;
use crate::error::ConvertError;
use crate::language::{Language, Options};
use crate::{dbt, odcs, sql, table_schema};
use rowgate_core::error::Error;
use rowgate_core::message;
use rowgate_core::message::Parameter;
use rowgate_core::schema::Dataset;

/// Whether `document`, in Rowgate's own language, is a dataset rather than a schema.
pub fn is_dataset_document(document: &Json) -> bool {
    document.get("tables").is_some() && document.get("columns").is_none()
}

/// Converts every table in `bytes` to a dataset document with inline schemas, for [`Dataset::compile`].
///
/// # Errors
/// Fails as [`import_schema`](crate::import_schema) does, and if `language` describes only one table or
/// [`Options::table`] is set.
pub fn import_dataset(bytes: &[u8], language: Language, options: &Options) -> Result<Imported, Error> {
    if options.table.is_some() {
        return Err(ConvertError::TableWithDataset.into());
    }
    let mut diagnostics = Diagnostics::default();
    let document = match language {
        Language::Yaml | Language::Json => {
            parse_native_document(bytes, |name| message!("set ", Parameter::From.with_value(name)))?
        }
        Language::Sql => {
            build_dataset(sql::import_tables(bytes, options, &mut diagnostics)?, &mut diagnostics)
        }
        Language::DataPackage | Language::TableSchema => {
            table_schema::import_package(bytes, &mut diagnostics)?
        }
        Language::Odcs => build_dataset(odcs::import_contract(bytes, options)?, &mut diagnostics),
        Language::Dbt => {
            build_dataset(dbt::import_project(bytes, options, &mut diagnostics)?, &mut diagnostics)
        }
        _ => return Err(ConvertError::SingleTableLanguage { language_name: language.get_name() }.into()),
    };
    Ok(Imported { document, notes: diagnostics.into_result(options)? })
}

/// Converts `dataset` to `language`. `name` is the name of the data package or the contract.
///
/// # Errors
/// Fails as [`export_schema`](crate::export_schema) does, and if `language` describes only one table or
/// [`Options::table`] is set.
pub fn export_dataset(
    dataset: &Dataset,
    name: &str,
    language: Language,
    options: &Options,
) -> Result<Exported, Error> {
    if options.table.is_some() {
        return Err(ConvertError::TableWithDataset.into());
    }
    let (mut diagnostics, language_name) = (Diagnostics::default(), language.get_name());
    let text = match language {
        Language::Yaml | Language::Json => {
            return export_document(&dataset.document, name, language, options);
        }
        Language::Sql => sql::export_dataset(dataset, options, &mut diagnostics)?,
        Language::DataPackage => {
            let tables = collect_tables(dataset, "Data Package", false, &mut diagnostics);
            table_schema::export_package(&tables, name, &mut diagnostics)
        }
        Language::Odcs => odcs::export_contract(
            &collect_tables(dataset, "ODCS", false, &mut diagnostics),
            name,
            &mut diagnostics,
        ),
        Language::Dbt => return Err(ConvertError::ImportOnly { language_name }.into()),
        _ => return Err(ConvertError::SingleTableLanguage { language_name }.into()),
    };
    Ok(Exported { text, media_type: language.get_media_type(), notes: diagnostics.into_result(options)? })
}
