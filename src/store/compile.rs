//! Compiles schema and dataset documents within the memory budget.

use std::sync::Arc;

use foldhash::HashMap;
use rowgate_core::error::{Error, ErrorCode};
use rowgate_core::schema::{Dataset, Diff, Schema, SchemaReference, estimate_compiled_bytes};
use rowgate_core::types::PatternCompiler;
use rowgate_engine::ExecutionContext;
use serde_json::Value;

use super::error::ResourceKind;
use super::meter::create_meter;
use super::model::StoredDocument;

/// The stored schemas that a dataset document names.
pub type ReferencedSchemas = Vec<(SchemaReference, StoredDocument)>;

/// A compiled document whose lists are not loaded.
pub enum CompiledDocument {
    Schema(Box<Schema>),
    Dataset(Box<Dataset>),
}

/// Where a document comes from, which determines the limits on compiling it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DocumentOrigin {
    Request,
    Database,
}

/// Compiles a document from a request, which has reserved the memory for all but the patterns.
pub fn compile_new_document(context: &ExecutionContext, document: &Value) -> Result<Schema, Error> {
    Schema::compile_with(document, PatternCompiler::new(create_meter(context, "the schema's patterns")))
}

/// Compiles a document that was accepted before, so only the memory budget limits it.
pub fn compile_stored_document(context: &ExecutionContext, document: &Value) -> Result<Schema, Error> {
    let meter = create_meter(context, "the compiled schema");
    meter.reserve(estimate_compiled_bytes(document))?;
    Schema::compile_with(document, PatternCompiler::without_size_limit(meter))
}

impl CompiledDocument {
    pub fn compile(
        context: &ExecutionContext,
        kind: ResourceKind,
        origin: DocumentOrigin,
        document: &Value,
        schemas: &ReferencedSchemas,
    ) -> Result<Self, Error> {
        let schema = match (kind, origin) {
            (ResourceKind::Dataset, _) => {
                return Ok(Self::Dataset(compile_dataset(context, origin, document, schemas)?.into()));
            }
            (_, DocumentOrigin::Request) => compile_new_document(context, document),
            (_, DocumentOrigin::Database) => compile_stored_document(context, document),
        };
        Ok(Self::Schema(schema?.into()))
    }

    /// Returns the changes from the stored `document`, which names `schemas`, to this one.
    pub fn compare_with_stored(
        &self,
        context: &ExecutionContext,
        document: &Value,
        schemas: &ReferencedSchemas,
    ) -> Result<Diff, Error> {
        Ok(match self {
            Self::Schema(schema) => Diff::compare_schemas(
                discard_invalid(compile_stored_document(context, document))?.as_ref(),
                schema,
            ),
            Self::Dataset(dataset) => {
                let stored = compile_dataset(context, DocumentOrigin::Database, document, schemas);
                Diff::compare_datasets(discard_invalid(stored)?.as_ref(), dataset)
            }
        })
    }
}

/// A stored version that no longer compiles must still be replaceable.
fn discard_invalid<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.get_code() != ErrorCode::InvalidSchema => Err(error),
        result => Ok(result.ok()),
    }
}

/// One meter counts the dataset and all of its schemas.
pub fn compile_dataset(
    context: &ExecutionContext,
    origin: DocumentOrigin,
    document: &Value,
    schemas: &ReferencedSchemas,
) -> Result<Dataset, Error> {
    let meter = create_meter(context, "the compiled dataset");
    let create_unlimited_compiler = || PatternCompiler::without_size_limit(Arc::clone(&meter));
    let mut compiled_schemas = HashMap::default();
    for (reference, stored) in schemas {
        meter.reserve(estimate_compiled_bytes(&stored.document))?;
        let schema = Schema::compile_with(&stored.document, create_unlimited_compiler())?;
        compiled_schemas.insert(reference, (stored.version, Arc::new(schema)));
    }
    let inline_schemas = document["tables"].as_array().into_iter().flatten().map(|table| &table["schema"]);
    meter.reserve(inline_schemas.chain([document]).map(estimate_compiled_bytes).sum())?;
    let patterns = match origin {
        DocumentOrigin::Request => PatternCompiler::new(Arc::clone(&meter)),
        DocumentOrigin::Database => create_unlimited_compiler(),
    };
    Dataset::compile_with(
        document,
        &|reference: &SchemaReference| compiled_schemas.get(reference).cloned(),
        patterns,
    )
}
