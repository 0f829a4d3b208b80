//! The `type` of a column, without its options.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json};

use super::options::scalar_to_text;

/// The `type` of a column. Options such as `precision` belong to [`ColumnType`](super::ColumnType).
///
/// Match on it without a wildcard arm, so that the compiler lists every site that a new type affects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum DataType {
    /// Unicode text.
    String,
    /// A signed 8-bit integer.
    Int8,
    /// A signed 16-bit integer.
    Int16,
    /// A signed 32-bit integer.
    Int32,
    /// A signed 64-bit integer, also spelled `integer`.
    Int64,
    /// An exact decimal number.
    Decimal,
    /// An IEEE 754 single-precision number.
    Float32,
    /// An IEEE 754 double-precision number.
    Float64,
    /// True or false.
    Boolean,
    /// A calendar date.
    Date,
    /// A time of day, with an optional UTC offset.
    Time,
    /// A date and time, with an optional UTC offset.
    Timestamp,
    /// A calendar year.
    Year,
    /// A year and month.
    YearMonth,
    /// Bytes, encoded as base64 or hex.
    Binary,
    /// A WGS 84 geometry, as WKT, hex WKB or GeoJSON.
    Geography,
    /// A longitude and a latitude.
    Geopoint,
    /// A hyphenated UUID.
    Uuid,
    /// A sequence of values of the given item type.
    List(Box<DataType>),
    /// An object with the given field names and types.
    Struct(Vec<(String, DataType)>),
    /// An object with any keys, whose values have the given type.
    Map(Box<DataType>),
    /// A well-formed JSON text.
    Json,
    /// Any value.
    Any,
}

/// A group of types whose values are comparable with each other and are written in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeCategory {
    /// `boolean`.
    Bool,
    /// The numeric types and `year`.
    Number,
    /// The types whose values are compared as text.
    Text,
    /// `date`.
    Date,
    /// `time`.
    Time,
    /// `timestamp`.
    Timestamp,
}

impl DataType {
    /// Every valid value of the `type` key: the name of each variant, and `integer`.
    pub const NAMES: &'static [&'static str] = &[
        "string",
        "integer",
        "int8",
        "int16",
        "int32",
        "int64",
        "decimal",
        "float32",
        "float64",
        "boolean",
        "date",
        "time",
        "timestamp",
        "year",
        "yearmonth",
        "binary",
        "geography",
        "geopoint",
        "uuid",
        "list",
        "struct",
        "map",
        "json",
        "any",
    ];

    /// Parses one of [`Self::NAMES`]. The members of a `list` or `map` are strings, and a `struct` has none.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "string" => Self::String,
            "int8" => Self::Int8,
            "int16" => Self::Int16,
            "int32" => Self::Int32,
            "int64" | "integer" => Self::Int64,
            "decimal" => Self::Decimal,
            "float32" => Self::Float32,
            "float64" => Self::Float64,
            "boolean" => Self::Boolean,
            "date" => Self::Date,
            "time" => Self::Time,
            "timestamp" => Self::Timestamp,
            "year" => Self::Year,
            "yearmonth" => Self::YearMonth,
            "binary" => Self::Binary,
            "geography" => Self::Geography,
            "geopoint" => Self::Geopoint,
            "uuid" => Self::Uuid,
            "list" => Self::list_of(Self::String),
            "struct" => Self::Struct(Vec::new()),
            "map" => Self::Map(Box::new(Self::String)),
            "json" => Self::Json,
            "any" => Self::Any,
            _ => return None,
        })
    }

    /// Reads `type`, and the types under `items`, `values` or `fields`, from the keys of a column.
    /// Returns `None` if `type` is absent or unknown.
    pub fn from_options(options: &Map<String, Json>) -> Option<Self> {
        Some(Self::from_name(options.get("type")?.as_str()?)?.with_member_types(options))
    }

    /// Returns this type with the member types that `options` declares. An invalid one becomes `string`.
    pub(crate) fn with_member_types(self, options: &Map<String, Json>) -> Self {
        let read_type = |member: &Json| Self::from_options(member.as_object()?);
        let read_field = |field: &Json| {
            (scalar_to_text(&field["name"]).unwrap_or_default(), read_type(field).unwrap_or(Self::String))
        };
        match self {
            Self::List(item) => Self::List(options.get("items").and_then(read_type).map_or(item, Box::new)),
            Self::Map(value) => Self::Map(options.get("values").and_then(read_type).map_or(value, Box::new)),
            Self::Struct(_) if let Some(Json::Array(fields)) = options.get("fields") => {
                Self::Struct(fields.iter().map(read_field).collect())
            }
            other => other,
        }
    }

    /// Creates the type of a list whose items have `item_type`.
    pub fn list_of(item_type: Self) -> Self {
        Self::List(Box::new(item_type))
    }

    /// Iterates over the variants, in the order of [`Self::NAMES`]. The list has string items.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        Self::NAMES.iter().filter_map(|&name| Self::from_name(name).filter(|parsed| parsed.name() == name))
    }

    /// The value of the `type` key for this type.
    pub fn name(&self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Decimal => "decimal",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Time => "time",
            Self::Timestamp => "timestamp",
            Self::Year => "year",
            Self::YearMonth => "yearmonth",
            Self::Binary => "binary",
            Self::Geography => "geography",
            Self::Geopoint => "geopoint",
            Self::Uuid => "uuid",
            Self::List(_) => "list",
            Self::Struct(_) => "struct",
            Self::Map(_) => "map",
            Self::Json => "json",
            Self::Any => "any",
        }
    }

    /// Returns the category in which rules and outputs treat the values of this type.
    #[inline]
    pub fn get_category(&self) -> TypeCategory {
        match self {
            Self::Boolean => TypeCategory::Bool,
            Self::Int8
            | Self::Int16
            | Self::Int32
            | Self::Int64
            | Self::Decimal
            | Self::Float32
            | Self::Float64
            | Self::Year => TypeCategory::Number,
            Self::Date => TypeCategory::Date,
            Self::Time => TypeCategory::Time,
            Self::Timestamp => TypeCategory::Timestamp,
            Self::String
            | Self::YearMonth
            | Self::Binary
            | Self::Geography
            | Self::Geopoint
            | Self::Uuid
            | Self::List(_)
            | Self::Struct(_)
            | Self::Map(_)
            | Self::Json
            | Self::Any => TypeCategory::Text,
        }
    }

    /// Returns the item type, if this is a list.
    pub fn get_item_type(&self) -> Option<&Self> {
        if let Self::List(item_type) = self { Some(item_type) } else { None }
    }

    /// Whether this is `struct`, `list` or `map`.
    #[inline]
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Struct(_) | Self::List(_) | Self::Map(_))
    }

    /// Returns the width in bits, if this is an integer type.
    #[inline]
    pub fn get_integer_bits(&self) -> Option<u32> {
        match self {
            Self::Int8 => Some(8),
            Self::Int16 => Some(16),
            Self::Int32 => Some(32),
            Self::Int64 => Some(64),
            Self::String
            | Self::Decimal
            | Self::Float32
            | Self::Float64
            | Self::Boolean
            | Self::Date
            | Self::Time
            | Self::Timestamp
            | Self::Year
            | Self::YearMonth
            | Self::Binary
            | Self::Geography
            | Self::Geopoint
            | Self::Uuid
            | Self::List(_)
            | Self::Struct(_)
            | Self::Map(_)
            | Self::Json
            | Self::Any => None,
        }
    }

    /// Whether this is `int8`, `int16`, `int32` or `int64`.
    #[inline]
    pub fn is_integer(&self) -> bool {
        self.get_integer_bits().is_some()
    }

    /// Whether this is `float32` or `float64`.
    #[inline]
    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// Whether this is an integer type, a float type or `decimal`.
    #[inline]
    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Self::Decimal)
    }

    /// Whether this is `date`, `time` or `timestamp`.
    #[inline]
    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::Timestamp)
    }

    /// Whether every text is a valid value, unless the column has constraints.
    #[inline]
    pub fn is_free_text(&self) -> bool {
        match self {
            Self::String | Self::Any => true,
            Self::Int8
            | Self::Int16
            | Self::Int32
            | Self::Int64
            | Self::Decimal
            | Self::Float32
            | Self::Float64
            | Self::Boolean
            | Self::Date
            | Self::Time
            | Self::Timestamp
            | Self::Year
            | Self::YearMonth
            | Self::Binary
            | Self::Geography
            | Self::Geopoint
            | Self::Uuid
            | Self::List(_)
            | Self::Struct(_)
            | Self::Map(_)
            | Self::Json => false,
        }
    }

    /// Whether a fragment of prose could be a valid value, so that a valid cell is no evidence of a row.
    #[inline]
    pub fn may_accept_prose(&self) -> bool {
        match self {
            Self::String | Self::Binary | Self::List(_) | Self::Any => true,
            Self::Int8
            | Self::Int16
            | Self::Int32
            | Self::Int64
            | Self::Decimal
            | Self::Float32
            | Self::Float64
            | Self::Boolean
            | Self::Date
            | Self::Time
            | Self::Timestamp
            | Self::Year
            | Self::YearMonth
            | Self::Geography
            | Self::Geopoint
            | Self::Uuid
            | Self::Struct(_)
            | Self::Map(_)
            | Self::Json => false,
        }
    }

    /// Whether a value can contain other values, so that its size is a count of items.
    #[inline]
    pub fn is_container(&self) -> bool {
        match self {
            Self::List(_) | Self::Struct(_) | Self::Map(_) | Self::Json => true,
            Self::String
            | Self::Int8
            | Self::Int16
            | Self::Int32
            | Self::Int64
            | Self::Decimal
            | Self::Float32
            | Self::Float64
            | Self::Boolean
            | Self::Date
            | Self::Time
            | Self::Timestamp
            | Self::Year
            | Self::YearMonth
            | Self::Binary
            | Self::Geography
            | Self::Geopoint
            | Self::Uuid
            | Self::Any => false,
        }
    }

    /// Whether leading and trailing whitespace is part of a value, unless the column sets `trim`.
    #[inline]
    pub fn preserves_whitespace(&self) -> bool {
        self.is_free_text()
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for DataType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `NAMES` and `from_name` are the only lists of types that the compiler does not check.
    #[test]
    fn every_variant_has_a_name_that_parses() {
        // The derived deserializer lists the variants in its error message.
        let message = serde_json::from_value::<DataType>(json!("")).unwrap_err().to_string();
        let variant_names: Vec<_> = message.split('`').skip(3).step_by(2).collect();
        assert_eq!(DataType::iter_all().map(|data_type| data_type.name()).collect::<Vec<_>>(), variant_names);
        assert!(DataType::NAMES.iter().all(|name| DataType::from_name(name).is_some()));
    }

    #[test]
    fn from_options_reads_the_item_type() {
        for (options, expected) in [
            (json!({"type": "integer"}), Some(DataType::Int64)),
            (json!({"type": "list"}), Some(DataType::list_of(DataType::String))),
            (json!({"type": "list", "items": {"type": "date"}}), Some(DataType::list_of(DataType::Date))),
            (json!({"type": "varchar"}), None),
        ] {
            assert_eq!(DataType::from_options(options.as_object().unwrap()), expected, "{options}");
        }
    }
}
