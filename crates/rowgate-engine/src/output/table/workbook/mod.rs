//! Encodes a table as an xlsx workbook, formatted for manual review and correction.

mod excel;
mod long_cells;

use foldhash::HashMap;
use rowgate_core::error::Error;
use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, FormatAlign, IgnoreError, Workbook, Worksheet, XlsxError,
};
use zip::result::ZipError;

use self::excel::CellFormat;
pub use self::excel::{check_size, find_text_limitation, round_trips, truncate_to_cell_limit};
use self::long_cells::LongCellSheet;
use crate::context::{ExecutionContext, Reservation, TempFile, map_temp_file_error};
use crate::output::error::{XlsxLimit, map_encoder_error};
use crate::output::options::RowFileKind;
use crate::output::table::batch::{Entry, ValueKind};
use crate::output::table::contents::TableContents;
use crate::spool::SpoolReader;

/// The approximate XML overhead of a cell.
const CELL_XML_BYTES: usize = 80;
/// The overhead of the longest escape sequence, such as `_x000D_`.
const ESCAPE_BYTES: usize = 6;
/// The loaded batch, plus the library's three copies of a row: its cells, their escaped text and its XML.
const BATCH_COPIES: usize = 4;
const ROWS_PER_CANCELLATION_CHECK: u32 = 256;
/// Column widths, in characters.
const MIN_COLUMN_WIDTH: usize = 8;
const MAX_COLUMN_WIDTH: usize = 40;
const MAX_ERROR_COLUMN_WIDTH: usize = 70;
const FILTER_BUTTON_WIDTH: usize = 3;
/// The colors of Excel's built-in "Bad" style.
const ERROR_FILL_COLOR: u32 = 0xffc7ce;
const ERROR_FONT_COLOR: u32 = 0x9c0006;
const HEADER_FILL_COLOR: u32 = 0xe7e6e6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CellRole {
    Data,
    InvalidData,
    ErrorDescription,
}

struct SheetWriter<'a> {
    sheet: &'a mut Worksheet,
    formats: HashMap<(CellFormat, CellRole), Format>,
    /// The default format of each column. Cells with that format are written without one, because the library
    /// hashes every format that it is passed.
    column_formats: Vec<Option<CellFormat>>,
    widths: Vec<usize>,
    first_error_column: usize,
    last_row: u32,
    /// Only for rejected rows: an accepted row with such a cell causes an error earlier.
    long_cells: Option<LongCellSheet>,
}

fn build_format(cell_format: CellFormat, role: CellRole) -> Format {
    let format = Format::new().set_num_format(cell_format.to_number_format()).set_align(FormatAlign::Top);
    match role {
        CellRole::Data => format,
        CellRole::InvalidData => {
            format.set_background_color(ERROR_FILL_COLOR).set_font_color(ERROR_FONT_COLOR)
        }
        CellRole::ErrorDescription => format.set_font_color(ERROR_FONT_COLOR).set_text_wrap(),
    }
}

/// A workbook to which tables are added as sheets.
pub struct WorkbookWriter {
    context: ExecutionContext,
    workbook: Workbook,
    /// Shared by all sheets of rejected rows.
    long_cells: Option<LongCellSheet>,
    /// The library keeps the XML of each sheet in a temporary file of its own.
    xml_reservation: Reservation,
}

impl WorkbookWriter {
    pub fn new(context: &ExecutionContext) -> Result<Self, Error> {
        let mut workbook = Workbook::new();
        // With a fixed creation time, the same rows always give the same bytes.
        let creation_time = ExcelDateTime::from_ymd(2000, 1, 1).map_err(convert_error)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&creation_time));
        let xml_reservation = context.create_spool_reservation("the workbook");
        Ok(Self { context: context.clone(), workbook, long_cells: None, xml_reservation })
    }

    /// Without a `name`, the sheet is named after the kind of its rows.
    pub fn add_sheet(&mut self, name: Option<&str>, contents: TableContents<'_>) -> Result<(), Error> {
        let TableContents { file_kind, names, first_error_column, batches } = contents;
        check_size(file_kind, 0, names.len())?;
        if let Some(limitation) = names.iter().find_map(|name| find_text_limitation(name)) {
            return Err(XlsxLimit::ColumnName(limitation).into());
        }
        if file_kind == RowFileKind::Rejected && self.long_cells.is_none() {
            let sheet = self.workbook.new_worksheet_with_constant_memory().and_then(LongCellSheet::new);
            self.long_cells = Some(sheet.map_err(convert_error)?);
        }
        if let Some(long_cells) = &mut self.long_cells {
            long_cells.cell_prefix = name.map(|name| format!("{name}!")).unwrap_or_default();
        }
        let sheet = self.workbook.add_worksheet_with_constant_memory().map_err(convert_error)?;
        sheet.set_name(name.unwrap_or(file_kind.name())).map_err(convert_error)?;
        let mut sheet = SheetWriter {
            long_cells: self.long_cells.take(),
            ..SheetWriter::new(sheet, file_kind, names, first_error_column).map_err(convert_error)?
        };
        let mut memory = self.context.create_memory_reservation("the workbook output");
        for batch in batches {
            let batch = batch?;
            let escape_count = batch.count_bytes(|byte| matches!(byte, ..b' ' | b'&' | b'<' | b'>' | b'_'));
            let text_bytes = batch.byte_count() + escape_count * ESCAPE_BYTES;
            memory.try_grow_to(BATCH_COPIES * text_bytes)?;
            self.xml_reservation.try_grow(text_bytes + batch.entry_count() * CELL_XML_BYTES)?;
            batch.try_for_each_row(|entries| {
                if sheet.last_row.is_multiple_of(ROWS_PER_CANCELLATION_CHECK) {
                    self.context.check_interrupted()?;
                }
                sheet.write_row(entries).map_err(convert_error)
            })?;
        }
        self.long_cells = sheet.long_cells.take();
        sheet.finish().map_err(convert_error)
    }

    pub fn finish(mut self) -> Result<SpoolReader, Error> {
        if let Some(sheet) = self.long_cells.and_then(LongCellSheet::into_sheet) {
            self.workbook.push_worksheet(sheet);
        }
        // A zip archive over 4 GiB needs ZIP64, which not every reader supports.
        self.workbook.use_zip_large_file(self.xml_reservation.size() > 1 << 29).set_zip_compression_level(2);
        let mut file = TempFile::new(&self.context);
        self.workbook.save_to_writer(&mut file).map_err(convert_error)?;
        SpoolReader::new(file).map_err(map_temp_file_error)
    }
}

/// `XlsxError::source` skips the I/O error that it wraps.
fn convert_error(error: XlsxError) -> Error {
    match error {
        XlsxError::IoError(error) | XlsxError::ZipError(ZipError::Io(error)) => map_temp_file_error(error),
        XlsxError::RowColumnLimitError => XlsxLimit::LongCellRows.into(),
        error => map_encoder_error(error),
    }
}

impl<'a> SheetWriter<'a> {
    fn new(
        sheet: &'a mut Worksheet,
        file_kind: RowFileKind,
        names: &[String],
        first_error_column: usize,
    ) -> Result<Self, XlsxError> {
        sheet.set_freeze_panes(1, 0)?;
        sheet.set_landscape().set_print_gridlines(true).set_print_fit_to_pages(1, 0).set_repeat_rows(0, 0)?;
        let header =
            build_format(CellFormat::Text, CellRole::Data).set_bold().set_background_color(HEADER_FILL_COLOR);
        let error_header = header.clone().set_font_color(ERROR_FONT_COLOR);
        for (column, name) in names.iter().enumerate() {
            sheet.write_string_with_format(
                0,
                column as u16,
                name,
                if column < first_error_column { &header } else { &error_header },
            )?;
        }
        let widths = names.iter().map(|name| name.chars().count() + FILTER_BUTTON_WIDTH).collect();
        let mut column_formats = vec![None; names.len()];
        if file_kind == RowFileKind::Rejected {
            // With the text format, a value that is typed into an empty cell keeps its leading zeros.
            sheet.set_column_range_format(
                0,
                names.len() as u16 - 1,
                &build_format(CellFormat::Text, CellRole::Data),
            )?;
            column_formats.fill(Some(CellFormat::Text));
        }
        Ok(Self {
            sheet,
            formats: HashMap::default(),
            column_formats,
            widths,
            first_error_column,
            last_row: 0,
            long_cells: None,
        })
    }

    fn write_row(&mut self, entries: &[Entry<'_>]) -> Result<(), XlsxError> {
        self.last_row += 1;
        if entries.is_empty() {
            return self.write_cell(Entry { column: 0, kind: ValueKind::Text, has_error: false, text: "" });
        }
        entries.iter().try_for_each(|&entry| self.write_cell(entry))
    }

    fn write_cell(&mut self, Entry { column, kind, has_error, text }: Entry<'_>) -> Result<(), XlsxError> {
        let (value, cell_format) = match kind {
            ValueKind::Text => None,
            ValueKind::Number => excel::parse_number(text),
            ValueKind::Temporal => excel::parse_temporal(text),
            ValueKind::Bool => Some((0.0, CellFormat::Bool)),
        }
        .unwrap_or((0.0, CellFormat::Text));
        let role = match has_error {
            true => CellRole::InvalidData,
            false if column >= self.first_error_column => CellRole::ErrorDescription,
            false => CellRole::Data,
        };
        let width = &mut self.widths[column];
        if text.len() > *width {
            *width = text.chars().take(MAX_ERROR_COLUMN_WIDTH).count().max(*width);
        }
        let format =
            self.formats.entry((cell_format, role)).or_insert_with(|| build_format(cell_format, role));
        let (row, column) = (self.last_row, column as u16);
        if let Some(long_cells) = self.long_cells.as_mut().filter(|_| find_text_limitation(text).is_some()) {
            let preview = long_cells.add_text(row, column, text)?;
            return self.sheet.write_string_with_format(row, column, preview, format).map(|_| ());
        }
        let column_format = &mut self.column_formats[usize::from(column)];
        if column_format.is_none() && role == CellRole::Data {
            self.sheet.set_column_format(column, format)?;
            *column_format = Some(cell_format);
        }
        let has_column_format = *column_format == Some(cell_format) && role == CellRole::Data;
        match cell_format {
            // The library omits a cell that has empty text and no format.
            CellFormat::Text if has_column_format && !text.is_empty() => {
                self.sheet.write_string(row, column, text)
            }
            CellFormat::Text => self.sheet.write_string_with_format(row, column, text, format),
            CellFormat::Bool => self.sheet.write_boolean_with_format(row, column, text == "true", format),
            _ if has_column_format => self.sheet.write_number(row, column, value),
            _ => self.sheet.write_number_with_format(row, column, value, format),
        }
        .map(|_| ())
    }

    fn finish(self) -> Result<(), XlsxError> {
        let Self { sheet, widths, first_error_column, last_row, .. } = self;
        let last_column = widths.len() as u16 - 1;
        for (column, width) in widths.into_iter().enumerate() {
            let max_width =
                if column < first_error_column { MAX_COLUMN_WIDTH } else { MAX_ERROR_COLUMN_WIDTH };
            // Widths are measured in digits, which are narrower than capital letters, and a formatted date
            // may be longer.
            sheet.set_column_width(
                column as u16,
                width.clamp(MIN_COLUMN_WIDTH, max_width) as f64 * 1.1 + 3.0,
            )?;
        }

        sheet.autofilter(0, 0, last_row, last_column)?;
        sheet.ignore_error_range(0, 0, last_row, last_column, IgnoreError::NumberStoredAsText).map(|_| ())
    }
}
