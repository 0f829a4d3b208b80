//! Compares columns: additions, removals, order, and the settings that all types share.

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::{
    BATCH_EFFECT, Breaking, Compatibility, Compatible, Diff, NO_EFFECT, SchemaVersion, UNKNOWN_EFFECT,
    classify_extras_change, describe_change, iter_changed_keys, options,
};
use crate::finding::quote_value;
use crate::schema::{Column, ExtraColumns, Schema, normalize_name};
use crate::types::DataType;

/// The keys whose values are compared as columns.
const MEMBER_KEYS: [&str; 3] = ["fields", "items", "values"];
const NAME_IN_USE: &str =
    "an input column with that name, which belonged to another column or to a reject file, may now match it";
const NEW_NAME_NOTE: &str = "if input already has a column with an added name or alias, that column was \
    ignored and is now validated; to see the effect, run the diff with rows";

pub(super) fn compare_columns(old: SchemaVersion<'_>, new: SchemaVersion<'_>, diff: &mut Diff) {
    let scope = Scope {
        path: "columns".to_owned(),
        is_positional: [old, new].iter().any(|version| version.schema.csv.header == Some(false)),
        is_fixed_width: new.schema.csv.fixed_width.is_some(),
        is_compared: false,
        compared_ids: &collect_compared_ids(new.schema),
        rejected_extras: old.schema.extra_columns == Some(ExtraColumns::Reject),
    };
    compare_column_lists(&old.schema.columns, &new.schema.columns, &scope, diff);
    compare_positions(old.schema, new.schema, diff);
}

/// The columns of a schema, or the fields of a struct.
struct Scope<'a> {
    /// The path of the list in the new document.
    path: String,
    is_positional: bool,
    is_fixed_width: bool,
    /// Whether a key, a rule or a reference list reads a value that contains these fields.
    is_compared: bool,
    /// The `id` of each column or field that a key or a rule of the new schema reads.
    compared_ids: &'a HashSet<usize>,
    /// Whether the old version rejected other names.
    rejected_extras: bool,
}

/// Returns the quoted name of a column, or the pointer of a member.
fn format_column_label(column: &Column, is_member: bool) -> String {
    quote_value(if is_member { &column.pointer } else { &column.name })
}

fn compare_column_lists(old: &[Column], new: &[Column], scope: &Scope<'_>, diff: &mut Diff) {
    let (old_indices, new_indices) = (index_columns_by_name(old), index_columns_by_name(new));
    let (names, is_positional) = (KnownNames::new(old), scope.is_positional);
    let format_label = |column| format_column_label(column, scope.path != "columns");
    let is_removed = |column: &Column| !new_indices.contains_key(&*column.name);
    let (mut retained_indices, mut renamed) = (Vec::new(), HashSet::default());
    for (index, column) in new.iter().enumerate() {
        let (path, name) = (format!("{}[{index}]", scope.path), format_label(column));
        if let Some(&old_index) = old_indices.get(&*column.name) {
            retained_indices.push(old_index);
            let is_compared = scope.is_compared || scope.compared_ids.contains(&column.id);
            let pair = ColumnPair { old: &old[old_index], new: column, is_compared, names: &names };
            pair.add_changes(&path, &name, scope.compared_ids, diff);
        } else if let Some(old_column) = old.get(index).filter(|old_column| {
            is_removed(old_column)
                && (old_column.options.get("type") == column.options.get("type")
                    || column.aliases.contains(&old_column.name))
        }) {
            renamed.insert(index);
            let description = format!("{} is renamed to {name}", format_label(old_column));
            diff.add_change(
                format!("{path}.name"),
                &description,
                Breaking("the output no longer matches the target table"),
            );
        } else {
            let compatibility = if column.must_be_present() {
                Breaking("rows without it are rejected")
            } else if scope.is_fixed_width {
                Breaking("text of a fixed-width record that was ignored is now validated")
            } else if is_positional {
                Breaking("rows of input without a header have too few cells")
            } else if column.default.is_some() && column.references.is_some() {
                Breaking("rows without it are rejected unless the reference list contains its default")
            } else if column.aliases.iter().chain([&column.name]).all(|name| names.is_available(name, column))
            {
                Compatible("rows without it are still accepted")
            } else {
                Breaking(NAME_IN_USE)
            };
            diff.add_change(path, &format!("{name} is added"), compatibility);
        }
    }
    for (index, column) in old.iter().enumerate() {
        if is_removed(column) && !renamed.contains(&index) {
            let description = format!("{} is removed", format_label(column));
            diff.add_change(
                format!("{}[{index}]", scope.path),
                &description,
                Breaking("the output no longer contains it"),
            );
        }
    }
    let mut new_names = new.iter().flat_map(|column| column.aliases.iter().chain([&column.name]));
    if !scope.rejected_extras
        && !diff.notes.iter().any(|note| note == NEW_NAME_NOTE)
        && new_names.any(|name| !names.columns_by_name.contains_key(&normalize_name(name)))
    {
        diff.notes.push(NEW_NAME_NOTE.to_owned());
    }
    if !retained_indices.is_sorted() {
        let compatibility = Breaking("consumers that read them by position get different values");
        diff.add_change(
            scope.path.clone(),
            if scope.path == "columns" { "the columns change order" } else { "the fields change order" },
            compatibility,
        );
    }
}

/// Reports the first fixed-width column that moves although its own `start` is unchanged.
fn compare_positions(old: &Schema, new: &Schema, diff: &mut Diff) {
    let (Some(old_layout), Some(new_layout)) = (&old.csv.fixed_width, &new.csv.fixed_width) else { return };
    let old_indices = index_columns_by_name(&old.columns);
    for (index, column) in new.columns.iter().enumerate() {
        let Some(&old_index) = old_indices.get(&*column.name) else { continue };
        let (from, to) = (old_layout.fields[old_index].start + 1, new_layout.fields[index].start + 1);
        if from != to && old.columns[old_index].options.get("start") == column.options.get("start") {
            let description = format!("{} moves from position {from} to {to}", quote_value(&column.name));
            let compatibility = Breaking("it reads other characters of a fixed-width record");
            return diff.add_change(format!("columns[{index}]"), &description, compatibility);
        }
    }
}

fn index_columns_by_name(columns: &[Column]) -> HashMap<&str, usize> {
    columns.iter().enumerate().map(|(index, column)| (&*column.name, index)).collect()
}

/// Returns the `id` of each column or field that a key or a rule reads.
fn collect_compared_ids(schema: &Schema) -> HashSet<usize> {
    let keys = schema.keys.iter().flat_map(|key| &key.columns);
    keys.chain(schema.rules.iter().flat_map(|rule| &rule.condition.columns))
        .map(|&index| schema.get_column(index).id)
        .collect()
}

/// Returns whether a value is required, and whether it remains required under `severity: warning`.
fn get_requirement(column: &Column) -> (bool, bool) {
    (column.required, column.in_primary_key)
}

/// The column names and aliases of the old schema.
struct KnownNames {
    /// Maps each normalized name or alias to the names of the columns that have it.
    columns_by_name: HashMap<String, Vec<String>>,
}

impl KnownNames {
    fn new(columns: &[Column]) -> Self {
        let mut columns_by_name = HashMap::<_, Vec<_>>::default();
        for column in columns {
            for name in column.aliases.iter().chain([&column.name]) {
                columns_by_name.entry(normalize_name(name)).or_default().push(column.name.clone());
            }
        }
        Self { columns_by_name }
    }

    /// Returns whether `name` matched no column other than `column`, and is not a column of a reject file.
    fn is_available(&self, name: &str, column: &Column) -> bool {
        let name = normalize_name(name);
        let is_reserved = matches!(&*name, "errorcode" | "errormessage" | "errorline");
        !is_reserved
            && self
                .columns_by_name
                .get(&name)
                .into_iter()
                .flatten()
                .all(|column_name| *column_name == column.name)
    }
}

/// The old and the new version of one column.
struct ColumnPair<'a> {
    old: &'a Column,
    new: &'a Column,
    is_compared: bool,
    names: &'a KnownNames,
}

impl ColumnPair<'_> {
    /// Adds the changes to the column at `path`, whose label is `name`, and to its members.
    fn add_changes(&self, path: &str, name: &str, compared_ids: &HashSet<usize>, diff: &mut Diff) {
        let (old_column, column) = (self.old, self.new);
        let [old_options, new_options] =
            [old_column, column].map(|column| Json::Object((*column.options).clone()));
        let (old_options, new_options) = (&old_options, &new_options);
        let describe_change = |key: &str, old: &Json, new: &Json| match key {
            "default" | "enum" if old_column.sensitive || column.sensitive => format!("`{key}` changes"),
            _ => describe_change(key, old, new),
        };
        let mut keys: Vec<_> =
            iter_changed_keys(old_options, new_options).filter(|key| !MEMBER_KEYS.contains(key)).collect();
        for key in &keys {
            let compatibility = self
                .classify_change(key)
                .unwrap_or_else(|| options::classify_option_change(key, old_options, new_options));
            diff.add_change(
                format!("{path}.{key}"),
                &format!("in {name}, {}", describe_change(key, old_options, new_options)),
                compatibility,
            );
        }
        // The schema's `primary_key` and `null_values` affect a column without changing its keys.
        keys.retain(|key| matches!(*key, "required" | "null_values"));
        let implied = [
            (
                "required",
                get_requirement(old_column) != get_requirement(column),
                "membership of `primary_key` changes",
            ),
            (
                "null_values",
                old_column.null_values != column.null_values,
                "the inherited `null_values` change",
            ),
        ];
        for (key, differs, description) in implied {
            if let Some(compatibility) = self.classify_change(key).filter(|_| differs && !keys.contains(&key))
            {
                diff.add_change(format!("{path}.{key}"), &format!("in {name}, {description}"), compatibility);
            }
        }
        self.add_member_changes(path, compared_ids, diff);
    }

    /// A change of `type` is reported by itself, so the members of different types are not compared.
    fn add_member_changes(&self, path: &str, compared_ids: &HashSet<usize>, diff: &mut Diff) {
        let (Some(old), Some(new)) = (&self.old.nested, &self.new.nested) else { return };
        let is_compared = self.is_compared || self.new.references.is_some();
        match self.new.data_type {
            _ if self.old.data_type.name() != self.new.data_type.name() => {}
            DataType::Struct(_) => {
                let rejected_extras = old.names.extra_columns == Some(ExtraColumns::Reject);
                let path = format!("{path}.fields");
                let scope = Scope {
                    path,
                    is_positional: false,
                    is_fixed_width: false,
                    is_compared,
                    compared_ids,
                    rejected_extras,
                };
                compare_column_lists(&old.members, &new.members, &scope, diff);
            }
            _ => {
                let pair = ColumnPair { old: &old.members[0], new: &new.members[0], is_compared, ..*self };
                let path = format!("{path}.{}", self.new.format_member_key(0));
                pair.add_changes(&path, &format_column_label(pair.new, true), compared_ids, diff);
            }
        }
    }

    /// Classifies a change to `key`. Returns `None` if `key` is an option of the type.
    fn classify_change(&self, key: &str) -> Option<Compatibility> {
        let Self { old, new, .. } = *self;
        let is_compared = self.is_compared || new.references.is_some();
        Some(match key {
            "name" | "description" | "meta" | "message" | "sensitive" => Compatible(NO_EFFECT),
            "max_failed" | "max_failed_percent" => Compatible(BATCH_EFFECT),
            "key_ignores" | "nulls_collide" if !self.is_compared => Compatible(NO_EFFECT),
            "nulls_collide"
                if new.nulls_collide
                    && (!old.nulls_collide || (old.skips_all_null_keys && !new.skips_all_null_keys)) =>
            {
                Breaking("rows that repeat a null in a key are rejected")
            }
            "nulls_collide" => Compatible("no additional keys with nulls are duplicates"),
            "key_ignores"
                if new.value_type.get_key_collation().is_subset_of(old.value_type.get_key_collation()) =>
            {
                Compatible("previously distinct key values are still distinct")
            }
            "key_ignores" => Breaking("previously distinct key values may now be duplicates"),
            "extra_fields" => {
                let get_setting = |column: &Column| column.nested.as_ref()?.names.extra_columns;
                classify_extras_change(get_setting(old), get_setting(new))
            }
            "required" | "default" | "null_values" if new.rejects_null_item() && !old.rejects_null_item() => {
                Breaking("a null item is rejected")
            }
            "required" if old.rejects_null_item() => Compatible("a null item was already rejected"),
            "unique" => Compatible("its effect is listed with the affected key"),
            "required"
                if new.rejects_null()
                    && (!old.required
                        || (old.is_warning_only && new.in_primary_key && !old.in_primary_key)) =>
            {
                Breaking("rows without a value are rejected")
            }
            "required" | "nullable" if new.requires_key && !old.requires_key && !old.must_be_present() => {
                Breaking("rows without the key are rejected")
            }
            "nullable"
                if (new.nullable == Some(false) || new.rejects_null() || new.rejects_null_item())
                    && !old.rejects_null() =>
            {
                Breaking("a JSON null is rejected")
            }
            "nullable" => Compatible("no additional rows are rejected for a null"),
            "required" => Compatible("no additional rows are rejected for a missing value"),
            "absent_is_null" if new.rejects_null() && !old.rejects_null() => {
                Breaking("a null that `default` used to replace is rejected")
            }
            "absent_is_null" if new.must_be_present() && !old.must_be_present() => {
                Breaking("rows without the column are rejected")
            }
            "absent_is_null"
                if is_compared && new.default.is_some() && old.absent_is_null != new.absent_is_null =>
            {
                Breaking("a key, rule or reference list reads a different value for a null")
            }
            "absent_is_null" => Compatible("no additional rows are rejected for a null or absent value"),
            "default" if new.must_be_present() => Breaking("rows that relied on it are rejected"),
            "default" if is_compared => {
                Breaking("a key, rule or reference list reads a different value for a null")
            }
            "default" => Compatible("nulls are still accepted, but their output value changes"),
            "severity" if old.is_warning_only && !new.is_warning_only => {
                Breaking("rows that were accepted with a warning are rejected")
            }
            "severity" => Compatible("no warning becomes an error"),
            "trim" if old.trim == new.trim => Compatible("values are read as before"),
            "trim" => Breaking(UNKNOWN_EFFECT),
            "null_values" if old.null_values == new.null_values => {
                Compatible("the same values are read as null")
            }
            "null_values" if !old.null_values.iter().all(|marker| new.is_null_value(marker)) => {
                Breaking("a value that was read as null is now validated")
            }
            "null_values" if new.rejects_null() || is_compared => Breaking(
                "a previously accepted value is now read as null, which `required`, a key or a rule may reject",
            ),
            "null_values" => Compatible("more values are read as null, which the column accepts"),
            "aliases" if !old.aliases.iter().all(|alias| new.aliases.contains(alias)) => {
                Breaking("input that uses a removed alias no longer matches the column")
            }
            "aliases" => {
                let is_safe =
                    |alias: &String| old.aliases.contains(alias) || self.names.is_available(alias, new);
                if new.aliases.iter().all(is_safe) {
                    Compatible("every name that matched the column still matches it")
                } else {
                    Breaking(NAME_IN_USE)
                }
            }
            _ => return None,
        })
    }
}
