//! The buffered, unread part of an input stream, with its line and column.

use std::io::{self, BufRead, Read};

use bytes::{Buf, BytesMut};
use rowgate_core::error::Error;

use super::chunk::{Chunk, ChunkSplitter, InputWindow};
use super::error::InputError;
use super::lines;
use crate::context::{ExecutionContext, Reservation};

pub type ByteStream<'a> = Box<dyn BufRead + 'a>;

/// The size of the buffer between two stream adapters.
pub const BUFFER_BYTES: usize = 64 << 10;
/// The prefix size that covers every binary signature. That of tar has the highest offset.
pub const SIGNATURE_BYTES: usize = 512;
/// The prefix size from which a text format is detected.
pub const DETECTION_BYTES: usize = 64 << 10;
const SMALL_BUFFER_BYTES: usize = 4096;
/// Ctrl-Z, which DOS programs and the `copy` command of Windows append to a text file.
const DOS_END_MARK: u8 = 0x1a;

/// Converts an error from reading the input stream. An [`Error`] inside it is returned unchanged.
pub fn map_body_read_error(error: io::Error) -> Error {
    error
        .downcast::<Error>()
        .unwrap_or_else(|error| InputError::ReadFailed { cause: error.to_string() }.into())
}

pub struct InputBuffer<'a> {
    stream: ByteStream<'a>,
    buffer: BytesMut,
    reservation: Reservation,
    has_ended: bool,
    drops_end_mark: bool,
    line: u64,
    column: u64,
}

impl<'a> InputBuffer<'a> {
    pub fn new(context: &ExecutionContext, stream: ByteStream<'a>) -> Self {
        let reservation = context.create_memory_reservation("the longest row");
        Self {
            stream,
            buffer: BytesMut::new(),
            reservation,
            has_ended: false,
            drops_end_mark: false,
            line: 1,
            column: 0,
        }
    }

    /// The one-based line of the next unread byte.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Returns up to `byte_count` unread bytes, and whether the input ends with them.
    /// The result does not depend on the sizes of the stream's reads.
    #[inline]
    pub fn peek(&mut self, byte_count: usize) -> Result<(&[u8], bool), Error> {
        if !self.has_ended {
            self.fill_buffer(byte_count)?;
        }
        let length = self.buffer.len();
        Ok((&self.buffer[..length.min(byte_count)], length <= byte_count))
    }

    /// Reads until the buffer has more than `byte_count` bytes, or the stream ends.
    fn fill_buffer(&mut self, byte_count: usize) -> Result<(), Error> {
        while self.buffer.len() <= byte_count && !self.has_ended {
            let available = self.stream.fill_buf().map_err(map_body_read_error)?;
            let missing_bytes = byte_count + 1 - self.buffer.len();
            let copied_bytes = available.len().min(missing_bytes);
            // Growing copies the buffer, so the old and the new allocation briefly coexist.
            self.reservation.try_grow_to((self.buffer.len() + copied_bytes) / 2 * 3)?;
            // A small input gets a small buffer. For any other, the full size is allocated at once.
            if self.buffer.len() > SMALL_BUFFER_BYTES || self.line > 2 {
                self.buffer.reserve(if copied_bytes > 0 { missing_bytes } else { 0 });
            }
            self.buffer.extend_from_slice(&available[..copied_bytes]);
            self.stream.consume(copied_bytes);
            self.has_ended = copied_bytes == 0;
        }
        if self.drops_end_mark {
            self.drop_end_mark();
        }
        Ok(())
    }

    /// Drops a [`DOS_END_MARK`] in the last byte of the input, now or when the stream ends. [`Self::peek`] does not
    /// return that byte any earlier.
    pub fn drop_end_mark(&mut self) {
        self.drops_end_mark = true;
        if self.has_ended && self.buffer.last() == Some(&DOS_END_MARK) {
            self.buffer.truncate(self.buffer.len() - 1);
        }
    }

    /// Returns the unread bytes as a stream, for a decompressor or transcoder.
    pub fn into_stream(self) -> impl BufRead + 'a {
        Read::chain(self.buffer.reader(), self.stream)
    }

    /// Drops `byte_count` peeked bytes without advancing the line or the column.
    pub fn discard_bytes(&mut self, byte_count: usize) {
        self.buffer.advance(byte_count);
    }

    /// Consumes `byte_count` peeked bytes as a chunk.
    pub fn take_chunk(&mut self, byte_count: usize) -> Chunk {
        self.take_counted_chunk(byte_count, None)
    }

    fn take_counted_chunk(&mut self, byte_count: usize, line_break_count: Option<u64>) -> Chunk {
        let (first_line, first_column) = (self.line, self.column);
        self.advance_position(byte_count, line_break_count);
        Chunk::new(self.buffer.split_to(byte_count).freeze(), first_line, first_column)
    }

    #[inline]
    fn skip_bytes(&mut self, byte_count: usize) {
        if byte_count > 0 {
            self.advance_position(byte_count, None);
            self.discard_bytes(byte_count);
        }
    }

    /// Advances the line and the column past the next `byte_count` bytes.
    fn advance_position(&mut self, byte_count: usize, line_break_count: Option<u64>) {
        let (bytes, rest) = self.buffer.split_at(byte_count);
        let Some(last_break) = memchr::memrchr2(b'\n', b'\r', bytes) else {
            return self.column += byte_count as u64;
        };
        let splits_crlf = bytes.last() == Some(&b'\r') && rest.first() == Some(&b'\n');
        self.line +=
            line_break_count.unwrap_or_else(|| lines::count_line_breaks(bytes)) - u64::from(splits_crlf);
        self.column = (byte_count - last_break - 1) as u64;
    }

    /// Drops `line_count` lines of any length, in constant memory.
    pub fn skip_lines(&mut self, line_count: usize) -> Result<(), Error> {
        let target_line = self.line.saturating_add(line_count as u64);
        while self.line < target_line {
            let (bytes, _) = self.peek(SMALL_BUFFER_BYTES)?;
            if bytes.is_empty() {
                break;
            }
            let next_line_start = lines::skip_line_break(bytes, lines::find_line_end(bytes, 0));
            self.skip_bytes(next_line_start);
        }
        Ok(())
    }

    pub fn is_near_end(&self) -> bool {
        // A closing bracket, a line break or a footer may follow the last chunk.
        self.has_ended && self.buffer.len() < SMALL_BUFFER_BYTES
    }

    /// Consumes the next chunk of about `chunk_bytes` and `max_rows`. A longer row enlarges the chunk.
    pub fn split_next_chunk(
        &mut self,
        splitter: &mut dyn ChunkSplitter,
        chunk_bytes: usize,
        max_rows: usize,
    ) -> Result<Option<Chunk>, Error> {
        let mut window_bytes = chunk_bytes.max(1);
        loop {
            let (line, column) = (self.line, self.column);
            let (bytes, is_last) = self.peek(window_bytes)?;
            let bounds =
                splitter.find_chunk_bounds(InputWindow { bytes, is_last, line, column, max_rows })?;
            if bounds.consumed_bytes == 0 {
                if is_last {
                    return Ok(None);
                }
                window_bytes *= 2;
                continue;
            }
            self.skip_bytes(bounds.start);
            let mut chunk = self.take_counted_chunk(bounds.end - bounds.start, bounds.line_break_count);
            chunk.row_ranges = splitter.take_row_ranges();
            self.skip_bytes(bounds.consumed_bytes - bounds.end);
            if !chunk.bytes.is_empty() {
                return Ok(Some(chunk));
            }
        }
    }
}
