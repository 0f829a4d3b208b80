//! Converts a schema without storing it, and serves the meta-schema.

use std::sync::{Arc, LazyLock};

use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use rowgate_convert::{DEFAULT_SCHEMA_NAME, Imported, is_dataset_document};
use rowgate_core::message::Message;
use rowgate_core::schema::build_meta_schema;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::conversion::{EXPORT_PARAMETERS, ExportRequest, IMPORT_PARAMETERS, ImportRequest};
use crate::server::openapi::{ConversionParameters, ExportParameters, FromParameter, examples};
use crate::server::request::{Query, RequestScope, run_blocking_job};
use crate::server::response::ApiError;
use crate::server::state::SharedState;
use crate::store::{DocumentOrigin, ResourceKind, compile_new_document};

/// A schema or a dataset, and notes on the parts of its source that were changed or omitted.
#[derive(Serialize, ToSchema)]
#[schema(as = Converted)]
pub struct ConvertResponse {
    #[schema(value_type = Object)]
    schema: Value,
    #[schema(value_type = Vec<String>)]
    notes: Vec<Message>,
}

/// Convert a schema
///
/// Reads a schema in any language, validates it, and stores nothing. With `as`, the response is only the
/// document, in that language.
#[utoipa::path(post, path = "/v1/convert", tag = "schemas",
    params(FromParameter, ExportParameters, ConversionParameters,
        ("dataset" = Option<bool>, Query, description = "Convert every table of the source, as a dataset.")),
    request_body(description = "A schema, in the language that `from` names.", content(
        (Object = "application/json", example = json!(examples::create_schema())),
        (String = "text/plain"),
    )),
    responses(
        (status = 200, description = "The schema and its notes, or with `as` only the document.", body = ConvertResponse,
            headers(("Rowgate-Notes" = String, description = "With `as`: the notes, as a JSON array."))),
        (status = 413, description = "The document exceeds `--max-schema-bytes`."),
        (status = 422, description = "The schema is invalid, or a constraint cannot be converted. `faults` lists every cause."),
    ))]
pub async fn convert_schema(
    State(state): State<SharedState>,
    Extension(scope): Extension<Arc<RequestScope>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let query = Query::parse(&uri, &[IMPORT_PARAMETERS, EXPORT_PARAMETERS, &["dataset"]].concat())?;
    let kind = if query.parse_flag("dataset")? { ResourceKind::Dataset } else { ResourceKind::Schema };
    let (import, export) = (ImportRequest::parse(&query, kind)?, ExportRequest::parse(&query)?);
    let Imported { document, notes } = import.import_body(state, &scope, &headers).await?;
    let (context, name) = (&scope.context, DEFAULT_SCHEMA_NAME.to_owned());
    if kind == ResourceKind::Dataset || is_dataset_document(&document) {
        let dataset = state.store.compile_dataset(context, DocumentOrigin::Request, document).await?;
        return Ok(match export {
            Some(export) => export.create_dataset_response(context, dataset, name, notes).await?,
            None => Json(ConvertResponse { schema: Value::clone(&dataset.document), notes }).into_response(),
        });
    }
    let schema = run_blocking_job(state, context, move |context| {
        compile_new_document(context, &document).map(|_| document)
    })
    .await?;
    Ok(match export {
        Some(export) => export.create_response(context, schema, name, notes).await?,
        None => Json(ConvertResponse { schema, notes }).into_response(),
    })
}

/// Read the JSON Schema of a schema document
///
/// Editors use it to complete and validate keys.
#[utoipa::path(get, path = "/schema.json", operation_id = "get_document_schema", tag = "service", responses(
    (status = 200, description = "JSON Schema, draft 7.", body = Object, content_type = "application/json"),
))]
pub async fn get_meta_schema(uri: Uri) -> Result<Json<&'static Value>, ApiError> {
    static META_SCHEMA: LazyLock<Value> = LazyLock::new(build_meta_schema);
    Query::parse(&uri, &[])?;
    Ok(Json(&META_SCHEMA))
}
