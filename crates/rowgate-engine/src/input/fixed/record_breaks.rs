//! Splitting a file that has no line ends into lines of `record_length`.

use encoding_rs::Encoding;
use rowgate_core::error::Error;
use rowgate_core::schema::FixedWidthLayout;

use super::ruler::Ruler;
use crate::context::ExecutionContext;
use crate::input::buffer::{BUFFER_BYTES, DETECTION_BYTES, InputBuffer};
use crate::input::generated_stream::GeneratedStream;
use crate::input::lines;

/// Returns `buffer` with a line break after each record, if `layout` has a `record_length` and the input is one line.
pub fn insert_record_breaks<'a>(
    context: &ExecutionContext,
    mut buffer: InputBuffer<'a>,
    layout: &FixedWidthLayout,
    encoding: &'static Encoding,
) -> Result<InputBuffer<'a>, Error> {
    let Some(record_length) = layout.record_length else { return Ok(buffer) };
    let mut breaker = RecordBreaker { ruler: Ruler::new(layout.unit, encoding), record_length, position: 0 };
    // The prefix holds two records, even if each character has four bytes.
    let (prefix, _) = buffer.peek(DETECTION_BYTES + 8 * record_length)?;
    let (first_line, rest) = prefix.split_at(lines::find_line_end(prefix, 0));
    let first_length: usize =
        String::from_utf8_lossy(first_line).chars().map(|c| breaker.ruler.measure_char(c)).sum();
    // An editor may append a line break. A line with one that is shorter than two records is one long record.
    let has_line_ends =
        rest.iter().any(u8::is_ascii_graphic) || (!rest.is_empty() && first_length < 2 * record_length);
    if has_line_ends {
        return Ok(buffer);
    }
    let generate_block = move || {
        let (bytes, is_last) = buffer.peek(BUFFER_BYTES)?;
        // The block ends before its last character, which may be incomplete.
        let last_char_start = bytes.iter().rev().take(4).position(|byte| byte & 0xc0 != 0x80);
        let byte_count =
            bytes.len() - last_char_start.filter(|_| !is_last).map_or(0, |distance| distance + 1);
        let block = breaker.break_block(&bytes[..byte_count]);
        buffer.discard_bytes(byte_count);
        Ok((byte_count > 0).then_some(block))
    };
    Ok(InputBuffer::new(context, Box::new(GeneratedStream::new(generate_block))))
}

struct RecordBreaker {
    ruler: Ruler,
    record_length: usize,
    /// The length of the current record so far.
    position: usize,
}

impl RecordBreaker {
    fn break_block(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        let mut output = Vec::with_capacity(bytes.len() + bytes.len() / self.record_length + 1);
        let has_line_break = lines::find_line_end(bytes, 0) < bytes.len();
        if self.ruler.has_unit_ascii_width() && bytes.is_ascii() && !has_line_break {
            while !bytes.is_empty() {
                self.break_full_record(&mut output);
                let part;
                (part, bytes) = bytes.split_at(bytes.len().min(self.record_length - self.position));
                output.extend_from_slice(part);
                self.position += part.len();
            }
        }
        for segment in bytes.utf8_chunks() {
            for character in segment.valid().chars() {
                if matches!(character, '\r' | '\n') {
                    self.position = 0;
                } else {
                    self.break_full_record(&mut output);
                    self.position += self.ruler.measure_char(character);
                }
                output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            for &byte in segment.invalid() {
                self.break_full_record(&mut output);
                self.position += self.ruler.measure_char('?');
                output.push(byte);
            }
        }
        output
    }

    /// A character that spans two records stays in the first, and counts toward the second.
    #[inline]
    fn break_full_record(&mut self, output: &mut Vec<u8>) {
        if self.position >= self.record_length {
            self.position %= self.record_length;
            output.push(b'\n');
        }
    }
}
