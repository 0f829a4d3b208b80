//! Converting a worksheet cell's value to its kind and text.

use calamine::{DataRef, ExcelDateTime};
use chrono::{Datelike, Days, NaiveDate};
use foldhash::HashMap;
use rowgate_core::cell::{CellKind, UNSAVED_FORMULA};
use rowgate_core::error::Error;

use super::number_format::NumberFormat;
use super::row_encoding::{insert_padded_text, push_tag, push_text};
use crate::context::{ExecutionContext, Reservation};
use crate::input::typed_cells::{push_date, push_display, push_scaled_digits, push_time_of_day};

const MILLIS_PER_DAY: u64 = 86_400_000;
const MAX_EXACT_INTEGER: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// The approximate size of a parsed format of the maximum length.
const FORMAT_BYTES: usize = 4 << 10;

/// The number formats that affect reading, by style index.
pub struct StyleFormats {
    formats: HashMap<usize, NumberFormat>,
    reservation: Reservation,
}

impl StyleFormats {
    pub fn new(context: &ExecutionContext) -> Self {
        let reservation = context.create_memory_reservation("the workbook's number formats");
        Self { formats: HashMap::default(), reservation }
    }

    pub fn insert_code(&mut self, style_index: usize, format_code: &str) -> Result<(), Error> {
        self.formats.extend(NumberFormat::parse(format_code).map(|format| (style_index, format)));
        self.reservation.try_resize(self.formats.len() * FORMAT_BYTES)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.formats.is_empty()
    }

    #[inline]
    pub fn get_format(&self, style_index: usize) -> Option<&NumberFormat> {
        self.formats.get(&style_index)
    }
}

pub fn is_blank(value: &DataRef<'_>, has_formula: bool) -> bool {
    match value {
        DataRef::Empty => !has_formula,
        DataRef::String(text) | DataRef::DurationIso(text) | DataRef::DateTimeIso(text) => text.is_empty(),
        DataRef::SharedString(text) => text.is_empty(),
        _ => false,
    }
}

/// Whether `value` is what writers save as the result of a formula that they did not calculate.
pub fn is_placeholder(value: &DataRef<'_>) -> bool {
    match value {
        DataRef::String(text) => matches!(text.as_str(), "" | "0"),
        _ => get_number(value) == Some(0.0),
    }
}

/// The stored number of a number or date cell.
pub fn get_number(value: &DataRef<'_>) -> Option<f64> {
    match value {
        DataRef::Int(value) => Some(*value as f64),
        DataRef::Float(value) => Some(*value),
        DataRef::DateTime(value) => Some(value.as_f64()),
        _ => None,
    }
}

/// Encodes a cell that is not blank. A number with a `format` that pads it also gets its displayed text.
#[inline]
pub fn push_styled_cell(
    value: &DataRef<'_>,
    format: Option<&NumberFormat>,
    is_1904: bool,
    output: &mut Vec<u8>,
) {
    let Some((format, number)) = format.zip(get_number(value)) else {
        return push_cell(value, is_1904, output);
    };
    let cell_start = output.len();
    push_cell(&DataRef::Float(number), false, output);
    let digits = str::from_utf8(&output[cell_start + 1..]).ok().filter(|_| number.is_finite());
    if let Some(text) = digits.and_then(|digits| format.pad_number(digits)) {
        insert_padded_text(&text, cell_start, output);
    }
}

/// Encodes a cell that is not blank. `is_1904` is true if the workbook counts days from 1904.
pub fn push_cell(value: &DataRef<'_>, is_1904: bool, output: &mut Vec<u8>) {
    match value {
        DataRef::Empty => push_text(CellKind::Error, UNSAVED_FORMULA, output),
        DataRef::String(text) | DataRef::DurationIso(text) => push_text(CellKind::Text, text, output),
        DataRef::SharedString(text) => push_text(CellKind::Text, text, output),
        DataRef::Bool(value) => push_text(CellKind::Bool, if *value { "true" } else { "false" }, output),
        DataRef::Int(value) => push_number(*value as f64, push_tag(CellKind::Number, output)),
        DataRef::Float(value) if value.is_finite() => push_number(*value, push_tag(CellKind::Number, output)),
        DataRef::Float(_) => push_text(CellKind::Error, "#NUM!", output),
        DataRef::DateTime(value) => {
            push_iso_datetime(value, is_1904, push_tag(CellKind::Date, output))
                .unwrap_or_else(|| push_number(value.as_f64(), output));
        }
        DataRef::DateTimeIso(text) => push_text(CellKind::Date, text, output),
        DataRef::Error(error) => push_text(CellKind::Error, &error.to_string(), output),
    }
}

/// Appends `value` rounded to Excel's 15 significant digits, so that 0.1 + 0.2 is 0.3.
fn push_number(value: f64, output: &mut Vec<u8>) {
    // Most numbers have a small scale. Division rounds correctly, so equality proves that the digits are exact.
    for (scale, multiplier) in [(0, 1.0), (1, 1e1), (2, 1e2), (3, 1e3), (4, 1e4)] {
        let digits = (value * multiplier + 0.5_f64.copysign(value)) as i64;
        if digits.unsigned_abs() < 10_u64.pow(15) && digits as f64 / multiplier == value {
            return push_scaled_digits(itoa::Buffer::new().format(digits), scale, output);
        }
    }
    // Excel sets the 16th digit to 0, so another program wrote this integer, and an `f64` holds it exactly.
    if (1e15..MAX_EXACT_INTEGER).contains(&value.abs()) && value.fract() == 0.0 && value % 10.0 != 0.0 {
        return push_display(value, output);
    }
    let rounded = format!("{value:.14e}").parse().unwrap_or(value);
    // An id of more than 15 digits has lost its last digits. The exponent makes integer columns reject it.
    if rounded.abs() >= 1e15 {
        push_display(format!("{rounded:E}").replace('E', "E+"), output);
    } else {
        push_display(rounded, output);
    }
}

/// Appends `value` in ISO 8601, rounded to milliseconds as Excel displays it. `None` if it is outside Excel's calendar.
fn push_iso_datetime(value: &ExcelDateTime, is_1904: bool, output: &mut Vec<u8>) -> Option<()> {
    let serial = Some(value.as_f64()).filter(|serial| (0.0..3e6).contains(serial))?;
    let mut millis = (serial * MILLIS_PER_DAY as f64).round() as u64;
    let days = millis / MILLIS_PER_DAY;
    if days > 0 && !value.is_duration() {
        // Excel counts the nonexistent 29 February 1900, so the epoch of earlier serial numbers is one day later.
        let epoch = match days {
            _ if is_1904 => NaiveDate::from_ymd_opt(1904, 1, 1),
            ..60 => NaiveDate::from_ymd_opt(1899, 12, 31),
            60 => None,
            _ => NaiveDate::from_ymd_opt(1899, 12, 30),
        };
        match epoch {
            Some(epoch) => {
                push_date(epoch.checked_add_days(Days::new(days)).filter(|date| date.year() <= 9999)?, output)
            }
            None => output.extend_from_slice(b"1900-02-29"),
        }
        millis %= MILLIS_PER_DAY;
        if millis == 0 {
            return Some(());
        }
        output.push(b'T');
    }
    push_time_of_day(millis / 1000, (millis % 1000) as u32 * 1_000_000, output);
    Some(())
}
