//! Imports the schema of a row, or of an array of rows.

use std::sync::Arc;

use foldhash::HashSet;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::json_schema::{SourceFile, get_definition_name, iter_subschemas, link_schema};
use rowgate_core::schema::parse_document;
use serde_json::{Map, Value as Json, json};

use super::column::ColumnImporter;
use super::keywords::{MergedKeywords, OBJECT, Subschema};
use super::object::{ObjectShape, is_valid_name};
use super::remainder::Remainder;
use super::walker::SchemaWalker;
use crate::column_builder::check_column_count;
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;

const MAX_KEYWORD_NOTES: usize = 20;

pub fn import_schema(text: &str, diagnostics: &mut Diagnostics) -> Result<Json, Error> {
    import_document(&parse_document(text.as_bytes())?, "", Arc::default(), diagnostics)
}

/// Imports `source`, the content of the file `name`, which may reference `files`.
pub(super) fn import_document(
    source: &Json,
    name: &str,
    files: Arc<[SourceFile]>,
    diagnostics: &mut Diagnostics,
) -> Result<Json, Error> {
    let mut linked =
        link_schema(source, name, files).map_err(|error| build_source_error(&error.path, error.message))?;
    linked
        .unresolved_references
        .into_iter()
        .for_each(|error| diagnostics.add_loss(error.path, error.message));
    report_ignored_keywords(linked.ignored_keywords, diagnostics);
    let definitions =
        linked.document.as_object_mut().and_then(|root| root.shift_remove("$defs")).unwrap_or_default();
    let mut walker = SchemaWalker::new(&definitions, diagnostics);
    let mut row_schemas = vec![(&linked.document, "#".to_owned())];
    let mut keywords = walker.merge_schemas(&row_schemas)?;
    let mut description = keywords.description;
    let array_keywords = if keywords.has_keyword("items") && !keywords.has_keyword("properties") {
        row_schemas = keywords.list_subschemas("items");
        let item_keywords = walker.merge_schemas(&row_schemas)?;
        description = description.or(item_keywords.description);
        Some(std::mem::replace(&mut keywords, item_keywords))
    } else {
        None
    };
    let names = collect_property_names(&row_schemas, &definitions);
    if names.is_empty() {
        let message = "expected the schema of an object with `properties`, or of an array of them";
        return Err(build_source_error("properties", message));
    }
    check_column_count(names.len())?;

    let mut document = json!({});
    if let Some(description) = description {
        document["description"] = description.into();
    }
    let mut importer = ColumnImporter::new(walker);
    if import_row(&keywords, &names, &mut importer, &mut document).is_err() {
        // The copies of shared definitions exceed a size limit, so the schema stays in one piece.
        document["extra_columns"] = "ignore".into();
        document["columns"] = names.iter().map(|name| json!({"name": name, "type": "any"})).collect();
        let schemas = row_schemas.iter().map(|(schema, _)| (*schema).clone());
        document["json_schema"] = json!({"allOf": Json::from_iter(schemas), "$defs": definitions.as_object().unwrap_or(&Map::new())});
        importer
            .walker
            .diagnostics
            .add_note("the schema is too large to map to types, so it is kept under `json_schema`");
    } else if !importer.names_with_default.is_empty() {
        let names: Vec<_> = importer.names_with_default.iter().map(|name| quote_value(name)).collect();
        let note = format!(
            "`default` is only an annotation in JSON Schema, so it is not imported for {}",
            names.join(", ")
        );
        importer.walker.diagnostics.add_note(note);
    }
    document["strict_json"] = true.into();
    document["exact_keys"] = true.into();
    // In JSON, `""` is a string. In CSV, an empty cell is the only way to write a null.
    document["null_values"] = json!([]);
    document["empty_cell_is_null"] = true.into();
    if let Some(keywords) = array_keywords {
        import_batch_assertions(&keywords, &mut document, diagnostics);
    }
    Ok(document)
}

fn report_ignored_keywords(paths: Vec<String>, diagnostics: &mut Diagnostics) {
    let is_assertion = |path: &String| path.ends_with("/formatMinimum") || path.ends_with("/formatMaximum");
    let (assertions, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_assertion);
    for path in assertions {
        diagnostics.add_loss(path, "this extension of JSON Schema is not supported");
    }
    for path in others.into_iter().take(MAX_KEYWORD_NOTES) {
        diagnostics
            .add_note(format!("{path} is not a JSON Schema keyword in that position, so it is ignored"));
    }
}

/// Returns the keys that `schemas` name for the value itself, also in their alternatives and conditions.
fn collect_property_names<'a>(schemas: &[Subschema<'a>], definitions: &'a Json) -> Vec<&'a str> {
    let mut pending: Vec<_> = schemas.iter().rev().map(|(schema, _)| *schema).collect();
    let (mut names, mut seen_names, mut seen_definitions) =
        (Vec::new(), HashSet::default(), HashSet::default());
    while let Some(schema) = pending.pop() {
        let properties = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
        names.extend(
            properties.chain(required).filter(|name| is_valid_name(name) && seen_names.insert(*name)),
        );
        let first_added = pending.len();
        let definition = get_definition_name(&schema["$ref"]).filter(|name| seen_definitions.insert(*name));
        pending.extend(definition.map(|name| &definitions[name]));
        pending.extend(iter_subschemas(schema).filter_map(|(keyword, subschema)| {
            matches!(keyword, "allOf" | "anyOf" | "oneOf" | "if" | "then" | "else" | "dependentSchemas")
                .then_some(subschema)
        }));
        pending[first_added..].reverse();
    }
    names
}

/// Sets the columns and the `json_schema` of `document`. Fails if they exceed a size limit.
fn import_row<'a>(
    keywords: &MergedKeywords<'a>,
    names: &[&'a str],
    importer: &mut ColumnImporter<'a, '_>,
    document: &mut Json,
) -> Result<(), Error> {
    let mut remainder = Remainder::default();
    remainder.add_allowed_values(keywords);
    if keywords.get_possible_types() & OBJECT == 0 {
        remainder.add_schema(false.into());
    }
    let mut shape = ObjectShape::from_keywords(keywords, &mut remainder);
    // A key that only an alternative names is a column too, so that accepted rows keep it.
    if !shape.is_closed() || shape.properties.is_empty() {
        names.iter().for_each(|name| _ = shape.get_or_insert_property(name));
    }
    document["extra_columns"] = if shape.is_closed() { "reject" } else { "ignore" }.into();
    importer.walker.enclosing_definitions.extend(&keywords.definitions);
    document["columns"] = importer.import_properties(shape, 0)?.into();
    if let Some(json_schema) = importer.finish_remainder(remainder)? {
        document["json_schema"] = json_schema;
    }
    Ok(())
}

/// Imports the assertions about an array of rows.
fn import_batch_assertions(
    keywords: &MergedKeywords<'_>,
    document: &mut Json,
    diagnostics: &mut Diagnostics,
) {
    for assertion in &keywords.assertions {
        match assertion.keyword {
            "items" => {}
            "minItems" => document["gates"]["min_rows"] = assertion.get_count(),
            "maxItems" => document["gates"]["max_rows"] = assertion.get_count(),
            "uniqueItems" if document["extra_columns"] == "reject" => {
                let mut names = Vec::new();
                for column in document["columns"].as_array_mut().into_iter().flatten() {
                    column["nulls_collide"] = true.into();
                    names.push(column["name"].clone());
                }
                document["unique"] = json!([names]);
            }
            keyword => diagnostics.add_loss(
                &assertion.path,
                format!(
                    "Rowgate validates one row at a time, so it cannot apply `{keyword}` to the array of rows"
                ),
            ),
        }
    }
}
