//! The Arrow types and the leaf types that correspond to Avro types.

use std::sync::Arc;

use arrow_schema::{DataType as ArrowType, Field, TimeUnit};
use rowgate_core::avro::{AvroSchema, AvroType};
use rowgate_core::schema::Column;

use crate::input::arrays::{LeafType, MAX_DEPTH, TimestampFormat};

fn get_time_unit(scale: usize) -> TimeUnit {
    match scale {
        3 => TimeUnit::Millisecond,
        6 => TimeUnit::Microsecond,
        _ => TimeUnit::Nanosecond,
    }
}

/// Returns how a stored value of `value_type` is rendered. `schema_column` is the column that reads it.
#[inline]
pub fn select_leaf_type(value_type: &AvroType, schema_column: Option<&Column>) -> LeafType {
    match *value_type {
        AvroType::Boolean | AvroType::Int | AvroType::Long | AvroType::Float | AvroType::Double => {
            LeafType::Physical
        }
        AvroType::String | AvroType::Enum(_) | AvroType::Uuid { is_fixed: false } => LeafType::Text,
        AvroType::Uuid { is_fixed: true } => LeafType::Uuid,
        AvroType::Bytes(_) => LeafType::for_unannotated_bytes(schema_column),
        AvroType::Decimal { scale, .. } => LeafType::Decimal { scale: scale as i32 },
        AvroType::Date => LeafType::Date,
        AvroType::Time { scale } => LeafType::Time(get_time_unit(scale)),
        AvroType::Timestamp { scale, is_instant } => LeafType::Timestamp {
            unit: get_time_unit(scale),
            format: if is_instant {
                TimestampFormat::for_instants(None, schema_column)
            } else {
                TimestampFormat::default()
            },
        },
        AvroType::Duration => LeafType::Interval,
        AvroType::Null
        | AvroType::BigDecimal
        | AvroType::Record(_)
        | AvroType::Array(_)
        | AvroType::Map(_)
        | AvroType::Union(_) => LeafType::Rendered,
    }
}

/// Converts Avro types to the Arrow types with which kept extra columns are written.
pub struct TypeConverter<'a> {
    pub schema: &'a AvroSchema,
    /// The number of nested fields that may still be created. A named record can occur exponentially often.
    pub remaining_fields: usize,
}

impl TypeConverter<'_> {
    /// A recursive or oversized type becomes text.
    pub fn convert_column_type(&mut self, declared_type: &AvroType) -> ArrowType {
        self.convert_type(declared_type, &mut Vec::new()).unwrap_or(ArrowType::Utf8)
    }

    /// `ancestors` has the types that contain `declared_type`, with the index of each record.
    fn convert_type(
        &mut self,
        declared_type: &AvroType,
        ancestors: &mut Vec<Option<usize>>,
    ) -> Option<ArrowType> {
        let Some(value_type) = declared_type.get_value_type() else { return Some(ArrowType::Utf8) };
        let record_index = if let AvroType::Record(index) = *value_type { Some(index) } else { None };
        // A map has two levels.
        if 2 * ancestors.len() >= MAX_DEPTH || (record_index.is_some() && ancestors.contains(&record_index)) {
            return None;
        }
        let schema = self.schema;
        let mut convert_field = |name: &str, field_type: &AvroType| {
            self.remaining_fields = self.remaining_fields.checked_sub(1 + name.len() / 256)?;
            ancestors.push(record_index);
            let arrow_type = self.convert_type(field_type, ancestors)?;
            ancestors.pop();
            Some(Field::new(name, arrow_type, true))
        };
        Some(match *value_type {
            AvroType::Boolean => ArrowType::Boolean,
            AvroType::Int => ArrowType::Int32,
            AvroType::Long => ArrowType::Int64,
            AvroType::Float => ArrowType::Float32,
            AvroType::Double => ArrowType::Float64,
            AvroType::Bytes(_) => ArrowType::Binary,
            AvroType::Decimal { precision: precision @ ..=76, scale, .. } => {
                ArrowType::Decimal256(precision as u8, scale as i8)
            }
            AvroType::BigDecimal => ArrowType::Decimal128(38, 9),
            AvroType::Date => ArrowType::Date32,
            AvroType::Time { scale: 3 } => ArrowType::Time32(TimeUnit::Millisecond),
            AvroType::Time { .. } => ArrowType::Time64(TimeUnit::Microsecond),
            AvroType::Timestamp { scale, is_instant } => {
                ArrowType::Timestamp(get_time_unit(scale), is_instant.then(|| "UTC".into()))
            }
            AvroType::Record(index) => {
                let fields = schema.records[index].fields.iter();
                ArrowType::Struct(
                    fields
                        .map(|field| convert_field(&field.name, &field.field_type))
                        .collect::<Option<_>>()?,
                )
            }
            AvroType::Array(ref item_type) => ArrowType::List(Arc::new(convert_field("item", item_type)?)),
            AvroType::Map(ref value_type) => {
                let entry =
                    vec![convert_field("key", &AvroType::String)?, convert_field("value", value_type)?];
                ArrowType::Map(Arc::new(Field::new_struct("entries", entry, false)), false)
            }
            AvroType::Null
            | AvroType::String
            | AvroType::Enum(_)
            | AvroType::Uuid { .. }
            | AvroType::Decimal { .. }
            | AvroType::Duration
            | AvroType::Union(_) => ArrowType::Utf8,
        })
    }
}
