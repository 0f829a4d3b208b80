//! Imports and exports of several tables: Data Packages, and what all such languages share.

use rowgate_convert::{Imported, Language, Options, export_dataset, import_dataset, import_schema};
use rowgate_core::schema::{Dataset, parse_document};
use serde_json::{Value, json};

use crate::{create_lossy_options, get_error_paths};

pub const SHOP: &str = "
tables:
  - name: order lines
    schema:
      columns: [{name: order_id, type: int32}, {name: line no, type: int16}, {name: previous, type: int16}]
      primary_key: [order_id, line no]
    foreign_keys:
      - {columns: [order_id], references: {table: orders}}
      - {columns: [order_id, previous], references: {table: order lines, columns: [order_id, line no]}}
  - name: orders
    schema: {columns: [{name: id, type: int64}, {name: total, type: int32, min: 0}], primary_key: [id]}
";

#[track_caller]
pub fn compile_dataset(document: &Value) -> Dataset {
    Dataset::compile(document, &|_| None).unwrap_or_else(|error| panic!("{error}: {document}"))
}

#[track_caller]
pub fn compile_dataset_text(text: &str) -> Dataset {
    compile_dataset(&parse_document(text.as_bytes()).unwrap())
}

/// Imports `text`, and asserts that the result compiles.
#[track_caller]
pub fn import_tables(text: &str, language: Language, options: &Options) -> Imported {
    let imported = import_dataset(text.as_bytes(), language, options).unwrap();
    compile_dataset(&imported.document);
    imported
}

#[track_caller]
pub fn get_import_losses(text: &str, language: Language) -> Vec<String> {
    import_tables(text, language, &create_lossy_options());
    get_error_paths(import_dataset(text.as_bytes(), language, &Options::default()).unwrap_err())
}

/// Each foreign key as `child(columns) -> parent(columns)`, sorted.
pub fn list_foreign_keys(document: &Value) -> Vec<String> {
    let dataset = compile_dataset(document);
    let describe = |table_index: usize, key_index: usize| {
        let table = &dataset.tables[table_index];
        format!("{}({})", table.name, table.schema.link_keys[key_index].label)
    };
    let mut keys = Vec::new();
    for (index, table) in dataset.tables.iter().enumerate() {
        for key in &table.foreign_keys {
            let parent = key.parent.unwrap();
            keys.push(format!(
                "{} -> {}",
                describe(index, key.key_index),
                describe(parent.table_index, parent.key_index)
            ));
        }
    }
    keys.sort();
    keys
}

#[test]
fn foreign_keys_survive_an_export_and_an_import() {
    let dataset = compile_dataset_text(SHOP);
    let dialects =
        ["postgres", "mysql", "snowflake", "sqlserver", "oracle", "bigquery", "redshift", "sqlite"];
    let targets = dialects.map(|dialect| (Language::Sql, Some(dialect.to_owned())));
    for (language, dialect) in
        targets.into_iter().chain([(Language::DataPackage, None), (Language::Odcs, None)])
    {
        let options = Options { allow_lossy: language == Language::Sql, dialect, table: None };
        let text = export_dataset(&dataset, "shop", language, &options).unwrap().text;
        let imported = import_tables(&text, language, &options);
        assert_eq!(list_foreign_keys(&imported.document), list_foreign_keys(&dataset.document), "{text}");
    }
}

#[test]
fn an_export_lists_what_only_a_dataset_can_check() {
    let dataset = compile_dataset_text(
        "
tables:
  - {name: a, schema: {columns: [{name: id, type: int32}], primary_key: [id]}}
  - name: b
    schema: {columns: [{name: id, type: int32}, {name: at, type: geography}]}
    foreign_keys:
      - {columns: [id], references: {table: a}, reject_parent: true}
      - {columns: [id], references: {list: loaded}}
      - {columns: [id], references: {table: a}, severity: warning}
checks: [{name: counts, check: COUNT(a.*) = COUNT(b.*)}]",
    );
    for language in [Language::DataPackage, Language::Odcs] {
        assert_eq!(
            get_error_paths(export_dataset(&dataset, "d", language, &Options::default()).unwrap_err()),
            [
                "checks[0]",
                "tables[1].foreign_keys[0].reject_parent",
                "tables[1].foreign_keys[1]",
                "tables[1].schema.columns[1].type"
            ]
        );
    }
    for language in [Language::Talend, Language::Dbt] {
        assert!(export_dataset(&dataset, "d", language, &Options::default()).is_err());
    }
}

const PACKAGE: &str = r#"
resources:
  - {name: readme, path: notes.txt}
  - name: towns
    path: "data/towns[1].csv"
    dialect: {delimiter: ";"}
    schema:
      fields: [{name: id, type: integer}, {name: seat, type: integer}]
      primaryKey: id
      foreignKeys: [{fields: seat, reference: {resource: "", fields: id}}]
  - name: people
    path: people.csv
    schema:
      fields: [{name: town, type: integer}]
      foreignKeys: [{fields: [town], reference: {resource: towns, fields: [id]}}]
"#;

#[test]
fn a_data_package_keeps_its_files_and_foreign_keys() {
    let document = import_tables(PACKAGE, Language::DataPackage, &Options::default()).document;
    assert_eq!(list_foreign_keys(&document), ["people(town) -> towns(id)", "towns(seat) -> towns(id)"]);
    assert_eq!(document["tables"][0]["schema"]["csv"], json!({"delimiter": ";"}));
    let dataset = compile_dataset(&document);
    assert!(dataset.tables[0].files.as_ref().unwrap().matches("data/towns[1].csv"));
    assert!(dataset.tables[1].files.is_none());
    assert!(dataset.ignored_files.matches("notes.txt") && dataset.ignored_files.matches("datapackage.json"));

    let options = Options { table: Some("people".to_owned()), ..Options::default() };
    let imported = import_schema(PACKAGE.as_bytes(), Language::DataPackage, &options).unwrap();
    assert_eq!(imported.document["columns"][0]["name"], "town");
}

#[test]
fn a_foreign_key_that_cannot_be_resolved_is_a_loss() {
    for (old, new) in [
        ("resource: towns", "resource: cities"),
        ("fields: [id]", "fields: [code]"),
        ("town, type: integer", "town, type: date"),
    ] {
        let losses = get_import_losses(&PACKAGE.replace(old, new), Language::DataPackage);
        assert_eq!(losses, ["resources[2].schema.foreignKeys[0]"], "{new}");
    }
}
