//! Builds CHECK conditions from a column's constraints, and SQL literals from its values.

use serde_json::Value as Json;

use super::semantics::{build_byte_length, build_char_length, build_temporal_literal, rewrite_for_dialect};
use super::types::TypeDeclaration;
use super::{Exporter, SourceColumn};
use crate::sql::dialect::Dialect::*;
use crate::sql::expr::{ExprType, SqlExpr, build_call, build_number, build_text};
use crate::text::to_unquoted_string;
use rowgate_core::cell::Cell;
use rowgate_core::expr::to_text;
use rowgate_core::types::{DataType, Value};

const BOUND_OPERATORS: [(&str, &str); 4] =
    [("min", ">="), ("exclusive_min", ">"), ("max", "<="), ("exclusive_max", "<")];
/// The keys that hold a column's constraints.
#[rustfmt::skip]
pub const CONSTRAINT_KEYS: &[&str] = &[
    "min", "exclusive_min", "max", "exclusive_max", "multiple_of", "enum", "min_length", "max_length", "pattern",
    "format", "shapes", "kinds", "items", "fields", "values", "min_items", "max_items",
];

impl Exporter<'_> {
    pub(super) fn build_column_checks(
        &mut self,
        source: &SourceColumn<'_>,
        declaration: &TypeDeclaration,
        column: &SqlExpr,
    ) -> Vec<SqlExpr> {
        let mut checks = Vec::from_iter(self.build_type_check(source, declaration, column));
        for &key in CONSTRAINT_KEYS {
            let Some(option_value) = source.get_enforced_option(key) else { continue };
            if (key == "format" && source.column.data_type != DataType::String)
                || declaration.implied_options.get(key) == Some(option_value)
                || (key == "max_length" && declaration.is_exact)
            {
                continue;
            }
            let result = match self.build_constraint_check(key, option_value, source, column) {
                _ if let Some(reason) = self.dialect.get_no_check_reason() => Err(reason.to_owned()),
                Some(result) => result,
                None => Err("no CHECK constraint is equivalent".to_owned()),
            };
            match result {
                Ok(check) => checks.push(check),
                // The type still limits the length, in the dialect's unit.
                Err(_) if key == "max_length" && declaration.kind == ExprType::Text => {
                    self.add_note(source.column, "the SQL type accepts values longer than `max_length`");
                }
                Err(reason) => self.add_loss(format!("{}.{key}", source.path), reason),
            }
        }
        checks
    }

    /// A condition that restricts a wider SQL type to the values of the column's type.
    fn build_type_check(
        &self,
        source: &SourceColumn<'_>,
        declaration: &TypeDeclaration,
        column: &SqlExpr,
    ) -> Option<SqlExpr> {
        let column = column.clone();
        match declaration.kind {
            _ if self.dialect.is_warehouse() => None,
            ExprType::Integer(bits) if !declaration.is_exact => {
                let half = 1i128 << (bits - 1);
                Some(build_call("between", [column, build_number(-half), build_number(half - 1)]))
            }
            ExprType::Other if declaration.sql == "LONGTEXT" => Some(build_call("json_valid", [column])),
            ExprType::Bool if self.dialect == Oracle => {
                Some(build_call("in", [column, build_number(0), build_number(1)]))
            }
            ExprType::Float
                if self.dialect == Postgres
                    && source.get_option("allow_non_finite") != Some(&Json::Bool(true)) =>
            {
                Some(build_call(
                    "not",
                    [build_call(
                        "in",
                        [column, build_text("NaN"), build_text("Infinity"), build_text("-Infinity")],
                    )],
                ))
            }
            _ => None,
        }
    }

    fn build_constraint_check(
        &self,
        key: &str,
        option_value: &Json,
        source: &SourceColumn<'_>,
        column: &SqlExpr,
    ) -> Option<Result<SqlExpr, String>> {
        let (kind, subject) = (column.infer_type(), column.clone());
        let constant = |json: &Json| {
            let (text, value_type) = (to_unquoted_string(json), &source.column.value_type);
            if kind.is_number() && json.is_number() {
                return Some(build_number(text));
            }
            let candidates = [value_type.parse_value(Cell::text(&text)), value_type.parse_canonical(&text)];
            // A numeric constant is canonical regardless of the column's separators. A date is first parsed
            // in the column's `format`.
            let order = if kind.is_number() { [1, 0] } else { [0, 1] };
            self.build_literal(
                source,
                order.iter().map(|&index| &candidates[index]).find(|value| **value != Value::Invalid)?,
                kind,
            )
        };
        let condition = match key {
            _ if let Some((_, operator)) = BOUND_OPERATORS.iter().find(|(bound, _)| *bound == key) => {
                build_call(operator, [subject, constant(option_value)?])
            }
            "enum" => {
                let members = option_value.as_array()?.iter().map(constant).collect::<Option<Vec<_>>>()?;
                let members =
                    members.into_iter().filter(|member| self.dialect != Oracle || *member != build_text(""));
                build_call("in", [subject].into_iter().chain(members))
            }
            "multiple_of" => {
                build_call("=", [build_call("%", [subject, constant(option_value)?]), build_number(0)])
            }
            "pattern" => {
                build_call("regexp_full_match", [subject, build_text(to_unquoted_string(option_value))])
            }
            "min_length" | "max_length" => {
                let measured = match (kind, source.get_length_unit()) {
                    (ExprType::Binary, _) | (ExprType::Text, "bytes") => {
                        build_byte_length(subject, self.dialect)?
                    }
                    (ExprType::Text, "chars") => build_char_length(subject, self.dialect),
                    _ => return None,
                };
                return Some(Ok(build_call(
                    if key == "min_length" { ">=" } else { "<=" },
                    [measured, build_number(option_value)],
                )));
            }
            _ => return None,
        };
        // Temporal literals are already in the dialect's syntax.
        Some(if kind.is_temporal() {
            Ok(condition)
        } else {
            rewrite_for_dialect(condition, self.dialect, &|_| String::new())
        })
    }

    pub(super) fn build_default(&self, source: &SourceColumn<'_>, kind: ExprType) -> Option<SqlExpr> {
        let value = source.column.parse_value(Cell::ABSENT);
        let is_stored_as_text =
            self.dialect == Sqlite || (self.dialect != BigQuery && source.column.data_type == DataType::Uuid);
        if kind == ExprType::Other && is_stored_as_text {
            return Some(build_text(to_text(&value)));
        }
        let constant = self.build_literal(source, &value, kind)?;
        // MySQL rejects a typed literal such as `DATE '2024-01-31'` as a default.
        let is_untyped = self.dialect == Mysql && kind.is_temporal();
        Some(if is_untyped { build_text(to_text(&value).replace('T', " ")) } else { constant })
    }

    fn build_literal(&self, source: &SourceColumn<'_>, value: &Value<'_>, kind: ExprType) -> Option<SqlExpr> {
        let text_value = to_text(value);
        let is_timetz = matches!(self.dialect, Postgres | Redshift)
            && source.get_enforced_option("offset").is_none_or(|offset| offset != "forbidden");
        Some(match (value, kind) {
            // Without an offset, a TIMETZ literal uses the time zone of the session that creates the table.
            (Value::Time(_, None), ExprType::Time) if is_timetz => {
                build_temporal_literal(&format!("{text_value}+00:00"), kind, self.dialect)
            }
            (Value::Bool(value), _) => SqlExpr::Bool(*value),
            (Value::Int(_) | Value::Decimal(_) | Value::BigDecimal(_), _) => build_number(text_value),
            (Value::Text(_), ExprType::Text) => build_text(text_value),
            (Value::Timestamp(_, None), ExprType::Instant) => {
                build_temporal_literal(&format!("{text_value}+00:00"), kind, self.dialect)
            }
            (Value::Timestamp(_, Some(_)), ExprType::Instant)
            | (Value::Timestamp(_, None), ExprType::Timestamp)
            | (Value::Time(_, None), ExprType::Time)
            | (Value::Date(_), _) => build_temporal_literal(&text_value, kind, self.dialect),
            _ => return None,
        })
    }
}
