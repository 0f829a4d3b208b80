//! The handlers, and the list of routes from which both the router and `openapi.yaml` are built.

mod conversion;
mod convert;
mod dataset_registry;
mod dataset_validation;
mod diff;
mod documents;
mod fallback;
mod health;
mod infer;
mod lists;
mod metrics;
mod page;
mod pagination;
mod runs;
mod schemas;
mod validate;

use axum::Router;
use axum::extract::State;
use axum::http::{Uri, header};
use axum::response::IntoResponse;
use axum::routing::get;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::base_path::BasePath;
use super::openapi::{complete_document, iter_operations};
use super::request::Query;
use super::response::{ApiError, ProblemBody};
use super::state::SharedState;

#[derive(OpenApi)]
#[openapi(
    info(title = "Rowgate", license(name = "Apache-2.0", identifier = "Apache-2.0")),
    servers((url = "/")),
    tags(
        (name = "validation", description = "Validating rows."),
        (name = "schemas", description = "The registry of versioned schemas."),
        (name = "datasets", description = "Several tables as one load, and their registry."),
        (name = "runs", description = "The history of validations."),
        (name = "service", description = "Probes, metrics and this description."),
    ),
    components(schemas(ProblemBody, conversion::AnnotatedDocument))
)]
struct ApiInfo;

/// [`super::auth::get_required_role`] determines who may call each route.
fn create_documented_routes() -> OpenApiRouter<SharedState> {
    OpenApiRouter::with_openapi(ApiInfo::openapi())
        .routes(routes!(validate::validate_stored))
        .routes(routes!(validate::validate_inline))
        .routes(routes!(schemas::list_schemas))
        .routes(routes!(schemas::put_schema, schemas::get_schema, schemas::retire_schema))
        .routes(routes!(diff::diff_schema))
        .routes(routes!(infer::infer_schema))
        .routes(routes!(convert::convert_schema))
        .routes(routes!(convert::get_meta_schema))
        .routes(routes!(dataset_validation::get_dataset_meta_schema))
        .routes(routes!(schemas::restore_schema))
        .routes(routes!(schemas::list_versions))
        .routes(routes!(schemas::get_version))
        .routes(routes!(dataset_validation::validate_dataset))
        .routes(routes!(dataset_registry::list_datasets))
        .routes(routes!(
            dataset_registry::put_dataset,
            dataset_registry::get_dataset,
            dataset_registry::retire_dataset
        ))
        .routes(routes!(diff::diff_dataset))
        .routes(routes!(dataset_registry::restore_dataset))
        .routes(routes!(dataset_registry::list_dataset_versions))
        .routes(routes!(dataset_registry::get_dataset_version))
        .routes(routes!(lists::list_lists))
        .routes(routes!(lists::put_list, lists::get_list, lists::delete_list))
        .routes(routes!(runs::schema::list_runs))
        .routes(routes!(runs::schema::get_run))
        .routes(routes!(runs::schema::accept_run, runs::schema::withdraw_acceptance))
        .routes(routes!(runs::dataset::list_runs))
        .routes(routes!(runs::dataset::get_run))
        .routes(routes!(runs::dataset::accept_run, runs::dataset::withdraw_acceptance))
        .routes(routes!(health::check_liveness))
        .routes(routes!(health::check_readiness))
        .routes(routes!(metrics::get_metrics))
        .routes(routes!(get_openapi))
}

/// Returns a router with every route under `base_path`.
pub fn create_router(base_path: &BasePath) -> Router<SharedState> {
    let mut router = Router::from(create_documented_routes())
        .merge(page::create_routes())
        .method_not_allowed_fallback(fallback::handle_method_not_allowed);
    if !base_path.as_str().is_empty() {
        // An orchestrator calls the probes on the process itself, not through the gateway.
        router = Router::new()
            .route("/healthz", get(health::check_liveness))
            .route("/readyz", get(health::check_readiness))
            .route("/metrics", get(metrics::get_metrics))
            .method_not_allowed_fallback(fallback::handle_method_not_allowed)
            .nest(&format!("{}/", base_path.as_str()), router);
    }
    router.fallback(fallback::handle_unmatched_path)
}

pub fn build_openapi_document() -> Value {
    let mut document = json!(create_documented_routes().into_openapi());
    complete_document(&mut document);
    document
}

/// Returns the method and the path template of each documented route.
pub fn list_operations() -> Vec<(String, String)> {
    iter_operations(&mut build_openapi_document())
        .map(|(method, path, _)| (method, path.to_owned()))
        .collect()
}

/// Returns the text of `openapi.yaml`.
pub fn render_openapi_yaml() -> String {
    rowgate_core::yaml::to_string(&build_openapi_document())
}

/// Read this description
#[utoipa::path(get, path = "/openapi.yaml", tag = "service", responses(
    (status = 200, description = "OpenAPI 3.1.", body = String, content_type = "application/yaml"),
))]
async fn get_openapi(State(state): State<SharedState>, uri: Uri) -> Result<impl IntoResponse, ApiError> {
    Query::parse(&uri, &[])?;
    let text = state.openapi_yaml.get_or_init(|| {
        let (mut document, base_path) = (build_openapi_document(), state.config.base_path.as_str());
        if !base_path.is_empty() {
            document["servers"][0]["url"] = json!(base_path);
        }
        rowgate_core::yaml::to_string(&document)
    });
    Ok(([(header::CONTENT_TYPE, "application/yaml")], text.as_str()))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_committed_file_matches_the_routes() {
        let committed =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml")).unwrap();
        assert!(
            committed == render_openapi_yaml(),
            "openapi.yaml is stale; run `cargo run -- openapi > openapi.yaml`"
        );
    }

    #[test]
    fn validation_documents_exactly_the_parameters_that_it_accepts() {
        let document = build_openapi_document();
        let parameters = &document["paths"]["/v1/schemas/{name}/validate"]["post"]["parameters"];
        let in_query = parameters.as_array().unwrap().iter().filter(|parameter| parameter["in"] == "query");
        let documented: BTreeSet<_> = in_query.map(|parameter| parameter["name"].as_str().unwrap()).collect();
        assert_eq!(documented, validate::PARAMETER_NAMES.iter().copied().collect());
    }

    #[test]
    fn every_reference_resolves() {
        let document = build_openapi_document();
        for suffix in document.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = suffix.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
    }
}
