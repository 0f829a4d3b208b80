//! Fixed-width input, and the number notations of such files.

use encoding_rs::SHIFT_JIS;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rowgate_core::error::ErrorCode;
use rowgate_core::schema::{Diff, RecordFilter};
use rowgate_core::types::pattern::Pattern;
use rowgate_engine::{
    ExecutionContext, Format, Output, OutputFormat, RowFormat, ValidationOptions, find_unmatched_lines,
};
use rowgate_testing::{PARTS_SCHEMA, build_batch, compile_schema, get_output, try_compile_schema};

use crate::reject_flow::get_output_in_blocks;

const COLUMNS: &str = "
columns:
  - {name: account, type: string, width: 7, required: true}
  - {name: amount, type: decimal, width: 6, implied_scale: 2, sign: overpunch}
  - {name: note, type: string, width: 4}
";

fn build_schema(section: &str) -> String {
    format!("{COLUMNS}fixed_width: {{{section}}}\n")
}

fn build_options(output: Output, row_format: Option<RowFormat>) -> ValidationOptions {
    ValidationOptions { output, output_formats: [row_format; 2], ..ValidationOptions::default() }
}

/// Returns the accepted rows as CSV, without the header.
fn get_accepted_rows(schema: &str, body: impl AsRef<[u8]>) -> String {
    let options = build_options(Output::Accepted, Some(RowFormat::Converted(OutputFormat::Csv)));
    String::from_utf8(get_output(schema, &options, body)).unwrap().split_once('\n').unwrap().1.to_owned()
}

#[test]
fn padding_is_trimmed_and_lost_trailing_blanks_are_null() {
    let body = "A1     01000}rent\r\n B 2    0012E a\n\nC3\nD4       \n\u{feff}É5\u{3000}    000007\n\x1a";
    assert_eq!(
        get_accepted_rows(&build_schema(""), body),
        "A1,-100.00,rent\nB 2,1.25,a\nC3,,\nD4,,\nÉ5,0.07,\n"
    );
    build_batch(&build_schema(""), body)
        .assert_row_results(&["ok"; 5])
        .assert_field("/input/format", "fixed");
}

#[test]
fn start_skips_filler_and_a_star_takes_the_rest() {
    let schema = "
fixed_width: {}
columns:
  - {name: id, type: int32, start: 3, width: 2}
  - {name: kind, type: string, start: 1, width: 2, trim: false}
  - {name: rest, type: string, start: 7, width: '*'}";
    assert_eq!(get_accepted_rows(schema, "x 07..long text  \n"), "7,x ,long text\n");
}

#[test]
fn truncated_numbers_and_long_lines_are_malformed() {
    let body = "A1     0100\nA2     01000}rent!\nA3     01000}rent   \nA4     01000}r\n";
    build_batch(&build_schema("record_length: 17"), body)
        .assert_row_results(&["malformed_row", "malformed_row", "ok", "ok"])
        .assert_contains("ends inside the number")
        .assert_contains("data after position 17");
    build_batch(&build_schema(""), body)
        .assert_row_results(&["malformed_row", "ok", "ok", "ok"])
        .assert_contains("text after position 17 was ignored");
    build_batch(&(build_schema("") + "extra_columns: reject"), body).assert_row_results(&[
        "malformed_row",
        "malformed_row",
        "ok",
        "ok",
    ]);
    build_batch(&build_schema("").replace("width: 7", "width: 7, sensitive: true"), "SECRET 0100\n")
        .assert_row_results(&["malformed_row"])
        .assert_not_contains("SECRET");
}

#[test]
fn record_length_splits_a_file_without_line_ends() {
    let schema = build_schema("record_length: 18");
    for suffix in ["", "\n", "\r\n", "     "] {
        let body = format!("Ä1     00001Arent B2     00000x     C3     00003C{suffix}");
        assert_eq!(get_accepted_rows(&schema, &body), "Ä1,0.11,rent\nB2,-0.08,\nC3,0.33,\n");
    }
    let body = "é1     00001Arent ".repeat(20_000) + "B2     000";
    build_batch(&schema, body)
        .run_validation()
        .assert_field("/summary/accepted", 20_000)
        .assert_rejected_lines(&[20_001]);
    build_batch(&schema, "A1     00001Arent extra\n").assert_row_results(&["malformed_row"]);
}

#[test]
fn each_unit_measures_the_original_text() {
    let utf16: Vec<u8> = "\u{feff}a😀bc".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (unit, width, encoding, body, expected) in [
        ("chars", 2, "utf-8", "a😀bc".as_bytes(), "a😀,bc\n"),
        ("utf16", 3, "utf-8", "a😀bc".as_bytes(), "a😀,bc\n"),
        ("bytes", 5, "utf-8", "a😀bc".as_bytes(), "a😀,bc\n"),
        ("bytes", 6, "utf-8", &utf16, "a😀,bc\n"),
        ("bytes", 2, "windows-1252", b"\xe9\x80bc", "é€,bc\n"),
        ("bytes", 5, "shift_jis", &SHIFT_JIS.encode("田中ｱbc").0, "田中ｱ,bc\n"),
        ("bytes", 3, "utf-8", "a😀bc".as_bytes(), ""),
    ] {
        let schema = format!(
            "fixed_width: {{unit: {unit}}}\ncsv: {{encoding: {encoding}}}
columns: [{{name: x, type: string, width: {width}}}, {{name: y, type: string, width: 4}}]"
        );
        assert_eq!(get_accepted_rows(&schema, body), expected, "{unit} {encoding}");
    }
    build_batch(&build_schema(""), b"\xc41     000001\nB2     000001    \xc4\nC3\n").assert_row_results(&[
        "invalid_text",
        "invalid_text",
        "ok",
    ]);
}

#[test]
fn headers_comments_and_footers_are_skipped() {
    let schema = build_schema("") + "csv: {comment: '#', footer_pattern: 'END [0-9]+'}";
    let body = "accountamountnote\n# rows\nA1     00000x\naccountamountnote\nB2     0000.1\nEND 2\n\n";
    build_batch(&schema, body).assert_row_results(&["ok", "wrong_type"]).assert_rejected_lines(&[5]);
    let body = "Report\nACCT   AMT\nA1     000001\n";
    build_batch(&schema, body)
        .with_read_option("skip_lines", "1")
        .with_read_option("header", "true")
        .assert_row_results(&["ok"])
        .assert_field("/input/header_line", 2);
    build_batch(&build_schema(""), "A1     000001\nB2     000002\n")
        .with_read_option("skip_footer", "1")
        .assert_error(ErrorCode::HeaderMismatch, "line 2 is a valid row");
}

#[test]
fn padded_control_records_supply_the_parameters_of_checks() {
    let schema = build_schema("record_length: 17")
        + "csv: {preamble_pattern: 'HDR(?<count>[0-9]{3})', footer_pattern: 'TRL(?<cents>[0-9]+)'}
checks: [{name: totals, check: 'COUNT(*) = :count AND SUM(amount) * 100 = :cents'}]";
    for line_end in ["\n", ""] {
        for (trailer, is_passed) in [("TRL0000127", true), ("TRL0000128", false)] {
            let records = ["HDR002", "A1     00012E", "B2     000002", trailer];
            build_batch(&schema, records.map(|record| format!("{record:17}{line_end}")).concat())
                .assert_row_results(&["ok"; 2])
                .assert_field("/summary/passed", is_passed);
        }
    }
}

#[test]
fn keys_rules_and_hints_see_the_decoded_values() {
    let schema = build_schema("") + "unique: [[amount]]\nrules: [{name: floor, check: amount > -1.5}]";
    let body = "A1     00012E\nB2        125\nC3     00015}\nD4     00014R\n";
    build_batch(&schema, body).assert_row_results(&["ok", "duplicate", "rule_failed", "ok"]);
    build_batch(&build_schema("").replace(", sign: overpunch", ""), "A1     00015}\nB2     00012E\n")
        .assert_row_results(&["wrong_type"; 2])
        .assert_contains("overpunched on the last digit");
}

#[test]
fn other_formats_take_precedence() {
    let schema = build_schema("");
    assert_eq!(
        get_accepted_rows(&schema, r#"[{"account":"A","amount":12.5},{"account":"B","amount":"12E"}]"#),
        "A,12.5,\nB,1.25,\n"
    );
    let csv = "account,amount,note\nA,1000},\n";
    build_batch(&schema, csv).with_format(Format::Csv).assert_row_results(&["ok"]);
    build_batch(&schema, csv).assert_error(ErrorCode::HeaderMismatch, "format=csv");
    build_batch(PARTS_SCHEMA, "1")
        .with_format(Format::Fixed)
        .assert_error(ErrorCode::InvalidParameter, "`fixed_width`");
}

#[test]
fn a_corrected_reject_file_is_accepted() {
    let (schema, body) = (build_schema(""), "       01000}rent\nB2     001\nC3     000001\n");
    for format in [OutputFormat::Csv, OutputFormat::Ndjson, OutputFormat::Xlsx] {
        let rejected =
            get_output(&schema, &build_options(Output::Rejected, Some(RowFormat::Converted(format))), body);
        build_batch(&schema, &rejected).run_validation().assert_field("/summary/rejected", 2);
    }
    let rejected =
        String::from_utf8(get_output(&schema, &build_options(Output::Rejected, None), body)).unwrap();
    assert_eq!(
        get_accepted_rows(&schema, rejected.replace("\n,1", "\nA1,1").replace("\n,0", "\nA1,0")),
        "A1,-100.00,rent\n"
    );
    let original = get_output(&schema, &build_options(Output::Accepted, Some(RowFormat::Original)), body);
    assert_eq!(original, b"C3     000001\n");
    // A typed number is written in the column's notation, so that it keeps its value.
    let rejected = get_output(
        &schema,
        &build_options(Output::Rejected, Some(RowFormat::Converted(OutputFormat::Xlsx))),
        r#"[{"amount":-100}]"#,
    );
    let lenient = schema.replace("required: true", "default: A");
    assert_eq!(get_accepted_rows(&lenient, rejected), "A,-100.00,\n");
}

#[test]
fn sign_and_implied_scale_apply_to_csv() {
    let long = "1234567890".repeat(3);
    for (options, text, expected) in [
        ("implied_scale: 2", "1250", Some("12.50")),
        ("implied_scale: 2", "-5", Some("-0.05")),
        ("implied_scale: 2", "+ 500", Some("5.00")),
        ("implied_scale: 2", &long, Some("1234567890123456789012345678.90")),
        ("implied_scale: 2", "12.50", None),
        ("implied_scale: 2", "1E2", None),
        ("implied_scale: 2", "--5", None),
        ("implied_scale: 2", "-", None),
        ("implied_scale: 2, max: 10", "1001", None),
        ("implied_scale: 3, precision: 5, scale: 2", "1250", Some("1.25")),
        ("sign: trailing", "12.5-", Some("-12.5")),
        ("sign: trailing, group_mark: ' ', decimal_mark: ','", "1 234,5-", Some("-1234.5")),
        ("sign: trailing", "12+", Some("12")),
        ("sign: trailing", "-12", None),
        ("sign: overpunch", "12{", Some("120")),
        ("sign: overpunch", "12R", Some("-129")),
        ("sign: overpunch", "12p", Some("-120")),
        ("sign: overpunch", "129", Some("129")),
        ("sign: overpunch, implied_scale: 1", "}", Some("0.0")),
        ("sign: overpunch", "-12A", None),
        ("sign: overpunch", "1A2", None),
        ("sign: overpunch", "12S", None),
    ] {
        let schema = format!("columns: [{{name: n, type: decimal, {options}}}]\ncsv: {{delimiter: ';'}}");
        // 100 rows reach both the vector path and the scalar path.
        let actual = get_accepted_rows(&schema, format!("n\n{}", format!("{text}\n").repeat(100)));
        assert_eq!(
            actual,
            expected.map_or(String::new(), |value| format!("{value}\n").repeat(100)),
            "{options}: {text}"
        );
    }
    assert_eq!(
        get_accepted_rows("columns: [{name: n, type: int32, implied_scale: 2}]", "n\n1200\n1250\n"),
        "12\n"
    );
}

#[test]
fn invalid_layouts_are_schema_errors() {
    for (schema, expected) in [
        (COLUMNS.to_owned(), "add `fixed_width: {}`"),
        (build_schema("").replace("width: 4", "start: 20"), "missing key `width`"),
        (build_schema("").replace("width: 4", "width: 0"), "an integer from 1"),
        (build_schema("").replace("width: 7", "width: '*'"), "set `start`"),
        (build_schema("record_length: 16"), "ends at position 17"),
        (build_schema("unit: words"), "`utf16`"),
    ] {
        let error = format!("{:?}", try_compile_schema(&schema).unwrap_err());
        assert!(error.contains(expected), "{expected:?} is not in {error}");
    }
}

#[test]
fn a_moved_column_is_a_breaking_change() {
    let old = compile_schema(&build_schema(""));
    let new = compile_schema(&build_schema("").replace("width: 7", "width: 8"));
    let diff = Diff::compare_schemas(Some(&old), &new);
    assert!(
        diff.changes
            .iter()
            .any(|change| change.breaking && change.reason.contains("moves from position 8 to 9"))
    );
}

#[test]
fn a_record_filter_keeps_line_numbers() {
    let (schema, body) = (
        build_schema("record_length: 17"),
        "H header         A1     000001    AX     0000.1    Z trailer        ",
    );
    let [pattern, header] = ["[AH].*", "H.*"].map(|source| Pattern::new(source).unwrap());
    let filter = RecordFilter { pattern: pattern.clone(), excluded: vec![header] };
    build_batch(&schema, body)
        .with_options(|options| options.read_options.record_pattern = Some(filter))
        .assert_row_results(&["ok", "wrong_type"])
        .assert_rejected_lines(&[3]);
    let (mut lines, schema) = (Vec::new(), compile_schema(&schema));
    let collect_line = |line| {
        lines.push(line);
        Ok(())
    };
    find_unmatched_lines(
        &ExecutionContext::default(),
        body.as_bytes(),
        &schema.csv,
        &[pattern],
        collect_line,
    )
    .unwrap();
    assert_eq!(lines, [4]);
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() })]

    #[test]
    fn fields_equal_the_written_values_in_blocks_of_any_size(
        rows in vec(("[a-zé田😀]([a-zé田😀 ]{0,5}[a-z])?", -99_999_i32..=99_999, "[a-zß]{0,4}"), 1..80),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r", ""]),
        block_bytes in 1_usize..200,
    ) {
        let (mut body, mut expected) = (String::new(), "account,amount,note\n".to_owned());
        for (account, cents, note) in &rows {
            let digits = cents.unsigned_abs();
            let last = (if *cents < 0 { b"}JKLMNOPQR" } else { b"{ABCDEFGHI" })[digits as usize % 10];
            body += &format!("{account:7}{:05}{}{note:4}{line_end}", digits / 10, char::from(last));
            expected += &format!("{account},{}{}.{:02},{note}\n", if *cents < 0 { "-" } else { "" }, digits / 100, digits % 100);
        }
        let options = build_options(Output::Accepted, None);
        let actual = get_output_in_blocks(&build_schema("record_length: 17"), &options, block_bytes, body.as_bytes());
        prop_assert_eq!(String::from_utf8(actual).unwrap(), expected);
    }
}
