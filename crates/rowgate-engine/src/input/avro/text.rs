//! Renders an Avro value as cell text. A nested value becomes JSON.

use rowgate_core::avro::{AvroSchema, AvroType};
use rowgate_core::cell::CellKind;
use rowgate_core::error::Error;
use rowgate_core::schema::Column;

use super::cursor::Cursor;
use super::error::AvroError;
use super::fields::select_leaf_type;
use crate::context::Reservation;
use crate::input::arrays::{LeafType, convert_to_json, push_bool, push_float, push_json_string};
use crate::input::error::InputError;

/// Only a recursive record can reach this depth.
const MAX_VALUE_DEPTH: usize = 128;
/// The text doubles as it grows, and its column gets a copy that does too.
const TEXT_COPIES: usize = 4;

pub struct TextRenderer<'a> {
    pub schema: &'a AvroSchema,
    /// The one-based number of the current row.
    pub row: u64,
    /// The size of the current row's values in the columns before this one.
    pub row_bytes: usize,
    pub max_row_bytes: usize,
    pub text: Vec<u8>,
    /// Covers `text`. A list of nulls has text but no stored bytes.
    pub memory: &'a mut Reservation,
}

impl TextRenderer<'_> {
    /// Appends the next value, which has `value_type`, to `self.text`. Returns the kind of its cell.
    /// `column` is the schema column or member that reads it.
    pub fn push_value(
        &mut self,
        cursor: &mut Cursor<'_>,
        value_type: &AvroType,
        column: Option<&Column>,
        depth: usize,
    ) -> Result<CellKind, Error> {
        let (row, schema) = (self.row, self.schema);
        let create_error = || AvroError::CorruptRow { row };
        if depth > MAX_VALUE_DEPTH {
            return Err(AvroError::TooDeep { row, max_depth: MAX_VALUE_DEPTH }.into());
        }
        let is_array = matches!(value_type, AvroType::Array(_));
        match value_type {
            AvroType::Record(index) => {
                self.text.push(b'{');
                for (position, field) in schema.records[*index].fields.iter().enumerate() {
                    let member = column.and_then(|column| find_field(column, &field.name, position));
                    self.push_member(cursor, Some(field.name.as_bytes()), &field.field_type, member, depth)?;
                }
            }
            AvroType::Array(member_type) | AvroType::Map(member_type) => {
                self.text.push(if is_array { b'[' } else { b'{' });
                while let member_count @ 1.. = cursor.read_item_count().ok_or_else(create_error)? {
                    for _ in 0..member_count {
                        let key = if is_array {
                            None
                        } else {
                            Some(cursor.read_bytes(None).ok_or_else(create_error)?)
                        };
                        self.push_member(
                            cursor,
                            key,
                            member_type,
                            column.and_then(|column| column.members().first()),
                            depth,
                        )?;
                    }
                }
            }
            _ => return Ok(push_scalar(cursor, value_type, column, &mut self.text).ok_or_else(create_error)?),
        }
        self.text.pop_if(|last| *last == b',');
        self.text.push(if is_array { b']' } else { b'}' });
        Ok(CellKind::JsonContainer)
    }

    /// Appends `key`, the JSON of the next value, and a comma.
    fn push_member(
        &mut self,
        cursor: &mut Cursor<'_>,
        key: Option<&[u8]>,
        declared_type: &AvroType,
        column: Option<&Column>,
        depth: usize,
    ) -> Result<(), Error> {
        if let Some(key) = key {
            push_json_string(key, &mut self.text);
            self.text.push(b':');
        }
        self.check_length(self.text.len())?;
        let start = self.text.len();
        let value_type = cursor.read_branch(declared_type).ok_or(AvroError::CorruptRow { row: self.row })?;
        let kind = self.push_value(cursor, value_type, column, depth + 1)?;
        convert_to_json(kind, start, &mut self.text);
        self.text.push(b',');
        Ok(())
    }

    /// Checks that the current row may have a value of `value_bytes`, and reserves the memory for it.
    #[inline]
    pub fn check_length(&mut self, value_bytes: usize) -> Result<(), Error> {
        let row_bytes = self.row_bytes + value_bytes;
        if row_bytes > self.max_row_bytes {
            return Err(InputError::RowTooLong { line: self.row, max_bytes: self.max_row_bytes }.into());
        }
        if TEXT_COPIES * row_bytes > self.memory.size() {
            self.memory.check_interrupted()?;
            self.memory.try_resize(TEXT_COPIES * row_bytes / 4 * 5)?;
        }
        Ok(())
    }
}

/// Returns the member of `column` that reads the field `name`, which is usually at `position`.
fn find_field<'c>(column: &'c Column, name: &str, position: usize) -> Option<&'c Column> {
    let nested = column.nested.as_ref()?;
    let predicted = nested.members.get(position).filter(|member| member.name == name);
    predicted.or_else(|| nested.members.get(nested.names.find_column(name)?))
}

fn push_scalar(
    cursor: &mut Cursor<'_>,
    value_type: &AvroType,
    column: Option<&Column>,
    text: &mut Vec<u8>,
) -> Option<CellKind> {
    let leaf = select_leaf_type(value_type, column);
    Some(match value_type {
        AvroType::Null => CellKind::Missing,
        AvroType::Boolean => push_bool(cursor.read_bool()?, text),
        AvroType::Int | AvroType::Date => leaf.push_int32(cursor.read_int()?, text),
        AvroType::Long | AvroType::Time { .. } | AvroType::Timestamp { .. } => {
            leaf.push_int64(cursor.read_long()?, text)
        }
        AvroType::Float => push_float(f32::from_le_bytes(cursor.read_array()?), f32::MANTISSA_DIGITS, text),
        AvroType::Double => push_float(f64::from_le_bytes(cursor.read_array()?), f64::MANTISSA_DIGITS, text),
        AvroType::BigDecimal => {
            let mut parts = Cursor(cursor.read_bytes(None)?);
            let unscaled = parts.read_bytes(None).filter(|bytes| !bytes.is_empty())?;
            LeafType::Decimal { scale: parts.read_int()? }.push_bytes(unscaled, text)
        }
        _ => leaf.push_bytes(cursor.read_byte_string(value_type)?, text),
    })
}
