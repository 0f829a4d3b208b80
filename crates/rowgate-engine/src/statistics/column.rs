//! The mergeable statistics of one column.

use std::collections::BTreeMap;

use bigdecimal::ToPrimitive;
use foldhash::HashMap;
use rowgate_core::cell::Cell;
use rowgate_core::schema::Column;
use rowgate_core::types::{TypeCategory, Value, scalar_to_text};

use super::distinct::DistinctCounter;
use super::distribution::DistributionSketch;
use super::model::{ColumnStatistics, MIN_PROFILED_ROWS, round_significant};

/// An `enum` with more values is profiled like a column without one.
const MAX_CATEGORIES: usize = 256;

/// What is computed from the sampled values of a column.
pub enum Profile {
    /// For a sensitive column.
    CountsOnly,
    Numbers,
    Lengths,
    /// The categories come from the schema, so no text of a row is kept.
    Categories {
        names: Vec<String>,
        indexes_by_key: HashMap<Vec<u8>, usize>,
    },
    /// For dates and times, which are expected to move.
    DistinctOnly,
}

impl Profile {
    pub fn from_column(column: &Column) -> Self {
        let category = column.value_type.get_category();
        let allowed_values = column.options.get("enum").and_then(|values| values.as_array());
        match allowed_values.filter(|values| values.len() <= MAX_CATEGORIES) {
            _ if column.sensitive => Self::CountsOnly,
            _ if category == TypeCategory::Bool => {
                Self::from_categories(column, vec!["false".to_owned(), "true".to_owned()])
            }
            Some(values) => Self::from_categories(column, values.iter().filter_map(scalar_to_text).collect()),
            None if category == TypeCategory::Number => Self::Numbers,
            None if category == TypeCategory::Text => Self::Lengths,
            None => Self::DistinctOnly,
        }
    }

    fn from_categories(column: &Column, names: Vec<String>) -> Self {
        let encode_name = |name: &str| {
            let mut key = Vec::new();
            match column.value_type.parse_canonical(name) {
                Value::Invalid => column.parse_value(Cell::text(name)).write_key(&mut key),
                value => value.write_key(&mut key),
            }
            key
        };
        let indexes_by_key =
            names.iter().enumerate().map(|(index, name)| (encode_name(name), index)).collect();
        Self::Categories { names, indexes_by_key }
    }

    pub fn reads_sample(&self) -> bool {
        !matches!(self, Self::CountsOnly | Self::DistinctOnly)
    }
}

pub struct ColumnAccumulator {
    pub value_count: u64,
    pub null_count: u64,
    pub absent_count: u64,
    /// `None` for a sensitive column.
    pub distinct: Option<DistinctCounter>,
    distribution: DistributionSketch,
    /// The weight of each category, and last that of all other values.
    category_weights: Vec<u64>,
}

impl ColumnAccumulator {
    pub const MAX_HEAP_BYTES: usize = DistinctCounter::HEAP_BYTES + DistributionSketch::MAX_HEAP_BYTES;

    pub fn new(profile: &Profile) -> Self {
        Self {
            value_count: 0,
            null_count: 0,
            absent_count: 0,
            distinct: (!matches!(profile, Profile::CountsOnly)).then(DistinctCounter::new),
            distribution: DistributionSketch::new(),
            category_weights: match profile {
                Profile::Categories { names, .. } => vec![0; names.len() + 1],
                _ => Vec::new(),
            },
        }
    }

    /// Adds a `cell` that is not null and represents `weight` rows. `key` is a buffer to reuse.
    pub fn add_sample(
        &mut self,
        profile: &Profile,
        column: &Column,
        cell: Cell<'_>,
        weight: u64,
        key: &mut Vec<u8>,
    ) {
        match profile {
            Profile::CountsOnly | Profile::DistinctOnly => {}
            Profile::Lengths => self.distribution.add_number(cell.text.len() as f64, weight),
            Profile::Numbers => {
                let number = match column.parse_value(cell) {
                    Value::Int(number) => Some(number as f64),
                    Value::Decimal(number) => {
                        Some(number.mantissa() as f64 / 10f64.powi(number.scale() as i32))
                    }
                    Value::BigDecimal(number) => number.to_f64(),
                    _ => None,
                };
                self.distribution.add_number(number.unwrap_or(f64::NAN), weight);
            }
            Profile::Categories { names, indexes_by_key } => {
                key.clear();
                column.parse_value(cell).write_key(key);
                self.category_weights[indexes_by_key.get(key).copied().unwrap_or(names.len())] += weight;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.value_count += other.value_count;
        self.null_count += other.null_count;
        self.absent_count += other.absent_count;
        if let (Some(distinct), Some(other_distinct)) = (&mut self.distinct, &other.distinct) {
            distinct.merge(other_distinct);
        }
        self.distribution.merge(&other.distribution);
        self.category_weights
            .iter_mut()
            .zip(&other.category_weights)
            .for_each(|(sum, weight)| *sum += weight);
    }

    pub fn summarize(&self, profile: &Profile, column: &Column) -> ColumnStatistics {
        let mut statistics = ColumnStatistics {
            name: column.name.clone(),
            values: self.value_count,
            nulls: self.null_count,
            absent: self.absent_count,
            ..ColumnStatistics::default()
        };
        if self.value_count < MIN_PROFILED_ROWS {
            return statistics;
        }
        statistics.distinct =
            self.distinct.as_ref().map(|distinct| distinct.estimate_count().min(self.value_count));
        match profile {
            Profile::CountsOnly | Profile::DistinctOnly => {}
            Profile::Numbers => statistics.numbers = self.distribution.summarize(),
            Profile::Lengths => statistics.lengths = self.distribution.summarize(),
            Profile::Categories { names, .. } => statistics.shares = self.compute_shares(names),
        }
        statistics
    }

    fn compute_shares(&self, names: &[String]) -> Option<BTreeMap<String, f64>> {
        let total_weight = Some(self.category_weights.iter().sum::<u64>()).filter(|&weight| weight > 0)?;
        let shares = self.category_weights.iter().map(|&weight| weight as f64 / total_weight as f64);
        Some(names.iter().cloned().zip(shares.map(|share| round_significant(share, 3))).collect())
    }
}
