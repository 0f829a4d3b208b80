//! The [`InputFormat`] implementation for workbooks.

use std::borrow::Cow;
use std::sync::Arc;
use std::thread::JoinHandle;

use rowgate_core::error::{Error, ErrorCode, Limit};
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::Schema;

use super::file::{WorkbookFile, has_compound_file_signature};
use super::parser::WorksheetParser;
use super::row_encoding::{ROW_TERMINATOR, SEPARATOR, TOTALS_ROW, decode_texts};
use super::rows::{read_leading_rows, select_sheet, stream_rows};
use super::syntax::WorksheetSyntax;
use crate::input::archive::has_zip_signature;
use crate::input::buffer::InputBuffer;
use crate::input::error::format_name_list;
use crate::input::generated_names::generate_column_name;
use crate::input::header::Header;
use crate::input::interface::{
    BoxedInput, ColumnSource, FormatInput, FormatProperties, InputColumns, InputFormat, MappedFormat,
    ReopenRecords,
};
use crate::input::records::{
    FooterSplitter, HeaderRecords, RecordSamples, RecordSyntax, RecordTable, TableOpener, add_header_hint,
    skip_to_samples,
};
use crate::input::state::InputState;
use crate::input::stream_reader::StreamReader;

/// All workbook formats share one implementation, which sets the format in the metadata when it opens a file.
pub enum WorkbookFormat {
    /// xlsx, xlsb or ods.
    Zip,
    /// xls.
    CompoundFile,
}

impl InputFormat for WorkbookFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties {
            description: "a workbook",
            column_source: ColumnSource::HeaderRow,
            has_typed_cells: true,
            is_binary: true,
        }
    }

    fn matches_signature(&self, prefix: &[u8]) -> bool {
        match self {
            Self::Zip => has_zip_signature(prefix),
            Self::CompoundFile => has_compound_file_signature(prefix),
        }
    }

    fn open<'a>(&self, buffer: InputBuffer<'a>, state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        let file = WorkbookFile::from_buffer(&state.context, buffer)?;
        let workbook = file.open_workbook()?;
        let sheets = workbook.list_sheets();
        let (sheet, notice) = select_sheet(&sheets, state.options.sheet.as_deref())?;
        (state.metadata.format, state.metadata.sheet) = (file.format, Some(sheet.name.clone()));
        let (rows, thread) = stream_rows(workbook, sheet.clone(), state)?;
        let other_sheets = notice.map(|notice| {
            state.metadata.add_notice(notice.clone());
            OtherSheets { file, thread, notice }
        });
        Ok(Box::new(WorksheetInput { rows, other_sheets }))
    }

    fn render_record<'r>(&self, record: &'r [u8]) -> Cow<'r, [u8]> {
        WorksheetSyntax::render_record(record)
    }
}

struct WorksheetInput<'a> {
    /// The encoded rows of the selected worksheet.
    rows: InputBuffer<'a>,
    /// `None` if `sheet` is set, or the workbook has one sheet.
    other_sheets: Option<OtherSheets>,
}

/// The means to read another sheet, if the first visible one lacks the expected header.
struct OtherSheets {
    file: WorkbookFile,
    /// Encodes the first visible sheet.
    thread: JoinHandle<()>,
    /// Lists the sheets.
    notice: Message,
}

impl OtherSheets {
    /// Opens the only other visible sheet whose header matches `schema` in more columns than the first
    /// one's, or else returns `first_error` with a hint.
    fn open_matching_sheet(
        self,
        first_error: Error,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<InputBuffer<'static>, Error> {
        // The thread releases the memory of its workbook when it ends.
        self.thread.join().ok();
        let mut workbook = self.file.open_workbook()?;
        workbook.verify_sheets()?;
        let (mut matching_sheets, sheets) = (Vec::new(), workbook.list_sheets());
        // The first sheet with a renamed column must not give way to a sheet that shares only a key with it.
        let mut first_match_count = 0;
        for (index, sheet) in sheets.iter().filter(|sheet| sheet.is_visible).enumerate() {
            let mut rows = read_leading_rows(&mut *workbook, sheet, state)?;
            if index == 0 {
                first_match_count =
                    count_matching_columns(&mut rows, schema, &mut state.clone()).unwrap_or(0);
                continue;
            }
            match open_table(&mut rows, schema, &mut state.clone()) {
                Ok(table) if table.column_positions.iter().flatten().count() <= first_match_count => {}
                Ok(_) => matching_sheets.push(sheet),
                Err(error) if is_sheet_mismatch(&error) => {}
                Err(error) => return Err(error),
            }
        }
        let names: Vec<_> = matching_sheets.iter().map(|sheet| quote_value(&sheet.name)).collect();
        match matching_sheets[..] {
            [] => Err(add_header_hint(first_error, Some(self.notice))),
            [sheet] => {
                let first_name =
                    quote_value(&state.metadata.sheet.replace(sheet.name.clone()).unwrap_or_default());
                state.metadata.notices.retain(|notice| *notice != self.notice);
                state.metadata.add_notice(message!(
                    "the sheet ",
                    quote_value(&sheet.name),
                    " was read, because its header matches the schema and that of {first_name} does not"
                ));
                Ok(stream_rows(workbook, sheet.clone(), state)?.0)
            }
            _ => Err(first_error.with_hint(message!(
                "the sheets ",
                format_name_list(&names),
                " match the schema; select one with ",
                Parameter::Sheet
            ))),
        }
    }
}

/// Returns the number of schema columns that the best header of a sheet names.
fn count_matching_columns(
    rows: &mut InputBuffer<'_>,
    schema: &Schema,
    state: &mut InputState,
) -> Result<usize, Error> {
    let syntax = create_syntax(state);
    Ok(TableOpener::new(rows, schema, state)?.find_best_header(&[syntax])?.matched_columns)
}

/// Whether `error` means that a sheet is empty or has another table.
fn is_sheet_mismatch(error: &Error) -> bool {
    matches!(error.get_code(), ErrorCode::HeaderMismatch | ErrorCode::EmptyBody)
        || error.get_limit() == Some(Limit::MaxColumns)
}

fn create_syntax(state: &InputState) -> WorksheetSyntax {
    let (comment, max_row_bytes) = (state.options.comment.clone(), state.limits().max_row_bytes);
    WorksheetSyntax { comment, max_row_bytes, margin: 0 }
}

fn open_table(
    rows: &mut InputBuffer<'_>,
    schema: &Schema,
    state: &mut InputState,
) -> Result<RecordTable<WorksheetSyntax>, Error> {
    let mut syntax = create_syntax(state);
    let mut opener = TableOpener::new(rows, schema, state)?;
    if opener.is_reject_file {
        // A cell that starts with the comment prefix was quoted in the original CSV, and a worksheet has no quotes.
        syntax.comment = None;
    }
    // Inference identifies columns by their position in the sheet.
    if opener.state.options.header != Some(false) && !opener.state.is_inferring {
        let header = opener.find_best_header(std::slice::from_ref(&syntax))?;
        let margin = measure_margin(&opener.peek_prefix()?.bytes[header.record.range.start..]);
        // A name such as `column_4` counts from column A.
        let mut generated_names =
            (0..header.record.cells.len() + schema.columns.len()).map(generate_column_name);
        if margin > 0
            && header.matched_columns > 0
            && generated_names.all(|name| schema.names.find_column(&name).is_none())
        {
            syntax.margin = margin;
        }
    }
    let mut table = opener.open_table(vec![syntax], |_| Ok(()))?;
    table.layout.footer.has_margin = table.syntax.margin > 0;
    Ok(table)
}

/// Returns the number of leading columns that are empty in all of `encoded_rows`.
fn measure_margin(encoded_rows: &[u8]) -> usize {
    let rows = encoded_rows.split(|&byte| byte == ROW_TERMINATOR).filter(|&row| row != TOTALS_ROW.as_bytes());
    rows.filter_map(|row| row.iter().position(|&byte| byte != SEPARATOR as u8)).min().unwrap_or(0)
}

/// Returns the rows that a table pasted below `first_row_line` would repeat.
fn decode_header_records(
    table: &RecordTable<WorksheetSyntax>,
    schema: &Schema,
    first_row_line: u64,
) -> HeaderRecords {
    let Header { width, string_positions, .. } = &*table.header;
    // A value of a single `string` column may equal the column's name, and a worksheet has no quotes to mark it.
    if table.header_bytes.is_empty() || (*width == 1 && !string_positions.is_empty()) {
        return HeaderRecords::default();
    }
    let bytes = table.join_repeatable_records();
    let text = String::from_utf8_lossy(&bytes);
    let rows = text.split_terminator(char::from(ROW_TERMINATOR));
    let mut records = HeaderRecords::new(
        rows.map(|row| {
            decode_texts(row).skip(table.syntax.margin).take(*width).map(Cow::into_owned).collect()
        }),
        *width,
    );
    records.add_aliases(schema);
    records.first_row_line = first_row_line;
    records
}

impl<'a> FormatInput<'a> for WorksheetInput<'a> {
    fn sample_records(
        &mut self,
        state: &mut InputState,
    ) -> Result<Option<(RecordSamples, ReopenRecords)>, Error> {
        skip_to_samples(&mut self.rows, state)?;
        let samples =
            RecordSamples::new(&mut self.rows, state.limits().max_columns, |_| vec![create_syntax(state)])?;
        Ok(Some((samples, |rows| Box::new(WorksheetInput { rows, other_sheets: None }))))
    }

    fn map_columns(
        self: Box<Self>,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<MappedFormat<'a>, Error> {
        let Self { mut rows, other_sheets } = *self;
        let initial_metadata = state.metadata.clone();
        let table = match (open_table(&mut rows, schema, state), other_sheets) {
            (Err(error), Some(other_sheets)) if is_sheet_mismatch(&error) => {
                drop(rows);
                state.metadata = initial_metadata;
                rows = other_sheets.open_matching_sheet(error, schema, state)?;
                open_table(&mut rows, schema, state)?
            }
            (result, _) => result?,
        };
        let header_records = decode_header_records(&table, schema, rows.line());
        let RecordTable { syntax, header, column_positions, layout, preamble, .. } = table;
        let (width, limits) = (header.width, state.limits());
        let splitter = FooterSplitter::new(syntax.clone(), &layout, width, limits);
        Ok(MappedFormat {
            reader: Box::new(StreamReader::new(rows, splitter, width.max(schema.columns.len()), limits)),
            columns: InputColumns::Header(Arc::clone(&header)),
            parser: Box::new(WorksheetParser::new(
                syntax,
                header,
                header_records,
                layout,
                schema,
                &column_positions,
            )),
            column_positions,
            preamble,
        })
    }
}
