//! The limits of xlsx, and exact conversions to its cell values.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use rowgate_core::error::Error;

use crate::output::error::{TextLimitation, XlsxLimit};
use crate::output::options::RowFileKind;
use crate::output::syntax::split_significant_digits;

const MAX_ROWS: usize = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;
/// In UTF-16 code units.
const MAX_TEXT_LENGTH: usize = 32_767;
const MAX_DIGITS: usize = 15;
const MAX_SCALE: usize = 30;
const MILLIS_PER_DAY: f64 = 86_400_000.0;

/// The display format of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CellFormat {
    Text,
    Bool,
    /// A number with this scale. Excel's General format would display a long identifier as `1.23E+11`.
    Number(usize),
    Date,
    /// `true` if the value has milliseconds.
    Time(bool),
    Timestamp(bool),
}

impl CellFormat {
    pub fn to_number_format(self) -> String {
        let get_time_format = |has_millis| if has_millis { "hh:mm:ss.000" } else { "hh:mm:ss" };
        match self {
            Self::Text => "@".to_owned(),
            // With any other format, LibreOffice displays 1 and 0.
            Self::Bool => r#""TRUE";"TRUE";"FALSE""#.to_owned(),
            Self::Number(0) => "0".to_owned(),
            Self::Number(scale) => format!("0.{}", "0".repeat(scale)),
            Self::Date => "yyyy-mm-dd".to_owned(),
            Self::Time(has_millis) => get_time_format(has_millis).to_owned(),
            Self::Timestamp(has_millis) => format!("yyyy-mm-dd {}", get_time_format(has_millis)),
        }
    }
}

pub fn check_size(file_kind: RowFileKind, row_count: usize, column_count: usize) -> Result<(), Error> {
    if row_count >= MAX_ROWS {
        return Err(XlsxLimit::Rows { file_kind, max_rows: MAX_ROWS - 1 }.into());
    }
    if column_count > MAX_COLUMNS {
        return Err(XlsxLimit::Columns { file_kind, max_columns: MAX_COLUMNS }.into());
    }
    Ok(())
}

/// Returns the reason why an xlsx cell cannot store `text`, if there is one.
#[inline]
pub fn find_text_limitation(text: &str) -> Option<TextLimitation> {
    if text.len() > MAX_TEXT_LENGTH && text.encode_utf16().count() > MAX_TEXT_LENGTH {
        return Some(TextLimitation::TooLong { max_length: MAX_TEXT_LENGTH });
    }
    find_ambiguous_escape(text).map(|_| TextLimitation::AmbiguousEscape)
}

/// Returns the offset of the first control character that follows `_x` and four hex digits. The library
/// escapes it as `_x000D_`, whose `_` would turn a preceding `_x0041` into an escape sequence.
#[inline]
fn find_ambiguous_escape(text: &str) -> Option<usize> {
    let is_escaped = |c: char| matches!(c, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    let completes_escape = |&offset: &usize| {
        text.get(offset + 2..offset + 6).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
            && text[offset + 6..].starts_with(is_escaped)
    };
    text.as_bytes()
        .contains(&b'_')
        .then(|| text.match_indices("_x").map(|(offset, _)| offset).find(completes_escape))?
        .map(|offset| offset + 6)
}

/// Returns a prefix of `text` that an xlsx cell can store.
pub fn truncate_to_cell_limit(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_LENGTH)];
    &text[..find_ambiguous_escape(text).unwrap_or(text.len())]
}

/// Parses a canonical number, if it fits Excel's 15 significant digits.
pub fn parse_number(text: &str) -> Option<(f64, CellFormat)> {
    let (integer, fraction) = split_significant_digits(text);
    let leading_zero_count =
        if integer.is_empty() { fraction.bytes().take_while(|&digit| digit == b'0').count() } else { 0 };
    let fits =
        integer.len() + fraction.len() - leading_zero_count <= MAX_DIGITS && fraction.len() <= MAX_SCALE;
    let is_decimal = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.'));
    let scale = text.split_once('.').map_or(0, |(_, fraction_text)| fraction_text.len().min(MAX_SCALE));
    Some((text.parse().ok().filter(|_| fits && is_decimal)?, CellFormat::Number(scale)))
}

/// Whether a number cell with the value of `text` is read back as exactly `text`.
pub fn round_trips(text: &str) -> bool {
    parse_number(text).is_some_and(|(value, _)| (value + 0.0).to_string() == text)
}

/// Returns the serial number of an ISO 8601 date or time. Excel has no UTC offsets, and millisecond
/// resolution.
pub fn parse_temporal(text: &str) -> Option<(f64, CellFormat)> {
    if let Ok(date) = text.parse() {
        return Some((to_serial_day(date)?, CellFormat::Date));
    }
    if let Ok(datetime) = text.parse::<NaiveDateTime>() {
        let (day_fraction, has_millis) = to_day_fraction(datetime.time())?;
        return Some((to_serial_day(datetime.date())? + day_fraction, CellFormat::Timestamp(has_millis)));
    }
    to_day_fraction(text.parse().ok()?)
        .map(|(day_fraction, has_millis)| (day_fraction, CellFormat::Time(has_millis)))
}

/// Spreadsheet applications assign different serial numbers to the days before March 1900.
fn to_serial_day(date: NaiveDate) -> Option<f64> {
    let serial = (date - NaiveDate::from_ymd_opt(1899, 12, 30)?).num_days();
    (serial > 60 && date.year() <= 9999).then_some(serial as f64)
}

fn to_day_fraction(time: NaiveTime) -> Option<(f64, bool)> {
    let nanos = Some(time.nanosecond()).filter(|nanos| nanos.is_multiple_of(1_000_000))?;
    let millis = time.num_seconds_from_midnight() * 1000 + nanos / 1_000_000;
    Some((f64::from(millis) / MILLIS_PER_DAY, nanos > 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worksheet_size_limits_are_inclusive() {
        assert!(check_size(RowFileKind::Accepted, 1_048_575, 16_384).is_ok());
        assert!(
            check_size(RowFileKind::Accepted, 1_048_576, 1).unwrap_err().to_string().contains("1048575 rows")
        );
        assert!(
            check_size(RowFileKind::Rejected, 1, 16_385).unwrap_err().to_string().contains("16384 columns")
        );
    }
}
