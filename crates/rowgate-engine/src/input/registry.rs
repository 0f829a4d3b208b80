//! The implementation of each [`Format`], and format detection.

use std::borrow::Cow;

use super::archive::has_tar_signature;
use super::arrow::ArrowFormat;
use super::avro::AvroFormat;
use super::compression::detect_compression;
use super::csv::CsvFormat;
use super::error::InputError;
use super::fixed::FixedFormat;
use super::format::Format;
use super::interface::{ColumnSource, InputFormat};
use super::json::{JsonArrayFormat, NdjsonFormat};
use super::parquet::ParquetFormat;
use super::workbook::WorkbookFormat;

impl Format {
    pub(super) fn get_implementation(self) -> &'static dyn InputFormat {
        match self {
            Self::Csv => &CsvFormat,
            Self::Json => &JsonArrayFormat,
            Self::Ndjson => &NdjsonFormat,
            Self::Fixed => &FixedFormat,
            Self::Xlsx | Self::Xlsb | Self::Ods => &WorkbookFormat::Zip,
            Self::Xls => &WorkbookFormat::CompoundFile,
            Self::Parquet => &ParquetFormat,
            Self::Arrow => &ArrowFormat,
            Self::Avro => &AvroFormat,
        }
    }

    /// Where the format stores its column names.
    pub fn column_source(self) -> ColumnSource {
        self.get_implementation().properties().column_source
    }

    /// Whether the format has its own number, boolean and date types, to which `strict_json` does not apply.
    pub fn has_typed_cells(self) -> bool {
        self.get_implementation().properties().has_typed_cells
    }

    /// Whether a row's range in its chunk holds the row's text as it was sent.
    pub fn has_raw_rows(self) -> bool {
        !self.is_binary()
    }

    pub fn is_binary(self) -> bool {
        self.get_implementation().properties().is_binary
    }

    /// Returns the text that a user would recognize for `record`, which is one record of a chunk's bytes.
    pub(crate) fn render_record(self, record: &[u8]) -> Cow<'_, [u8]> {
        self.get_implementation().render_record(record)
    }
}

/// Returns the binary or text format, as `is_binary` selects, whose signature `prefix` has.
fn match_signatures(prefix: &[u8], is_binary: bool) -> Option<Format> {
    let mut formats = Format::ALL.into_iter().filter(|format| format.is_binary() == is_binary);
    formats.find(|format| format.get_implementation().matches_signature(prefix))
}

pub(super) fn detect_binary_format(prefix: &[u8]) -> Option<Format> {
    match_signatures(prefix, true)
}

/// Whether an input that starts with `prefix` is compressed or binary, so that its size does not bound its rows.
pub fn is_compressed_or_binary(prefix: &[u8]) -> bool {
    detect_compression(prefix).is_some()
        || has_tar_signature(prefix)
        || detect_binary_format(prefix).is_some()
}

/// Returns the format of a decompressed and transcoded input. Text with no signature has `text_format`.
///
/// A `declared` format is trusted, except that it must agree with the presence of a binary signature.
pub(super) fn detect_format(
    declared: Option<Format>,
    text_format: Format,
    prefix: &[u8],
) -> Result<Format, InputError> {
    let binary_format = detect_binary_format(prefix);
    let Some(declared) = declared else {
        return Ok(binary_format.or_else(|| match_signatures(prefix, false)).unwrap_or(text_format));
    };
    // The content of a workbook determines its format, whatever its file name suggests.
    let are_workbooks = declared.is_workbook() && binary_format.is_some_and(Format::is_workbook);
    if are_workbooks || binary_format == declared.is_binary().then_some(declared) {
        return Ok(declared);
    }
    let describe = |format: Format| format.get_implementation().properties().description;
    Err(match binary_format {
        Some(detected) => InputError::UnexpectedSignature { declared, detected: describe(detected) },
        None => InputError::MissingSignature { declared, expected: describe(declared) },
    })
}
