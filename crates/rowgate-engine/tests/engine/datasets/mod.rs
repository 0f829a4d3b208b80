//! Datasets, and batches of several files.

mod differential;
mod files;
mod foreign_keys;
mod outputs;

use std::io::{Cursor, Read};
use std::sync::Arc;

use rowgate_core::schema::Dataset;
use rowgate_engine::{
    DatasetOptions, DatasetReport, Error, ExecutionContext, FileInfo, FileSet, Limits, parse_document,
    validate_dataset,
};
use serde_json::Value;

const SHOP_DATASET: &str = "
tables:
  - name: lines
    schema:
      columns: [{name: order_id, type: int32}, {name: number, type: int32}, {name: quantity, type: int32}]
      primary_key: [order_id, number]
    foreign_keys: [{columns: [order_id], references: {table: orders}, reject_parent: true}]
  - name: orders
    files: orders_part*
    schema:
      columns: [{name: id, type: int64}, {name: customer, type: string}, {name: amount, type: decimal}]
      primary_key: [id]
    foreign_keys: [{columns: [customer], references: {table: customers, columns: [code]}}]
  - name: customers
    schema: {columns: [{name: code, type: string}, {name: age, type: int32}], primary_key: [code]}
";

/// Order 2 has an invalid line, order 3 a rejected customer, and order 4 an unknown one.
const SHOP_FILES: [(&str, &str); 4] = [
    ("customers.csv", "code,age\nann,30\nbob,x\n"),
    ("orders_part10.csv", "amount;id;customer\n3;3;bob\n4;4;eve\n5;1;ann\n6;6;\n"),
    ("orders_part2.csv", "id,customer,amount\n1,ann,1\n2,ann,2\n"),
    ("lines.csv", "order_id,number,quantity\n1,1,1\n2,1,1\n2,2,x\n3,1,1\n9,1,1\n"),
];

/// The list `known` has the values 7 and 8.
fn compile_dataset(document: &str) -> Arc<Dataset> {
    let dataset = Dataset::compile(&parse_document(document.as_bytes()).unwrap(), &|_| None).unwrap();
    Arc::new(dataset.with_lists(&|_| Some((1, Arc::new(vec!["7".to_owned(), "8".to_owned()])))).unwrap())
}

/// An empty name stands for a file without one.
fn build_file_set(
    context: &ExecutionContext,
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
) -> Result<FileSet, Error> {
    let mut file_set = FileSet::new(context);
    for (name, bytes) in files {
        let name = Some(name.as_ref().to_owned()).filter(|name| !name.is_empty());
        file_set.add_stream(FileInfo { name, ..FileInfo::default() }, bytes.as_ref())?;
    }
    Ok(file_set)
}

fn try_validate_load(
    document: &str,
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    options: &DatasetOptions,
    limits: Limits,
) -> Result<DatasetReport, Error> {
    let context = ExecutionContext::default().with_limits(limits);
    validate_dataset(&context, &compile_dataset(document), options, build_file_set(&context, files)?)
}

#[track_caller]
fn validate_load(document: &str, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Value {
    parse_report(try_validate_load(document, files, &DatasetOptions::default(), Limits::default()).unwrap())
}

fn parse_report(report: DatasetReport) -> Value {
    serde_json::from_slice(&Vec::from_iter(report.into_chunks(None).flat_map(Result::unwrap))).unwrap()
}

/// Returns the results of all files of the table at `index`, as [`rowgate_testing::collect_row_results`] does.
fn collect_table_results(report: &Value, index: usize) -> Vec<String> {
    report["tables"][index]["files"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(rowgate_testing::collect_row_results)
        .collect()
}

fn read_zip_entries(bytes: &[u8]) -> Vec<(String, String)> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let entry_count = archive.len();
    let read_entry = |index| {
        let (mut entry, mut text) = (archive.by_index(index).unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        (String::from_utf8_lossy(entry.name_raw()).into_owned(), text)
    };
    (0..entry_count).map(read_entry).collect()
}
