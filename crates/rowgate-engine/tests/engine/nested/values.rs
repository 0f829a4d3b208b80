//! The findings and the outputs of nested values.

use std::sync::Arc;

use rowgate_engine::{Output, OutputFormat, ValidationOptions};
use rowgate_testing::{build_batch, compile_schema, quote_csv_cell, validate_to_json};
use serde_json::json;

use super::{ORDER_SCHEMA, list_findings, write_accepted_text, write_rows};

#[test]
fn findings_have_the_same_path_in_json_and_in_csv() {
    for (column, value, expected) in [
        ("customer", r#"{"email": "a@example.org", "age": "7"}"#, ""),
        ("customer", r#"{"EMAIL": "a@example.org", "other": [1]}"#, ""),
        (
            "customer",
            r#"{"email": "x", "age": 128}"#,
            "/customer/email wrong_format, /customer/age out_of_range",
        ),
        ("customer", "{}", "/customer/email required"),
        ("customer", r#"{"email": ""}"#, "/customer/email required"),
        ("customer", r#"{"email": "a@example.org", "aeg": 1}"#, "/customer/aeg unknown_column"),
        ("customer", r#"{"email": "a@example.org", "age": 1, "age": 2}"#, "/customer/age wrong_type"),
        ("customer", "[]", "/customer wrong_type"),
        ("customer", "5", "/customer wrong_type"),
        ("lines", r#"[{"qty": 1, "day": "31.01.2024"}, {}]"#, ""),
        (
            "lines",
            r#"[{"qty": 0}, {"qty": 1}, {"qty": -4}]"#,
            "/lines/0/qty out_of_range, /lines/2/qty out_of_range",
        ),
        ("lines", r#"[{"day": "2024-01-31"}]"#, "/lines/0/day wrong_type"),
        (
            "lines",
            r#"[{"qty": {"a": 1}}, null, 7]"#,
            "/lines/0/qty wrong_type, /lines/1 wrong_type, /lines/2 wrong_type",
        ),
        ("lines", "[{}, {}, {}, {}]", "/lines too_long"),
        ("labels", r#"{"a": "\u00e9t\u00e9", "b": null}"#, ""),
        ("labels", r#"{"a/b~": "long"}"#, "/labels/a~1b~0 too_long"),
        ("labels", r#"{"a": "x", "\u0061": "y"}"#, "/labels/a wrong_type"),
    ] {
        let bodies = [
            format!("{{\"id\": 1, \"{column}\": {value}}}\n"),
            format!("id,{column}\n1,{}\n", quote_csv_cell(value)),
        ];
        for body in bodies {
            assert_eq!(
                list_findings(&build_batch(ORDER_SCHEMA, &body).run_validation().0),
                [expected],
                "{body}"
            );
        }
    }
}

#[test]
fn malformed_json_in_a_text_cell_is_wrong_type() {
    for value in
        [r#"{"email": "a@example.org"} x"#, r#"{"email": "a@example.org",}"#, r#"{"email": "a@example.org""#]
    {
        build_batch(ORDER_SCHEMA, format!("id,customer\n1,{}\n", quote_csv_cell(value)))
            .assert_row_results(&["wrong_type"])
            .assert_contains("not well formed");
    }
}

#[test]
fn the_summary_groups_by_path_and_a_fix_patches_the_top_level_column() {
    let body =
        r#"{"lines": [{"qty": 0}, {"qty": -1, "day": "2024/01/31"}], "labels": {"a": "four", "b": "seven"}}"#;
    let report = build_batch(ORDER_SCHEMA, body).run_validation().0;
    let groups = report["summary"]["errors"].as_array().unwrap();
    let counts: Vec<_> =
        groups.iter().map(|group| json!([group["column"], group["path"], group["count"]])).collect();
    assert_eq!(
        json!(counts),
        json!([["lines", "/lines/*/qty", 2], ["lines", "/lines/*/day", 1], ["labels", "/labels/*", 2]])
    );
    assert_eq!(groups[1]["fix"]["set"]["items"]["fields"][1]["format"], json!(["dd.MM.yyyy", "yyyy/MM/dd"]));
    assert_eq!(
        groups[2]["fix"],
        json!({"column": "labels", "set": {"values": {"type": "string", "max_length": 5}}})
    );
}

#[test]
fn a_row_lists_at_most_100_errors_and_warnings_do_not_displace_them() {
    let schema = "columns: [{name: a, type: list, items: {type: int8, max: 0, severity: warning}}]";
    let report = build_batch(schema, format!("{{\"a\": [{}{}0]}}", "1,".repeat(150), "true,".repeat(150)))
        .run_validation()
        .assert_contains("more than 100 errors or warnings");
    let result = &report.0["results"][0];
    assert_eq!(["errors", "warnings"].map(|key| result[key].as_array().unwrap().len()), [100, 100]);
    assert_eq!(result["errors"][0]["path"], "/a/150");
}

#[test]
fn members_inherit_severity_message_and_strict_json() {
    let schema = "
strict_json: true
columns:
  - name: a
    type: struct
    severity: warning
    message: ask the vendor
    fields: [{name: b, type: int8, max: 1}, {name: c, type: int8, max: 1, severity: error}]";
    build_batch(schema, r#"[{"a": {"b": 2}}, {"a": {"c": 2}}, {"a": {"b": "1"}}, {"a": "{}"}]"#)
        .assert_row_results(&["ok+out_of_range", "out_of_range", "wrong_type", "wrong_type"])
        .assert_field("/results/0/warnings/0/message", "ask the vendor");
}

#[test]
fn a_sensitive_member_stays_out_of_the_report() {
    let schema = "
columns:
  - name: user
    type: struct
    fields:
      - {name: pin, type: int16, sensitive: true}
      - {name: age, type: int8}
      - {name: cards, type: map, sensitive: true, values: {type: int8}}
  - {name: copy, type: int8, path: /user/pin}
rules: [{name: r, check: user.pin < 0 OR user IS NULL}]";
    let body = r#"[{"user": {"pin": "secret1", "age": 300}}, {"user": {"cards": {"secret2": "secret3"}}},
        {"user": ["secret4"]}, {"user": {"pin": 31337}}]"#;
    let report =
        build_batch(schema, body).run_validation().assert_not_contains("secret").assert_not_contains("31337");
    assert_eq!(list_findings(&report.0)[1], "/user/cards/* wrong_type");
    report.assert_field("/summary/rejected", 4);
    build_batch(schema, r#"[{"user": {"pin": -1, "age": 300}}]"#)
        .run_validation()
        .assert_field("/results/0/errors/0/value", "300");
}

#[test]
fn a_value_swapped_with_a_sensitive_member_stays_out_of_the_report() {
    let schema = "
primary_key: [user.id]
columns:
  - name: user
    type: struct
    fields: [{name: id, type: int8}, {name: born, type: date}, {name: pin, type: int32, sensitive: true}]";
    let body = r#"[{"user": {"id": 1, "born": "31337", "pin": "2000-01-31"}}, {"user": {"id": "31337", "pin": "x"}},
        {"user": {"id": 3, "pinn": "31337"}}]"#;
    build_batch(schema, body)
        .run_validation()
        .assert_field("/summary/rejected", 3)
        .assert_not_contains("31337")
        .assert_field("/results/0/key/user.id", "1")
        .assert_field("/results/2/errors/0/message", "the object has a key that matches no field");
}

#[test]
fn a_bracketed_literal_is_not_split_into_items() {
    let build_body = |text: &str| format!("id,tags\n1,{}\n", quote_csv_cell(text));
    let schema = "columns: [{name: id, type: int8}, {name: tags, type: list}]";
    for text in
        [r#"["a","b"#, "[1,2", "['a', 'b']", "['a']", "[a, b]", "{a,b}", r#"{"a":1,"b":2}"#, r#"{"a":1}"#]
    {
        build_batch(schema, build_body(text))
            .assert_row_results(&["wrong_type"])
            .assert_contains("a JSON array");
    }
    for (text, expected) in [
        ("[draft],[x] y", ["[draft]", "[x] y"]),
        ("{a},{b}", ["{a}", "{b}"]),
        ("[0;5),[5;9)", ["[0;5)", "[5;9)"]),
    ] {
        let row = write_accepted_text(schema, OutputFormat::Ndjson, &build_body(text));
        assert_eq!(row, format!("{{\"id\":1,\"tags\":{}}}\n", json!(expected)));
    }
}

#[test]
fn a_member_references_a_list() {
    let schema = "columns: [{name: a, type: list, items: {type: struct, fields: [{name: b, type: int8, references: ids}]}}]";
    let schema = compile_schema(schema).with_lists(&|_| Some((1, Arc::new(vec!["1".to_owned()])))).unwrap();
    let body = r#"[{"a": [{"b": 1}, {}]}, {"a": [{"b": "01"}, {"b": 2}]}]"#;
    let report = validate_to_json(&Arc::new(schema), &ValidationOptions::default(), body.as_bytes()).unwrap();
    assert_eq!(list_findings(&report), ["", "/a/1/b unknown_reference"]);
}

#[test]
fn extra_fields_are_ignored_kept_or_rejected() {
    let build_schema = |setting: &str| {
        format!("columns: [{{name: a, type: struct, fields: [{{name: b, type: int8}}]{setting}}}]")
    };
    let body = "{\"a\": {\"other\": [1], \"b\": \"01\"}}\n";
    build_batch(&build_schema(""), body)
        .assert_row_results(&["ok"])
        .assert_contains("in /a matches no field");
    build_batch(&build_schema(", extra_fields: reject"), body).assert_row_results(&["unknown_column"]);
    build_batch(&(build_schema("") + "\nextra_columns: reject"), body)
        .assert_row_results(&["unknown_column"]);
    assert_eq!(write_accepted_text(&build_schema(""), OutputFormat::Ndjson, body), "{\"a\":{\"b\":1}}\n");
    assert_eq!(
        write_accepted_text(&build_schema(", extra_fields: keep"), OutputFormat::Ndjson, body),
        "{\"a\":{\"b\":1,\"other\":[1]}}\n"
    );
}

#[test]
fn accepted_rows_have_canonical_members() {
    let schema = "
columns:
  - name: a
    type: struct
    fields:
      - {name: day, type: date, format: dd.MM.yyyy}
      - {name: unit, type: string, default: kg}
      - {name: absent, type: int8}
      - {name: empty, type: string}
      - {name: grid, type: list, items: {type: list, items: {type: float64, required: false}}}
      - {name: notes, type: map}";
    let body =
        r#"{"a": {"notes": {"k\"": "x\ny"}, "grid": [[1.5, null], []], "empty": "", "Day": "31.01.2024"}}"#;
    let expected =
        r#"{"day":"2024-01-31","unit":"kg","empty":null,"grid":[[1.5,null],[]],"notes":{"k\"":"x\ny"}}"#;
    assert_eq!(write_accepted_text(schema, OutputFormat::Ndjson, body), format!("{{\"a\":{expected}}}\n"));
    assert_eq!(
        write_accepted_text(schema, OutputFormat::Csv, body),
        format!("a\n{}\n", quote_csv_cell(expected))
    );
}

#[test]
fn a_reject_file_fails_again_until_it_is_corrected() {
    let body = "{\"id\": 1, \"customer\": {\"email\": \"a@example.org\"}, \"lines\": [{\"qty\": 1}, {\"qty\": -4}]}\n";
    for format in [OutputFormat::Ndjson, OutputFormat::Json, OutputFormat::Csv, OutputFormat::Xlsx] {
        let reject_file = write_rows(ORDER_SCHEMA, Output::Rejected, format, body);
        let report = build_batch(ORDER_SCHEMA, &reject_file).run_validation();
        assert_eq!(list_findings(&report.0), ["/lines/1/qty out_of_range"], "{format:?}");
        if let Ok(text) = String::from_utf8(reject_file) {
            assert!(text.contains("lines: /lines/1/qty: expected at least 1"), "{text}");
            build_batch(ORDER_SCHEMA, text.replace("-4", "4")).assert_row_results(&["ok"]);
        }
    }
}

#[cfg(feature = "parquet")]
#[test]
fn nested_parquet_is_validated_like_json() {
    let body = r#"{"id": 1, "lines": [{"qty": 1, "day": "31.01.2024"}, {"qty": 7}], "labels": {"a": "abc"}}"#;
    let file = write_rows(ORDER_SCHEMA, Output::Accepted, OutputFormat::Parquet, body);
    build_batch(ORDER_SCHEMA, &file).assert_row_results(&["ok"]);
    let stricter_schema = ORDER_SCHEMA.replace("min: 1", "max: 1").replace("max_length: 3", "max_length: 2");
    let report = build_batch(&stricter_schema, &file).run_validation();
    assert_eq!(list_findings(&report.0), ["/lines/1/qty out_of_range, /labels/a too_long"]);
}

#[test]
fn defaults_cannot_expand_a_value_without_bound() {
    let default = "x".repeat(100_000);
    let schema = format!(
        "columns: [{{name: a, type: list, items: {{type: struct, fields: [{{name: b, type: string, default: {default}}}]}}}}]"
    );
    build_batch(&schema, format!("{{\"a\": [{{}}]}}\n{{\"a\": [{}{{}}]}}\n", "{},".repeat(200)))
        .assert_row_results(&["ok", "too_long"]);
}
