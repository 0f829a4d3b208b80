//! The values that the SIMD pass parsed, which later stages reuse instead of parsing the cells again.

use chrono::DateTime;
use rowgate_core::schema::Column;
use rowgate_core::simd::cell_vector::{LANES, ScaledVector, SimdResult};
use rowgate_core::types::{TypeCategory, Value};
use rust_decimal::Decimal;

/// The SIMD results of a block. Empty if the block was too small for the SIMD pass.
#[derive(Debug)]
pub struct ParsedValues {
    /// For each vector of `LANES` rows, one result per schema column.
    pub(super) simd_results: Vec<SimdResult>,
    pub(super) column_count: usize,
}

impl ParsedValues {
    /// Returns the result of one schema column for the vector that contains `row`.
    #[inline]
    pub fn get_simd_result(&self, row: usize, column_index: usize) -> Option<&SimdResult> {
        self.get_vector_results(row).get(column_index)
    }

    /// Returns the results of all schema columns for the vector that contains `row`.
    #[inline]
    pub fn get_vector_results(&self, row: usize) -> &[SimdResult] {
        let start = row / LANES * self.column_count;
        self.simd_results.get(start..start + self.column_count).unwrap_or_default()
    }

    /// Iterates over the vectors, each with one result per schema column.
    pub fn iter_vectors(&self) -> impl Iterator<Item = &[SimdResult]> {
        self.simd_results.chunks(self.column_count.max(1))
    }
}

/// The values that are known for one column in one vector.
pub(super) struct ParsedVector<'a> {
    category: TypeCategory,
    numbers: Option<&'a ScaledVector>,
    /// The lanes of `numbers` that hold an integer.
    integer_mask: u64,
    /// The lanes whose cell text equals their value.
    text_mask: u64,
}

impl<'a> ParsedVector<'a> {
    pub fn new(column: &Column, column_index: usize, values: &'a ParsedValues, first_row: usize) -> Self {
        let (result, category) =
            (values.get_simd_result(first_row, column_index), column.value_type.get_category());
        let numbers = result.and_then(|result| result.numbers.as_deref());
        let integers = numbers.filter(|numbers| category == TypeCategory::Number && numbers.scale == 0);
        Self {
            category,
            numbers,
            integer_mask: integers.map_or(0, |numbers| numbers.known_mask),
            text_mask: result
                .filter(|_| category == TypeCategory::Text)
                .map_or(0, |result| result.valid_mask),
        }
    }

    #[inline]
    pub fn get_integer(&self, row: usize) -> Option<i64> {
        let lane = row % LANES;
        self.numbers.filter(|_| self.integer_mask >> lane & 1 == 1).map(|numbers| numbers.unscaled[lane])
    }

    /// Returns the numbers of all lanes, and the lanes that hold an integer, if any does.
    #[inline]
    pub fn get_integers(&self) -> Option<(&'a [i64; LANES], u64)> {
        self.numbers.filter(|_| self.integer_mask != 0).map(|numbers| (&numbers.unscaled, self.integer_mask))
    }

    /// Returns a value that has the key encoding of the cell's, if the cell's number is known. Its scale
    /// and its UTC offset may differ from the cell's.
    #[inline]
    pub fn get_key_value(&self, row: usize) -> Option<Value<'static>> {
        let lane = row % LANES;
        let numbers = self.numbers.filter(|numbers| numbers.known_mask >> lane & 1 == 1)?;
        let number = numbers.unscaled[lane];
        let get_timestamp = || DateTime::from_timestamp_micros(number).map(|instant| instant.naive_utc());
        Some(match self.category {
            TypeCategory::Number if numbers.scale == 0 => Value::Int(number),
            TypeCategory::Number => Value::Decimal(Decimal::try_new(number, numbers.scale).ok()?),
            TypeCategory::Bool => Value::Bool(number != 0),
            TypeCategory::Date => Value::Date(get_timestamp()?.date()),
            TypeCategory::Timestamp => Value::Timestamp(get_timestamp()?, None),
            TypeCategory::Text | TypeCategory::Time => return None,
        })
    }

    #[inline]
    pub fn is_verbatim_text(&self, row: usize) -> bool {
        self.text_mask >> (row % LANES) & 1 == 1
    }
}
