//! The scalars of nested values, grouped by the member that they belong to.

use rowgate_core::cell::{Cell, CellKind};

use super::span_grid::{Span, resolve_span};

/// One scalar of a nested value.
#[derive(Clone, Copy, Debug)]
pub struct MemberCell {
    pub span: Span,
    pub row: u32,
}

/// The scalars in the nested values of one text. They may include those of a value that was abandoned.
#[derive(Debug, Default)]
pub struct ShreddedValues {
    /// By the `id` of a column or member. Empty for a nested one.
    pub cells: Vec<Vec<MemberCell>>,
    /// The text of the cells that had to be unescaped. Its offsets continue after those of the source text.
    pub scratch: String,
    /// The row and the column index of each value whose structure is valid, in scan order.
    pub scanned_values: Vec<(u32, u32)>,
    /// The notices about keys that match no field.
    pub notices: Vec<String>,
}

impl ShreddedValues {
    /// Returns the cell for `span`. `text` is the source text.
    #[inline(always)]
    pub fn get_cell<'a>(&'a self, text: &'a str, span: Span) -> Cell<'a> {
        resolve_span(text, &self.scratch, span)
    }

    /// Iterates over the cells of the member with `id` whose kind satisfies `filter`.
    pub fn iter_cells<'a>(
        &'a self,
        text: &'a str,
        id: usize,
        filter: impl Fn(CellKind) -> bool,
    ) -> impl Iterator<Item = Cell<'a>> {
        let cells = self.cells.get(id).into_iter().flatten();
        cells.filter(move |cell| filter(cell.span.kind)).map(move |cell| self.get_cell(text, cell.span))
    }
}
