//! Decoding and splitting encoded worksheet rows, for the header search and the footer.

use std::borrow::Cow;

use rowgate_core::error::Error;

use super::row_encoding::{
    FILLED_TAG, ROW_TERMINATOR, SEPARATOR, count_covered_columns, decode_cell, render_as_csv,
};
use crate::input::chunk::InputWindow;
use crate::input::dialect::Dialect;
use crate::input::error::InputError;
use crate::input::lines;
use crate::input::records::{
    DecodedRecord, RecordContent, RecordPrefix, RecordSplitter, RecordSyntax, SplitRecord,
};

#[derive(Clone)]
pub struct WorksheetSyntax {
    /// A row whose first cell is text with this prefix is a comment.
    pub comment: Option<String>,
    pub max_row_bytes: usize,
    /// The number of empty columns to the left of the table.
    pub margin: usize,
}

impl WorksheetSyntax {
    pub fn is_comment(&self, row: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|comment| row.starts_with(comment.as_bytes()))
    }

    /// Iterates over the rows from `start`, each as its start and end offsets. The last item may be an error.
    fn iter_rows(
        &self,
        window: InputWindow<'_>,
        mut start: usize,
    ) -> impl Iterator<Item = Result<(usize, usize), Error>> {
        std::iter::from_fn(move || {
            let rest = &window.bytes[start..];
            let row_bytes = memchr::memchr(ROW_TERMINATOR, rest);
            if row_bytes.unwrap_or(rest.len()) > self.max_row_bytes {
                let line = window.line + lines::count_line_breaks(&window.bytes[..start]);
                return Some(Err(InputError::RowTooLong { line, max_bytes: self.max_row_bytes }.into()));
            }
            let row = (start, start + row_bytes?);
            start = row.1 + 1;
            Some(Ok(row))
        })
    }
}

impl RecordSyntax for WorksheetSyntax {
    const OMITS_TRAILING_CELLS: bool = true;

    fn decode_record(&self, prefix: RecordPrefix<'_>, start: usize) -> Option<DecodedRecord<Self>> {
        let row_bytes = memchr::memchr(ROW_TERMINATOR, &prefix.bytes[start..])?;
        let end = start + row_bytes;
        // A worksheet that was imported from CSV may have the file's BOM in its first cell.
        let row = &prefix.bytes[lines::skip_byte_order_marks(prefix.bytes, start)..end];
        if row_bytes == 0 || row_bytes > self.max_row_bytes || self.is_comment(row) {
            return None;
        }
        let (mut cells, mut merged_ranges) = (Vec::new(), Vec::new());
        for (position, cell) in String::from_utf8_lossy(row)
            .split(SEPARATOR)
            .skip(self.margin)
            .take(prefix.max_cells.saturating_add(1))
            .enumerate()
        {
            if let covered_columns @ 1.. = count_covered_columns(cell) {
                merged_ranges.push(position..position + covered_columns + 1);
            }
            // `fill_merged` does not apply to titles and headers.
            cells.push(if cell.starts_with(FILLED_TAG) {
                String::new()
            } else {
                decode_cell(cell).1.into_owned()
            });
        }
        (!cells.is_empty()).then(|| DecodedRecord {
            syntax: self.clone(),
            range: start..end + 1,
            cells,
            merged_ranges,
        })
    }

    fn comment(&self) -> Option<&str> {
        self.comment.as_deref()
    }

    fn dialect(&self) -> Option<&Dialect> {
        None
    }

    fn render_record(record: &[u8]) -> Cow<'_, [u8]> {
        render_as_csv(&String::from_utf8_lossy(record)).into_bytes().into()
    }
}

impl RecordSplitter for WorksheetSyntax {
    type Syntax = Self;

    fn find_records_end(&mut self, window: InputWindow<'_>) -> Result<usize, Error> {
        let mut records_end = 0;
        for row in self.iter_rows(window, 0).take(window.max_rows) {
            match row {
                Ok((_, end)) => records_end = end + 1,
                Err(error) if records_end == 0 => return Err(error),
                // The rows before the error form a chunk first, so that errors are reported in input order.
                Err(_) => break,
            }
        }
        Ok(records_end)
    }

    fn find_boundary_before(&self, window: InputWindow<'_>, max_offset: usize) -> Option<usize> {
        memchr::memrchr(ROW_TERMINATOR, &window.bytes[..max_offset]).map(|end| end + 1)
    }

    fn iter_records(
        &self,
        window: InputWindow<'_>,
        start: usize,
    ) -> impl Iterator<Item = Result<SplitRecord, Error>> {
        self.iter_rows(window, start).map(move |row| {
            let (start, end) = row?;
            let content = match &window.bytes[start..end] {
                row if self.is_comment(row) => RecordContent::Comment,
                [] => RecordContent::Blank,
                _ => RecordContent::Filled,
            };
            Ok(SplitRecord { range: start..end, next_start: end + 1, content })
        })
    }
}
