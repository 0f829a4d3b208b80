//! Validates cells in three passes, each over the cells that the previous one left undecided: SIMD over 64
//! cells, a scalar fast path, then the reference validator, which alone creates findings. In a columnar
//! block, the first pass reads the stored values or the verdicts on a dictionary, and no text.

use std::sync::Arc;

use rowgate_core::cell::Cell;
use rowgate_core::finding::{Finding, Violation, ViolationKind};
use rowgate_core::schema::{Column, Schema};
use rowgate_core::simd::cell_vector::{
    CellBounds, LANES, PlaneBuffer, SimdResult, iter_set_bits, mask_first_lanes,
};
use rowgate_core::types::{TypeCategory, has_ascii_graphic_ends};

use super::cell_access::{get_column_cell, is_strict_json};
use super::dictionary::{encode_flags, look_up_verdicts};
use super::messages::build_cell_finding;
use super::parsed_values::ParsedValues;
use crate::context::{ExecutionContext, FINDING_WORK_UNITS, WorkMeter};
use crate::input::Block;
use crate::input::column_cells::{Dictionary, EntryVerdicts, VectorValidator};

/// For fewer rows, building a cell vector costs more than it saves.
const MIN_SIMD_ROWS: usize = 12;
/// If a typed validator leaves more cells of a vector undecided, the SIMD kernel validates their text.
const MAX_UNDECIDED_TYPED_LANES: u32 = 8;
/// The cost of validating one cell after the SIMD pass, excluding the cost of its text.
const CELL_WORK_UNITS: usize = 32;

/// Appends the findings of every cell, and returns what the SIMD pass parsed.
pub fn validate_cells(
    context: &ExecutionContext,
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &Block<'_>,
    findings: &mut Vec<Finding>,
) -> ParsedValues {
    let (strict_json, meter) = (is_strict_json(schema, block), &WorkMeter::new(context));
    let (mut violations, mut simd_results) = (Vec::new(), Vec::new());
    let mut simd_state = (block.row_count() >= MIN_SIMD_ROWS).then(|| {
        simd_results.reserve(block.row_count().div_ceil(LANES) * column_positions.len());
        let mut needs_numbers = schema.find_compared_columns();
        if block.needs_all_numbers {
            needs_numbers.fill(true);
        }
        Box::new((needs_numbers, CellBounds::default(), PlaneBuffer::default()))
    });
    let typed_validators = match &simd_state {
        Some(state) if block.get_column(0).is_some() => {
            create_typed_validators(schema, column_positions, block, &state.0, meter)
        }
        _ => Vec::new(),
    };
    // The outer loop is over vectors, so that their rows stay in the L1 cache for all columns.
    for first_row in block.iter_vector_starts() {
        let row_mask = mask_first_lanes(block.row_count() - first_row);
        for (column_index, (column, position)) in schema.columns.iter().zip(column_positions).enumerate() {
            let violations = &mut violations;
            let mut validator =
                ColumnValidator { column, column_index, strict_json, meter, violations, findings };
            let Some(position) = *position else {
                validator.validate_missing_column(block, first_row);
                simd_results.extend(simd_state.is_some().then(SimdResult::default));
                continue;
            };
            // `validate_nested_columns` validates it.
            if column.nested.is_some() {
                simd_results.extend(simd_state.is_some().then(SimdResult::default));
                continue;
            }
            let mut remaining_mask = row_mask;
            if let Some((needs_numbers, bounds, planes)) = simd_state.as_deref_mut() {
                let typed_result = typed_validators.get(column_index).and_then(|validate| {
                    let (result, passed_mask) = validate.as_ref()?(first_row);
                    remaining_mask &= !(result.valid_mask | passed_mask);
                    (remaining_mask.count_ones() <= MAX_UNDECIDED_TYPED_LANES).then_some(result)
                });
                simd_results.push(typed_result.unwrap_or_else(|| {
                    block.gather_cell_bounds(position, first_row, bounds);
                    let (result, null_mask) =
                        column.validate_simd(bounds, planes, strict_json, needs_numbers[column_index]);
                    remaining_mask &=
                        !(result.valid_mask | if column.rejects_null() { 0 } else { null_mask });
                    result
                }));
            }
            if remaining_mask != 0 {
                validator.validate_remaining_cells(block, position, first_row, remaining_mask);
            }
        }
    }
    ParsedValues { simd_results, column_count: column_positions.len() }
}

/// Returns, for each schema column, the validator that replaces its SIMD kernel in a columnar block.
fn create_typed_validators<'a>(
    schema: &'a Schema,
    column_positions: &[Option<usize>],
    block: &'a Block<'_>,
    needs_numbers: &[bool],
    meter: &WorkMeter,
) -> Vec<Option<VectorValidator<'a>>> {
    let create_validator = |column_index: usize| -> Option<VectorValidator<'a>> {
        let (column, needs_numbers) = (&schema.columns[column_index], needs_numbers[column_index]);
        let cells = block.get_column(column_positions[column_index]?).filter(|_| column.nested.is_none())?;
        let Some((dictionary, keys)) = cells.as_dictionary() else {
            return cells.create_validator(column, needs_numbers);
        };
        // A verdict has no parsed number.
        if needs_numbers && column.value_type.get_category() != TypeCategory::Text {
            return None;
        }
        let verdicts =
            dictionary.verdicts.get_or_init(|| validate_entries(column, column_index, dictionary, meter));
        (verdicts.column_index == column_index).then(|| {
            Box::new(move |first_row: usize| look_up_verdicts(&verdicts.flags, &keys[first_row..])) as _
        })
    };
    (0..column_positions.len()).map(create_validator).collect()
}

/// Validates each entry of `dictionary` once. The rows of a failing entry are then validated like any cell.
fn validate_entries(
    column: &Column,
    column_index: usize,
    dictionary: &Dictionary,
    meter: &WorkMeter,
) -> EntryVerdicts {
    let entry_count = dictionary.entries.row_count();
    let entries = &Block::from_columns(vec![Arc::clone(&dictionary.entries)], entry_count, 0);
    let (mut bounds, mut planes) = (CellBounds::default(), PlaneBuffer::default());
    let (mut flags, violations, findings) =
        (Vec::with_capacity(entry_count + LANES), &mut Vec::new(), &mut Vec::new());
    for first_entry in entries.iter_vector_starts() {
        entries.gather_cell_bounds(0, first_entry, &mut bounds);
        let (result, _) = column.validate_simd(&bounds, &mut planes, false, false);
        let remaining_mask = mask_first_lanes(entry_count - first_entry) & !result.valid_mask;
        ColumnValidator { column, column_index, strict_json: false, meter, violations, findings }
            .validate_remaining_cells(entries, 0, first_entry, remaining_mask);
        let failed_mask = findings.drain(..).fold(0, |mask, finding| mask | 1 << (finding.row % LANES));
        flags.extend(encode_flags(&result, !failed_mask));
    }
    EntryVerdicts { column_index, flags }
}

struct ColumnValidator<'a> {
    column: &'a Column,
    column_index: usize,
    strict_json: bool,
    meter: &'a WorkMeter,
    /// A buffer that is reused for each cell.
    violations: &'a mut Vec<(ViolationKind, Violation)>,
    findings: &'a mut Vec<Finding>,
}

impl ColumnValidator<'_> {
    fn validate_missing_column(&mut self, block: &Block<'_>, first_row: usize) {
        if self.column.must_be_present() {
            for row in (first_row..block.row_count()).take(LANES) {
                self.validate_cell(row, get_column_cell(block, row, None));
            }
        }
    }

    /// Validates the cells in the lanes of `remaining_mask`, on the scalar fast path where possible.
    fn validate_remaining_cells(
        &mut self,
        block: &Block<'_>,
        position: usize,
        first_row: usize,
        remaining_mask: u64,
    ) {
        let (column, strict_json) = (self.column, self.strict_json);
        let accepts_empty = !column.rejects_null() && column.is_null_value("");
        // The fast path knows only the type, and these settings can reject a cell that the type accepts.
        let must_normalize = strict_json
            || (column.rejects_null() && column.null_values.iter().any(|marker| !marker.is_empty()));
        for row in iter_set_bits(remaining_mask).map(|lane| first_row + lane) {
            let cell = block.get_cell(row, position);
            let work_units =
                cell.text.len().saturating_mul(column.cost_per_byte).saturating_add(CELL_WORK_UNITS);
            if !self.meter.try_add_work(work_units) {
                return;
            }
            let normalized = if must_normalize || !has_ascii_graphic_ends(cell.text) {
                column
                    .normalize_cell(cell)
                    .filter(|cell| !strict_json || column.value_type.accepts_json_kind(cell.kind))
            } else {
                Some(cell)
            };
            if !(normalized.is_some_and(|cell| column.value_type.is_valid_fast(cell))
                || accepts_empty && cell.text.is_empty())
            {
                self.validate_cell(row, cell);
            }
        }
    }

    /// The reference validator. It is not inlined, so that the loop of the fast path stays small.
    #[inline(never)]
    fn validate_cell(&mut self, row: usize, cell: Cell<'_>) {
        if !self.meter.try_add_work(FINDING_WORK_UNITS) {
            return;
        }
        self.column.find_violations(cell, self.strict_json, self.violations);
        for (kind, violation) in self.violations.drain(..) {
            self.findings.push(build_cell_finding(
                self.column,
                self.column_index,
                row,
                cell,
                kind,
                violation,
            ));
        }
    }
}
