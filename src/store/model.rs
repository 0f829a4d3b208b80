//! The values that the registry returns.

use std::sync::Arc;

use rowgate_core::schema::{Dataset, Schema};
use rowgate_engine::Reservation;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::ToSchema;

/// One version of a schema or a dataset.
#[derive(Debug)]
pub struct StoredDocument {
    pub name: String,
    pub version: i64,
    pub created_at: String,
    pub document: Value,
    /// The memory of `document`, if it was read from the database.
    pub reservation: Option<Reservation>,
}

/// The name and the latest version of a schema or a dataset.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = SchemaEntry)]
pub struct DocumentEntry {
    #[schema(example = "orders")]
    pub name: String,
    #[schema(example = 3)]
    pub version: i64,
    /// When the latest version was stored.
    #[schema(format = DateTime, example = "2026-03-01T09:30:00.000Z")]
    pub updated_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(format = DateTime, nullable = false)]
    pub retired_at: Option<String>,
}

/// One entry in the history of a schema or a dataset.
#[derive(Debug, Serialize, ToSchema)]
pub struct VersionEntry {
    #[schema(example = 3)]
    pub version: i64,
    #[schema(format = DateTime, example = "2026-03-01T09:30:00.000Z")]
    pub created_at: String,
}

/// A version of a schema, compiled and bound to its lists.
#[derive(Clone)]
pub struct CompiledSchema {
    pub version: i64,
    pub schema: Arc<Schema>,
}

/// A version of a dataset, compiled and bound to its schemas and lists.
#[derive(Clone)]
pub struct CompiledDataset {
    pub version: i64,
    pub dataset: Arc<Dataset>,
}

/// A list's latest version.
#[derive(Debug, Serialize, ToSchema)]
pub struct ListEntry {
    #[schema(example = "countries")]
    pub name: String,
    #[schema(example = 2)]
    pub version: i64,
    #[schema(format = DateTime, example = "2026-03-01T09:30:00.000Z")]
    pub updated_at: String,
    /// The number of values.
    #[serde(rename = "count")]
    #[schema(example = 249)]
    pub value_count: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StoredList {
    #[serde(flatten)]
    pub entry: ListEntry,
    #[schema(value_type = Vec<String>)]
    pub values: Box<RawValue>,
    /// The memory of `values` and of the response.
    #[serde(skip)]
    pub reservation: Reservation,
}

/// Whether a put added a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PutOutcome {
    Created,
    Unchanged,
}
