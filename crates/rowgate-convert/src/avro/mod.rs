//! Apache Avro schemas.

mod export;
mod import;
mod json_schema;

pub use self::export::export_schema;
pub use self::import::import_schema;

/// The key under a column's `meta` that holds the field's `default`.
const DEFAULT_KEY: &str = "avro_default";
