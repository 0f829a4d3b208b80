//! The errors that are common to all input formats, or to all formats with a header row.

use rowgate_core::error::{ErrorCode, Limit, TypedError};
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter, Reference};
use rowgate_core::schema::Compression;

use super::format::Format;

/// The maximum number of names, and of defects, in one message.
pub(super) const MAX_LISTED_NAMES: usize = 20;

/// Why an input can't be read. Lines are one-based, and names are quoted for display.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the values that each variant's message names")]
pub enum InputError {
    /// The input has no bytes.
    Empty,
    /// Reading the byte stream failed.
    ReadFailed { cause: String },
    /// The decompressed input exceeds `max_body_bytes`.
    TooLarge { max_bytes: u64 },
    /// One row exceeds `max_row_bytes`.
    RowTooLong { line: u64, max_bytes: usize },
    /// The input is a known kind of file that holds no readable rows.
    UnsupportedFile { description: &'static str, hint: &'static str },
    /// The input is an HTML or XML document.
    MarkupDocument { language: &'static str },
    /// The input has the signature of a binary format other than the declared one.
    UnexpectedSignature { declared: Format, detected: &'static str },
    /// The input lacks the signature of the declared binary format.
    MissingSignature { declared: Format, expected: &'static str },
    /// A zip or gzip file has lost its NUL bytes and line breaks.
    StrippedArchive,
    /// The declared compression differs from the detected one.
    CompressionMismatch { declared: Compression, detected: Option<Compression> },
    /// The input has more than `max_layers` layers of compression.
    TooManyCompressionLayers { max_layers: usize },
    /// A zstd frame needs a window above the decoder's limit.
    ZstdWindowTooLarge,
    /// The decompressor failed.
    CorruptCompression { compression: Compression, cause: String },
    /// `delimiter` is empty, or contains the quote, a NUL or a line break.
    InvalidDelimiter,
    /// The header matches only under a delimiter other than the declared one.
    WrongDelimiter { declared: String, detected: String },
    /// The format is `fixed`, but there is no schema with a `fixed_width` section.
    NoFixedWidthLayout,
    /// The first line of a fixed-width input is the header of delimited text.
    DelimitedHeaderInFixedWidth,
    /// The searched prefix has no well-formed record.
    HeaderNotFound { max_lines: usize, max_bytes: usize },
    /// The header has more than `max_columns` cells.
    HeaderTooWide { max_columns: usize },
    /// The header is not valid text in `encoding`.
    UndecodableHeader { encoding: &'static str },
    /// No name of the input matches a schema column.
    NoMatchingColumn { expected: Vec<String>, found: Vec<String> },
    /// Some names match, but the schema does not accept the header.
    HeaderMismatch { defects: Vec<HeaderDefect> },
    /// The input is one unterminated line with unknown names, which may be rows that lost their line breaks.
    UnknownNamesWithoutRows,
    /// A concatenated file has the same columns in a different order.
    ReorderedHeader { line: u64 },
    /// The records that may be the footer exceed the lookahead limit.
    FooterTooLong { line: u64, max_bytes: usize },
    /// A record that the header search skipped is a valid row.
    ValidRowAboveHeader { line: u64, header_line: u64 },
    /// A record that `skip_footer` excludes is a valid row.
    ValidRowInFooter { line: u64, skip_footer: usize },
    /// Records were sampled from a format that has no header row.
    NoRecordsToSample { format: Format },
}

/// One reason why a schema does not accept a header. Names are quoted for display.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the values that each variant's message names")]
pub enum HeaderDefect {
    /// The cells at two zero-based positions match the same column.
    DuplicateColumn { column: String, positions: [usize; 2] },
    /// The header lacks required columns.
    MissingRequiredColumns { columns: Vec<String> },
    /// The header has extra columns under `extra_columns: reject`.
    ExtraColumns { names: Vec<String> },
    /// The header has both absent columns and unknown names, and `extra_columns` is unset.
    /// `absent_columns` has only the optional ones, since `MissingRequiredColumns` lists the others.
    RenamedColumns { absent_columns: Vec<String>, unknown_names: Vec<String> },
    /// An unknown name is one edit from an absent column.
    Typo { name: String, column: String },
}

/// Joins the first [`MAX_LISTED_NAMES`] of `names`, and counts the rest.
pub(super) fn format_name_list(names: &[String]) -> String {
    match names.split_at_checked(MAX_LISTED_NAMES) {
        Some((listed, omitted @ [_, ..])) => format!("{} and {} more", listed.join(", "), omitted.len()),
        _ => names.join(", "),
    }
}

impl HeaderDefect {
    fn format_message(&self) -> String {
        match self {
            Self::DuplicateColumn { column, positions: [first, second] } => {
                format!("cells {} and {} both name the column {column}", first + 1, second + 1)
            }
            Self::MissingRequiredColumns { columns } => {
                format!("required columns are missing: {}", format_name_list(columns))
            }
            Self::ExtraColumns { names } => {
                format!("`extra_columns: reject` forbids the extra columns: {}", format_name_list(names))
            }
            Self::RenamedColumns { absent_columns, unknown_names } => {
                let absent_clause = if absent_columns.is_empty() {
                    String::new()
                } else {
                    format!("lacks {} and ", format_name_list(absent_columns))
                };
                format!(
                    "it {absent_clause}has the unknown {} (if a column was renamed, add its new name to `aliases`, \
                     otherwise set `extra_columns: ignore`)",
                    format_name_list(unknown_names)
                )
            }
            Self::Typo { name, column } => format!("{name} looks like a typo for {column}"),
        }
    }
}

impl TypedError for InputError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::Empty => ErrorCode::EmptyBody,
            Self::ReadFailed { .. }
            | Self::StrippedArchive
            | Self::CompressionMismatch { .. }
            | Self::CorruptCompression { .. } => ErrorCode::MalformedBody,
            Self::TooLarge { .. }
            | Self::RowTooLong { .. }
            | Self::ZstdWindowTooLarge
            | Self::HeaderTooWide { .. }
            | Self::FooterTooLong { .. } => ErrorCode::LimitExceeded,
            Self::UnsupportedFile { .. }
            | Self::MarkupDocument { .. }
            | Self::UnexpectedSignature { .. }
            | Self::MissingSignature { .. }
            | Self::TooManyCompressionLayers { .. } => ErrorCode::UnsupportedFormat,
            Self::InvalidDelimiter | Self::NoFixedWidthLayout => ErrorCode::InvalidParameter,
            Self::WrongDelimiter { .. }
            | Self::DelimitedHeaderInFixedWidth
            | Self::HeaderNotFound { .. }
            | Self::UndecodableHeader { .. }
            | Self::NoMatchingColumn { .. }
            | Self::HeaderMismatch { .. }
            | Self::UnknownNamesWithoutRows
            | Self::ReorderedHeader { .. }
            | Self::ValidRowAboveHeader { .. }
            | Self::ValidRowInFooter { .. } => ErrorCode::HeaderMismatch,
            Self::NoRecordsToSample { .. } => ErrorCode::Internal,
        }
    }

    fn get_limit(&self) -> Option<Limit> {
        match self {
            Self::TooLarge { .. } => Some(Limit::MaxBodyBytes),
            Self::RowTooLong { .. } | Self::FooterTooLong { .. } => Some(Limit::MaxRowBytes),
            Self::HeaderTooWide { .. } => Some(Limit::MaxColumns),
            _ => None,
        }
    }

    fn to_message(&self) -> Message {
        use Reference::{DeclaredCompression, DeclaredFormat, Input, StrippedLineEndsAdvice};
        match self {
            Self::Empty => {
                let formats = Format::describe_all();
                message!(Input, " is empty; send rows as {formats}")
            }
            Self::ReadFailed { cause } => message!(Input, " is corrupt or truncated: {cause}"),
            Self::TooLarge { max_bytes } => {
                message!(Input, " is larger than {max_bytes} bytes, counted after decompression")
            }
            Self::RowTooLong { line, max_bytes } => {
                message!("the row on line {line} is longer than {max_bytes} bytes")
            }
            Self::UnsupportedFile { description, hint } => message!(Input, " is {description}; {hint}"),
            Self::MarkupDocument { language } => message!(
                Input,
                " is an {language} document, whatever its file name says; \
                 if it holds a table, open it in a spreadsheet and save it as xlsx or CSV"
            ),
            Self::UnexpectedSignature { declared, detected } => {
                message!(
                    Input,
                    " is {detected}, but ",
                    DeclaredFormat,
                    " says ",
                    declared.name(),
                    "; omit it"
                )
            }
            Self::MissingSignature { declared, expected } => {
                message!(
                    Input,
                    " is not {expected}, but ",
                    DeclaredFormat,
                    " says ",
                    declared.name(),
                    "; omit it"
                )
            }
            Self::StrippedArchive => {
                message!("the file is corrupt, as if it was sent as text", StrippedLineEndsAdvice)
            }
            Self::CompressionMismatch { declared, detected } => message!(
                DeclaredCompression,
                " says ",
                declared.name(),
                ", but ",
                Input,
                " is ",
                detected.map_or("not compressed", Compression::name),
                "; correct it or omit it"
            ),
            Self::TooManyCompressionLayers { max_layers } => {
                message!(Input, " has more than {max_layers} layers of compression")
            }
            Self::ZstdWindowTooLarge => {
                message!("the zstd window is larger than 128 MiB; compress with `--long=27` or less")
            }
            Self::CorruptCompression { compression, cause } => {
                message!("the ", compression.name(), " data is corrupt or truncated: {cause}")
            }
            Self::InvalidDelimiter => {
                message!(Parameter::Delimiter, " must not contain the quote, a NUL or a line break")
            }
            Self::WrongDelimiter { declared, detected } => message!(
                "no line names a column with ",
                Parameter::Delimiter,
                " {declared:?}, but one does with {detected:?}; set that delimiter, or none"
            ),
            Self::NoFixedWidthLayout => message!(
                Parameter::Format.with_value("fixed"),
                " needs a schema with a `fixed_width` section and a `width` on each column"
            ),
            Self::DelimitedHeaderInFixedWidth => message!(
                "the schema has `fixed_width`, but the first line is a delimited header; set ",
                Parameter::Format.with_value("csv")
            ),
            Self::HeaderNotFound { max_lines, max_bytes } => message!(
                "no header was found in the first {max_lines} lines or ",
                (max_bytes >> 20).to_string(),
                " MiB; check its quotes, or set ",
                Parameter::SkipLines,
                " or ",
                Parameter::Header.with_value(false)
            ),
            Self::HeaderTooWide { max_columns } => message!("the header has more than {max_columns} cells"),
            Self::UndecodableHeader { encoding } => message!(
                "the header is not {encoding} text; set the file's encoding, as in ",
                Parameter::Encoding.with_value("windows-1252"),
                " or ",
                Parameter::Encoding.with_value("utf-16le")
            ),
            Self::NoMatchingColumn { expected, found } => message!(
                "no header cell names a column: expected ",
                format_name_list(expected),
                ", but found ",
                if found.is_empty() { "no names".to_owned() } else { format_name_list(found) }
            ),
            Self::HeaderMismatch { defects } => message!(
                "the header does not match the schema: ",
                defects.iter().map(HeaderDefect::format_message).collect::<Vec<_>>().join("; ")
            ),
            Self::UnknownNamesWithoutRows => message!("the header has unknown names and no rows follow"),
            Self::ReorderedHeader { line } => message!(
                "line {line} repeats the header with its columns in another order; \
                 validate the concatenated files separately"
            ),
            Self::FooterTooLong { line, max_bytes } => {
                message!("the blank lines or footer from line {line} on take more than {max_bytes} bytes")
            }
            Self::ValidRowAboveHeader { line, header_line } => message!(
                "line {line} is a valid row, but the header is on line {header_line}; \
                 move the header to the top, or set ",
                Parameter::SkipLines.with_value(header_line - 1),
                " if the lines above it are not rows"
            ),
            Self::ValidRowInFooter { line, skip_footer } => message!(
                "line {line} is a valid row, but ",
                Parameter::SkipFooter.with_value(skip_footer),
                " would drop it; set ",
                Parameter::SkipFooter.with_value(0),
                ", and set ",
                Parameter::FooterPattern,
                " to a regex that matches the whole footer line"
            ),
            Self::NoRecordsToSample { format } => {
                message!("the format ", format.name(), " has no header row to sample")
            }
        }
    }
}
