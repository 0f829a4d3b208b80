//! The format, encoding and columns of one output file.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rowgate_core::error::Error;
use rowgate_core::schema::{Column, ExtraColumns, Schema};

use super::error::OutputError;
use super::format::OutputFormat;
use super::options::{ErrorStyle, RowFileKind, RowFormat};
use crate::input::{ChunkParser, MappedInput, reject_file};

/// With more columns a block has so few rows that an array for each column costs more than spooling their text.
const MAX_ARRAY_COLUMNS: usize = 4096;

/// The properties of one output file that are fixed before the first row.
#[derive(Clone, Debug)]
pub struct FileLayout {
    pub file_kind: RowFileKind,
    pub format: OutputFormat,
    pub is_original: bool,
    /// Whether the rows are spooled as cells, and encoded by a table writer at the end of the input.
    pub is_table: bool,
    pub style: ErrorStyle,
    pub encoding: &'static Encoding,
    pub has_bom: bool,
    pub keeps_extra_columns: bool,
    /// Whether several inputs share the file. It then has the schema's columns, and any others as dynamic keys.
    pub is_shared: bool,
    /// The sorted indexes of the schema columns that accepted rows omit, because the input lacks them and they
    /// cannot be null. JSON omits such a key in each row instead.
    pub omitted_columns: Vec<usize>,
    /// The types of the data columns of accepted rows in Parquet or Arrow. Otherwise empty.
    #[cfg(feature = "parquet")]
    pub column_types: std::sync::Arc<[super::typed::OutputType]>,
}

fn iter_other_columns<'a>(
    schema: &'a Schema,
    omitted: &[usize],
) -> impl Iterator<Item = (usize, &'a Column)> {
    schema.columns.iter().enumerate().filter(move |(index, _)| omitted.binary_search(index).is_err())
}

impl FileLayout {
    pub fn new(
        file_kind: RowFileKind,
        requested_format: Option<RowFormat>,
        style: ErrorStyle,
        schema: &Schema,
        mapped: &MappedInput<'_>,
        is_shared: bool,
    ) -> Result<Self, Error> {
        let format = match requested_format {
            Some(RowFormat::Converted(format)) => format,

            Some(RowFormat::Original) | None => OutputFormat::default_for(mapped.metadata.format),
        };
        let is_original = requested_format == Some(RowFormat::Original);
        let keeps_extra_columns = schema.extra_columns == Some(ExtraColumns::Keep);
        if is_original && !mapped.metadata.format.has_raw_rows() {
            return Err(OutputError::OriginalRowsUnavailable { input_format: mapped.metadata.format }.into());
        }
        if format.has_column_types() && !cfg!(feature = "parquet") {
            return Err(OutputError::FormatNotBuilt { format }.into());
        }
        if file_kind == RowFileKind::Rejected
            && format.is_keyed_by_name()
            && !is_original
            && let Some(column) =
                schema.columns.iter().find(|column| reject_file::ERROR_COLUMNS.contains(&&*column.name))
        {
            return Err(OutputError::ReservedColumnName { name: column.name.clone() }.into());
        }
        let has_dynamic_keys = (mapped.parser.header().is_none() || (is_shared && !is_original))
            && (keeps_extra_columns || file_kind == RowFileKind::Rejected);
        let is_table = match format {
            OutputFormat::Csv => has_dynamic_keys,
            OutputFormat::Json | OutputFormat::Ndjson => false,
            OutputFormat::Xlsx => true,
            OutputFormat::Parquet | OutputFormat::Arrow | OutputFormat::ArrowFile => {
                // The table holds text, so it cannot keep the types of extra columns.
                let is_wide = schema.columns.len() > MAX_ARRAY_COLUMNS && !keeps_extra_columns;
                has_dynamic_keys || is_wide || file_kind == RowFileKind::Rejected
            }
        };
        let positions = &mapped.parser.column_positions;
        let omits_columns = file_kind == RowFileKind::Accepted
            && !is_original
            && !matches!(format, OutputFormat::Json | OutputFormat::Ndjson)
            && positions.iter().any(Option::is_some);
        let is_omitted = |&index: &usize| {
            omits_columns && positions[index].is_none() && schema.columns[index].is_filled_on_load()
        };
        let omitted_columns = Vec::from_iter((0..schema.columns.len()).filter(is_omitted));
        let MappedInput { encoding, has_bom, .. } = *mapped;
        Ok(Self {
            file_kind,
            format,
            is_original,
            is_table,
            style,
            encoding,
            has_bom,
            keeps_extra_columns,
            is_shared,
            #[cfg(feature = "parquet")]
            column_types: if format.has_column_types() && file_kind == RowFileKind::Accepted {
                super::typed::list_accepted_types(
                    format,
                    iter_other_columns(schema, &omitted_columns).map(|(_, column)| column),
                    &mapped.parser,
                    keeps_extra_columns && !is_shared,
                )
                .into()
            } else {
                Default::default()
            },
            omitted_columns,
        })
    }

    /// Iterates over the schema columns that the file has, with their indexes in `schema`.
    pub fn iter_schema_columns<'a>(&self, schema: &'a Schema) -> impl Iterator<Item = (usize, &'a Column)> {
        iter_other_columns(schema, &self.omitted_columns)
    }

    /// Whether the workers convert each block to arrays, which are encoded while the input is being read.
    pub fn writes_arrays(&self) -> bool {
        self.format.has_column_types() && !self.is_table
    }

    pub fn writes_accepted(&self) -> bool {
        self.file_kind == RowFileKind::Accepted
    }

    /// Lists the columns that are known before the first row, excluding the error columns.
    pub fn list_data_columns<'a>(&self, schema: &'a Schema, parser: &'a ChunkParser) -> Vec<&'a str> {
        let schema_names = self.iter_schema_columns(schema).map(|(_, column)| column.name.as_str());
        match parser.header().filter(|_| !self.is_shared) {
            Some(header) if self.file_kind == RowFileKind::Rejected => {
                header.names.iter().map(String::as_str).collect()
            }
            Some(header) if self.keeps_extra_columns => {
                schema_names.chain(header.iter_extra_columns().map(|(_, name)| name)).collect()
            }
            _ => schema_names.collect(),
        }
    }

    pub fn list_error_columns(&self) -> &'static [&'static str] {
        match (self.file_kind, self.style) {
            (RowFileKind::Accepted, _) => &[],
            (RowFileKind::Rejected, ErrorStyle::Talend) => &reject_file::ERROR_COLUMNS[..2],
            (RowFileKind::Rejected, ErrorStyle::Rowgate) => &reject_file::ERROR_COLUMNS,
        }
    }

    /// Returns the BOM, if the file needs one. It overrides the schema's `encoding` when a reject file is
    /// validated again, and lets spreadsheets detect UTF-8.
    pub fn get_bom(&self) -> &'static [u8] {
        let needs_bom = match self.is_original {
            true => self.has_bom,
            false => self.file_kind == RowFileKind::Rejected && (self.has_bom || self.encoding != UTF_8),
        };
        if needs_bom { "\u{feff}".as_bytes() } else { &[] }
    }

    /// `as=original` writes CSV in the input's encoding. All other text is UTF-8.
    pub fn get_output_encoding(&self) -> &'static Encoding {
        if self.is_original && self.format == OutputFormat::Csv { self.encoding } else { UTF_8 }
    }

    pub fn encode_text(&self, utf8: Vec<u8>) -> Vec<u8> {
        if self.get_output_encoding() == UTF_8 {
            return utf8;
        }
        let text = String::from_utf8_lossy(&utf8);
        match self.encoding {
            encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            encoding => encoding.encode(&text).0.into_owned(),
        }
    }
}
