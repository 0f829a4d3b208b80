//! Reads and write transactions, which fail quickly while the database is down.

use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use sqlx::pool::PoolOptions;
use sqlx::{Connection as _, PgConnection, Postgres};
use tokio::sync::{Mutex, watch};

use super::config::{DatabaseConfig, DatabaseKind, DriverOptions, with_timeout};
use super::connection::{Connection, Pool};
use super::error::{OpenError, StoreError};

/// Ends an operation whose connection hangs while the database responds on others.
const OPERATION_TIMEOUT: Duration = Duration::from_secs(60);
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Database {
    pub config: DatabaseConfig,
    pub pool: Pool,
    /// Whether the last poll succeeded.
    pub is_up: watch::Sender<bool>,
    /// Writers wait for this lock in order, so that they do not exhaust the pool for readers.
    write_lock: Mutex<()>,
}

/// A transaction that holds the write lock of all replicas. Dropping it rolls it back.
pub struct WriteTransaction {
    pub connection: Connection,
    /// The name of the schema, dataset or list that is written.
    pub name: String,
    revision: i64,
}

pub struct WriteResult<T> {
    pub value: T,
    /// `None` if the write changed nothing.
    pub revision: Option<i64>,
}

impl<T> WriteResult<T> {
    pub fn unchanged(value: T) -> Self {
        Self { value, revision: None }
    }
}

impl WriteTransaction {
    pub async fn commit<T>(mut self, value: T) -> Result<WriteResult<T>, StoreError> {
        sqlx::query(
            "INSERT INTO changes (name, revision) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET revision = excluded.revision",
        )
        .bind(self.name)
        .bind(self.revision)
        .execute(&mut self.connection)
        .await?;
        self.connection.finish().await?;
        Ok(WriteResult { value, revision: Some(self.revision) })
    }
}

impl Database {
    /// Opens and migrates the database. On PostgreSQL, a lock serializes the migrations of replicas.
    pub async fn open(url: &str) -> Result<Self, OpenError> {
        let config = DatabaseConfig::parse(url)?;
        let mut connection = config.connect().await?;
        if config.kind == DatabaseKind::Postgres {
            let encoding: String =
                sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut connection).await?;
            if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
                return Err(OpenError::UnsupportedEncoding(encoding));
            }
        }
        connection.finish().await?;
        let pool = connect_pool(&config).await?;
        pool.run_migrations(&super::migrations::create_migrator()).await?;
        Ok(Self { config, pool, is_up: watch::Sender::new(true), write_lock: Mutex::default() })
    }

    pub async fn run_read<T, F>(&self, query: impl FnOnce(Connection) -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        self.run_unless_down(async { query(self.pool.acquire().await?).await }).await
    }

    pub async fn run_write<T, F>(
        &self,
        name: String,
        apply_change: impl FnOnce(WriteTransaction) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        self.run_unless_down(async {
            let lock = tokio::time::timeout(ACQUIRE_TIMEOUT, self.write_lock.lock());
            let _guard = lock.await.map_err(|_| StoreError::DatabaseUnavailable)?;
            let mut connection = self.pool.begin_with(self.config.kind.get_begin_statement()).await?;
            sqlx::query("UPDATE revision SET latest = latest + 1").execute(&mut connection).await?;
            let revision = fetch_revision(&mut connection).await?;
            apply_change(WriteTransaction { connection, name, revision }).await
        })
        .await
    }

    /// Runs a transaction outside the registry's write lock. `apply_change` must commit it.
    pub async fn run_transaction<T, F>(
        &self,
        apply_change: impl FnOnce(Connection) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let begin_statement = self.config.kind.get_begin_statement();
        self.run_unless_down(async { apply_change(self.pool.begin_with(begin_statement).await?).await }).await
    }

    /// Fails as soon as a poll finds the database down, so a slow `operation` needs no short timeout.
    async fn run_unless_down<T>(
        &self,
        operation: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let mut is_up = self.is_up.subscribe();
        let outage = async { is_up.wait_for(|is_up| !is_up).await.is_ok() };
        tokio::select! {
            biased;
            _ = outage => Err(StoreError::DatabaseUnavailable),
            result = tokio::time::timeout(OPERATION_TIMEOUT, operation) => result.map_err(|_| StoreError::DatabaseUnavailable)?,
        }
    }
}

async fn connect_pool(config: &DatabaseConfig) -> Result<Pool, sqlx::Error> {
    Ok(match &config.options {
        DriverOptions::Sqlite(options) => {
            let pool = create_pool_options(config.kind).idle_timeout(None).max_lifetime(None);
            Pool::Sqlite(pool.connect_with(options.as_ref().clone()).await?)
        }
        DriverOptions::Postgres(options) => {
            // The pool's own checks have no timeout, so connections to an unreachable host would fill it.
            let pool = create_pool_options::<Postgres>(config.kind)
                .before_acquire(|connection, _| Box::pin(check_connection(connection)))
                .after_release(|connection, _| Box::pin(check_connection(connection)));
            Pool::Postgres(pool.connect_with(options.as_ref().clone()).await?)
        }
    })
}

fn create_pool_options<DB: sqlx::Database>(kind: DatabaseKind) -> PoolOptions<DB> {
    PoolOptions::new()
        .max_connections(if kind == DatabaseKind::SqliteMemory { 1 } else { 4 })
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
}

async fn check_connection(connection: &mut PgConnection) -> Result<bool, sqlx::Error> {
    with_timeout(connection.ping()).await?;
    // Otherwise each connection would keep a buffer as large as the largest list that it has transferred.
    connection.shrink_buffers();
    Ok(true)
}

/// Returns the number of committed writes.
pub async fn fetch_revision(connection: &mut Connection) -> Result<i64, sqlx::Error> {
    sqlx::query_scalar("SELECT latest FROM revision").fetch_one(connection).await
}

/// Returns the current time in the form in which both databases store it.
pub fn format_current_time() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// PostgreSQL rejects NUL in text. No stored name contains one, so the same names sort after the result.
pub fn truncate_at_nul(cursor: &str) -> &str {
    cursor.split('\0').next().unwrap_or_default()
}
