//! Vectorized predicates on a string column, evaluated directly on its cells.

use super::{BooleanMasks, NumericOperand};
use crate::expr::RowVector;
use crate::expr::compare::Comparison;
use crate::expr::tree::{Node, Predicate};
use crate::simd::cell_vector::{LANES, ScaledVector, filter_lanes};
use crate::types::Value;

/// The strings of a cell vector. `values` is meaningful in the lanes of `known_mask`, which SIMD validation
/// accepted.
pub struct TextOperand<'a> {
    pub known_mask: u64,
    pub null_mask: u64,
    pub values: [&'a str; LANES],
}

impl Node {
    pub fn evaluate_texts<'a>(&self, rows: &RowVector<'a>) -> Option<TextOperand<'a>> {
        let Node::Column(column) = self else { return None };
        rows.usage.add_vector_operation().ok()?;
        rows.source.get_texts(*column)
    }
}

impl Predicate {
    pub(super) fn evaluate_text_masks(
        &self,
        rows: &RowVector<'_>,
        requested_mask: u64,
    ) -> Option<BooleanMasks> {
        Some(match self {
            Predicate::Compare(comparison, operand, Node::Literal(Value::Text(literal))) => {
                let texts = operand.evaluate_texts(rows)?;
                let is_literal = |text: &str| text.len() == literal.len() && text.bytes().eq(literal.bytes());
                match comparison {
                    Comparison::Equal => texts.evaluate_predicate(requested_mask, is_literal),
                    Comparison::NotEqual => texts.evaluate_predicate(requested_mask, is_literal).not(),
                    _ => texts.evaluate_predicate(requested_mask, |text| {
                        comparison.is_satisfied_by(text.cmp(literal))
                    }),
                }
            }
            Predicate::Compare(comparison, left, right) => {
                let (left, right) = (left.evaluate_texts(rows)?, right.evaluate_texts(rows)?);
                let known_mask = left.known_mask & right.known_mask;
                let match_mask = filter_lanes(known_mask & requested_mask, |lane| {
                    comparison.is_satisfied_by(left.values[lane].cmp(right.values[lane]))
                });
                BooleanMasks::new(
                    match_mask,
                    known_mask & requested_mask,
                    (left.known_mask | left.null_mask) & (right.known_mask | right.null_mask) & !known_mask,
                )
            }
            Predicate::InSorted(operand, items) => {
                operand.evaluate_texts(rows)?.evaluate_predicate(requested_mask, |text| {
                    let order = |item: &Value<'_>| match item {
                        Value::Text(item) => item.bytes().cmp(text.bytes()),
                        _ => std::cmp::Ordering::Less,
                    };
                    items.binary_search_by(order).is_ok()
                })
            }
            Predicate::Matches(operand, pattern) => {
                operand.evaluate_texts(rows)?.evaluate_predicate(requested_mask, |text| {
                    rows.usage.add_work(text.len().saturating_mul(pattern.get_cost_per_byte())).is_ok()
                        && pattern.is_match(text)
                })
            }
            _ => return None,
        })
    }
}

impl TextOperand<'_> {
    fn evaluate_predicate(&self, requested_mask: u64, predicate: impl Fn(&str) -> bool) -> BooleanMasks {
        let known_mask = self.known_mask & requested_mask;
        BooleanMasks::new(
            filter_lanes(known_mask, |lane| predicate(self.values[lane])),
            known_mask,
            self.null_mask,
        )
    }

    pub(super) fn compute_lengths(&self, compute_length: impl Fn(&str) -> usize) -> NumericOperand {
        let unscaled = self.values.map(|text| compute_length(text) as i64);
        NumericOperand {
            numbers: ScaledVector { known_mask: self.known_mask, unscaled, scale: 0 },
            null_mask: self.null_mask,
        }
    }
}
