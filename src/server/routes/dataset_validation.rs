//! Validates the files of a load against a stored dataset.

use std::io::BufRead;
use std::sync::LazyLock;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Uri, header};
use axum::response::Response;
use rowgate_core::schema::build_dataset_meta_schema;
use rowgate_engine::{
    DatasetOptions, DatasetSummary, ExecutionContext, FileInfo, FileSet, NamedVersion, Output, OutputFormat,
    RowFormat, ValidationOptions,
};
use serde_json::Value;

use super::validate::{ParsedParameters, parse_parameters};
use crate::server::openapi::{DatasetForm, DatasetReportBody, NameParameter, ValidateParameters};
use crate::server::recording::RunRecorder;
use crate::server::request::{
    BatchCounts, FileParts, JobCost, PathName, Query, RequestScope, decode_header, parse_media_type,
    run_body_job,
};
use crate::server::response::{ApiError, create_dataset_response};
use crate::server::state::SharedState;
use crate::store::{CompiledDataset, Subject, SubjectKind};

/// Validate a load of several tables
///
/// The body is a zip, a tar, a multipart form of files, a workbook with a sheet for each table, or one file
/// of several record types. It may be compressed, and so may each file. `max_results` applies to each table,
/// and `expect_rows` to their total.
#[utoipa::path(post, path = "/v1/datasets/{name}/validate", tag = "datasets",
    params(NameParameter, ValidateParameters),
    request_body(description = "The files.", content(
        (DatasetForm = "multipart/form-data"),
        (String = "application/zip"),
        (String = "application/x-tar"),
        (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        (String = "text/plain"),
    )),
    responses(
        (status = 200,
            description = "The report, or the rows that `output` selects: a zip with a file for each table, or with `as=xlsx` one workbook.",
            content(
                (DatasetReportBody = "application/json"), (String = "application/zip"),
                (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
            ),
            headers(
                ("Rowgate-Rows" = u64, description = "The number of rows in all tables."),
                ("Rowgate-Accepted" = u64, description = "The number of rows without an error."),
                ("Rowgate-Rejected" = u64, description = "The number of rows with an error."),
                ("Rowgate-Passed" = bool, description = "Whether the load passed its gates and checks."),
                ("Rowgate-Drift" = String, description = "`learning`, `normal` or `anomalous`, if a table's schema has `drift`."),
                ("Rowgate-Run" = String, description = "The ID of the run, unless the request was added to a sum."),
                ("Rowgate-Recorded" = bool, description = "False if the run could not be recorded."),
                ("Rowgate-Dataset-Version" = i64, description = "The version that was used."),
            )),
        (status = 400, description = "A parameter is invalid, or the body is empty, malformed or truncated."),
        (status = 404, description = "The dataset or the version does not exist."),
        (status = 410, description = "The dataset is retired."),
        (status = 413, description = "The load exceeds a limit. `detail` names its flag."),
        (status = 415, description = "A format, charset or compression is not supported."),
        (status = 422,
            description = "The load did not pass under `fail=true`, or its accepted rows are withheld; or a `file_mismatch` or `header_mismatch` problem.",
            content((DatasetReportBody = "application/json"))),
        (status = 503, description = "The server is at capacity. See `Retry-After`."),
    ))]
pub async fn validate_dataset(
    State(state): State<SharedState>,
    PathName(name): PathName,
    request: Request,
) -> Result<Response, ApiError> {
    let (Parts { uri, headers, extensions, .. }, _) = request.into_parts();
    let scope @ RequestScope { context, body, .. } = RequestScope::from_extensions(&extensions);
    let ParsedParameters { mut options, mut input, version, run, must_pass } =
        parse_parameters(&uri, &headers)?;
    options.collects_statistics = true;
    let CompiledDataset { dataset, version } =
        state.store.get_compiled_dataset(context, &name, version).await?;
    input.file_parts = FileParts::Any;
    let rows = input.open_rows(&headers, body).await?;
    let disposition = headers.get(header::CONTENT_DISPOSITION).map(decode_header).unwrap_or_default();
    let body_info = FileInfo {
        name: parse_media_type(&disposition, "filename").1.map(str::to_owned),
        compression: input.read_options.compression,
        ..FileInfo::default()
    };
    let form_files = input.form_files;
    let options = ValidationOptions { format: input.format, read_options: input.read_options, ..options };
    let column_count = dataset.tables.iter().map(|table| table.schema.columns.len()).max().unwrap_or(1);
    let job = move |context: &ExecutionContext, reader: &mut dyn BufRead| {
        let mut files = FileSet::new(context);
        match &form_files {
            Some(form_files) => form_files.read_files(0, reader, &mut files)?,
            None => files.add_stream(body_info.clone(), reader)?,
        }
        let is_xlsx = |format| format == RowFormat::Converted(OutputFormat::Xlsx);
        let as_workbook = options.output_formats.map(|format| {
            options.output != Output::Split && format.map_or(files.is_single_workbook(), is_xlsx)
        });
        let options = DatasetOptions { validation: options.clone(), as_workbook };
        rowgate_engine::validate_dataset(context, &dataset, &options, files)
    };
    let recorder =
        RunRecorder::new(state, scope, Subject { kind: SubjectKind::Dataset, name: &name }, version, run);
    let mut result =
        run_body_job(state, context, &rows, JobCost { column_count, may_run_inline: false }, job).await;
    recorder.record_result(&mut result).await?;
    let report = result?;
    let DatasetSummary { rows, accepted, rejected, passed, .. } = report.summary;
    scope.batch_counts.get_or_init(|| BatchCounts { rows, accepted, rejected, passed });
    for (table, table_report) in report.dataset.tables.iter().zip(&report.tables) {
        if let Some(table_report) = table_report {
            state.metrics.record_batch(Some(&format!("{name}/{}", table.name)), &table_report.summary);
        }
    }
    Ok(create_dataset_response(report, NamedVersion { name, version }, must_pass)?)
}

/// Read the JSON Schema of a dataset document
///
/// Editors use it to complete and validate keys.
#[utoipa::path(get, path = "/dataset.json", tag = "service", responses(
    (status = 200, description = "JSON Schema, draft 7.", body = Object, content_type = "application/json"),
))]
pub async fn get_dataset_meta_schema(uri: Uri) -> Result<Json<&'static Value>, ApiError> {
    static META_SCHEMA: LazyLock<Value> = LazyLock::new(build_dataset_meta_schema);
    Query::parse(&uri, &[])?;
    Ok(Json(&META_SCHEMA))
}
