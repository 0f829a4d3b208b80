//! Imports quality rules. One that allows no violation rejects rows, and any other is a check on the batch.

use serde_json::Value as Json;

use super::names::get_physical_name;
use super::query::{Measurement, parse_query};
use crate::column_builder::ColumnBuilder;
use crate::dataset::{TableDraft, Tolerance, format_in_list, to_string_list};
use crate::diagnostics::Diagnostics;
use crate::numbers::parse_decimal;
use crate::regex::from_ecma;
use crate::text::{iter_items, quote_standard};
use rowgate_core::finding::quote_value;
use rowgate_core::types::TypeCategory;

/// Each operator with its condition. `{}` is the measured value, and `$0` and `$1` are the operands.
const OPERATORS: [(&str, &str); 8] = [
    ("mustBe", "{} = $0"),
    ("mustNotBe", "{} <> $0"),
    ("mustBeGreaterThan", "{} > $0"),
    ("mustBeGreaterOrEqualTo", "{} >= $0"),
    ("mustBeLessThan", "{} < $0"),
    ("mustBeLessOrEqualTo", "{} <= $0"),
    ("mustBeBetween", "{} > $0 AND {} < $1"),
    ("mustNotBeBetween", "({} <= $0 OR {} >= $1)"),
];

/// Imports the `rules` of the table `object`, or of its column at `column_index`.
pub fn import_quality(
    draft: &mut TableDraft,
    object: &Json,
    column_index: Option<usize>,
    rules: &Json,
    path: &str,
) {
    for (index, rule) in iter_items(rules).enumerate() {
        let path = format!("{path}.quality[{index}]");
        if rule["type"] == "text" || (get_metric(rule).is_none() && rule.get("type").is_none()) {
            draft.diagnostics.add_note(format!("{path} is only a description, so it is not checked"));
        } else if let Err(reason) = import_rule(draft, object, column_index, rule, &path) {
            draft.diagnostics.add_loss_or_note(is_warning_only(rule), &path, reason);
        }
    }
}

/// Imports the `rules` of a nested property, which only column options can express.
pub fn import_member_quality(
    builder: &mut ColumnBuilder,
    rules: &Json,
    path: &str,
    diagnostics: &mut Diagnostics,
) {
    for (index, rule) in iter_items(rules).enumerate() {
        let is_applied = parse_tolerance(rule) == Ok(Tolerance::None) && try_set_options(builder, rule);
        if !is_applied {
            let reason = "a nested property supports only `nullValues` and `invalidValues` with `mustBe: 0`";
            let is_advisory = is_warning_only(rule) || rule["type"] == "text";
            diagnostics.add_loss_or_note(is_advisory, &format!("{path}.quality[{index}]"), reason);
        }
    }
}

/// Version 3.0 calls it `rule`, and has other names.
fn get_metric(rule: &Json) -> Option<&str> {
    Some(match rule.get("metric").or(rule.get("rule"))?.as_str()? {
        "nullCheck" => "nullValues",
        "duplicateCount" => "duplicateValues",
        "validValues" => "invalidValues",
        metric => metric,
    })
}

fn is_warning_only(rule: &Json) -> bool {
    let severity = rule["severity"].as_str().unwrap_or_default().to_lowercase();
    matches!(&*severity, "warning" | "warn" | "info")
}

fn import_rule(
    draft: &mut TableDraft,
    object: &Json,
    column_index: Option<usize>,
    rule: &Json,
    path: &str,
) -> Result<(), String> {
    let column = column_index.map(|index| &draft.columns[index]);
    let metric = get_metric(rule).or(rule["type"].as_str()).unwrap_or_default();
    let default_name = column.map_or(metric.to_owned(), |column| format!("{} {metric}", column.get_name()));
    let name = rule["name"].as_str().or(rule["id"].as_str()).map_or(default_name, str::to_owned);
    let tolerance = parse_tolerance(rule)?;
    if rule.get("mustBeBetween").or(rule.get("mustNotBeBetween")).is_some() {
        draft
            .diagnostics
            .add_note(format!("{path}: the range excludes its bounds, as the standard defines it"));
    }
    let measurement = match (metric, column) {
        ("rowCount", _) => Measurement::Aggregate("COUNT(*)".to_owned()),
        ("sql", _) => parse_query(rule["query"].as_str().unwrap_or_default(), object, column)?,
        ("duplicateValues", _) => {
            let find_name = |name: String| {
                let property = iter_items(&object["properties"]).find(|property| property["name"] == name);
                property.map_or(name, get_physical_name)
            };
            let columns = match column {
                Some(column) => vec![column.get_name().to_owned()],
                None => to_string_list(&rule["arguments"]["properties"]).into_iter().map(find_name).collect(),
            };
            if columns.is_empty() {
                return Err("`duplicateValues` of a table needs `arguments.properties`".to_owned());
            }
            draft.add_unique_test(path, columns, None, &tolerance);
            return Ok(());
        }
        ("nullValues", Some(column)) => {
            Measurement::Violations(format!("{} IS NOT NULL", column.quote_name()))
        }
        ("missingValues", Some(column)) => Measurement::Violations(format_is_present(column, rule)),
        ("invalidValues", Some(column)) => Measurement::Violations(format_is_valid(column, rule)?),
        ("custom", _) => return Err("a custom rule needs its own engine".to_owned()),
        (metric, _) => return Err(format!("the metric {} is not supported here", quote_value(metric))),
    };
    let target = column_index.filter(|_| tolerance == Tolerance::None).map(|index| &mut draft.columns[index]);
    match measurement {
        _ if target.is_some_and(|column| try_set_options(column, rule)) => {}
        Measurement::Violations(condition) => draft.add_row_test(path, &name, &condition, &tolerance),
        Measurement::Aggregate(value) => {
            let limit =
                Tolerance::Limit { condition: format_limit(rule)?, is_warning_only: is_warning_only(rule) };
            draft.add_count_test(path, &name, &value, &limit);
        }
    }
    Ok(())
}

/// Expresses a rule that allows no violation as options of its column. Returns whether that was possible.
fn try_set_options(column: &mut ColumnBuilder, rule: &Json) -> bool {
    let (key, value) =
        match (get_metric(rule), &get_valid_values(rule)[..], rule["arguments"]["pattern"].as_str()) {
            (Some("nullValues"), ..) => {
                column.set_option("required", true);
                return true;
            }
            (Some("invalidValues"), values @ [_, ..], None) => ("enum", values.into()),
            (Some("invalidValues"), [], Some(source)) if let Ok(pattern) = from_ecma(source) => {
                ("pattern", pattern.into())
            }
            _ => return false,
        };
    let is_unset = !column.options.contains_key(key);
    if is_unset {
        column.options.insert(key.to_owned(), value);
    }
    is_unset
}

fn get_valid_values(rule: &Json) -> Vec<Json> {
    let values = rule["arguments"].get("validValues").unwrap_or(&rule["validValues"]);
    iter_items(values).filter(|value| !value.is_null()).cloned().collect()
}

fn format_is_present(column: &ColumnBuilder, rule: &Json) -> String {
    let (name, markers) = (column.quote_name(), &rule["arguments"]["missingValues"]);
    // In a column of another type, a marker such as `N/A` is already a type error.
    let is_comparable = |marker: &&Json| {
        column.get_data_type().get_category() == TypeCategory::Text
            || marker.is_number()
            || marker.is_boolean()
    };
    // An empty string is read as null.
    let is_null = |marker: &Json| marker.is_null() || marker == "";
    let values: Vec<_> =
        iter_items(markers).filter(|marker| !is_null(marker)).filter(is_comparable).cloned().collect();
    let includes_null = values.is_empty() || iter_items(markers).any(is_null);
    let not_null = includes_null.then(|| format!("{name} IS NOT NULL"));
    let not_marker = (!values.is_empty()).then(|| format!("NOT {}", format_in_list(column, &values)));
    not_null.into_iter().chain(not_marker).collect::<Vec<_>>().join(" AND ")
}

fn format_is_valid(column: &ColumnBuilder, rule: &Json) -> Result<String, String> {
    let values = get_valid_values(rule);
    let mut conditions = Vec::from_iter((!values.is_empty()).then(|| format_in_list(column, &values)));
    if let Some(source) = rule["arguments"]["pattern"].as_str() {
        let pattern = quote_standard(&from_ecma(source)?, '\'');
        conditions.push(format!("REGEXP_FULL_MATCH({}, {pattern})", column.quote_name()));
    }
    if conditions.is_empty() {
        return Err("`invalidValues` needs `arguments.validValues` or `arguments.pattern`".to_owned());
    }
    Ok(conditions.join(" AND "))
}

/// The tolerance of a rule that counts violations.
fn parse_tolerance(rule: &Json) -> Result<Tolerance, String> {
    let (condition, is_warning_only) = (format_limit(rule)?, is_warning_only(rule));
    let allows_none =
        ["{} = 0", "{} <= 0"].contains(&&*condition) || (condition == "{} < 1" && rule["unit"] != "percent");
    Ok(match (allows_none, is_warning_only) {
        (true, false) => Tolerance::None,
        (true, true) => Tolerance::Warning,
        (false, _) if rule["unit"] == "percent" && rule["type"] != "sql" => {
            let condition = condition.replace("{}", "COALESCE(100 * {} / NULLIF(COUNT(*), 0), 0)");
            Tolerance::Limit { condition, is_warning_only }
        }
        (false, _) => Tolerance::Limit { condition, is_warning_only },
    })
}

/// Joins the operators of `rule`. A rule without one, as in version 3.0, must measure 0.
fn format_limit(rule: &Json) -> Result<String, String> {
    let mut conditions = Vec::new();
    for (operator, template) in OPERATORS.into_iter().filter(|(operator, _)| rule.get(operator).is_some()) {
        let operands = rule[operator].as_array().map_or(std::slice::from_ref(&rule[operator]), Vec::as_slice);
        let mut condition = template.to_owned();
        for (operand, placeholder) in operands.iter().zip(["$0", "$1"]) {
            let number = parse_decimal(operand).map(|number| number.normalized().to_string());
            condition = condition.replace(placeholder, number.as_deref().unwrap_or(placeholder));
        }
        if condition.contains('$') {
            return Err(format!(
                "expected numbers for `{operator}`, got {}",
                quote_value(&rule[operator].to_string())
            ));
        }
        conditions.push(condition);
    }
    Ok(if conditions.is_empty() { "{} = 0".to_owned() } else { conditions.join(" AND ") })
}
