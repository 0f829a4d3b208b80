//! Converts column definitions to schema columns: types, domains, nullability and defaults.

use serde_json::{Value as Json, json};

use super::collation::{apply_charset, resolve_column_collation};
use super::column_options::{ColumnOptions, to_json_constant};
use super::definition::{ColumnDefinition, Constraint, ConstraintKind};
use super::objects::StatementKind;
use super::semantics::{coerce_literal, rewrite_for_rules};
use super::types::{SqlType, TypeMapping};
use super::{ImportedColumn, Importer};
use crate::column_builder::get_data_type;
use crate::sql::dialect::Dialect::*;
use crate::sql::expr::{self, ColumnRef, ExprType, SqlExpr, build_call, build_number};
use crate::sql::script::{Cursor, TokenKind};
use rowgate_core::finding::truncate_value;
use rowgate_core::schema::Schema;
use rowgate_core::types::DataType;

/// The maximum depth of domains defined on other domains.
const MAX_DOMAIN_DEPTH: usize = 16;

impl<'a> Importer<'a, '_> {
    pub(super) fn add_column(&mut self, column: &ColumnDefinition<'a>) {
        let is_row_version =
            self.dialect == SqlServer && ["timestamp", "rowversion"].contains(&&*column.sql_type.name);
        if column.generated_expr.is_some() || is_row_version {
            return self.add_column_note("computed by the database, so not imported", column.name);
        }
        let (mut column, mut domain_constraints) = (column.clone(), Vec::new());
        let declared = column.sql_type.clone();
        let mut mapping =
            self.resolve_type(&declared, &mut column, &mut domain_constraints, 0).unwrap_or_else(|| {
                let display_text = truncate_value(&declared.source.to_string());
                self.add_loss(
                    column.name,
                    format!(
                        "values of the {} type `{display_text}` cannot be validated",
                        self.dialect.name()
                    ),
                );
                let is_nested = matches!(&*declared.name, "array" | "struct" | "object" | "map" | "vector");
                TypeMapping {
                    is_parsed: true,
                    ..TypeMapping::new(if is_nested { DataType::Json } else { DataType::String })
                }
            });
        let mut column_ref = ColumnRef {
            name: column.name.to_owned(),
            expr_type: get_expr_type(&mapping),
            collation: Default::default(),
        };
        let (mut key_collation, mut key_limitation) = (mapping.key_collation, mapping.key_limitation);
        if column_ref.expr_type == ExprType::Text && !mapping.is_parsed {
            if let Err(charset) = apply_charset(&mut mapping, &column, self.table, self.dialect) {
                self.add_loss(
                    column.name,
                    format!("the character set `{}` is not supported", truncate_value(&charset)),
                );
            }
            (column_ref.collation, key_collation, key_limitation) =
                resolve_column_collation(&mapping, &column, self.table, self.catalog);
        }
        if let Some(note) = mapping.load_note {
            self.add_column_note(note, column.name);
        }
        let mut options = ColumnOptions::from_iter([("name".to_owned(), column.name.into())]);
        options.extend(mapping.options);
        options.extend(mapping.json_storage.map(|storage| ("storage".to_owned(), storage.into())));
        let is_required = column.is_not_null
            || (column.is_identity && matches!(self.dialect, Postgres | SqlServer | Oracle));
        options.extend(is_required.then(|| ("required".to_owned(), true.into())));
        let column_expr = SqlExpr::Column(column_ref.clone());
        if let Some(rule) = mapping.rule {
            let check = rule.format_check(&column_expr);
            self.add_rule(&format!("{}_{}", column.name, rule.suffix), check, Some(&rule.message));
        }
        if self.dialect == Mysql && column.is_identity {
            let check = expr::format_expr(&build_call("<>", [column_expr, build_number(0)]), None);
            self.add_rule(
                &format!("{}_is_not_0", column.name),
                check,
                Some("AUTO_INCREMENT would replace 0"),
            );
        }
        if self.dialect == Mysql && declared.name == "serial" {
            self.unique_keys.push(vec![column_ref.name.clone()]);
        }
        self.column_indexes.insert(column.name, self.columns.len());
        self.columns.push(ImportedColumn {
            definition: column,
            column_ref,
            options,
            key_collation,
            key_limitation,
            domain_constraints,
        });
    }

    /// Maps `sql_type`, resolving the script's enums and domains. A domain modifies `column` and extends
    /// `domain_constraints`.
    fn resolve_type(
        &self,
        sql_type: &SqlType<'a>,
        column: &mut ColumnDefinition<'a>,
        domain_constraints: &mut Vec<Constraint<'a>>,
        depth: usize,
    ) -> Option<TypeMapping> {
        if sql_type.is_array {
            let mut element = sql_type.clone();
            element.is_array = false;
            let mapping = self.resolve_type(&element, &mut column.clone(), domain_constraints, depth)?;
            return mapping
                .to_array()
                .filter(|_| self.dialect == Postgres && std::mem::take(domain_constraints).is_empty());
        }
        let user_type = self.catalog.types.get(&sql_type.path).filter(|_| depth < MAX_DOMAIN_DEPTH);
        let built_in = sql_type
            .to_mapping(self.dialect)
            .or_else(|| super::types::map_nested_type(sql_type, self.dialect, 0));
        let Some(user_type) = user_type.filter(|_| built_in.is_none() || sql_type.path.len() > 1) else {
            return built_in;
        };
        let (mut members, mut domain) = (None, ColumnDefinition::default());
        for (statement_kind, tokens) in &user_type.statements {
            let mut statement = Cursor::new(tokens);
            if statement.consume("as enum") {
                members = Some(
                    statement
                        .take_group()?
                        .split_list()
                        .into_iter()
                        .filter_map(Cursor::parse_value)
                        .collect::<Vec<_>>(),
                );
            } else if statement.consume_any(&["add value if not exists", "add value"]) {
                members.as_mut()?.push(statement.take_name()?);
            } else if statement.consume("rename value") {
                let (old, new) = (statement.take_name()?, statement.find_after("to")?.take_name()?);
                *members.as_mut()?.iter_mut().find(|member| **member == old)? = new;
            } else if *statement_kind == StatementKind::Create
                || statement.starts_with_any(&["add", "set not null", "set default"])
            {
                statement.consume_any(&["as", "from", "add", "set"]);
                domain.parse_definition(Cursor::default(), statement, domain_constraints);
            } else if statement.consume_any(&["drop constraint if exists", "drop constraint"]) {
                let name = statement.take_name();
                domain_constraints.retain(|constraint| constraint.name != name);
            } else if !statement.starts_with_any(&["owner to", "validate"]) {
                domain_constraints.push(Constraint::new_unsupported(statement));
            }
        }
        if let Some(members) = members {
            return Some(TypeMapping::new_enum(members));
        }
        // In SQL Server, a column's NULL overrides its type's NOT NULL.
        column.is_not_null |= domain.is_not_null && self.dialect != SqlServer;
        column.default = column.default.or(domain.default);
        column.collation = column.collation.or(domain.collation);
        column.sql_type = domain.sql_type.clone();
        domain_constraints.retain(|constraint| !matches!(constraint.kind, ConstraintKind::Key(_)));
        self.resolve_type(&domain.sql_type, column, domain_constraints, depth + 1)
    }

    /// Adds defaults and descriptions, once the constraints that a default must meet are known.
    pub(super) fn finish_columns(&mut self) -> Vec<Json> {
        let imported_columns = std::mem::take(&mut self.columns);
        imported_columns.into_iter().map(|imported| self.finish_column(imported).into()).collect()
    }

    fn finish_column(
        &mut self,
        ImportedColumn { definition: column, column_ref, mut options, .. }: ImportedColumn<'a>,
    ) -> ColumnOptions {
        let is_null = |default: &Cursor<'_>| {
            default
                .as_tokens()
                .iter()
                .find(|token| token.kind != TokenKind::Symbol)
                .is_some_and(|first| first.is("null"))
        };
        let default = column.default.filter(|default| !is_null(default));
        let literal = default.and_then(|default| self.parse_default(default, column_ref.expr_type));
        let is_empty_text = literal.as_ref().is_some_and(|value| value == "");
        // In Oracle an empty string is NULL.
        let default = default.filter(|_| !(is_empty_text && self.dialect == Oracle));
        let replaces_null =
            column.is_default_on_null || (column.is_identity && matches!(self.dialect, Mysql | Sqlite));
        let with_default = default.and(literal).map(|value| {
            let mut with_value = options.clone();
            // The loaders of MySQL and SQLite read an empty cell as an empty string.
            if is_empty_text && column.is_not_null && matches!(self.dialect, Mysql | Sqlite) {
                with_value.insert("null_values".into(), json!([]));
            }
            with_value.insert("default".into(), value);
            with_value.extend((!replaces_null).then(|| ("absent_is_null".to_owned(), false.into())));
            with_value
        });
        // If the default violates a CHECK, every row must supply a value.
        let violates_check = with_default.as_ref().is_some_and(|with_value| {
            column_ref.expr_type != ExprType::Binary
                && !is_valid_column(with_value)
                && is_valid_column(&remove_constraints(with_value))
        });
        match with_default.filter(|options| get_data_type(options) != DataType::Binary && is_valid_column(options)) {
            Some(with_value) => options = with_value,
            None if (default.is_none() && !column.is_identity) || violates_check => {}
            None if self.primary_key.contains(&column_ref.name) => self.add_column_note(
                "the database can fill it, but a primary key is required; remove `primary_key` for files without it",
                column.name,
            ),
            None => {
                if replaces_null {
                    options.shift_remove("required");
                } else if options.contains_key("required") {
                    options.insert("absent_is_null".into(), false.into());
                }
                self.add_column_note(
                    "the database fills it, so it may be absent; omit it from a load that has no values for it",
                    column.name,
                );
            }
        }
        options.extend(column.description.map(|text| ("description".to_owned(), text.into())));
        options
    }

    /// The value of `default`, if it is a literal.
    fn parse_default(&self, default: Cursor<'_>, kind: ExprType) -> Option<Json> {
        let resolve = |name: &sqlparser::ast::Ident| name.quote_style.map(|_| expr::build_text(&name.value));
        let parsed = expr::parse_expr(&default.to_string(), &resolve).ok()?;
        // The `is null` wrapper prevents a number from being converted to a predicate.
        let rewritten = rewrite_for_rules(build_call("is null", [parsed]), self.dialect).ok()?;
        let value = coerce_literal(rewritten.as_call().1.first()?.strip_wrappers().clone(), kind);
        match value {
            SqlExpr::Number(digits) if kind == ExprType::Text => Some(digits.into()),
            _ => to_json_constant(&value),
        }
    }
}

/// Whether `options` compile as a column.
pub fn is_valid_column(options: &ColumnOptions) -> bool {
    Schema::compile(&json!({"columns": [options]})).is_ok()
}

fn remove_constraints(options: &ColumnOptions) -> ColumnOptions {
    let is_kept = |key: &str| matches!(key, "name" | "type" | "default" | "null_values" | "absent_is_null");
    options.iter().filter(|(key, _)| is_kept(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn get_expr_type(mapping: &TypeMapping) -> ExprType {
    match mapping.get_data_type() {
        DataType::Boolean => ExprType::Bool,
        DataType::Int16 => ExprType::Integer(16),
        DataType::Int32 => ExprType::Integer(32),
        // Only MySQL has a signed 8-bit type, and it computes all integers in 64 bits.
        DataType::Int8 | DataType::Int64 => ExprType::Integer(64),
        DataType::Decimal => ExprType::Decimal,
        DataType::Float32 | DataType::Float64 => ExprType::Float,
        DataType::String | DataType::Any => ExprType::Text,
        DataType::Binary => ExprType::Binary,
        DataType::Date => ExprType::Date,
        DataType::Time => ExprType::Time,
        DataType::Timestamp if mapping.options.contains_key("offset") => ExprType::Timestamp,
        DataType::Timestamp => ExprType::Instant,
        DataType::Year
        | DataType::YearMonth
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json => ExprType::Other,
    }
}
