//! Validates a batch of rows against a stored or an inline schema.

use std::sync::{Arc, LazyLock};

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use rowgate_core::error::Error;
use rowgate_core::schema::{ReadOptions, Schema, parse_document};
use rowgate_engine::{
    ErrorStyle, ExecutionContext, NamedVersion, Output, Report, ResultFilter, RowFormat, Summary,
    ValidationOptions, validate_rows,
};

use crate::server::openapi::{InlineForm, NameParameter, ReportBody, ValidateParameters, examples};
use crate::server::recording::{RunParameters, RunRecorder};
use crate::server::request::{
    BatchCounts, BodyError, CHECK_PARAMETER_NAME, FileParts, InputOptions, JobCost, MultipartForm,
    ParameterError, PathName, Query, RequestBody, RequestScope, VERSION_RANGE, negotiate_report_format,
    run_blocking_job, run_body_job,
};
use crate::server::response::{ApiError, create_report_response};
use crate::server::state::SharedState;
use crate::store::{CompiledSchema, Subject, SubjectKind};

pub static PARAMETER_NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let names =
        ["version", "format", "results", "max_results", "fail", "expect_rows", "output", "as", "errors"];
    [&names[..], &RunParameters::NAMES, ReadOptions::NAMES, &[CHECK_PARAMETER_NAME]].concat()
});

/// The largest sum of `Column::cost_per_byte` for which a small body is validated on the I/O thread.
const MAX_INLINE_SCHEMA_COST: usize = 2000;

pub(super) struct ParsedParameters {
    /// Without the fields of `input`, which the headers of a multipart part can still change.
    pub options: ValidationOptions,
    pub input: InputOptions,
    pub version: Option<i64>,
    pub run: RunParameters,
    /// The value of `fail`.
    pub must_pass: bool,
}

/// Validate a batch of rows
///
/// The body is validated as it arrives, and the response starts after it has ended. The format comes
/// from `format`, else a specific `Content-Type`, else the first bytes. The body may be compressed,
/// and may be a part of a multipart form. The files of a form or of an archive are validated as one batch.
#[utoipa::path(post, path = "/v1/schemas/{name}/validate", operation_id = "validate", tag = "validation",
    params(NameParameter, ValidateParameters),
    request_body(description = "The rows.", content(
        (String = "text/csv", example = "id,price\n1,9.99\n2,19%\n"),
        (Vec<Object> = "application/json", example = json!([{"id": 1, "price": "9.99"}, {"id": 2, "price": "19%"}])),
        (String = "application/x-ndjson", example = "{\"id\":1,\"price\":9.99}\n{\"id\":2,\"price\":\"19%\"}\n"),
        (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        (String = "application/vnd.oasis.opendocument.spreadsheet"),
        (String = "application/zip"),
        (String = "text/plain"),
        (String = "application/vnd.apache.parquet"),
        (String = "application/vnd.apache.arrow.stream"),
        (String = "application/vnd.apache.arrow.file"),
        (String = "application/avro"),
    )),
    responses(
        (status = 200,
            description = "The report, or the rows that `output` selects. An NDJSON report has one result per line, and the other fields on the last line.",
            content(
                (ReportBody = "application/json", example = json!(examples::create_report())),
                (String = "application/x-ndjson"), (String = "text/csv"), (String = "application/zip"),
                (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
                (String = "application/vnd.apache.parquet"), (String = "application/vnd.apache.arrow.stream"),
            ),
            headers(
                ("Rowgate-Rows" = u64, description = "The number of rows in the batch."),
                ("Rowgate-Accepted" = u64, description = "The number of rows without an error."),
                ("Rowgate-Rejected" = u64, description = "The number of rows with an error."),
                ("Rowgate-Passed" = bool, description = "Whether the batch passed its gates."),
                ("Rowgate-Drift" = String, description = "`learning`, `normal` or `anomalous`, if the schema has `drift`."),
                ("Rowgate-Run" = String, description = "The ID of the run, unless the request was added to a sum."),
                ("Rowgate-Recorded" = bool, description = "False if the run could not be recorded."),
                ("Rowgate-Ignored-Columns" = String, description = "The input columns that the accepted rows omit."),
                ("Rowgate-Schema-Version" = i64, description = "The version that was used."),
            )),
        (status = 400, description = "A parameter is invalid, or the body is empty, malformed or truncated."),
        (status = 404, description = "The schema or the version does not exist."),
        (status = 410, description = "The schema is retired."),
        (status = 413, description = "The batch exceeds a limit. `detail` names its flag."),
        (status = 415, description = "The format, charset or compression is not supported."),
        (status = 422,
            description = "The batch did not pass under `fail=true`, or its accepted rows are withheld; or a `header_mismatch` problem.",
            content((ReportBody = "application/json"), (String = "application/x-ndjson"))),
        (status = 503, description = "The server is at capacity. See `Retry-After`."),
    ))]
pub async fn validate_stored(
    State(state): State<SharedState>,
    PathName(name): PathName,
    // The `Uri`, `HeaderMap` and `Extension` extractors would each clone their value.
    request: Request,
) -> Result<Response, ApiError> {
    let (Parts { uri, headers, extensions, .. }, _) = request.into_parts();
    let scope @ RequestScope { context, body, .. } = RequestScope::from_extensions(&extensions);
    let ParsedParameters { mut options, mut input, version, run, must_pass } =
        parse_parameters(&uri, &headers)?;
    options.collects_statistics = true;
    let CompiledSchema { schema, version } = state.store.get_compiled_schema(context, &name, version).await?;
    let rows = input.open_rows(&headers, body).await?;
    let recorder =
        RunRecorder::new(state, scope, Subject { kind: SubjectKind::Schema, name: &name }, version, run);
    let mut result = run_validation(state, context, schema, options, input, &rows).await;
    recorder.record_result(&mut result).await?;
    respond_with_report(state, scope, result?, Some(NamedVersion { name, version }), must_pass, headers)
}

/// Validate without storing a schema
///
/// The form has two parts, in this order: `schema`, then `data`. The route has the same parameters,
/// except `version`, `run` and `run_date`, and the same responses as validation against a stored schema.
#[utoipa::path(post, path = "/v1/validate", tag = "validation",
    params(ValidateParameters),
    request_body(content = InlineForm, content_type = "multipart/form-data"),
    responses(
        (status = 200, description = "The report, or the rows that `output` selects.", body = ReportBody),
        (status = 400, description = "A parameter is invalid, or the form is incomplete or malformed."),
        (status = 413, description = "The schema or the batch exceeds a limit."),
        (status = 415, description = "The body is not a multipart form."),
        (status = 422, description = "The schema is invalid, the header does not match it, or the batch did not pass."),
        (status = 503, description = "The server is at capacity. See `Retry-After`."),
    ))]
pub async fn validate_inline(
    State(state): State<SharedState>,
    request: Request,
) -> Result<Response, ApiError> {
    let (Parts { uri, headers, extensions, .. }, _) = request.into_parts();
    let scope @ RequestScope { context, body, .. } = RequestScope::from_extensions(&extensions);
    let ParsedParameters { options, mut input, version, run, must_pass } = parse_parameters(&uri, &headers)?;
    let registry_options = [version.map(|_| "version"), run.id.map(|_| "run"), run.date.map(|_| "run_date")];
    if let Some(name) = registry_options.into_iter().flatten().next() {
        return Err(ParameterError::OptionWithInlineSchema { name }.into());
    }
    let mut form = MultipartForm::open(&headers, body)?.ok_or(BodyError::FormRequired)?;
    let text = form.read_schema_part(state.config.max_schema_bytes).await?;
    let document = run_blocking_job(state, context, move |_| parse_document(&text)).await?;
    let schema = Arc::new(state.store.compile_document(context, document).await?);
    let rows = input.open_rows_part(form).await?;
    let report = run_validation(state, context, schema, options, input, &rows).await?;
    respond_with_report(state, scope, report, None, must_pass, headers)
}

pub(super) fn parse_parameters(uri: &Uri, headers: &HeaderMap) -> Result<ParsedParameters, Error> {
    let query = Query::parse(uri, &PARAMETER_NAMES)?;
    let options = ValidationOptions {
        output: query.parse_choice("output", Output::ALL)?.unwrap_or_default(),
        output_formats: [query.parse_choice("as", RowFormat::iter_named())?; 2],
        error_style: query.parse_choice("errors", ErrorStyle::ALL)?.unwrap_or_default(),
        result_filter: query.parse_choice("results", ResultFilter::ALL)?.unwrap_or(ResultFilter::All),
        max_results: query.parse_integer("max_results", 0..=u64::MAX)?,
        expect_rows: query.parse_integer("expect_rows", 0..=u64::MAX)?,
        parameters: query.parse_check_parameters()?,
        ..ValidationOptions::default()
    };
    if options.output == Output::Report
        && let Some(name) = query.find_present_name(&["as", "errors"])
    {
        return Err(ParameterError::OutputOptionWithoutOutput { name }.into());
    }
    Ok(ParsedParameters {
        options,
        input: InputOptions { file_parts: FileParts::WithFileName, ..InputOptions::parse(&query, headers)? },
        version: query.parse_integer("version", VERSION_RANGE)?,
        run: RunParameters::parse(&query)?,
        must_pass: query.parse_flag("fail")?,
    })
}

/// Not an `async fn`, whose future would hold a second copy of the options.
fn run_validation(
    state: SharedState,
    context: &ExecutionContext,
    schema: Arc<Schema>,
    options: ValidationOptions,
    input: InputOptions,
    rows: &RequestBody,
) -> impl Future<Output = Result<Report, Error>> {
    let form_files = input.form_files;
    let options = ValidationOptions { format: input.format, read_options: input.read_options, ..options };
    let cost =
        JobCost { column_count: schema.columns.len(), may_run_inline: may_run_inline(&schema, &options) };
    run_body_job(state, context, rows, cost, move |context, reader| match &form_files {
        Some(form_files) => form_files.validate_parts(context, &schema, &options, reader),
        None => validate_rows(context, &schema, &options, reader),
    })
}

/// Whether the work that no `WorkMeter` counts is small: matching the header, preparing each column's
/// patterns, and encoding the output.
fn may_run_inline(schema: &Schema, options: &ValidationOptions) -> bool {
    let is_binary = |format: &Option<RowFormat>| matches!(format, Some(RowFormat::Converted(format)) if format.is_binary());
    let schema_cost = schema.columns.iter().map(|column| column.cost_per_byte).fold(0, usize::saturating_add);
    schema_cost <= MAX_INLINE_SCHEMA_COST && !options.output_formats.iter().any(is_binary)
}

fn respond_with_report(
    state: SharedState,
    scope: &RequestScope,
    report: Report,
    schema: Option<NamedVersion>,
    must_pass: bool,
    request_headers: HeaderMap,
) -> Result<Response, ApiError> {
    let Summary { rows, accepted, rejected, passed, .. } = report.summary;
    scope.batch_counts.get_or_init(|| BatchCounts { rows, accepted, rejected, passed });
    state.metrics.record_batch(schema.as_ref().map(|schema| schema.name.as_str()), &report.summary);
    let format = negotiate_report_format(&request_headers);
    Ok(create_report_response(report, schema, format, must_pass, request_headers)?)
}
