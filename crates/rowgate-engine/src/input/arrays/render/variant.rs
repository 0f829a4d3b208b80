//! VARIANT values, binary or shredded into typed columns, as the cells that the same JSON would give.

use arrow_array::cast::AsArray;
use arrow_array::{Array, StructArray};
use arrow_schema::{DataType as ArrowType, TimeUnit};
use rowgate_core::cell::CellKind;
use rowgate_core::error::Error;

use super::{convert_to_json, push_json_string};
use crate::input::arrays::error::ArrayError;
use crate::input::arrays::leaf::{LeafType, decode_big_endian, push_float};
use crate::input::arrays::text_limit::TextLimit;
use crate::input::arrays::timestamp::TimestampFormat;
use crate::input::arrays::type_tree::TypeTree;
use crate::input::arrays::values::{get_bytes, get_item_range, resolve_indirect_value};

const MAX_DEPTH: usize = 128;

fn invalid_variant_error() -> Error {
    ArrayError::InvalidVariant.into()
}

/// Appends the value at `index` of a VARIANT `group`, whose fields have `type_trees`.
pub fn push_variant(
    type_trees: &[TypeTree],
    group: &StructArray,
    index: usize,
    limit: &mut TextLimit,
    output: &mut Vec<u8>,
) -> Result<CellKind, Error> {
    let metadata = get_binary(group, "metadata", index).ok_or_else(invalid_variant_error)?;
    Ok(Renderer { metadata, limit, output }
        .push_group(type_trees, group, index)?
        .unwrap_or(CellKind::Missing))
}

fn get_binary<'a>(group: &'a StructArray, name: &str, index: usize) -> Option<&'a [u8]> {
    let array = group.column_by_name(name)?.as_ref();
    let is_encoded = matches!(array.data_type(), ArrowType::Dictionary(..) | ArrowType::RunEndEncoded(..));
    let (array, index) = if is_encoded && array.is_valid(index) {
        resolve_indirect_value(array, index)
    } else {
        (array, index)
    };
    array.is_valid(index).then(|| get_bytes(array, index))?
}

/// Element `index` of an array of little-endian integers of `width` bytes.
fn read_unsigned(bytes: &[u8], width: usize, index: usize) -> Option<usize> {
    let bytes = bytes.get(index.checked_mul(width)?..)?.get(..width)?;
    Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

/// The header of a binary object or array.
struct Container<'a> {
    length: usize,
    id_width: usize,
    offset_width: usize,
    ids: &'a [u8],
    offsets: &'a [u8],
    values: &'a [u8],
}

impl<'a> Container<'a> {
    fn parse(value: &'a [u8]) -> Option<Self> {
        let (&header, mut rest) = value.split_first()?;
        let (is_object, flags) = (header & 3 == 2, usize::from(header >> 2));
        let is_large = flags >> if is_object { 4 } else { 2 } & 1 == 1;
        let (id_width, offset_width) = (if is_object { (flags >> 2 & 3) + 1 } else { 0 }, (flags & 3) + 1);
        let length_width = if is_large { 4 } else { 1 };
        let length = read_unsigned(rest.split_off(..length_width)?, length_width, 0)?;
        let ids = rest.split_off(..length * id_width)?;
        let offsets = rest.split_off(..(length + 1) * offset_width)?;
        Some(Self { length, id_width, offset_width, ids, offsets, values: rest })
    }

    fn get_value(&self, index: usize) -> Option<&'a [u8]> {
        self.values.get(read_unsigned(self.offsets, self.offset_width, index)?..)
    }

    /// Looks up the key of member `index` in the `metadata` dictionary.
    fn get_key<'m>(&self, index: usize, metadata: &'m [u8]) -> Option<&'m [u8]> {
        let id = read_unsigned(self.ids, self.id_width, index)?;
        let (&header, integers) = metadata.split_first().filter(|&(header, _)| header & 15 == 1)?;
        let width = usize::from(header >> 6) + 1;
        let key_count = read_unsigned(integers, width, 0).filter(|&count| id < count)?;
        let range = read_unsigned(integers, width, id + 1)?..read_unsigned(integers, width, id + 2)?;
        integers.get((key_count + 2) * width..)?.get(range)
    }
}

struct Renderer<'a> {
    metadata: &'a [u8],
    limit: &'a mut TextLimit,
    output: &'a mut Vec<u8>,
}

impl Renderer<'_> {
    /// Appends a group of `value` and `typed_value`. Returns `None` if both are null: the member is absent.
    fn push_group(
        &mut self,
        type_trees: &[TypeTree],
        group: &StructArray,
        index: usize,
    ) -> Result<Option<CellKind>, Error> {
        let binary = get_binary(group, "value", index);
        let typed = group
            .fields()
            .find("typed_value")
            .map(|(position, _)| (&type_trees[position], group.column(position)));
        let Some((type_tree, typed)) = typed.filter(|(_, typed)| typed.is_valid(index)) else {
            return binary.map(|value| self.push_binary(value, 0)).transpose();
        };
        match (type_tree, typed.data_type()) {
            (TypeTree::Nested(members), ArrowType::Struct(fields)) => {
                self.output.push(b'{');
                for ((field, member), type_tree) in
                    fields.iter().zip(typed.as_struct().columns()).zip(members)
                {
                    let start = self.output.len();
                    self.push_key(field.name().as_bytes());
                    if !self.push_element(type_tree, member, index)? {
                        self.output.truncate(start);
                    }
                }
                // The members that were not shredded.
                if let Some(value) = binary {
                    self.push_binary_elements(value, true, 0)?;
                }
                Ok(Some(self.close_container(b'}')))
            }
            (
                TypeTree::Nested(element),
                ArrowType::List(_)
                | ArrowType::LargeList(_)
                | ArrowType::ListView(_)
                | ArrowType::LargeListView(_),
            ) => {
                self.output.push(b'[');
                let (elements, range) = get_item_range(typed, index);
                for index in range {
                    if !self.push_element(&element[0], elements, index)? {
                        self.output.extend_from_slice(b"null,");
                    }
                }
                Ok(Some(self.close_container(b']')))
            }
            _ => {
                let kind = type_tree.push_value(typed, index, self.limit, self.output)?;
                Ok(Some(if kind == CellKind::Text { CellKind::JsonString } else { kind }))
            }
        }
    }

    /// Appends a shredded member or element and a comma. Returns whether it is present.
    fn push_element(&mut self, type_tree: &TypeTree, array: &dyn Array, index: usize) -> Result<bool, Error> {
        let (TypeTree::Nested(type_trees), Some(group)) = (type_tree, array.as_struct_opt()) else {
            return Err(invalid_variant_error());
        };
        let start = self.output.len();
        let kind = if group.is_valid(index) { self.push_group(type_trees, group, index)? } else { None };
        kind.map_or(Ok(false), |kind| self.end_element(kind, start).map(|()| true))
    }

    fn push_key(&mut self, key: &[u8]) {
        push_json_string(key, self.output);
        self.output.push(b':');
    }

    fn end_element(&mut self, kind: CellKind, start: usize) -> Result<(), Error> {
        convert_to_json(kind, start, self.output);
        self.output.push(b',');
        self.limit.check_length(self.output)
    }

    fn close_container(&mut self, bracket: u8) -> CellKind {
        self.output.pop_if(|last| *last == b',');
        self.output.push(bracket);
        CellKind::JsonContainer
    }

    fn push_binary(&mut self, value: &[u8], depth: usize) -> Result<CellKind, Error> {
        let (&header, data) = value.split_first().ok_or_else(invalid_variant_error)?;
        let kind = match header & 3 {
            0 => push_primitive(header >> 2, data, self.output),
            1 => data.get(..usize::from(header >> 2)).map(|text| push_string(text, self.output)),
            basic_type => {
                let is_object = basic_type == 2;
                self.output.push(if is_object { b'{' } else { b'[' });
                self.push_binary_elements(value, is_object, depth)?;
                Some(self.close_container(if is_object { b'}' } else { b']' }))
            }
        };
        kind.ok_or_else(invalid_variant_error)
    }

    fn push_binary_elements(&mut self, value: &[u8], is_object: bool, depth: usize) -> Result<(), Error> {
        if depth >= MAX_DEPTH {
            return Err(ArrayError::VariantTooDeep { max_depth: MAX_DEPTH }.into());
        }
        let container = Container::parse(value).filter(|_| value[0] & 3 == if is_object { 2 } else { 3 });
        let container = container.ok_or_else(invalid_variant_error)?;
        for index in 0..container.length {
            if is_object {
                self.push_key(container.get_key(index, self.metadata).ok_or_else(invalid_variant_error)?);
                self.limit.check_length(self.output)?;
            }
            let start = self.output.len();
            let kind =
                self.push_binary(container.get_value(index).ok_or_else(invalid_variant_error)?, depth + 1)?;
            self.end_element(kind, start)?;
        }
        Ok(())
    }
}

fn push_string(text: &[u8], output: &mut Vec<u8>) -> CellKind {
    output.extend_from_slice(text);
    CellKind::JsonString
}

/// `type_id` is the primitive type's number in the VARIANT encoding specification.
fn push_primitive(type_id: u8, data: &[u8], output: &mut Vec<u8>) -> Option<CellKind> {
    let reverse_bytes = |bytes: &[u8]| bytes.iter().rev().copied().collect::<Vec<_>>();
    let read_signed = |width: usize| Some(decode_big_endian(&reverse_bytes(data.get(..width)?)) as i64);
    let read_bytes = || data.get(4..)?.get(..read_unsigned(data, 4, 0)?);
    let push_timestamp = |unit, is_utc, output: &mut Vec<u8>| {
        let format = TimestampFormat { is_utc, ..TimestampFormat::default() };
        Some(LeafType::Timestamp { unit, format }.push_int64(read_signed(8)?, output))
    };
    let kind = match type_id {
        0 => CellKind::Missing,
        1 | 2 => {
            output.extend_from_slice(if type_id == 1 { b"true" } else { b"false" });
            CellKind::Bool
        }
        3..=6 => LeafType::Physical.push_int64(read_signed(1 << (type_id - 3))?, output),
        7 => push_float(f64::from_le_bytes(*data.first_chunk()?), f64::MANTISSA_DIGITS, output),
        8..=10 => {
            let (&scale, digits) = data.split_first()?;
            LeafType::Decimal { scale: scale.into() }
                .push_bytes(&reverse_bytes(digits.get(..4 << (type_id - 8))?), output)
        }
        11 => LeafType::Date.push_int64(read_signed(4)?, output),
        12 | 13 => push_timestamp(TimeUnit::Microsecond, type_id == 12, output)?,
        14 => push_float(f32::from_le_bytes(*data.first_chunk()?), f32::MANTISSA_DIGITS, output),
        15 => LeafType::Base64.push_bytes(read_bytes()?, output),
        16 => push_string(read_bytes()?, output),
        17 => LeafType::Time(TimeUnit::Microsecond).push_int64(read_signed(8)?, output),
        18 | 19 => push_timestamp(TimeUnit::Nanosecond, type_id == 18, output)?,
        20 => LeafType::Uuid.push_bytes(data.get(..16)?, output),
        _ => return None,
    };
    Some(if kind == CellKind::Text { CellKind::JsonString } else { kind })
}
