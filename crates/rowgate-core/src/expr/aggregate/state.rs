//! The partial result of one aggregate.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::distinct::DistinctSet;
use super::extremum::Extremum;
use super::sum::ExactSum;
use crate::expr::EvalError;

/// The state of an [`Aggregate`](super::Aggregate) over some rows. Each function updates only the fields that
/// it needs, so that merging needs no knowledge of the function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AggregateState {
    /// The number of values that are not null.
    pub(super) count: u64,
    pub(super) sum: ExactSum,
    pub(super) sum_of_squares: ExactSum,
    pub(super) minimum: Extremum,
    pub(super) maximum: Extremum,
    pub(super) distinct_values: DistinctSet,
    /// The least of the errors in any row, so that it does not depend on the order of the rows.
    pub(super) error: Option<EvalError>,
    /// Whether a column of the argument had a cell that may hold the value of a `sensitive` column.
    pub has_redacted_input: bool,
}

impl AggregateState {
    /// Records the error of one row. Returns [`EvalError::Interrupted`] instead of recording it.
    pub(super) fn record_error(&mut self, error: EvalError) -> Result<(), EvalError> {
        if error == EvalError::Interrupted {
            return Err(error);
        }
        self.error = Some(self.error.map_or(error, |recorded| recorded.min(error)));
        Ok(())
    }

    /// Adds the rows of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum.merge(&other.sum);
        self.sum_of_squares.merge(&other.sum_of_squares);
        self.minimum.merge(&other.minimum, Ordering::Less);
        self.maximum.merge(&other.maximum, Ordering::Greater);
        self.distinct_values.merge(&other.distinct_values);
        self.error = self.error.into_iter().chain(other.error).min();
        self.has_redacted_input |= other.has_redacted_input;
    }

    /// Returns the size of the allocations that grow with the input.
    #[inline]
    pub fn get_heap_bytes(&self) -> usize {
        self.minimum.get_heap_bytes() + self.maximum.get_heap_bytes() + self.distinct_values.get_heap_bytes()
    }

    /// Returns an upper bound on the bytes that merging `other` allocates.
    pub fn estimate_merge_bytes(&self, other: &Self) -> usize {
        other.minimum.get_heap_bytes()
            + other.maximum.get_heap_bytes()
            + self.distinct_values.estimate_merge_bytes(&other.distinct_values)
    }
}
