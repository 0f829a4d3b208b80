//! Rendering decoded arrays as cell text. Nested values become JSON.

mod variant;

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType as ArrowType;
use rowgate_core::cell::CellKind;
use rowgate_core::error::Error;

use self::variant::push_variant;
use super::leaf::{LeafType, push_bool, push_float};
use super::text_limit::TextLimit;
use super::type_tree::TypeTree;
use super::values::{FixedValues, get_bytes, get_item_range, resolve_indirect_value};

impl LeafType {
    /// Appends the values of `array` in `range`, and calls `on_value` with the end offset and the kind of each.
    /// `array` must be neither nested nor encoded.
    pub(super) fn push_values(
        &self,
        array: &dyn Array,
        range: Range<usize>,
        output: &mut Vec<u8>,
        mut on_value: impl FnMut(usize, CellKind),
    ) {
        let nulls = array.nulls();
        // A macro, so that each layout gets a specialized loop.
        macro_rules! push_each {
            (|$index:ident| $push:expr) => {
                for $index in range {
                    let is_null = nulls.is_some_and(|nulls| nulls.is_null($index));
                    let kind = if is_null { CellKind::Missing } else { $push };
                    on_value(output.len(), kind);
                }
            };
        }
        match FixedValues::from_array(array) {
            Some(FixedValues::Bool(values)) => push_each!(|index| push_bool(values.value(index), output)),
            Some(FixedValues::Int8(values)) => {
                push_each!(|index| self.push_narrow(values[index].into(), output))
            }
            Some(FixedValues::UInt8(values)) => {
                push_each!(|index| self.push_narrow(values[index].into(), output))
            }
            Some(FixedValues::Int16(values)) => {
                push_each!(|index| self.push_narrow(values[index].into(), output))
            }
            Some(FixedValues::UInt16(values)) => {
                push_each!(|index| self.push_narrow(values[index].into(), output))
            }
            Some(FixedValues::Int32(values)) => push_each!(|index| self.push_int32(values[index], output)),
            Some(FixedValues::Int64(values)) => push_each!(|index| self.push_int64(values[index], output)),
            Some(FixedValues::Int128(values)) => push_each!(|index| self.push_int128(values[index], output)),
            Some(FixedValues::Float32(values)) => {
                push_each!(|index| push_float(values[index], f32::MANTISSA_DIGITS, output));
            }
            Some(FixedValues::Float64(values)) => {
                push_each!(|index| push_float(values[index], f64::MANTISSA_DIGITS, output));
            }
            Some(FixedValues::Bytes { bytes, width }) => {
                push_each!(|index| self.push_bytes(&bytes[index * width..][..width], output));
            }
            // Only the null type has no bytes.
            None => push_each!(|index| {
                get_bytes(array, index).map_or(CellKind::Missing, |bytes| self.push_bytes(bytes, output))
            }),
        }
    }

    /// Appends an integer of up to 16 bits. It is not inlined, because such columns are rare.
    #[inline(never)]
    fn push_narrow(&self, value: i32, output: &mut Vec<u8>) -> CellKind {
        self.push_int32(value, output)
    }
}

impl TypeTree {
    /// Appends one value, and returns its kind.
    pub(super) fn push_value(
        &self,
        array: &dyn Array,
        index: usize,
        limit: &mut TextLimit,
        output: &mut Vec<u8>,
    ) -> Result<CellKind, Error> {
        if array.is_null(index) {
            return Ok(CellKind::Missing);
        }
        match (self, array.data_type()) {
            (_, ArrowType::Dictionary(..) | ArrowType::RunEndEncoded(..)) => {
                let (values, index) = resolve_indirect_value(array, index);
                self.push_value(values, index, limit, output)
            }
            (Self::Union(members), _) => {
                let type_id = array.as_union().type_id(index);
                let (values, index) = resolve_indirect_value(array, index);
                let member = members.iter().find(|(id, _)| *id == type_id);
                member
                    .map_or(Ok(CellKind::Missing), |(_, tree)| tree.push_value(values, index, limit, output))
            }
            (Self::Nested(type_trees), _) => {
                push_nested(type_trees, array, index, limit, output).map(|()| CellKind::JsonContainer)
            }
            (Self::Variant(type_trees), _) => {
                push_variant(type_trees, array.as_struct(), index, limit, output)
            }
            (Self::Leaf(leaf), _) => {
                let mut kind = CellKind::Missing;
                leaf.push_values(array, index..index + 1, output, |_, value_kind| kind = value_kind);
                Ok(kind)
            }
        }
    }

    fn push_json(
        &self,
        array: &dyn Array,
        index: usize,
        is_key: bool,
        limit: &mut TextLimit,
        output: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let start = output.len();
        let kind = self.push_value(array, index, limit, output)?;
        convert_to_json(if is_key { CellKind::Text } else { kind }, start, output);
        limit.check_length(output)
    }
}

/// Replaces the cell text in `output[start..]` with its JSON.
pub fn convert_to_json(kind: CellKind, start: usize, output: &mut Vec<u8>) {
    match kind {
        CellKind::Missing => output.extend_from_slice(b"null"),
        CellKind::Number | CellKind::Bool | CellKind::JsonContainer => {}
        _ => {
            let text = output.split_off(start);
            push_json_string(&text, output);
        }
    }
}

pub fn push_json_string(text: &[u8], output: &mut Vec<u8>) {
    match std::str::from_utf8(text) {
        Ok(text) => serde_json::to_writer(output, text).expect("writing to a Vec can't fail"),
        // The raw bytes are kept, so that the whole cell is marked as invalid text.
        Err(_) => output.extend_from_slice(text),
    }
}

fn push_nested(
    type_trees: &[TypeTree],
    array: &dyn Array,
    index: usize,
    limit: &mut TextLimit,
    output: &mut Vec<u8>,
) -> Result<(), Error> {
    let is_list = !matches!(array.data_type(), ArrowType::Struct(_) | ArrowType::Map(..));
    output.push(if is_list { b'[' } else { b'{' });
    if let Some(members) = array.as_struct_opt() {
        for ((field, member), type_tree) in members.fields().iter().zip(members.columns()).zip(type_trees) {
            push_json_string(field.name().as_bytes(), output);
            output.push(b':');
            type_tree.push_json(member, index, false, limit, output)?;
            output.push(b',');
        }
    } else {
        let (items, range) = get_item_range(array, index);
        for item in range {
            match &type_trees[0] {
                TypeTree::Nested(entry) if !is_list => {
                    entry[0].push_json(items.as_struct().column(0), item, true, limit, output)?;
                    output.push(b':');
                    entry[1].push_json(items.as_struct().column(1), item, false, limit, output)?;
                }
                type_tree => type_tree.push_json(items, item, false, limit, output)?,
            }
            output.push(b',');
        }
    }
    output.pop_if(|last| *last == b',');
    output.push(if is_list { b']' } else { b'}' });
    Ok(())
}
