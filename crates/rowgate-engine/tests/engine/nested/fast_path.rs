//! Compares the engine, which tries the shredder first, with the reference implementation alone.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use rowgate_core::cell::Cell;
use rowgate_core::schema::{NestedContext, NestedViolation};
use rowgate_testing::{build_batch, compile_schema, quote_csv_cell};

use super::list_findings;

const SCHEMA: &str = "
columns:
  - {name: id, type: int8}
  - name: value
    type: struct
    fields:
      - {name: qty, type: int8, min: 1, required: true}
      - {name: name, type: string, max_length: 3, null_values: [NA], aliases: [title]}
      - {name: a_field_name_that_is_longer_than_a_prefix, type: date}
      - {name: tags, type: list, min_items: 1, items: {type: string, pattern: '[a-z]*'}}
      - {name: rates, type: map, max_items: 2, values: {type: decimal, scale: 1, default: 1}}
      - {name: parts, type: list, items: {type: struct, extra_fields: reject, fields: [{name: ok, type: boolean}]}}
";

#[rustfmt::skip]
const VALID_MEMBERS: &[&str] = &[
    r#""name":"abc""#, r#""title" : "\u00e9""#, r#""NAME":"NA""#, r#""tags":["a", ""]"#, r#""tags":"a,b""#,
    r#""tags":null"#, r#""rates":{"a":1.5,"b":null}"#, r#""rates":{ }"#, r#""parts":[{"ok":true},{ }]"#,
    r#""parts":[ ]"#, r#""other":{"a":[1,"]"]}"#, r#""a_field_name_that_is_longer_than_a_prefix":"2024-02-29""#,
];
#[rustfmt::skip]
const INVALID_MEMBERS: &[&str] = &[
    r#""qty":1"#, r#""q\u0074y":2"#, r#""name":"abcd""#, r#""name":[]"#, r#""nmae":"a""#, r#""tags":[]"#,
    r#""tags":["A"]"#, r#""tags":[1]"#, r#""tags":[null]"#, r#""tags":{}"#, r#""rates":{"a":1.25}"#,
    r#""rates":{"a":1,"a":1}"#, r#""rates":{"a":1,"b":1,"c":1}"#, r#""parts":[{"no":1}]"#, r#""parts":[{"ok":2}]"#,
    r#""parts":[[]]"#, r#""a_field_name_that_is_longer_than_a_prefix":"2023-02-29""#,
];
const QUANTITIES: &[&str] =
    &["1", "1", "1", "127", "\"5\"", "\" 5\"", "1.0", "0", "128", "null", "\"\"", "true"];

fn generate_value() -> impl Strategy<Value = String> {
    let member = prop_oneof![6 => select(VALID_MEMBERS), 1 => select(INVALID_MEMBERS)];
    let members = prop::collection::vec(member, 0..4);
    (members, prop::option::weighted(0.95, select(QUANTITIES)), select(&[",", ", ", " ,\t"][..])).prop_map(
        |(members, quantity, separator)| {
            let quantity = quantity.map(|quantity| format!("\"qty\":{quantity}"));
            let members: Vec<_> = members.into_iter().chain(quantity.as_deref()).collect();
            format!("{{{}}}", members.join(separator))
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_engine_reports_what_the_reference_finds(values in prop::collection::vec(generate_value(), 1..200), is_strict_json: bool) {
        let document = format!("strict_json: {is_strict_json}{SCHEMA}");
        let schema = compile_schema(&document);
        let find_violations = |value: &String| {
            let mut findings = Vec::new();
            let context = NestedContext { is_strict_json, is_typed: false, checks_references: true };
            schema.columns[1].validate_nested(Cell::text(value), context, &mut |found: NestedViolation<'_>| {
                findings.push(format!("{} {}", found.pointer, found.violation.code));
            });
            findings.join(", ")
        };
        let expected: Vec<_> = values.iter().map(find_violations).collect();
        let ndjson: String = values.iter().map(|value| format!("{{\"id\":1,\"value\":{value}}}\n")).collect();
        let csv: String = values.iter().map(|value| format!("1,{}\n", quote_csv_cell(value))).collect();
        for body in [ndjson, format!("id,value\n{csv}")] {
            prop_assert_eq!(&list_findings(&build_batch(&document, body).run_validation().0), &expected);
        }
    }
}

#[test]
fn the_shredder_accepts_no_malformed_json() {
    let valid_row =
        r#"{"id":1,"value":{"qty":1,"tags":["a","b"],"rates":{"a":1},"parts":[{"ok":true}],"other":null}}"#;
    let mut rows = vec![valid_row.to_owned()];
    for index in valid_row.find("{\"qty").unwrap()..valid_row.len() - 1 {
        for replacement in ["", ",", "}", "]", "\"", ":", "{", "[", " "] {
            rows.push(format!("{}{replacement}{}", &valid_row[..index], &valid_row[index + 1..]));
        }
    }
    let report =
        build_batch(SCHEMA, rows.join("\n")).with_format(rowgate_engine::Format::Ndjson).run_validation();
    let findings = list_findings(&report.0);
    assert_eq!(findings.len(), rows.len());
    for (row, findings) in rows.iter().zip(findings) {
        let is_malformed = serde_json::from_str::<serde_json::Value>(row).is_err();
        assert_eq!(findings == "- malformed_row", is_malformed, "{row}: {findings}");
    }
}

#[test]
fn the_depth_limit_counts_the_levels_of_nested_columns() {
    // The row and `value` are the first two levels.
    let build_row = |depth: usize| {
        format!("{{\"value\":{{\"qty\":1,\"other\":{}{}}}}}\n", "[".repeat(depth - 2), "]".repeat(depth - 2))
    };
    build_batch(SCHEMA, build_row(128) + &build_row(129)).assert_row_results(&["ok", "malformed_row"]);
}
