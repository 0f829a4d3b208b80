//! Rendering dates, and timestamps in their column's zone and calendar.

use std::ops::Range;

use chrono::NaiveDate;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use rowgate_core::cell::CellKind;
use rowgate_core::schema::Column;
use rowgate_core::types::{TypeCategory, iso_text};

use super::calendar::{SECONDS_PER_DAY, rebase_instant};
use crate::input::typed_cells::{push_date, push_display, push_time_of_day};

/// 1970-01-01, in chrono's days from the common era.
const EPOCH_FROM_CE: i64 = 719_163;
/// The years 1 to 9999, in seconds from 1970.
const FOUR_DIGIT_YEARS: Range<i64> = -62_135_596_800..253_402_300_800;

#[derive(Clone, Debug, Default)]
pub struct TimestampFormat {
    pub is_utc: bool,
    /// The zone that the file names for the column.
    pub zone: Option<TimeZone>,
    /// The `timezone` of the `date` column that reads an instant. Midnight in that zone is a date.
    pub date_zone: Option<TimeZone>,
    /// The writer's zone, if the values use Spark's hybrid Julian calendar.
    pub legacy_zone: Option<TimeZone>,
}

impl TimestampFormat {
    /// Returns the format of instants in the input's `zone`. `schema_column` is the column that reads them.
    pub fn for_instants(zone: Option<TimeZone>, schema_column: Option<&Column>) -> Self {
        let date_zone = schema_column
            .filter(|column| column.value_type.get_category() == TypeCategory::Date)
            .and_then(|column| TimeZone::get(column.options.get("timezone")?.as_str()?).ok());
        Self { is_utc: true, zone, date_zone, legacy_zone: None }
    }

    #[inline]
    pub fn push_timestamp(&self, seconds: i64, nanos: u32, output: &mut Vec<u8>) -> CellKind {
        let seconds = self.legacy_zone.as_ref().map_or(seconds, |zone| rebase_instant(seconds, zone));
        let find_offset =
            |zone: &Option<TimeZone>| zone.as_ref().and_then(|zone| get_iso_offset(zone, seconds));
        let midnight_offset =
            find_offset(&self.date_zone).filter(|offset| (seconds + offset) % SECONDS_PER_DAY == 0);
        let offset = midnight_offset.or_else(|| find_offset(&self.zone)).unwrap_or(0);
        push_datetime(seconds + offset, nanos, self.is_utc && offset == 0, output);
        if offset != 0 {
            output.push(if offset < 0 { b'-' } else { b'+' });
            output.extend_from_slice(&iso_text::format_time(offset.unsigned_abs())[.."hh:mm".len()]);
        }
        CellKind::Date
    }
}

/// An IANA name, an offset such as `+05:30`, or Java's `GMT+05:30`.
pub fn parse_zone(name: &str) -> Option<TimeZone> {
    let parse = |name| DateTimeParser::new().parse_time_zone(name).ok().filter(|zone| !zone.is_unknown());
    parse(name).or_else(|| parse(name.strip_prefix("GMT").or_else(|| name.strip_prefix("UTC"))?))
}

/// Appends the date that is `days` after 1970-01-01.
#[inline]
pub fn push_day(days: i64, output: &mut Vec<u8>) -> CellKind {
    let days_from_ce = i32::try_from(days.saturating_add(EPOCH_FROM_CE)).ok();
    match days_from_ce.and_then(NaiveDate::from_num_days_from_ce_opt) {
        Some(date) => push_date(date, output),
        // The day is out of range, as the "infinity" of PostgreSQL and DuckDB is.
        None => push_display(format_args!("1970-01-01{days:+} days"), output),
    }
    CellKind::Date
}

#[inline]
fn push_datetime(seconds: i64, nanos: u32, is_utc: bool, output: &mut Vec<u8>) {
    push_day(seconds.div_euclid(SECONDS_PER_DAY), output);
    output.push(b'T');
    push_time_of_day(seconds.rem_euclid(SECONDS_PER_DAY) as u64, nanos, output);
    if is_utc {
        output.push(b'Z');
    }
}

/// The zone's offset in seconds, if ISO 8601 can express it and the local time that it gives.
fn get_iso_offset(zone: &TimeZone, seconds: i64) -> Option<i64> {
    // jiff's range ends about a day before the end of year 9999.
    let instant = Timestamp::from_second(seconds.min(Timestamp::MAX.as_second())).ok()?;
    let offset = i64::from(zone.to_offset(instant).seconds());
    (offset % 60 == 0 && FOUR_DIGIT_YEARS.contains(&seconds.checked_add(offset)?)).then_some(offset)
}
