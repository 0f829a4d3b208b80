//! Parses column definitions, and the constraints of columns and tables.

use super::foreign_keys::ForeignKeyDefinition;
use super::types::SqlType;
use crate::sql::dialect::Dialect;
use crate::sql::script::{Cursor, TokenKind};
use rowgate_core::finding::truncate_value;

/// The clauses that affect a column's values.
#[rustfmt::skip]
const VALUE_CLAUSES: &[&str] = &[
    "constraint", "not null", "null", "primary key", "unique", "key", "check", "default", "references",
    "foreign key", "generated", "as", "identity", "auto_increment", "autoincrement", "collate",
    "character set", "charset", "comment", "options", "on update", "on delete", "disable", "not enforced",
];
/// The clauses that affect only storage or display. Each extends to the next clause.
#[rustfmt::skip]
const STORAGE_CLAUSES: &[&str] = &[
    "enable", "enforced", "validate", "novalidate", "rely", "norely", "deferrable", "not deferrable",
    "initially", "using index", "clustered", "nonclustered", "asc", "desc", "with (", "with values", "on",
    "not for replication", "no inherit", "not valid", "match", "include", "rowguidcol", "sparse", "filestream",
    "masked", "hidden", "persisted", "stored", "virtual", "persistent", "visible", "invisible", "encode",
    "distkey", "sortkey", "storage", "compression", "compressed", "column_format", "srid", "encrypt",
    "encrypted", "with masking", "masking", "with tag", "tag", "with projection", "first", "after", "index",
    "start", "increment", "order", "noorder", "sort", "with system", "without system",
];

const SERIAL_TYPES: &[&str] = &["smallserial", "serial", "bigserial", "serial2", "serial4", "serial8"];

#[derive(Clone, Default)]
pub struct ColumnDefinition<'a> {
    pub name: &'a str,
    /// Constraints that were declared before a rename still use these.
    pub former_names: Vec<&'a str>,
    pub sql_type: SqlType<'a>,
    pub is_not_null: bool,
    pub default: Option<Cursor<'a>>,
    /// Oracle's `DEFAULT ON NULL`, which also replaces an explicit null.
    pub is_default_on_null: bool,
    pub is_identity: bool,
    /// The expression of a column that the database computes.
    pub generated_expr: Option<Cursor<'a>>,
    pub description: Option<&'a str>,
    pub charset: Option<&'a str>,
    pub collation: Option<&'a str>,
}

#[derive(Clone)]
pub struct Constraint<'a> {
    pub name: Option<&'a str>,
    pub kind: ConstraintKind<'a>,
    pub is_enforced: bool,
}

#[derive(Clone)]
pub enum ConstraintKind<'a> {
    Key(KeyDefinition<'a>),
    Check(Cursor<'a>),
    ForeignKey(ForeignKeyDefinition<'a>),
    /// A clause that does not constrain a row, with the text of its note.
    Note(String),
    /// A constraint that cannot be converted, with the text of its error.
    Unsupported(String),
}

#[derive(Clone, Default)]
pub struct KeyDefinition<'a> {
    pub is_primary: bool,
    /// Columns or, in an index, expressions.
    pub parts: Vec<Cursor<'a>>,
    pub nulls_collide: bool,
    /// A partial index's condition.
    pub filter: Option<Cursor<'a>>,
}

impl<'a> Constraint<'a> {
    pub fn new(name: Option<&'a str>, kind: ConstraintKind<'a>) -> Self {
        Self { name, kind, is_enforced: true }
    }

    pub fn new_unsupported(clause: Cursor<'_>) -> Self {
        Self::new(
            None,
            ConstraintKind::Unsupported(format!(
                "`{}` is not supported",
                truncate_value(&clause.to_string())
            )),
        )
    }

    /// Parses a table element. Returns `None` if it is a column definition.
    pub fn parse(mut element: Cursor<'a>, dialect: Dialect) -> Option<Self> {
        const KINDS: &[&str] = &["primary key", "unique", "check", "foreign key"];
        let is_declared = element.consume("constraint");
        let name = if is_declared && !element.starts_with_any(KINDS) { element.take_name() } else { None };
        let full_element = element;
        let has_indexes = matches!(dialect, Dialect::Mysql | Dialect::SqlServer);
        let mut key_name = None;
        let kind = if element.consume_any(&["primary key", "unique"]) {
            let mut head = element.take_until(&["("]);
            let nulls_collide = head.starts_with("nulls not distinct");
            head.consume_any(&["key", "index"]);
            key_name = head.take_name().filter(|_| dialect == Dialect::Mysql);
            let Some(parts) = element.take_group().map(Cursor::split_list) else {
                return Some(Self::new_unsupported(full_element));
            };
            key_name =
                key_name.or(parts.first().copied().and_then(Cursor::parse_value).filter(|_| has_indexes));
            ConstraintKind::Key(KeyDefinition {
                is_primary: full_element.starts_with("primary"),
                parts,
                nulls_collide,
                filter: None,
            })
        } else if element.consume("check") {
            element.consume("not for replication");
            let Some(condition) = element.take_group() else {
                return Some(Self::new_unsupported(full_element));
            };
            ConstraintKind::Check(condition)
        } else if element.consume("foreign key") {
            let Some(key) = ForeignKeyDefinition::parse(element) else {
                return Some(Self::new_unsupported(full_element));
            };
            ConstraintKind::ForeignKey(key)
        } else if (has_indexes && element.starts_with_any(&["key", "index", "fulltext", "spatial"]))
            || element.starts_with_any(&["period for", "supplemental log"])
        {
            ConstraintKind::Note(format!(
                "`{}` does not constrain rows",
                truncate_value(&full_element.to_string())
            ))
        } else if is_declared || element.starts_with_any(&["exclude using", "exclude ("]) {
            return Some(Self { name, ..Self::new_unsupported(full_element) });
        } else {
            return None;
        };
        let is_enforced =
            ["disable", "not enforced"].iter().all(|phrase| element.find_after(phrase).is_none());
        Some(Self { name: name.or(key_name), kind, is_enforced })
    }
}

/// The `description` in BigQuery's `OPTIONS (…)`.
pub fn parse_description_option<'a>(options: &mut Cursor<'a>) -> Option<&'a str> {
    options.take_group()?.find_after("description")?.parse_value()
}

impl<'a> ColumnDefinition<'a> {
    /// Parses an optional type and the clauses after it. `name` is the token of the column's name.
    pub fn parse_definition(
        &mut self,
        name: Cursor<'a>,
        mut rest: Cursor<'a>,
        constraints: &mut Vec<Constraint<'a>>,
    ) {
        let starts = [VALUE_CLAUSES, STORAGE_CLAUSES].concat();
        // A new column's type may have a name such as `tag`, which elsewhere starts a clause.
        let non_types = if self.sql_type.name.is_empty() { VALUE_CLAUSES } else { &starts };
        if !rest.is_empty() && !rest.starts_with_any(non_types) {
            self.sql_type = SqlType::parse(rest.take_clause(&starts));
            if SERIAL_TYPES.contains(&self.sql_type.name.as_str()) {
                (self.is_identity, self.is_not_null) = (true, true);
            }
        }
        let (mut constraint_name, mut previous) = (None, Cursor::default());
        while !rest.is_empty() {
            let clause = rest;
            let mut declare = |kind| constraints.push(Constraint::new(constraint_name.take(), kind));
            if rest.consume("constraint") {
                constraint_name = rest.take_name();
            } else if rest.consume_any(&["not null", "null"]) {
                (self.is_not_null, constraint_name) = (clause.starts_with("not"), None);
            } else if rest.consume_any(&["primary key", "unique key", "unique", "key"]) {
                let (is_primary, nulls_collide) =
                    (!clause.starts_with("unique"), rest.consume("nulls not distinct"));
                rest.consume_any(&["nulls distinct", "clustered", "nonclustered"]);
                // SQL Server lets a table's key follow its last column with no comma.
                let parts = rest.take_group().map_or(vec![name], Cursor::split_list);
                declare(ConstraintKind::Key(KeyDefinition {
                    is_primary,
                    parts,
                    nulls_collide,
                    filter: None,
                }));
            } else if rest.consume_any(&["check not for replication", "check"]) {
                match rest.take_group() {
                    Some(condition) => declare(ConstraintKind::Check(condition)),
                    None => constraints.push(Constraint::new_unsupported(clause)),
                }
            } else if rest.consume_any(&["foreign key references", "references", "foreign key"]) {
                declare(ConstraintKind::ForeignKey(ForeignKeyDefinition::from_column(
                    self.name,
                    rest.take_clause(&starts),
                )));
            } else if rest.consume_any(&["default on null", "default"]) {
                (self.default, constraint_name) = (Some(rest.take_clause(&starts)), None);
                self.is_default_on_null = clause.starts_with("default on null");
            } else if rest.consume_any(&["disable", "not enforced"]) {
                self.is_not_null &= !previous.starts_with("not null");
                if let Some(last) = constraints.last_mut().filter(|_| previous.starts_with("check")) {
                    last.is_enforced = false;
                }
            } else if !self.parse_property(&mut rest, &starts) {
                let skipped = rest.take_clause(&starts);
                if !clause.starts_with_any(STORAGE_CLAUSES) {
                    constraints.push(Constraint::new_unsupported(skipped));
                }
            }
            previous = clause;
        }
    }

    fn parse_property(&mut self, rest: &mut Cursor<'a>, starts: &[&str]) -> bool {
        self.is_default_on_null |= rest.starts_with("generated by default on null");
        if rest.consume_any(&["generated always", "generated by default on null", "generated by default"]) {
            return true;
        }
        if rest.consume_any(&["as identity", "identity", "auto_increment", "autoincrement"]) {
            self.is_identity = true;
            rest.take_until(starts);
        } else if rest.consume("as") {
            self.generated_expr = Some(rest.take_clause(starts));
        } else if rest.consume("collate") {
            self.collation = rest.take_path().pop();
        } else if rest.consume_any(&["character set", "charset"]) {
            self.charset = rest.take_name();
        } else if rest.consume("comment") {
            self.description = rest.take_name();
        } else if rest.consume("options") {
            self.description = parse_description_option(rest).or(self.description);
        } else if rest.consume_any(&["on update", "on delete"]) {
            if !rest.consume_any(&["set null", "set default"]) {
                rest.take_clause(starts);
            }
        } else {
            return false;
        }
        true
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

/// The column that a key part names, with the prefix length of MySQL's `name(10)`. `None` for an expression.
pub fn parse_key_column(mut part: Cursor<'_>) -> Option<(&str, Option<u64>)> {
    let name = part.take_name()?;
    let prefix = match part.take_group() {
        Some(length) => Some(length.to_string().parse().ok()?),
        None => None,
    };
    let is_ordering = part.as_tokens().iter().all(|token| token.kind != TokenKind::Symbol || token.is("."));
    is_ordering.then_some((name, prefix))
}
