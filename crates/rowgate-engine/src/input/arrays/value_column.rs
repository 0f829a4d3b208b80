//! A column of fixed-width values, which are validated as they are stored and rendered only on demand.

use std::sync::{Arc, OnceLock};

use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use arrow_buffer::bit_chunk_iterator::BitChunks;
use fearless_simd::{Level, dispatch};
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::Column;
use rowgate_core::simd::cell_vector::{CellBounds, LANES, SimdResult, iter_set_bits, mask_first_lanes};
use rowgate_core::types::{StorageType, TypedValidator};

use super::leaf::{LeafType, MILLIS_PER_DAY, decode_big_endian, decode_int96, get_scale};
use super::text_column::{RawCells, TextColumn};
use super::values::{FixedValues, NullMasks};
use crate::input::column_cells::{ColumnCells, VectorValidator};

/// After this many of its cells have been rendered one at a time, a vector is rendered as a whole.
const MAX_SINGLE_CELLS: usize = 4;
const INT96_SCALE: u32 = 6;

#[derive(Debug)]
pub struct ValueColumn {
    array: ArrayRef,
    leaf: LeafType,
    storage_type: StorageType,
    nulls: NullMasks,
    /// By vector.
    rendered: Vec<OnceLock<Box<RenderedVector>>>,
}

/// The cells of one vector that a stage has asked for. Most vectors have at most a failing value or two.
#[derive(Debug, Default)]
struct RenderedVector {
    /// Each with its row.
    single_cells: [OnceLock<(usize, CellKind, String)>; MAX_SINGLE_CELLS],
    all_cells: OnceLock<TextColumn>,
}

impl ValueColumn {
    /// Returns `None` if the values of `array` can be validated only as text.
    pub fn try_new(array: &ArrayRef, leaf: &LeafType) -> Option<Self> {
        let storage_type = find_storage_type(leaf, FixedValues::from_array(array)?)?;
        Some(Self {
            array: Arc::clone(array),
            leaf: leaf.clone(),
            storage_type,
            nulls: NullMasks::from_array(array),
            rendered: std::iter::repeat_with(OnceLock::new).take(array.len().div_ceil(LANES)).collect(),
        })
    }

    fn get_rendered_vector(&self, row: usize) -> &RenderedVector {
        self.rendered[row / LANES].get_or_init(Box::default)
    }

    /// Returns the text of the vector that contains `row`.
    fn render_vector(&self, row: usize) -> &TextColumn {
        self.get_rendered_vector(row).all_cells.get_or_init(|| {
            let first_row = row / LANES * LANES;
            let rows = first_row..self.array.len().min(first_row + LANES);
            RawCells::render_leaves(&self.leaf, &self.array, rows).into_ascii_column()
        })
    }

    fn render_cell(&self, row: usize) -> (usize, CellKind, String) {
        let mut text = Vec::with_capacity(32);
        let kind = self.read_cell(row, &mut text).kind;
        (row, kind, String::from_utf8(text).expect("rendered values are ASCII"))
    }
}

impl ColumnCells for ValueColumn {
    fn row_count(&self) -> usize {
        self.array.len()
    }

    fn get_cell(&self, row: usize) -> Cell<'_> {
        if self.nulls.is_null(row) {
            return Cell::NULL;
        }
        let vector = self.get_rendered_vector(row);
        if let Some(all_cells) = vector.all_cells.get() {
            return all_cells.get_cell(row % LANES);
        }
        for slot in &vector.single_cells {
            let (cell_row, kind, text) = slot.get_or_init(|| self.render_cell(row));
            if *cell_row == row {
                return Cell { kind: *kind, text };
            }
        }
        self.render_vector(row).get_cell(row % LANES)
    }

    fn read_cell<'a>(&'a self, row: usize, buffer: &'a mut Vec<u8>) -> Cell<'a> {
        let mut kind = CellKind::Missing;
        buffer.clear();
        self.leaf.push_values(&self.array, row..row + 1, buffer, |_, value_kind| kind = value_kind);
        Cell { kind, text: str::from_utf8(buffer).expect("rendered values are ASCII") }
    }

    fn gather_cell_bounds<'a>(&'a self, first_row: usize, cells: &mut CellBounds<'a>) {
        self.render_vector(first_row).gather_cell_bounds(0, cells);
    }

    fn load_value_bits(&self, first_row: usize, bits: &mut [u64; LANES]) -> bool {
        let Some(values) = FixedValues::from_array(&self.array) else { return false };
        values.load_bits(first_row, bits);
        iter_set_bits(self.nulls.get_mask(first_row)).for_each(|lane| bits[lane] = 0);
        true
    }

    fn create_validator<'a>(
        &'a self,
        column: &'a Column,
        needs_numbers: bool,
    ) -> Option<VectorValidator<'a>> {
        let validator = column.create_typed_validator(self.storage_type, needs_numbers)?;
        let (values, row_count) = (FixedValues::from_array(&self.array)?, self.array.len());
        Some(Box::new(move |first_row| {
            let null_mask = self.nulls.get_mask(first_row);
            let candidates = mask_first_lanes(row_count - first_row) & !null_mask;
            let mut result =
                VectorLoader { validator: &validator, first_row, candidates }.validate(values, &self.leaf);
            result.null_mask = if column.default.is_some() { 0 } else { null_mask };
            (result, if column.rejects_null() { 0 } else { null_mask })
        }))
    }
}

/// Returns the type of the integers or floats to which [`VectorLoader`] converts `values`.
fn find_storage_type(leaf: &LeafType, values: FixedValues<'_>) -> Option<StorageType> {
    Some(match (leaf, values) {
        (_, FixedValues::Bool(_)) | (LeafType::Bool8, _) => StorageType::Bool,
        (_, FixedValues::Float32(_)) => StorageType::Float32,
        (_, FixedValues::Float64(_)) => StorageType::Float64,
        (LeafType::Int96(format), FixedValues::Bytes { width: 12, .. }) if format.legacy_zone.is_none() => {
            StorageType::Timestamp { scale: INT96_SCALE, is_utc: format.is_utc }
        }
        (_, FixedValues::Bytes { width: 0 | 17.., .. }) => return None,
        (&LeafType::Decimal { scale }, _) => StorageType::ScaledInteger { scale: scale.try_into().ok()? },
        (_, FixedValues::Bytes { .. }) => return None,
        (LeafType::Physical | LeafType::Unsigned, _) => StorageType::ScaledInteger { scale: 0 },
        (LeafType::Date | LeafType::DateMillis, _) => StorageType::Date,
        (&LeafType::Time(unit), _) => StorageType::Time { scale: get_scale(unit) },
        (LeafType::Timestamp { unit, format }, _) if format.legacy_zone.is_none() => {
            StorageType::Timestamp { scale: get_scale(*unit), is_utc: format.is_utc }
        }
        _ => return None,
    })
}

#[inline(always)]
fn widen_integers(values: &[i32; LANES]) -> [i64; LANES] {
    let mut vector = [0; LANES];
    for (lane_value, &value) in vector.iter_mut().zip(values) {
        *lane_value = value.into();
    }
    vector
}

/// Converts the values of one vector to `i64` or `f64`, and validates them.
struct VectorLoader<'a> {
    validator: &'a TypedValidator<'a>,
    first_row: usize,
    /// The lanes that hold a non-null value.
    candidates: u64,
}

impl VectorLoader<'_> {
    fn validate(&self, values: FixedValues<'_>, leaf: &LeafType) -> SimdResult {
        match (values, leaf) {
            (FixedValues::Bool(values), _) => self.validate_booleans(values),
            (FixedValues::Int8(values), LeafType::Bool8) => {
                self.validate_slice(values, |value| Some((value != 0).into()))
            }
            (FixedValues::Int8(values), _) => self.validate_slice(values, |value| Some(value.into())),
            (FixedValues::UInt8(values), _) => self.validate_slice(values, |value| Some(value.into())),
            (FixedValues::Int16(values), _) => self.validate_slice(values, |value| Some(value.into())),
            (FixedValues::UInt16(values), _) => self.validate_slice(values, |value| Some(value.into())),
            (FixedValues::Int32(values), LeafType::Unsigned) => {
                self.validate_slice(values, |value| Some((value as u32).into()))
            }
            (FixedValues::Int32(values), _) => match values[self.first_row..].first_chunk::<LANES>() {
                Some(vector) => {
                    let vector = dispatch!(Level::new(), _simd => widen_integers(vector));
                    self.validator.validate_integers(&vector, self.candidates)
                }
                None => self.validate_slice(values, |value| Some(value.into())),
            },
            (FixedValues::Int64(values), LeafType::Unsigned) => {
                self.validate_slice(values, |value| (value >= 0).then_some(value))
            }
            (FixedValues::Int64(values), LeafType::DateMillis) => self.validate_slice(values, |millis| {
                (millis % MILLIS_PER_DAY == 0).then_some(millis / MILLIS_PER_DAY)
            }),
            (FixedValues::Int64(values), _) => match values[self.first_row..].first_chunk() {
                Some(vector) => self.validator.validate_integers(vector, self.candidates),
                None => self.validate_slice(values, Some),
            },
            (FixedValues::Int128(values), _) => self.validate_slice(values, |value| value.try_into().ok()),
            (FixedValues::Float32(values), _) => self.validate_floats(values),
            (FixedValues::Float64(values), _) => match values[self.first_row..].first_chunk() {
                Some(vector) => self.validator.validate_floats(vector, self.candidates),
                None => self.validate_floats(values),
            },
            (FixedValues::Bytes { bytes, width }, LeafType::Int96(_)) => {
                self.validate_integers(bytes[self.first_row * width..].chunks_exact(width).map(|bytes| {
                    let (seconds, nanos) = decode_int96(bytes);
                    let micros =
                        seconds.checked_mul(10_i64.pow(INT96_SCALE))?.checked_add((nanos / 1000).into());
                    micros.filter(|_| nanos % 1000 == 0)
                }))
            }
            (FixedValues::Bytes { bytes, width }, _) => {
                self.validate_big_endian(&bytes[self.first_row * width..], width)
            }
        }
    }

    fn validate_booleans(&self, values: &BooleanBuffer) -> SimdResult {
        let row_count = LANES.min(values.len() - self.first_row);
        let chunks = BitChunks::new(values.values(), values.offset() + self.first_row, row_count);
        let true_mask = chunks.iter().next().unwrap_or_else(|| chunks.remainder_bits());
        self.validator.validate_booleans(true_mask, self.candidates)
    }

    fn validate_floats<T: Copy + Into<f64>>(&self, values: &[T]) -> SimdResult {
        let mut vector = [0.0; LANES];
        for (lane_value, &value) in vector.iter_mut().zip(&values[self.first_row..]) {
            *lane_value = value.into();
        }
        self.validator.validate_floats(&vector, self.candidates)
    }

    /// `bytes` starts at the vector's first value.
    fn validate_big_endian(&self, bytes: &[u8], width: usize) -> SimdResult {
        // A load of constant size also reads the next values, which the shift removes.
        let starts = (0..LANES).map(|lane| lane * width);
        match bytes.get(..(LANES - 1) * width + 16) {
            Some(bytes) if width <= 8 => {
                self.validate_integers(starts.map(|start| {
                    Some(i64::from_be_bytes(*bytes[start..].first_chunk()?) >> (64 - 8 * width))
                }))
            }
            Some(bytes) => self.validate_integers(starts.map(|start| {
                (i128::from_be_bytes(*bytes[start..].first_chunk()?) >> (128 - 8 * width)).try_into().ok()
            })),
            None => self.validate_integers(
                bytes.chunks_exact(width).map(|bytes| decode_big_endian(bytes).try_into().ok()),
            ),
        }
    }

    #[inline(always)]
    fn validate_slice<T: Copy>(&self, values: &[T], convert: impl Fn(T) -> Option<i64>) -> SimdResult {
        self.validate_integers(values[self.first_row..].iter().map(|&value| convert(value)))
    }

    /// A value that is `None` has no `i64` form, and is left undecided.
    #[inline(always)]
    fn validate_integers(&self, values: impl Iterator<Item = Option<i64>>) -> SimdResult {
        let (mut vector, mut candidates) = ([0; LANES], self.candidates);
        for (lane, (lane_value, value)) in vector.iter_mut().zip(values).enumerate() {
            match value {
                Some(value) => *lane_value = value,
                None => candidates &= !(1 << lane),
            }
        }
        self.validator.validate_integers(&vector, candidates)
    }
}
