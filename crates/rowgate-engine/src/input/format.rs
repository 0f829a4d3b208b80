//! The identifiers of the input formats: their names and media types.

use serde::Serialize;
use utoipa::ToSchema;

const XLSX_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const PARQUET_MEDIA_TYPE: &str = "application/vnd.apache.parquet";

/// An input format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Delimited text.
    Csv,
    /// Text in which each column has fixed positions.
    Fixed,
    /// A JSON array of objects.
    Json,
    /// One JSON object per line.
    Ndjson,
    /// An Excel workbook.
    Xlsx,
    /// An Excel binary workbook.
    Xlsb,
    /// An Excel 95 to 2003 workbook.
    Xls,
    /// An OpenDocument spreadsheet.
    Ods,
    /// An Apache Parquet file.
    Parquet,
    /// An Apache Arrow IPC stream or file.
    Arrow,
    /// An Apache Avro object container file.
    Avro,
}

impl Format {
    /// Every format, in the order in which signatures are tested.
    pub const ALL: [Self; 11] = [
        Self::Csv,
        Self::Fixed,
        Self::Json,
        Self::Ndjson,
        Self::Xlsx,
        Self::Xlsb,
        Self::Xls,
        Self::Ods,
        Self::Parquet,
        Self::Arrow,
        Self::Avro,
    ];

    /// Returns each format with its [`name`](Self::name).
    pub fn list_by_name() -> [(&'static str, Self); Self::ALL.len()] {
        Self::ALL.map(|format| (format.name(), format))
    }

    /// The value of the `format` parameter that selects this format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Fixed => "fixed",
            Self::Json => "json",
            Self::Ndjson => "ndjson",
            Self::Xlsx => "xlsx",
            Self::Xlsb => "xlsb",
            Self::Xls => "xls",
            Self::Ods => "ods",
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
            Self::Avro => "avro",
        }
    }

    /// The format's name in messages.
    fn display_name(self) -> &'static str {
        match self {
            Self::Csv => "CSV",
            Self::Json => "JSON",
            Self::Ndjson => "NDJSON",
            Self::Fixed => "fixed-width text",
            Self::Xlsx | Self::Xlsb | Self::Xls | Self::Ods => self.name(),
            Self::Parquet => "Parquet",
            Self::Arrow => "Arrow",
            Self::Avro => "Avro",
        }
    }

    /// Lists every format for a message, as in "CSV, JSON or xlsx".
    pub(super) fn describe_all() -> String {
        let [others @ .., last] = Self::ALL.map(Self::display_name);
        format!("{} or {last}", others.join(", "))
    }

    /// Returns the format called `name`, ignoring case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    /// Whether the format has worksheets.
    pub fn is_workbook(self) -> bool {
        matches!(self, Self::Xlsx | Self::Xlsb | Self::Xls | Self::Ods)
    }

    /// The format's standard media type.
    pub fn media_type(self) -> &'static str {
        self.list_media_types()[0]
    }

    /// Returns the format of `media_type`, which must be in lower case and have no parameters.
    pub fn from_media_type(media_type: &str) -> Option<Self> {
        // Clients send any text as `text/plain`, and Windows labels CSV files with the media type of xls.
        let mut formats = Self::ALL.into_iter().filter(|format| !matches!(format, Self::Fixed | Self::Xls));
        formats.find(|format| format.list_media_types().contains(&media_type))
    }

    /// Returns the accepted media types, with the standard one first.
    fn list_media_types(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &["text/csv", "application/csv", "text/tab-separated-values"],
            Self::Json => &["application/json"],
            Self::Ndjson => &["application/x-ndjson", "application/ndjson", "application/jsonl"],
            Self::Fixed => &["text/plain"],
            Self::Xlsx => &[XLSX_MEDIA_TYPE],
            Self::Xlsb => &["application/vnd.ms-excel.sheet.binary.macroenabled.12"],
            Self::Xls => &["application/vnd.ms-excel"],
            Self::Ods => &["application/vnd.oasis.opendocument.spreadsheet"],
            Self::Parquet => &[PARQUET_MEDIA_TYPE, "application/x-parquet"],
            Self::Arrow => &["application/vnd.apache.arrow.stream", "application/vnd.apache.arrow.file"],
            Self::Avro => {
                &["application/avro", "application/vnd.apache.avro", "application/x-avro", "avro/binary"]
            }
        }
    }
}
