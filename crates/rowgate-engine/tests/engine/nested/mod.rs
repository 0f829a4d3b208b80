//! `struct`, `list` and `map` columns.

mod fast_path;
mod paths;
mod schemas;
mod values;

use rowgate_engine::{Output, OutputFormat, RowFormat, ValidationOptions};
use rowgate_testing::get_output;
use serde_json::Value as Json;

const ORDER_SCHEMA: &str = "
columns:
  - {name: id, type: int32}
  - name: customer
    type: struct
    fields: [{name: email, type: string, format: email, required: true}, {name: age, type: int8}]
  - name: lines
    type: list
    max_items: 3
    items:
      type: struct
      fields: [{name: qty, type: int32, min: 1}, {name: day, type: date, format: dd.MM.yyyy}]
  - {name: labels, type: map, values: {type: string, max_length: 3}}
";

/// Returns `path code` for each error and warning of each row, joined by commas.
fn list_findings(report: &Json) -> Vec<String> {
    let format_row = |result: &Json| {
        let findings = ["errors", "warnings"].into_iter().filter_map(|key| result[key].as_array()).flatten();
        let format_finding = |finding: &Json| {
            format!("{} {}", finding["path"].as_str().unwrap_or("-"), finding["code"].as_str().unwrap())
        };
        findings.map(format_finding).collect::<Vec<_>>().join(", ")
    };
    report["results"].as_array().unwrap().iter().map(format_row).collect()
}

fn write_rows(schema: &str, output: Output, format: OutputFormat, body: impl AsRef<[u8]>) -> Vec<u8> {
    let output_formats = [Some(RowFormat::Converted(format)); 2];
    get_output(schema, &ValidationOptions { output, output_formats, ..ValidationOptions::default() }, body)
}

fn write_accepted_text(schema: &str, format: OutputFormat, body: &str) -> String {
    String::from_utf8(write_rows(schema, Output::Accepted, format, body)).unwrap()
}
