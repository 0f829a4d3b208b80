//! `CAST`. Strings are parsed by the column types' parsers, and no value is rounded or truncated to fit.

use std::borrow::Cow;

use bigdecimal::BigDecimal;
use chrono::{FixedOffset, NaiveTime};
use sqlparser::ast::{CharacterLength, DataType as SqlType, ExactNumberInfo};

use super::calendar::localize_value;
use super::number::{self, Rounding};
use crate::cell::{Cell, CellKind};
use crate::finding::truncate_value;
use crate::types::{ColumnType, DataType, TypeCategory, Value};

const MAX_PRECISION: u64 = crate::types::MAX_PRECISION as u64;

#[derive(Clone, Debug)]
pub struct CastTarget {
    pub category: TypeCategory,
    text_parser: ColumnType,
    limit: CastLimit,
}

#[derive(Clone, Debug)]
enum CastLimit {
    None,
    Characters(u64),
    Digits { scale: i64, min: Value<'static>, max: Value<'static> },
}

impl CastTarget {
    /// Returns the target that accepts every value of `category`.
    pub fn from_category(category: TypeCategory) -> Self {
        let data_type = match category {
            TypeCategory::Bool => DataType::Boolean,
            TypeCategory::Number => DataType::Decimal,
            TypeCategory::Text => DataType::String,
            TypeCategory::Date => DataType::Date,
            TypeCategory::Time => DataType::Time,
            TypeCategory::Timestamp => DataType::Timestamp,
        };
        let text_parser = ColumnType::from_options(&data_type, &serde_json::Map::new())
            .expect("these types need no options");
        Self { category, text_parser, limit: CastLimit::None }
    }

    pub fn from_sql(data_type: &SqlType) -> Result<Self, String> {
        let integer =
            |max: i64| CastLimit::Digits { scale: 0, min: Value::Int(-max - 1), max: Value::Int(max) };
        let (category, limit) = match data_type {
            SqlType::Bool | SqlType::Boolean => (TypeCategory::Bool, CastLimit::None),
            SqlType::TinyInt(None) => (TypeCategory::Number, integer(i8::MAX.into())),
            SqlType::SmallInt(None) | SqlType::Int16 => (TypeCategory::Number, integer(i16::MAX.into())),
            SqlType::Int32 => (TypeCategory::Number, integer(i32::MAX.into())),
            SqlType::Int(None) | SqlType::Integer(None) | SqlType::BigInt(None) | SqlType::Int64 => {
                (TypeCategory::Number, integer(i64::MAX))
            }
            SqlType::BigIntUnsigned(None) => (
                TypeCategory::Number,
                CastLimit::Digits { scale: 0, min: Value::Int(0), max: Value::Decimal(u64::MAX.into()) },
            ),
            SqlType::Decimal(digits) | SqlType::Numeric(digits) => {
                (TypeCategory::Number, build_decimal_limit(digits)?)
            }
            SqlType::Float(_)
            | SqlType::Real
            | SqlType::Double(_)
            | SqlType::DoublePrecision
            | SqlType::Float32
            | SqlType::Float64 => (TypeCategory::Number, CastLimit::None),
            SqlType::Varchar(Some(CharacterLength::IntegerLength { length, unit: None })) => {
                (TypeCategory::Text, CastLimit::Characters(*length))
            }
            SqlType::Text | SqlType::String(None) | SqlType::Varchar(None) => {
                (TypeCategory::Text, CastLimit::None)
            }
            SqlType::Date => (TypeCategory::Date, CastLimit::None),
            SqlType::Time(None, _) => (TypeCategory::Time, CastLimit::None),
            SqlType::Timestamp(None, _) | SqlType::Datetime(None) => {
                (TypeCategory::Timestamp, CastLimit::None)
            }
            other => {
                return Err(format!(
                    "expected BOOLEAN, INTEGER, DECIMAL, VARCHAR, DATE, TIME or TIMESTAMP as the type, got {}",
                    truncate_value(&other.to_string())
                ));
            }
        };
        Ok(Self { limit, ..Self::from_category(category) })
    }

    pub fn can_cast_from(&self, from: TypeCategory) -> bool {
        use TypeCategory::{Bool, Date, Number, Text, Time, Timestamp};
        from == self.category
            || matches!(
                (from, self.category),
                (Text, _)
                    | (_, Text)
                    | (Bool, Number)
                    | (Number, Bool)
                    | (Date, Timestamp)
                    | (Timestamp, Date | Time)
            )
    }

    /// Returns `None` if the target type cannot represent `value` exactly.
    #[inline]
    pub fn cast_value(&self, value: &Value<'_>) -> Option<Value<'static>> {
        let converted = match (value, self.category) {
            (Value::Null | Value::Invalid, _) => return Some(Value::Null),
            (Value::Timestamp(datetime, _), TypeCategory::Date) => return Some(Value::Date(datetime.date())),
            (Value::Timestamp(datetime, _), TypeCategory::Time) => Value::Time(datetime.time(), None),
            (Value::Date(date), TypeCategory::Timestamp) => {
                Value::Timestamp(date.and_time(NaiveTime::MIN), None)
            }
            (_, TypeCategory::Text) => Value::Text(to_text(value).into_owned().into()),
            (Value::Text(text), _) => self.parse_text(text.trim())?,
            (Value::Bool(boolean), TypeCategory::Number) => Value::Int((*boolean).into()),
            (Value::Bool(boolean), _) => Value::Bool(*boolean),
            (_, TypeCategory::Bool) => {
                Value::Bool(number::to_integer(value).ok().filter(|n| matches!(n, 0 | 1))? == 1)
            }
            _ => to_owned_scalar(value)?,
        };
        self.limit.accepts_value(&converted).then_some(converted)
    }

    fn parse_text(&self, text: &str) -> Option<Value<'static>> {
        if text.is_empty() || text.contains('\0') {
            return None;
        }
        let mut value = to_owned_scalar(&self.text_parser.parse_value(Cell { kind: CellKind::Text, text }))?;
        // A value without an offset remains local, and is compared in the offset of the other operand.
        if matches!(value, Value::Timestamp(_, Some(_)) | Value::Time(_, Some(_))) {
            localize_value(&mut value, |_| None);
        }
        Some(value)
    }
}

impl CastLimit {
    fn accepts_value(&self, value: &Value<'_>) -> bool {
        match (self, value) {
            (Self::Characters(max_chars), Value::Text(text)) => text.chars().count() as u64 <= *max_chars,
            (Self::Digits { scale, min, max }, _) => {
                let is_at_most =
                    |left, right| number::compare_numbers(left, right).is_some_and(|order| order.is_le());
                is_at_most(min, value)
                    && is_at_most(value, max)
                    && number::round_number(value, *scale, Rounding::TowardZero).is_ok_and(|truncated| {
                        number::compare_numbers(&truncated, value).is_some_and(|order| order.is_eq())
                    })
            }
            _ => true,
        }
    }
}

fn build_decimal_limit(digits: &ExactNumberInfo) -> Result<CastLimit, String> {
    let (precision, scale) = match *digits {
        ExactNumberInfo::None => return Ok(CastLimit::None),
        ExactNumberInfo::Precision(precision) => (precision, 0),
        ExactNumberInfo::PrecisionAndScale(precision, scale) => (precision, scale),
    };
    if !(1..=MAX_PRECISION).contains(&precision) || !(0..=precision as i64).contains(&scale) {
        return Err(format!(
            "expected a precision of 1 to {MAX_PRECISION} and a scale of 0 to the precision, got DECIMAL{digits}"
        ));
    }
    let max = BigDecimal::new(bigdecimal::num_bigint::BigInt::from(10).pow(precision as u32) - 1, scale);
    Ok(CastLimit::Digits {
        scale,
        min: Value::BigDecimal(Box::new(-&max)),
        max: Value::BigDecimal(Box::new(max)),
    })
}

/// Parses a literal or a parameter as `category`. A date is also a timestamp, at its midnight.
pub fn parse_text_as(text: &str, category: TypeCategory) -> Option<Value<'static>> {
    let target = CastTarget::from_category(category);
    let parse_as_midnight = || target.cast_value(&parse_text_as(text, TypeCategory::Date)?);
    (target.cast_value(&Value::Text(text.into())))
        .or_else(|| (category == TypeCategory::Timestamp).then(parse_as_midnight).flatten())
}

/// Copies an operand with a static lifetime.
pub fn to_owned_value(value: &Value<'_>) -> Value<'static> {
    match value {
        Value::Text(_) | Value::Json(_) => Value::Text(to_text(value).into_owned().into()),
        other => to_owned_scalar(other).unwrap_or(Value::Null),
    }
}

/// Copies `value` with a static lifetime. Returns `None` for a null, invalid, string or JSON value.
fn to_owned_scalar(value: &Value<'_>) -> Option<Value<'static>> {
    Some(match *value {
        Value::Bool(boolean) => Value::Bool(boolean),
        Value::Int(integer_value) => Value::Int(integer_value),
        Value::Decimal(decimal) => Value::Decimal(decimal),
        Value::BigDecimal(ref big_decimal) => Value::BigDecimal(big_decimal.clone()),
        Value::NonFinite(float) => Value::NonFinite(float),
        Value::Date(date) => Value::Date(date),
        Value::Time(time, offset) => Value::Time(time, offset),
        Value::Timestamp(datetime, offset) => Value::Timestamp(datetime, offset),
        Value::Null | Value::Invalid | Value::Text(_) | Value::Json(_) => return None,
    })
}

/// Formats `value`: temporal values in ISO 8601, and numbers without an exponent or trailing zeros, so that
/// equal numbers give equal strings.
pub fn to_text<'a>(value: &'a Value<'_>) -> Cow<'a, str> {
    Cow::Owned(match value {
        Value::Null | Value::Invalid => return "NULL".into(),
        Value::Text(text) => return Cow::Borrowed(text),
        Value::Json(text) => return Cow::Borrowed(text),
        Value::Bool(boolean) => boolean.to_string(),
        Value::Int(integer_value) => integer_value.to_string(),
        Value::Decimal(decimal) => decimal.normalize().to_string(),
        Value::BigDecimal(big_decimal) => big_decimal.normalized().to_plain_string(),
        Value::NonFinite(float) => float.to_string().replace("inf", "Infinity"),
        Value::Date(date) => date.to_string(),
        Value::Time(time, _) => time.to_string(),
        Value::Timestamp(datetime, offset) => match offset.and_then(FixedOffset::east_opt) {
            Some(offset) => format!("{datetime:?}{offset}"),
            None => format!("{datetime:?}"),
        },
    })
}
