//! Nested types in SQL and in Table Schema.

use rowgate_convert::{Language, Options};
use rowgate_testing::{build_batch, compile_schema};

use super::{create_options, import_sql};
use crate::{get_error_paths, get_loss_paths};

#[test]
fn bigquery_structs_and_arrays_survive_a_round_trip() {
    let declaration = "ARRAY<STRUCT<`qty` INT64 NOT NULL, `tags` ARRAY<STRING(3)>>>";
    let document =
        import_sql("bigquery", None, &format!("CREATE TABLE t (lines {declaration})")).document.to_string();
    build_batch(&document, r#"[{"lines": [{"qty": 1, "tags": ["a"]}]}, {"lines": [{"tags": ["long"]}]}]"#)
        .assert_row_results(&["ok", "required+too_long"]);
    let options = create_options("bigquery", None);
    let script = rowgate_convert::export_schema(&compile_schema(&document), "t", Language::Sql, &options)
        .unwrap()
        .text;
    assert!(script.contains(declaration) && script.contains("as=ndjson"), "{script}");
}

#[test]
fn snowflake_structured_types_are_imported() {
    let script = "CREATE TABLE t (a OBJECT(b NUMBER(2, 0) NOT NULL, c ARRAY(DATE), d MAP(VARCHAR, BOOLEAN)))";
    let document = import_sql("snowflake", None, script).document.to_string();
    let body =
        r#"[{"a": {"b": 1, "c": ["2024-01-31", null], "d": {"x": true}}}, {"a": {"b": 100, "d": {"x": 2}}}]"#;
    build_batch(&document, body).assert_row_results(&["ok", "out_of_range+wrong_type"]);
}

#[test]
fn checks_inside_nested_values_are_reported_as_losses() {
    let document = "
        columns: [{name: a, type: struct, fields: [{name: b, type: int64, min: 1}]}, {name: c, type: map, values: {type: date}}]
        primary_key: [a.b]
        rules: [{name: r, check: CARDINALITY(c) > a.b}]";
    let expected = ["columns[0].fields", "columns[1].values", "primary_key", "rules[0]"];
    assert_eq!(get_loss_paths(document, Language::TableSchema), expected);
    for dialect in ["postgres", "bigquery"] {
        let export =
            |options| rowgate_convert::export_schema(&compile_schema(document), "t", Language::Sql, &options);
        let mut paths = get_error_paths(export(create_options(dialect, None)).unwrap_err());
        paths.sort();
        assert_eq!(paths, expected, "{dialect}");
        assert!(
            export(Options { allow_lossy: true, ..create_options(dialect, None) })
                .unwrap()
                .text
                .contains("JSON")
        );
    }
}
