//! The schemas and lists that datasets refer to. They cannot be removed while such a dataset is active.

use rowgate_core::error::{CoreError, Error, SchemaError};
use rowgate_core::finding::quote_value;
use rowgate_core::schema::Dataset;
use rowgate_engine::ExecutionContext;
use serde_json::Value;

use super::compile::ReferencedSchemas;
use super::connection::Connection;
use super::document_queries::fetch_active_version;
use super::error::{ResourceKind, StoreError};

/// A note about a breaking change names at most this many datasets.
const MAX_NAMED_DATASETS: i64 = 20;

/// Returns the stored schemas that `document` names. Compiling it reports those that are missing.
pub async fn fetch_referenced_schemas(
    context: &ExecutionContext,
    connection: &mut Connection,
    kind: ResourceKind,
    document: &Value,
) -> Result<ReferencedSchemas, StoreError> {
    let mut schemas = Vec::new();
    if kind != ResourceKind::Dataset {
        return Ok(schemas);
    }
    for reference in Dataset::collect_schema_references(document) {
        match fetch_active_version(
            context,
            connection,
            ResourceKind::Schema,
            &reference.name,
            reference.version,
        )
        .await
        {
            Ok(stored) => schemas.push((reference, stored)),
            Err(StoreError::NotFound { .. } | StoreError::VersionNotFound { .. }) => {}
            Err(StoreError::Retired { .. }) => return Err(build_reference_error("schema", &reference.name)),
            Err(error) => return Err(error),
        }
    }
    Ok(schemas)
}

fn build_reference_error(target_kind: &str, target_name: &str) -> StoreError {
    let remedy =
        if target_kind == "list" { "does not exist; store it first" } else { "is retired; restore it first" };
    let message = format!("the {target_kind} {} {remedy}", quote_value(target_name));
    Error::from(CoreError::InvalidSchema { errors: vec![SchemaError { path: "tables".to_owned(), message }] })
        .into()
}

/// Returns the kind and the name of each stored schema and list that `dataset` refers to.
pub fn list_targets(dataset: &Dataset) -> Vec<(ResourceKind, String)> {
    let schemas = dataset.tables.iter().filter_map(|table| table.schema_version.as_ref());
    let schemas = schemas.map(|(name, _)| (ResourceKind::Schema, name.clone()));
    let lists = dataset.iter_list_references().map(|(_, name)| (ResourceKind::List, name.to_owned()));
    let mut targets: Vec<_> = schemas.chain(lists).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

pub async fn insert_references(
    connection: &mut Connection,
    name: &str,
    version: i64,
    targets: Vec<(ResourceKind, String)>,
) -> Result<(), StoreError> {
    for (target_kind, target_name) in targets {
        let sql = "INSERT INTO dataset_references (target_kind, target_name, name, version) VALUES ($1, $2, $3, $4)";
        let query = sqlx::query(sql).bind(target_kind.to_string()).bind(target_name).bind(name).bind(version);
        query.execute(&mut *connection).await?;
    }
    Ok(())
}

/// Fails if a version of a dataset refers to a retired schema or a deleted list. Call it under the write lock.
pub async fn check_targets_exist(
    connection: &mut Connection,
    name: &str,
    version: i64,
) -> Result<(), StoreError> {
    let missing_target: Option<(String, String)> = sqlx::query_as(
        "SELECT target_kind, target_name FROM dataset_references
         WHERE name = $1 AND version = $2 AND (
             (target_kind = 'schema' AND target_name IN (SELECT name FROM schemas WHERE retired_at IS NOT NULL))
             OR (target_kind = 'list' AND target_name IN (SELECT name FROM lists WHERE entries IS NULL)))
         ORDER BY target_kind, target_name LIMIT 1",
    )
    .bind(name)
    .bind(version)
    .fetch_optional(connection)
    .await?;
    missing_target.map_or(Ok(()), |(kind, name)| Err(build_reference_error(&kind, &name)))
}

/// Fails if an active dataset refers to the schema or list `name`. A request can pin any version of a dataset,
/// so every version counts.
pub async fn check_unreferenced(
    connection: &mut Connection,
    kind: ResourceKind,
    name: &str,
) -> Result<(), StoreError> {
    let referrer: Option<(String, i64)> = sqlx::query_as(
        "SELECT r.name, r.version FROM dataset_references r JOIN datasets d ON d.name = r.name
         WHERE r.target_kind = $1 AND r.target_name = $2 AND d.retired_at IS NULL
         ORDER BY r.name, r.version DESC LIMIT 1",
    )
    .bind(kind.to_string())
    .bind(name)
    .fetch_optional(connection)
    .await?;
    let Some((referrer_name, referrer_version)) = referrer else { return Ok(()) };
    let referrer_kind = ResourceKind::Dataset;
    Err(StoreError::InUse { kind, name: name.to_owned(), referrer_kind, referrer_name, referrer_version })
}

/// Returns a note that names the active datasets whose latest version refers to the schema `name`.
pub async fn describe_affected_datasets(
    connection: &mut Connection,
    name: &str,
) -> Result<Option<String>, StoreError> {
    let dataset_names: Vec<String> = sqlx::query_scalar(
        "SELECT r.name FROM dataset_references r JOIN datasets d ON d.name = r.name AND d.latest_version = r.version
         WHERE r.target_kind = 'schema' AND r.target_name = $1 AND d.retired_at IS NULL ORDER BY r.name LIMIT $2",
    )
    .bind(name)
    .bind(MAX_NAMED_DATASETS)
    .fetch_all(connection)
    .await?;
    let names = Vec::from_iter(dataset_names.iter().map(|name| quote_value(name))).join(", ");
    Ok((!names.is_empty()).then(|| {
        format!("the changes also apply to these datasets, unless they pin a version of the schema: {names}")
    }))
}
