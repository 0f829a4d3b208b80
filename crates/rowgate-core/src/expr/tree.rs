//! The type-checked expression tree and its row-by-row evaluation in SQL's three-valued logic.
//!
//! Binding has checked all types, so an operand of an unexpected variant is either null or a cell that failed
//! type validation. Both evaluate to NULL.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use super::cast::CastTarget;
use super::compare::{Comparison, compare_values};
use super::function::Function;
use super::number::{self, Operator};
use super::parameter::ParameterUse;
use super::text::TextPattern;
use super::{EvalError, RowRef};
use crate::types::Value;

#[derive(Clone, Debug)]
pub enum Node {
    Literal(Value<'static>),
    Column(usize),
    Today,
    Parameter(Arc<ParameterUse>),
    Predicate(Box<Predicate>),
    Arithmetic(Operator, Box<[Node; 2]>),
    /// A function call, which is NULL if any argument is NULL.
    Call(Function, Vec<Node>),
    Cast {
        operand: Box<Node>,
        target: Box<CastTarget>,
        is_try_cast: bool,
    },
    Coalesce(Vec<Node>),
    NullIf(Box<[Node; 2]>),
    /// `GREATEST` or `LEAST`. Null arguments are ignored.
    Extremum(Ordering, Vec<Node>),
    Case {
        operand: Option<Box<Node>>,
        branches: Vec<(Node, Node)>,
        else_result: Box<Node>,
    },
}

/// A node with a boolean result.
#[derive(Clone, Debug)]
pub enum Predicate {
    Compare(Comparison, Node, Node),
    Between(Node, Node, Node),
    In(Node, Vec<Node>),
    /// `IN` with a sorted list of non-null constants.
    InSorted(Node, Vec<Value<'static>>),
    Matches(Node, TextPattern),
    IsNull(Node),
    /// `IS NOT DISTINCT FROM`: equality in which two nulls are equal.
    NotDistinct(Node, Node),
    Not(Node),
    /// `AND` or `OR`. Evaluation stops at the first term that equals `short_circuit_value`, which is false
    /// for `AND`.
    Junction {
        short_circuit_value: bool,
        terms: Vec<Node>,
    },
}

type PredicateResult = Result<Option<bool>, EvalError>;

impl Node {
    pub const NULL: Node = Node::Literal(Value::Null);

    #[inline]
    pub fn evaluate_boolean<'a>(&'a self, row: &RowRef<'a>) -> PredicateResult {
        let text_bytes = row.rows.usage.text_bytes.get();
        let boolean = match self {
            Node::Predicate(predicate) => predicate.evaluate_row(row),
            other => other.evaluate_operand(row).map(|value| match *value {
                Value::Bool(boolean) => Some(boolean),
                _ => None,
            }),
        };
        row.rows.usage.text_bytes.set(text_bytes);
        boolean
    }

    /// Evaluates a whole expression of any type. The caller must not keep a computed string.
    pub fn evaluate_value<'a>(&'a self, row: &RowRef<'a>) -> Result<Value<'a>, EvalError> {
        let text_bytes = row.rows.usage.text_bytes.get();
        let value = self.evaluate_metered(row);
        row.rows.usage.text_bytes.set(text_bytes);
        value
    }

    /// Evaluates an operand. Most are leaves, which are handled inline without recursion.
    #[inline(always)]
    fn evaluate_operand<'a>(&'a self, row: &RowRef<'a>) -> Result<Cow<'a, Value<'a>>, EvalError> {
        let value = match self {
            Node::Literal(value) => Cow::Borrowed(value),
            Node::Column(column) => Cow::Owned(row.get_value(*column)),
            other => return other.evaluate_metered(row).map(Cow::Owned),
        };
        row.rows.usage.add_operand(&value)?;
        Ok(value)
    }

    /// Evaluates the node, and replaces the string bytes of its operands with those of its result in
    /// [`Usage`](super::Usage).
    #[inline]
    fn evaluate_metered<'a>(&'a self, row: &RowRef<'a>) -> Result<Value<'a>, EvalError> {
        let usage = row.rows.usage;
        let text_bytes = usage.text_bytes.get();
        let value = self.evaluate_node(row)?;
        let result_bytes = if let Value::Text(Cow::Owned(text)) = &value { text.len() } else { 0 };
        usage.text_bytes.set(text_bytes + result_bytes);
        usage.add_operand(&value)?;
        Ok(value)
    }

    fn evaluate_node<'a>(&'a self, row: &RowRef<'a>) -> Result<Value<'a>, EvalError> {
        Ok(match self {
            Node::Literal(value) => borrow_value(value),
            Node::Column(column) => row.get_value(*column),
            Node::Today => Value::Date(row.rows.today),
            Node::Parameter(parameter) => borrow_value(&row.rows.parameters[parameter.index]),
            Node::Predicate(predicate) => predicate.evaluate_row(row)?.map_or(Value::Null, Value::Bool),
            Node::Arithmetic(operator, operands) => number::apply_operator(
                *operator,
                &*operands[0].evaluate_operand(row)?,
                &*operands[1].evaluate_operand(row)?,
            )?,
            Node::Call(function, arguments) => evaluate_call(*function, arguments, row)?,
            Node::Cast { operand, target, is_try_cast } => {
                match target.cast_value(&*operand.evaluate_operand(row)?) {
                    Some(value) => value,
                    None if *is_try_cast => Value::Null,
                    None => return Err(EvalError::InvalidCast),
                }
            }
            Node::Coalesce(arguments) => {
                let mut values = arguments.iter().map(|argument| argument.evaluate_metered(row));
                values.find(|value| !value.as_ref().is_ok_and(is_null)).unwrap_or(Ok(Value::Null))?
            }
            Node::NullIf(operands) => {
                let value = operands[0].evaluate_metered(row)?;
                let is_equal = evaluate_equality(&value, &*operands[1].evaluate_operand(row)?) == Some(true);
                if is_equal { Value::Null } else { value }
            }
            Node::Extremum(direction, arguments) => {
                arguments.iter().try_fold(Value::Null, |extremum, argument| {
                    let value = argument.evaluate_metered(row)?;
                    let is_new_extremum =
                        is_null(&extremum) || compare_values(&value, &extremum) == Some(*direction);
                    Ok(if is_new_extremum { value } else { extremum })
                })?
            }
            Node::Case { operand, branches, else_result } => {
                select_case_branch(operand.as_deref(), branches, row)?
                    .unwrap_or(else_result)
                    .evaluate_metered(row)?
            }
        })
    }
}

impl Predicate {
    fn evaluate_row<'a>(&'a self, row: &RowRef<'a>) -> PredicateResult {
        Ok(match self {
            Predicate::Compare(comparison, left, right) => {
                compare_values(&*left.evaluate_operand(row)?, &*right.evaluate_operand(row)?)
                    .map(|order| comparison.is_satisfied_by(order))
            }
            Predicate::Between(operand, low, high) => {
                let value = operand.evaluate_operand(row)?;
                let is_above_low = compare_values(&value, &*low.evaluate_operand(row)?).map(Ordering::is_ge);
                let is_below_high =
                    compare_values(&value, &*high.evaluate_operand(row)?).map(Ordering::is_le);
                evaluate_junction(false, [is_above_low, is_below_high].into_iter().map(Ok))?
            }
            Predicate::In(operand, items) => {
                let value = operand.evaluate_operand(row)?;
                evaluate_junction(
                    true,
                    items.iter().map(|item| Ok(evaluate_equality(&value, &*item.evaluate_operand(row)?))),
                )?
            }
            Predicate::InSorted(operand, items) => {
                let value = operand.evaluate_operand(row)?;
                let order = |item: &Value<'_>| compare_values(item, &value).unwrap_or(Ordering::Less);
                (!is_null(&value)).then(|| items.binary_search_by(order).is_ok())
            }
            Predicate::Matches(operand, pattern) => match &*operand.evaluate_operand(row)? {
                Value::Text(text) => {
                    row.rows.usage.add_work(text.len().saturating_mul(pattern.get_cost_per_byte()))?;
                    Some(pattern.is_match(text))
                }
                _ => None,
            },
            Predicate::IsNull(operand) => Some(is_null(&*operand.evaluate_operand(row)?)),
            Predicate::NotDistinct(left, right) => {
                let (left, right) = (left.evaluate_operand(row)?, right.evaluate_operand(row)?);
                Some(evaluate_equality(&left, &right).unwrap_or(is_null(&left) && is_null(&right)))
            }
            Predicate::Not(operand) => operand.evaluate_boolean(row)?.map(|boolean| !boolean),
            Predicate::Junction { short_circuit_value, terms } => {
                evaluate_junction(*short_circuit_value, terms.iter().map(|term| term.evaluate_boolean(row)))?
            }
        })
    }
}

#[inline]
fn evaluate_junction(
    short_circuit_value: bool,
    terms: impl Iterator<Item = PredicateResult>,
) -> PredicateResult {
    let mut result = Some(!short_circuit_value);
    for term in terms {
        match term? {
            Some(boolean) if boolean == short_circuit_value => return Ok(Some(short_circuit_value)),
            Some(_) => {}
            None => result = None,
        }
    }
    Ok(result)
}

fn evaluate_call<'a>(
    function: Function,
    arguments: &'a [Node],
    row: &RowRef<'a>,
) -> Result<Value<'a>, EvalError> {
    let mut values = [Value::Null, Value::Null, Value::Null];
    for (value, argument) in values.iter_mut().zip(arguments) {
        *value = argument.evaluate_metered(row)?;
        if is_null(value) {
            return Ok(Value::Null);
        }
    }
    row.rows.usage.add_work(function.estimate_search_work(&values))?;
    row.rows.usage.reserve_text(function.estimate_allocation(&values))?;
    function.evaluate_call(values)
}

/// Returns the `THEN` node of the first matching branch of a `CASE`.
fn select_case_branch<'a>(
    operand: Option<&'a Node>,
    branches: &'a [(Node, Node)],
    row: &RowRef<'a>,
) -> Result<Option<&'a Node>, EvalError> {
    let operand = operand.map(|operand| operand.evaluate_operand(row)).transpose()?;
    for (when, then) in branches {
        let is_match = match &operand {
            Some(operand) => evaluate_equality(operand, &*when.evaluate_operand(row)?),
            None => when.evaluate_boolean(row)?,
        };
        if is_match == Some(true) {
            return Ok(Some(then));
        }
    }
    Ok(None)
}

#[inline]
fn evaluate_equality(left: &Value<'_>, right: &Value<'_>) -> Option<bool> {
    compare_values(left, right).map(Ordering::is_eq)
}

#[inline]
fn is_null(value: &Value<'_>) -> bool {
    matches!(value, Value::Null | Value::Invalid)
}

/// Copies `value`, but borrows its string.
#[inline]
pub fn borrow_value<'a>(value: &'a Value<'_>) -> Value<'a> {
    match value {
        Value::Text(text) => Value::Text(Cow::Borrowed(text)),
        other => other.clone(),
    }
}
