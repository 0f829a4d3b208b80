//! Checks: named conditions over a whole batch, and the `max_failed` thresholds of columns and rules.

mod evaluation;
mod parameters;
mod state;
#[cfg(test)]
mod tests;
mod threshold;

use foldhash::HashMap;
use serde_json::Value as Json;

pub use self::evaluation::{CheckComparison, CheckResult, CheckSeverity};
use self::parameters::ParameterSlot;
pub use self::parameters::{ParameterSource, Parameters};
pub use self::state::CheckState;
pub use self::threshold::FailureThreshold;
use super::Schema;
use super::mapping_reader::MappingReader;
use super::rule::{ConditionItem, list_column_refs, read_condition_items};
use crate::error::SchemaError;
use crate::expr::{self, Aggregate, BatchCondition, BatchScope, Compiler, RowSelection, TableRef};
use crate::types::{PatternCompiler, Value};

pub(crate) const KEYS: &[&str] = &["name", "check", "description", "message", "severity", "rows"];

#[derive(Clone, Debug)]
struct Check {
    name: String,
    /// The `check` expression on one line, truncated for messages.
    display_check: String,
    condition: BatchCondition,
    message: Option<String>,
    severity: CheckSeverity,
}

/// The compiled checks of a schema or of a dataset.
#[derive(Clone, Debug, Default)]
pub struct CheckSet {
    checks: Vec<Check>,
    aggregates: Vec<Aggregate>,
    /// For each aggregate, whether its result is computed from the values of a `sensitive` column.
    sensitive_aggregates: Vec<bool>,
    parameters: Vec<ParameterSlot>,
    thresholds: Vec<FailureThreshold>,
}

impl CheckSet {
    /// Compiles the `checks` of a dataset's `document`, whose columns are qualified by the names in `tables`.
    ///
    /// # Errors
    ///
    /// Returns every error in `checks`.
    pub fn compile_for_tables(
        document: &Json,
        tables: &[(&str, &Schema)],
        patterns: &mut PatternCompiler,
    ) -> Result<Self, Vec<SchemaError>> {
        let tables: Vec<_> = tables.iter().map(|&(name, schema)| (Some(name), schema)).collect();
        let mut errors = Vec::new();
        let checks = MappingReader::from_value(document, String::new(), &mut errors)
            .map(|mut reader| Self::read_checks(&mut reader, &tables, patterns));
        checks.filter(|_| errors.is_empty()).ok_or(errors)
    }

    /// Returns the errors in the `checks` of `document` that do not depend on its columns.
    pub fn check_syntax(document: &Json) -> Vec<SchemaError> {
        let mut errors = Vec::new();
        if let Some(mut reader) = MappingReader::from_value(document, String::new(), &mut errors) {
            read_unbound_checks(&mut reader);
        }
        errors
    }

    /// Reads the checks and the thresholds of `schema`, whose columns and rules have been read.
    pub(super) fn from_mapping(
        reader: &mut MappingReader<'_>,
        schema: &Schema,
        patterns: &mut PatternCompiler,
    ) -> Self {
        // A column that failed to compile already has an error, and must not also be reported as unknown.
        if reader.get("columns").and_then(Json::as_array).map(Vec::len) != Some(schema.columns.len()) {
            read_unbound_checks(reader);
            return Self::default();
        }
        Self {
            thresholds: threshold::list_thresholds(schema),
            ..Self::read_checks(reader, &[(None, schema)], patterns)
        }
    }

    fn read_checks(
        reader: &mut MappingReader<'_>,
        tables: &[(Option<&str>, &Schema)],
        patterns: &mut PatternCompiler,
    ) -> Self {
        if reader.get("checks").is_none() {
            return Self::default();
        }
        let column_refs: Vec<_> = tables.iter().map(|(_, schema)| list_column_refs(schema)).collect();
        let table_refs: Vec<_> =
            tables.iter().zip(&column_refs).map(|(&(name, _), columns)| TableRef { name, columns }).collect();
        let mut scope = BatchScope::new(&table_refs);
        let mut compiler =
            Compiler::new(column_refs.first().map_or(&[][..], |columns| &columns[..]), patterns);
        let items = read_condition_items(reader, "checks", KEYS, |reader, sql| {
            compiler.compile_batch_condition(&mut scope, read_row_selection(reader), sql).map(Some)
        });
        let to_check = |item: ConditionItem<BatchCondition>| Check {
            name: item.name,
            display_check: item.display_check,
            condition: item.condition,
            message: item.message,
            severity: if item.is_warning_only { CheckSeverity::Warning } else { CheckSeverity::Error },
        };
        let get_column = |table: usize, index: usize| tables[table].1.get_column(index);
        let is_sensitive = |aggregate: &Aggregate| {
            let mut columns =
                aggregate.argument_columns.iter().map(|&index| get_column(aggregate.table, index));
            !aggregate.is_count() && columns.any(|column| column.sensitive)
        };
        // An occurrence with no related column takes that of the parameter's first occurrence that has one.
        let columns_by_name: HashMap<_, _> = (scope.parameters.iter().rev())
            .filter_map(|parameter| Some((&parameter.name, parameter.related_column.get()?)))
            .collect();
        let parameters = scope.parameters.iter().map(|parameter| {
            let column =
                parameter.related_column.get().or_else(|| columns_by_name.get(&parameter.name).copied());
            let column = column.map(|&(table, index)| get_column(table, index));
            ParameterSlot::new(parameter, column)
        });
        Self {
            checks: items.into_iter().map(to_check).collect(),
            sensitive_aggregates: scope.aggregates.iter().map(is_sensitive).collect(),
            parameters: parameters.collect(),
            aggregates: scope.aggregates,
            thresholds: Vec::new(),
        }
    }

    /// Returns whether there is no check and no threshold.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty() && self.thresholds.is_empty()
    }

    /// The aggregates, in the order of [`CheckState::aggregates`].
    pub fn aggregates(&self) -> &[Aggregate] {
        &self.aggregates
    }

    /// The thresholds, in the order of [`CheckState::failed_row_counts`].
    pub fn thresholds(&self) -> &[FailureThreshold] {
        &self.thresholds
    }

    /// Yields the columns of `table` whose parsed values the aggregates read, possibly more than once.
    pub fn iter_columns(&self, table: usize) -> impl Iterator<Item = usize> {
        let aggregates = self.aggregates.iter().filter(move |aggregate| aggregate.table == table);
        aggregates.flat_map(Aggregate::iter_parsed_columns)
    }

    /// Yields the columns of `table` that the aggregates refer to, possibly more than once.
    pub fn iter_referenced_columns(&self, table: usize) -> impl Iterator<Item = &usize> {
        let aggregates = self.aggregates.iter().filter(move |aggregate| aggregate.table == table);
        aggregates.flat_map(|aggregate| aggregate.argument_columns.iter().chain(&aggregate.filter_columns))
    }

    /// Returns whether any check reads the parameter `name`.
    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters.iter().any(|slot| slot.name == name)
    }

    /// Returns whether the result at `index` depends on a parameter that is not among the `arguments` of the
    /// request, and so must come from a file.
    pub fn reads_file_parameter(&self, index: usize, arguments: &Parameters) -> bool {
        let is_from_file = |slot: &ParameterSlot| arguments.get_source(&slot.name).is_none();
        let check = self.checks.get(index);
        check
            .is_some_and(|check| self.parameters[check.condition.parameters.clone()].iter().any(is_from_file))
    }

    /// Returns the values for [`RowVector::parameters`](expr::RowVector). A missing or invalid one is NULL.
    pub fn parse_parameters(&self, parameters: &Parameters) -> Vec<Value<'static>> {
        self.parameters.iter().map(|slot| slot.parse_value(parameters).unwrap_or(Value::Null)).collect()
    }
}

fn read_unbound_checks(reader: &mut MappingReader<'_>) {
    read_condition_items::<()>(reader, "checks", KEYS, |reader, sql| {
        read_row_selection(reader);
        expr::check_syntax(sql).map(|()| None)
    });
}

fn read_row_selection(reader: &mut MappingReader<'_>) -> RowSelection {
    let choices = [("all", RowSelection::All), ("accepted", RowSelection::Accepted)];
    reader.read_choice("rows", &choices).unwrap_or(RowSelection::All)
}
