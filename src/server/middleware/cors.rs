//! CORS for the origins in `--cors-origins`.

use std::time::Duration;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::origin::check_host;
use crate::server::config::ServerConfig;

const EXPOSED_HEADERS: [&str; 17] = [
    "rowgate-rows",
    "rowgate-accepted",
    "rowgate-rejected",
    "rowgate-passed",
    "rowgate-drift",
    "rowgate-run",
    "rowgate-recorded",
    "rowgate-schema-version",
    "rowgate-dataset-version",
    "rowgate-ignored-columns",
    "rowgate-notes",
    "content-disposition",
    "etag",
    "location",
    "retry-after",
    "www-authenticate",
    "x-request-id",
];
const PREFLIGHT_MAX_AGE: Duration = Duration::from_secs(600);

/// Returns `None` if `origins` is empty. The origin `*` matches every origin.
pub fn create_layer(origins: &'static [HeaderValue]) -> Option<CorsLayer> {
    let layer = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |_, parts| is_allowed_origin(origins, &parts.headers)))
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(EXPOSED_HEADERS.map(HeaderName::from_static))
        .max_age(PREFLIGHT_MAX_AGE);
    (!origins.is_empty()).then_some(layer)
}

/// The layer responds to every OPTIONS request with 200. Any OPTIONS request other than an allowed preflight
/// therefore skips it, and gets its error from the access checks or the router.
pub fn needs_layer(config: &ServerConfig, request: &Request) -> bool {
    request.method() != Method::OPTIONS
        || (is_preflight(request)
            && is_allowed_origin(&config.cors_origins, request.headers())
            && check_host(&config.access, request.headers()).is_ok())
}

pub fn is_allowed_origin(origins: &[HeaderValue], headers: &HeaderMap) -> bool {
    origins
        .iter()
        .any(|allowed| headers.get(header::ORIGIN).is_some_and(|origin| allowed == "*" || allowed == origin))
}

pub fn is_preflight(request: &Request) -> bool {
    request.method() == Method::OPTIONS
        && request.headers().contains_key(header::ACCESS_CONTROL_REQUEST_METHOD)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::server::routes::build_openapi_document;

    fn iter_values(object: &Value) -> impl Iterator<Item = &Value> {
        object.as_object().unwrap().values()
    }

    #[test]
    fn every_documented_header_is_exposed() {
        let document = build_openapi_document();
        let operations = iter_values(&document["paths"]).flat_map(iter_values);
        let responses = operations.flat_map(|operation| iter_values(&operation["responses"]));
        let headers = responses.filter_map(|response| response["headers"].as_object());
        let names =
            Vec::from_iter(headers.flat_map(|headers| headers.keys()).map(|name| name.to_lowercase()));
        assert!(!names.is_empty());
        for name in names {
            assert!(EXPOSED_HEADERS.contains(&&*name), "{name}");
        }
    }
}
