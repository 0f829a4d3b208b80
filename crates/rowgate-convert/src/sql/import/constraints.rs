//! Converts a table's constraints to keys, rules and column options.

use std::cell::Cell;

use serde_json::{Value as Json, json};
use sqlparser::ast::Ident;

use super::Importer;
use super::column_options::{merge_condition, split_conjuncts};
use super::columns::is_valid_column;
use super::definition::{Constraint, ConstraintKind};
use super::foreign_keys::ForeignKeyDefinition;
use super::semantics::rewrite_for_rules;
use crate::column_builder::quote_identifier;
use crate::sql::dialect::Dialect::*;
use crate::sql::expr::{self, ExprType, SqlExpr, build_call, build_text};
use crate::sql::script::{Cursor, Token, TokenKind};
use rowgate_core::finding::{quote_value, truncate_value};
use rowgate_core::schema::Schema;

/// The maximum number of generated columns that one condition may expand.
const MAX_GENERATED_EXPANSIONS: usize = 16;

impl<'a> Importer<'a, '_> {
    /// `subject` is the column that `VALUE` refers to in a domain constraint.
    pub(super) fn add_constraint(&mut self, constraint: &Constraint<'a>, subject: Option<&SqlExpr>) {
        let path = constraint.name.unwrap_or_default();
        match &constraint.kind {
            ConstraintKind::Note(note) => self.diagnostics.add_note(note.as_str()),
            ConstraintKind::ForeignKey(key) => self.add_foreign_key(key),
            ConstraintKind::Unsupported(reason) => self.add_loss(path, reason.clone()),
            ConstraintKind::Check(condition) if !constraint.is_enforced => {
                self.diagnostics.add_note(format!(
                    "`CHECK ({})` is disabled, so it is not imported",
                    truncate_value(&condition.to_string())
                ));
            }
            ConstraintKind::Check(condition) => {
                let result = self
                    .parse_condition(*condition, subject, &Cell::new(0))
                    .and_then(|parsed| self.add_check(constraint.name, parsed));
                if let Err(reason) = result {
                    self.add_loss(
                        path,
                        format!("`CHECK ({})`: {reason}", truncate_value(&condition.to_string())),
                    );
                }
            }
            ConstraintKind::Key(key) => {
                let parts = key.parts.iter().map(Cursor::to_string).collect::<Vec<_>>().join(", ");
                if let Err(reason) = self.add_key(key, constraint.is_enforced) {
                    self.add_loss(path, format!("the key `({})`: {reason}", truncate_value(&parts)));
                }
            }
        }
    }

    /// Adds what the schema of one table can check of `key`.
    fn add_foreign_key(&mut self, key: &ForeignKeyDefinition<'a>) {
        if !self.is_in_dataset {
            self.diagnostics.add_note(format!("`{}` is checked only in a dataset", key.describe()));
        }
        let names = self.table.resolve_column_names(&key.columns);
        if key.is_match_full
            && names.len() > 1
            && names.iter().all(|name| self.find_column_index(name).is_some())
        {
            let join_tests = |test: &str| {
                names
                    .iter()
                    .map(|name| format!("{} {test}", quote_identifier(name)))
                    .collect::<Vec<_>>()
                    .join(" AND ")
            };
            let check = format!("({}) OR ({})", join_tests("IS NULL"), join_tests("IS NOT NULL"));
            self.add_rule(&format!("{}_match_full", names.join("_")), check, None);
        }
    }

    pub(super) fn find_column_index(&self, name: &str) -> Option<usize> {
        let find_inexact =
            || self.column_indexes.get(self.table.columns[self.table.find_column_index(name)?].name);
        self.column_indexes.get(name).or_else(find_inexact).copied()
    }

    pub(super) fn parse_condition(
        &self,
        condition: Cursor<'_>,
        subject: Option<&SqlExpr>,
        expansion_count: &Cell<usize>,
    ) -> Result<SqlExpr, String> {
        self.parse_condition_text(
            &Cursor::new(&normalize_tokens(condition)).to_string(),
            subject,
            expansion_count,
        )
    }

    pub(super) fn parse_condition_text(
        &self,
        sql: &str,
        subject: Option<&SqlExpr>,
        expansion_count: &Cell<usize>,
    ) -> Result<SqlExpr, String> {
        let resolve = |name: &Ident| {
            if subject.is_some() {
                return subject.filter(|_| name.value.eq_ignore_ascii_case("value")).cloned();
            }
            if let Some(&index) = self.column_indexes.get(&*name.value) {
                return Some(SqlExpr::Column(self.columns[index].column_ref.clone()));
            }
            let Some(position) = self.table.find_column_index(&name.value) else {
                // SQLite treats a quoted identifier that matches no column as a string.
                return name.quote_style.filter(|_| self.dialect == Sqlite).map(|_| build_text(&name.value));
            };
            match self.table.columns[position].generated_expr {
                Some(_) if expansion_count.replace(expansion_count.get() + 1) >= MAX_GENERATED_EXPANSIONS => {
                    None
                }
                Some(generated_expr) => self.parse_condition(generated_expr, None, expansion_count).ok(),
                None => Some(SqlExpr::Column(
                    self.columns[self.find_column_index(&name.value)?].column_ref.clone(),
                )),
            }
        };
        expr::parse_expr(sql, &resolve)
    }

    pub(super) fn add_check(&mut self, name: Option<&str>, condition: SqlExpr) -> Result<(), String> {
        let condition = self.extract_timezones(
            self.rewrite_numeric_operations(rewrite_for_rules(condition, self.dialect)?)?,
        )?;
        let mut rest = Vec::new();
        for part in split_conjuncts(&condition) {
            let column_refs = part.collect_columns();
            let only = column_refs.first().filter(|first| column_refs.iter().all(|other| other == *first));
            let merged = only.and_then(|column_ref| {
                let index = self.find_column_index(&column_ref.name)?;
                let options = merge_condition(part, column_ref, &self.columns[index].options)
                    .filter(is_valid_column)?;
                let has_letters =
                    |member: &Json| member.as_str().is_some_and(|text| text.contains(char::is_alphabetic));
                let members = options
                    .get("enum")
                    .filter(|&members| self.columns[index].options.get("enum") != Some(members));
                let is_stricter = column_ref.collation.ignores_case
                    && members
                        .and_then(Json::as_array)
                        .is_some_and(|members| members.iter().any(has_letters));
                // Under an unknown default collation, only the exact `enum` members are certain to be
                // accepted.
                (!(is_stricter && column_ref.collation.is_explicit)).then_some((index, options, is_stricter))
            });
            match merged {
                Some((index, options, is_stricter)) => {
                    let imported = &mut self.columns[index];
                    imported.options = options;
                    if is_stricter {
                        let name = imported.definition.name;
                        self.add_column_note(
                            "the default collation ignores case, but `enum` is case-sensitive",
                            name,
                        );
                    }
                }
                None => rest.push(part.clone()),
            }
        }
        if rest.is_empty() {
            return Ok(());
        }
        let rule = build_call("and", rest);
        let mut reads_bytes = false;
        rule.walk(&mut |expr| {
            let (operator, operands) = expr.as_call();
            reads_bytes |= operator != "is null"
                && operands
                    .iter()
                    .any(|operand| matches!(operand, SqlExpr::Column(column_ref) if column_ref.expr_type == ExprType::Binary));
        });
        if reads_bytes {
            return Err("rules compare the encoded text of a binary value, not its bytes".to_owned());
        }
        let mut column_indexes: Vec<_> = rule
            .collect_columns()
            .iter()
            .filter_map(|column_ref| self.find_column_index(&column_ref.name))
            .collect();
        let first = self.columns[*column_indexes.first().ok_or("the condition references no column")?]
            .definition
            .name;
        column_indexes.sort_unstable();
        column_indexes.dedup();
        let columns = column_indexes.iter().map(|&index| &self.columns[index].options);
        let columns: Vec<_> =
            columns.map(|options| json!({"name": options["name"], "type": options["type"]})).collect();
        let check = expr::format_expr(&rule, None);
        Schema::compile(&json!({"columns": columns, "rules": [{"name": "check", "check": check}]})).map_err(
            |error| {
                error
                    .get_schema_errors()
                    .first()
                    .map_or_else(|| error.to_string(), |first| first.message.clone())
            },
        )?;
        self.add_rule(&name.map_or_else(|| format!("{first}_check"), str::to_owned), check, None);
        Ok(())
    }

    /// Rules evaluate a timestamp in its column's `timezone`, so `AT TIME ZONE` becomes that option.
    fn extract_timezones(&mut self, condition: SqlExpr) -> Result<SqlExpr, String> {
        let mut zones = Vec::new();
        condition.walk(&mut |expr| {
            if let ("at time zone", [SqlExpr::Column(column_ref), SqlExpr::Text(zone)]) = expr.as_call() {
                zones.extend(self.find_column_index(&column_ref.name).map(|index| (index, zone.clone())));
            }
        });
        for (index, zone) in zones {
            let mut options = self.columns[index].options.clone();
            if options.insert("timezone".into(), json!(zone)).is_some_and(|other| other != zone)
                || !is_valid_column(&options)
            {
                return Err(format!("the column's `timezone` cannot be set to {}", quote_value(&zone)));
            }
            self.columns[index].options = options;
        }
        condition.rewrite(&|operator, mut operands| {
            Ok(if operator == "at time zone" {
                operands.swap_remove(0)
            } else {
                build_call(operator, operands)
            })
        })
    }
}

/// Rewrites the tokens that the expression parser would reject, and removes redundant casts of string
/// literals.
fn normalize_tokens(mut condition: Cursor<'_>) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::with_capacity(condition.len());
    while let Some(token) = condition.as_tokens().first() {
        condition = Cursor::new(&condition.as_tokens()[1..]);
        let is_before_text = condition.as_tokens().first().is_some_and(|next| next.kind == TokenKind::String);
        if token.kind == TokenKind::String
            && !condition.starts_with_any(&[":: text [", ":: character varying ("])
        {
            condition.consume_any(&[":: text", ":: character varying", ":: bpchar"]);
        }
        let create_token = |text: &str, kind| Token { kind, text: text.to_owned() };
        let is_after_operand = tokens.last().is_some_and(|last| {
            last.is(")") || matches!(last.kind, TokenKind::QuotedName | TokenKind::Number)
        });
        let is_before_number =
            condition.as_tokens().first().is_some_and(|next| next.kind == TokenKind::Number);
        if token.is("mod") && (is_after_operand || is_before_number) {
            tokens.push(create_token("%", TokenKind::Symbol));
        } else if token.is("!") {
            tokens.push(create_token("NOT", TokenKind::Word));
        } else if token.is("glob") && is_before_text {
            // `x GLOB 'p'` becomes `x LIKE 'p' ESCAPE 'glob'`. A real escape is one character, so this is
            // unambiguous.
            tokens.extend([
                create_token("LIKE", TokenKind::Word),
                condition.take_item().as_tokens()[0].clone(),
            ]);
            tokens.extend([create_token("ESCAPE", TokenKind::Word), create_token("glob", TokenKind::String)]);
        } else {
            tokens.push(token.clone());
        }
    }
    tokens
}
