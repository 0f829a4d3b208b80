//! Rendering values as text, which the formats with typed cells share.

use std::io::Write;

use chrono::{Datelike, NaiveDate};
use rowgate_core::types::iso_text;

/// Appends the integer `digits`, which may have a minus sign, with a decimal point `scale` digits from the end.
#[inline]
pub fn push_scaled_digits(digits: &str, scale: usize, output: &mut Vec<u8>) {
    let digits = match digits.as_bytes() {
        [b'-', digits @ ..] => {
            output.push(b'-');
            digits
        }
        digits => digits,
    };
    let (integer_part, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    output.extend_from_slice(if integer_part.is_empty() { b"0" } else { integer_part });
    if scale > 0 {
        output.push(b'.');
        output.resize(output.len() + scale - fraction.len(), b'0');
        output.extend_from_slice(fraction);
    }
}

pub fn push_display(value: impl std::fmt::Display, output: &mut Vec<u8>) {
    write!(output, "{value}").expect("writing to a Vec can't fail");
}

#[inline]
pub fn push_date(date: NaiveDate, output: &mut Vec<u8>) {
    if (0..10_000).contains(&date.year()) {
        output.extend_from_slice(&iso_text::format_date(date))
    } else {
        push_display(date, output)
    }
}

/// Appends `hh:mm:ss`, with a fraction of 3, 6 or 9 digits if `nanos` is not 0. The hours may exceed 23.
#[inline]
pub fn push_time_of_day(seconds: u64, mut nanos: u32, output: &mut Vec<u8>) {
    if let hundreds_of_hours @ 1.. = seconds / 3600 / 100 {
        push_display(hundreds_of_hours, output);
    }
    output.extend_from_slice(&iso_text::format_time(seconds));
    if nanos > 0 {
        output.push(b'.');
    }
    while nanos > 0 {
        let [tens, ones] = iso_text::format_two_digits(nanos / 1_000_000);
        output.extend_from_slice(&[b'0' + (nanos / 100_000_000) as u8, tens, ones]);
        nanos = nanos % 1_000_000 * 1000;
    }
}
