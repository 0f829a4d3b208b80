//! The traits that an input format implements, one for each step of reading it.
//!
//! The traits are called once per input or once per chunk, never per row.

use std::borrow::Cow;
use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::message::Message;
use rowgate_core::schema::{ColumnNameIndex, Schema};

use super::block::Block;
use super::buffer::InputBuffer;
use super::chunk::Chunk;
use super::delimited::DelimitedText;
use super::header::{ColumnPositions, Header};
use super::records::{RecordLayout, RecordSamples};
use super::state::InputState;

/// Where a format stores its column names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnSource {
    /// In a record above the rows, which is searched for. Cells are positional, and the table may have titles and a footer.
    HeaderRow,
    /// In the keys of each row.
    Keys,
    /// In the file's metadata.
    Metadata,
}

/// The facts about a format that do not depend on a particular input.
#[derive(Clone, Copy, Debug)]
pub struct FormatProperties {
    /// The format's name in messages, with its article, such as "a Parquet file".
    pub description: &'static str,
    pub column_source: ColumnSource,
    /// Whether the format has its own number, boolean and date types, to which `strict_json` does not apply.
    pub has_typed_cells: bool,
    /// A binary format always starts with its signature, is never transcoded, and has no rows of raw text.
    pub is_binary: bool,
}

/// An input format. Implementations are stateless.
pub trait InputFormat: Sync {
    fn properties(&self) -> FormatProperties;

    /// Whether an input that starts with `prefix` has this format. `prefix` is decompressed and has no BOM.
    fn matches_signature(&self, prefix: &[u8]) -> bool;

    /// Does the work that needs no schema, such as reading a file's footer.
    fn open<'a>(&self, buffer: InputBuffer<'a>, state: &mut InputState) -> Result<BoxedInput<'a>, Error>;

    /// Returns the text that a user would recognize for `record`, which is one record of a chunk's bytes.
    fn render_record<'r>(&self, record: &'r [u8]) -> Cow<'r, [u8]> {
        record.into()
    }
}

pub type BoxedInput<'a> = Box<dyn FormatInput<'a> + 'a>;

/// Opens a copy of the records from which [`RecordSamples`] were taken.
pub type ReopenRecords = for<'b> fn(InputBuffer<'b>) -> BoxedInput<'b>;

/// An open input, before a schema is applied to it.
pub trait FormatInput<'a> {
    /// The column names. A format with [`ColumnSource::Metadata`] must return `Some`.
    fn column_names(&self) -> Option<Vec<String>> {
        None
    }

    /// The logical Arrow type of each column, if the format is columnar.
    #[cfg(feature = "parquet")]
    fn source_fields(&self) -> Option<&arrow_schema::Fields> {
        None
    }

    /// Samples the first records for inference. A format with [`ColumnSource::HeaderRow`] must return `Some`.
    fn sample_records(
        &mut self,
        _state: &mut InputState,
    ) -> Result<Option<(RecordSamples, ReopenRecords)>, Error> {
        Ok(None)
    }

    /// Matches the input's columns to `schema`, and consumes the input up to its first row.
    fn map_columns(
        self: Box<Self>,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<MappedFormat<'a>, Error>;
}

/// How the cells of a block's rows are named.
pub enum InputColumns {
    /// All rows have the columns of the header.
    Header(Arc<Header>),
    /// Each row is a JSON object, whose keys the parser looks up in the index.
    Keys(Arc<ColumnNameIndex>),
}

/// The result of [`FormatInput::map_columns`].
pub struct MappedFormat<'a> {
    pub reader: Box<dyn FormatReader + 'a>,
    pub parser: Box<dyn FormatParser>,
    pub columns: InputColumns,
    pub column_positions: ColumnPositions,
    /// The records above the header, which the header search skipped.
    pub preamble: Option<Chunk>,
}

/// Splits an input into chunks of complete rows.
pub trait FormatReader {
    /// Returns `None` at the end of the input.
    fn next_chunk(&mut self) -> Result<Option<Chunk>, Error>;

    /// Whether the remaining input is known to be too small to justify a worker thread.
    fn is_near_end(&self) -> bool {
        false
    }

    /// Returns the notices about the parts of the input that were in no chunk.
    fn take_notices(&mut self) -> Vec<Message> {
        Vec::new()
    }

    /// Returns the records below the last row, which were in no chunk.
    fn take_footer(&mut self) -> Option<Chunk> {
        None
    }
}

/// Parses chunks into blocks. The result for a chunk does not depend on any other chunk.
pub trait FormatParser: Send + Sync {
    fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error>;

    /// A format with [`ColumnSource::HeaderRow`] must return `Some`.
    fn record_layout(&self) -> Option<&RecordLayout> {
        None
    }

    /// The raw bytes of the header, including its line break. Empty if the input has no header of text.
    fn header_text(&self) -> &[u8] {
        self.as_delimited_text().map_or(&[], DelimitedText::header_text)
    }

    /// Returns `Some` if the raw rows are delimited text.
    fn as_delimited_text(&self) -> Option<&dyn DelimitedText> {
        None
    }

    /// Makes typed values get text only on demand.
    fn enable_typed_validation(&mut self) {}

    /// The logical Arrow type and the type tree of each column, if the format is columnar.
    #[cfg(feature = "parquet")]
    fn source_types(&self) -> Option<(&arrow_schema::Fields, &[super::arrays::TypeTree])> {
        None
    }
}
