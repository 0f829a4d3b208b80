//! Collects the fragments of one file, settles their types and passes them to the encoder.

use std::sync::Arc;

use arrow_schema::{Field, Schema as ArrowSchema, SchemaRef};
use rowgate_core::error::Error;

use super::encoder::{Encoder, read_batches};
use super::fragment::{ColumnArrays, TypedFragment, measure_value_bytes};
use super::precision::RequiredPrecision;
use super::types::OutputType;
use super::widen::widen_array;
use crate::context::{ExecutionContext, Reservation, TempFile, map_temp_file_error};
use crate::output::format::OutputFormat;
use crate::output::syntax::deduplicate_names;
use crate::spool::SpoolReader;

/// The arrays are encoded once they take this much memory.
const MAX_PENDING_BYTES: usize = 4 << 20;
/// The memory of an array apart from its values.
const ARRAY_BYTES: usize = 256;
/// The pending arrays, their concatenated or widened copy, and the encoder's input.
const PENDING_MEMORY_FACTOR: usize = 3;

pub struct TypedWriter {
    context: ExecutionContext,
    format: OutputFormat,
    columns: Vec<(String, OutputType)>,
    /// What the values so far require, for each scalar of each column in depth-first order.
    precisions: Vec<RequiredPrecision>,
    pending: ColumnArrays,
    pending_bytes: usize,
    memory: Reservation,
    /// The encoder of the latest rows, with its types.
    encoder: Option<(Encoder, SchemaRef)>,
    /// The files of the rows that precede a change of type.
    segments: Vec<TempFile>,
}

impl TypedWriter {
    /// The names before `first_error_column` are made unique.
    pub fn new(
        context: &ExecutionContext,
        format: OutputFormat,
        names: &[String],
        first_error_column: usize,
        types: &[OutputType],
    ) -> Self {
        let names = deduplicate_names(names, first_error_column).into_iter().map(String::from);
        let columns: Vec<_> = names.zip(types.iter().cloned()).collect();
        let scalar_count = columns.iter().map(|(_, output_type)| output_type.count_scalars()).sum();
        Self {
            context: context.clone(),
            format,
            precisions: vec![RequiredPrecision::default(); scalar_count],
            pending: vec![Vec::new(); columns.len()],
            columns,
            pending_bytes: 0,
            memory: context.create_memory_reservation("the output rows"),
            encoder: None,
            segments: Vec::new(),
        }
    }

    pub fn append_fragment(&mut self, fragment: TypedFragment) -> Result<(), Error> {
        self.precisions.iter_mut().zip(fragment.precisions).for_each(|(total, other)| total.merge(other));
        self.pending.iter_mut().zip(fragment.arrays).for_each(|(arrays, array)| arrays.push(array));
        self.pending_bytes += fragment.value_bytes + ARRAY_BYTES * self.precisions.len();
        self.memory.try_grow_to(PENDING_MEMORY_FACTOR * self.pending_bytes)?;
        if self.pending_bytes >= MAX_PENDING_BYTES { self.encode_pending() } else { Ok(()) }
    }

    /// Returns the types that hold all values so far.
    fn select_schema(&self) -> SchemaRef {
        let precisions = &mut self.precisions.iter().copied();
        let create_field = |(name, output_type): &(String, OutputType)| {
            Field::new(name, output_type.select_type(precisions), true)
        };
        Arc::new(ArrowSchema::new(self.columns.iter().map(create_field).collect::<Vec<_>>()))
    }

    fn encode_pending(&mut self) -> Result<(), Error> {
        let schema = self.select_schema();
        if let Some((encoder, _)) = self.encoder.take_if(|(_, encoder_schema)| *encoder_schema != schema) {
            self.segments.push(encoder.finish()?);
        }
        let (encoder, schema) = match &mut self.encoder {
            Some(encoder) => encoder,
            slot => slot.insert((Encoder::new(&self.context, self.format, &schema)?, schema)),
        };
        if std::mem::take(&mut self.pending_bytes) == 0 {
            return Ok(());
        }
        write_widened(encoder, schema, self.pending.iter_mut().map(std::mem::take).collect())
    }

    pub fn finish(mut self) -> Result<SpoolReader, Error> {
        self.encode_pending()?;
        let (encoder, schema) = self.encoder.take().expect("`encode_pending` creates the encoder");
        let mut file = encoder.finish()?;
        if !self.segments.is_empty() {
            let mut encoder = Encoder::new(&self.context, self.format, &schema)?;
            for segment in self.segments.into_iter().chain([file]) {
                for batch in read_batches(self.format, segment)? {
                    let batch = batch?;
                    let value_bytes: usize =
                        batch.columns().iter().map(|array| measure_value_bytes(array)).sum();
                    self.memory.try_grow_to(PENDING_MEMORY_FACTOR * value_bytes)?;
                    let columns = batch.columns().iter().map(|array| vec![Arc::clone(array)]);
                    write_widened(&mut encoder, &schema, columns.collect())?;
                }
            }
            file = encoder.finish()?;
        }
        SpoolReader::new(file).map_err(map_temp_file_error)
    }
}

fn write_widened(encoder: &mut Encoder, schema: &SchemaRef, mut columns: ColumnArrays) -> Result<(), Error> {
    for (arrays, field) in columns.iter_mut().zip(schema.fields()) {
        arrays.iter_mut().for_each(|array| *array = widen_array(array, field.data_type()));
    }
    encoder.write_columns(schema, columns)
}
