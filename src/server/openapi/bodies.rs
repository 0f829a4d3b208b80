//! Descriptions of bodies that are streamed, and so have no serialized type to derive one from.

#![expect(dead_code, reason = "the types exist only for their `ToSchema` implementations")]

use rowgate_engine::{DatasetSummary, InputMetadata, NamedVersion, RowResult, RunReceipt, Summary};
use utoipa::ToSchema;

use crate::store::Run;

/// A result for each row, and a summary of the batch.
#[derive(ToSchema)]
#[schema(as = Report)]
pub struct ReportBody {
    /// Absent for an inline schema.
    #[schema(nullable = false)]
    pub schema: Option<NamedVersion>,
    /// Absent with `record=false`, for an inline schema, and for a request that was added to a sum.
    #[schema(nullable = false)]
    pub run: Option<RunReceipt>,
    /// The reference lists that were used, if any.
    #[schema(nullable = false)]
    pub lists: Option<Vec<NamedVersion>>,
    pub summary: Summary,
    /// Absent with `files`.
    #[schema(required = false)]
    pub input: InputMetadata,
    /// In input order, as selected by `results` and `max_results`. Absent with `files`.
    #[schema(required = false)]
    pub results: Vec<RowResult>,
    /// Present if the batch has several files, in natural name order.
    #[schema(required = false)]
    pub files: Vec<FileReport>,
    /// True if `max_results` truncated `results`. The summary is exact in both cases.
    #[schema(nullable = false)]
    pub truncated: Option<bool>,
}

/// The results of one file or sheet.
#[derive(ToSchema)]
pub struct FileReport {
    pub name: String,
    pub input: InputMetadata,
    /// In input order. Rows are counted from 1 in each file.
    pub results: Vec<RowResult>,
}

/// The results of one table of a load.
#[derive(ToSchema)]
pub struct TableReport {
    pub name: String,
    /// Null for an inline schema.
    #[schema(required = true)]
    pub schema: Option<NamedVersion>,
    pub summary: Summary,
    /// True if `max_results` truncated the table's results.
    #[schema(nullable = false)]
    pub truncated: Option<bool>,
    /// In natural name order. Empty for an optional table that the load omits.
    pub files: Vec<FileReport>,
}

/// The results of each table, and a summary of the load.
#[derive(ToSchema)]
#[schema(as = DatasetReport)]
pub struct DatasetReportBody {
    pub dataset: NamedVersion,
    /// Absent with `record=false`, and for a request that was added to a sum.
    #[schema(nullable = false)]
    pub run: Option<RunReceipt>,
    /// The reference lists that were used, if any.
    #[schema(nullable = false)]
    pub lists: Option<Vec<NamedVersion>>,
    pub summary: DatasetSummary,
    /// Messages about the load as a whole, if any.
    #[schema(nullable = false)]
    pub notices: Option<Vec<String>>,
    /// The names of all tables, each after its parents.
    pub load_order: Vec<String>,
    /// In the order of the dataset.
    pub tables: Vec<TableReport>,
}

/// The files of a load. A field may have any name, and one that is named after a table selects it.
#[derive(ToSchema)]
pub struct DatasetForm {
    #[schema(format = Binary)]
    pub files: Vec<String>,
}

/// A schema and the rows to validate against it.
#[derive(ToSchema)]
pub struct InlineForm {
    /// A schema document, as JSON or YAML.
    #[schema(format = Binary)]
    pub schema: String,
    #[schema(format = Binary)]
    pub data: String,
}

/// A run or, with `as=openlineage`, its facets.
#[derive(serde::Serialize, ToSchema)]
#[serde(untagged)]
pub enum RunBody {
    Run(Box<Run>),
    Facets(OpenLineageFacets),
}

/// The `inputFacets` of an OpenLineage input dataset.
#[derive(serde::Serialize, ToSchema)]
#[schema(rename_all = "camelCase")]
pub struct OpenLineageFacets {
    #[schema(value_type = Object)]
    pub data_quality_assertions: (),
    #[schema(value_type = Object)]
    pub data_quality_metrics: (),
}
