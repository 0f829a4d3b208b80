//! Serializing the cells of a worksheet, from any workbook format, as encoded rows.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::ReadOptions;

use super::error::{Corruption, WorkbookError};
use super::package::{CellRange, MAX_COLUMNS, MAX_ROWS};
use super::row_encoding::{FILLED_TAG, MERGED_TAG, ROW_TERMINATOR, SEPARATOR, TOTALS_ROW};
use crate::context::{ExecutionContext, Reservation};
use crate::input::buffer::BUFFER_BYTES;
use crate::input::records::MAX_SEARCH_LINES;

/// The approximate size of a `BTreeMap` entry for a merged range.
const MERGE_BYTES: usize = 48;

/// A zero-based row and column.
pub type CellPosition = (u32, u32);

/// What the read options need from the merged ranges of a sheet.
#[derive(Clone, Copy)]
pub struct MergeOptions {
    /// The number of leading rows in which a merged cell may be part of a header.
    header_search_rows: usize,
    fills_merged: bool,
}

impl MergeOptions {
    pub fn new(options: &ReadOptions) -> Self {
        let header_search_rows = match options.header_rows {
            Some(rows @ 2..) => options.skip_lines.unwrap_or(0).saturating_add(MAX_SEARCH_LINES + rows),
            _ => 0,
        };
        Self { header_search_rows, fills_merged: options.fill_merged == Some(true) }
    }
}

/// A merged range whose value `fill_merged` repeats.
struct Fill {
    range: CellRange,
    encoded_cell: Vec<u8>,
}

pub struct SheetEncoder<'s> {
    context: ExecutionContext,
    /// Receives the encoded rows in buffers. It returns `false` to stop the encoder.
    send: &'s mut dyn FnMut(Vec<u8>) -> bool,
    remaining_bytes: u64,
    output: Vec<u8>,
    row: u32,
    /// The column of the last cell written in `row`.
    column: Option<u32>,
    has_totals_cell: bool,
    /// The position of the last cell that the workbook supplied.
    last_position: Option<CellPosition>,
    options: MergeOptions,
    /// The end of each merged range, by its start.
    merges: BTreeMap<CellPosition, CellPosition>,
    /// By the next position to fill.
    fills: BTreeMap<CellPosition, Fill>,
    reservation: Reservation,
}

impl<'s> SheetEncoder<'s> {
    pub fn new(
        context: &ExecutionContext,
        options: MergeOptions,
        send: &'s mut dyn FnMut(Vec<u8>) -> bool,
    ) -> Self {
        Self {
            context: context.clone(),
            send,
            remaining_bytes: context.limits().max_body_bytes,
            output: Vec::new(),
            row: 0,
            column: None,
            has_totals_cell: false,
            last_position: None,
            options,
            merges: BTreeMap::new(),
            fills: BTreeMap::new(),
            reservation: context.create_memory_reservation("the sheet's merged cells"),
        }
    }

    /// Whether [`Self::add_merge`] has an effect. Reading the merged ranges may take a pass over the sheet.
    pub fn needs_merges(&self) -> bool {
        self.options.fills_merged || self.options.header_search_rows > 0
    }

    /// Declares a merged range. It must be called before the range's first cell is pushed.
    pub fn add_merge(&mut self, CellRange { start, end }: CellRange) -> Result<(), Error> {
        if self.options.fills_merged || (start.0 as usize) < self.options.header_search_rows {
            self.reservation.try_grow(MERGE_BYTES)?;
            let end = (end.0.min(MAX_ROWS - 1).max(start.0), end.1.min(MAX_COLUMNS - 1).max(start.1));
            self.merges.insert(start, end);
        }
        Ok(())
    }

    /// Returns the error for a cell after the last pushed one that can't be read.
    pub fn create_cell_error(&self) -> Error {
        Corruption::Cell { row: self.last_position.unwrap_or_default().0 + 1 }.into_error(&self.context)
    }

    /// Appends the cell that `encode_value` writes. Positions must increase between calls.
    #[inline]
    pub fn push_cell(
        &mut self,
        position: CellPosition,
        encode_value: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Error> {
        self.advance_to_cell(position)?;
        // A spreadsheet does not display the value of a covered cell.
        if self.is_written(position) {
            return Ok(());
        }
        self.start_cell(position);
        let cell_start = self.output.len();
        encode_value(&mut self.output);
        if let Some(end) = self.merges.remove(&position) {
            self.start_merge(CellRange::new(position, end), cell_start)?;
        }
        self.flush_if_full()
    }

    /// Omits a cell of a table's totals row.
    pub fn skip_totals_cell(&mut self, position: CellPosition) -> Result<(), Error> {
        self.advance_to_cell(position)?;
        self.advance_to_row(position.0);
        self.has_totals_cell = true;
        Ok(())
    }

    /// Sends the remaining rows. Fails if the sheet called `sheet_name` had no cell.
    pub fn finish(mut self, sheet_name: &str) -> Result<(), Error> {
        if self.last_position.is_none() {
            return Err(WorkbookError::EmptySheet { name: quote_value(sheet_name) }.into());
        }
        self.write_fills_through((MAX_ROWS, 0))?;
        self.advance_to_row(self.row + 1);
        self.flush()
    }

    #[inline]
    fn advance_to_cell(&mut self, position: CellPosition) -> Result<(), Error> {
        if Some(position) <= self.last_position || position.0 >= MAX_ROWS || position.1 >= MAX_COLUMNS {
            return Err(self.create_cell_error());
        }
        self.last_position = Some(position);
        if self.fills.is_empty() { Ok(()) } else { self.write_fills_through(position) }
    }

    #[inline]
    fn is_written(&self, position: CellPosition) -> bool {
        self.column.is_some_and(|column| (self.row, column) >= position)
    }

    /// Handles a merged `range` whose value is the end of the output, from `cell_start`.
    fn start_merge(&mut self, range: CellRange, cell_start: usize) -> Result<(), Error> {
        if self.options.fills_merged {
            let encoded_cell = self.output[cell_start..].to_vec();
            self.reservation.try_grow(encoded_cell.len())?;
            self.schedule_fill(range.start, Fill { range, encoded_cell });
        }
        if (range.start.0 as usize) < self.options.header_search_rows {
            self.output.extend(repeat_n(MERGED_TAG as u8, (range.end.1 - range.start.1) as usize));
        }
        Ok(())
    }

    /// Stores `fill` under the position of its range that follows `(row, column)`, if there is one.
    fn schedule_fill(&mut self, (row, column): CellPosition, fill: Fill) {
        let next = if column < fill.range.end.1 { (row, column + 1) } else { (row + 1, fill.range.start.1) };
        if next.0 <= fill.range.end.0 {
            self.fills.insert(next, fill);
        } else {
            self.reservation.shrink(MERGE_BYTES + fill.encoded_cell.len());
        }
    }

    fn write_fills_through(&mut self, last_position: CellPosition) -> Result<(), Error> {
        while let Some(entry) = self.fills.first_entry().filter(|entry| *entry.key() <= last_position) {
            let (position, fill) = entry.remove_entry();
            self.start_cell(position);
            self.output.push(FILLED_TAG as u8);
            self.output.extend_from_slice(&fill.encoded_cell);
            self.schedule_fill(position, fill);
            self.flush_if_full()?;
        }
        Ok(())
    }

    /// A totals row that has a cell outside its table remains a row, without the table's cells.
    #[inline]
    fn advance_to_row(&mut self, row: u32) {
        if row > self.row {
            if self.has_totals_cell && self.column.is_none() {
                self.output.extend_from_slice(TOTALS_ROW.as_bytes());
            }
            self.output.extend(repeat_n(ROW_TERMINATOR, (row - self.row) as usize));
            (self.row, self.column, self.has_totals_cell) = (row, None, false);
        }
    }

    #[inline]
    fn start_cell(&mut self, (row, column): CellPosition) {
        self.advance_to_row(row);
        let separator_count = column - self.column.replace(column).unwrap_or(0);
        self.output.extend(repeat_n(SEPARATOR as u8, separator_count as usize));
    }

    #[inline]
    fn flush_if_full(&mut self) -> Result<(), Error> {
        if self.output.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.context.check_interrupted()?;
        // Many cells may share one long string, so the encoded rows can be larger than the file.
        let max_bytes = self.context.limits().max_body_bytes;
        self.remaining_bytes = self
            .remaining_bytes
            .checked_sub(self.output.len() as u64)
            .ok_or(WorkbookError::TooLarge { max_bytes })?;
        // The buffer size is limited because no memory is reserved for the queue between the threads.
        let is_sent = self.output.chunks(2 * BUFFER_BYTES).all(|bytes| (self.send)(bytes.to_vec()));
        self.output.clear();
        if is_sent { Ok(()) } else { Err(WorkbookError::ReceiverDropped.into()) }
    }
}
