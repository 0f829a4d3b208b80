//! The Open Data Contract Standard, versions 3.0 to 3.2.

mod export;
mod import;
mod names;
mod property;
mod quality;
mod query;

pub use export::export_contract;
pub use import::import_contract;
