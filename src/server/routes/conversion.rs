//! The `from` and `as` parameters, with which any schema route reads or writes another schema language.

use axum::Json;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use rowgate_convert::{Exported, Imported, Language, Options};
use rowgate_core::error::Error;
use rowgate_core::message::Message;
use rowgate_core::schema::{Dataset, decode_document, estimate_compiled_bytes};
use rowgate_engine::ExecutionContext;
use serde::Serialize;
use serde_json::Value;
use tokio::task::spawn_blocking;
use utoipa::ToSchema;

use crate::server::request::{
    MultipartForm, ParameterError, Query, RequestScope, is_zip_archive, read_import_source,
    read_schema_archive, reject_content_encoding, reserve_schema_files, run_blocking_job,
};
use crate::server::state::SharedState;
use crate::server::wording::render_in_place;
use crate::store::{ResourceKind, compile_stored_document};

pub const IMPORT_PARAMETERS: &[&str] = &["from", "dialect", "table", "allow_lossy"];
pub const EXPORT_PARAMETERS: &[&str] = &["as", "dialect", "table", "allow_lossy", "notes"];
/// Proxies commonly reject a response with more than 4 KiB of headers.
const MAX_NOTES_HEADER_BYTES: usize = 2000;

/// The language and the options of the schema in a request body.
pub struct ImportRequest {
    language: Language,
    options: Options,
    kind: ResourceKind,
}

/// The language and the options of the schema in a response body.
pub struct ExportRequest {
    language: Language,
    pub options: Options,
    has_notes_in_body: bool,
}

/// The response to `as` with `notes=true`.
#[derive(Serialize, ToSchema)]
pub struct AnnotatedDocument {
    text: String,
    media_type: &'static str,
    #[schema(value_type = Vec<String>)]
    notes: Vec<Message>,
}

fn parse_options(query: &Query<'_>) -> Result<Options, Error> {
    let source = query.parse_choice("from", Language::ALL)?;
    let exports_sql = query.parse_choice("as", Language::iter_exportable())? == Some(Language::Sql);
    let (dialect, table) = (query.get_text("dialect"), query.get_text("table"));
    if dialect.is_some() && !exports_sql && !source.is_some_and(Language::has_sql_types) {
        return Err(ParameterError::DialectWithoutSql.into());
    }
    if table.is_some()
        && !exports_sql
        && !source.is_some_and(|source| source.has_named_tables() || source == Language::JsonSchema)
    {
        return Err(ParameterError::TableWithoutSource.into());
    }
    Ok(Options {
        dialect: dialect.map(str::to_owned),
        table: table.map(str::to_owned),
        allow_lossy: query.parse_flag("allow_lossy")?,
    })
}

/// Returns the text to keep for `as=yaml`, if the native document `bytes` is YAML and not JSON.
fn extract_yaml_source(bytes: &[u8]) -> Option<String> {
    let text = decode_document(bytes).ok()?;
    // PostgreSQL rejects NUL, which a comment may contain.
    let is_yaml = !text.contains('\0') && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err();
    is_yaml.then(|| text.into_owned())
}

impl ImportRequest {
    /// `kind` selects a schema or a dataset.
    pub fn parse(query: &Query<'_>, kind: ResourceKind) -> Result<Self, Error> {
        let language = query.parse_choice("from", Language::ALL)?.unwrap_or(Language::Yaml);
        Ok(Self { language, options: parse_options(query)?, kind })
    }

    /// Converts the request body to a schema document, and reserves the memory to compile that.
    pub async fn import_body(
        self,
        state: SharedState,
        scope: &RequestScope,
        headers: &HeaderMap,
    ) -> Result<Imported, Error> {
        Ok(self.import_body_with_source(state, scope, headers).await?.0)
    }

    /// Like [`Self::import_body`], and also returns the text of a body in Rowgate's own YAML.
    pub async fn import_body_with_source(
        self,
        state: SharedState,
        scope: &RequestScope,
        headers: &HeaderMap,
    ) -> Result<(Imported, Option<String>), Error> {
        reject_content_encoding(headers)?;
        if MultipartForm::open(headers, &scope.body)?.is_some() {
            return Err(ParameterError::SchemaSentAsForm.into());
        }
        let (Self { language, options, kind }, max_bytes) = (self, state.config.max_schema_bytes);
        let is_dataset = kind == ResourceKind::Dataset;
        let source =
            read_import_source(&scope.body, max_bytes, language, options.clone(), is_dataset).await?;
        let (compiled_bytes, imported) = run_blocking_job(state, &scope.context, move |context| {
            let imported = if is_dataset {
                rowgate_convert::import_dataset(&source, language, &options)?
            } else if language == Language::JsonSchema && is_zip_archive(&source) {
                let files = read_schema_archive(context, &source, max_bytes)?;
                let _reservation = reserve_schema_files(context, &files)?;
                rowgate_convert::import_json_schema_files(&files, &options)?
            } else {
                rowgate_convert::import_schema(&source, language, &options)?
            };
            let yaml_source = (language == Language::Yaml).then(|| extract_yaml_source(&source)).flatten();
            Ok((estimate_compiled_bytes(&imported.document), (imported, yaml_source)))
        })
        .await?;
        // The document can be larger than its source.
        scope.body.reserve_memory(compiled_bytes).map(|()| imported)
    }
}

impl ExportRequest {
    /// Returns `None` if the query has no `as`.
    pub fn parse(query: &Query<'_>) -> Result<Option<Self>, Error> {
        let (options, has_notes_in_body) = (parse_options(query)?, query.parse_flag("notes")?);
        let language = query.parse_choice("as", Language::iter_exportable())?;
        Ok(language.map(|language| Self { language, options, has_notes_in_body }))
    }

    /// Exports the schema `document`. The notes of the export are appended to `notes`, which come from earlier steps.
    pub async fn create_response(
        self,
        context: &ExecutionContext,
        document: Value,
        name: String,
        notes: Vec<Message>,
    ) -> Result<Response, Error> {
        let (is_native, job_context) = (self.is_native(), context.clone());
        let export = move |language, options: &Options| {
            if is_native {
                return rowgate_convert::export_document(&document, &name, language, options);
            }
            let schema = compile_stored_document(&job_context, &document)?;
            rowgate_convert::export_schema(&schema, &name, language, options)
        };
        self.run_export(context, notes, export).await
    }

    /// Like [`Self::create_response`], for a dataset.
    pub async fn create_dataset_response(
        self,
        context: &ExecutionContext,
        dataset: Box<Dataset>,
        name: String,
        notes: Vec<Message>,
    ) -> Result<Response, Error> {
        let export = move |language, options: &Options| {
            rowgate_convert::export_dataset(&dataset, &name, language, options)
        };
        self.run_export(context, notes, export).await
    }

    async fn run_export(
        self,
        context: &ExecutionContext,
        mut notes: Vec<Message>,
        export: impl FnOnce(Language, &Options) -> Result<Exported, Error> + Send + 'static,
    ) -> Result<Response, Error> {
        let (language, options) = (self.language, self.options.clone());
        let task = spawn_blocking(context.bind_job(move || export(language, &options)));
        let Exported { text, media_type, notes: export_notes } =
            task.await.map_err(|_| Error::from_panic())??;
        notes.extend(export_notes);
        Ok(self.respond_with_text(text, media_type, notes))
    }

    /// Whether the language is Rowgate's own, for which a document need not compile.
    pub fn is_native(&self) -> bool {
        matches!(self.language, Language::Yaml | Language::Json)
    }

    pub fn is_yaml(&self) -> bool {
        self.language == Language::Yaml
    }

    /// Responds with `text`, which is a document in the requested language.
    pub fn respond_with_text(
        &self,
        text: String,
        media_type: &'static str,
        mut notes: Vec<Message>,
    ) -> Response {
        render_in_place(&mut notes);
        if self.has_notes_in_body {
            return Json(AnnotatedDocument { text, media_type, notes }).into_response();
        }
        let mut response = ([(header::CONTENT_TYPE, media_type)], text).into_response();
        if !notes.is_empty() {
            response.headers_mut().insert("rowgate-notes", format_notes_header(&notes));
        }
        response
    }
}

/// Formats as many of `notes` as fit the header, as a JSON array in ASCII.
fn format_notes_header(notes: &[Message]) -> HeaderValue {
    let escape_unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let mut items = Vec::new();
    let mut byte_count = 0;
    for (index, note) in notes.iter().enumerate() {
        let item: String = Value::from(&**note).to_string().encode_utf16().map(escape_unit).collect();
        byte_count += item.len() + 1;
        if byte_count > MAX_NOTES_HEADER_BYTES {
            items.push(format!("\"{} more; `notes=true` lists them all\"", notes.len() - index));
            break;
        }
        items.push(item);
    }
    HeaderValue::try_from(format!("[{}]", items.join(","))).expect("the text is printable ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notes_header_is_bounded_json() {
        let note = "größe \"😀\"\r\n\u{7f}";
        let header = format_notes_header(&vec![note.into(); 500]);
        let items: Vec<String> = serde_json::from_slice(header.as_bytes()).unwrap();
        assert!(header.len() < MAX_NOTES_HEADER_BYTES + 100);
        assert_eq!(items[0], note);
        assert!(items.last().unwrap().starts_with(&format!("{} more", 501 - items.len())));
    }
}
