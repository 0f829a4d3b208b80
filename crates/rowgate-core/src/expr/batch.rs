//! Conditions over a whole batch, whose operands are aggregates and parameters.

use std::ops::Range;
use std::sync::Arc;

use chrono::NaiveDate;
use foldhash::HashMap;

use super::aggregate::{Aggregate, RowSelection};
use super::cast::to_text;
use super::parameter::ParameterUse;
use super::tree::{Node, Predicate, borrow_value};
use super::{ColumnRef, EvalError, RowRef, RowVector, TextOperand, Usage, ValueSource};
use crate::finding::truncate_value;
use crate::simd::cell_vector::SimdResult;
use crate::types::Value;

/// A table whose columns the aggregates of a check can read.
pub(crate) struct TableRef<'a> {
    /// The name that qualifies its columns. `None` for the only table of a schema.
    pub name: Option<&'a str>,
    pub columns: &'a [ColumnRef<'a>],
}

/// The aggregates and parameters of all the checks in one document.
pub(crate) struct BatchScope<'a> {
    pub(super) tables: &'a [TableRef<'a>],
    pub aggregates: Vec<Aggregate>,
    /// Maps the SQL text of each aggregate without parameters to its index, so that it is computed once.
    pub(super) aggregate_indices: HashMap<(String, RowSelection), usize>,
    pub parameters: Vec<Arc<ParameterUse>>,
}

impl<'a> BatchScope<'a> {
    pub fn new(tables: &'a [TableRef<'a>]) -> Self {
        Self { tables, aggregates: Vec::new(), aggregate_indices: HashMap::default(), parameters: Vec::new() }
    }
}

/// A type-checked boolean expression, in which `Node::Column` is an index of [`BatchScope::aggregates`].
#[derive(Clone, Debug)]
pub(crate) struct BatchCondition {
    pub(super) root: Node,
    /// The indices of the aggregates that it reads.
    pub aggregates: Vec<usize>,
    /// The indices of its parameters, including those inside its aggregates.
    pub parameters: Range<usize>,
    /// The comparisons outside its aggregates, whose operands a report shows.
    pub comparisons: Vec<BatchComparison>,
}

/// A comparison, `BETWEEN` or `IN` within a [`BatchCondition`].
#[derive(Clone, Debug)]
pub(crate) struct BatchComparison {
    pub sql: String,
    pub(super) node: Node,
    /// The indices of the aggregates that it reads.
    pub aggregates: Vec<usize>,
    /// The indices of its parameters, including those inside its aggregates.
    pub parameters: Range<usize>,
}

/// The operands of the checks of one batch.
pub(crate) struct BatchValues<'a> {
    /// The result of each aggregate.
    pub aggregates: &'a [Value<'static>],
    pub parameters: &'a [Value<'static>],
    pub today: NaiveDate,
    pub usage: &'a Usage<'a>,
}

impl BatchValues<'_> {
    fn to_row_vector(&self) -> RowVector<'_> {
        RowVector {
            source: self,
            row_mask: 1,
            today: self.today,
            parameters: self.parameters,
            usage: self.usage,
        }
    }

    fn evaluate_boolean(&self, node: &Node) -> Result<Option<bool>, EvalError> {
        node.evaluate_boolean(&RowRef { rows: &self.to_row_vector(), lane: 0 })
    }

    /// Returns the value of `node` as truncated text, or `None` if it is NULL or fails to evaluate.
    fn format_value(&self, node: &Node) -> Option<String> {
        let rows = self.to_row_vector();
        match node.evaluate_value(&RowRef { rows: &rows, lane: 0 }) {
            Ok(Value::Null | Value::Invalid) | Err(_) => None,
            Ok(value) => Some(truncate_value(&to_text(&value))),
        }
    }
}

impl ValueSource for BatchValues<'_> {
    fn get_value(&self, column: usize, _lane: usize) -> Value<'_> {
        borrow_value(&self.aggregates[column])
    }

    fn get_simd_result(&self, _column: usize) -> Option<&SimdResult> {
        None
    }

    fn get_texts(&self, _column: usize) -> Option<TextOperand<'_>> {
        None
    }
}

impl BatchCondition {
    /// Evaluates the condition. `None` is SQL NULL.
    pub fn evaluate(&self, values: &BatchValues<'_>) -> Result<Option<bool>, EvalError> {
        values.evaluate_boolean(&self.root)
    }
}

impl BatchComparison {
    /// Returns whether the comparison is true.
    pub fn is_true(&self, values: &BatchValues<'_>) -> bool {
        values.evaluate_boolean(&self.node) == Ok(Some(true))
    }

    /// Returns the text of the left and of the right side. A NULL is `None`.
    pub fn format_sides(&self, values: &BatchValues<'_>) -> (Option<String>, Option<String>) {
        let format_item = |node: &Node| values.format_value(node).unwrap_or_else(|| "NULL".to_owned());
        let join_items = |items: Vec<String>| Some(truncate_value(&items.join(", ")));
        let (left, right) = match get_comparison(&self.node) {
            Some(Predicate::Compare(_, left, right) | Predicate::NotDistinct(left, right)) => {
                (left, values.format_value(right))
            }
            Some(Predicate::Between(operand, low, high)) => {
                (operand, Some(format!("{} AND {}", format_item(low), format_item(high))))
            }
            Some(Predicate::In(operand, items)) => {
                (operand, join_items(items.iter().map(format_item).collect()))
            }
            Some(Predicate::InSorted(operand, items)) => {
                (operand, join_items(items.iter().map(|item| to_text(item).into_owned()).collect()))
            }
            _ => return (None, None),
        };
        (values.format_value(left), right)
    }
}

/// Returns the predicate of `node` without its negation, if it compares two sides.
pub(super) fn get_comparison(node: &Node) -> Option<&Predicate> {
    let Node::Predicate(predicate) = node else { return None };
    match &**predicate {
        Predicate::Not(operand) => get_comparison(operand),
        Predicate::Matches(..) | Predicate::IsNull(_) | Predicate::Junction { .. } => None,
        comparison => Some(comparison),
    }
}
