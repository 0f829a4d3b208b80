//! Properties of a column's parsable values, collected over the whole input.
//!
//! A fix is suggested after the last block, when those values are no longer available. The SIMD masks exclude
//! nearly all cells of clean input, so the cost is per cell vector and not per cell.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::{Column, Schema};
use rowgate_core::simd::cell_vector::{LANES, SimdResult, iter_set_bits, mask_first_lanes};
use rowgate_core::types::{TypeCategory, Value};
use serde_json::Value as Json;

use crate::validate::ValidatedBlock;

/// For each property, whether any parsable value of one column has it.
#[derive(Clone, Copy, Debug, Default)]
pub struct PassingValues {
    /// A number with a decimal or group separator, or a boolean in mixed case such as `tRUE`.
    pub(super) has_special_notation: bool,
    /// A number of magnitude 2 or more, which in a column with `19%` may be a percentage without its sign.
    pub(super) has_large_number: bool,
}

impl PassingValues {
    /// Returns one entry for each column of `schema` and each of their members, by `id`.
    pub fn scan_block(
        schema: &Schema,
        column_positions: &[Option<usize>],
        block: &ValidatedBlock<'_>,
    ) -> Vec<Self> {
        let scan_column = |(index, (column, input_position)): (usize, (&Column, &Option<usize>))| {
            let Some(position) = *input_position else { return Self::default() };
            let scan = ColumnScan { column, index, position, block };
            match (column.value_type.get_decimal_separator(), column.value_type.get_category()) {
                (Some(separator), _) => Self {
                    has_special_notation: scan.has_value(
                        |simd_result| simd_result.special_notation_mask,
                        |cell| cell.is_text() && has_separator(cell.text, separator),
                    ),
                    has_large_number: scan.has_value(
                        |simd_result| simd_result.large_magnitude_mask,
                        |cell| is_large_number(cell.text),
                    ),
                },
                // The options are looked up last, because that costs more than the scan of a small block.
                (None, TypeCategory::Bool) => Self {
                    has_special_notation: scan.has_value(
                        |simd_result| simd_result.special_notation_mask,
                        |cell| is_mixed_case(cell.text),
                    ) && ["true_values", "false_values"]
                        .iter()
                        .any(|&key| column.options.get(key).is_none_or(Json::is_null)),
                    has_large_number: false,
                },
                _ => Self::default(),
            }
        };
        let mut entries = Vec::with_capacity(schema.columns.len());
        for (index, (column, position)) in schema.columns.iter().zip(column_positions).enumerate() {
            entries.push(scan_column((index, (column, position))));
            if column.nested.is_some() {
                entries.extend(column.iter_tree().skip(1).map(|member| Self::scan_member(member, block)));
            }
        }
        entries
    }

    fn scan_member(member: &Column, block: &ValidatedBlock<'_>) -> Self {
        let is_text = |kind| Cell { kind, text: "" }.is_text();
        let has_value = |filter: fn(CellKind) -> bool, has_property: &dyn Fn(&str) -> bool| {
            block
                .iter_member_cells(member.id, filter)
                .any(|cell| has_property(cell.text) && is_parsable(member, cell))
        };
        match (member.value_type.get_decimal_separator(), member.value_type.get_category()) {
            (Some(separator), _) => Self {
                has_special_notation: has_value(is_text, &|text| has_separator(text, separator)),
                has_large_number: has_value(|_| true, &is_large_number),
            },
            (None, TypeCategory::Bool) => {
                Self { has_special_notation: has_value(is_text, &is_mixed_case), has_large_number: false }
            }
            _ => Self::default(),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.has_special_notation |= other.has_special_notation;
        self.has_large_number |= other.has_large_number;
    }
}

struct ColumnScan<'a> {
    column: &'a Column,
    index: usize,
    position: usize,
    block: &'a ValidatedBlock<'a>,
}

impl ColumnScan<'_> {
    /// Whether any parsable value satisfies `has_property`. The mask from `get_candidates` must include every
    /// valid lane that satisfies it.
    fn has_value(
        &self,
        get_candidates: impl Fn(&SimdResult) -> u64,
        has_property: impl Fn(Cell<'_>) -> bool,
    ) -> bool {
        let Self { column, index, position, block } = *self;
        block.iter_vector_starts().any(|first_row| {
            let lanes = block.values().get_simd_result(first_row, index).map_or(u64::MAX, |simd_result| {
                get_candidates(simd_result) | !(simd_result.valid_mask | simd_result.null_mask)
            });
            iter_set_bits(lanes & mask_first_lanes(LANES.min(block.row_count() - first_row))).any(|lane| {
                let cell = block.get_cell(first_row + lane, position);
                has_property(cell) && is_parsable(column, cell)
            })
        })
    }
}

fn is_parsable(column: &Column, cell: Cell<'_>) -> bool {
    column.normalize_cell(cell).is_some() && !matches!(column.parse_value(cell), Value::Invalid)
}

fn has_separator(text: &str, decimal_separator: char) -> bool {
    let is_not_digit = |character: char| !character.is_ascii_digit();
    text.contains(decimal_separator) || text.trim_matches(is_not_digit).contains(is_not_digit)
}

fn is_large_number(text: &str) -> bool {
    let digits = text.trim_start().trim_start_matches(['+', '-']).trim_start_matches('0');
    matches!(digits.as_bytes(), [b'2'..=b'9', ..] | [b'1', b'0'..=b'9', ..])
}

fn is_mixed_case(text: &str) -> bool {
    let text = text.trim();
    (text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false"))
        && !matches!(text, "true" | "True" | "TRUE" | "false" | "False" | "FALSE")
}
