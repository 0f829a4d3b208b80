//! JSON Schema.

use rowgate_convert::Language::{JsonSchema, TableSchema};
use rowgate_convert::{JsonSchemaFile, Options, import_json_schema_files};
use serde_json::{Value, json};

use super::{expect_import_error, export_yaml, get_error_paths, get_loss_paths, import_source};
use rowgate_testing::{build_batch, collect_row_results};

fn create_object_schema(property: &Value) -> String {
    let definitions = json!({"a b": {"type": "string", "maxLength": 2}, "loop": {"$ref": "#/$defs/loop"}});
    json!({"properties": {"v": property}, "required": ["v"], "$defs": definitions}).to_string()
}

#[track_caller]
fn assert_row_results(document: &str, valid: &Value, invalid: &Value) {
    let [valid, invalid] = [valid, invalid].map(|values| values.as_array().unwrap());
    let rows: Vec<_> = valid.iter().chain(invalid).map(|value| json!({"v": value})).collect();
    let results = collect_row_results(&build_batch(document, json!(rows).to_string()).run_validation().0);
    let acceptance: Vec<_> = results.iter().map(|result| result == "ok").collect();
    assert_eq!(acceptance, [vec![true; valid.len()], vec![false; invalid.len()]].concat(), "{document}");
}

#[track_caller]
fn assert_import(property: Value, valid: Value, invalid: Value) -> String {
    let document = import_source(&create_object_schema(&property), JsonSchema).document.to_string();
    assert_row_results(&document, &valid, &invalid);
    document
}

/// Also asserts the results after an export and a second import.
#[track_caller]
fn assert_round_trip(property: Value, valid: Value, invalid: Value) {
    let exported = export_yaml(&assert_import(property, valid.clone(), invalid.clone()), JsonSchema);
    assert_row_results(&import_source(&exported.text, JsonSchema).document.to_string(), &valid, &invalid);
}

#[test]
fn types_are_strict() {
    assert_round_trip(json!({"type": "integer"}), json!([1, 1.0]), json!([1.5, "1", true, null, ""]));
    assert_round_trip(json!({"type": "string"}), json!(["", "1"]), json!([1, null]));
    assert_round_trip(json!({"type": ["boolean", "null"]}), json!([true, null]), json!([1, "true", ""]));
    assert_round_trip(json!({"type": "number", "nullable": true}), json!([1e300, null]), json!(["1"]));
    assert_round_trip(json!({"type": ["integer", "string"]}), json!([1, "x"]), json!([1.5, true, [], null]));
    assert_round_trip(
        json!({"type": "object", "minProperties": 1}),
        json!([{"a": 1}]),
        json!([{}, "{\"a\":1}", [1]]),
    );
    assert_round_trip(json!({"type": "null"}), json!([null]), json!([0, "null"]));
    assert_import(json!(false), json!([]), json!([null, 0, "", "null"]));
}

#[test]
fn constraints_round_trip() {
    assert_round_trip(json!({"type": "string", "pattern": r"\d{2}"}), json!(["a12\nb"]), json!(["1", "١٢"]));
    assert_round_trip(
        json!({"type": "number", "multipleOf": 0.1, "exclusiveMinimum": 0}),
        json!([0.3]),
        json!([0, 0.35]),
    );
    assert_round_trip(
        json!({"type": "integer", "maximum": 5, "exclusiveMaximum": true}),
        json!([4]),
        json!([5]),
    );
    assert_round_trip(json!({"type": "integer", "maximum": u64::MAX}), json!([u64::MAX]), json!([0.5, 2e19]));
    assert_round_trip(json!({"enum": [6, null]}), json!([6.0, null]), json!([7, "6"]));
    assert_round_trip(json!({"const": false}), json!([false]), json!([0, true]));
    assert_round_trip(json!({"minLength": 2.0}), json!(["ab"]), json!(["😀"]));
    let list = json!({"type": "array", "items": {"type": "integer", "minimum": 1}, "maxItems": 2});
    assert_round_trip(list, json!([[], [1, 2]]), json!([[0], ["1"], [null], [1, 2, 3], "1,2"]));
}

#[test]
fn formats_are_validated() {
    assert_round_trip(
        json!({"type": "string", "format": "date"}),
        json!(["2024-02-29"]),
        json!(["2024-02-29T00:00:00Z", ""]),
    );
    assert_round_trip(
        json!({"type": "string", "format": "date-time"}),
        json!(["2024-02-29T10:00:00Z"]),
        json!(["2024-02-29T10:00:00"]),
    );
    assert_round_trip(
        json!({"type": "string", "format": "duration"}),
        json!(["P1DT2H", "P2W"]),
        json!(["-P1D", "PT0.5S", "P"]),
    );
    assert_import(
        json!({"format": "date", "pattern": "^2"}),
        json!(["2024-02-29"]),
        json!(["1999-01-01", "2023-02-29"]),
    );
}

#[test]
fn references_and_combinators_are_merged() {
    assert_import(json!({"$ref": "#/$defs/a%20b", "maxLength": 3}), json!(["ab"]), json!(["abc"]));
    assert_import(
        json!({"anyOf": [{"$ref": "#/$defs/a b"}, {"type": "null"}]}),
        json!(["ab", null]),
        json!(["abc", 1]),
    );
    assert_import(json!({"oneOf": [{"const": "a"}, {"enum": ["b"]}]}), json!(["a", "b"]), json!(["c", null]));
    assert_import(
        json!({"allOf": [{"pattern": "a'"}, {"pattern": "b"}]}),
        json!(["ba'"]),
        json!(["a'", "b"]),
    );
    assert_import(json!({"allOf": [{"multipleOf": 2}, {"multipleOf": 3}]}), json!([6]), json!([2, 3]));
    assert!(
        expect_import_error(&create_object_schema(&json!({"$ref": "#/$defs/loop"})), JsonSchema)
            .to_string()
            .contains("cyclic")
    );
}

#[test]
fn an_array_schema_imports_columns_and_gates() {
    let row = json!({"properties": {"a": {"type": "integer", "default": 1}, "b": {"type": "string"}},
        "dependentRequired": {"a": ["b"]}, "additionalProperties": false});
    let imported =
        import_source(&json!({"type": "array", "items": row, "minItems": 9}).to_string(), JsonSchema);
    assert!(imported.notes.iter().any(|note| note.ends_with(r#"not imported for "a""#)));
    build_batch(&imported.document.to_string(), r#"[{"b": ""}, {"a": 1}, {"z": 1}]"#)
        .assert_row_results(&["ok", "required", "unknown_column"])
        .assert_contains("min_rows");
}

#[test]
fn an_empty_cell_is_null_and_an_empty_json_string_is_not() {
    let source = json!({"properties": {"a": {"type": "string"}, "b": {"type": "integer"}, "c": {"type": "string", "format": "email"}},
        "required": ["a"]});
    let document = import_source(&source.to_string(), JsonSchema).document.to_string();
    let as_table = import_source(&export_yaml(&document, TableSchema).text, TableSchema).document.to_string();
    for document in [&document, &as_table] {
        // Enough rows for the SIMD path.
        build_batch(document, format!("a,b,c\n{}", "x,,\n,1,\n".repeat(50)))
            .assert_row_results(&["ok", "required"].repeat(50));
    }
    build_batch(&document, r#"[{"a": ""}, {"a": "", "b": ""}, {"a": "", "c": ""}]"#).assert_row_results(&[
        "ok",
        "wrong_type",
        "wrong_format",
    ]);
}

#[test]
fn assertions_without_an_option_are_kept() {
    for (property, valid, invalid) in [
        (json!({"type": "string", "not": {"const": "a"}}), json!(["b"]), json!(["a", 1])),
        (json!({"type": "string", "pattern": "^(?=a)"}), json!(["ab"]), json!(["ba"])),
        (json!({"anyOf": [{"maximum": 1}, {"minimum": 5}]}), json!([1, 5, "x", null]), json!([3])),
        (json!({"oneOf": [{"type": "integer"}, {"type": "number"}]}), json!([1.5]), json!([1, null])),
        (json!({"type": ["string", "number"], "maxLength": 1}), json!(["a", 10]), json!(["ab"])),
        (json!({"type": "array", "uniqueItems": true}), json!([[1, "1"]]), json!([[1, 1.0]])),
        (json!({"enum": [1, "2", [3]]}), json!([1.0, "2", [3]]), json!(["1", 2, null])),
        (
            json!({"items": [{"type": "string"}], "additionalItems": false}),
            json!([["a"]]),
            json!([[1], ["a", "b"]]),
        ),
        (
            json!({"dependencies": {"a": ["b"], "c": {"maxProperties": 1}}}),
            json!([{"c": 1}]),
            json!([{"a": 1}, {"c": 1, "d": 1}]),
        ),
        (
            json!({"type": "object", "properties": {"": {"type": "null"}, "a": {}}, "additionalProperties": false}),
            json!([{"": null, "a": 1}]),
            json!([{"": 1}, {"b": 1}]),
        ),
        (
            json!({"type": "array", "items": {"$ref": "#/properties/v"}, "maxItems": 1}),
            json!([[[[[[]]]]]]),
            json!([[[[[1]]]], [[[[[], []]]]]]),
        ),
    ] {
        assert_round_trip(property, valid, invalid);
    }
}

#[test]
fn nested_schemas_become_native_types() {
    let line = json!({"type": "object", "properties": {"qty": {"type": "integer", "minimum": 1}}, "additionalProperties": false});
    let source = json!({"properties": {"lines": {"type": "array", "items": line},
        "labels": {"type": ["object", "null"], "additionalProperties": {"type": "string"}}}, "required": ["labels"]});
    let expected = json!([
        {"name": "lines", "type": "list", "nullable": false, "items": {"type": "struct", "extra_fields": "reject",
            "fields": [{"name": "qty", "type": "int64", "min": 1, "nullable": false}]}},
        {"name": "labels", "type": "map", "values": {"type": "string", "required": true}, "required": true, "nullable": true},
    ]);
    assert_eq!(import_source(&source.to_string(), JsonSchema).document["columns"], expected);
}

#[test]
fn alternatives_of_a_row_name_its_columns() {
    let source = json!({"oneOf": [{"properties": {"card": {"type": "string"}}, "required": ["card"]}, {"required": ["iban"]}]});
    let document = import_source(&source.to_string(), JsonSchema).document;
    assert_eq!(
        document["columns"],
        json!([{"name": "card", "type": "any"}, {"name": "iban", "type": "any"}])
    );
    build_batch(&document.to_string(), r#"[{"card":"a"},{"iban":null},{"card":"a","iban":1},{}]"#)
        .assert_row_results(&["ok", "ok", "not_allowed", "not_allowed"]);
}

#[test]
fn draft_7_ignores_the_siblings_of_a_reference() {
    let property =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/$defs/a b", "maxLength": 1});
    assert_import(property, json!(["ab"]), json!(["abc"]));
}

#[test]
fn references_reach_the_supplied_files() {
    let files = [
        (
            "common/money.json",
            json!({"$defs": {"amount": {"type": "number", "allOf": [{"$ref": "../positive number.json"}]}}}),
        ),
        (
            "order.json",
            json!({"$id": "https://example.org/v1/order.json", "required": ["v"],
            "properties": {"v": {"allOf": [{"$ref": "common/money.json#/$defs/amount"}, {"$ref": "urn:example:even"}]}}}),
        ),
        ("positive number.json", json!({"minimum": 0})),
        ("other.json", json!({"$id": "urn:example:even", "multipleOf": 2})),
    ];
    let files = files.map(|(name, schema)| JsonSchemaFile {
        name: name.to_owned(),
        bytes: schema.to_string().replace("../positive ", "../positive%20").into_bytes(),
    });
    let document = import_json_schema_files(&files, &Options::default()).unwrap().document;
    assert_row_results(&document.to_string(), &json!([0, 2]), &json!([-2, 1, "2"]));
    let error = import_json_schema_files(&files[..3], &Options::default()).unwrap_err();
    assert_eq!(get_error_paths(error), ["#/properties/v/allOf/1/$ref"]);
}

#[test]
fn an_export_reports_the_paths_of_lost_checks() {
    let nested = "columns: [{name: a, type: list, items: {type: struct, fields: [{name: b, type: date, min: 2020-01-01}]}}]";
    assert_eq!(get_loss_paths(nested, JsonSchema), ["columns[0].items.fields[0].min"]);
    let keyed = "{columns: [{name: a, type: date, min: 2020-01-01}], primary_key: [a]}";
    assert_eq!(get_loss_paths(keyed, JsonSchema), ["columns[0].min", "primary_key"]);
}

#[test]
fn an_export_describes_canonical_values() {
    let document = "
        columns:
          - {name: price, type: decimal, precision: 4, scale: 2, min: 0, decimal_mark: ',', default: '1,5'}
          - {name: sku, type: string, required: true, pattern: 'a|b'}
          - {name: day, type: date, format: dd/MM/yyyy, enum: [31/01/2020, 2020-02-01]}";
    let exported: Value = serde_json::from_str(&export_yaml(document, JsonSchema).text).unwrap();
    let expected = json!({
        "price": {"type": ["number", "null"], "minimum": 0, "maximum": 99.99, "multipleOf": 0.01, "default": 1.5},
        "sku": {"type": "string", "pattern": "^(?:a|b)$", "minLength": 1},
        "day": {"type": ["string", "null"], "format": "date", "enum": ["2020-01-31", "2020-02-01", null]},
    });
    assert_eq!((&exported["properties"], &exported["required"]), (&expected, &json!(["sku"])));
}
