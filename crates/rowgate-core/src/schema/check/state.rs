//! The partial result of a set of checks.

use serde::{Deserialize, Serialize};

use super::CheckSet;
use crate::expr::AggregateState;

/// What the checks of a [`CheckSet`] know about some rows. The default state has no rows.
///
/// [`Self::merge`] is exact, associative and commutative, so the states of blocks, files, tables and partitions
/// can be merged in any grouping. The serialized form contains row values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckState {
    /// The number of rows, to which `max_failed_percent` refers.
    pub row_count: u64,
    /// The state of each aggregate. Empty in the default state.
    pub aggregates: Vec<AggregateState>,
    /// For each threshold, the number of rows with a finding at its column or rule. Empty in the default state.
    pub failed_row_counts: Vec<u64>,
}

impl CheckState {
    /// Returns a state without rows that has an entry for each aggregate and threshold of `checks`.
    pub fn new(checks: &CheckSet) -> Self {
        Self {
            row_count: 0,
            aggregates: vec![AggregateState::default(); checks.aggregates.len()],
            failed_row_counts: vec![0; checks.thresholds.len()],
        }
    }

    /// Adds the rows of `other`, which must belong to the same [`CheckSet`].
    pub fn merge(&mut self, other: &Self) {
        self.row_count += other.row_count;
        self.aggregates.resize_with(self.aggregates.len().max(other.aggregates.len()), Default::default);
        for (state, other_state) in self.aggregates.iter_mut().zip(&other.aggregates) {
            state.merge(other_state);
        }
        self.failed_row_counts.resize(self.failed_row_counts.len().max(other.failed_row_counts.len()), 0);
        for (count, other_count) in self.failed_row_counts.iter_mut().zip(&other.failed_row_counts) {
            *count += other_count;
        }
    }

    /// Returns the size of the state's allocations.
    pub fn get_heap_bytes(&self) -> usize {
        size_of_val(&self.aggregates[..])
            + self.aggregates.iter().map(AggregateState::get_heap_bytes).sum::<usize>()
    }

    /// Returns an upper bound on the bytes that merging `other` allocates.
    pub fn estimate_merge_bytes(&self, other: &Self) -> usize {
        let empty_state = AggregateState::default();
        let estimate_bytes = |(index, other_state)| {
            let state: Option<&AggregateState> = self.aggregates.get(index);
            state.unwrap_or(&empty_state).estimate_merge_bytes(other_state)
        };
        other.aggregates.iter().enumerate().map(estimate_bytes).sum()
    }
}
