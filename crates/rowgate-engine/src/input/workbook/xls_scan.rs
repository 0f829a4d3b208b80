//! A pass over the records of an xls workbook, before calamine loads it.
//!
//! calamine stores each sheet as a dense range, and clones a shared string for each cell, so a small file can need
//! gigabytes. This pass reserves that memory first. It also finds the number formats, which calamine does not expose.

use foldhash::HashMap;
use rowgate_core::error::Error;

use super::binary_fields::{decode_utf16, read_u16, read_u32};
use super::encoder::CellPosition;
use super::error::{Corruption, WorkbookError};
use super::number_format::NumberFormat;
use super::package::CellRange;
use super::values::StyleFormats;
use crate::context::{ExecutionContext, Reservation};

/// The record types of [MS-XLS] 2.3.
const FORMULA: u16 = 0x0006;
const END_OF_SUBSTREAM: u16 = 0x000a;
const DEFINED_NAME: u16 = 0x0018;
const FILE_PASSWORD: u16 = 0x002f;
const CONTINUATION: u16 = 0x003c;
const SHEET_ENTRY: u16 = 0x0085;
const NUMBER_RUN: u16 = 0x00bd;
const RICH_TEXT: u16 = 0x00d6;
const STYLE: u16 = 0x00e0;
const SHARED_STRINGS: u16 = 0x00fc;
const SHARED_STRING_CELL: u16 = 0x00fd;
const NUMBER: u16 = 0x0203;
const TEXT: u16 = 0x0204;
const BOOLEAN_OR_ERROR: u16 = 0x0205;
const FORMULA_TEXT: u16 = 0x0207;
const ARRAY_FORMULA: u16 = 0x0221;
const SHORT_NUMBER: u16 = 0x027e;
const NUMBER_FORMAT: u16 = 0x041e;
const SHARED_FORMULA: u16 = 0x04bc;
const START_OF_SUBSTREAM: u16 = 0x0809;
const BIFF5_VERSION: u16 = 0x0500;

/// The memory for a cell or a shared string in a growing list.
const ITEM_BYTES: usize = 80;
/// The memory for each position of a dense range: its value, the copy that is read, and its formula.
const POSITION_BYTES: usize = 88;
/// A character takes up to three bytes, and a sheet is copied when it is read.
const TEXT_GROWTH: usize = 4;
/// The approximate growth of a formula's tokens when calamine converts them to text.
const FORMULA_GROWTH: usize = 16;

pub struct WorkbookScan {
    formats: StyleFormats,
    /// The style index of each cell that has one of `formats`, by sheet index and position.
    cell_styles: HashMap<(usize, CellPosition), u16>,
    /// The number of characters of each shared string.
    string_lengths: Vec<u16>,
    /// The bytes of the stream that no sheet has read. Sheets must not overlap.
    unread_bytes: usize,
    reservation: Reservation,
}

/// Iterates over the type and the data of each complete record.
fn iter_records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let (kind, length) = (read_u16(stream, 0)?, read_u16(stream, 2)?);
        let data;
        (data, stream) = stream[4..].split_at_checked(length.into())?;
        Some((kind, data))
    })
}

impl WorkbookScan {
    pub fn new(context: &ExecutionContext, stream: &[u8]) -> Result<Self, Error> {
        let mut scan = Self {
            formats: StyleFormats::new(context),
            cell_styles: HashMap::default(),
            string_lengths: Vec::new(),
            unread_bytes: stream.len(),
            reservation: context.create_memory_reservation("the cell ranges and strings of the xls workbook"),
        };
        for (sheet_index, offset) in scan.scan_globals(stream)?.into_iter().enumerate() {
            context.check_interrupted()?;
            scan.scan_sheet(sheet_index, stream.get(offset..).unwrap_or_default())?;
        }
        Ok(scan)
    }

    pub fn get_format(&self, sheet_index: usize, position: CellPosition) -> Option<&NumberFormat> {
        self.formats.get_format((*self.cell_styles.get(&(sheet_index, position))?).into())
    }

    /// Reads the records before the first sheet, and returns the offset of each sheet.
    fn scan_globals(&mut self, stream: &[u8]) -> Result<Vec<usize>, Error> {
        let is_biff5 = read_u16(stream, 4) == Some(BIFF5_VERSION);
        let (mut sheet_offsets, mut codes, mut style_count) = (Vec::new(), HashMap::default(), 0);
        let mut records = iter_records(stream);
        while let Some((kind, data)) = records.next().filter(|&(kind, _)| kind != END_OF_SUBSTREAM) {
            match kind {
                FILE_PASSWORD => return Err(WorkbookError::Encrypted.into()),
                SHEET_ENTRY => sheet_offsets.extend(read_u32(data, 0).map(|offset| offset as usize)),
                NUMBER_FORMAT => codes.extend(read_u16(data, 0).zip(parse_format_code(data, is_biff5))),
                STYLE => {
                    if let Some(code) = read_u16(data, 2).and_then(|id| codes.get(&id)) {
                        self.formats.insert_code(style_count, code)?;
                    }
                    style_count += 1;
                }
                SHARED_STRINGS => {
                    let continuations =
                        records.clone().map_while(|(kind, data)| (kind == CONTINUATION).then_some(data));
                    let mut strings =
                        SharedStrings { data: data.get(8..).unwrap_or_default(), continuations };
                    self.string_lengths.clear();
                    while let Some(length) = strings.skip_string() {
                        self.reservation.try_grow(ITEM_BYTES + TEXT_GROWTH * usize::from(length))?;
                        self.string_lengths.push(length);
                    }
                }
                _ => {}
            }
            if matches!(kind, SHEET_ENTRY | NUMBER_FORMAT | DEFINED_NAME) {
                self.reservation.try_grow(ITEM_BYTES + FORMULA_GROWTH * data.len())?;
            }
        }
        Ok(sheet_offsets)
    }

    fn scan_sheet(&mut self, sheet_index: usize, stream: &[u8]) -> Result<(), Error> {
        let (mut bounds, mut depth) = (None::<CellRange>, 0);
        let (mut formula_count, mut max_shared_formula_bytes) = (0_usize, 0);
        for (kind, data) in iter_records(stream) {
            let create_error = || Corruption::Record.into_error(self.reservation.context());
            self.unread_bytes = self.unread_bytes.checked_sub(4 + data.len()).ok_or_else(create_error)?;
            let read_field = |offset| read_u16(data, offset).unwrap_or(0);
            let (cell_count, text_bytes) = match kind {
                START_OF_SUBSTREAM | END_OF_SUBSTREAM => {
                    depth += if kind == START_OF_SUBSTREAM { 1 } else { -1 };
                    if depth <= 0 {
                        break;
                    }
                    continue;
                }
                // The records of an embedded chart.
                _ if depth > 1 => continue,
                NUMBER | SHORT_NUMBER | BOOLEAN_OR_ERROR => (1, 0),
                NUMBER_RUN => (data.len().saturating_sub(6) / 6, 0),
                TEXT | RICH_TEXT => (1, TEXT_GROWTH * data.len()),
                FORMULA_TEXT => (0, ITEM_BYTES + TEXT_GROWTH * data.len()),
                SHARED_STRING_CELL => {
                    let length = read_u32(data, 6).and_then(|index| self.string_lengths.get(index as usize));
                    (1, TEXT_GROWTH * usize::from(*length.ok_or_else(create_error)?))
                }
                FORMULA => {
                    formula_count += 1;
                    (1, ITEM_BYTES + FORMULA_GROWTH * data.len().saturating_sub(20))
                }
                SHARED_FORMULA | ARRAY_FORMULA => {
                    max_shared_formula_bytes = max_shared_formula_bytes.max(data.len());
                    (0, ITEM_BYTES + data.len())
                }
                _ => continue,
            };
            self.reservation.try_grow(cell_count * ITEM_BYTES + text_bytes)?;
            for index in 0..cell_count {
                let (row, column) = (u32::from(read_field(0)), u32::from(read_field(2)) + index as u32);
                let CellRange { start, end } =
                    bounds.get_or_insert(CellRange::new((row, column), (row, column)));
                (*start, *end) =
                    ((start.0.min(row), start.1.min(column)), (end.0.max(row), end.1.max(column)));
                let style_index = read_field(4 + 6 * index);
                if self.formats.get_format(style_index.into()).is_some() {
                    self.cell_styles.insert((sheet_index, (row, column)), style_index);
                }
            }
        }
        let position_count = bounds.map_or(0, |CellRange { start, end }| {
            ((end.0 - start.0 + 1) as usize).saturating_mul((end.1 - start.1 + 1) as usize)
        });
        self.reservation.try_grow(position_count.saturating_mul(POSITION_BYTES))?;
        // Each cell of a shared formula gets its own text.
        self.reservation.try_grow(formula_count.saturating_mul(TEXT_GROWTH * max_shared_formula_bytes))
    }
}

fn parse_format_code(data: &[u8], is_biff5: bool) -> Option<String> {
    let (is_utf16, bytes) =
        if is_biff5 { (false, data.get(3..)?) } else { (data.get(4)? & 1 == 1, &data[5..]) };
    Some(if is_utf16 { decode_utf16(bytes) } else { bytes.iter().copied().map(char::from).collect() })
}

/// The unread part of the shared string table, which spans several records.
struct SharedStrings<'a, I> {
    data: &'a [u8],
    continuations: I,
}

impl<'a, I: Iterator<Item = &'a [u8]>> SharedStrings<'a, I> {
    /// Skips one string, and returns its number of characters.
    fn skip_string(&mut self) -> Option<u16> {
        while self.data.is_empty() {
            self.data = self.continuations.next()?;
        }
        let (length, mut flags) = (read_u16(self.data, 0)?, *self.data.get(2)?);
        let (mut header_bytes, mut suffix_bytes) = (3, 0_usize);
        // The string is followed by its formatting runs, and then by its phonetic text.
        if flags & 8 != 0 {
            suffix_bytes = 4 * usize::from(read_u16(self.data, header_bytes)?);
            header_bytes += 2;
        }
        if flags & 4 != 0 {
            suffix_bytes = suffix_bytes.saturating_add(read_u32(self.data, header_bytes)? as usize);
            header_bytes += 4;
        }
        self.data = &self.data[header_bytes..];
        let mut remaining_chars = usize::from(length);
        loop {
            let char_bytes = 1 + usize::from(flags & 1);
            let char_count = remaining_chars.min(self.data.len() / char_bytes);
            self.data = &self.data[char_count * char_bytes..];
            remaining_chars -= char_count;
            if remaining_chars == 0 {
                break;
            }
            // Each continuation of the characters declares their size again.
            (flags, self.data) =
                self.continuations.next()?.split_first().map(|(&flags, data)| (flags, data))?;
        }
        while suffix_bytes > self.data.len() {
            suffix_bytes -= self.data.len();
            self.data = self.continuations.next()?;
        }
        self.data = &self.data[suffix_bytes..];
        Some(length)
    }
}
