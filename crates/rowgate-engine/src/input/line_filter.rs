//! Selecting the lines of one record type, in a text file that has several.

use std::io::BufRead;

use rowgate_core::error::Error;
use rowgate_core::schema::{ReadOptions, RecordFilter};
use rowgate_core::types::pattern::Pattern;

use super::buffer::{BUFFER_BYTES, InputBuffer};
use super::chunk::Chunk;
use super::decode::{Utf8Input, open_as_utf8};
use super::fixed::{LineSyntax, insert_record_breaks};
use super::generated_stream::GeneratedStream;
use super::lines;
use super::records::RecordContent;
use crate::context::ExecutionContext;

fn read_lines(context: &ExecutionContext, buffer: &mut InputBuffer<'_>) -> Result<Option<Chunk>, Error> {
    context.check_interrupted()?;
    let mut splitter = LineSyntax { comment: None, max_row_bytes: context.limits().max_row_bytes };
    buffer.split_next_chunk(&mut splitter, BUFFER_BYTES, usize::MAX)
}

/// Iterates over each line of `bytes` and its line break.
fn iter_lines(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        bytes.first()?;
        let (end, line) = (lines::find_line_end(bytes, 0), bytes);
        let next_start = lines::skip_line_break(bytes, end);
        bytes = &bytes[next_start..];
        Some((&line[lines::skip_byte_order_marks(line, 0)..end], &line[end..next_start]))
    })
}

/// Returns `buffer` with each line that `filter` excludes emptied, so that the others keep their line numbers.
pub fn filter_lines<'a>(
    context: &ExecutionContext,
    mut buffer: InputBuffer<'a>,
    filter: RecordFilter,
) -> InputBuffer<'a> {
    let stream_context = context.clone();
    let generate_block = move || {
        let Some(chunk) = read_lines(&stream_context, &mut buffer)? else { return Ok(None) };
        let mut block = Vec::with_capacity(chunk.bytes.len());
        for (line, line_break) in iter_lines(&chunk.bytes) {
            if filter.matches(&String::from_utf8_lossy(line)) {
                block.extend_from_slice(line);
            }
            // After the removal of a line, a lone CR could precede an LF and form one line break with it.
            block.extend_from_slice(if line_break == b"\r" { b"\n" } else { line_break });
        }
        Ok(Some(block))
    };
    InputBuffer::new(context, Box::new(GeneratedStream::new(generate_block)))
}

/// Calls `visit` with the one-based number of each line of `body` that none of `patterns` matches. Blank lines,
/// comments and the lines of `skip_lines` are exempt.
///
/// # Errors
///
/// Fails if `body` can't be read, a limit is exceeded, or `visit` fails.
pub fn find_unmatched_lines(
    context: &ExecutionContext,
    body: impl BufRead,
    options: &ReadOptions,
    patterns: &[Pattern],
    mut visit: impl FnMut(u64) -> Result<(), Error>,
) -> Result<(), Error> {
    let Utf8Input { mut buffer, encoding, .. } = open_as_utf8(context, body, options)?;
    if let Some(layout) = &options.fixed_width {
        buffer = insert_record_breaks(context, buffer, layout, encoding)?;
    }
    buffer.skip_lines(options.skip_lines.unwrap_or(0))?;
    let syntax =
        LineSyntax { comment: options.comment.clone(), max_row_bytes: context.limits().max_row_bytes };
    while let Some(chunk) = read_lines(context, &mut buffer)? {
        for (number, (line, _)) in (chunk.first_line..).zip(iter_lines(&chunk.bytes)) {
            let text = String::from_utf8_lossy(line);
            if syntax.classify_line(line) == RecordContent::Filled
                && !patterns.iter().any(|pattern| pattern.matches(&text))
            {
                visit(number)?;
            }
        }
    }
    Ok(())
}
