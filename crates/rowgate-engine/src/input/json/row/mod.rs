//! Parses one JSON value into one row of a block.
//!
//! [`template`] and [`fast_path`] parse ordinary rows from the structural index. Any row that they decline goes
//! to [`fallback`], the reference parser, which alone reports errors.

mod fallback;
mod fast_path;
mod template;
#[cfg(test)]
mod tests;
mod unknown_keys;

use std::ops::Range;

use fearless_simd::Simd;
use rowgate_core::finding::{Violation, truncate_value};
use rowgate_core::schema::{ColumnNameIndex, RowLayout};

use self::template::RowTemplate;
use super::key_prefix::KeyPrefixCache;
use super::keys::KeyTable;
use super::shredder::Shredder;
use super::structural_index::StructuralIndex;
use super::syntax::SyntaxError;
use crate::input::backoff::Backoff;
use crate::input::block::{Block, Span};
use crate::input::lines;

/// Bounds the key table for a row of millions of tiny keys.
const MAX_UNKNOWN_KEYS: usize = 100_000;
/// Rows that are longer on average, under a schema with nested columns, are parsed without the structural index.
const MIN_NESTED_BYTES_PER_COLUMN: usize = 48;
const PREALLOCATED_CELLS: usize = 256;

/// The most recent assignment to the slot of a column or an unknown key.
#[derive(Clone, Default)]
struct SlotState {
    attempt: u32,
    /// The range of the key in the text. Only the fallback parser sets it.
    key_range: Range<u32>,
}

/// Parses each row in two steps, so that the caller can validate the bytes after the row before it is added:
/// [`parse_row`](Self::parse_row), then [`commit_row`](Self::commit_row) or [`reject_row`](Self::reject_row).
pub struct RowParser<'t, 'a> {
    /// The block's text, borrowed separately so that `block` can be mutated.
    text: &'t str,
    names: &'t ColumnNameIndex,
    pub block: Block<'a>,
    keys: KeyTable,
    prefix_cache: KeyPrefixCache<'t>,
    index: StructuralIndex,
    template: RowTemplate,
    /// The backoff of the fast path. While it skips attempts, no key prefixes are cached.
    backoff: Backoff,
    is_ndjson: bool,
    /// The offset at which the current row must end. Stale if it is not greater than the row's start.
    row_end_limit: usize,
    /// The number of the current parse attempt, from 1.
    attempt: u32,
    /// The index of the row that the last attempt wrote cells for.
    last_attempted_row: Option<usize>,
    slots: Vec<SlotState>,
    /// The current row's keys that match no column.
    row_unknown_keys: Vec<usize>,
    /// The first reason to reject the current row although it is valid JSON.
    violation: Option<Violation>,
    /// The current row's unknown key whose value is an array of objects, or any array if the key is `rows`.
    rows_key: Option<usize>,
    /// The number of notices added to `block`.
    notice_count: usize,
    unescaped: String,
    /// `None` if the schema has no nested column.
    shredder: Option<Box<Shredder<'t, 't>>>,
}

impl<'t, 'a> RowParser<'t, 'a> {
    pub fn new(text: &'t str, block: Block<'a>, names: &'t RowLayout, is_ndjson: bool) -> Self {
        Self {
            text,
            names,
            block,
            keys: KeyTable::default(),
            prefix_cache: KeyPrefixCache::default(),
            index: StructuralIndex::default(),
            template: RowTemplate::default(),
            backoff: Backoff::default(),
            is_ndjson,
            row_end_limit: if is_ndjson { 0 } else { text.len() },
            attempt: 0,
            last_attempted_row: None,
            slots: vec![SlotState::default(); names.column_count()],
            row_unknown_keys: Vec::new(),
            violation: None,
            rows_key: None,
            notice_count: 0,
            unescaped: String::new(),
            shredder: (!names.columns.is_empty()).then(|| Box::new(Shredder::new(&names.columns, text))),
        }
    }

    /// Parses the value at `start`, and returns its end.
    #[inline(always)]
    pub fn parse_row<S: Simd>(&mut self, simd: S, start: usize) -> Result<usize, SyntaxError> {
        let mut should_cache = true;
        if !self.prefix_cache.prefixes.is_empty() && self.text.as_bytes().get(start) == Some(&b'{') {
            // The index would cover the inside of nested values too, which the shredder scans anyway.
            let is_mostly_nested = self.shredder.is_some()
                && start > MIN_NESTED_BYTES_PER_COLUMN * self.block.width * self.block.row_count();
            should_cache = !is_mostly_nested && self.backoff.should_attempt();
            if should_cache {
                self.begin_attempt();
                let end = self.parse_row_fast(simd, start);
                self.backoff.record_result(end.is_some());
                if let Some(end) = end {
                    return Ok(end);
                }
            }
        }
        self.parse_row_fallback(start, should_cache).inspect_err(|_| self.index.reset())
    }

    #[inline(always)]
    fn begin_attempt(&mut self) {
        self.attempt += 1;
        self.row_unknown_keys.clear();
        (self.violation, self.rows_key) = (None, None);
        let (first_cell, width) = (self.block.row_count() * self.block.width, self.block.width);
        // Cells are initialized for many rows at a time, but a failed attempt may have overwritten those of
        // this row.
        if self.last_attempted_row.replace(self.block.row_count()) == Some(self.block.row_count())
            || self.block.spans.kinds().len() < first_cell + width
        {
            let row_count = (1 + self.block.row_count()).min(PREALLOCATED_CELLS.div_ceil(width));
            self.block.spans.reset_from(first_cell, row_count * width, Span::ABSENT);
        }
    }

    /// Discards the state that assumes that the next row directly follows the previous one.
    #[inline]
    pub fn skip_framing(&mut self) {
        self.template.candidate_row = None;
        self.index.reset();
    }

    pub fn finish(mut self) -> Block<'a> {
        self.block.spans.resize(self.block.row_count() * self.block.width, Span::ABSENT);
        self.block.unknown_keys = self.keys.unknown.into_iter().map(|key| key.name).collect();
        if let Some(shredder) = self.shredder {
            self.block.shredded = shredder.finish();
        }
        self.block
    }

    /// Returns the text up to the offset at which the row at `start` must end.
    pub fn get_bounded_text(&mut self, start: usize) -> &'t [u8] {
        let text = self.text.as_bytes();
        if self.row_end_limit <= start {
            self.row_end_limit = lines::find_line_end(text, start);
        }
        &text[..self.row_end_limit]
    }

    /// Adds the row that was just parsed from `start..end`.
    #[inline(always)]
    pub fn commit_row(&mut self, start: usize, end: usize) {
        if let Some(violation) = self.violation.take() {
            return self.reject_row(start, end, violation);
        }
        if !self.row_unknown_keys.is_empty() {
            self.report_unknown_keys();
        }
        self.block.end_row(start, end);
    }

    /// Adds `start..end` as a malformed row, which has no cells.
    #[cold]
    pub fn reject_row(&mut self, start: usize, end: usize, violation: Violation) {
        self.template.candidate_row = None;
        let value = (!self.names.has_sensitive_column).then(|| truncate_value(&self.text[start..end]));
        self.block.push_malformed_row(start, end, violation.code, violation.message, value);
    }
}
