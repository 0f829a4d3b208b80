//! Binds each column's `references` to the values of its list.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Column, ReferenceFormat, ReferenceSet, ReferenceSetBuilder, Schema};
use crate::error::{CoreError, Error, SchemaError};
use crate::finding::quote_value;
use crate::memory_meter::Unmetered;

/// The version of a list, and its parsed set for each format in which a column reads it.
pub struct LoadedList {
    pub version: i64,
    pub sets: HashMap<ReferenceFormat, Arc<ReferenceSet>>,
}

/// Returns the version and the values of the list with the given name.
pub type ListLookup<'a> = dyn Fn(&str) -> Option<(i64, Arc<Vec<String>>)> + 'a;

impl Schema {
    /// Returns the distinct names of the referenced lists, in order of first use.
    pub fn collect_list_names(&self) -> Vec<&str> {
        let mut seen = HashSet::default();
        let names = self.iter_fields().filter_map(|column| column.references.as_deref());
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// Returns a copy with its reference lists loaded through `lookup`. Without them, every reference check
    /// fails.
    ///
    /// # Errors
    ///
    /// Fails if `lookup` lacks a referenced list, or a list exceeds 4 GiB.
    pub fn with_lists(&self, lookup: &ListLookup<'_>) -> Result<Schema, Error> {
        let mut lists = HashMap::default();
        for (name, formats) in self.collect_list_formats() {
            let Some((version, values)) = lookup(&name) else { continue };
            let mut sets = HashMap::default();
            for (format, id) in formats {
                let mut builder = ReferenceSetBuilder::new(self.get_field(id), Arc::new(Unmetered));
                values.iter().try_for_each(|text| builder.add_value(text))?;
                sets.insert(format, Arc::new(builder.finish()?));
            }
            lists.insert(name, LoadedList { version, sets });
        }
        self.clone().bind_lists(&lists)
    }

    /// Returns, for each referenced list, the distinct formats in which it is read, each with the `id` of a
    /// column that uses it.
    pub fn collect_list_formats(&self) -> HashMap<String, HashMap<ReferenceFormat, usize>> {
        let mut lists = HashMap::<_, HashMap<_, _>>::default();
        for column in self.iter_fields() {
            if let Some(name) = &column.references {
                lists.entry(name.clone()).or_default().insert(ReferenceFormat::new(column), column.id);
            }
        }
        lists
    }

    /// Assigns each column its reference set.
    ///
    /// # Errors
    ///
    /// Fails if a referenced list is not in `lists`.
    pub fn bind_lists(mut self, lists: &HashMap<String, LoadedList>) -> Result<Schema, Error> {
        let mut errors = Vec::new();
        for (index, column) in self.columns.iter_mut().enumerate() {
            bind_column(column, &format!("columns[{index}]"), lists, &mut errors);
        }
        let get_version = |name: &str| Some((name.to_owned(), lists.get(name)?.version));
        self.lists = self.collect_list_names().into_iter().filter_map(get_version).collect();
        if errors.is_empty() { Ok(self) } else { Err(CoreError::InvalidSchema { errors }.into()) }
    }
}

/// Binds `column`, whose path in the document is `path`, and its members.
fn bind_column(
    column: &mut Column,
    path: &str,
    lists: &HashMap<String, LoadedList>,
    errors: &mut Vec<SchemaError>,
) {
    if let Some(name) = column.references.as_deref() {
        match lists.get(name) {
            Some(list) => column.reference_set = list.sets.get(&ReferenceFormat::new(column)).cloned(),
            None => errors.push(SchemaError {
                path: format!("{path}.references"),
                message: format!("the list {} does not exist; store it first", quote_value(name)),
            }),
        }
    }
    for index in 0..column.members().len() {
        let path = format!("{path}.{}", column.format_member_key(index));
        bind_column(&mut column.members_mut()[index], &path, lists, errors);
    }
}
