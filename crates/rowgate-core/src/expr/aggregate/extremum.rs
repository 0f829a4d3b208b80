//! The state of `MIN` and `MAX`.

use std::cmp::Ordering;

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

use crate::expr::cast::{to_owned_value, to_text};
use crate::expr::compare::compare_values;
use crate::expr::number::narrow_big_decimal;
use crate::simd::cell_vector::{ScaledVector, build_mask};
use crate::types::Value;

/// The least or greatest value so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "SerializedValue", try_from = "SerializedValue")]
pub struct Extremum(Option<Value<'static>>);

impl Extremum {
    /// Keeps `value` if it is the first, or compares to the current one as `direction`.
    #[inline]
    pub fn update(&mut self, value: &Value<'_>, direction: Ordering) {
        if self.0.as_ref().is_none_or(|current| compare_values(value, current) == Some(direction)) {
            self.0 = Some(to_owned_value(value));
        }
    }

    pub fn merge(&mut self, other: &Self, direction: Ordering) {
        if let Some(value) = &other.0 {
            self.update(value, direction);
        }
    }

    pub fn to_value(&self) -> Value<'static> {
        self.0.clone().unwrap_or(Value::Null)
    }

    #[inline]
    pub fn get_heap_bytes(&self) -> usize {
        if let Some(Value::Text(text)) = &self.0 { text.len() } else { 0 }
    }
}

/// Returns the mask of the first lane in `mask` with the least or greatest number, or 0 if `mask` is 0.
pub fn find_extreme_lane_mask(numbers: &ScaledVector, mask: u64, direction: Ordering) -> u64 {
    // Inverting all bits reverses the order, so that one loop serves both directions.
    let inversion = if direction == Ordering::Less { -1 } else { 0 };
    let extreme_mask = mask
        & dispatch!(Level::new(), _ => {
            let mut maximum = i64::MIN;
            for (lane, &unscaled) in numbers.unscaled.iter().enumerate() {
                maximum = maximum.max(if mask >> lane & 1 == 1 { unscaled ^ inversion } else { i64::MIN });
            }
            build_mask(|lane| numbers.unscaled[lane] == maximum ^ inversion)
        });
    extreme_mask.isolate_lowest_one()
}

/// A [`Value`] with its numbers and temporal values as text.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SerializedValue {
    Null,
    Boolean(bool),
    Number(String),
    NonFinite(String),
    Text(String),
    Date(String),
    Time(String),
    Timestamp(String, Option<i32>),
}

impl From<Extremum> for SerializedValue {
    fn from(extremum: Extremum) -> Self {
        let Some(value) = extremum.0 else { return Self::Null };
        let text = to_text(&value).into_owned();
        match value {
            Value::Null | Value::Invalid => Self::Null,
            Value::Bool(boolean) => Self::Boolean(boolean),
            Value::Int(_) | Value::Decimal(_) | Value::BigDecimal(_) => Self::Number(text),
            Value::NonFinite(_) => Self::NonFinite(text),
            Value::Text(_) | Value::Json(_) => Self::Text(text),
            Value::Date(_) => Self::Date(text),
            Value::Time(..) => Self::Time(text),
            Value::Timestamp(datetime, offset) => Self::Timestamp(format!("{datetime:?}"), offset),
        }
    }
}

impl TryFrom<SerializedValue> for Extremum {
    type Error = Box<dyn std::error::Error>;

    fn try_from(value: SerializedValue) -> Result<Self, Self::Error> {
        Ok(Self(Some(match value {
            SerializedValue::Null => return Ok(Self(None)),
            SerializedValue::Boolean(boolean) => Value::Bool(boolean),
            SerializedValue::Number(text) => narrow_big_decimal(text.parse()?)?,
            SerializedValue::NonFinite(text) => Value::NonFinite(text.parse()?),
            SerializedValue::Text(text) => Value::Text(text.into()),
            SerializedValue::Date(text) => Value::Date(text.parse()?),
            SerializedValue::Time(text) => Value::Time(text.parse()?, None),
            SerializedValue::Timestamp(text, offset) => Value::Timestamp(text.parse()?, offset),
        })))
    }
}
