//! Compares two versions of a dataset.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::checks::compare_checks;
use super::{Breaking, Change, Compatible, Diff, NO_EFFECT, describe_change, iter_changed_keys};
use crate::finding::quote_value;
use crate::schema::dataset::{Dataset, ForeignKey, Table};

/// A table with its dataset and its mapping in the document.
#[derive(Clone, Copy)]
struct TableVersion<'a> {
    dataset: &'a Dataset,
    table: &'a Table,
    item: &'a Json,
}

impl<'a> TableVersion<'a> {
    fn new(dataset: &'a Dataset, index: usize) -> Self {
        Self { dataset, table: &dataset.tables[index], item: &dataset.document["tables"][index] }
    }

    /// Returns each foreign key with its index, by a description that identifies it across versions.
    fn collect_foreign_keys(self) -> BTreeMap<String, (usize, &'a ForeignKey)> {
        let describe_key = |foreign_key: &ForeignKey| {
            let label = &self.table.schema.link_keys[foreign_key.key_index].label;
            let target = foreign_key.parent.map_or_else(
                || "a list".to_owned(),
                |parent| {
                    let table = &self.dataset.tables[parent.table_index];
                    format!(
                        "{} ({})",
                        quote_value(&table.name),
                        table.schema.link_keys[parent.key_index].label
                    )
                },
            );
            format!("the foreign key from {} ({label}) to {target}", quote_value(&self.table.name))
        };
        let foreign_keys = self.table.foreign_keys.iter().enumerate();
        foreign_keys.map(|(index, foreign_key)| (describe_key(foreign_key), (index, foreign_key))).collect()
    }
}

impl Diff {
    /// Compares two compiled datasets, including their tables' schemas. `old` is `None` if it no longer compiles.
    pub fn compare_datasets(old: Option<&Dataset>, new: &Dataset) -> Self {
        let Some(old) = old else { return Self::compare_schemas(None, &new.tables[0].schema) };
        let mut diff = Self::default();
        let find_table =
            |dataset: &Dataset, name: &str| dataset.tables.iter().position(|table| table.name == name);
        for (index, table) in new.tables.iter().enumerate() {
            let path = format!("tables[{index}]");
            if let Some(old_index) = find_table(old, &table.name) {
                diff.compare_tables(&path, TableVersion::new(old, old_index), TableVersion::new(new, index));
                continue;
            }
            let compatibility = match table.required {
                true => Breaking("a load without it is refused"),
                false if table.files.is_some() || table.record_pattern.is_some() => {
                    Breaking("it may take files or lines that another table took")
                }
                false => Compatible("a load without it is still valid"),
            };
            diff.add_change(path, &format!("the table {} is added", quote_value(&table.name)), compatibility);
        }
        for (index, table) in old.tables.iter().enumerate() {
            if find_table(new, &table.name).is_none() {
                let description = format!("the table {} is removed", quote_value(&table.name));
                diff.add_change(format!("tables[{index}]"), &description, Breaking("its files are refused"));
            }
        }
        compare_checks(&old.document, &new.document, &mut diff);
        for key in iter_changed_keys(&old.document, &new.document) {
            let compatibility = match key {
                "description" | "meta" => Compatible(NO_EFFECT),
                "ignore_files"
                    if old
                        .ignored_files
                        .sources
                        .iter()
                        .all(|glob| new.ignored_files.sources.contains(glob)) =>
                {
                    Compatible("fewer files are refused")
                }
                "ignore_files" => Breaking("previously ignored files may be refused"),
                _ => continue,
            };
            diff.add_change(
                key.to_owned(),
                &describe_change(key, &old.document, &new.document),
                compatibility,
            );
        }
        diff
    }

    fn compare_tables(&mut self, path: &str, old: TableVersion<'_>, new: TableVersion<'_>) {
        let context = format!("in the table {}", quote_value(&new.table.name));
        let schema_diff = Self::compare_schemas(Some(&old.table.schema), &new.table.schema);
        self.changes.extend(schema_diff.changes.into_iter().map(|change| Change {
            path: format!("{path}.schema.{}", change.path),
            reason: format!("{context}, {}", change.reason),
            ..change
        }));
        self.notes.extend(schema_diff.notes.into_iter().map(|note| format!("{context}, {note}")));
        for key in iter_changed_keys(old.item, new.item) {
            let compatibility = match key {
                "foreign_keys" => continue,
                "schema" if old.item[key].is_object() && new.item[key].is_object() => continue,
                "schema" => Compatible("its effect is listed with each affected column and key"),
                "required" if new.table.required && !old.table.required => {
                    Breaking("a load without the table is refused")
                }
                "required" => Compatible("every previously valid load is still valid"),
                "files"
                    if let (Some(old_files), Some(new_files)) = (&old.table.files, &new.table.files)
                        && old_files.sources.iter().all(|glob| new_files.sources.contains(glob)) =>
                {
                    Compatible("the table still takes all of its files")
                }
                "files" | "record_pattern" => Breaking("the table may no longer take all of its rows"),
                _ => Compatible(NO_EFFECT),
            };
            let description = format!("{context}, {}", describe_change(key, old.item, new.item));
            self.add_change(format!("{path}.{key}"), &description, compatibility);
        }
        self.compare_foreign_keys(path, old, new);
    }

    fn compare_foreign_keys(&mut self, path: &str, old: TableVersion<'_>, new: TableVersion<'_>) {
        let (old_keys, new_keys) = (old.collect_foreign_keys(), new.collect_foreign_keys());
        for (description, &(index, key)) in &new_keys {
            let old_entry = old_keys.get(description);
            if old_entry
                .is_some_and(|entry| old.item["foreign_keys"][entry.0] == new.item["foreign_keys"][index])
            {
                continue;
            }
            let compatibility = match old_entry.map(|entry| entry.1).filter(|key| !key.is_warning_only) {
                _ if key.is_warning_only => Compatible("rows without a parent get only a warning"),
                None => Breaking("rows without a parent are rejected"),
                Some(old_key) if key.reject_parent && !old_key.reject_parent => {
                    Breaking("a rejected row rejects its parent")
                }
                Some(old_key)
                    if old_key.get_list_name().is_some_and(|name| Some(name) != key.get_list_name()) =>
                {
                    Breaking("rows whose parent is in the previous list may be rejected")
                }
                Some(old_key) if !old_key.collation.is_subset_of(key.collation) => {
                    Breaking("values that matched a parent may no longer match")
                }
                Some(_) => Compatible("no additional rows are rejected"),
            };
            let verb = if old_entry.is_some() { "changes" } else { "is added" };
            self.add_change(
                format!("{path}.foreign_keys[{index}]"),
                &format!("{description} {verb}"),
                compatibility,
            );
        }
        for (description, (index, _)) in old_keys.iter().filter(|entry| !new_keys.contains_key(entry.0)) {
            let (path, description) =
                (format!("{path}.foreign_keys[{index}]"), format!("{description} is removed"));
            self.add_change(path, &description, Compatible("rows without a parent are accepted"));
        }
    }
}
