//! An estimate of the size of values as text, which decides the size of a chunk.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType as ArrowType;

use super::values::{get_contiguous_items, get_item_range, get_offset_range, resolve_indirect_value};

const FIXED_VALUE_BYTES: usize = 8;
/// Up to this mean size of a dictionary column's values, its nulls may count as values.
const MAX_UNCHECKED_MEAN_BYTES: usize = 64;

/// Returns the approximate size of the values in `range` as text, which is at least one byte per value.
///
/// It may stop counting once the size exceeds `max_bytes`. That bounds the time for list views and
/// dictionaries, whose values can share their items and so be exponentially larger than the array.
pub fn estimate_text_bytes(array: &dyn Array, range: Range<usize>, max_bytes: usize) -> usize {
    let value_count = range.len();
    if value_count == 0 || value_count > max_bytes {
        return value_count;
    }
    // The low 32 bits of a view are its length.
    let sum_lengths = |views: &[u128]| views.iter().map(|&view| view as u32 as usize).sum();
    let content_bytes = match array.data_type() {
        ArrowType::Null => 0,
        ArrowType::Utf8 => get_offset_range(array.as_string::<i32>().value_offsets(), range).len(),
        ArrowType::LargeUtf8 => get_offset_range(array.as_string::<i64>().value_offsets(), range).len(),
        ArrowType::Binary => get_offset_range(array.as_binary::<i32>().value_offsets(), range).len(),
        ArrowType::LargeBinary => get_offset_range(array.as_binary::<i64>().value_offsets(), range).len(),
        ArrowType::Utf8View => sum_lengths(&array.as_string_view().views()[range]),
        ArrowType::BinaryView => sum_lengths(&array.as_binary_view().views()[range]),
        &ArrowType::FixedSizeBinary(width) => value_count.saturating_mul(width as usize),
        ArrowType::Struct(fields) => sum_until(
            fields.iter().zip(array.as_struct().columns()),
            max_bytes,
            |(field, member), max_bytes| {
                let name_bytes = value_count.saturating_mul(field.name().len());
                name_bytes.saturating_add(estimate_text_bytes(member, range.clone(), max_bytes))
            },
        ),
        ArrowType::List(_) | ArrowType::LargeList(_) | ArrowType::FixedSizeList(..) | ArrowType::Map(..) => {
            let (items, range) = get_contiguous_items(array, range);
            estimate_text_bytes(items, range, max_bytes)
        }
        ArrowType::ListView(_) | ArrowType::LargeListView(_) => {
            sum_until(range.filter(|&index| array.is_valid(index)), max_bytes, |index, max_bytes| {
                let (items, range) = get_item_range(array, index);
                estimate_text_bytes(items, range, max_bytes)
            })
        }
        ArrowType::Dictionary(..) if let Some(byte_count) = sum_entry_lengths(array, range.clone()) => {
            byte_count
        }
        ArrowType::Dictionary(..) | ArrowType::RunEndEncoded(..) | ArrowType::Union(..) => {
            sum_until(range.filter(|&index| array.is_valid(index)), max_bytes, |index, max_bytes| {
                let (values, index) = resolve_indirect_value(array, index);
                estimate_text_bytes(values, index..index + 1, max_bytes)
            })
        }
        _ => value_count.saturating_mul(FIXED_VALUE_BYTES - 1),
    };
    content_bytes.saturating_add(value_count)
}

/// Sums `get_size` over `items` until the sum exceeds `max_bytes`. `get_size` receives the remaining bytes.
pub fn sum_until<T>(
    items: impl Iterator<Item = T>,
    max_bytes: usize,
    get_size: impl Fn(T, usize) -> usize,
) -> usize {
    let mut sum = 0_usize;
    for item in items {
        let Some(remaining_bytes) = max_bytes.checked_sub(sum) else { break };
        sum = sum.saturating_add(get_size(item, remaining_bytes));
    }
    sum
}

/// The fast path for a dictionary of strings or of primitive values.
fn sum_entry_lengths(array: &dyn Array, range: Range<usize>) -> Option<usize> {
    fn sum_lengths(
        array: &dyn Array,
        range: Range<usize>,
        get_length: impl Fn(usize) -> usize,
    ) -> Option<usize> {
        downcast_dictionary_array!(
            array => {
                let lengths = array.keys().values()[range.clone()].iter().map(|key| get_length(key.as_usize()));
                let byte_count: usize = lengths.clone().sum();
                // The key of a null is arbitrary, so it may select a long entry. Excluding it is slower.
                Some(match array.nulls().filter(|_| byte_count > range.len() * MAX_UNCHECKED_MEAN_BYTES) {
                    Some(nulls) => lengths.zip(range).filter(|&(_, row)| nulls.is_valid(row)).map(|(length, _)| length).sum(),
                    None => byte_count,
                })
            }
            _ => None
        )
    }
    fn get_length<T: ArrowNativeType>(offsets: &[T], key: usize) -> usize {
        offsets
            .get(key..)
            .and_then(<[T]>::first_chunk)
            .map_or(0, |[start, end]| end.as_usize() - start.as_usize())
    }
    let entries = array.as_any_dictionary().values();
    let offsets = match entries.data_type() {
        ArrowType::Utf8 => entries.as_string::<i32>().value_offsets(),
        ArrowType::Binary => entries.as_binary::<i32>().value_offsets(),
        ArrowType::LargeUtf8 => {
            let offsets = entries.as_string::<i64>().value_offsets();
            return sum_lengths(array, range, |key| get_length(offsets, key));
        }
        ArrowType::Utf8View => {
            let views = entries.as_string_view().views();
            return sum_lengths(array, range, |key| views.get(key).map_or(0, |&view| view as u32 as usize));
        }
        data_type => return data_type.is_primitive().then(|| range.len() * (FIXED_VALUE_BYTES - 1)),
    };
    sum_lengths(array, range, |key| get_length(offsets, key))
}
