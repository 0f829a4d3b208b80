//! Translates the query of a quality rule, if it aggregates the rows of its own table.

use serde_json::Value as Json;
use sqlparser::ast::{Expr, UnaryOperator};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::names::get_physical_name;
use crate::column_builder::ColumnBuilder;

const TABLE_PLACEHOLDERS: [&str; 3] = ["{object}", "{table}", "{model}"];
const COLUMN_PLACEHOLDERS: [&str; 3] = ["{property}", "{column}", "{field}"];
const TABLE_ALIAS: &str = "rowgate_table";
/// Bounds the depth of the syntax tree, in which a chain of operators is nested.
const MAX_QUERY_BYTES: usize = 4096;

/// What a quality rule compares with its operands.
pub enum Measurement {
    /// The number of rows for which this condition is false.
    Violations(String),
    Aggregate(String),
}

/// Parses `SELECT aggregate FROM table [WHERE condition]`, where `table` is the table `object`.
pub fn parse_query(
    query: &str,
    object: &Json,
    column: Option<&ColumnBuilder>,
) -> Result<Measurement, String> {
    if query.len() > MAX_QUERY_BYTES {
        return Err(format!("expected a query of at most {MAX_QUERY_BYTES} bytes, got {}", query.len()));
    }
    let column_name = column.map(ColumnBuilder::quote_name);
    let tables = TABLE_PLACEHOLDERS.map(|placeholder| (placeholder, Some(TABLE_ALIAS)));
    let columns = COLUMN_PLACEHOLDERS.map(|placeholder| (placeholder, column_name.as_deref()));
    let mut query = query.to_owned();
    for (placeholder, name) in tables.into_iter().chain(columns) {
        if let Some(name) = name {
            query = query.replace(&format!("${placeholder}"), name).replace(placeholder, name);
        }
    }
    if query.contains("${") {
        return Err("the query has a variable, and variables are never resolved".to_owned());
    }
    let table_names = [TABLE_ALIAS, object["name"].as_str().unwrap_or_default(), &get_physical_name(object)];
    let unsupported = "only `SELECT aggregate FROM ${object} [WHERE condition]` is supported";
    let (value, filter) = parse_select(&query, &table_names).ok().flatten().ok_or(unsupported)?;
    let is_row_count = ["count(*)", "count(1)"].contains(&&*value.to_string().to_lowercase());
    Ok(match filter {
        Some(Expr::UnaryOp { op: UnaryOperator::Not, expr }) if is_row_count => {
            Measurement::Violations(if let Expr::Nested(inner) = *expr {
                inner.to_string()
            } else {
                expr.to_string()
            })
        }
        Some(filter) if is_row_count => Measurement::Violations(format!("NOT ({filter})")),
        Some(filter) if matches!(value, Expr::Function(_)) => {
            Measurement::Aggregate(format!("{value} FILTER (WHERE {filter})"))
        }
        Some(_) => return Err(unsupported.to_owned()),
        None => Measurement::Aggregate(format!("({value})")),
    })
}

/// Returns the selected value and the `WHERE` condition, or `None` if the query has any other clause.
fn parse_select(query: &str, table_names: &[&str]) -> Result<Option<(Expr, Option<Expr>)>, ParserError> {
    let mut parser = Parser::new(&GenericDialect).try_with_sql(query)?;
    parser.expect_keyword_is(Keyword::SELECT)?;
    let value = parser.parse_expr()?;
    if parser.parse_keyword(Keyword::AS) {
        parser.parse_identifier()?;
    }
    parser.expect_keyword_is(Keyword::FROM)?;
    let mut table = parser.parse_identifier()?.value;
    while parser.consume_token(&Token::Period) {
        table = parser.parse_identifier()?.value;
    }
    let filter = parser.parse_keyword(Keyword::WHERE).then(|| parser.parse_expr()).transpose()?;
    while parser.consume_token(&Token::SemiColon) {}
    let is_own_table = table_names.iter().any(|name| name.eq_ignore_ascii_case(&table));
    Ok((is_own_table && parser.peek_token_ref().token == Token::EOF).then_some((value, filter)))
}
