//! Decodes the rows of a container file into batches of arrays.

use std::cell::OnceCell;
use std::io::BufRead;
use std::sync::Arc;

use arrow_schema::{Field, Fields};
use rowgate_core::avro::{AvroSchema, AvroType};
use rowgate_core::error::Error;
use rowgate_core::schema::Column;

use super::columns::ColumnBuilder;
use super::container::ContainerReader;
use super::cursor::Cursor;
use super::error::{AvroError, BlockDefect, SUBJECT};
use super::fields::{TypeConverter, select_leaf_type};
use super::text::TextRenderer;
use crate::context::ExecutionContext;
use crate::input::arrays::{ArrayError, TypeTree};
use crate::input::batches::{ArrayBatch, BatchInput, BatchSource, compute_max_chunk_rows};

/// A batch ends with the row that reaches this size.
const BATCH_BYTES: usize = 1 << 20;
/// The name of the only column of a file whose objects are not records.
const VALUE_COLUMN: &str = "value";

struct AvroSource<R> {
    context: ExecutionContext,
    container: ContainerReader<R>,
    schema: AvroSchema,
    column_types: Vec<AvroType>,
    /// By position, the schema column of a nested field, whose members select the text of bytes and instants.
    nested_columns: OnceCell<Vec<Option<Column>>>,
    /// Whether each row starts with the index of a union branch, which must be that of its record.
    has_branch_index: bool,
    /// The number of rows in the batches so far.
    row_count: u64,
    /// The first row of the current block, the rows that remain in it, and the offset of the next one.
    block_first_row: u64,
    remaining_rows: u64,
    offset: usize,
    has_ended: bool,
}

pub fn open_file<'a>(context: &ExecutionContext, stream: impl BufRead + 'a) -> Result<BatchInput<'a>, Error> {
    let (container, schema) = ContainerReader::open(context, stream)?;
    let (columns, has_branch_index): (Vec<_>, _) = match schema.root.get_value_type() {
        Some(&AvroType::Record(index)) => {
            let fields = schema.records[index].fields.iter();
            let columns = fields.map(|field| (field.name.as_str(), &field.field_type));
            (columns.collect(), matches!(schema.root, AvroType::Union(_)))
        }
        _ => (vec![(VALUE_COLUMN, &schema.root)], false),
    };
    let remaining_fields = context.limits().max_columns.saturating_sub(columns.len());
    let mut converter = TypeConverter { schema: &schema, remaining_fields };
    let create_field = |&(name, column_type): &(&str, &AvroType)| {
        Field::new(name, converter.convert_column_type(column_type), true)
    };
    let fields: Fields = columns.iter().map(create_field).collect();
    let source = AvroSource {
        context: context.clone(),
        container,
        column_types: columns.into_iter().map(|(_, column_type)| column_type.clone()).collect(),
        schema,
        nested_columns: OnceCell::new(),
        has_branch_index,
        row_count: 0,
        block_first_row: 1,
        remaining_rows: 0,
        offset: 0,
        has_ended: false,
    };
    BatchInput::new(context, SUBJECT, fields, source)
}

impl<R: BufRead> AvroSource<R> {
    /// Reads blocks until one has a row left. Returns false at the end of the file.
    fn advance_to_row(&mut self) -> Result<bool, Error> {
        while self.remaining_rows == 0 && !self.has_ended {
            if self.offset < self.container.get_block().len() {
                let (row, cause) = (self.block_first_row, BlockDefect::TrailingBytes);
                return Err(AvroError::CorruptBlock { row, cause }.into());
            }
            (self.block_first_row, self.offset) = (self.row_count + 1, 0);
            let row_count = self.container.read_block(self.block_first_row)?;
            (self.remaining_rows, self.has_ended) = (row_count.unwrap_or(0), row_count.is_none());
            // A row of nulls has no stored bytes, so only this bounds the row count.
            let max_bytes = self.context.limits().max_body_bytes;
            if self.remaining_rows.saturating_mul(self.column_types.len().max(1) as u64) > max_bytes {
                return Err(ArrayError::TooLarge { subject: SUBJECT, max_bytes }.into());
            }
        }
        Ok(!self.has_ended)
    }
}

impl<R: BufRead> BatchSource for AvroSource<R> {
    fn next_batch(&mut self) -> Result<Option<ArrayBatch>, Error> {
        if !self.advance_to_row()? {
            return Ok(None);
        }
        let max_rows = compute_max_chunk_rows(self.column_types.len());
        let capacity = self.remaining_rows.min(max_rows as u64) as usize;
        let mut builders: Vec<_> =
            self.column_types.iter().map(|column_type| ColumnBuilder::new(column_type, capacity)).collect();
        let mut row_memory = self.context.create_memory_reservation("the longest row");
        let (mut row_count, mut batch_bytes) = (0, 0);
        while row_count < max_rows && batch_bytes < BATCH_BYTES && self.advance_to_row()? {
            let block = self.container.get_block();
            let mut cursor = Cursor(&block[self.offset..]);
            let mut renderer = TextRenderer {
                schema: &self.schema,
                row: 0,
                row_bytes: 0,
                max_row_bytes: self.context.limits().max_row_bytes,
                text: Vec::new(),
                memory: &mut row_memory,
            };
            while row_count < max_rows && batch_bytes < BATCH_BYTES && self.remaining_rows > 0 {
                (renderer.row, renderer.row_bytes) = (self.row_count + 1, 0);
                let is_null_row = self.has_branch_index
                    && *cursor
                        .read_branch(&self.schema.root)
                        .ok_or(AvroError::CorruptRow { row: renderer.row })?
                        == AvroType::Null;
                for (position, (builder, column_type)) in
                    builders.iter_mut().zip(&self.column_types).enumerate()
                {
                    let column = self.nested_columns.get().and_then(|columns| columns[position].as_ref());
                    builder.push_value(
                        &mut cursor,
                        if is_null_row { &AvroType::Null } else { column_type },
                        column,
                        &mut renderer,
                    )?;
                }
                (row_count, batch_bytes) = (row_count + 1, batch_bytes + renderer.row_bytes);
                (self.row_count, self.remaining_rows) = (self.row_count + 1, self.remaining_rows - 1);
            }
            self.offset = block.len() - cursor.0.len();
        }
        drop(row_memory);
        let columns: Vec<_> = builders.into_iter().map(ColumnBuilder::finish).collect();
        let array_bytes = columns.iter().map(|array| array.get_buffer_memory_size()).sum();
        let memory = self.context.try_reserve_memory("the rows being processed", array_bytes)?;
        Ok(Some(ArrayBatch { columns, row_count, memory: Some(Arc::new(memory)) }))
    }

    fn is_near_end(&self) -> bool {
        self.has_ended
    }

    fn build_type_trees(&self, _fields: &Fields, schema_columns: &[Option<&Column>]) -> Vec<TypeTree> {
        let copy_nested = |column: &Option<&Column>| column.filter(|column| column.nested.is_some()).cloned();
        self.nested_columns.get_or_init(|| schema_columns.iter().map(copy_nested).collect());
        let build_tree = |(column_type, &column): (&AvroType, &Option<&Column>)| {
            TypeTree::Leaf(select_leaf_type(column_type.get_value_type().unwrap_or(&AvroType::Null), column))
        };
        self.column_types.iter().zip(schema_columns).map(build_tree).collect()
    }
}
