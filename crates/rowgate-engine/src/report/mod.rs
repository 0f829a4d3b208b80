//! Turns findings into a report: [`BlockResults`] for each block, merged by a [`ReportBuilder`], and read as
//! JSON through [`ReportChunks`] or as values through [`RowResults`].

mod archive;
mod block_results;
mod builder;
mod chunks;
mod dataset;
mod excerpts;
mod model;
mod output_body;
mod result_binary;
mod result_json;
mod result_runs;
mod row_result;
mod row_results;

pub use self::block_results::{BlockResults, ResultEncoding};
pub use self::builder::ReportBuilder;
pub use self::chunks::{ReportChunks, ReportFormat};
pub use self::dataset::{DatasetReport, DatasetSummary, UnmatchedLines};
pub use self::excerpts::{Excerpt, ExcerptCell, ExcerptCollector};
pub use self::model::{FindingGroup, InputReport, NamedVersion, Report, ResultFilter, RunReceipt, Summary};
pub use self::output_body::{OutputBody, WithholdingReason};
pub use self::row_result::{RowFinding, RowResult, RowStatus};
pub use self::row_results::RowResults;
