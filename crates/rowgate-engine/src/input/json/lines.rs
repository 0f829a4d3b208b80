//! NDJSON: one row per line.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use rowgate_core::error::Error;
use rowgate_core::finding::{FindingCode, Violation};
use rowgate_core::schema::{ColumnNameIndex, RowLayout};

use super::row::RowParser;
use super::syntax::{PositionedBytes, SyntaxError};
use crate::input::block::Block;
use crate::input::chunk::{Chunk, ChunkBounds, ChunkSplitter, InputWindow};
use crate::input::lines;
use crate::limits::Limits;

/// Returns the end of the line at `start`, and the start of the next line.
#[inline]
pub(super) fn find_line_bounds(bytes: &[u8], start: usize) -> (usize, usize) {
    let end = lines::find_line_end(bytes, start);
    (end, lines::skip_line_break(bytes, end))
}

/// Splits NDJSON into chunks at line breaks.
#[derive(Debug)]
pub struct LineSplitter {
    limits: Limits,
}

impl LineSplitter {
    pub fn new(limits: Limits) -> Self {
        Self { limits }
    }
}

impl ChunkSplitter for LineSplitter {
    fn find_chunk_bounds(&mut self, window: InputWindow<'_>) -> Result<ChunkBounds, Error> {
        let bytes = window.bytes;
        // Split at the last line feed, unless that could exceed `max_rows` or `max_row_bytes`.
        if let Some(line_feed) = memchr::memrchr(b'\n', bytes)
            .filter(|&line_feed| line_feed <= self.limits.max_row_bytes && !window.is_last)
            && let count = lines::count_line_breaks(&bytes[..=line_feed])
            && count <= window.max_rows as u64
        {
            return Ok(ChunkBounds {
                start: 0,
                end: line_feed + 1,
                consumed_bytes: line_feed + 1,
                line_break_count: Some(count),
            });
        }
        let (mut consumed_bytes, mut count) = (0, 0);
        while consumed_bytes < bytes.len() && count < window.max_rows {
            let (end, next) = find_line_bounds(bytes, consumed_bytes);
            if end - consumed_bytes > self.limits.max_row_bytes {
                if consumed_bytes > 0 {
                    break;
                }
                let input = PositionedBytes { bytes, line: window.line, column: window.column };
                return Err(input.build_row_too_long_error(0, self.limits));
            }
            // A trailing CR may be the first half of a CRLF.
            if next == bytes.len() && !window.is_last && !bytes.ends_with(b"\n") {
                break;
            }
            consumed_bytes = next;
            count += 1;
        }
        Ok(ChunkBounds { start: 0, end: consumed_bytes, consumed_bytes, line_break_count: None })
    }
}

/// Parses a chunk from [`LineSplitter`]. A syntax error rejects only its own line.
pub fn parse_ndjson_chunk<'a>(chunk: &'a Chunk, names: &RowLayout) -> Result<Block<'a>, Error> {
    let block = Block::new(&chunk.bytes, names.column_count());
    let text = block.text.clone();
    let mut parser = RowParser::new(&text, block, names, true);

    dispatch!(Level::new(), simd => parse_lines(simd, &mut parser, text.as_bytes(), chunk, names));
    Ok(parser.finish())
}

#[inline(always)]
fn parse_lines<S: Simd>(
    simd: S,
    parser: &mut RowParser<'_, '_>,
    bytes: &[u8],
    chunk: &Chunk,
    names: &ColumnNameIndex,
) {
    let mut line_start = 0;
    while line_start < bytes.len() {
        line_start = parser.parse_template_rows(simd, line_start);
        line_start = lines::skip_byte_order_marks(bytes, line_start);
        let start = skip_blanks(bytes, line_start);
        let end = if bytes.get(start).is_none_or(|&byte| lines::is_line_break(byte)) {
            parser.block.skipped_lines += 1;
            start
        } else {
            match parser.parse_row(simd, start).map(|after| skip_blanks(bytes, after)) {
                Ok(end) if bytes.get(end).is_none_or(|&byte| lines::is_line_break(byte)) => {
                    parser.commit_row(start, end);
                    end
                }
                Ok(after) => {
                    let error = SyntaxError::new(after, "the end of the line");
                    reject_line(parser, chunk, names, line_start..start, &error)
                }
                Err(error) => reject_line(parser, chunk, names, line_start..start, &error),
            }
        };
        line_start = lines::skip_line_break(bytes, end);
    }
}

#[inline(always)]
fn skip_blanks(bytes: &[u8], mut offset: usize) -> usize {
    while let Some(b' ' | b'\t') = bytes.get(offset) {
        offset += 1;
    }
    offset
}

/// Rejects the line whose leading whitespace is the range `indent`, and returns the end of the line.
#[cold]
fn reject_line(
    parser: &mut RowParser<'_, '_>,
    chunk: &Chunk,
    names: &ColumnNameIndex,
    indent: Range<usize>,
    error: &SyntaxError,
) -> usize {
    let end = parser.get_bounded_text(indent.end).len();
    let cause = error.describe(&chunk.bytes[..end], "line", names.has_sensitive_column);
    let message = format!("invalid JSON at column {}: {cause}", error.offset - indent.start + 1);
    parser.reject_row(indent.end, end, Violation::new(FindingCode::MalformedRow, message));
    end
}
