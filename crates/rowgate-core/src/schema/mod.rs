//! Schemas: parsing a JSON or YAML document, compiling it, and comparing versions.

pub(crate) mod check;
mod column;
mod column_values;
mod column_violations;
mod dataset;
mod diff;
mod document;
mod drift;
mod fixed_width;
mod gates;
mod heap_size;
mod keys;
mod lists;
mod mapping_reader;
mod meta_schema;
mod names;
mod nested;
mod read_options;
mod records_path;
mod reference_builder;
mod reference_set;
mod row_layout;
mod rule;
mod simd;
#[cfg(test)]
mod tests;
mod type_names;

use std::sync::Arc;

use serde_json::Value as Json;

pub use check::{
    CheckComparison, CheckResult, CheckSet, CheckSeverity, CheckState, FailureThreshold, ParameterSource,
    Parameters,
};
pub use column::{Column, ColumnPath, Nested};
pub use dataset::{
    Dataset, FilePatterns, ForeignKey, MAX_TABLES, ParentKey, SchemaLookup, SchemaReference, Table,
    build_dataset_meta_schema,
};
pub use diff::{Change, Diff};
pub use document::{decode_document, parse_document};
pub use drift::{DriftMetric, DriftSettings};
pub use fixed_width::{FieldRange, FixedWidthLayout, WidthUnit};
pub use gates::Gates;
pub use heap_size::{count_items, estimate_compiled_bytes, estimate_parsed_bytes};
pub use keys::Key;
pub use lists::{ListLookup, LoadedList};
pub use meta_schema::build_meta_schema;
pub use names::{ColumnNameIndex, normalize_name};
pub use nested::{
    MAX_DEFAULT_BYTES, MAX_NESTING_DEPTH, MemberKey, NestedContext, NestedViolation, NestedVisitor,
    Projection,
};
pub use read_options::{Compression, MAX_FOOTER_RECORDS, ReadOptions, RecordFilter};
pub use records_path::RecordsPath;
pub use reference_builder::{ReferenceFormat, ReferenceSetBuilder};
pub use reference_set::ReferenceSet;
pub use row_layout::RowLayout;
pub use rule::Rule;

use crate::error::{CoreError, Error};
use crate::finding::FindingTarget;
use crate::json_schema::JsonSchema;
use crate::memory_meter::SharedMeter;
use crate::types::PatternCompiler;
use mapping_reader::MappingReader;

const KEYS: &[&str] = &[
    "columns",
    "description",
    "null_values",
    "empty_cell_is_null",
    "extra_columns",
    "strict_json",
    "exact_keys",
    "csv",
    "json",
    "fixed_width",
    "gates",
    "drift",
    "primary_key",
    "unique",
    "rules",
    "json_schema",
    "checks",
    "meta",
];
/// The maximum number of columns in a schema.
pub const MAX_COLUMNS: usize = 10_000;

/// The handling of input columns that are not in the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtraColumns {
    Ignore,
    /// Copies them to the accepted rows as text.
    Keep,
    Reject,
}

impl ExtraColumns {
    const CHOICES: &[(&str, Self)] =
        &[("ignore", Self::Ignore), ("keep", Self::Keep), ("reject", Self::Reject)];
}

/// A compiled schema.
#[derive(Clone, Debug)]
pub struct Schema {
    /// The source document.
    pub document: Arc<Json>,
    pub columns: Vec<Column>,
    /// The values inside nested columns that a rule or a key can name. In the column indices of a rule or a
    /// key, they follow `columns`; see [`Schema::get_column`].
    pub projections: Vec<Projection>,
    /// Derived from `columns`. It must be rebuilt when a name, an alias or `sensitive` changes.
    pub names: Arc<ColumnNameIndex>,
    /// Derived from `columns` and `names`, and rebuilt with them.
    pub row_layout: Arc<RowLayout>,
    /// `None` ignores extra columns, except those whose name is one edit from a schema column.
    pub extra_columns: Option<ExtraColumns>,
    /// Whether a JSON value must have the JSON type that corresponds to its column type.
    pub strict_json: bool,
    /// The JSON Schema of a whole row.
    pub json_schema: Option<Arc<JsonSchema>>,
    /// Whether the row has a `json_schema`, or any column or member has one or sets `nullable`.
    pub has_json_checks: bool,
    /// The options in the `csv`, `json` and `fixed_width` sections.
    pub csv: ReadOptions,
    pub gates: Gates,
    /// `None` unless the document has a `drift` section.
    pub drift: Option<Arc<DriftSettings>>,
    /// The uniqueness constraints. The primary key, if any, is first.
    pub keys: Vec<Key>,
    /// The column indices of the primary key. Empty if there is none.
    pub primary_key: Vec<usize>,
    /// In a dataset's table, the columns of its foreign keys, and those that foreign keys reference.
    pub link_keys: Vec<Key>,
    /// In a dataset's table, the columns whose values the link keys and the dataset's checks read.
    pub dataset_columns: Vec<usize>,
    pub rules: Vec<Rule>,
    /// The `checks`, and the `max_failed` settings of the columns and rules.
    pub checks: Arc<CheckSet>,
    /// The name and version of each list that [`Schema::with_lists`] loaded.
    pub lists: Vec<(String, i64)>,
    /// Counts the memory of the patterns and their match caches.
    pub meter: SharedMeter,
}

impl Schema {
    /// Compiles `document`.
    ///
    /// # Errors
    ///
    /// Returns [`CoreError::InvalidSchema`] with every error in the document.
    pub fn compile(document: &Json) -> Result<Schema, Error> {
        Self::compile_with(document, PatternCompiler::default())
    }

    /// Like [`Schema::compile`], with the size limit and the memory meter of `patterns`.
    ///
    /// # Errors
    ///
    /// Also fails if the meter rejects a reservation.
    pub fn compile_with(document: &Json, mut patterns: PatternCompiler) -> Result<Schema, Error> {
        let mut errors = Vec::new();
        let schema = MappingReader::from_value(document, String::new(), &mut errors)
            .map(|reader| Self::from_mapping(reader, &mut patterns));
        if let Some(error) = patterns.take_failure() {
            return Err(error);
        }
        match schema {
            Some(schema) if errors.is_empty() => Ok(schema),
            _ => Err(CoreError::InvalidSchema { errors }.into()),
        }
    }

    /// Returns a copy in which each numeric column without its own separators uses `decimal` and `group`.
    pub fn with_separators(&self, decimal: Option<char>, group: Option<char>) -> Schema {
        let mut schema = self.clone();
        // The items of a list keep their notation, because the decimal separator may be its delimiter.
        let mut apply_separators = |column: &mut Column| {
            if !column.is_item {
                column.value_type = column.value_type.with_separators(decimal, group);
            }
        };
        let projected_columns = schema.projections.iter_mut().map(|projection| &mut projection.column);
        for column in schema.columns.iter_mut().chain(projected_columns) {
            column.update_tree(&mut apply_separators);
        }
        schema
    }

    /// Returns a copy in which each column whose index satisfies `is_sensitive` is also sensitive.
    pub fn with_sensitive_columns(&self, is_sensitive: impl Fn(usize) -> bool) -> Schema {
        let mut schema = self.clone();
        let projections = schema.projections.iter_mut();
        let projected_columns =
            projections.map(|projection| (projection.parent_index, &mut projection.column));
        for (index, column) in schema.columns.iter_mut().enumerate().chain(projected_columns) {
            if is_sensitive(index) {
                column.update_tree(&mut |column| column.sensitive = true);
            }
        }
        let names = ColumnNameIndex::new(&schema.columns, schema.extra_columns);
        schema.names = Arc::new(names.with_exact_keys(self.names.has_exact_keys));
        schema.row_layout = RowLayout::new(&schema.columns, &schema.names);
        schema
    }

    /// Returns, for each column, whether a rule, a check, a key or a reference list reads its values.
    pub fn find_compared_columns(&self) -> Vec<bool> {
        let mut is_compared: Vec<_> = self.columns.iter().map(|column| column.references.is_some()).collect();
        let rule_columns = self.rules.iter().flat_map(|rule| &rule.condition.columns);
        for &column in rule_columns.chain(self.keys.iter().flat_map(|key| &key.columns)) {
            is_compared[self.get_parent_index(column)] = true;
        }
        for column in self.checks.iter_columns(0).chain(self.dataset_columns.iter().copied()) {
            is_compared[self.get_parent_index(column)] = true;
        }
        is_compared
    }

    /// Returns the column at `index` of a rule or a key, which may be that of a projection.
    #[inline]
    pub fn get_column(&self, index: usize) -> &Column {
        self.columns.get(index).unwrap_or_else(|| &self.projections[index - self.columns.len()].column)
    }

    /// Returns the index of the top-level column that contains [`Self::get_column`] of `index`.
    #[inline]
    pub fn get_parent_index(&self, index: usize) -> usize {
        index.checked_sub(self.columns.len()).map_or(index, |index| self.projections[index].parent_index)
    }

    /// Iterates over the columns that a rule or a key can name, in the order of their indices.
    pub fn iter_operands(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().chain(self.projections.iter().map(|projection| &projection.column))
    }

    /// Iterates over the columns and their members at any depth, in the order of their `id`.
    pub fn iter_fields(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().flat_map(Column::iter_tree)
    }

    /// Returns the key of a row at which the path of `column` starts, if it has a path.
    pub fn get_path_root<'a>(&self, column: &'a Column) -> Option<&'a str> {
        row_layout::get_path_root(column, &self.columns, &self.names)
    }

    /// Returns the column or member with `id`.
    pub fn get_field(&self, id: usize) -> &Column {
        self.columns[self.columns.partition_point(|column| column.id <= id) - 1].get_descendant(id)
    }

    /// Returns the indices of the top-level columns that `target` refers to.
    pub fn get_target_columns<'a>(&'a self, target: &'a FindingTarget) -> &'a [usize] {
        match target {
            FindingTarget::Column(index) => std::slice::from_ref(index),
            FindingTarget::Key(index) => &self.keys[*index].parent_columns,
            FindingTarget::Link(index) => &self.link_keys[*index].parent_columns,
            FindingTarget::Rule(index) => &self.rules[*index].parent_columns,
            FindingTarget::Row | FindingTarget::UnknownKey(_) => &[],
        }
    }

    fn from_mapping(mut reader: MappingReader<'_>, patterns: &mut PatternCompiler) -> Schema {
        reader.reject_unknown_keys(KEYS);
        reader.read_string("description");
        reader.open_section("meta");
        let extra_columns = reader.read_choice("extra_columns", ExtraColumns::CHOICES);
        let mut columns = nested::read_columns(&mut reader, extra_columns, patterns);
        let has_exact_keys = reader.read_bool("exact_keys").unwrap_or(false);
        for column in columns.iter_mut().filter(|_| has_exact_keys) {
            column.update_tree(&mut Column::require_exact_keys);
        }
        nested::propagate_path_sensitivity(&mut columns);
        let names = Arc::new(ColumnNameIndex::new(&columns, extra_columns).with_exact_keys(has_exact_keys));
        let json_schema = column::read_json_schema(&mut reader, patterns);
        let has_json_checks = json_schema.is_some()
            || columns
                .iter()
                .flat_map(Column::iter_tree)
                .any(|column| column.json_schema.is_some() || column.nullable.is_some());
        let mut schema = Schema {
            document: Arc::new(Json::Object(reader.map.clone())),
            drift: reader
                .open_section("drift")
                .map(|drift| DriftSettings::from_mapping(drift, &columns).into()),
            row_layout: RowLayout::new(&[], &names),
            names,
            json_schema,
            has_json_checks,
            projections: nested::collect_projections(&columns),
            columns,
            extra_columns,
            strict_json: reader.read_bool("strict_json").unwrap_or(false),
            csv: ReadOptions::from_sections(&mut reader),
            gates: reader.open_section("gates").map(Gates::from_mapping).unwrap_or_default(),
            keys: Vec::new(),
            primary_key: Vec::new(),
            link_keys: Vec::new(),
            dataset_columns: Vec::new(),
            lists: Vec::new(),
            rules: Vec::new(),
            checks: Arc::default(),
            meter: Arc::clone(patterns.get_meter()),
        };
        if reader.read_bool("empty_cell_is_null") == Some(true) {
            schema.columns.iter_mut().for_each(|column| column.empty_cell_is_null = true);
        }
        schema.csv.fixed_width = FixedWidthLayout::from_document(&mut reader).map(Arc::new);
        schema.read_keys(&mut reader);
        schema.rules = rule::read_rules(&mut reader, &schema, patterns);
        schema.checks = Arc::new(CheckSet::from_mapping(&mut reader, &schema, patterns));
        let rule_columns = schema
            .rules
            .iter()
            .flat_map(|rule| &rule.condition.columns)
            .chain(schema.checks.iter_referenced_columns(0));
        for &index in rule_columns.chain(schema.keys.iter().flat_map(|key| &key.columns)) {
            if let Some(projection_index) = index.checked_sub(schema.columns.len()) {
                schema.projections[projection_index].is_used = true;
            }
        }
        schema.row_layout = RowLayout::new(&schema.columns, &schema.names);
        schema
    }
}
