//! Validation and inference in one process.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rowgate_engine::{
    DatasetOptions, DatasetReport, Error, ExecutionContext, FileInfo, FileSet, InferenceRequest, Report,
    ReportFormat, RowFile, RowFileKind, SpoolReader, WithholdingReason, map_temp_file_error,
    validate_dataset, validate_files, validate_rows,
};
use serde_json::json;

use crate::definition::Definition;
use crate::options::{JobOptions, OptionPairs};
use crate::runtime::run_job;
use crate::source::Source;

/// A source, its file name, the table that it belongs to, and whether it was found in a directory.
type NamedSource<T> = (T, Option<String>, Option<String>, bool);
/// The summary as JSON, whether the accepted rows are withheld, the report as JSON, and the row files by the
/// names that they have in the zip of `output=split`.
type Outcome<T> = (String, bool, T, Vec<(String, ByteChunks)>);

/// An iterator over the content of a row file.
#[pyclass(frozen, module = "rowgate._native")]
pub struct ByteChunks(Mutex<SpoolReader>);

#[pymethods]
impl ByteChunks {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let chunk = self.0.lock().unwrap_or_else(PoisonError::into_inner).next().transpose()?;
        Ok(chunk.map(|bytes| PyBytes::new(py, &bytes)))
    }
}

impl From<RowFile> for ByteChunks {
    fn from(file: RowFile) -> Self {
        Self(Mutex::new(file.bytes))
    }
}

/// Validates `sources` as one batch, or as the tables of a dataset.
#[pyfunction]
pub fn validate_sources<'py>(
    py: Python<'py>,
    definition: &Bound<'py, Definition>,
    sources: Vec<NamedSource<Bound<'py, PyAny>>>,
    options: OptionPairs,
) -> PyResult<Outcome<Bound<'py, PyBytes>>> {
    let JobOptions { validation, limits, .. } = JobOptions::parse(&options)?;
    let mut named_sources = Vec::new();
    for (object, name, table_name, is_directory_entry) in sources {
        named_sources.push((Source::from_object(&object)?, name, table_name, is_directory_entry));
    }
    let (schema, dataset) = (definition.get().schema.clone(), Arc::clone(&definition.get().dataset));
    let (summary, is_withheld, report, files) = run_job(py, limits, move |context| {
        let Some(schema) = schema else {
            let options = DatasetOptions { validation, ..DatasetOptions::default() };
            let files = build_file_set(context, named_sources)?;
            return serialize_dataset_report(validate_dataset(context, &dataset, &options, files)?);
        };
        if let [(source, _, _, false)] = &named_sources[..] {
            return serialize_report(validate_rows(context, &schema, &validation, source.open_input()?)?);
        }
        serialize_report(validate_files(
            context,
            &schema,
            &validation,
            build_file_set(context, named_sources)?,
        )?)
    })?;
    Ok((summary, is_withheld, PyBytes::new(py, &report), files))
}

fn build_file_set(context: &ExecutionContext, sources: Vec<NamedSource<Source>>) -> Result<FileSet, Error> {
    let mut files = FileSet::new(context);
    for (source, name, field_name, is_directory_entry) in sources {
        source.add_to_set(
            &mut files,
            FileInfo { name, field_name, ..FileInfo::default() },
            is_directory_entry,
        )?;
    }
    Ok(files)
}

fn serialize_report(mut report: Report) -> Result<Outcome<Vec<u8>>, Error> {
    let is_withheld = report.get_withholding_reason() == Some(WithholdingReason::FailedGate);
    let (summary, row_files) = (json!(report.summary).to_string(), report.take_files());
    let mut files = Vec::new();
    for (stem, file) in [("accepted", row_files.accepted), ("rejected", row_files.rejected)] {
        files.extend(file.map(|file| (format!("{stem}.{}", file.format.name()), ByteChunks::from(file))));
    }
    Ok((summary, is_withheld, concatenate_chunks(report.into_chunks(None, ReportFormat::Json))?, files))
}

fn serialize_dataset_report(mut report: DatasetReport) -> Result<Outcome<Vec<u8>>, Error> {
    let is_withheld = report.get_withholding_reason() == Some(WithholdingReason::FailedGate);
    let mut files = Vec::new();
    for (directory, kind) in [("accepted", RowFileKind::Accepted), ("rejected", RowFileKind::Rejected)] {
        for (name, file) in report.take_files(kind) {
            files.push((format!("{directory}/{name}"), ByteChunks::from(file)));
        }
    }
    let summary = json!(report.summary).to_string();
    Ok((summary, is_withheld, concatenate_chunks(report.into_chunks(None))?, files))
}

pub fn concatenate_chunks(chunks: impl Iterator<Item = io::Result<Vec<u8>>>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    for chunk in chunks {
        bytes.append(&mut chunk.map_err(map_temp_file_error)?);
    }
    Ok(bytes)
}

/// Returns the inferred schema as YAML.
#[pyfunction]
pub fn infer_schema(py: Python<'_>, source: &Bound<'_, PyAny>, options: OptionPairs) -> PyResult<String> {
    let JobOptions { validation, inference, limits } = JobOptions::parse(&options)?;
    let request =
        InferenceRequest { format: validation.format, read: validation.read_options, options: inference };
    let source = Source::from_object(source)?;
    run_job(py, limits, move |context| {
        let schema = rowgate_engine::infer_schema(context, &request, source.open_input()?)?.schema;
        Ok(rowgate_core::yaml::to_string(&schema))
    })
}
