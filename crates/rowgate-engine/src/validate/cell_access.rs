//! Reads a block's cells by schema column.

use rowgate_core::cell::Cell;
use rowgate_core::schema::{Column, Schema};

use crate::input::Block;

/// Returns the cell at `position`. An absent column is null, except in a malformed row, where it is skipped.
#[inline]
pub fn get_column_cell<'a>(block: &'a Block<'_>, row: usize, position: Option<usize>) -> Cell<'a> {
    match position {
        Some(position) => block.get_cell(row, position),
        None if block.is_malformed_row(row) => block.get_cell(row, 0),
        None => Cell::ABSENT,
    }
}

/// Returns the position of the column at `index` of a rule or a key, which may be a projection.
#[inline]
pub fn get_operand_position(
    column_positions: &[Option<usize>],
    block: &Block<'_>,
    index: usize,
) -> Option<usize> {
    *column_positions
        .get(index)
        .unwrap_or_else(|| &block.projection_positions[index - column_positions.len()])
}

/// Whether `strict_json` applies to the cell kinds of `block`.
#[inline]
pub fn is_strict_json(schema: &Schema, block: &Block<'_>) -> bool {
    schema.strict_json && !block.has_typed_cells
}

/// Whether `cell` is not null, and has a JSON type that `strict_json` rejects for `column`.
#[inline]
pub fn violates_strict_json(schema: &Schema, block: &Block<'_>, column: &Column, cell: Cell<'_>) -> bool {
    is_strict_json(schema, block)
        && column.normalize_cell(cell).is_some()
        && !column.value_type.accepts_json_kind(cell.kind)
}
