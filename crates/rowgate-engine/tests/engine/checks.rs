//! Batch checks, their parameters, and `max_failed`.

use std::sync::Arc;

use rowgate_core::error::ErrorCode;
use rowgate_core::schema::{Diff, parse_document};
use rowgate_engine::{
    EngineRuntime, ExecutionContext, Limits, Output, RuntimeOptions, ValidationOptions, WithholdingReason,
    validate_rows,
};
use rowgate_testing::{TestBatch, build_batch, compile_schema, try_compile_schema};
use serde_json::{Value, json};

const COLUMNS: &str = "
columns:
  - {name: id, type: int32, unique: true}
  - {name: amount, type: decimal, precision: 4, scale: 2, min: 0}
  - {name: day, type: date, format: dd/MM/yyyy}
";
const ROWS: &str = "id,amount,day\n1,0.10,01/02/2026\n2,99.20,03/02/2026\n3,,\n";
const FOOTER: &str = "csv: {footer_pattern: 'TRAILER,(?<row_count>[0-9]+),(?<total>.+)'}";
const CONTROL_TOTALS: &str = "COUNT(*) = :row_count AND SUM(amount) = :total";

fn build_schema(check: &str, other_keys: &str) -> String {
    format!("{COLUMNS}{other_keys}\nchecks: [{}]", json!({"name": "c", "check": check}))
}

fn get_first_check(batch: TestBatch) -> Value {
    batch.run_validation().0["summary"]["checks"][0].clone()
}

fn add_parameter(batch: TestBatch, name: &str, text: &str) -> TestBatch {
    batch.with_options(|options| options.parameters.insert_argument(name, text).unwrap())
}

#[track_caller]
fn assert_passes(batch: TestBatch) {
    let check = get_first_check(batch);
    assert_eq!(check["passed"], true, "{check}");
}

#[track_caller]
fn assert_fails(batch: TestBatch, expected_text: &str) {
    let check = get_first_check(batch);
    assert_eq!(check["passed"], false, "{check}");
    assert!(check["message"].as_str().unwrap().contains(expected_text), "{check}");
}

#[test]
fn a_failed_check_is_a_failed_gate_with_both_values() {
    let schema = build_schema(CONTROL_TOTALS, FOOTER);
    assert_passes(build_batch(&schema, format!("{ROWS}TRAILER,003,099.30\n")));
    let body = format!("{ROWS}TRAILER,3,199.30\n");
    let expected = json!([{
        "name": "c", "passed": false, "severity": "error", "message": format!("expected {CONTROL_TOTALS}"),
        "comparisons": [
            {"expression": "COUNT(*) = :row_count", "passed": true, "left": "3", "right": "3"},
            {"expression": "SUM(amount) = :total", "passed": false, "left": "99.3", "right": "199.3"},
        ],
    }]);
    build_batch(&schema, &body)
        .assert_row_results(&["ok"; 3])
        .assert_field("/summary/checks", expected)
        .assert_field("/summary/failed_gates", json!(["checks.c"]))
        .assert_field("/summary/passed", false);
    let options = ValidationOptions { output: Output::Accepted, ..ValidationOptions::default() };
    let report =
        validate_rows(&ExecutionContext::default(), &compile_schema(&schema), &options, body.as_bytes());
    assert_eq!(report.unwrap().get_withholding_reason(), Some(WithholdingReason::FailedGate));
}

#[test]
fn a_failed_warning_passes_the_batch() {
    let check = "{name: c, check: 'COUNT(day) >= 0.95 * COUNT(*)', severity: warning, message: too few days}";
    build_batch(&format!("{COLUMNS}checks: [{check}]"), ROWS)
        .run_validation()
        .assert_field("/summary/passed", true)
        .assert_field("/summary/checks/0/message", "too few days")
        .assert_field("/summary/checks/0/comparisons/0/right", "2.85");
}

#[test]
fn aggregates_read_typed_values_in_rejected_rows_unless_narrowed() {
    // A duplicate, a constraint violation, a type error and a malformed row.
    let body = "id,amount,day\n1,1,\n1,2,\n2,-4,\n3,x,\n4,8,,,\n";
    for (rows, expected) in [("all", ["5", "3", "-1", "3"]), ("accepted", ["1", "1", "1", "1"])] {
        let check = "COUNT(*) = 0 OR COUNT(amount) = 0 OR SUM(amount) = 0 OR COUNT(DISTINCT id) = 0";
        let schema = format!("{COLUMNS}checks: [{{name: c, check: '{check}', rows: {rows}}}]");
        let check = get_first_check(build_batch(&schema, body));
        assert_eq!([0, 1, 2, 3].map(|index| check["comparisons"][index]["left"].as_str().unwrap()), expected);
    }
}

#[test]
fn aggregates_of_no_values_are_zero_or_null() {
    let build = |check| build_batch(&build_schema(check, ""), "id,amount,day\n");
    assert_passes(build("SUM(amount) = 0 AND COUNT(*) = 0 AND COUNT(DISTINCT id) = 0 AND MAX(id) IS NULL"));
    for check in ["MIN(amount) < 1", "AVG(amount) < 1", "STDDEV(amount) < 1", "MAX(day) >= CURRENT_DATE - 2"]
    {
        assert_fails(build(check), "NULL");
    }
    assert_fails(build("SUM(amount) / COUNT(*) < 1"), "division by zero");
}

#[test]
fn an_error_in_a_row_fails_the_check_unless_the_filter_excludes_it() {
    assert_fails(build_batch(&build_schema("SUM(1 / (id - 1)) > 0", ""), ROWS), "division by zero");
    assert_passes(build_batch(&build_schema("SUM(1 / (id - 1)) FILTER (WHERE id > 1) = 1.5", ""), ROWS));
}

#[test]
fn sums_are_exact_beyond_128_bits_and_for_floats() {
    let schema = |check: &str| {
        let columns = "[{name: a, type: int64}, {name: b, type: float64, allow_non_finite: true}]";
        format!("columns: {columns}\nchecks: [{{name: c, check: '{check}'}}]")
    };
    let body = format!("a,b\n{}1,1e300\n1,-1e300\n", "9223372036854775807,0.1\n".repeat(1000));
    let check = "SUM(a) = 9223372036854775807002 AND SUM(b) = 100 \
                 AND SUM(a * a) = 85070591730234615847396907784232501249002 \
                 AND STDDEV(a) FILTER (WHERE a > 1) = 0";
    assert_passes(build_batch(&schema(check), body));
    let check = get_first_check(build_batch(&schema("SUM(b) < 0"), "a,b\n1,Infinity\n2,-Infinity\n"));
    assert_eq!(check["comparisons"][0]["left"], "NaN");
}

#[test]
fn a_missing_invalid_or_ambiguous_parameter_fails_by_name() {
    let schema = build_schema(CONTROL_TOTALS, FOOTER);
    for (footer, expected_text) in [
        ("", "the parameter `total` is missing"),
        ("TRAILER,3,abc\n", "the parameter `total` must be a number, got \"abc\""),
        ("TRAILER,3,99.30\nTRAILER,3,1\n", "the parameter `total` has two values"),
    ] {
        assert_fails(build_batch(&schema, format!("{ROWS}{footer}")), expected_text);
    }
    assert_fails(build_batch(&build_schema("COUNT(*) > 0 OR :x = 'a'", ""), ROWS), "`x` is missing");
}

#[test]
fn a_request_parameter_overrides_the_footer() {
    let batch = build_batch(&build_schema(CONTROL_TOTALS, FOOTER), format!("{ROWS}TRAILER,3,1\n"));
    add_parameter(add_parameter(batch, "total", "99.3"), "totl", "1")
        .run_validation()
        .assert_field("/summary/passed", true)
        .assert_contains("no check reads the parameter \\\"totl\\\"");
}

#[test]
fn a_parameter_from_the_file_has_the_notation_of_its_column() {
    let options = "csv: {decimal_mark: ',', group_mark: ., preamble_pattern: 'H;(?<day>.*)', footer_pattern: 'T;(?<total>.*)'}";
    let schema = build_schema("SUM(amount) - :total = -1000 AND MAX(day) = :day", options);
    let body =
        "H;03/02/2026;;\r\nid;amount;day\r\n1;0,10;01/02/2026\r\n2;99,20;03/02/2026\r\nT;1.099,30;\r\n";
    assert_passes(build_batch(&schema, body));
    let batch = build_batch(&schema, body);
    assert_passes(add_parameter(add_parameter(batch, "total", "1099.300"), "day", "2026-02-03"));
}

#[test]
fn a_parameter_has_the_notation_of_a_column_inside_an_expression() {
    let columns =
        "[{name: amount, type: decimal, implied_scale: 2}, {name: day, type: date, format: yyyyMMdd}]";
    let options = "{footer_pattern: 'T,(?<total>[0-9]+),(?<cents>[0-9]+),(?<day>[0-9]+)'}";
    for check in [
        "COALESCE(SUM(amount), 0) = :total",
        "SUM(ABS(amount)) = COALESCE(:total, 0)",
        "SUM(CASE WHEN amount < 0 THEN -amount ELSE amount END) = :total",
        "ROUND(SUM(amount), 2) + MAX(amount) - MAX(amount) = :total",
        "-SUM(amount) = -:total",
        ":total < 12 AND SUM(amount) = :total",
        "SUM(amount) * 100 = :cents",
        "MAX(day) = CAST(:day AS DATE) - 1",
    ] {
        let schema = format!("columns: {columns}\ncsv: {options}\nchecks: [{{name: c, check: '{check}'}}]");
        assert_passes(build_batch(&schema, "amount,day\n1000,20260131\n125,\nT,001125,1125,20260201\n"));
    }
}

#[test]
fn control_lines_are_read_with_padding_quotes_or_another_delimiter() {
    let options = "csv: {preamble_pattern: 'H,(?<last_id>[0-9]+)', \
                   footer_pattern: 'TRAILER,(?<row_count>[0-9]+),(?<total>[0-9.]+)'}";
    let schema = build_schema(&format!("{CONTROL_TOTALS} AND MAX(id) = :last_id"), options);
    let body = format!("H,3\n{ROWS}TRAILER,3,99.30");
    let quoted_body = format!("\"H\",\"3\",\"\"\n{ROWS}\"TRAILER\",3,\"99.30\",\"\"\n");
    for body in [
        format!("{body}   \r\n"),
        format!("{body}\x1a"),
        format!("{body}\r\n\x1a"),
        body.replace(',', ";"),
        body.replace(',', "\t"),
        quoted_body.replace(',', ";"),
        quoted_body,
    ] {
        build_batch(&schema, &body).assert_row_results(&["ok"; 3]).assert_field("/summary/passed", true);
    }
}

#[test]
fn a_footer_pattern_that_excludes_the_delimiter_skips_no_row() {
    let schema = build_schema(
        "COUNT(*) = :row_count",
        "csv: {footer_pattern: 'T;(?<row_count>[0-9]+)|(?<note>[^;]*)'}",
    );
    let body = "id;amount;day\n1;1;01/02/2026\n2;2;01/02/2026\nEnd of file\nT;2\n";
    build_batch(&schema, body).assert_row_results(&["ok"; 2]).assert_field("/summary/passed", true);
}

#[test]
fn a_dos_end_mark_is_not_a_row_or_part_of_a_value() {
    let schema = build_schema("COUNT(*) = COUNT(day)", "");
    for (row_count, ending) in [(1, "\x1a"), (1, "\r\n\x1a"), (20_000, "\x1a"), (20_000, "\r\n\x1a")] {
        let rows: Vec<_> = (0..row_count).map(|id| format!("{id},1,01/02/2026")).collect();
        build_batch(&schema, format!("id,amount,day\r\n{}{ending}", rows.join("\r\n")))
            .run_validation()
            .assert_field("/summary/accepted", row_count)
            .assert_field("/summary/passed", true);
    }
}

#[test]
fn a_preamble_is_found_wherever_lines_are_skipped() {
    let check = "COUNT(*) FILTER (WHERE id <= :last_id) = 2";
    let rows_without_header = ROWS.split_once('\n').unwrap().1;
    for (option, body) in [
        ("", format!("HDR,2\n\nHDR,2\n{ROWS}")),
        ("", format!("Payments\nHDR,2\n{ROWS}")),
        ("skip_lines: 2", format!("Payments\nHDR,2\n{ROWS}")),
        ("header: false", format!("HDR,2\n{rows_without_header}")),
    ] {
        let schema =
            build_schema(check, &format!("csv: {{preamble_pattern: 'HDR,(?<last_id>\\d+)', {option}}}"));
        build_batch(&schema, &body).assert_row_results(&["ok"; 3]).assert_field("/summary/passed", true);
    }
    let schema = build_schema(check, "csv: {footer_pattern: 'T,(?<last_id>\\d+)'}");
    assert_fails(build_batch(&schema, format!("{ROWS}T,2\n")), "`last_id` comes from the footer");
}

#[test]
fn checks_read_json_rows_and_nested_fields() {
    let schema = "
columns:
  - {name: payer, type: struct, fields: [{name: limit, type: int32, min: 5, severity: warning, max_failed: 0}]}
  - {name: tags, type: list}
checks: [{name: c, check: 'SUM(payer.limit) = 12 AND MAX(CARDINALITY(tags)) = 2 AND COUNT(tags) = 1'}]";
    build_batch(schema, r#"[{"payer": {"limit": 4}, "tags": ["a", "b"]}, {"payer": {"limit": 8}}]"#)
        .run_validation()
        .assert_field("/summary/checks/0/passed", true)
        .assert_field("/summary/failed_gates", json!(["columns./payer/limit.max_failed"]));
}

#[test]
fn results_omit_sensitive_values() {
    let schema = "
columns: [{name: salary, type: int32, sensitive: true}, {name: note, type: string}]
checks:
  - {name: a, check: 'SUM(salary) = :total AND MAX(salary + 1) BETWEEN 1 AND 2 AND COUNT(salary) = 1'}
  - {name: b, check: 'MIN(salary) = :minimum'}
  - {name: c, check: ':total > 0 AND COUNT(*) FILTER (WHERE salary <= :total) = 1'}";
    let batch = add_parameter(build_batch(schema, "salary,note\n73519,x\n"), "total", "73519");
    add_parameter(batch, "minimum", "73519x")
        .run_validation()
        .assert_not_contains("735")
        .assert_field("/summary/checks/0/comparisons/0/redacted", true)
        .assert_field("/summary/checks/0/comparisons/2/left", "1")
        .assert_field("/summary/checks/2/comparisons/1/left", "1");
    // The cells are swapped, so `note` holds the salary.
    let schema = "
columns: [{name: salary, type: int32, sensitive: true}, {name: note, type: string}]
checks: [{name: a, check: \"MAX(note) = 'x'\"}]";
    build_batch(schema, "salary,note\nx,73519\n").run_validation().assert_not_contains("735");
}

#[test]
fn max_failed_counts_rows_with_findings() {
    // Row 2 has two findings at `code`, row 3 is a duplicate, and both fail the rule.
    let body = "code\na\nBB\na\nb\n";
    for (column_limit, rule_limit, expected_gates) in [
        ("max_failed: 2", "max_failed_percent: 75", json!([])),
        ("max_failed_percent: 50", "max_failed: 2", json!(["rules.r.max_failed"])),
        ("max_failed_percent: 49.9", "max_failed: 3", json!(["columns.code.max_failed_percent"])),
        ("max_failed: 1", "description: x", json!(["columns.code.max_failed"])),
    ] {
        let schema = format!(
            "columns: [{{name: code, type: string, pattern: '[a-z]+', max_length: 1, unique: true, \
             severity: warning, {column_limit}}}]
rules: [{{name: r, check: \"code = 'b'\", severity: warning, {rule_limit}}}]"
        );
        build_batch(&schema, body)
            .run_validation()
            .assert_field("/summary/rejected", 0)
            .assert_field("/summary/failed_gates", expected_gates);
    }
}

#[test]
fn distinct_values_count_against_the_memory_budget() {
    let runtime =
        Arc::new(EngineRuntime::new(RuntimeOptions { memory_budget_bytes: 8 << 20, ..Default::default() }));
    let body: String = (0..200_000).map(|number| format!("value-number-{number:020}\n")).collect();
    let validate = |check: &str| {
        let schema = format!(
            "columns: [{{name: a, type: string}}]\ncsv: {{header: false}}\nchecks: [{{name: c, check: '{check}'}}]"
        );
        let context = ExecutionContext::new(&runtime, Limits::default());
        let report = validate_rows(&context, &compile_schema(&schema), &Default::default(), body.as_bytes());
        report.map(|report| report.summary.passed)
    };
    let error = validate("COUNT(DISTINCT a) > 0").unwrap_err();
    assert_eq!(error.get_code(), ErrorCode::LimitExceeded, "{error}");
    assert!(validate("COUNT(DISTINCT RIGHT(a, 2)) = 100").unwrap());
    assert_eq!(runtime.memory_pool().get_used_bytes(), 0);
}

#[test]
fn an_invalid_check_names_its_cause() {
    for (check, expected_text) in [
        ("amount > 0", "`amount` must be inside an aggregate"),
        ("SUM(amont) > 0", "did you mean `amount`"),
        ("SUM(day) > 0", "expected a number, but `day` is a date"),
        ("SUM(MAX(id)) > 0", "inside another aggregate"),
        ("SUM(DISTINCT id) > 0", "DISTINCT applies only to COUNT"),
        ("SUM(*) > 0", "expected an expression"),
        ("SUM(id) OVER () > 0", "expected one argument"),
        ("SUM(id)", "expected a boolean"),
        ("SUM(id) = ?", "such as `:total`"),
    ] {
        let error = try_compile_schema(&build_schema(check, "")).unwrap_err();
        let [error] = error.get_schema_errors() else { panic!("{check}: {error:?}") };
        assert_eq!(error.path, "checks[0].check");
        assert!(error.message.contains(expected_text), "{check}: {}", error.message);
    }
    for check in ["SUM(id) > 0", "id > :limit"] {
        let error =
            try_compile_schema(&format!("{COLUMNS}rules: [{{name: r, check: '{check}'}}]")).unwrap_err();
        assert!(error.get_schema_errors()[0].message.contains("belongs in `checks`"), "{error:?}");
    }
}

#[test]
fn a_change_to_a_check_is_listed_and_not_breaking() {
    let parse = |text: &str| parse_document(text.as_bytes()).unwrap();
    let old = parse(&build_schema("SUM(id) > 0", ""));
    let new = parse(&build_schema("SUM(id) > 1", "").replace("unique: true", "unique: true, max_failed: 1"));
    let diff = Diff::compare_documents(&old, &new).unwrap();
    let paths: Vec<_> = diff.changes.iter().map(|change| &*change.path).collect();
    assert_eq!(paths, ["columns[0].max_failed", "checks[0].check"]);
    assert!(!diff.is_breaking());
}
