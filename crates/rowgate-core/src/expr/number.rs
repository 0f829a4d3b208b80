//! Exact decimal arithmetic, with a 128-bit fast path and an arbitrary-precision fallback.

use std::cmp::Ordering;
use std::num::NonZeroU64;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use rust_decimal::Decimal;

use super::EvalError;
use crate::types::Value;

/// Enough for a product of four decimals of maximum precision. It bounds the evaluation time per row.
pub const MAX_DIGITS: u64 = 4000;
pub const QUOTIENT_DIGITS: NonZeroU64 = NonZeroU64::new(28).unwrap();

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    /// Ties round away from zero.
    Nearest,
    TowardZero,
    Floor,
    Ceiling,
}

/// The number `mantissa / 10^scale`.
#[derive(Clone, Copy)]
struct ScaledInteger {
    mantissa: i128,
    scale: u32,
}

impl ScaledInteger {
    #[inline]
    fn from_value(value: &Value<'_>) -> Option<Self> {
        match value {
            Value::Int(integer) => Some(Self { mantissa: (*integer).into(), scale: 0 }),
            Value::Decimal(decimal) => Some(Self { mantissa: decimal.mantissa(), scale: decimal.scale() }),
            _ => None,
        }
    }

    /// Returns both mantissas at the larger of the two scales, and that scale. Returns `None` on overflow.
    #[inline]
    fn align_scales(self, other: Self) -> Option<(i128, i128, u32)> {
        let scale = self.scale.max(other.scale);
        let rescale = |number: Self| match scale - number.scale {
            0 => Some(number.mantissa),
            scale_difference => number.mantissa.checked_mul(POWERS_OF_TEN[scale_difference as usize]),
        };
        Some((rescale(self)?, rescale(other)?, scale))
    }

    #[inline]
    fn into_value(self) -> Option<Value<'static>> {
        match i64::try_from(self.mantissa) {
            Ok(integer) if self.scale == 0 => Some(Value::Int(integer)),
            _ => Decimal::try_from_i128_with_scale(self.mantissa, self.scale).ok().map(Value::Decimal),
        }
    }

    /// Returns `None` on overflow or division by zero, which [`apply_big_operator`] then handles.
    #[inline]
    fn apply_operator(self, operator: Operator, other: Self) -> Option<Self> {
        let combine_aligned = |combine: fn(i128, i128) -> Option<i128>| {
            let (left, right, scale) = self.align_scales(other)?;
            Some(Self { mantissa: combine(left, right)?, scale })
        };
        match operator {
            Operator::Add => combine_aligned(i128::checked_add),
            Operator::Subtract => combine_aligned(i128::checked_sub),
            Operator::Remainder => combine_aligned(i128::checked_rem),
            Operator::Multiply => Some(Self {
                mantissa: self.mantissa.checked_mul(other.mantissa)?,
                scale: self.scale + other.scale,
            }),
            Operator::Divide => self.divide(other),
        }
    }

    /// Long division with nine digits per step. The remainder has at most 96 bits, so no step overflows.
    fn divide(self, other: Self) -> Option<Self> {
        let (dividend, divisor) = (self.mantissa.abs(), other.mantissa.abs());
        let mut quotient = dividend.checked_div(divisor)?;
        let mut remainder = dividend - quotient * divisor;
        let mut scale = self.scale;
        loop {
            let digit_count = quotient.checked_ilog10().map_or(0, |log| log + 1);
            let step_digits = (QUOTIENT_DIGITS.get() as u32).checked_sub(digit_count)?.min(9);
            if step_digits == 0 || (remainder == 0 && scale >= other.scale) {
                break;
            }
            remainder *= POWERS_OF_TEN[step_digits as usize];
            let next_digits = remainder / divisor;
            remainder -= next_digits * divisor;
            quotient = quotient * POWERS_OF_TEN[step_digits as usize] + next_digits;
            scale += step_digits;
        }
        quotient += i128::from(remainder * 2 >= divisor);
        let sign = self.mantissa.signum() * other.mantissa.signum();
        Some(Self { mantissa: sign * quotient, scale: scale.checked_sub(other.scale)? })
    }
}

pub fn to_big_decimal(value: &Value<'_>) -> Option<BigDecimal> {
    match value {
        Value::BigDecimal(big_decimal) => Some((**big_decimal).clone()),
        other => ScaledInteger::from_value(other)
            .map(|number| BigDecimal::new(number.mantissa.into(), number.scale.into())),
    }
}

/// Converts `number` to the smallest [`Value`] variant that represents it exactly.
pub fn narrow_big_decimal(number: BigDecimal) -> Result<Value<'static>, EvalError> {
    let (mantissa, scale) = number.as_bigint_and_scale();
    let parts = mantissa.to_i128().zip(u32::try_from(scale).ok());
    if let Some(value) = parts.and_then(|(mantissa, scale)| ScaledInteger { mantissa, scale }.into_value()) {
        return Ok(value);
    }
    let digit_count = if scale < 0 {
        number.digits() + scale.unsigned_abs()
    } else {
        number.digits().max(scale.unsigned_abs())
    };
    if digit_count > MAX_DIGITS {
        Err(EvalError::TooManyDigits)
    } else {
        Ok(Value::BigDecimal(Box::new(number)))
    }
}

/// Returns the exact decimal value of a finite float.
pub fn expand_float(float: f64) -> Result<Value<'static>, EvalError> {
    narrow_big_decimal(BigDecimal::try_from(float).map_err(|_| EvalError::InvalidCast)?)
}

#[inline]
pub fn apply_operator(
    operator: Operator,
    left: &Value<'_>,
    right: &Value<'_>,
) -> Result<Value<'static>, EvalError> {
    let try_fast_path = || {
        ScaledInteger::from_value(left)?
            .apply_operator(operator, ScaledInteger::from_value(right)?)?
            .into_value()
    };
    try_fast_path().map_or_else(|| apply_big_operator(operator, left, right), Ok)
}

#[inline(never)]
fn apply_big_operator(
    operator: Operator,
    left: &Value<'_>,
    right: &Value<'_>,
) -> Result<Value<'static>, EvalError> {
    if [left, right].iter().any(|value| matches!(value, Value::Null | Value::Invalid)) {
        return Ok(Value::Null);
    }
    let (left, right) = to_big_decimal(left).zip(to_big_decimal(right)).ok_or(EvalError::NotFinite)?;
    narrow_big_decimal(match operator {
        Operator::Divide | Operator::Remainder if right.is_zero() => return Err(EvalError::DivisionByZero),
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Remainder => left % right,
        Operator::Divide => {
            // Truncating to at least one extra digit is sufficient to round ties away from zero.
            let extra_digits =
                (QUOTIENT_DIGITS.get() + 1 + right.digits()).saturating_sub(left.digits()) as u32;
            let (dividend, scale) = left.into_bigint_and_scale();
            let (divisor, divisor_scale) = right.into_bigint_and_scale();
            let quotient = dividend * BigInt::from(10).pow(extra_digits) / divisor;
            BigDecimal::new(quotient, scale - divisor_scale + i64::from(extra_digits))
                .with_precision_round(QUOTIENT_DIGITS, RoundingMode::HalfUp)
                .normalized()
        }
    })
}

#[inline]
pub fn compare_numbers(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    let try_fast_path = || {
        ScaledInteger::from_value(left)?
            .align_scales(ScaledInteger::from_value(right)?)
            .map(|(left, right, _)| left.cmp(&right))
    };
    try_fast_path().or_else(|| compare_big_numbers(left, right))
}

/// As in PostgreSQL, NaN equals itself and is greater than every other number.
#[inline(never)]
fn compare_big_numbers(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    let get_rank = |value: &Value<'_>| match value {
        Value::NonFinite(float) if float.is_nan() => 2,
        Value::NonFinite(float) => float.signum() as i8,
        _ => 0,
    };
    match (get_rank(left), get_rank(right)) {
        (0, 0) => Some(to_big_decimal(left)?.cmp(&to_big_decimal(right)?)),
        (left, right) => Some(left.cmp(&right)),
    }
}

pub fn negate_number(value: &Value<'_>) -> Result<Value<'static>, EvalError> {
    match value {
        Value::NonFinite(float) => Ok(Value::NonFinite(-float)),
        other => apply_operator(Operator::Subtract, &Value::Int(0), other),
    }
}

pub fn get_sign(value: &Value<'_>) -> Ordering {
    compare_numbers(value, &Value::Int(0)).unwrap_or(Ordering::Equal)
}

/// Rounds `value` to `target_scale` fractional digits. A negative `target_scale` rounds to tens, hundreds and
/// so on.
pub fn round_number(
    value: &Value<'_>,
    target_scale: i64,
    rounding: Rounding,
) -> Result<Value<'static>, EvalError> {
    if target_scale.unsigned_abs() > MAX_DIGITS {
        return Err(EvalError::InvalidCount);
    }
    let try_fast_path = || {
        let ScaledInteger { mantissa, scale } = ScaledInteger::from_value(value)?;
        let result_scale = u32::try_from(target_scale).ok()?.min(scale);
        let divisor = POWERS_OF_TEN[(scale - result_scale) as usize];
        let (quotient, remainder) = (mantissa / divisor, mantissa % divisor);
        let rounds_away_from_zero = match rounding {
            Rounding::Nearest => remainder.abs() * 2 >= divisor,
            Rounding::TowardZero => false,
            Rounding::Floor => remainder < 0,
            Rounding::Ceiling => remainder > 0,
        };
        ScaledInteger {
            mantissa: quotient + if rounds_away_from_zero { remainder.signum() } else { 0 },
            scale: result_scale,
        }
        .into_value()
    };
    if let Some(value) = try_fast_path() {
        return Ok(value);
    }
    let mode = match rounding {
        Rounding::Nearest => RoundingMode::HalfUp,
        Rounding::TowardZero => RoundingMode::Down,
        Rounding::Floor => RoundingMode::Floor,
        Rounding::Ceiling => RoundingMode::Ceiling,
    };
    let number = to_big_decimal(value).ok_or(EvalError::NotFinite)?;
    narrow_big_decimal(number.with_scale_round(target_scale.min(number.fractional_digit_count()), mode))
}

/// Converts `value` to a count or a position. Fails unless it is an integer in the range of `i64`.
pub fn to_integer(value: &Value<'_>) -> Result<i64, EvalError> {
    match value {
        Value::Int(integer) => Ok(*integer),
        other => to_big_decimal(other)
            .filter(BigDecimal::is_integer)
            .and_then(|n| n.to_i64())
            .ok_or(EvalError::InvalidCount),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn generate_numbers() -> impl Strategy<Value = Value<'static>> {
        (any::<i128>(), 32..128, 0..=28u32).prop_map(|(mantissa, shift, scale)| {
            ScaledInteger { mantissa: mantissa >> shift, scale }.into_value().unwrap()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_fast_path_matches_arbitrary_precision(left in generate_numbers(), right in generate_numbers(), target_scale in 0..30i64) {
            use {Operator::*, Rounding::*};
            let normalize = |result: Result<Value<'_>, EvalError>| result.map(|value| to_big_decimal(&value));
            for operator in [Add, Subtract, Multiply, Divide, Remainder] {
                let expected = normalize(apply_big_operator(operator, &left, &right));
                prop_assert_eq!(normalize(apply_operator(operator, &left, &right)), expected, "{:?}", operator);
            }
            prop_assert_eq!(compare_numbers(&left, &right), compare_big_numbers(&left, &right));
            let big_left = Value::BigDecimal(Box::new(to_big_decimal(&left).unwrap()));
            for rounding in [Nearest, TowardZero, Floor, Ceiling] {
                prop_assert_eq!(normalize(round_number(&left, target_scale, rounding)), normalize(round_number(&big_left, target_scale, rounding)));
            }
        }
    }
}
