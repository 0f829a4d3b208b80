//! Compares imported JSON Schemas with the jsonschema crate, on seeded random schemas and values.

use proptest::prelude::*;
use proptest::sample::select;
use rowgate_convert::Language::JsonSchema;
use rowgate_testing::{build_batch, collect_row_results};
use serde_json::{Map, Value, json};

use super::{export_yaml, import_source};

const KEYS: [&str; 3] = ["a", "A", "b.c"];

fn generate_value() -> impl Strategy<Value = Value> + Clone {
    let scalars = json!([null, true, false, 0, 1, 2.0, 2.5, -3, 6, "", "a", "ab", "1", "é😀", " a", "null"]);
    select(scalars.as_array().unwrap().clone()).prop_recursive(3, 12, 3, |value| {
        prop_oneof![
            prop::collection::vec(value.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((select(&KEYS), value), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn merge_keywords(parts: Vec<Value>) -> Value {
    parts.into_iter().flat_map(|part| part.as_object().unwrap().clone()).collect::<Map<_, _>>().into()
}

/// Generates schemas that mostly map to native types, with some keywords that do not.
fn generate_schema() -> impl Strategy<Value = Value> {
    let types = json!([
        "string",
        "integer",
        "number",
        "boolean",
        "null",
        "object",
        "array",
        ["string", "null"],
        ["integer", "null"],
        ["integer", "string"]
    ]);
    let constraints = json!([{"minimum": 1}, {"exclusiveMaximum": 2.5}, {"multipleOf": 2}, {"multipleOf": 0.5},
        {"minLength": 1}, {"maxLength": 1}, {"pattern": "^a"}, {"pattern": "a(?!b)"}, {"enum": [1, "1", null]},
        {"enum": ["a", ""]}, {"enum": [0, 2, 2.5]}, {"const": true}, {"minItems": 1}, {"maxItems": 1},
        {"uniqueItems": true}, {"minProperties": 1}, {"required": ["a"]}, {"additionalProperties": false},
        {"dependentRequired": {"a": ["A"]}}, {"propertyNames": {"maxLength": 1}}, {"unevaluatedProperties": false}]);
    let constraints = prop::collection::vec(select(constraints.as_array().unwrap().clone()), 0..3);
    let typed = (select(types.as_array().unwrap().clone()), constraints.clone())
        .prop_map(|(name, parts)| merge_keywords([vec![json!({"type": name})], parts].concat()));
    let leaf = prop_oneof![8 => typed, 2 => constraints.clone().prop_map(merge_keywords), 1 => any::<bool>().prop_map(Value::from),
        1 => Just(json!({"$ref": "#/$defs/node"}))];
    leaf.prop_recursive(3, 12, 3, move |schema| {
        let properties = prop::collection::vec((select(&KEYS), schema.clone()), 1..3).prop_map(Value::from_iter);
        let branches = prop::collection::vec(schema.clone(), 1..3);
        let applicator = prop_oneof![
            4 => (properties, select(vec![json!("object"), json!(["object", "null"])]))
                .prop_map(|(properties, name)| json!({"type": name, "properties": properties})),
            3 => schema.clone().prop_map(|items| json!({"type": "array", "items": items})),
            2 => schema.clone().prop_map(|values| json!({"type": "object", "additionalProperties": values})),
            4 => (select(&["allOf", "anyOf", "oneOf", "prefixItems"]), branches)
                .prop_map(|(keyword, branches)| json!({keyword: branches})),
            1 => schema.clone().prop_map(|schema| json!({"anyOf": [schema, {"type": "null"}]})),
            1 => (select(&["not", "contains"]), schema.clone()).prop_map(|(keyword, schema)| json!({keyword: schema})),
            1 => (schema.clone(), schema).prop_map(|(test, then)| json!({"if": test, "then": then})),
        ];
        (constraints.clone(), applicator).prop_map(|(parts, applicator)| merge_keywords([parts, vec![applicator]].concat()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..ProptestConfig::default()
    })]

    #[test]
    fn import_and_export_accept_the_same_rows_as_the_jsonschema_crate(
        property in generate_schema(),
        is_required: bool,
        values in prop::collection::vec(generate_value(), 60),
    ) {
        let node = json!({"type": ["object", "null"], "properties": {"a": {"$ref": "#/$defs/node"}}});
        let required = Vec::from_iter(is_required.then_some("v"));
        let source = json!({"properties": {"v": property}, "required": required, "$defs": {"node": node}});
        let rows: Vec<_> = values.into_iter().map(|value| json!({"v": value})).chain([json!({}), json!({"V": 1})]).collect();
        let document = import_source(&source.to_string(), JsonSchema).document.to_string();
        let exported: Value = serde_json::from_str(&export_yaml(&document, JsonSchema).text).unwrap();
        let [oracle, exported_oracle] = [&source, &exported].map(|schema| jsonschema::validator_for(schema).unwrap());
        let results = collect_row_results(&build_batch(&document, json!(rows).to_string()).run_validation().0);
        for (row, result) in rows.iter().zip(results) {
            prop_assert_eq!(result == "ok", oracle.is_valid(row), "{} is {} under {} from {}", row, result, document, source);
            prop_assert_eq!(exported_oracle.is_valid(row), oracle.is_valid(row), "{} under {} from {}", row, exported, source);
        }
    }
}
