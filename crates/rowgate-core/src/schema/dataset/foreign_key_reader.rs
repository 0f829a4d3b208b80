//! Reads the foreign keys of a dataset document, and resolves them against its tables.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::foreign_key::{ForeignKey, ParentKey};
use super::table::Table;
use crate::finding::quote_value;
use crate::schema::keys::DeclaredColumns;
use crate::schema::mapping_reader::{MappingReader, describe_value};
use crate::schema::{Column, Key, Schema};
use crate::types::{DataType, KeyCollation};

pub const KEYS: &[&str] = &[
    "columns",
    "references",
    "list",
    "key_ignores",
    "reject_parent",
    "severity",
    "name",
    "description",
    "meta",
];
pub const REFERENCE_KEYS: &[&str] = &["table", "columns", "list"];
const MAX_FOREIGN_KEYS: usize = 100;

/// Reads the foreign keys of all `tables`, and adds their columns to the schemas on both sides.
pub fn read_foreign_keys(reader: &mut MappingReader<'_>, tables: &mut [Table]) {
    let table_items = reader.get("tables").and_then(Json::as_array).into_iter().flatten();
    for (table_index, table_item) in table_items.enumerate() {
        let path = format!("tables[{table_index}].foreign_keys");
        let items = match table_item.get("foreign_keys") {
            None => continue,
            Some(Json::Array(items)) if items.len() <= MAX_FOREIGN_KEYS => items,
            Some(other) => {
                let actual =
                    other.as_array().map_or_else(|| describe_value(other), |items| items.len().to_string());
                let message =
                    format!("expected a list of at most {MAX_FOREIGN_KEYS} foreign keys, got {actual}");
                reader.add_error(&path, message);
                continue;
            }
        };
        for (index, item) in items.iter().enumerate() {
            let foreign_key = reader
                .open_child(&format!("{path}[{index}]"), item)
                .and_then(|reader| read_foreign_key(reader, tables, table_index));
            tables[table_index].foreign_keys.extend(foreign_key);
        }
    }
}

fn read_foreign_key(
    mut reader: MappingReader<'_>,
    tables: &mut [Table],
    table_index: usize,
) -> Option<ForeignKey> {
    reader.reject_unknown_keys(KEYS);
    reader.read_string("name");
    reader.read_string("description");
    reader.open_section("meta");
    let reject_parent = reader.read_bool("reject_parent").unwrap_or(false);
    let is_warning_only =
        reader.read_choice("severity", &[("error", false), ("warning", true)]).unwrap_or(false);
    let collation = reader
        .read_with("key_ignores", &KeyCollation::describe_syntax(), KeyCollation::from_names)
        .unwrap_or_default();
    let error_count = reader.count_errors();
    let columns = read_columns(&mut reader, &tables[table_index].schema);
    let (mut list_name, mut parent) = (reader.read_string("list"), None);
    if let Some(mut reader) = reader.open_section("references") {
        reader.reject_unknown_keys(REFERENCE_KEYS);
        if let Some(name) = reader.read_string("list")
            && list_name.replace(name).is_some()
        {
            reader.add_error("list", "the foreign key names two lists");
        }
        if list_name.is_none() || reader.get("table").or(reader.get("columns")).is_some() {
            parent = read_parent(&mut reader, tables);
        }
    } else if list_name.is_none() && reader.get("references").is_none() {
        reader.add_error("references", "missing required key `references`");
    }
    let columns = columns.filter(|_| reader.count_errors() == error_count)?;

    let schema = &tables[table_index].schema;
    let mut collations = vec![KeyCollation::NONE; columns.len()];
    if let Some((parent_index, parent_columns)) = &parent {
        let parent_schema = &tables[*parent_index].schema;
        for ((part, &index), &other) in collations.iter_mut().zip(&columns).zip(parent_columns) {
            let pair = [schema.get_column(index), parent_schema.get_column(other)];
            *part = collation.only_if(pair.iter().all(|column| column.data_type == DataType::String));
        }
        if let Some(message) = find_mismatch((schema, &columns), (parent_schema, parent_columns)) {
            reader.add_error("references.columns", message);
        }
    }
    if collation != KeyCollation::NONE && !collations.contains(&collation) {
        reader.add_error(
            "key_ignores",
            "`key_ignores` requires a `string` column that references a `string` column",
        );
    }
    if list_name.is_some() && columns.len() > 1 {
        let message =
            format!("a list holds single values, but the foreign key has {} columns", columns.len());
        reader.add_error("references.list", message);
    }
    if reject_parent && (parent.is_none() || is_warning_only) {
        let cause = if is_warning_only { "`severity: error`" } else { "`references.table`" };
        reader.add_error("reject_parent", format!("`reject_parent` requires {cause}"));
    }
    Some(ForeignKey {
        list: list_name.map(|name| Arc::new(build_list_schema(schema.get_column(columns[0]), name))),
        key_index: add_link_key(&mut tables[table_index], columns, &collations),
        parent: parent.map(|(table_index, columns)| ParentKey {
            table_index,
            key_index: add_link_key(&mut tables[table_index], columns, &collations),
        }),
        collation,
        reject_parent,
        is_warning_only,
        is_sensitive: false,
        is_cyclic: false,
    })
}

fn read_columns(reader: &mut MappingReader<'_>, schema: &Schema) -> Option<Vec<usize>> {
    let Some(value) = reader.get("columns") else {
        reader.add_error("columns", "missing required key `columns`");
        return None;
    };
    DeclaredColumns::new(schema).resolve_key(reader, "columns", value)
}

/// Returns the index of the parent table, and its columns. They default to its primary key.
fn read_parent(reader: &mut MappingReader<'_>, tables: &[Table]) -> Option<(usize, Vec<usize>)> {
    let name = reader.read_required_string("table")?;
    let Some(table_index) = tables.iter().position(|table| table.name == name) else {
        let known_names: Vec<&str> = tables.iter().map(|table| table.name.as_str()).collect();
        reader.add_error("table", reader.format_unknown_name("table", &name, &known_names));
        return None;
    };
    let schema = &tables[table_index].schema;
    if reader.get("columns").is_none() && !schema.primary_key.is_empty() {
        return Some((table_index, schema.primary_key.clone()));
    }
    Some((table_index, read_columns(reader, schema)?))
}

/// Describes why the values of the two column lists can never be equal.
fn find_mismatch(child: (&Schema, &[usize]), parent: (&Schema, &[usize])) -> Option<String> {
    let ((schema, columns), (parent_schema, parent_columns)) = (child, parent);
    if columns.len() != parent_columns.len() {
        return Some(format!(
            "expected as many columns as the foreign key has ({}), got {}",
            columns.len(),
            parent_columns.len()
        ));
    }
    columns.iter().zip(parent_columns).find_map(|(&index, &parent_index)| {
        let (column, parent_column) = (schema.get_column(index), parent_schema.get_column(parent_index));
        (column.value_type.get_category() != parent_column.value_type.get_category()).then(|| {
            format!(
                "the {} column {} cannot reference the {} column {}",
                column.data_type,
                quote_value(&column.name),
                parent_column.data_type,
                quote_value(&parent_column.name)
            )
        })
    })
}

/// Returns the index of `columns` in the link keys of `table`, to which it adds them if they are new.
fn add_link_key(table: &mut Table, columns: Vec<usize>, collations: &[KeyCollation]) -> usize {
    let schema = Arc::make_mut(&mut table.schema);
    let is_equal = |key: &Key| key.columns == columns && key.link_collations == collations;
    let existing_index = schema.link_keys.iter().position(is_equal);
    existing_index.unwrap_or_else(|| {
        let key = Key { link_collations: collations.to_vec(), ..schema.build_key(columns, false) };
        schema.link_keys.push(key);
        schema.link_keys.len() - 1
    })
}

/// A schema is the unit in which lists are loaded, shared and versioned.
fn build_list_schema(column: &Column, list_name: String) -> Schema {
    let document = json!({"columns": [{"name": "key", "type": "string"}]});
    let mut schema = Schema::compile(&document).expect("the document is valid");
    schema.columns[0] = Column { references: Some(list_name), reference_set: None, ..column.clone() };
    schema
}
