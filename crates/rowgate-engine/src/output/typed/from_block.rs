//! Converts the accepted rows of a validated block to arrays, on a worker thread.
//!
//! A scalar column filters the input's array, or else reuses the values that the SIMD pass parsed. If a value
//! does not fit the preferred type, and for every other column, the array is built from canonical text.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, StringArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::DataType as ArrowType;
use arrow_select::filter::{FilterBuilder, FilterPredicate};
use rowgate_core::cell::Cell;
use rowgate_core::error::Error;
use rowgate_core::schema::Column;
use rowgate_core::simd::cell_vector::{
    LANES, ScaledVector, SimdResult, build_mask, iter_set_bits, mask_first_lanes,
};
use rowgate_core::types::OutputKind;

use super::fixed_point::{create_array, get_scale, get_unit_nanos, parse_unscaled};
use super::fragment::TypedFragment;
use super::from_text::TextColumnBuilder;
use super::precision::RequiredPrecision;
use super::scalar::convert_temporal;
use super::source::reuse_source_array;
use super::types::OutputType;
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::TypeTree;
use crate::output::block_rows::{BlockRows, is_null};
use crate::output::syntax::{SHORT_BYTES, push_short};

const MICROS_PER_DAY: i64 = 86_400_000_000;

/// The accepted rows of a block.
struct Selection {
    /// One mask per cell vector.
    masks: Vec<u64>,
    predicate: FilterPredicate,
}

impl Selection {
    fn new(rows: BlockRows<'_>) -> Self {
        let row_count = rows.block.row_count();
        let mut masks: Vec<_> = rows
            .block
            .iter_vector_starts()
            .map(|first_row| mask_first_lanes(row_count - first_row))
            .collect();
        for error in rows.block.findings().iter().filter(|finding| !finding.is_warning) {
            masks[error.row / LANES] &= !(1 << (error.row % LANES));
        }
        let filter = BooleanArray::new(create_bitmap(masks.clone(), row_count), None);
        Self { masks, predicate: FilterBuilder::new(&filter).optimize().build() }
    }

    /// Iterates over the first row and the mask of each cell vector.
    fn iter_vectors(&self) -> impl Iterator<Item = (usize, u64)> {
        (0..).step_by(LANES).zip(self.masks.iter().copied())
    }

    fn iter_rows(&self) -> impl Iterator<Item = usize> {
        self.iter_vectors()
            .flat_map(|(first_row, mask)| iter_set_bits(mask).map(move |lane| first_row + lane))
    }

    fn filter_array(&self, array: &dyn Array) -> ArrayRef {
        self.predicate.filter(array).expect("the array has the rows of the block")
    }
}

fn create_bitmap(masks: Vec<u64>, length: usize) -> BooleanBuffer {
    BooleanBuffer::new(Buffer::from_vec(masks.into_iter().map(u64::to_le).collect()), 0, length)
}

fn create_nulls(validity_masks: Vec<u64>, length: usize) -> Option<NullBuffer> {
    Some(NullBuffer::new(create_bitmap(validity_masks, length))).filter(|nulls| nulls.null_count() > 0)
}

/// `schema_columns` are the columns of the file, with their indexes in the schema. Returns `None` if the block has
/// no accepted row.
pub fn build_accepted_fragment<'a>(
    context: &ExecutionContext,
    types: &[OutputType],
    schema_columns: impl Iterator<Item = (usize, &'a Column)>,
    rows: BlockRows<'a>,
) -> Result<Option<TypedFragment>, Error> {
    let selection = &Selection::new(rows);
    if selection.predicate.count() == 0 {
        return Ok(None);
    }
    let schema_columns = schema_columns.map(|column| (Some(column), rows.parser.column_positions[column.0]));
    let extra_columns = rows.parser.header().into_iter().flat_map(|header| header.iter_extra_columns());
    let sources = schema_columns.chain(extra_columns.map(|(position, _)| (None, Some(position))));
    let (mut arrays, mut memory) = (Vec::with_capacity(types.len()), Vec::new());
    for ((column, position), output_type) in sources.zip(types) {
        context.check_interrupted()?;
        let source = ColumnSource { rows, selection, column, position };
        if let Some(array) = source.build_preferred_array(output_type) {
            arrays.push(array);
        } else {
            let (array, reservation) = source.build_array_from_text(context, output_type)?;
            arrays.push(array);
            memory.extend((reservation.size() > 0).then_some(reservation));
        }
    }
    Ok(Some(TypedFragment::new(arrays, memory)))
}

/// One column of the accepted rows of a block.
struct ColumnSource<'a> {
    rows: BlockRows<'a>,
    selection: &'a Selection,
    /// The schema column with its index. `None` for an extra column.
    column: Option<(usize, &'a Column)>,
    position: Option<usize>,
}

impl<'a> ColumnSource<'a> {
    #[inline]
    fn get_cell(&self, row: usize) -> Cell<'a> {
        self.position.map_or(Cell::ABSENT, |position| self.rows.block.get_cell(row, position))
    }

    #[inline]
    fn get_simd_result(&self, row: usize) -> Option<&'a SimdResult> {
        self.rows.block.values().get_simd_result(row, self.column?.0)
    }

    /// Returns the canonical text of the cell in `row`, or `None` if it is null. It may be stored in `buffer`.
    #[inline]
    fn get_text<'b>(&self, row: usize, buffer: &'b mut Vec<u8>) -> Option<&'b str>
    where
        'a: 'b,
    {
        let cell = self.get_cell(row);
        let Some((index, column)) = self.column else {
            return (!is_null(cell)).then_some(cell.text);
        };
        if self.rows.is_canonical(row, index) {
            return Some(cell.text);
        }
        buffer.clear();
        let is_null = column.write_canonical(cell, buffer) == OutputKind::Null;
        (!is_null).then(|| simdutf8::basic::from_utf8(buffer).expect("canonical text is UTF-8"))
    }

    fn build_array_from_text(
        &self,
        context: &ExecutionContext,
        output_type: &OutputType,
    ) -> Result<(ArrayRef, Reservation), Error> {
        let (mut builder, mut buffer) = (TextColumnBuilder::new(context, output_type), Vec::new());
        for (index, row) in self.selection.iter_rows().enumerate() {
            if let Some(text) = self.get_text(row, &mut buffer) {
                builder.set_text(index, text)?;
            }
        }
        builder.finish(self.selection.predicate.count())
    }

    /// Returns the input's own array, if it already holds the output values.
    fn find_source_array(&self, preferred: &ArrowType) -> Option<ArrayRef> {
        let (position, (_, trees)) = self.position.zip(self.rows.parser.source_types())?;
        let TypeTree::Leaf(leaf) = trees.get(position)? else { return None };
        let array = self.rows.chunk.arrays()?.columns.get(position)?;
        reuse_source_array(array, leaf, preferred, self.column.map(|(_, column)| column))
    }

    /// Returns `None` if the type has no fast path, or if a value needs another type.
    fn build_preferred_array(&self, output_type: &OutputType) -> Option<ArrayRef> {
        let OutputType::Scalar(scalar) = output_type else { return None };
        let preferred = &scalar.preferred;
        if let Some(array) = self.find_source_array(preferred) {
            return Some(self.selection.filter_array(&array));
        }
        if *preferred == ArrowType::Utf8 {
            return self.build_string_array();
        }
        let (_, column) = self.column?;
        let array = match preferred {
            ArrowType::Int8 => self.build_integer_array(preferred, |value| value as i8),
            ArrowType::Int16 => self.build_integer_array(preferred, |value| value as i16),
            ArrowType::Int32 => self.build_integer_array(preferred, |value| value as i32),
            ArrowType::Int64 => self.build_integer_array(preferred, |value| value),
            // A quotient is correctly rounded if both of its operands are exact.
            ArrowType::Float32 => self
                .build_float_array(preferred, (1 << 24, 10), |value, divisor| value as f32 / divisor as f32),
            ArrowType::Float64 => self
                .build_float_array(preferred, (1 << 53, 18), |value, divisor| value as f64 / divisor as f64),
            ArrowType::Decimal128(..) => self.build_decimal_array(preferred),
            ArrowType::Boolean => self.build_boolean_array(),
            ArrowType::Date32 => self.build_date_array(column),
            ArrowType::Timestamp(..) => self.build_timestamp_array(column, preferred),
            _ => None,
        };
        let array = self.selection.filter_array(&array?);
        // An `i128` can hold a value of 39 digits.
        let is_unbounded = matches!(preferred, ArrowType::Decimal128(..));
        (!is_unbounded || RequiredPrecision::from_array(&array).select_type(preferred) == *preferred)
            .then_some(array)
    }

    /// Returns a value for each row of the block, which is defined in the accepted rows.
    ///
    /// `convert_vector` converts the parsed values of a cell vector, and returns the lanes for which it
    /// succeeded. `convert_row` converts any other row, and returns `Some(None)` for a null.
    #[inline(always)]
    fn collect_values<N: Copy + Default>(
        &self,
        mut convert_vector: impl FnMut(&ScaledVector, &mut [N; LANES]) -> u64,
        mut convert_row: impl FnMut(usize) -> Option<Option<N>>,
    ) -> Option<(Vec<N>, Option<NullBuffer>)> {
        let (mut values, mut validity_masks) =
            (vec![N::default(); self.selection.masks.len() * LANES], Vec::new());
        for ((first_row, mask), vector) in self.selection.iter_vectors().zip(values.as_chunks_mut().0) {
            let result = self.get_simd_result(first_row);
            let numbers = result.and_then(|result| result.numbers.as_deref());
            let known_mask =
                numbers.map_or(0, |numbers| numbers.known_mask & convert_vector(numbers, vector));
            let (null_mask, mut validity_mask) = (result.map_or(0, |result| result.null_mask), u64::MAX);
            for lane in iter_set_bits(mask & !known_mask) {
                let value = if null_mask >> lane & 1 == 1 { None } else { convert_row(first_row + lane)? };
                vector[lane] = value.unwrap_or_default();
                validity_mask &= !(u64::from(value.is_none()) << lane);
            }
            validity_masks.push(validity_mask);
        }
        values.truncate(self.rows.block.row_count());
        Some((values, create_nulls(validity_masks, self.rows.block.row_count())))
    }

    /// Like [`Self::collect_values`], with `parse_text` for the canonical text of the other rows.
    #[inline(always)]
    fn collect_values_or_parse<N: Copy + Default>(
        &self,
        convert_vector: impl FnMut(&ScaledVector, &mut [N; LANES]) -> u64,
        parse_text: impl Fn(&str) -> Option<N>,
    ) -> Option<(Vec<N>, Option<NullBuffer>)> {
        let mut buffer = Vec::new();
        self.collect_values(convert_vector, |row| {
            self.get_text(row, &mut buffer).map_or(Some(None), |text| parse_text(text).map(Some))
        })
    }

    fn build_integer_array<N: ArrowNativeType>(
        &self,
        arrow_type: &ArrowType,
        narrow: impl Fn(i64) -> N,
    ) -> Option<ArrayRef> {
        let convert_vector =
            |numbers: &ScaledVector, vector: &mut [N; LANES]| match 10_i64.checked_pow(numbers.scale) {
                Some(1) => map_lanes(numbers, vector, &narrow),
                Some(divisor) => map_lanes(numbers, vector, |value| narrow(value / divisor)),
                None => 0,
            };
        let (values, nulls) = self
            .collect_values_or_parse(convert_vector, |text| Some(narrow(parse_unscaled(text, 0)? as i64)))?;
        Some(create_array(values, nulls, arrow_type))
    }

    /// The type represents every integer up to `max_magnitude`, and every power of ten up to `max_scale`.
    fn build_float_array<N: ArrowNativeType + std::str::FromStr>(
        &self,
        arrow_type: &ArrowType,
        (max_magnitude, max_scale): (u64, u32),
        divide: impl Fn(i64, i64) -> N,
    ) -> Option<ArrayRef> {
        let convert_vector = |numbers: &ScaledVector, vector: &mut [N; LANES]| {
            if numbers.scale > max_scale {
                return 0;
            }
            let divisor = 10_i64.pow(numbers.scale);
            map_lanes(numbers, vector, |value| divide(value, divisor));
            // The text of a zero has its sign.
            build_mask(|lane| numbers.unscaled[lane].unsigned_abs().wrapping_sub(1) < max_magnitude)
        };
        let (values, nulls) = self.collect_values_or_parse(convert_vector, |text| text.parse().ok())?;
        Some(create_array(values, nulls, arrow_type))
    }

    fn build_decimal_array(&self, arrow_type: &ArrowType) -> Option<ArrayRef> {
        let scale = get_scale(arrow_type);
        let convert_vector = |numbers: &ScaledVector, vector: &mut [i128; LANES]| {
            let factor =
                (scale as u32).checked_sub(numbers.scale).and_then(|power| 10_i64.checked_pow(power));
            factor.map_or(0, |factor| {
                map_lanes(numbers, vector, |value| i128::from(value) * i128::from(factor))
            })
        };
        let (values, nulls) =
            self.collect_values_or_parse(convert_vector, |text| parse_unscaled(text, scale))?;
        Some(create_array(values, nulls, arrow_type))
    }

    fn build_boolean_array(&self) -> Option<ArrayRef> {
        let (values, nulls) = self.collect_values_or_parse(
            |numbers, vector| map_lanes(numbers, vector, |value| value != 0),
            |text| Some(text == "true"),
        )?;
        Some(Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row]), nulls)))
    }

    /// Returns the result of [`convert_temporal`] for `row`, or `Some(None)` for a null.
    fn parse_temporal(&self, column: &Column, row: usize) -> Option<Option<(i128, bool)>> {
        let cell = column.apply_default(self.get_cell(row));
        cell.map_or(Some(None), |cell| convert_temporal(&column.value_type.parse_value(cell)).map(Some))
    }

    fn build_date_array(&self, column: &Column) -> Option<ArrayRef> {
        let to_days = |micros: i64| (micros / MICROS_PER_DAY) as i32;
        let (values, nulls) = self.collect_values(
            |numbers, vector| map_lanes(numbers, vector, to_days),
            |row| Some(self.parse_temporal(column, row)?.map(|(nanos, _)| to_days((nanos / 1000) as i64))),
        )?;
        Some(create_array(values, nulls, &ArrowType::Date32))
    }

    fn build_timestamp_array(&self, column: &Column, preferred: &ArrowType) -> Option<ArrayRef> {
        let (unit_nanos, mut required) = (get_unit_nanos(preferred), RequiredPrecision::default());
        let convert_vector = |numbers: &ScaledVector, vector: &mut [i64; LANES]| match unit_nanos {
            1000 => map_lanes(numbers, vector, |micros| micros),
            1_000_000 => map_lanes(numbers, vector, |micros| micros / 1000),
            _ => 0,
        };
        let (values, nulls) = self.collect_values(convert_vector, |row| {
            let Some((nanos, has_offset)) = self.parse_temporal(column, row)? else { return Some(None) };
            required.add_offset(has_offset);
            let count = nanos / unit_nanos;
            (count * unit_nanos == nanos).then_some(Some(count as i64))
        })?;
        for (first_row, mask) in self.selection.iter_vectors() {
            if let Some(SimdResult { numbers: Some(numbers), offset_mask, .. }) =
                self.get_simd_result(first_row)
            {
                for (has_offset, lanes) in [(true, *offset_mask), (false, !offset_mask)] {
                    if mask & numbers.known_mask & lanes != 0 {
                        required.add_offset(has_offset);
                    }
                }
            }
        }
        let arrow_type = required.select_type(preferred);
        (arrow_type != ArrowType::Utf8).then(|| create_array(values, nulls, &arrow_type))
    }

    fn build_string_array(&self) -> Option<ArrayRef> {
        let row_count = self.selection.predicate.count();
        let (mut offsets, mut bytes) =
            (Vec::with_capacity(row_count + 1), Vec::with_capacity(row_count * 16 + SHORT_BYTES));
        let (mut validity_masks, mut buffer) = (vec![u64::MAX; row_count.div_ceil(LANES)], Vec::new());
        offsets.push(0);
        for (first_row, mask) in self.selection.iter_vectors() {
            let (canonical_mask, null_mask) = self
                .get_simd_result(first_row)
                .map_or((0, 0), |result| (result.canonical_mask, result.null_mask));
            for lane in iter_set_bits(mask) {
                if let Some(position) = self.position.filter(|_| canonical_mask >> lane & 1 == 1) {
                    let (text, length) = self.rows.block.get_cell_bytes_unbounded(first_row + lane, position);
                    push_short(text, length, &mut bytes);
                } else if null_mask >> lane & 1 == 0
                    && let Some(text) = self.get_text(first_row + lane, &mut buffer)
                {
                    bytes.extend_from_slice(text.as_bytes());
                } else {
                    let index = offsets.len() - 1;
                    validity_masks[index / LANES] &= !(1 << (index % LANES));
                }
                offsets.push(bytes.len() as i32);
            }
        }
        i32::try_from(bytes.len()).ok()?;
        bytes.shrink_to_fit();
        let (offsets, nulls) = (OffsetBuffer::new(offsets.into()), create_nulls(validity_masks, row_count));
        Some(Arc::new(StringArray::try_new(offsets, bytes.into(), nulls).ok()?))
    }
}

/// Converts every lane of `numbers`, and returns the mask of all lanes.
#[inline(always)]
fn map_lanes<N>(numbers: &ScaledVector, vector: &mut [N; LANES], convert: impl Fn(i64) -> N) -> u64 {
    vector.iter_mut().zip(&numbers.unscaled).for_each(|(slot, &value)| *slot = convert(value));
    u64::MAX
}
