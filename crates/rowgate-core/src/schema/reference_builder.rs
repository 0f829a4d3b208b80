//! Parses the values of a reference list with the type of a column.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::column::Column;
use super::reference_set::ReferenceSet;
use crate::cell::Cell;
use crate::error::Error;
use crate::memory_meter::{MeterReservation, SharedMeter};
use crate::types::Value;

/// The column keys that do not affect parsing, or that [`ReferenceFormat`] stores in resolved form.
const IGNORED_KEYS: &[&str] = &[
    "name",
    "description",
    "required",
    "default",
    "aliases",
    "path",
    "enum",
    "null_values",
    "trim",
    "width",
    "start",
    "sensitive",
    "severity",
    "message",
    "unique",
    "nulls_collide",
    "references",
    "meta",
    "min_length",
    "max_length",
    "length_unit",
    "pattern",
    "key_ignores",
    "min",
    "max",
    "exclusive_min",
    "exclusive_max",
];

/// The settings that determine how a column parses a list. Columns with equal formats share one set.
#[derive(Clone, Debug, Eq)]
pub struct ReferenceFormat {
    /// The type and its options, each serialized as JSON.
    options: BTreeMap<String, String>,
    trim: bool,
    null_values: Arc<[String]>,
}

impl ReferenceFormat {
    /// Returns the format in which `column` reads its list.
    pub fn new(column: &Column) -> Self {
        // Under `ignore_case`, `enum` determines the spelling of a parsed value.
        let is_parsed_by_enum = |key: &str| key == "enum" && column.options.contains_key("ignore_case");
        let options = column
            .options
            .iter()
            .filter(|(key, _)| !IGNORED_KEYS.contains(&key.as_str()) || is_parsed_by_enum(key));
        Self {
            options: options.map(|(key, value)| (key.clone(), value.to_string())).collect(),
            trim: column.trim,
            null_values: Arc::clone(&column.null_values),
        }
    }
}

// Thousands of columns can inherit one long `null_values`, so neither method reads it for each of them.
impl PartialEq for ReferenceFormat {
    fn eq(&self, other: &Self) -> bool {
        (&self.options, self.trim) == (&other.options, other.trim)
            && (Arc::ptr_eq(&self.null_values, &other.null_values) || self.null_values == other.null_values)
    }
}

impl Hash for ReferenceFormat {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.options, self.trim, self.null_values.first()).hash(hasher);
    }
}

/// Builds a [`ReferenceSet`], and reports its size to a meter.
pub struct ReferenceSetBuilder<'a> {
    column: &'a Column,
    set: ReferenceSet,
    key_buffer: Vec<u8>,
    temporary_memory: MeterReservation,
}

impl<'a> ReferenceSetBuilder<'a> {
    /// Starts an empty set whose values `column` parses.
    pub fn new(column: &'a Column, meter: SharedMeter) -> Self {
        let temporary_memory = MeterReservation::new(&meter);
        Self { column, set: ReferenceSet::new(meter), key_buffer: Vec::new(), temporary_memory }
    }

    /// Adds `text` to the set, unless it is null or invalid in the column.
    ///
    /// # Errors
    ///
    /// Fails if the meter rejects the memory, or the set exceeds 4 GiB.
    pub fn add_value(&mut self, text: &str) -> Result<(), Error> {
        let Some(cell) = self.column.normalize_cell(Cell::text(text)) else { return Ok(()) };
        let value = match self.column.parse_normalized(cell) {
            Value::Invalid if self.column.nested.is_none() => {
                self.column.value_type.parse_canonical(cell.text)
            }
            value => value,
        };
        self.set.insert_value(&value, &mut self.key_buffer)?;
        // During a reallocation, the old and the doubled buffer both exist.
        self.temporary_memory.grow_to(self.set.get_heap_bytes() / 2 * 3)
    }

    /// Returns the set, and reserves its final size.
    ///
    /// # Errors
    ///
    /// Fails if the meter rejects the memory.
    pub fn finish(self) -> Result<ReferenceSet, Error> {
        let Self { mut set, temporary_memory, .. } = self;
        set.shrink_to_fit();
        drop(temporary_memory);
        set.meter.reserve(set.get_heap_bytes())?;
        Ok(set)
    }
}
