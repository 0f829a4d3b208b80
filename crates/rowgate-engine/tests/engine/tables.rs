//! Rows written as xlsx and Parquet, and extra JSON keys in every table format.

use std::io::{Cursor, Read};

use calamine::{Data, Reader, Xlsx};
use rowgate_core::error::ErrorCode;
use rowgate_engine::{ErrorStyle, Format, Output, OutputFormat, RowFormat, ValidationOptions};
use rowgate_testing::{PARTS_SCHEMA, build_batch, get_output, quote_csv_cell};
use rust_xlsxwriter::{ExcelDateTime, Formula, Workbook};

use crate::reject_flow::get_output_in_blocks;

/// The tabular formats that this build can read and write.
pub const TABLE_FORMATS: &[Format] = &[
    Format::Csv,
    Format::Xlsx,
    #[cfg(feature = "parquet")]
    Format::Parquet,
    #[cfg(feature = "parquet")]
    Format::Arrow,
];

pub fn build_options(output: Output, format: Format) -> ValidationOptions {
    ValidationOptions {
        output,
        output_formats: [Some(RowFormat::Converted(OutputFormat::default_for(format))); 2],
        ..ValidationOptions::default()
    }
}

fn write_file(schema: &str, output: Output, format: Format, body: impl AsRef<[u8]>) -> Vec<u8> {
    get_output(schema, &build_options(output, format), body)
}

pub fn get_accepted_csv(schema: &str, body: impl AsRef<[u8]>) -> String {
    String::from_utf8(write_file(schema, Output::Accepted, Format::Csv, body)).unwrap()
}

fn read_cells(workbook: &[u8]) -> Vec<Vec<Data>> {
    let range = Xlsx::new(Cursor::new(workbook)).unwrap().worksheet_range_at(0).unwrap().unwrap();
    range.rows().map(<[_]>::to_vec).collect()
}

fn read_sheet_xml(workbook: &[u8]) -> String {
    let (mut archive, mut xml) = (zip::ZipArchive::new(Cursor::new(workbook)).unwrap(), String::new());
    archive.by_name("xl/worksheets/sheet1.xml").unwrap().read_to_string(&mut xml).unwrap();
    xml
}

/// Returns a re-saved copy of `workbook` with `old_text` replaced by `new_text`.
fn correct_workbook(workbook: &[u8], old_text: &str, new_text: &str) -> Vec<u8> {
    let mut copy = Workbook::new();
    let (sheet, date) = (copy.add_worksheet(), rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd"));
    for (row, cells) in (0..).zip(read_cells(workbook)) {
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Data::Float(number) => sheet.write(row, column, number),
                Data::Bool(value) => sheet.write(row, column, value),
                Data::DateTime(day) => sheet.write_with_format(row, column, day.as_f64(), &date),
                text => sheet.write(
                    row,
                    column,
                    if text == old_text { new_text.to_owned() } else { text.to_string() },
                ),
            }
            .unwrap();
        }
    }
    copy.save_to_buffer().unwrap()
}

#[test]
fn cell_is_typed_only_if_xlsx_stores_its_value_exactly() {
    let cases = [
        ("int64", "-999999999999999", "number"),
        ("int64", "1000000000000001", "text"),
        ("decimal", "0.000000123456789012345", "number"),
        ("decimal", "1234567890123.456", "text"),
        ("float64", "0.30000000000000004", "text"),
        ("float64, allow_non_finite: true", "NaN", "text"),
        ("boolean", "false", "boolean"),
        ("date", "1900-03-01", "date"),
        ("date", "1900-02-28", "text"),
        ("date", "9999-12-31", "date"),
        ("time", "00:00:00", "date"),
        ("time", "23:59:59.999", "date"),
        ("time", "08:00:00+01:00", "text"),
        ("timestamp", "9999-12-31T23:59:59.999", "date"),
        ("timestamp", "2024-03-10T00:00:00", "date"),
        ("timestamp", "2024-03-10T08:15:00.0001", "text"),
        ("timestamp", "2024-03-10T08:15:00Z", "text"),
        ("string", "007", "text"),
        ("string", "=1+1", "text"),
    ];
    for (column, value, expected) in cases {
        let (schema, body) = (format!("columns: [{{name: v, type: {column}}}]"), format!("v\n{value}\n"));
        let workbook = write_file(&schema, Output::Accepted, Format::Xlsx, &body);
        let actual = match read_cells(&workbook)[1][0] {
            Data::Float(_) => "number",
            Data::Bool(_) => "boolean",
            Data::DateTime(_) => "date",
            _ => "text",
        };
        assert_eq!(actual, expected, "{value}");
        assert_eq!(get_accepted_csv(&schema, &workbook), body);
    }
}

#[test]
fn text_round_trips_through_xlsx_and_is_never_a_formula() {
    let longest = "🦀".repeat(16_383) + "a";
    let texts = [
        "=A1",
        "{=A1}",
        "@a",
        "'a",
        " a ",
        "a\r\nb\r",
        "\t\x01\x1f",
        "_x000D_",
        "_x005F_x0041_",
        "<&\u{ffff}",
        &longest,
    ];
    let body =
        texts.iter().fold("id,part\n".to_owned(), |body, text| format!("{body}x,{}\n", quote_csv_cell(text)));
    let workbook = write_file(PARTS_SCHEMA, Output::Rejected, Format::Xlsx, body);
    assert_eq!(read_cells(&workbook)[1..].iter().map(|row| row[1].to_string()).collect::<Vec<_>>(), texts);
    assert!(!read_sheet_xml(&workbook).contains("<f"));
}

#[test]
fn unstorable_text_affects_only_its_row() {
    let schema = "columns: [{name: id, type: int32}, {name: part, type: string}]";
    for (text, expected_text) in
        [("🦀".repeat(16_384), "32,767"), ("_x0041\rb".to_owned(), "control character")]
    {
        let body = format!("id,part\ny,a\n1,{0}\nx,{0}\n", quote_csv_cell(&text));
        let options = build_batch(schema, &body)
            .with_options(|options| *options = build_options(Output::Accepted, Format::Xlsx));
        options.assert_error(ErrorCode::LimitExceeded, expected_text);
        options.assert_error(ErrorCode::LimitExceeded, "\"part\" on line 3");

        let reject_file = write_file(schema, Output::Rejected, Format::Xlsx, &body);
        let parts = Xlsx::new(Cursor::new(&reject_file)).unwrap().worksheet_range("long cells").unwrap();
        assert!(parts.rows().skip(1).all(|row| row[0] == "B3"));
        assert_eq!(parts.rows().skip(1).map(|row| row[1].to_string()).collect::<String>(), text);
        build_batch(schema, correct_workbook(&reject_file, "x", "2"))
            .assert_row_results(&["wrong_type", "malformed_row"]);
    }
}

#[test]
fn a_corrected_reject_workbook_passes() {
    let schema = format!(
        "{PARTS_SCHEMA}extra_columns: reject\ncsv: {{skip_lines: 1, skip_footer: 1, delimiter: ';'}}"
    );
    for errors in [ErrorStyle::Rowgate, ErrorStyle::Talend] {
        let options =
            ValidationOptions { error_style: errors, ..build_options(Output::Rejected, Format::Xlsx) };
        let reject_file = get_output(&schema, &options, "Title\npart;id\na;1\n007;x\nTotal\n");
        build_batch(&schema, &reject_file).assert_row_results(&["wrong_type"]);
        assert_eq!(get_accepted_csv(&schema, correct_workbook(&reject_file, "x", "2")), "id,part\n2,007\n");
    }
}

#[test]
fn typed_and_error_cells_keep_their_status_in_every_reject_format() {
    let schema = "
columns:
  - {name: day, type: date, format: dd/MM/yyyy}
  - {name: price, type: decimal, decimal_mark: ',', group_mark: .}
  - {name: paid, type: boolean, true_values: [Y]}
  - {name: note, type: string}
";
    let mut workbook = Workbook::new();
    let (sheet, date) = (workbook.add_worksheet(), rust_xlsxwriter::Format::new().set_num_format("d/m/yy"));
    sheet.write_row(0, 0, ["day", "price", "paid", "note"]).unwrap();
    sheet.write_with_format(1, 0, ExcelDateTime::from_ymd(2024, 3, 1).unwrap(), &date).unwrap();
    sheet.write(1, 1, 1.234).unwrap().write(1, 2, true).unwrap();
    sheet.write(1, 3, Formula::new("=NA()").set_result("#N/A")).unwrap();
    let body = workbook.save_to_buffer().unwrap();
    for errors in [ErrorStyle::Rowgate, ErrorStyle::Talend] {
        let reject_file = |format| {
            get_output(
                schema,
                &ValidationOptions { error_style: errors, ..build_options(Output::Rejected, format) },
                &body,
            )
        };
        build_batch(schema, reject_file(Format::Ndjson))
            .run_validation()
            .assert_contains(r#""code":"wrong_type","column":"note""#);
        for &format in TABLE_FORMATS {
            build_batch(schema, reject_file(format))
                .assert_row_results(&["wrong_type"])
                .assert_field("/results/0/errors/0/column", "note");
        }
        let as_csv = String::from_utf8(reject_file(Format::Csv)).unwrap().replace("#N/A", "ok");
        for corrected in [as_csv.into_bytes(), correct_workbook(&reject_file(Format::Xlsx), "#N/A", "ok")] {
            assert_eq!(
                get_accepted_csv(schema, corrected),
                "day,price,paid,note\n2024-03-01,1.234,true,ok\n"
            );
        }
    }
    let default_output = get_output(
        schema,
        &ValidationOptions { output: Output::Rejected, ..ValidationOptions::default() },
        &body,
    );
    assert_eq!(read_cells(&default_output)[1][1], Data::Float(1.234));
}

#[test]
fn undecodable_bytes_stay_rejected_until_they_are_corrected() {
    let body = b"id,part\n1,caf\xe9\n2,a\0\n3,\xe9,x\n";
    for &format in TABLE_FORMATS.iter().chain(&[Format::Ndjson]) {
        build_batch(PARTS_SCHEMA, write_file(PARTS_SCHEMA, Output::Rejected, format, body))
            .run_validation()
            .assert_field("/summary/rejected", 3);
    }
    let reject_file = write_file(PARTS_SCHEMA, Output::Rejected, Format::Xlsx, body);
    assert_eq!(read_cells(&reject_file)[3][0], "3,\\xE9,x");
    build_batch(PARTS_SCHEMA, correct_workbook(&reject_file, "caf\u{fffd}", "café")).assert_row_results(&[
        "ok",
        "invalid_text",
        "malformed_row+wrong_type",
    ]);
}

#[test]
fn extra_json_keys_become_columns_in_order_of_appearance() {
    let schema = format!("{PARTS_SCHEMA}extra_columns: keep");
    let body = "{\"id\":1}\n{\"b\":[1, 2],\"id\":2}\n{\"id\":\"x\",\"c\":\"\\u00e9\"}\n\
                {\"id\":3,\"a\":1.50,\"b\":null}\n{\"id\":\"y\",\"a\":true}\n";
    for (&format, block_bytes) in TABLE_FORMATS.iter().flat_map(|format| [(format, 1), (format, 1000)]) {
        let written = |output| {
            get_output_in_blocks(&schema, &build_options(output, format), block_bytes, body.as_bytes())
        };
        assert_eq!(
            get_accepted_csv(&schema, written(Output::Accepted)),
            "id,part,b,a\n1,,,\n2,,\"[1, 2]\",\n3,,,1.50\n"
        );
        let lenient = schema.replace("int32", "string");
        assert_eq!(get_accepted_csv(&lenient, written(Output::Rejected)), "id,part,c,a\nx,,é,\ny,,,true\n");
    }
}

#[test]
fn misspelled_key_stays_rejected_after_reimport() {
    let reject_file =
        String::from_utf8(write_file(PARTS_SCHEMA, Output::Rejected, Format::Csv, r#"{"id":1,"prat":"a"}"#))
            .unwrap();
    assert!(
        reject_file.starts_with("id,part,prat,errorCode,errorMessage,errorLine\n1,,a,unknown_column,"),
        "{reject_file}"
    );
    build_batch(PARTS_SCHEMA, &reject_file).assert_row_results(&["unknown_column"]);
    build_batch(PARTS_SCHEMA, reject_file.replace("1,,a,", "1,a,,")).assert_row_results(&["ok"]);
}

#[test]
fn a_json_array_in_a_text_column_does_not_pass_as_its_text() {
    for &format in TABLE_FORMATS {
        build_batch(
            PARTS_SCHEMA,
            write_file(PARTS_SCHEMA, Output::Rejected, format, r#"{"id":1,"part":[1]}"#),
        )
        .assert_row_results(&["wrong_type"]);
    }
}

#[test]
fn too_many_keys_for_a_table_is_an_error() {
    let body: String = (0..5).map(|key| format!("{{\"key{key}\":1}}\n")).collect();
    build_batch(PARTS_SCHEMA, body)
        .with_options(|options| *options = build_options(Output::Rejected, Format::Csv))
        .with_limits(|limits| limits.max_columns = 6)
        .assert_error(ErrorCode::LimitExceeded, "max_columns");
}

#[test]
fn reject_file_is_reimported_despite_stored_sheet_comment_and_delimiter() {
    let schema = format!("{PARTS_SCHEMA}csv: {{sheet: March, comment: '#', delimiter: ';'}}");
    let reject_file = write_file(&schema, Output::Rejected, Format::Xlsx, "id;part\n\"#1\";cog\n");
    build_batch(&schema, reject_file).assert_row_results(&["wrong_type"]);
    build_batch(&schema, "id,part,errorCode,errorMessage,errorLine\n1,cog,a,b,2\n")
        .assert_row_results(&["ok"]);
    let reject_file = write_file(PARTS_SCHEMA, Output::Rejected, Format::Csv, "sep=^\nid^part\nx^cog\n");
    build_batch(PARTS_SCHEMA, reject_file)
        .assert_row_results(&["wrong_type"])
        .assert_field("/input/delimiter", "^");
}
