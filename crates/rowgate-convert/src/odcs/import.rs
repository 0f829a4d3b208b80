//! Imports the tables of a data contract, and their relationships.

use foldhash::HashSet;
use serde_json::{Value as Json, json};

use super::names::get_physical_name;
use super::property::{import_property, is_stored_property};
use super::quality::import_quality;
use crate::dataset::{ImportedForeignKey, ImportedTable, TableDraft, check_table_count, to_string_list};
use crate::error::build_source_error;
use crate::language::Options;
use crate::physical_type::parse_dialect;
use crate::sql::Dialect;
use crate::text::{iter_items, to_unquoted_string};
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{normalize_name, parse_document};

pub fn import_contract(bytes: &[u8], options: &Options) -> Result<Vec<ImportedTable>, Error> {
    let contract = parse_document(bytes)?;
    let version = contract["apiVersion"].as_str().unwrap_or_default();
    if !version.trim_start_matches('v').starts_with("3.") {
        let message = format!("expected a data contract of version v3.x, got {}", quote_value(version));
        return Err(build_source_error("apiVersion", message));
    }
    let objects: Vec<_> = iter_items(&contract["schema"]).collect();
    check_table_count(objects.iter().filter(|object| has_properties(object)).count())?;
    let dialect = parse_dialect(options)?;
    let tables = objects.iter().enumerate().filter(|(_, object)| has_properties(object));
    tables
        .map(|(index, object)| import_object(object, format!("schema[{index}]"), &objects, dialect))
        .collect()
}

fn has_properties(object: &Json) -> bool {
    iter_items(&object["properties"]).any(is_stored_property)
}

fn import_object(
    object: &Json,
    path: String,
    objects: &[&Json],
    dialect: Option<Dialect>,
) -> Result<ImportedTable, Error> {
    let name = object.get("name").ok_or_else(|| build_source_error(&path, "missing required key `name`"))?;
    let mut draft =
        TableDraft::new(to_unquoted_string(name), path.clone(), iter_items(&object["properties"]).count())?;
    draft.document.extend(object["description"].as_str().map(|text| ("description".to_owned(), text.into())));
    let (properties, computed): (Vec<_>, Vec<_>) =
        iter_items(&object["properties"]).enumerate().partition(|(_, property)| is_stored_property(property));
    for (_, property) in computed {
        let name = quote_value(&get_physical_name(property));
        draft.diagnostics.add_note(format!("{name} is a measure, so it is not a column"));
    }
    let get_path = |index: usize| format!("{path}.properties[{index}]");
    let mut used_names: HashSet<_> =
        properties.iter().map(|(_, property)| normalize_name(&get_physical_name(property))).collect();
    for &(index, property) in &properties {
        let mut builder = import_property(property, &get_path(index), dialect, &mut draft.diagnostics)?;
        if let Some(name) = property["name"].as_str().filter(|name| used_names.insert(normalize_name(name))) {
            builder.set_option("aliases", json!([name]));
        }
        draft.columns.push(builder);
    }
    let mut key_parts: Vec<_> =
        properties.iter().filter(|(_, property)| property["primaryKey"] == true).collect();
    key_parts.sort_by_key(|(_, property)| property["primaryKeyPosition"].as_u64().unwrap_or(u64::MAX));
    draft.primary_key = key_parts.iter().map(|(_, property)| get_physical_name(property)).collect();

    for (column_index, &(index, property)) in properties.iter().enumerate() {
        let (path, name) = (get_path(index), get_physical_name(property));
        import_quality(&mut draft, object, Some(column_index), &property["quality"], &path);
        import_relationships(&mut draft, property, &path, objects, Some(name));
    }
    import_quality(&mut draft, object, None, &object["quality"], &path);
    import_relationships(&mut draft, object, &path, objects, None);

    let mut table = draft.finish();
    let physical_name = get_physical_name(object);
    if normalize_name(&physical_name) != normalize_name(&table.name) {
        let names = [&table.name, &physical_name].map(|name| globset::escape(name));
        let patterns = names.into_iter().flat_map(|name| [format!("{name}.*"), name]);
        table.settings.insert("files".to_owned(), patterns.collect());
    }
    Ok(table)
}

/// `element` is a table, or the property for the column `column_name`.
fn import_relationships(
    draft: &mut TableDraft,
    element: &Json,
    path: &str,
    objects: &[&Json],
    column_name: Option<String>,
) {
    for (index, relationship) in iter_items(&element["relationships"]).enumerate() {
        let path = format!("{path}.relationships[{index}]");
        let child = match &column_name {
            Some(name) => Ok((draft.name.clone(), vec![name.clone()])),
            None => resolve_references(&relationship["from"], objects),
        };
        match child.and_then(|child| Ok((child, resolve_references(&relationship["to"], objects)?))) {
            Ok(((table, columns), (parent_table, parent_columns))) if table == draft.name => {
                let name = relationship["id"].as_str().map(str::to_owned);
                let key = ImportedForeignKey {
                    path,
                    name,
                    columns,
                    parent_table,
                    parent_columns,
                    ..ImportedForeignKey::default()
                };
                draft.foreign_keys.push(key);
            }
            Ok(((table, _), _)) => {
                let reason = format!("`from` must name this table, not {}", quote_value(&table));
                draft.diagnostics.add_loss(path, reason);
            }
            Err(reason) => draft.diagnostics.add_loss(path, reason),
        }
    }
}

/// Returns the table and the columns that one or several references name.
fn resolve_references(references: &Json, objects: &[&Json]) -> Result<(String, Vec<String>), String> {
    let resolve = |reference: &String| {
        resolve_reference(reference, objects).ok_or_else(|| {
            format!("{} is not a top-level property of a table in this contract", quote_value(reference))
        })
    };
    let resolved = to_string_list(references).iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
    let (mut tables, columns): (Vec<_>, Vec<_>) = resolved.into_iter().unzip();
    tables.dedup();
    match <[String; 1]>::try_from(tables) {
        Ok([table]) => Ok((table, columns)),
        Err(tables) => Err(format!("expected the properties of one table, got those of {}", tables.len())),
    }
}

/// Resolves `table.property` or `schema/ID/properties/ID`.
fn resolve_reference(reference: &str, objects: &[&Json]) -> Option<(String, String)> {
    let segments: Vec<_> = reference.trim_start_matches(['#', '/']).split('/').collect();
    let (keys, (table, column)) = match segments[..] {
        ["schema", table, "properties", column] => (["id", "name"], (table, column)),
        _ => (["name", "physicalName"], reference.rsplit_once('.')?),
    };
    let find = |elements: &mut dyn FnMut(&str) -> Option<usize>| keys.into_iter().find_map(elements);
    let object = objects[find(&mut |key| objects.iter().position(|object| object[key] == table))?];
    let properties = &object["properties"];
    let index = find(&mut |key| iter_items(properties).position(|property| property[key] == column))?;
    Some((to_unquoted_string(&object["name"]), get_physical_name(&properties[index])))
}
