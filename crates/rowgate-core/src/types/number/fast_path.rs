//! The scalar fast path for one number without an exponent or grouping, such as `-1234.50`.
//!
//! SWAR arithmetic parses the digits as one unscaled integer. The limits of the type and the bounds of the
//! column are precomputed as one range of unscaled integers for each scale.
//!
//! It serves inference, row-by-row rules and the cells that the SIMD kernel leaves undecided. Without it,
//! inference on the orders benchmark executes 22% more instructions, and a rule with a division 16% more.

use super::canonical::NumberSyntax;
use super::constraints::Constraints;
use super::digits::MAX_DIGITS;
use super::float;
use super::numeric_type::NumericType;
use crate::simd::swar::{self, EACH_BYTE};

/// The maximum text length, including a sign.
const MAX_BYTES: usize = MAX_DIGITS + 1;
/// A separator that matches nothing, because this byte never occurs in UTF-8.
pub const NON_ASCII_SEPARATOR: u8 = 0xff;

#[derive(Clone, Debug)]
pub struct ValidRanges {
    exact_ranges: RangesByScale,
    /// For a float type, which also represents some numbers outside `exact_ranges`: the ranges of the
    /// bounds alone, and the mantissa width in bits.
    float_ranges: Option<(Box<RangesByScale>, u32)>,
}

/// The minimum and maximum unscaled integer, indexed by scale.
type RangesByScale = [(i64, i64); MAX_DIGITS + 1];

#[derive(Clone, Copy)]
pub struct ScaledNumber {
    is_number: bool,
    pub unscaled: i64,
    pub scale: u64,
    /// Whether the text is in canonical form, apart from its decimal separator.
    pub is_canonical: bool,
}

impl ValidRanges {
    pub fn new(numeric_type: NumericType, constraints: &Constraints) -> Self {
        const EMPTY: (i64, i64) = (1, 0);
        let intersect = |range: Option<(i128, i128)>, scale: i64| {
            let (low, high) = constraints.intersect_bounds(range?, scale);
            Some((low.max(i64::MIN.into()).try_into().ok()?, high.min(i64::MAX.into()).try_into().ok()?))
        };
        let build_ranges = |range: &dyn Fn(i64) -> Option<(i128, i128)>| -> RangesByScale {
            std::array::from_fn(|scale| intersect(range(scale as i64), scale as i64).unwrap_or(EMPTY))
        };
        Self {
            exact_ranges: build_ranges(&|scale| numeric_type.compute_safe_range(scale)),
            float_ranges: numeric_type
                .get_mantissa_bits()
                .map(|bits| (build_ranges(&|_| Some((i128::MIN, i128::MAX))).into(), bits)),
        }
    }

    /// Parses `text` with the decimal separator `separator`. Returns `None` unless it is a number in the
    /// valid range.
    #[inline]
    pub fn parse_in_range(&self, text: &str, separator: u8) -> Option<ScaledNumber> {
        self.check_range(parse_scaled(text.as_bytes(), separator)?)
    }

    /// Returns `number` if it is in the valid range.
    #[inline(always)]
    pub fn check_range(&self, number: ScaledNumber) -> Option<ScaledNumber> {
        let (unscaled, scale) = (number.unscaled, number.scale as usize);
        let &(low, high) = self.exact_ranges.get(scale)?;
        ((low <= unscaled && unscaled <= high) || self.is_valid_float(unscaled, scale)).then_some(number)
    }

    #[inline(always)]
    pub fn is_float(&self) -> bool {
        self.float_ranges.is_some()
    }

    /// Whether `unscaled / 10^scale` round-trips through the float type and satisfies the bounds. A
    /// fraction with a trailing zero is excluded, because its canonical form omits the zero.
    #[inline(never)]
    pub fn is_valid_float(&self, unscaled: i64, scale: usize) -> bool {
        self.float_ranges.as_ref().is_some_and(|(bounds, bits)| {
            (bounds[scale].0..=bounds[scale].1).contains(&unscaled)
                && (scale == 0 || unscaled % 10 != 0)
                && float::is_within_half_unit(unscaled.unsigned_abs(), scale, *bits)
        })
    }

    /// Returns the minimum and maximum valid unscaled integer for `scale`.
    #[inline(always)]
    pub fn get_range(&self, scale: u8) -> (i64, i64) {
        self.exact_ranges[usize::from(scale)]
    }
}

/// Parses `bytes` with the decimal separator `separator`.
#[inline(always)]
pub fn parse_scaled(bytes: &[u8], separator: u8) -> Option<ScaledNumber> {
    let length = bytes.len() as u64;
    let number = if length <= 8 {
        parse_words(swar::load_word(bytes), [], length, separator)
    } else if bytes.len() > MAX_BYTES {
        return None;
    } else {
        let load_from_end = |back| swar::load_word(&bytes[bytes.len().saturating_sub(back)..][..8]);
        parse_words(swar::load_word(&bytes[..8]), [load_from_end(16), load_from_end(8)], length, separator)
    };
    number.is_number.then_some(number)
}

/// Parses a text of `length` bytes from its first word and its last `TAILS` full words, without branching.
#[inline(always)]
fn parse_words<const TAILS: usize>(
    head: u64,
    tails: [u64; TAILS],
    length: u64,
    separator: u8,
) -> ScaledNumber {
    let is_negative = head & 0xff == u64::from(b'-');
    let head = if is_negative { head >> 8 } else { head };
    let unsigned_length = length.wrapping_sub(is_negative.into());
    let used_tails = if TAILS == 0 { 0 } else { length.wrapping_sub(1) / 8 };
    let mut run = DigitRun::new(head, unsigned_length.wrapping_sub(8 * used_tails), separator);
    for (index, &tail) in tails.iter().enumerate() {
        let longer = run.append_word(DigitRun::new(tail, 8, separator));
        run = if (TAILS - index) as u64 <= used_tails { longer } else { run };
    }
    let is_number = (run.invalid_bits == 0)
        & (run.separator_count <= 1)
        & (run.separator_count < unsigned_length)
        & (unsigned_length <= MAX_DIGITS as u64)
        & (length.wrapping_sub(1) < 8 * (TAILS as u64 + 1))
        & (run.value as i64 >= 0);
    let integer_digits = unsigned_length.wrapping_sub(run.scale + run.separator_count);
    let is_canonical = NumberSyntax {
        has_plus_sign: false,
        is_negative,
        has_leading_zero: head & 0xff == u64::from(b'0'),
        has_integer_digits: integer_digits > 0,
        has_one_integer_digit: integer_digits == 1,
        has_separator: run.separator_count > 0,
        has_fraction_digits: run.scale > 0,
    }
    .is_canonical();
    let unscaled = if is_negative { run.value.wrapping_neg() } else { run.value } as i64;
    ScaledNumber { is_number, unscaled, scale: run.scale, is_canonical }
}

/// A sequence of digits that may contain a decimal separator.
#[derive(Clone, Copy)]
struct DigitRun {
    value: u64,
    scale: u64,
    separator_count: u64,
    /// Nonzero if the sequence contains any other byte.
    invalid_bits: u64,
}

impl DigitRun {
    /// Parses the first `count` bytes of `word`, up to eight.
    #[inline(always)]
    fn new(word: u64, count: u64, separator: u8) -> Self {
        // One digit value per byte, with the last digit in the high byte and leading zeros.
        let half_shift = (32_u64.wrapping_sub(count.wrapping_mul(4)) & 63) as u32;
        let digits = (word ^ (EACH_BYTE * 0x30)) << half_shift << half_shift;
        let non_digit_flags = swar::mask_above_nine(digits) >> 7;
        let non_digit_mask = (non_digit_flags << 8).wrapping_sub(non_digit_flags);
        let invalid_bits = (digits ^ (EACH_BYTE * u64::from(separator ^ 0x30))) & non_digit_mask
            | non_digit_flags & non_digit_flags.wrapping_sub(1);
        // Remove the byte of the separator.
        let before_separator = if non_digit_flags == 0 { 0 } else { non_digit_flags - 1 };
        let after_separator = digits & !(before_separator | non_digit_mask);
        let scale = if non_digit_flags == 0 { 0 } else { u64::from(non_digit_flags.leading_zeros() / 8) };
        Self {
            value: swar::parse_eight_digits((digits & before_separator) << 8 | after_separator),
            scale,
            separator_count: (non_digit_flags != 0).into(),
            invalid_bits,
        }
    }

    /// Appends `next`, a sequence of eight bytes.
    #[inline(always)]
    fn append_word(self, next: Self) -> Self {
        let shifted =
            self.value.wrapping_mul(if next.separator_count == 0 { 100_000_000 } else { 10_000_000 });
        Self {
            value: shifted.wrapping_add(next.value),
            scale: if self.separator_count == 0 { next.scale } else { self.scale + 8 },
            separator_count: self.separator_count + next.separator_count,
            invalid_bits: self.invalid_bits | next.invalid_bits,
        }
    }
}
