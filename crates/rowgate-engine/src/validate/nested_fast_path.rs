//! Accepts nested values whose structure the shredder has checked, by validating their scalars 64 at a time.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::{Column, Schema};
use rowgate_core::simd::cell_vector::{CellBounds, LANES, PlaneBuffer, iter_set_bits, mask_first_lanes};

use super::cell_access::is_strict_json;
use crate::context::WorkMeter;
use crate::input::{Block, MAX_SHREDDED_BYTES, MemberCell, ShreddedValues, Shredder};

/// For fewer cells, building a cell vector costs more than it saves.
const MIN_SIMD_CELLS: usize = 12;
/// The cost of validating one cell after the SIMD pass, excluding the cost of its text.
const CELL_WORK_UNITS: usize = 32;

/// The scalars inside the nested values of a block.
#[derive(Debug, Default)]
pub struct MemberValues {
    /// From the text of the block, if its parser shreds.
    parsed: ShreddedValues,
    /// From `copied_text`.
    copied: ShreddedValues,
    /// The nested cells that the parser did not shred, such as JSON text in CSV.
    copied_text: String,
}

impl MemberValues {
    /// Iterates over the cells of the member with `id` whose kind satisfies `filter`. It may omit the cells
    /// of invalid values.
    pub fn iter_cells<'a>(
        &'a self,
        block: &'a Block<'_>,
        id: usize,
        filter: impl Fn(CellKind) -> bool + Copy,
    ) -> impl Iterator<Item = Cell<'a>> {
        self.parsed.iter_cells(&block.text, id, filter).chain(self.copied.iter_cells(
            &self.copied_text,
            id,
            filter,
        ))
    }
}

/// Returns the scalars of the nested `columns`, and for each of them and each row whether its cell is known to
/// be valid. `columns` has the ascending index and the position of each column.
pub fn accept_nested_values(
    meter: &WorkMeter,
    schema: &Schema,
    column_positions: &[Option<usize>],
    columns: &[(usize, usize)],
    block: &mut Block<'_>,
) -> (MemberValues, Vec<Vec<bool>>) {
    let mut values = MemberValues { parsed: std::mem::take(&mut block.shredded), ..MemberValues::default() };
    let mut is_valid = vec![Vec::new(); schema.columns.len()];
    columns.iter().for_each(|&(index, _)| is_valid[index] = vec![false; block.row_count()]);
    // The parser may have rejected a row after it shredded a value, and a path may select another value.
    for &(row, index) in &values.parsed.scanned_values {
        let (row, index) = (row as usize, index as usize);
        if let Some(is_valid) =
            is_valid[index].get_mut(row).filter(|_| column_positions[index] == Some(index))
        {
            *is_valid = block.spans.kinds()[row * block.width + index] == CellKind::JsonContainer;
        }
    }
    let is_strict_json = is_strict_json(schema, block);
    shred_remaining_cells(schema, columns, block, &mut is_valid, &mut values);
    let mut validator = MemberValidator { meter, planes: None };
    for (shredded, text) in [(&values.parsed, &*block.text), (&values.copied, &*values.copied_text)] {
        for &(index, _) in columns.iter().filter(|_| !shredded.cells.is_empty()) {
            for member in schema.columns[index].iter_tree() {
                let source =
                    MemberSource { member, is_strict_json: is_strict_json || member.is_item, shredded, text };
                validator.validate_member(&source, &mut is_valid[index]);
            }
        }
    }
    for notice in
        std::mem::take(&mut values.parsed.notices).into_iter().chain(values.copied.notices.drain(..))
    {
        block.add_notice(notice);
    }
    (values, is_valid)
}

/// Shreds a copy of each cell that is not yet marked in `is_valid`, and marks those with a valid structure.
fn shred_remaining_cells(
    schema: &Schema,
    columns: &[(usize, usize)],
    block: &Block<'_>,
    is_valid: &mut [Vec<bool>],
    values: &mut MemberValues,
) {
    let (mut cells, is_strict_json) = (Vec::new(), is_strict_json(schema, block));
    #[expect(clippy::needless_range_loop, reason = "`row` indexes the inner vectors")]
    for row in 0..block.row_count() {
        for &(index, position) in columns {
            if is_valid[index][row] {
                continue;
            }
            let (column, cell) = (&schema.columns[index], block.get_cell(row, position));
            match column.normalize_cell(cell) {
                _ if matches!(cell.kind, CellKind::InvalidText | CellKind::Error) => {}
                None => is_valid[index][row] = !column.requires_value(cell.kind) && column.default.is_none(),
                Some(cell)
                    if (cell.is_text() || cell.kind == CellKind::JsonContainer)
                        && (!is_strict_json || column.value_type.accepts_json_kind(cell.kind))
                        && values.copied_text.len() + cell.text.len() <= MAX_SHREDDED_BYTES =>
                {
                    let start = values.copied_text.len();
                    values.copied_text.push_str(cell.text);
                    cells.push((row, index, start, values.copied_text.len(), cell.is_text()));
                }
                Some(_) => {}
            }
        }
    }
    if cells.is_empty() {
        return;
    }
    let mut shredder = Shredder::new(&schema.columns, &values.copied_text);
    for (row, index, start, end, is_text) in cells {
        is_valid[index][row] = if is_text && !values.copied_text[start..end].starts_with(['{', '[']) {
            shredder.shred_delimited_list(row, index, start, end).is_some()
        } else {
            shredder.shred_value(row, index, start, end) == Some(end)
        };
    }
    values.copied = shredder.finish();
}

/// The cells of one member in one text.
struct MemberSource<'a> {
    member: &'a Column,
    is_strict_json: bool,
    shredded: &'a ShreddedValues,
    text: &'a str,
}

struct MemberValidator<'a> {
    meter: &'a WorkMeter,
    planes: Option<Box<PlaneBuffer>>,
}

impl MemberValidator<'_> {
    /// Clears `is_row_valid` for the row of each cell that has a violation.
    fn validate_member(&mut self, source: &MemberSource<'_>, is_row_valid: &mut [bool]) {
        let cells = &source.shredded.cells[source.member.id];
        if cells.is_empty() {
            return;
        }
        let mut bounds = CellBounds { text: source.text.as_bytes(), ..CellBounds::default() };
        for cells in cells.chunks(LANES) {
            let remaining_mask =
                mask_first_lanes(cells.len()) & !self.validate_vector(source, cells, &mut bounds);
            for &MemberCell { span, row } in iter_set_bits(remaining_mask).map(|lane| &cells[lane]) {
                let cell = source.shredded.get_cell(source.text, span);
                let work_units = cell.text.len().saturating_mul(source.member.cost_per_byte);
                if !(self.meter.try_add_work(work_units.saturating_add(CELL_WORK_UNITS))
                    && is_valid_cell(source, cell))
                    && let Some(is_valid) = is_row_valid.get_mut(row as usize)
                {
                    *is_valid = false;
                }
            }
        }
    }

    /// Returns the mask of the `cells` that the SIMD kernel accepts.
    fn validate_vector(
        &mut self,
        source: &MemberSource<'_>,
        cells: &[MemberCell],
        bounds: &mut CellBounds<'_>,
    ) -> u64 {
        if cells.len() < MIN_SIMD_CELLS || source.member.references.is_some() {
            return 0;
        }
        for ((bounds, kind), MemberCell { span, .. }) in
            bounds.bounds.iter_mut().zip(&mut bounds.kinds).zip(cells)
        {
            (*bounds, *kind) = ([span.start, span.end], span.kind as u8);
        }
        bounds.row_mask = mask_first_lanes(cells.len());
        let planes = self.planes.get_or_insert_default();
        source.member.validate_simd(bounds, planes, source.is_strict_json, false).0.valid_mask
    }
}

fn is_valid_cell(&MemberSource { member, is_strict_json, .. }: &MemberSource<'_>, cell: Cell<'_>) -> bool {
    let is_accepted = member.normalize_cell(cell).is_some_and(|cell| {
        (!is_strict_json || member.value_type.accepts_json_kind(cell.kind))
            && member.value_type.is_valid_fast(cell)
    });
    let has_no_violations = || {
        let mut violations = Vec::new();
        member.find_violations(cell, is_strict_json, &mut violations);
        violations.is_empty()
    };
    (is_accepted || has_no_violations())
        && (member.references.is_none() || member.find_reference_violation(cell, &mut Vec::new()).is_none())
}
