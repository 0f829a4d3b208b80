//! Access to the values of any Arrow array, by its layout rather than its logical type.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, downcast_dictionary_array, downcast_primitive_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use arrow_schema::DataType as ArrowType;
use rowgate_core::simd::cell_vector::{LANES, iter_set_bits, mask_first_lanes};

/// The values of a fixed-width array. An unsigned integer of 32 or 64 bits has the bits of a signed one.
#[derive(Clone, Copy)]
pub enum FixedValues<'a> {
    Bool(&'a BooleanBuffer),
    Int8(&'a [i8]),
    UInt8(&'a [u8]),
    Int16(&'a [i16]),
    UInt16(&'a [u16]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Int128(&'a [i128]),
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    /// Values of `width` bytes, which the leaf type decodes.
    Bytes {
        bytes: &'a [u8],
        width: usize,
    },
}

impl<'a> FixedValues<'a> {
    /// Returns `None` if the values of `array` vary in size, or are nested or encoded.
    pub fn from_array(array: &'a dyn Array) -> Option<Self> {
        let data_type = array.data_type();
        let buffer = downcast_primitive_array!(
            array => array.values().inner(),
            ArrowType::Boolean => return Some(Self::Bool(array.as_boolean().values())),
            ArrowType::FixedSizeBinary(width) => {
                let bytes = array.as_fixed_size_binary().value_data();
                return Some(Self::Bytes { bytes, width: *width as usize });
            },
            _ => return None
        );
        Some(match (data_type, data_type.primitive_width()?) {
            (ArrowType::Float32, _) => Self::Float32(buffer.typed_data()),
            (ArrowType::Float64, _) => Self::Float64(buffer.typed_data()),
            (ArrowType::UInt8, _) => Self::UInt8(buffer.typed_data()),
            (ArrowType::UInt16, _) => Self::UInt16(buffer.typed_data()),
            (ArrowType::Float16 | ArrowType::Decimal256(..) | ArrowType::Interval(_), width) => {
                Self::Bytes { bytes: buffer.as_slice(), width }
            }
            (_, 1) => Self::Int8(buffer.typed_data()),
            (_, 2) => Self::Int16(buffer.typed_data()),
            (_, 4) => Self::Int32(buffer.typed_data()),
            (_, 8) => Self::Int64(buffer.typed_data()),
            _ => Self::Int128(buffer.typed_data()),
        })
    }

    /// Fills `bits` with the values from `first_row`. A value of more than 64 bits is folded.
    pub fn load_bits(self, first_row: usize, bits: &mut [u64; LANES]) {
        fn fill<T>(bits: &mut [u64; LANES], values: impl IntoIterator<Item = T>, convert: impl Fn(T) -> u64) {
            bits.iter_mut().zip(values).for_each(|(lane_bits, value)| *lane_bits = convert(value));
        }
        let fold = |value: i128| value as u64 ^ ((value >> 64) as u64).rotate_left(32);
        match self {
            Self::Bool(values) => fill(bits, first_row..values.len(), |row| values.value(row).into()),
            Self::Int8(values) => fill(bits, &values[first_row..], |&value| value as u64),
            Self::UInt8(values) => fill(bits, &values[first_row..], |&value| value.into()),
            Self::Int16(values) => fill(bits, &values[first_row..], |&value| value as u64),
            Self::UInt16(values) => fill(bits, &values[first_row..], |&value| value.into()),
            Self::Int32(values) => fill(bits, &values[first_row..], |&value| value as u64),
            Self::Int64(values) => fill(bits, &values[first_row..], |&value| value as u64),
            Self::Int128(values) => fill(bits, &values[first_row..], |&value| fold(value)),
            Self::Float32(values) => fill(bits, &values[first_row..], |value| value.to_bits().into()),
            Self::Float64(values) => fill(bits, &values[first_row..], |value| value.to_bits()),
            Self::Bytes { bytes, width } => {
                fill(bits, bytes[first_row * width..].chunks_exact(width), |value| {
                    value.iter().fold(0, |folded: u64, &byte| folded.rotate_left(8) ^ u64::from(byte))
                });
            }
        }
    }
}

/// Returns the value at `index` of a string or binary array, or `None` for any other type.
pub fn get_bytes(array: &dyn Array, index: usize) -> Option<&[u8]> {
    Some(match array.data_type() {
        ArrowType::Utf8 => array.as_string::<i32>().value(index).as_bytes(),
        ArrowType::LargeUtf8 => array.as_string::<i64>().value(index).as_bytes(),
        ArrowType::Utf8View => array.as_string_view().value(index).as_bytes(),
        ArrowType::Binary => array.as_binary::<i32>().value(index),
        ArrowType::LargeBinary => array.as_binary::<i64>().value(index),
        ArrowType::BinaryView => array.as_binary_view().value(index),
        _ => return None,
    })
}

/// Returns the item array of a list or map `array`, and the range of the items of its value at `index`.
pub fn get_item_range(array: &dyn Array, index: usize) -> (&dyn Array, Range<usize>) {
    match array.data_type() {
        ArrowType::ListView(_) => {
            let list = array.as_list_view::<i32>();
            let start = list.value_offset(index) as usize;
            (list.values().as_ref(), start..start + list.value_size(index) as usize)
        }
        ArrowType::LargeListView(_) => {
            let list = array.as_list_view::<i64>();
            let start = list.value_offset(index) as usize;
            (list.values().as_ref(), start..start + list.value_size(index) as usize)
        }
        _ => get_contiguous_items(array, index..index + 1),
    }
}

/// Like [`get_item_range`] for the values in `range`. `array` must not be a list view.
pub fn get_contiguous_items(array: &dyn Array, range: Range<usize>) -> (&dyn Array, Range<usize>) {
    match array.data_type() {
        ArrowType::Map(..) => {
            (array.as_map().entries(), get_offset_range(array.as_map().value_offsets(), range))
        }
        ArrowType::LargeList(_) => {
            let list = array.as_list::<i64>();
            (list.values().as_ref(), get_offset_range(list.value_offsets(), range))
        }
        &ArrowType::FixedSizeList(_, size) => {
            let items = array.as_fixed_size_list().values().as_ref();
            (items, range.start * size as usize..range.end * size as usize)
        }
        _ => {
            let list = array.as_list::<i32>();
            (list.values().as_ref(), get_offset_range(list.value_offsets(), range))
        }
    }
}

pub fn get_offset_range<T: ArrowNativeType>(offsets: &[T], range: Range<usize>) -> Range<usize> {
    offsets[range.start].as_usize()..offsets[range.end].as_usize()
}

/// Returns the array and the index that hold the value at `index` of a dictionary, run-end or union `array`.
/// The value must not be null in `array` itself.
pub fn resolve_indirect_value(array: &dyn Array, index: usize) -> (&dyn Array, usize) {
    downcast_dictionary_array!(
        array => (array.values().as_ref(), array.keys().value(index).as_usize()),
        ArrowType::RunEndEncoded(run_ends, _) => {
            let run_index = match run_ends.data_type() {
                ArrowType::Int16 => array.as_run::<Int16Type>().get_physical_index(index),
                ArrowType::Int32 => array.as_run::<Int32Type>().get_physical_index(index),
                _ => array.as_run::<Int64Type>().get_physical_index(index),
            };
            (array.as_any_ree().values().as_ref(), run_index)
        },
        _ => {
            let union = array.as_union();
            (union.child(union.type_id(index)).as_ref(), union.value_offset(index))
        }
    )
}

/// The nulls of an array, as one mask per vector of rows.
#[derive(Debug)]
pub struct NullMasks(Vec<u64>);

impl NullMasks {
    pub fn from_array(array: &dyn Array) -> Self {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        Self(nulls.map_or_else(Vec::new, |nulls| {
            let masks = nulls.inner().bit_chunks().iter_padded().zip((0..array.len()).step_by(LANES));
            masks
                .map(|(valid_mask, first_row)| !valid_mask & mask_first_lanes(array.len() - first_row))
                .collect()
        }))
    }

    /// Returns the mask of the vector that contains `row`.
    #[inline]
    pub fn get_mask(&self, row: usize) -> u64 {
        self.0.get(row / LANES).copied().unwrap_or(0)
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.get_mask(row) >> (row % LANES) & 1 == 1
    }

    pub fn iter_null_rows(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(index, &mask)| iter_set_bits(mask).map(move |lane| index * LANES + lane))
    }
}
