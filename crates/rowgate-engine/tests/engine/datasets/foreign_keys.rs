//! Foreign keys, their cycles and their root causes.

use rowgate_engine::ErrorCode;
use serde_json::json;

use super::*;

const STAFF_DATASET: &str = "
tables:
  - name: staff
    schema: {columns: [{name: id, type: int64}, {name: boss, type: int64}], primary_key: [id]}
    foreign_keys: [{columns: [boss], references: {table: staff}}]
";

/// A dataset of the tables `parents` and `children`, with the columns `a` and `b` and a foreign key.
fn build_pair(parent_column: &str, child_column: &str, foreign_key: &str) -> String {
    format!(
        "
tables:
  - {{name: parents, schema: {{columns: [{{name: a, {parent_column}}}, {{name: b, type: int64}}]}}}}
  - name: children
    schema: {{columns: [{{name: a, {child_column}}}, {{name: b, type: int64}}]}}
    foreign_keys: [{{{foreign_key}}}]"
    )
}

#[track_caller]
fn assert_pair_results(document: &str, rows: [&str; 2], expected: [&[&str]; 2]) -> Value {
    let files = [("parents", format!("a,b\n{}\n", rows[0])), ("children", format!("a,b\n{}\n", rows[1]))];
    let report = validate_load(document, &files);
    assert_eq!([0, 1].map(|index| collect_table_results(&report, index)), expected, "{report}");
    report
}

const SINGLE_KEY: &str = "columns: [a], references: {table: parents, columns: [a]}";

#[test]
fn rejections_follow_foreign_keys_in_both_directions() {
    let report = validate_load(SHOP_DATASET, &SHOP_FILES);
    assert_eq!(collect_table_results(&report, 2), ["ok", "wrong_type"]);
    assert_eq!(
        collect_table_results(&report, 1),
        ["ok", "child_rejected", "parent_rejected", "foreign_key", "duplicate", "ok"]
    );
    assert_eq!(
        collect_table_results(&report, 0),
        ["ok", "parent_rejected", "wrong_type", "parent_rejected", "foreign_key"]
    );
    assert_eq!(report["load_order"], json!(["customers", "orders", "lines"]));
    assert_eq!(["rows", "accepted", "rejected"].map(|key| &report["summary"][key]), [13, 4, 9]);
    assert_eq!(report["summary"]["passed"], false);

    let grandchild = &report["tables"][0]["files"][0]["results"][3];
    assert_eq!(
        grandchild["errors"][0]["message"],
        "the parent row in \"orders\" was rejected because of customers.csv, line 3 (wrong_type in age)"
    );
    assert_eq!(
        grandchild["root_cause"],
        json!({"table": "customers", "file": "customers.csv", "row": 2, "line": 3, "code": "wrong_type", "column": "age"})
    );
    let order_files = &report["tables"][1]["files"];
    assert_eq!(order_files[0]["results"][1]["root_cause"]["line"], 4);
    let duplicate = &order_files[1]["results"][2];
    assert_eq!(duplicate["row"], 3);
    assert!(duplicate["errors"][0]["message"].as_str().unwrap().contains("row 1 of orders_part2.csv"));
}

#[test]
fn values_are_compared_exactly_by_type() {
    let numbers = build_pair("type: decimal", "type: int32", SINGLE_KEY);
    assert_pair_results(
        &numbers,
        ["1.00,0\n2.5,0", "01,0\n2,0\n,0"],
        [&["ok"; 2], &["ok", "foreign_key", "ok"]],
    );
    let dates = build_pair("type: date", "type: date, format: dd/MM/yyyy", SINGLE_KEY);
    assert_pair_results(
        &dates,
        ["2024-02-01,0", "01/02/2024,0\n02/01/2024,0"],
        [&["ok"], &["ok", "foreign_key"]],
    );
    let texts =
        build_pair("type: string, key_ignores: [case]", "type: string, nulls_collide: true", SINGLE_KEY);
    assert_pair_results(&texts, ["Ann,0", "Ann,0\nann,0\n,0"], [&["ok"], &["ok", "foreign_key", "ok"]]);
}

#[test]
fn a_composite_key_passes_if_a_part_is_null() {
    let document = build_pair(
        "type: int64",
        "type: int64",
        "columns: [a, b], references: {table: parents, columns: [b, a]}",
    );
    assert_pair_results(
        &document,
        ["1,2\n-1,1\n4294967296,0", "2,1\n1,2\n1,-1\n0,4294967295\n0,4294967296\n1,0\n9,\n,9"],
        [&["ok"; 3], &["ok", "foreign_key", "ok", "foreign_key", "ok", "foreign_key", "ok", "ok"]],
    );
}

#[test]
fn a_value_of_several_parents_needs_only_one_of_them() {
    let document = build_pair("type: int64", "type: int64", SINGLE_KEY);
    assert_pair_results(
        &document,
        ["1,x\n1,0\n2,x\n2,x", "1,0\n2,0"],
        [&["wrong_type", "ok", "wrong_type", "wrong_type"], &["ok", "parent_rejected"]],
    );
    let document = build_pair("type: int64", "type: int64", &format!("{SINGLE_KEY}, reject_parent: true"));
    assert_pair_results(
        &document,
        ["1,0\n1,0\n2,0", "1,x\n1,0\n2,0"],
        [&["child_rejected", "child_rejected", "ok"], &["wrong_type", "parent_rejected", "ok"]],
    );
}

#[test]
fn a_malformed_row_is_linked_by_its_leading_key() {
    let document = build_pair("type: int64", "type: int64", &format!("{SINGLE_KEY}, reject_parent: true"));
    assert_pair_results(
        &document,
        ["1,0\n2,0,0\n3,0", "1,0,0\n1,0\n2,0\n3,0\n9,0,0"],
        [
            &["child_rejected", "wrong_cell_count", "ok"],
            &["wrong_cell_count", "parent_rejected", "parent_rejected", "ok", "wrong_cell_count"],
        ],
    );
}

#[test]
fn a_list_holds_the_parents_that_were_loaded_earlier() {
    let document = build_pair("type: int64", "type: int64", &format!("{SINGLE_KEY}, list: known"));
    let expected = ["ok", "ok", "ok", "foreign_key"];
    let report = assert_pair_results(
        &document,
        ["1,0\n8,x", "1,0\n7,0\n8,0\n9,0"],
        [&["ok", "wrong_type"], &expected],
    );
    assert_eq!(report["lists"], json!([{"name": "known", "version": 1}]));
    let document = build_pair("type: int64", "type: string", "columns: [a], references: {list: known}");
    assert_pair_results(&document, ["1,0", "7,0\n1,0"], [&["ok"], &["ok", "foreign_key"]]);
}

#[test]
fn a_warning_rejects_no_row() {
    let document = build_pair("type: int64", "type: int64", &format!("{SINGLE_KEY}, severity: warning"));
    assert_pair_results(
        &document,
        ["1,x", "1,0\n2,0"],
        [&["wrong_type"], &["ok+parent_rejected", "ok+foreign_key"]],
    );
    let document = STAFF_DATASET.replace("staff}}", "staff}, severity: warning}");
    let report = validate_load(&document, &[("staff", "id,boss\n1,9\n2,1\n")]);
    assert_eq!(collect_table_results(&report, 0), ["ok+foreign_key", "ok"]);
}

#[test]
fn a_sensitive_column_on_either_side_hides_the_value() {
    let document = build_pair(
        "type: string, sensitive: true",
        "type: string",
        &format!("{SINGLE_KEY}, reject_parent: true"),
    );
    let report = assert_pair_results(
        &document,
        ["secret1,0", "secret1,x\nsecret1,0\nsecret2,0"],
        [&["child_rejected"], &["wrong_type", "parent_rejected", "foreign_key"]],
    );
    assert!(!report.to_string().contains("secret"), "{report}");
}

#[test]
fn a_cycle_settles_its_keys_first() {
    let report = validate_load(STAFF_DATASET, &[("staff", "id,boss\n1,2\n2,1\n3,3\n4,5\n5,9\n5,1\n")]);
    assert_eq!(
        collect_table_results(&report, 0),
        ["ok", "ok", "ok", "parent_rejected", "foreign_key", "duplicate"]
    );
}

#[test]
fn a_long_chain_is_rejected_with_one_root_cause() {
    let rows: String = (1..=20_000).map(|id| format!("{id},{}\n", id + 1)).collect();
    let files = [("staff.csv", format!("id,boss\n{rows}"))];
    let report = validate_load(STAFF_DATASET, &files);
    assert_eq!(report["summary"]["rejected"], 20_000);
    let cause = &report["tables"][0]["files"][0]["results"][0]["root_cause"];
    assert_eq!((&cause["line"], &cause["code"]), (&json!(20_001), &json!("foreign_key")));

    let limits = Limits { max_key_bytes: 100_000, ..Limits::default() };
    let error = try_validate_load(STAFF_DATASET, &files, &DatasetOptions::default(), limits).unwrap_err();
    assert_eq!(error.get_code(), ErrorCode::LimitExceeded);
    assert!(error.to_string().contains("max_key_bytes"), "{error}");
}

#[test]
fn checks_span_tables_and_see_the_settled_rows() {
    let checks = "checks:
  - {name: all, check: 'SUM(orders.amount) = 21 AND COUNT(lines.*) = 5'}
  - {name: accepted, check: 'SUM(orders.amount) = 7 AND COUNT(lines.*) = 1', rows: accepted}
  - {name: wrong, check: 'SUM(orders.amount) = SUM(customers.age)'}";
    let summary = &validate_load(&format!("{SHOP_DATASET}{checks}"), &SHOP_FILES)["summary"];
    assert_eq!([0, 1, 2].map(|index| &summary["checks"][index]["passed"]), [true, true, false]);
    assert!(summary["failed_gates"].as_array().unwrap().contains(&json!("checks.wrong")));
}

#[test]
fn key_ignores_of_a_foreign_key_applies_to_its_strings() {
    let foreign_key =
        "columns: [a, b], references: {table: parents, columns: [a, b]}, key_ignores: [case, end_spaces]";
    assert_pair_results(
        &build_pair("type: string", "type: string", foreign_key),
        ["Ann ,1\nbob,1,extra", "ANN,1\nann  ,1\nann,2\nanne,1\nBOB,1"],
        [&["ok", "wrong_cell_count"], &["ok", "ok", "foreign_key", "foreign_key", "parent_rejected"]],
    );
}

#[test]
fn sensitivity_extends_along_a_chain_of_foreign_keys() {
    let document = "
tables:
  - {name: people, schema: {columns: [{name: code, type: string, sensitive: true}], primary_key: [code]}}
  - name: accounts
    schema: {columns: [{name: code, type: string}], primary_key: [code]}
    foreign_keys: [{columns: [code], references: {table: people}}]
  - name: cards
    schema:
      columns: [{name: code, type: string, max_length: 7}]
      checks: [{name: last, check: MAX(code) = 'a'}]
    foreign_keys: [{columns: [code], references: {table: accounts}}]";
    let files = [
        ("people", "code\nsecret1\n"),
        ("accounts", "code\nsecret1\nsecret1\n"),
        ("cards", "code\nsecret1\nsecret2\nsecret345\n"),
    ];
    let report = validate_load(document, &files);
    assert_eq!(report["summary"]["rejected"], 3);
    assert!(!report.to_string().contains("secret"), "{report}");
}
