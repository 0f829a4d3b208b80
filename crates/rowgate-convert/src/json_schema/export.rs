//! Exports a JSON Schema for one row, with values in the canonical form of accepted rows.

use serde_json::{Value as Json, json};

use crate::diagnostics::Diagnostics;
use crate::numbers::{BOUND_KEYWORDS, is_integer_column, take_limits, to_json_number};
use crate::regex::to_portable_regex;
use crate::unexported::{
    UnexportedOptions, get_canonical_default, is_null_rejected, report_rules, to_canonical_constant,
};
use rowgate_core::finding::quote_value;
use rowgate_core::json_schema::JsonSchema;
use rowgate_core::schema::{Column, ExtraColumns, Schema};
use rowgate_core::types::DataType;

const LANGUAGE: &str = "JSON Schema";

pub fn export_schema(schema: &Schema, name: &str, diagnostics: &mut Diagnostics) -> String {
    let mut unexported = UnexportedOptions::from_schema(schema);
    let mut target = json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "title": name});
    unexported.move_options(&[("description", "description")], &mut target);
    write_object(&schema.columns, |index| format!("columns[{index}]"), &mut target, diagnostics);
    if unexported.take("extra_columns").is_some() {
        target["additionalProperties"] = false.into();
    }
    if let Some(json_schema) = unexported.take("json_schema").and(schema.json_schema.as_deref()) {
        embed_schema(json_schema, "row", &mut target);
    }
    for key in ["strict_json", "exact_keys", "empty_cell_is_null"] {
        unexported.take(key);
    }
    unexported.take_if("null_values", |markers| *markers == json!([]));
    unexported.report_remaining(LANGUAGE, diagnostics);
    report_rules(schema, LANGUAGE, diagnostics);
    format!("{target:#}\n")
}

/// Writes the schema of a row or a struct. `format_path` gives the document path of each of `columns`.
fn write_object(
    columns: &[Column],
    format_path: impl Fn(usize) -> String,
    target: &mut Json,
    diagnostics: &mut Diagnostics,
) {
    target["type"] = "object".into();
    for (index, column) in columns.iter().enumerate() {
        target["properties"][&column.name] = export_column(&format_path(index), column, diagnostics);
    }
    let is_required = |column: &&Column| {
        (is_null_rejected(column) && column.must_be_present())
            || (column.requires_key && !column.is_warning_only)
    };
    target["required"] = columns.iter().filter(is_required).map(|column| &*column.name).collect();
}

/// Adds the assertions of `json_schema` to `target`. `name` must be unique in the export.
fn embed_schema(json_schema: &JsonSchema, name: &str, target: &mut Json) {
    let mut document = json_schema.document.clone();
    // With its own identifier, its references resolve to its own definitions.
    if document.get("$defs").is_some() {
        document["$id"] = format!("urn:rowgate:{name}").into();
    }
    match &mut target["allOf"] {
        Json::Array(schemas) => schemas.push(document),
        absent => *absent = json!([document]),
    }
}

/// Builds the schema of `column`, which is at `path` in the schema document.
fn export_column(path: &str, column: &Column, diagnostics: &mut Diagnostics) -> Json {
    let mut unexported = UnexportedOptions::from_member(format!("{path}."), column, diagnostics);
    let mut target = export_value_schema(path, column, &mut unexported, diagnostics);
    for key in ["required", "nullable", "absent_is_null"] {
        unexported.take(key);
    }
    let rejects_null = is_null_rejected(column)
        || column.rejects_null_item()
        || (column.nullable == Some(false) && !column.is_warning_only);
    if !rejects_null {
        for (keyword, null_value) in [("type", json!("null")), ("enum", Json::Null)] {
            match target.get_mut(keyword) {
                Some(Json::Array(items)) => {
                    items.extend((!items.contains(&null_value)).then_some(null_value))
                }
                Some(single_value) => *single_value = json!([single_value, null_value]),
                None => {}
            }
        }
    } else if target.get("type").is_none() {
        target["type"] = json!(["object", "array", "string", "number", "boolean"]);
    } else if column.data_type == DataType::String
        && column.is_null_value("")
        && target["minLength"].as_u64() < Some(1)
    {
        target["minLength"] = 1.into();
    }
    if let Some(json_schema) = unexported.take("json_schema").and(column.json_schema.as_deref()) {
        embed_schema(json_schema, &format!("column-{}", column.id), &mut target);
    }
    if let Some(default) = unexported.take("default").and(get_canonical_default(column)) {
        target["default"] = default;
    }
    unexported.move_options(&[("description", "description")], &mut target);
    unexported.report_remaining(LANGUAGE, diagnostics);
    target
}

/// Builds the schema of a non-null value of `column`.
fn export_value_schema(
    path: &str,
    column: &Column,
    unexported: &mut UnexportedOptions,
    diagnostics: &mut Diagnostics,
) -> Json {
    let mut target = json!({"type": "string"});
    match &column.data_type {
        DataType::String => write_string(column, unexported, &mut target, diagnostics),
        DataType::Boolean => target["type"] = "boolean".into(),
        DataType::Date => {
            unexported.take_if("format", |format| format == "yyyy-MM-dd" || format == "iso");
            target["format"] = "date".into();
        }
        // The JSON Schema formats `time` and `date-time` require an offset.
        DataType::Time | DataType::Timestamp
            if unexported.options.get("offset").is_some_and(|rule| rule == "forbidden") => {}
        data_type @ (DataType::Time | DataType::Timestamp) => {
            target["format"] = if *data_type == DataType::Time { "time" } else { "date-time" }.into();
            if unexported.take("offset").is_none() {
                diagnostics.add_note(format!(
                    "the JSON Schema format requires a UTC offset, which is optional in column {}",
                    quote_value(&column.name)
                ));
            }
        }
        DataType::Year => {
            target = json!({"type": "integer", "minimum": 1, "maximum": 9999});
            for (key, keyword) in BOUND_KEYWORDS {
                if let Some(bound) = unexported.take(key) {
                    target[keyword] = to_json_number(bound);
                }
            }
        }
        DataType::YearMonth => target["pattern"] = "^[0-9]{4}-(0[1-9]|1[0-2])$".into(),
        DataType::Uuid => target["format"] = "uuid".into(),
        DataType::Binary => {
            let is_hex = unexported.take("encoding").is_some_and(|encoding| encoding == "hex");
            target["contentEncoding"] = if is_hex { "base16" } else { "base64" }.into();
        }
        DataType::Struct(_) | DataType::Map(_) | DataType::List(_) => {
            write_nested(path, column, unexported, &mut target, diagnostics)
        }
        DataType::Json | DataType::Any => {
            target = unexported.take("kinds").map_or(json!({}), |kinds| {
                let names =
                    kinds.as_array().into_iter().flatten().map(|kind| kind.as_str().unwrap_or("null"));
                json!({"type": names.collect::<Vec<_>>()})
            });
            for (key, prefix) in [("min_items", "min"), ("max_items", "max")] {
                if let Some(count) = unexported.take(key) {
                    target[format!("{prefix}Items")] = count.clone();
                    target[format!("{prefix}Properties")] = count;
                }
            }
        }
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 | DataType::Decimal => {
            write_number(column, None, unexported, &mut target)
        }
        DataType::Float32 => write_number(column, Some("float"), unexported, &mut target),
        DataType::Float64 => write_number(column, Some("double"), unexported, &mut target),
        DataType::Geography | DataType::Geopoint => {
            target["type"] = json!(["string", "object", "array"]);
            unexported.report_loss("type", LANGUAGE, diagnostics);
        }
    }
    if let Some(Json::Array(members)) = unexported.take("enum") {
        target["enum"] = members.iter().map(|member| to_canonical_constant(column, member)).collect();
    }
    target
}

fn write_string(
    column: &Column,
    unexported: &mut UnexportedOptions,
    target: &mut Json,
    diagnostics: &mut Diagnostics,
) {
    unexported.move_options(
        &[("min_length", "minLength"), ("max_length", "maxLength"), ("format", "format")],
        target,
    );
    let Some(pattern) = unexported.options.get("pattern").and_then(Json::as_str).and_then(to_portable_regex)
    else {
        return;
    };
    unexported.take("pattern");
    let classes = pattern.replace(r"\\", "").replace(r"[\s\S]", "").to_ascii_lowercase();
    if [r"\d", r"\w", r"\b"].iter().any(|class| classes.contains(class)) {
        let name = quote_value(&column.name);
        diagnostics.add_note(format!(
            r"in JSON Schema \d, \w and \b match only ASCII, unlike the pattern of column {name}"
        ));
    }
    let is_anchored = pattern.starts_with('^') && pattern.ends_with('$') && !pattern.ends_with(r"\$");
    target["pattern"] = match (pattern.contains('|'), is_anchored) {
        (true, _) => format!("^(?:{pattern})$"),
        (false, true) => pattern,
        (false, false) => format!("^{pattern}$"),
    }
    .into();
}

/// `format` is OpenAPI's name for the width of a float.
fn write_number(
    column: &Column,
    format: Option<&str>,
    unexported: &mut UnexportedOptions,
    target: &mut Json,
) {
    target["type"] = if is_integer_column(column) { "integer" } else { "number" }.into();
    if let Some(format) = format {
        target["format"] = format.into();
    }
    for (keyword, limit) in take_limits(column, unexported) {
        target[keyword] = limit;
    }
    let scale = unexported.take("scale").and_then(|scale| scale.as_u64()).filter(|&scale| scale > 0);
    let unit = scale.map(|scale| format!("0.{}1", "0".repeat(scale as usize - 1)).into());
    let mut steps = unexported.take("multiple_of").into_iter().chain(unit).map(to_json_number);
    if let Some(step) = steps.next() {
        target["multipleOf"] = step;
    }
    if let Some(step) = steps.next() {
        target["allOf"] = json!([{"multipleOf": step}]);
    }
}

fn write_nested(
    path: &str,
    column: &Column,
    unexported: &mut UnexportedOptions,
    target: &mut Json,
    diagnostics: &mut Diagnostics,
) {
    let format_path = |index| format!("{path}.{}", column.format_member_key(index));
    let (type_name, keyword, [min_keyword, max_keyword]) = match column.data_type {
        DataType::List(_) => ("array", "items", ["minItems", "maxItems"]),
        _ => ("object", "additionalProperties", ["minProperties", "maxProperties"]),
    };
    if let (DataType::Struct(_), Some(nested)) = (&column.data_type, &column.nested) {
        write_object(&nested.members, format_path, target, diagnostics);
        if nested.names.extra_columns == Some(ExtraColumns::Reject) && !column.is_warning_only {
            target[keyword] = false.into();
        }
    } else {
        target["type"] = type_name.into();
        target[keyword] = export_column(&format_path(0), &column.members()[0], diagnostics);
    }
    for key in ["fields", "extra_fields", "items", "values"] {
        unexported.take(key);
    }
    unexported.move_options(&[("min_items", min_keyword), ("max_items", max_keyword)], target);
}
