//! The fast paths for arrays of text: strings with offsets are read in place, and others are copied in bulk.

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, GenericByteArray, GenericByteViewArray, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType as ArrowType;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::simd::cell_vector::{CellBounds, LANES, iter_set_bits, mask_first_lanes};

use super::leaf::LeafType;
use super::text_column::{PADDING, RawCells};
use super::values::{NullMasks, get_offset_range};
use crate::input::column_cells::ColumnCells;

const VIEW_BYTES: usize = 16;
/// A value up to this length is stored in its view, after the four bytes of its length.
const MAX_INLINE_BYTES: usize = 12;
/// A value up to this length is copied with a move of constant size.
const SHORT_COPY_BYTES: usize = 48;

/// Returns the column of a string or binary `array` whose leaf type is [`LeafType::Text`].
pub fn build_string_column(array: &dyn Array) -> Arc<dyn ColumnCells> {
    let column = match array.data_type() {
        ArrowType::Utf8 => StringColumn::try_new(array.as_string::<i32>()),
        ArrowType::LargeUtf8 => StringColumn::try_new(array.as_string::<i64>()),
        _ => None,
    };
    column.unwrap_or_else(|| Arc::new(copy_strings(array).into_column()))
}

/// Copies the values of an array whose leaf type is [`LeafType::Text`].
pub fn copy_strings(array: &dyn Array) -> RawCells {
    let cells = match array.data_type() {
        ArrowType::Utf8View => Some(copy_views(array.as_string_view())),
        ArrowType::BinaryView => Some(copy_views(array.as_binary_view())),
        ArrowType::Utf8 => copy_consecutive_values(array.as_string::<i32>()),
        ArrowType::LargeUtf8 => copy_consecutive_values(array.as_string::<i64>()),
        ArrowType::Binary => copy_consecutive_values(array.as_binary::<i32>()),
        ArrowType::LargeBinary => copy_consecutive_values(array.as_binary::<i64>()),
        _ => None,
    };
    cells.unwrap_or_else(|| RawCells::render_leaves(&LeafType::Text, array, 0..array.len()))
}

/// Returns `None` if a null has bytes, which its cell must not have.
fn copy_consecutive_values<T: ByteArrayType>(array: &GenericByteArray<T>) -> Option<RawCells> {
    let range = get_offset_range(array.value_offsets(), 0..array.len());
    let offsets: Vec<u32> =
        array.value_offsets().iter().map(|offset| (offset.as_usize() - range.start) as u32).collect();
    let kinds = build_kinds(&offsets, &NullMasks::from_array(array))?;
    let mut text = Vec::with_capacity(range.len() + PADDING.len());
    text.extend_from_slice(&array.value_data()[range]);
    Some(RawCells { text, offsets, kinds })
}

/// Returns the kind of each cell, or `None` if a null is not empty.
fn build_kinds(offsets: &[u32], nulls: &NullMasks) -> Option<Vec<CellKind>> {
    let mut kinds: Vec<_> =
        offsets.iter().zip(&offsets[1..]).map(|(start, end)| get_string_kind(start == end)).collect();
    let mut are_nulls_empty = true;
    nulls.iter_null_rows().for_each(|row| {
        are_nulls_empty &= std::mem::replace(&mut kinds[row], CellKind::Missing) == get_string_kind(true);
    });
    are_nulls_empty.then_some(kinds)
}

/// Unlike an empty CSV cell, an empty string is not a null.
#[inline(always)]
fn get_string_kind(is_empty: bool) -> CellKind {
    if is_empty { CellKind::JsonString } else { CellKind::Text }
}

fn copy_views<T: ByteViewType + ?Sized>(array: &GenericByteViewArray<T>) -> RawCells {
    let (views, nulls) = (array.views(), NullMasks::from_array(array));
    // Treating the views as one more buffer avoids a branch on the length, which is unpredictable.
    let buffers: Vec<&[u8]> = std::iter::once(views.inner())
        .chain(array.data_buffers().iter())
        .map(|buffer| buffer.as_slice())
        .collect();
    let max_bytes: usize = views.iter().map(|&view| view as u32 as usize).sum();
    let (mut text, mut offsets, mut end) = (vec![0; max_bytes + PADDING.len()], vec![0; views.len() + 1], 0);
    for (vector_index, (views, ends)) in views.chunks(LANES).zip(offsets[1..].chunks_mut(LANES)).enumerate() {
        let first_row = vector_index * LANES;
        let null_mask = nulls.get_mask(first_row);
        for (lane, (&view, cell_end)) in views.iter().zip(ends).enumerate() {
            let length = select_unpredictable(null_mask >> lane & 1 == 1, 0, view as u32 as usize);
            let is_inline = length <= MAX_INLINE_BYTES;
            let buffer_index = select_unpredictable(is_inline, 0, (view >> 64) as u32 as usize + 1);
            let start =
                select_unpredictable(is_inline, (first_row + lane) * VIEW_BYTES + 4, (view >> 96) as usize);
            let source = &buffers[buffer_index][start..];
            match source.first_chunk::<SHORT_COPY_BYTES>() {
                Some(bytes) if length <= SHORT_COPY_BYTES => {
                    text[end..end + SHORT_COPY_BYTES].copy_from_slice(bytes)
                }
                _ => copy_long_value(&source[..length], &mut text[end..]),
            }
            end += length;
            *cell_end = end as u32;
        }
    }
    text.truncate(end);
    let kinds = build_kinds(&offsets, &nulls).expect("no bytes were copied for a null");
    RawCells { text, offsets, kinds }
}

/// It is not inlined, because LLVM would merge it with the short copy into one call of `memcpy`.
#[inline(never)]
fn copy_long_value(value: &[u8], output: &mut [u8]) {
    output[..value.len()].copy_from_slice(value);
}

/// A string array that has no NUL.
#[derive(Debug)]
struct StringColumn<O: OffsetSizeTrait> {
    array: GenericStringArray<O>,
    nulls: NullMasks,
}

impl<O: OffsetSizeTrait> StringColumn<O> {
    fn try_new(array: &GenericStringArray<O>) -> Option<Arc<dyn ColumnCells>> {
        let text = &array.value_data()[get_offset_range(array.value_offsets(), 0..array.len())];
        if memchr::memchr(0, text).is_some() {
            return None;
        }
        Some(Arc::new(Self { array: array.clone(), nulls: NullMasks::from_array(array) }))
    }
}

impl<O: OffsetSizeTrait> ColumnCells for StringColumn<O> {
    fn row_count(&self) -> usize {
        self.array.len()
    }

    fn get_cell(&self, row: usize) -> Cell<'_> {
        if self.nulls.is_null(row) {
            return Cell::NULL;
        }
        let text = self.array.value(row);
        Cell { kind: get_string_kind(text.is_empty()), text }
    }

    fn gather_cell_bounds<'a>(&'a self, first_row: usize, cells: &mut CellBounds<'a>) {
        let row_count = LANES.min(self.array.len() - first_row);
        let offsets = &self.array.value_offsets()[first_row..][..=row_count];
        // The offsets are rebased, because those of a large array may exceed 32 bits.
        let base_offset = offsets[0].as_usize();
        let rebase = |offset: O| (offset.as_usize() as u32).wrapping_sub(base_offset as u32);
        let pairs = || offsets.iter().zip(&offsets[1..]);
        for (bounds, (&start, &end)) in cells.bounds.iter_mut().zip(pairs()) {
            *bounds = [rebase(start), rebase(end)];
        }
        for (kind, (&start, &end)) in cells.kinds.iter_mut().zip(pairs()) {
            *kind = get_string_kind(rebase(start) == rebase(end)) as u8;
        }
        for lane in iter_set_bits(self.nulls.get_mask(first_row)) {
            (cells.bounds[lane], cells.kinds[lane]) = ([0, 0], CellKind::Missing as u8);
        }
        (cells.text, cells.base_offset, cells.row_mask) =
            (&self.array.value_data()[base_offset..], 0, mask_first_lanes(row_count));
    }
}
