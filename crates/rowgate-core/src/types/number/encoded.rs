//! The fast paths and the output of numbers in a [`NumberEncoding`].

use super::NumberValidator;
use super::encoding::{NumberEncoding, SignedText};
use super::fast_path::{NON_ASCII_SEPARATOR, ScaledNumber, parse_scaled};
use super::notation::Separators;
use super::numeric_type::NumericType;
use crate::cell::CellKind;
use crate::simd::cell_vector::{CellVector, LANES, ScaledVector, Simd, SimdResult, iter_set_bits};

impl NumberValidator {
    /// Returns `None` unless `text` is a number that fits the type and the bounds.
    #[inline]
    pub(super) fn parse_encoded_fast(&self, encoding: NumberEncoding, text: &[u8]) -> Option<ScaledNumber> {
        let SignedText { is_negative, unsigned, last_digit } = encoding.split_sign(text)?;
        let allows_separator = encoding.implied_scale == 0 && last_digit.is_none();
        let separator = if allows_separator { self.get_text_separator_byte() } else { NON_ASCII_SEPARATOR };
        let mut number = parse_scaled(unsigned, separator).filter(|_| unsigned.first() != Some(&b'-'))?;
        if let Some(digit) = last_digit {
            number.unscaled = number.unscaled.checked_mul(10)?.checked_add(digit.into())?;
        }
        number.unscaled = if is_negative { number.unscaled.wrapping_neg() } else { number.unscaled };
        number.scale += u64::from(encoding.implied_scale);
        number.is_canonical = false;
        self.ranges.check_range(number)
    }

    /// Parses one lane at a time. The scale of the result is that of the first valid lane.
    pub(super) fn validate_encoded_vector(
        &self,
        encoding: NumberEncoding,
        cells: &CellVector<'_, impl Simd>,
        candidates: u64,
        needs_numbers: bool,
    ) -> SimdResult {
        let (mut valid_mask, mut known_mask, mut unscaled, mut scale) = (0, 0, [0; LANES], None);
        for lane in iter_set_bits(candidates & cells.match_kinds([CellKind::Text, CellKind::JsonString])) {
            let (bytes, length) = cells.get_bytes_from(lane);
            if let Some(number) = bytes.get(..length).and_then(|text| self.parse_encoded_fast(encoding, text))
                && self.constraints.allows_scaled(number.unscaled, number.scale as u32)
            {
                valid_mask |= 1 << lane;
                known_mask |= u64::from(*scale.get_or_insert(number.scale) == number.scale) << lane;
                unscaled[lane] = number.unscaled;
            }
        }
        let scale = scale.unwrap_or(0) as u32;
        SimdResult {
            valid_mask,
            special_notation_mask: if encoding.implied_scale == 0 { valid_mask } else { 0 },
            large_magnitude_mask: valid_mask,
            numbers: needs_numbers.then(|| Box::new(ScaledVector { known_mask, unscaled, scale })),
            ..SimdResult::default()
        }
    }

    /// Pads the canonical number at `out[start..]` with zeros, so that a decimal keeps its implied digits.
    pub(super) fn pad_to_implied_scale(&self, start: usize, out: &mut Vec<u8>) {
        let (Some(encoding), NumericType::Decimal { .. }) = (self.notation.encoding, self.numeric_type)
        else {
            return;
        };
        let fits_type = |&scale: &u8| self.numeric_type.compute_safe_range(scale.into()).is_some();
        let Some(scale) = (1..=encoding.implied_scale).rfind(fits_type) else { return };
        let point =
            out[start..].iter().position(|&byte| byte == b'.').map_or(out.len(), |offset| start + offset);
        out.extend((point == out.len()).then_some(b'.'));
        out.resize(out.len().max(point + 1 + usize::from(scale)), b'0');
    }

    /// Returns the text cell that has the value of the typed number `text`, if the column has an encoding and the
    /// value can be written in it.
    pub fn encode_number(&self, text: &str) -> Option<String> {
        let encoding = self.notation.encoding?;
        let mut digits = Separators::CANONICAL.parse_number(text)?.value;
        let is_negative = digits.signum() < 0;
        digits.rescale(encoding.implied_scale.into(), is_negative);
        // An exponent could otherwise expand to any number of zeros.
        let max_digits = i64::from(super::MAX_PRECISION);
        let max_fraction_digits = if encoding.implied_scale > 0 { 0 } else { max_digits };
        if digits.count_integer_digits() > max_digits || digits.count_fraction_digits() > max_fraction_digits
        {
            return None;
        }
        let mut unsigned = Vec::new();
        digits.write_canonical(&mut unsigned);
        let unsigned = String::from_utf8_lossy(&unsigned)
            .replace('.', self.get_decimal_separator().encode_utf8(&mut [0; 4]));
        Some(encoding.attach_sign(is_negative, unsigned))
    }
}
