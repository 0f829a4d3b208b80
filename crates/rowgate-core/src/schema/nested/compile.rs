//! Compiles a list of columns, and recursively their `fields`, `items` and `values`.

use std::sync::Arc;

use serde_json::Value as Json;

use super::validate::find_default_errors;
use crate::cell::Cell;
use crate::finding::{push_pointer_segment, quote_value};
use crate::schema::column::{Column, ColumnPath, Nested, read_null_values};
use crate::schema::mapping_reader::{MappingReader, UniqueNames, describe_value};
use crate::schema::names::ColumnNameIndex;
use crate::schema::{ExtraColumns, MAX_COLUMNS};
use crate::types::{ColumnType, DataType, PatternCompiler};

/// The maximum number of `struct`, `list` and `map` types inside one another.
pub const MAX_NESTING_DEPTH: usize = 24;
/// A JSON row has no more levels than this.
const MAX_PATH_KEYS: usize = 128;

/// Compiles the `columns` of the schema document in `reader`.
pub fn read_columns(
    reader: &mut MappingReader<'_>,
    extra_columns: Option<ExtraColumns>,
    patterns: &mut PatternCompiler,
) -> Vec<Column> {
    let null_values = read_null_values(reader).unwrap_or_else(|| [String::new()].into());
    let mut compiler = ColumnCompiler { null_values, extra_columns, patterns, next_id: 0, field_count: 0 };
    compiler.read_named_columns(reader, "columns", None)
}

struct ColumnCompiler<'a> {
    null_values: Arc<[String]>,
    extra_columns: Option<ExtraColumns>,
    patterns: &'a mut PatternCompiler,
    next_id: usize,
    /// The number of columns below the top level.
    field_count: usize,
}

/// The nested column whose members are being compiled.
#[derive(Clone, Copy)]
struct Parent<'a> {
    column: &'a Column,
    /// 1 for a top-level column.
    depth: usize,
    /// Whether its members can occur several times in a row.
    is_repeated: bool,
}

impl ColumnCompiler<'_> {
    /// Compiles the list under `key`, which is `columns` or `fields`.
    fn read_named_columns(
        &mut self,
        reader: &mut MappingReader<'_>,
        key: &'static str,
        parent: Option<Parent<'_>>,
    ) -> Vec<Column> {
        let items = match reader.get(key) {
            Some(Json::Array(items)) if (1..=MAX_COLUMNS).contains(&items.len()) => items,
            other => {
                let message = match other {
                    Some(Json::Array(items)) => {
                        format!("expected 1 to {MAX_COLUMNS} {key}, got {}", items.len())
                    }
                    Some(other) => format!("expected a list of {key}, got {}", describe_value(other)),
                    None => format!("missing required key `{key}`"),
                };
                reader.add_error(key, message);
                return Vec::new();
            }
        };
        let mut unique_names = UniqueNames::new(key);
        let mut columns = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let Some(mut reader) = reader.open_child(&format!("{key}[{index}]"), item) else { continue };
            let name = reader.read_required_string("name");
            let aliases = reader.read_string_list("aliases").unwrap_or_default();
            let names = name.iter().map(|name| ("name", name));
            for (key, name) in names.chain(aliases.iter().map(|name| ("aliases", name))) {
                if let Err(message) = unique_names.insert_name(name, index) {
                    reader.add_error(key, message);
                }
            }
            columns.extend(self.read_column(reader, name.unwrap_or_default(), aliases, parent));
        }
        columns
    }

    /// Compiles the mapping under `key`, which is `items` or `values`. Its type defaults to `string`.
    fn read_unnamed_column(
        &mut self,
        reader: &mut MappingReader<'_>,
        key: &str,
        parent: Parent<'_>,
    ) -> Option<Column> {
        let mut mapping = reader.get(key).cloned().unwrap_or_else(|| Json::Object(Default::default()));
        if let Json::Object(mapping) = &mut mapping {
            mapping.entry("type").or_insert_with(|| "string".into());
        }
        let mut reader = reader.open_child(key, &mapping)?;
        for name_key in ["name", "aliases"].into_iter().filter(|&name_key| mapping.get(name_key).is_some()) {
            reader.add_error(name_key, format!("`{name_key}` does not apply to `{key}`, which have no name"));
        }
        self.read_column(reader, String::new(), Vec::new(), Some(parent))
    }

    fn read_column(
        &mut self,
        mut reader: MappingReader<'_>,
        name: String,
        aliases: Vec<String>,
        parent: Option<Parent<'_>>,
    ) -> Option<Column> {
        self.field_count += usize::from(parent.is_some());
        if self.field_count > MAX_COLUMNS && parent.is_some() {
            if self.field_count == MAX_COLUMNS + 1 {
                reader.add_error("type", format!("a schema can have at most {MAX_COLUMNS} nested fields"));
            }
            return None;
        }
        for key in ["width", "start"] {
            if parent.is_some() && reader.get(key).is_some() {
                reader.add_error(key, format!("`{key}` applies only to a top-level column"));
            }
        }
        let is_item = parent.is_some_and(|parent| parent.column.data_type.get_item_type().is_some());
        let null_values = if is_item { Arc::default() } else { Arc::clone(&self.null_values) };
        let mut column = Column::from_mapping(reader.reborrow(), name, aliases, &null_values, self.patterns)?;
        (column.id, column.is_item) = (self.next_id, is_item);
        self.next_id += 1;
        match parent {
            Some(parent) => self.inherit_settings(&mut reader, &mut column, parent),
            None => read_path(&mut reader, &mut column),
        }
        if column.data_type.is_nested() {
            let is_struct = matches!(column.data_type, DataType::Struct(_));
            let as_parent = Parent {
                column: &column,
                depth: parent.map_or(1, |parent| parent.depth + 1),
                is_repeated: !is_struct || parent.is_some_and(|parent| parent.is_repeated),
            };
            let nested = self.read_members(&mut reader, as_parent)?;
            column.sensitive |= nested.names.has_sensitive_column;
            column.cost_per_byte =
                nested.members.iter().map(|member| member.cost_per_byte).fold(1, usize::max);
            column.nested = Some(Arc::new(nested));
            let default = column.default.as_ref().map(|(kind, text)| Cell { kind: *kind, text });
            for message in default.map(|default| find_default_errors(&column, default)).unwrap_or_default() {
                reader
                    .add_error("default", format!("`default` is not a valid value of the column: {message}"));
            }
        }
        Some(column)
    }

    /// Returns `None` if a member is invalid.
    fn read_members(&mut self, reader: &mut MappingReader<'_>, parent: Parent<'_>) -> Option<Nested> {
        if parent.depth > MAX_NESTING_DEPTH {
            reader.add_error("type", format!("expected at most {MAX_NESTING_DEPTH} levels of nested types"));
            return None;
        }
        let extra_fields = reader.read_choice("extra_fields", ExtraColumns::CHOICES).or(self.extra_columns);
        let (members, declared_count) = match &parent.column.data_type {
            DataType::Struct(fields) => {
                (self.read_named_columns(reader, "fields", Some(parent)), fields.len())
            }
            DataType::Map(_) => (Vec::from_iter(self.read_unnamed_column(reader, "values", parent)), 1),
            _ => (Vec::from_iter(self.read_unnamed_column(reader, "items", parent)), 1),
        };
        let names = Arc::new(ColumnNameIndex::new(&members, extra_fields));
        (!members.is_empty() && members.len() == declared_count).then_some(Nested { members, names })
    }

    fn inherit_settings(&mut self, reader: &mut MappingReader<'_>, column: &mut Column, parent: Parent<'_>) {
        let Parent { column: parent, is_repeated, .. } = parent;
        column.pointer.clone_from(&parent.pointer);
        let is_field = matches!(parent.data_type, DataType::Struct(_));
        push_pointer_segment(&mut column.pointer, if is_field { &column.name } else { "*" });
        column.sensitive |= parent.sensitive;
        column.is_warning_only |= parent.is_warning_only && reader.get("severity").is_none();
        column.message = column.message.take().or_else(|| parent.message.clone());
        // A temporal type needs the zone abbreviations that the default of its parent contains.
        if let Some(default) = parent.options.get("default").filter(|_| column.data_type.is_temporal()) {
            let mut options = reader.map.clone();
            options.entry("default").or_insert_with(|| default.clone());
            if let Ok(value_type) = ColumnType::from_options_with(&column.data_type, &options, self.patterns)
            {
                column.value_type = value_type;
            }
        }
        if column.unique && is_repeated {
            reader.add_error("unique", "`unique` compares rows, so it does not apply inside a list or a map");
        }
        if reader.get("path").is_some() {
            reader.add_error("path", "`path` applies only to a top-level column");
        }
    }
}

/// Sets the `path` and the `pointer` of a top-level column.
fn read_path(reader: &mut MappingReader<'_>, column: &mut Column) {
    if let Some(pointer) = reader.read_string("path") {
        match parse_pointer(&pointer) {
            Some(keys) if keys.iter().any(|key| key == "*") => reader.add_error(
                "path",
                "`path` selects one value, so it cannot contain `*`; use a `list` column, or `records_path`",
            ),
            Some(keys) if keys.len() > MAX_PATH_KEYS => {
                reader
                    .add_error("path", format!("expected at most {MAX_PATH_KEYS} keys, got {}", keys.len()));
            }
            Some(keys) => {
                keys.iter().for_each(|key| push_pointer_segment(&mut column.pointer, key));
                column.path = Some(ColumnPath { keys, is_explicit: true });
            }
            None => reader.add_error(
                "path",
                format!("expected a JSON Pointer such as /address/zip, got {}", quote_value(&pointer)),
            ),
        }
        return;
    }
    if (2..=MAX_PATH_KEYS).contains(&column.name.split('.').count())
        && !column.name.split('.').any(|key| key.trim().is_empty())
    {
        let keys = column.name.split('.').map(str::to_owned).collect();
        column.path = Some(ColumnPath { keys, is_explicit: false });
    }
    if column.data_type.is_nested() {
        push_pointer_segment(&mut column.pointer, &column.name);
    }
}

/// Returns the unescaped keys of a non-empty JSON Pointer (RFC 6901).
fn parse_pointer(pointer: &str) -> Option<Vec<String>> {
    let has_valid_escapes = pointer.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    let keys = pointer.strip_prefix('/').filter(|_| has_valid_escapes)?.split('/');
    Some(keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect())
}
