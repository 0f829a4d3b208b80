//! Exports a schema as a table that stores every accepted value.

mod checks;
mod dataset;
mod keys;
mod load;
mod names;
mod nested;
mod regex;
mod semantics;
mod types;

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;
use sqlparser::ast::Ident;

use super::dialect::Dialect::{self, *};
use super::dialect::LINE_BREAKS;
use super::expr::{self, ColumnRef, ExprType, SqlExpr, build_call, build_word};
use super::import::{TypeMapping, list_dialect_specific_types};
use crate::diagnostics::Diagnostics;
use crate::text::to_unquoted_string;
use crate::unexported::report_batch_checks;
pub use dataset::export_dataset;
use rowgate_core::error::{CoreError, Error};
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Column, Key, Schema};
use types::{TypeDeclaration, TypeLimitation};

/// MySQL's default collations treat `a`, `A` and `a ` as equal. MySQL and MariaDB each execute only one of
/// the comments.
const MYSQL_OPTIONS: &str =
    " DEFAULT CHARSET=utf8mb4 /*!80017 COLLATE=utf8mb4_0900_bin */ /*M! COLLATE=utf8mb4_nopad_bin */";
const SQL_SERVER_BINARY_COLLATION: &str = "Latin1_General_100_BIN2";
/// The part of MySQL's row size limit of 65,535 bytes that is available to text columns.
const MYSQL_TEXT_BYTES: u64 = 48_000;
/// The description length that every dialect supports.
const MAX_DESCRIPTION_CHARS: usize = 1000;

/// A schema column, with the requirements of the keys and rules that use it.
struct SourceColumn<'a> {
    column: &'a Column,
    path: String,
    /// The number of columns that share the length limit of its most constrained key, or 0 if it is in no
    /// key.
    key_width: usize,
    /// Whether a key, a bound, an enum or a rule reads it.
    is_compared: bool,
}

impl SourceColumn<'_> {
    fn get_option(&self, key: &str) -> Option<&Json> {
        self.column.options.get(key).filter(|value| !value.is_null())
    }

    fn get_integer_option(&self, key: &str) -> Option<u64> {
        self.get_option(key)?.as_u64()
    }

    /// The option `key`, if accepted values satisfy it. `None` under `severity: warning`.
    fn get_enforced_option(&self, key: &str) -> Option<&Json> {
        self.get_option(key).filter(|_| !self.column.is_warning_only)
    }

    fn get_length_unit(&self) -> &str {
        self.get_option("length_unit").and_then(Json::as_str).unwrap_or("chars")
    }
}

/// What a table in a dataset has in addition to its schema.
#[derive(Default)]
struct TableSettings {
    /// The types that replace the default ones, by column index.
    declarations: HashMap<usize, TypeDeclaration>,
    constraints: Vec<String>,
    /// The file that the load statements read, without its extension.
    file_stem: Option<String>,
}

struct Exporter<'a> {
    schema: &'a Schema,
    table: &'a [&'a str],
    dialect: Dialect,
    diagnostics: &'a mut Diagnostics,
    /// The diagnostics, repeated as SQL comments for readers of the script.
    comments: Vec<String>,
    /// The column definitions and table constraints.
    elements: Vec<String>,
    /// The statements that follow `CREATE TABLE`.
    statements: Vec<String>,
}

pub fn export_table(
    schema: &Schema,
    table: &[&str],
    dialect: Dialect,
    diagnostics: &mut Diagnostics,
) -> Result<String, Error> {
    Ok(render_table(schema, table, dialect, TableSettings::default(), diagnostics)?.0)
}

/// Returns the script, and the type of each column.
fn render_table(
    schema: &Schema,
    table: &[&str],
    dialect: Dialect,
    settings: TableSettings,
    diagnostics: &mut Diagnostics,
) -> Result<(String, Vec<TypeDeclaration>), Error> {
    let errors = names::validate_names(schema, table, dialect);
    if !errors.is_empty() {
        return Err(CoreError::InvalidSchema { errors }.into());
    }
    let (comments, elements, statements) = Default::default();
    Ok(Exporter { schema, table, dialect, diagnostics, comments, elements, statements }.into_script(settings))
}

impl Exporter<'_> {
    fn into_script(mut self, mut settings: TableSettings) -> (String, Vec<TypeDeclaration>) {
        let schema = self.schema;
        let is_enforced =
            |key: &&Key| !(key.is_column_setting && schema.get_column(key.columns[0]).is_warning_only);
        let (keys, field_keys): (Vec<_>, Vec<_>) =
            schema.keys.iter().filter(is_enforced).partition(|key| key.columns == key.parent_columns);
        for key in field_keys {
            let path = if key.columns == schema.primary_key { "primary_key" } else { "unique" };
            self.add_loss(
                path.to_owned(),
                format!("the key {} has a field of a struct", quote_value(&key.label)),
            );
        }
        let has_native_nested_types = nested::has_native_nested_types(schema, self.dialect);
        let description = self.add_description(None, schema.document.get("description"));
        let (mut declarations, mut remaining_row_bytes) = (Vec::new(), MYSQL_TEXT_BYTES);
        let (key_widths, specific_types) =
            (self.compute_key_widths(&keys), list_dialect_specific_types(self.dialect));
        let get_check = |index: usize| to_unquoted_string(&schema.document["rules"][index]["check"]);
        let mut checks: HashSet<_> = (0..schema.rules.len()).map(get_check).collect();
        let rule_columns: HashSet<_> = schema.rules.iter().flat_map(|rule| &rule.condition.columns).collect();
        for (index, (column, key_width)) in schema.columns.iter().zip(key_widths).enumerate() {
            let is_compared = key_width > 0
                || checks::CONSTRAINT_KEYS
                    .iter()
                    .any(|&key| key != "max_length" && column.options.contains_key(key))
                || rule_columns.contains(&index);
            let source = SourceColumn { column, path: format!("columns[{index}]"), key_width, is_compared };
            let mut default_declaration =
                types::declare_type(&source, self.dialect, &mut remaining_row_bytes);
            if has_native_nested_types {
                nested::apply_native_type(column, &mut default_declaration);
            }
            declarations.push(
                match specific_types.iter().find(|(_, mapping)| try_match_type(column, mapping, &mut checks))
                {
                    Some((name, mapping)) => TypeDeclaration {
                        sql: name.to_uppercase(),
                        limitation: None,
                        implied_options: mapping.options.clone(),
                        ..default_declaration
                    },
                    None => default_declaration,
                },
            );
            if let Some(parent) = settings.declarations.remove(&index)
                && (&parent.sql, parent.collation)
                    != (&declarations[index].sql, declarations[index].collation)
            {
                declarations[index] = TypeDeclaration { is_exact: false, limitation: None, ..parent };
            }
            self.add_column(&source, &declarations[index]);
        }
        keys.into_iter().for_each(|key| self.add_key(key, &declarations));
        for index in (0..schema.rules.len()).filter(|&index| checks.contains(&get_check(index))) {
            self.add_rule(index, &declarations);
        }
        report_batch_checks(schema, self.dialect.name(), self.diagnostics);

        self.elements.append(&mut settings.constraints);

        let comments =
            self.comments.iter().map(|comment| format!("-- {}\n", comment.replace(char::is_control, " ")));
        let options = if self.dialect == Mysql { MYSQL_OPTIONS } else { "" };
        let elements = self.elements.join(",\n  ");
        let create =
            format!("CREATE TABLE {} (\n  {elements}\n){options}{description};\n", self.format_table_name());
        let file_stem = settings.file_stem.as_deref().unwrap_or("accepted");
        let script = comments
            .chain([create])
            .chain(self.statements.iter().map(|statement| format!("{statement};\n")))
            .chain([
                "\n".to_owned(),
                load::format_load_comment(schema, self.table, &declarations, self.dialect, file_stem),
            ])
            .collect();
        (script, declarations)
    }

    fn format_table_name(&self) -> String {
        self.dialect.quote_path(self.table)
    }

    fn add_note(&mut self, column: &Column, note: &str) {
        let note = format!("{}: {note}", quote_value(&column.name));
        self.diagnostics.add_note(note.as_str());
        self.comments.push(note);
    }

    fn add_loss(&mut self, path: String, reason: String) {
        self.comments.push(format!("Not carried over: {path}: {reason}"));
        self.diagnostics.add_loss(path, format!("in {}, {reason}", self.dialect.name()));
    }

    fn add_column(&mut self, source: &SourceColumn<'_>, declaration: &TypeDeclaration) {
        let (column, dialect) = (source.column, self.dialect);
        match &declaration.limitation {
            Some(TypeLimitation::Unset(options)) => {
                self.add_note(
                    column,
                    &format!(
                        "{} stores every accepted value only if the column has `{options}`",
                        declaration.sql
                    ),
                );
            }
            Some(TypeLimitation::Exceeded(options)) => {
                self.add_loss(source.path.clone(), format!("no type supports more than `{options}`"));
            }
            None => {}
        }
        if load::may_load_empty_as_null(column, dialect) {
            self.add_note(column, "the database's loader may store an empty string as NULL");
        }
        if column.references.is_some() {
            self.add_note(column, "`references` names a Rowgate list, which the database lacks");
        }
        let mut element = format!("{} {}", dialect.quote_name(&column.name), declaration.sql);
        if let Some(collation) =
            declaration.collation.or((dialect == SqlServer && declaration.kind == ExprType::Text)
                .then_some(SQL_SERVER_BINARY_COLLATION))
        {
            element += &format!(" COLLATE {collation}");
        }
        match column.default.as_ref().map(|_| self.build_default(source, declaration.kind)) {
            // MySQL accepts a default for LONGTEXT only as an expression.
            Some(Some(value)) if declaration.sql == "LONGTEXT" => {
                element += &format!(" DEFAULT ({})", self.format_expr(&value))
            }
            Some(Some(value)) => element += &format!(" DEFAULT {}", self.format_expr(&value)),
            Some(None) => {
                self.add_note(column, "`default` is not exported; accepted rows already contain it")
            }
            None => {}
        }
        // BigQuery stores a null array as an empty one, and rejects `NOT NULL` for it.
        if column.is_always_required()
            && (!column.is_warning_only || column.in_primary_key)
            && !declaration.sql.starts_with("ARRAY<")
        {
            element += " NOT NULL";
        }
        element += &self.add_description(Some(&column.name), source.get_option("description"));
        let checks =
            self.build_column_checks(source, declaration, &build_column_expr(column, declaration, dialect));
        if !checks.is_empty() {
            element += &format!(" CHECK ({})", self.format_expr(&build_call("and", checks)));
        }
        self.elements.push(element);
    }

    fn format_expr(&self, expr: &SqlExpr) -> String {
        expr::format_expr(expr, Some(self.dialect))
    }

    /// Returns the description clause of the table or `column`. If the dialect has no such clause, adds a
    /// statement or a comment.
    fn add_description(&mut self, column: Option<&str>, description: Option<&Json>) -> String {
        let Some(description) = description.and_then(Json::as_str) else { return String::new() };
        let dialect = self.dialect;
        let limit = if matches!(dialect, Postgres | Redshift | Snowflake) {
            usize::MAX
        } else {
            MAX_DESCRIPTION_CHARS
        };
        let truncated: String = description.chars().filter(|&c| c != '\0').take(limit).collect();
        let truncated =
            if dialect.has_line_commands() { truncated.replace(LINE_BREAKS, " ") } else { truncated };
        let (text, table) = (dialect.quote_text(&truncated), self.format_table_name());
        match (dialect, column) {
            (Mysql, _) => return format!(" COMMENT {text}"),
            (BigQuery, _) => return format!(" OPTIONS (description = {text})"),
            (Sqlite, _) => self.comments.push(format!("{}: {truncated}", column.map_or(table, quote_value))),
            (SqlServer, _) => {
                let mut path = self.table.iter().rev().copied();
                let levels =
                    [("TABLE", path.next()), ("SCHEMA", path.next().or(Some("dbo"))), ("COLUMN", column)];
                let levels = [1, 0, 2].map(|index| levels[index]).into_iter();
                let levels = levels
                    .filter_map(|(level, name)| Some(format!(", N'{level}', {}", dialect.quote_text(name?))));
                self.statements.push(format!(
                    "EXEC sp_addextendedproperty N'MS_Description', {text}{}",
                    levels.collect::<String>()
                ));
            }
            (_, Some(name)) => self
                .statements
                .push(format!("COMMENT ON COLUMN {table}.{} IS {text}", dialect.quote_name(name))),
            (_, None) => self.statements.push(format!("COMMENT ON TABLE {table} IS {text}")),
        }
        String::new()
    }

    fn add_rule(&mut self, index: usize, declarations: &[TypeDeclaration]) {
        let (rule, columns) = (&self.schema.rules[index], &self.schema.columns);
        if rule.is_warning_only {
            return self
                .diagnostics
                .add_note(format!("the rule {} only warns, so it is not exported", quote_value(&rule.name)));
        }
        if rule.condition.columns != rule.parent_columns {
            let reason = format!("the rule {} reads inside a nested value", quote_value(&rule.name));
            return self.add_loss(format!("rules[{index}]"), reason);
        }
        let iter_rule_columns = || rule.condition.columns.iter().copied();
        let resolve = |name: &Ident| {
            let exact = iter_rule_columns().find(|&index| columns[index].name == name.value);
            let index = exact.or_else(|| {
                iter_rule_columns().find(|&index| columns[index].name.eq_ignore_ascii_case(&name.value))
            })?;
            Some(build_column_expr(&columns[index], &declarations[index], self.dialect))
        };
        let get_timezone = |name: &str| {
            let column = iter_rule_columns().map(|index| &columns[index]).find(|column| column.name == name);
            column.and_then(|column| column.options.get("timezone")?.as_str()).unwrap_or("UTC").to_owned()
        };
        let check = to_unquoted_string(&self.schema.document["rules"][index]["check"]);
        match expr::parse_expr(&check, &resolve)
            .and_then(|expr| semantics::rewrite_for_dialect(expr, self.dialect, &get_timezone))
        {
            Ok(condition) => {
                // In the other dialects, a constraint name must be unique across tables.
                let name = match (self.dialect, self.table.last()) {
                    (Postgres | Sqlite, _) | (_, None) => rule.name.clone(),
                    (_, Some(table)) => format!("{table}_{}", rule.name),
                };
                let label = match names::find_name_error(&name, self.dialect) {
                    None => format!("CONSTRAINT {} ", self.dialect.quote_name(&name)),
                    Some(_) => String::new(),
                };
                self.elements.push(format!("{label}CHECK ({})", self.format_expr(&condition)));
            }
            Err(reason) => self.add_loss(
                format!("rules[{index}]"),
                format!("the rule {} cannot be a CHECK: {reason}", quote_value(&rule.name)),
            ),
        }
    }
}

/// Whether `column` equals the import of the type `mapping`. If so, removes the type's rule from `checks`.
fn try_match_type(column: &Column, mapping: &TypeMapping, checks: &mut HashSet<String>) -> bool {
    // If a rule identifies the type, a CHECK may have narrowed its range.
    let is_ignored = |key: &str| mapping.rule.is_some() && matches!(key, "min" | "max");
    let column_expr = SqlExpr::Column(ColumnRef {
        name: column.name.clone(),
        expr_type: ExprType::Other,
        collation: Default::default(),
    });
    mapping.options.iter().all(|(key, value)| is_ignored(key) || column.options.get(key) == Some(value))
        && mapping.rule.as_ref().is_none_or(|rule| checks.remove(&rule.format_check(&column_expr)))
}

/// A column reference for a CHECK, which compares exactly regardless of the collation for keys.
fn build_column_expr(column: &Column, declaration: &TypeDeclaration, dialect: Dialect) -> SqlExpr {
    let column_expr = SqlExpr::Column(ColumnRef {
        name: column.name.clone(),
        expr_type: declaration.kind,
        collation: Default::default(),
    });
    let exact = if dialect == Mysql { "utf8mb4_bin" } else { SQL_SERVER_BINARY_COLLATION };
    match declaration.collation {
        Some(collation) if collation != exact => {
            build_call("as", [build_call("collate", [column_expr, build_word(exact)]), build_word("text")])
        }
        _ => column_expr,
    }
}
