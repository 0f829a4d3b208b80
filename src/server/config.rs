//! The settings of a server.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderValue;
use rowgate_engine::{EngineRuntime, Limits};

use super::auth::AccessPolicy;
use super::base_path::BasePath;
use super::transport::MinRateTimeout;
use crate::store::Retention;

/// The values of the flags of `rowgate serve`.
pub struct ServerConfig {
    pub access: AccessPolicy,
    pub cors_origins: Vec<HeaderValue>,
    pub base_path: BasePath,
    pub limits: Limits,
    pub max_schema_bytes: usize,
    pub max_list_bytes: usize,
    pub max_uploads: usize,
    pub max_connections: usize,
    /// The memory budget, the spool budget and the thread pool that all requests share.
    pub runtime: Arc<EngineRuntime>,
    pub header_timeout: Duration,
    pub idle_timeout: Duration,
    /// Applies to request bodies and to response bodies.
    pub body_timeout: MinRateTimeout,
    pub shutdown_timeout: Duration,
    pub run_retention: Retention,
}
