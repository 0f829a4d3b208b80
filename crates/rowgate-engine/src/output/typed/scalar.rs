//! Converts the canonical texts of a scalar to an array. This is the reference for the other conversions.

use std::sync::{Arc, LazyLock};

use arrow_array::builder::BinaryBuilder;
use arrow_array::{Array, ArrayRef, BooleanArray, Float32Array, Float64Array, StringArray};
use arrow_schema::DataType as ArrowType;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use chrono::{DateTime, Timelike};
use rowgate_core::types::{ColumnType, DataType, Value};

use super::fixed_point::{
    NANOS_PER_DAY, NANOS_PER_SECOND, create_array_from_counts, get_scale, get_unit_nanos, normalize_decimal,
    parse_unscaled,
};
use super::precision::RequiredPrecision;
use super::types::{ScalarType, TextSyntax};

/// The parsers of ISO 8601 dates, times and timestamps.
static ISO_TYPES: LazyLock<[ColumnType; 3]> = LazyLock::new(|| {
    [DataType::Date, DataType::Time, DataType::Timestamp].map(|data_type| {
        ColumnType::from_options(&data_type, &serde_json::Map::new()).expect("a type needs no options")
    })
});

/// Builds the array of the type that `texts` require. Returns `None` if a text is not a value of `scalar`.
pub fn build_scalar_array(scalar: &ScalarType, texts: StringArray) -> Option<ArrayRef> {
    let preferred = &scalar.preferred;
    Some(match preferred {
        ArrowType::Utf8 => Arc::new(texts),
        ArrowType::Boolean => Arc::new(BooleanArray::from_unary(&texts, |text| text == "true")),
        ArrowType::Float32 => Arc::new(Float32Array::new(
            parse_texts(&texts, |text| text.parse().ok())?.into(),
            texts.nulls().cloned(),
        )),
        ArrowType::Float64 => Arc::new(Float64Array::new(
            parse_texts(&texts, |text| text.parse().ok())?.into(),
            texts.nulls().cloned(),
        )),
        ArrowType::Binary => build_binary_array(&texts, scalar.syntax)?,
        ArrowType::Decimal128(..) => build_decimal_array(&texts, preferred)?,
        ArrowType::Date32 | ArrowType::Time32(_) | ArrowType::Time64(_) | ArrowType::Timestamp(..) => {
            build_temporal_array(&texts, preferred)
        }
        ArrowType::Duration(_) => {
            let counts = parse_texts(&texts, |text| {
                let count =
                    parse_unscaled(text.split_once("PT")?.1.strip_suffix('S')?, get_scale(preferred))?;
                Some(if text.starts_with('-') { -count } else { count })
            })?;
            create_array_from_counts(counts, texts.nulls().cloned(), preferred)
        }
        _ => {
            let counts = parse_texts(&texts, |text| parse_unscaled(text, 0))?;
            create_array_from_counts(counts, texts.nulls().cloned(), preferred)
        }
    })
}

/// Parses each text. A null gives the default value.
fn parse_texts<T: Default>(texts: &StringArray, parse: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    texts.iter().map(|text| text.map_or(Some(T::default()), &parse)).collect()
}

fn build_binary_array(texts: &StringArray, syntax: TextSyntax) -> Option<ArrayRef> {
    let (mut builder, mut bytes) = (BinaryBuilder::with_capacity(texts.len(), 0), Vec::new());
    for text in texts {
        let Some(text) = text else {
            builder.append_null();
            continue;
        };
        bytes.clear();
        if syntax == TextSyntax::Hex {
            // Remove the prefix of `0x00ff` and `\x00ff`.
            let digits = text.rsplit(['x', 'X']).next()?;
            for offset in (0..digits.len()).step_by(2) {
                bytes.push(u8::from_str_radix(digits.get(offset..offset + 2)?, 16).ok()?);
            }
        } else {
            STANDARD_PAD_INDIFFERENT.decode_vec(text, &mut bytes).ok()?;
        }
        builder.append_value(&bytes);
    }
    Some(Arc::new(builder.finish()))
}

fn build_decimal_array(texts: &StringArray, preferred: &ArrowType) -> Option<ArrayRef> {
    let mut required = RequiredPrecision::default();
    texts.iter().flatten().for_each(|text| required.add_decimal_text(text));
    let arrow_type = required.select_type(preferred);
    if arrow_type == ArrowType::Utf8 {
        return Some(Arc::new(texts.iter().map(|text| text.map(normalize_decimal)).collect::<StringArray>()));
    }
    let counts = parse_texts(texts, |text| parse_unscaled(text, get_scale(&arrow_type)))?;
    Some(create_array_from_counts(counts, texts.nulls().cloned(), &arrow_type))
}

fn build_temporal_array(texts: &StringArray, preferred: &ArrowType) -> ArrayRef {
    let iso_type = &ISO_TYPES[match preferred {
        ArrowType::Date32 => 0,
        ArrowType::Timestamp(..) => 2,
        _ => 1,
    }];
    let mut required = RequiredPrecision::default();
    let parse_text = |text: Option<&str>| {
        let value = convert_temporal(&iso_type.parse_canonical(text?));
        match value {
            Some((nanos, has_offset)) => required.add_temporal(nanos, has_offset),
            None => required.needs_text = true,
        }
        value
    };
    let values: Vec<_> = texts.iter().map(parse_text).collect();
    let arrow_type = required.select_type(preferred);
    if arrow_type == ArrowType::Utf8 {
        let format_value = |(value, text): (Option<(i128, bool)>, Option<&str>)| match value {
            Some((nanos, has_offset)) => Some(format_temporal(nanos, has_offset, preferred)),
            None => text.map(str::to_owned),
        };
        return Arc::new(values.into_iter().zip(texts).map(format_value).collect::<StringArray>());
    }
    let unit_nanos = get_unit_nanos(&arrow_type);
    let counts = values.into_iter().map(|value| value.map_or(0, |(nanos, _)| nanos / unit_nanos));
    create_array_from_counts(counts.collect(), texts.nulls().cloned(), &arrow_type)
}

/// Returns the nanoseconds of `value` since the epoch or since midnight, and whether it is an instant.
/// Returns `None` if no temporal type represents it.
#[inline]
pub fn convert_temporal(value: &Value<'_>) -> Option<(i128, bool)> {
    let (seconds, nanos, offset) = match *value {
        Value::Date(date) => (i64::from(date.to_epoch_days()) * 86_400, 0, None),
        Value::Time(time, None) => (time.num_seconds_from_midnight().into(), time.nanosecond(), None),
        Value::Timestamp(local, offset) => (local.and_utc().timestamp(), local.nanosecond(), offset),
        _ => return None,
    };
    let seconds = seconds - i64::from(offset.unwrap_or(0));
    Some((i128::from(seconds) * NANOS_PER_SECOND + i128::from(nanos), offset.is_some()))
}

/// Formats a result of [`convert_temporal`] for `arrow_type` in ISO 8601. An instant is written in UTC.
pub fn format_temporal(nanos: i128, has_offset: bool, arrow_type: &ArrowType) -> String {
    let seconds = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND)).unwrap_or(i64::MAX);
    let Some(utc) = DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32) else {
        return format!("1970-01-01{:+} days", nanos.div_euclid(NANOS_PER_DAY));
    };
    match arrow_type {
        ArrowType::Date32 => utc.date_naive().to_string(),
        ArrowType::Timestamp(..) => format!("{:?}{}", utc.naive_utc(), if has_offset { "Z" } else { "" }),
        _ => utc.time().to_string(),
    }
}
