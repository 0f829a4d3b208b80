//! How files are assigned to tables, record types, and several files under one schema.

use rowgate_engine::{ErrorCode, ResultFilter, ValidationOptions};
use rowgate_testing::{collect_row_results, compile_schema, compress_gzip, validate_to_json};
use serde_json::json;

use super::*;
use crate::archives::build_zip;

const NACHA_DATASET: &str = include_str!("../../../../../examples/nacha/dataset.yaml");
const NACHA_FILE: &str = include_str!("../../../../../examples/nacha/payroll.ach");

#[test]
fn the_order_and_the_packaging_of_the_files_do_not_matter() {
    let expected = validate_load(SHOP_DATASET, &SHOP_FILES);
    let reversed = build_zip(SHOP_FILES.into_iter().rev().chain([("__MACOSX/._lines.csv", "x")]));
    assert_eq!(validate_load(SHOP_DATASET, &[("", &reversed)]), expected);
    assert_eq!(validate_load(SHOP_DATASET, &[("orders.zip", compress_gzip(&reversed))]), expected);
}

#[test]
fn formats_may_be_mixed_and_a_directory_names_its_table() {
    let files = [
        ("feed/Customers.JSON", br#"[{"code": "ann"}]"#.to_vec()),
        ("orders_part1.ndjson.gz", compress_gzip(b"{\"id\": 1, \"customer\": \"ann\"}\n")),
        ("orders_part2.csv", b"id,customer\n2,ann\n".to_vec()),
        ("lines/part-0.csv", b"order_id,number\n1,1\n2,1\n".to_vec()),
    ];
    let summary = &validate_load(SHOP_DATASET, &files)["summary"];
    assert_eq!((&summary["passed"], &summary["rows"]), (&json!(true), &json!(5)));
}

#[test]
fn a_mismatch_names_the_table_or_the_file() {
    let with_file = |file| [&SHOP_FILES[..], &[file]].concat();
    let ambiguous_dataset = SHOP_DATASET.replace("orders_part*", "'*s*.csv'");
    for (document, files, code, expected) in [
        (SHOP_DATASET, SHOP_FILES[1..].to_vec(), ErrorCode::FileMismatch, "required table \"customers\""),
        (SHOP_DATASET, with_file(("../notes.txt", "x")), ErrorCode::FileMismatch, "file \"../notes.txt\""),
        (SHOP_DATASET, with_file(("orders.csv", "id\n1\n")), ErrorCode::FileMismatch, "file \"orders.csv\""),
        (SHOP_DATASET, with_file(SHOP_FILES[0]), ErrorCode::MalformedBody, "two files are named"),
        (SHOP_DATASET, with_file(("orders_part3", "a\n1\n")), ErrorCode::HeaderMismatch, "\"orders_part3\""),
        (&ambiguous_dataset, SHOP_FILES.to_vec(), ErrorCode::FileMismatch, "matches the tables"),
    ] {
        let error =
            try_validate_load(document, &files, &DatasetOptions::default(), Limits::default()).unwrap_err();
        assert!(error.get_code() == code && error.to_string().contains(expected), "{error:?}");
    }
}

#[test]
fn an_optional_table_and_an_ignored_file_are_no_error() {
    let document = SHOP_DATASET.replace("name: customers\n", "name: customers\n    required: false\n");
    let files = [&SHOP_FILES[2..], &[("README.md", "x")]].concat();
    let report = validate_load(&format!("{document}ignore_files: '*.md'"), &files);
    assert_eq!(report["tables"][2]["files"], json!([]));
    assert_eq!(collect_table_results(&report, 1), ["foreign_key"; 2]);
}

#[test]
fn the_nacha_example_checks_its_control_totals() {
    let trimmed: String = NACHA_FILE.lines().map(|line| format!("{}\r\n", line.trim_end())).collect();
    for text in [NACHA_FILE.to_owned(), trimmed, NACHA_FILE.replace('\n', "")] {
        let report = validate_load(NACHA_DATASET, &[("", text)]);
        assert_eq!(report["summary"]["passed"], true, "{report}");
    }
    let without_entry: String =
        NACHA_FILE.lines().filter(|line| !line.contains("OKAFOR")).map(|line| format!("{line}\n")).collect();
    let report = validate_load(NACHA_DATASET, &[("payroll.ach", without_entry)]);
    assert!(
        report["summary"]["failed_gates"].as_array().unwrap().contains(&json!("checks.credit_total")),
        "{report}"
    );
}

#[test]
fn the_nacha_example_rejects_a_wrong_check_digit() {
    let text = NACHA_FILE.replace("622990002024440177", "622990002025440177");
    let report = validate_load(NACHA_DATASET, &[("payroll.ach", text)]);
    assert_eq!(collect_table_results(&report, 2), ["rule_failed", "ok", "ok", "ok"]);
}

#[test]
fn record_types_keep_their_lines_and_report_the_others() {
    let document = "
tables:
  - {name: heads, record_pattern: '^H,', schema: {columns: [{name: kind, type: string}, {name: id, type: int32}]}}
  - name: details
    record_pattern: D
    schema: {columns: [{name: kind, type: string}, {name: head, type: int32}, {name: note, type: string}]}
    foreign_keys: [{columns: [head], references: {table: heads, columns: [id]}}]
  - {name: trailers, record_pattern: T, schema: {columns: [{name: kind, type: string}]}}";
    let report = validate_load(document, &[("details.csv", "H,1\nD,1,a\nX,1\n\nD,2,b\n")]);
    assert_eq!(collect_table_results(&report, 1), ["ok", "foreign_key"]);
    assert_eq!(report["tables"][1]["files"][0]["results"][1]["line"], 5);
    assert_eq!(
        report["summary"]["unmatched_lines"],
        json!([{"file": "details.csv", "count": 1, "lines": [3]}])
    );
    assert!(report["summary"]["failed_gates"].as_array().unwrap().contains(&json!("unmatched_lines")));
}

#[test]
fn several_files_share_the_keys_the_gates_and_the_checks_of_a_schema() {
    let schema = compile_schema(
        "{columns: [{name: id, type: int32}], primary_key: [id], gates: {min_rows: 6, max_rejected: 2},
          checks: [{name: total, check: 'SUM(id) = 11'}]}",
    );
    let body = build_zip([
        ("p10.csv", "id\n1\n4\n"),
        ("README", "x"),
        ("p9.csv", "id\n1\n2\nx\n3\n"),
        ("p9b.csv", "id\n"),
    ]);
    let report = validate_to_json(&schema, &ValidationOptions::default(), &body[..]).unwrap();
    let files = report["files"].as_array().unwrap();
    assert_eq!(Vec::from_iter(files.iter().map(|file| &file["name"])), ["p9.csv", "p9b.csv", "p10.csv"]);
    assert_eq!(collect_row_results(&files[0]), ["ok", "ok", "wrong_type", "ok"]);
    assert_eq!(collect_row_results(&files[2]), ["duplicate", "ok"]);
    assert_eq!(files[2]["results"][1]["row"], 2);
    assert_eq!(report["summary"]["passed"], true);
    assert_eq!(report["summary"]["errors"][1]["first_file"], "p10.csv");

    for (result_filter, max_results, expected) in [
        (ResultFilter::Rejected, None, [1, 0, 1]),
        (ResultFilter::All, Some(5), [4, 0, 1]),
        (ResultFilter::None, None, [0; 3]),
    ] {
        let options = ValidationOptions { result_filter, max_results, ..ValidationOptions::default() };
        let report = validate_to_json(&schema, &options, &body[..]).unwrap();
        assert_eq!(
            [0, 1, 2].map(|index| report["files"][index]["results"].as_array().unwrap().len()),
            expected
        );
    }
}
