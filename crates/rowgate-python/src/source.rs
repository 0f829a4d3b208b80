//! The inputs of a job: Arrow batches that Python owns, or local files.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3_arrow::PyRecordBatchReader;
use rowgate_engine::{Error, ErrorCode, FileInfo, FileSet, Input};

use crate::error::{create_error, to_exception};

pub enum Source {
    /// The batches share the buffers of the Python object.
    Batches(SchemaRef, Vec<RecordBatch>),
    Path(PathBuf),
}

impl Source {
    /// `object` is a path as a `str`, or has `__arrow_c_stream__`.
    pub fn from_object(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            return Ok(Self::Path(object.extract()?));
        }
        let reader = object.extract::<PyRecordBatchReader>()?.into_reader()?;
        let schema = reader.schema();
        let batches = reader.collect::<Result<Vec<_>, _>>().map_err(|cause| {
            to_exception(create_error(
                ErrorCode::MalformedBody,
                format!("can't read the Arrow stream: {cause}"),
            ))
        })?;
        Ok(Self::Batches(schema, batches))
    }

    pub fn open_input(&self) -> Result<Input<'static>, Error> {
        match self {
            Self::Batches(schema, batches) => Ok(open_batches(schema, batches)),
            Self::Path(path) => Ok(Input::from_file(open_file(path)?, |_| ())),
        }
    }

    /// With `is_directory_entry`, a hidden file or a README is skipped.
    pub fn add_to_set(
        self,
        files: &mut FileSet,
        info: FileInfo,
        is_directory_entry: bool,
    ) -> Result<(), Error> {
        let open = move || self.open_input();
        if is_directory_entry {
            files.add_directory_entry(&info.name.unwrap_or_default(), open)
        } else {
            files.add_file(info, open)
        }
    }
}

fn open_batches(schema: &SchemaRef, batches: &[RecordBatch]) -> Input<'static> {
    let batches = Vec::from_iter(batches.iter().cloned().map(Ok));
    Input::from_record_batches(RecordBatchIterator::new(batches, schema.clone()))
}

fn open_file(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|cause| {
        create_error(ErrorCode::InvalidParameter, format!("can't read {}: {cause}", path.display()))
    })
}
