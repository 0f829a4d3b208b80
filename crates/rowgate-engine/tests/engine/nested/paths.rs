//! Columns with a `path` or a dotted name, and rules and keys that name fields.

use rowgate_engine::{Output, OutputFormat};
use rowgate_testing::{build_batch, quote_csv_cell};

use super::{ORDER_SCHEMA, list_findings, write_accepted_text, write_rows};

const ZIP_SCHEMA: &str = "
columns:
  - {name: id, type: int8}
  - {name: zip, type: string, path: /address/zip, max_length: 5}
  - {name: first_tag, type: string, path: /address/tags/0}";

#[test]
fn a_path_selects_a_nested_value() {
    for (address, expected) in [
        (r#"{"zip": "02134", "tags": []}"#, ""),
        (r#"{"ZIP": "021345"}"#, "/address/zip too_long"),
        (r#"{"zip": "1", "zip": "021345"}"#, "/address/zip wrong_type"),
        (r#"{"tags": [{}]}"#, "/address/tags/0 wrong_type"),
        (r#"{"tags": "x"}"#, "/address/tags/0 wrong_type"),
        ("{}", ""),
    ] {
        for body in
            [format!("{{\"address\": {address}}}\n"), format!("id,address\n1,{}\n", quote_csv_cell(address))]
        {
            assert_eq!(
                list_findings(&build_batch(ZIP_SCHEMA, &body).run_validation().0),
                [expected],
                "{body}"
            );
        }
    }
    let body = r#"{"data": [{"address": null}, {"address": {"zip": "021345"}}]}"#;
    build_batch(ZIP_SCHEMA, body).assert_row_results(&["ok", "too_long"]);
}

#[test]
fn a_header_is_found_by_the_first_key_of_a_path() {
    let body = "Export of today\n\naddress\n\"{\"\"zip\"\": \"\"021345\"\"}\"\n";
    build_batch(ZIP_SCHEMA, body).assert_row_results(&["too_long"]);
}

#[test]
fn flattened_rows_are_valid_input() {
    let body = r#"{"id": 1, "zip": "other", "address": {"zip": "0213\u0034", "tags": ["a", "b"]}}"#;
    let csv = write_accepted_text(ZIP_SCHEMA, OutputFormat::Csv, body);
    assert_eq!(csv, "id,zip,first_tag\n1,02134,a\n");
    let ndjson = write_accepted_text(ZIP_SCHEMA, OutputFormat::Ndjson, &csv);
    assert_eq!(write_accepted_text(ZIP_SCHEMA, OutputFormat::Csv, &ndjson), csv);
}

#[test]
fn a_reject_file_keeps_the_source_of_a_path() {
    let body = r#"{"id": 1, "address": {"zip": "021345"}}"#;
    for format in [OutputFormat::Ndjson, OutputFormat::Csv] {
        let text = String::from_utf8(write_rows(ZIP_SCHEMA, Output::Rejected, format, body)).unwrap();
        build_batch(ZIP_SCHEMA, &text).assert_row_results(&["too_long"]);
        build_batch(ZIP_SCHEMA, text.replace("021345", "02134")).assert_row_results(&["ok"]);
    }
}

#[test]
fn a_dotted_name_matches_a_nested_key() {
    let schema = "columns: [{name: id, type: int8}, {name: user.age, type: int8}]";
    let body = r#"[{"user": {"age": 300}}, {"user.age": 300}, {"user.age": 1, "user": {"age": 300}},
        {"user": "name"}, {"user": [{"age": 300}]}]"#;
    build_batch(schema, body).assert_row_results(&["out_of_range", "out_of_range", "ok", "ok", "wrong_type"]);
    build_batch(schema, "id,user\n1,\"{\"\"age\"\": 300}\"\n").assert_row_results(&["out_of_range"]);
    build_batch(schema, "id,user.age\n1,300\n").assert_row_results(&["out_of_range"]);
}

#[test]
fn a_dotted_name_matches_nested_keys_with_dots() {
    let schema = "
columns:
  - {name: attributes.http.response.status, type: int8}
  - {name: explicit, type: int8, path: /attributes/db/rows}";
    for (attributes, expected) in [
        (r#"{"http.response.status": 1}"#, "ok"),
        (r#"{"http.response.status": 300}"#, "out_of_range"),
        (r#"{"HTTP.response": {"status": 300}}"#, "out_of_range"),
        (r#"{"http": {"response.status": 300}}"#, "out_of_range"),
        (r#"{"http": {"method": "GET"}, "http.response.status": 300}"#, "out_of_range"),
        (r#"{"http.response.status": 1, "http.response.status": 2}"#, "wrong_type"),
        (r#"{"db.rows": 300}"#, "ok"),
    ] {
        build_batch(schema, format!("{{\"attributes\": {attributes}}}\n")).assert_row_results(&[expected]);
    }
}

#[cfg(feature = "parquet")]
#[test]
fn a_path_selects_the_text_form_of_parquet_bytes() {
    let bytes = "{type: binary, encoding: hex}";
    let source_schema = format!(
        "columns: [{{name: s, type: struct, fields: [{{name: a, type: binary, encoding: hex}},
          {{name: b, type: binary, encoding: hex}}, {{name: c, type: list, items: {bytes}}}]}}]"
    );
    let body = r#"{"s": {"a": "ff00", "b": "616263", "c": ["78797a"]}}"#;
    let file = write_rows(&source_schema, Output::Accepted, OutputFormat::Parquet, body);
    let schema = "
columns:
  - {name: hex, type: binary, encoding: hex, path: /s/a}
  - {name: s.b, type: string, enum: [abc]}
  - {name: item, type: string, enum: [xyz], path: /s/c/0}
";
    build_batch(schema, &file).assert_row_results(&["ok"]);
    let struct_column = "  - {name: s, type: struct, fields: [{name: a, type: binary, encoding: hex}]}";
    build_batch(&format!("{schema}{struct_column}"), &file).assert_row_results(&["ok"]);
}

#[test]
fn rules_read_fields_and_cardinalities() {
    let schema = format!(
        "{ORDER_SCHEMA}rules:
  - {{name: adult, check: \"customer.age >= 18 OR customer.email LIKE '%.edu'\"}}
  - {{name: counts, check: CARDINALITY(lines) > cardinality(labels)}}"
    );
    // Enough rows for the vectorized evaluation.
    let rows = r#"{"customer": {"email": "a@b.org", "age": 18}, "lines": [{}], "labels": {}}
{"customer": {"email": "a@b.org", "age": 17}}
{"customer": {"email": "a@b.edu", "age": 17}, "lines": [{}], "labels": {"a": "b"}}
{"customer": null, "lines": null, "labels": {}}
{"customer": 5}
"#;
    build_batch(&schema, rows.repeat(20))
        .assert_row_results(&["ok", "rule_failed", "rule_failed", "ok", "wrong_type"].repeat(20))
        .assert_contains("got customer.age = 17")
        .assert_contains("CARDINALITY(lines) = 1");
}

#[test]
fn keys_read_fields() {
    let schema = "
primary_key: [order.id]
columns:
  - name: order
    type: struct
    fields: [{name: id, type: int8}, {name: code, type: string, unique: true, key_ignores: [case]}]";
    let body = r#"[{"order": {"id": 1, "code": "a"}}, {"order": {"id": "01"}}, {"order": {"id": 2, "code": "A"}},
        {"order": {}}, {"order": null}, {"order": {"id": 2}}]"#;
    build_batch(schema, body)
        .assert_row_results(&["ok", "duplicate", "duplicate", "required", "required", "ok"])
        .assert_field("/results/1/errors/0/column", "order.id")
        .assert_field("/results/2/key/order.id", "2");
}

#[test]
fn equal_nested_values_are_duplicates() {
    let schema = "columns: [{name: a, type: map, unique: true, values: {type: struct, fields: [{name: b, type: decimal}]}}]";
    let body = r#"[{"a": {"x": {"b": 1.0}, "y": {}}}, {"a": {"y": {"b": null}, "x": {"b": "1"}}}, {"a": {"x": {"b": 1}}}]"#;
    build_batch(schema, body).assert_row_results(&["ok", "duplicate", "ok"]);
}
