//! The decoders of a row group, one for each range of its columns.

use std::io::BufReader;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType as ArrowType, FieldRef, Fields};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::file::ParquetFile;
use super::pages::DecodePlan;
use crate::input::arrays::catch_decoder_panic;
use crate::input::batches::{BatchStream, CorruptBatch};
use crate::input::spooled_input::SpooledInput;

/// Creates the decoders of one range of top-level columns.
pub struct DecoderFactory {
    positions: Range<usize>,
    /// The levels of the previous row group, with the positions that it decodes as dictionaries.
    cached_levels: Option<(Vec<usize>, Arc<FieldLevels>)>,
}

impl DecoderFactory {
    pub fn new(positions: Range<usize>) -> Self {
        Self { positions, cached_levels: None }
    }

    pub fn create_stream(
        &mut self,
        file: &Arc<ParquetFile>,
        group_index: usize,
        plan: &DecodePlan,
    ) -> BatchStream {
        let Some(levels) = self.get_levels(file, plan) else {
            return Box::new(std::iter::once(Err(CorruptBatch)));
        };
        let (file, batch_rows) = (Arc::clone(file), plan.batch_rows);
        // The decoder is built by the thread that needs its first batch.
        let create_decoder = move || {
            let group = SingleRowGroup { file: &file, metadata: file.metadata.row_group(group_index) };
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, &group, batch_rows, None)
        };
        Box::new(std::iter::once_with(create_decoder).flat_map(|decoder| {
            let error = decoder.is_err().then_some(Err(CorruptBatch));
            decoder.into_iter().flatten().map(|batch| batch.map_err(|_| CorruptBatch)).chain(error)
        }))
    }

    fn get_levels(&mut self, file: &ParquetFile, plan: &DecodePlan) -> Option<Arc<FieldLevels>> {
        let schema = &file.physical_schema;
        let dictionary_positions: Vec<usize> = (plan.dictionary_leaves.iter())
            .map(|&leaf| schema.get_column_root_idx(leaf))
            .filter(|position| self.positions.contains(position))
            .collect();
        if let Some((positions, levels)) = &self.cached_levels
            && *positions == dictionary_positions
        {
            return Some(Arc::clone(levels));
        }
        let mut fields: Vec<FieldRef> = file.physical_fields.to_vec();
        let dictionary_type = ArrowType::Dictionary(ArrowType::Int32.into(), ArrowType::Binary.into());
        for &position in &dictionary_positions {
            fields[position] = Arc::new((*fields[position]).clone().with_data_type(dictionary_type.clone()));
        }
        let levels = Arc::new(catch_decoder_panic(|| {
            let mask = ProjectionMask::roots(schema, self.positions.clone());
            parquet_to_arrow_field_levels(schema, mask, Some(&Fields::from(fields)))
        })?);
        self.cached_levels = Some((dictionary_positions, Arc::clone(&levels)));
        Some(levels)
    }
}

struct SingleRowGroup<'a> {
    file: &'a ParquetFile,
    metadata: &'a RowGroupMetaData,
}

impl RowGroups for SingleRowGroup<'_> {
    fn num_rows(&self) -> usize {
        self.metadata.num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let (input, column) = (Arc::clone(&self.file.input), self.metadata.column(leaf));
        let pages = SerializedPageReader::new(input, column, self.num_rows(), None)?;
        Ok(Box::new(SingleColumnChunk(Some(Box::new(pages)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.file.metadata
    }
}

struct SingleColumnChunk(Option<Box<dyn PageReader>>);

impl Iterator for SingleColumnChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for SingleColumnChunk {}

impl Length for SpooledInput {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SpooledInput {
    type T = BufReader<Self>;

    /// Only page headers are read this way, and they are short.
    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        Ok(BufReader::with_capacity(512, self.with_position(start)))
    }

    /// `length` was checked against the file's size when the footer or the page header was read.
    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        Ok(self.read_range(start, length)?)
    }
}
