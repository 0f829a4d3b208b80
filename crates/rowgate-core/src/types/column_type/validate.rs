//! Validation: the SIMD kernels, the scalar fast path and the reference implementation.

use std::ops::RangeInclusive;

use super::{ColumnType, TypeValidator};
use crate::cell::{Cell, CellKind};
use crate::finding::{Violation, ViolationKind};
use crate::simd::cell_vector::{CellVector, Simd, SimdResult};
use crate::types::storage_type::StorageType;
use crate::types::text::is_trimmed;
use crate::types::violations::has_no_violations;

impl ColumnType {
    /// Validates the lanes in `candidates`, which must not be null, with the SIMD kernel of the type.
    /// A type without a kernel accepts no lane. A string is validated without trimming.
    #[inline(always)]
    pub(crate) fn validate_simd(
        &self,
        cells: &mut CellVector<'_, impl Simd>,
        candidates: u64,
        needs_numbers: bool,
    ) -> SimdResult {
        let readable_mask = candidates & cells.readable_mask;
        match &self.validator {
            TypeValidator::String(validator) => validator.validate_simd(cells, candidates),
            TypeValidator::Number(validator) => validator.validate_simd(cells, readable_mask, needs_numbers),
            TypeValidator::Boolean(validator) => validator.validate_simd(cells, readable_mask, needs_numbers),
            TypeValidator::Temporal(validator) => {
                validator.validate_simd(cells, readable_mask, needs_numbers)
            }
            TypeValidator::Uuid(validator) => validator.validate_simd(cells, readable_mask),
            TypeValidator::Binary(_)
            | TypeValidator::Json(_)
            | TypeValidator::Geography(_)
            | TypeValidator::Period(_)
            | TypeValidator::Geopoint(_)
            | TypeValidator::Container(_) => SimdResult::default(),
        }
    }

    /// Whether the untrimmed `cell` is valid. False is inconclusive, and is always the result for an empty
    /// cell and for one that trimming would change.
    #[inline]
    pub fn is_valid_fast(&self, cell: Cell<'_>) -> bool {
        if !has_text(cell) {
            return false;
        }
        match &self.validator {
            TypeValidator::String(validator) => is_trimmed(cell.text) && validator.is_valid_fast(cell),
            TypeValidator::Number(validator) => validator.is_valid_fast(cell),
            TypeValidator::Boolean(validator) => validator.is_valid_fast(cell),
            TypeValidator::Temporal(validator) => validator.is_valid_fast(cell),
            TypeValidator::Uuid(validator) => validator.is_valid_fast(cell),
            TypeValidator::Binary(validator) => validator.is_valid_fast(cell),
            TypeValidator::Json(validator) => is_trimmed(cell.text) && validator.is_valid_fast(cell),
            // These types have only the reference implementation.
            TypeValidator::Geography(_) | TypeValidator::Period(_) | TypeValidator::Geopoint(_) => {
                self.is_valid(cell)
            }
            // The outer shape proves nothing about the members.
            TypeValidator::Container(_) => false,
        }
    }

    /// Whether `cell` is non-empty, trimmed and valid. Unlike [`Self::is_valid_fast`], it is conclusive.
    pub fn is_valid(&self, cell: Cell<'_>) -> bool {
        has_text(cell)
            && is_trimmed(cell.text)
            && has_no_violations(|violations| self.validate_cell(cell, violations))
    }

    /// Appends every violation of `cell`, which must be trimmed and not null.
    pub fn validate_cell(&self, cell: Cell<'_>, violations: &mut Vec<(ViolationKind, Violation)>) {
        match &self.validator {
            TypeValidator::String(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Number(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Boolean(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Temporal(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Uuid(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Binary(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Json(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Geography(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Period(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Geopoint(validator) => validator.validate_cell(cell, violations),
            TypeValidator::Container(validator) => validator.validate_cell(cell, violations),
        }
    }

    /// Returns a range in which every value of `storage_type` is valid, or `None` if there is no such
    /// shortcut for this type and its constraints. It does not cover a number's `enum` and `multiple_of`.
    pub(super) fn compute_valid_range(&self, storage_type: StorageType) -> Option<RangeInclusive<i64>> {
        match &self.validator {
            TypeValidator::Number(validator) => validator.compute_valid_range(storage_type),
            TypeValidator::Temporal(validator) => validator.compute_valid_range(storage_type),
            TypeValidator::Boolean(validator) => {
                (matches!(storage_type, StorageType::Bool) && validator.allows_both_values()).then_some(0..=1)
            }
            TypeValidator::String(_)
            | TypeValidator::Uuid(_)
            | TypeValidator::Binary(_)
            | TypeValidator::Json(_)
            | TypeValidator::Geography(_)
            | TypeValidator::Period(_)
            | TypeValidator::Geopoint(_)
            | TypeValidator::Container(_) => None,
        }
    }
}

/// Whether `cell` has text that a type can validate.
#[inline]
fn has_text(cell: Cell<'_>) -> bool {
    !cell.text.is_empty() && !matches!(cell.kind, CellKind::InvalidText | CellKind::Error)
}
