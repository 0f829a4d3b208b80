//! An arbitrary-precision decimal number that borrows its digits from the source text.

use std::borrow::Cow;
use std::cmp::Ordering;

/// This many digits always fit a `u64`.
pub const MAX_DIGITS: usize = 19;

/// The number `0.<head><tail> × 10^exponent`. The digits have no leading or trailing zeros, so zero has no
/// digits. They are in two parts so that the digits on both sides of a decimal separator can be borrowed.
#[derive(Clone, Debug, Default)]
pub struct DecimalDigits<'a> {
    is_negative: bool,
    head: Cow<'a, str>,
    tail: Cow<'a, str>,
    exponent: i64,
}

impl<'a> DecimalDigits<'a> {
    /// Creates `<integer>.<fraction> × 10^exponent`. `integer` and `fraction` must contain only ASCII
    /// digits.
    pub fn new(is_negative: bool, integer: &'a str, fraction: &'a str, exponent: i64) -> Self {
        let (mut head, mut tail) = (trim_leading_zeros(integer), trim_trailing_zeros(fraction));
        let mut point_position = exponent + head.len() as i64;
        if head.is_empty() {
            let significant = trim_leading_zeros(tail);
            point_position -= (tail.len() - significant.len()) as i64;
            tail = significant;
        } else if tail.is_empty() {
            head = trim_trailing_zeros(head);
        }
        if head.is_empty() && tail.is_empty() {
            return Self::default();
        }
        Self { is_negative, head: head.into(), tail: tail.into(), exponent: point_position }
    }

    pub fn into_owned(self) -> DecimalDigits<'static> {
        let (head, tail) = (self.head.into_owned().into(), self.tail.into_owned().into());
        DecimalDigits { is_negative: self.is_negative, head, tail, exponent: self.exponent }
    }

    /// Multiplies the number by `10^shift`, and negates it if `negates` is set. Zero is unchanged.
    pub fn rescale(&mut self, shift: i64, negates: bool) {
        if self.count_significant_digits() > 0 {
            self.exponent += shift;
            self.is_negative ^= negates;
        }
    }

    fn iter_digits(&self) -> impl Iterator<Item = u8> {
        self.head.bytes().chain(self.tail.bytes()).map(|digit| digit - b'0')
    }

    pub fn count_significant_digits(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    pub fn count_integer_digits(&self) -> i64 {
        self.exponent.max(0)
    }

    pub fn count_fraction_digits(&self) -> i64 {
        (-self.get_last_digit_exponent()).max(0)
    }

    /// Returns the power of ten of the last significant digit.
    fn get_last_digit_exponent(&self) -> i64 {
        self.exponent - self.count_significant_digits() as i64
    }

    pub fn signum(&self) -> i128 {
        if self.is_negative { -1 } else { i128::from(self.count_significant_digits() > 0) }
    }

    /// Returns the absolute value as an unscaled integer and a scale, if it has at most [`MAX_DIGITS`]
    /// digits.
    pub fn to_scaled_magnitude(&self) -> Option<(u64, usize)> {
        let scale = self.count_fraction_digits();
        (self.exponent + scale <= MAX_DIGITS as i64)
            .then(|| (self.parse_leading_digits(self.exponent + scale) as u64, scale as usize))
    }

    /// Appends the number without an exponent. The caller must have bounded its digit count.
    pub fn write_canonical(&self, out: &mut Vec<u8>) {
        let zeros = |count: i64| std::iter::repeat_n(b'0', count.max(0) as usize);
        out.extend(self.is_negative.then_some(b'-'));
        let separator_index = out.len() + self.exponent.max(1) as usize;
        out.extend(zeros(1 - self.exponent));
        for part in [&self.head, &self.tail].into_iter().filter(|part| !part.is_empty()) {
            out.extend_from_slice(part.as_bytes());
        }
        out.extend(zeros(self.get_last_digit_exponent()));
        if separator_index < out.len() {
            out.insert(separator_index, b'.');
        }
    }

    /// Formats the number in a notation that `f64::from_str` parses.
    pub fn to_scientific(&self) -> String {
        format!("{}0.{}{}0e{}", if self.is_negative { "-" } else { "" }, self.head, self.tail, self.exponent)
    }

    /// Returns the floor and the ceiling of `self × 10^scale`. Their magnitude saturates at about 10^30.
    pub fn compute_floor_and_ceiling(&self, scale: i64) -> (i128, i128) {
        const MAX_RESULT_DIGITS: i64 = 30;
        let count = (self.exponent + scale).max(0);
        let magnitude = if count > MAX_RESULT_DIGITS {
            10i128.pow(MAX_RESULT_DIGITS as u32)
        } else {
            self.parse_leading_digits(count)
        };
        let rounding_increment = i128::from(self.count_fraction_digits() > scale);
        if self.is_negative {
            (-magnitude - rounding_increment, -magnitude)
        } else {
            (magnitude, magnitude + rounding_increment)
        }
    }

    /// Returns the first `count` digits as an integer, padded with trailing zeros.
    fn parse_leading_digits(&self, count: i64) -> i128 {
        let (mut magnitude, mut remaining_digits) = (0, count.max(0) as usize);
        for part in [&self.head, &self.tail] {
            let digits = &part.as_bytes()[..part.len().min(remaining_digits)];
            magnitude =
                digits.iter().fold(magnitude, |magnitude, digit| magnitude * 10 + i128::from(digit - b'0'));
            remaining_digits -= digits.len();
        }
        magnitude * 10_i128.pow(remaining_digits as u32)
    }
}

fn trim_leading_zeros(digits: &str) -> &str {
    &digits[digits.bytes().take_while(|&digit| digit == b'0').count()..]
}

fn trim_trailing_zeros(digits: &str) -> &str {
    &digits[..digits.bytes().rposition(|digit| digit != b'0').map_or(0, |last| last + 1)]
}

impl Ord for DecimalDigits<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.signum().cmp(&other.signum()).then_with(|| {
            let magnitude =
                self.exponent.cmp(&other.exponent).then_with(|| self.iter_digits().cmp(other.iter_digits()));
            if self.is_negative { magnitude.reverse() } else { magnitude }
        })
    }
}

impl PartialOrd for DecimalDigits<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for DecimalDigits<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for DecimalDigits<'_> {}

/// The divisor of `multiple_of`: `significand × 10^exponent`.
#[derive(Clone, Copy, Debug)]
pub struct MultipleOf {
    significand: u128,
    exponent: i64,
}

impl MultipleOf {
    pub const MAX_DIGITS: usize = 36;

    pub fn new(divisor: &DecimalDigits<'_>) -> Option<Self> {
        (divisor.signum() > 0 && divisor.count_significant_digits() <= Self::MAX_DIGITS).then(|| Self {
            significand: divisor.iter_digits().fold(0, |unscaled, digit| unscaled * 10 + u128::from(digit)),
            exponent: divisor.get_last_digit_exponent(),
        })
    }

    /// Whether this divides `unscaled / 10^scale`. False is inconclusive, because it includes overflow.
    #[inline]
    pub fn divides_scaled(self, unscaled: u64, scale: u32) -> bool {
        let shift = self.exponent + i64::from(scale);
        let append_zeros =
            |unscaled: u64, zeros: i64| unscaled.checked_mul(10_u64.checked_pow(zeros.clamp(0, 20) as u32)?);
        let divisor = u64::try_from(self.significand).ok().and_then(|divisor| append_zeros(divisor, shift));
        divisor
            .zip(append_zeros(unscaled, -shift))
            .is_some_and(|(divisor, unscaled)| unscaled.is_multiple_of(divisor))
    }

    pub fn divides_value(self, value: &DecimalDigits<'_>) -> bool {
        let Ok(zeros) = usize::try_from(value.get_last_digit_exponent() - self.exponent) else {
            return value.signum() == 0;
        };
        // Trailing zeros only add factors of 2 and 5, and a `u128` has fewer than 128 of either.
        let digits = value.iter_digits().chain(std::iter::repeat_n(0, zeros.min(128)));
        self.significand == 1
            || digits.fold(0, |remainder, digit| (remainder * 10 + u128::from(digit)) % self.significand) == 0
    }
}
