//! Tracks what the values of a scalar require, and selects the type that holds them all.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType as ArrowType, TimeUnit};

use super::fixed_point::{get_scale, get_unit_nanos, get_unit_scale, list_counts};
use crate::output::syntax::split_significant_digits;

/// The most digits that Spark, Polars and DuckDB read exactly.
pub const MAX_DECIMAL_DIGITS: usize = DECIMAL128_MAX_PRECISION as usize;

#[derive(Clone, Copy, Debug, Default)]
pub struct RequiredPrecision {
    /// The maximum number of digits before the decimal point.
    integer_digits: usize,
    /// The maximum number of fractional digits of a number, excluding trailing zeros, or of a second.
    fraction_digits: usize,
    has_offset: bool,
    has_local: bool,
    /// Whether any timestamp lies outside the years 1677 to 2262, the range of 64-bit nanoseconds.
    exceeds_nanosecond_range: bool,
    /// Whether any value has no typed form, such as a time with an offset.
    pub needs_text: bool,
}

impl RequiredPrecision {
    /// Measures `array`, whose type [`Self::select_type`] selected for its values.
    pub fn from_array(array: &dyn Array) -> Self {
        let mut required = Self::default();
        match array.data_type() {
            _ if array.null_count() == array.len() => {}
            ArrowType::Utf8 => required.needs_text = true,
            // A smaller precision is always the preferred one, so its values need not be measured.
            &ArrowType::Decimal128(precision @ ..DECIMAL128_MAX_PRECISION, scale) => {
                required.fraction_digits = scale as usize;
                required.integer_digits = usize::from(precision) - scale as usize;
            }
            &ArrowType::Decimal128(_, scale) => {
                required
                    .add_decimals(array.as_primitive::<Decimal128Type>().iter().flatten(), scale as usize);
            }
            arrow_type @ (ArrowType::Timestamp(..) | ArrowType::Time32(_) | ArrowType::Time64(_)) => {
                let has_offset = matches!(arrow_type, ArrowType::Timestamp(_, Some(_)));
                let max_count = list_counts(array).into_iter().map(i128::abs).max().unwrap_or(0);
                required.add_temporal(max_count * get_unit_nanos(arrow_type), has_offset);
                required.fraction_digits = get_scale(arrow_type);
            }
            _ => {}
        }
        required
    }

    fn add_decimals(&mut self, values: impl Iterator<Item = i128>, scale: usize) {
        let (mut max_magnitude, mut divisor) = (0, 10_u128.pow(scale as u32));
        for magnitude in values.map(i128::unsigned_abs) {
            max_magnitude = max_magnitude.max(magnitude);
            while !magnitude.is_multiple_of(divisor) {
                divisor /= 10;
            }
        }
        self.fraction_digits = scale - divisor.ilog10() as usize;
        self.integer_digits =
            max_magnitude.checked_ilog10().map_or(0, |log| (log as usize + 1).saturating_sub(scale));
    }

    /// Adds `text`, a number in canonical form.
    pub fn add_decimal_text(&mut self, text: &str) {
        let (integer, fraction) = split_significant_digits(text);
        // An extra column has an exponent or a hex prefix where no decimal column could hold its value.
        self.needs_text |= text.contains(['e', 'x']);
        self.integer_digits = self.integer_digits.max(integer.len());
        self.fraction_digits = self.fraction_digits.max(fraction.len());
    }

    /// Adds a value of `nanos` since the epoch or since midnight.
    pub fn add_temporal(&mut self, nanos: i128, has_offset: bool) {
        let is_exact = |scale: &usize| nanos % 10_i128.pow(9 - *scale as u32) == 0;
        self.fraction_digits = (self.fraction_digits..9).find(is_exact).unwrap_or(9);
        self.add_offset(has_offset);
        // pandas and DuckDB reserve the extreme nanosecond values as sentinels.
        self.exceeds_nanosecond_range |= nanos.abs() >= i64::MAX.into();
    }

    /// Adds a timestamp that is an instant if `has_offset`, and otherwise a local time.
    pub fn add_offset(&mut self, has_offset: bool) {
        self.has_offset |= has_offset;
        self.has_local |= !has_offset;
    }

    pub fn merge(&mut self, other: Self) {
        self.integer_digits = self.integer_digits.max(other.integer_digits);
        self.fraction_digits = self.fraction_digits.max(other.fraction_digits);
        self.has_offset |= other.has_offset;
        self.has_local |= other.has_local;
        self.exceeds_nanosecond_range |= other.exceeds_nanosecond_range;
        self.needs_text |= other.needs_text;
    }

    /// Returns `preferred` if it holds every value, otherwise the closest type that does, which may be text.
    pub fn select_type(self, preferred: &ArrowType) -> ArrowType {
        let arrow_type = match preferred {
            _ if self.needs_text => None,
            &ArrowType::Decimal128(precision, scale)
                if self.fraction_digits > scale as usize
                    || self.integer_digits + scale as usize > precision.into() =>
            {
                let scales = [self.fraction_digits.max(scale as usize), self.fraction_digits];
                let scale =
                    scales.into_iter().find(|scale| self.integer_digits + scale <= MAX_DECIMAL_DIGITS);
                scale.map(|scale| ArrowType::Decimal128(DECIMAL128_MAX_PRECISION, scale as i8))
            }
            ArrowType::Timestamp(unit, zone) => match (self.has_offset, self.has_local) {
                (true, true) => None,
                (true, false) => Some(zone.clone().or_else(|| Some("UTC".into()))),
                (false, true) => Some(None),
                (false, false) => Some(zone.clone()),
            }
            .and_then(|zone| Some(ArrowType::Timestamp(self.select_unit(*unit)?, zone))),
            ArrowType::Time64(unit) => self.select_unit(*unit).map(ArrowType::Time64),
            _ => Some(preferred.clone()),
        };
        arrow_type.unwrap_or(ArrowType::Utf8)
    }

    fn select_unit(self, preferred: TimeUnit) -> Option<TimeUnit> {
        let unit =
            if self.fraction_digits <= get_unit_scale(preferred) { preferred } else { TimeUnit::Nanosecond };
        (unit != TimeUnit::Nanosecond || !self.exceeds_nanosecond_range).then_some(unit)
    }
}
