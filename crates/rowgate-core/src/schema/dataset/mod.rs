//! Datasets: several tables that are validated as one load, with foreign keys between them.

mod file_patterns;
mod foreign_key;
mod foreign_key_reader;
mod meta_schema;
mod order;
mod sensitivity;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::Value as Json;

pub use self::file_patterns::FilePatterns;
pub use self::foreign_key::{ForeignKey, ParentKey};
pub use self::meta_schema::build_dataset_meta_schema;
pub use self::table::{MAX_TABLES, SchemaLookup, SchemaReference, Table};
use super::Schema;
use super::check::CheckSet;
use super::lists::ListLookup;
use super::mapping_reader::MappingReader;
use crate::error::{CoreError, Error, SchemaError};
use crate::finding::quote_value;
use crate::types::PatternCompiler;

const KEYS: &[&str] = &["tables", "checks", "ignore_files", "description", "meta"];

/// A compiled dataset.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The source document.
    pub document: Arc<Json>,
    /// In the order of the document.
    pub tables: Vec<Table>,
    /// The checks across tables. Those of one table are in its schema.
    pub checks: Arc<CheckSet>,
    /// The files and sheets that are skipped if no table takes them.
    pub ignored_files: FilePatterns,
    /// The indexes of all tables, each after its parents unless they form a cycle.
    pub load_order: Vec<usize>,
    /// The indexes of all tables, in groups whose rows can reject each other through a cycle or
    /// `reject_parent`. A group depends only on earlier groups, and is in load order.
    pub table_groups: Vec<Vec<usize>>,
}

impl Dataset {
    /// Returns the distinct schemas that the tables of `document` name, which the lookup of
    /// [`Dataset::compile`] must provide. `document` may be invalid.
    pub fn collect_schema_references(document: &Json) -> Vec<SchemaReference> {
        let mut references = Vec::new();
        for item in document["tables"].as_array().into_iter().flatten().take(table::MAX_TABLES) {
            let reference = item["schema"].as_str().map(SchemaReference::parse);
            references.extend(reference.filter(|reference| !references.contains(reference)));
        }
        references
    }

    /// Compiles `document`. The lists of inline schemas and of foreign keys are not loaded.
    ///
    /// # Errors
    ///
    /// Returns [`CoreError::InvalidSchema`] with every error in the document.
    pub fn compile(document: &Json, lookup: &SchemaLookup<'_>) -> Result<Self, Error> {
        Self::compile_with(document, lookup, PatternCompiler::default())
    }

    /// Like [`Dataset::compile`], with the size limit and the memory meter of `patterns`.
    ///
    /// # Errors
    ///
    /// Also fails if the meter rejects a reservation.
    pub fn compile_with(
        document: &Json,
        lookup: &SchemaLookup<'_>,
        mut patterns: PatternCompiler,
    ) -> Result<Self, Error> {
        let mut errors = Vec::new();
        let dataset = MappingReader::from_value(document, String::new(), &mut errors)
            .map(|reader| Self::from_mapping(reader, lookup, &mut patterns))
            .transpose()?;
        if let Some(error) = patterns.take_failure() {
            return Err(error);
        }
        match dataset.flatten() {
            Some(dataset) if errors.is_empty() => Ok(dataset),
            _ => Err(CoreError::InvalidSchema { errors }.into()),
        }
    }

    /// Returns `None` if a table is invalid.
    fn from_mapping(
        mut reader: MappingReader<'_>,
        lookup: &SchemaLookup<'_>,
        patterns: &mut PatternCompiler,
    ) -> Result<Option<Self>, Error> {
        reader.reject_unknown_keys(KEYS);
        reader.read_string("description");
        reader.open_section("meta");
        let ignored_files = FilePatterns::read(&mut reader, "ignore_files", patterns.get_meter())?;
        let Some(mut tables) = table::read_tables(&mut reader, lookup, patterns)? else { return Ok(None) };
        foreign_key_reader::read_foreign_keys(&mut reader, &mut tables);
        sensitivity::propagate_sensitivity(&mut reader, &mut tables, patterns);
        let named_schemas = Vec::from_iter(tables.iter().map(|table| (table.name.as_str(), &*table.schema)));
        let document = Arc::new(Json::Object(reader.map.clone()));
        let checks =
            CheckSet::compile_for_tables(&document, &named_schemas, patterns).unwrap_or_else(|errors| {
                errors.into_iter().for_each(|error| reader.add_error(&error.path, error.message));
                CheckSet::default()
            });
        for (index, table) in tables.iter_mut().enumerate() {
            mark_dataset_columns(Arc::make_mut(&mut table.schema), checks.iter_referenced_columns(index));
        }
        let load_order = order::find_load_order(&mut tables);
        Ok(Some(Self {
            document,
            table_groups: order::find_table_groups(&tables, &load_order),
            checks: Arc::new(checks),
            ignored_files: ignored_files.unwrap_or_default(),
            load_order,
            tables,
        }))
    }

    /// Iterates over the name of each referenced list, with the path of the table's key that leads to it.
    pub fn iter_list_references(&self) -> impl Iterator<Item = (String, &str)> {
        self.tables.iter().enumerate().flat_map(|(table_index, table)| {
            let column_lists = table.schema.collect_list_names().into_iter();
            let key_lists = table.foreign_keys.iter().enumerate().filter_map(move |(index, foreign_key)| {
                let path = format!("tables[{table_index}].foreign_keys[{index}].references.list");
                Some((path, foreign_key.get_list_name()?))
            });
            column_lists.map(move |name| (format!("tables[{table_index}].schema"), name)).chain(key_lists)
        })
    }

    /// Checks that `has_list` is true for each referenced list.
    ///
    /// # Errors
    ///
    /// Returns [`CoreError::InvalidSchema`] with each reference to another list.
    pub fn check_lists_exist(&self, has_list: impl Fn(&str) -> bool) -> Result<(), Error> {
        let build_error = |(path, name): (String, &str)| SchemaError {
            path,
            message: format!("the list {} does not exist; store it first", quote_value(name)),
        };
        let errors: Vec<_> =
            self.iter_list_references().filter(|(_, name)| !has_list(name)).map(build_error).collect();
        if errors.is_empty() { Ok(()) } else { Err(CoreError::InvalidSchema { errors }.into()) }
    }

    /// Iterates over the schemas that read lists: those of tables, and [`ForeignKey::list`]. The caller
    /// replaces each by the result of [`Schema::bind_lists`] or [`Schema::with_lists`].
    pub fn iter_list_schemas_mut(&mut self) -> impl Iterator<Item = &mut Schema> {
        let schemas = self.tables.iter_mut().flat_map(|Table { schema, foreign_keys, .. }| {
            std::iter::once(schema).chain(foreign_keys.iter_mut().filter_map(|key| key.list.as_mut()))
        });
        schemas.filter(|schema| !schema.collect_list_names().is_empty()).map(Arc::make_mut)
    }

    /// Loads the referenced lists through `lookup`.
    ///
    /// # Errors
    ///
    /// Fails if `lookup` lacks a referenced list, or a list exceeds 4 GiB.
    pub fn with_lists(mut self, lookup: &ListLookup<'_>) -> Result<Self, Error> {
        self.check_lists_exist(|name| lookup(name).is_some())?;
        for schema in self.iter_list_schemas_mut() {
            *schema = schema.with_lists(lookup)?;
        }
        Ok(self)
    }

    /// Returns the name and the version of each loaded list, in order of first use.
    pub fn collect_list_versions(&self) -> Vec<(String, i64)> {
        let schemas = self.tables.iter().flat_map(|table| {
            std::iter::once(&table.schema)
                .chain(table.foreign_keys.iter().filter_map(|key| key.list.as_ref()))
        });
        let mut seen = foldhash::HashSet::default();
        schemas.flat_map(|schema| &schema.lists).filter(|&list| seen.insert(list)).cloned().collect()
    }
}

/// Makes validation keep the values that the link keys of `schema` and the dataset's checks read.
fn mark_dataset_columns<'a>(schema: &mut Schema, check_columns: impl Iterator<Item = &'a usize>) {
    schema.dataset_columns = check_columns.copied().collect();
    schema.dataset_columns.extend(schema.link_keys.iter().flat_map(|key| &key.columns));
    for index in &schema.dataset_columns {
        if let Some(projection_index) = index.checked_sub(schema.columns.len()) {
            schema.projections[projection_index].is_used = true;
        }
    }
}
