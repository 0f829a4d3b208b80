//! Integers, `decimal` and floats. All are parsed as exact decimals and differ in the values that they
//! represent.

mod canonical;
mod constraints;
mod digits;
mod encoded;
mod encoding;
mod fast_path;
mod float;
mod kernel;
mod notation;
mod numeric_type;
mod parse;

use std::ops::RangeInclusive;

use serde_json::{Map, Value as Json};

use self::constraints::Constraints;
use self::fast_path::{NON_ASCII_SEPARATOR, ScaledNumber, ValidRanges};
use self::kernel::SafeDigitCounts;
use self::notation::{Notation, ParsedNumber, Separators, parse_non_finite_literal};
pub use self::numeric_type::{MAX_PRECISION, NumericType};

use super::options::{OptionErrors, OptionReader};
use super::storage_type::StorageType;
use super::violations::create_type_violation;
use crate::cell::{Cell, CellKind};
use crate::finding::{FindingCode, Violation, ViolationKind, quote_value};
use crate::simd::cell_vector::{CellVector, MAX_PLANES, Simd, SimdResult, filter_lanes};

macro_rules! build_option_names {
    ($($extra:literal),*) => {
        &["min", "max", "exclusive_min", "exclusive_max", "decimal_mark", "group_mark", "percent", "affixes", "implied_scale", "sign", $($extra),*]
    };
}

pub const INTEGER_OPTION_NAMES: &[&str] = build_option_names!("multiple_of");
pub const DECIMAL_OPTION_NAMES: &[&str] = build_option_names!("precision", "scale", "multiple_of");
pub const FLOAT_OPTION_NAMES: &[&str] = build_option_names!("allow_non_finite");

#[derive(Clone, Debug)]
pub struct NumberValidator {
    numeric_type: NumericType,
    notation: Notation,
    constraints: Constraints,
    allow_non_finite: bool,
    ranges: ValidRanges,

    safe_digit_counts: SafeDigitCounts,
}

impl NumberValidator {
    /// For a decimal, the `precision` and `scale` in `column` replace those of `numeric_type`.
    pub fn new(mut numeric_type: NumericType, column: &Map<String, Json>) -> Result<Self, OptionErrors> {
        let mut options = OptionReader::new(column);
        if let NumericType::Decimal { .. } = numeric_type {
            numeric_type = NumericType::from_decimal_options(&mut options);
        }
        let notation = Notation::new(&mut options);
        let constraints = Constraints::new(&mut options, numeric_type);
        let allow_non_finite = numeric_type.is_float() && options.read_flag("allow_non_finite");
        let ranges = ValidRanges::new(numeric_type, &constraints);

        let safe_digit_counts = SafeDigitCounts::new(numeric_type, &constraints);
        options.into_result(Self {
            numeric_type,
            notation,
            constraints,
            allow_non_finite,
            ranges,

            safe_digit_counts,
        })
    }

    pub fn get_decimal_separator(&self) -> char {
        self.notation.separators.decimal
    }

    pub fn inherit_separators(&mut self, decimal: Option<char>, group: Option<char>) {
        self.notation.inherit_separators(decimal, group);
    }

    pub fn validate_cell(&self, cell: Cell<'_>, violations: &mut Vec<(ViolationKind, Violation)>) {
        let Some(parsed) = self.parse_number(cell) else { return self.validate_unparsed(cell, violations) };
        if self.numeric_type.forbids_notation(&parsed) {
            let advice = "an exponent may hide lost digits, so write the number in full";
            return violations.push(create_type_violation(
                self.numeric_type.describe_type(),
                cell,
                Some(advice),
            ));
        }
        let start = violations.len();
        self.numeric_type.validate_value(&parsed.value, cell.text, violations);
        if violations.len() == start && self.numeric_type.is_rounded_integer(&parsed) {
            let message = format!(
                "expected every digit of a whole number, got {}, which a spreadsheet or a float may have \
                 rounded; export the column as text or as an integer",
                quote_value(cell.text)
            );
            violations.push((ViolationKind::Type, Violation::new(FindingCode::PrecisionLoss, message)));
        }
        if violations[start..].iter().all(|(violation_kind, _)| *violation_kind != ViolationKind::Type) {
            let warning_end = violations.len();
            self.constraints.validate_value(&parsed.value, cell.text, violations);
            if warning_end > start && violations.len() == warning_end {
                self.validate_rounded(&parsed.value.to_scientific(), violations);
            }
        }
    }

    /// Parses `cell` with the reference parser. The column's notation applies only to text cells.
    fn parse_number<'a>(&self, cell: Cell<'a>) -> Option<ParsedNumber<'a>> {
        if cell.is_text() {
            self.notation.parse_number(cell.text)
        } else {
            Separators::CANONICAL.parse_number(cell.text)
        }
    }

    /// Validates the constraints against the float to which a number with a `precision_loss` warning is
    /// rounded.
    fn validate_rounded(&self, scientific: &str, violations: &mut Vec<(ViolationKind, Violation)>) {
        let rounded = match self.numeric_type {
            NumericType::Float32 => scientific.parse::<f32>().map(|float| float.to_string()),
            _ => scientific.parse::<f64>().map(|float| float.to_string()),
        };
        if let Ok(text) = rounded
            && let Some(parsed) = Separators::CANONICAL.parse_number(&text)
        {
            self.constraints.validate_value(&parsed.value, &text, violations);
        }
    }

    /// Validates a cell that is not a finite number.
    fn validate_unparsed(&self, cell: Cell<'_>, violations: &mut Vec<(ViolationKind, Violation)>) {
        // A message quotes `NaN`, whichever format it came in.
        let cell = if cell.kind == CellKind::NonFinite { Cell::text(cell.text) } else { cell };
        match parse_non_finite_literal(cell.text).filter(|_| self.numeric_type.is_float()) {
            Some(value) if self.allow_non_finite => {
                self.constraints.validate_non_finite(value.partial_cmp(&0.0), cell.text, violations);
            }
            Some(_) => {
                violations.push(create_type_violation(
                    "a finite number",
                    cell,
                    Some("to accept it, set `allow_non_finite: true`"),
                ));
            }
            None => violations.push(create_type_violation(
                self.numeric_type.describe_type(),
                cell,
                self.notation.suggest_option(cell.text),
            )),
        }
    }

    #[inline]
    pub fn is_valid_fast(&self, cell: Cell<'_>) -> bool {
        self.parse_fast(cell)
            .is_some_and(|number| self.constraints.allows_scaled(number.unscaled, number.scale as u32))
    }

    /// Returns the check of `multiple_of` and `enum` for an unscaled value and its scale, if there is either.
    pub fn get_scaled_value_filter(&self) -> Option<impl Fn(i64, u32) -> bool> {
        (!self.constraints.has_only_bounds())
            .then_some(|unscaled, scale| self.constraints.allows_scaled(unscaled, scale))
    }

    /// A scaled integer in the range must also pass [`Self::get_scaled_value_filter`].
    pub fn compute_valid_range(&self, storage_type: StorageType) -> Option<RangeInclusive<i64>> {
        // A stored float is rendered in its shortest round-trip form, which fits a float type at least as
        // wide.
        let get_exact_range =
            |bits: u32| self.constraints.intersect_bounds((1 - (1 << bits), (1 << bits) - 1), 0);
        let (low, high) = match (storage_type, self.numeric_type) {
            (StorageType::ScaledInteger { scale: scale @ ..=digits::MAX_DIGITS }, _) => {
                let (low, high) = self.ranges.get_range(scale as u8);
                (low.into(), high.into())
            }
            _ if !self.constraints.has_only_bounds() => return None,
            (StorageType::Float32, NumericType::Float32 | NumericType::Float64) => {
                get_exact_range(f32::MANTISSA_DIGITS)
            }
            (StorageType::Float64, NumericType::Float64) => get_exact_range(f64::MANTISSA_DIGITS),
            _ => return None,
        };
        Some(low.try_into().ok()?..=high.try_into().ok()?)
    }

    /// Parses `cell` with the scalar fast path. Returns `None` unless it fits the type and the bounds.
    #[inline]
    fn parse_fast(&self, cell: Cell<'_>) -> Option<ScaledNumber> {
        match self.notation.encoding {
            Some(encoding) if cell.is_text() => self.parse_encoded_fast(encoding, cell.text.as_bytes()),
            _ => self.ranges.parse_in_range(cell.text, self.get_separator_byte(cell)?),
        }
    }

    #[inline]
    fn get_separator_byte(&self, cell: Cell<'_>) -> Option<u8> {
        if cell.is_text() {
            Some(self.get_text_separator_byte())
        } else {
            (cell.kind == CellKind::Number).then_some(b'.')
        }
    }

    #[inline(always)]
    fn get_text_separator_byte(&self) -> u8 {
        u8::try_from(self.notation.separators.decimal)
            .ok()
            .filter(u8::is_ascii)
            .unwrap_or(NON_ASCII_SEPARATOR)
    }

    #[inline(always)]
    pub fn validate_simd(
        &self,
        cells: &mut CellVector<'_, impl Simd>,
        candidates: u64,
        needs_numbers: bool,
    ) -> SimdResult {
        if let Some(encoding) = self.notation.encoding {
            return self.validate_encoded_vector(encoding, cells, candidates, needs_numbers);
        }
        if candidates & cells.match_max_length(MAX_PLANES) == 0 {
            return SimdResult::default();
        }
        let (texts, numbers) = (
            cells.match_kinds([CellKind::Text, CellKind::JsonString]),
            cells.match_kinds([CellKind::Number]),
        );
        // Separators do not apply to a JSON or worksheet number.
        let group = self
            .notation
            .separators
            .group
            .filter(|group| group.is_ascii() && numbers == 0)
            .map(|group| group as u8);
        let (lanes, separators) = match self.get_text_separator_byte() {
            b'.' => (texts | numbers, (b'.', group)),
            separator if numbers == 0 => (texts, (separator, group)),
            _ => (numbers, (b'.', None)),
        };
        let (has_only_bounds, limits) =
            (self.constraints.has_only_bounds(), (&self.safe_digit_counts, &self.ranges));
        let result = kernel::validate_vector(
            cells,
            candidates & lanes,
            separators,
            limits,
            needs_numbers || !has_only_bounds,
        );
        if has_only_bounds { result } else { self.apply_value_constraints(result) }
    }

    /// Restricts `result` to the lanes that also satisfy `multiple_of` and `enum`.
    fn apply_value_constraints(&self, result: SimdResult) -> SimdResult {
        let Some(mut numbers) = result.numbers else { return SimdResult::default() };
        let valid_mask = filter_lanes(numbers.known_mask, |lane| {
            self.constraints.allows_scaled(numbers.unscaled[lane], numbers.scale)
        });
        numbers.known_mask = valid_mask;
        SimdResult {
            valid_mask,
            canonical_mask: result.canonical_mask & valid_mask,
            numbers: Some(numbers),
            ..result
        }
    }
}
