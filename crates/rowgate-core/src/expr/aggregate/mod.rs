//! Aggregate functions over the rows of a batch. Their state is exact, so no result depends on how the rows
//! are split into blocks or on the order in which the states are merged.

mod distinct;
mod extremum;
mod state;
mod sum;

use std::cmp::Ordering;
use std::ops::Range;

use rust_decimal::Decimal;

pub use self::state::AggregateState;
use super::number::{self, Operator};
use super::tree::Node;
use super::units::list_unit_operands;
use super::{EvalError, RowRef, RowVector};
use crate::simd::cell_vector::{ScaledVector, iter_set_bits};
use crate::types::{TypeCategory, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AggregateFunction {
    Count,
    CountDistinct,
    Sum,
    Average,
    /// `MIN` for `Less`, and `MAX` for `Greater`.
    Extremum(Ordering),
    StandardDeviation {
        is_sample: bool,
    },
}

/// The rows that an aggregate reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RowSelection {
    All,
    Accepted,
}

/// A type-checked call of an aggregate function.
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// The index of the table whose rows it reads.
    pub table: usize,
    pub rows: RowSelection,
    /// The columns that the argument reads.
    pub argument_columns: Vec<usize>,
    /// The columns that the `FILTER` condition reads.
    pub filter_columns: Vec<usize>,
    /// The indices of the parameters in the argument and in the `FILTER` condition.
    pub(crate) parameters: Range<usize>,
    pub(super) function: AggregateFunction,
    /// `None` for `COUNT(*)`.
    pub(super) argument: Option<Node>,
    pub(super) argument_category: Option<TypeCategory>,
    pub(super) filter: Option<Node>,
    /// Whether the trees are shallow enough for vectorized evaluation.
    pub(super) is_vectorized: bool,
}

impl Aggregate {
    /// Returns whether the result is a count, which reveals no value of a row.
    pub fn is_count(&self) -> bool {
        matches!(self.function, AggregateFunction::Count | AggregateFunction::CountDistinct)
    }

    /// Yields the columns whose parsed values it reads. `COUNT(column)` needs only the column's validity.
    pub fn iter_parsed_columns(&self) -> impl Iterator<Item = usize> {
        let is_column_count =
            self.function == AggregateFunction::Count && matches!(self.argument, Some(Node::Column(_)));
        self.argument_columns.iter().filter(move |_| !is_column_count).chain(&self.filter_columns).copied()
    }

    /// Returns the column whose values have the unit of the result, as `amount` does for `SUM(amount)`.
    pub(super) fn get_result_column(&self) -> Option<usize> {
        let argument = self.argument.as_ref().filter(|_| !self.is_count())?;
        list_unit_operands(argument).into_iter().find_map(|operand| match *operand {
            Node::Column(column) => Some(column),
            _ => None,
        })
    }

    /// Returns whether the result may equal a value that was redacted from the findings.
    pub(crate) fn reveals_redacted_value(&self, state: &AggregateState) -> bool {
        state.has_redacted_input
            && !self.is_count()
            && (state.count == 1 || matches!(self.function, AggregateFunction::Extremum(_)))
    }

    /// Adds the rows in `selected_mask` to `state`. An error in a row is recorded in `state`.
    ///
    /// # Errors
    ///
    /// Returns only [`EvalError::Interrupted`].
    pub fn accumulate_rows(
        &self,
        rows: &RowVector<'_>,
        selected_mask: u64,
        state: &mut AggregateState,
    ) -> Result<(), EvalError> {
        rows.usage.add_vector_operation()?;
        let selected_mask = self.apply_filter(rows, selected_mask, state)?;
        let Some(argument) = self.argument.as_ref().filter(|_| selected_mask != 0) else {
            state.count += u64::from(selected_mask.count_ones());
            return Ok(());
        };
        let finished_mask =
            if self.is_vectorized { self.accumulate_vector(argument, rows, selected_mask, state) } else { 0 };
        for lane in iter_set_bits(selected_mask & !finished_mask) {
            match argument.evaluate_value(&RowRef { rows, lane }) {
                Ok(Value::Null | Value::Invalid) => {}
                Ok(value) => self.accumulate_value(&value, state),
                Err(error) => state.record_error(error)?,
            }
        }
        Ok(())
    }

    /// Returns the rows in `selected_mask` for which the `FILTER` condition is true.
    fn apply_filter(
        &self,
        rows: &RowVector<'_>,
        selected_mask: u64,
        state: &mut AggregateState,
    ) -> Result<u64, EvalError> {
        let Some(filter) = &self.filter else { return Ok(selected_mask) };
        let masks =
            if self.is_vectorized { filter.evaluate_masks(rows, selected_mask) } else { Default::default() };
        let mut true_mask = masks.true_mask & selected_mask;
        for lane in iter_set_bits(selected_mask & !(masks.true_mask | masks.false_mask | masks.null_mask)) {
            match filter.evaluate_boolean(&RowRef { rows, lane }) {
                Ok(result) => true_mask |= u64::from(result == Some(true)) << lane,
                Err(error) => state.record_error(error)?,
            }
        }
        Ok(true_mask)
    }

    /// The reference implementation, for a `value` that is not null.
    fn accumulate_value(&self, value: &Value<'_>, state: &mut AggregateState) {
        state.count += 1;
        match self.function {
            AggregateFunction::Count => {}
            AggregateFunction::CountDistinct => state.distinct_values.insert_value(value),
            AggregateFunction::Sum | AggregateFunction::Average => state.sum.add_value(value),
            AggregateFunction::Extremum(Ordering::Less) => state.minimum.update(value, Ordering::Less),
            AggregateFunction::Extremum(_) => state.maximum.update(value, Ordering::Greater),
            AggregateFunction::StandardDeviation { .. } => {
                state.sum.add_value(value);
                state.sum_of_squares.add_square(value);
            }
        }
    }

    /// Adds the selected rows whose values the SIMD pass parsed. Returns the rows that need no further work.
    fn accumulate_vector(
        &self,
        argument: &Node,
        rows: &RowVector<'_>,
        selected_mask: u64,
        state: &mut AggregateState,
    ) -> u64 {
        if let (AggregateFunction::Count, Node::Column(column)) = (self.function, argument) {
            let Some(result) = rows.source.get_simd_result(*column) else { return 0 };
            state.count += u64::from((selected_mask & result.valid_mask & !result.null_mask).count_ones());
            return result.valid_mask | result.null_mask;
        }
        if self.argument_category == Some(TypeCategory::Text) {
            let Some(texts) = argument.evaluate_texts(rows) else { return 0 };
            for lane in iter_set_bits(selected_mask & texts.known_mask) {
                self.accumulate_value(&Value::Text(texts.values[lane].into()), state);
            }
            return texts.known_mask | texts.null_mask;
        }
        let Some(operand) = argument.evaluate_numbers(rows) else { return 0 };
        let (numbers, known_mask) = (&operand.numbers, selected_mask & operand.numbers.known_mask);
        let mut added_mask = known_mask;
        match self.function {
            AggregateFunction::Count => {}
            AggregateFunction::Sum | AggregateFunction::Average => state.sum.add_lanes(numbers, known_mask),
            AggregateFunction::StandardDeviation { .. } => {
                state.sum.add_lanes(numbers, known_mask);
                state.sum_of_squares.add_lane_squares(numbers, known_mask);
            }
            // Only the extreme lane can change the state. The caller evaluates it, which gives its typed value.
            AggregateFunction::Extremum(direction) => {
                added_mask &= !extremum::find_extreme_lane_mask(numbers, known_mask, direction);
            }
            AggregateFunction::CountDistinct => {
                let ScaledVector { ref unscaled, scale, .. } = *numbers;
                if self.argument_category != Some(TypeCategory::Number) || scale > Decimal::MAX_SCALE {
                    return operand.null_mask;
                }
                for unscaled in iter_set_bits(known_mask).map(|lane| unscaled[lane]) {
                    let value = if scale == 0 {
                        Value::Int(unscaled)
                    } else {
                        Value::Decimal(Decimal::new(unscaled, scale))
                    };
                    state.distinct_values.insert_value(&value);
                }
            }
        }
        state.count += u64::from(added_mask.count_ones());
        added_mask | operand.null_mask
    }

    /// Returns the result for the rows in `state`.
    pub(crate) fn compute_result(&self, state: &AggregateState) -> Result<Value<'static>, EvalError> {
        if let Some(error) = state.error {
            return Err(error);
        }
        let count = Value::Int(state.count as i64);
        match self.function {
            AggregateFunction::Count => Ok(count),
            AggregateFunction::CountDistinct => Ok(Value::Int(state.distinct_values.count_values() as i64)),
            AggregateFunction::Sum => state.sum.to_value(),
            AggregateFunction::Average => match state.sum.to_value()? {
                _ if state.count == 0 => Ok(Value::Null),
                sum @ Value::NonFinite(_) => Ok(sum),
                sum => number::apply_operator(Operator::Divide, &sum, &count),
            },
            AggregateFunction::Extremum(Ordering::Less) => Ok(state.minimum.to_value()),
            AggregateFunction::Extremum(_) => Ok(state.maximum.to_value()),
            AggregateFunction::StandardDeviation { is_sample } => {
                sum::compute_standard_deviation(state.count, &state.sum, &state.sum_of_squares, is_sample)
            }
        }
    }
}
