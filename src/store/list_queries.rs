//! The SQL for reference lists, which is the same on both databases. A deleted list has null `entries`.

use foldhash::HashSet;

use sqlx::AssertSqlSafe;

use super::compile::CompiledDocument;
use super::config::DatabaseKind;
use super::connection::Connection;
use super::database::{WriteResult, WriteTransaction, format_current_time, truncate_at_nul};
use super::error::{ResourceKind, StoreError};
use super::model::{ListEntry, PutOutcome};
use super::precondition::Precondition;
use super::references::check_unreferenced;

pub async fn fetch_page(
    mut connection: Connection,
    kind: DatabaseKind,
    after: &str,
    limit: u32,
) -> Result<Vec<ListEntry>, StoreError> {
    let collation = kind.get_binary_collation();
    let rows: Vec<(String, i64, String, i64)> = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT name, version, updated_at, value_count FROM lists
         WHERE name COLLATE {collation} > $1 AND entries IS NOT NULL
         ORDER BY name COLLATE {collation} LIMIT $2"
    )))
    .bind(truncate_at_nul(after))
    .bind(i64::from(limit))
    .fetch_all(&mut connection)
    .await?;
    let to_entry =
        |(name, version, updated_at, value_count)| ListEntry { name, version, updated_at, value_count };
    Ok(rows.into_iter().map(to_entry).collect())
}

/// Returns the latest version of a list, and the length of its JSON text.
pub async fn fetch_entry(
    mut connection: Connection,
    name: &str,
) -> Result<Option<(ListEntry, usize)>, StoreError> {
    let sql = "SELECT version, updated_at, value_count, CAST(octet_length(entries) AS BIGINT) FROM lists
               WHERE name = $1 AND entries IS NOT NULL";
    let row: Option<(i64, String, i64, i64)> =
        sqlx::query_as(sql).bind(to_name_parameter(name)).fetch_optional(&mut connection).await?;
    Ok(row.map(|(version, updated_at, value_count, text_bytes)| {
        (ListEntry { name: name.to_owned(), version, updated_at, value_count }, text_bytes as usize)
    }))
}

/// Returns the latest version of a list, and its JSON text.
pub async fn fetch_text(
    mut connection: Connection,
    name: &str,
) -> Result<Option<(ListEntry, String)>, StoreError> {
    let sql =
        "SELECT version, updated_at, value_count, entries FROM lists WHERE name = $1 AND entries IS NOT NULL";
    let row: Option<(i64, String, i64, String)> =
        sqlx::query_as(sql).bind(to_name_parameter(name)).fetch_optional(&mut connection).await?;
    Ok(row.map(|(version, updated_at, value_count, json)| {
        (ListEntry { name: name.to_owned(), version, updated_at, value_count }, json)
    }))
}

/// Fails if `document` references a list that does not exist. Call it under the write lock, so that no list is
/// deleted before the commit.
pub async fn check_lists_exist(
    connection: &mut Connection,
    document: &CompiledDocument,
) -> Result<(), StoreError> {
    let names: HashSet<&str> = match document {
        CompiledDocument::Schema(schema) => schema.collect_list_names().into_iter().collect(),
        CompiledDocument::Dataset(dataset) => dataset.iter_list_references().map(|(_, name)| name).collect(),
    };
    let mut stored_names = HashSet::default();
    for name in names {
        let query = sqlx::query_scalar("SELECT name FROM lists WHERE name = $1 AND entries IS NOT NULL");
        let row: Option<String> =
            query.bind(to_name_parameter(name)).fetch_optional(&mut *connection).await?;
        stored_names.extend(row);
    }
    Ok(match document {
        CompiledDocument::Schema(schema) => {
            schema.with_lists(&|name| stored_names.contains(name).then(Default::default)).map(drop)
        }
        CompiledDocument::Dataset(dataset) => dataset.check_lists_exist(|name| stored_names.contains(name)),
    }?)
}

/// A document may reference a name with NUL, which PostgreSQL rejects. A null parameter matches no list.
fn to_name_parameter(name: &str) -> Option<String> {
    (!name.contains('\0')).then(|| name.to_owned())
}

/// Returns the latest version of the list `write.name`, or `None` if it is missing or deleted.
async fn fetch_latest_version(write: &mut WriteTransaction) -> Result<Option<i64>, sqlx::Error> {
    let query = sqlx::query_scalar("SELECT version FROM lists WHERE name = $1 AND entries IS NOT NULL");
    query.bind(&write.name).fetch_optional(&mut write.connection).await
}

pub async fn upsert_list(
    mut write: WriteTransaction,
    json: String,
    value_count: i64,
    precondition: Precondition,
) -> Result<WriteResult<(PutOutcome, ListEntry)>, StoreError> {
    let name = write.name.clone();
    precondition.check_version(ResourceKind::List, &name, fetch_latest_version(&mut write).await?)?;
    let upsert_result = sqlx::query(
        "INSERT INTO lists (name, version, updated_at, value_count, entries) VALUES ($1, 1, $2, $3, $4)
         ON CONFLICT (name) DO UPDATE SET version = lists.version + 1, updated_at = excluded.updated_at,
             value_count = excluded.value_count, entries = excluded.entries
         WHERE lists.entries IS DISTINCT FROM excluded.entries",
    )
    .bind(&name)
    .bind(format_current_time())
    .bind(value_count)
    .bind(json)
    .execute(&mut write.connection)
    .await?;
    let (version, updated_at) = sqlx::query_as("SELECT version, updated_at FROM lists WHERE name = $1")
        .bind(&name)
        .fetch_one(&mut write.connection)
        .await?;
    let entry = ListEntry { name, version, updated_at, value_count };
    if upsert_result.rows_affected() == 0 {
        return Ok(WriteResult::unchanged((PutOutcome::Unchanged, entry)));
    }
    write.commit((PutOutcome::Created, entry)).await
}

pub async fn delete_list(
    mut write: WriteTransaction,
    precondition: Precondition,
) -> Result<WriteResult<()>, StoreError> {
    let name = write.name.clone();
    let Some(version) = fetch_latest_version(&mut write).await? else {
        return Err(StoreError::NotFound { kind: ResourceKind::List, name });
    };
    precondition.check_version(ResourceKind::List, &name, Some(version))?;
    // A request can pin any version, so every version of an active schema counts. Documents are compact JSON,
    // in which this text can only be a key and its value.
    let referencing_version: Option<(String, i64)> = sqlx::query_as(
        "SELECT v.name, v.version FROM schema_versions v JOIN schemas s ON s.name = v.name
         WHERE s.retired_at IS NULL AND replace(v.document, $1, '') <> v.document
         ORDER BY v.name, v.version DESC LIMIT 1",
    )
    .bind(format!("\"references\":\"{name}\""))
    .fetch_optional(&mut write.connection)
    .await?;
    if let Some((referrer_name, referrer_version)) = referencing_version {
        let (kind, referrer_kind) = (ResourceKind::List, ResourceKind::Schema);
        return Err(StoreError::InUse { kind, name, referrer_kind, referrer_name, referrer_version });
    }
    check_unreferenced(&mut write.connection, ResourceKind::List, &name).await?;
    sqlx::query("UPDATE lists SET entries = NULL, value_count = 0 WHERE name = $1")
        .bind(&name)
        .execute(&mut write.connection)
        .await?;
    write.commit(()).await
}
