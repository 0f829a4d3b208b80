//! Reads a schema or a list into memory, and reserves the memory that parsing it takes. Each reservation lasts
//! until the handler returns.

use rowgate_convert::{JsonSchemaFile, Language, Options};
use rowgate_core::error::Error;
use rowgate_core::schema::{count_items, decode_document};
use rowgate_core::yaml;
use rowgate_engine::{ExecutionContext, MAX_LIST_VALUES, Reservation};
use tokio::task::spawn_blocking;

use super::body::{BodyPrefix, RequestBody};
use super::error::{BodyError, DocumentKind};
use super::schema_archive::is_zip_archive;

const SCHEMA_BYTES_PER_BYTE: usize = 32;
const SCHEMA_BYTES_PER_ITEM: usize = 400;
/// The value that a YAML alias copies is in the parsed document, and compilation copies it again.
const ALIAS_COPY_COUNT: usize = 4;
/// The maximum size to which the references of a JSON Schema expand.
const MAX_REFERENCE_BYTES: usize = 64 << 20;

/// A list is in memory as its body, its values, their JSON and the copies that go to the database.
const LIST_BYTES_PER_BYTE: usize = 8;
/// A control character takes six bytes in each copy of the JSON.
const LIST_BYTES_PER_CONTROL_CHARACTER: usize = 32;
/// An element of a vector whose capacity doubles. An item is in one vector while it is parsed, and in another
/// as a value.
const LIST_BYTES_PER_ELEMENT: usize = 32;

/// Reads a schema in Rowgate's own JSON or YAML.
pub async fn read_schema_document(body: &RequestBody, max_bytes: usize) -> Result<Vec<u8>, Error> {
    reserve_schema_document(body, read_document(body, DocumentKind::Schema, max_bytes).await?).await
}

/// Reads a schema in `language`, for [`rowgate_convert::import_schema`] or [`rowgate_convert::import_dataset`].
pub async fn read_import_source(
    body: &RequestBody,
    max_bytes: usize,
    language: Language,
    options: Options,
    is_dataset: bool,
) -> Result<Vec<u8>, Error> {
    let text = read_document(body, DocumentKind::Schema, max_bytes).await?;
    if language == Language::JsonSchema && is_zip_archive(&text) {
        // `reserve_schema_files` covers the members.
        return Ok(text);
    }
    let has_references = language == Language::JsonSchema && memchr::memmem::find(&text, b"$ref").is_some();
    if has_references || language == Language::Avro {
        let budget_bytes = body.get_context().runtime().memory_pool().limit_bytes();
        body.reserve_memory(estimate_schema_bytes(&text) + MAX_REFERENCE_BYTES.min(budget_bytes / 4))?;
    }
    if language != Language::Sql {
        return reserve_schema_document(body, text).await;
    }
    let estimate_bytes = move || {
        let import_bytes = rowgate_convert::estimate_sql_import_bytes(&text, &options, is_dataset);
        (import_bytes.unwrap_or_else(|| estimate_schema_bytes(&text)), text)
    };
    let (import_bytes, text) = spawn_blocking(estimate_bytes).await.map_err(|_| Error::from_panic())?;
    body.reserve_memory(import_bytes).map(|()| text)
}

/// Reserves the memory to parse and import `files`, whose references copy each of them.
pub fn reserve_schema_files(
    context: &ExecutionContext,
    files: &[JsonSchemaFile],
) -> Result<Reservation, Error> {
    let count_copied_bytes = |bytes| decode_document(bytes).map_or(0, |text| yaml::count_copied_bytes(&text));
    let file_bytes = files.iter().map(|file| {
        let has_aliases = yaml::has_anchor_indicator(&file.bytes);
        let copied_bytes = if has_aliases { count_copied_bytes(&file.bytes) } else { 0 };
        2 * (estimate_schema_bytes(&file.bytes) + ALIAS_COPY_COUNT * copied_bytes)
    });
    let reference_bytes = MAX_REFERENCE_BYTES.min(context.runtime().memory_pool().limit_bytes() / 4);
    context.try_reserve_memory("the files of a JSON Schema", file_bytes.sum::<usize>() + reference_bytes)
}

pub async fn read_list_document(body: &RequestBody, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let text = read_document(body, DocumentKind::List, max_bytes).await?;
    body.reserve_memory(estimate_list_bytes(&text)).map(|()| text)
}

async fn read_document(body: &RequestBody, kind: DocumentKind, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let too_large_error = BodyError::DocumentTooLarge { kind, max_bytes };
    if body.get_content_length() > max_bytes as u64 {
        return Err(too_large_error.into());
    }
    match body.read_prefix(max_bytes).await? {
        BodyPrefix::Complete(bytes) if bytes.is_empty() => Err(BodyError::EmptyDocument { kind }.into()),
        BodyPrefix::Complete(bytes) => body.reserve_memory(bytes.len()).map(|()| bytes.into()),
        BodyPrefix::Partial(_) => Err(too_large_error.into()),
    }
}

/// Reserves the memory to parse and compile `text`, and returns `text`.
pub async fn reserve_schema_document(body: &RequestBody, text: Vec<u8>) -> Result<Vec<u8>, Error> {
    let document_bytes = estimate_schema_bytes(&text);
    body.reserve_memory(document_bytes)?;
    if !yaml::has_anchor_indicator(&text) {
        return Ok(text);
    }
    let count_bytes =
        move || (decode_document(&text).map_or(0, |text| yaml::count_copied_bytes(&text)), text);
    let (copied_bytes, text) = spawn_blocking(count_bytes).await.map_err(|_| Error::from_panic())?;
    body.reserve_memory(document_bytes + ALIAS_COPY_COUNT * copied_bytes)?;
    Ok(text)
}

/// Excludes what YAML aliases copy, and the patterns and lists, which are metered as they are built.
fn estimate_schema_bytes(text: &[u8]) -> usize {
    SCHEMA_BYTES_PER_BYTE * text.len() + SCHEMA_BYTES_PER_ITEM * count_items(text)
}

/// Returns the larger of the peaks while `text` is parsed and while it is written to the database.
fn estimate_list_bytes(text: &[u8]) -> usize {
    let item_count = count_items(text);
    let control_count = text.iter().filter(|byte| matches!(byte, 1..=8 | 11 | 12 | 14..=31)).count();
    let parser_bytes =
        4 * text.len() + LIST_BYTES_PER_ELEMENT * (item_count + item_count.min(MAX_LIST_VALUES));
    parser_bytes.max(LIST_BYTES_PER_BYTE * text.len() + LIST_BYTES_PER_CONTROL_CHARACTER * control_count)
}
