//! Detects the language of a schema from its content.

use serde_json::Value as Json;

use crate::error::build_wrong_language_error;
use crate::language::Language;
use rowgate_core::error::Error;
use rowgate_core::message::Message;
use rowgate_core::schema::{decode_document, parse_document};

/// Detects the language of the schema source `bytes`. Returns `None` if the content is inconclusive.
pub fn detect_language(bytes: &[u8]) -> Option<Language> {
    classify_document(bytes, parse_document(bytes).as_ref().ok())
}

/// Parses a Rowgate schema document in YAML or JSON.
///
/// # Errors
/// Fails on a syntax error. A source in another language fails with [`WrongLanguage`](crate::ConvertError), whose
/// hint is the result of `create_hint` for that language's name.
pub fn parse_native_document<Hint: Into<Message>>(
    bytes: &[u8],
    create_hint: impl FnOnce(&str) -> Hint,
) -> Result<Json, Error> {
    let parsed = parse_document(bytes);
    let detected =
        classify_document(bytes, parsed.as_ref().ok()).filter(|&detected| detected != Language::Yaml);
    match Language::ALL.into_iter().find(|&(_, language)| Some(language) == detected) {
        Some((name, _)) => Err(build_wrong_language_error(name, create_hint(name).into())),
        None => parsed,
    }
}

/// Whether `document` is an Avro record, or a list of definitions that has one.
fn is_avro_record(document: &Json) -> bool {
    let definitions = document.as_array().map_or(std::slice::from_ref(document), Vec::as_slice);
    definitions.iter().any(|definition| definition["type"] == "record")
}

fn classify_document(bytes: &[u8], document: Option<&Json>) -> Option<Language> {
    let has_any_key =
        |keys: &[&str]| keys.iter().any(|key| document.is_some_and(|document| document.get(key).is_some()));
    if has_any_key(&["columns", "tables"]) {
        return Some(Language::Yaml);
    } else if document.is_some_and(|document| document["kind"] == "DataContract") {
        return Some(Language::Odcs);
    } else if has_any_key(&crate::dbt::ROOT_KEYS) && !has_any_key(&["fields", "resources", "properties"]) {
        return Some(Language::Dbt);
    } else if document.is_some_and(is_avro_record) {
        return Some(Language::Avro);
    } else if has_any_key(&["fields", "resources"]) {
        return Some(Language::TableSchema);
    } else if has_any_key(&["properties", "items", "allOf", "$ref", "$schema"]) {
        return Some(Language::JsonSchema);
    }
    let Ok(text) = decode_document(bytes) else { return Some(Language::Yaml) };
    // A YAML or JSON document with a syntax error must report that error, even if a description contains SQL.
    let starts_with_create = |statement: &str| {
        statement.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("create"))
    };
    if text.trim_start().starts_with('<') {
        Some(Language::Talend)
    } else if text.lines().any(|line| line.starts_with("columns:")) || text.trim_start().starts_with('{') {
        None
    } else {
        text.split(['\n', ';', '/']).any(starts_with_create).then_some(Language::Sql)
    }
}
