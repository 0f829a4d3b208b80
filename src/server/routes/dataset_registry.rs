//! The routes of the dataset registry.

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

/// One version of a dataset.
#[derive(Serialize, ToSchema)]
pub struct StoredDataset {
    #[schema(example = "orders")]
    name: String,
    #[schema(example = 3)]
    version: i64,
    #[schema(format = DateTime, example = "2026-03-01T09:30:00.000Z")]
    created_at: String,
    /// The document as it was sent. `as=yaml` also returns its comments.
    #[schema(value_type = Object, example = json!(examples::create_dataset()))]
    dataset: Value,
    #[serde(skip)]
    _reservation: Option<Reservation>,
}

impl From<StoredDocument> for StoredDataset {
    fn from(StoredDocument { name, version, created_at, document, reservation }: StoredDocument) -> Self {
        Self { name, version, created_at, dataset: document, _reservation: reservation }
    }
}

impl VersionBody for StoredDataset {
    const KIND: ResourceKind = ResourceKind::Dataset;
    type PutResponse = PutDatasetResponse;

    fn with_diff(self, diff: Diff) -> PutDatasetResponse {
        PutDatasetResponse { stored: self, diff }
    }
}

#[derive(Serialize, ToSchema)]
pub struct DatasetPage {
    datasets: Vec<DocumentEntry>,
    /// The `after` of the next page, or null on the last page.
    next: Option<String>,
}

/// A version, and its differences from the previous version.
#[derive(Serialize, ToSchema)]
pub struct PutDatasetResponse {
    #[serde(flatten)]
    stored: StoredDataset,
    #[serde(flatten)]
    diff: Diff,
}

/// Store a dataset
///
/// The document becomes the next immutable version, unless it equals the latest. It is on disk
/// before the response is sent.
#[utoipa::path(put, path = "/v1/datasets/{name}", tag = "datasets",
    params(NameParameter, PreconditionParameters, FromParameter, ConversionParameters,
        ("allow_breaking" = Option<bool>, Query, description = "Store the document even if a change is breaking.")),
    request_body(description = "A dataset document, or tables in the language that `from` names.", content(
        (Object = "application/json", example = json!(examples::create_dataset())),
        (Object = "application/yaml", example = json!(examples::create_dataset())),
        (String = "text/plain"),
    )),
    responses(
        (status = 200, description = "The document equals the latest version.", body = PutDatasetResponse,
            headers(("ETag" = String, description = "The version, in quotes."))),
        (status = 201, description = "A version was added.", body = PutDatasetResponse, headers(
            ("ETag" = String, description = "The version, in quotes."),
            ("Location" = String, description = "The path of the new version."),
        )),
        (status = 409, description = "A change is breaking. `faults` lists each one."),
        (status = 410, description = "The dataset is retired."),
        (status = 412, description = "The condition of `If-Match` or `If-None-Match` is false."),
        (status = 413, description = "The document exceeds `--max-schema-bytes`."),
        (status = 422, description = "The dataset is invalid, or a schema or list that it references does not exist. `faults` lists every cause."),
    ))]
pub async fn put_dataset(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    documents::put_document::<StoredDataset>(state, &scope, &name, &uri, &headers).await
}

/// Read the latest version
#[utoipa::path(get, path = "/v1/datasets/{name}", tag = "datasets",
    params(NameParameter, IfNoneMatchParameter, ExportParameters, ConversionParameters),
    responses(
        (status = 200, description = "The version, or with `as` only its document.", body = StoredDataset, headers(
            ("ETag" = String, description = "The version, in quotes."),
        )),
        (status = 304, description = "`If-None-Match` names this version."),
        (status = 422, description = "A constraint cannot be converted. `faults` lists every cause."),
        (status = 404, description = "The dataset does not exist."),
        (status = 410, description = "The dataset is retired."),
    ))]
pub async fn get_dataset(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let export = ExportRequest::parse(&Query::parse(&uri, EXPORT_PARAMETERS)?)?;
    documents::get_document::<StoredDataset>(state, &scope.context, &name, None, export, &headers).await
}

/// Read one version
///
/// The versions of a retired dataset can be read too.
#[utoipa::path(get, path = "/v1/datasets/{name}/versions/{version}", tag = "datasets",
    params(NameParameter, ("version" = i64, Path, minimum = 1, example = 1), IfNoneMatchParameter,
        ExportParameters, ConversionParameters),
    responses(
        (status = 200, description = "The version, or with `as` only its document.", body = StoredDataset, headers(
            ("ETag" = String, description = "The version, in quotes."),
        )),
        (status = 304, description = "`If-None-Match` names this version."),
        (status = 422, description = "A constraint cannot be converted. `faults` lists every cause."),
        (status = 404, description = "The dataset or the version does not exist."),
    ))]
pub async fn get_dataset_version(
    State(state): State<SharedState>,
    PathName(name): PathName,
    PathVersion(version): PathVersion,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let export = ExportRequest::parse(&Query::parse(&uri, EXPORT_PARAMETERS)?)?;
    documents::get_document::<StoredDataset>(state, &scope.context, &name, Some(version), export, &headers)
        .await
}

/// Retire a dataset
///
/// It cannot be used or changed until it is restored. Its versions stay readable.
#[utoipa::path(delete, path = "/v1/datasets/{name}", tag = "datasets",
    params(NameParameter, PreconditionParameters),
    responses(
        (status = 204, description = "The dataset is retired."),
        (status = 404, description = "The dataset does not exist."),
        (status = 412, description = "The condition of `If-Match` or `If-None-Match` is false."),
    ))]
pub async fn retire_dataset(
    State(state): State<SharedState>,
    PathName(name): PathName,
    uri: Uri,
    headers: HeaderMap,
) -> Result<StatusCode, ApiError> {
    documents::retire_document(state, ResourceKind::Dataset, &name, &uri, &headers).await
}

/// Restore a retired dataset
#[utoipa::path(post, path = "/v1/datasets/{name}/restore", tag = "datasets",
    params(NameParameter, PreconditionParameters),
    responses(
        (status = 200, description = "The dataset is active, at this version.", body = StoredDataset),
        (status = 404, description = "The dataset does not exist."),
        (status = 412, description = "The condition of `If-Match` or `If-None-Match` is false."),
        (status = 422, description = "A schema or list that the dataset references has been removed."),
    ))]
pub async fn restore_dataset(
    State(state): State<SharedState>,
    PathName(name): PathName,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    documents::restore_document::<StoredDataset>(state, &scope.context, &name, &uri, &headers).await
}

/// List datasets by name
#[utoipa::path(get, path = "/v1/datasets", tag = "datasets",
    params(
        ("limit" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "Page size; 100 by default."),
        ("after" = Option<String>, Query, description = "The `next` of the previous page."),
        ("include_retired" = Option<bool>, Query, description = "List retired datasets too."),
    ),
    responses((status = 200, description = "One page.", body = DatasetPage)))]
pub async fn list_datasets(
    State(state): State<SharedState>,
    uri: Uri,
) -> Result<Json<DatasetPage>, ApiError> {
    let (datasets, next) = documents::list_documents(state, ResourceKind::Dataset, &uri).await?;
    Ok(Json(DatasetPage { datasets, next }))
}

/// List a dataset's versions, oldest first
#[utoipa::path(get, path = "/v1/datasets/{name}/versions", tag = "datasets",
    params(
        NameParameter,
        ("limit" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "Page size; 100 by default."),
        ("after" = Option<i64>, Query, description = "The `next` of the previous page."),
    ),
    responses(
        (status = 200, description = "One page.", body = VersionPage),
        (status = 404, description = "The dataset does not exist."),
    ))]
pub async fn list_dataset_versions(
    State(state): State<SharedState>,
    PathName(name): PathName,
    uri: Uri,
) -> Result<Json<VersionPage>, ApiError> {
    documents::list_versions(state, ResourceKind::Dataset, name, &uri).await
}
