//! The last step of parsing a block of a format with typed cells.

use rowgate_core::cell::CellKind;
use rowgate_core::finding::{FindingCode, Violation};

use super::block::Block;
use super::header::Header;
use super::unsplit_rows::reject_unsplit_rows;

/// Marks `block` as typed, and rejects the rows with an invalid cell in an extra column, which is not validated.
pub fn finish_typed_block(block: &mut Block<'_>, header: &Header) {
    block.has_typed_cells = true;
    for &position in &header.extra_positions {
        if block.get_column(position).is_some_and(|column| !column.may_have_invalid_text()) {
            continue;
        }
        for row in 0..block.row_count() {
            let (code, content) = match block.get_cell(row, position).kind {
                CellKind::Error if header.keeps_extras => {
                    (FindingCode::WrongType, "a spreadsheet error or a formula with no saved value")
                }
                CellKind::InvalidText => (FindingCode::InvalidText, "a NUL or bytes that are not UTF-8"),
                _ => continue,
            };
            block.reject_row(row, Violation::new(code, format!("cell {} holds {content}", position + 1)));
        }
    }
    reject_unsplit_rows(block, header);
}
