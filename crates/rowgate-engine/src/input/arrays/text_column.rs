//! A column whose cells are consecutive in one buffer.

use std::ops::Range;

use arrow_array::Array;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::error::Error;
use rowgate_core::simd::cell_vector::{CellBounds, LANES, mask_first_lanes};

use super::leaf::LeafType;
use super::text_limit::TextLimit;
use super::type_tree::TypeTree;
use crate::input::column_cells::ColumnCells;

/// Follows the last cell, because a SIMD kernel reads only the cells that are far enough from the end.
pub const PADDING: [u8; 64] = [b' '; 64];
/// The initial capacity for the text of one value.
const VALUE_BYTES: usize = 16;

#[derive(Debug)]
pub struct TextColumn {
    text: String,
    /// The start of each cell, then the end of the last one.
    offsets: Vec<u32>,
    kinds: Vec<CellKind>,
    has_invalid_text: bool,
}

/// The parts of a [`TextColumn`], before its text is known to be UTF-8.
pub struct RawCells {
    pub text: Vec<u8>,
    pub offsets: Vec<u32>,
    pub kinds: Vec<CellKind>,
}

impl RawCells {
    fn with_capacity(cell_count: usize) -> Self {
        let mut offsets = Vec::with_capacity(cell_count + 1);
        offsets.push(0);
        let text = Vec::with_capacity(cell_count * VALUE_BYTES + PADDING.len());
        Self { text, offsets, kinds: Vec::with_capacity(cell_count) }
    }

    /// Renders the values in `range` of an array that is neither nested nor encoded.
    pub fn render_leaves(leaf: &LeafType, array: &dyn Array, range: Range<usize>) -> Self {
        let mut cells = Self::with_capacity(range.len());
        leaf.push_values(array, range, &mut cells.text, |end, kind| {
            cells.offsets.push(end as u32);
            cells.kinds.push(kind);
        });
        cells
    }

    /// Renders every value of an array of any type.
    pub fn render_values(
        type_tree: &TypeTree,
        array: &dyn Array,
        limit: &mut TextLimit,
    ) -> Result<Self, Error> {
        let mut cells = Self::with_capacity(array.len());
        for index in 0..array.len() {
            cells.kinds.push(type_tree.push_value(array, index, limit, &mut cells.text)?);
            cells.offsets.push(cells.text.len() as u32);
        }
        Ok(cells)
    }

    pub fn push_null(&mut self) {
        self.offsets.push(self.text.len() as u32);
        self.kinds.push(CellKind::Missing);
    }

    /// Marks the cells that hold a NUL or are not UTF-8, and replaces undecodable bytes with `?`.
    pub fn into_column(mut self) -> TextColumn {
        self.text.extend_from_slice(&PADDING);
        let Self { mut text, offsets, mut kinds } = self;
        if memchr::memchr(0, &text).is_none()
            && let Ok(valid_text) = simdutf8::basic::from_utf8(&text)
            // Two invalid cells could form one valid character at their boundary.
            && offsets.iter().fold(true, |is_valid, &offset| is_valid & (text[offset as usize] & 0xc0 != 0x80))
        {
            return TextColumn { text: valid_text.to_owned(), offsets, kinds, has_invalid_text: false };
        }
        for (&[start, end], kind) in offsets.array_windows().zip(&mut kinds) {
            let mut cell = &mut text[start as usize..end as usize];
            if cell.contains(&0) {
                *kind = CellKind::InvalidText;
            }
            while let Err(error) = std::str::from_utf8(cell) {
                *kind = CellKind::InvalidText;
                cell = &mut cell[error.valid_up_to()..];
                cell[0] = b'?';
            }
        }
        let text = String::from_utf8(text).expect("undecodable bytes were replaced");
        TextColumn { text, offsets, kinds, has_invalid_text: true }
    }

    /// Like [`Self::into_column`], for text that has no bytes of the input.
    pub fn into_ascii_column(mut self) -> TextColumn {
        self.text.extend_from_slice(&PADDING);
        let text = String::from_utf8(self.text).expect("rendered values are ASCII");
        TextColumn { text, offsets: self.offsets, kinds: self.kinds, has_invalid_text: false }
    }
}

impl TextColumn {
    /// Fills `cells` with the cells at `rows`, of which there are at most [`LANES`].
    pub fn gather_rows<'a>(&'a self, rows: &[u32], cells: &mut CellBounds<'a>) {
        for ((bounds, kind), &row) in cells.bounds.iter_mut().zip(&mut cells.kinds).zip(rows) {
            *bounds = [self.offsets[row as usize], self.offsets[row as usize + 1]];
            *kind = self.kinds[row as usize] as u8;
        }
        (cells.text, cells.base_offset, cells.row_mask) =
            (self.text.as_bytes(), 0, mask_first_lanes(rows.len()));
    }
}

impl ColumnCells for TextColumn {
    fn row_count(&self) -> usize {
        self.kinds.len()
    }

    #[inline]
    fn get_cell(&self, row: usize) -> Cell<'_> {
        let text = &self.text[self.offsets[row] as usize..self.offsets[row + 1] as usize];
        Cell { kind: self.kinds[row], text }
    }

    fn gather_cell_bounds<'a>(&'a self, first_row: usize, cells: &mut CellBounds<'a>) {
        let row_count = LANES.min(self.kinds.len() - first_row);
        let (starts, ends) =
            (&self.offsets[first_row..][..row_count], &self.offsets[first_row + 1..][..row_count]);
        for ((bounds, &start), &end) in cells.bounds.iter_mut().zip(starts).zip(ends) {
            *bounds = [start, end];
        }
        for (lane_kind, &kind) in cells.kinds.iter_mut().zip(&self.kinds[first_row..]) {
            *lane_kind = kind as u8;
        }
        (cells.text, cells.base_offset, cells.row_mask) =
            (self.text.as_bytes(), 0, mask_first_lanes(row_count));
    }

    fn may_have_invalid_text(&self) -> bool {
        self.has_invalid_text
    }
}
