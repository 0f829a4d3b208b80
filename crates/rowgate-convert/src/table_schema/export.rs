//! Exports a Table Schema that accepts the same files as a Rowgate schema.

use std::fmt::Write;

use chrono::{DateTime, FixedOffset, NaiveTime};
use serde_json::{Value as Json, json};

use super::field::get_default_format;
use crate::dates::{get_first_format, is_numeric_format, to_strftime};
use crate::diagnostics::Diagnostics;
use crate::numbers::{BOUND_KEYWORDS, is_integer_column, take_limits};
use crate::regex::to_portable_regex;
use crate::text::to_unquoted_string;
use crate::unexported::{UnexportedOptions, is_null_rejected, report_rules, to_canonical_constant};
use rowgate_core::schema::{Column, Schema};
use rowgate_core::types::{DataType, Value};

const LANGUAGE: &str = "Table Schema";

pub fn export_schema(schema: &Schema, diagnostics: &mut Diagnostics) -> String {
    format!("{:#}\n", build_table_schema(schema, diagnostics))
}

pub fn build_table_schema(schema: &Schema, diagnostics: &mut Diagnostics) -> Json {
    let mut unexported = UnexportedOptions::from_schema(schema);
    let mut target = json!({"$schema": "https://datapackage.org/profiles/2.0/tableschema.json"});
    unexported.move_options(&[("description", "description")], &mut target);
    let fields = schema
        .columns
        .iter()
        .enumerate()
        .map(|(index, column)| export_field(index, column, schema, diagnostics));
    target["fields"] = fields.collect();
    // A key of a Table Schema cannot name a field of a struct.
    if schema.keys.iter().all(|key| key.is_column_setting || key.columns == key.parent_columns) {
        unexported.move_options(&[("primary_key", "primaryKey"), ("unique", "uniqueKeys")], &mut target);
    }
    unexported.take("empty_cell_is_null");
    write_missing_values(schema, &mut unexported, &mut target);
    if unexported.take("extra_columns").is_none() {
        target["fieldsMatch"] = "partial".into();
    }
    unexported.report_remaining(LANGUAGE, diagnostics);
    report_rules(schema, LANGUAGE, diagnostics);
    target
}

fn write_missing_values(schema: &Schema, unexported: &mut UnexportedOptions, target: &mut Json) {
    let Some(Json::Array(mut markers)) = unexported.take("null_values") else { return };
    if schema.document["empty_cell_is_null"] == true && !markers.contains(&json!("")) {
        markers.push(json!(""));
    }
    target["missingValues"] = to_string_array(&markers.into());
}

/// Converts each item of `list` to a string: YAML allows an unquoted `-999`, and Table Schema does not.
fn to_string_array(list: &Json) -> Json {
    list.as_array().into_iter().flatten().map(to_unquoted_string).collect()
}

fn export_field(index: usize, column: &Column, schema: &Schema, diagnostics: &mut Diagnostics) -> Json {
    let mut unexported = UnexportedOptions::from_column(index, column, diagnostics);
    let mut field = json!({"name": column.name, "type": get_field_type(&column.data_type)});
    let mut constraints = json!({});
    unexported.take("required");
    if is_null_rejected(column) {
        constraints["required"] = true.into();
    }
    unexported.move_options(&[("unique", "unique")], &mut constraints);
    if !write_type_options(column, schema, &mut unexported, &mut field, &mut constraints) {
        unexported.report_loss("type", LANGUAGE, diagnostics);
    }
    // A numeric format, such as seconds since 1970, cannot be compared with a date constant.
    if !is_numeric_format(get_first_format(unexported.options.get("format")).0) {
        let constant = |value: &Json| format_constant(column, value, field["format"].as_str());
        for (key, keyword) in BOUND_KEYWORDS {
            if let Some(bound) = unexported.take(key) {
                constraints[keyword] = constant(&bound);
            }
        }
        if let Some(Json::Array(members)) = unexported.take("enum") {
            constraints["enum"] = members.iter().map(constant).collect();
        }
    }
    unexported.move_options(&[("description", "description")], &mut field);
    write_missing_values(schema, &mut unexported, &mut field);
    if constraints != json!({}) {
        field["constraints"] = constraints;
    }
    unexported.report_remaining(LANGUAGE, diagnostics);
    field
}

fn get_field_type(data_type: &DataType) -> &'static str {
    match data_type {
        DataType::String | DataType::Binary | DataType::Uuid => "string",
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => "integer",
        DataType::Decimal | DataType::Float32 | DataType::Float64 => "number",
        DataType::Boolean => "boolean",
        DataType::Date => "date",
        DataType::Time => "time",
        DataType::Timestamp => "datetime",
        DataType::Year => "year",
        DataType::YearMonth => "yearmonth",
        DataType::Geography => "geojson",
        DataType::Geopoint => "geopoint",
        DataType::List(item_type) if item_type.is_nested() => "array",
        DataType::List(_) => "list",
        DataType::Struct(_) | DataType::Map(_) => "object",
        DataType::Json | DataType::Any => "any",
    }
}

fn write_number(
    column: &Column,
    schema: &Schema,
    unexported: &mut UnexportedOptions,
    field: &mut Json,
    constraints: &mut Json,
) {
    for (keyword, limit) in take_limits(column, unexported) {
        constraints[keyword] = limit;
    }
    if is_integer_column(column) {
        unexported.take("scale");
        field["type"] = "integer".into();
    }
    let column_type = column.value_type.with_separators(schema.csv.decimal_mark, schema.csv.group_mark);
    let inherits = unexported.take("decimal_mark").is_none();
    if let Some(separator) = column_type
        .get_decimal_separator()
        .filter(|&separator| separator != '.' && !is_integer_column(column))
    {
        field["decimalChar"] = separator.to_string().into();
    }
    let inherited = schema.csv.group_mark.filter(|_| inherits).map(|separator| separator.to_string().into());
    if let Some(separator) = unexported.take("group_mark").or(inherited) {
        field["groupChar"] = separator;
    }
    if unexported.take("affixes").is_some() {
        field["bareNumber"] = false.into();
    }
    unexported.take("allow_non_finite");
}

/// Writes the options that depend on the column's type. Returns whether the field enforces that type.
fn write_type_options(
    column: &Column,
    schema: &Schema,
    unexported: &mut UnexportedOptions,
    field: &mut Json,
    constraints: &mut Json,
) -> bool {
    const ITEM_COUNT_KEYWORDS: &[(&str, &str)] = &[("min_items", "minLength"), ("max_items", "maxLength")];
    match &column.data_type {
        DataType::String => {
            unexported.move_options(&[("min_length", "minLength"), ("max_length", "maxLength")], constraints);
            if let Some(pattern) =
                unexported.options.get("pattern").and_then(Json::as_str).and_then(to_portable_regex)
            {
                unexported.take("pattern");
                // Some validators anchor a pattern without grouping it.
                constraints["pattern"] =
                    if pattern.contains('|') { format!("({pattern})") } else { pattern }.into();
            }
            if unexported.take_if("format", |format| format == "duration").is_some() {
                field["type"] = "duration".into();
            } else if let Some(format) =
                unexported.take_if("format", |format| format == "email" || format == "uri")
            {
                field["format"] = format;
            }
        }
        DataType::Boolean => {
            for (key, property) in [("true_values", "trueValues"), ("false_values", "falseValues")] {
                if let Some(values) = unexported.take(key) {
                    field[property] = to_string_array(&values);
                }
            }
        }
        DataType::Date | DataType::Time | DataType::Timestamp => write_format(column, unexported, field),
        DataType::Uuid => field["format"] = "uuid".into(),
        DataType::Binary if unexported.options.get("encoding").is_some_and(|encoding| encoding == "hex") => {}
        DataType::Binary => {
            unexported.take("encoding");
            field["format"] = "binary".into();
        }
        DataType::Geopoint => {
            field["format"] =
                unexported.take("format").filter(|format| format != "pair").unwrap_or("default".into())
        }
        DataType::Geography if unexported.take_if("format", |format| format == "geojson").is_none() => {
            field["type"] = "string".into();
            return false;
        }
        DataType::Struct(_) | DataType::Map(_) => unexported.move_options(ITEM_COUNT_KEYWORDS, constraints),
        DataType::List(item_data_type) if item_data_type.is_nested() => {
            unexported.move_options(ITEM_COUNT_KEYWORDS, constraints)
        }
        DataType::List(item_data_type) => {
            unexported.move_options(&[("delimiter", "delimiter")], field);
            unexported.move_options(ITEM_COUNT_KEYWORDS, constraints);
            let item_type = get_field_type(item_data_type);
            let is_exact = **item_data_type == DataType::String
                || !matches!(item_type, "string" | "any" | "year" | "yearmonth" | "geopoint" | "geojson");
            field["itemType"] = if is_exact { item_type } else { "string" }.into();
            let is_check = |key: &String| {
                !matches!(&**key, "type" | "true_values" | "false_values")
                    && (key != "format" || item_type == "string")
            };
            unexported.take_if("items", |items| {
                is_exact && !items.as_object().is_some_and(|items| items.keys().any(is_check))
            });
        }
        DataType::Json | DataType::Any => {
            match unexported
                .take_if("kinds", |kinds| *kinds == json!(["object"]) || *kinds == json!(["array"]))
            {
                Some(kinds) => {
                    field["type"] = kinds[0].clone();
                    unexported.move_options(ITEM_COUNT_KEYWORDS, constraints);
                }
                None => return column.data_type == DataType::Any,
            }
        }
        DataType::Int8
        | DataType::Int16
        | DataType::Int32
        | DataType::Int64
        | DataType::Decimal
        | DataType::Float32
        | DataType::Float64 => write_number(column, schema, unexported, field, constraints),
        DataType::Year | DataType::YearMonth | DataType::Geography => {}
    }
    true
}

fn write_format(column: &Column, unexported: &mut UnexportedOptions, field: &mut Json) {
    let default_format = get_default_format(get_field_type(&column.data_type));
    if unexported.take_if("format", |format| *format == default_format).is_some() {
        return;
    }
    let (format, is_only) = get_first_format(unexported.options.get("format"));
    let pattern = to_strftime(format);
    if is_numeric_format(format) {
        field["type"] = "number".into();
    } else if is_only && (format == "iso" || pattern.is_some()) {
        unexported.take("format");
    }
    if let Some(pattern) = pattern {
        field["format"] = pattern.into();
    }
}

/// Formats a bound or an `enum` member. A temporal constant must be in the field's `format`.
fn format_constant(column: &Column, value: &Json, format: Option<&str>) -> Json {
    let canonical = to_canonical_constant(column, value);
    let Some((format, text)) = format.filter(|_| column.data_type.is_temporal()).zip(canonical.as_str())
    else {
        return canonical;
    };
    let (local_time, offset) = match column.value_type.parse_canonical(text) {
        Value::Date(date) => (date.and_time(NaiveTime::MIN), None),
        Value::Time(time, offset) => (DateTime::UNIX_EPOCH.date_naive().and_time(time), offset),
        Value::Timestamp(local_time, offset) => (local_time, offset),
        _ => return canonical,
    };
    let instant = FixedOffset::east_opt(offset.unwrap_or(0))
        .and_then(|zone| local_time.and_local_timezone(zone).single());
    let mut formatted = String::new();
    // Python's `%f` is chrono's `%6f`.
    match instant.map(|instant| write!(formatted, "{}", instant.format(&format.replace("%f", "%6f")))) {
        Some(Ok(())) => formatted.into(),
        _ => canonical,
    }
}
