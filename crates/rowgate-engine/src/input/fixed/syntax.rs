//! Records that are single lines.

use std::borrow::Cow;

use rowgate_core::error::Error;

use crate::input::chunk::{ChunkBounds, ChunkSplitter, InputWindow};
use crate::input::dialect::Dialect;
use crate::input::error::InputError;
use crate::input::lines;
use crate::input::records::{
    DecodedRecord, RecordContent, RecordPrefix, RecordSplitter, RecordSyntax, SplitRecord,
};
use crate::input::state::InputState;

/// The end-of-file mark that DOS programs and some mainframe transfers append.
const SUBSTITUTE: u8 = 0x1a;

#[derive(Clone)]
pub struct LineSyntax {
    pub comment: Option<String>,
    pub max_row_bytes: usize,
}

impl LineSyntax {
    pub fn from_state(state: &InputState) -> Self {
        Self { comment: state.options.comment.clone(), max_row_bytes: state.limits().max_row_bytes }
    }

    #[inline]
    pub fn classify_line(&self, line: &[u8]) -> RecordContent {
        match line {
            _ if self.comment.as_ref().is_some_and(|comment| line.starts_with(comment.as_bytes())) => {
                RecordContent::Comment
            }
            [SUBSTITUTE] => RecordContent::Comment,
            _ if line.iter().all(|byte| matches!(byte, b' ' | b'\t')) => RecordContent::Blank,
            _ => RecordContent::Filled,
        }
    }
}

impl RecordSyntax for LineSyntax {
    const OMITS_TRAILING_CELLS: bool = false;

    /// The record has one cell, which is the whole line.
    fn decode_record(&self, prefix: RecordPrefix<'_>, start: usize) -> Option<DecodedRecord<Self>> {
        let window =
            InputWindow { bytes: prefix.bytes, is_last: prefix.is_last, line: 1, column: 0, max_rows: 1 };
        let record = self.iter_records(window, start).next()?.ok()?;
        (record.content == RecordContent::Filled).then(|| DecodedRecord {
            syntax: self.clone(),
            range: start..record.next_start,
            cells: vec![String::from_utf8_lossy(&prefix.bytes[record.range]).into_owned()],
            merged_ranges: Vec::new(),
        })
    }

    fn comment(&self) -> Option<&str> {
        self.comment.as_deref()
    }

    fn dialect(&self) -> Option<&Dialect> {
        None
    }

    fn render_record(record: &[u8]) -> Cow<'_, [u8]> {
        record.into()
    }
}

impl RecordSplitter for LineSyntax {
    type Syntax = Self;

    fn find_records_end(&mut self, window: InputWindow<'_>) -> Result<usize, Error> {
        // In such a window no line can be too long, and the lines need not be found one by one.
        if (1..=self.max_row_bytes).contains(&window.bytes.len())
            && lines::count_line_breaks(window.bytes) < window.max_rows as u64
        {
            let length = window.bytes.len();
            return Ok(if window.is_last {
                length
            } else {
                self.find_boundary_before(window, length - 1).unwrap_or(0)
            });
        }
        let mut records_end = 0;
        for record in self.iter_records(window, 0).take(window.max_rows) {
            match record {
                Ok(record) => records_end = record.next_start,
                Err(error) if records_end == 0 => return Err(error),
                // The rows before the error form a chunk first, so that errors are reported in input order.
                Err(_) => break,
            }
        }
        Ok(records_end)
    }

    fn find_boundary_before(&self, window: InputWindow<'_>, max_offset: usize) -> Option<usize> {
        let splits_crlf = max_offset > 0 && window.bytes[max_offset - 1..].starts_with(b"\r\n");
        memchr::memrchr2(b'\n', b'\r', &window.bytes[..max_offset - usize::from(splits_crlf)])
            .map(|end| end + 1)
    }

    fn iter_records(
        &self,
        window: InputWindow<'_>,
        mut start: usize,
    ) -> impl Iterator<Item = Result<SplitRecord, Error>> {
        std::iter::from_fn(move || {
            window.bytes.get(start)?;
            let end = lines::find_line_end(window.bytes, start);
            if end - start > self.max_row_bytes {
                let line = window.line + lines::count_line_breaks(&window.bytes[..start]);
                return Some(Err(InputError::RowTooLong { line, max_bytes: self.max_row_bytes }.into()));
            }
            // An LF may follow a CR at the end of the window.
            if !window.is_last && matches!(window.bytes[end..], [] | [b'\r']) {
                return None;
            }
            let range = lines::skip_byte_order_marks(window.bytes, start)..end;
            start = lines::skip_line_break(window.bytes, end);
            let content = self.classify_line(&window.bytes[range.clone()]);
            Some(Ok(SplitRecord { range, next_start: start, content }))
        })
    }
}

impl ChunkSplitter for LineSyntax {
    fn find_chunk_bounds(&mut self, window: InputWindow<'_>) -> Result<ChunkBounds, Error> {
        let end = self.find_records_end(window)?;
        Ok(ChunkBounds { start: 0, end, consumed_bytes: end, line_break_count: None })
    }
}
