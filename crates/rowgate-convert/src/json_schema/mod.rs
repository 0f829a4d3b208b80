//! JSON Schema. An import maps to native types what it can, and keeps the remainder under `json_schema`.

mod column;
mod export;
mod files;
mod import;
mod keywords;
mod object;
mod remainder;
mod scalar;
mod walker;

pub use export::export_schema;
pub use files::{JsonSchemaFile, import_files};
pub use import::import_schema;
