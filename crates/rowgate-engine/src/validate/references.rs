//! Validates a column's values against the list that it `references`.

use rowgate_core::finding::{Finding, FindingTarget, truncate_value};
use rowgate_core::schema::Schema;
use rowgate_core::simd::cell_vector::{LANES, iter_set_bits};

use super::cell_access::{get_column_cell, violates_strict_json};
use super::messages::build_column_path;
use super::parsed_values::{ParsedValues, ParsedVector};
use crate::input::Block;

/// Appends a finding for each valid, non-null value that is not in the column's list, if it has one.
pub fn validate_references(
    schema: &Schema,
    column_index: usize,
    position: Option<usize>,
    block: &Block<'_>,
    values: &ParsedValues,
    findings: &mut Vec<Finding>,
) {
    let column = &schema.columns[column_index];
    if column.references.is_none() {
        return;
    }
    let reference_set = column.reference_set.as_deref();
    let mut value_buffer = Vec::new();
    let mut is_known_member = |parsed: &ParsedVector<'_>, row| {
        let Some(set) = reference_set else { return false };
        match parsed.get_integer(row) {
            Some(integer) => set.contains_integer(integer),
            None if parsed.is_verbatim_text(row) => {
                set.contains_text(get_column_cell(block, row, position).text)
            }
            None => {
                parsed.get_key_value(row).is_some_and(|value| set.contains_value(&value, &mut value_buffer))
            }
        }
    };
    // Lookups in a tight loop overlap their cache misses.
    let remaining_rows = block.iter_vector_starts().flat_map(|first_row| {
        let parsed = ParsedVector::new(column, column_index, values, first_row);
        let rows = first_row..block.row_count().min(first_row + LANES);
        let mask =
            rows.fold(0, |mask, row| mask | u64::from(!is_known_member(&parsed, row)) << (row - first_row));
        iter_set_bits(mask).map(move |lane| first_row + lane)
    });
    let mut key_buffer = Vec::new();
    for row in remaining_rows {
        let cell = get_column_cell(block, row, position);
        let violation = column.find_reference_violation(cell, &mut key_buffer);
        let Some(violation) = violation.filter(|_| !violates_strict_json(schema, block, column, cell)) else {
            continue;
        };
        let text = column.apply_default(cell).map_or(cell.text, |cell| cell.text);
        findings.push(Finding {
            row,
            target: FindingTarget::Column(column_index),
            violation,
            path: build_column_path(column),
            value: (!column.sensitive).then(|| truncate_value(text)),
            is_warning: column.is_warning_only,
        });
    }
}
