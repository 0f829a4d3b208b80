//! `json_schema`, `nullable` and `exact_keys`.

use rowgate_engine::{Output, ValidationOptions};
use rowgate_testing::{build_batch, get_output, try_compile_schema};
use serde_json::json;

#[test]
fn nullable_tells_a_missing_key_from_a_null() {
    for (options, expected) in [
        ("required: true", ["required", "required"]),
        ("required: true, nullable: true", ["required", "ok"]),
        ("nullable: false", ["ok", "wrong_type"]),
        ("nullable: true", ["ok", "ok"]),
    ] {
        let column = format!("{{name: v, type: int32, {options}}}");
        build_batch(&format!("columns: [{column}]"), "{}\n{\"v\":null}\n".repeat(40))
            .assert_row_results(&expected.repeat(40));
        build_batch(
            &format!("columns: [{{name: s, type: struct, fields: [{column}]}}]"),
            "{\"s\":{}}\n{\"s\":{\"v\":null}}\n".repeat(40),
        )
        .assert_row_results(&expected.repeat(40));
    }
    let schema = "columns: [{name: a, type: int32, nullable: false}, {name: b, type: int32}]";
    build_batch(schema, "a,b\n,1\n").assert_row_results(&["ok"]);
    let options = ValidationOptions { output: Output::Accepted, ..ValidationOptions::default() };
    assert_eq!(get_output(schema, &options, "{}\n{\"a\":1}"), b"{\"b\":null}\n{\"a\":1,\"b\":null}\n");
}

#[test]
fn exact_keys_applies_to_json_keys_at_any_depth() {
    let schema = "{exact_keys: true, extra_columns: ignore, columns: [{name: a.b, type: int32},
        {name: s, type: struct, fields: [{name: id, type: int32}]}]}";
    build_batch(schema, r#"[{"A.B":"x"},{"a":{"b":"x"}},{"s":{"ID":"x"}},{"s":{"id":"x"}}]"#)
        .assert_row_results(&["ok", "ok", "ok", "wrong_type"]);
    build_batch(schema, "A.B,S\nx,\n").assert_row_results(&["wrong_type"]);
}

#[test]
fn finding_has_the_path_of_the_failing_value() {
    let schema = "columns:
      - name: lines
        type: list
        items: {type: any, json_schema: {properties: {qty: {minimum: 1}}, required: [sku]}}";
    build_batch(schema, r#"{"lines":[{"sku":1},{"sku":2,"qty":-4},{}]}"#)
        .assert_row_results(&["out_of_range+required"])
        .assert_field("/results/0/errors/0/column", "lines")
        .assert_field("/results/0/errors/0/path", "/lines/1/qty")
        .assert_field("/results/0/errors/0/value", "-4")
        .assert_field("/results/0/errors/1/path", "/lines/2/sku");
}

#[test]
fn row_schema_reads_the_typed_values_of_a_table() {
    let schema = "
        columns: [{name: qty, type: int32}, {name: note, type: string}]
        json_schema: {if: {properties: {qty: {minimum: 10}}}, then: {required: [note]}}";
    for body in ["qty,note\n9,\n10,\n10,x\n", r#"[{"qty":9},{"qty":10},{"qty":10,"note":"x"}]"#] {
        build_batch(schema, body)
            .assert_row_results(&["ok", "required", "ok"])
            .assert_field("/results/1/errors/0/column", "note");
    }
}

#[test]
fn sensitive_values_and_keys_are_not_reported() {
    let assertions = json!({"properties": {"a": {"maxLength": 1}}, "patternProperties": {"^k": {"const": 1}},
        "propertyNames": {"maxLength": 2}, "additionalProperties": false});
    let column = json!({"name": "v", "type": "any", "sensitive": true});
    let mut on_column = json!({"columns": [column]});
    on_column["columns"][0]["json_schema"] = assertions.clone();
    let on_row = json!({"columns": [column], "json_schema": {"properties": {"v": assertions}, "additionalProperties": false}});
    for schema in [on_column, on_row] {
        build_batch(&schema.to_string(), r#"{"v":{"a":"secret","ksecret":2,"secret":3},"secret":4}"#)
            .run_validation()
            .assert_field("/summary/rejected", 1)
            .assert_not_contains("secret");
    }
}

#[test]
fn invalid_schema_or_external_reference_does_not_compile() {
    for (json_schema, expected) in [
        (json!({"$ref": "other.json"}), "nothing is fetched"),
        (json!({"$ref": "#"}), "cyclic"),
        (json!({"minLength": "x"}), "minLength"),
        (json!(7), "expected a schema"),
    ] {
        let document = json!({"columns": [{"name": "v", "type": "any", "json_schema": json_schema}]});
        let error = try_compile_schema(&document.to_string()).unwrap_err();
        assert!(error.get_schema_errors()[0].message.contains(expected), "{error:?}");
    }
}

#[test]
fn expensive_values_are_rejected_within_the_limits() {
    let assert_rejected = |json_schema, value: String| {
        let schema = json!({"columns": [{"name": "v", "type": "any", "json_schema": json_schema}]});
        build_batch(&schema.to_string(), format!(r#"{{"v":{value}}}"#))
            .run_validation()
            .assert_field("/summary/rejected", 1)
    };
    assert_rejected(json!({"pattern": r"^(a*)*\1b$"}), format!("\"{}\"", "a".repeat(100)));
    assert_rejected(json!({"items": {"type": "string"}}), format!("[{}1]", "1,".repeat(50_000)))
        .assert_field("/results/0/errors/0/path", "/v/0");
    // The errors of this schema double with each level of the value.
    let branch = json!({"type": "array", "items": {"$ref": "#"}});
    assert_rejected(json!({"anyOf": [branch, branch]}), format!("{}1{}", "[".repeat(100), "]".repeat(100)));
}

#[test]
fn references_that_multiply_on_one_value_are_bounded() {
    let build_schema = |level_count: usize| {
        let mut definitions = json!({"0": {"type": "integer"}});
        for level in 1..=level_count {
            definitions[level.to_string()] =
                json!({"allOf": vec![json!({"$ref": format!("#/$defs/{}", level - 1)}); 8]});
        }
        let json_schema = json!({"items": {"$ref": format!("#/$defs/{level_count}")}, "$defs": definitions});
        json!({"columns": [{"name": "v", "type": "any", "json_schema": json_schema}]}).to_string()
    };
    let error = try_compile_schema(&build_schema(6)).unwrap_err();
    assert!(error.get_schema_errors()[0].message.contains("apply to one value"), "{error:?}");
    build_batch(&build_schema(5), r#"{"v":[1,"x","y"]}"#)
        .assert_row_results(&["wrong_type"])
        .assert_field("/results/0/errors/0/path", "/v/1");
}

#[test]
fn finding_of_a_json_schema_suggests_no_column_option() {
    build_batch("columns: [{name: v, type: string, json_schema: {maxLength: 2}}]", "v\nabc\n")
        .assert_row_results(&["too_long"])
        .assert_not_contains("max_length");
}
