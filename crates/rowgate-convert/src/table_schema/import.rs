//! Imports a Frictionless Table Schema, version 1 or 2.

use serde_json::{Value as Json, json};

use super::field::{self, get_description, strip_labels};
use crate::column_builder::{add_columns, check_column_count};
use crate::diagnostics::Diagnostics;
use crate::error::{ConvertError, build_source_error};
use crate::language::Options;
use rowgate_core::error::Error;
use rowgate_core::finding::{quote_value, truncate_value};
use rowgate_core::schema::parse_document;

pub fn import_schema(text: &str, options: &Options, diagnostics: &mut Diagnostics) -> Result<Json, Error> {
    let root = parse_document(text.as_bytes())?;
    let resource = select_resource(&root, options.table.as_deref())?;
    let source = resource.get("schema").filter(|_| resource.get("fields").is_none()).unwrap_or(resource);
    report_foreign_keys(source, &resource["name"], diagnostics);
    import_resource(resource, source, diagnostics)
}

/// Imports `source`, the Table Schema of `resource`, without its foreign keys.
pub fn import_resource(resource: &Json, source: &Json, diagnostics: &mut Diagnostics) -> Result<Json, Error> {
    let Some(fields) = source["fields"].as_array() else {
        let message =
            "expected a Table Schema with a list of `fields`, or a data package that holds one inline";
        return Err(build_source_error("fields", message));
    };
    check_column_count(fields.len())?;
    let mut document = json!({});
    if let Some(description) = get_description(source) {
        document["description"] = description.into();
    }
    let builders = fields
        .iter()
        .enumerate()
        .map(|(index, field)| field::import_field(field, &format!("fields[{index}]"), diagnostics));
    add_columns(&mut document, builders.collect::<Result<_, _>>()?);
    match &source["primaryKey"] {
        Json::String(name) => document["primary_key"] = json!([name]),
        key if key.is_null() || key == &json!([]) => {}
        key => document["primary_key"] = key.clone(),
    }
    if let Some(keys) = source.get("uniqueKeys") {
        document["unique"] = keys.clone();
    }
    if let Some(markers) = source.get("missingValues") {
        document["null_values"] = strip_labels(markers);
    }
    // Early drafts of version 2 wrap the value in a list.
    let fields_match = source["fieldsMatch"].get(0).unwrap_or(&source["fieldsMatch"]);
    document["extra_columns"] = match fields_match.as_str() {
        None | Some("exact" | "equal" | "superset") => "reject".into(),
        Some("subset" | "partial") => "ignore".into(),
        Some(other) => {
            let message =
                format!("expected exact, equal, subset, superset or partial, got {}", quote_value(other));
            return Err(build_source_error("fieldsMatch", message));
        }
    };
    import_dialect(resource, &mut document, diagnostics);
    report_custom_checks(source, diagnostics);
    Ok(document)
}

/// The resource of a data package that `table` names, or `root` if it is not a package.
fn select_resource<'a>(root: &'a Json, table: Option<&str>) -> Result<&'a Json, Error> {
    // Published schemas list sample files under `resources`.
    let Some(resources) = root["resources"].as_array().filter(|_| root.get("fields").is_none()) else {
        return Ok(root);
    };
    let tables: Vec<_> = resources.iter().filter(|resource| resource.get("schema").is_some()).collect();
    match (table, &tables[..]) {
        (_, []) => Ok(root),
        (None, [only]) => Ok(only),
        _ => tables
            .iter()
            .copied()
            .find(|resource| table.is_some_and(|name| resource["name"] == name))
            .ok_or_else(|| {
                let names = tables.iter().filter_map(|resource| resource["name"].as_str());
                let table_names = names.map(str::to_owned).collect();
                Error::from(match table {
                    Some(name) => ConvertError::TableNotFound { name: name.to_owned(), table_names },
                    None => ConvertError::TableRequired { table_names },
                })
            }),
    }
}

fn import_dialect(resource: &Json, document: &mut Json, diagnostics: &mut Diagnostics) {
    const OPTIONS: [(&str, &str); 5] = [
        ("delimiter", "delimiter"),
        ("quoteChar", "quote"),
        ("escapeChar", "escape"),
        ("commentChar", "comment"),
        ("header", "header"),
    ];
    const AUTO_DETECTED_KEYS: [&str; 6] =
        ["$schema", "csv", "csvddfVersion", "doubleQuote", "lineTerminator", "skipInitialSpace"];
    let dialect = &resource["dialect"];
    for (key, value) in [dialect, &dialect["csv"]].into_iter().filter_map(Json::as_object).flatten() {
        match OPTIONS.iter().find(|(property, _)| property == key) {
            Some((_, option)) => document["csv"][option] = value.clone(),
            None if AUTO_DETECTED_KEYS.contains(&key.as_str()) => {}
            None => {
                diagnostics.add_note(format!("the dialect property {} is not imported", quote_value(key)))
            }
        }
    }
    if let Some(encoding) = resource.get("encoding") {
        document["csv"]["encoding"] = encoding.clone();
    }
}

fn report_foreign_keys(source: &Json, resource_name: &Json, diagnostics: &mut Diagnostics) {
    for (index, key) in source["foreignKeys"].as_array().into_iter().flatten().enumerate() {
        let (fields, other) = (truncate_value(&key["fields"].to_string()), &key["reference"]["resource"]);
        match other.as_str().filter(|name| !matches!(*name, "" | "self") && other != resource_name) {
            Some(name) => diagnostics.add_note(format!(
                "the foreign key {fields} into {} is checked only in a dataset",
                quote_value(name)
            )),
            None => diagnostics.add_loss(
                format!("foreignKeys[{index}]"),
                format!("the foreign key {fields} references the same table, which only a dataset can check"),
            ),
        }
    }
}

fn report_custom_checks(source: &Json, diagnostics: &mut Diagnostics) {
    for check in source["custom_checks"].as_array().into_iter().flatten() {
        let name = quote_value(check["name"].as_str().unwrap_or_default());
        diagnostics
            .add_note(format!("the custom check {name} is not part of Table Schema, so it is ignored"));
    }
}
