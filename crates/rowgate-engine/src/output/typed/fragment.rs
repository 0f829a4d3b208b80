//! The arrays of consecutive rows, which a worker hands to the writer.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, DataType as ArrowType};
use arrow_select::concat::concat;
use rowgate_core::error::Error;

use super::precision::RequiredPrecision;
use crate::context::Reservation;

/// Consecutive rows, as a sequence of arrays for each column.
pub type ColumnArrays = Vec<Vec<ArrayRef>>;

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch, Error>>>;

#[derive(Debug)]
pub struct TypedFragment {
    /// One array per column. Its type is the one that its own values require.
    pub(super) arrays: Vec<ArrayRef>,
    /// One entry per scalar of each column, in depth-first order.
    pub(super) precisions: Vec<RequiredPrecision>,
    /// The size of the arrays' buffers.
    pub(super) value_bytes: usize,
    /// Covers nested arrays, which can be much larger than their text.
    _memory: Vec<Reservation>,
}

impl TypedFragment {
    pub fn new(arrays: Vec<ArrayRef>, memory: Vec<Reservation>) -> Self {
        let mut precisions = Vec::with_capacity(arrays.len());
        arrays.iter().for_each(|array| measure_scalars(array, &mut precisions));
        let value_bytes = arrays.iter().map(|array| measure_value_bytes(array)).sum();
        Self { arrays, precisions, value_bytes, _memory: memory }
    }
}

/// Returns the size of the values of `array`, which may share larger buffers with other arrays.
pub(super) fn measure_value_bytes(array: &dyn Array) -> usize {
    array.to_data().get_slice_memory_size().unwrap_or_else(|_| array.get_buffer_memory_size())
}

pub fn concat_arrays(arrays: &[ArrayRef]) -> Result<ArrayRef, ArrowError> {
    concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())
}

fn measure_scalars(array: &dyn Array, precisions: &mut Vec<RequiredPrecision>) {
    match array.data_type() {
        ArrowType::Struct(_) => {
            array.as_struct().columns().iter().for_each(|member| measure_scalars(member, precisions));
        }
        ArrowType::List(_) => measure_scalars(array.as_list::<i32>().values(), precisions),
        ArrowType::Map(..) => measure_scalars(array.as_map().entries(), precisions),
        _ => precisions.push(RequiredPrecision::from_array(array)),
    }
}
