//! The fast path for typed input: it validates 64 stored values at a time, with no conversion to text.
//!
//! Like every fast path it can only accept. A value is accepted only if its text would be.

use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch};

use super::{ColumnType, TypeValidator};
use crate::simd::cell_vector::{LANES, ScaledVector, SimdResult, build_mask, filter_lanes, iter_set_bits};
use crate::types::storage_type::StorageType;

const MICROS_SCALE: u32 = 6;
const MICROS_PER_DAY: i64 = 86_400_000_000;
/// A float with more decimal places is left to the text parser.
const MAX_FLOAT_SCALE: usize = 6;
/// The number of floats from which a vector's scale is chosen.
const SCALE_SAMPLE_COUNT: usize = 6;
/// `1.5 * 2^52`. Adding it rounds a smaller float to an integer, which is then in the low bits of the sum.
const ROUNDING_BIAS: f64 = 6_755_399_441_055_744.0;
/// A smaller magnitude is left to the text parser, which has the rule for underflow.
const MIN_FLOAT_MAGNITUDE: f64 = 1e-30;

/// Validates the values of one [`StorageType`] for one [`ColumnType`].
pub struct TypedValidator<'a> {
    column_type: &'a ColumnType,
    /// For integer storage, its scale is that of a value after the division by `divisor`.
    storage_type: StorageType,
    /// A power of ten that removes the decimal places that the column does not have. They must be zeros.
    divisor: i64,
    /// The valid values, after the division.
    valid_range: Option<RangeInclusive<i64>>,
    /// For float storage, the valid range of `value * 10^scale`, by scale.
    scaled_ranges: Vec<RangeInclusive<i64>>,
    needs_numbers: bool,
}

impl ColumnType {
    /// Returns `None` if values of `storage_type` can be validated only as text. If `needs_numbers` is true,
    /// the results include the values, in the form that the SIMD kernels give them.
    pub(crate) fn create_typed_validator(
        &self,
        storage_type: StorageType,
        needs_numbers: bool,
    ) -> Option<TypedValidator<'_>> {
        let compute_range =
            |storage_type| self.compute_valid_range(storage_type).filter(|range| !range.is_empty());
        let mut validator = TypedValidator {
            column_type: self,
            storage_type,
            divisor: 1,
            valid_range: compute_range(storage_type),
            scaled_ranges: Vec::new(),
            needs_numbers,
        };
        if matches!(storage_type, StorageType::Float32 | StorageType::Float64) {
            let scales = (0..=MAX_FLOAT_SCALE).map(|scale| StorageType::ScaledInteger { scale });
            validator.scaled_ranges = scales.filter_map(|scale| self.compute_valid_range(scale)).collect();
            while validator.scaled_ranges.pop_if(|range| range.is_empty()).is_some() {}
            return (validator.valid_range.is_some() || !validator.scaled_ranges.is_empty())
                .then_some(validator);
        }
        while validator.valid_range.is_none() {
            let (coarser_type, ratio) = validator.storage_type.reduce_scale()?;
            validator.divisor = validator.divisor.checked_mul(ratio)?;
            (validator.storage_type, validator.valid_range) = (coarser_type, compute_range(coarser_type));
        }
        Some(validator)
    }
}

impl TypedValidator<'_> {
    /// Validates the lanes in `candidates` of a vector whose storage type is not a float.
    pub fn validate_integers(&self, values: &[i64; LANES], candidates: u64) -> SimdResult {
        let Some(range) = &self.valid_range else { return SimdResult::default() };
        if self.divisor == 1 {
            return self.build_result(values, candidates & match_range(values, range), self.storage_type);
        }
        let quotients = &values.map(|value| value / self.divisor);
        let exact_mask = build_mask(|lane| quotients[lane] * self.divisor == values[lane]);
        let valid_mask = candidates & exact_mask & match_range(quotients, range);
        self.build_result(quotients, valid_mask, self.storage_type)
    }

    /// Validates the lanes in `candidates` of a vector of booleans.
    pub fn validate_booleans(&self, true_mask: u64, candidates: u64) -> SimdResult {
        if self.needs_numbers {
            return self
                .validate_integers(&std::array::from_fn(|lane| (true_mask >> lane & 1) as i64), candidates);
        }
        // The valid range of a boolean has both values.
        SimdResult { valid_mask: candidates, ..SimdResult::default() }
    }

    /// Validates the lanes in `candidates` of a vector of `f64`, or of `f32` converted to `f64`.
    pub fn validate_floats(&self, values: &[f64; LANES], candidates: u64) -> SimdResult {
        let in_range_mask = self.valid_range.as_ref().map_or(0, |range| {
            let (min, max) = (*range.start() as f64, *range.end() as f64);
            dispatch!(Level::new(), _simd => build_mask(|lane| {
                let value = values[lane];
                (min <= value) & (value <= max) & ((value == 0.0) | (value.abs() > MIN_FLOAT_MAGNITUDE))
            }))
        });
        let mut result = if self.needs_numbers || candidates & !in_range_mask != 0 {
            self.validate_as_decimals(values, candidates)
        } else {
            SimdResult::default()
        };
        result.valid_mask |= candidates & in_range_mask;
        result.large_magnitude_mask = match_large_lanes(result.valid_mask, |lane| values[lane].abs() >= 2.0);
        result
    }

    /// A float's text is its shortest round-trip form. If a decimal with no more digits than the float type
    /// guarantees rounds to the float, that decimal is therefore the value of the text.
    fn validate_as_decimals(&self, values: &[f64; LANES], candidates: u64) -> SimdResult {
        let is_single = matches!(self.storage_type, StorageType::Float32);
        let max_unscaled = 10_f64.powi(if is_single { f32::DIGITS } else { f64::DIGITS } as i32);
        let is_exact = |value: f64, factor: f64| {
            let unscaled = (value * factor + ROUNDING_BIAS) - ROUNDING_BIAS;
            let restored = if is_single { f64::from((unscaled / factor) as f32) } else { unscaled / factor };
            (unscaled.abs() < max_unscaled) & (restored == value)
        };
        let get_factor = |scale: usize| f64::from(10_u32.pow(scale as u32));
        let find_scale = |lane: usize| {
            (0..self.scaled_ranges.len()).find(|&scale| is_exact(values[lane], get_factor(scale)))
        };
        let Some(scale) = iter_set_bits(candidates).take(SCALE_SAMPLE_COUNT).filter_map(find_scale).max()
        else {
            return SimdResult::default();
        };
        let (factor, mut unscaled) = (get_factor(scale), [0; LANES]);
        let exact_mask = dispatch!(Level::new(), _simd => {
            for (unscaled, value) in unscaled.iter_mut().zip(values) {
                *unscaled = (value * factor + ROUNDING_BIAS).to_bits().wrapping_sub(ROUNDING_BIAS.to_bits()) as i64;
            }
            build_mask(|lane| is_exact(values[lane], factor))
        });
        let valid_mask = candidates & exact_mask & match_range(&unscaled, &self.scaled_ranges[scale]);
        self.build_result(&unscaled, valid_mask, StorageType::ScaledInteger { scale })
    }

    /// `valid_mask` has the lanes of `values` that are in the valid range of `storage_type`.
    fn build_result(&self, values: &[i64; LANES], valid_mask: u64, storage_type: StorageType) -> SimdResult {
        let mut result = SimdResult { valid_mask, ..SimdResult::default() };
        if let (StorageType::ScaledInteger { scale }, TypeValidator::Number(validator)) =
            (storage_type, &self.column_type.validator)
        {
            if let Some(is_allowed) = validator.get_scaled_value_filter() {
                result.valid_mask = filter_lanes(valid_mask, |lane| is_allowed(values[lane], scale as u32));
            }
            let two = 10_u64.saturating_pow(scale as u32).saturating_mul(2);
            result.large_magnitude_mask =
                match_large_lanes(result.valid_mask, |lane| values[lane].unsigned_abs() >= two);
        }
        if self.needs_numbers {
            if let StorageType::Timestamp { is_utc: true, .. } = storage_type {
                result.offset_mask = u64::MAX;
            }
            result.numbers = self.convert_to_numbers(values, result.valid_mask, storage_type);
        }
        result
    }

    fn convert_to_numbers(
        &self,
        values: &[i64; LANES],
        known_mask: u64,
        storage_type: StorageType,
    ) -> Option<Box<ScaledVector>> {
        // Rules use the local time in the column's zone, which UTC microseconds do not represent.
        if matches!(&self.column_type.validator, TypeValidator::Temporal(validator) if validator.has_zone()) {
            return None;
        }
        let mut numbers = Box::new(ScaledVector { known_mask, unscaled: *values, scale: 0 });
        let multiply = |factor: i64| values.map(|value| value.wrapping_mul(factor));
        match storage_type {
            StorageType::ScaledInteger { scale } => numbers.scale = scale as u32,
            StorageType::Bool => {}
            StorageType::Date => numbers.unscaled = multiply(MICROS_PER_DAY),
            StorageType::Timestamp { scale: scale @ ..=MICROS_SCALE, .. } => {
                numbers.unscaled = multiply(10_i64.pow(MICROS_SCALE - scale));
            }
            StorageType::Timestamp { .. } => {
                numbers.unscaled = values.map(|nanos| nanos / 1000);
                numbers.known_mask &= build_mask(|lane| numbers.unscaled[lane] * 1000 == values[lane]);
            }
            StorageType::Time { .. } | StorageType::Float32 | StorageType::Float64 => return None,
        }
        Some(numbers)
    }
}

/// Returns the lanes of `values` that are in `range`.
fn match_range(values: &[i64; LANES], range: &RangeInclusive<i64>) -> u64 {
    let (min, max) = (*range.start(), *range.end());
    !dispatch!(Level::new(), _simd => build_mask(|lane| (values[lane] < min) | (values[lane] > max)))
}

/// Returns a [`SimdResult::large_magnitude_mask`]. Its reader stops at the first large value, so if the first
/// valid lane is large, the others are included untested.
#[inline(always)]
fn match_large_lanes(valid_mask: u64, is_large: impl Fn(usize) -> bool) -> u64 {
    match iter_set_bits(valid_mask).next() {
        Some(lane) if !is_large(lane) => valid_mask & build_mask(is_large),
        _ => valid_mask,
    }
}
