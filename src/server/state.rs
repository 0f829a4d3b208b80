//! The state that all requests share.

use std::sync::OnceLock;

use tokio::sync::Semaphore;

use super::config::ServerConfig;
use super::metrics::Metrics;
use crate::store::{RunHistory, Store};

/// The maximum number of concurrent blocking jobs whose input is already in memory.
pub const MAX_BLOCKING_JOBS: usize = 32;

pub struct ServerState {
    pub store: Store,
    pub history: RunHistory,
    pub config: ServerConfig,
    pub metrics: Metrics,
    /// One permit for each upload that occupies a blocking thread.
    pub upload_permits: Semaphore,
    pub blocking_job_permits: Semaphore,
    pub connection_permits: Semaphore,
    /// The body of `/openapi.yaml`, rendered on first use.
    pub openapi_yaml: OnceLock<String>,
}

/// The state lives until the process ends. axum clones it several times for each request, and an `Arc` would
/// make all I/O threads contend on one reference count.
pub type SharedState = &'static ServerState;

impl ServerState {
    pub fn create_shared(store: Store, config: ServerConfig, metrics: Metrics) -> SharedState {
        Box::leak(Box::new(Self {
            history: RunHistory::start(&store, config.run_retention),
            store,
            metrics,
            upload_permits: Semaphore::new(config.max_uploads),
            blocking_job_permits: Semaphore::new(MAX_BLOCKING_JOBS),
            connection_permits: Semaphore::new(config.max_connections),
            openapi_yaml: OnceLock::new(),
            config,
        }))
    }
}
