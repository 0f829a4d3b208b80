//! A source of record batches that another library has decoded.

use std::iter::Fuse;

use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, Fields};
use rowgate_core::error::Error;

use super::reader::{ArrayBatch, BatchInput, BatchSource};
use crate::context::ExecutionContext;
use crate::input::arrays::ArrayError;
use crate::input::error::InputError;

impl<'a> BatchInput<'a> {
    /// Opens `batches`, each of which must have the types of `fields`. Their memory is not reserved.
    pub fn from_record_batches(
        context: &ExecutionContext,
        subject: &'static str,
        fields: Fields,
        batches: impl Iterator<Item = Result<RecordBatch, Error>> + 'a,
    ) -> Result<Self, Error> {
        let source =
            RecordBatchSource { subject, fields: fields.clone(), batches: batches.fuse(), row_count: 0 };
        Self::new(context, subject, fields, source)
    }

    /// Opens the batches of a caller in this process.
    pub fn from_reader(
        context: &ExecutionContext,
        reader: Box<dyn RecordBatchReader + 'a>,
    ) -> Result<Self, Error> {
        let fields = reader.schema().fields().clone();
        let convert_error =
            |error: ArrowError| Error::from(InputError::ReadFailed { cause: error.to_string() });
        let mut batches = reader.map(move |batch| batch.map_err(convert_error));
        // Reading ahead shows whether there is only one batch. A small one is then validated on this thread.
        let head: Vec<RecordBatch> = batches.by_ref().take(2).collect::<Result<_, _>>()?;
        let tail = batches.take(if head.len() < 2 { 0 } else { usize::MAX });
        Self::from_record_batches(context, "the Arrow stream", fields, head.into_iter().map(Ok).chain(tail))
    }
}

struct RecordBatchSource<I> {
    subject: &'static str,
    fields: Fields,
    batches: Fuse<I>,
    /// The number of rows in the batches so far.
    row_count: u64,
}

impl<I: Iterator<Item = Result<RecordBatch, Error>>> BatchSource for RecordBatchSource<I> {
    fn next_batch(&mut self) -> Result<Option<ArrayBatch>, Error> {
        let Some(batch) = self.batches.next().transpose()? else { return Ok(None) };
        let (_, columns, row_count) = batch.into_parts();
        let has_field_types = columns.len() == self.fields.len()
            && columns
                .iter()
                .zip(&self.fields)
                .all(|(array, field)| array.data_type().equals_datatype(field.data_type()));
        if !has_field_types {
            return Err(
                ArrayError::SchemaMismatch { subject: self.subject, first_row: self.row_count + 1 }.into()
            );
        }
        self.row_count += row_count as u64;
        Ok(Some(ArrayBatch { columns, row_count, memory: None }))
    }

    fn is_near_end(&self) -> bool {
        self.batches.size_hint().1 == Some(0)
    }
}
