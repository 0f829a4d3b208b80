//! Imports and exports SQL `CREATE TABLE`. The table stores every value that the schema accepts unchanged.

mod collation;
mod dialect;
mod export;
mod expr;
mod import;
mod memory;
mod script;

use std::borrow::Cow;

use serde_json::Value as Json;

use crate::dataset::ImportedTable;
use crate::diagnostics::Diagnostics;
use crate::language::Options;
pub use dialect::Dialect;
pub use import::map_type_name;
pub use memory::estimate_sql_import_bytes;
use rowgate_core::error::{Error, ErrorCode};
use rowgate_core::message;
use rowgate_core::message::Parameter;
use rowgate_core::schema::{Dataset, Schema, decode_document};

pub fn import_schema(bytes: &[u8], options: &Options, diagnostics: &mut Diagnostics) -> Result<Json, Error> {
    let text = decode_script(bytes)?;
    import::import_table(&text, resolve_dialect(options, diagnostics)?, options.table.as_deref(), diagnostics)
}

pub fn import_tables(
    bytes: &[u8],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<ImportedTable>, Error> {
    import::import_tables(&decode_script(bytes)?, resolve_dialect(options, diagnostics)?)
}

/// A dump's data may be in any encoding, so invalid UTF-8 is an error only in an imported table.
fn decode_script(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match decode_document(bytes) {
        Err(error) if error.get_code() != ErrorCode::EmptyBody => Ok(encoding_rs::UTF_8.decode(bytes).0),
        decoded => decoded,
    }
}

pub fn export_dataset(
    dataset: &Dataset,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<String, Error> {
    export::export_dataset(dataset, resolve_dialect(options, diagnostics)?, diagnostics)
}

pub fn export_schema(
    schema: &Schema,
    name: &str,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<String, Error> {
    let table = options.table.as_ref().map_or(vec![name], |path| path.split('.').collect());
    export::export_table(schema, &table, resolve_dialect(options, diagnostics)?, diagnostics)
}

fn resolve_dialect(options: &Options, diagnostics: &mut Diagnostics) -> Result<Dialect, Error> {
    let Some(name) = &options.dialect else {
        diagnostics.add_note(message!(Parameter::Dialect, " is not set, so the SQL is PostgreSQL's"));
        return Ok(Dialect::Postgres);
    };
    Dialect::from_name(name)
}
