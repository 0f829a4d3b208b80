//! Encodes arrays as Parquet, with the columns encoded in parallel.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{Field, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use rowgate_core::error::Error;

use super::fragment::{Batches, ColumnArrays, concat_arrays, measure_value_bytes};
use crate::context::{ExecutionContext, Reservation, TempFile, map_temp_file_error};
use crate::input::SpooledInput;
use crate::output::error::map_encoder_error;

/// A row group holds this many bytes of values for every [`COLUMNS_PER_UNIT`] columns. Each column chunk has
/// a fixed cost, so a row group must not lose rows as the table gains columns.
const ROW_GROUP_UNIT_BYTES: usize = 12 << 20;
const COLUMNS_PER_UNIT: usize = 1024;
/// The footer metadata per column chunk, and the initial memory of a column writer.
const CHUNK_MEMORY: usize = 1 << 10;
const WRITER_MEMORY: usize = 4 << 10;
/// Each dictionary initially allocates tens of kilobytes.
const MAX_DICTIONARIES: usize = 256;
/// A column with a larger dictionary uses plain encoding, because the lookups would cost more than they save.
const DICTIONARY_BYTES: usize = 96 << 10;
/// Shorter arrays are concatenated, because each write has a fixed cost.
const MIN_ARRAY_LENGTH: usize = 512;
/// For fewer bytes, starting threads costs more than it saves.
const MIN_PARALLEL_BYTES: usize = 256 << 10;

pub struct ParquetEncoder {
    context: ExecutionContext,
    schema: SchemaRef,
    file: SerializedFileWriter<TempFile>,
    factory: ArrowRowGroupWriterFactory,
    /// The writers of the open row group, for each column's leaves. Empty if no row group is open.
    writers: Vec<Vec<ArrowColumnWriter>>,
    /// The size of the arrays that the open row group received.
    row_group_bytes: usize,
    /// It never shrinks, so that other requests cannot take the memory between two row groups.
    memory: Reservation,
}

impl ParquetEncoder {
    pub fn new(context: &ExecutionContext, file: TempFile, schema: &SchemaRef) -> Result<Self, Error> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(schema.flattened_fields().len() <= MAX_DICTIONARIES)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .build();
        let (file, factory) = ArrowWriter::try_new(file, Arc::clone(schema), Some(properties))
            .and_then(ArrowWriter::into_serialized_writer)
            .map_err(map_encoder_error)?;
        Ok(Self {
            context: context.clone(),
            schema: Arc::clone(schema),
            file,
            factory,
            writers: Vec::new(),
            row_group_bytes: 0,
            memory: context.create_memory_reservation("the Parquet output"),
        })
    }

    pub fn write_columns(&mut self, columns: ColumnArrays) -> Result<(), Error> {
        let measure_column =
            |arrays: &Vec<ArrayRef>| arrays.iter().map(|array| measure_value_bytes(array)).sum();
        let sizes: Vec<usize> = columns.iter().map(measure_column).collect();
        let (byte_count, leaf_count) = (sizes.iter().sum::<usize>(), self.file.schema_descr().num_columns());
        // Under memory pressure, the row group of a wide table ends early.
        let required_bytes = self.estimate_memory(byte_count);
        if self.row_group_bytes >= ROW_GROUP_UNIT_BYTES
            && required_bytes > self.memory.size()
            && !self.memory.try_resize_nonblocking(required_bytes)
        {
            self.close_row_group()?;
        }
        self.memory.try_grow_to(self.estimate_memory(byte_count))?;
        if self.writers.is_empty() {
            self.open_row_group()?;
        }
        self.row_group_bytes += byte_count;
        let ends_row_group =
            self.row_group_bytes >= ROW_GROUP_UNIT_BYTES * leaf_count.div_ceil(COLUMNS_PER_UNIT);

        // The largest columns start first, so that the threads finish together.
        let mut tasks: Vec<_> =
            self.schema.fields().iter().zip(&mut self.writers).zip(columns).zip(sizes).collect();
        tasks.sort_by_key(|(_, size)| Reverse(*size));
        let context = &self.context;
        let results = map_items(context, byte_count, tasks, |(((field, writers), arrays), _)| {
            context.check_interrupted()?;
            encode_column(field, writers, arrays).map_err(map_encoder_error)
        });
        results.into_iter().collect::<Result<(), _>>()?;
        if ends_row_group { self.close_row_group() } else { Ok(()) }
    }

    /// Returns the memory of the encoder after it has received `added_bytes` more.
    fn estimate_memory(&self, added_bytes: usize) -> usize {
        let metadata_bytes = WRITER_MEMORY + self.file.flushed_row_groups().len() * CHUNK_MEMORY;
        // The buffer of a page doubles when it grows.
        2 * (self.row_group_bytes + added_bytes) + self.file.schema_descr().num_columns() * metadata_bytes
    }

    fn open_row_group(&mut self) -> Result<(), Error> {
        let index = self.file.flushed_row_groups().len();
        self.writers.resize_with(self.schema.fields().len(), Vec::new);
        for (leaf, writer) in
            self.factory.create_column_writers(index).map_err(map_encoder_error)?.into_iter().enumerate()
        {
            self.writers[self.file.schema_descr().get_column_root_idx(leaf)].push(writer);
        }
        Ok(())
    }

    fn close_row_group(&mut self) -> Result<(), Error> {
        let writers = self.writers.drain(..).flatten().collect();
        let byte_count = std::mem::take(&mut self.row_group_bytes);
        let chunks = map_items(&self.context, byte_count, writers, ArrowColumnWriter::close);
        let mut row_group = self.file.next_row_group().map_err(map_encoder_error)?;
        for chunk in chunks {
            chunk.and_then(|chunk| chunk.append_to_row_group(&mut row_group)).map_err(map_encoder_error)?;
        }
        row_group.close().map(drop).map_err(map_encoder_error)
    }

    pub fn finish(mut self) -> Result<TempFile, Error> {
        if !self.writers.is_empty() {
            self.close_row_group()?;
        }
        self.file.into_inner().map_err(map_encoder_error)
    }
}

fn encode_column(
    field: &Field,
    writers: &mut [ArrowColumnWriter],
    mut arrays: Vec<ArrayRef>,
) -> Result<(), ParquetError> {
    if arrays.iter().map(|array| array.len()).sum::<usize>() < arrays.len() * MIN_ARRAY_LENGTH {
        arrays = vec![concat_arrays(&arrays)?];
    }
    for array in arrays {
        writers
            .iter_mut()
            .zip(compute_leaves(field, &array)?)
            .try_for_each(|(writer, leaf)| writer.write(&leaf))?;
    }
    Ok(())
}

fn map_items<T: Send, R: Send>(
    context: &ExecutionContext,
    byte_count: usize,
    items: Vec<T>,
    convert: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if byte_count < MIN_PARALLEL_BYTES {
        items.into_iter().map(convert).collect()
    } else {
        context.map_parallel(items, convert)
    }
}

/// Reads `file`, which a [`ParquetEncoder`] wrote, in batches of about [`ROW_GROUP_UNIT_BYTES`].
pub fn read_row_groups(file: TempFile) -> Result<Batches, Error> {
    let input = SpooledInput::from_temp_file(file).map_err(map_temp_file_error)?;
    let metadata = ArrowReaderMetadata::load(&input, Default::default()).map_err(map_encoder_error)?;
    let unit_count = metadata.parquet_schema().num_columns().div_ceil(COLUMNS_PER_UNIT);
    Ok(Box::new((0..metadata.metadata().num_row_groups()).flat_map(move |index| -> Batches {
        let row_count = metadata.metadata().row_group(index).num_rows() as usize;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input.clone(), metadata.clone());
        match builder.with_row_groups(vec![index]).with_batch_size(row_count.div_ceil(unit_count)).build() {
            Ok(reader) => Box::new(reader.map(|batch| batch.map_err(map_encoder_error))),
            Err(error) => Box::new(std::iter::once(Err(map_encoder_error(error)))),
        }
    })))
}
