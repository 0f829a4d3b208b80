//! Frictionless Table Schema, versions 1 and 2.

mod export;
mod field;
mod import;
mod package;

pub use export::export_schema;
pub use import::import_schema;
pub use package::{export_package, import_package};
