//! The cells of one column, for a block that is stored by column.

use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use rowgate_core::cell::Cell;
use rowgate_core::schema::Column;
use rowgate_core::simd::cell_vector::{CellBounds, LANES, SimdResult};

/// Validates the vector that starts at a row. It also returns the lanes outside the result's
/// `valid_mask` that have no finding, such as permitted nulls.
pub(crate) type VectorValidator<'a> = Box<dyn Fn(usize) -> (SimdResult, u64) + 'a>;

/// A column of a typed input. Each method gives the result that the column's text would give.
pub(crate) trait ColumnCells: Debug + Send + Sync {
    fn row_count(&self) -> usize;

    /// A value that is not stored as text is rendered on demand.
    fn get_cell(&self, row: usize) -> Cell<'_>;

    /// Like [`Self::get_cell`], but a value is rendered into `_buffer` and not cached, which saves its allocations.
    fn read_cell<'a>(&'a self, row: usize, _buffer: &'a mut Vec<u8>) -> Cell<'a> {
        self.get_cell(row)
    }

    /// Fills `cells` with the cell vector that starts at `first_row`.
    fn gather_cell_bounds<'a>(&'a self, first_row: usize, cells: &mut CellBounds<'a>);

    /// Fills `bits` with the stored values of the vector that starts at `first_row`, as equal integers for equal
    /// values and 0 for a null. Returns false if the values are text.
    fn load_value_bits(&self, _first_row: usize, _bits: &mut [u64; LANES]) -> bool {
        false
    }

    /// Whether any cell may be [`CellKind::InvalidText`](rowgate_core::cell::CellKind::InvalidText).
    fn may_have_invalid_text(&self) -> bool {
        false
    }

    /// Returns a validator that needs no text, if the values have one for `column`.
    fn create_validator<'a>(
        &'a self,
        _column: &'a Column,
        _needs_numbers: bool,
    ) -> Option<VectorValidator<'a>> {
        None
    }

    /// Returns the dictionary and each row's index into it, if the column is dictionary-encoded.
    fn as_dictionary(&self) -> Option<(&Dictionary, &[u32])> {
        None
    }
}

/// The distinct values of a column, which several blocks share.
#[derive(Debug)]
#[cfg_attr(not(feature = "parquet"), allow(dead_code))]
pub(crate) struct Dictionary {
    pub entries: Arc<dyn ColumnCells>,
    /// Set by the first block that is validated.
    pub verdicts: OnceLock<EntryVerdicts>,
    /// The hash of each entry. Set by the first block that is added to the statistics.
    pub hashes: OnceLock<Vec<u64>>,
}

/// The result of validating each entry of a [`Dictionary`].
#[derive(Debug)]
pub(crate) struct EntryVerdicts {
    /// The schema column for which the entries were validated.
    pub column_index: usize,
    /// By entry. `validate::dictionary` defines the bits.
    pub flags: Vec<u8>,
}
