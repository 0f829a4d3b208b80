//! The options that select the output files and their formats.

use super::format::OutputFormat;

/// The content of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// The validation report.
    #[default]
    Report,
    /// The file of accepted rows.
    Accepted,
    /// The file of rejected rows.
    Rejected,
    /// A zip archive of both row files and the report.
    Split,
}

impl Output {
    /// Each variant with its name as a value of `output`.
    pub const ALL: [(&'static str, Self); 4] = [
        ("report", Self::Report),
        ("accepted", Self::Accepted),
        ("rejected", Self::Rejected),
        ("split", Self::Split),
    ];

    pub(crate) fn includes(self, file_kind: RowFileKind) -> bool {
        matches!(
            (self, file_kind),
            (Self::Split, _)
                | (Self::Accepted, RowFileKind::Accepted)
                | (Self::Rejected, RowFileKind::Rejected)
        )
    }
}

/// The representation of the rows in an output file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    /// The rows in this format.
    Converted(OutputFormat),

    /// The input bytes of each row, unchanged and without error columns.
    Original,
}

impl RowFormat {
    /// Iterates over each variant with its name as a value of `as`.
    pub fn iter_named() -> impl Iterator<Item = (&'static str, Self)> + Clone {
        let formats = OutputFormat::ALL.into_iter().map(|format| (format.name(), Self::Converted(format)));
        formats.chain([("original", Self::Original)])
    }
}

/// The error codes and messages to add to rejected rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorStyle {
    /// Rowgate's finding codes and messages, and the line number.
    #[default]
    Rowgate,
    /// The numeric codes and messages of Talend's tSchemaComplianceCheck.
    Talend,
}

impl ErrorStyle {
    /// Each variant with its name as a value of `errors`.
    pub const ALL: [(&'static str, Self); 2] = [("rowgate", Self::Rowgate), ("talend", Self::Talend)];
}

/// Which rows a file contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFileKind {
    /// The rows without errors.
    Accepted,
    /// The rows with at least one error.
    Rejected,
}

impl RowFileKind {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Accepted { "accepted" } else { "rejected" }
    }
}
