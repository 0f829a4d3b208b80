//! The output of every parser: the cells of a range of rows.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::{Finding, FindingCode, FindingTarget, Violation};
use rowgate_core::message::Message;
use rowgate_core::simd::cell_vector::{CellBounds, LANES, mask_first_lanes};

use super::chunk::MAX_BLOCK_CELLS;
use super::column_cells::ColumnCells;
use super::metadata::MAX_NOTICES;
use super::reject_file::RowErrors;
use super::shredded::ShreddedValues;
pub use super::span_grid::Span;
use super::span_grid::{SpanGrid, resolve_span};

/// The cells of one chunk. A row-oriented format gives spans over its text, and a columnar one gives columns.
#[derive(Debug)]
pub struct Block<'a> {
    /// The text of the cells. Each undecodable byte is replaced by `?`, so that offsets match the chunk's.
    pub text: Cow<'a, str>,
    /// The text of the cells that had to be unescaped. Its offsets continue after those of `text`.
    scratch: String,
    /// The ascending offsets of undecodable bytes and NULs.
    invalid_byte_offsets: Vec<u32>,
    /// The number of cells in each row.
    pub width: usize,
    /// Whether the cell kinds are those of a typed format, to which `strict_json` does not apply.
    pub(crate) has_typed_cells: bool,
    /// Whether validation keeps the parsed numbers of every column, and not only of the compared ones.
    pub(crate) needs_all_numbers: bool,
    /// In row order, one span for each position after those of `columns`.
    pub spans: SpanGrid,
    /// The cells at the first positions. Empty unless the format is columnar.
    columns: Vec<Arc<dyn ColumnCells>>,
    /// The approximate size of `columns` as text.
    column_bytes: usize,
    /// The offset in the chunk at which each row starts.
    pub row_starts: Vec<u32>,
    /// The offset in the chunk at which each row ends, before its line break.
    pub(crate) row_ends: Vec<u32>,
    /// The ascending CSV rows that have a line break in a cell, and enough delimiters for two rows.
    pub(crate) multiline_rows: Vec<usize>,
    /// The JSON keys that match no column.
    pub(crate) ignored_keys: Vec<String>,
    /// Like `ignored_keys`, but complete and not redacted, so it must not reach a report.
    pub(crate) unknown_keys: Vec<String>,
    /// Whether a JSON row has one of the error keys of a reject file.
    pub(crate) has_reject_keys: bool,
    /// The rows of a reimported reject file whose `errorCode` lists `duplicate`.
    pub(crate) reimported_duplicates: Vec<(usize, RowErrors)>,
    /// The position of each of the schema's projections, if it is used. Validation appends these columns.
    pub(crate) projection_positions: Vec<Option<usize>>,
    /// The scalars of the nested values that the parser shredded.
    pub(crate) shredded: ShreddedValues,
    parse_errors: Vec<Finding>,
    /// The number of lines that hold no row.
    pub(crate) skipped_lines: u64,
    notices: Vec<Message>,
}

impl<'a> Block<'a> {
    /// Creates a block with no rows over the text in `bytes`.
    pub fn new(bytes: &'a [u8], width: usize) -> Self {
        let mut invalid_byte_offsets = Vec::new();
        if has_nul(bytes) {
            invalid_byte_offsets.extend(memchr::memchr_iter(0, bytes).map(|offset| offset as u32));
        }
        let text = match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => {
                let mut text = String::with_capacity(bytes.len());
                for segment in bytes.utf8_chunks() {
                    text.push_str(segment.valid());
                    for _ in segment.invalid() {
                        invalid_byte_offsets.push(text.len() as u32);
                        text.push('?');
                    }
                }
                invalid_byte_offsets.sort_unstable();
                Cow::Owned(text)
            }
        };
        Self {
            text,
            scratch: String::new(),
            invalid_byte_offsets,
            width,
            has_typed_cells: false,
            needs_all_numbers: false,
            spans: SpanGrid::with_capacity((bytes.len() / 6).min(MAX_BLOCK_CELLS + 256)),
            columns: Vec::new(),
            column_bytes: 0,
            row_starts: Vec::new(),
            row_ends: Vec::new(),
            multiline_rows: Vec::new(),
            ignored_keys: Vec::new(),
            unknown_keys: Vec::new(),
            has_reject_keys: false,
            reimported_duplicates: Vec::new(),
            projection_positions: Vec::new(),
            shredded: ShreddedValues::default(),
            parse_errors: Vec::new(),
            skipped_lines: 0,
            notices: Vec::new(),
        }
    }

    /// Creates a block of `columns`, which have `row_count` rows and about `text_bytes` of text.
    pub(crate) fn from_columns(
        columns: Vec<Arc<dyn ColumnCells>>,
        row_count: usize,
        text_bytes: usize,
    ) -> Self {
        let (row_starts, row_ends, width) = (vec![0; row_count], vec![0; row_count], columns.len());
        Self { columns, column_bytes: text_bytes, row_starts, row_ends, ..Self::new(&[], width) }
    }

    /// Copies the cells of the columns to spans, which can be changed.
    pub(crate) fn convert_to_spans(&mut self) {
        if self.columns.is_empty() {
            return;
        }
        let (mut text, mut spans) = (String::new(), SpanGrid::with_capacity(self.row_count() * self.width));
        for row in 0..self.row_count() {
            for position in 0..self.width {
                let (cell, start) = (self.get_cell(row, position), text.len());
                text.push_str(cell.text);
                spans.push(Span::new(start, text.len(), cell.kind));
            }
        }
        (self.text, self.scratch, self.spans) = (text.into(), String::new(), spans);
        (self.columns, self.column_bytes) = (Vec::new(), 0);
    }

    /// The approximate size of the cells as text.
    pub(crate) fn text_bytes(&self) -> usize {
        self.text.len() + self.column_bytes
    }

    /// The number of spans in each row.
    #[inline(always)]
    fn span_width(&self) -> usize {
        self.width - self.columns.len()
    }

    /// Returns the index in `spans` of a cell that is in none of `columns`.
    #[inline(always)]
    pub(super) fn get_span_index(&self, row: usize, position: usize) -> usize {
        row * self.span_width() + (position - self.columns.len())
    }

    /// Whether `row` could not be split into cells.
    #[inline]
    pub(crate) fn is_malformed_row(&self, row: usize) -> bool {
        self.columns.is_empty() && self.width > 0 && self.spans.kinds()[row * self.width] == CellKind::Skipped
    }

    /// The number of rows, including malformed ones.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.row_starts.len()
    }

    /// The offsets of `row` in the chunk's bytes, without its line break. Empty for a chunk of arrays.
    #[inline]
    pub(crate) fn row_range(&self, row: usize) -> Range<usize> {
        self.row_starts[row] as usize..self.row_ends[row] as usize
    }

    /// The findings of the parser, such as malformed rows.
    pub fn parse_errors(&self) -> &[Finding] {
        &self.parse_errors
    }

    pub(crate) fn take_parse_errors(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.parse_errors)
    }

    pub(crate) fn push_parse_error(&mut self, finding: Finding) {
        self.parse_errors.push(finding);
    }

    /// Adds a notice for the report's `input.notices`, up to the limit for a whole input.
    pub(crate) fn add_notice(&mut self, notice: impl Into<Message>) {
        if self.notices.len() < MAX_NOTICES {
            self.notices.push(notice.into());
        }
    }

    /// Returns the notices in input order.
    pub(crate) fn take_notices(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.notices)
    }

    /// Whether any byte is NUL or undecodable. The parser must mark such cells [`CellKind::InvalidText`].
    pub(crate) fn has_invalid_bytes(&self) -> bool {
        !self.invalid_byte_offsets.is_empty()
    }

    pub(crate) fn has_invalid_byte_in(&self, start: usize, end: usize) -> bool {
        let index = self.invalid_byte_offsets.partition_point(|&offset| (offset as usize) < start);
        self.invalid_byte_offsets.get(index).is_some_and(|&offset| (offset as usize) < end)
    }

    /// Stores the `text` of a cell that differs from its bytes in the input, and returns its span.
    pub fn push_scratch_cell(&mut self, text: &str, kind: CellKind) -> Span {
        let start = self.text.len() + self.scratch.len();
        self.scratch.push_str(text);
        Span::new(start, start + text.len(), kind)
    }

    /// Appends `count` absent cells to each row, and returns their positions.
    pub(crate) fn append_columns(&mut self, count: usize) -> Range<usize> {
        let (old_width, new_width) = (self.span_width(), self.span_width() + count);
        let mut spans = SpanGrid::with_capacity(self.row_count() * new_width);
        for row in 0..self.row_count() {
            (row * old_width..(row + 1) * old_width).for_each(|index| spans.push(self.spans.get(index)));
            spans.resize((row + 1) * new_width, Span::ABSENT);
        }
        (self.spans, self.width) = (spans, self.width + count);
        self.width - count..self.width
    }

    /// Replaces the cell at `position` in `row` with a copy of `cell`. It must be a span.
    pub(crate) fn set_cell(&mut self, row: usize, position: usize, cell: Cell<'_>) {
        let span = self.push_scratch_cell(cell.text, cell.kind);
        self.spans.set(self.get_span_index(row, position), span);
    }

    /// Stores a copy of `cell` without the single bytes at the ascending `dropped_offsets`, and returns its span.
    pub(crate) fn push_scratch_cell_without(
        &mut self,
        cell: Span,
        dropped_offsets: impl Iterator<Item = usize>,
    ) -> Span {
        let (start, mut copy_start) = (self.text.len() + self.scratch.len(), cell.start as usize);
        for offset in dropped_offsets.chain([cell.end as usize]) {
            self.scratch.push_str(&self.text[copy_start..offset]);
            copy_start = offset + 1;
        }
        Span::new(start, self.text.len() + self.scratch.len(), cell.kind)
    }

    /// Completes the row at `start..end`, whose cells are the spans pushed since the previous row.
    #[inline]
    pub(crate) fn end_row(&mut self, start: usize, end: usize) {
        self.row_starts.push(start as u32);
        self.row_ends.push(end as u32);
    }

    /// Adds the row at `start..end`, which could not be split into cells. Any spans pushed for it are dropped.
    pub(crate) fn push_malformed_row(
        &mut self,
        start: usize,
        end: usize,
        code: FindingCode,
        message: String,
        value: Option<String>,
    ) {
        let row = self.row_count();
        self.spans.reset_from(row * self.width, self.width, Span::SKIPPED);
        self.end_row(start, end);
        let violation = Violation::new(code, message);
        self.push_parse_error(Finding {
            row,
            target: FindingTarget::Row,
            violation,
            value,
            is_warning: false,
            path: None,
        });
    }

    /// Rejects `row` for a `violation` that belongs to no column. The row keeps its cells.
    pub(crate) fn reject_row(&mut self, row: usize, violation: Violation) {
        self.push_parse_error(Finding {
            row,
            target: FindingTarget::Row,
            violation,
            value: None,
            is_warning: false,
            path: None,
        });
    }

    /// Returns the cell at `position` in `row`.
    ///
    /// # Panics
    ///
    /// Panics if the cell lies past the end of the block.
    #[inline(always)]
    pub fn get_cell(&self, row: usize, position: usize) -> Cell<'_> {
        if !self.columns.is_empty() {
            return self.get_columnar_cell(row, position);
        }
        resolve_span(&self.text, &self.scratch, self.spans.get(row * self.width + position))
    }

    /// It is not inlined, so that the loops over text stay small.
    #[inline(never)]
    fn get_columnar_cell(&self, row: usize, position: usize) -> Cell<'_> {
        match self.columns.get(position) {
            Some(column) => column.get_cell(row),
            None => {
                resolve_span(&self.text, &self.scratch, self.spans.get(self.get_span_index(row, position)))
            }
        }
    }

    /// Returns the bytes from the start of a cell to the end of its buffer, and the cell's length.
    #[inline(always)]
    pub(crate) fn get_cell_bytes_unbounded(&self, row: usize, position: usize) -> (&[u8], usize) {
        if !self.columns.is_empty() {
            let text = self.get_columnar_cell(row, position).text;
            return (text.as_bytes(), text.len());
        }
        let [start, end] = self.spans.bounds()[row * self.width + position].map(|offset| offset as usize);
        match start.checked_sub(self.text.len()) {
            Some(scratch_start) => (&self.scratch.as_bytes()[scratch_start..], end - start),
            None => (&self.text.as_bytes()[start..], end - start),
        }
    }

    /// Returns the column at `position`, or `None` if its cells are spans.
    #[inline]
    pub(crate) fn get_column(&self, position: usize) -> Option<&dyn ColumnCells> {
        self.columns.get(position).map(Arc::as_ref)
    }

    /// Iterates over the first row of each cell vector.
    pub(crate) fn iter_vector_starts(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.row_count()).step_by(LANES)
    }

    /// Fills `cells` with the cell vector at `position` that starts at `first_row`.
    pub(crate) fn gather_cell_bounds<'b>(
        &'b self,
        position: usize,
        first_row: usize,
        cells: &mut CellBounds<'b>,
    ) {
        if let Some(column) = self.columns.get(position) {
            return column.gather_cell_bounds(first_row, cells);
        }
        let (row_count, first_index) =
            (LANES.min(self.row_count() - first_row), self.get_span_index(first_row, position));
        gather_strided(
            &self.spans.bounds()[first_index..],
            self.span_width(),
            &mut cells.bounds[..row_count],
            |bounds| bounds,
        );
        if self.spans.is_all_text() {
            cells.kinds = [CellKind::Text as u8; LANES];
        } else {
            gather_strided(
                &self.spans.kinds()[first_index..],
                self.span_width(),
                &mut cells.kinds[..row_count],
                |kind| kind as u8,
            );
        }
        // A kernel reads from one buffer, so the first cell selects the buffer for all lanes.
        let is_in_scratch = cells.bounds[0][0] as usize >= self.text.len();
        let (text, base_offset) =
            if is_in_scratch { (&*self.scratch, self.text.len()) } else { (&*self.text, 0) };
        (cells.text, cells.base_offset, cells.row_mask) =
            (text.as_bytes(), base_offset as u32, mask_first_lanes(row_count));
    }

    /// Iterates over the cells at `position`, in row order.
    #[inline]
    pub(crate) fn iter_column(&self, position: usize) -> impl Iterator<Item = Cell<'_>> {
        self.iter_column_from(position, 0)
    }

    #[inline]
    pub(crate) fn iter_column_from(
        &self,
        position: usize,
        first_row: usize,
    ) -> impl Iterator<Item = Cell<'_>> {
        let (text, scratch): (&str, &str) = (&self.text, &self.scratch);
        // One of the two parts is empty.
        let (first_index, columnar_rows) = match self.columns[..] {
            [] => (first_row * self.width, 0..0),
            _ => (self.spans.bounds().len(), first_row..self.row_count()),
        };
        let rows = self.spans.bounds()[first_index..].chunks_exact(self.width);
        let span_cells = rows.zip(self.spans.kinds()[first_index..].chunks_exact(self.width)).map(
            move |(bounds, kinds)| {
                let [start, end] = bounds[position];
                resolve_span(text, scratch, Span { start, end, kind: kinds[position] })
            },
        );
        span_cells.chain(columnar_rows.map(move |row| self.get_columnar_cell(row, position)))
    }
}

/// Fills `output` from every `stride`th item. Four items at a time share one bounds check.
#[inline(always)]
fn gather_strided<T: Copy, U>(items: &[T], stride: usize, output: &mut [U], convert: impl Fn(T) -> U) {
    let ((groups, remainder), mut offset) = (output.as_chunks_mut::<4>(), 0);
    // The truncation lets the compiler prove that `3 * stride` does not overflow.
    let stride = stride as u32 as usize;
    for group in groups {
        let items = &items[offset..][..=3 * stride];
        *group = [
            convert(items[0]),
            convert(items[stride]),
            convert(items[2 * stride]),
            convert(items[3 * stride]),
        ];
        offset += 4 * stride;
    }
    for (index, slot) in remainder.iter_mut().enumerate() {
        *slot = convert(items[offset + index * stride]);
    }
}

/// Faster than `memchr` on text with no NUL, since the loop has no early exit.
fn has_nul(bytes: &[u8]) -> bool {
    let (vectors, remainder) = bytes.as_chunks::<64>();
    remainder.contains(&0)
        || dispatch!(Level::new(), simd => {
            let mut minimum = u8x64::splat(simd, u8::MAX);
            for vector in vectors {
                minimum = minimum.min(u8x64::from_slice(simd, vector));
            }
            minimum.simd_eq(0).any_true()
        })
}
