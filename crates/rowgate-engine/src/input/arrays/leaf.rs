//! Rendering one physical value as text, by the logical type of its leaf column.

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;
use arrow_schema::TimeUnit;
use base64::Engine;
use bigdecimal::num_bigint::BigInt;
use rowgate_core::cell::CellKind;
use rowgate_core::schema::Column;
use rowgate_core::types::{DataType, MAX_PRECISION};

use super::calendar::{SECONDS_PER_DAY, rebase_day};
use super::timestamp::{TimestampFormat, push_day};
use crate::input::typed_cells::{push_display, push_scaled_digits, push_time_of_day};

type Half = <Float16Type as ArrowPrimitiveType>::Native;

const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// 1970-01-01 as a Julian day number, which INT96 stores.
const EPOCH_JULIAN: i64 = 2_440_588;
/// Enough for the 1,000 digits of the widest decimal column.
const MAX_DECIMAL_BYTES: usize = 512;
const MAX_SCALE: i32 = MAX_PRECISION as i32;
pub const MILLIS_PER_DAY: i64 = 1000 * SECONDS_PER_DAY;

#[derive(Clone, Debug)]
pub enum LeafType {
    /// A boolean, a float or a signed integer.
    Physical,
    Unsigned,
    /// An `i8` that is true unless it is 0.
    Bool8,
    /// An integer, or a big-endian byte string, that represents `value / 10^scale`.
    Decimal {
        scale: i32,
    },
    /// Like `Decimal`, in 32 little-endian bytes.
    Decimal256 {
        scale: i32,
    },
    Half,
    Date,
    /// A date in milliseconds since 1970.
    DateMillis,
    /// A date in Spark's hybrid Julian calendar.
    LegacyDate,
    Time(TimeUnit),
    Timestamp {
        unit: TimeUnit,
        format: TimestampFormat,
    },
    Int96(TimestampFormat),
    /// A count of `10^-scale` seconds.
    Duration {
        scale: usize,
    },
    /// The key dictionary of a VARIANT group.
    VariantMetadata,
    /// Parquet's unsigned months, days and milliseconds.
    Interval,
    MonthInterval,
    DayMillisInterval,
    MonthDayNanosInterval,
    Text,
    Uuid,
    Hex,
    Base64,
    /// The text of a cell that its reader has rendered, followed by the byte of [`push_cell_kind`].
    Rendered,
}

/// The kinds that a rendered value can have.
const RENDERED_KINDS: [CellKind; 7] = [
    CellKind::Text,
    CellKind::JsonString,
    CellKind::Number,
    CellKind::Bool,
    CellKind::JsonContainer,
    CellKind::NonFinite,
    CellKind::Date,
];

/// Completes `text` as a value of [`LeafType::Rendered`].
pub fn push_cell_kind(kind: CellKind, text: &mut Vec<u8>) {
    text.push(RENDERED_KINDS.iter().position(|&candidate| candidate == kind).unwrap_or(0) as u8);
}

impl LeafType {
    /// Returns the text encoding in which the schema's `column` expects a byte string that has no logical type.
    pub fn for_unannotated_bytes(column: Option<&Column>) -> Self {
        let Some(column) = column else { return Self::Base64 };
        match &column.data_type {
            DataType::Binary if column.options.get("encoding").is_some_and(|encoding| encoding == "hex") => {
                Self::Hex
            }
            DataType::Binary | DataType::Any => Self::Base64,
            DataType::Geography => Self::Hex,
            DataType::Uuid => Self::Uuid,
            // Hive and Impala write strings with no logical type.
            DataType::String
            | DataType::Int8
            | DataType::Int16
            | DataType::Int32
            | DataType::Int64
            | DataType::Decimal
            | DataType::Float32
            | DataType::Float64
            | DataType::Boolean
            | DataType::Date
            | DataType::Time
            | DataType::Timestamp
            | DataType::Year
            | DataType::YearMonth
            | DataType::Geopoint
            | DataType::List(_)
            | DataType::Struct(_)
            | DataType::Map(_)
            | DataType::Json => Self::Text,
        }
    }

    #[inline(always)]
    pub fn push_int32(&self, value: i32, output: &mut Vec<u8>) -> CellKind {
        self.push_int64(
            if matches!(self, Self::Unsigned) { (value as u32).into() } else { value.into() },
            output,
        )
    }

    #[inline(always)]
    pub fn push_int64(&self, value: i64, output: &mut Vec<u8>) -> CellKind {
        let mut digits = itoa::Buffer::new();
        match *self {
            Self::Unsigned => output.extend_from_slice(digits.format(value as u64).as_bytes()),
            Self::Decimal { scale } => return push_decimal(digits.format(value), scale, output),
            Self::Bool8 => return push_bool(value != 0, output),
            Self::Date => return push_day(value, output),
            Self::DateMillis if value % MILLIS_PER_DAY == 0 => {
                return push_day(value / MILLIS_PER_DAY, output);
            }
            // The time of day is kept, so that a `date` column rejects the value.
            Self::DateMillis => {
                let (seconds, nanos) = split_seconds(value, TimeUnit::Millisecond);
                return TimestampFormat::default().push_timestamp(seconds, nanos, output);
            }
            Self::LegacyDate => return push_day(rebase_day(value), output),
            Self::Duration { scale } => return push_duration(value, scale, output),
            Self::Time(unit) if value >= 0 => {
                let (seconds, nanos) = split_seconds(value, unit);
                push_time_of_day(seconds as u64, nanos, output);
                return CellKind::Date;
            }
            Self::Timestamp { unit, ref format } => {
                let (seconds, nanos) = split_seconds(value, unit);
                return format.push_timestamp(seconds, nanos, output);
            }
            _ => output.extend_from_slice(digits.format(value).as_bytes()),
        }
        CellKind::Number
    }

    #[inline]
    pub fn push_int128(&self, value: i128, output: &mut Vec<u8>) -> CellKind {
        let scale = if let Self::Decimal { scale } = *self { scale } else { 0 };
        let mut digits = itoa::Buffer::new();
        let digits = match i64::try_from(value) {
            Ok(narrow_value) => digits.format(narrow_value),
            Err(_) => digits.format(value),
        };
        push_decimal(digits, scale, output)
    }

    /// Text is copied as it is, and may not be UTF-8.
    #[inline(always)]
    pub fn push_bytes(&self, bytes: &[u8], output: &mut Vec<u8>) -> CellKind {
        if bytes.is_empty() {
            // Unlike an empty CSV cell, an empty byte string is not a null.
            return CellKind::JsonString;
        }
        if matches!(self, Self::Text) {
            output.extend_from_slice(bytes);
            return CellKind::Text;
        }
        self.push_encoded(bytes, output)
    }

    fn push_encoded(&self, bytes: &[u8], output: &mut Vec<u8>) -> CellKind {
        let read_i32 = |index: usize| {
            bytes.as_chunks().0.get(index).map_or(0, |&word| i64::from(i32::from_le_bytes(word)))
        };
        match (self, bytes.len()) {
            (Self::Rendered, length) => {
                output.extend_from_slice(&bytes[..length - 1]);
                return RENDERED_KINDS[usize::from(bytes[length - 1])];
            }
            (Self::Decimal { .. }, ..=16) => return self.push_int128(decode_big_endian(bytes), output),
            (&Self::Decimal256 { scale }, _) => {
                return push_decimal(&BigInt::from_signed_bytes_le(bytes).to_string(), scale, output);
            }
            (&Self::Decimal { scale }, ..=MAX_DECIMAL_BYTES) => {
                return push_decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale, output);
            }
            (Self::Half, 2) => return push_half(Half::from_le_bytes([bytes[0], bytes[1]]), output),
            (Self::Int96(format), 12) => {
                let (seconds, nanos) = decode_int96(bytes);
                return format.push_timestamp(seconds, nanos, output);
            }
            (Self::Interval, 12) => {
                let [months, days, millis] = [0, 1, 2].map(|index| i64::from(read_i32(index) as u32));
                push_interval(months, days, millis, 3, output);
            }
            (Self::MonthInterval, _) => push_interval(read_i32(0), 0, 0, 0, output),
            (Self::DayMillisInterval, _) => push_interval(0, read_i32(0), read_i32(1), 3, output),
            (Self::MonthDayNanosInterval, _) => {
                let nanos = bytes.last_chunk().map_or(0, |&word| i64::from_le_bytes(word));
                push_interval(read_i32(0), read_i32(1), nanos, 9, output);
            }
            (Self::Uuid, 16) => {
                for part in [&bytes[..4], &bytes[4..6], &bytes[6..8], &bytes[8..10], &bytes[10..]] {
                    push_hex(part, output);
                    output.push(b'-');
                }
                output.pop();
            }
            (Self::Uuid, _) => output.extend_from_slice(bytes),
            (Self::Base64, _) => {
                output.extend_from_slice(base64::engine::general_purpose::STANDARD.encode(bytes).as_bytes());
            }
            (Self::Hex, _) => push_hex(bytes, output),
            // A decimal that no column could hold. The prefix makes numeric columns reject it.
            _ => {
                output.extend_from_slice(b"0x");
                push_hex(bytes, output);
            }
        }
        CellKind::Text
    }
}

/// Decodes a two's complement integer of 1 to 16 bytes.
#[inline]
pub fn decode_big_endian(bytes: &[u8]) -> i128 {
    bytes.iter().fold(i128::from(bytes[0] as i8 >> 7), |value, &byte| value << 8 | i128::from(byte))
}

/// Decodes the 12 bytes of an INT96 timestamp as seconds since 1970 and nanoseconds.
#[inline]
pub fn decode_int96(bytes: &[u8]) -> (i64, u32) {
    let nanos = bytes.first_chunk().map_or(0, |&word| i64::from_le_bytes(word));
    let julian_day = bytes.last_chunk().map_or(0, |&word| i32::from_le_bytes(word));
    let (seconds, nanos) = split_seconds(nanos, TimeUnit::Nanosecond);
    ((i64::from(julian_day) - EPOCH_JULIAN) * SECONDS_PER_DAY + seconds, nanos)
}

/// Returns the number of fractional digits of a second that `unit` has.
pub fn get_scale(unit: TimeUnit) -> u32 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

#[inline]
pub fn push_bool(value: bool, output: &mut Vec<u8>) -> CellKind {
    output.extend_from_slice(if value { b"true" } else { b"false" });
    CellKind::Bool
}

#[inline]
fn push_decimal(digits: &str, scale: i32, output: &mut Vec<u8>) -> CellKind {
    match scale {
        0..=MAX_SCALE => push_scaled_digits(digits, scale as usize, output),
        ..0 if digits == "0" => output.push(b'0'),
        ..0 => push_display(format_args!("{digits}{}", "0".repeat(scale.unsigned_abs() as usize)), output),
        _ => push_display(format_args!("{digits}e-{scale}"), output),
    }
    CellKind::Number
}

/// Appends an ISO 8601 duration such as `P1M2DT3.500S`, whose seconds are `count / 10^scale`.
fn push_interval(months: i64, days: i64, count: i64, scale: u32, output: &mut Vec<u8>) {
    push_display(format_args!("P{months}M{days}DT"), output);
    let units_per_second = 10_i64.pow(scale);
    if count % units_per_second == 0 {
        push_display(count / units_per_second, output);
    } else {
        push_scaled_digits(itoa::Buffer::new().format(count), scale as usize, output);
    }
    output.push(b'S');
}

/// Appends the shortest text that round-trips `value`. From `2^mantissa_digits` up, not every integer is
/// representable, so the text has an exponent, which makes integer columns reject it.
#[inline]
pub fn push_float<F>(value: F, mantissa_digits: u32, output: &mut Vec<u8>) -> CellKind
where
    F: Copy + Into<f64> + serde::Serialize + std::fmt::LowerExp,
{
    let as_f64: f64 = value.into();
    if !as_f64.is_finite() {
        let name = if as_f64.is_nan() {
            "NaN"
        } else if as_f64 > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        };
        output.extend_from_slice(name.as_bytes());
        return CellKind::NonFinite;
    }
    if as_f64.abs() < (1_u64 << mantissa_digits) as f64 {
        serde_json::to_writer(output, &value).expect("writing to a Vec can't fail");
    } else {
        push_display(format_args!("{value:e}"), output);
    }
    CellKind::Number
}

/// Appends an ISO 8601 duration in seconds, such as `-PT1.5S`.
fn push_duration(count: i64, scale: usize, output: &mut Vec<u8>) -> CellKind {
    output.extend_from_slice(if count < 0 { b"-PT" } else { b"PT" });
    push_scaled_digits(itoa::Buffer::new().format(count.unsigned_abs()), scale, output);
    if scale > 0 {
        while output.pop_if(|digit| *digit == b'0').is_some() {}
        output.pop_if(|point| *point == b'.');
    }
    output.push(b'S');
    CellKind::Text
}

fn push_half(value: Half, output: &mut Vec<u8>) -> CellKind {
    let exact = value.to_f64();
    let mut roundings = (0..5).filter_map(|precision| format!("{exact:.precision$e}").parse().ok());
    let shortest = roundings.find(|&rounded| Half::from_f64(rounded).to_bits() == value.to_bits());
    push_float(shortest.unwrap_or(exact), Half::MANTISSA_DIGITS, output)
}

/// Splits a `count` of `unit` into whole seconds, rounded down, and the remaining nanoseconds.
#[inline(always)]
fn split_seconds(count: i64, unit: TimeUnit) -> (i64, u32) {
    let split_by = |units_per_second: i64| {
        (
            count.div_euclid(units_per_second),
            (count.rem_euclid(units_per_second) * (NANOS_PER_SECOND / units_per_second)) as u32,
        )
    };
    match unit {
        TimeUnit::Second => (count, 0),
        TimeUnit::Millisecond => split_by(1_000),
        TimeUnit::Microsecond => split_by(1_000_000),
        TimeUnit::Nanosecond => split_by(NANOS_PER_SECOND),
    }
}

fn push_hex(bytes: &[u8], output: &mut Vec<u8>) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    output.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
}
