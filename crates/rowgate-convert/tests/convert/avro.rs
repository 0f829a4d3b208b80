//! Import and export of Avro schemas.

use rowgate_convert::{Language, detect_language};
use rowgate_testing::build_batch;
use serde_json::{Value as Json, json};

use crate::{expect_import_error, export_yaml, get_loss_paths, import_source};

fn build_record(name: &str, fields: Json) -> Json {
    json!({"type": "record", "name": name, "fields": fields})
}

fn import_fields(fields: Json) -> Json {
    import_source(&build_record("Row", fields).to_string(), Language::Avro).document
}

#[test]
fn an_import_is_exported_unchanged() {
    let create_logical_type = |base_type: &str, name: &str| json!({"type": base_type, "logicalType": name});
    let line = build_record("lines", json!([{"name": "qty", "type": "int"}]));
    let source = build_record(
        "parts",
        json!([
            {"name": "id", "type": create_logical_type("string", "uuid"), "doc": "The key", "aliases": ["key"]},
            {"name": "ratio", "type": ["null", "float"], "default": null},
            {"name": "count", "type": ["long", "null"], "default": 5},
            {"name": "status", "type": {"type": "enum", "name": "status", "symbols": ["NEW", "DONE"]}},
            {"name": "digest", "type": {"type": "fixed", "name": "digest", "size": 16}},
            {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
            {"name": "total", "type": create_logical_type("bytes", "big-decimal")},
            {"name": "day", "type": create_logical_type("int", "date")},
            {"name": "opens", "type": create_logical_type("int", "time-millis")},
            {"name": "at", "type": create_logical_type("long", "timestamp-nanos")},
            {"name": "local", "type": create_logical_type("long", "local-timestamp-micros")},
            {"name": "lines", "type": {"type": "array", "items": ["null", line]}},
            {"name": "labels", "type": {"type": "map", "values": "bytes"}},
        ]),
    );
    assert_eq!(detect_language(source.to_string().as_bytes()), Some(Language::Avro));
    let document = import_source(&source.to_string(), Language::Avro).document;
    assert_eq!(export_yaml(&document.to_string(), Language::Avro).text.parse::<Json>().unwrap(), source);
}

#[test]
fn only_a_null_branch_makes_a_field_optional() {
    let document = import_fields(json!([
        {"name": "a", "type": "string", "default": "x"},
        {"name": "b", "type": ["null", {"type": "array", "items": ["null", "int"]}]},
    ]));
    let rows =
        r#"[{"a": ""}, {"a": "y", "b": [1, null]}, {"a": null}, {"b": null}, {"a": "y", "b": [2147483648]}]"#;
    build_batch(&document.to_string(), rows).assert_row_results(&[
        "ok",
        "ok",
        "required",
        "required",
        "out_of_range",
    ]);
}

#[test]
fn unions_and_recursive_records_keep_their_checks() {
    let node = build_record(
        "Node",
        json!([{"name": "n", "type": "int"}, {"name": "next", "type": ["null", "Node"]}]),
    );
    let document = import_fields(
        json!([{"name": "a", "type": ["null", "int", "string"]}, {"name": "b", "type": ["null", node]}]),
    );
    let rows = r#"{"a": 1, "b": {"n": 1, "next": {"n": 2, "next": {"n": 3}}}}
        {"a": "x"}
        {"a": true}
        {"b": {"n": 1, "next": {"n": 2, "next": {"n": "x"}}}}"#;
    build_batch(&document.to_string(), rows).run_validation().assert_rejected_lines(&[3, 4]);
}

#[test]
fn an_invalid_or_exponential_source_is_an_error() {
    let mut doubling = build_record("R0", json!([{"name": "a", "type": "int"}]));
    for level in 1..20 {
        let fields =
            json!([{"name": "a", "type": doubling}, {"name": "b", "type": format!("R{}", level - 1)}]);
        doubling = build_record(&format!("R{level}"), fields);
    }
    for (source, expected) in [
        (json!({"type": "array", "items": "int"}), "expected the schema of a record"),
        (build_record("Row", json!([{"name": "a", "type": "Other"}])), "is not defined"),
        (doubling, "expected at most 10000 columns"),
    ] {
        let error = expect_import_error(&source.to_string(), Language::Avro).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_export_makes_names_valid_and_reports_lost_checks() {
    let document = "columns: [{name: 1st day, type: date}, {name: other, type: string}, {name: string, type: string, enum: [A]}]";
    let exported: Json = export_yaml(document, Language::Avro).text.parse().unwrap();
    assert_eq!(exported["fields"][0]["name"], "_1st_day");
    assert_ne!(exported["fields"][2]["type"][1]["name"], "string");
    let document = "
        columns:
          - {name: a, type: int8}
          - {name: b, type: string, enum: [x y]}
          - {name: c, type: list, items: {type: struct, fields: [{name: d, type: int32, min: 1}]}}
        primary_key: [a]";
    let expected = ["columns[0].type", "columns[1].enum", "columns[2].items.fields[0].min", "primary_key"];
    assert_eq!(get_loss_paths(document, Language::Avro), expected);
}
