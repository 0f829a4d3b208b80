//! Applies other replicas' writes to the cache, and detects database outages.
//!
//! It polls, because that works on both databases and misses nothing while a connection is down.

use std::time::Duration;

use super::Store;
use super::config::with_timeout;
use super::connection::Connection;
use super::database::fetch_revision;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A reload is discarded if another write commits during it.
const RELOAD_ATTEMPTS: usize = 3;

pub struct ChangePoller {
    store: Store,
    /// Outside the pool, so that a busy pool is not mistaken for an outage.
    connection: Option<Connection>,
    applied_revision: i64,
}

impl ChangePoller {
    pub async fn new(store: Store) -> Result<Self, sqlx::Error> {
        let mut connection = store.database.config.connect().await?;
        let applied_revision = fetch_revision(&mut connection).await?;
        Ok(Self { store, connection: Some(connection), applied_revision })
    }

    /// Runs until the store is closed.
    pub async fn run_until_closed(mut self) {
        let database = self.store.database.clone();
        let mut close_event = database.pool.close_event();
        while close_event.do_until(tokio::time::sleep(POLL_INTERVAL)).await.is_ok() {
            let result = with_timeout(self.poll_changes()).await;
            let was_up = database.is_up.send_replace(result.is_ok());
            match result {
                Err(error) if was_up => {
                    tracing::error!(%error, "the database is down; serving cached schemas")
                }
                Ok(()) if !was_up => tracing::info!("the database is available again"),
                _ => {}
            }
        }
        // SQLite checkpoints its WAL when the last connection closes, unless another closes at the same time.
        database.pool.close().await;
        if let Some(connection) = self.connection {
            let _ = connection.finish().await;
        }
    }

    async fn poll_changes(&mut self) -> Result<(), sqlx::Error> {
        // One failed connection is not an outage.
        if let Some(connection) = self.connection.take()
            && self.apply_changes(connection).await.is_ok()
        {
            return Ok(());
        }
        let connection = self.store.database.config.connect().await?;
        self.apply_changes(connection).await
    }

    /// Keeps `connection` only if its queries succeed.
    async fn apply_changes(&mut self, mut connection: Connection) -> Result<(), sqlx::Error> {
        let latest_revision = fetch_revision(&mut connection).await?;
        if latest_revision < self.applied_revision {
            tracing::warn!("the database is at an earlier revision; clearing the cache");
            self.store.cache.clear();
        } else if latest_revision > self.applied_revision {
            let query = sqlx::query_as("SELECT name, revision FROM changes WHERE revision > $1");
            self.store.refresh_cache(query.bind(self.applied_revision).fetch_all(&mut connection).await?);
        }
        self.applied_revision = latest_revision;
        self.connection = Some(connection);
        Ok(())
    }
}

impl Store {
    /// Invalidates the documents that `writes` affect and reloads them, so that they are cached during an outage.
    pub(super) fn refresh_cache(&self, writes: Vec<(String, i64)>) {
        let (store, invalidated_names) = (self.clone(), self.cache.invalidate_entries(writes));
        tokio::spawn(async move {
            for (kind, name) in invalidated_names {
                for _ in 0..RELOAD_ATTEMPTS {
                    if store
                        .get_cached_document(&store.create_background_context(), kind, &name, None)
                        .await
                        .is_err()
                    {
                        break;
                    }
                }
            }
        });
    }
}
