//! Applies `ALTER TABLE`. An unrecognized action may affect rows, so it is recorded as an unsupported
//! constraint.

use super::definition::{ColumnDefinition, Constraint, ConstraintKind, KeyDefinition};
use super::table::Table;
use super::types::SqlType;
use crate::sql::dialect::Dialect;
use crate::sql::script::Cursor;
use rowgate_core::finding::truncate_value;

/// Common actions that are ignored without a note.
const SILENT_ACTIONS: &[&str] =
    &["owner to", "disable keys", "enable keys", "validate constraint", "auto_increment"];
#[rustfmt::skip]
const NON_VALIDATING_ACTIONS: &[&str] = &[
    "set", "reset", "unset", "enable", "disable", "force", "no force", "no inherit", "cluster", "replica",
    "engine", "algorithm", "lock", "row_format", "order by", "move", "rebuild", "switch", "logging", "nologging",
    "parallel", "noparallel", "compress", "nocompress", "cache", "nocache", "shrink", "detach partition",
    "add partition", "drop partition", "truncate partition", "add supplemental", "add search", "add row access",
    "drop row access", "alter distkey", "alter diststyle", "alter sortkey", "alter compound", "alter encode",
    "alter constraint", "alter index", "drop clustering", "suspend", "resume", "row level",
];
const TABLE_OPTIONS: &[&str] = &[
    "comment",
    "set comment",
    "set options",
    "default",
    "charset",
    "character set",
    "collate",
    "partition by",
];
const ACTION_KEYWORDS: &[&str] =
    &["add", "drop", "alter", "modify", "change", "rename", "convert", "owner", "validate"];

impl<'a> Table<'a> {
    pub fn apply_alter(&mut self, mut statement: Cursor<'a>, dialect: Dialect) -> Result<(), String> {
        statement.consume_any(&["with check", "with nocheck"]);
        // In `ADD a INT, b INT`, the keyword also applies to the second element.
        let mut keyword = Cursor::default();
        for mut action in statement.split_list() {
            let has_keyword = [ACTION_KEYWORDS, SILENT_ACTIONS, NON_VALIDATING_ACTIONS, TABLE_OPTIONS]
                .iter()
                .any(|known| action.starts_with_any(known));
            if !has_keyword && !keyword.is_empty() {
                self.apply_action(keyword, action, dialect)?;
            } else if action.starts_with_any(SILENT_ACTIONS) {
            } else if action.starts_with_any(TABLE_OPTIONS) {
                self.pin_column_collations();
                self.parse_options(action, dialect);
            } else if action.consume_any(&["nocheck constraint", "disable constraint"]) {
                self.set_enforced(action, false);
            } else if action.consume_any(&["check constraint", "enable constraint"]) {
                self.set_enforced(action, true);
            } else if action.starts_with_any(NON_VALIDATING_ACTIONS) {
                self.add_note(format!(
                    "`ALTER TABLE … {}` does not constrain rows",
                    truncate_value(&action.to_string())
                ));
                keyword = Cursor::default();
            } else {
                // Oracle writes several actions with no comma between them.
                while !action.is_empty() {
                    keyword = action.take_item();
                    let ends: &[&str] = if dialect == Dialect::Oracle { &["add", "modify"] } else { &[] };
                    self.apply_action(keyword, action.take_until(ends), dialect)?;
                }
            }
        }
        Ok(())
    }

    fn apply_action(
        &mut self,
        keyword: Cursor<'a>,
        mut rest: Cursor<'a>,
        dialect: Dialect,
    ) -> Result<(), String> {
        while rest.consume_any(&["column", "if not exists", "if exists"]) {}
        let display_text = rest;
        for part in rest.take_group().map_or(vec![rest], Cursor::split_list) {
            let is_known = if keyword.starts_with("add") {
                self.set_named_default(part) || self.add_element(part, dialect).map(|()| true)?
            } else if keyword.starts_with("drop") {
                self.drop_element(part)
            } else if keyword.starts_with("rename") {
                let mut names = part;
                names.consume_any(&["constraint", "index", "key"]);
                let new = names.find_after("to").and_then(Cursor::parse_value);
                names.take_name().zip(new).map(|(old, new)| self.rename_element(old, new)).is_some()
            } else if keyword.starts_with("convert") {
                self.columns.iter_mut().for_each(|column| (column.charset, column.collation) = (None, None));
                self.parse_options(part, dialect);
                true
            } else {
                keyword.starts_with_any(&["alter", "modify", "change"])
                    && self.alter_column(keyword, part, dialect).is_some()
            };
            if !is_known {
                let action = truncate_value(&format!("{keyword} {display_text}"));
                let kind = ConstraintKind::Unsupported(format!("`ALTER TABLE … {action}` is not supported"));
                self.constraints.push(Constraint::new(None, kind));
            }
        }
        Ok(())
    }

    /// Copies the table's collation to its columns, because a new table default does not change existing
    /// columns.
    fn pin_column_collations(&mut self) {
        for column in &mut self.columns {
            if column.charset.is_none() && column.collation.is_none() {
                (column.charset, column.collation) = (self.charset, self.collation);
            }
        }
    }

    /// SQL Server's `ADD CONSTRAINT name DEFAULT (0) FOR column`.
    fn set_named_default(&mut self, mut part: Cursor<'a>) -> bool {
        if part.consume("constraint") {
            part.take_name();
        }
        if !part.consume("default") {
            return false;
        }
        let tokens = part.as_tokens();
        let Some(for_index) = tokens.iter().rposition(|token| token.is("for")) else { return false };
        let index = tokens.get(for_index + 1).and_then(|column| self.find_column_index(&column.text));
        index.map(|index| self.columns[index].default = Some(Cursor::new(&tokens[..for_index]))).is_some()
    }

    fn alter_column(&mut self, keyword: Cursor<'a>, mut rest: Cursor<'a>, dialect: Dialect) -> Option<()> {
        if rest.consume_any(&["constraint", "check"]) {
            let is_disabled = rest.find_after("disable").or(rest.find_after("not enforced")).is_some();
            self.set_enforced(rest, !is_disabled);
            return Some(());
        }
        let mut token = rest.take_item();
        let index = self.find_column_index({ token }.take_name()?)?;
        if keyword.starts_with("change") {
            token = rest.take_item();
            self.rename_element(self.columns[index].name, { token }.take_name()?);
        }
        let column = &mut self.columns[index];
        if rest.consume("drop not null") {
            column.is_not_null = false;
        } else if rest.consume("drop default") {
            column.default = None;
        } else if rest.consume("drop identity") {
            column.is_identity = false;
        } else if rest.consume("drop expression") {
            column.generated_expr = None;
        } else if rest.consume_any(&["set data type", "type"]) {
            column.sql_type = SqlType::parse(rest.take_clause(&["using", "collate"]));
            column.collation = rest.find_after("collate").and_then(|mut name| name.take_path().pop());
        } else if rest.starts_with_any(&["set not null", "set default", "set options", "add generated"]) {
            rest.take_item();
            column.parse_definition(token, rest, &mut self.constraints);
        } else if rest.starts_with_any(&["set", "reset", "unset", "restart", "add", "drop", "encode"]) {
            self.add_note(format!(
                "`ALTER COLUMN {token} {}` does not constrain rows",
                truncate_value(&rest.to_string())
            ));
        } else {
            // MySQL redefines the whole column, SQL Server its type and nullability, and other dialects only
            // the given clauses.
            if dialect == Dialect::Mysql {
                let former_names = std::mem::take(&mut column.former_names);
                *column = ColumnDefinition { name: column.name, former_names, ..ColumnDefinition::default() };
            }
            column.is_not_null &= dialect != Dialect::SqlServer;
            column.parse_definition(token, rest, &mut self.constraints);
            self.move_column(index, rest);
        }
        Some(())
    }

    fn drop_element(&mut self, mut part: Cursor<'a>) -> bool {
        if part.consume("primary key") {
            self.constraints.retain(|constraint| {
                !matches!(constraint.kind, ConstraintKind::Key(KeyDefinition { is_primary: true, .. }))
            });
        } else if part.consume_any(&["constraint", "check", "index", "key", "foreign key"]) {
            part.consume("if exists");
            let name = part.take_name().unwrap_or_default();
            if !self.drop_constraint(name) {
                let name = truncate_value(name);
                self.add_note(format!(
                    "the script drops the unknown constraint `{name}`; all constraints are kept"
                ));
            }
        } else {
            let Some(index) = part.take_name().and_then(|name| self.find_column_index(name)) else {
                return false;
            };
            let column = self.columns.remove(index);
            let names = [&column.former_names[..], &[column.name]].concat();
            let references_column = |tokens: &Cursor<'_>| names.iter().any(|name| tokens.contains_name(name));
            self.constraints.retain(|constraint| match &constraint.kind {
                ConstraintKind::Key(key) => !key.parts.iter().any(references_column),
                ConstraintKind::Check(condition) => !references_column(condition),
                ConstraintKind::ForeignKey(key) => !key
                    .columns
                    .iter()
                    .any(|column| names.iter().any(|name| name.eq_ignore_ascii_case(column))),
                _ => true,
            });
        }
        true
    }

    /// Returns whether a constraint had that `name`.
    pub fn drop_constraint(&mut self, name: &str) -> bool {
        let before = self.constraints.len();
        self.constraints.retain(|constraint| !constraint.is_named(name));
        self.constraints.len() < before
    }

    fn set_enforced(&mut self, mut name: Cursor<'a>, is_enforced: bool) {
        let (is_all, name) = (name.starts_with("all"), name.take_name().unwrap_or_default());
        for constraint in self.constraints.iter_mut().filter(|constraint| is_all || constraint.is_named(name))
        {
            constraint.is_enforced = is_enforced;
        }
    }

    /// Renames a column, or else a constraint.
    pub fn rename_element(&mut self, old: &str, new: &'a str) {
        if let Some(index) = self.find_column_index(old) {
            let column = &mut self.columns[index];
            column.former_names.push(std::mem::replace(&mut column.name, new));
        } else if let Some(constraint) =
            self.constraints.iter_mut().find(|constraint| constraint.is_named(old))
        {
            constraint.name = Some(new);
        }
    }
}

impl Constraint<'_> {
    fn is_named(&self, name: &str) -> bool {
        self.name.is_some_and(|constraint_name| constraint_name.eq_ignore_ascii_case(name))
    }
}
