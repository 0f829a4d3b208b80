//! A validation report as an HTTP response.

use std::io;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use rowgate_core::error::Error;
use rowgate_engine::{DatasetReport, Drift, NamedVersion, OutputBody, Report, ReportFormat, RunReceipt};

use super::body::stream_blocking_chunks;
use crate::server::error::ServerError;
use crate::server::wording::render_report_notices;

pub const SCHEMA_VERSION_HEADER: HeaderName = HeaderName::from_static("rowgate-schema-version");
const DATASET_VERSION_HEADER: HeaderName = HeaderName::from_static("rowgate-dataset-version");
const ROWS_HEADER: HeaderName = HeaderName::from_static("rowgate-rows");
const ACCEPTED_HEADER: HeaderName = HeaderName::from_static("rowgate-accepted");
const REJECTED_HEADER: HeaderName = HeaderName::from_static("rowgate-rejected");
const PASSED_HEADER: HeaderName = HeaderName::from_static("rowgate-passed");
const DRIFT_HEADER: HeaderName = HeaderName::from_static("rowgate-drift");
const RUN_HEADER: HeaderName = HeaderName::from_static("rowgate-run");
const RECORDED_HEADER: HeaderName = HeaderName::from_static("rowgate-recorded");
const IGNORED_COLUMNS_HEADER: HeaderName = HeaderName::from_static("rowgate-ignored-columns");
/// Proxies commonly reject a response with more than 4 KiB of headers.
const MAX_IGNORED_COLUMNS_BYTES: usize = 2000;

/// With `must_pass`, a batch that did not pass gets status 422. `headers` is cleared, and its allocation is
/// reused for the response.
pub fn create_report_response(
    mut report: Report,
    schema: Option<NamedVersion>,
    format: ReportFormat,
    must_pass: bool,
    mut headers: HeaderMap,
) -> Result<Response, Error> {
    render_report_notices(&mut report);
    let summary = &report.summary;
    let is_failure = (must_pass && !summary.passed) || report.is_output_withheld();
    headers.clear();
    add_run_headers(&mut headers, summary.drift.as_deref(), report.run.as_deref());
    let mut add_header = |name: HeaderName, value| headers.append(name, value);
    add_header(ROWS_HEADER, format_integer(summary.rows));
    add_header(ACCEPTED_HEADER, format_integer(summary.accepted));
    add_header(REJECTED_HEADER, format_integer(summary.rejected));
    add_header(PASSED_HEADER, HeaderValue::from_static(if summary.passed { "true" } else { "false" }));
    if let Some(schema) = &schema {
        add_header(SCHEMA_VERSION_HEADER, format_integer(schema.version.unsigned_abs()));
    }
    if !report.get_ignored_columns().is_empty() {
        let names = format_name_list(report.get_ignored_columns());
        add_header(IGNORED_COLUMNS_HEADER, names.try_into().map_err(map_write_error)?);
    }
    create_output_response(report.into_output_body(schema, format), is_failure, headers)
}

/// Like [`create_report_response`], for a load.
pub fn create_dataset_response(
    mut report: DatasetReport,
    dataset: NamedVersion,
    must_pass: bool,
) -> Result<Response, Error> {
    report.tables.iter_mut().flatten().for_each(render_report_notices);
    let summary = &report.summary;
    let is_failure = (must_pass && !summary.passed) || report.is_output_withheld();
    let mut headers = HeaderMap::from_iter([
        (ROWS_HEADER, summary.rows.into()),
        (ACCEPTED_HEADER, summary.accepted.into()),
        (REJECTED_HEADER, summary.rejected.into()),
        (PASSED_HEADER, HeaderValue::from_static(if summary.passed { "true" } else { "false" })),
        (DATASET_VERSION_HEADER, dataset.version.into()),
    ]);
    add_run_headers(&mut headers, summary.drift.as_ref(), report.run.as_ref());
    create_output_response(report.into_output_body(Some(dataset)), is_failure, headers)
}

fn create_output_response(
    output: OutputBody,
    is_failure: bool,
    mut headers: HeaderMap,
) -> Result<Response, Error> {
    let mut add_header = |name: HeaderName, value: HeaderValue| headers.append(name, value);
    if let Some(file_name) = &output.file_name {
        let disposition = format!("attachment; filename=\"{file_name}\"");
        add_header(header::CONTENT_DISPOSITION, disposition.try_into().map_err(map_write_error)?);
    }
    let content_type = match output.charset {
        Some(charset) => format!("{}; charset={}", output.media_type, charset.name().to_ascii_lowercase())
            .try_into()
            .map_err(map_write_error)?,
        None => HeaderValue::from_static(output.media_type),
    };
    add_header(header::CONTENT_TYPE, content_type);
    let mut response = Response::new(if output.is_small {
        concatenate_chunks(output.chunks).map_err(map_write_error)?
    } else if output.is_in_memory {
        // Rows without findings take no memory, so there may be millions. Yield between their chunks.
        Body::from_stream(stream::iter(output.chunks).then(async |chunk| {
            tokio::task::yield_now().await;
            chunk
        }))
    } else {
        stream_blocking_chunks(output.chunks)
    });
    *response.status_mut() = if is_failure { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    *response.headers_mut() = headers;
    Ok(response)
}

fn add_run_headers(headers: &mut HeaderMap, drift: Option<&Drift>, receipt: Option<&RunReceipt>) {
    if let Some(drift) = drift {
        headers.append(DRIFT_HEADER, HeaderValue::from_static(drift.status.name()));
    }
    if let Some(RunReceipt { id, recorded }) = receipt {
        headers.extend(id.as_ref().and_then(|id| Some((RUN_HEADER, HeaderValue::from_str(id).ok()?))));
        headers.append(RECORDED_HEADER, HeaderValue::from_static(if *recorded { "true" } else { "false" }));
    }
}

/// Avoids an allocation for a single digit.
fn format_integer(value: u64) -> HeaderValue {
    match value as usize {
        digit if value < 10 => HeaderValue::from_static(&"0123456789"[digit..=digit]),
        _ => value.into(),
    }
}

/// Percent-encodes `names` and joins them with commas. A list that is too long ends in `...`.
fn format_name_list(names: &[String]) -> String {
    let mut list = String::new();
    for name in names {
        let name = form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20");
        if list.len() + name.len() > MAX_IGNORED_COLUMNS_BYTES {
            return list + "...";
        }
        list += &(name + ",");
    }
    list.pop();
    list
}

fn concatenate_chunks(mut chunks: impl Iterator<Item = io::Result<Vec<u8>>>) -> io::Result<Body> {
    let mut bytes = chunks.next().transpose()?.unwrap_or_default();
    for chunk in chunks {
        bytes.append(&mut chunk?);
    }
    Ok(bytes.into())
}

fn map_write_error(error: impl std::error::Error) -> Error {
    ServerError::ResponseFailed { cause: error.to_string() }.into()
}
