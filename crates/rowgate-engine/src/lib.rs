//! Rowgate's synchronous validation engine.
//!
//! It reads CSV, JSON, NDJSON, xlsx or Parquet from any [`BufRead`](std::io::BufRead), validates each row
//! against a [`Schema`] on all cores in bounded memory, and produces a report and optional files of the
//! accepted and the rejected rows. It needs no async runtime, and has no global state.
//!
//! | Function | Result |
//! |---|---|
//! | [`validate_rows`] | A [`Report`], to serialize as JSON or to take the row files from |
//! | [`collect_row_results`] | A [`Report`] and each row's [`RowResult`] as a value |
//! | [`validate_files`] | A [`Report`] on the files of a [`FileSet`] as one batch |
//! | [`validate_dataset`] | A [`DatasetReport`] on several tables, with their foreign keys |
//! | [`PartitionedTable`] | The stages of a validation whose rows are spread over several processes |
//! | [`infer_schema`] | A schema document that accepts the input |
//! | [`compare_schema_versions`] | The rows whose status a schema change would alter |
//! | [`parse_list`] | The values of a reference list |
//!
//! Validation and inference read an [`Input`]: any `BufRead`, a local file, or Arrow batches in memory.
//!
//! Each takes an [`ExecutionContext`], which holds the request's [`Limits`] and its cancellation flag, and
//! refers to the memory budget and the threads of an [`EngineRuntime`]. Create one runtime per process and
//! one context per request, or use `ExecutionContext::default()` for a single job.
//!
//! # Example
//!
//! ```
//! use std::sync::Arc;
//!
//! use rowgate_engine::{
//!     EngineRuntime, ExecutionContext, FindingCode, Limits, ResultFilter, RuntimeOptions, Schema,
//!     ValidationOptions, collect_row_results, parse_document,
//! };
//!
//! let document = parse_document(b"
//! columns:
//!   - {name: id, type: int32, required: true}
//!   - {name: price, type: decimal, min: 0}
//! ")?;
//! let schema = Arc::new(Schema::compile(&document)?);
//! let runtime_options = RuntimeOptions { memory_budget_bytes: 256 << 20, ..Default::default() };
//! let runtime = Arc::new(EngineRuntime::new(runtime_options));
//!
//! let context = ExecutionContext::new(&runtime, Limits::default());
//! let options = ValidationOptions { result_filter: ResultFilter::Rejected, ..Default::default() };
//! let csv = "id,price\n1,9.50\n2,-1\n";
//! let (report, mut results) = collect_row_results(&context, &schema, &options, csv.as_bytes())?;
//!
//! assert_eq!((report.summary.accepted, report.summary.rejected), (1, 1));
//! let rejected = results.next().expect("one row is rejected")?;
//! assert_eq!(rejected.row, 2);
//! assert_eq!(rejected.errors[0].code, FindingCode::OutOfRange);
//! assert_eq!(rejected.errors[0].column.as_deref(), Some("price"));
//! # Ok::<(), rowgate_engine::Error>(())
//! ```

// Each module imports only those that precede it in this order:
// limits, context, spool, input, pipeline, validate, statistics, drift, hint, output, report, infer, jobs.
mod context;
mod drift;
mod hint;
mod infer;
mod input;
mod jobs;
mod limits;
mod output;
mod pipeline;
mod report;
mod spool;
mod statistics;
mod validate;

pub use rowgate_core::error::{Error, ErrorCode};
pub use rowgate_core::finding::FindingCode;
pub use rowgate_core::schema::{
    CheckComparison, CheckResult, CheckSeverity, Parameters, ReadOptions, Schema, parse_document,
};
pub use rowgate_core::schema::{DriftMetric, DriftSettings};

pub use self::context::{
    EngineRuntime, ExecutionContext, MAX_UNCOUNTED_BYTES, MemoryPressureCallback, Reservation, Resource,
    ResourceError, ResourcePool, RuntimeOptions, UploadPermit, map_temp_file_error,
};
pub use self::drift::{Anomaly, Drift, DriftStatus, Measurement, PastRun, detect_drift};
pub use self::hint::Fix;
pub use self::infer::{ColumnProfile, InferenceError, InferenceOptions, NearMiss, Profile, Tolerance};
pub use self::input::{
    Archive, ArchiveMember, Container, CopyingReader, FileInfo, FileSet, FileSetError, Format, HeaderDefect,
    Input, InputError, InputMetadata, MemberReader, SheetEntry, WorkbookFile, find_unmatched_lines,
    is_compressed_or_binary,
};
pub use self::jobs::{
    ChangeReason, ChangedRow, ChangedRows, DEFAULT_MAX_CHANGED_ROWS, DatasetError, DatasetOptions,
    InferenceRequest, InferredSchema, ListError, ListFormat, MAX_CHANGED_ROWS, MAX_LIST_VALUES, SchemaImpact,
    SchemaImpactOptions, TableEvidence, ValidationOptions, VersionOutcome, collect_row_results,
    compare_schema_versions, infer_schema, parse_list, validate_dataset, validate_files, validate_rows,
};
pub use self::jobs::{GateResults, PartitionState, PartitionedTable};
pub use self::limits::Limits;
pub use self::output::{
    ErrorStyle, Output, OutputError, OutputFormat, RowFile, RowFileKind, RowFiles, RowFormat, TextLimitation,
    XlsxLimit,
};
pub use self::report::{
    DatasetReport, DatasetSummary, Excerpt, ExcerptCell, FindingGroup, InputReport, NamedVersion, OutputBody,
    Report, ReportChunks, ReportFormat, ResultFilter, RowFinding, RowResult, RowResults, RowStatus,
    RunReceipt, Summary, UnmatchedLines, WithholdingReason,
};
pub use self::spool::SpoolReader;
pub use self::statistics::{ColumnStatistics, Distribution, MonitoredTable, QUANTILE_RANKS, Statistics};
pub use self::validate::{KeyError, KeyValues, KeyViolation, KeyViolationKind, PartitionKeys, RootCause};

/// The pipeline stages, for this workspace's tests, benchmarks and fuzz targets. They are not a stable API.
#[doc(hidden)]
pub mod internals {
    pub use crate::input::{Block, Chunk, ChunkParser, MappedInput};
    pub use crate::pipeline::Sequencer;
    pub use crate::validate::{KeySet, ValidatedBlock, validate_block, validate_keys};
}
