//! The SQL for schemas and datasets, which is the same on both databases. The tables of each kind are named
//! after it, as `schemas` and `schema_versions` are.

use rowgate_core::schema::{estimate_parsed_bytes, parse_document};
use rowgate_engine::ExecutionContext;
use sqlx::AssertSqlSafe;

use super::blocking::run_blocking;
use super::config::DatabaseKind;
use super::connection::Connection;
use super::database::{format_current_time, truncate_at_nul};
use super::error::{ResourceKind, StoreError};
use super::model::{DocumentEntry, StoredDocument, VersionEntry};

/// The mutable part of a schema or a dataset: its row in `schemas` or `datasets`.
pub struct DocumentStatus {
    pub latest_version: i64,
    pub retired_at: Option<String>,
}

impl DocumentStatus {
    pub fn check_active(&self, kind: ResourceKind, name: &str) -> Result<(), StoreError> {
        let Some(retired_at) = self.retired_at.clone() else { return Ok(()) };
        Err(StoreError::Retired { kind, name: name.to_owned(), retired_at })
    }
}

pub async fn fetch_status(
    connection: &mut Connection,
    kind: ResourceKind,
    name: &str,
) -> Result<Option<DocumentStatus>, StoreError> {
    // A dataset may reference a name with NUL, which PostgreSQL rejects.
    if name.contains('\0') {
        return Ok(None);
    }
    let sql = format!("SELECT latest_version, retired_at FROM {kind}s WHERE name = $1");
    let row: Option<(i64, Option<String>)> =
        sqlx::query_as(AssertSqlSafe(sql)).bind(name).fetch_optional(connection).await?;
    Ok(row.map(|(latest_version, retired_at)| DocumentStatus { latest_version, retired_at }))
}

pub async fn fetch_existing_status(
    connection: &mut Connection,
    kind: ResourceKind,
    name: &str,
) -> Result<DocumentStatus, StoreError> {
    let status = fetch_status(connection, kind, name).await?;
    status.ok_or_else(|| StoreError::NotFound { kind, name: name.to_owned() })
}

/// Returns `version`, or the latest version for `None`, of a document that is not retired.
pub async fn fetch_active_version(
    context: &ExecutionContext,
    connection: &mut Connection,
    kind: ResourceKind,
    name: &str,
    version: Option<i64>,
) -> Result<StoredDocument, StoreError> {
    let status = fetch_existing_status(connection, kind, name).await?;
    status.check_active(kind, name)?;
    fetch_version(context, connection, kind, name, &status, version.unwrap_or(status.latest_version)).await
}

pub async fn fetch_version(
    context: &ExecutionContext,
    connection: &mut Connection,
    kind: ResourceKind,
    name: &str,
    status: &DocumentStatus,
    version: i64,
) -> Result<StoredDocument, StoreError> {
    let sql = format!("SELECT document, created_at FROM {kind}_versions WHERE name = $1 AND version = $2");
    let row: Option<(String, String)> =
        sqlx::query_as(AssertSqlSafe(sql)).bind(name).bind(version).fetch_optional(connection).await?;
    let name = name.to_owned();
    let Some((text, created_at)) = row else {
        return Err(StoreError::VersionNotFound {
            kind,
            name,
            version,
            latest_version: status.latest_version,
        });
    };
    let (document, reservation) = run_blocking(context, move |context| {
        let reservation =
            context.try_reserve_memory("the stored schema", estimate_parsed_bytes(text.as_bytes()))?;
        Ok((parse_document(text.as_bytes())?, Some(reservation)))
    })
    .await?;
    Ok(StoredDocument { name, version, created_at, document, reservation })
}

/// Returns the YAML text of a version, if it was sent as YAML.
pub async fn fetch_source(
    mut connection: Connection,
    kind: ResourceKind,
    name: &str,
    version: i64,
) -> Result<Option<String>, StoreError> {
    let sql =
        format!("SELECT source FROM {kind}_versions WHERE name = $1 AND version = $2 AND source IS NOT NULL");
    Ok(sqlx::query_scalar(AssertSqlSafe(sql))
        .bind(name)
        .bind(version)
        .fetch_optional(&mut connection)
        .await?)
}

pub async fn fetch_document_page(
    mut connection: Connection,
    database_kind: DatabaseKind,
    kind: ResourceKind,
    after: &str,
    limit: u32,
    include_retired: bool,
) -> Result<Vec<DocumentEntry>, StoreError> {
    let collation = database_kind.get_binary_collation();
    let rows: Vec<(String, i64, String, Option<String>)> = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT s.name, s.latest_version, v.created_at, s.retired_at
         FROM {kind}s s JOIN {kind}_versions v ON v.name = s.name AND v.version = s.latest_version
         WHERE s.name COLLATE {collation} > $1 AND ($2 OR s.retired_at IS NULL)
         ORDER BY s.name COLLATE {collation} LIMIT $3"
    )))
    .bind(truncate_at_nul(after))
    .bind(include_retired)
    .bind(i64::from(limit))
    .fetch_all(&mut connection)
    .await?;
    let to_entry =
        |(name, version, updated_at, retired_at)| DocumentEntry { name, version, updated_at, retired_at };
    Ok(rows.into_iter().map(to_entry).collect())
}

pub async fn fetch_version_page(
    mut connection: Connection,
    kind: ResourceKind,
    name: &str,
    after: i64,
    limit: u32,
) -> Result<Vec<VersionEntry>, StoreError> {
    fetch_existing_status(&mut connection, kind, name).await?;
    let rows: Vec<(i64, String)> = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT version, created_at FROM {kind}_versions
         WHERE name = $1 AND version > $2 ORDER BY version LIMIT $3"
    )))
    .bind(name)
    .bind(after)
    .bind(i64::from(limit))
    .fetch_all(&mut connection)
    .await?;
    Ok(rows.into_iter().map(|(version, created_at)| VersionEntry { version, created_at }).collect())
}

/// Inserts `stored` as the latest version.
pub async fn insert_version(
    connection: &mut Connection,
    kind: ResourceKind,
    stored: &StoredDocument,
    source: Option<String>,
) -> Result<(), StoreError> {
    let sql = format!(
        "INSERT INTO {kind}s (name, latest_version) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET latest_version = excluded.latest_version"
    );
    sqlx::query(AssertSqlSafe(sql)).bind(&stored.name).bind(stored.version).execute(&mut *connection).await?;
    let sql = format!(
        "INSERT INTO {kind}_versions (name, version, document, created_at, source) VALUES ($1, $2, $3, $4, $5)"
    );
    sqlx::query(AssertSqlSafe(sql))
        .bind(&stored.name)
        .bind(stored.version)
        .bind(stored.document.to_string())
        .bind(&stored.created_at)
        .bind(source)
        .execute(connection)
        .await?;
    Ok(())
}

/// Replaces the YAML text of `stored` by another text of the same document. Returns whether it differed.
pub async fn update_source(
    connection: &mut Connection,
    kind: ResourceKind,
    stored: &StoredDocument,
    source: String,
) -> Result<bool, StoreError> {
    let sql = format!(
        "UPDATE {kind}_versions SET source = $3 WHERE name = $1 AND version = $2 AND source IS DISTINCT FROM $3"
    );
    let query = sqlx::query(AssertSqlSafe(sql)).bind(&stored.name).bind(stored.version).bind(source);
    Ok(query.execute(connection).await?.rows_affected() > 0)
}

pub async fn update_retired_at(
    connection: &mut Connection,
    kind: ResourceKind,
    name: &str,
    is_retired: bool,
) -> Result<(), StoreError> {
    let query = sqlx::query(AssertSqlSafe(format!("UPDATE {kind}s SET retired_at = $2 WHERE name = $1")));
    query.bind(name).bind(is_retired.then(format_current_time)).execute(connection).await?;
    Ok(())
}
