//! Assembles imported tables into a dataset document, or selects one of them as a schema.

use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

use crate::column_builder::get_data_type;
use crate::diagnostics::Diagnostics;
use crate::error::{ConvertError, build_source_error};
use crate::text::to_unquoted_string;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{MAX_TABLES, normalize_name};
use rowgate_core::types::{DataType, KeyCollation};

#[derive(Default)]
pub struct ImportedTable {
    /// The name by which foreign keys and `table` refer to it.
    pub name: String,
    /// A schema document.
    pub schema: Json,
    /// The other keys of the table in the dataset document, such as `files`.
    pub settings: serde_json::Map<String, Json>,
    pub foreign_keys: Vec<ImportedForeignKey>,
    /// The notes and losses of this table alone.
    pub diagnostics: Diagnostics,
}

#[derive(Clone, Default, PartialEq)]
pub struct ImportedForeignKey {
    /// Its location in the source.
    pub path: String,
    pub name: Option<String>,
    pub columns: Vec<String>,
    pub parent_table: String,
    /// Empty for the parent's primary key.
    pub parent_columns: Vec<String>,
    pub is_warning_only: bool,
    /// The differences between strings that the comparison with the parent ignores.
    pub collation: KeyCollation,
}

/// The items of `value` as strings. A scalar is a list of one item, and null is an empty list.
pub fn to_string_list(value: &Json) -> Vec<String> {
    match value {
        Json::Null => Vec::new(),
        Json::Array(items) => items.iter().map(to_unquoted_string).collect(),
        scalar => vec![to_unquoted_string(scalar)],
    }
}

/// Rejects a source with too many tables before they are processed.
pub fn check_table_count(table_count: usize) -> Result<(), Error> {
    if (1..=MAX_TABLES).contains(&table_count) {
        return Ok(());
    }
    Err(build_source_error("", format!("expected 1 to {MAX_TABLES} tables with columns, got {table_count}")))
}

/// Returns the schema of the table `name`, or of the only table.
pub fn select_schema(
    tables: Vec<ImportedTable>,
    name: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Json, Error> {
    let table_names: Vec<_> = tables.iter().map(|table| table.name.clone()).collect();
    let is_only = tables.len() == 1;
    let selected = tables.into_iter().find(|table| name.map_or(is_only, |name| name == table.name));
    let table = selected.ok_or_else(|| match name {
        Some(name) => ConvertError::TableNotFound { name: name.to_owned(), table_names },
        None => ConvertError::TableRequired { table_names },
    })?;
    diagnostics.append(table.diagnostics);
    for key in table.foreign_keys {
        let text = format!(
            "the foreign key {} into {} is checked only in a dataset",
            quote_value(&key.columns.join(", ")),
            quote_value(&key.parent_table)
        );
        if key.parent_table == table.name && !key.is_warning_only {
            diagnostics.add_loss(key.path, text);
        } else {
            diagnostics.add_note(text);
        }
    }
    Ok(table.schema)
}

/// Builds a dataset document with inline schemas. A foreign key that cannot be resolved is a loss.
pub fn build_dataset(tables: Vec<ImportedTable>, diagnostics: &mut Diagnostics) -> Json {
    let names = assign_file_names(&tables, diagnostics);
    let indexes: HashMap<&str, usize> = tables.iter().map(|table| &*table.name).zip(0..).collect();
    let mut convert_keys = |table: &ImportedTable| {
        let mut keys = Vec::new();
        for key in &table.foreign_keys {
            let parent = indexes.get(&*key.parent_table).map(|&index| (&tables[index], &*names[index]));
            match convert_foreign_key(key, table, parent) {
                Ok(converted) if keys.contains(&converted) => {}
                Ok(converted) => keys.push(converted),
                Err(reason) => diagnostics.add_loss_or_note(key.is_warning_only, &key.path, reason),
            }
        }
        keys
    };
    let foreign_keys: Vec<_> = tables.iter().map(&mut convert_keys).collect();
    let items = tables.into_iter().zip(names).zip(foreign_keys).map(|((table, name), foreign_keys)| {
        diagnostics.append_table(&name, "", table.diagnostics);
        let mut item = serde_json::Map::from_iter([("name".to_owned(), name.into())]);
        item.extend(table.settings);
        item.insert("schema".to_owned(), table.schema);
        item.extend((!foreign_keys.is_empty()).then(|| ("foreign_keys".to_owned(), foreign_keys.into())));
        Json::Object(item)
    });
    json!({"tables": items.collect::<Json>()})
}

/// A table's name in a dataset must be a file name that differs from the others after normalization.
fn assign_file_names(tables: &[ImportedTable], diagnostics: &mut Diagnostics) -> Vec<String> {
    let is_forbidden = |character: char| character.is_control() || matches!(character, '/' | '\\' | ':');
    let mut used_names = HashSet::default();
    let assign_name = |(table, number): (&ImportedTable, usize)| {
        let mut name = table.name.trim_start_matches('.').replace(is_forbidden, "_");
        while !used_names.insert(normalize_name(&name)) {
            name = format!("{name}_{number}");
        }
        if name != table.name {
            let (old_name, new_name) = (quote_value(&table.name), quote_value(&name));
            diagnostics.add_note(format!("the table {old_name} is named {new_name}, to be a file name"));
        }
        name
    };
    tables.iter().zip(1..).map(assign_name).collect()
}

fn convert_foreign_key(
    key: &ImportedForeignKey,
    table: &ImportedTable,
    parent: Option<(&ImportedTable, &str)>,
) -> Result<Json, String> {
    let subject = format!("the foreign key {}", quote_value(&key.columns.join(", ")));
    let (parent, parent_name) = parent.ok_or_else(|| {
        format!("{subject} references {}, which is not a table of the source", quote_value(&key.parent_table))
    })?;
    let parent_columns = match &key.parent_columns[..] {
        [] => to_string_list(&parent.schema["primary_key"]),
        columns => columns.to_vec(),
    };
    if key.columns.is_empty() || key.columns.len() != parent_columns.len() {
        let (column_count, parent_count) = (key.columns.len(), parent_columns.len());
        return Err(format!("{subject} has {column_count} columns, and references {parent_count}"));
    }
    let mut compares_strings = false;
    for (name, parent_column) in key.columns.iter().zip(&parent_columns) {
        let (data_type, parent_type) = (find_data_type(table, name)?, find_data_type(parent, parent_column)?);
        // A database compares the rounded value of a `float32`, so its 0.1 differs from that of any other type.
        if data_type.get_category() != parent_type.get_category()
            || (data_type == DataType::Float32) != (parent_type == DataType::Float32)
        {
            return Err(format!("{subject} compares a `{data_type}` with a `{parent_type}`"));
        }
        compares_strings |= data_type == DataType::String && parent_type == DataType::String;
    }
    let mut converted = key.name.as_ref().map_or(json!({}), |name| json!({"name": name}));
    converted["columns"] = json!(key.columns);
    converted["references"] = json!({"table": parent_name, "columns": parent_columns});
    if compares_strings && key.collation != KeyCollation::NONE {
        converted["key_ignores"] = json!(key.collation.to_names());
    }
    if key.is_warning_only {
        converted["severity"] = "warning".into();
    }
    Ok(converted)
}

fn find_data_type(table: &ImportedTable, name: &str) -> Result<DataType, String> {
    let mut columns = table.schema["columns"].as_array().into_iter().flatten();
    let column = columns.find(|column| column["name"] == name).and_then(Json::as_object);
    column.map(get_data_type).ok_or_else(|| {
        format!(
            "a foreign key names {}, which is not a column of {}",
            quote_value(name),
            quote_value(&table.name)
        )
    })
}
