//! Converts a numeric cell to its [`Value`] and to its canonical text.

use bigdecimal::BigDecimal;
use rust_decimal::Decimal;

use super::NumberValidator;
use super::fast_path::ScaledNumber;
use super::notation::{ParsedNumber, parse_non_finite_literal};
use crate::cell::Cell;
use crate::finding::ViolationKind;
use crate::types::value::{OutputKind, Value};

impl NumberValidator {
    #[inline]
    pub fn parse_value(&self, cell: Cell<'_>) -> Value<'static> {
        match self.parse_fast(cell) {
            Some(ScaledNumber { unscaled, scale: 0, .. }) => Value::Int(unscaled),
            Some(ScaledNumber { unscaled, scale, .. }) => {
                Value::Decimal(Decimal::new(unscaled, scale as u32))
            }
            None => self.parse_value_reference(cell),
        }
    }

    fn parse_value_reference(&self, cell: Cell<'_>) -> Value<'static> {
        let parsed =
            self.parse_representable(cell).filter(|parsed| !self.numeric_type.is_rounded_integer(parsed));
        let Some(ParsedNumber { value: digits, .. }) = parsed else {
            return self.parse_non_finite(cell).map_or(Value::Invalid, Value::NonFinite);
        };
        let scale = digits.count_fraction_digits();
        if digits.count_integer_digits() + scale > i64::from(Decimal::MAX_SCALE) {
            let mut canonical = Vec::new();
            digits.write_canonical(&mut canonical);
            return BigDecimal::parse_bytes(&canonical, 10)
                .map_or(Value::Invalid, |big_decimal| Value::BigDecimal(big_decimal.into()));
        }
        let (unscaled, _) = digits.compute_floor_and_ceiling(scale);
        match i64::try_from(unscaled) {
            Ok(integer) if scale == 0 => Value::Int(integer),
            _ => Value::Decimal(Decimal::from_i128_with_scale(unscaled, scale as u32)),
        }
    }

    #[inline]
    pub fn write_canonical(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> OutputKind {
        let bytes = cell.text.as_bytes();
        match self.parse_fast(cell) {
            Some(ScaledNumber { scale, is_canonical: true, .. }) => {
                out.extend_from_slice(bytes);
                if scale > 0 {
                    let separator_index = out.len() - scale as usize - 1;
                    out[separator_index] = b'.';
                }
                OutputKind::Unquoted
            }
            _ => self.write_canonical_reference(cell, out),
        }
    }

    fn write_canonical_reference(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> OutputKind {
        if let Some(parsed) = self.parse_representable(cell) {
            let start = out.len();
            parsed.value.write_canonical(out);
            self.pad_to_implied_scale(start, out);
            return OutputKind::Unquoted;
        }
        out.extend_from_slice(match self.parse_non_finite(cell) {
            Some(f64::INFINITY) => b"Infinity",
            Some(f64::NEG_INFINITY) => b"-Infinity",
            Some(_) => b"NaN",
            None => return OutputKind::Null,
        });
        OutputKind::Text
    }

    /// Parses `cell` if it fits the type. That bounds its digit count, so it is safe to write without an
    /// exponent.
    fn parse_representable<'a>(&self, cell: Cell<'a>) -> Option<ParsedNumber<'a>> {
        let parsed = self.parse_number(cell).filter(|parsed| !self.numeric_type.forbids_notation(parsed))?;
        let mut violations = Vec::new();
        self.numeric_type.validate_value(&parsed.value, cell.text, &mut violations);
        violations.iter().all(|(violation_kind, _)| *violation_kind != ViolationKind::Type).then_some(parsed)
    }

    fn parse_non_finite(&self, cell: Cell<'_>) -> Option<f64> {
        parse_non_finite_literal(cell.text).filter(|_| self.allow_non_finite)
    }
}
