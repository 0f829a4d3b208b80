//! The types of the output columns. They follow from the schema, so that the files of different batches can
//! be read as one table.

use std::sync::Arc;

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType as ArrowType, Field, TimeUnit};
use rowgate_core::schema::Column;
use rowgate_core::types::DataType;

use super::precision::{MAX_DECIMAL_DIGITS, RequiredPrecision};
use crate::output::format::OutputFormat;

/// The scale of a decimal column that declares neither a precision nor a scale.
const DEFAULT_SCALE: usize = 9;
/// A decimal of more than 38 digits prefers [`REDUCED_SCALE`] to a scale above this, which would leave too
/// few integer digits.
const MAX_PREFERRED_SCALE: usize = 30;
const REDUCED_SCALE: usize = 18;
/// The field that holds the extra members of a struct, whose names are not known in advance.
const OVERFLOW_FIELD: &str = "_extra_fields";

#[derive(Clone, Debug)]
pub enum OutputType {
    Scalar(ScalarType),
    /// If `has_overflow_field`, the last field holds the members that match no other, as a JSON object.
    Struct {
        fields: Vec<(String, Self)>,
        has_overflow_field: bool,
    },
    List(Box<Self>),
    /// The key type and the value type.
    Map(Box<[Self; 2]>),
}

#[derive(Clone, Debug)]
pub struct ScalarType {
    /// The type in the file, unless a value does not fit it.
    pub preferred: ArrowType,
    pub syntax: TextSyntax,
}

/// How a scalar's canonical text represents its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextSyntax {
    /// The only syntax of most types, and base64 for bytes.
    Standard,
    Hex,
    /// The text is JSON, so a nested string keeps its quotes.
    Json,
}

impl OutputType {
    pub const TEXT: Self = Self::from_scalar(ArrowType::Utf8, TextSyntax::Standard);

    pub(super) const fn from_scalar(preferred: ArrowType, syntax: TextSyntax) -> Self {
        Self::Scalar(ScalarType { preferred, syntax })
    }

    pub(super) fn from_column(column: &Column, format: OutputFormat) -> Self {
        let get_integer = |key| Some(column.options.get(key)?.as_u64()? as usize);
        let get_text = |key| column.options.get(key).and_then(|value| value.as_str());
        // Nanoseconds are used only for a value that needs them, because Spark cannot read them.
        let unit = match get_integer("precision") {
            Some(..=3) => TimeUnit::Millisecond,
            _ => TimeUnit::Microsecond,
        };
        let preferred = match column.data_type {
            DataType::Int8 => ArrowType::Int8,
            DataType::Int16 => ArrowType::Int16,
            DataType::Int32 | DataType::Year => ArrowType::Int32,
            DataType::Int64 => ArrowType::Int64,
            DataType::Float32 => ArrowType::Float32,
            DataType::Float64 => ArrowType::Float64,
            DataType::Decimal => select_decimal_type(get_integer("precision"), get_integer("scale")),
            DataType::Boolean => ArrowType::Boolean,
            DataType::Binary if get_text("encoding") == Some("hex") => {
                return Self::from_scalar(ArrowType::Binary, TextSyntax::Hex);
            }
            DataType::Binary => ArrowType::Binary,
            DataType::Date => ArrowType::Date32,
            DataType::Time if get_text("offset") == Some("required") => ArrowType::Utf8,
            DataType::Time => select_time_type(unit, format),
            DataType::Timestamp => {
                let is_instant = get_text("timezone").is_some()
                    || get_text("offset") == Some("required")
                    || get_text("format").is_some_and(|format| format.starts_with("epoch_"));
                ArrowType::Timestamp(unit, is_instant.then(|| "UTC".into()))
            }
            DataType::Struct(_) => return Self::from_struct(column, format),
            DataType::List(_) => return Self::List(Self::from_column(&column.members()[0], format).into()),
            DataType::Map(_) => {
                return Self::Map([Self::TEXT, Self::from_column(&column.members()[0], format)].into());
            }
            DataType::Json => return Self::from_scalar(ArrowType::Utf8, TextSyntax::Json),
            DataType::String
            | DataType::YearMonth
            | DataType::Geography
            | DataType::Geopoint
            | DataType::Uuid
            | DataType::Any => ArrowType::Utf8,
        };
        Self::from_scalar(preferred, TextSyntax::Standard)
    }

    fn from_struct(column: &Column, format: OutputFormat) -> Self {
        // Parquet has no struct without fields.
        let Some(nested) = column.nested.as_ref().filter(|nested| !nested.members.is_empty()) else {
            return Self::TEXT;
        };
        let mut fields: Vec<_> = nested
            .members
            .iter()
            .map(|field| (field.name.clone(), Self::from_column(field, format)))
            .collect();
        let has_overflow_field = nested.keeps_extra_fields();
        if has_overflow_field {
            let mut name = OVERFLOW_FIELD.to_owned();
            while fields.iter().any(|(field_name, _)| field_name.eq_ignore_ascii_case(&name)) {
                name.insert(0, '_');
            }
            fields.push((name, Self::TEXT));
        }
        Self::Struct { fields, has_overflow_field }
    }

    /// Iterates over a struct's fields, a list's item type, or a map's key and value types.
    pub(super) fn iter_children(&self) -> impl Iterator<Item = &Self> {
        let (fields, others): (&[(String, Self)], &[Self]) = match self {
            Self::Scalar(_) => (&[], &[]),
            Self::Struct { fields, .. } => (fields, &[]),
            Self::List(item_type) => (&[], std::slice::from_ref(item_type)),
            Self::Map(entry_types) => (&[], &entry_types[..]),
        };
        fields.iter().map(|(_, field_type)| field_type).chain(others)
    }

    pub fn count_scalars(&self) -> usize {
        self.iter_children().map(Self::count_scalars).sum::<usize>().max(1)
    }

    /// Returns the Arrow type. `precisions` yields what each scalar requires, in depth-first order.
    pub(super) fn select_type(&self, precisions: &mut dyn Iterator<Item = RequiredPrecision>) -> ArrowType {
        match self {
            Self::Scalar(scalar) => precisions.next().unwrap_or_default().select_type(&scalar.preferred),
            _ => self.create_container_type(self.iter_children().map(|child| child.select_type(precisions))),
        }
    }

    /// Returns the Arrow type of this container, with `child_types` in the order of [`Self::iter_children`].
    /// The names are those of the Parquet specification.
    pub(super) fn create_container_type(&self, child_types: impl Iterator<Item = ArrowType>) -> ArrowType {
        let names = match self {
            Self::Struct { fields, .. } => fields.iter().map(|(name, _)| name.as_str()).collect(),
            Self::Map(_) => vec!["key", "value"],
            Self::List(_) | Self::Scalar(_) => vec!["element"],
        };
        let mut fields: Vec<_> = names
            .into_iter()
            .zip(child_types)
            .map(|(name, child_type)| Field::new(name, child_type, true))
            .collect();
        match self {
            Self::Struct { .. } => ArrowType::Struct(fields.into()),
            Self::Map(_) => {
                fields[0].set_nullable(false);
                ArrowType::Map(Arc::new(Field::new_struct("key_value", fields, false)), false)
            }
            Self::List(_) | Self::Scalar(_) => ArrowType::List(Arc::new(fields.remove(0))),
        }
    }
}

pub(super) fn select_decimal_type(precision: Option<usize>, scale: Option<usize>) -> ArrowType {
    let scale = scale.unwrap_or(if precision.is_some() { 0 } else { DEFAULT_SCALE });
    match precision {
        Some(precision @ ..=MAX_DECIMAL_DIGITS) => ArrowType::Decimal128(precision as u8, scale as i8),
        _ if scale <= MAX_PREFERRED_SCALE => ArrowType::Decimal128(DECIMAL128_MAX_PRECISION, scale as i8),
        _ => ArrowType::Decimal128(DECIMAL128_MAX_PRECISION, REDUCED_SCALE as i8),
    }
}

/// Spark cannot open a Parquet file that has a time column.
pub(super) fn select_time_type(unit: TimeUnit, format: OutputFormat) -> ArrowType {
    match unit {
        _ if format == OutputFormat::Parquet => ArrowType::Utf8,
        TimeUnit::Second | TimeUnit::Millisecond => ArrowType::Time32(unit),
        TimeUnit::Microsecond | TimeUnit::Nanosecond => ArrowType::Time64(unit),
    }
}
