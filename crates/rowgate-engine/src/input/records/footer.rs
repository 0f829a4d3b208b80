//! Splitting records into chunks while excluding the footer and trailing blank lines.

use std::collections::VecDeque;
use std::ops::Range;

use rowgate_core::error::Error;
use rowgate_core::types::pattern::Pattern;

use super::syntax::RecordSyntax;
use crate::input::chunk::{Chunk, ChunkBounds, ChunkSplitter, InputWindow};
use crate::input::control_lines::find_matching_text;
use crate::input::error::InputError;
use crate::input::lines;
use crate::limits::Limits;

/// Records that may be the footer are buffered, up to the larger of `max_row_bytes` and this size.
const MIN_FOOTER_LOOKAHEAD_BYTES: usize = 1 << 20;
/// An upper bound for the size of most records. It affects only speed.
const TYPICAL_RECORD_BYTES: usize = 512;

/// The last `record_count` records are the footer, and so are the adjacent records that match `pattern`.
#[derive(Clone, Debug, Default)]
pub struct FooterRule {
    /// The value of `skip_footer`.
    pub record_count: usize,
    /// The value of `footer_pattern`.
    pub pattern: Option<Pattern>,
    /// The delimiter of delimited text.
    pub delimiter: Option<String>,
    /// Whether the table starts after empty worksheet columns, whose commas `pattern` need not match.
    pub has_margin: bool,
}

impl FooterRule {
    pub fn is_set(&self) -> bool {
        self.record_count > 0 || self.pattern.is_some()
    }

    /// Whether `pattern` matches any form of a rendered record that [`find_matching_text`] allows.
    pub fn matches_text(&self, record_text: &[u8]) -> bool {
        let Some(pattern) = &self.pattern else { return false };
        let text = String::from_utf8_lossy(record_text);
        let matches = |text: &str| find_matching_text(pattern, text, self.delimiter.as_deref()).is_some();
        matches(&text) || (self.has_margin && matches(text.trim_start_matches(',')))
    }
}

/// The rules that separate a table's rows from its other records.
#[derive(Clone, Debug, Default)]
pub struct RecordLayout {
    /// Whether a record with no content is a row of nulls.
    pub keeps_empty_rows: bool,
    pub footer: FooterRule,
    /// The minimum number of non-blank cells in the first rows. 0 if the table has no preamble or no rows.
    pub min_filled_cells: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordContent {
    Comment,
    /// Every cell is empty and unquoted.
    Blank,
    /// The record has a value, or is malformed.
    Filled,
}

pub struct SplitRecord {
    /// The record's offsets in the window, without its line break.
    pub range: Range<usize>,
    pub next_start: usize,
    pub content: RecordContent,
}

/// Finds the record boundaries of one format.
pub trait RecordSplitter {
    type Syntax: RecordSyntax;

    /// Returns the end of the first `window.max_rows` complete records. The next window starts there.
    fn find_records_end(&mut self, window: InputWindow<'_>) -> Result<usize, Error>;

    /// Returns a record boundary at or before `max_offset`, if one can be found faster than by `iter_records`.
    fn find_boundary_before(&self, window: InputWindow<'_>, max_offset: usize) -> Option<usize>;

    /// Iterates over the complete records from the boundary at `start`, without changing the splitter's state.
    fn iter_records(
        &self,
        window: InputWindow<'_>,
        start: usize,
    ) -> impl Iterator<Item = Result<SplitRecord, Error>>;
}

/// A [`ChunkSplitter`] that withholds records until they are known not to be the footer.
pub struct FooterSplitter<S> {
    splitter: S,
    layout: RecordLayout,
    /// Whether a line of spaces is a value, as it is in a table of one column.
    keeps_space_lines: bool,
    max_lookahead_bytes: usize,
    /// The number of unread bytes that are known to precede the footer.
    bytes_above_footer: usize,
    footer: Option<Chunk>,
}

impl<S: RecordSplitter> FooterSplitter<S> {
    /// `width` is the number of cells in a row.
    pub fn new(splitter: S, layout: &RecordLayout, width: usize, limits: Limits) -> Self {
        Self {
            splitter,
            layout: layout.clone(),
            keeps_space_lines: width == 1,
            max_lookahead_bytes: limits.max_row_bytes.max(MIN_FOOTER_LOOKAHEAD_BYTES),
            bytes_above_footer: 0,
            footer: None,
        }
    }

    /// Returns the end of the last non-blank record that can't be part of the footer, or 0 if there is none.
    fn find_end_above_footer(&self, window: InputWindow<'_>) -> Result<usize, Error> {
        // The last few records of a window usually suffice.
        let tail_start =
            window.bytes.len().saturating_sub((self.layout.footer.record_count + 2) * TYPICAL_RECORD_BYTES);
        if tail_start > 0
            && window.bytes.len() <= MIN_FOOTER_LOOKAHEAD_BYTES
            && let Some(start) = self.splitter.find_boundary_before(window, tail_start)
            && let end @ 1.. = self.find_end_above_footer_from(start, window)?
        {
            return Ok(end);
        }
        self.find_end_above_footer_from(0, window)
    }

    /// Like [`Self::find_end_above_footer`], but considers only the records from `start`.
    fn find_end_above_footer_from(&self, start: usize, window: InputWindow<'_>) -> Result<usize, Error> {
        let (mut pending_records, mut end_above_footer) = (VecDeque::new(), 0);
        let footer_records = self.layout.footer.record_count;
        let counts_blank_records = footer_records == 0 && self.layout.keeps_empty_rows;
        for record in self.splitter.iter_records(window, start) {
            let record = record?;
            let next_start = record.next_start;
            let is_counted = match record.content {
                RecordContent::Comment => false,
                RecordContent::Blank => counts_blank_records && !record.range.is_empty(),
                RecordContent::Filled => true,
            };
            if is_counted {
                pending_records.push_back(record);
            }
            if pending_records.len() > footer_records
                && let Some(oldest) = pending_records.pop_front()
                && !self.continues_footer(&window.bytes[oldest.range])
            {
                end_above_footer = oldest.next_start;
            }
            // The limit is checked at every record, so that the result does not depend on where the window ends.
            if next_start - end_above_footer > self.max_lookahead_bytes {
                let line = window.line + lines::count_line_breaks(&window.bytes[..end_above_footer]);
                return Err(InputError::FooterTooLong { line, max_bytes: self.max_lookahead_bytes }.into());
            }
        }
        Ok(end_above_footer)
    }

    /// Whether `record` belongs to the footer under `footer_pattern`, provided that no row follows it.
    fn continues_footer(&self, record: &[u8]) -> bool {
        self.layout.footer.pattern.is_some()
            && ((!self.keeps_space_lines && record.trim_ascii().is_empty())
                || self.layout.footer.matches_text(&S::Syntax::render_record(record)))
    }
}

impl<S: RecordSplitter> ChunkSplitter for FooterSplitter<S> {
    fn find_chunk_bounds(&mut self, mut window: InputWindow<'_>) -> Result<ChunkBounds, Error> {
        // Trailing blank lines are never rows, so `keeps_empty_rows` needs the same lookahead as a footer.
        if self.layout.footer.is_set() || self.layout.keeps_empty_rows {
            if self.bytes_above_footer == 0 {
                self.bytes_above_footer = self.find_end_above_footer(window)?;
            }
            if self.bytes_above_footer == 0 && window.is_last && !window.bytes.is_empty() {
                self.footer = Some(Chunk::new(window.bytes.to_vec().into(), window.line, 0));
                let consumed_bytes = window.bytes.len();
                return Ok(ChunkBounds { start: 0, end: 0, consumed_bytes, line_break_count: None });
            }
            if let Some(bytes) = window.bytes.get(..self.bytes_above_footer) {
                window = InputWindow { bytes, is_last: true, ..window };
            }
        }
        let end = self.splitter.find_records_end(window)?;
        self.bytes_above_footer = self.bytes_above_footer.saturating_sub(end);
        Ok(ChunkBounds { start: 0, end, consumed_bytes: end, line_break_count: None })
    }

    fn take_footer(&mut self) -> Option<Chunk> {
        self.footer.take()
    }
}
