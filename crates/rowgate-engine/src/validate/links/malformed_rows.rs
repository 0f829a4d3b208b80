//! Reads the link keys of delimited rows that could not be split into cells.
//!
//! A stray delimiter or quote shifts only the cells after it. If a row starts with key columns, which hold
//! neither, it can still reject its parent, and be the root cause for its children.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::{Key, Schema};

use crate::input::ChunkParser;
use crate::validate::block::ValidatedBlock;
use crate::validate::key_encoding::EncodedKey;

#[inline]
pub fn is_malformed_row(block: &ValidatedBlock<'_>, row: usize) -> bool {
    block.width > 0 && block.get_cell(row, 0).kind == CellKind::Skipped
}

/// Sets the entries of the malformed rows of `block` in `encoded`, where it can, and returns those rows.
pub fn recover_key_entries(
    schema: &Schema,
    key: &Key,
    parser: &ChunkParser,
    block: &ValidatedBlock<'_>,
    encoded: &mut EncodedKey,
) -> Vec<usize> {
    let mut rows = Vec::from_iter(block.findings.iter().map(|finding| finding.row));
    rows.retain(|&row| is_malformed_row(block, row));
    let Some(dialect) = parser.as_delimited_text().filter(|_| !rows.is_empty()).map(|text| text.dialect())
    else {
        return Vec::new();
    };
    let get_position = |index: &usize| parser.column_positions.get(*index).copied().flatten();
    let Some(positions) = key.columns.iter().map(get_position).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let cell_count = positions.iter().max().map_or(0, |position| position + 1);
    let key_columns = schema.keys.iter().chain(&schema.link_keys).flat_map(|key| &key.columns);
    let key_positions = Vec::from_iter(key_columns.filter_map(get_position));
    if !(0..cell_count).all(|position| key_positions.contains(&position)) {
        return Vec::new();
    }
    let quote = char::from(dialect.quote);
    rows.retain(|&row| {
        let cells = block.text[block.row_range(row)].split(&dialect.delimiter).take(cell_count);
        let unquoted_cells = cells
            .map(|cell| cell.strip_prefix(quote).and_then(|text| text.strip_suffix(quote)).unwrap_or(cell));
        let cells = Vec::from_iter(unquoted_cells.filter(|cell| !cell.contains(quote)));
        if cells.len() < cell_count {
            return false;
        }
        let columns = key.columns.iter().map(|&index| schema.get_column(index));
        let values = columns
            .zip(&positions)
            .map(|(column, &position)| column.parse_value(Cell::text(cells[position])));
        encoded.try_set_entry(key, row, &Vec::from_iter(values))
    });
    rows
}
