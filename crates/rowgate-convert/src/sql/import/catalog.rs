//! Groups a script's statements by table or type. Only those of an imported table are parsed.

use foldhash::HashMap;

use super::objects::{CatalogObject, ObjectIndex, StatementKind};
use crate::error::ConvertError;
use crate::sql::dialect::Dialect;
use crate::sql::script::{self, Cursor, Token, TokenKind};
use rowgate_core::error::Error;

const TEMPORARY_KEYWORDS: &[&str] = &["temp", "temporary", "volatile"];
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "or replace", "or alter", "global", "local", "private", "unlogged", "transient", "external", "foreign",
    "hybrid", "iceberg", "dynamic", "virtual", "clustered", "nonclustered", "columnstore", "bitmap",
    "fulltext", "spatial", "editionable", "noneditionable", "constraint", "immutable", "blockchain",
];
/// The maximum depth of scripts nested in string literals.
const MAX_NESTING_DEPTH: usize = 3;
/// Bounds the name comparisons of all lookups. Only thousands of objects with one name reach it.
const MAX_COMPARISON_COUNT: usize = 20_000_000;

pub struct Catalog {
    pub dialect: Dialect,
    pub tables: ObjectIndex,
    pub types: ObjectIndex,
    pub collations: ObjectIndex,
    /// The options of each `CREATE DATABASE`, and of each `ALTER DATABASE` that sets a collation or character set.
    databases: Vec<Vec<Token>>,
    /// Each index's table, since `DROP INDEX` may not name it.
    index_tables: HashMap<String, usize>,
}

impl Catalog {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let (tables, types, collations, databases, index_tables) = Default::default();
        let mut catalog = Self { dialect, tables, types, collations, databases, index_tables };
        script::for_each_statement(text, dialect, &mut |tokens| {
            catalog.add_statement(Cursor::new(&tokens), 0)
        })?;
        if catalog.exceeds_comparison_limit() {
            return Err("too many tables share a name; dump one database schema at a time".to_owned());
        }
        Ok(catalog)
    }

    fn exceeds_comparison_limit(&self) -> bool {
        let counts =
            [&self.tables, &self.types, &self.collations].map(|objects| objects.comparison_count.get());
        counts.iter().sum::<usize>() > MAX_COMPARISON_COUNT
    }

    /// The options that tables inherit, if the script defines exactly one database.
    pub fn get_database_options(&self) -> Option<Cursor<'_>> {
        match &self.databases[..] {
            [only] if matches!(self.dialect, Dialect::Mysql | Dialect::SqlServer) => Some(Cursor::new(only)),
            _ => None,
        }
    }

    /// The tables that are neither temporary nor dropped, or all tables if there is no such table.
    pub fn list_persistent_tables(&self) -> Vec<&CatalogObject> {
        let tables = &self.tables.objects;
        let has_persistent_table = tables.iter().any(|table| !table.is_transient);
        tables.iter().filter(|table| !(has_persistent_table && table.is_transient)).collect()
    }

    /// The table that `name` identifies, or the only table if `name` is `None`.
    pub fn select_table(&self, name: Option<&str>) -> Result<&CatalogObject, Error> {
        let tables = &self.tables.objects;
        let candidates = self.list_persistent_tables();
        let list_names =
            |tables: &[&CatalogObject]| tables.iter().map(|table| table.path.join(".")).collect();
        let Some(name) = name else {
            return match candidates[..] {
                [only] => Ok(only),
                _ => Err(ConvertError::TableRequired { table_names: list_names(&candidates) }.into()),
            };
        };
        let parts: Vec<_> = name.split('.').map(|part| part.trim_matches(['"', '`', '[', ']'])).collect();
        let indexes = [&[name][..], &parts].map(|path| self.tables.find_matches(path));
        let indexes = indexes.into_iter().find(|indexes| !indexes.is_empty()).unwrap_or_default();
        let matches: Vec<_> = indexes.into_iter().map(|index| &tables[index]).collect();
        let name = name.to_owned();
        match matches[..] {
            [only] => Ok(only),
            [] => Err(ConvertError::TableNotFound { name, table_names: list_names(&candidates) }.into()),
            _ => Err(ConvertError::AmbiguousTable { name, table_names: list_names(&matches) }.into()),
        }
    }

    pub fn has_tables(&self) -> bool {
        !self.tables.objects.is_empty()
    }

    pub fn parse_path<'a>(&self, statement: &mut Cursor<'a>) -> Vec<&'a str> {
        while statement.consume_any(&["if exists", "if not exists", "only"]) {}
        let path = statement.take_path();
        // BigQuery quotes a whole path as one name.
        if self.dialect == Dialect::BigQuery {
            path.iter().flat_map(|part| part.split('.')).collect()
        } else {
            path
        }
    }

    fn add_statement(&mut self, mut statement: Cursor<'_>, depth: usize) {
        if self.exceeds_comparison_limit() {
            return;
        }
        let full_statement = statement;
        if statement.consume("create") {
            self.add_create_statement(statement, full_statement);
        } else if statement.consume_any(&["alter table", "alter foreign table", "alter iceberg table"]) {
            let named = statement;
            let path = self.parse_path(&mut statement);
            statement.consume("*");
            if statement.consume_any(&["rename to", "rename as"]) {
                self.tables.rename_object(&path, &statement.take_path());
            } else if statement.consume("attach partition") {
                self.tables.add_statement(&statement.take_path(), StatementKind::AttachPartition, named);
            } else {
                self.tables.add_statement(&path, StatementKind::Alter, statement);
            }
        } else if statement.consume_any(&["alter type", "alter domain"]) {
            let path = statement.take_path();
            if statement.consume("rename to") {
                self.types.rename_object(&path, &statement.take_path());
            } else {
                self.types.add_statement(&path, StatementKind::Alter, statement);
            }
        } else if statement.consume("alter database") {
            if ["collate", "charset", "character"].iter().any(|word| statement.contains_name(word)) {
                self.databases.push(statement.as_tokens().to_vec());
            }
        } else if statement.consume("comment on table") {
            self.tables.add_statement(&statement.take_path(), StatementKind::Comment, statement);
        } else if statement.consume("comment on column") {
            let named = statement;
            let path = statement.take_path();
            if let Some((_, table)) = path.split_last() {
                let column_offset = named.len() - statement.len() - 1;
                self.tables.add_statement(
                    table,
                    StatementKind::Comment,
                    Cursor::new(&named.as_tokens()[column_offset..]),
                );
            }
        } else if statement.consume("drop table") {
            for mut name in statement.split_list() {
                if let Some(index) = self.tables.find_matches(&self.parse_path(&mut name)).pop() {
                    self.tables.objects[index].is_transient = true;
                }
            }
        } else if statement.consume_any(&["drop index concurrently", "drop index"]) {
            let name = self.parse_path(&mut statement).pop().unwrap_or_default().to_lowercase();
            let named = statement
                .find_after("on")
                .map(|mut table| self.tables.find_matches(&table.take_path()).pop());
            if let Some(table) = named.unwrap_or(self.index_tables.get(&name).copied()) {
                let index = vec![Token { kind: TokenKind::QuotedName, text: name }];
                self.tables.objects[table].statements.push((StatementKind::DropIndex, index));
            }
        } else if statement.consume_any(&["rename table", "rename"]) {
            for mut pair in statement.split_list() {
                self.tables
                    .rename_object(&pair.take_path(), &pair.find_after("to").unwrap_or_default().take_path());
            }
        } else if statement.starts_with_any(&["do", "exec", "execute"])
            || statement.find_after("execute immediate").is_some()
        {
            self.add_call_statement(statement, depth);
        }
    }

    fn add_create_statement(&mut self, mut statement: Cursor<'_>, full_statement: Cursor<'_>) {
        let (mut is_transient, mut is_unique) = (false, false);
        loop {
            if statement.consume_any(TEMPORARY_KEYWORDS) {
                is_transient = true;
            } else if statement.consume("unique") {
                is_unique = true;
            } else if statement.consume("definer") {
                statement.take_until(&["trigger", "procedure", "function", "view", "event"]);
            } else if !statement.consume_any(MODIFIERS) {
                break;
            }
        }
        if statement.consume("table") {
            let keeps_existing = statement.starts_with("if not exists");
            let path = self.parse_path(&mut statement);
            is_transient |=
                path.last().is_some_and(|name| name.starts_with('#') || name.starts_with("sqlite_"));
            self.tables.create_object(&path, statement, is_transient, keeps_existing);
        } else if statement.consume_any(&["type", "domain"]) {
            let path = self.parse_path(&mut statement);
            self.types.create_object(&path, statement, false, false);
        } else if statement.consume("collation") {
            let path = self.parse_path(&mut statement);
            self.collations.create_object(&path, statement, false, false);
        } else if statement.consume("database") {
            self.databases.push(statement.as_tokens().to_vec());
        } else if statement.consume("index") {
            while statement.consume_any(&["concurrently", "if not exists"]) {}
            let table = self.parse_path(&mut statement.find_after("on").unwrap_or_default());
            self.tables.add_statement(&table, StatementKind::Index { is_unique }, statement);
            let name = statement.take_path().pop().unwrap_or_default().to_lowercase();
            self.index_tables.extend(self.tables.find_matches(&table).pop().map(|table| (name, table)));
        } else if statement.starts_with_any(&["trigger", "rule", "policy"]) {
            let mut table = statement
                .find_after(if statement.starts_with("rule") { "to" } else { "on" })
                .unwrap_or_default();
            let head = Cursor::new(&full_statement.as_tokens()[..full_statement.len() - table.len()]);
            self.tables.add_statement(&table.take_path(), StatementKind::Trigger, head);
        }
    }

    /// Handles `DO $$ … $$` and `EXECUTE '…'`, which contain a script, and procedures that name a table in a
    /// string.
    fn add_call_statement(&mut self, mut statement: Cursor<'_>, depth: usize) {
        let texts = statement.as_tokens().iter().filter(|token| token.kind == TokenKind::String);
        statement.take_item();
        let call = statement;
        let procedure = statement.take_path().pop().unwrap_or_default().to_ascii_lowercase();
        if procedure.ends_with("extendedproperty") {
            let path = [("@level0name", 3), ("@level1name", 5)]
                .map(|(key, index)| get_argument(statement, key, index));
            self.tables.add_statement(
                &path.into_iter().flatten().collect::<Vec<_>>(),
                StatementKind::Procedure,
                call,
            );
        } else if ["sp_rename", "sp_bindrule", "sp_bindefault"].contains(&procedure.as_str()) {
            let target = get_argument(statement, "@objname", usize::from(procedure != "sp_rename"))
                .unwrap_or_default();
            let path: Vec<_> = target.split('.').map(|part| part.trim_matches(['[', ']'])).collect();
            if procedure == "sp_rename" && self.tables.get(&path).is_some() {
                self.tables.rename_object(&path, &Vec::from_iter(get_argument(statement, "@newname", 1)));
            } else {
                self.tables.add_statement(&path[..path.len() - 1], StatementKind::Procedure, call);
                self.types.add_statement(&path, StatementKind::Alter, call);
            }
        } else if depth < MAX_NESTING_DEPTH {
            let dialect = self.dialect;
            for text in texts {
                // A string that is not a script, such as a procedure argument, may have unterminated quotes.
                let mut add_statement =
                    |tokens: Vec<Token>| self.add_statement(Cursor::new(&tokens), depth + 1);
                script::for_each_statement(&text.text, dialect, &mut add_statement).ok();
            }
        }
    }
}

/// A procedure's argument, given by name or by position.
pub fn get_argument<'a>(arguments: Cursor<'a>, key: &str, position: usize) -> Option<&'a str> {
    let positional = || arguments.split_list().get(position).copied().filter(|given| given.len() == 1);
    arguments.find_after(key).or_else(positional)?.parse_value()
}
