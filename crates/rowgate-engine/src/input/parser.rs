//! The format-independent handle on a format's parser.

use std::borrow::Cow;

use rowgate_core::error::Error;
use rowgate_core::schema::{ColumnNameIndex, Schema};

use super::block::Block;
use super::chunk::Chunk;
use super::delimited::DelimitedText;
use super::format::Format;
use super::header::{ColumnPositions, Header};
use super::interface::{FormatParser, InputColumns};
use super::path_columns::{PathColumns, find_path_sources};
use super::records::RecordLayout;

/// Parses the chunks of one input into blocks, on any thread and in any order.
pub struct ChunkParser {
    format: Format,
    format_parser: Box<dyn FormatParser>,
    columns: InputColumns,
    /// The columns that are appended to the blocks of `format_parser`.
    path_columns: PathColumns,
    /// By schema column, its position in a block's rows. `None` if the input lacks the column.
    pub column_positions: Vec<Option<usize>>,
    /// The value of [`Block::needs_all_numbers`] in each block.
    pub(crate) needs_all_numbers: bool,
}

impl ChunkParser {
    pub(super) fn new(
        format: Format,
        format_parser: Box<dyn FormatParser>,
        columns: InputColumns,
        mut column_positions: ColumnPositions,
        schema: &Schema,
    ) -> Self {
        let (width, path_sources) = match &columns {
            InputColumns::Header(header) => (header.width, header.path_sources.clone()),
            InputColumns::Keys(_) => {
                let width = schema.row_layout.column_count();
                let names = (0..width).map(|position| schema.row_layout.get_name(position));
                (width, find_path_sources(schema, names, &column_positions))
            }
        };
        for (source, position) in path_sources.iter().zip(width..) {
            column_positions[source.column_index] = Some(position);
        }
        Self {
            format,
            format_parser,
            columns,
            path_columns: PathColumns::new(path_sources),
            column_positions,
            needs_all_numbers: false,
        }
    }

    /// Parses `chunk`. A malformed row becomes a parse error in the block.
    ///
    /// # Errors
    ///
    /// Fails if an error in `chunk` makes the rest of the input unreadable, or a limit is exceeded.
    pub fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error> {
        let mut block = self.format_parser.parse_chunk(chunk)?;
        block.needs_all_numbers = self.needs_all_numbers;
        Ok(self.append_path_columns(block))
    }

    /// Adds the columns that select a value inside a cell to `block`, a block of the format's own parser.
    pub(crate) fn append_path_columns<'c>(&self, mut block: Block<'c>) -> Block<'c> {
        self.path_columns.append_to_block(&mut block);
        block
    }

    /// The input's format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The columns that all rows have. `None` if each row has its own keys.
    #[inline]
    pub(crate) fn header(&self) -> Option<&Header> {
        match &self.columns {
            InputColumns::Header(header) => Some(header),
            InputColumns::Keys(_) => None,
        }
    }

    /// The index in which keys are looked up, if each row is a JSON object.
    #[inline]
    pub(crate) fn json_names(&self) -> Option<&ColumnNameIndex> {
        match &self.columns {
            InputColumns::Header(_) => None,
            InputColumns::Keys(name_index) => Some(name_index),
        }
    }

    /// The rules for blank records and the footer, if the format has a header row.
    pub(crate) fn record_layout(&self) -> Option<&RecordLayout> {
        self.format_parser.record_layout()
    }

    /// The raw bytes of the header, including its line break. Empty if the input has no header of text.
    pub(crate) fn header_text(&self) -> &[u8] {
        self.format_parser.header_text()
    }

    /// Returns `Some` if the raw rows are delimited text.
    pub(crate) fn as_delimited_text(&self) -> Option<&dyn DelimitedText> {
        self.format_parser.as_delimited_text()
    }

    /// Returns the text that a user would recognize for `row`. It is empty for a chunk of arrays.
    pub(crate) fn render_row<'c>(&self, chunk: &'c Chunk, block: &Block<'_>, row: usize) -> Cow<'c, [u8]> {
        self.format.render_record(&chunk.bytes[block.row_range(row)])
    }

    /// Makes typed values get text only on demand. That is faster, unless a stage reads the text of most cells.
    pub(crate) fn enable_typed_validation(&mut self) {
        self.format_parser.enable_typed_validation();
    }

    /// The logical Arrow type and the type tree of each column, if the format is columnar.
    #[cfg(feature = "parquet")]
    pub(crate) fn source_types(&self) -> Option<(&arrow_schema::Fields, &[super::arrays::TypeTree])> {
        self.format_parser.source_types()
    }
}
