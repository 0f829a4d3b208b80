//! Parses the rows of a chunk from [`DocumentSplitter`](super::DocumentSplitter).

use fearless_simd::{Level, Simd, dispatch};
use rowgate_core::error::Error;
use rowgate_core::schema::RowLayout;

use super::framing::EXPECTED_AFTER_ITEM;
use crate::input::block::Block;
use crate::input::chunk::{Chunk, RowRange};
use crate::input::json::row::RowParser;
use crate::input::json::syntax::{PositionedBytes, SyntaxError};
use crate::input::json::token::skip_whitespace;

pub fn parse_document_chunk<'a>(chunk: &'a Chunk, names: &RowLayout) -> Result<Block<'a>, Error> {
    let block = Block::new(&chunk.bytes, names.column_count());
    let text = block.text.clone();
    let bytes = text.as_bytes();
    let input = PositionedBytes { bytes: &chunk.bytes, line: chunk.first_line, column: chunk.first_column };
    let map_error = |error| input.build_syntax_error(&error, names.has_sensitive_column);
    let mut parser = RowParser::new(&text, block, names, false);
    dispatch!(Level::new(), simd => parse_ranges(simd, &mut parser, bytes, &chunk.row_ranges))
        .map_err(map_error)?;
    Ok(parser.finish())
}

#[inline(always)]
fn parse_ranges<S: Simd>(
    simd: S,
    parser: &mut RowParser<'_, '_>,
    bytes: &[u8],
    ranges: &[RowRange],
) -> Result<(), SyntaxError> {
    for range in ranges {
        parser.skip_framing();
        let mut offset = range.start;
        while offset < range.end {
            let mut start = skip_whitespace(bytes, offset);
            // A template row must be followed by a comma and another row, so it stays within the array.
            if range.has_separators {
                start = parser.parse_template_rows(simd, start);
            }
            let end = parser.parse_row(simd, start)?;
            offset = end;
            if range.has_separators {
                offset = skip_whitespace(bytes, end);
                if !matches!(bytes.get(offset), Some(b',' | b']')) {
                    return Err(SyntaxError::new(offset, EXPECTED_AFTER_ITEM));
                }
                offset += 1;
            }
            parser.commit_row(start, end);
        }
    }
    Ok(())
}
