//! Finds the operands of an expression that share its unit, and so its notation.

use super::function::Function;
use super::number::Operator;
use super::tree::Node;

/// Returns the innermost operands that have the unit of `node`, such as `a` and `b` in `ABS(a - COALESCE(b, 0))`.
/// A product or a quotient has another unit than its operands.
pub(super) fn list_unit_operands(node: &Node) -> Vec<&Node> {
    let operands: Vec<&Node> = match node {
        Node::Arithmetic(Operator::Add | Operator::Subtract, operands) | Node::NullIf(operands) => {
            operands.iter().collect()
        }
        Node::Coalesce(operands) | Node::Extremum(_, operands) => operands.iter().collect(),
        Node::Call(
            Function::Negate
            | Function::Abs
            | Function::Round(_)
            | Function::Truncate(_)
            | Function::Shift(_),
            arguments,
        ) => arguments.iter().take(1).collect(),
        Node::Cast { operand, .. } => vec![&**operand],
        Node::Case { branches, else_result, .. } => {
            branches.iter().map(|(_, result)| result).chain([&**else_result]).collect()
        }
        _ => return vec![node],
    };
    operands.into_iter().flat_map(list_unit_operands).collect()
}
