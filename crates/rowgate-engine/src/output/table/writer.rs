//! Spools a table's batches, and passes them to the encoder of its format.

use foldhash::HashMap;
use rowgate_core::error::Error;
use rowgate_core::schema::Schema;

use super::batch::Batch;
use super::batch_builder::TableFragment;
use super::contents::TableContents;
use super::{csv, workbook};
use crate::context::{ExecutionContext, Reservation};
use crate::input::ChunkParser;
use crate::output::error::OutputError;
use crate::output::format::OutputFormat;
use crate::output::layout::FileLayout;
use crate::output::options::RowFileKind;
use crate::spool::{SpoolReader, SpoolWriter};

/// Columns are indexed in order of discovery: data columns, error columns, then extra JSON keys.
pub struct TableWriter {
    context: ExecutionContext,
    format: OutputFormat,
    file_kind: RowFileKind,
    names: Vec<String>,
    /// The number of error columns at the end of `names`.
    error_column_count: usize,
    /// The column index of each extra JSON key.
    keys: HashMap<String, usize>,
    key_bytes: usize,
    key_memory: Reservation,
    #[cfg(feature = "parquet")]
    column_types: std::sync::Arc<[crate::output::typed::OutputType]>,
    spool: SpoolWriter,
    batch_count: usize,
    row_count: usize,
}

impl TableWriter {
    pub fn new(
        context: &ExecutionContext,
        layout: &FileLayout,
        schema: &Schema,
        parser: &ChunkParser,
    ) -> Self {
        let error_columns = layout.list_error_columns();
        let names = layout.list_data_columns(schema, parser).into_iter().chain(error_columns.iter().copied());
        Self {
            format: layout.format,
            file_kind: layout.file_kind,
            names: names.map(str::to_owned).collect(),
            error_column_count: error_columns.len(),
            keys: HashMap::default(),
            key_bytes: 0,
            key_memory: context.create_memory_reservation("the output column names"),
            context: context.clone(),
            #[cfg(feature = "parquet")]
            column_types: layout.column_types.clone(),
            spool: SpoolWriter::new(context),
            batch_count: 0,
            row_count: 0,
        }
    }

    pub fn append_fragment(&mut self, TableFragment { mut batch, keys }: TableFragment) -> Result<(), Error> {
        if batch.row_count == 0 {
            return Ok(());
        }
        if !keys.is_empty() {
            let key_columns =
                keys.into_iter().map(|key| self.get_or_insert_key(key)).collect::<Result<Vec<_>, _>>()?;
            let fixed_column_count = self.names.len();
            batch.remap_columns(|column| {
                column.checked_sub(fixed_column_count).map_or(column, |key| key_columns[key])
            });
        }
        self.batch_count += 1;
        self.row_count += batch.row_count;
        if self.format == OutputFormat::Xlsx {
            workbook::check_size(self.file_kind, self.row_count, self.names.len() + self.keys.len())?;
        }
        batch.write_to(&mut self.spool)
    }

    fn get_or_insert_key(&mut self, key: String) -> Result<usize, Error> {
        if let Some(&column) = self.keys.get(&key) {
            return Ok(column);
        }
        let column = self.names.len() + self.keys.len();
        let max_columns = self.context.limits().max_columns;
        if column - self.error_column_count >= max_columns {
            return Err(OutputError::TooManyKeys { file_kind: self.file_kind, max_columns }.into());
        }
        self.key_bytes += key.len();
        self.key_memory.try_resize(self.key_bytes)?;
        self.keys.insert(key, column);
        Ok(column)
    }

    /// Encodes the file. `bom` is written before the header of a CSV file.
    pub fn finish(self, bom: &[u8]) -> Result<SpoolReader, Error> {
        let (context, format) = (&self.context.clone(), self.format);
        #[cfg(feature = "parquet")]
        let column_types = self.column_types.clone();
        self.encode_contents(|contents| match format {
            OutputFormat::Xlsx => {
                let mut workbook = workbook::WorkbookWriter::new(context)?;
                workbook.add_sheet(None, contents)?;
                workbook.finish()
            }
            OutputFormat::Parquet | OutputFormat::Arrow | OutputFormat::ArrowFile => cfg_select! {
                feature = "parquet" => super::typed::write_table(context, contents, format, &column_types),
                _ => Err(OutputError::FormatNotBuilt { format }.into()),
            },
            OutputFormat::Csv => csv::write_table(context, contents, bom),
            OutputFormat::Json | OutputFormat::Ndjson => unreachable!("JSON output needs no fixed columns"),
        })
    }

    /// Calls `encode` with the final columns and the spooled rows.
    pub fn encode_contents<T>(
        self,
        encode: impl FnOnce(TableContents<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Self { ref context, file_kind, mut names, error_column_count, .. } = self;
        let (fixed_column_count, key_count) = (names.len(), self.keys.len());
        let mut keys: Vec<(String, usize)> = self.keys.into_iter().collect();
        keys.sort_unstable_by_key(|(_, column)| *column);
        // A reject file is recognized by its last columns, so the extra keys go before the error columns.
        names.splice(
            fixed_column_count - error_column_count..fixed_column_count - error_column_count,
            keys.into_iter().map(|(key, _)| key),
        );
        let to_output_column = |column: usize| match column {
            _ if column >= fixed_column_count => column - error_column_count,
            _ if column >= fixed_column_count - error_column_count => column + key_count,
            _ => column,
        };
        let mut reader = self.spool.finish()?;
        let mut batches = (0..self.batch_count).map(|_| {
            context.check_interrupted()?;
            let mut batch = Batch::read_from(&mut reader)?;
            if key_count > 0 {
                batch.remap_columns(to_output_column);
            }
            Ok(batch)
        });
        let contents = TableContents {
            file_kind,
            names: &names,
            first_error_column: names.len() - error_column_count,
            batches: &mut batches,
        };
        encode(contents)
    }
}
