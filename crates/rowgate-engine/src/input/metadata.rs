//! The `input` object of a report, which describes how the input was read.

use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::schema::Parameters;
use serde::Serialize;
use utoipa::ToSchema;

use super::format::Format;

/// The maximum number of notices for one input.
pub(crate) const MAX_NOTICES: usize = 20;

/// How the body was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Input)]
pub struct InputMetadata {
    /// The declared or detected format.
    pub format: Format,
    /// The name of the text encoding.
    pub encoding: &'static str,
    /// The name of the worksheet, for a workbook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The declared or detected location of the rows, for JSON whose rows are inside an envelope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records_path: Option<String>,
    /// The declared or detected delimiter, for CSV.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    /// The one-based line on which the header starts, if the input has a header row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_line: Option<u64>,
    /// The number of lines that are neither a row nor the header.
    pub skipped_lines: u64,
    /// Messages about parts of the input that were skipped or ignored.
    #[schema(value_type = Vec<String>)]
    pub notices: Vec<Message>,
    /// The named groups of `preamble_pattern` and `footer_pattern`, as far as the input has been read.
    #[serde(skip)]
    pub parameters: Parameters,
}

impl InputMetadata {
    pub(super) fn new(format: Format, encoding: &'static str) -> Self {
        Self {
            format,
            encoding,
            sheet: None,
            records_path: None,
            delimiter: None,
            header_line: None,
            skipped_lines: 0,
            notices: Vec::new(),
            parameters: Parameters::default(),
        }
    }

    /// Adds `notice`, unless it is a duplicate or there are already [`MAX_NOTICES`].
    pub(crate) fn add_notice(&mut self, notice: impl Into<Message>) {
        let notice = notice.into();
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// Counts `line_count` lines from `first_line` as skipped, and adds a notice that gives `reason`.
    pub(super) fn record_skipped_lines(
        &mut self,
        first_line: u64,
        line_count: u64,
        reason: impl Into<Message>,
    ) {
        self.skipped_lines += line_count;
        let last_line = first_line + line_count - 1;
        match line_count {
            0 => {}
            1 => self.add_notice(message!("line {first_line} was skipped: ", reason.into())),
            _ => self.add_notice(message!("lines {first_line} to {last_line} were skipped: ", reason.into())),
        }
    }
}
