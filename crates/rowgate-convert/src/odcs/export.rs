//! Exports tables as a data contract of version 3.2.

use serde_json::{Value as Json, json};

use super::property::STRING_FORMATS;
use crate::dataset::{ExportedTable, to_string_list};
use crate::dates::{get_first_format, to_java};
use crate::diagnostics::Diagnostics;
use crate::numbers::{BOUND_KEYWORDS, to_json_number};
use crate::regex::to_portable_regex;
use crate::text::{iter_items, to_unquoted_string};
use crate::unexported::{UnexportedOptions, is_null_rejected, report_thresholds, to_canonical_constant};
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Column, Schema};
use rowgate_core::types::{DataType, TypeCategory};
use rowgate_core::yaml;

const LANGUAGE: &str = "ODCS";

pub fn export_contract(tables: &[ExportedTable<'_>], name: &str, diagnostics: &mut Diagnostics) -> String {
    let export = |table: &ExportedTable<'_>| {
        table.with_diagnostics(diagnostics, |diagnostics| export_table(table, diagnostics))
    };
    let mut objects: Vec<_> = tables.iter().map(export).collect();
    for (table_index, table) in tables.iter().enumerate() {
        for key in &table.foreign_keys {
            let mut relationship = json!({"type": "foreignKey"});
            for (side, index, columns) in
                [("from", table_index, key.columns), ("to", key.parent_index, key.parent_columns)]
            {
                let references = columns
                    .iter()
                    .map(|&column_index| build_reference(&mut objects[index], index, column_index));
                relationship[side] = references.collect();
            }
            append_item(&mut objects[table_index], "relationships", relationship);
        }
    }
    yaml::to_string(&json!({
        "apiVersion": "v3.2.0",
        "kind": "DataContract",
        "id": name,
        "name": name,
        "version": "1.0.0",
        "status": "draft",
        "schema": objects,
    }))
}

/// Refers to a property by name if the standard allows both names, and otherwise by new ids.
fn build_reference(object: &mut Json, table_index: usize, column_index: usize) -> String {
    let names = [&object["name"], &object["properties"][column_index]["name"]].map(to_unquoted_string);
    let is_identifier = |name: &String| {
        name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    if names.iter().all(is_identifier) {
        return names.join(".");
    }
    let (table_id, column_id) =
        (format!("table_{}", table_index + 1), format!("column_{}", column_index + 1));
    object["id"] = (*table_id).into();
    object["properties"][column_index]["id"] = (*column_id).into();
    format!("schema/{table_id}/properties/{column_id}")
}

fn append_item(element: &mut Json, key: &str, item: Json) {
    match &mut element[key] {
        Json::Array(items) => items.push(item),
        absent => *absent = json!([item]),
    }
}

fn export_table(table: &ExportedTable<'_>, diagnostics: &mut Diagnostics) -> Json {
    let schema = table.schema;
    let mut unexported = UnexportedOptions::from_schema(schema);
    let mut object = json!({"name": table.name, "logicalType": "object"});
    copy_description(unexported.take("description"), &mut object);
    let export = |(index, column)| export_property(column, &format!("columns[{index}]."), diagnostics);
    object["properties"] = schema.columns.iter().enumerate().map(export).collect();
    if schema.primary_key.iter().all(|&index| index < schema.columns.len()) {
        unexported.take("primary_key");
        for (&index, position) in schema.primary_key.iter().zip(1..) {
            object["properties"][index]["primaryKey"] = true.into();
            object["properties"][index]["primaryKeyPosition"] = position.into();
        }
    }
    for key in iter_items(&unexported.take("unique").unwrap_or_default()) {
        let arguments = json!({"properties": to_string_list(key)});
        append_item(
            &mut object,
            "quality",
            json!({"metric": "duplicateValues", "mustBe": 0, "arguments": arguments}),
        );
    }
    for (gate, operator) in [("min_rows", "mustBeGreaterOrEqualTo"), ("max_rows", "mustBeLessOrEqualTo")] {
        if let Some(limit) = schema.document["gates"].get(gate) {
            append_item(&mut object, "quality", json!({"metric": "rowCount", operator: limit}));
        }
    }
    unexported
        .take_if("gates", |gates| gates.get("max_rejected").or(gates.get("max_rejected_percent")).is_none());
    export_conditions(schema, &mut object, diagnostics);
    unexported.report_remaining(LANGUAGE, diagnostics);
    object
}

/// Writes each rule and check as a query that must return 0.
fn export_conditions(schema: &Schema, object: &mut Json, diagnostics: &mut Diagnostics) {
    report_thresholds(schema, LANGUAGE, diagnostics);
    for key in ["rules", "checks"] {
        for (index, item) in iter_items(&schema.document[key]).enumerate() {
            let (name, check) = (to_unquoted_string(&item["name"]), to_unquoted_string(&item["check"]));
            let is_warning_only = item["severity"] == "warning";
            let query = if key == "rules" {
                format!("SELECT COUNT(*) FROM ${{object}} WHERE NOT ({check})")
            } else if item["rows"] == "accepted" || has_parameter(&check) {
                let reason = format!(
                    "the check {} depends on a parameter or on the accepted rows",
                    quote_value(&name)
                );
                diagnostics.add_loss_or_note(is_warning_only, &format!("checks[{index}]"), reason);
                continue;
            } else {
                format!("SELECT CASE WHEN {check} THEN 0 ELSE 1 END FROM ${{object}}")
            };
            let severity = if is_warning_only { "warning" } else { "error" };
            append_item(
                object,
                "quality",
                json!({"name": name, "type": "sql", "query": query, "mustBe": 0, "severity": severity}),
            );
        }
    }
}

/// Whether `check` has a `:name` outside its string literals. `::` is a cast.
fn has_parameter(check: &str) -> bool {
    check.split('\'').step_by(2).any(|code| code.replace("::", "").contains(':'))
}

fn copy_description(description: Option<Json>, target: &mut Json) {
    if let Some(description) = description {
        target["description"] = to_unquoted_string(&description).into();
    }
}

fn export_property(column: &Column, path_prefix: &str, diagnostics: &mut Diagnostics) -> Json {
    let mut unexported = UnexportedOptions::from_member(path_prefix.to_owned(), column, diagnostics);
    let (mut property, mut options) = (json!({"name": column.name}), json!({}));
    if !write_type(column, &mut unexported, &mut property, &mut options) {
        unexported.report_loss("type", LANGUAGE, diagnostics);
    }
    let mut export_member =
        |member: &Column, key: &str| export_property(member, &format!("{path_prefix}{key}."), diagnostics);
    let remove_name = |mut member: Json| {
        member.as_object_mut().map(|keys| keys.shift_remove("name"));
        member
    };
    match (&column.data_type, column.members()) {
        (DataType::Struct(_), fields) => {
            let fields = fields.iter().enumerate();
            property["properties"] =
                fields.map(|(index, field)| export_member(field, &format!("fields[{index}]"))).collect();
        }
        (DataType::List(_), [item]) => property["items"] = remove_name(export_member(item, "items")),
        (DataType::Map(_), [value]) => {
            property["map"] = json!({"key": {"logicalType": "string"}, "value": remove_name(export_member(value, "values"))});
        }
        _ => {}
    }
    let is_number = column.data_type.get_category() == TypeCategory::Number;
    if property.get("logicalType").is_some_and(|_| is_number || column.data_type.is_temporal()) {
        for (key, keyword) in BOUND_KEYWORDS.into_iter().chain([("multiple_of", "multipleOf")]) {
            let convert = |bound: Json| {
                if is_number { to_json_number(bound) } else { to_canonical_constant(column, &bound) }
            };
            if let Some(bound) = unexported.take(key) {
                options[keyword] = convert(bound);
            }
        }
    }
    if options != json!({}) {
        property["logicalTypeOptions"] = options;
    }
    for key in ["required", "fields", "items", "values"] {
        unexported.take(key);
    }
    if is_null_rejected(column) {
        property["required"] = true.into();
    }
    unexported.move_options(&[("unique", "unique")], &mut property);
    let is_scalar_list =
        |members: &Json| iter_items(members).all(|member| !member.is_array() && !member.is_object());
    for member in iter_items(&unexported.take_if("enum", is_scalar_list).unwrap_or_default()) {
        let item = json!({"value": to_canonical_constant(column, member)});
        if !iter_items(&property["enum"]).any(|earlier| *earlier == item) {
            append_item(&mut property, "enum", item);
        }
    }
    if unexported.take("sensitive").is_some() {
        property["classification"] = "confidential".into();
    }
    copy_description(unexported.take("description"), &mut property);
    unexported.report_remaining(LANGUAGE, diagnostics);
    property
}

/// Writes the types of `property`, and its `options` other than bounds. Returns whether they enforce the type.
fn write_type(
    column: &Column,
    unexported: &mut UnexportedOptions,
    property: &mut Json,
    options: &mut Json,
) -> bool {
    const ITEM_COUNTS: &[(&str, &str)] = &[("min_items", "minItems"), ("max_items", "maxItems")];
    const PROPERTY_COUNTS: &[(&str, &str)] =
        &[("min_items", "minProperties"), ("max_items", "maxProperties")];
    let mut set_types = |logical_type: &str, physical_type: Option<String>| {
        property["logicalType"] = logical_type.into();
        if let Some(physical_type) = physical_type {
            property["physicalType"] = physical_type.into();
        }
    };
    match &column.data_type {
        DataType::String => {
            set_types("string", None);
            write_string_options(unexported, options);
        }
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => {
            set_types("integer", None);
            options["format"] = column.data_type.name().replace("int", "i").into();
        }
        DataType::Float32 | DataType::Float64 => {
            set_types("number", None);
            options["format"] = column.data_type.name().replace("float", "f").into();
        }
        DataType::Decimal => {
            let format_type =
                |precision| format!("decimal({precision},{})", unexported.take("scale").unwrap_or(0.into()));
            let precision = column.options.get("precision");
            set_types("number", precision.map(format_type));
            unexported.take("precision");
            if column.options.get("multiple_of").is_none()
                && let Some(scale) = unexported.take("scale")
            {
                // YAML 1.1 reads an exponent without a decimal point as a string.
                options["multipleOf"] = format!("1.0e-{scale}").parse().unwrap_or_default();
            }
        }
        DataType::Boolean => set_types("boolean", None),
        DataType::Date | DataType::Time | DataType::Timestamp => {
            set_types(column.data_type.name(), None);
            write_temporal_options(&column.data_type, unexported, options);
        }
        DataType::Uuid => {
            set_types("string", Some("uuid".to_owned()));
            options["format"] = "uuid".into();
        }
        DataType::Binary => {
            set_types("string", None);
            if unexported.options.get("encoding").is_none_or(|encoding| encoding == "base64") {
                unexported.take("encoding");
                options["format"] = "byte".into();
            }
        }
        DataType::Struct(_) => set_types("object", None),
        DataType::List(_) => {
            set_types("array", None);
            unexported.move_options(ITEM_COUNTS, options);
        }
        DataType::Map(_) => set_types("map", None),
        DataType::Json | DataType::Any => {
            match unexported
                .take_if("kinds", |kinds| *kinds == json!(["object"]) || *kinds == json!(["array"]))
            {
                Some(kinds) => {
                    set_types(&to_unquoted_string(&kinds[0]), None);
                    unexported.move_options(
                        if kinds[0] == "array" { ITEM_COUNTS } else { PROPERTY_COUNTS },
                        options,
                    );
                }
                None if column.data_type == DataType::Json => property["physicalType"] = "json".into(),
                None => {}
            }
        }
        DataType::Year | DataType::YearMonth | DataType::Geography | DataType::Geopoint => return false,
    }
    true
}

fn write_string_options(unexported: &mut UnexportedOptions, options: &mut Json) {
    unexported.move_options(&[("min_length", "minLength"), ("max_length", "maxLength")], options);
    if let Some(pattern) =
        unexported.options.get("pattern").and_then(Json::as_str).and_then(to_portable_regex)
    {
        unexported.take("pattern");
        options["pattern"] = format!("^(?:{pattern})$").into();
    }
    if let Some(format) =
        unexported.take_if("format", |format| STRING_FORMATS.iter().any(|name| format == name))
    {
        options["format"] = format;
    }
}

fn write_temporal_options(data_type: &DataType, unexported: &mut UnexportedOptions, options: &mut Json) {
    if let (format, true) = get_first_format(unexported.options.get("format"))
        && let Some(pattern) = to_java(format)
    {
        unexported.take("format");
        options["format"] = pattern.into();
    }
    if let Some(offset) = unexported.take("offset") {
        options["timezone"] = (offset == "required").into();
    }
    // With `defaultTimezone`, an offset is optional.
    if options["timezone"] != true && *data_type == DataType::Timestamp {
        unexported.move_options(&[("timezone", "defaultTimezone")], options);
    }
}
