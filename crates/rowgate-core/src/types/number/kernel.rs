//! The SIMD kernel for numbers without an exponent or affix, such as `-1234.50`.
//!
//! Digit counts decide most cells. Values are parsed only near a bound, or if a rule or key needs them.

use super::canonical::NumberSyntax;
use super::constraints::Constraints;
use super::digits::MAX_DIGITS;
use super::fast_path::ValidRanges;
use super::numeric_type::NumericType;

use crate::cell::CellKind;
use crate::simd::cell_vector::*;

/// Enough planes for [`MAX_DIGITS`] digits with a sign and separators.
const MAX_PARSED_PLANES: usize = 24;
/// If the column has bounds, digit counts decide only numbers with at most this many integer digits.
const MAX_BOUNDED_DIGITS: usize = 28;

/// The digit counts up to which every number satisfies the type and its bounds.
#[derive(Clone, Debug)]
pub struct SafeDigitCounts {
    max_digits: u8,
    max_scale: u8,
    /// Exclusive limits on the integer digits: of a non-negative number with a leading zero, of any other
    /// positive number, and of a negative number.
    integer_digit_limits: [u8; 3],
}

impl SafeDigitCounts {
    pub fn new(numeric_type: NumericType, constraints: &Constraints) -> Self {
        const UNLIMITED: i64 = MAX_PLANES as i64;
        let (digits, scale, integer_limit) = match numeric_type {
            NumericType::Integer { bits } => (UNLIMITED, 0, (1_i128 << (bits - 1)).ilog10().into()),
            NumericType::Decimal { precision, scale: None } => (precision, UNLIMITED, UNLIMITED),
            NumericType::Decimal { precision, scale: Some(scale @ 0..) } => {
                (UNLIMITED, scale, precision - scale)
            }
            NumericType::Decimal { .. } => (0, 0, 0),
            NumericType::Float32 => (f32::DIGITS.into(), UNLIMITED, UNLIMITED),
            NumericType::Float64 => (f64::DIGITS.into(), UNLIMITED, UNLIMITED),
        };
        let mut integer_digits = [integer_limit + 1; 3];
        if constraints.has_bounds() {
            let max_magnitude = 10_i128.pow(MAX_BOUNDED_DIGITS as u32);
            let (low, high) = constraints.intersect_bounds((-max_magnitude, max_magnitude), 0);
            // A magnitude with `n` integer digits is below `10^n`. The bound farther from zero must allow
            // that, and the other bound must allow 0 or 1.
            let digit_limit = |bound: i128| bound.checked_ilog10().map_or(0, |digits| i64::from(digits) + 1);
            let bounded = [
                (low <= 0, digit_limit(high)),
                (low <= 1, digit_limit(high)),
                (high >= 0, digit_limit(low.saturating_neg())),
            ];
            for (integer_limit, (allows_smallest, digit_limit)) in integer_digits.iter_mut().zip(bounded) {
                *integer_limit = if allows_smallest { digit_limit.min(*integer_limit) } else { 0 };
            }
        }
        let to_byte = |count: i64| count.clamp(0, UNLIMITED + 1) as u8;
        Self {
            max_digits: to_byte(digits),
            max_scale: to_byte(scale),
            integer_digit_limits: integer_digits.map(to_byte),
        }
    }
}

/// The syntax of the number in each lane.
struct DigitCounts<S: Simd> {
    is_number: u64,
    has_sign: LaneMask<S>,
    is_negative: LaneMask<S>,
    /// The first byte after the sign.
    leading_byte: Plane<S>,
    has_separator: LaneMask<S>,
    integer_digits: Plane<S>,
    scale: Plane<S>,
    /// The number of bytes that are not a digit, a sign or the decimal separator.
    other_bytes: Plane<S>,
}

#[inline(always)]
pub fn validate_vector<S: Simd>(
    cells: &mut CellVector<'_, S>,
    candidates: u64,
    (separator, group): (u8, Option<u8>),
    (safe_counts, ranges): (&SafeDigitCounts, &ValidRanges),
    needs_numbers: bool,
) -> SimdResult {
    let plane_count = cells.load_planes_for_lanes(candidates);
    let mut counts = DigitCounts::from_cells(cells, plane_count, separator);
    let excess_scale_mask =
        candidates & counts.is_number & counts.scale.simd_gt(safe_counts.max_scale).to_bitmask();
    let untrimmed_mask = counts.is_number & !excess_scale_mask;
    if excess_scale_mask.count_ones() > 2 {
        trim_trailing_zeros(cells, plane_count, excess_scale_mask);
        counts = DigitCounts::from_cells(cells, plane_count, separator);
    }
    if let Some(group) = group.filter(|_| candidates & !counts.is_number != 0) {
        counts.accept_grouped_digits(cells, plane_count, group);
    }
    let DigitCounts { has_sign, is_negative, leading_byte, has_separator, integer_digits, scale, .. } =
        counts;
    let (is_number, digits) = (counts.is_number & candidates, integer_digits + scale);
    let [zero_led, positive, negative] = safe_counts.integer_digit_limits;
    let unsigned = match_range(leading_byte, b'1', b'9').select(cells.splat(positive), cells.splat(zero_led));
    let has_safe_counts = integer_digits.simd_lt(is_negative.select(cells.splat(negative), unsigned))
        & digits.simd_le(safe_counts.max_digits)
        & scale.simd_le(safe_counts.max_scale);
    let (mut valid_mask, mut numbers) = (is_number & has_safe_counts.to_bitmask(), None);
    let parsable_mask =
        is_number & digits.simd_le(MAX_DIGITS as u8).to_bitmask() & cells.match_max_length(MAX_PARSED_PLANES);
    // For up to three undecided numbers, the scalar validator is cheaper.
    if needs_numbers || (parsable_mask & !valid_mask).count_ones() > 3 {
        let (unscaled, parsed_mask) = counts.parse_unscaled(cells, plane_count, parsable_mask);
        let (mut pending_mask, mut known_mask, mut max_scale) = (parsed_mask, 0, 0);
        while pending_mask != 0 {
            let count = scale.to_array()[pending_mask.trailing_zeros() as usize];
            let ((low, high), same_scale_mask) =
                (ranges.get_range(count), scale.simd_eq(count).to_bitmask() & pending_mask);
            let is_all_valid = same_scale_mask & !valid_mask == 0;
            known_mask |= if is_all_valid {
                same_scale_mask
            } else {
                same_scale_mask & build_mask(|lane| (low <= unscaled[lane]) & (unscaled[lane] <= high))
            };
            (pending_mask, max_scale) = (pending_mask & !same_scale_mask, max_scale.max(count));
        }
        if ranges.is_float() {
            let scale = scale.to_array();
            known_mask |= filter_lanes(parsed_mask & !known_mask, |lane| {
                ranges.is_valid_float(unscaled[lane], scale[lane].into())
            });
        }
        valid_mask |= known_mask;
        if needs_numbers {
            numbers =
                Some(align_scales(ScaledVector { known_mask, unscaled, scale: max_scale.into() }, scale));
        }
    }
    let syntax = NumberSyntax {
        has_plus_sign: has_sign & !is_negative,
        is_negative,
        has_leading_zero: leading_byte.simd_eq(b'0'),
        has_integer_digits: integer_digits.simd_gt(0),
        has_one_integer_digit: integer_digits.simd_eq(1),
        has_separator,
        has_fraction_digits: scale.simd_gt(0),
    };
    // The canonical form of a number with `MAX_DIGITS` digits or more has no trailing zeros, so it is
    // excluded.
    let is_canonical = syntax.is_canonical() & digits.simd_lt(MAX_DIGITS as u8);
    let canonical_mask =
        if separator == b'.' { valid_mask & untrimmed_mask & is_canonical.to_bitmask() } else { 0 };
    // Without `black_box`, LLVM expands this bitmask into a vector one lane at a time.
    let typed_number_mask = std::hint::black_box(cells.match_kinds([CellKind::Number]));
    let special_notation_mask =
        (has_separator | !counts.other_bytes.simd_eq(0)).to_bitmask() & !typed_number_mask;
    let large_magnitude_mask =
        (integer_digits.simd_gt(1) | match_range(leading_byte, b'2', b'9')).to_bitmask();
    SimdResult {
        valid_mask,
        canonical_mask,
        null_mask: 0,
        special_notation_mask: special_notation_mask & valid_mask,
        large_magnitude_mask: large_magnitude_mask & valid_mask,
        offset_mask: 0,
        numbers,
    }
}

/// Removes the trailing zeros of the cells in `lanes`, which have a decimal separator: `12.0` is an
/// integer.
#[inline(always)]
fn trim_trailing_zeros<S: Simd>(cells: &mut CellVector<'_, S>, plane_count: usize, lanes: u64) {
    let mut ends = cells.splat(0);
    for index in 0..plane_count {
        let is_significant = cells.lengths.simd_gt(index as u8) & !cells.get_plane(index).simd_eq(b'0');
        ends = is_significant.select(cells.splat(index as u8 + 1), ends);
    }
    cells.lengths = LaneMask::from_bitmask(cells.simd, lanes).select(ends, cells.lengths);
}

impl<S: Simd> DigitCounts<S> {
    #[inline(always)]
    fn from_cells(cells: &CellVector<'_, S>, plane_count: usize, separator: u8) -> Self {
        let (lengths, zeros, ones) = (cells.lengths, cells.splat(0), cells.splat(1));
        // The padding is outside ASCII, because a separator can be any ASCII byte, including NUL.
        let padding = cells.splat(0x80);
        let (mut digits, mut separator_index, mut position) = (zeros, lengths, zeros);
        for index in 0..plane_count {
            let plane = lengths.simd_gt(position).select(cells.get_plane(index), padding);
            digits = match_range(plane, b'0', b'9').select(digits + ones, digits);
            separator_index = plane.simd_eq(separator).select(position, separator_index);
            position += ones;
        }
        let (is_negative, has_separator) =
            (cells.get_plane(0).simd_eq(b'-'), separator_index.simd_lt(lengths));
        let has_sign = is_negative | cells.get_plane(0).simd_eq(b'+');
        let signs = has_sign.select(ones, zeros);
        // A second separator also counts as another byte.
        let other_bytes = lengths - (digits + signs + has_separator.select(ones, zeros));
        let is_number = other_bytes.simd_eq(0) & digits.simd_gt(0);
        let (leading_byte, integer_digits) =
            (has_sign.select(cells.get_plane(1), cells.get_plane(0)), separator_index - signs);
        Self {
            is_number: is_number.to_bitmask(),
            has_sign,
            is_negative,
            leading_byte,
            has_separator,
            integer_digits,
            scale: digits - integer_digits,
            other_bytes,
        }
    }

    /// Accepts the numbers whose other bytes are all `group` separators between groups of three digits, as
    /// in `1,234,567`.
    #[inline(always)]
    fn accept_grouped_digits(&mut self, cells: &CellVector<'_, S>, plane_count: usize, group: u8) {
        let (zeros, ones) = (cells.splat(0), cells.splat(1));
        let (mut groups, end) = (zeros, self.integer_digits + self.has_sign.select(ones, zeros));
        for index in 0..plane_count {
            let is_group_boundary = end.simd_gt(index as u8) & ((end - index as u8) & 3).simd_eq(0);
            groups =
                (is_group_boundary & cells.get_plane(index).simd_eq(group)).select(groups + ones, groups);
        }
        // Every fourth byte from the end of the integer part must be a separator, and the first byte must
        // not be one.
        let is_grouped = groups.simd_eq(self.other_bytes)
            & groups.simd_eq(self.integer_digits >> 2)
            & match_range(self.leading_byte, b'1', b'9')
            & cells.lengths.simd_le(plane_count as u8);
        self.integer_digits = is_grouped.select(self.integer_digits - groups, self.integer_digits);
        self.scale = is_grouped.select(self.scale + groups, self.scale);
        self.is_number |= is_grouped.to_bitmask();
    }

    /// Parses the digits of each cell as one integer. Also returns the subset of `lanes` that fit an
    /// `i64`.
    #[inline(always)]
    fn parse_unscaled(
        &self,
        cells: &CellVector<'_, S>,
        plane_count: usize,
        lanes: u64,
    ) -> ([i64; LANES], u64) {
        let (zeros, ones, tens) = (cells.splat(0), cells.splat(1), cells.splat(10));
        let mut magnitudes = [0_u64; LANES];
        for first_plane in (0..plane_count.min(MAX_PARSED_PLANES)).step_by(8) {
            // Two digits fit a `u8`, and eight fit a `u32`.
            let (mut values, mut factors) = ([0_u32; LANES], [1_u32; LANES]);
            for first in [first_plane, first_plane + 2, first_plane + 4, first_plane + 6] {
                let (mut value, mut factor) = (zeros, ones);
                for index in [first, first + 1] {
                    let digits = cells.get_plane(index) - b'0';
                    let is_digit = digits.simd_le(9) & cells.lengths.simd_gt(index as u8);
                    value = is_digit.select(combine_digits(value, digits), value);
                    factor = is_digit
                        .select(if index == first { tens } else { combine_digits(factor, zeros) }, factor);
                }
                let (value, factor) = (value.to_array(), factor.to_array());
                for lane in 0..LANES {
                    values[lane] = values[lane] * u32::from(factor[lane]) + u32::from(value[lane]);
                    factors[lane] *= u32::from(factor[lane]);
                }
            }
            for lane in 0..LANES {
                magnitudes[lane] =
                    magnitudes[lane].wrapping_mul(factors[lane].into()).wrapping_add(values[lane].into());
            }
        }
        let is_negative = self.is_negative.select(ones, zeros).to_array();
        let mut unscaled = [0; LANES];
        for lane in 0..LANES {
            unscaled[lane] =
                if is_negative[lane] == 0 { magnitudes[lane] } else { magnitudes[lane].wrapping_neg() }
                    as i64;
        }
        let always_fits = plane_count < MAX_DIGITS;
        (unscaled, if always_fits { lanes } else { lanes & build_mask(|lane| magnitudes[lane] as i64 >= 0) })
    }
}

/// Rescales all lanes to `numbers.scale` and drops those that overflow. `scale` has the original scale of
/// each lane.
#[inline(always)]
fn align_scales<S: Simd>(numbers: ScaledVector, scale: Plane<S>) -> Box<ScaledVector> {
    let mut numbers = Box::new(numbers);
    for smaller_scale in 0..numbers.scale as u8 {
        let same_scale_mask = scale.simd_eq(smaller_scale).to_bitmask() & numbers.known_mask;
        if same_scale_mask == 0 {
            continue;
        }
        let Some(factor) = 10_i64.checked_pow(numbers.scale - u32::from(smaller_scale)) else {
            numbers.known_mask &= !same_scale_mask;
            continue;
        };
        let (limit, scale, ScaledVector { known_mask, unscaled, .. }) =
            ((i64::MAX / factor) as u64, scale.to_array(), &mut *numbers);
        *known_mask &= !(same_scale_mask & build_mask(|lane| unscaled[lane].unsigned_abs() > limit));
        for lane in 0..LANES {
            unscaled[lane] =
                unscaled[lane].wrapping_mul(if scale[lane] == smaller_scale { factor } else { 1 });
        }
    }
    numbers
}
