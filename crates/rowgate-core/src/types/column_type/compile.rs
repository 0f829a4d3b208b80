//! Compiles a [`DataType`] and the options of a column into a [`ColumnType`].

use serde_json::{Map, Value as Json};

use super::{ColumnType, TypeValidator};
use crate::cell::CellKind;
use crate::types::binary::{self, BinaryValidator};
use crate::types::boolean::{self, BooleanValidator};
use crate::types::container::{self, ContainerValidator};
use crate::types::data_type::DataType;
use crate::types::geography::{self, GeographyValidator};
use crate::types::geopoint::{self, GeopointValidator};
use crate::types::json::{self, JsonValidator};
use crate::types::number::{self, NumberValidator, NumericType};
use crate::types::options::OptionErrors;
use crate::types::pattern::PatternCompiler;
use crate::types::period::{self, PeriodValidator};
use crate::types::string::{self, StringValidator};
use crate::types::temporal::{self, TemporalType, TemporalValidator};
use crate::types::uuid::{self, UuidValidator};

impl DataType {
    /// Returns the keys that a column of this type accepts, besides `enum` and the keys of every column.
    pub fn get_option_names(&self) -> &'static [&'static str] {
        match self {
            Self::String => string::OPTION_NAMES,
            Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => number::INTEGER_OPTION_NAMES,
            Self::Decimal => number::DECIMAL_OPTION_NAMES,
            Self::Float32 | Self::Float64 => number::FLOAT_OPTION_NAMES,
            Self::Boolean => boolean::OPTION_NAMES,
            Self::Date => temporal::DATE_OPTION_NAMES,
            Self::Time | Self::Timestamp => temporal::TIME_OPTION_NAMES,
            Self::Year | Self::YearMonth => period::OPTION_NAMES,
            Self::Binary => binary::OPTION_NAMES,
            Self::Geography => geography::OPTION_NAMES,
            Self::Geopoint => geopoint::OPTION_NAMES,
            Self::Uuid => uuid::OPTION_NAMES,
            Self::List(_) => container::LIST_OPTION_NAMES,
            Self::Struct(_) => container::STRUCT_OPTION_NAMES,
            Self::Map(_) => container::MAP_OPTION_NAMES,
            Self::Json | Self::Any => json::OPTION_NAMES,
        }
    }
}

impl ColumnType {
    /// Compiles `data_type` with the keys of a column. Keys that are not options of the type are ignored.
    /// The member types in `options` take precedence over those of `data_type`.
    ///
    /// # Errors
    ///
    /// Returns every invalid option, as its key and a message.
    pub fn from_options(data_type: &DataType, options: &Map<String, Json>) -> Result<Self, OptionErrors> {
        Self::from_options_with(data_type, options, &mut PatternCompiler::default())
    }

    /// Like [`Self::from_options`], with the compiler that the patterns of one schema share.
    ///
    /// # Errors
    ///
    /// Returns every invalid option, as its key and a message.
    pub fn from_options_with(
        data_type: &DataType,
        options: &Map<String, Json>,
        patterns: &mut PatternCompiler,
    ) -> Result<Self, OptionErrors> {
        let data_type = data_type.clone().with_member_types(options);
        let validator = TypeValidator::new(&data_type, options, patterns)?;
        Ok(Self { data_type, json_kinds: validator.get_json_kinds(), validator })
    }
}

impl TypeValidator {
    fn new(
        data_type: &DataType,
        options: &Map<String, Json>,
        patterns: &mut PatternCompiler,
    ) -> Result<Self, OptionErrors> {
        let compile_number =
            |numeric_type| NumberValidator::new(numeric_type, options).map(Box::new).map(Self::Number);
        let compile_temporal =
            |temporal_type| TemporalValidator::new(temporal_type, options).map(Box::new).map(Self::Temporal);
        Ok(match data_type {
            DataType::String => Self::String(StringValidator::new(options, patterns)?.into()),
            DataType::Int8 => compile_number(NumericType::Integer { bits: 8 })?,
            DataType::Int16 => compile_number(NumericType::Integer { bits: 16 })?,
            DataType::Int32 => compile_number(NumericType::Integer { bits: 32 })?,
            DataType::Int64 => compile_number(NumericType::Integer { bits: 64 })?,
            DataType::Decimal => compile_number(NumericType::DEFAULT_DECIMAL)?,
            DataType::Float32 => compile_number(NumericType::Float32)?,
            DataType::Float64 => compile_number(NumericType::Float64)?,
            DataType::Boolean => Self::Boolean(BooleanValidator::new(options)?.into()),
            DataType::Date => compile_temporal(TemporalType::Date)?,
            DataType::Time => compile_temporal(TemporalType::Time)?,
            DataType::Timestamp => compile_temporal(TemporalType::Timestamp)?,
            DataType::Year | DataType::YearMonth => {
                Self::Period(PeriodValidator::new(data_type, options)?.into())
            }
            DataType::Binary => Self::Binary(BinaryValidator::new(options)?.into()),
            DataType::Geography => Self::Geography(GeographyValidator::new(options)?.into()),
            DataType::Geopoint => Self::Geopoint(GeopointValidator::new(options)?.into()),
            DataType::Uuid => Self::Uuid(UuidValidator::new(options)?.into()),
            DataType::List(_) | DataType::Struct(_) | DataType::Map(_) => {
                Self::Container(ContainerValidator::new(data_type, options)?.into())
            }
            DataType::Json | DataType::Any => Self::Json(JsonValidator::new(data_type, options)?.into()),
        })
    }

    /// Returns the JSON kinds that `strict_json` allows.
    fn get_json_kinds(&self) -> &'static [CellKind] {
        use CellKind::{Bool, JsonContainer, JsonString, NonFinite, Number};
        match self {
            Self::Number(_) => &[Number, NonFinite],
            Self::Boolean(_) => &[Bool],
            Self::Temporal(validator) if validator.has_numeric_format() => &[JsonString, Number],
            Self::Period(validator) if !validator.has_month => &[JsonString, Number],
            Self::Json(validator) if validator.accepts_strings() => {
                &[JsonString, Number, Bool, JsonContainer, NonFinite]
            }
            Self::Json(_) => &[Number, Bool, JsonContainer],
            Self::Geography(_) | Self::Geopoint(_) => &[JsonString, JsonContainer],
            Self::Container(_) => &[JsonContainer],
            Self::String(_) | Self::Temporal(_) | Self::Uuid(_) | Self::Binary(_) | Self::Period(_) => {
                &[JsonString]
            }
        }
    }
}
