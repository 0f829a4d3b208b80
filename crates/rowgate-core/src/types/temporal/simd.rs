//! Applies the time zone and constraints of a column to the results of the SIMD kernel, and to typed input
//! values.

use std::ops::RangeInclusive;

use super::datetime::OffsetSource;
use super::format::Format;
use super::kernel::ParsedLanes;
use super::temporal_type::TemporalType;
use super::{EpochNanos, OffsetRule, TemporalValidator};
use crate::cell::CellKind;
use crate::simd::cell_vector::*;
use crate::types::storage_type::StorageType;

const NANOS_PER_SECOND: EpochNanos = 1_000_000_000;
const SECONDS_PER_DAY: i64 = 86_400;
/// In seconds since the Unix epoch.
const YEAR_ONE: i64 = -62_135_596_800;
const YEAR_TEN_THOUSAND: i64 = 253_402_300_800;

impl TemporalValidator {
    #[inline(always)]
    pub fn validate_simd(
        &self,
        cells: &mut CellVector<'_, impl Simd>,
        candidates: u64,
        needs_numbers: bool,
    ) -> SimdResult {
        let Some(layout) = &self.layout else { return self.validate_epoch_simd(cells, candidates) };
        let parsed = ParsedLanes::from_cells(layout, cells, candidates);
        let ParsedLanes { valid_mask: syntax_mask, offset_mask, .. } = &parsed;
        let date_kind = if layout.is_iso { CellKind::Date } else { CellKind::Text };
        let mut valid_mask =
            syntax_mask & cells.match_kinds([CellKind::Text, CellKind::JsonString, date_kind]);
        valid_mask &= match self.offset_rule {
            OffsetRule::Optional => u64::MAX,
            OffsetRule::Required => *offset_mask,
            OffsetRule::Forbidden => !offset_mask,
        };
        let zone = self.zone.as_ref().filter(|_| self.temporal_type == TemporalType::Timestamp);
        let resolved_mask = if zone.is_some() { *offset_mask } else { u64::MAX };
        let canonical_mask = if layout.is_iso { resolved_mask & !parsed.non_canonical_mask } else { 0 };
        // Rules use the local time in the column's zone, which UTC microseconds do not represent.
        let needs_numbers = needs_numbers && self.temporal_type != TemporalType::Time && zone.is_none();
        if valid_mask & !resolved_mask == 0 && self.bounds.is_empty() && !needs_numbers {
            return SimdResult {
                valid_mask,
                canonical_mask: valid_mask & canonical_mask,
                ..SimdResult::default()
            };
        }
        let seconds = &parsed.compute_epoch_seconds(layout, cells);
        if let Some(zone) = zone.filter(|_| valid_mask & !offset_mask != 0) {
            valid_mask &= offset_mask | zone.get_transition_days().mask_transition_free_lanes(seconds);
        }
        if !self.bounds.is_empty() {
            // A local time is within one day of its instant, and a fraction adds less than one second.
            let (first, last) = self.compute_valid_seconds(if zone.is_some() { SECONDS_PER_DAY } else { 1 });
            valid_mask &= build_mask(|lane| (first <= seconds[lane]) & (seconds[lane] <= last));
        }
        let mut result =
            SimdResult { valid_mask, canonical_mask: valid_mask & canonical_mask, ..SimdResult::default() };
        if needs_numbers {
            result.offset_mask = *offset_mask;
            let (micros, submicro_mask) = parsed.compute_microseconds(layout, cells);
            let numbers =
                ScaledVector { known_mask: valid_mask & !submicro_mask, unscaled: [0; LANES], scale: 0 };
            for (lane, unscaled) in result.numbers.insert(Box::new(numbers)).unscaled.iter_mut().enumerate() {
                *unscaled = seconds[lane] * 1_000_000 + i64::from(micros[lane]);
            }
        }
        result
    }

    /// Validates `epoch_seconds` and `epoch_millis`. Up to eleven digits of seconds are within the
    /// supported years.
    #[inline(always)]
    fn validate_epoch_simd(&self, cells: &mut CellVector<'_, impl Simd>, candidates: u64) -> SimdResult {
        let (Some(Format::Epoch { ticks_per_second }), TemporalType::Timestamp) =
            (self.formats.first(), self.temporal_type)
        else {
            return SimdResult::default();
        };
        let scale = ticks_per_second.ilog10() as usize;
        if scale > self.precision || !self.bounds.is_empty() || self.allowed.is_some() {
            return SimdResult::default();
        }
        let digits = 11 + scale;
        let mut valid_mask = candidates
            & cells.match_max_length(digits)
            & cells.match_kinds([CellKind::Text, CellKind::JsonString, CellKind::Number]);
        cells.load_planes(digits);
        for index in 0..digits {
            valid_mask &= (match_range(cells.get_plane(index), b'0', b'9')
                | cells.lengths.simd_le(index as u8))
            .to_bitmask();
        }
        SimdResult { valid_mask, ..SimdResult::default() }
    }

    /// Returns the first and last second that are `margin` seconds inside the bounds and the years 1 to
    /// 9999.
    fn compute_valid_seconds(&self, margin: i64) -> (i64, i64) {
        let second = |instant: EpochNanos| {
            instant.div_euclid(NANOS_PER_SECOND).clamp(YEAR_ONE.into(), YEAR_TEN_THOUSAND.into()) as i64
        };
        let (first, last) = self.bounds.iter().fold((YEAR_ONE, YEAR_TEN_THOUSAND), |(first, last), bound| {
            (first.max(second(*bound.valid_range.start())), last.min(second(*bound.valid_range.end())))
        });
        (first + margin, last - margin)
    }

    pub fn has_zone(&self) -> bool {
        self.zone.is_some()
    }

    pub fn compute_valid_range(&self, storage_type: StorageType) -> Option<RangeInclusive<i64>> {
        let (first, last) = self.compute_valid_seconds(SECONDS_PER_DAY);
        match (storage_type, self.temporal_type) {
            _ if self.allowed.is_some() => None,
            (StorageType::Date, TemporalType::Date) => {
                Some(first.div_euclid(SECONDS_PER_DAY) + 1..=last.div_euclid(SECONDS_PER_DAY))
            }
            (StorageType::Time { scale }, TemporalType::Time) => (scale as usize <= self.precision
                && self.bounds.is_empty()
                && self.offset_rule.find_mismatch(OffsetSource::Local).is_none())
            .then(|| 0..=SECONDS_PER_DAY * 10_i64.pow(scale) - 1),
            (StorageType::Timestamp { scale, is_utc }, TemporalType::Timestamp) => {
                let offset_source = if is_utc { OffsetSource::Offset(0) } else { OffsetSource::Local };
                let ticks = |second: i64| {
                    (EpochNanos::from(second) * 10_i128.pow(scale)).clamp(i64::MIN.into(), i64::MAX.into())
                        as i64
                };
                // The endpoints are excluded, because a clamped one may be outside a bound.
                (scale as usize <= self.precision
                    && self.offset_rule.find_mismatch(offset_source).is_none()
                    && (is_utc || self.zone.is_none()))
                .then(|| Some(ticks(first).checked_add(1)?..=ticks(last).checked_sub(1)?))?
            }
            _ => None,
        }
    }
}
