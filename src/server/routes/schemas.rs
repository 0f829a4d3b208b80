//! The routes of the schema registry.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Response;
use axum::{Extension, Json};
use rowgate_core::schema::Diff;
use rowgate_engine::Reservation;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::conversion::{EXPORT_PARAMETERS, ExportRequest};
use super::documents::{self, VersionBody, VersionPage};
use crate::server::openapi::{
    ConversionParameters, ExportParameters, FromParameter, IfNoneMatchParameter, NameParameter,
    PreconditionParameters, examples,
};
use crate::server::request::{PathName, PathVersion, Query, RequestScope};
use crate::server::response::ApiError;
use crate::server::state::SharedState;
use crate::store::{DocumentEntry, ResourceKind, StoredDocument};

/// One version of a schema.
#[derive(Serialize, ToSchema)]
pub struct StoredSchema {
    #[schema(example = "orders")]
    name: String,
    #[schema(example = 3)]
    version: i64,
    #[schema(format = DateTime, example = "2026-03-01T09:30:00.000Z")]
    created_at: String,
    /// The document as it was sent. `as=yaml` also returns its comments.
    #[schema(value_type = Object, example = json!({"columns": [{"name": "id", "type": "int64"}]}))]
    schema: Value,
    #[serde(skip)]
    _reservation: Option<Reservation>,
}

impl From<StoredDocument> for StoredSchema {
    fn from(StoredDocument { name, version, created_at, document, reservation }: StoredDocument) -> Self {
        Self { name, version, created_at, schema: document, _reservation: reservation }
    }
}

impl VersionBody for StoredSchema {
    const KIND: ResourceKind = ResourceKind::Schema;
    type PutResponse = PutSchemaResponse;

    fn with_diff(self, diff: Diff) -> PutSchemaResponse {
        PutSchemaResponse { stored: self, diff }
    }
}

#[derive(Serialize, ToSchema)]
pub struct SchemaPage {
    schemas: Vec<DocumentEntry>,
    /// The `after` of the next page, or null on the last page.
    next: Option<String>,
}

/// A version, and its differences from the previous version.
#[derive(Serialize, ToSchema)]
#[schema(as = PutAnswer)]
pub struct PutSchemaResponse {
    #[serde(flatten)]
    stored: StoredSchema,
    #[serde(flatten)]
    diff: Diff,
}

/// Store a schema
///
/// The document becomes the next immutable version, unless it equals the latest. It is on disk
/// before the response is sent.
#[utoipa::path(put, path = "/v1/schemas/{name}", tag = "schemas",
    params(NameParameter, PreconditionParameters, FromParameter, ConversionParameters,
        ("allow_breaking" = Option<bool>, Query, description = "Store the document even if a change is breaking.")),
    request_body(description = "A schema document, as JSON or YAML, or in the language that `from` names.", content(
        (Object = "application/json", example = json!(examples::create_schema())),
        (Object = "application/yaml", example = json!(examples::create_schema())),
        (String = "text/plain"),
    )),
    responses(
        (status = 200, description = "The document equals the latest version.", body = PutSchemaResponse,
            headers(("ETag" = String, description = "The version, in quotes."))),
        (status = 201, description = "A version was added.", body = PutSchemaResponse, headers(
            ("ETag" = String, description = "The version, in quotes."),
            ("Location" = String, description = "The path of the new version."),
        )),
        (status = 409, description = "A change is breaking. `faults` lists each one."),
        (status = 410, description = "The schema is retired."),
        (status = 412, description = "The condition of `If-Match` or `If-None-Match` is false."),
        (status = 413, description = "The document exceeds `--max-schema-bytes`."),
        (status = 422, description = "The schema is invalid, or a constraint cannot be converted. `faults` lists every cause."),
    ))]
pub async fn put_schema(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    documents::put_document::<StoredSchema>(state, &scope, &name, &uri, &headers).await
}

/// Read the latest version
#[utoipa::path(get, path = "/v1/schemas/{name}", tag = "schemas",
    params(NameParameter, IfNoneMatchParameter, ExportParameters, ConversionParameters),
    responses(
        (status = 200, description = "The version, or with `as` only its document.", body = StoredSchema, headers(
            ("ETag" = String, description = "The version, in quotes."),
            ("Rowgate-Notes" = String, description = "With `as`: the omissions, as a JSON array."),
        )),
        (status = 304, description = "`If-None-Match` names this version."),
        (status = 422, description = "With `as`: a constraint cannot be converted. `faults` lists each one."),
        (status = 404, description = "The schema does not exist."),
        (status = 410, description = "The schema is retired."),
    ))]
pub async fn get_schema(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let export = ExportRequest::parse(&Query::parse(&uri, EXPORT_PARAMETERS)?)?;
    documents::get_document::<StoredSchema>(state, &scope.context, &name, None, export, &headers).await
}

/// Read one version
///
/// The versions of a retired schema can be read too.
#[utoipa::path(get, path = "/v1/schemas/{name}/versions/{version}", tag = "schemas",
    params(NameParameter, ("version" = i64, Path, minimum = 1, example = 1), IfNoneMatchParameter,
        ExportParameters, ConversionParameters),
    responses(
        (status = 200, description = "The version, or with `as` only its document.", body = StoredSchema, headers(
            ("ETag" = String, description = "The version, in quotes."),
            ("Rowgate-Notes" = String, description = "With `as`: the omissions, as a JSON array."),
        )),
        (status = 304, description = "`If-None-Match` names this version."),
        (status = 422, description = "With `as`: a constraint cannot be converted. `faults` lists each one."),
        (status = 404, description = "The schema or the version does not exist."),
    ))]
pub async fn get_version(
    State(state): State<SharedState>,
    PathName(name): PathName,
    PathVersion(version): PathVersion,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let export = ExportRequest::parse(&Query::parse(&uri, EXPORT_PARAMETERS)?)?;
    documents::get_document::<StoredSchema>(state, &scope.context, &name, Some(version), export, &headers)
        .await
}

/// Retire a schema
///
/// It cannot be used or changed until it is restored. Its versions stay readable.
#[utoipa::path(delete, path = "/v1/schemas/{name}", tag = "schemas",
    params(NameParameter, PreconditionParameters),
    responses(
        (status = 204, description = "The schema is retired."),
        (status = 409, description = "A dataset that is not retired references the schema."),
        (status = 404, description = "The schema does not exist."),
        (status = 412, description = "The condition of `If-Match` or `If-None-Match` is false."),
    ))]
pub async fn retire_schema(
    State(state): State<SharedState>,
    PathName(name): PathName,
    uri: Uri,
    headers: HeaderMap,
) -> Result<StatusCode, ApiError> {
    documents::retire_document(state, ResourceKind::Schema, &name, &uri, &headers).await
}

/// Restore a retired schema
#[utoipa::path(post, path = "/v1/schemas/{name}/restore", tag = "schemas",
    params(NameParameter, PreconditionParameters),
    responses(
        (status = 200, description = "The schema is active, at this version.", body = StoredSchema),
        (status = 404, description = "The schema does not exist."),
        (status = 412, description = "The condition of `If-Match` or `If-None-Match` is false."),
        (status = 422, description = "A list that the schema references has been deleted."),
    ))]
pub async fn restore_schema(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    documents::restore_document::<StoredSchema>(state, &scope.context, &name, &uri, &headers).await
}

/// List schemas by name
#[utoipa::path(get, path = "/v1/schemas", tag = "schemas",
    params(
        ("limit" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "Page size; 100 by default."),
        ("after" = Option<String>, Query, description = "The `next` of the previous page."),
        ("include_retired" = Option<bool>, Query, description = "List retired schemas too."),
    ),
    responses((status = 200, description = "One page.", body = SchemaPage)))]
pub async fn list_schemas(State(state): State<SharedState>, uri: Uri) -> Result<Json<SchemaPage>, ApiError> {
    let (schemas, next) = documents::list_documents(state, ResourceKind::Schema, &uri).await?;
    Ok(Json(SchemaPage { schemas, next }))
}

/// List a schema's versions, oldest first
#[utoipa::path(get, path = "/v1/schemas/{name}/versions", tag = "schemas",
    params(
        NameParameter,
        ("limit" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "Page size; 100 by default."),
        ("after" = Option<i64>, Query, description = "The `next` of the previous page."),
    ),
    responses(
        (status = 200, description = "One page.", body = VersionPage),
        (status = 404, description = "The schema does not exist."),
    ))]
pub async fn list_versions(
    State(state): State<SharedState>,
    PathName(name): PathName,
    uri: Uri,
) -> Result<Json<VersionPage>, ApiError> {
    documents::list_versions(state, ResourceKind::Schema, name, &uri).await
}
