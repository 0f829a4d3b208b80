//! Rules: named conditions over the columns of one row.

use std::sync::Arc;

use serde_json::Value as Json;

use super::Schema;
use super::gates::FailureLimit;
use super::mapping_reader::{MappingReader, UniqueNames, describe_value};
use crate::expr::{self, ColumnRef, Compiler, Condition};
use crate::finding::truncate_value;
use crate::types::PatternCompiler;

pub(super) const KEYS: &[&str] =
    &["name", "check", "description", "message", "severity", "max_failed", "max_failed_percent"];
/// The limit of `rules`, and of `checks`.
const MAX_ITEMS: usize = 1000;

/// A compiled rule.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    /// The `check` expression on one line, truncated for messages.
    pub display_check: String,
    pub condition: Arc<Condition>,
    /// The top-level column that contains each column of `condition`.
    pub parent_columns: Vec<usize>,
    pub message: Option<String>,
    pub is_warning_only: bool,
    pub(super) failure_limits: Vec<FailureLimit>,
}

/// The keys that a rule and a check have in common, with the compiled `check`.
pub(super) struct ConditionItem<T> {
    pub name: String,
    pub display_check: String,
    pub condition: T,
    pub message: Option<String>,
    pub is_warning_only: bool,
}

pub(super) fn read_rules(
    reader: &mut MappingReader<'_>,
    schema: &Schema,
    patterns: &mut PatternCompiler,
) -> Vec<Rule> {
    // A column that failed to compile already has an error, and must not also be reported as unknown.
    let are_columns_valid =
        reader.get("columns").and_then(Json::as_array).map(Vec::len) == Some(schema.columns.len());
    let column_refs = list_column_refs(schema);
    let mut compiler = Compiler::new(&column_refs, patterns);
    let items = read_condition_items(reader, "rules", KEYS, |reader, sql| {
        let failure_limits = FailureLimit::read_limits(reader);
        if are_columns_valid {
            compiler.compile(sql).map(|condition| Some((Arc::new(condition), failure_limits)))
        } else {
            expr::check_syntax(sql).map(|()| None)
        }
    });
    let rules = items.into_iter().map(|item| {
        let ConditionItem {
            name,
            display_check,
            condition: (condition, failure_limits),
            message,
            is_warning_only,
        } = item;
        let parent_columns = condition.columns.iter().map(|&index| schema.get_parent_index(index)).collect();
        Rule { name, display_check, condition, parent_columns, message, is_warning_only, failure_limits }
    });
    rules.collect()
}

pub(super) fn list_column_refs(schema: &Schema) -> Vec<ColumnRef<'_>> {
    let operands = schema.iter_operands();
    operands
        .map(|column| ColumnRef { name: &column.name, category: column.value_type.get_category() })
        .collect()
}

/// Reads the list at `list_key`. `compile` reads an item's other keys and compiles its `check`; the item is
/// omitted if it returns `None`.
pub(super) fn read_condition_items<T>(
    reader: &mut MappingReader<'_>,
    list_key: &'static str,
    known_keys: &[&str],
    mut compile: impl FnMut(&mut MappingReader<'_>, &str) -> Result<Option<T>, String>,
) -> Vec<ConditionItem<T>> {
    let items = match reader.get(list_key) {
        None => return Vec::new(),
        Some(Json::Array(items)) if items.len() <= MAX_ITEMS => items,
        Some(other) => {
            let actual =
                other.as_array().map_or_else(|| describe_value(other), |items| items.len().to_string());
            reader.add_error(
                list_key,
                format!("expected a list of at most {MAX_ITEMS} {list_key}, got {actual}"),
            );
            return Vec::new();
        }
    };
    let mut unique_names = UniqueNames::new(list_key);
    let mut compiled_items = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        let Some(mut reader) = reader.open_child(&format!("{list_key}[{index}]"), item) else { continue };
        reader.reject_unknown_keys(known_keys);
        reader.read_string("description");
        let name = reader.read_required_string("name");
        if let Some(Err(message)) = name.as_ref().map(|name| unique_names.insert_name(name, index)) {
            reader.add_error("name", message);
        }
        let message = reader.read_string("message");
        let is_warning_only =
            reader.read_choice("severity", &[("error", false), ("warning", true)]).unwrap_or(false);
        let Some(check) = reader.read_required_string("check") else { continue };
        match compile(&mut reader, &check) {
            Ok(condition) => compiled_items.extend(name.zip(condition).map(|(name, condition)| {
                let display_check =
                    truncate_value(&check.lines().map(str::trim).collect::<Vec<_>>().join(" "));
                ConditionItem { name, display_check, condition, message, is_warning_only }
            })),
            Err(message) => reader.add_error("check", message),
        }
    }
    compiled_items
}
