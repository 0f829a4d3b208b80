//! The requested output of a batch as one byte stream: the report, a row file, or a zip of all three.

use super::archive::{ChunkStream, stream_zip_archive};
use super::chunks::ReportFormat;
use super::model::{NamedVersion, Report};
use crate::drift::{Drift, DriftStatus};
use crate::input::Format;
use crate::output::{Output, RowFile, RowFiles};

/// An in-memory report with at most this many results is small enough to collect into one buffer.
const MAX_SMALL_RESULT_COUNT: u64 = 4096;

/// A byte stream with the metadata that an HTTP response needs.
pub struct OutputBody {
    /// The media type, without parameters.
    pub media_type: &'static str,
    /// The `charset` parameter of the media type, if it has one.
    pub charset: Option<&'static encoding_rs::Encoding>,
    /// The suggested file name. `None` for a report.
    pub file_name: Option<String>,
    /// Whether reading `chunks` never blocks.
    pub is_in_memory: bool,
    /// Whether it is in memory, and small enough to collect into one buffer.
    pub is_small: bool,
    /// The bytes.
    pub chunks: ChunkStream,
}

/// Why the accepted rows of a batch must not be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WithholdingReason {
    /// A gate that the schema or the request declares has failed.
    FailedGate,
    /// The batch has rows, and all are rejected. An empty file would look like a successful load.
    NoAcceptedRow,
}

impl WithholdingReason {
    /// Whether the report replaces `output`.
    pub(super) fn withholds(self, output: Output) -> bool {
        // With no accepted row, the zip of `Output::Split` still delivers the rejected rows.
        output == Output::Accepted || (output, self) == (Output::Split, Self::FailedGate)
    }
}

impl OutputBody {
    pub(super) fn from_row_file(file_stem: &str, file: RowFile) -> Self {
        Self {
            media_type: file.format.media_type(),
            charset: file.charset,
            file_name: Some(format!("{file_stem}.{}", file.format.name())),
            is_in_memory: file.bytes.is_in_memory(),
            is_small: file.bytes.is_in_memory(),
            chunks: Box::new(file.bytes),
        }
    }

    pub(super) fn from_zip_archive(file_stem: &str, chunks: ChunkStream) -> Self {
        let file_name = Some(format!("{file_stem}.zip"));
        Self {
            media_type: "application/zip",
            charset: None,
            file_name,
            is_in_memory: false,
            is_small: false,
            chunks,
        }
    }
}

impl Report {
    /// Adds the result of drift detection. With `is_gate`, an anomaly fails the batch like any declared gate.
    pub fn set_drift(&mut self, drift: Drift, is_gate: bool) {
        if is_gate && drift.status == DriftStatus::Anomalous {
            self.summary.failed_gates.push("drift".into());
            (self.summary.passed, self.fails_declared_gate) = (false, true);
        }
        self.summary.drift = Some(Box::new(drift));
    }

    /// Returns why the batch's accepted rows must not be loaded, or `None` if they may be.
    pub fn get_withholding_reason(&self) -> Option<WithholdingReason> {
        if self.fails_declared_gate {
            Some(WithholdingReason::FailedGate)
        } else {
            (self.summary.rows > 0 && self.summary.accepted == 0).then_some(WithholdingReason::NoAcceptedRow)
        }
    }

    /// Whether [`Report::into_output_body`] returns the report instead of the requested accepted rows.
    pub fn is_output_withheld(&self) -> bool {
        self.get_withholding_reason().is_some_and(|reason| reason.withholds(self.output))
    }

    /// Returns the names of the input columns that the accepted file omits.
    pub fn get_ignored_columns(&self) -> &[String] {
        &self.files.ignored_columns
    }

    /// Moves the row files out of the report. The caller must check [`Report::get_withholding_reason`]
    /// before it loads the accepted rows.
    pub fn take_files(&mut self) -> RowFiles {
        std::mem::take(&mut self.files)
    }

    /// Returns the requested output. `schema` and `format` are as for [`Report::into_chunks`].
    pub fn into_output_body(mut self, schema: Option<NamedVersion>, format: ReportFormat) -> OutputBody {
        let files = if self.is_output_withheld() { RowFiles::default() } else { self.take_files() };
        let (file_stem, file) = match (files.accepted, files.rejected) {
            (None, None) => {
                let is_in_memory = self.spooled_results.is_in_memory();
                return OutputBody {
                    media_type: if format == ReportFormat::Json || !self.inputs.is_empty() {
                        Format::Json
                    } else {
                        Format::Ndjson
                    }
                    .media_type(),
                    charset: None,
                    file_name: None,
                    is_in_memory,
                    is_small: is_in_memory && self.result_count <= MAX_SMALL_RESULT_COUNT,
                    chunks: Box::new(self.into_chunks(schema, format)),
                };
            }
            (Some(accepted), None) => ("accepted", accepted),
            (None, Some(rejected)) => ("rejected", rejected),
            (Some(accepted), Some(rejected)) => {
                let files = [("accepted", accepted), ("rejected", rejected)]
                    .map(|(file_stem, file)| (format!("{file_stem}.{}", file.format.name()), file.bytes));
                let context = self.context.clone();
                let report = Box::new(self.into_chunks(schema, ReportFormat::Json));
                return OutputBody::from_zip_archive(
                    "split",
                    stream_zip_archive(context, files.into(), Some(report)),
                );
            }
        };
        OutputBody::from_row_file(file_stem, file)
    }
}
