//! The format and the read options of a request's rows, from its query, its headers and its multipart part.

use std::borrow::Cow;

use axum::http::{HeaderMap, header};
use rowgate_core::error::Error;
use rowgate_core::schema::{Compression, ReadOptions};
use rowgate_engine::{FileInfo, Format};

use super::body::RequestBody;
use super::error::{BodyError, ParameterError};
use super::form_files::FormFiles;
use super::headers::{decode_header, iter_header_items, parse_media_type};
use super::multipart::{FileParts, MultipartForm};
use super::query::Query;

#[derive(Clone, Default)]
pub struct InputOptions {
    /// With `None`, the format is detected from the first bytes.
    pub format: Option<Format>,
    pub read_options: ReadOptions,
    /// Set it before the rows are opened.
    pub file_parts: FileParts,
    /// Set by opening a form that may have several files. The headers of its parts then change no other field.
    pub form_files: Option<FormFiles>,
}

impl InputOptions {
    /// `query` must have been parsed with `format` and [`ReadOptions::NAMES`] among its known names.
    pub fn parse(query: &Query<'_>, headers: &HeaderMap) -> Result<Self, Error> {
        let format = query.parse_choice("format", Format::list_by_name())?;
        let mut options = Self { format, ..Self::default() };
        for (name, text) in query.iter_pairs().filter(|(name, _)| ReadOptions::NAMES.contains(name)) {
            let result = options.read_options.set_option(name, text);
            result.map_err(|cause| ParameterError::InvalidValue {
                name: name.to_owned(),
                cause: cause.into(),
            })?;
        }
        options.apply_content_headers(headers)?;
        Ok(options)
    }

    /// Returns the rows: `body` itself, or its only part if it is a multipart form.
    pub async fn open_rows<'a>(
        &mut self,
        headers: &HeaderMap,
        body: &'a RequestBody,
    ) -> Result<Cow<'a, RequestBody>, Error> {
        match MultipartForm::open(headers, body)? {
            // Boxed, so that the futures of other requests do not include the parser's state.
            Some(form) => Box::pin(self.open_rows_part(form)).await.map(Cow::Owned),
            None => Ok(Cow::Borrowed(body)),
        }
    }

    /// Returns the next part of `form`, which must be its last, and applies that part's headers. With
    /// `file_parts`, it returns all remaining parts.
    pub async fn open_rows_part(&mut self, form: MultipartForm) -> Result<RequestBody, Error> {
        if self.file_parts != FileParts::None {
            let request_options = self.clone();
            let describe_part = move |headers: &HeaderMap| {
                let mut options = request_options.clone();
                options.apply_content_headers(headers)?;
                let ReadOptions { encoding, compression, .. } = options.read_options;
                Ok(FileInfo { format: options.format, encoding, compression, ..FileInfo::default() })
            };
            let (body, files) = form.into_file_parts(self.file_parts, describe_part).await?;
            self.form_files = Some(files);
            return Ok(body);
        }
        let part = form.into_last_part().await?;
        self.apply_content_headers(&part.headers)?;
        Ok(part.body)
    }

    /// Sets the compression, and the format and the encoding unless the query has set them.
    fn apply_content_headers(&mut self, headers: &HeaderMap) -> Result<(), Error> {
        // The last coding is the outermost.
        for coding in iter_header_items(headers, header::CONTENT_ENCODING) {
            self.read_options.compression = match &*coding.to_ascii_lowercase() {
                "" | "identity" => continue,
                "gzip" | "x-gzip" => Some(Compression::Gzip),
                "zstd" => Some(Compression::Zstd),
                _ => return Err(BodyError::UnsupportedContentEncoding { coding: coding.to_owned() }.into()),
            };
        }
        let Some(content_type) = headers.get(header::CONTENT_TYPE) else { return Ok(()) };
        let content_type = decode_header(content_type);
        let (essence, charset) = parse_media_type(&content_type, "charset");
        if self.format.is_none() {
            self.format = Format::from_media_type(&essence);
        }
        if let (None, Some(charset)) = (self.read_options.encoding, charset) {
            let result = self.read_options.set_option("encoding", charset);
            result.map_err(|cause| BodyError::UnsupportedCharset { cause: cause.into() })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rowgate_core::error::ErrorCode;

    use super::*;

    #[test]
    fn the_query_overrides_the_charset() {
        for (uri, content_type, expected) in [
            ("/", "text/csv", Ok(None)),
            ("/", "Text/CSV; Charset=\"windows-1252\"", Ok(Some("windows-1252"))),
            ("/?encoding=utf-8", "text/csv; charset=windows-1252", Ok(Some("UTF-8"))),
            ("/", "text/csv; charset=klingon", Err(ErrorCode::UnsupportedFormat)),
        ] {
            let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, content_type.parse().unwrap())]);
            let uri = uri.parse().unwrap();
            let actual = InputOptions::parse(&Query::parse(&uri, ReadOptions::NAMES).unwrap(), &headers)
                .map(|options| options.read_options.encoding.map(|encoding| encoding.name()));
            assert_eq!(actual.map_err(|error| error.get_code()), expected, "{content_type}");
        }
    }
}
