//! Provides compiled schemas and datasets with their lists, from the cache or else from the database.

use std::sync::Arc;

use rowgate_core::schema::{Dataset, Schema};
use rowgate_engine::ExecutionContext;
use serde_json::Value;

use super::Store;
use super::blocking::run_blocking;
use super::cache::CachedDocument;
use super::compile::{CompiledDocument, DocumentOrigin, compile_dataset, compile_new_document};
use super::error::{ResourceKind, StoreError};
use super::model::{CompiledDataset, CompiledSchema, StoredDocument};

impl Store {
    /// Compiles a schema from a request, with the latest version of each list that it references.
    pub async fn compile_document(
        &self,
        context: &ExecutionContext,
        document: Value,
    ) -> Result<Schema, StoreError> {
        let schema = run_blocking(context, move |context| compile_new_document(context, &document)).await?;
        self.load_lists(context, schema).await
    }

    /// Returns a compiled version of a schema that is not retired, or its latest for `None`.
    pub async fn get_compiled_schema(
        &self,
        context: &ExecutionContext,
        name: &str,
        version: Option<i64>,
    ) -> Result<CompiledSchema, StoreError> {
        match self.get_cached_document(context, ResourceKind::Schema, name, version).await? {
            CachedDocument::Schema(compiled) => Ok(compiled),
            CachedDocument::Dataset(_) => unreachable!("the cache returns the requested kind"),
        }
    }

    /// Compiles a dataset with the stored schemas that it names, and without its lists.
    pub async fn compile_dataset(
        &self,
        context: &ExecutionContext,
        origin: DocumentOrigin,
        document: Value,
    ) -> Result<Box<Dataset>, StoreError> {
        let schemas = self.get_referenced_schemas(context, ResourceKind::Dataset, &document).await?;
        let compile = move |context: &ExecutionContext| compile_dataset(context, origin, &document, &schemas);
        Ok(run_blocking(context, compile).await?.into())
    }

    /// Returns a compiled version of a dataset that is not retired, or its latest for `None`.
    pub async fn get_compiled_dataset(
        &self,
        context: &ExecutionContext,
        name: &str,
        version: Option<i64>,
    ) -> Result<CompiledDataset, StoreError> {
        match self.get_cached_document(context, ResourceKind::Dataset, name, version).await? {
            CachedDocument::Dataset(compiled) => Ok(compiled),
            CachedDocument::Schema(_) => unreachable!("the cache returns the requested kind"),
        }
    }

    /// Only a cache miss reads the database.
    pub(super) async fn get_cached_document(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        name: &str,
        version: Option<i64>,
    ) -> Result<CachedDocument, StoreError> {
        match self.cache.get(kind, name, version) {
            Some(cached) => Ok(cached),
            // Boxed, so that the future of a cache hit does not include the state of a load.
            None => Box::pin(self.load_document(context, kind, name, version)).await,
        }
    }

    async fn load_document(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        name: &str,
        requested_version: Option<i64>,
    ) -> Result<CachedDocument, StoreError> {
        let _guard = self.cache.lock_for_load(name).await;
        if let Some(cached) = self.cache.get(kind, name, requested_version) {
            return Ok(cached);
        }
        // The revision is read first, so that the document and all that it refers to are at least as recent.
        let revision = self.read_revision().await?;
        let StoredDocument { version, document, reservation, .. } =
            self.get_active_version(context, kind, name, requested_version).await?;
        let schemas = self.get_referenced_schemas(context, kind, &document).await?;
        let compiled = run_blocking(context, move |context| {
            CompiledDocument::compile(context, kind, DocumentOrigin::Database, &document, &schemas)
        })
        .await?;
        drop(reservation);
        let cached = match compiled {
            CompiledDocument::Schema(schema) => {
                let schema = Arc::new(self.load_lists(context, *schema).await?);
                CachedDocument::Schema(CompiledSchema { version, schema })
            }
            CompiledDocument::Dataset(mut dataset) => {
                let list_schemas: Vec<_> = dataset.iter_list_schemas_mut().collect();
                for schema in list_schemas {
                    *schema = self.load_lists(context, schema.clone()).await?;
                }
                CachedDocument::Dataset(CompiledDataset { version, dataset: dataset.into() })
            }
        };
        self.cache.insert(name, cached.clone(), requested_version.is_none(), revision);
        Ok(cached)
    }
}
