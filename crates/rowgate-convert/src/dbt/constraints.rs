//! Imports the `constraints` of a dbt model or column.

use serde_json::Value as Json;

use super::{ensure_column, ensure_columns, parse_relation};
use crate::dataset::{ImportedForeignKey, TableDraft, Tolerance, to_string_list};
use crate::text::iter_items;
use rowgate_core::finding::quote_value;

pub fn import_constraints(draft: &mut TableDraft, element: &Json, path: &str, column_index: Option<usize>) {
    for (index, constraint) in iter_items(&element["constraints"]).enumerate() {
        let path = format!("{path}.constraints[{index}]");
        let columns = match column_index {
            Some(index) => vec![draft.columns[index].get_name().to_owned()],
            None => ensure_columns(draft, &to_string_list(&constraint["columns"])),
        };
        let (name, expression) =
            (constraint["name"].as_str(), constraint["expression"].as_str().unwrap_or_default());
        match constraint["type"].as_str().unwrap_or_default() {
            "check" => draft.add_row_test(&path, name.unwrap_or("check"), expression, &Tolerance::None),
            "not_null" | "unique" | "primary_key" | "foreign_key" if columns.is_empty() => {
                draft.diagnostics.add_loss(path, "the constraint needs `columns`");
            }
            "not_null" => {
                for name in columns {
                    let index = ensure_column(draft, &name);
                    draft.columns[index].set_option("required", true);
                }
            }
            "unique" => draft.add_unique_test(&path, columns, None, &Tolerance::None),
            "primary_key" => draft.primary_key.extend(columns),
            "foreign_key" => {
                let (parent_table, parent_columns) = match constraint["to"].as_str() {
                    Some(relation) => (
                        parse_relation(relation).unwrap_or(relation.to_owned()),
                        to_string_list(&constraint["to_columns"]),
                    ),
                    None => parse_reference(expression),
                };
                let name = name.map(str::to_owned);
                let key = ImportedForeignKey {
                    path,
                    name,
                    columns,
                    parent_table,
                    parent_columns,
                    ..ImportedForeignKey::default()
                };
                draft.foreign_keys.push(key);
            }
            other => draft
                .diagnostics
                .add_loss(path, format!("the constraint type {} is not supported", quote_value(other))),
        }
    }
}

/// Parses the older form of a foreign key's target, `schema.table (column, …)`.
fn parse_reference(expression: &str) -> (String, Vec<String>) {
    let (table, columns) =
        expression.trim().trim_end_matches(')').rsplit_once('(').unwrap_or((expression, ""));
    let table =
        parse_relation(table).unwrap_or_else(|| table.rsplit('.').next().unwrap_or(table).trim().to_owned());
    (table, columns.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}
