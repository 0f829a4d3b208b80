//! Imports the models, seeds, snapshots and sources of a dbt properties file.

mod constraints;
mod data_tests;

use serde_json::Value as Json;

use crate::column_builder::ColumnBuilder;
use crate::dataset::{ImportedTable, TableDraft, check_table_count};
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;
use crate::language::Options;
use crate::physical_type::{apply_physical_type, parse_dialect};
use crate::sql::Dialect;
use crate::text::{iter_items, to_unquoted_string};
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::parse_document;
use rowgate_core::types::DataType;

pub const ROOT_KEYS: [&str; 4] = ["models", "seeds", "snapshots", "sources"];

pub fn import_project(
    bytes: &[u8],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<ImportedTable>, Error> {
    let (root, dialect) = (parse_document(bytes)?, parse_dialect(options)?);
    let mut nodes = Vec::new();
    for key in ROOT_KEYS {
        for (index, node) in iter_items(&root[key]).enumerate().filter(|(_, node)| is_enabled(node)) {
            if key == "sources" {
                let tables = iter_items(&node["tables"]).enumerate().filter(|(_, table)| is_enabled(table));
                nodes.extend(
                    tables.map(|(number, table)| (format!("{key}[{index}].tables[{number}]"), table)),
                );
            } else {
                nodes.push((format!("{key}[{index}]"), node));
            }
        }
    }
    check_table_count(nodes.len())?;
    let mut drafts = Vec::new();
    for (path, node) in nodes {
        let draft = import_node(node, path, dialect)?;
        if draft.columns.is_empty() {
            diagnostics
                .add_note(format!("{} lists no columns, so it is not imported", quote_value(&draft.name)));
            diagnostics.append(draft.diagnostics);
        } else {
            drafts.push(draft);
        }
    }
    check_table_count(drafts.len())?;
    resolve_foreign_keys(&mut drafts);
    Ok(drafts.into_iter().map(TableDraft::finish).collect())
}

/// Reads a setting from `config`, or from the element itself as older projects have it.
fn get_config<'a>(element: &'a Json, key: &str) -> &'a Json {
    element["config"].get(key).unwrap_or(&element[key])
}

fn is_enabled(element: &Json) -> bool {
    get_config(element, "enabled") != false
}

/// Returns the table in `ref('orders')` or `source('shop', 'orders')`, which is the last positional argument.
fn parse_relation(text: &str) -> Option<String> {
    let mut arguments = text.split_once('(')?.1.split(')').next()?.split(',');
    let name = arguments.rfind(|argument| !argument.contains('='))?;
    Some(name.trim().trim_matches(['\'', '"']).to_owned())
}

/// Returns the index of the column `name`. A properties file need not list every column, so an unknown one is added.
fn ensure_column(draft: &mut TableDraft, name: &str) -> usize {
    let name = name.trim().trim_matches(['"', '`']);
    draft.find_column(name).unwrap_or_else(|| {
        draft.columns.push(ColumnBuilder::new(name, &DataType::Any));
        draft.columns.len() - 1
    })
}

/// Like [`ensure_column`], but returns the declared spelling of each name.
fn ensure_columns(draft: &mut TableDraft, names: &[String]) -> Vec<String> {
    let ensure = |name: &String| {
        let index = ensure_column(draft, name);
        draft.columns[index].get_name().to_owned()
    };
    names.iter().map(ensure).collect()
}

fn import_node(node: &Json, path: String, dialect: Option<Dialect>) -> Result<TableDraft, Error> {
    let get_name = |element: &Json, path: &str| {
        element
            .get("name")
            .map(to_unquoted_string)
            .ok_or_else(|| build_source_error(path, "missing required key `name`"))
    };
    let mut draft =
        TableDraft::new(get_name(node, &path)?, path.clone(), iter_items(&node["columns"]).count())?;
    draft.document.extend(node["description"].as_str().map(|text| ("description".to_owned(), text.into())));
    // Only an enforced contract lists every column.
    let extra_columns = if get_config(node, "contract")["enforced"] == true { "reject" } else { "keep" };
    draft.document.insert("extra_columns".to_owned(), extra_columns.into());
    if node.get("versions").is_some() {
        draft
            .diagnostics
            .add_loss(format!("{path}.versions"), "only the columns that all versions share are imported");
    }
    let get_path = |index: usize| format!("{path}.columns[{index}]");
    for (index, column) in iter_items(&node["columns"]).enumerate() {
        let name = get_name(column, &get_path(index))?;
        let mut builder = ColumnBuilder::new(name.trim_matches(['"', '`']), &DataType::Any);
        if let Some(type_name) =
            column["data_type"].as_str().or(get_config(node, "column_types")[&name].as_str())
            && !apply_physical_type(&mut builder, type_name, dialect, |_| true)
        {
            let reason = format!("values of the type {} cannot be validated", quote_value(type_name));
            draft.diagnostics.add_loss(format!("{}.data_type", get_path(index)), reason);
        }
        if let Some(description) = column["description"].as_str() {
            builder.set_option("description", description);
        }
        draft.columns.push(builder);
    }
    let columns = iter_items(&node["columns"])
        .enumerate()
        .map(|(index, column)| (column, get_path(index), Some(index)));
    for (element, path, column_index) in columns.chain([(node, path.clone(), None)]) {
        constraints::import_constraints(&mut draft, element, &path, column_index);
        data_tests::import_tests(&mut draft, element, &path, column_index);
    }
    Ok(draft)
}

/// Adds the referenced columns that a parent does not list, and gives a key column without a type the type of
/// the other side.
fn resolve_foreign_keys(drafts: &mut [TableDraft]) {
    let mut column_pairs = Vec::new();
    for table_index in 0..drafts.len() {
        let mut keys = std::mem::take(&mut drafts[table_index].foreign_keys);
        for key in &mut keys {
            let Some(parent_index) = drafts.iter().position(|draft| draft.name == key.parent_table) else {
                continue;
            };
            key.parent_columns = ensure_columns(&mut drafts[parent_index], &key.parent_columns);
            for (name, parent_name) in key.columns.iter().zip(&key.parent_columns) {
                let child = (table_index, ensure_column(&mut drafts[table_index], name));
                column_pairs
                    .push([child, (parent_index, ensure_column(&mut drafts[parent_index], parent_name))]);
            }
        }
        drafts[table_index].foreign_keys = keys;
    }
    // Each pass that changes a type removes an untyped column.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for pair in &column_pairs {
            let types = pair.map(|(table_index, index)| drafts[table_index].columns[index].get_data_type());
            let ((table_index, index), data_type) = match types {
                [DataType::Any, DataType::Any] => continue,
                [DataType::Any, data_type] => (pair[0], data_type),
                [data_type, DataType::Any] => (pair[1], data_type),
                _ => continue,
            };
            drafts[table_index].columns[index].set_data_type(&data_type);
            has_changed = true;
        }
    }
}
