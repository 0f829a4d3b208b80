//! Uniqueness constraints: the schema's `primary_key` and `unique`, and each column's `unique`.

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::Schema;
use super::mapping_reader::{MappingReader, describe_value, scalar_to_text};
use crate::finding::quote_value;
use crate::types::KeyCollation;

/// A set of columns whose combined values must be unique among accepted rows.
#[derive(Clone, Debug)]
pub struct Key {
    /// Indices for [`Schema::get_column`].
    pub columns: Vec<usize>,
    /// The top-level column that contains each of `columns`.
    pub parent_columns: Vec<usize>,
    /// The columns' names, joined by ", ".
    pub label: String,
    /// Whether the key comes from a column's `unique`, and therefore uses that column's `severity` and
    /// `message`.
    pub is_column_setting: bool,
    /// In a link key, the differences that are ignored in each of `columns`. Empty in a unique key.
    pub link_collations: Vec<KeyCollation>,
}

impl Schema {
    pub(super) fn build_key(&self, columns: Vec<usize>, is_column_setting: bool) -> Key {
        let names: Vec<&str> = columns.iter().map(|&index| &*self.get_column(index).name).collect();
        let parent_columns = columns.iter().map(|&index| self.get_parent_index(index)).collect();
        Key {
            label: names.join(", "),
            columns,
            parent_columns,
            is_column_setting,
            link_collations: Vec::new(),
        }
    }

    pub(super) fn read_keys(&mut self, reader: &mut MappingReader<'_>) {
        let names = DeclaredColumns::new(self);
        let primary_key =
            reader.get("primary_key").and_then(|value| names.resolve_key(reader, "primary_key", value));
        let mut declared = Vec::from_iter(primary_key.clone());
        match reader.get("unique") {
            None => {}
            Some(Json::Array(items)) if items.iter().all(Json::is_array) => {
                for (index, item) in items.iter().enumerate() {
                    declared.extend(names.resolve_key(reader, &format!("unique[{index}]"), item));
                }
            }
            // A flat list could mean one key or several.
            Some(_) => reader.add_error(
                "unique",
                "expected a list of lists of column names: [[a, b]] is one key, and [[a], [b]] is two",
            ),
        }
        let operand_count = self.columns.len() + self.projections.len();
        let unique_columns =
            Vec::from_iter((0..operand_count).filter(|&index| self.get_column(index).unique));
        let all_keys = declared
            .into_iter()
            .map(|key| (key, false))
            .chain(unique_columns.into_iter().map(|index| (vec![index], true)));
        let mut seen = HashSet::default();
        for (columns, is_column_setting) in all_keys {
            let mut sorted = columns.clone();
            sorted.sort_unstable();
            if seen.insert(sorted) {
                self.keys.push(self.build_key(columns, is_column_setting));
            }
        }
        self.primary_key = primary_key.unwrap_or_default();
        for &index in &self.primary_key {
            let projection = index.checked_sub(self.columns.len()).map(|index| &self.projections[index]);
            let mut column =
                &mut self.columns[projection.map_or(index, |projection| projection.parent_index)];
            // A field of the key has a value only if each struct around it has one.
            for &field_index in projection.map_or(&[][..], |projection| &projection.field_indexes) {
                (column.required, column.in_primary_key) = (true, true);
                column = &mut column.members_mut()[field_index];
            }
            (column.required, column.in_primary_key) = (true, true);
        }
    }
}

/// Maps each declared column name to its index, or to `None` if that column failed to compile.
pub(super) struct DeclaredColumns(HashMap<String, Option<usize>>);

impl DeclaredColumns {
    pub fn new(schema: &Schema) -> Self {
        let items = schema.document.get("columns").and_then(Json::as_array).into_iter().flatten();
        let declared = items.filter_map(|item| Some((scalar_to_text(item.get("name")?)?, None)));
        let compiled =
            schema.columns.iter().enumerate().map(|(index, column)| (column.name.clone(), Some(index)));
        let fields = schema.projections.iter().zip(schema.columns.len()..);
        let fields = fields.map(|(projection, index)| (projection.column.name.clone(), Some(index)));
        Self(fields.chain(declared).chain(compiled).collect())
    }

    pub fn resolve_key(&self, reader: &mut MappingReader<'_>, key: &str, value: &Json) -> Option<Vec<usize>> {
        let Some(items) = value.as_array().filter(|items| !items.is_empty()) else {
            let actual = if value.is_array() { "an empty list".to_owned() } else { describe_value(value) };
            reader.add_error(key, format!("expected a list of one or more column names, got {actual}"));
            return None;
        };
        let mut columns = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let message = match scalar_to_text(item).map(|name| (self.0.get(&name), name)) {
                None => format!("expected a column name, got {}", describe_value(item)),
                Some((None, name)) => {
                    let mut known_names: Vec<&str> = self.0.keys().map(String::as_str).collect();
                    known_names.sort_unstable();
                    reader.format_unknown_name("column", &name, &known_names)
                }
                Some((Some(Some(column)), name)) if columns.contains(column) => {
                    format!("{} appears twice in this key", quote_value(&name))
                }
                Some((Some(column), _)) => {
                    columns.extend(*column);
                    continue;
                }
            };
            reader.add_error(&format!("{key}[{index}]"), message);
            return None;
        }
        Some(columns)
    }
}
