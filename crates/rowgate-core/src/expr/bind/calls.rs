//! Binds function calls, including those with special SQL syntax such as `EXTRACT` and `TRIM`.

use std::cmp::Ordering;

use sqlparser::ast::{
    self, CeilFloorKind, DateTimeField, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, TrimWhereField,
};

use super::dates::{get_keyword_argument, parse_unit};
use super::{BindResult, Binder, TypedNode, build_typed_node, format_sql, format_unsupported};
use crate::expr::function::Function;
use crate::expr::number::{Operator, Rounding};
use crate::expr::tree::Node;
use crate::finding::quote_value;
use crate::suggestion::format_suggestion;
use crate::types::KeyCollation;
use crate::types::TypeCategory::{self, Bool, Number, Text};

/// The SQL names, the function, the parameter types, the number of required parameters and the result type.
type Signature = (&'static [&'static str], Function, &'static [TypeCategory], usize, TypeCategory);

const SIGNATURES: &[Signature] = &[
    (&["abs"], Function::Abs, &[Number], 1, Number),
    (&["sign"], Function::Sign, &[Number], 1, Number),
    (&["round"], Function::Round(Rounding::Nearest), &[Number, Number], 1, Number),
    (&["trunc"], Function::Round(Rounding::TowardZero), &[Number, Number], 1, Number),
    (&["floor"], Function::Round(Rounding::Floor), &[Number], 1, Number),
    (&["ceil", "ceiling"], Function::Round(Rounding::Ceiling), &[Number], 1, Number),
    (&["to_float32"], Function::ToFloat32, &[Number], 1, Number),
    (&["to_float64"], Function::ToFloat64, &[Number], 1, Number),
    (&["fits_float64"], Function::FitsFloat64, &[Number], 1, Bool),
    (&["length", "char_length", "character_length"], Function::Length, &[Text], 1, Number),
    (&["octet_length"], Function::ByteLength, &[Text], 1, Number),
    (&["upper"], Function::Upper, &[Text], 1, Text),
    (&["lower"], Function::Lower, &[Text], 1, Text),
    (&["trim"], Function::Trim { start: true, end: true }, &[Text, Text], 1, Text),
    (&["ltrim"], Function::Trim { start: true, end: false }, &[Text, Text], 1, Text),
    (&["rtrim"], Function::Trim { start: false, end: true }, &[Text, Text], 1, Text),
    (&["substring", "substr"], Function::Substring, &[Text, Number, Number], 2, Text),
    (&["left"], Function::Left, &[Text, Number], 2, Text),
    (&["right"], Function::Right, &[Text, Number], 2, Text),
    (&["replace"], Function::Replace, &[Text, Text, Text], 3, Text),
    (&["strpos"], Function::Position, &[Text, Text], 2, Number),
    (&["contains"], Function::Contains, &[Text, Text], 2, Bool),
    (&["starts_with"], Function::StartsWith, &[Text, Text], 2, Bool),
    (&["ends_with"], Function::EndsWith, &[Text, Text], 2, Bool),
];

/// The functions that a [`Signature`] cannot describe, with their parameter lists for error messages.
const SPECIAL_FORMS: &[(&[&str], &str)] = &[
    (&["current_date"], ""),
    (&["coalesce", "greatest", "least"], "value, …"),
    (&["cardinality"], "list"),
    (&["fold"], "text, 'item', …"),
    (&["nullif", "mod"], "value, value"),
    (&["regexp_like", "regexp_full_match"], "text, 'pattern'"),
    (&["year", "quarter", "month", "week", "day", "hour", "minute", "second"], "date"),
    (&["date_part", "date_trunc"], "unit, date"),
    (&["datediff", "date_diff"], "unit, start, end"),
    (&["dateadd"], "unit, count, date"),
];

/// Converts any `TRIM` syntax, such as `TRIM(LEADING 'x' FROM a)`, to a function name and its arguments.
pub fn to_trim_call(expression: &Expr) -> Option<(&'static str, Vec<&Expr>)> {
    let Expr::Trim { trim_where, trim_what, expr, trim_characters } = expression else { return None };
    let name = match trim_where {
        Some(TrimWhereField::Leading) => "ltrim",
        Some(TrimWhereField::Trailing) => "rtrim",
        Some(TrimWhereField::Both) | None => "trim",
    };
    let set = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
    Some((name, [&**expr].into_iter().chain(set).collect()))
}

impl Binder<'_, '_> {
    pub(super) fn bind_call(&mut self, expression: &Expr) -> BindResult {
        const NO_FIELD: CeilFloorKind = CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match expression {
            Expr::Function(function) => self.bind_function(function),
            Expr::Extract { field, expr, .. } => {
                self.bind_extract(field.to_string().trim_matches('\''), expr)
            }
            Expr::Floor { expr, field } if *field == NO_FIELD => self.bind_named_function("floor", &[expr]),
            Expr::Ceil { expr, field } if *field == NO_FIELD => self.bind_named_function("ceil", &[expr]),
            Expr::Position { expr, r#in } => self.bind_named_function("strpos", &[r#in, expr]),
            Expr::Substring { expr, substring_from: Some(start), substring_for, .. } => {
                let arguments: Vec<&Expr> =
                    [expr, start].into_iter().chain(substring_for).map(Box::as_ref).collect();
                self.bind_named_function("substring", &arguments)
            }
            _ if let Some((name, arguments)) = to_trim_call(expression) => {
                self.bind_named_function(name, &arguments)
            }
            Expr::Interval(_) => Err(format!(
                "{} can only be added to or subtracted from a date or a timestamp",
                format_sql(expression)
            )),
            other => Err(format_unsupported(other)),
        }
    }

    fn bind_function(&mut self, function: &ast::Function) -> BindResult {
        let ast::Function {
            name,
            uses_odbc_syntax: false,
            parameters: FunctionArguments::None,
            args,
            within_group,
            filter: None,
            null_treatment: None,
            over: None,
        } = function
        else {
            return Err(format_unsupported(function));
        };
        let name = name.to_string();
        match args {
            FunctionArguments::None if name.eq_ignore_ascii_case("current_date") => {
                self.bind_named_function("current_date", &[])
            }
            // sqlparser parses some unquoted identifiers, such as `user`, as function calls.
            FunctionArguments::None => {
                self.bind_column(&name.as_str().into()).map_err(|_| format_unsupported(function))
            }
            FunctionArguments::List(list)
                if list.duplicate_treatment.is_none()
                    && list.clauses.is_empty()
                    && within_group.is_empty() =>
            {
                let arguments = list.args.iter().map(|argument| match argument {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(argument)) => Ok(argument),
                    _ => Err(format_unsupported(function)),
                });
                self.bind_named_function(
                    &name.to_ascii_lowercase(),
                    &arguments.collect::<Result<Vec<_>, _>>()?,
                )
            }
            _ => Err(format_unsupported(function)),
        }
    }

    fn bind_named_function(&mut self, name: &str, arguments: &[&Expr]) -> BindResult {
        let Some(&(_, function, parameters, min_count, result)) =
            SIGNATURES.iter().find(|signature| signature.0.contains(&name))
        else {
            return self.bind_special_form(name, arguments);
        };
        let (max_count, argument_count) = (parameters.len(), arguments.len());
        if !(min_count..=max_count).contains(&argument_count) {
            let expected = if min_count == max_count {
                max_count.to_string()
            } else {
                format!("{min_count} or {max_count}")
            };
            let plural = if max_count == 1 { "" } else { "s" };
            return Err(format!(
                "{} takes {expected} argument{plural}, got {argument_count}",
                name.to_uppercase()
            ));
        }
        let nodes =
            arguments.iter().zip(parameters).map(|(argument, &category)| self.bind_as(argument, category));
        Ok(build_typed_node(Node::Call(function, nodes.collect::<Result<_, _>>()?), result))
    }

    fn bind_special_form(&mut self, name: &str, arguments: &[&Expr]) -> BindResult {
        match (name, arguments) {
            ("current_date", []) => Ok(build_typed_node(Node::Today, TypeCategory::Date)),
            ("coalesce" | "greatest" | "least", [_, ..]) => {
                let (nodes, category) = self.unify_types(arguments)?;
                let node = match name {
                    "greatest" => Node::Extremum(Ordering::Greater, nodes),
                    "least" => Node::Extremum(Ordering::Less, nodes),
                    _ => Node::Coalesce(nodes),
                };
                Ok(TypedNode { node, category })
            }
            ("nullif", [value, null_value]) => {
                let (operands, category) = self.unify_types_array([value, null_value])?;
                Ok(TypedNode { node: Node::NullIf(Box::new(operands)), category })
            }
            ("fold", [text, items @ ..]) if !items.is_empty() => {
                let mut collation = KeyCollation::NONE;
                for item in items.iter().map(|item| get_keyword_argument(item)) {
                    let format_error =
                        || format!("expected an item of `key_ignores` in FOLD, got {}", quote_value(&item));
                    collation = collation | KeyCollation::from_name(&item).ok_or_else(format_error)?;
                }
                Ok(build_typed_node(
                    Node::Call(Function::Fold(collation), vec![self.bind_as(text, Text)?]),
                    Text,
                ))
            }
            ("cardinality", [operand]) => self.bind_cardinality(operand),
            ("mod", [left, right]) => self.bind_arithmetic(Operator::Remainder, left, right),
            ("regexp_like", [text, pattern]) => self.bind_regex(text, pattern, false, false, false),
            ("regexp_full_match", [text, pattern]) => self.bind_regex(text, pattern, true, false, false),
            ("year" | "quarter" | "month" | "week" | "day" | "hour" | "minute" | "second", [date]) => {
                self.bind_extract(name, date)
            }
            ("date_part", [part, date]) => self.bind_extract(&get_keyword_argument(part), date),
            ("date_trunc", [unit, date]) => {
                self.bind_date_trunc(parse_unit(&get_keyword_argument(unit))?, date)
            }
            ("datediff" | "date_diff", [unit, start, end]) => {
                self.bind_date_diff(parse_unit(&get_keyword_argument(unit))?, start, end)
            }
            ("dateadd", [unit, count, date]) => {
                let count = self.bind_as(count, Number)?;
                self.bind_date_add(parse_unit(&get_keyword_argument(unit))?, count, date)
            }
            _ => Err(format_call_error(name)),
        }
    }
}

fn format_call_error(name: &str) -> String {
    if let Some((_, parameters)) = SPECIAL_FORMS.iter().find(|(names, _)| names.contains(&name)) {
        return format!("wrong number of arguments; expected {}({parameters})", name.to_uppercase());
    }
    let names =
        SIGNATURES.iter().map(|signature| signature.0).chain(SPECIAL_FORMS.iter().map(|special| special.0));
    let names = Vec::from_iter(names.flatten().map(|name| name.to_uppercase()));
    format!(
        "unknown function {}; {}",
        quote_value(name),
        format_suggestion(name, names.iter().map(String::as_str))
    )
}
