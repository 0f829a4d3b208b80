//! Matching the columns of a columnar input to a schema, and splitting its batches into chunks.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::Fields;
use rowgate_core::error::Error;
use rowgate_core::schema::{Column, Schema};
use rowgate_core::simd::cell_vector::LANES;

use super::parser::ArrayParser;
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::{
    ArrayError, ChunkArrays, DictionaryTracker, MAX_DEPTH, TypeTree, count_leaves, estimate_text_bytes,
    sum_until,
};
use crate::input::chunk::{Chunk, MAX_BLOCK_CELLS};
use crate::input::error::InputError;
use crate::input::generated_names::{RowShape, complete_names, count_matched_columns};
use crate::input::header::Header;
use crate::input::interface::{FormatInput, FormatReader, InputColumns, MappedFormat};
use crate::input::state::InputState;

/// Arrays need no parsing, so a chunk of them is this many times as large as a chunk of text.
const CHUNK_SIZE_FACTOR: usize = 4;

/// Decoded rows, with one array for each field.
pub struct ArrayBatch {
    pub columns: Vec<ArrayRef>,
    pub row_count: usize,
    /// Held until the last chunk of the batch is dropped, since each keeps all of the batch's buffers alive.
    pub memory: Option<Arc<Reservation>>,
}

/// The decoder of a columnar format.
pub trait BatchSource {
    /// Returns `None` at the end of the input.
    fn next_batch(&mut self) -> Result<Option<ArrayBatch>, Error>;

    /// Whether the remaining batches are known to be too small to justify a worker thread.
    fn is_near_end(&self) -> bool;

    /// Returns the type of each of `fields`. `schema_columns` has the schema column that reads each field.
    fn build_type_trees(&self, fields: &Fields, schema_columns: &[Option<&Column>]) -> Vec<TypeTree> {
        fields
            .iter()
            .zip(schema_columns)
            .map(|(field, &column)| TypeTree::from_field(field, column))
            .collect()
    }
}

/// An open columnar input.
pub struct BatchInput<'a> {
    context: ExecutionContext,
    /// Names the input in errors, as in "the Parquet file".
    subject: &'static str,
    fields: Fields,
    source: Box<dyn BatchSource + 'a>,
}

impl<'a> BatchInput<'a> {
    /// `fields` has the name and the logical type of each column of `source`.
    pub fn new(
        context: &ExecutionContext,
        subject: &'static str,
        fields: Fields,
        source: impl BatchSource + 'a,
    ) -> Result<Self, Error> {
        let max_columns = context.limits().max_columns;
        let leaf_count: Option<usize> =
            fields.iter().map(|field| count_leaves(field.data_type(), MAX_DEPTH)).sum();
        if leaf_count.ok_or(ArrayError::SchemaTooDeep { subject, max_depth: MAX_DEPTH })? > max_columns {
            return Err(ArrayError::TooManyColumns { subject, max_columns }.into());
        }
        Ok(Self { context: context.clone(), subject, fields, source: Box::new(source) })
    }
}

impl<'a> FormatInput<'a> for BatchInput<'a> {
    fn column_names(&self) -> Option<Vec<String>> {
        // A name may reach a stored schema, which can't hold a NUL.
        Some(self.fields.iter().map(|field| field.name().replace('\0', "\\u0000")).collect())
    }

    fn source_fields(&self) -> Option<&Fields> {
        Some(&self.fields)
    }

    /// Ignores the options for titles, footers and comments, which a schema may store for its CSV inputs.
    fn map_columns(
        self: Box<Self>,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<MappedFormat<'a>, Error> {
        let mut names = self.column_names().unwrap_or_default();
        let matched_columns = count_matched_columns(&names, &schema.names);
        complete_names(&mut names, matched_columns, &schema.names, RowShape::default);
        let (header, column_positions) = Header::match_names(names, schema, &mut state.metadata)?;
        let mut schema_columns = vec![None; self.fields.len()];
        for (column, position) in schema.columns.iter().zip(&column_positions) {
            // A column with a path may describe only a part of the values at its position.
            let is_whole_value = |&position: &usize| {
                column.path.as_ref().is_none_or(|path| path.keys.len() == 1)
                    || header.names[position] == column.name
            };
            let position = position.filter(is_whole_value);
            if let Some(schema_column) = position.and_then(|position| schema_columns.get_mut(position)) {
                *schema_column = Some(column);
            }
        }
        let (root_columns, _memory) = build_root_columns(&self.context, schema, &header, &schema_columns)?;
        for (position, column) in &root_columns {
            schema_columns[*position] = Some(column);
        }
        let header = Arc::new(header);
        let type_trees: Arc<[TypeTree]> = self.source.build_type_trees(&self.fields, &schema_columns).into();
        let parser = ArrayParser {
            context: self.context.clone(),
            header: Arc::clone(&header),
            fields: self.fields.clone(),
            type_trees: Arc::clone(&type_trees),
            is_typed: false,
        };
        let reader = BatchSplitter {
            max_chunk_rows: compute_max_chunk_rows(self.fields.len()),
            dictionaries: type_trees.iter().map(|_| DictionaryTracker::default()).collect(),
            type_trees,
            input: *self,
            pending: None,
            row_count: 0,
            decoded_bytes: 0,
        };
        Ok(MappedFormat {
            reader: Box::new(reader),
            parser: Box::new(parser),
            columns: InputColumns::Header(header),
            column_positions,
            preamble: None,
        })
    }
}

/// Returns a column for each position at which paths start, with a member for each path, and the reservation
/// of their memory. `schema_columns` has the column that reads the whole value at each position.
fn build_root_columns(
    context: &ExecutionContext,
    schema: &Schema,
    header: &Header,
    schema_columns: &[Option<&Column>],
) -> Result<(Vec<(usize, Column)>, Reservation), Error> {
    let mut paths_by_root = BTreeMap::<usize, Vec<(&[String], &Column)>>::new();
    let mut key_count = 0;
    for source in &header.path_sources {
        let column = &schema.columns[source.column_index];
        if let Some(path) = column.path.as_ref().filter(|path| (2..=MAX_DEPTH).contains(&path.keys.len())) {
            paths_by_root.entry(source.root_position).or_default().push((&path.keys[1..], column));
            key_count += path.keys.len();
        }
    }
    // A key needs a column, in a vector whose minimum capacity is four.
    let memory =
        context.try_reserve_memory("the columns with a path", 4 * key_count * size_of::<Column>())?;
    let root_columns = paths_by_root.into_iter().filter_map(|(position, paths)| {
        Some((position, Column::with_path_members(*schema_columns.get(position)?, &paths)?))
    });
    Ok((root_columns.collect(), memory))
}

/// Returns the maximum number of rows in a chunk. Unless the table is very wide, it is a multiple of [`LANES`].
pub fn compute_max_chunk_rows(column_count: usize) -> usize {
    match MAX_BLOCK_CELLS / column_count.max(1) {
        row_count @ ..LANES => row_count.max(1),
        row_count => row_count / LANES * LANES,
    }
}

struct BatchSplitter<'a> {
    input: BatchInput<'a>,
    type_trees: Arc<[TypeTree]>,
    /// By position.
    dictionaries: Vec<DictionaryTracker>,
    max_chunk_rows: usize,
    /// The current batch, and the index of its first row that is in no chunk yet.
    pending: Option<(ArrayBatch, usize)>,
    /// The number of rows in the chunks so far.
    row_count: u64,
    /// Limited separately from the input's size, since run-length and dictionary encoding can expand without bound.
    decoded_bytes: u64,
}

impl BatchSplitter<'_> {
    /// Returns the number of rows and the text size of the chunk that starts at row `start` of `batch`.
    fn measure_chunk(&self, batch: &ArrayBatch, start: usize) -> Result<(usize, usize), Error> {
        let limits = self.input.context.limits();
        let max_chunk_bytes = limits.block_bytes.saturating_mul(CHUNK_SIZE_FACTOR).min(limits.max_row_bytes);
        let mut row_count = self.max_chunk_rows.min(batch.row_count - start);
        loop {
            let max_bytes = if row_count == 1 { limits.max_row_bytes } else { max_chunk_bytes };
            let text_bytes = sum_until(batch.columns.iter(), max_bytes, |array, max_bytes| {
                estimate_text_bytes(array, start..start + row_count, max_bytes)
            });
            if text_bytes <= max_bytes {
                return Ok((row_count, text_bytes.max(row_count)));
            }
            if row_count == 1 {
                return Err(InputError::RowTooLong { line: self.row_count + 1, max_bytes }.into());
            }
            row_count = row_count.next_power_of_two() / 2;
        }
    }
}

impl FormatReader for BatchSplitter<'_> {
    fn next_chunk(&mut self) -> Result<Option<Chunk>, Error> {
        let (batch, start) = loop {
            if let Some(pending) = self.pending.take() {
                break pending;
            }
            let Some(batch) = self.input.source.next_batch()? else {
                self.dictionaries.clear();
                return Ok(None);
            };
            self.input.context.check_interrupted()?;
            self.pending = (batch.row_count > 0).then_some((batch, 0));
        };
        let (row_count, text_bytes) = self.measure_chunk(&batch, start)?;
        let (context, first_row) = (&self.input.context, self.row_count + 1);
        let max_bytes = context.limits().max_body_bytes;
        self.row_count += row_count as u64;
        self.decoded_bytes += text_bytes as u64;
        // Every remaining value counts as at least one byte.
        let remaining_rows = batch.row_count - start - row_count;
        let min_remaining_bytes = remaining_rows.saturating_mul(batch.columns.len().max(1)) as u64;
        if self.decoded_bytes.saturating_add(min_remaining_bytes) > max_bytes {
            return Err(ArrayError::TooLarge { subject: self.input.subject, max_bytes }.into());
        }
        let slice_array = |array: &ArrayRef| {
            if row_count == batch.row_count { Arc::clone(array) } else { array.slice(start, row_count) }
        };
        let columns: Vec<ArrayRef> = batch.columns.iter().map(slice_array).collect();
        let dictionaries = (self.dictionaries.iter_mut().zip(&columns).zip(&*self.type_trees))
            .map(|((tracker, array), type_tree)| tracker.share_dictionary(context, array, type_tree))
            .collect();
        let arrays =
            ChunkArrays { columns, row_count, text_bytes, dictionaries, _memory: batch.memory.clone() };
        self.pending = (remaining_rows > 0).then_some((batch, start + row_count));
        Ok(Some(Chunk::from_arrays(arrays, first_row)))
    }

    fn is_near_end(&self) -> bool {
        self.pending.is_none() && self.input.source.is_near_end()
    }
}
