//! Gates: thresholds on row counts that determine whether a batch passes.

use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::mapping_reader::MappingReader;

pub(super) const KEYS: &[&str] = &["max_rejected", "max_rejected_percent", "min_rows", "max_rows"];

/// A percentage, in units of `10^-MAX_SCALE` percent so that comparisons are exact.
#[derive(Clone, Copy, Debug)]
pub(super) struct Percentage(u128);

impl Percentage {
    pub const MAX_SCALE: u32 = 9;
    const HUNDRED_PERCENT: u128 = 100 * 10u128.pow(Self::MAX_SCALE);

    fn read_key(reader: &mut MappingReader<'_>, key: &str) -> Option<Self> {
        reader.get(key)?;
        let expected = format!("a number from 0 to 100 with at most {} decimal places", Self::MAX_SCALE);
        reader.read_with(key, &expected, Self::from_json)
    }

    fn from_json(percent: &Json) -> Option<Self> {
        let percent = Decimal::from_str_exact(percent.as_number()?.as_str()).ok()?.normalize();
        let missing_digits = Self::MAX_SCALE.checked_sub(percent.scale())?;
        let units = u128::try_from(percent.mantissa()).ok()?.checked_mul(10u128.pow(missing_digits))?;
        (units <= Self::HUNDRED_PERCENT).then_some(Self(units))
    }

    /// Returns whether `count` is more than this percentage of `total_count`.
    pub fn is_exceeded_by(self, count: u64, total_count: u64) -> bool {
        u128::from(count) * Self::HUNDRED_PERCENT > u128::from(total_count) * self.0
    }

    pub fn to_decimal(self) -> Decimal {
        Decimal::from_i128_with_scale(self.0 as i128, Self::MAX_SCALE).normalize()
    }
}

/// The `max_failed` or the `max_failed_percent` of a column or a rule.
#[derive(Clone, Copy, Debug)]
pub(super) enum FailureLimit {
    Count(u64),
    Percentage(Percentage),
}

impl FailureLimit {
    pub fn read_limits(reader: &mut MappingReader<'_>) -> Vec<Self> {
        let count = reader.read_count("max_failed").map(Self::Count);
        count
            .into_iter()
            .chain(Percentage::read_key(reader, "max_failed_percent").map(Self::Percentage))
            .collect()
    }

    pub fn get_key(self) -> &'static str {
        match self {
            Self::Count(_) => "max_failed",
            Self::Percentage(_) => "max_failed_percent",
        }
    }
}

/// The `gates` section of a schema.
#[derive(Clone, Debug, Default)]
pub struct Gates {
    max_rejected: Option<u64>,
    max_rejected_ratio: Option<Percentage>,
    min_rows: Option<u64>,
    max_rows: Option<u64>,
}

impl Gates {
    /// Returns whether `max_rejected` or `max_rejected_percent` is set.
    pub fn has_rejection_limit(&self) -> bool {
        self.max_rejected.is_some() || self.max_rejected_ratio.is_some()
    }

    /// Returns the names of the gates that a batch fails. All bounds are inclusive.
    pub fn find_failed_gates(
        &self,
        row_count: u64,
        rejected_count: u64,
        expect_rows: Option<u64>,
    ) -> Vec<&'static str> {
        let max_rejected = self.max_rejected.or(self.max_rejected_ratio.is_none().then_some(0));
        let exceeds_ratio = |ratio: Percentage| ratio.is_exceeded_by(rejected_count, row_count);
        [
            ("max_rejected", max_rejected.is_some_and(|max_count| rejected_count > max_count)),
            ("max_rejected_percent", self.max_rejected_ratio.is_some_and(exceeds_ratio)),
            ("min_rows", self.min_rows.is_some_and(|min_count| row_count < min_count)),
            ("max_rows", self.max_rows.is_some_and(|max_count| row_count > max_count)),
            ("expect_rows", expect_rows.is_some_and(|expected| row_count != expected)),
        ]
        .into_iter()
        .filter_map(|(name, failed)| failed.then_some(name))
        .collect()
    }

    pub(super) fn from_mapping(mut reader: MappingReader<'_>) -> Self {
        reader.reject_unknown_keys(KEYS);

        let gates = Self {
            max_rejected: reader.read_count("max_rejected"),
            max_rejected_ratio: Percentage::read_key(&mut reader, "max_rejected_percent"),
            min_rows: reader.read_count("min_rows"),
            max_rows: reader.read_count("max_rows"),
        };
        if let (Some(min_count), Some(max_count)) = (gates.min_rows, gates.max_rows)
            && min_count > max_count
        {
            reader.add_error(
                "min_rows",
                format!("`min_rows` ({min_count}) is greater than `max_rows` ({max_count})"),
            );
        }
        gates
    }
}
