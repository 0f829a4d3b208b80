//! Variants of the same rows, as users and their tools save and send them.

use rowgate_core::error::ErrorCode;
use rowgate_engine::Format;
use rowgate_testing::{PARTS_SCHEMA, build_batch, compress_gzip};

use crate::workbooks::build_simple_workbook;

const TEXTS: &str = "
columns: [{name: a, type: string}, {name: b, type: string}, {name: c, type: string}, {name: d, type: string}]
";

/// Returns the lines of `text` as CSV and as a workbook.
fn build_csv_and_xlsx(text: &str) -> [Vec<u8>; 2] {
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    [text.into(), build_simple_workbook(false, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>())]
}

#[test]
fn padded_titles_are_skipped_even_if_valid_as_rows() {
    for above in ["Stock,,,", ",Stock,,\n,,,", "Stock,,,\nRegion:,North,,"] {
        for body in build_csv_and_xlsx(&format!("{above}\na,b,c,d\n1,2,3,4\n")) {
            build_batch(TEXTS, body)
                .assert_row_results(&["ok"])
                .assert_field("/input/skipped_lines", above.lines().count());
        }
    }
}

#[test]
fn rows_above_the_header_are_never_dropped() {
    let typed = TEXTS.replacen("string", "int8", 1);
    for (schema, above) in [(TEXTS, "1,2,3,4\n,,,"), (TEXTS, "Stock,,,\n1,2,,"), (&typed, "1,,,")] {
        for body in build_csv_and_xlsx(&format!("{above}\na,b,c,d\n1,2,3,4\n")) {
            build_batch(schema, body).assert_error(ErrorCode::HeaderMismatch, "is a valid row");
        }
    }
}

#[test]
fn a_table_may_start_anywhere_on_its_sheet() {
    for body in build_csv_and_xlsx(",,\n,Id , PART\n,1,cog\n,,\n,x,pin\n") {
        build_batch(PARTS_SCHEMA, body).assert_row_results(&["ok", "wrong_type"]).assert_rejected_lines(&[5]);
    }
}

#[test]
fn json_below_a_comment_or_code_fence_is_detected() {
    for top in ["// exported today", "# parts", "```json"] {
        build_batch(PARTS_SCHEMA, format!("{top}\n{{\"id\":1}}\n"))
            .assert_row_results(&["malformed_row", "ok"])
            .assert_rejected_lines(&[1]);
        build_batch(PARTS_SCHEMA, format!("{top}\n[{{\"id\":1}}]\n"))
            .assert_error(ErrorCode::MalformedBody, "line 1, column 1");
        build_batch(PARTS_SCHEMA, format!("{top}\nid\n1\n")).assert_row_results(&["ok"]);
    }
    build_batch(PARTS_SCHEMA, "[{\"id\":1}]")
        .with_format(Format::Csv)
        .assert_error(ErrorCode::HeaderMismatch, "looks like json");
}

#[test]
fn stripped_line_breaks_are_diagnosed() {
    const HINT: &str = "the input is a single line";
    let long = format!("id,part{}", "1,cog".repeat(300_000));
    for body in ["id,part1,cog", "id,part,colour1,cog,red", "parts.csv"] {
        build_batch(PARTS_SCHEMA, body).assert_error(ErrorCode::HeaderMismatch, HINT);
    }
    build_batch(PARTS_SCHEMA, long).assert_error(ErrorCode::HeaderMismatch, HINT);
    build_batch(PARTS_SCHEMA, "Stockid,part1,cog")
        .with_read_option("skip_lines", "1")
        .assert_error(ErrorCode::HeaderMismatch, HINT);
    build_batch(PARTS_SCHEMA, "1,cog2,pin")
        .with_read_option("header", "false")
        .assert_row_results(&["wrong_cell_count"])
        .assert_contains(HINT);
    build_batch(PARTS_SCHEMA, r#"{"id":1}{"id":2}"#)
        .assert_row_results(&["malformed_row"])
        .assert_contains(HINT);
    build_batch(PARTS_SCHEMA, r#"{"id":1,}"#)
        .assert_row_results(&["malformed_row"])
        .assert_not_contains(HINT);
    for mut body in [compress_gzip(b"id,part\n1,cog\n2,pin\n"), build_simple_workbook(false, &[&["id"]])] {
        body.retain(|byte| !b"\0\r\n".contains(byte));
        build_batch(PARTS_SCHEMA, body).assert_error(ErrorCode::MalformedBody, "sent as text");
    }
}

#[test]
fn values_saved_in_another_form_are_read_or_rejected_but_never_changed() {
    let schema = "columns: [{name: amount, type: decimal, enum: [-1234.5]}, {name: day, type: date, enum: [2024-02-01]}]";
    for (amount, day, status) in [
        (" -1234.50 ", "2024-02-01 00:00:00", "ok"),
        ("-1.2345E+03", " 2024-02-01", "ok"),
        ("-1,234.5", "01/02/2024", "wrong_type+wrong_type"),
        ("-1234,5", "1 Feb 2024", "wrong_type+wrong_type"),
        ("(1234.5)", "45323", "wrong_type+wrong_type"),
        ("1234.5-", "n/a", "wrong_type+wrong_type"),
        ("\u{2212}1234.5", "2024/02/01", "wrong_type+wrong_type"),
    ] {
        let object = serde_json::json!({"Amount": amount, "DAY": day});
        for body in [
            format!("amount;day\r\n{amount};{day}\r\n").into_bytes(),
            format!("[{object}]").into_bytes(),
            format!("{object}\n").into_bytes(),
            build_simple_workbook(false, &[&["amount", "day"], &[amount, day]]),
        ] {
            build_batch(schema, body).assert_row_results(&[status]);
        }
    }
}

#[test]
fn a_sparse_row_above_the_header_is_not_a_title() {
    let required = TEXTS.replacen("string", "string, required: true", 1);
    let unique = format!("{TEXTS}unique: [[a]]");
    for (schema, text) in [
        (&*required, "Ann,,,\na,b,c,d\nBob,2,3,4\n"),
        (&unique, "Ann,,,\na,b,c,d\nBob,2,3,4\n"),
        (TEXTS, "Ann,,,\na,b,c,d\nBob,2,3,4\nCy,,,\n"),
        (TEXTS, "Ann,,,\na,b,c,d\n"),
        (TEXTS, "Ann,2,,\n,,,\na,b,c,d\nBob,2,3,4\n"),
    ] {
        for body in build_csv_and_xlsx(text) {
            build_batch(schema, body).assert_error(ErrorCode::HeaderMismatch, "line 1 is a valid row");
        }
    }
    build_batch(TEXTS, "Stock,,,\na,b,c,d\n1,2,3,4\nEnd,,,\n")
        .with_read_option("footer_pattern", "End")
        .assert_row_results(&["ok"]);
}

#[test]
fn rows_under_another_key_do_not_pass_as_one_row_of_nulls() {
    build_batch(TEXTS, r#"{"count": 1, "data": [ {"other": "1"}]}"#)
        .assert_row_results(&["unknown_column"])
        .assert_contains("rows in it");
    build_batch(TEXTS, r#"{"a": "1", "items": [{"a": "1"}]}"#)
        .assert_error(ErrorCode::MalformedBody, "`records_path=/items`");
    build_batch(TEXTS, r#"[{"a": "1"}]"#)
        .with_format(Format::Ndjson)
        .assert_row_results(&["malformed_row"])
        .assert_not_contains("single line");
}

#[test]
fn text_declared_as_ascii_is_never_decoded_wrongly() {
    let schema = "columns: [{name: a, type: string, enum: [é]}]";
    build_batch(schema, b"a\n\xc3\xa9\n\xe9\n")
        .with_read_option("encoding", "US-ASCII")
        .assert_row_results(&["ok", "invalid_text"]);
    build_batch(schema, b"a\n\x8e\n").with_read_option("encoding", "mac_roman").assert_row_results(&["ok"]);
}

#[test]
fn a_quote_after_a_backslash_suggests_the_escape_option() {
    let test_batch = || build_batch(PARTS_SCHEMA, "id,part\n1,\"5\\\" cog\"\n");
    test_batch().assert_row_results(&["malformed_row"]).assert_contains("set `escape=");
    test_batch().with_read_option("escape", "\\").assert_row_results(&["ok"]);
}

#[test]
fn a_reject_file_with_an_added_comment_column_loses_no_row() {
    let schema = format!("{PARTS_SCHEMA}csv: {{skip_lines: 1, skip_footer: 1}}");
    for body in build_csv_and_xlsx(
        "id,part,errorCode,errorMessage,errorLine,Our notes\n1,cog,a,b,3,fixed\nx,pin,a,b,4,\n",
    ) {
        build_batch(&schema, body).assert_row_results(&["ok", "wrong_type"]);
    }
}

#[test]
fn wrong_delimiter_error_names_the_detected_delimiter() {
    let test_batch = build_batch(PARTS_SCHEMA, "id,part\n1,cog\n").with_read_option("delimiter", ";");
    test_batch.assert_error(ErrorCode::HeaderMismatch, r#"`delimiter` ";", but one does with ",""#);
}
