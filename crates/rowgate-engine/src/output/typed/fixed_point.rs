//! Treats integers, decimals, dates, times, timestamps and durations alike, as counts of a unit.

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType as ArrowType, TimeUnit};

use crate::output::syntax::split_significant_digits;

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

/// Returns the number of fractional digits of a second that `unit` stores.
pub fn get_unit_scale(unit: TimeUnit) -> usize {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// Returns the number of fractional digits of `arrow_type`. Those of a temporal type are digits of a second.
pub fn get_scale(arrow_type: &ArrowType) -> usize {
    match *arrow_type {
        ArrowType::Decimal128(_, scale) => scale as usize,
        ArrowType::Timestamp(unit, _)
        | ArrowType::Time32(unit)
        | ArrowType::Time64(unit)
        | ArrowType::Duration(unit) => get_unit_scale(unit),
        _ => 0,
    }
}

/// Returns the unit of the temporal `arrow_type` in nanoseconds.
pub fn get_unit_nanos(arrow_type: &ArrowType) -> i128 {
    match arrow_type {
        ArrowType::Date32 => NANOS_PER_DAY,
        _ => 10_i128.pow(9 - get_scale(arrow_type) as u32),
    }
}

/// Creates an array of `arrow_type`, whose values must have the width of `N`.
pub fn create_array<N: ArrowNativeType>(
    values: Vec<N>,
    nulls: Option<NullBuffer>,
    arrow_type: &ArrowType,
) -> ArrayRef {
    let builder = ArrayData::builder(arrow_type.clone()).len(values.len());
    let builder = builder.add_buffer(Buffer::from_vec(values)).nulls(nulls);
    make_array(builder.build().expect("the values have the width of the type"))
}

/// Creates an array of `arrow_type` from `counts` of its unit, which must fit its width.
pub fn create_array_from_counts(
    counts: Vec<i128>,
    nulls: Option<NullBuffer>,
    arrow_type: &ArrowType,
) -> ArrayRef {
    let values = counts.iter();
    match arrow_type.primitive_width() {
        Some(1) => create_array(values.map(|&count| count as i8).collect(), nulls, arrow_type),
        Some(2) => create_array(values.map(|&count| count as i16).collect(), nulls, arrow_type),
        Some(4) => create_array(values.map(|&count| count as i32).collect(), nulls, arrow_type),
        Some(8) => create_array(values.map(|&count| count as i64).collect(), nulls, arrow_type),
        _ => create_array(counts, nulls, arrow_type),
    }
}

/// Returns the values of a decimal or temporal `array` as counts of its unit, with 0 for a null.
pub fn list_counts(array: &dyn Array) -> Vec<i128> {
    let (data, length) = (array.to_data(), array.len());
    let mut counts: Vec<i128> = match array.data_type().primitive_width() {
        Some(4) => data.buffer::<i32>(0)[..length].iter().map(|&count| count.into()).collect(),
        Some(8) => data.buffer::<i64>(0)[..length].iter().map(|&count| count.into()).collect(),
        _ => data.buffer::<i128>(0)[..length].to_vec(),
    };
    if let Some(nulls) = array.nulls() {
        (!nulls.inner()).set_indices().for_each(|index| counts[index] = 0);
    }
    counts
}

/// Returns the canonical number `text` multiplied by `10^scale`, or `None` if that is not an `i128`.
pub fn parse_unscaled(text: &str, scale: usize) -> Option<i128> {
    let (integer, fraction) = split_significant_digits(text);
    let factor = 10_i128.checked_pow(scale.checked_sub(fraction.len())? as u32)?;
    let append_digit = |unscaled: i128, byte: u8| {
        unscaled.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    };
    let magnitude = integer.bytes().chain(fraction.bytes()).try_fold(0, append_digit)?.checked_mul(factor)?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Returns the canonical number `text` without redundant zeros.
pub fn normalize_decimal(text: &str) -> String {
    let (integer, fraction) = split_significant_digits(text);
    let sign = if text.starts_with('-') && integer.len() + fraction.len() > 0 { "-" } else { "" };
    let (integer, point) = (if integer.is_empty() { "0" } else { integer }, !fraction.is_empty());
    format!("{sign}{integer}{}{fraction}", if point { "." } else { "" })
}

/// Formats `unscaled / 10^scale` without redundant zeros.
pub fn format_decimal(unscaled: i128, scale: usize) -> String {
    let digits = format!("{:0width$}", unscaled.unsigned_abs(), width = scale + 1);
    let (integer, fraction) = digits.split_at(digits.len() - scale);
    normalize_decimal(&format!("{}{integer}.{fraction}", if unscaled < 0 { "-" } else { "" }))
}
