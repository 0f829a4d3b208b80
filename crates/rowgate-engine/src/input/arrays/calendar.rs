//! Conversion from the hybrid Julian calendar of Spark's legacy mode to the proleptic Gregorian calendar.

use chrono::NaiveDate;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

pub const SECONDS_PER_DAY: i64 = 86_400;
/// 1582-10-15, in days from 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// Julian 0000-03-01, in days from 1970.
const JULIAN_ERA_DAY: i64 = -719_470;
const DAYS_PER_FOUR_YEARS: i64 = 1461;
/// 1900-01-01T00:00:00Z. Before it, `java.util.TimeZone` applies the zone's current standard offset.
const FIRST_TRANSITION_SECOND: i64 = -2_208_988_800;
/// 2030-01-01 and 2030-07-01, of which one is in standard time.
const STANDARD_TIME_SAMPLES: [i64; 2] = [1_893_456_000, 1_909_094_400];

/// Returns the Gregorian day that has the year, month and day of the hybrid calendar's `day`.
pub fn rebase_day(day: i64) -> i64 {
    if day >= FIRST_GREGORIAN_DAY {
        return day;
    }
    // Years start on 1 March here, so a leap day is the last day of its year.
    let quarter_days = 4 * (day - JULIAN_ERA_DAY) + 3;
    let year = quarter_days.div_euclid(DAYS_PER_FOUR_YEARS);
    let day_of_year = quarter_days.rem_euclid(DAYS_PER_FOUR_YEARS) / 4;
    let march_first = i32::try_from(year).ok().and_then(|year| NaiveDate::from_ymd_opt(year, 3, 1));
    march_first.map_or(day, |date| i64::from(date.to_epoch_days()) + day_of_year)
}

/// Returns the instant that has the same local date and time in `zone`, as Spark's reader does.
pub fn rebase_instant(second: i64, zone: &TimeZone) -> i64 {
    if second >= FIRST_TRANSITION_SECOND {
        return second;
    }
    let get_offset =
        |second| Timestamp::from_second(second).map_or(0, |instant| zone.to_offset(instant).seconds());
    let [january_offset, july_offset] = STANDARD_TIME_SAMPLES.map(get_offset);
    let local = second.saturating_add(january_offset.min(july_offset).into());
    let day = local.div_euclid(SECONDS_PER_DAY);
    let local = local.saturating_add((rebase_day(day) - day) * SECONDS_PER_DAY);
    let instant =
        Timestamp::from_second(local).and_then(|local| zone.to_timestamp(Offset::UTC.to_datetime(local)));
    instant.map_or(second, Timestamp::as_second)
}
