//! Imports the tables of a SQL script.

mod alter;
mod catalog;
mod collation;
mod column_options;
mod columns;
mod constraints;
mod dataset;
mod definition;
mod foreign_keys;
mod icu;
mod keys;
mod numeric;
mod objects;
mod partitions;
mod patterns;
mod semantics;
mod table;
mod types;

use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

use super::dialect::Dialect;
use super::expr::{ColumnRef, SqlExpr};
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;
use catalog::Catalog;
use column_options::ColumnOptions;
pub use dataset::import_tables;
use definition::{ColumnDefinition, Constraint};
use objects::CatalogObject;
use rowgate_core::error::Error;
use rowgate_core::finding::{quote_value, truncate_value};
use rowgate_core::types::{DataType, KeyCollation};
use table::{Table, TableBuilder};
pub use types::{TypeMapping, list_dialect_specific_types, map_type_name};

pub fn import_table(
    text: &str,
    dialect: Dialect,
    table: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Json, Error> {
    let catalog = parse_catalog(text, dialect)?;
    let object = catalog.select_table(table)?;
    Ok(import_schema_document(&catalog, object, &build_table(&catalog, object)?, false, diagnostics).0)
}

fn parse_catalog(text: &str, dialect: Dialect) -> Result<Catalog, Error> {
    let create_error =
        |cause: &str| build_source_error("", format!("read as {} SQL, {cause}", dialect.name()));
    let catalog = Catalog::parse(text, dialect).map_err(|cause| create_error(&cause))?;
    if !catalog.has_tables() {
        return Err(create_error("the script has no CREATE TABLE"));
    }
    Ok(catalog)
}

fn build_table<'a>(catalog: &'a Catalog, object: &'a CatalogObject) -> Result<Table<'a>, Error> {
    let dialect = catalog.dialect;
    let table_name = truncate_value(&object.path.join("."));
    let mut tokens = object.statements.iter().flat_map(|(_, tokens)| tokens);
    if let Some(invalid_token) = tokens.find(|token| token.text.contains(char::REPLACEMENT_CHARACTER)) {
        return Err(build_source_error(
            &table_name,
            format!("expected UTF-8, got an invalid byte in {}", quote_value(&invalid_token.text)),
        ));
    }
    TableBuilder::new(catalog).build_table(object).map_err(|cause| {
        build_source_error(&table_name, format!("cannot parse the table as {} SQL: {cause}", dialect.name()))
    })
}

/// The differences that the database ignores in each `string` column of a table, by its name.
type ColumnCollations = HashMap<String, KeyCollation>;

fn import_schema_document<'a>(
    catalog: &'a Catalog,
    object: &'a CatalogObject,
    table: &'a Table<'a>,
    is_in_dataset: bool,
    diagnostics: &mut Diagnostics,
) -> (Json, ColumnCollations) {
    let (columns, column_indexes, rules, primary_key, unique_keys, column_notes) = Default::default();
    Importer {
        catalog,
        table,
        table_name: truncate_value(&object.path.join(".")),
        dialect: catalog.dialect,
        is_in_dataset,
        diagnostics,
        columns,
        column_indexes,
        rules,
        primary_key,
        unique_keys,
        column_notes,
    }
    .into_document(object)
}

/// The state of one column during an import.
struct ImportedColumn<'a> {
    definition: ColumnDefinition<'a>,
    column_ref: ColumnRef,
    options: ColumnOptions,
    /// The differences that the column's collation ignores.
    key_collation: KeyCollation,
    /// Why a key on the column would miss duplicates that the database detects.
    key_limitation: Option<&'static str>,
    /// The constraints of the column's domain.
    domain_constraints: Vec<Constraint<'a>>,
}

struct Importer<'a, 'r> {
    catalog: &'a Catalog,
    table: &'a Table<'a>,
    table_name: String,
    dialect: Dialect,
    /// Whether the foreign keys are imported too.
    is_in_dataset: bool,
    diagnostics: &'r mut Diagnostics,
    columns: Vec<ImportedColumn<'a>>,
    /// The index in `columns` of each column name.
    column_indexes: HashMap<&'a str, usize>,
    rules: Vec<Json>,
    primary_key: Vec<String>,
    unique_keys: Vec<Vec<String>>,
    /// Each note with the columns that it applies to, so that it is reported once.
    column_notes: Vec<(&'static str, Vec<&'a str>)>,
}

impl<'a> Importer<'a, '_> {
    fn into_document(mut self, object: &'a CatalogObject) -> (Json, ColumnCollations) {
        let table = self.table;
        table.columns.iter().for_each(|column| self.add_column(column));
        for index in 0..self.columns.len() {
            let subject = SqlExpr::Column(self.columns[index].column_ref.clone());
            for constraint in std::mem::take(&mut self.columns[index].domain_constraints) {
                self.add_constraint(&constraint, Some(&subject));
            }
        }
        table.constraints.iter().for_each(|constraint| self.add_constraint(constraint, None));
        self.add_partitions(object);

        let collations: ColumnCollations = self
            .columns
            .iter()
            .filter(|column| crate::column_builder::get_data_type(&column.options) == DataType::String)
            .map(|column| (column.column_ref.name.clone(), column.key_collation))
            .collect();
        let columns = self.finish_columns();
        for (note, mut columns) in self.column_notes {
            let mut seen = HashSet::default();
            columns.retain(|&column| seen.insert(column));
            self.diagnostics.add_note(format!(
                "{}: {note}",
                columns.into_iter().map(quote_value).collect::<Vec<_>>().join(", ")
            ));
        }
        let mut seen = HashSet::from_iter([self.primary_key.clone()]);
        self.unique_keys.retain(|key| seen.insert(key.clone()));
        let mut document =
            ColumnOptions::from_iter(table.description.map(|text| ("description".to_owned(), text.into())));
        let lists = [
            ("columns", json!(columns)),
            ("primary_key", json!(self.primary_key)),
            ("unique", json!(self.unique_keys)),
            ("rules", json!(self.rules)),
        ];
        document.extend(
            lists.into_iter().filter(|(_, list)| *list != json!([])).map(|(key, list)| (key.into(), list)),
        );
        (document.into(), collations)
    }

    /// Records a loss. `element_name` is the column or constraint, or empty for the whole table.
    fn add_loss(&mut self, element_name: &str, reason: String) {
        let path = if element_name.is_empty() {
            self.table_name.clone()
        } else {
            format!("{}.{}", self.table_name, truncate_value(element_name))
        };
        self.diagnostics.add_loss(path, reason);
    }

    fn add_column_note(&mut self, note: &'static str, column: &'a str) {
        match self.column_notes.iter_mut().find(|(given, _)| *given == note) {
            Some((_, columns)) => columns.push(column),
            None => self.column_notes.push((note, vec![column])),
        }
    }

    fn add_rule(&mut self, name: &str, check: String, message: Option<&str>) {
        if self.rules.iter().any(|rule| rule["check"] == check) {
            return;
        }
        let is_taken = self.rules.iter().any(|rule| rule["name"] == name);
        let name = if is_taken { format!("{name}_{}", self.rules.len() + 1) } else { name.to_owned() };
        let mut rule = json!({"name": name, "check": check});
        if let Some(message) = message {
            rule["message"] = message.into();
        }
        self.rules.push(rule);
    }
}
