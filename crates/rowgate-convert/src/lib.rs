//! Converts Rowgate schemas and datasets to and from other schema languages. [`Language`] lists them.
//!
//! [`import_schema`] produces a schema document, and [`export_schema`] produces text from a compiled schema. Neither
//! drops a row check silently: a check that the target cannot express is a [`ConvertError::LossyConversion`], or a
//! note under [`Options::allow_lossy`]. Differences that affect no row check are always notes. The crate does no I/O.
//!
//! ```
//! use rowgate_convert::{Language, Options, export_schema, import_schema};
//! use rowgate_core::schema::Schema;
//!
//! let ddl = "CREATE TABLE parts (sku varchar(8) NOT NULL, stock int CHECK (stock >= 0))";
//! let postgres = Options { dialect: Some("postgres".to_owned()), ..Options::default() };
//! let imported = import_schema(ddl.as_bytes(), Language::Sql, &postgres)?;
//! assert_eq!(imported.document["columns"][1]["min"], 0);
//!
//! let schema = Schema::compile(&imported.document)?;
//! let exported = export_schema(&schema, "parts", Language::JsonSchema, &Options::default())?;
//! assert!(exported.text.contains(r#""maxLength": 8"#));
//!
//! // Talend cannot express `min`.
//! let error = export_schema(&schema, "parts", Language::Talend, &Options::default()).unwrap_err();
//! assert!(error.get_schema_errors().iter().any(|loss| loss.path == "columns[1].min"));
//! # Ok::<(), rowgate_core::error::Error>(())
//! ```

#![warn(missing_docs)]

mod avro;
mod column_builder;
mod conversion;
mod dataset;
mod dataset_conversion;
mod dates;
mod dbt;
mod detect;
mod diagnostics;
mod error;
mod json_schema;
mod language;
mod numbers;
mod odcs;
mod physical_type;
mod regex;
mod sql;
mod table_schema;
mod talend;
mod text;
mod unexported;

pub use conversion::{
    DEFAULT_SCHEMA_NAME, Exported, Imported, export_document, export_schema, import_json_schema_files,
    import_schema,
};
pub use dataset_conversion::{export_dataset, import_dataset, is_dataset_document};
pub use detect::{detect_language, parse_native_document};
pub use error::ConvertError;
pub use json_schema::JsonSchemaFile;
pub use language::{Language, Options};
pub use sql::estimate_sql_import_bytes;
