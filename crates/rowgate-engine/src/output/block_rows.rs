//! The input of the row writers.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::Schema;
use rowgate_core::simd::cell_vector::LANES;

use crate::input::{Chunk, ChunkParser};
use crate::validate::ValidatedBlock;

/// A validated block with its context. Its findings are sorted by row.
#[derive(Clone, Copy)]
pub struct BlockRows<'a> {
    pub schema: &'a Schema,
    pub parser: &'a ChunkParser,
    pub chunk: &'a Chunk,
    pub block: &'a ValidatedBlock<'a>,
}

impl<'a> BlockRows<'a> {
    /// Whether SIMD validation found that the cell of the schema column `column` is already in canonical
    /// form.
    #[inline]
    pub fn is_canonical(&self, row: usize, column: usize) -> bool {
        self.block
            .values()
            .get_simd_result(row, column)
            .is_some_and(|simd_result| simd_result.canonical_mask >> (row % LANES) & 1 == 1)
    }

    pub fn get_raw_row(&self, row: usize) -> &'a [u8] {
        &self.chunk.bytes[self.block.row_range(row)]
    }
}

/// Unlike CSV and xlsx, the other formats distinguish an empty string from a null.
pub fn is_null(cell: Cell<'_>) -> bool {
    cell.text.is_empty() && cell.kind != CellKind::JsonString
}
