//! Collects the values of one field as an array.

use arrow_array::ArrayRef;
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Float32Builder, Float64Builder, Int32Builder, Int64Builder,
    LargeBinaryBuilder,
};
use rowgate_core::avro::AvroType;
use rowgate_core::error::Error;
use rowgate_core::schema::Column;

use super::cursor::Cursor;
use super::error::AvroError;
use super::text::TextRenderer;
use crate::input::arrays::push_cell_kind;

/// What a value adds to a row's size, apart from its bytes.
const SLOT_BYTES: usize = 8;

pub enum ColumnBuilder {
    Boolean(BooleanBuilder),
    Int32(Int32Builder),
    Int64(Int64Builder),
    Float32(Float32Builder),
    Float64(Float64Builder),
    /// Strings are not checked here, so that one invalid string rejects only its row.
    Bytes(LargeBinaryBuilder),
    /// The values of `LeafType::Rendered`.
    Rendered(LargeBinaryBuilder),
}

impl ColumnBuilder {
    pub fn new(declared_type: &AvroType, capacity: usize) -> Self {
        match declared_type.get_value_type().unwrap_or(&AvroType::Null) {
            AvroType::Boolean => Self::Boolean(BooleanBuilder::with_capacity(capacity)),
            AvroType::Int | AvroType::Date => Self::Int32(Int32Builder::with_capacity(capacity)),
            AvroType::Long | AvroType::Time { .. } | AvroType::Timestamp { .. } => {
                Self::Int64(Int64Builder::with_capacity(capacity))
            }
            AvroType::Float => Self::Float32(Float32Builder::with_capacity(capacity)),
            AvroType::Double => Self::Float64(Float64Builder::with_capacity(capacity)),
            AvroType::String
            | AvroType::Bytes(_)
            | AvroType::Enum(_)
            | AvroType::Decimal { .. }
            | AvroType::Uuid { .. }
            | AvroType::Duration => Self::Bytes(LargeBinaryBuilder::with_capacity(capacity, 0)),
            AvroType::Null
            | AvroType::BigDecimal
            | AvroType::Record(_)
            | AvroType::Array(_)
            | AvroType::Map(_)
            | AvroType::Union(_) => Self::Rendered(LargeBinaryBuilder::with_capacity(capacity, 0)),
        }
    }

    /// Appends the next value, and adds its size to `renderer.row_bytes`.
    #[inline]
    pub fn push_value(
        &mut self,
        cursor: &mut Cursor<'_>,
        declared_type: &AvroType,
        column: Option<&Column>,
        renderer: &mut TextRenderer<'_>,
    ) -> Result<(), Error> {
        let row = renderer.row;
        let create_error = || AvroError::CorruptRow { row };
        let value_type = cursor.read_branch(declared_type).ok_or_else(create_error)?;
        let is_present = !matches!(value_type, AvroType::Null);
        macro_rules! read_if_present {
            ($value:expr) => {
                if is_present { Some($value.ok_or_else(create_error)?) } else { None }
            };
        }
        renderer.row_bytes += SLOT_BYTES;
        match self {
            Self::Boolean(values) => values.append_option(read_if_present!(cursor.read_bool())),
            Self::Int32(values) => values.append_option(read_if_present!(cursor.read_int())),
            Self::Int64(values) => values.append_option(read_if_present!(cursor.read_long())),
            Self::Float32(values) => {
                values.append_option(read_if_present!(cursor.read_array().map(f32::from_le_bytes)))
            }
            Self::Float64(values) => {
                values.append_option(read_if_present!(cursor.read_array().map(f64::from_le_bytes)))
            }
            Self::Bytes(values) | Self::Rendered(values) if !is_present => values.append_null(),
            Self::Bytes(values) => {
                let bytes = cursor.read_byte_string(value_type).ok_or_else(create_error)?;
                renderer.check_length(bytes.len())?;
                renderer.row_bytes += bytes.len();
                values.append_value(bytes);
            }
            Self::Rendered(values) => {
                renderer.text.clear();
                let kind = renderer.push_value(cursor, value_type, column, 0)?;
                renderer.check_length(renderer.text.len())?;
                renderer.row_bytes += renderer.text.len();
                push_cell_kind(kind, &mut renderer.text);
                values.append_value(&renderer.text);
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> ArrayRef {
        let builder: &mut dyn ArrayBuilder = match &mut self {
            Self::Boolean(values) => values,
            Self::Int32(values) => values,
            Self::Int64(values) => values,
            Self::Float32(values) => values,
            Self::Float64(values) => values,
            Self::Bytes(values) | Self::Rendered(values) => values,
        };
        builder.finish()
    }
}
