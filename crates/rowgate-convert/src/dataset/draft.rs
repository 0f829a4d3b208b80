//! A table under construction, for the sources that state checks as tests or quality rules.

use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

use super::import::{ImportedForeignKey, ImportedTable};
use crate::column_builder::{ColumnBuilder, add_columns, check_column_count, quote_identifier};
use crate::diagnostics::Diagnostics;
use crate::text::{quote_standard, to_unquoted_string};
use rowgate_core::error::Error;
use rowgate_core::schema::Schema;
use rowgate_core::types::{DataType, TypeCategory};

/// Column options, rules and checks are compiled in stages, so one pass does not find every invalid one.
const MAX_COMPILE_PASSES: usize = 5;

/// What happens if rows violate a test.
#[derive(Clone, PartialEq)]
pub enum Tolerance {
    /// Each row is rejected.
    None,
    /// Each row gets a warning.
    Warning,
    /// The batch must satisfy this condition, in which `{}` is the number of violations.
    Limit { condition: String, is_warning_only: bool },
}

#[derive(Default)]
pub struct TableDraft {
    pub name: String,
    /// The location of the table in the source.
    pub path: String,
    /// The keys of the schema other than columns, keys, rules and checks.
    pub document: serde_json::Map<String, Json>,
    pub columns: Vec<ColumnBuilder>,
    pub primary_key: Vec<String>,
    pub foreign_keys: Vec<ImportedForeignKey>,
    pub diagnostics: Diagnostics,
    unique_keys: Vec<Vec<String>>,
    rules: Vec<Json>,
    checks: Vec<Json>,
    /// The location in the source of each rule and check, by its name.
    source_paths: HashMap<String, String>,
}

impl Tolerance {
    pub fn is_warning_only(&self) -> bool {
        matches!(self, Self::Warning | Self::Limit { is_warning_only: true, .. })
    }
}

impl TableDraft {
    pub fn new(name: String, path: String, column_count: usize) -> Result<Self, Error> {
        check_column_count(column_count)?;
        Ok(Self { name, path, ..Self::default() })
    }

    /// Falls back to a case-insensitive match, as unquoted names in SQL do.
    pub fn find_column(&self, name: &str) -> Option<usize> {
        let mut names = self.columns.iter().map(ColumnBuilder::get_name);
        let exact = names.clone().position(|candidate| candidate == name);
        exact.or_else(|| names.position(|candidate| candidate.eq_ignore_ascii_case(name)))
    }

    /// Adds a test that each row must satisfy. As in a rule, a `condition` that is NULL passes.
    pub fn add_row_test(&mut self, path: &str, name: &str, condition: &str, tolerance: &Tolerance) {
        if let Tolerance::Limit { .. } = tolerance {
            return self.add_count_test(
                path,
                name,
                &format!("COUNT(*) FILTER (WHERE NOT ({condition}))"),
                tolerance,
            );
        }
        let rule = self.build_named_condition(path, name, condition, tolerance.is_warning_only());
        self.rules.push(rule);
    }

    /// Adds a test of the aggregate `count`, which without a limit must be 0.
    pub fn add_count_test(&mut self, path: &str, name: &str, count: &str, tolerance: &Tolerance) {
        let condition = match tolerance {
            Tolerance::None | Tolerance::Warning => format!("{count} = 0"),
            Tolerance::Limit { condition, .. } => condition.replace("{}", count),
        };
        let check = self.build_named_condition(path, name, &condition, tolerance.is_warning_only());
        self.checks.push(check);
    }

    /// Adds a test that no two rows have the same values in `columns`.
    pub fn add_unique_test(
        &mut self,
        path: &str,
        columns: Vec<String>,
        filter: Option<&str>,
        tolerance: &Tolerance,
    ) {
        match (&columns[..], filter, tolerance) {
            ([_, ..], None, Tolerance::None) => self.unique_keys.push(columns),
            ([column], ..) => {
                let filter = filter.map(|filter| format!(" FILTER (WHERE {filter})")).unwrap_or_default();
                let quoted = quote_identifier(column);
                let count = format!("(COUNT({quoted}){filter} - COUNT(DISTINCT {quoted}){filter})");
                self.add_count_test(path, &format!("{column} unique"), &count, tolerance);
            }
            _ => {
                let reason = "a key of several columns cannot have a filter or a tolerance";
                self.diagnostics.add_loss_or_note(tolerance.is_warning_only(), path, reason);
            }
        }
    }

    fn build_named_condition(&mut self, path: &str, name: &str, check: &str, is_warning_only: bool) -> Json {
        let mut name = name.to_owned();
        while self.source_paths.contains_key(&name) {
            name = format!("{name} {}", self.source_paths.len() + 1);
        }
        self.source_paths.insert(name.clone(), path.to_owned());
        let mut item = json!({"name": name, "check": check});
        if is_warning_only {
            item["severity"] = "warning".into();
        }
        item
    }

    pub fn finish(mut self) -> ImportedTable {
        let mut seen_keys = HashSet::from_iter([self.primary_key.clone()]);
        let mut composite_keys = Vec::new();
        for key in
            std::mem::take(&mut self.unique_keys).into_iter().filter(|key| seen_keys.insert(key.clone()))
        {
            match self.find_column(&key[0]).filter(|_| key.len() == 1) {
                Some(index) => self.columns[index].set_option("unique", true),
                None => composite_keys.push(json!(key)),
            }
        }
        let mut schema = Json::Object(std::mem::take(&mut self.document));
        add_columns(&mut schema, std::mem::take(&mut self.columns));
        let mut rules =
            schema.get_mut("rules").and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default();
        rules.append(&mut self.rules);
        schema["primary_key"] = json!(self.primary_key);
        (schema["unique"], schema["rules"]) = (composite_keys.into(), rules.into());
        schema["checks"] = std::mem::take(&mut self.checks).into();
        for _ in 0..MAX_COMPILE_PASSES {
            schema.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| *value != json!([])));
            if !self.remove_invalid_settings(&mut schema) {
                break;
            }
        }
        let Self { name, foreign_keys, diagnostics, .. } = self;
        ImportedTable { name, schema, foreign_keys, diagnostics, ..ImportedTable::default() }
    }

    /// Removes each rule, check and column option that does not compile, as a loss. Returns whether there was one.
    fn remove_invalid_settings(&mut self, schema: &mut Json) -> bool {
        let Err(error) = Schema::compile(schema) else { return false };
        let mut has_removed = false;
        for error in error.get_schema_errors() {
            let pointer = format!("/{}", error.path.replace(['[', '.'], "/").replace(']', ""));
            let mut segments: Vec<_> = pointer.split('/').collect();
            let (removed, path, is_warning_only);
            if let ["", "rules" | "checks", _, ..] = segments[..] {
                removed = schema.pointer_mut(&segments[..3].join("/")).map(Json::take).unwrap_or_default();
                path = self
                    .source_paths
                    .get(removed["name"].as_str().unwrap_or_default())
                    .unwrap_or(&self.path)
                    .clone();
                is_warning_only = removed["severity"] == "warning";
            } else {
                segments.pop_if(|segment| segment.parse::<usize>().is_ok());
                let key =
                    segments.pop().filter(|key| !matches!(*key, "name" | "type" | "fields" | "columns"));
                let column_name = schema.pointer(&segments[..segments.len().min(3)].join("/"));
                let column_name = column_name.and_then(|column| column["name"].as_str()).unwrap_or_default();
                path = [&*self.path, column_name, key.unwrap_or_default()].join(".").replace("..", ".");
                let options = schema.pointer_mut(&segments.join("/")).and_then(Json::as_object_mut);
                removed =
                    options.zip(key).and_then(|(options, key)| options.shift_remove(key)).unwrap_or_default();
                is_warning_only = false;
            }
            if !removed.is_null() {
                self.diagnostics.add_loss_or_note(is_warning_only, &path, &*error.message);
                has_removed = true;
            }
        }
        for key in ["rules", "checks"] {
            schema
                .get_mut(key)
                .and_then(Json::as_array_mut)
                .into_iter()
                .for_each(|items| items.retain(Json::is_object));
        }
        has_removed
    }
}

/// Formats `value` as a constant that a rule can compare with a column of `data_type`.
fn format_literal(value: &Json, data_type: &DataType) -> String {
    let text = to_unquoted_string(value);
    let is_plain = match data_type.get_category() {
        TypeCategory::Number => text.parse::<serde_json::Number>().is_ok(),
        TypeCategory::Bool => text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false"),
        _ => false,
    };
    if is_plain { text } else { quote_standard(&text, '\'') }
}

/// Formats the condition that `column` has one of `values`. It is NULL for a null.
pub fn format_in_list(column: &ColumnBuilder, values: &[Json]) -> String {
    let data_type = column.get_data_type();
    let literals: Vec<_> = values.iter().map(|value| format_literal(value, &data_type)).collect();
    format!("{} IN ({})", column.quote_name(), literals.join(", "))
}
