//! Aggregates blocks for the checks of a batch, within the memory budget.

use std::sync::Arc;

use chrono::NaiveDate;
use foldhash::HashMap;
use rowgate_core::error::Error;
use rowgate_core::expr::{RowSelection, RowVector};
use rowgate_core::finding::{Finding, FindingTarget};
use rowgate_core::schema::{CheckResult, CheckSet, CheckState, Parameters, Schema};
use rowgate_core::simd::cell_vector::{LANES, mask_first_lanes};
use rowgate_core::types::Value;

use super::block::ValidatedBlock;
use super::rules::{RuleValues, create_usage};
use crate::context::{ExecutionContext, Reservation};

const MEMORY_CONSUMER: &str = "the distinct values of the checks";

/// Computes the contribution of each block of one table to a set of checks. All workers share it.
pub struct BlockAggregator {
    checks: Arc<CheckSet>,
    table: usize,
    /// The values of the parameters that are known before the rows.
    parameter_values: Vec<Value<'static>>,
    current_date: NaiveDate,
    /// The indices of the thresholds that count the findings at each target.
    threshold_indices: HashMap<FindingTarget, Vec<usize>>,
}

impl BlockAggregator {
    /// Returns `None` if `checks` needs nothing from the rows of the table at index `table`.
    pub fn new(
        checks: &Arc<CheckSet>,
        table: usize,
        parameters: &Parameters,
        current_date: NaiveDate,
    ) -> Option<Self> {
        if checks.thresholds().is_empty()
            && checks.aggregates().iter().all(|aggregate| aggregate.table != table)
        {
            return None;
        }
        let mut threshold_indices = HashMap::<_, Vec<_>>::default();
        for (index, threshold) in checks.thresholds().iter().enumerate() {
            for target in &threshold.targets {
                threshold_indices.entry(target.clone()).or_default().push(index);
            }
        }
        let parameter_values = checks.parse_parameters(parameters);
        Some(Self { checks: Arc::clone(checks), table, parameter_values, current_date, threshold_indices })
    }

    /// Aggregates `block`, whose findings must be complete and sorted, and whose cells must not be redacted.
    ///
    /// # Errors
    /// Fails if the request is interrupted or exceeds the memory budget.
    pub fn aggregate_block(
        &self,
        context: &ExecutionContext,
        schema: &Schema,
        column_positions: &[Option<usize>],
        block: &ValidatedBlock<'_>,
    ) -> Result<CheckAccumulator, Error> {
        let ValidatedBlock { block, values, findings, .. } = block;
        let mut state = CheckState { row_count: block.row_count() as u64, ..CheckState::new(&self.checks) };
        let mut reservation = context.try_reserve_memory(MEMORY_CONSUMER, state.get_heap_bytes())?;
        self.count_failed_rows(findings, &mut state.failed_row_counts);
        let mut rejected_masks = vec![0_u64; block.row_count().div_ceil(LANES)];
        for finding in findings.iter().filter(|finding| !finding.is_warning) {
            rejected_masks[finding.row / LANES] |= 1 << (finding.row % LANES);
        }
        let usage = create_usage(context, block.text_bytes() / rejected_masks.len().max(1));
        for (first_row, rejected_mask) in block.iter_vector_starts().zip(rejected_masks) {
            let source = RuleValues { schema, column_positions, block, values, first_row };
            let row_mask = mask_first_lanes(block.row_count() - first_row);
            let (today, parameters) = (self.current_date, &self.parameter_values[..]);
            let rows = RowVector { source: &source, row_mask, today, parameters, usage: &usage };
            let aggregates = self.checks.aggregates().iter().zip(&mut state.aggregates);
            for (aggregate, aggregate_state) in
                aggregates.filter(|(aggregate, _)| aggregate.table == self.table)
            {
                let selected_mask = match aggregate.rows {
                    RowSelection::All => row_mask,
                    RowSelection::Accepted => row_mask & !rejected_mask,
                };
                let heap_bytes = aggregate_state.get_heap_bytes();
                if aggregate.accumulate_rows(&rows, selected_mask, aggregate_state).is_err() {
                    context.check_interrupted()?;
                }
                if let added_bytes @ 1.. = aggregate_state.get_heap_bytes().saturating_sub(heap_bytes) {
                    reservation.try_grow(added_bytes)?;
                }
            }
        }
        // Vectorized evaluation does not report an interruption, and its result is then incomplete.
        context.check_interrupted()?;
        Ok(CheckAccumulator { state, reservation })
    }

    /// Records that `redact_findings` redacted cells of `columns`, so that no result reveals them.
    pub fn mark_redacted_columns(
        &self,
        schema: &Schema,
        columns: &[usize],
        block_state: &mut CheckAccumulator,
    ) {
        for (aggregate, state) in self.checks.aggregates().iter().zip(&mut block_state.state.aggregates) {
            let is_redacted = |&index: &usize| columns.contains(&schema.get_parent_index(index));
            state.has_redacted_input |=
                aggregate.table == self.table && aggregate.argument_columns.iter().any(is_redacted);
        }
    }

    fn count_failed_rows(&self, findings: &[Finding], failed_row_counts: &mut [u64]) {
        if failed_row_counts.is_empty() {
            return;
        }
        let mut last_counted_rows = vec![None; failed_row_counts.len()];
        for finding in findings {
            for &index in self.threshold_indices.get(&finding.target).into_iter().flatten() {
                let is_new_row = self.checks.thresholds()[index].counts_finding(finding)
                    && last_counted_rows[index].replace(finding.row) != Some(finding.row);
                failed_row_counts[index] += u64::from(is_new_row);
            }
        }
    }
}

/// A [`CheckState`] and the reservation of its memory.
pub struct CheckAccumulator {
    state: CheckState,
    reservation: Reservation,
}

impl CheckAccumulator {
    /// Returns an accumulator without rows.
    pub fn new(context: &ExecutionContext) -> Self {
        Self { state: CheckState::default(), reservation: context.create_memory_reservation(MEMORY_CONSUMER) }
    }

    /// Wraps `state`, whose memory the caller has already allocated.
    pub fn from_state(context: &ExecutionContext, state: CheckState) -> Self {
        Self { state, ..Self::new(context) }
    }

    pub fn into_state(self) -> CheckState {
        self.state
    }

    /// Adds the rows of `other`.
    ///
    /// # Errors
    /// Fails if the merged state exceeds the memory budget.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.reservation.try_grow(self.state.estimate_merge_bytes(&other.state))?;
        self.state.merge(&other.state);
        self.reservation.try_resize(self.state.get_heap_bytes())
    }

    /// Returns the result of each check and threshold for the rows so far.
    ///
    /// # Errors
    /// Fails if the request is interrupted.
    pub fn evaluate_checks(
        &self,
        checks: &CheckSet,
        parameters: &Parameters,
        current_date: NaiveDate,
    ) -> Result<Vec<CheckResult>, Error> {
        let context = self.reservation.context();
        let results = checks.evaluate(&self.state, parameters, current_date, &create_usage(context, 0));
        context.check_interrupted()?;
        Ok(results)
    }
}
