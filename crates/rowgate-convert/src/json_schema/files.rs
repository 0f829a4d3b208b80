//! Imports a JSON Schema that consists of several files.

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::json_schema::{SourceFile, find_source};
use rowgate_core::schema::parse_document;
use serde_json::{Map, Value as Json};

use super::import::import_document;
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;

const MAX_FILES: usize = 1000;
const MAX_LISTED_NAMES: usize = 10;

/// One file of a JSON Schema.
#[derive(Clone, Debug)]
pub struct JsonSchemaFile {
    /// The file's path, with `/` between its segments.
    pub name: String,
    /// The file's JSON or YAML.
    pub bytes: Vec<u8>,
}

/// Imports the file named `root_name`, or else the one file that no other references.
pub fn import_files(
    files: &[JsonSchemaFile],
    root_name: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Json, Error> {
    if !(1..=MAX_FILES).contains(&files.len()) {
        return Err(build_source_error(
            "",
            format!("expected 1 to {MAX_FILES} JSON Schema files, got {}", files.len()),
        ));
    }
    let parse_file = |JsonSchemaFile { name, bytes }: &JsonSchemaFile| {
        let document = parse_document(bytes).map_err(|error| build_source_error(name, error.to_string()))?;
        Ok::<_, Error>(SourceFile { name: name.clone(), document })
    };
    let files: Arc<[SourceFile]> = files.iter().map(parse_file).collect::<Result<_, _>>()?;
    let mut candidates = match root_name {
        Some(name) => Vec::from_iter(
            files.iter().position(|file| file.name == name).or_else(|| find_source(&files, name)),
        ),
        None => list_unreferenced_files(&files),
    };
    if let [root] = candidates[..] {
        return import_document(&files[root].document, &files[root].name, Arc::clone(&files), diagnostics);
    }
    if candidates.is_empty() {
        candidates.extend(0..files.len());
    }
    let names: Vec<_> =
        candidates.iter().take(MAX_LISTED_NAMES).map(|&index| quote_value(&files[index].name)).collect();
    let message = format!("set `table` to the file that describes a row, such as {}", names.join(" or "));
    Err(build_source_error("", message))
}

fn list_unreferenced_files(files: &[SourceFile]) -> Vec<usize> {
    let mut is_referenced = vec![false; files.len()];
    for (index, file) in files.iter().enumerate() {
        let mut uris = foldhash::HashSet::default();
        collect_referenced_uris(&file.document, &mut uris);
        for target in uris.into_iter().take(MAX_FILES).filter_map(|uri| find_source(files, uri)) {
            is_referenced[target] |= target != index;
        }
    }
    // An archive may also contain sample data.
    let is_schema = |document: &Json| {
        ["$schema", "$ref", "properties", "items", "allOf", "anyOf", "oneOf"]
            .iter()
            .any(|key| document.get(key).is_some())
    };
    (0..files.len()).filter(|&index| !is_referenced[index] && is_schema(&files[index].document)).collect()
}

fn collect_referenced_uris<'a>(value: &'a Json, uris: &mut foldhash::HashSet<&'a str>) {
    uris.extend(
        value["$ref"]
            .as_str()
            .and_then(|reference| reference.split('#').next())
            .filter(|uri| !uri.is_empty()),
    );
    let children =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    children.for_each(|child| collect_referenced_uris(child, uris));
}
