//! Adds the cells that are selected from nested values to a block.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::Schema;

use super::cell_access::get_column_cell;
use crate::context::{ExecutionContext, WorkMeter};
use crate::input::Block;

/// Appends a column to `block` for each projection that a rule or a key reads.
pub fn append_projections(
    context: &ExecutionContext,
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &mut Block<'_>,
) {
    let used_count = schema.projections.iter().filter(|projection| projection.is_used).count();
    if used_count == 0 {
        return;
    }
    let mut new_positions = block.append_columns(used_count);
    let (meter, mut text) = (WorkMeter::new(context), String::new());
    for projection in &schema.projections {
        let position = projection.is_used.then(|| new_positions.next()).flatten();
        block.projection_positions.push(position);
        let Some(position) = position else { continue };
        let parent = &schema.columns[projection.parent_index];
        for row in 0..block.row_count() {
            let cell = get_column_cell(block, row, column_positions[projection.parent_index]);
            if !meter.try_add_work(cell.text.len()) {
                break;
            }
            let kind = projection.select_cell(parent, cell, |cell| {
                copy_cell(
                    if block.has_typed_cells { projection.column.restore_typed_kind(cell) } else { cell },
                    &mut text,
                )
            });
            block.set_cell(row, position, Cell { kind, text: &text });
        }
    }
}

/// Replaces `text` with the text of `cell`, and returns its kind.
fn copy_cell(cell: Cell<'_>, text: &mut String) -> CellKind {
    cell.text.clone_into(text);
    cell.kind
}
