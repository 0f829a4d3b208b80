//! The tables of a dataset, reduced to what every exporter writes.

use crate::diagnostics::Diagnostics;
use crate::unexported::report_checks;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Dataset, ForeignKey, Schema};
use rowgate_core::types::KeyCollation;

pub struct ExportedTable<'a> {
    pub name: &'a str,
    pub schema: &'a Schema,
    /// The location of the table in the dataset document, with a trailing `.`. Empty for a single schema.
    pub path_prefix: String,
    pub foreign_keys: Vec<ExportedForeignKey<'a>>,
}

/// A foreign key of severity `error` into another exported table.
pub struct ExportedForeignKey<'a> {
    pub path: String,
    pub name: Option<&'a str>,
    /// Indexes into the columns of its own table.
    pub columns: &'a [usize],
    /// An index into the exported tables.
    pub parent_index: usize,
    pub parent_columns: &'a [usize],
    pub is_cyclic: bool,
}

impl<'a> ExportedTable<'a> {
    pub fn from_schema(schema: &'a Schema, name: &'a str) -> Self {
        Self { name, schema, path_prefix: String::new(), foreign_keys: Vec::new() }
    }

    pub fn iter_column_names(&self, columns: &'a [usize]) -> impl Iterator<Item = &'a str> + use<'a> {
        let schema = self.schema;
        columns.iter().map(move |&index| &*schema.columns[index].name)
    }

    /// Runs `export` with diagnostics whose paths and notes name this table.
    pub fn with_diagnostics<T>(
        &self,
        all: &mut Diagnostics,
        export: impl FnOnce(&mut Diagnostics) -> T,
    ) -> T {
        if self.path_prefix.is_empty() {
            return export(all);
        }
        let mut diagnostics = Diagnostics::default();
        let result = export(&mut diagnostics);
        all.append_table(self.name, &format!("{}schema.", self.path_prefix), diagnostics);
        result
    }
}

/// Returns the tables in the order of the document, and reports the settings that no `language` has. With
/// `has_collations`, an exported foreign key compares under the `key_ignores` of its parent's columns.
pub fn collect_tables<'a>(
    dataset: &'a Dataset,
    language: &str,
    has_collations: bool,
    diagnostics: &mut Diagnostics,
) -> Vec<ExportedTable<'a>> {
    report_checks(&dataset.document, language, diagnostics);
    let mut tables = Vec::new();
    for (table_index, table) in dataset.tables.iter().enumerate() {
        let (path_prefix, source) =
            (format!("tables[{table_index}]."), &dataset.document["tables"][table_index]);
        let table_name = quote_value(&table.name);
        for key in ["files", "required", "record_pattern"].into_iter().filter(|key| source.get(key).is_some())
        {
            diagnostics.add_note(format!("`{key}` of the table {table_name} is not exported"));
        }
        let mut foreign_keys = Vec::new();
        for (index, key) in table.foreign_keys.iter().enumerate() {
            let (path, child_key) =
                (format!("{path_prefix}foreign_keys[{index}]"), &table.schema.link_keys[key.key_index]);
            let subject = format!("the foreign key {} of {table_name}", quote_value(&child_key.label));
            if key.reject_parent {
                let reason = format!("{language} cannot express `reject_parent` of {subject}");
                diagnostics.add_loss(format!("{path}.reject_parent"), reason);
            }
            if key.collation != KeyCollation::NONE
                && !key.is_warning_only
                && !(has_collations && is_implied_by_parent(dataset, key))
            {
                let reason = format!("{language} cannot express `key_ignores` of {subject}");
                diagnostics.add_loss(format!("{path}.key_ignores"), reason);
            }
            match key.parent {
                _ if key.is_warning_only => {
                    diagnostics.add_note(format!("{subject} only warns, so it is not exported"));
                }
                // Without its list, the key would reject the rows whose parents were loaded earlier.
                Some(parent) if key.list.is_none() => foreign_keys.push(ExportedForeignKey {
                    path,
                    name: source["foreign_keys"][index]["name"].as_str(),
                    columns: &child_key.columns,
                    parent_index: parent.table_index,
                    parent_columns: &dataset.tables[parent.table_index].schema.link_keys[parent.key_index]
                        .columns,
                    is_cyclic: key.is_cyclic,
                }),
                _ => diagnostics.add_loss(path, format!("{language} cannot express the list of {subject}")),
            }
        }
        tables.push(ExportedTable { name: &table.name, schema: &table.schema, path_prefix, foreign_keys });
    }
    tables
}

/// Whether the parent's columns ignore every difference that `key` ignores.
fn is_implied_by_parent(dataset: &Dataset, key: &ForeignKey) -> bool {
    key.parent.is_some_and(|parent| {
        let schema = &dataset.tables[parent.table_index].schema;
        let parent_key = &schema.link_keys[parent.key_index];
        parent_key.columns.iter().zip(&parent_key.link_collations).all(|(&index, collation)| {
            collation.is_subset_of(schema.get_column(index).value_type.get_key_collation())
        })
    })
}
