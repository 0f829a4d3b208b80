//! Converts the row results of a serialized report, from this process or from a server, to Arrow arrays.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use arrow_array::builder::BooleanBufferBuilder;
use arrow_array::builder::{LargeStringBuilder, UInt64Builder};
use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use pyo3::prelude::*;
use pyo3_arrow::PyRecordBatch;
use rowgate_engine::Error;
use serde::Deserialize;

use crate::error::{create_internal_error, to_exception};

/// A report, a table of a dataset's report, or a file of that table.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ReportSection<'a> {
    name: String,
    summary: Summary,
    #[serde(borrow)]
    results: Vec<RowResult<'a>>,
    #[serde(borrow)]
    files: Vec<ReportSection<'a>>,
    #[serde(borrow)]
    tables: Vec<ReportSection<'a>>,
}

#[derive(Default, Deserialize)]
struct Summary {
    rows: usize,
}

#[derive(Deserialize)]
struct RowResult<'a> {
    row: usize,
    #[serde(default, borrow)]
    errors: Vec<RowFinding<'a>>,
}

#[derive(Deserialize)]
struct RowFinding<'a> {
    code: &'a str,
    column: Option<String>,
    rule: Option<String>,
    path: Option<String>,
    #[serde(borrow)]
    message: Cow<'a, str>,
}

/// Returns for each table its name, a batch with `is_accepted` for each row, and a batch with `index`,
/// `errorCode` and `errorMessage` for each rejected row. A schema's report has one table, with an empty name.
#[pyfunction]
pub fn read_rejections(
    py: Python<'_>,
    report: &[u8],
) -> PyResult<Vec<(String, PyRecordBatch, PyRecordBatch)>> {
    py.detach(|| -> Result<Vec<_>, Error> {
        let report: ReportSection<'_> = serde_json::from_slice(report).map_err(create_internal_error)?;
        let tables = if report.tables.is_empty() { vec![report] } else { report.tables };
        tables.into_iter().map(convert_table).collect()
    })
    .map_err(to_exception)
}

fn convert_table(table: ReportSection<'_>) -> Result<(String, PyRecordBatch, PyRecordBatch), Error> {
    let row_count = table.summary.rows;
    let mut is_accepted = BooleanBufferBuilder::new(row_count);
    is_accepted.append_n(row_count, true);
    let (mut indexes, mut codes, mut messages) =
        (UInt64Builder::new(), LargeStringBuilder::new(), LargeStringBuilder::new());
    let results = table.results.iter().chain(table.files.iter().flat_map(|file| &file.results));
    for RowResult { row, errors } in results.filter(|result| !result.errors.is_empty()) {
        if !(1..=row_count).contains(row) {
            return Err(create_internal_error(format!("the report lists row {row} of {row_count}")));
        }
        is_accepted.set_bit(row - 1, false);
        indexes.append_value(*row as u64 - 1);
        for (index, error) in errors.iter().enumerate() {
            let (code_separator, separator) = if index == 0 { ("", "") } else { (";", "; ") };
            // Writing to a builder cannot fail.
            _ = write!(codes, "{code_separator}{}", error.code);
            _ = messages.write_str(separator);
            for subject in [&error.column, &error.rule, &error.path].into_iter().flatten() {
                _ = write!(messages, "{subject}: ");
            }
            _ = messages.write_str(&error.message);
        }
        codes.append_value("");
        messages.append_value("");
    }
    let mask: ArrayRef = Arc::new(BooleanArray::new(is_accepted.finish(), None));
    let errors: [(&str, ArrayRef); 3] = [
        ("index", Arc::new(indexes.finish())),
        ("errorCode", Arc::new(codes.finish())),
        ("errorMessage", Arc::new(messages.finish())),
    ];
    Ok((table.name, build_batch([("is_accepted", mask)])?, build_batch(errors)?))
}

pub fn build_batch<Name: AsRef<str>>(
    columns: impl IntoIterator<Item = (Name, ArrayRef)>,
) -> Result<PyRecordBatch, Error> {
    RecordBatch::try_from_iter(columns).map(PyRecordBatch::new).map_err(create_internal_error)
}
