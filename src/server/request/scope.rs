//! The per-request state that the middleware shares with the handler.

use std::sync::{Arc, OnceLock};

use axum::extract::MatchedPath;
use axum::http::{Extensions, HeaderValue};
use rowgate_engine::ExecutionContext;

use super::body::RequestBody;
use crate::server::base_path::BasePath;

/// Every request has one as an `Extension<Arc<RequestScope>>`. The body of the axum request is empty.
pub struct RequestScope {
    pub context: ExecutionContext,
    pub body: RequestBody,
    /// Stored here, so that a request that never gets a response is still counted under its route.
    matched_path: OnceLock<MatchedPath>,
    request_id: HeaderValue,
    /// Set by a route that has validated a batch, for the log line.
    pub batch_counts: OnceLock<BatchCounts>,
}

#[derive(Clone, Copy)]
pub struct BatchCounts {
    pub rows: u64,
    pub accepted: u64,
    pub rejected: u64,
    pub passed: bool,
}

impl RequestScope {
    pub fn new(context: ExecutionContext, body: RequestBody, request_id: HeaderValue) -> Self {
        Self { context, body, request_id, matched_path: OnceLock::new(), batch_counts: OnceLock::new() }
    }

    pub fn get_request_id(&self) -> &str {
        self.request_id.to_str().unwrap_or_default()
    }

    pub fn from_extensions(extensions: &Extensions) -> &Self {
        extensions.get::<Arc<Self>>().expect("the middleware inserts a scope into every request")
    }

    pub fn set_matched_path(&self, matched_path: MatchedPath) {
        self.matched_path.get_or_init(|| matched_path);
    }

    /// Returns the path template that the router matched, without `base_path`.
    pub fn get_route(&self, base_path: &BasePath) -> Option<&str> {
        self.matched_path.get().map(|path| base_path.to_route(path.as_str()))
    }
}
