//! SQL `CREATE TABLE`, imported and exported.

mod agreement;
mod checks;
mod databases;
mod datasets;
mod differential;
mod dumps;
mod export;
mod keys;
mod load;
mod nested;
mod types;

use rowgate_convert::{Imported, Language, Options};
use rowgate_core::error::Error;
use rowgate_engine::ValidationOptions;

use rowgate_testing::{collect_row_results, compile_schema, quote_csv_cell, validate_to_json};

fn create_options(dialect: &str, table: Option<&str>) -> Options {
    Options { dialect: Some(dialect.to_owned()), table: table.map(str::to_owned), allow_lossy: false }
}

fn try_import(dialect: &str, table: Option<&str>, script: &str) -> Result<Imported, Error> {
    rowgate_convert::import_schema(script.as_bytes(), Language::Sql, &create_options(dialect, table))
}

#[track_caller]
fn import_sql(dialect: &str, table: Option<&str>, script: &str) -> Imported {
    let imported = try_import(dialect, table, script).unwrap_or_else(|error| panic!("{script}: {error:?}"));
    compile_schema(&imported.document.to_string());
    imported
}

/// Whether each row is accepted. An empty cell is a null.
fn get_acceptance_flags<Row: AsRef<[Cell]>, Cell: AsRef<str>>(schema: &str, rows: &[Row]) -> Vec<bool> {
    let schema = compile_schema(schema);
    let line = |cells: Vec<&str>| cells.into_iter().map(quote_csv_cell).collect::<Vec<_>>().join(",");
    // The extra column keeps a row from being a blank line or a repeated header.
    let mut body = line(schema.columns.iter().map(|column| column.name.as_str()).collect()) + ",.\n";
    body.extend(rows.iter().map(|row| line(row.as_ref().iter().map(AsRef::as_ref).collect()) + ",0\n"));
    let mut validation_options = ValidationOptions::default();
    validation_options.read_options.set_option("delimiter", ",").unwrap();
    let mut schema = (*schema).clone();
    schema.extra_columns = Some(rowgate_core::schema::ExtraColumns::Ignore);
    let schema = std::sync::Arc::new(schema);
    let report = validate_to_json(&schema, &validation_options, body.as_bytes()).unwrap();
    collect_row_results(&report).iter().map(|result| result.starts_with("ok")).collect()
}

/// Asserts which rows the import of `CREATE TABLE t (elements)` accepts. Rows are split at `;` and their
/// cells at `|`.
#[track_caller]
fn assert_row_results(dialect: &str, elements: &str, valid: &str, invalid: &str) {
    let schema = import_sql(dialect, None, &format!("CREATE TABLE t ({elements})")).document.to_string();
    for (rows, expected) in [(valid, true), (invalid, false)] {
        for row in rows.split(';').filter(|_| !rows.is_empty()) {
            let cells: Vec<_> = row.split('|').collect();
            assert_eq!(
                get_acceptance_flags(&schema, &[cells]),
                [expected],
                "{dialect}: {elements} on {row:?}, as {schema}"
            );
        }
    }
}
