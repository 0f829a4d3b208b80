//! Binds what only a check may contain: aggregates, parameters and columns that a table name qualifies.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use sqlparser::ast::{
    self, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, UnaryOperator,
};

use super::{BindResult, Binder, TypedNode, build_typed_node, coerce_node, format_sql};
use crate::expr::aggregate::{Aggregate, AggregateFunction, RowSelection};
use crate::expr::batch::{BatchComparison, BatchCondition, BatchScope, get_comparison};
use crate::expr::number::Operator;
use crate::expr::parameter::ParameterUse;
use crate::expr::tree::{Node, Predicate};
use crate::expr::units::list_unit_operands;
use crate::expr::{Compiler, MAX_VECTORIZED_DEPTH};
use crate::finding::{quote_value, truncate_value};
use crate::suggestion::format_suggestion;
use crate::types::TypeCategory;

const AGGREGATE_FUNCTIONS: &[(&str, AggregateFunction)] = &[
    ("count", AggregateFunction::Count),
    ("sum", AggregateFunction::Sum),
    ("avg", AggregateFunction::Average),
    ("min", AggregateFunction::Extremum(Ordering::Less)),
    ("max", AggregateFunction::Extremum(Ordering::Greater)),
    ("stddev", AggregateFunction::StandardDeviation { is_sample: true }),
    ("stddev_samp", AggregateFunction::StandardDeviation { is_sample: true }),
    ("stddev_pop", AggregateFunction::StandardDeviation { is_sample: false }),
];
/// The limit for all checks of a document together. Every block has a state for each aggregate.
const MAX_AGGREGATES: usize = 2000;
/// A report shows the operands of at most this many comparisons of one check.
const MAX_REPORTED_COMPARISONS: usize = 32;

/// The state of binding one check.
pub(super) struct BatchBinding<'a, 'b> {
    scope: &'a mut BatchScope<'b>,
    rows: RowSelection,
    is_in_aggregate: bool,
    /// The table of the current aggregate, once it is known.
    table: Option<usize>,
    /// The index of the aggregate at each call so far.
    aggregates: Vec<usize>,
    comparisons: Vec<BatchComparison>,
}

pub fn bind_batch_condition<'b>(
    compiler: &mut Compiler<'b>,
    scope: &mut BatchScope<'b>,
    rows: RowSelection,
    expression: &Expr,
) -> Result<BatchCondition, String> {
    let first_parameter = scope.parameters.len();
    let batch = BatchBinding {
        scope: &mut *scope,
        rows,
        is_in_aggregate: false,
        table: None,
        aggregates: Vec::new(),
        comparisons: Vec::new(),
    };
    let mut binder = Binder { batch: Some(batch), ..Binder::new(compiler) };
    let root = binder.bind_as(expression, TypeCategory::Bool)?;
    if !binder.referenced_columns.is_empty() {
        return Err("a column must be inside an aggregate such as SUM or MAX".to_owned());
    }
    let batch = binder.get_batch();
    let (aggregates, comparisons) =
        (std::mem::take(&mut batch.aggregates), std::mem::take(&mut batch.comparisons));
    Ok(BatchCondition { root, aggregates, parameters: first_parameter..scope.parameters.len(), comparisons })
}

pub(super) fn find_aggregate_function(function: &ast::Function) -> Option<AggregateFunction> {
    let name = function.name.to_string();
    let entry = AGGREGATE_FUNCTIONS.iter().find(|(known_name, _)| name.eq_ignore_ascii_case(known_name));
    entry.filter(|_| matches!(function.args, FunctionArguments::List(_))).map(|&(_, function)| function)
}

impl<'a, 'b> Binder<'a, 'b> {
    fn get_batch(&mut self) -> &mut BatchBinding<'a, 'b> {
        self.batch.as_mut().expect("only a check binds aggregates and parameters")
    }

    pub(super) fn bind_batch_expression(&mut self, expression: &Expr) -> BindResult {
        let batch = self.get_batch();
        let (first_aggregate, first_parameter) = (batch.aggregates.len(), batch.scope.parameters.len());
        let mut typed_node = match expression {
            Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(placeholder), .. }) => {
                return self.bind_parameter(placeholder);
            }
            Expr::Function(call) if let Some(function) = find_aggregate_function(call) => {
                return self.bind_aggregate(function, call);
            }
            Expr::Identifier(name) => return self.bind_table_column(expression, std::slice::from_ref(name)),
            Expr::CompoundIdentifier(names) => return self.bind_table_column(expression, names),
            Expr::Nested(inner) => return self.bind_expression(inner),
            other => self.bind_scalar_expression(other)?,
        };
        let batch = self.get_batch();
        if batch.scope.parameters.len() > first_parameter {
            batch.infer_parameter_types(&typed_node.node);
            // As in `COALESCE(:a, :b)`, where no operand has a type.
            typed_node.category.get_or_insert(TypeCategory::Text);
        }
        if !batch.is_in_aggregate
            && batch.comparisons.len() < MAX_REPORTED_COMPARISONS
            && !matches!(expression, Expr::UnaryOp { op: UnaryOperator::Not, .. })
            && get_comparison(&typed_node.node).is_some()
        {
            batch.comparisons.push(BatchComparison {
                sql: truncate_value(&expression.to_string()),
                node: typed_node.node.clone(),
                aggregates: batch.aggregates[first_aggregate..].to_vec(),
                parameters: first_parameter..batch.scope.parameters.len(),
            });
        }
        Ok(typed_node)
    }

    fn bind_parameter(&mut self, placeholder: &str) -> BindResult {
        let Some(name) = placeholder.strip_prefix(':') else {
            return Err(format!("expected a parameter such as `:total`, got {}", format_sql(&placeholder)));
        };
        let parameters = &mut self.get_batch().scope.parameters;
        let parameter = Arc::new(ParameterUse {
            index: parameters.len(),
            name: name.to_owned(),
            category: OnceLock::new(),
            related_column: OnceLock::new(),
        });
        parameters.push(Arc::clone(&parameter));
        Ok(TypedNode { node: Node::Parameter(parameter), category: None })
    }

    /// Binds `expression`, which consists of `names`. In a dataset, the first name may be that of a table.
    fn bind_table_column(&mut self, expression: &Expr, names: &[Ident]) -> BindResult {
        let batch = self.get_batch();
        if !batch.is_in_aggregate {
            return Err(format!(
                "{} must be inside an aggregate such as SUM or MAX; a condition on each row belongs in `rules`, \
                 and a parameter starts with a colon",
                format_sql(expression)
            ));
        }
        let (has_table, is_table_name) = (batch.table.is_some(), batch.find_table(&names[0]).is_ok());
        match names {
            [table, column_names @ ..] if !column_names.is_empty() && (is_table_name || !has_table) => {
                self.select_table(table)?;
                match column_names {
                    [name] => self.bind_column(name),
                    _ => self.bind_scalar_expression(&Expr::CompoundIdentifier(column_names.to_vec())),
                }
            }
            _ if has_table => self.bind_scalar_expression(expression),
            _ => Err(format!(
                "expected a column with its table, as in `orders.amount`, got {}",
                format_sql(expression)
            )),
        }
    }

    /// Makes the table `name` that of the current aggregate.
    fn select_table(&mut self, name: &Ident) -> Result<(), String> {
        let batch = self.get_batch();
        let table = batch.find_table(name)?;
        if batch.table.replace(table).is_some_and(|previous_table| previous_table != table) {
            return Err(format!(
                "an aggregate reads the rows of one table, but it also refers to {}",
                quote_value(&name.value)
            ));
        }
        self.compiler.columns = self.get_batch().scope.tables[table].columns;
        Ok(())
    }

    fn bind_aggregate(&mut self, function: AggregateFunction, call: &ast::Function) -> BindResult {
        let (function, argument) = get_function_and_argument(function, call)?;
        let batch = self.get_batch();
        if std::mem::replace(&mut batch.is_in_aggregate, true) {
            return Err(format!("{} is inside another aggregate", format_sql(call)));
        }
        batch.table = batch.scope.tables.iter().position(|table| table.name.is_none());
        let first_parameter = batch.scope.parameters.len();
        let outer_columns = std::mem::take(&mut self.referenced_columns);
        self.max_depth = self.depth;

        let (argument, argument_category) = self.bind_aggregate_argument(function, argument, call)?;
        let argument_columns = std::mem::take(&mut self.referenced_columns);
        let filter =
            call.filter.as_deref().map(|filter| self.bind_as(filter, TypeCategory::Bool)).transpose()?;
        let filter_columns = std::mem::replace(&mut self.referenced_columns, outer_columns);
        let is_vectorized = self.max_depth - self.depth <= MAX_VECTORIZED_DEPTH;

        let batch = self.get_batch();
        batch.is_in_aggregate = false;
        let format_error = || {
            format!("{} names no table; write `COUNT(orders.*)` or `SUM(orders.amount)`", format_sql(call))
        };
        let aggregate = Aggregate {
            table: batch.table.take().ok_or_else(format_error)?,
            rows: batch.rows,
            argument_columns,
            filter_columns,
            parameters: first_parameter..batch.scope.parameters.len(),
            function,
            argument,
            argument_category,
            filter,
            is_vectorized,
        };
        let category = match function {
            AggregateFunction::Extremum(_) => argument_category.unwrap_or(TypeCategory::Text),
            _ => TypeCategory::Number,
        };
        Ok(build_typed_node(Node::Column(batch.add_aggregate(aggregate, call.to_string())?), category))
    }

    fn bind_aggregate_argument(
        &mut self,
        function: AggregateFunction,
        argument: &FunctionArgExpr,
        call: &ast::Function,
    ) -> Result<(Option<Node>, Option<TypeCategory>), String> {
        use AggregateFunction::{Average, Count, StandardDeviation, Sum};
        match (argument, function) {
            (FunctionArgExpr::Wildcard, Count) => Ok((None, None)),
            (FunctionArgExpr::QualifiedWildcard(name), Count)
                if let [part] = &name.0[..]
                    && let Some(table) = part.as_ident() =>
            {
                self.select_table(table).map(|()| (None, None))
            }
            (FunctionArgExpr::Expr(argument), Sum | Average | StandardDeviation { .. }) => {
                let node = coerce_node(self.bind_expression(argument)?, argument, TypeCategory::Number)?;
                Ok((Some(node), Some(TypeCategory::Number)))
            }
            (FunctionArgExpr::Expr(argument), _) => {
                self.bind_expression(argument).map(|typed_node| (Some(typed_node.node), typed_node.category))
            }
            _ => Err(format!("expected an expression as the argument of {}", format_sql(call))),
        }
    }
}

impl BatchBinding<'_, '_> {
    fn find_table(&self, name: &Ident) -> Result<usize, String> {
        let tables = self.scope.tables;
        let matches_ignoring_case =
            |table_name: &str| name.quote_style.is_none() && table_name.eq_ignore_ascii_case(&name.value);
        let index = (tables.iter().position(|table| table.name == Some(&name.value)))
            .or_else(|| tables.iter().position(|table| table.name.is_some_and(matches_ignoring_case)));
        index.ok_or_else(|| {
            let names: Vec<&str> = tables.iter().filter_map(|table| table.name).collect();
            if names.is_empty() {
                return format!(
                    "only the checks of a dataset can name the table {}",
                    quote_value(&name.value)
                );
            }
            let suggestion = format_suggestion(&name.value, names.iter().copied());
            format!("unknown table {}; {suggestion}", quote_value(&name.value))
        })
    }

    /// Returns the index of `aggregate`, or of an earlier one with the same `sql`.
    fn add_aggregate(&mut self, aggregate: Aggregate, sql: String) -> Result<usize, String> {
        let BatchScope { aggregates, aggregate_indices, .. } = &mut *self.scope;
        let mut index = aggregates.len();
        if aggregate.parameters.is_empty() {
            index = *aggregate_indices.entry((sql, aggregate.rows)).or_insert(index);
        }
        if index == aggregates.len() {
            aggregates.push(aggregate);
        }
        if index >= MAX_AGGREGATES {
            return Err(format!("the checks contain more than {MAX_AGGREGATES} different aggregates"));
        }
        self.aggregates.push(index);
        Ok(index)
    }

    /// Gives each parameter among the operands of `node` the type of a `CAST`, or the column of another operand.
    fn infer_parameter_types(&self, node: &Node) {
        let operands: Vec<&Node> = match (node, get_comparison(node)) {
            (Node::Cast { operand, target, is_try_cast: false }, _) => {
                if let Node::Parameter(parameter) = &**operand {
                    parameter.category.get_or_init(|| target.category);
                }
                return;
            }
            (Node::Arithmetic(Operator::Add | Operator::Subtract, operands), _) => operands.iter().collect(),
            (_, Some(Predicate::Compare(_, left, right) | Predicate::NotDistinct(left, right))) => {
                vec![left, right]
            }
            (_, Some(Predicate::Between(operand, low, high))) => vec![operand, low, high],
            (_, Some(Predicate::In(operand, items))) => items.iter().chain([operand]).collect(),
            _ => return,
        };
        let operands: Vec<_> = operands.into_iter().flat_map(list_unit_operands).collect();
        let related_column = operands.iter().find_map(|operand| match **operand {
            Node::Column(column) if self.is_in_aggregate => Some((self.table?, column)),
            Node::Column(index) => {
                let aggregate = self.scope.aggregates.get(index)?;
                Some((aggregate.table, aggregate.get_result_column()?))
            }
            _ => None,
        });
        for operand in operands {
            if let (Node::Parameter(parameter), Some(column)) = (operand, related_column) {
                parameter.related_column.get_or_init(|| column);
            }
        }
    }
}

/// Returns the function with its `DISTINCT` applied, and the only argument of `call`.
fn get_function_and_argument(
    function: AggregateFunction,
    call: &ast::Function,
) -> Result<(AggregateFunction, &FunctionArgExpr), String> {
    let format_error = || format!("expected one argument and an optional FILTER, got {}", format_sql(call));
    let ast::Function {
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(list),
        null_treatment: None,
        over: None,
        ..
    } = call
    else {
        return Err(format_error());
    };
    let ([FunctionArg::Unnamed(argument)], [], []) =
        (&list.args[..], &list.clauses[..], &call.within_group[..])
    else {
        return Err(format_error());
    };
    match (list.duplicate_treatment == Some(DuplicateTreatment::Distinct), function) {
        (true, AggregateFunction::Count) => Ok((AggregateFunction::CountDistinct, argument)),
        (false, _) | (true, AggregateFunction::Extremum(_)) => Ok((function, argument)),
        (true, _) => Err(format!("DISTINCT applies only to COUNT, got {}", format_sql(call))),
    }
}
