//! The behaviour that xlsx, xlsb, xls and ods share.
//!
//! The fixtures are one workbook, saved by LibreOffice and, as xlsb, by SheetJS. Its sheets are `Notes`, `Orders` and
//! the hidden `Hidden`, which repeats the header. The table starts in cell B3 below a merged title, and B4:B5 are merged.

use std::io::{Cursor, Write};
use std::sync::Arc;

use rowgate_core::error::ErrorCode;
use rowgate_engine::{
    Container, EngineRuntime, ExecutionContext, Format, Limits, Output, OutputFormat, RowFormat,
    RuntimeOptions, ValidationOptions, validate_rows,
};
use rowgate_testing::{PARTS_SCHEMA, build_batch, compile_schema, get_output};
use rust_xlsxwriter::{Format as CellFormat, Workbook};

use crate::archives::build_zip;

const FIXTURES: [(&str, &[u8]); 4] = [
    ("xlsx", include_bytes!("fixtures/regions.xlsx")),
    ("xlsb", include_bytes!("fixtures/regions.xlsb")),
    ("xls", include_bytes!("fixtures/regions.xls")),
    ("ods", include_bytes!("fixtures/regions.ods")),
];
const SCHEMA: &str = "
extra_columns: reject
rules: [{name: has_region, check: region IS NOT NULL}]
columns:
  - {name: region, type: string}
  - {name: zip, type: string}
  - {name: weight, type: decimal}
  - {name: day, type: date}
  - {name: at, type: timestamp}
  - {name: opens, type: time}
  - {name: paid, type: boolean}
  - {name: note, type: string}
";

fn get_accepted_csv(schema: &str, body: &[u8]) -> String {
    let output_formats = [Some(RowFormat::Converted(OutputFormat::Csv)); 2];
    let options =
        ValidationOptions { output: Output::Accepted, output_formats, ..ValidationOptions::default() };
    String::from_utf8(get_output(schema, &options, body)).unwrap()
}

#[test]
fn every_format_gives_the_same_rows() {
    let expected = "region,zip,weight,day,at,opens,paid,note
North,02134,1.5,2024-02-29,2024-03-01T08:30:15,09:05:00,true,\"a  & b\nç\"
North,10001,0.3,1999-12-31,2024-03-02T00:00:00,23:59:59,false,
";
    for (name, body) in FIXTURES {
        assert_eq!(
            get_accepted_csv(&format!("{SCHEMA}csv: {{fill_merged: true}}"), body),
            expected,
            "{name}"
        );
        build_batch(SCHEMA, body)
            .with_format(Format::Xlsx)
            .assert_row_results(&["ok", "rule_failed", "wrong_type"])
            .assert_rejected_lines(&[5, 6])
            .assert_field("/input/format", name)
            .assert_field("/input/sheet", "Orders")
            .assert_not_contains("cell 1");
        build_batch(SCHEMA, body)
            .with_read_option("sheet", "Notes")
            .assert_error(ErrorCode::HeaderMismatch, "no header cell");
        let Ok(Container::Workbook(workbook)) = Container::open(&ExecutionContext::default(), body, None)
        else {
            panic!("the {name} fixture is not a workbook");
        };
        let sheets: Vec<_> =
            workbook.list_sheets().unwrap().into_iter().map(|sheet| (sheet.name, sheet.is_visible)).collect();
        assert_eq!(
            sheets,
            [("Notes".into(), true), ("Orders".into(), true), ("Hidden".into(), false)],
            "{name}"
        );
    }
}

#[test]
fn a_corrupt_workbook_is_an_error_and_never_a_panic() {
    let schema = compile_schema(SCHEMA);
    for (name, body) in FIXTURES {
        build_batch(SCHEMA, &body[..body.len() / 2])
            .assert_error(ErrorCode::MalformedBody, "corrupt or truncated");
        for offset in (8..body.len()).step_by(53) {
            let mut body = body.to_vec();
            body[offset] ^= 0x55;
            let result = validate_rows(
                &ExecutionContext::default(),
                &schema,
                &ValidationOptions::default(),
                &body[..],
            );
            assert!(
                result.err().is_none_or(|error| error.get_code() != ErrorCode::Internal),
                "{name} at {offset}"
            );
        }
    }
}

#[test]
fn another_sheet_is_read_only_if_it_is_the_only_match() {
    let build_workbook = |headers: &[&[&str]]| {
        let mut workbook = Workbook::new();
        for header in headers {
            workbook.add_worksheet().write_row(0, 0, header.iter().copied()).unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    build_batch(PARTS_SCHEMA, build_workbook(&[&[], &["part"], &[], &["id", "part"]]))
        .assert_row_results(&[])
        .assert_field("/input/sheet", "Sheet4")
        .assert_not_contains("only the sheet");
    build_batch(PARTS_SCHEMA, build_workbook(&[&["id"], &["id", "part"]]))
        .run_validation()
        .assert_field("/input/sheet", "Sheet1");
    build_batch(PARTS_SCHEMA, build_workbook(&[&["notes"], &["id"], &["id"]]))
        .assert_error(ErrorCode::HeaderMismatch, r#"the sheets "Sheet2", "Sheet3" match"#);
}

#[test]
fn fill_merged_repeats_a_value_in_both_directions_but_not_in_titles() {
    let (mut workbook, style) = (Workbook::new(), CellFormat::new());
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 0, 0, 2, "Title", &style).unwrap().write_row(1, 0, ["a", "b", "c"]).unwrap();
    sheet.merge_range(2, 0, 3, 1, "x", &style).unwrap().write(2, 2, "1").unwrap();
    sheet.merge_range(3, 2, 5, 2, "y", &style).unwrap().write(4, 1, "z").unwrap();
    let schema = "csv: {fill_merged: true}
columns: [{name: a, type: string}, {name: b, type: string}, {name: c, type: string, required: true}]";
    let expected = "a,b,c\nx,x,1\nx,x,y\n,z,y\n,,y\n";
    assert_eq!(get_accepted_csv(schema, &workbook.save_to_buffer().unwrap()), expected);
}

#[test]
fn footers_and_generated_names_work_in_a_table_that_starts_in_column_b() {
    let mut workbook = Workbook::new();
    let rows = [["id", "", "part"], ["1", "x", "cog"], ["Total", "1", ""]];
    workbook.add_worksheet().write_row_matrix(0, 1, rows).unwrap();
    let body = workbook.save_to_buffer().unwrap();
    let schema = format!("{PARTS_SCHEMA}checks: [{{name: count, check: 'COUNT(*) = :total'}}]");
    build_batch(&schema, &body)
        .with_read_option("footer_pattern", "Total,(?<total>[0-9]+)")
        .assert_row_results(&["ok"])
        .assert_field("/summary/passed", true);
    let schema = "columns: [{name: id, type: int32}, {name: column_3, type: string}]";
    assert_eq!(get_accepted_csv(schema, &body), "id,column_3\n1,x\n");
}

#[test]
fn a_nameless_column_with_values_is_reported() {
    let mut workbook = Workbook::new();
    workbook
        .add_worksheet()
        .write_row(0, 2, ["id", "part"])
        .unwrap()
        .write_row(1, 1, ["mark", "1", "cog"])
        .unwrap();
    build_batch(PARTS_SCHEMA, workbook.save_to_buffer().unwrap())
        .assert_row_results(&["ok"])
        .assert_contains("extra columns were ignored: cell");
}

#[test]
fn implied_scale_applies_to_the_numbers_of_a_sheet() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "n").unwrap().write(1, 0, 1250).unwrap();
    let schema = "columns: [{name: n, type: decimal, implied_scale: 2}]";
    assert_eq!(get_accepted_csv(schema, &workbook.save_to_buffer().unwrap()), "n\n12.50\n");
}

fn build_ods(rows: &str) -> Vec<u8> {
    let content = format!(
        "<document-content><body><spreadsheet><table name=\"A\"><table-row><table-cell><p>id</p></table-cell></table-row>\
         {rows}</table></spreadsheet></body></document-content>"
    );
    build_zip([("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), ("content.xml", &content)])
}

#[test]
fn repeated_ods_rows_and_spaces_are_limited() {
    let build_row = |repeat_count: u32, cell: &str| {
        format!("<table-row number-rows-repeated=\"{repeat_count}\">{cell}</table-row>")
    };
    let number =
        r#"<table-cell value-type="float" value="7"><annotation><p>note</p></annotation></table-cell>"#;
    let empty = r#"<table-cell number-columns-repeated="16384"/>"#;
    build_batch(PARTS_SCHEMA, build_ods(&(build_row(3, number) + &build_row(4_000_000_000, empty))))
        .assert_row_results(&["ok"; 3]);
    build_batch(PARTS_SCHEMA, build_ods(&build_row(1_000_000, number)))
        .with_limits(|limits| limits.max_body_bytes = 100_000)
        .assert_error(ErrorCode::LimitExceeded, "max_body_bytes");
    build_batch(
        PARTS_SCHEMA,
        build_ods(&build_row(1, r#"<table-cell><p><s c="4000000000"/></p></table-cell>"#)),
    )
    .assert_error(ErrorCode::LimitExceeded, "max_row_bytes");
}

fn build_compound_file(stream_name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream(stream_name).unwrap().write_all(bytes).unwrap();
    file.into_inner().into_inner()
}

/// Builds an xls workbook in which each cell at `positions` holds one shared string of `length` characters.
fn build_xls(length: u16, positions: impl Iterator<Item = (u16, u16)>) -> Vec<u8> {
    let build_record =
        |kind: u16, data: &[u8]| [&kind.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat();
    let (start, end) = (build_record(0x809, &[0, 6, 5, 0]), build_record(0x0a, &[]));
    let strings =
        build_record(0xfc, &[&[0; 8][..], &length.to_le_bytes(), &[0], &vec![b'x'; length.into()]].concat());
    let build_entry = |offset: usize| {
        build_record(0x85, &[&(offset as u32).to_le_bytes()[..], &[0, 0, 1, 0, b'A']].concat())
    };
    let entry = build_entry(start.len() + build_entry(0).len() + strings.len() + end.len());
    let cells = positions.flat_map(|(row, column)| {
        build_record(0xfd, &[&row.to_le_bytes()[..], &column.to_le_bytes(), &[0; 6]].concat())
    });
    build_compound_file(
        "Workbook",
        &[start.clone(), entry, strings, end.clone(), start, cells.collect(), end].concat(),
    )
}

#[test]
fn an_xls_workbook_reserves_its_dense_ranges_and_cloned_strings() {
    let runtime = Arc::new(EngineRuntime::new(RuntimeOptions {
        memory_budget_bytes: 64 << 20,
        ..RuntimeOptions::default()
    }));
    let schema = compile_schema("columns: [{name: x, type: string}]");
    let get_error_code = |body: Vec<u8>| {
        let context = ExecutionContext::new(&runtime, Limits::default());
        validate_rows(&context, &schema, &ValidationOptions::default(), &body[..])
            .err()
            .map(|error| error.get_code())
    };
    assert_eq!(get_error_code(build_xls(1, (0..20_000).map(|row| (row, 0)))), None);
    assert_eq!(
        get_error_code(build_xls(8000, (0..20_000).map(|row| (row, 0)))),
        Some(ErrorCode::LimitExceeded)
    );
    assert_eq!(
        get_error_code(build_xls(1, [(0, 0), (65_535, 255)].into_iter())),
        Some(ErrorCode::LimitExceeded)
    );
}

#[test]
fn other_compound_files_are_named_in_the_error() {
    for (stream_name, expected) in [("EncryptedPackage", "password"), ("WordDocument", "not a workbook")] {
        build_batch(PARTS_SCHEMA, build_compound_file(stream_name, b"x"))
            .assert_error(ErrorCode::UnsupportedFormat, expected);
    }
}
