//! Binds a sqlparser tree to a [`Node`] tree: resolves names and checks types.
//!
//! Unsupported syntax is an error, so no part of a rule is silently ignored.

mod batch;
mod calls;
mod dates;
mod operators;

use sqlparser::ast::{self, CaseWhen, CastKind, DataType, Expr, Ident, InTarget, UnaryOperator};

use self::batch::BatchBinding;
pub use self::batch::bind_batch_condition;
pub use self::calls::to_trim_call;
use super::cast::{CastTarget, parse_text_as};
use super::function::Function;
use super::tree::{Node, Predicate};
use super::{Compiler, Condition, number};
use crate::finding::{quote_value, truncate_value};
use crate::suggestion::format_suggestion;
use crate::types::{TypeCategory, Value};

/// Evaluation recurses once per level. A chain of `AND` or of `OR` is one level.
const MAX_DEPTH: usize = 100;

/// A node and its type category. `None` is the type of the NULL literal, which matches every type.
struct TypedNode {
    node: Node,
    category: Option<TypeCategory>,
}

type BindResult = Result<TypedNode, String>;

struct Binder<'a, 'b> {
    compiler: &'a mut Compiler<'b>,
    referenced_columns: Vec<usize>,
    depth: usize,
    max_depth: usize,
    /// `None` for a rule.
    batch: Option<BatchBinding<'a, 'b>>,
}

pub fn bind_condition(compiler: &mut Compiler<'_>, expression: &Expr) -> Result<Condition, String> {
    let mut binder = Binder::new(compiler);
    let root = binder.bind_as(expression, TypeCategory::Bool)?;
    Ok(Condition { root, columns: binder.referenced_columns, depth: binder.max_depth })
}

impl<'a, 'b> Binder<'a, 'b> {
    fn new(compiler: &'a mut Compiler<'b>) -> Self {
        Self { compiler, referenced_columns: Vec::new(), depth: 0, max_depth: 0, batch: None }
    }

    fn bind_expression(&mut self, expression: &Expr) -> BindResult {
        if self.depth == MAX_DEPTH {
            return Err(format!(
                "the check chains more than {MAX_DEPTH} operations; group them in parentheses"
            ));
        }
        self.depth += 1;
        self.max_depth = self.max_depth.max(self.depth);
        let typed_node = if self.batch.is_some() {
            self.bind_batch_expression(expression)
        } else {
            self.bind_scalar_expression(expression)
        };
        self.depth -= 1;
        typed_node
    }

    fn bind_scalar_expression(&mut self, expression: &Expr) -> BindResult {
        // Binary operators are dispatched first, so that a long chain of them uses only small stack frames.
        match expression {
            Expr::BinaryOp { left, op, right } => self.bind_binary(expression, left, op, right),
            other => self.bind_non_binary(other),
        }
    }

    fn bind_non_binary(&mut self, expression: &Expr) -> BindResult {
        match expression {
            Expr::Nested(inner) => self.bind_expression(inner),
            Expr::Function(call) if batch::find_aggregate_function(call).is_some() => {
                Err(format!("{}; an aggregate belongs in `checks`", format_unsupported(call)))
            }
            Expr::Identifier(name) => self.bind_column(name),
            Expr::CompoundIdentifier(parts) => self.bind_column(&join_identifiers(parts)),
            Expr::Value(value) => bind_literal(&value.value),
            Expr::TypedString(typed) => {
                let text = Expr::Value(typed.value.clone());
                self.bind_cast(&text, &typed.data_type, false)
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => self.bind_not(expr),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => self.bind_sign(expr, true),
            Expr::UnaryOp { op: UnaryOperator::Plus, expr } => self.bind_sign(expr, false),
            Expr::IsNull(operand) => self.bind_is_null(operand, false),
            Expr::IsNotNull(operand) => self.bind_is_null(operand, true),
            Expr::IsTrue(operand) => self.bind_is_literal(operand, Value::Bool(true), false),
            Expr::IsNotTrue(operand) => self.bind_is_literal(operand, Value::Bool(true), true),
            Expr::IsFalse(operand) => self.bind_is_literal(operand, Value::Bool(false), false),
            Expr::IsNotFalse(operand) => self.bind_is_literal(operand, Value::Bool(false), true),
            Expr::IsUnknown(operand) => self.bind_is_literal(operand, Value::Null, false),
            Expr::IsNotUnknown(operand) => self.bind_is_literal(operand, Value::Null, true),
            Expr::IsDistinctFrom(left, right) => self.bind_not_distinct(left, right, true),
            Expr::IsNotDistinctFrom(left, right) => self.bind_not_distinct(left, right, false),
            Expr::In { expr, target: InTarget::List(items), negated, global: false } => {
                self.bind_in_list(expr, items, *negated)
            }
            Expr::Between { expr, negated, low, high } => self.bind_between([expr, low, high], *negated),
            Expr::Like { negated, any: false, expr, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr, pattern, escape_char } => {
                let ignore_case = matches!(expression, Expr::ILike { .. });
                self.bind_like(expr, pattern, escape_char.as_deref(), ignore_case, *negated)
            }
            Expr::RLike { negated, expr, pattern, .. } => {
                self.bind_regex(expr, pattern, false, false, *negated)
            }
            Expr::Cast { kind, expr, data_type, format: None } => {
                self.bind_cast(expr, data_type, matches!(kind, CastKind::TryCast | CastKind::SafeCast))
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                self.bind_case(operand.as_deref(), conditions, else_result.as_deref())
            }
            other => self.bind_call(other),
        }
    }

    fn bind_as(&mut self, expression: &Expr, category: TypeCategory) -> Result<Node, String> {
        coerce_node(self.bind_expression(expression)?, expression, category)
    }

    /// Binds `expressions` and coerces them to a common type, for a comparison or for the results of a
    /// conditional.
    fn unify_types(&mut self, expressions: &[&Expr]) -> Result<(Vec<Node>, Option<TypeCategory>), String> {
        let operands = expressions
            .iter()
            .map(|expression| self.bind_expression(expression))
            .collect::<Result<Vec<_>, _>>()?;
        // The common type comes from a non-literal if there is one. String literals rank last, because they
        // may represent a date.
        let get_rank = |operand: &&TypedNode| match operand.node {
            Node::Literal(Value::Text(_)) => 2,
            Node::Literal(_) => 1,
            _ => 0,
        };
        let preferred = operands.iter().filter(|operand| operand.category.is_some()).min_by_key(get_rank);
        let category = match preferred.and_then(|operand| operand.category) {
            None => return Ok((operands.into_iter().map(|operand| operand.node).collect(), None)),
            Some(TypeCategory::Date)
                if operands.iter().any(|operand| operand.category == Some(TypeCategory::Timestamp)) =>
            {
                TypeCategory::Timestamp
            }
            Some(category) => category,
        };
        let nodes = operands
            .into_iter()
            .zip(expressions)
            .map(|(operand, source)| coerce_node(operand, source, category));
        Ok((nodes.collect::<Result<_, _>>()?, Some(category)))
    }

    fn unify_types_array<const N: usize>(
        &mut self,
        expressions: [&Expr; N],
    ) -> Result<([Node; N], Option<TypeCategory>), String> {
        let (nodes, category) = self.unify_types(&expressions)?;
        let mut nodes = nodes.into_iter();
        Ok((std::array::from_fn(|_| nodes.next().unwrap_or(Node::NULL)), category))
    }

    fn bind_column(&mut self, name: &Ident) -> BindResult {
        let columns = self.compiler.columns;
        let index = columns.iter().position(|column| column.name == name.value).or_else(|| {
            let mut case_insensitive_matches = (0..columns.len())
                .filter(|&candidate| columns[candidate].name.eq_ignore_ascii_case(&name.value));
            case_insensitive_matches
                .next()
                .filter(|_| name.quote_style.is_none() && case_insensitive_matches.next().is_none())
        });
        let Some(index) = index else {
            let suggestion = format_suggestion(&name.value, columns.iter().map(|column| column.name));
            let hint =
                if name.quote_style.is_some() { " (a string literal needs single quotes)" } else { "" };
            return Err(format!("unknown column {}{hint}; {suggestion}", quote_value(&name.value)));
        };
        if !self.referenced_columns.contains(&index) {
            self.referenced_columns.push(index);
        }
        Ok(build_typed_node(Node::Column(index), columns[index].category))
    }

    /// Binds `CARDINALITY(operand)`. The schema provides each member count as a column with that name.
    fn bind_cardinality(&mut self, operand: &Expr) -> BindResult {
        let name = match operand {
            Expr::Identifier(name) => name.clone(),
            Expr::CompoundIdentifier(parts) => join_identifiers(parts),
            other => other.to_string().as_str().into(),
        };
        self.bind_column(&Ident { value: format!("CARDINALITY({})", name.value), ..name }).map_err(|_| {
            format!(
                "CARDINALITY takes the name of a `list` or `map` column or field, got {}",
                format_sql(operand)
            )
        })
    }

    fn bind_cast(&mut self, operand: &Expr, data_type: &DataType, is_try_cast: bool) -> BindResult {
        let typed_node = self.bind_expression(operand)?;
        let target = CastTarget::from_sql(data_type)?;
        let category = target.category;
        if let Some(from) = typed_node.category.filter(|&from| !target.can_cast_from(from)) {
            return Err(format!(
                "{} is {}, which cannot be cast to {}",
                format_sql(operand),
                describe_type(from),
                describe_type(category)
            ));
        }
        let node = match typed_node.node {
            Node::Literal(value) => Node::Literal(
                (target.cast_value(&value).or(is_try_cast.then_some(Value::Null)))
                    .ok_or_else(|| format!("{} is not a valid {data_type}", format_sql(operand)))?,
            ),
            node => Node::Cast { operand: Box::new(node), target: Box::new(target), is_try_cast },
        };
        Ok(build_typed_node(node, category))
    }

    fn bind_case(
        &mut self,
        operand: Option<&Expr>,
        branches: &[CaseWhen],
        else_result: Option<&Expr>,
    ) -> BindResult {
        let conditions = branches.iter().map(|branch| &branch.condition);
        let (operand, when_nodes) = match operand {
            Some(operand) => {
                let (mut nodes, _) =
                    self.unify_types(&[operand].into_iter().chain(conditions).collect::<Vec<_>>())?;
                (Some(Box::new(nodes.remove(0))), nodes)
            }
            None => (
                None,
                conditions.map(|when| self.bind_as(when, TypeCategory::Bool)).collect::<Result<_, _>>()?,
            ),
        };
        let results: Vec<_> = branches.iter().map(|branch| &branch.result).chain(else_result).collect();
        let (mut results, category) = self.unify_types(&results)?;
        let else_result = Box::new(else_result.and_then(|_| results.pop()).unwrap_or(Node::NULL));
        let branches = when_nodes.into_iter().zip(results).collect();
        Ok(TypedNode { node: Node::Case { operand, branches, else_result }, category })
    }
}

/// Returns the dotted name of a struct's field. It is case-sensitive if every part is quoted.
fn join_identifiers(parts: &[Ident]) -> Ident {
    let name = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
    if parts.iter().all(|part| part.quote_style.is_some()) {
        Ident::with_quote('"', name)
    } else {
        Ident::new(name)
    }
}

fn bind_literal(value: &ast::Value) -> BindResult {
    let (value, category) = match value {
        ast::Value::Null => return Ok(TypedNode { node: Node::NULL, category: None }),
        ast::Value::Placeholder(_) => {
            return Err(format!("{}; a parameter belongs in `checks`", format_unsupported(value)));
        }
        ast::Value::Boolean(boolean) => (Value::Bool(*boolean), TypeCategory::Bool),
        ast::Value::SingleQuotedString(text) => (Value::Text(text.clone().into()), TypeCategory::Text),
        ast::Value::Number(digits, false) => {
            let number =
                CastTarget::from_category(TypeCategory::Number).cast_value(&Value::Text(digits.into()));
            let format_error =
                || format!("expected a number of at most 1000 digits, got {}", truncate_value(digits));
            (number.ok_or_else(format_error)?, TypeCategory::Number)
        }
        other => return Err(format_unsupported(other)),
    };
    Ok(build_typed_node(Node::Literal(value), category))
}

/// Applies the only implicit conversions: a date to its midnight, and a string literal to a temporal type.
fn coerce_node(typed_node: TypedNode, source: &Expr, category: TypeCategory) -> Result<Node, String> {
    if let Node::Parameter(parameter) = &typed_node.node {
        parameter.category.get_or_init(|| category);
    }
    let Some(actual) = typed_node.category.filter(|&actual| actual != category) else {
        return Ok(typed_node.node);
    };
    match (typed_node.node, category) {
        (
            Node::Literal(Value::Text(text)),
            TypeCategory::Date | TypeCategory::Time | TypeCategory::Timestamp,
        ) => {
            let value = parse_text_as(&text, category);
            let format_error =
                || format!("expected {} in ISO 8601, got {}", describe_type(category), format_sql(source));
            value.map(Node::Literal).ok_or_else(format_error)
        }
        (node, TypeCategory::Timestamp) if actual == TypeCategory::Date => Ok(Node::Cast {
            operand: Box::new(node),
            target: Box::new(CastTarget::from_category(category)),
            is_try_cast: false,
        }),
        _ => Err(format!(
            "expected {}, but {} is {}",
            describe_type(category),
            format_sql(source),
            describe_type(actual)
        )),
    }
}

fn build_typed_node(node: Node, category: TypeCategory) -> TypedNode {
    TypedNode { node, category: Some(category) }
}

fn build_predicate_node(predicate: Predicate, negated: bool) -> TypedNode {
    let node = Node::Predicate(Box::new(predicate));
    if negated {
        build_predicate_node(Predicate::Not(node), false)
    } else {
        build_typed_node(node, TypeCategory::Bool)
    }
}

fn negate_node(node: Node) -> Node {
    match &node {
        Node::Literal(value) if let Ok(negative) = number::negate_number(value) => Node::Literal(negative),
        _ => Node::Call(Function::Negate, vec![node]),
    }
}

fn as_string_literal(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => Some(text),
        _ => None,
    }
}

pub fn describe_type(category: TypeCategory) -> &'static str {
    match category {
        TypeCategory::Bool => "a boolean",
        TypeCategory::Number => "a number",
        TypeCategory::Text => "text",
        TypeCategory::Date => "a date",
        TypeCategory::Time => "a time",
        TypeCategory::Timestamp => "a timestamp",
    }
}

fn format_sql(source: &impl ToString) -> String {
    format!("`{}`", truncate_value(&source.to_string()))
}

fn format_unsupported(source: &impl ToString) -> String {
    format!("{} is not supported in a rule", format_sql(source))
}
