//! The entry points of the engine. Each job processes chunks in parallel and merges the results in input order.

mod checks;
mod dataset;
mod dataset_error;
mod files;
mod infer;
mod list;
mod partition;
mod row_loss;
mod schema_impact;
mod stray_quotes;
mod validate;

pub use dataset::{DatasetOptions, validate_dataset};
pub use dataset_error::DatasetError;
pub use files::{validate_files, validate_rows};
pub use infer::{InferenceRequest, InferredSchema, infer_schema};
pub use list::{ListError, ListFormat, MAX_LIST_VALUES, TableEvidence, parse_list};
pub use partition::{GateResults, PartitionState, PartitionedTable};
pub use schema_impact::{
    ChangeReason, ChangedRow, ChangedRows, DEFAULT_MAX_CHANGED_ROWS, MAX_CHANGED_ROWS, SchemaImpact,
    SchemaImpactOptions, VersionOutcome, compare_schema_versions,
};
pub use validate::{ValidationOptions, collect_row_results};
