//! The registry's operations on schemas and datasets. A `version` of `None` selects the latest version.

use rowgate_core::schema::{Diff, parse_document};
use rowgate_engine::ExecutionContext;
use serde_json::Value;

use super::blocking::run_blocking;
use super::compile::{CompiledDocument, DocumentOrigin, ReferencedSchemas, compile_stored_document};
use super::connection::Connection;
use super::database::{WriteResult, WriteTransaction, format_current_time};
use super::error::{ResourceKind, StoreError};
use super::model::{DocumentEntry, PutOutcome, StoredDocument, VersionEntry};
use super::precondition::Precondition;
use super::{Store, document_queries, list_queries, references};

/// A request to store a schema or a dataset.
pub struct PutRequest {
    /// The document as JSON or YAML.
    pub text: Vec<u8>,
    /// The YAML text to serve for this version, with its comments.
    pub source: Option<String>,
    pub precondition: Precondition,
    /// Whether a breaking change is stored instead of being an error.
    pub allow_breaking: bool,
}

type PutResult = (PutOutcome, StoredDocument, Diff);

impl Store {
    /// Stores the document of `request` as the next version, unless it equals the latest.
    pub async fn put_document(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        name: &str,
        mut request: PutRequest,
    ) -> Result<PutResult, StoreError> {
        let (document, candidate) =
            self.compile_candidate(context, kind, std::mem::take(&mut request.text)).await?;
        let context = self.create_background_context();
        self.spawn_write(name, move |write| async move {
            write_version(&context, write, kind, document, candidate, request).await
        })
        .await
    }

    /// Returns the number of the stored version, and the changes from it to the JSON or YAML document `text`.
    pub async fn diff_document(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        name: &str,
        version: Option<i64>,
        text: Vec<u8>,
    ) -> Result<(i64, Diff), StoreError> {
        let stored = self.get_active_version(context, kind, name, version).await?;
        let (_, candidate) = self.compile_candidate(context, kind, text).await?;
        let schemas = self.get_referenced_schemas(context, kind, &stored.document).await?;
        let candidate_ref = &candidate;
        let check_lists = |mut connection: Connection| async move {
            list_queries::check_lists_exist(&mut connection, candidate_ref).await
        };
        self.database.run_read(check_lists).await?;
        let version = stored.version;
        let diff = run_blocking(context, move |context| {
            let StoredDocument { document, reservation: _reservation, .. } = stored;
            candidate.compare_with_stored(context, &document, &schemas)
        });
        Ok((version, diff.await?))
    }

    async fn compile_candidate(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        text: Vec<u8>,
    ) -> Result<(Value, CompiledDocument), StoreError> {
        let document = run_blocking(context, move |_| parse_document(&text)).await?;
        let schemas = self.get_referenced_schemas(context, kind, &document).await?;
        let compiled = run_blocking(context, move |context| {
            let candidate =
                CompiledDocument::compile(context, kind, DocumentOrigin::Request, &document, &schemas)?;
            Ok((document, candidate))
        });
        Ok(compiled.await?)
    }

    pub(super) async fn get_referenced_schemas(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        document: &Value,
    ) -> Result<ReferencedSchemas, StoreError> {
        // A schema refers to no other, and so needs no connection.
        if kind == ResourceKind::Schema {
            return Ok(Vec::new());
        }
        let query = |mut connection: Connection| async move {
            references::fetch_referenced_schemas(context, &mut connection, kind, document).await
        };
        self.database.run_read(query).await
    }

    /// Retires or restores a schema or a dataset. The history of a retired one stays readable.
    pub async fn set_retired(
        &self,
        kind: ResourceKind,
        name: &str,
        is_retired: bool,
        precondition: Precondition,
    ) -> Result<(), StoreError> {
        let context = self.create_background_context();
        self.spawn_write(name, move |write| async move {
            write_retirement(&context, write, kind, is_retired, precondition).await
        })
        .await
    }

    /// Returns a version of a schema or a dataset that is not retired.
    pub async fn get_active_version(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        name: &str,
        version: Option<i64>,
    ) -> Result<StoredDocument, StoreError> {
        let query = |mut connection: Connection| async move {
            document_queries::fetch_active_version(context, &mut connection, kind, name, version).await
        };
        self.database.run_read(query).await
    }

    /// Returns a version, even if the schema or the dataset is retired.
    pub async fn get_version(
        &self,
        context: &ExecutionContext,
        kind: ResourceKind,
        name: &str,
        version: i64,
    ) -> Result<StoredDocument, StoreError> {
        let query = |mut connection: Connection| async move {
            let status = document_queries::fetch_existing_status(&mut connection, kind, name).await?;
            document_queries::fetch_version(context, &mut connection, kind, name, &status, version).await
        };
        self.database.run_read(query).await
    }

    /// Returns the YAML text of a version with its comments, if the version was sent as YAML.
    pub async fn get_source(
        &self,
        kind: ResourceKind,
        name: &str,
        version: i64,
    ) -> Result<Option<String>, StoreError> {
        self.database
            .run_read(|connection| document_queries::fetch_source(connection, kind, name, version))
            .await
    }

    /// Returns up to `limit` schemas or datasets whose names sort after `after`.
    pub async fn list_documents(
        &self,
        kind: ResourceKind,
        after: &str,
        limit: u32,
        include_retired: bool,
    ) -> Result<Vec<DocumentEntry>, StoreError> {
        let database_kind = self.database.config.kind;
        let query = |connection| {
            document_queries::fetch_document_page(
                connection,
                database_kind,
                kind,
                after,
                limit,
                include_retired,
            )
        };
        self.database.run_read(query).await
    }

    /// Returns up to `limit` versions above `after`, oldest first.
    pub async fn list_versions(
        &self,
        kind: ResourceKind,
        name: &str,
        after: i64,
        limit: u32,
    ) -> Result<Vec<VersionEntry>, StoreError> {
        self.database
            .run_read(|connection| document_queries::fetch_version_page(connection, kind, name, after, limit))
            .await
    }
}

/// Adds `document`, whose compiled form is `candidate`, unless it equals the latest version.
async fn write_version(
    context: &ExecutionContext,
    mut write: WriteTransaction,
    kind: ResourceKind,
    document: Value,
    candidate: CompiledDocument,
    request: PutRequest,
) -> Result<WriteResult<PutResult>, StoreError> {
    let (name, connection) = (write.name.clone(), &mut write.connection);
    list_queries::check_lists_exist(connection, &candidate).await?;
    let targets = match &candidate {
        CompiledDocument::Schema(_) => Vec::new(),
        CompiledDocument::Dataset(dataset) => references::list_targets(dataset),
    };
    let status = document_queries::fetch_status(connection, kind, &name).await?;
    let latest_version = status.as_ref().map(|status| status.latest_version);
    request.precondition.check_version(kind, &name, latest_version)?;
    let mut diff = Diff::default();
    if let Some(status) = status {
        status.check_active(kind, &name)?;
        let latest =
            document_queries::fetch_version(context, connection, kind, &name, &status, status.latest_version)
                .await?;
        if latest.document == document {
            // A change to only the comments or the layout makes no new version.
            let has_new_source = match request.source {
                Some(source) => document_queries::update_source(connection, kind, &latest, source).await?,
                None => false,
            };
            let result = (PutOutcome::Unchanged, latest, diff);
            return if has_new_source {
                write.commit(result).await
            } else {
                Ok(WriteResult::unchanged(result))
            };
        }
        // The write lock guarantees that the comparison is with the immediately preceding version.
        let schemas =
            references::fetch_referenced_schemas(context, connection, kind, &latest.document).await?;
        diff = run_blocking(context, move |context| {
            candidate.compare_with_stored(context, &latest.document, &schemas)
        })
        .await?;
        if !request.allow_breaking {
            diff.require_compatible()?;
        }
        if kind == ResourceKind::Schema && diff.is_breaking() {
            diff.notes.extend(references::describe_affected_datasets(connection, &name).await?);
        }
    }
    let (version, created_at) = (latest_version.unwrap_or(0) + 1, format_current_time());
    let stored = StoredDocument { name, version, created_at, document, reservation: None };
    document_queries::insert_version(connection, kind, &stored, request.source).await?;
    if kind == ResourceKind::Dataset {
        references::insert_references(connection, &stored.name, version, targets).await?;
        // A schema may have been retired since the candidate was compiled.
        references::check_targets_exist(connection, &stored.name, version).await?;
    }
    write.commit((PutOutcome::Created, stored, diff)).await
}

async fn write_retirement(
    context: &ExecutionContext,
    mut write: WriteTransaction,
    kind: ResourceKind,
    is_retired: bool,
    precondition: Precondition,
) -> Result<WriteResult<()>, StoreError> {
    let (name, connection) = (write.name.clone(), &mut write.connection);
    let status = document_queries::fetch_existing_status(connection, kind, &name).await?;
    let version = status.latest_version;
    precondition.check_version(kind, &name, Some(version))?;
    if is_retired == status.retired_at.is_some() {
        return Ok(WriteResult::unchanged(()));
    }
    // What a document refers to may have been removed while it was retired.
    if is_retired {
        references::check_unreferenced(connection, kind, &name).await?;
    } else if kind == ResourceKind::Dataset {
        references::check_targets_exist(connection, &name, version).await?;
    } else {
        let latest =
            document_queries::fetch_version(context, connection, kind, &name, &status, version).await?;
        let schema =
            run_blocking(context, move |context| compile_stored_document(context, &latest.document)).await?;
        list_queries::check_lists_exist(connection, &CompiledDocument::Schema(schema.into())).await?;
    }
    document_queries::update_retired_at(connection, kind, &name, is_retired).await?;
    write.commit(()).await
}
