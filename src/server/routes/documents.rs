//! The parts of the registry's handlers that schemas and datasets have in common.

use axum::Json;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use rowgate_convert::Imported;
use rowgate_core::schema::Diff;
use rowgate_engine::ExecutionContext;
use serde::Serialize;
use utoipa::ToSchema;

use super::conversion::{ExportRequest, IMPORT_PARAMETERS, ImportRequest};
use super::pagination::{parse_page_size, truncate_page};
use crate::server::request::{
    Query, RequestScope, check_not_modified, create_etag_headers, parse_precondition,
};
use crate::server::response::{ApiError, SCHEMA_VERSION_HEADER};
use crate::server::state::SharedState;
use crate::store::{
    DocumentEntry, DocumentOrigin, PutOutcome, PutRequest, ResourceKind, StoredDocument, VersionEntry,
};

/// The JSON form of one version of a schema or a dataset.
pub trait VersionBody: From<StoredDocument> + Serialize {
    const KIND: ResourceKind;
    /// The response to a PUT, which also lists the changes.
    type PutResponse: Serialize;

    fn with_diff(self, diff: Diff) -> Self::PutResponse;
}

#[derive(Serialize, ToSchema)]
pub struct VersionPage {
    name: String,
    versions: Vec<VersionEntry>,
    /// The `after` of the next page, or null on the last page.
    next: Option<i64>,
}

/// Stores a version. The notes of the import precede those of the diff.
pub async fn put_document<Body: VersionBody>(
    state: SharedState,
    scope: &RequestScope,
    name: &str,
    uri: &Uri,
    headers: &HeaderMap,
) -> Result<Response, ApiError> {
    let (kind, base_path) = (Body::KIND, state.config.base_path.as_str());
    let query = Query::parse(uri, &[IMPORT_PARAMETERS, &["allow_breaking"]].concat())?;
    let (allow_breaking, precondition) = (query.parse_flag("allow_breaking")?, parse_precondition(headers));
    let (Imported { document, notes }, source) =
        ImportRequest::parse(&query, kind)?.import_body_with_source(state, scope, headers).await?;
    let request =
        PutRequest { text: document.to_string().into_bytes(), source, precondition, allow_breaking };
    let (outcome, stored, mut diff) = state.store.put_document(&scope.context, kind, name, request).await?;
    diff.notes.splice(..0, notes.iter().map(ToString::to_string));
    let version = stored.version;
    let response = (create_version_headers(kind, version), Json(Body::from(stored).with_diff(diff)));
    if outcome == PutOutcome::Unchanged {
        return Ok(response.into_response());
    }
    let location = format!("{base_path}/v1/{kind}s/{name}/versions/{version}");
    Ok((StatusCode::CREATED, [(header::LOCATION, location)], response).into_response())
}

/// Responds with `version`, or for `None` with the latest version of a document that is not retired.
///
/// The response is 304 if `If-None-Match` names the version, and otherwise the version or its `export`.
pub async fn get_document<Body: VersionBody>(
    state: SharedState,
    context: &ExecutionContext,
    name: &str,
    version: Option<i64>,
    export: Option<ExportRequest>,
    request_headers: &HeaderMap,
) -> Result<Response, ApiError> {
    let stored = match version {
        Some(version) => state.store.get_version(context, Body::KIND, name, version).await?,
        None => state.store.get_active_version(context, Body::KIND, name, None).await?,
    };
    if let Some(response) = check_not_modified(request_headers, stored.version) {
        return Ok(response);
    }
    let headers = create_version_headers(Body::KIND, stored.version);
    let Some(export) = export else { return Ok((headers, Json(Body::from(stored))).into_response()) };
    if export.is_yaml()
        && let Some(source) = state.store.get_source(Body::KIND, name, stored.version).await?
    {
        return Ok(
            (headers, export.respond_with_text(source, "application/yaml", Vec::new())).into_response()
        );
    }
    let response = if Body::KIND == ResourceKind::Dataset && !export.is_native() {
        let dataset = state.store.compile_dataset(context, DocumentOrigin::Database, stored.document).await?;
        export.create_dataset_response(context, dataset, stored.name, Vec::new()).await?
    } else {
        export.create_response(context, stored.document, stored.name, Vec::new()).await?
    };
    Ok((headers, response).into_response())
}

pub async fn retire_document(
    state: SharedState,
    kind: ResourceKind,
    name: &str,
    uri: &Uri,
    headers: &HeaderMap,
) -> Result<StatusCode, ApiError> {
    Query::parse(uri, &[])?;
    state.store.set_retired(kind, name, true, parse_precondition(headers)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn restore_document<Body: VersionBody>(
    state: SharedState,
    context: &ExecutionContext,
    name: &str,
    uri: &Uri,
    headers: &HeaderMap,
) -> Result<Response, ApiError> {
    Query::parse(uri, &[])?;
    state.store.set_retired(Body::KIND, name, false, parse_precondition(headers)).await?;
    let stored = state.store.get_active_version(context, Body::KIND, name, None).await?;
    Ok((create_version_headers(Body::KIND, stored.version), Json(Body::from(stored))).into_response())
}

/// Returns one page of names, and the `after` of the next page.
pub async fn list_documents(
    state: SharedState,
    kind: ResourceKind,
    uri: &Uri,
) -> Result<(Vec<DocumentEntry>, Option<String>), ApiError> {
    let query = Query::parse(uri, &["limit", "after", "include_retired"])?;
    let (after, page_size) = (query.get_text("after").unwrap_or_default(), parse_page_size(&query)?);
    let mut entries =
        state.store.list_documents(kind, after, page_size + 1, query.parse_flag("include_retired")?).await?;
    let next = truncate_page(&mut entries, page_size).map(|last| last.name.clone());
    Ok((entries, next))
}

pub async fn list_versions(
    state: SharedState,
    kind: ResourceKind,
    name: String,
    uri: &Uri,
) -> Result<Json<VersionPage>, ApiError> {
    let query = Query::parse(uri, &["limit", "after"])?;
    let (after, page_size) =
        (query.parse_integer("after", 0..=i64::MAX)?.unwrap_or(0), parse_page_size(&query)?);
    let mut versions = state.store.list_versions(kind, &name, after, page_size + 1).await?;
    let next = truncate_page(&mut versions, page_size).map(|last| last.version);
    Ok(Json(VersionPage { name, versions, next }))
}

fn create_version_headers(kind: ResourceKind, version: i64) -> AppendHeaders<Vec<(HeaderName, String)>> {
    let schema_version = (kind == ResourceKind::Schema).then(|| (SCHEMA_VERSION_HEADER, version.to_string()));
    AppendHeaders(create_etag_headers(version).into_iter().chain(schema_version).collect())
}
