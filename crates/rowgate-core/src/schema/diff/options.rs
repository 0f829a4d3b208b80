//! Compares the type of a column and the options of that type.

use std::cmp::Ordering;

use foldhash::HashSet;
use serde_json::{Map, Value as Json, json};

use super::{Breaking, Compatibility, Compatible, UNKNOWN_EFFECT};
use crate::cell::{Cell, CellKind};
use crate::types::{ColumnType, DataType};

const RELAXED: Compatibility = Compatible("every previously accepted value is still accepted");
const BOUNDS: [&str; 4] = ["min", "max", "exclusive_min", "exclusive_max"];
/// The constraints other than `BOUNDS` that `severity: warning` applies to on every type.
const CONSTRAINTS: [&str; 7] =
    ["min_length", "max_length", "min_items", "max_items", "pattern", "enum", "multiple_of"];
const MAX_PRECISION: u64 = crate::types::MAX_PRECISION as u64;

/// Classifies a change to `key` between the column documents `old` and `new`.
pub(super) fn classify_option_change(key: &str, old: &Json, new: &Json) -> Compatibility {
    let (old_type, new_type) = (get_data_type(old), get_data_type(new));
    let (from, to) = (&old[key], &new[key]);
    if old_type != new_type {
        match (key, is_widened(&old_type, new)) {
            ("type" | "precision" | "scale", true) => {
                return Compatible("the new type can represent every value of the old one");
            }
            ("type", false) => return classify_type_change(&old_type, &new_type),
            (_, false) => return Breaking("it is part of a breaking type change"),
            (_, true) => {}
        }
    }
    let is_removed = new.get(key).is_none();
    let is_relaxed = match key {
        "type" => return Compatible("the type is the same under another name"),
        "pattern" | "json_schema" | "references" | "storage" => is_removed,
        "max_offset_minutes" => is_removed || is_at_most(from, to),
        "format" if new_type.is_temporal() => {
            // A new format could also change how the column's bounds and `enum` are parsed.
            BOUNDS.iter().chain(&["enum"]).all(|key| new.get(key).is_none())
                && collect_formats(new).starts_with(&collect_formats(old))
        }
        "format" => is_removed,
        "enum" | "shapes" | "kinds" => is_removed || is_subset(from, to),
        "max_length" | "max_items" => is_removed || is_at_most(from, to),
        "min_length" | "min_items" => is_removed || to == 0 || is_at_most(to, from),
        "precision" | "scale" if new_type == DataType::Decimal => has_sufficient_digits(old, new),
        "precision" if matches!(new_type, DataType::Time | DataType::Timestamp) => {
            is_removed || to == 9 || is_at_most(from, to)
        }
        "width" | "start" => return Breaking("the column reads other characters of a fixed-width record"),
        "implied_scale" | "sign" => return Breaking("the same text may be another number, or be rejected"),
        "allow_non_finite" | "ignore_case" => to == true || from != true,
        "offset" => is_removed || to == "optional",
        // If `%` is an affix, or the opposite boolean list uses its defaults, a value could change its
        // meaning.
        "percent" if new.get("affixes").is_none() => to == true || from != true,
        "true_values" | "false_values" if old.get("true_values").and(old.get("false_values")).is_some() => {
            is_subset(from, to)
        }
        "length_unit" => match rank_length_unit(to).cmp(&rank_length_unit(from)) {
            Ordering::Less => new.get("min_length").is_none(),
            Ordering::Equal => true,
            Ordering::Greater => new.get("max_length").is_none(),
        },
        "multiple_of" => is_removed || accepts_old_bound(key, from, new),
        // The old bound on the same side may have been either inclusive or exclusive.
        _ if BOUNDS.contains(&key) => {
            let mut same_side = BOUNDS.iter().filter(|bound| bound.ends_with("min") == key.ends_with("min"));
            is_removed || same_side.any(|bound| accepts_old_bound(key, &old[bound], new))
        }
        _ => return Breaking(UNKNOWN_EFFECT),
    };
    match key {
        _ if is_relaxed => RELAXED,
        _ if new["severity"] == "warning" && (BOUNDS.contains(&key) || CONSTRAINTS.contains(&key)) => {
            Compatible("values that violate it get only a warning")
        }
        "max_length" | "max_items" => Breaking("longer values are now rejected"),
        "min_length" | "min_items" => Breaking("shorter values are now rejected"),
        "min" | "exclusive_min" => Breaking("lower values may now be rejected"),
        "max" | "exclusive_max" => Breaking("higher values may now be rejected"),
        "precision" | "scale" => {
            Breaking("values with more digits, before or after the decimal point, are rejected")
        }
        "enum" | "shapes" | "kinds" => Breaking("values that are not listed are now rejected"),
        _ => Breaking("previously accepted values may be rejected"),
    }
}

/// Returns the type of a column without the types of its members, which are compared separately.
fn get_data_type(column: &Json) -> DataType {
    column["type"].as_str().and_then(DataType::from_name).unwrap_or(DataType::String)
}

/// Returns the number of digits in the largest value of `data_type`, if it is an integer type.
fn count_integer_digits(data_type: &DataType) -> Option<u64> {
    Some(u64::from((1_u64 << (data_type.get_integer_bits()? - 1)).ilog10()) + 1)
}

/// Returns whether the column `new` has a wider type that can represent every value of `old_type`.
fn is_widened(old_type: &DataType, new: &Json) -> bool {
    let new_type = get_data_type(new);
    match count_integer_digits(old_type) {
        Some(digit_count) if new_type == DataType::Decimal => {
            has_sufficient_digits(&json!({"precision": digit_count}), new)
        }
        Some(digit_count) => count_integer_digits(&new_type) > Some(digit_count),
        None => *old_type == DataType::Float32 && new_type == DataType::Float64,
    }
}

/// Describes a type change that is not a widening. Every such change is breaking.
fn classify_type_change(old: &DataType, new: &DataType) -> Compatibility {
    Breaking(if old.is_numeric() && !old.is_integer() && new.is_integer() {
        "values with fractions are rejected"
    } else if old.is_integer() && *new == DataType::Decimal {
        "values with more digits than `precision` and `scale` allow are rejected"
    } else if *old == DataType::Timestamp && *new == DataType::Date {
        "values with a time of day are rejected"
    } else if matches!(old, DataType::Decimal | DataType::Int64) && new.is_float() {
        "numbers with more digits than a float can represent are rejected"
    } else if new.is_free_text() {
        "the output contains text instead of typed values"
    } else if old.is_free_text() {
        "text that does not parse as the new type is rejected"
    } else {
        "the target column may need a different type, and values may not fit"
    })
}

/// Ranks length units so that the length of a string never decreases as the rank increases.
fn rank_length_unit(unit: &Json) -> usize {
    ["chars", "utf16", "bytes"].iter().position(|name| unit == name).unwrap_or(0)
}

fn is_at_most(low: &Json, high: &Json) -> bool {
    low.as_u64().zip(high.as_u64()).is_some_and(|(low, high)| low <= high)
}

fn is_subset(old: &Json, new: &Json) -> bool {
    old.as_array().zip(new.as_array()).is_some_and(|(old, new)| {
        let members: HashSet<_> = new.iter().map(Json::to_string).collect();
        old.iter().all(|member| members.contains(&member.to_string()))
    })
}

fn collect_formats(column: &Json) -> Vec<Json> {
    match &column["format"] {
        Json::Null => vec!["iso".into()],
        Json::Array(formats) => formats.clone(),
        format => vec![format.clone()],
    }
}

fn has_sufficient_digits(old: &Json, new: &Json) -> bool {
    // The number of digits allowed before and after the decimal point, for a fixed scale.
    let count_digits = |column: &Json| {
        let get_option = |key, default| column.get(key).map_or(Some(default), Json::as_u64);
        let scale = get_option("scale", 0)?;
        Some((get_option("precision", MAX_PRECISION)?.checked_sub(scale)?, scale))
    };
    let is_unconstrained = |column: &Json| column.get("precision").is_none() && column.get("scale").is_none();
    let is_wide_enough =
        count_digits(old).zip(count_digits(new)).is_some_and(|(old, new)| old.0 <= new.0 && old.1 <= new.1);
    is_unconstrained(new) || (!is_unconstrained(old) && is_wide_enough)
}

/// Returns whether the new constraint `key` of `column` accepts the old `bound`. The column type performs the
/// check, so that both values are parsed exactly.
fn accepts_old_bound(key: &str, bound: &Json, column: &Json) -> bool {
    let text = match bound {
        Json::String(text) => text.clone(),
        Json::Number(number) => number.to_string(),
        _ => return false,
    };
    let accepts_bound = |data_type: &DataType, formats: Option<Vec<Json>>| {
        let keys = [key, "timezone"].into_iter();
        let mut options: Map<_, _> =
            keys.filter_map(|key| Some((key.to_owned(), column.get(key)?.clone()))).collect();
        options.extend(formats.map(|formats| ("format".to_owned(), Json::Array(formats))));
        ColumnType::from_options(data_type, &options).is_ok_and(|column_type| {
            let mut violations = Vec::new();
            column_type.validate_cell(Cell { kind: CellKind::Text, text: &text }, &mut violations);
            violations.is_empty()
        })
    };
    let data_type = get_data_type(column);
    match data_type {
        // A bound uses the column's format or ISO 8601, and one string may be valid in both.
        DataType::Date | DataType::Time | DataType::Timestamp => {
            let (formats, iso) = (collect_formats(column), vec![Json::from("iso")]);
            [[&formats[..], &iso[..]], [&iso[..], &formats[..]]]
                .iter()
                .all(|order| accepts_bound(&data_type, Some(order.concat())))
        }
        DataType::Int8
        | DataType::Int16
        | DataType::Int32
        | DataType::Int64
        | DataType::Decimal
        | DataType::Float32
        | DataType::Float64 => accepts_bound(&DataType::Decimal, None),
        DataType::Year | DataType::YearMonth => accepts_bound(&data_type, None),
        DataType::String
        | DataType::Boolean
        | DataType::Binary
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json
        | DataType::Any => false,
    }
}
