//! xlsx input, and headers of several rows.

use rowgate_core::error::ErrorCode;
use rowgate_engine::{Output, OutputFormat, RowFormat, ValidationOptions};
use rowgate_testing::{PARTS_SCHEMA, build_batch, get_output};
use rust_xlsxwriter::{
    Format as CellFormat, Formula, Table, TableColumn, TableFunction, Workbook, Worksheet,
};

use crate::archives::build_zip;

/// Matches the header of no sheet that these tests build.
const UNMATCHED_SCHEMA: &str = "columns: [{name: code, type: string}]";

/// A cell is its XML after `<c`, or else inline text.
fn build_sheet_xml(rows: &[&[&str]], merges: &str) -> String {
    let cell = |cell: &&str| match cell.contains('<') {
        true => format!("<c {cell}</c>"),
        false => format!(r#"<c t="inlineStr"><is><t xml:space="preserve">{cell}</t></is></c>"#),
    };
    let row = |cells: &&[&str]| format!("<row>{}</row>", cells.iter().map(cell).collect::<String>());
    let rows: String = rows.iter().map(row).collect();
    let merges: String =
        merges.split_whitespace().map(|range| format!(r#"<mergeCell ref="{range}"/>"#)).collect();
    format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells></worksheet>")
}

pub fn build_simple_workbook(is_1904: bool, rows: &[&[&str]]) -> Vec<u8> {
    build_package(is_1904, build_sheet_xml(rows, ""))
}

/// The sheets are `Rows` and `Other`. Style 1 is a date.
fn build_package(is_1904: bool, first_sheet: String) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id, kind, to| format!(r#"<Relationship Id="{id}" Type="{KINDS}/{kind}" Target="{to}"/>"#);
    let links = |links: String| format!("<Relationships>{links}</Relationships>");
    let workbook_xml = format!(
        r#"<workbook xmlns:r="{KINDS}"><workbookPr date1904="{}"/><sheets>
        <sheet name="Rows" sheetId="1" r:id="a"/><sheet name="Other" sheetId="2" r:id="b"/></sheets></workbook>"#,
        u8::from(is_1904)
    );
    let styles = r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;
    let sheets = link("a", "worksheet", "worksheets/a.xml") + &link("b", "worksheet", "worksheets/b.xml");
    let parts = [
        ("_rels/.rels", links(link("w", "officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", workbook_xml),
        ("xl/_rels/workbook.xml.rels", links(sheets)),
        ("xl/styles.xml", styles.to_owned()),
        ("xl/worksheets/a.xml", first_sheet),
        ("xl/worksheets/b.xml", build_sheet_xml(&[&["id"], &["x"]], "")),
    ];
    build_zip(parts.iter().map(|(name, text)| (*name, text.as_str())))
}

fn write_as_csv(schema: &str, output: Output, body: &[u8]) -> String {
    let options = ValidationOptions {
        output,
        output_formats: [Some(RowFormat::Converted(OutputFormat::Csv)); 2],
        ..ValidationOptions::default()
    };
    String::from_utf8(get_output(schema, &options, body)).unwrap()
}

#[test]
fn typed_cells_ignore_separators_and_patterns() {
    let schema = "
strict_json: true
csv: {decimal_mark: ',', group_mark: '.', encoding: utf-16le, delimiter: ';'}
columns:
  - {name: price, type: decimal, precision: 9, scale: 3}
  - {name: at, type: timestamp, format: dd/MM/yyyy}
  - {name: '2024', type: string}
";
    let rows: &[&[&str]] = &[
        &["price", "at", "><v>2024</v>"],
        &["><v>0.30000000000000004</v>", r#"s="1"><v>45000.333333333336</v>"#, "><v>7</v>"],
        &["><v>1.234</v>", "01/02/2023", r#"t="b"><v>1</v>"#],
        &["1.234", "", " a,\nb"],
    ];
    for (is_1904, day) in [(false, "2023-03-15"), (true, "2027-03-16")] {
        assert_eq!(
            write_as_csv(schema, Output::Accepted, &build_simple_workbook(is_1904, rows))
                .replace("0.300", "0.3")
                .replace(".000", ""),
            format!(
                "price,at,2024\n0.3,{day}T08:00:00,7\n1.234,2023-02-01T00:00:00,true\n1234,,\" a,\nb\"\n"
            )
        );
    }
}

#[test]
fn invalid_cells_reject_their_worksheet_row() {
    let body = build_simple_workbook(
        false,
        &[
            &["Parts"],
            &[],
            &["id", "part"],
            &["><f>1+1</f><v>2</v>", "a\nb"],
            &["1", r#"t="e"><v>#N/A</v>"#],
            &[],
            &["1", "><f>A1</f><v></v>"],
            &["1", r#"t="str"><f>""</f><v></v>"#],
            &["><v>1</v>", "a", "b"],
            &["Total"],
        ],
    );
    build_batch(PARTS_SCHEMA, &body)
        .with_read_option("skip_footer", "1")
        .assert_row_results(&["ok", "wrong_type", "wrong_type", "ok", "wrong_cell_count"])
        .assert_rejected_lines(&[5, 7, 9])
        .assert_field("/input/header_line", 3)
        .assert_field("/input/sheet", "Rows")
        .assert_contains("no saved value");
    let rejected = write_as_csv(PARTS_SCHEMA, Output::Rejected, &body);
    assert!(
        rejected.starts_with("id,part,errorCode,errorMessage,errorLine\n1,#N/A,wrong_type,"),
        "{rejected}"
    );
    assert!(rejected.contains("\n\"1,a,b\",,wrong_cell_count,"), "{rejected}");
}

#[test]
fn a_long_id_is_read_exactly_or_rejected() {
    let rows: &[&[&str]] = &[
        &["id"],
        &["><v>999999999999999</v>"],
        &["><v>1234567890123456</v>"],
        &["><v>1234567890123450</v>"],
        &["><v>9007199254740993</v>"],
    ];
    let body = build_simple_workbook(false, rows);
    for type_name in ["int64", "string"] {
        let schema = format!("columns: [{{name: id, type: {type_name}}}]");
        assert_eq!(write_as_csv(&schema, Output::Accepted, &body), "id\n999999999999999\n1234567890123456\n");
        build_batch(&schema, write_as_csv(&schema, Output::Rejected, &body))
            .assert_row_results(&["wrong_type"; 2]);
    }
}

#[test]
fn error_cell_in_an_ignored_column_is_accepted() {
    let rows: &[&[&str]] = &[&["id", "lookup"], &["1", r#"t="e"><v>#N/A</v>"#], &["2", "><f>A1</f><v></v>"]];
    build_batch(&format!("{PARTS_SCHEMA}extra_columns: ignore"), build_simple_workbook(false, rows))
        .assert_row_results(&["ok"; 2]);
    build_batch(&format!("{PARTS_SCHEMA}extra_columns: keep"), build_simple_workbook(false, rows))
        .assert_row_results(&["wrong_type"; 2]);
}

#[test]
fn errors_name_their_cause() {
    let body = build_simple_workbook(false, &[&["id"], &[&"1".repeat(50_000)]]);
    let test_batch = || build_batch(PARTS_SCHEMA, &body);
    test_batch()
        .with_read_option("sheet", "other")
        .assert_row_results(&["wrong_type"])
        .assert_field("/input/sheet", "Other");
    test_batch()
        .with_read_option("sheet", "May")
        .assert_error(ErrorCode::InvalidParameter, r#""Rows", "Other""#);
    test_batch()
        .with_limits(|limits| limits.max_body_bytes = 20_000)
        .assert_error(ErrorCode::LimitExceeded, "workbook");
    test_batch()
        .with_options(|options| {
            (options.output, options.output_formats[0]) = (Output::Accepted, Some(RowFormat::Original))
        })
        .assert_error(ErrorCode::InvalidParameter, "as=original");
    build_batch(PARTS_SCHEMA, &body[..body.len() / 2])
        .assert_error(ErrorCode::MalformedBody, "corrupt or truncated");
    build_batch(UNMATCHED_SCHEMA, build_simple_workbook(false, &[]))
        .assert_error(ErrorCode::EmptyBody, "Rows");
    build_batch(PARTS_SCHEMA, build_simple_workbook(false, &[&["><v>1</v>"], &["id"]]))
        .assert_error(ErrorCode::HeaderMismatch, "valid row");
}

#[test]
fn header_rows_are_joined() {
    let schema = "columns: [{name: id, type: int32}, {name: net price, type: int32, required: true}]";
    let sheet = build_simple_workbook(false, &[&["Title"], &["id", "net"], &["", "price"], &["1", "x"]]);
    for body in [&b"Title\nid,net\n,price\n1,x\n"[..], &sheet] {
        build_batch(schema, body)
            .with_read_option("header_rows", "2")
            .assert_row_results(&["wrong_type"])
            .assert_rejected_lines(&[4]);
    }
    let reimported = "id,net price,errorCode,errorMessage,errorLine\n1,2,a,b,4\n";
    build_batch(schema, reimported).with_read_option("header_rows", "2").assert_row_results(&["ok"]);
}

#[test]
fn a_merged_header_cell_names_each_column_under_it() {
    let schema = "
extra_columns: reject
columns: [{name: id, type: int32}, {name: 2024 price net, type: int32}, {name: 2024 price tax, type: int32}]
";
    let rows: &[&[&str]] = &[
        &["Title"],
        &["id", "><v>2024</v>"],
        &["", "price"],
        &["", "net", "tax"],
        &["1", "2", "x"],
        &["3", "4"],
    ];
    let body = build_package(false, build_sheet_xml(rows, "A1:F1 A2:A4 B2:D2 B3:C3 B6:C6"));
    build_batch(schema, body)
        .with_read_option("header_rows", "3")
        .assert_row_results(&["wrong_type", "ok"])
        .assert_contains("2024 price tax")
        .assert_rejected_lines(&[5]);
}

#[test]
fn numbers_have_at_most_fifteen_digits() {
    for (saved, read) in [
        ("-0", "0"),
        ("-0.05", "-0.05"),
        ("1714.49", "1714.49"),
        ("545.07000000000005", "545.07"),
        ("1.0000000000000002", "1"),
        ("123456789012.34567", "123456789012.346"),
        ("1E-7", "0.0000001"),
        ("1E15", "1E+15"),
    ] {
        let body = build_simple_workbook(false, &[&["text"], &[&format!("><v>{saved}</v>")]]);
        assert_eq!(
            write_as_csv("columns: [{name: text, type: any}]", Output::Accepted, &body),
            format!("text\n{read}\n")
        );
    }
}

#[test]
fn a_long_sheet_keeps_its_row_numbers() {
    let mut rows: Vec<&[&str]> = vec![&["><v>1234567</v>", "sprocket"]; 5000];
    (rows[0], rows[4998]) = (&["id", "part"], &["x"]);
    build_batch(PARTS_SCHEMA, build_simple_workbook(false, &rows))
        .run_validation()
        .assert_field("/summary/rows", 4999)
        .assert_rejected_lines(&[4999]);
}

#[test]
fn a_sheet_must_match_its_checksum_and_its_size() {
    let complete = build_simple_workbook(false, &[&["id"], &[&"1".repeat(200_000)]]);
    // The index entry ends with the name; its checksum and size lie 30 and 22 bytes before that.
    let name = complete.windows(19).rposition(|name| name == b"xl/worksheets/a.xml").unwrap();
    for index in [name - 30, name - 20] {
        let mut body = complete.clone();
        body[index] ^= 3;
        build_batch(PARTS_SCHEMA, body).assert_error(ErrorCode::MalformedBody, "corrupt");
    }
    build_batch(PARTS_SCHEMA, complete)
        .with_limits(|limits| limits.max_row_bytes = 1000)
        .assert_error(ErrorCode::LimitExceeded, "max_row_bytes");
}

#[test]
fn header_mismatch_lists_the_other_sheets() {
    build_batch(UNMATCHED_SCHEMA, build_simple_workbook(false, &[&["Read me"]]))
        .assert_error(ErrorCode::HeaderMismatch, r#"`sheet` selects one of "Rows", "Other""#);
}

fn build_workbook(header: &[&str], fill_sheet: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, header.iter().copied()).unwrap();
    fill_sheet(sheet);
    workbook.save_to_buffer().unwrap()
}

/// A table of two rows and a totals row, followed by `extra_cells`.
fn build_totals_workbook(extra_cells: &[(u32, u16, &str)]) -> Vec<u8> {
    build_workbook(&[], |sheet| {
        let columns = [
            TableColumn::new().set_header("part").set_total_label("Sum"),
            TableColumn::new().set_header("id").set_total_function(TableFunction::Sum),
        ];
        sheet.write_column(1, 0, ["cog", "nut"]).unwrap().write_column(1, 1, [1, 2]).unwrap();
        sheet.add_table(0, 0, 3, 1, &Table::new().set_columns(&columns).set_total_row(true)).unwrap();
        sheet.set_formula_result(3, 1, "3");
        for &(row, column, text) in extra_cells {
            sheet.write(row, column, text).unwrap();
        }
    })
}

#[test]
fn a_declared_totals_row_is_skipped() {
    let body = build_totals_workbook(&[]);
    build_batch(PARTS_SCHEMA, &body)
        .assert_row_results(&["ok"; 2])
        .assert_field("/input/skipped_lines", 1)
        .assert_contains("line 4 was skipped");
    build_batch(PARTS_SCHEMA, &body)
        .with_read_option("skip_footer", "1")
        .assert_row_results(&["ok"; 2])
        .assert_field("/input/skipped_lines", 1);
    build_batch(PARTS_SCHEMA, &body)
        .with_read_option("skip_empty_rows", "false")
        .assert_row_results(&["ok"; 2]);
    let with_row_below = build_totals_workbook(&[(4, 0, "bolt"), (4, 1, "x")]);
    build_batch(PARTS_SCHEMA, with_row_below)
        .assert_row_results(&["ok", "ok", "wrong_type"])
        .assert_rejected_lines(&[5]);
    build_batch(PARTS_SCHEMA, build_totals_workbook(&[(3, 2, "note")])).assert_row_results(&[
        "ok",
        "ok",
        "wrong_cell_count",
    ]);
}

#[test]
fn zero_padding_is_kept_in_text_columns_only() {
    let body = build_workbook(&["zip", "count", "extra"], |sheet| {
        let format = CellFormat::new().set_num_format("00000");
        sheet.write_row_with_format(1, 0, [2134; 3], &format).unwrap();
        sheet.write_row(2, 0, [2134; 3]).unwrap();
        sheet.write_formula_with_format(3, 0, Formula::new("3+4").set_result("7"), &format).unwrap();
    });
    let schema = "{extra_columns: keep, columns: [{name: zip, type: string}, {name: count, type: int32}]}";
    assert_eq!(
        write_as_csv(schema, Output::Accepted, &body),
        "zip,count,extra\n02134,2134,02134\n2134,2134,2134\n00007,,\n"
    );
}

#[test]
fn a_number_with_an_unquoted_unit_is_not_a_date() {
    let body = build_workbook(&["weight", "day"], |sheet| {
        for (row, code) in (1..).zip(["0.00 kg", "0 mm", "#,##0.0 EUR"]) {
            sheet.write_with_format(row, 0, 72.5, &CellFormat::new().set_num_format(code)).unwrap();
            sheet
                .write_with_format(row, 1, 45000, &CellFormat::new().set_num_format("yyyy-mm-dd 00:00"))
                .unwrap();
        }
    });
    let schema = "columns: [{name: weight, type: decimal}, {name: day, type: date}]";
    assert_eq!(
        write_as_csv(schema, Output::Accepted, &body),
        format!("weight,day\n{}", "72.5,2023-03-15\n".repeat(3))
    );
}

#[test]
fn an_uncalculated_formula_is_rejected() {
    let body = build_workbook(&["id", "part"], |sheet| {
        sheet.write_formula(1, 0, "1+1").unwrap();
        sheet.write_formula(2, 0, Formula::new("1+1").set_result("2")).unwrap();
        sheet.write_array_formula(3, 0, 4, 0, "{=A2:A3}").unwrap();
        sheet.write(5, 0, 0).unwrap();
    });
    build_batch(PARTS_SCHEMA, body)
        .assert_row_results(&["wrong_type", "ok", "wrong_type", "wrong_type", "ok"])
        .assert_contains("no saved value");
    // Without `fullCalcOnLoad`, 0 is a calculated result.
    build_batch(PARTS_SCHEMA, build_simple_workbook(false, &[&["id"], &["><f>1-1</f><v>0</v>"]]))
        .assert_row_results(&["ok"]);
}

#[test]
fn a_cell_of_many_text_runs_is_limited_before_it_is_buffered() {
    let runs: String = (0..40_000_u64).map(|index| format!("<r><t>{:x}</t></r>", index.pow(3))).collect();
    let body = build_simple_workbook(false, &[&["part"], &[&format!(r#"t="inlineStr"><is>{runs}</is>"#)]]);
    let schema = "columns: [{name: part, type: string}]";
    build_batch(schema, &body).assert_row_results(&["ok"]);
    build_batch(schema, &body)
        .with_limits(|limits| limits.max_row_bytes = 100_000)
        .assert_error(ErrorCode::LimitExceeded, "a text in the workbook");
}
