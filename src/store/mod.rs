//! The registry of schemas, datasets and lists: immutable versions in SQLite or PostgreSQL, and a cache of their compiled form.

mod blocking;
mod cache;
mod change_poller;
mod compile;
mod config;
mod connection;
mod database;
mod document_queries;
mod documents;
mod error;
mod list_loader;
mod list_queries;
mod lists;
mod loader;
mod meter;
mod migrations;
mod model;
mod precondition;
mod references;
mod runs;
#[cfg(test)]
mod tests;
mod tls;

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_engine::{EngineRuntime, ExecutionContext, Limits};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use self::cache::SchemaCache;
use self::change_poller::ChangePoller;
pub use self::compile::{DocumentOrigin, compile_new_document, compile_stored_document};
use self::config::{DATABASE_TIMEOUT, DatabaseConfig, DatabaseKind};
use self::database::{Database, WriteResult, WriteTransaction, fetch_revision};
pub use self::documents::PutRequest;
pub use self::error::{OpenError, ResourceKind, StoreError};
use self::list_loader::SharedSets;
pub use self::model::{
    CompiledDataset, CompiledSchema, DocumentEntry, ListEntry, PutOutcome, StoredDocument, StoredList,
    VersionEntry,
};
pub use self::precondition::{Precondition, VersionSet};
pub use self::runs::{
    DriftRequest, Grouping, MetricFilter, NewRun, Recording, Retention, Run, RunCheck, RunFilter, RunGroup,
    RunHistory, RunKind, Subject, SubjectKind, TableRow, TableVerdict,
};

/// A handle to the registry. Clones share one connection pool and one cache.
#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    runtime: Arc<EngineRuntime>,
    cache: Arc<SchemaCache>,
    shared_sets: Arc<SharedSets>,
    poller_task: Arc<Mutex<JoinSet<()>>>,
}

impl Store {
    /// Opens and migrates the database, and polls it for other replicas' writes until [`Self::close`].
    /// The cache counts against the memory budget of `runtime`.
    pub async fn open(url: &str, runtime: &Arc<EngineRuntime>) -> Result<Self, OpenError> {
        let store = Self {
            database: Arc::new(Database::open(url).await?),
            runtime: Arc::clone(runtime),
            cache: Arc::new(SchemaCache::new(runtime.memory_pool().limit_bytes())),
            shared_sets: Arc::default(),
            poller_task: Arc::default(),
        };
        let cache = Arc::downgrade(&store.cache);
        runtime.memory_pool().set_reclaimer(move |missing_bytes| {
            if let Some(cache) = cache.upgrade() {
                cache.reclaim_memory(missing_bytes);
            }
        });
        if store.database.config.kind != DatabaseKind::SqliteMemory {
            let poller = ChangePoller::new(store.clone()).await?;
            store.poller_task.lock().await.spawn(poller.run_until_closed());
        }
        Ok(store)
    }

    pub async fn close(&self) {
        let close_connections = async {
            self.database.pool.close().await;
            self.poller_task.lock().await.join_next().await;
        };
        // A database that hangs must not keep the process alive.
        let _ = tokio::time::timeout(DATABASE_TIMEOUT, close_connections).await;
    }

    /// Whether the last poll of the database succeeded. This sends no query.
    pub fn is_available(&self) -> bool {
        *self.database.is_up.borrow()
    }

    /// Returns the memory of the cached schemas and their lists.
    pub fn get_cache_used_bytes(&self) -> usize {
        self.cache.get_used_bytes()
    }

    pub fn get_cache_limit_bytes(&self) -> usize {
        self.cache.limit_bytes()
    }

    /// Succeeds if the database responds to a query now.
    pub async fn ping_database(&self) -> Result<(), StoreError> {
        self.read_revision().await.map(drop)
    }

    async fn read_revision(&self) -> Result<i64, StoreError> {
        self.database
            .run_read(|mut connection| async move { Ok(fetch_revision(&mut connection).await?) })
            .await
    }

    /// Returns a context for work that must continue after the request that caused it is cancelled.
    fn create_background_context(&self) -> ExecutionContext {
        ExecutionContext::new(&self.runtime, Limits::default())
    }

    /// Runs a write to `name` as its own task, so that a client that disconnects cannot separate the commit from
    /// the cache invalidation.
    async fn spawn_write<T, F>(
        &self,
        name: &str,
        apply_change: impl FnOnce(WriteTransaction) -> F + Send + 'static,
    ) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Result<WriteResult<T>, StoreError>> + Send + 'static,
    {
        let (store, name) = (self.clone(), name.to_owned());
        let task = tokio::spawn(async move {
            let WriteResult { value, revision } =
                store.database.run_write(name.clone(), apply_change).await?;
            if let Some(revision) = revision {
                store.refresh_cache(vec![(name, revision)]);
            }
            Ok(value)
        });
        task.await.map_err(|_| Error::from_panic())?
    }
}

/// Whether the database at `url` may be verified against its `sslrootcert` only. The caller must then prevent
/// the system's root certificates from being loaded.
pub fn requires_named_root(url: &str) -> Result<bool, OpenError> {
    Ok(DatabaseConfig::parse(url)?.trusted_roots == tls::TrustedRoots::Named)
}
