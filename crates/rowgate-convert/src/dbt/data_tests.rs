//! Imports dbt's generic tests, and the common ones of dbt-utils and dbt-expectations.

use serde_json::Value as Json;

use super::{ensure_column, ensure_columns, get_config, is_enabled, parse_relation};
use crate::dataset::{ImportedForeignKey, TableDraft, Tolerance, format_in_list, to_string_list};
use crate::numbers::parse_decimal;
use crate::regex::from_ecma;
use crate::text::{iter_items, quote_standard, to_unquoted_string};
use rowgate_core::finding::quote_value;
use rowgate_core::types::DataType;

/// One entry of `data_tests`.
struct DataTest<'a> {
    /// The name of the generic test, without its package.
    kind: &'a str,
    settings: &'a Json,
    path: String,
}

/// A condition on each row, and the options of its column that are equivalent to it.
struct RowTest {
    condition: String,
    options: Vec<(&'static str, Json)>,
}

pub fn import_tests(draft: &mut TableDraft, element: &Json, path: &str, column_index: Option<usize>) {
    for key in ["data_tests", "tests"] {
        for (index, entry) in iter_items(&element[key]).enumerate() {
            let (kind, settings) = match entry {
                Json::Object(keys) if !keys.contains_key("test_name") && keys.len() == 1 => {
                    keys.iter().next().map_or(("", entry), |(kind, settings)| (&**kind, settings))
                }
                entry => (entry.get("test_name").unwrap_or(entry).as_str().unwrap_or_default(), entry),
            };
            let kind = kind.rsplit('.').next().unwrap_or(kind);
            let test = DataTest { kind, settings, path: format!("{path}.{key}[{index}]") };
            if is_enabled(settings)
                && let Err(reason) = test.add_to_table(draft, column_index)
            {
                draft.diagnostics.add_loss_or_note(test.is_warning_only(), &test.path, reason);
            }
        }
    }
}

impl DataTest<'_> {
    /// From dbt 1.10.5 the arguments are under `arguments`.
    fn get_argument(&self, name: &str) -> &Json {
        self.settings["arguments"].get(name).unwrap_or(&self.settings[name])
    }

    fn is_warning_only(&self) -> bool {
        get_config(self.settings, "severity")
            .as_str()
            .is_some_and(|severity| severity.eq_ignore_ascii_case("warn"))
    }

    fn get_filter(&self) -> Option<&str> {
        get_config(self.settings, "where").as_str().or(self.get_argument("row_condition").as_str())
    }

    fn parse_tolerance(&self) -> Tolerance {
        let is_warning_only = self.is_warning_only();
        let threshold = get_config(self.settings, if is_warning_only { "warn_if" } else { "error_if" });
        match threshold.as_str().map(|threshold| threshold.replace(' ', "")).as_deref() {
            None | Some("!=0" | "<>0" | ">0" | ">=1") if is_warning_only => Tolerance::Warning,
            None | Some("!=0" | "<>0" | ">0" | ">=1") => Tolerance::None,
            Some(_) => Tolerance::Limit {
                condition: format!("NOT ({{}} {})", to_unquoted_string(threshold)),
                is_warning_only,
            },
        }
    }

    fn add_to_table(&self, draft: &mut TableDraft, column_index: Option<usize>) -> Result<(), String> {
        let named_column = self.get_argument("column_name").as_str();
        if named_column.is_some_and(|name| name.contains(['(', '|'])) {
            return Err("`column_name` must be a column, not an expression".to_owned());
        }
        let column_index = named_column.map(|name| ensure_column(draft, name)).or(column_index);
        let columns = Vec::from_iter(column_index.map(|index| draft.columns[index].get_name().to_owned()));
        let (tolerance, filter) = (self.parse_tolerance(), self.get_filter());
        let has_limit = matches!(tolerance, Tolerance::Limit { .. });
        match (self.kind, column_index) {
            // dbt would count the values that repeat, for which there is no aggregate.
            ("unique" | "expect_column_values_to_be_unique", Some(_)) if !has_limit => {
                draft.add_unique_test(&self.path, columns, filter, &tolerance);
            }
            ("unique_combination_of_columns" | "expect_compound_columns_to_be_unique", _) if !has_limit => {
                let names = ["combination_of_columns", "column_list"]
                    .map(|key| to_string_list(self.get_argument(key)));
                let columns = ensure_columns(draft, &names.concat());
                draft.add_unique_test(&self.path, columns, filter, &tolerance);
            }
            ("relationships", Some(_)) if !has_limit && filter.is_none() => {
                let relation = self.get_argument("to").as_str().and_then(parse_relation);
                draft.foreign_keys.push(ImportedForeignKey {
                    path: self.path.clone(),
                    columns,
                    parent_table: relation.ok_or("`to` must be a `ref` or a `source`")?,
                    parent_columns: to_string_list(self.get_argument("field")),
                    is_warning_only: self.is_warning_only(),
                    ..ImportedForeignKey::default()
                });
            }
            _ => self.add_row_test(draft, column_index, &tolerance)?,
        }
        Ok(())
    }

    fn add_row_test(
        &self,
        draft: &mut TableDraft,
        column_index: Option<usize>,
        tolerance: &Tolerance,
    ) -> Result<(), String> {
        let RowTest { mut condition, options } = self.build_row_test(draft, column_index)?;
        if condition.contains("{{") {
            return Err("the test has a Jinja expression, which is not evaluated".to_owned());
        }
        let column = column_index.map(|index| &mut draft.columns[index]);
        let default_name = column
            .as_ref()
            .map_or(self.kind.to_owned(), |column| format!("{} {}", column.get_name(), self.kind));
        let name = self.settings["name"].as_str().map_or(default_name, str::to_owned);
        if let Some(filter) = self.get_filter() {
            condition = format!("({filter}) IS NOT TRUE OR ({condition})");
        }
        let is_plain = *tolerance == Tolerance::None && self.get_filter().is_none() && !options.is_empty();
        match column {
            Some(column)
                if is_plain
                    && options
                        .iter()
                        .all(|(key, value)| column.options.get(*key).is_none_or(|old| old == value)) =>
            {
                options.into_iter().for_each(|(key, value)| column.set_option(key, value));
            }
            // This test fails once for each different value.
            Some(column)
                if self.kind == "accepted_values" && matches!(tolerance, Tolerance::Limit { .. }) =>
            {
                let count =
                    format!("COUNT(DISTINCT {}) FILTER (WHERE NOT ({condition}))", column.quote_name());
                draft.add_count_test(&self.path, &name, &count, tolerance);
            }
            _ => draft.add_row_test(&self.path, &name, &condition, tolerance),
        }
        Ok(())
    }

    fn build_row_test(&self, draft: &mut TableDraft, column_index: Option<usize>) -> Result<RowTest, String> {
        let column = column_index.map(|index| &mut draft.columns[index]);
        let name = column.as_ref().map(|column| column.quote_name()).unwrap_or_default();
        let (condition, options) = match (self.kind, column) {
            // On a column, the expression continues after the column's name.
            ("expression_is_true", _) => {
                let expression = self.get_argument("expression").as_str().unwrap_or_default();
                (format!("{name} {expression}").trim().to_owned(), Vec::new())
            }
            ("not_null" | "expect_column_values_to_not_be_null", Some(_)) => {
                (format!("{name} IS NOT NULL"), vec![("required", true.into())])
            }
            ("accepted_values" | "expect_column_values_to_be_in_set", Some(column)) => {
                let values =
                    ["values", "value_set"].into_iter().flat_map(|key| iter_items(self.get_argument(key)));
                let values: Vec<_> = values.filter(|value| !value.is_null()).cloned().collect();
                if column.get_data_type() == DataType::Any {
                    column.set_data_type(&infer_constant_type(&values));
                }
                (format_in_list(column, &values), vec![("enum", values.into())])
            }
            ("accepted_range" | "expect_column_values_to_be_between", Some(column)) => {
                let is_exclusive =
                    self.get_argument("inclusive") == false || self.get_argument("strictly") == true;
                let bounds = match is_exclusive {
                    true => [("min_value", "exclusive_min", ">"), ("max_value", "exclusive_max", "<")],
                    false => [("min_value", "min", ">="), ("max_value", "max", "<=")],
                };
                let bounds =
                    bounds.map(|(argument, key, operator)| (self.get_argument(argument), key, operator));
                let bounds = || bounds.iter().filter(|(value, ..)| !value.is_null());
                // A bound that is not a number is a SQL expression.
                let is_numeric = bounds().all(|(value, ..)| parse_decimal(value).is_some());
                if is_numeric && column.get_data_type() == DataType::Any {
                    column.set_data_type(&DataType::Decimal);
                }
                let parts = bounds()
                    .map(|(value, _, operator)| format!("{name} {operator} {}", to_unquoted_string(value)));
                let options = bounds().filter(|_| is_numeric).map(|&(value, key, _)| (key, value.clone()));
                (parts.collect::<Vec<_>>().join(" AND "), options.collect())
            }
            ("expect_column_values_to_match_regex", Some(_)) if self.get_argument("flags").is_null() => {
                let pattern = from_ecma(self.get_argument("regex").as_str().unwrap_or_default())?;
                (format!("REGEXP_FULL_MATCH({name}, {})", quote_standard(&pattern, '\'')), Vec::new())
            }
            _ => {
                return Err(format!(
                    "the test {} is not supported with these settings",
                    quote_value(self.kind)
                ));
            }
        };
        Ok(RowTest { condition, options })
    }
}

/// The type of a column that has no `data_type` and is compared with `values`.
fn infer_constant_type(values: &[Json]) -> DataType {
    match values {
        [_, ..] if values.iter().all(Json::is_number) => DataType::Decimal,
        [_, ..] if values.iter().all(Json::is_boolean) => DataType::Boolean,
        _ => DataType::Any,
    }
}
