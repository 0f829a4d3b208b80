//! Builds a table definition by applying its statements in order.

use super::catalog::{Catalog, get_argument};
use super::definition::{
    ColumnDefinition, Constraint, ConstraintKind, KeyDefinition, parse_description_option,
};
use super::objects::{CatalogObject, StatementKind};
use crate::sql::dialect::Dialect;
use crate::sql::script::Cursor;
use rowgate_core::finding::{quote_value, truncate_value};

/// The maximum number of tables that one table may copy columns from, directly or transitively.
const MAX_SOURCE_TABLES: usize = 32;
const MAX_COLUMNS: usize = 10_000;
/// The limit applies separately to the statements and to the constraints of a table.
const MAX_STATEMENTS_OR_CONSTRAINTS: usize = 20_000;

#[derive(Default)]
pub struct Table<'a> {
    pub columns: Vec<ColumnDefinition<'a>>,
    pub constraints: Vec<Constraint<'a>>,
    pub description: Option<&'a str>,
    pub charset: Option<&'a str>,
    pub collation: Option<&'a str>,
    /// The tokens after `PARTITION BY`.
    pub partitioning: Option<Cursor<'a>>,
    /// For a partition, each ancestor's partitioning and the tokens after `FOR VALUES`.
    pub partition_bounds: Vec<(Cursor<'a>, Cursor<'a>)>,
}

/// Builds a table and the tables that it copies from.
pub struct TableBuilder<'a> {
    catalog: &'a Catalog,
    source_table_count: usize,
}

impl<'a> TableBuilder<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, source_table_count: 0 }
    }

    pub fn build_table(&mut self, object: &'a CatalogObject) -> Result<Table<'a>, String> {
        let mut table = Table::default();
        for (statement_kind, tokens) in &object.statements {
            let mut statement = Cursor::new(tokens);
            match *statement_kind {
                StatementKind::Create => self.apply_create(&mut table, statement)?,
                StatementKind::Alter => table.apply_alter(statement, self.catalog.dialect)?,
                StatementKind::Index { is_unique } => table.add_index(statement, is_unique),
                StatementKind::DropIndex => {
                    _ = table.drop_constraint(statement.take_name().unwrap_or_default())
                }
                StatementKind::Comment => {
                    let text = statement
                        .find_after("is")
                        .filter(|text| !text.starts_with("null"))
                        .and_then(Cursor::parse_value);
                    table.set_description(
                        if statement.starts_with("is") { None } else { statement.take_name() },
                        text,
                    );
                }
                StatementKind::AttachPartition => {
                    statement.consume("only");
                    let parent = self.build_source_table(&mut statement)?;
                    table
                        .partition_bounds
                        .extend(parent.partitioning.zip(statement.find_after("for values")));
                    table.partition_bounds.extend(parent.partition_bounds);
                }
                StatementKind::Procedure => table.apply_procedure_call(statement),
                StatementKind::Trigger => table.add_note(format!(
                    "`{} …` is not run, so it may still change or reject a row",
                    truncate_value(&statement.to_string())
                )),
            }
            if object.statements.len().max(table.constraints.len()) > MAX_STATEMENTS_OR_CONSTRAINTS {
                return Err(format!(
                    "it has more than {MAX_STATEMENTS_OR_CONSTRAINTS} statements or constraints"
                ));
            }
        }
        Ok(table)
    }

    fn build_source_table(&mut self, name: &mut Cursor<'a>) -> Result<Table<'a>, String> {
        let path = name.take_path();
        self.source_table_count += 1;
        if self.source_table_count > MAX_SOURCE_TABLES {
            return Err(format!(
                "it copies columns from more than {MAX_SOURCE_TABLES} tables, or from itself"
            ));
        }
        let missing = || {
            format!(
                "it copies columns from {}, which the script does not create",
                quote_value(&path.join("."))
            )
        };
        self.build_table(self.catalog.tables.get(&path).ok_or_else(missing)?)
    }

    fn apply_create(&mut self, table: &mut Table<'a>, mut body: Cursor<'a>) -> Result<(), String> {
        if body.consume_any(&["partition of", "like", "clone", "copy"]) {
            let source = self.build_source_table(&mut body)?;
            table.partition_bounds.extend(source.partitioning.zip(body.find_after("for values")));
            table.partition_bounds.extend(source.partition_bounds.iter().copied());
            table.copy_from(source, |_| true);
        }
        // Snowflake writes `CLUSTER BY (…)` before the columns, and Oracle `SHARING = …`.
        if body.consume_any(&["cluster by linear", "cluster by", "sharing ="]) {
            body.take_item();
        }
        let has_parenthesis = body.starts_with("(");
        let elements = body.take_group();
        if elements.is_none() && has_parenthesis {
            return Err("the parenthesis after its name is not closed".to_owned());
        }
        for mut parent in body
            .find_after("inherits")
            .and_then(|mut list| list.take_group())
            .unwrap_or_default()
            .split_list()
        {
            table.copy_from(self.build_source_table(&mut parent)?, |kind| {
                matches!(kind, ConstraintKind::Check(_))
            });
        }
        for mut element in elements.unwrap_or_default().split_list() {
            if element.consume("like") {
                self.apply_like(table, element)?;
            } else {
                table.add_element(element, self.catalog.dialect)?;
            }
        }
        let is_typed = |column: &ColumnDefinition<'_>| {
            !column.sql_type.name.is_empty() || column.generated_expr.is_some()
        };
        if table.columns.is_empty()
            || (self.catalog.dialect != Dialect::Sqlite && !table.columns.iter().all(is_typed))
        {
            return Err(
                "it does not list its columns with their types; dump its definition from the database".into(),
            );
        }
        if let Some(options) = self.catalog.get_database_options()
            && table.charset.or(table.collation).is_none()
        {
            table.parse_collation(options);
        }
        table.parse_options(body, self.catalog.dialect);
        Ok(())
    }

    /// Applies a `LIKE other` element. PostgreSQL copies only what `INCLUDING` lists.
    fn apply_like(&mut self, table: &mut Table<'a>, mut clause: Cursor<'a>) -> Result<(), String> {
        let mut source = self.build_source_table(&mut clause)?;
        let has = |keyword: &str, feature: &str| clause.find_after(&format!("{keyword} {feature}")).is_some();
        let has_all = self.catalog.dialect == Dialect::Mysql || has("including", "all");
        let includes = |feature| (has_all || has("including", feature)) && !has("excluding", feature);
        for column in &mut source.columns {
            column.default = column.default.filter(|_| includes("defaults"));
            column.is_identity &= includes("defaults") || includes("identity");
            column.generated_expr = column.generated_expr.filter(|_| includes("generated"));
        }
        table.copy_from(source, |kind| match kind {
            ConstraintKind::Key(_) => includes("indexes"),
            ConstraintKind::ForeignKey(_) => false,
            _ => includes("constraints"),
        });
        Ok(())
    }
}

impl<'a> Table<'a> {
    /// The index of the column `name`. Falls back to a case-insensitive match, then to a former name.
    pub fn find_column_index(&self, name: &str) -> Option<usize> {
        let find =
            |predicate: &dyn Fn(&ColumnDefinition<'a>) -> bool| self.columns.iter().position(predicate);
        find(&|column| column.name == name)
            .or_else(|| find(&|column| column.is_named(name)))
            .or_else(|| find(&|column| column.former_names.iter().any(|old| old.eq_ignore_ascii_case(name))))
    }

    /// Returns the current spelling of each of `names`.
    pub fn resolve_column_names(&self, names: &[&str]) -> Vec<String> {
        let resolve = |&name: &&str| {
            self.find_column_index(name).map_or(name, |index| self.columns[index].name).to_owned()
        };
        names.iter().map(resolve).collect()
    }

    pub fn add_note(&mut self, text: String) {
        self.constraints.push(Constraint::new(None, ConstraintKind::Note(text)));
    }

    /// Adds a constraint or a column. The definition of an inherited column is merged.
    pub fn add_element(&mut self, mut element: Cursor<'a>, dialect: Dialect) -> Result<(), String> {
        if let Some(constraint) = Constraint::parse(element, dialect) {
            self.constraints.push(constraint);
            return Ok(());
        }
        let token = element.take_item();
        let name = { token }.take_name().ok_or_else(|| {
            format!("expected a column's name, got `{}`", truncate_value(&format!("{token} {element}")))
        })?;
        if self.columns.len() == MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns"));
        }
        let index = self.columns.iter().position(|column| column.name == name).unwrap_or_else(|| {
            self.columns.push(ColumnDefinition { name, ..ColumnDefinition::default() });
            self.columns.len() - 1
        });
        element.consume("with options");
        self.columns[index].parse_definition(token, element, &mut self.constraints);
        self.move_column(index, element);
        Ok(())
    }

    /// Applies MySQL's `FIRST` or `AFTER other` to the column at `index`.
    pub fn move_column(&mut self, index: usize, clauses: Cursor<'a>) {
        let after = clauses
            .find_after("after")
            .and_then(Cursor::parse_value)
            .and_then(|other| self.find_column_index(other));
        let target = after.map(|other| other + usize::from(other < index));
        if let Some(target) = target.or(clauses.find_after("first").map(|_| 0)) {
            let column = self.columns.remove(index);
            self.columns.insert(target, column);
        }
    }

    fn copy_from(&mut self, source: Table<'a>, should_copy: impl Fn(&ConstraintKind<'a>) -> bool) {
        for column in source.columns {
            match self.find_column_index(column.name) {
                Some(index) => self.columns[index].is_not_null |= column.is_not_null,
                None => self.columns.push(column),
            }
        }
        self.constraints
            .extend(source.constraints.into_iter().filter(|constraint| should_copy(&constraint.kind)));
        (self.charset, self.collation) = (source.charset, source.collation);
    }

    fn parse_collation(&mut self, options: Cursor<'a>) {
        let setting = |key| options.find_after(key).and_then(Cursor::parse_value);
        let charset = setting("charset").or(setting("character set"));
        let collation = setting("collate").or(setting("default_ddl_collation"));
        if charset.or(collation).is_some() {
            (self.charset, self.collation) = (charset, collation);
        }
    }

    pub fn parse_options(&mut self, options: Cursor<'a>, dialect: Dialect) {
        self.parse_collation(options);
        let in_options =
            options.find_after("options").and_then(|mut list| parse_description_option(&mut list));
        let comment = options.find_after("comment").and_then(Cursor::parse_value);
        self.description = comment.or(in_options).or(self.description);
        if let Some(partitioning) = options.find_after("partition by").filter(|_| !dialect.is_warehouse()) {
            self.partitioning = Some(partitioning);
        }
    }

    fn add_index(&mut self, statement: Cursor<'a>, is_unique: bool) {
        let name = if statement.starts_with("on") { None } else { { statement }.take_path().pop() };
        let mut rest = statement.find_after("on").unwrap_or_default();
        rest.take_until(&["("]);
        let kind = match rest.take_group().map(Cursor::split_list) {
            Some(parts) if is_unique => ConstraintKind::Key(KeyDefinition {
                is_primary: false,
                parts,
                nulls_collide: rest.find_after("nulls not distinct").is_some(),
                filter: rest.find_after("where").map(|mut filter| filter.take_until(&["with", "on"])),
            }),
            None if is_unique => Constraint::new_unsupported(statement).kind,
            _ => ConstraintKind::Note(format!(
                "the index {} does not constrain rows",
                quote_value(name.unwrap_or_default())
            )),
        };
        self.constraints.push(Constraint::new(name, kind));
    }

    pub fn set_description(&mut self, column: Option<&str>, text: Option<&'a str>) {
        match column.map(|name| self.find_column_index(name)) {
            None => self.description = text,
            Some(Some(index)) => self.columns[index].description = text,
            Some(None) => {}
        }
    }

    fn apply_procedure_call(&mut self, call: Cursor<'a>) {
        let mut arguments = call;
        let procedure = arguments.take_path().pop().unwrap_or_default().to_ascii_lowercase();
        let get = |key, position| get_argument(arguments, key, position);
        let renamed = get("@objname", 0).and_then(|path| path.rsplit('.').next());
        if procedure.ends_with("extendedproperty") {
            let is_column = get("@level2type", 6).map(|kind| kind.eq_ignore_ascii_case("column"));
            if get("@name", 0) == Some("MS_Description") && is_column != Some(false) {
                self.set_description(is_column.and(get("@level2name", 7)), get("@value", 1));
            }
        } else if procedure == "sp_rename"
            && let Some((old, new)) = renamed.zip(get("@newname", 1))
        {
            self.rename_element(old.trim_matches(['[', ']']), new);
        } else {
            self.constraints.push(Constraint::new_unsupported(call));
        }
    }
}
