//! SIMD validation of a column: the kernel of its type, combined with `null_values`, `trim` and
//! `strict_json`.

#[cfg(test)]
mod tests;

use fearless_simd::{Level, dispatch};

use crate::cell::CellKind;
use crate::schema::Column;
use crate::simd::cell_vector::*;
use crate::types::{StorageType, TypedValidator};

/// With more null markers than this, one lookup per cell is faster than one vector comparison per marker.
const MAX_COMPARED_NULL_MARKERS: usize = 32;

impl Column {
    /// Validates up to 64 cells with the SIMD kernel of the column's type. Returns the result and the mask
    /// of the cells that equal one of `null_values`.
    ///
    /// If `needs_numbers` is true, the result includes the parsed values where the type has a numeric
    /// form.
    pub fn validate_simd(
        &self,
        cell_bounds: &CellBounds<'_>,
        planes: &mut PlaneBuffer,
        strict_json: bool,
        needs_numbers: bool,
    ) -> (SimdResult, u64) {
        self.validate_at_level(Level::new(), cell_bounds, planes, strict_json, needs_numbers)
    }

    /// Returns the fast path for values that a typed input stores as `storage_type`, if the column has one.
    pub fn create_typed_validator(
        &self,
        storage_type: StorageType,
        needs_numbers: bool,
    ) -> Option<TypedValidator<'_>> {
        // The text of every value that it accepts has a digit, or is a boolean.
        let may_match_value = |marker: &String| {
            marker.bytes().any(|byte| byte.is_ascii_digit()) || matches!(marker.as_str(), "true" | "false")
        };
        if self.null_values.iter().any(may_match_value) {
            return None;
        }
        self.value_type.create_typed_validator(storage_type, needs_numbers)
    }

    fn validate_at_level(
        &self,
        level: Level,
        cell_bounds: &CellBounds<'_>,
        planes: &mut PlaneBuffer,
        strict_json: bool,
        needs_numbers: bool,
    ) -> (SimdResult, u64) {
        dispatch!(level, simd => {
            let cells = &mut CellVector::new(simd, cell_bounds, planes);
            let (marker_mask, non_marker_mask) = self.match_null_markers(cells);
            let candidates = non_marker_mask & self.compute_candidate_mask(cells, strict_json);
            let mut result = SimdResult::default();
            if candidates & cell_bounds.row_mask != 0 || needs_numbers {
                result = self.value_type.validate_simd(cells, candidates, needs_numbers);
            }
            result.null_mask = self.compute_null_mask(cells);
            (result, marker_mask)
        })
    }

    /// Returns the mask of the empty cells that are null, or 0 if the column has a default.
    #[inline(always)]
    fn compute_null_mask(&self, cells: &CellVector<'_, impl Simd>) -> u64 {
        if self.default.is_some() {
            return 0;
        }
        let null_kinds = if self.is_null_value("") {
            cells.match_kinds([CellKind::Missing, CellKind::Absent, CellKind::Text, CellKind::JsonString])
        } else {
            cells.match_kinds([CellKind::Missing, CellKind::Absent])
        };
        null_kinds & cells.match_max_length(0)
    }

    /// Returns the mask of the non-empty cells that `trim` leaves unchanged and `strict_json` allows.
    #[inline(always)]
    fn compute_candidate_mask(&self, cells: &mut CellVector<'_, impl Simd>, strict_json: bool) -> u64 {
        let mut lanes = cells.match_min_length(1);
        if strict_json {
            for kind in [CellKind::JsonString, CellKind::Number, CellKind::Bool, CellKind::Date] {
                lanes &= if self.value_type.accepts_json_kind(kind) {
                    u64::MAX
                } else {
                    !cells.match_kinds([kind])
                };
            }
        }
        if self.trim && self.value_type.preserves_whitespace() {
            cells.load_planes(1);
            let has_graphic_ends = match_range(cells.get_plane(0), b'!', b'~')
                & match_range(cells.load_tail_planes()[7], b'!', b'~');
            lanes &= cells.readable_mask & has_graphic_ends.to_bitmask();
        }
        lanes
    }

    /// Returns the mask of the cells that are in `null_values`, and a mask in which no non-empty cell is
    /// in it. A lane in neither mask is undecided.
    #[inline(always)]
    fn match_null_markers(&self, cells: &mut CellVector<'_, impl Simd>) -> (u64, u64) {
        let empty_mask = if self.is_null_value("") { cells.match_max_length(0) } else { 0 };
        match &*self.null_values {
            [] => (0, u64::MAX),
            [only] if only.is_empty() => (empty_mask, u64::MAX),
            markers if markers.len() > MAX_COMPARED_NULL_MARKERS => (empty_mask, 0),
            markers => {
                let (mut marker_mask, mut compared_mask) = (0, cells.readable_mask);
                for marker in markers {
                    cells.load_planes(marker.len());
                    if marker.len() <= MAX_PLANES {
                        marker_mask |= cells.match_bytes(marker.as_bytes(), 0);
                    } else {
                        compared_mask &= cells.match_max_length(MAX_PLANES);
                    }
                }
                (
                    empty_mask
                        | marker_mask
                            & compared_mask
                            & cells.match_kinds([CellKind::Text, CellKind::JsonString]),
                    compared_mask & !marker_mask,
                )
            }
        }
    }
}
