//! A schema column: its type and the settings that all types share.

use std::sync::Arc;

use serde_json::Value as Json;

use super::ExtraColumns;
use super::gates::FailureLimit;
use super::mapping_reader::MappingReader;
use super::names::ColumnNameIndex;
use super::reference_set::ReferenceSet;
use super::type_names::format_unknown_type;
use crate::cell::{Cell, CellKind};
use crate::finding::{ViolationKind, quote_value};
use crate::json_schema::JsonSchema;
use crate::types::{ColumnType, DataType, PatternCompiler, has_ascii_graphic_ends};

pub(super) const KEYS: &[&str] = &[
    "name",
    "type",
    "description",
    "required",
    "default",
    "absent_is_null",
    "nullable",
    "aliases",
    "path",
    "enum",
    "null_values",
    "trim",
    "width",
    "start",
    "sensitive",
    "severity",
    "message",
    "max_failed",
    "max_failed_percent",
    "unique",
    "nulls_collide",
    "references",
    "json_schema",
    "meta",
];

/// The members of a `struct`, `list` or `map` column.
#[derive(Clone, Debug)]
pub struct Nested {
    /// The fields of a struct, or the one column of a list's items or a map's values.
    pub members: Vec<Column>,
    /// Matches the keys of a struct to `members`. Its `extra_columns` is the struct's `extra_fields`.
    pub names: Arc<ColumnNameIndex>,
}

impl Nested {
    /// Whether accepted rows keep the keys of a struct that match no field.
    pub fn keeps_extra_fields(&self) -> bool {
        self.names.extra_columns == Some(ExtraColumns::Keep)
    }
}

/// The location of a top-level column's value inside a nested value of the row.
#[derive(Clone, Debug)]
pub struct ColumnPath {
    /// The unescaped keys or array indexes. The first is a key of the row.
    pub keys: Vec<String>,
    /// True for `path`, and false for a name with dots.
    pub is_explicit: bool,
}

impl ColumnNameIndex {
    pub(super) fn new(columns: &[Column], extra_columns: Option<ExtraColumns>) -> Self {
        let names = columns.iter().map(|column| (&*column.name, &*column.aliases));
        Self::from_names(names, extra_columns, columns.iter().any(|column| column.sensitive))
    }
}

/// A compiled column, or a member of a nested column.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub aliases: Vec<String>,
    pub required: bool,
    pub sensitive: bool,
    /// The name of the reference list that must contain every value.
    pub references: Option<String>,
    pub data_type: DataType,
    /// `data_type` compiled with its options.
    pub value_type: ColumnType,
    /// The column's mapping in the schema document.
    pub options: Arc<serde_json::Map<String, Json>>,
    /// The trimmed default value, which was validated at compile time.
    pub default: Option<(CellKind, String)>,
    /// The values of the list in `references`, after it is loaded.
    pub reference_set: Option<Arc<ReferenceSet>>,
    pub unique: bool,
    /// If false, `default` replaces only an absent value and `required` rejects only a null.
    pub absent_is_null: bool,
    /// Whether a JSON null is valid, if that is set apart from `required`.
    pub nullable: Option<bool>,
    /// Whether a missing key is a violation although a null is not. `required` is then false.
    pub requires_key: bool,
    pub json_schema: Option<Arc<JsonSchema>>,
    /// Whether two nulls are equal in a key.
    pub nulls_collide: bool,
    /// `nulls_collide: partial`: a key that is null in all of its columns never collides.
    pub skips_all_null_keys: bool,
    pub in_primary_key: bool,
    /// Sorted, and shared by the columns that inherit the schema's.
    pub null_values: Arc<[String]>,
    /// Whether an empty cell is null even if JSON's `""` is not.
    pub(super) empty_cell_is_null: bool,
    pub trim: bool,
    /// Whether a constraint violation is a warning (`severity: warning`).
    pub is_warning_only: bool,
    pub message: Option<String>,
    pub(super) failure_limits: Vec<FailureLimit>,
    /// [`ColumnType::get_cost_per_byte`] of `value_type`, or the maximum over the members.
    pub cost_per_byte: usize,
    /// The index in a depth-first traversal of the schema's columns and their members.
    pub id: usize,
    /// Set if the type is `struct`, `list` or `map`. `sensitive` is then true if any member is sensitive.
    pub nested: Option<Arc<Nested>>,
    /// Whether this is the `items` of a list.
    pub is_item: bool,
    /// The JSON Pointer of the values in a row, with `*` for a list index or a map key. Empty for a
    /// top-level scalar without `path`.
    pub pointer: String,
    pub path: Option<ColumnPath>,
}

impl Column {
    /// Returns whether an absent column or JSON key is a violation.
    #[inline]
    pub fn must_be_present(&self) -> bool {
        self.required && self.default.is_none() && (self.absent_is_null || self.in_primary_key)
    }

    /// Returns whether the column may be absent but not null, as one that the database fills.
    pub fn is_filled_on_load(&self) -> bool {
        self.required && self.default.is_none() && !self.must_be_present()
    }

    /// Returns whether an explicit null is a violation.
    #[inline]
    pub fn rejects_null(&self) -> bool {
        self.required && (self.default.is_none() || !self.absent_is_null)
    }

    /// Returns whether this is the `items` of a list, and has no setting that says how to treat a null.
    /// A JSON null is then `wrong_type`.
    pub fn rejects_null_item(&self) -> bool {
        self.is_item
            && !["required", "nullable", "default", "null_values"]
                .iter()
                .any(|&key| self.options.contains_key(key))
    }

    /// Makes the keys of this column's fields match exactly, and a dot in its name an ordinary character.
    pub(super) fn require_exact_keys(&mut self) {
        self.path.take_if(|path| !path.is_explicit);
        if let Some(nested) = self.nested.as_mut().map(Arc::make_mut) {
            let names = ColumnNameIndex::new(&nested.members, nested.names.extra_columns);
            nested.names = Arc::new(names.with_exact_keys(true));
        }
    }

    /// Returns whether `required` also covers an absent column, which is otherwise null in accepted rows.
    pub fn is_always_required(&self) -> bool {
        self.must_be_present() || (self.required && self.default.is_some())
    }

    /// Returns whether a cell of `kind` without a value is a violation.
    #[inline]
    pub fn requires_value(&self, kind: CellKind) -> bool {
        if kind == CellKind::Absent { self.must_be_present() } else { self.rejects_null() }
    }

    /// Trims `cell` if `trim` is set. Returns `None` if it is null.
    #[inline(always)]
    pub fn normalize_cell<'a>(&self, cell: Cell<'a>) -> Option<Cell<'a>> {
        let text = if self.trim && !has_ascii_graphic_ends(cell.text) { cell.text.trim() } else { cell.text };
        let is_null = cell.kind.is_missing()
            || self.is_null_value(text)
            || (text.is_empty() && self.empty_cell_is_null && cell.kind == CellKind::Text)
            || (text.len() < cell.text.len() && self.is_null_value(cell.text));
        (!is_null).then_some(Cell { kind: cell.kind, text })
    }

    /// Returns whether `text` is in `null_values`.
    #[inline]
    pub fn is_null_value(&self, text: &str) -> bool {
        match &*self.null_values {
            // Comparing two empty strings calls `memcmp` on dangling pointers, which is slow.
            markers if text.is_empty() => markers.first().is_some_and(String::is_empty),
            [marker] => marker == text,
            markers => markers.binary_search_by(|marker| marker.as_str().cmp(text)).is_ok(),
        }
    }

    pub(super) fn from_mapping(
        mut reader: MappingReader<'_>,
        name: String,
        aliases: Vec<String>,
        inherited_null_values: &Arc<[String]>,
        patterns: &mut PatternCompiler,
    ) -> Option<Column> {
        // All keys are read before an invalid type causes a return, so that every error is reported.
        let value_type = read_type(&mut reader, patterns);
        reader.read_string("description");
        reader.open_section("meta");
        let required = reader.read_bool("required").unwrap_or(false);
        let nullable = reader.read_bool("nullable");
        let json_schema = read_json_schema(&mut reader, patterns);
        let sensitive = reader.read_bool("sensitive").unwrap_or(false);
        let null_values = read_null_values(&mut reader).unwrap_or_else(|| Arc::clone(inherited_null_values));
        let trim = reader.read_bool("trim");
        let is_warning_only =
            reader.read_choice("severity", &[("error", false), ("warning", true)]).unwrap_or(false);
        let message = reader.read_string("message");
        let failure_limits = FailureLimit::read_limits(&mut reader);
        let unique = reader.read_bool("unique").unwrap_or(false);
        let absent_is_null = reader.read_bool("absent_is_null").unwrap_or(true);
        let skips_all_null_keys = reader.get("nulls_collide").is_some_and(|setting| setting == "partial");
        let nulls_collide = skips_all_null_keys
            || reader.read_with("nulls_collide", "true, false or partial", Json::as_bool).unwrap_or(false);
        let references = reader.read_string("references");
        // The registry finds the schemas that use a list by this key's string value, so a number or a boolean
        // is not accepted as a name.
        if reader.get("references").is_some_and(|name| name.is_number() || name.is_boolean()) {
            reader.add_error("references", "expected a list name as a string; put it in quotes");
        }
        let default = reader.get("default").filter(|default| !default.is_null());

        let value_type = value_type?;
        if trim == Some(false) && !value_type.preserves_whitespace() {
            reader.add_error(
                "trim",
                "`trim: false` applies only to the types `string` and `any`; other types always trim whitespace",
            );
        }
        let mut column = Column {
            name,
            aliases,
            required: required && nullable != Some(true),
            requires_key: required && nullable == Some(true) && default.is_none(),
            nullable,
            json_schema,
            sensitive,
            trim: trim.unwrap_or(!value_type.preserves_whitespace()),
            cost_per_byte: value_type.get_cost_per_byte(),
            data_type: value_type.data_type().clone(),
            value_type,
            references,
            options: Arc::new(reader.map.clone()),
            default: None,
            reference_set: None,
            unique,
            absent_is_null,
            nulls_collide,
            skips_all_null_keys,
            in_primary_key: false,
            null_values,
            empty_cell_is_null: false,
            is_warning_only,
            message,
            failure_limits,
            id: 0,
            nested: None,
            is_item: false,
            pointer: String::new(),
            path: None,
        };
        for message in default.map(|default| column.set_default(default)).unwrap_or_default() {
            reader.add_error("default", format!("`default` is not a valid value of the column: {message}"));
        }
        Some(column)
    }

    /// Stores `default` and returns its validation errors.
    fn set_default(&mut self, default: &Json) -> Vec<String> {
        let (kind, text) = match default {
            Json::String(text) => (CellKind::JsonString, text.clone()),
            Json::Number(_) => (CellKind::Number, default.to_string()),
            Json::Bool(_) => (CellKind::Bool, default.to_string()),
            _ => (CellKind::JsonContainer, default.to_string()),
        };
        if text.contains('\0') {
            return vec!["it contains a NUL character".to_owned()];
        }
        let cell = Cell { kind, text: &text };
        // A default that never replaces a null may be a string that `null_values` lists.
        let is_verbatim = !self.absent_is_null && self.data_type == DataType::String;
        let Some(cell) = self.normalize_cell(cell).or(is_verbatim.then_some(cell)) else {
            return vec![format!(
                "{} is read as null; change `default` or `null_values`",
                quote_value(&text)
            )];
        };
        // The stored form is validated, so that a default such as `1e12` is checked by its expanded digits.
        self.store_default(cell);
        let mut violations = Vec::new();
        if let Some((kind, text)) = &self.default {
            self.value_type.validate_cell(Cell { kind: *kind, text }, &mut violations);
        }
        violations
            .into_iter()
            .filter(|(violation_kind, _)| *violation_kind != ViolationKind::Warning)
            .map(|(_, violation)| violation.message)
            .collect()
    }
}

pub(super) fn read_json_schema(
    reader: &mut MappingReader<'_>,
    patterns: &mut PatternCompiler,
) -> Option<Arc<JsonSchema>> {
    let compiled = JsonSchema::compile(reader.get("json_schema")?, patterns);
    compiled.map(Arc::new).map_err(|message| reader.add_error("json_schema", message)).ok()
}

pub(super) fn read_null_values(reader: &mut MappingReader<'_>) -> Option<Arc<[String]>> {
    let mut markers = reader.read_string_list("null_values")?;
    markers.sort_unstable();
    markers.dedup();
    Some(markers.into())
}

/// Compiles the type, and rejects the keys that are neither its options nor common column keys.
fn read_type(reader: &mut MappingReader<'_>, patterns: &mut PatternCompiler) -> Option<ColumnType> {
    let iter_all_options = || DataType::iter_all().flat_map(|data_type| data_type.get_option_names());
    let type_name = reader.read_required_string("type");
    let Some((type_name, data_type)) =
        type_name.as_deref().and_then(|name| Some((name, DataType::from_name(name)?)))
    else {
        if let Some(type_name) = type_name {
            reader.add_error("type", format_unknown_type(&type_name));
        }
        let mut known_keys = Vec::from_iter(KEYS.iter().chain(iter_all_options()).copied());
        known_keys.sort_unstable();
        known_keys.dedup();
        reader.reject_unknown_keys(&known_keys);
        return None;
    };
    let options = data_type.get_option_names();
    let known_keys = [KEYS, options].concat();
    for key in reader.map.keys().filter(|key| !known_keys.contains(&key.as_str())) {
        let message = if iter_all_options().any(|option| option == key) {
            let option_list = if options.is_empty() { "no options".to_owned() } else { options.join(", ") };
            format!("`{key}` does not apply to type `{type_name}`, which takes {option_list}")
        } else {
            reader.format_unknown_name("key", key, &known_keys)
        };
        reader.add_error(key, message);
    }
    ColumnType::from_options_with(&data_type, reader.map, patterns)
        .map_err(|errors| errors.into_iter().for_each(|(key, message)| reader.add_error(&key, message)))
        .ok()
}
