//! Chunks: ranges of complete rows that can be parsed independently of each other.

use bytes::Bytes;
use rowgate_core::error::Error;
use rowgate_core::message::Message;

#[cfg(feature = "parquet")]
use super::arrays::ChunkArrays;
use super::lines::LineCounter;

/// The target maximum of cells in a block. It bounds the memory for short rows under a wide schema.
pub(crate) const MAX_BLOCK_CELLS: usize = 1 << 16;

/// A range of complete rows, as records in `bytes` or as decoded arrays.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The records. Empty in a chunk of arrays.
    pub bytes: Bytes,
    /// The one-based physical line of the first byte. In a chunk of arrays, the number of the first row.
    pub first_line: u64,
    /// The number of bytes of `first_line` that precede the chunk.
    pub first_column: u64,
    /// The parts of `bytes` that hold rows, in a chunk of a JSON document. Empty in any other chunk.
    pub(super) row_ranges: Vec<RowRange>,
    #[cfg(feature = "parquet")]
    arrays: Option<ChunkArrays>,
}

impl Chunk {
    /// Creates a chunk of the records in `bytes`.
    pub fn new(bytes: Bytes, first_line: u64, first_column: u64) -> Self {
        Self {
            bytes,
            first_line,
            first_column,
            row_ranges: Vec::new(),
            #[cfg(feature = "parquet")]
            arrays: None,
        }
    }

    /// `first_row` is the one-based number of the first row of `arrays`.
    #[cfg(feature = "parquet")]
    pub(super) fn from_arrays(arrays: ChunkArrays, first_row: u64) -> Self {
        Self { arrays: Some(arrays), ..Self::new(Bytes::new(), first_row, 0) }
    }

    /// The source arrays of the rows, if the format is columnar.
    #[cfg(feature = "parquet")]
    pub(crate) fn arrays(&self) -> Option<&ChunkArrays> {
        self.arrays.as_ref()
    }

    pub(super) fn has_arrays(&self) -> bool {
        cfg_select! {
            feature = "parquet" => self.arrays.is_some(),
            _ => false,
        }
    }

    /// Returns a counter that converts offsets in `bytes` to line numbers.
    pub(crate) fn line_counter(&self) -> LineCounter<'_> {
        LineCounter::new(&self.bytes, self.first_line)
    }

    /// Returns the approximate size of the rows as text.
    pub(crate) fn estimate_text_bytes(&self) -> usize {
        #[cfg(feature = "parquet")]
        if let Some(arrays) = &self.arrays {
            return arrays.text_bytes;
        }
        self.bytes.len()
    }
}

/// Consecutive rows within a chunk that also has bytes between its rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowRange {
    pub start: usize,
    pub end: usize,
    /// Whether each row is followed by a comma or a closing bracket, and not only by whitespace.
    pub has_separators: bool,
}

/// The location of the next chunk in an [`InputWindow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChunkBounds {
    /// The bytes before `start` are framing, such as the `[` of a JSON array.
    pub start: usize,
    /// The chunk is `start..end`, and may be empty.
    pub end: usize,
    /// The bytes in `end..consumed_bytes` are framing too. 0 requests a larger window, or in the last window ends the input.
    pub consumed_bytes: usize,
    /// The number of line breaks in the chunk, if the splitter has counted them.
    pub line_break_count: Option<u64>,
}

/// The start of the unread input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputWindow<'a> {
    pub bytes: &'a [u8],
    /// Whether the input ends with `bytes`.
    pub is_last: bool,
    /// The one-based physical line of the first byte.
    pub line: u64,
    /// The number of bytes of `line` that precede the window.
    pub column: u64,
    /// The target maximum of rows in the chunk. At least 1.
    pub max_rows: usize,
}

/// Finds the record boundaries of one format in a byte stream.
pub(crate) trait ChunkSplitter {
    /// After `consumed_bytes: 0`, the next window has the same start and twice the size, so that rescanning
    /// takes linear time in total. The last window has `is_last` set and may be empty.
    fn find_chunk_bounds(&mut self, window: InputWindow<'_>) -> Result<ChunkBounds, Error>;

    /// Returns the ranges of rows in the last chunk, relative to its start, if the parser needs them.
    fn take_row_ranges(&mut self) -> Vec<RowRange> {
        Vec::new()
    }

    /// Returns the notices about the framing, once the last window has been split.
    fn take_notices(&mut self) -> Vec<Message> {
        Vec::new()
    }

    /// Returns the records below the last row, once the last window has been split.
    fn take_footer(&mut self) -> Option<Chunk> {
        None
    }
}
