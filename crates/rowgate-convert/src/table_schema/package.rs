//! Imports and exports a Frictionless Data Package: one resource for each table.

use serde_json::{Value as Json, json};

use super::export::build_table_schema;
use super::field::get_description;
use super::import::import_resource;
use crate::dataset::{
    ExportedTable, ImportedForeignKey, ImportedTable, build_dataset, check_table_count, to_string_list,
};
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;
use crate::text::iter_items;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::parse_document;

pub fn import_package(bytes: &[u8], diagnostics: &mut Diagnostics) -> Result<Json, Error> {
    let package = parse_document(bytes)?;
    let resources = package["resources"].as_array();
    let resources = resources.ok_or_else(|| {
        build_source_error("resources", "expected a data package with a list of `resources`")
    })?;
    check_table_count(resources.iter().filter(|resource| resource["schema"].is_object()).count())?;
    let (mut tables, mut ignored_files) = (Vec::new(), vec!["datapackage.*".to_owned()]);
    for (index, resource) in resources.iter().enumerate() {
        let path = format!("resources[{index}]");
        match &resource["schema"] {
            Json::Object(_) => tables.push(import_table(resource, &path)?),
            schema => {
                if let Some(location) = schema.as_str() {
                    let reason =
                        format!("the schema {} is not inline, and is never fetched", quote_value(location));
                    diagnostics.add_loss(format!("{path}.schema"), reason);
                }
                ignored_files.extend(build_file_patterns(resource));
            }
        }
    }
    let mut document =
        get_description(&package).map_or(json!({}), |description| json!({"description": description}));
    document["tables"] = build_dataset(tables, diagnostics)["tables"].take();
    document["ignore_files"] = ignored_files.into();
    Ok(document)
}

/// The `path` of `resource` as glob patterns. Of a URL, only the file name is kept.
fn build_file_patterns(resource: &Json) -> Vec<String> {
    let build_pattern = |path: &String| match path.contains("://") {
        true => globset::escape(path.rsplit('/').next().unwrap_or(path)),
        false => globset::escape(path.trim_start_matches("./")),
    };
    to_string_list(&resource["path"]).iter().map(build_pattern).collect()
}

fn import_table(resource: &Json, path: &str) -> Result<ImportedTable, Error> {
    let name =
        resource["name"].as_str().ok_or_else(|| build_source_error(path, "missing required key `name`"))?;
    let mut table = ImportedTable { name: name.to_owned(), ..ImportedTable::default() };
    let mut diagnostics = Diagnostics::default();
    table.schema = import_resource(resource, &resource["schema"], &mut diagnostics)?;
    table.diagnostics.append_under_path(&format!("{path}.schema."), diagnostics);
    match &build_file_patterns(resource)[..] {
        [] => _ = table.settings.insert("required".to_owned(), resource.get("data").is_none().into()),
        [only] if *only == format!("{name}.csv") => {}
        patterns => _ = table.settings.insert("files".to_owned(), patterns.into()),
    }
    for (index, key) in iter_items(&resource["schema"]["foreignKeys"]).enumerate() {
        let parent = key["reference"]["resource"].as_str().filter(|parent| !matches!(*parent, "" | "self"));
        table.foreign_keys.push(ImportedForeignKey {
            path: format!("{path}.schema.foreignKeys[{index}]"),
            columns: to_string_list(&key["fields"]),
            parent_table: parent.unwrap_or(name).to_owned(),
            parent_columns: to_string_list(&key["reference"]["fields"]),
            ..ImportedForeignKey::default()
        });
    }
    Ok(table)
}

pub fn export_package(tables: &[ExportedTable<'_>], name: &str, diagnostics: &mut Diagnostics) -> String {
    let export_resource = |(table_index, table): (usize, &ExportedTable<'_>)| {
        let mut schema =
            table.with_diagnostics(diagnostics, |diagnostics| build_table_schema(table.schema, diagnostics));
        let foreign_keys = table.foreign_keys.iter().map(|key| {
            let parent = &tables[key.parent_index];
            let mut reference =
                if key.parent_index == table_index { json!({}) } else { json!({"resource": parent.name}) };
            reference["fields"] = parent.iter_column_names(key.parent_columns).collect();
            json!({"fields": table.iter_column_names(key.columns).collect::<Json>(), "reference": reference})
        });
        if foreign_keys.len() > 0 {
            schema["foreignKeys"] = foreign_keys.collect();
        }
        json!({"name": table.name, "type": "table", "path": format!("{}.csv", table.name), "schema": schema})
    };
    let resources: Json = tables.iter().enumerate().map(export_resource).collect();
    let package = json!({"$schema": "https://datapackage.org/profiles/2.0/datapackage.json", "name": name, "resources": resources});
    format!("{package:#}\n")
}
