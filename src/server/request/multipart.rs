//! Reads the parts of a `multipart/form-data` body.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures_util::stream;
use multer::{Field, Multipart};
use rowgate_core::error::Error;
use rowgate_engine::FileInfo;

use super::body::RequestBody;
use super::document::reserve_schema_document;
use super::error::{BodyError, DocumentKind};
use super::form_files::FormFiles;

const MEDIA_TYPE_PREFIX: &str = "multipart/";
/// The maximum number of bytes between the content of one part and that of the next.
const MAX_FRAMING_BYTES: usize = 1 << 20;
/// Each file may need a temporary file of its own.
const MAX_FILE_PARTS: usize = 1000;
const MAX_PART_NAME_BYTES: usize = 1024;

pub struct MultipartForm {
    parser: Multipart<'static>,
    /// The bytes that the parser has consumed since it last returned content.
    buffered_bytes: Arc<AtomicUsize>,
    body: RequestBody,
}

/// The parts of a form that may follow its first file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FileParts {
    #[default]
    None,
    WithFileName,
    /// A part without a file name is named after its field.
    Any,
}

pub struct FormPart {
    pub body: RequestBody,
    pub headers: HeaderMap,
}

impl MultipartForm {
    /// Returns `None` if `Content-Type` is not multipart.
    pub fn open(headers: &HeaderMap, body: &RequestBody) -> Result<Option<Self>, Error> {
        let content_type =
            headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let prefix = content_type.trim_start().get(..MEDIA_TYPE_PREFIX.len());
        if !prefix.is_some_and(|prefix| prefix.eq_ignore_ascii_case(MEDIA_TYPE_PREFIX)) {
            return Ok(None);
        }
        let boundary = multer::parse_boundary(content_type).map_err(map_parser_error)?;
        let buffered_bytes = Arc::new(AtomicUsize::new(0));
        let stream_state = (body.clone(), buffered_bytes.clone());
        let chunks = stream::try_unfold(stream_state, |(body, buffered_bytes)| async move {
            // The parser consumes every chunk that is ready, so yielding keeps its buffer small.
            tokio::task::yield_now().await;
            let Some(chunk) = body.read_chunk().await? else { return Ok(None) };
            let previous_bytes = buffered_bytes.fetch_add(chunk.len(), Ordering::Relaxed);
            if previous_bytes > MAX_FRAMING_BYTES {
                return Err(Error::from(BodyError::BoundaryNotFound));
            }
            body.reserve_memory(previous_bytes + chunk.len())?;
            Ok(Some((chunk, (body, buffered_bytes))))
        });
        Ok(Some(Self { parser: Multipart::new(chunks, boundary), buffered_bytes, body: body.clone() }))
    }

    async fn read_field(&mut self) -> Result<Option<Field<'static>>, Error> {
        self.parser.next_field().await.map_err(map_parser_error)
    }

    async fn read_chunk(&self, field: &mut Field<'static>) -> Result<Option<Bytes>, Error> {
        self.buffered_bytes.store(0, Ordering::Relaxed);
        field.chunk().await.map_err(map_parser_error)
    }

    /// Reads the first part, which must be named `schema`, and reserves the memory to compile it.
    pub async fn read_schema_part(&mut self, max_bytes: usize) -> Result<Vec<u8>, Error> {
        let mut field = self.read_field().await?.ok_or(BodyError::MissingSchemaPart)?;
        if field.name() != Some("schema") {
            return Err(
                BodyError::FirstPartNotSchema { name: field.name().unwrap_or_default().to_owned() }.into()
            );
        }
        let mut text = Vec::new();
        while let Some(chunk) = self.read_chunk(&mut field).await? {
            text.extend_from_slice(&chunk);
            if text.len() > max_bytes {
                return Err(BodyError::DocumentTooLarge { kind: DocumentKind::Schema, max_bytes }.into());
            }
            self.body.reserve_memory(text.capacity())?;
        }
        reserve_schema_document(&self.body, text).await
    }

    /// Returns the contents of all remaining parts as one body, and the list that splits it again.
    /// `describe_part` returns what the headers of a part declare.
    pub async fn into_file_parts(
        mut self,
        later_parts: FileParts,
        describe_part: impl Fn(&HeaderMap) -> Result<FileInfo, Error> + Send + Sync + 'static,
    ) -> Result<(RequestBody, FormFiles), Error> {
        let (files, form_body) = (FormFiles::default(), self.body.clone());
        let part_list = files.clone();
        let start_part = Arc::new(move |field: &Field<'static>, offset: u64| -> Result<(), Error> {
            let name =
                field.file_name().filter(|name| !name.is_empty()).or(field.name()).map(truncate_part_name);
            let info = FileInfo {
                name,
                field_name: field.name().map(truncate_part_name),
                ..describe_part(field.headers())?
            };
            match part_list.add_part(offset, info) {
                2.. if later_parts != FileParts::Any && field.file_name().is_none() => {
                    Err(BodyError::PartAfterRows.into())
                }
                part_count if part_count > MAX_FILE_PARTS => {
                    Err(BodyError::TooManyParts { max_parts: MAX_FILE_PARTS }.into())
                }
                _ => Ok(()),
            }
        });
        let field = self.read_field().await?.ok_or(BodyError::MissingRowsPart)?;
        start_part(&field, 0)?;
        let chunks = stream::try_unfold(
            (self, field, 0, start_part),
            |(mut form, mut field, offset, start_part)| async move {
                loop {
                    if let Some(chunk) = form.read_chunk(&mut field).await? {
                        let end = offset + chunk.len() as u64;
                        return Ok::<_, Error>(Some((chunk, (form, field, end, start_part))));
                    }
                    drop(field);
                    let Some(next_field) = form.read_field().await? else { return Ok(None) };
                    field = next_field;
                    start_part(&field, offset)?;
                }
            },
        );
        Ok((form_body.create_part(Body::from_stream(chunks)), files))
    }

    /// Returns the next part, under any name. Reading it fails if another part follows, so that no rows are
    /// silently ignored.
    pub async fn into_last_part(mut self) -> Result<FormPart, Error> {
        let field = self.read_field().await?.ok_or(BodyError::MissingRowsPart)?;
        let (headers, form_body) = (field.headers().clone(), self.body.clone());
        let chunks = stream::try_unfold((self, field), |(mut form, mut field)| async move {
            if let Some(chunk) = form.read_chunk(&mut field).await? {
                return Ok(Some((chunk, (form, field))));
            }
            drop(field);
            match form.read_field().await? {
                Some(_) => Err(Error::from(BodyError::PartAfterRows)),
                None => Ok(None),
            }
        });
        Ok(FormPart { body: form_body.create_part(Body::from_stream(chunks)), headers })
    }
}

/// Bounds the memory of the part list. The engine refuses a name that is still this long.
fn truncate_part_name(name: &str) -> String {
    name[..name.floor_char_boundary(MAX_PART_NAME_BYTES)].to_owned()
}

fn map_parser_error(error: multer::Error) -> Error {
    if let multer::Error::StreamReadFailed(cause) = &error
        && let Some(body_error) = cause.downcast_ref::<Error>()
    {
        return body_error.clone();
    }
    BodyError::MalformedForm { cause: error.to_string() }.into()
}
