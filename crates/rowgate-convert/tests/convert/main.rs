//! Tests of schema import and export.

mod avro;
mod datasets;
mod dbt;
mod json_schema;
mod json_schema_agreement;
mod odcs;
mod sql;
mod table_schema;
mod talend;

use rowgate_convert::{Exported, Imported, Language, Options};
use rowgate_core::error::Error;

use rowgate_testing::compile_schema;

fn create_lossy_options() -> Options {
    Options { allow_lossy: true, ..Options::default() }
}

#[track_caller]
fn import_source(text: &str, language: Language) -> Imported {
    rowgate_convert::import_schema(text.as_bytes(), language, &Options::default()).unwrap()
}

#[track_caller]
fn expect_import_error(text: &str, language: Language) -> Error {
    rowgate_convert::import_schema(text.as_bytes(), language, &Options::default()).unwrap_err()
}

#[track_caller]
fn export_yaml(document: &str, language: Language) -> Exported {
    rowgate_convert::export_schema(&compile_schema(document), "parts", language, &Options::default()).unwrap()
}

fn get_error_paths(error: Error) -> Vec<String> {
    error.get_schema_errors().iter().map(|loss| loss.path.clone()).collect()
}

/// The paths of the checks that an export cannot convert.
#[track_caller]
fn get_loss_paths(document: &str, language: Language) -> Vec<String> {
    get_error_paths(
        rowgate_convert::export_schema(&compile_schema(document), "parts", language, &Options::default())
            .unwrap_err(),
    )
}

#[test]
fn every_type_exports_to_a_schema_that_imports() {
    let columns = rowgate_core::types::DataType::NAMES.iter().map(|&name| {
        let fields = if name == "struct" { ", fields: [{name: b, type: int8}]" } else { "" };
        format!("- {{name: a {name}, type: {name}{fields}}}\n")
    });
    let schema = compile_schema(&format!("columns:\n{}", columns.collect::<String>()));
    for language in [Language::Talend, Language::TableSchema, Language::JsonSchema, Language::Avro] {
        let exported =
            rowgate_convert::export_schema(&schema, "all", language, &create_lossy_options()).unwrap();
        let reimported = compile_schema(&import_source(&exported.text, language).document.to_string());
        assert_eq!(reimported.columns.len(), schema.columns.len(), "{language:?}");
    }
}

#[test]
fn a_byte_order_mark_selects_the_encoding() {
    let text = "\u{feff}{\"fields\": [{\"name\": \"größe\"}]}";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let imported =
            rowgate_convert::import_schema(bytes, Language::TableSchema, &create_lossy_options()).unwrap();
        assert_eq!(imported.document["columns"][0]["name"], "größe");
    }
    let error = rowgate_convert::import_schema(b"<schema>\n\xe9", Language::Talend, &create_lossy_options())
        .unwrap_err();
    assert!(error.to_string().contains("invalid byte on line 2"), "{error}");
}

#[test]
fn a_warning_only_constraint_is_not_a_loss() {
    let document = "
        columns: [{name: a, type: string, pattern: x, required: true, severity: warning}]
        rules: [{name: r, check: a <> 'x', severity: warning}]";
    for language in [Language::Talend, Language::TableSchema, Language::JsonSchema] {
        let exported = export_yaml(document, language);
        assert_eq!(exported.notes.iter().filter(|note| note.contains("only warns")).count(), 3);
        rowgate_testing::build_batch(
            &import_source(&exported.text, language).document.to_string(),
            r#"[{"a": "y"}, {"a": null}]"#,
        )
        .assert_row_results(&["ok", "ok"]);
    }
}

#[test]
fn batch_checks_and_tolerances_are_lost_in_every_language() {
    let document = "
columns: [{name: a, type: int32, severity: warning, max_failed: 1}]
checks: [{name: w, check: 'MAX(a) < 5', severity: warning}, {name: e, check: 'SUM(a) = :total'}]";
    let schema = compile_schema(document);
    for language in [Language::Talend, Language::TableSchema, Language::JsonSchema, Language::Sql] {
        let options = Options {
            dialect: (language == Language::Sql).then(|| "postgres".to_owned()),
            ..Options::default()
        };
        let error = rowgate_convert::export_schema(&schema, "parts", language, &options).unwrap_err();
        assert_eq!(get_error_paths(error), ["checks[1]", "columns[0]"], "{language:?}");
    }
}
