//! Filters Arrow tables. pyarrow has no filter kernel for view arrays.

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, RecordBatchIterator};
use arrow_select::filter::filter_record_batch;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_arrow::{PyArray, PyRecordBatchReader};

use crate::source::Source;

/// Returns the rows of the Arrow stream `rows` at which `mask` is true.
#[pyfunction]
pub fn filter_rows(py: Python<'_>, rows: &Bound<'_, PyAny>, mask: PyArray) -> PyResult<PyRecordBatchReader> {
    let mask: Option<&BooleanArray> = mask.array().as_boolean_opt();
    let (Source::Batches(schema, batches), Some(mask)) = (Source::from_object(rows)?, mask) else {
        return Err(PyValueError::new_err("expected an Arrow stream and a boolean array"));
    };
    let filtered_batches = py.detach(|| {
        let mut end = 0;
        Vec::from_iter(batches.iter().map(|batch| {
            end += batch.num_rows();
            filter_record_batch(batch, &mask.slice(end - batch.num_rows(), batch.num_rows()))
        }))
    });
    Ok(PyRecordBatchReader::new(Box::new(RecordBatchIterator::new(filtered_batches, schema))))
}
