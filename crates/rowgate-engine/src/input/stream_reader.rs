//! The [`FormatReader`] of every format whose chunks are ranges of a byte stream.

use rowgate_core::error::Error;
use rowgate_core::message::Message;

use super::buffer::InputBuffer;
use super::chunk::{Chunk, ChunkSplitter, MAX_BLOCK_CELLS};
use super::interface::FormatReader;
use crate::limits::Limits;

/// Chunks grow by `block_bytes` for each multiple of this column count, up to [`MAX_CHUNK_SCALE`] times.
const COLUMNS_PER_SCALE_STEP: usize = 512;
const MAX_CHUNK_SCALE: usize = 4;

pub struct StreamReader<'a, S> {
    buffer: InputBuffer<'a>,
    splitter: S,
    chunk_bytes: usize,
    max_rows: usize,
}

impl<'a, S: ChunkSplitter> StreamReader<'a, S> {
    /// `column_count` is the larger of the input's and the schema's column counts.
    pub fn new(buffer: InputBuffer<'a>, splitter: S, column_count: usize, limits: Limits) -> Self {
        let max_rows = (MAX_BLOCK_CELLS / column_count.max(1)).max(1);
        // A block of a few wide rows would not fill a cell vector.
        let scale = (1 + column_count / COLUMNS_PER_SCALE_STEP).min(MAX_CHUNK_SCALE);
        Self { buffer, splitter, chunk_bytes: limits.block_bytes.saturating_mul(scale), max_rows }
    }
}

impl<S: ChunkSplitter> FormatReader for StreamReader<'_, S> {
    fn next_chunk(&mut self) -> Result<Option<Chunk>, Error> {
        self.buffer.split_next_chunk(&mut self.splitter, self.chunk_bytes, self.max_rows)
    }

    fn is_near_end(&self) -> bool {
        self.buffer.is_near_end()
    }

    fn take_notices(&mut self) -> Vec<Message> {
        self.splitter.take_notices()
    }

    fn take_footer(&mut self) -> Option<Chunk> {
        self.splitter.take_footer()
    }
}
