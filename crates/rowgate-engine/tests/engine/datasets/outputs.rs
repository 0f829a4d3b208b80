//! The row files of a load, and sending its rejected rows back.

use rowgate_engine::{ErrorCode, Output, RowFormat, ValidationOptions};

use super::*;

fn get_load_output(
    document: &str,
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    output: Output,
    as_workbook: bool,
) -> Vec<u8> {
    let validation = ValidationOptions { output, ..ValidationOptions::default() };
    let options = DatasetOptions { validation, as_workbook: [as_workbook; 2] };
    let report = try_validate_load(document, files, &options, Limits::default()).unwrap();
    report.into_output_body(None).chunks.flat_map(Result::unwrap).collect()
}

#[test]
fn the_split_archive_has_one_file_of_each_kind_for_a_table() {
    let entries = read_zip_entries(&get_load_output(SHOP_DATASET, &SHOP_FILES, Output::Split, false));
    let names = Vec::from_iter(entries.iter().map(|entry| &*entry.0)).join(" ");
    assert_eq!(
        names,
        "accepted/customers.csv accepted/orders.csv accepted/lines.csv \
         rejected/customers.csv rejected/orders.csv rejected/lines.csv report.json"
    );
    assert_eq!(entries[1].1, "id,customer,amount\n1,ann,1\n6,,6\n");
    assert_eq!(entries[2].1, "order_id,number,quantity\n1,1,1\n");
    let rejected_orders = Vec::from_iter(entries[4].1.lines());
    assert_eq!(rejected_orders[0], "id,customer,amount,errorCode,errorMessage,errorLine");
    assert!(rejected_orders[1].starts_with("2,ann,2,child_rejected,"), "{rejected_orders:?}");
    assert!(
        rejected_orders[3].starts_with("4,eve,4,foreign_key,")
            && rejected_orders[3].contains("[file orders_part10.csv]")
    );
    assert_eq!(
        serde_json::from_str::<Value>(&entries[6].1).unwrap(),
        validate_load(SHOP_DATASET, &SHOP_FILES)
    );
}

#[test]
fn extra_columns_of_several_files_are_merged_by_name() {
    let document =
        "tables: [{name: a, files: '*', schema: {columns: [{name: id, type: int32}], extra_columns: keep}}]";
    let files = [
        ("1.csv", "id,x\n1,a\nq,b\n"),
        ("2.csv", "y,x,id\nc,d,2\ne,f,r\n"),
        ("3.json", r#"[{"id": 3, "y": "g"}]"#),
    ];
    let entries = read_zip_entries(&get_load_output(document, &files, Output::Split, false));
    assert_eq!(entries[0].1, "id,x,y\n1,a,\n2,d,c\n3,,g\n");
    assert!(
        entries[1].1.starts_with("id,x,y,errorCode") && entries[1].1.contains("\nr,f,e,wrong_type"),
        "{entries:?}"
    );

    let output_formats = [Some(RowFormat::Original); 2];
    let validation =
        ValidationOptions { output: Output::Accepted, output_formats, ..ValidationOptions::default() };
    let options = DatasetOptions { validation, ..DatasetOptions::default() };
    let error = try_validate_load(document, &files, &options, Limits::default()).unwrap_err();
    assert_eq!(error.get_code(), ErrorCode::InvalidParameter);
}

#[test]
fn corrected_rows_are_accepted_without_the_parents_that_were_loaded() {
    let entries = read_zip_entries(&get_load_output(SHOP_DATASET, &SHOP_FILES, Output::Rejected, false));
    let correct_file = |(name, text): &(String, String)| {
        (name.clone(), text.replace("\nbob,x", "\nbob,4").replace("\n2,2,x", "\n2,2,1"))
    };
    let corrected = Vec::from_iter(entries.iter().map(correct_file));
    let report = validate_load(SHOP_DATASET, &corrected);
    assert_eq!(collect_table_results(&report, 1), ["ok", "ok", "foreign_key", "duplicate"]);
    assert_eq!(collect_table_results(&report, 0), ["ok", "ok", "ok", "foreign_key"]);

    let changed = corrected.iter().map(|(name, text)| (name, text.replace("\n2,ann,", "\n2,zoe,")));
    assert_eq!(
        collect_table_results(&validate_load(SHOP_DATASET, &Vec::from_iter(changed)), 1)[0],
        "foreign_key"
    );
}

#[test]
fn the_reject_workbook_can_be_sent_back() {
    let document = format!("{SHOP_DATASET}checks: [{{name: total, check: 'SUM(orders.amount) = 21'}}]");
    let mut workbook = get_load_output(&document, &SHOP_FILES, Output::Rejected, true);
    for name in ["", "orders.xlsx"] {
        let report = validate_load(&document, &[(name, &workbook)]);
        assert_eq!(report["tables"][1]["files"][0]["name"], "orders");
        assert_eq!(
            collect_table_results(&report, 1),
            ["child_rejected", "parent_rejected", "foreign_key", "duplicate"]
        );
        assert_eq!(
            collect_table_results(&report, 0),
            ["parent_rejected", "wrong_type", "parent_rejected", "foreign_key"]
        );
        assert!(report["notices"][0].as_str().unwrap().contains("checks were skipped"));
        workbook = get_load_output(&document, &[(name, &workbook)], Output::Rejected, true);
    }
}

#[test]
fn a_blank_sheet_is_skipped() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().set_name("A").unwrap().write_column(0, 0, ["id", "1"]).unwrap();
    workbook.add_worksheet();
    let document = "tables: [{name: a, schema: {columns: [{name: id, type: int32}]}}]";
    let report = validate_load(document, &[("book.xlsx", workbook.save_to_buffer().unwrap())]);
    assert_eq!(collect_table_results(&report, 0), ["ok"]);
}

#[test]
fn a_failed_gate_of_one_table_withholds_all_and_marks_no_parent_as_loaded() {
    let document =
        SHOP_DATASET.replace("primary_key: [code]", "primary_key: [code], gates: {max_rejected: 0}");
    let report: Value =
        serde_json::from_slice(&get_load_output(&document, &SHOP_FILES, Output::Split, false)).unwrap();
    assert_eq!(report["summary"]["passed"], false);
    let has_tag = |document: &str| {
        read_zip_entries(&get_load_output(document, &SHOP_FILES, Output::Rejected, false))[1]
            .1
            .contains("[parent ")
    };
    assert!(has_tag(SHOP_DATASET) && !has_tag(&document));
}

const FILLED_COLUMNS_DATASET: &str = "
tables:
  - name: a
    files: '*'
    schema:
      columns:
        - {name: id, type: int32, required: true, absent_is_null: false}
        - {name: code, type: string}
        - {name: created, type: date, required: true, absent_is_null: false}
        - {name: amount, type: int32}
";

#[test]
fn accepted_rows_omit_an_absent_column_that_cannot_be_null() {
    let get_accepted_text = |document: &str, files: &[(&str, &str)]| {
        read_zip_entries(&get_load_output(document, files, Output::Split, false)).remove(0).1
    };
    let files = [("1.csv", "amount,code\n1,x\n"), ("2.csv", "code,note\ny,n\n")];
    let ignoring_document = format!("{FILLED_COLUMNS_DATASET}      extra_columns: ignore");
    assert_eq!(get_accepted_text(&ignoring_document, &files), "code,amount\nx,1\ny,\n");
    let keeping_document = format!("{FILLED_COLUMNS_DATASET}      extra_columns: keep");
    assert_eq!(get_accepted_text(&keeping_document, &files), "code,amount,note\nx,1,\ny,,n\n");
    let json = get_accepted_text(FILLED_COLUMNS_DATASET, &[("1.json", r#"[{"id": 1}, {"code": "x"}]"#)]);
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap(),
        serde_json::json!([{"id": 1, "code": null, "amount": null}, {"code": "x", "amount": null}])
    );
}

#[test]
fn a_column_that_cannot_be_null_must_be_in_all_files_or_none() {
    let validation = ValidationOptions { output: Output::Split, ..ValidationOptions::default() };
    let options = DatasetOptions { validation, ..DatasetOptions::default() };
    let files = [("1.csv", "code,amount\nx,1\n"), ("2.csv", "id,code\n1,y\n")];
    let error = try_validate_load(FILLED_COLUMNS_DATASET, &files, &options, Limits::default()).err().unwrap();
    assert!(error.to_string().contains("only some files"), "{error}");
}
