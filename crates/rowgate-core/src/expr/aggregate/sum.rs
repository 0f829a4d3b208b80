//! Exact sums, and the standard deviation that follows from them.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed};
use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

use crate::expr::EvalError;
use crate::expr::number::{QUOTIENT_DIGITS, narrow_big_decimal, to_big_decimal};
use crate::simd::cell_vector::{ScaledVector, iter_set_bits};
use crate::types::Value;

/// The number `mantissa / 10^scale + overflow`. Terms are added to the 128-bit part while it can hold them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ExactSum {
    mantissa: i128,
    scale: u32,
    overflow: BigDecimal,
    /// The sum of the NaN and infinite terms, or 0. It overrides the finite terms, as in PostgreSQL.
    non_finite: f64,
}

impl ExactSum {
    #[inline]
    fn add_scaled(&mut self, mantissa: i128, scale: u32) {
        match self.mantissa.checked_add(mantissa) {
            Some(sum) if scale == self.scale => self.mantissa = sum,
            _ => self.add_rescaled(mantissa, scale),
        }
    }

    fn add_rescaled(&mut self, mantissa: i128, scale: u32) {
        let common_scale = scale.max(self.scale);
        let rescale =
            |mantissa: i128, scale| mantissa.checked_mul(10_i128.checked_pow(common_scale - scale)?);
        let terms = rescale(self.mantissa, self.scale).zip(rescale(mantissa, scale));
        if let Some(sum) = terms.and_then(|(left, right)| left.checked_add(right)) {
            (self.mantissa, self.scale) = (sum, common_scale);
        } else {
            self.overflow += BigDecimal::new(self.mantissa.into(), self.scale.into());
            (self.mantissa, self.scale) = (mantissa, scale);
        }
    }

    pub fn add_value(&mut self, value: &Value<'_>) {
        match value {
            Value::Int(integer) => self.add_scaled((*integer).into(), 0),
            Value::Decimal(decimal) => self.add_scaled(decimal.mantissa(), decimal.scale()),
            Value::NonFinite(float) => self.non_finite += float,
            other => self.overflow += to_big_decimal(other).unwrap_or_default(),
        }
    }

    /// Adds the square of `value`, if it is finite.
    pub fn add_square(&mut self, value: &Value<'_>) {
        match value {
            Value::Int(integer) => self.add_scaled(i128::from(*integer).pow(2), 0),
            Value::Decimal(decimal) if let Some(square) = decimal.mantissa().checked_pow(2) => {
                self.add_scaled(square, 2 * decimal.scale());
            }
            other => {
                self.overflow += to_big_decimal(other).map(|number| &number * &number).unwrap_or_default()
            }
        }
    }

    /// Adds the lanes of `numbers` that are in `mask`.
    pub fn add_lanes(&mut self, numbers: &ScaledVector, mask: u64) {
        // The upper and lower 32 bits are summed separately, so that neither 64-bit sum can overflow.
        let (high, low) = dispatch!(Level::new(), _ => {
            let (mut high, mut low) = (0_i64, 0_i64);
            for (lane, &unscaled) in numbers.unscaled.iter().enumerate() {
                let term = unscaled & -((mask >> lane & 1) as i64);
                high += term >> 32;
                low += term & 0xffff_ffff;
            }
            (high, low)
        });
        self.add_scaled((i128::from(high) << 32) + i128::from(low), numbers.scale);
    }

    /// Adds the squares of the lanes of `numbers` that are in `mask`.
    pub fn add_lane_squares(&mut self, numbers: &ScaledVector, mask: u64) {
        // The upper and lower 64 bits are summed separately, so that neither 128-bit sum can overflow.
        let (mut high, mut low) = (0_i128, 0_i128);
        for unscaled in iter_set_bits(mask).map(|lane| i128::from(numbers.unscaled[lane])) {
            let square = unscaled * unscaled;
            high += square >> 64;
            low += square & i128::from(u64::MAX);
        }
        self.add_scaled(low, 2 * numbers.scale);
        match high.checked_mul(1 << 64) {
            Some(shifted) => self.add_scaled(shifted, 2 * numbers.scale),
            None => self.overflow += BigDecimal::new(BigInt::from(high) << 64, (2 * numbers.scale).into()),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.add_scaled(other.mantissa, other.scale);
        self.overflow += &other.overflow;
        self.non_finite += other.non_finite;
    }

    /// Returns the sum of the finite terms, in a form that does not depend on their order.
    fn to_big_decimal(&self) -> BigDecimal {
        (BigDecimal::new(self.mantissa.into(), self.scale.into()) + &self.overflow).normalized()
    }

    pub fn to_value(&self) -> Result<Value<'static>, EvalError> {
        if self.non_finite.is_finite() {
            narrow_big_decimal(self.to_big_decimal())
        } else {
            Ok(Value::NonFinite(self.non_finite))
        }
    }
}

impl From<ExactSum> for String {
    fn from(sum: ExactSum) -> Self {
        if sum.non_finite.is_finite() {
            sum.to_big_decimal().to_plain_string()
        } else {
            sum.non_finite.to_string()
        }
    }
}

impl TryFrom<String> for ExactSum {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(match text.parse() {
            Ok(overflow) => Self { overflow, ..Self::default() },
            Err(_) => Self { non_finite: text.parse()?, ..Self::default() },
        })
    }
}

/// Returns the standard deviation of `count` values, rounded to the digits of a quotient. It is NULL for
/// fewer than two values in a sample, or one in a population.
pub fn compute_standard_deviation(
    count: u64,
    sum: &ExactSum,
    sum_of_squares: &ExactSum,
    is_sample: bool,
) -> Result<Value<'static>, EvalError> {
    let degrees_of_freedom = count.saturating_sub(is_sample.into());
    if degrees_of_freedom == 0 {
        return Ok(Value::Null);
    }
    if !sum.non_finite.is_finite() {
        return Ok(Value::NonFinite(f64::NAN));
    }
    // variance = (count * sum_of_squares - sum^2) / (count * degrees_of_freedom)
    let sum = sum.to_big_decimal();
    let dividend = BigDecimal::from(count) * sum_of_squares.to_big_decimal() - &sum * &sum;
    let (dividend, scale) = dividend.into_bigint_and_scale();
    // The divisor has at most 40 digits, so the truncated root has more digits than the result. The scale of
    // the variance must be even.
    let extra_digits = 2 * (QUOTIENT_DIGITS.get() as i64 + 22) + scale.rem_euclid(2);
    let variance = dividend.abs() * BigInt::from(10).pow(extra_digits as u32) / count / degrees_of_freedom;
    let root = BigDecimal::new(variance.sqrt(), (scale + extra_digits) / 2);
    narrow_big_decimal(root.with_precision_round(QUOTIENT_DIGITS, RoundingMode::HalfUp).normalized())
}
