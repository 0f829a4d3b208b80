//! Selecting a worksheet, and streaming its encoded rows from a dedicated thread.

use std::io::Cursor;
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};

use rowgate_core::error::{Error, ErrorCode};
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};

use super::encoder::{MergeOptions, SheetEncoder};
use super::error::{Corruption, WorkbookError, map_spawn_error};
use super::reader::{SheetEntry, WorkbookReader, catch_library_panic};
use super::row_encoding::ROW_TERMINATOR;
use crate::context::ExecutionContext;
use crate::input::buffer::InputBuffer;
use crate::input::generated_stream::GeneratedStream;
use crate::input::records::{MAX_SEARCH_BYTES, MAX_SEARCH_LINES};
use crate::input::reject_file;
use crate::input::state::InputState;

const MAX_LISTED_SHEETS: usize = 20;
const MAX_QUEUED_BUFFERS: usize = 16;

/// Returns the `requested` or else the first visible worksheet, with a notice that lists any others.
pub fn select_sheet<'s>(
    sheets: &'s [SheetEntry],
    requested: Option<&str>,
) -> Result<(&'s SheetEntry, Option<Message>), WorkbookError> {
    let sheet_names: Vec<_> =
        sheets.iter().take(MAX_LISTED_SHEETS).map(|sheet| quote_value(&sheet.name)).collect();
    if let Some(requested) = requested {
        // Excel does not allow two names that differ only in case.
        let sheet = sheets.iter().find(|sheet| sheet.name.to_lowercase() == requested.to_lowercase());
        // A reject workbook is reimported under the options of the original workbook.
        let sheet =
            sheet.or_else(|| sheets.first().filter(|sheet| sheet.name == reject_file::WORKSHEET_NAME));
        let sheet = sheet
            .ok_or_else(|| WorkbookError::SheetNotFound { name: quote_value(requested), sheet_names })?;
        return Ok((sheet, None));
    }
    let sheet = sheets.iter().find(|sheet| sheet.is_visible).ok_or(WorkbookError::NoVisibleSheet)?;
    let notice = (sheet_names.len() > 1).then(|| {
        message!(
            "only the sheet ",
            quote_value(&sheet.name),
            " was read; ",
            Parameter::Sheet,
            " selects one of ",
            sheet_names.join(", ")
        )
    });
    Ok((sheet, notice))
}

fn encode_rows(
    context: &ExecutionContext,
    workbook: &mut dyn WorkbookReader,
    sheet: &SheetEntry,
    options: MergeOptions,
    mut send: impl FnMut(Vec<u8>) -> bool,
) -> Result<(), Error> {
    catch_library_panic(context, Corruption::Worksheet, || {
        let mut encoder = SheetEncoder::new(context, options, &mut send);
        workbook.encode_sheet(sheet, &mut encoder)?;
        encoder.finish(&sheet.name)
    })
}

/// Returns the encoded rows of `sheet`, and the thread that encodes them. It ends soon after the rows are dropped.
pub fn stream_rows(
    mut workbook: Box<dyn WorkbookReader>,
    sheet: SheetEntry,
    state: &InputState,
) -> Result<(InputBuffer<'static>, JoinHandle<()>), Error> {
    let (context, options) = (state.context.clone(), MergeOptions::new(&state.options));
    let (sender, receiver) = sync_channel(MAX_QUEUED_BUFFERS);
    let receiver_context = context.clone();
    let rows = GeneratedStream::new(move || {
        // A panic in the sending thread must not look like the end of the worksheet.
        receiver.recv().unwrap_or_else(|_| Err(Corruption::Worksheet.into_error(&receiver_context)))
    });
    let send_rows = move || {
        let send = |bytes| sender.send(Ok(Some(bytes))).is_ok();
        let result = context.run_measured(|| encode_rows(&context, &mut *workbook, &sheet, options, send));
        drop(workbook);
        sender.send(result.map(|()| None)).ok();
    };
    let thread = thread::Builder::new().spawn(send_rows).map_err(map_spawn_error)?;
    Ok((InputBuffer::new(&state.context, Box::new(rows)), thread))
}

/// Returns as many encoded rows of `sheet` as the header search reads. An empty sheet has none.
pub fn read_leading_rows(
    workbook: &mut dyn WorkbookReader,
    sheet: &SheetEntry,
    state: &InputState,
) -> Result<InputBuffer<'static>, Error> {
    let max_rows = state.options.skip_lines.unwrap_or(0).saturating_add(2 * MAX_SEARCH_LINES);
    let (mut rows, mut row_count, mut is_stopped) = (Vec::new(), 0, false);
    let append_rows = |bytes: Vec<u8>| {
        row_count += memchr::memchr_iter(ROW_TERMINATOR, &bytes).count();
        rows.extend(bytes);
        is_stopped = row_count > max_rows || rows.len() > MAX_SEARCH_BYTES;
        !is_stopped
    };
    match encode_rows(&state.context, workbook, sheet, MergeOptions::new(&state.options), append_rows) {
        Err(error) if !is_stopped && error.get_code() != ErrorCode::EmptyBody => Err(error),
        _ => Ok(InputBuffer::new(&state.context, Box::new(Cursor::new(rows)))),
    }
}
