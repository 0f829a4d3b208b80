//! Compares a candidate schema or dataset with a stored version, without storing it.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::{Extension, Json};
use rowgate_core::schema::{Diff, ReadOptions, parse_document};
use rowgate_engine::{
    DEFAULT_MAX_CHANGED_ROWS, MAX_CHANGED_ROWS, SchemaImpact, SchemaImpactOptions, compare_schema_versions,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::server::openapi::{InlineForm, InputParameters, NameParameter, examples};
use crate::server::request::{
    InputOptions, JobCost, MultipartForm, ParameterError, PathName, Query, RequestScope, VERSION_RANGE,
    read_schema_document, reject_content_encoding, run_blocking_job, run_body_job,
};
use crate::server::response::ApiError;
use crate::server::state::SharedState;
use crate::server::wording::render_impact_messages;
use crate::store::ResourceKind;

/// The changes that a candidate would make.
#[derive(Serialize, ToSchema)]
pub struct Comparison {
    #[schema(example = "orders")]
    name: String,
    /// The stored version that the candidate was compared with.
    #[schema(example = 3)]
    version: i64,
    /// Whether any change is breaking.
    breaking: bool,
    #[serde(flatten)]
    diff: Diff,
    /// Present if rows were sent.
    #[serde(rename = "flips", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    impact: Option<SchemaImpact>,
}

/// Compare a candidate with a stored schema
///
/// Lists each change, and whether it is breaking. With a multipart form of `schema`, then `data`, it
/// also lists the rows whose status would change between accepted and rejected. Nothing is stored.
#[utoipa::path(post, path = "/v1/schemas/{name}/diff", tag = "schemas",
    params(
        NameParameter,
        ("version" = Option<i64>, Query, minimum = 1, description = "The version to compare with; the latest by default."),
        ("max_results" = Option<u64>, Query, maximum = 10_000,
            description = "With `data`: the maximum number of rows to list in each direction; 100 by default. Counts stay exact."),
        InputParameters,
    ),
    request_body(description = "The candidate, as JSON or YAML; or a form with the candidate and rows.", content(
        (Object = "application/json", example = json!(examples::create_schema())),
        (Object = "application/yaml", example = json!(examples::create_schema())),
        (InlineForm = "multipart/form-data"),
    )),
    responses(
        (status = 200, description = "The changes, breaking or not.", body = Comparison),
        (status = 400, description = "A parameter is invalid, or the form or its rows are incomplete or malformed."),
        (status = 404, description = "The schema or the version does not exist."),
        (status = 410, description = "The schema is retired."),
        (status = 413, description = "The document or the rows exceed a limit. `detail` names its flag."),
        (status = 415, description = "The candidate is compressed, or the format of the rows is not supported."),
        (status = 422, description = "The candidate is invalid, or the header of the rows matches neither version."),
        (status = 503, description = "The server is at capacity. See `Retry-After`."),
    ))]
pub async fn diff_schema(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Json<Comparison>, ApiError> {
    let (context, store, max_schema_bytes) = (&scope.context, &state.store, state.config.max_schema_bytes);
    let row_parameters = [&["format", "max_results"], ReadOptions::NAMES].concat();
    let query = Query::parse(&uri, &[&["version"], &row_parameters[..]].concat())?;
    let version = query.parse_integer("version", VERSION_RANGE)?;
    reject_content_encoding(&headers)?;
    let Some(mut form) = MultipartForm::open(&headers, &scope.body)? else {
        if let Some(name) = query.find_present_name(&row_parameters) {
            return Err(ParameterError::RowOptionWithoutRows { name }.into());
        }
        let text = read_schema_document(&scope.body, max_schema_bytes).await?;
        let (version, diff) =
            store.diff_document(context, ResourceKind::Schema, &name, version, text).await?;
        return Ok(Json(Comparison { name, version, breaking: diff.is_breaking(), diff, impact: None }));
    };
    let max_results = query.parse_integer("max_results", 0..=MAX_CHANGED_ROWS as u64)?;
    let mut input = InputOptions::parse(&query, &headers)?;
    let stored = store.get_compiled_schema(context, &name, version).await?;
    let text = form.read_schema_part(max_schema_bytes).await?;
    let (version, diff) =
        store.diff_document(context, ResourceKind::Schema, &name, Some(stored.version), text.clone()).await?;
    let document = run_blocking_job(state, context, move |_| parse_document(&text)).await?;
    let candidate = store.compile_document(context, document).await?;
    let rows = input.open_rows_part(form).await?;
    let options = SchemaImpactOptions {
        format: input.format,
        read: input.read_options,
        max_results: max_results.map_or(DEFAULT_MAX_CHANGED_ROWS, |row_count| row_count as usize),
    };
    let column_count = stored.schema.columns.len() + candidate.columns.len();
    let cost = JobCost { column_count, may_run_inline: false };
    let mut impact = run_body_job(state, context, &rows, cost, move |context, reader| {
        compare_schema_versions(context, &stored.schema, &candidate, &options, reader)
    })
    .await?;
    render_impact_messages(&mut impact);
    Ok(Json(Comparison { name, version, breaking: diff.is_breaking(), diff, impact: Some(impact) }))
}

/// Compare a candidate with a stored dataset
///
/// Lists each change, including those in the schemas of its tables, and whether it is breaking. Nothing is stored.
#[utoipa::path(post, path = "/v1/datasets/{name}/diff", tag = "datasets",
    params(
        NameParameter,
        ("version" = Option<i64>, Query, minimum = 1, description = "The version to compare with; the latest by default."),
    ),
    request_body(description = "The candidate, as JSON or YAML.", content(
        (Object = "application/json", example = json!(examples::create_dataset())),
        (Object = "application/yaml", example = json!(examples::create_dataset())),
    )),
    responses(
        (status = 200, description = "The changes, breaking or not.", body = Comparison),
        (status = 404, description = "The dataset or the version does not exist."),
        (status = 410, description = "The dataset is retired."),
        (status = 413, description = "The document exceeds `--max-schema-bytes`."),
        (status = 422, description = "The candidate is invalid."),
    ))]
pub async fn diff_dataset(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Json<Comparison>, ApiError> {
    let version = Query::parse(&uri, &["version"])?.parse_integer("version", VERSION_RANGE)?;
    reject_content_encoding(&headers)?;
    let text = read_schema_document(&scope.body, state.config.max_schema_bytes).await?;
    let (version, diff) =
        state.store.diff_document(&scope.context, ResourceKind::Dataset, &name, version, text).await?;
    Ok(Json(Comparison { name, version, breaking: diff.is_breaking(), diff, impact: None }))
}
