//! The file formats in which rows can be written.

use crate::input::Format;

/// The format of an accepted or rejected file.
///
/// It is independent of the input [`Format`]: a format may be readable without being writable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    /// Comma-separated values, with a header.
    Csv,
    /// A JSON array of objects.
    Json,
    /// One JSON object per line.
    Ndjson,
    /// An Excel workbook.
    Xlsx,
    /// An Apache Parquet file.
    Parquet,
    /// An Apache Arrow IPC stream.
    Arrow,
    /// An Apache Arrow IPC file, also called Feather. A file extension selects it; it has no name of its own.
    ArrowFile,
}

impl OutputFormat {
    /// Every output format that a name selects.
    pub const ALL: [Self; 6] = [Self::Csv, Self::Json, Self::Ndjson, Self::Xlsx, Self::Parquet, Self::Arrow];

    /// Returns the format in which rows of `input_format` are written if the request selects none.
    pub fn default_for(input_format: Format) -> Self {
        match input_format {
            Format::Csv | Format::Fixed => Self::Csv,
            Format::Json => Self::Json,
            Format::Ndjson => Self::Ndjson,
            Format::Xlsx | Format::Xlsb | Format::Xls | Format::Ods => Self::Xlsx,
            Format::Parquet | Format::Avro => Self::Parquet,
            Format::Arrow => Self::Arrow,
        }
    }

    /// Returns the format for a file extension without its dot, ignoring letter case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match &*extension.to_ascii_lowercase() {
            "jsonl" => Some(Self::Ndjson),
            "arrows" => Some(Self::Arrow),
            "arrow" | "feather" | "ipc" => Some(Self::ArrowFile),
            name => Self::ALL.into_iter().find(|format| format.name() == name),
        }
    }

    /// The format's name, which is also its file extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Ndjson => "ndjson",
            Self::Xlsx => "xlsx",
            Self::Parquet => "parquet",
            Self::Arrow | Self::ArrowFile => "arrow",
        }
    }

    /// The format's media type, without parameters.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => Format::Csv,
            Self::Json => Format::Json,
            Self::Ndjson => Format::Ndjson,
            Self::Xlsx => Format::Xlsx,
            Self::Parquet => Format::Parquet,
            Self::Arrow => return "application/vnd.apache.arrow.stream",
            Self::ArrowFile => return "application/vnd.apache.arrow.file",
        }
        .media_type()
    }

    /// Whether the file is not text.
    pub fn is_binary(self) -> bool {
        match self {
            Self::Csv | Self::Json | Self::Ndjson => false,
            Self::Xlsx | Self::Parquet | Self::Arrow | Self::ArrowFile => true,
        }
    }

    /// Whether each column of the file has one type.
    pub(super) fn has_column_types(self) -> bool {
        match self {
            Self::Csv | Self::Json | Self::Ndjson | Self::Xlsx => false,
            Self::Parquet | Self::Arrow | Self::ArrowFile => true,
        }
    }

    /// Whether readers find a value by its name and not by its position, so that names must be unique.
    pub(super) fn is_keyed_by_name(self) -> bool {
        match self {
            Self::Csv | Self::Xlsx => false,
            Self::Json | Self::Ndjson | Self::Parquet | Self::Arrow | Self::ArrowFile => true,
        }
    }
}
