//! Assembles the accepted and rejected files from the fragments of each block.

use encoding_rs::Encoding;
use rowgate_core::error::Error;
use rowgate_core::schema::Schema;

use super::block_rows::BlockRows;
use super::error::OutputError;
use super::format::OutputFormat;
use super::layout::FileLayout;
use super::options::{ErrorStyle, Output, RowFileKind, RowFormat};
use super::table::{TableWriter, WorkbookWriter};
use super::writer::{FileFragment, build_header, write_block};
use crate::context::ExecutionContext;
use crate::input::{Chunk, ChunkParser, MappedInput};
use crate::spool::{SpoolReader, SpoolWriter};
use crate::validate::ValidatedBlock;

const MAX_IGNORED_NAMES: usize = 50;

/// One writer for each requested file.
pub struct RowWriters(Vec<FileLayout>);

/// One block's fragment of each requested file.
pub struct BlockOutput {
    fragments: Vec<FileFragment>,
    ignored_keys: Vec<String>,
}

impl RowWriters {
    /// `formats` has the format of the accepted rows, then that of the rejected rows. With `is_shared`, other
    /// inputs write to the same files.
    pub fn new(
        output: Output,
        formats: [Option<RowFormat>; 2],
        style: ErrorStyle,
        schema: &Schema,
        mapped: &MappedInput<'_>,
        is_shared: bool,
    ) -> Result<Self, Error> {
        let file_kinds = [RowFileKind::Accepted, RowFileKind::Rejected].into_iter().zip(formats);
        let requested = file_kinds.filter(|(file_kind, _)| output.includes(*file_kind));
        requested
            .map(|(file_kind, format)| FileLayout::new(file_kind, format, style, schema, mapped, is_shared))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    fn build_original_header(&self, schema: &Schema, parser: &ChunkParser) -> Option<Vec<u8>> {
        let layout = self.0.iter().find(|layout| layout.is_original && layout.is_shared)?;
        Some(
            [
                layout.format.name().as_bytes(),
                layout.encoding.name().as_bytes(),
                &build_header(layout, schema, parser),
            ]
            .concat(),
        )
    }

    /// Whether a file reuses the values that the SIMD pass parses.
    pub fn needs_parsed_values(&self) -> bool {
        self.0.iter().any(FileLayout::writes_arrays)
    }

    /// The findings of `block` must be sorted by row.
    pub fn write_block(
        &self,
        context: &ExecutionContext,
        schema: &Schema,
        parser: &ChunkParser,
        chunk: &Chunk,
        block: &ValidatedBlock<'_>,
    ) -> Result<BlockOutput, Error> {
        let rows = BlockRows { schema, parser, chunk, block };
        let fragments =
            self.0.iter().map(|layout| write_block(context, layout, rows)).collect::<Result<_, _>>()?;
        Ok(BlockOutput {
            fragments,
            ignored_keys: if self.0.is_empty() { Vec::new() } else { block.ignored_keys.clone() },
        })
    }
}

enum OpenRowFile {
    Text {
        spool: Box<SpoolWriter>,
        has_rows: bool,
    },
    Table(Box<TableWriter>),
    #[cfg(feature = "parquet")]
    Arrays(Box<super::typed::TypedWriter>),
}

/// The requested files while blocks are being appended.
pub struct RowFilesBuilder {
    files: Vec<(FileLayout, OpenRowFile)>,
    ignored_columns: Vec<String>,
    /// With `as=original`, the format, the encoding and the header of the first of several inputs.
    original_header: Option<Vec<u8>>,
}

/// The rows of a file in [`OutputFormat::Xlsx`], before they are encoded.
pub struct SheetRows(Box<TableWriter>);

/// Encodes one workbook from the name and the rows of each sheet. Returns `None` if there is no sheet.
pub fn write_workbook(
    context: &ExecutionContext,
    sheets: Vec<(&str, SheetRows)>,
) -> Result<Option<RowFile>, Error> {
    if sheets.is_empty() {
        return Ok(None);
    }
    let mut workbook = WorkbookWriter::new(context)?;
    for (name, SheetRows(table)) in sheets {
        table.encode_contents(|contents| workbook.add_sheet(Some(name), contents))?;
    }
    Ok(Some(RowFile { format: OutputFormat::Xlsx, charset: None, bytes: workbook.finish()? }))
}

/// A completed file of accepted or rejected rows.
#[derive(Debug)]
pub struct RowFile {
    /// The format of the file.
    pub format: OutputFormat,
    /// The encoding of a CSV file. The other formats define their own.
    pub charset: Option<&'static Encoding>,
    /// The content of the file.
    pub bytes: SpoolReader,
}

#[cfg(feature = "parquet")]
impl RowFile {
    /// Iterates over the rows of a file in [`OutputFormat::Arrow`], one batch at a time.
    ///
    /// # Errors
    /// Fails if the file has another format, or if it cannot be read.
    pub fn into_record_batches(self) -> Result<impl arrow_array::RecordBatchReader + Send, Error> {
        arrow_ipc::reader::StreamReader::try_new(self.bytes, None).map_err(super::error::map_encoder_error)
    }
}

/// The completed files.
#[derive(Debug, Default)]
pub struct RowFiles {
    /// The accepted rows, if they were requested.
    pub accepted: Option<RowFile>,
    /// The rejected rows, if they were requested.
    pub rejected: Option<RowFile>,
    /// The input columns that the accepted file omits.
    pub ignored_columns: Vec<String>,
}

impl RowFilesBuilder {
    pub fn new(
        context: &ExecutionContext,
        writers: &RowWriters,
        schema: &Schema,
        parser: &ChunkParser,
    ) -> Result<Self, Error> {
        let open_file = |layout: &FileLayout| {
            if layout.is_table {
                return Ok((
                    layout.clone(),
                    OpenRowFile::Table(TableWriter::new(context, layout, schema, parser).into()),
                ));
            }
            #[cfg(feature = "parquet")]
            if layout.writes_arrays() {
                let names: Vec<_> =
                    layout.list_data_columns(schema, parser).into_iter().map(str::to_owned).collect();
                let writer = super::typed::TypedWriter::new(
                    context,
                    layout.format,
                    &names,
                    names.len(),
                    &layout.column_types,
                );
                return Ok((layout.clone(), OpenRowFile::Arrays(writer.into())));
            }
            let mut spool = SpoolWriter::new(context);
            spool.write(&build_header(layout, schema, parser))?;
            Ok((layout.clone(), OpenRowFile::Text { spool: spool.into(), has_rows: false }))
        };
        let extra_columns = parser
            .header()
            .filter(|_| !writers.0.is_empty())
            .into_iter()
            .flat_map(|header| header.iter_extra_columns());
        Ok(Self {
            files: writers.0.iter().map(open_file).collect::<Result<_, Error>>()?,
            original_header: writers.build_original_header(schema, parser),
            ignored_columns: extra_columns.map(|(_, name)| name.to_owned()).take(MAX_IGNORED_NAMES).collect(),
        })
    }

    /// Checks that the rows of a later input, which `writers` write, fit the files.
    pub fn check_input(
        &self,
        writers: &RowWriters,
        schema: &Schema,
        parser: &ChunkParser,
    ) -> Result<(), Error> {
        for ((first, _), later) in self.files.iter().zip(&writers.0) {
            let (first, later) = (&first.omitted_columns, &later.omitted_columns);
            let differs =
                |index: &&usize| first.binary_search(index).is_ok() != later.binary_search(index).is_ok();
            if let Some(&index) = first.iter().chain(later).find(differs) {
                return Err(
                    OutputError::ColumnPartlyAbsent { name: schema.columns[index].name.clone() }.into()
                );
            }
        }
        let is_compatible = writers.build_original_header(schema, parser) == self.original_header;
        if is_compatible { Ok(()) } else { Err(OutputError::OriginalRowsDiffer.into()) }
    }

    /// Removes the file of `kind`, if it is a workbook.
    pub fn take_sheet_rows(&mut self, kind: RowFileKind) -> Option<SheetRows> {
        let is_sheet = |(layout, _): &mut (FileLayout, _)| {
            layout.file_kind == kind && layout.format == OutputFormat::Xlsx
        };
        match self.files.extract_if(.., is_sheet).next()? {
            (_, OpenRowFile::Table(table)) => Some(SheetRows(table)),
            _ => None,
        }
    }

    pub fn append_block(&mut self, fragments: BlockOutput) -> Result<(), Error> {
        for name in fragments.ignored_keys {
            if self.ignored_columns.len() < MAX_IGNORED_NAMES && !self.ignored_columns.contains(&name) {
                self.ignored_columns.push(name);
            }
        }
        for ((layout, file), fragment) in self.files.iter_mut().zip(fragments.fragments) {
            match file {
                OpenRowFile::Table(table) => table.append_fragment(fragment.table)?,
                #[cfg(feature = "parquet")]
                OpenRowFile::Arrays(writer) => {
                    fragment.arrays.map_or(Ok(()), |arrays| writer.append_fragment(arrays))?
                }
                OpenRowFile::Text { spool, has_rows } => {
                    let text = fragment.text;
                    let skips_first_comma =
                        layout.format == OutputFormat::Json && !*has_rows && !text.is_empty();
                    *has_rows |= !text.is_empty();
                    spool.write(&text[usize::from(skips_first_comma)..])?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<RowFiles, Error> {
        let omits_columns =
            self.files.first().is_some_and(|(layout, _)| !layout.is_original && !layout.keeps_extra_columns);
        let ignored_columns = if omits_columns { self.ignored_columns } else { Vec::new() };
        let mut files = RowFiles { ignored_columns, ..RowFiles::default() };
        for (layout, file) in self.files {
            let bytes = match file {
                OpenRowFile::Table(table) => table.finish(layout.get_bom())?,
                #[cfg(feature = "parquet")]
                OpenRowFile::Arrays(writer) => writer.finish()?,
                OpenRowFile::Text { mut spool, .. } => {
                    spool.write(if layout.format == OutputFormat::Json { b"\n]\n" } else { b"" })?;
                    spool.finish()?
                }
            };
            let slot = if layout.file_kind == RowFileKind::Accepted {
                &mut files.accepted
            } else {
                &mut files.rejected
            };
            let charset = (layout.format == OutputFormat::Csv).then(|| layout.get_output_encoding());
            *slot = Some(RowFile { format: layout.format, charset, bytes });
        }
        Ok(files)
    }
}
