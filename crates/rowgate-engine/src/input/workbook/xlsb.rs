//! Reading the cells of an xlsb workbook.
//!
//! calamine streams the values. It limits no size and exposes no number format, so the records are also read here.

use std::io::{self, BufRead, BufReader, Read};

use calamine::{Reader, Xlsb};
use foldhash::HashMap;
use rowgate_core::error::Error;

use super::archive::{Archive, PartKind};
use super::archive_file::ArchiveFile;
use super::binary_fields::{decode_utf16, read_u16, read_u32};
use super::encoder::SheetEncoder;
use super::error::{Corruption, WorkbookError};
use super::package::{CellRange, MAX_ROWS, find_relationship_target};
use super::reader::{SheetEntry, WorkbookReader, convert_sheets};
use super::values::{self, StyleFormats};
use super::xml::{Parts, TEXT_COPIES};
use crate::context::{ExecutionContext, Reservation};

const WORKBOOK_PATH: &str = "xl/workbook.bin";
const STYLES_PATH: &str = "xl/styles.bin";
/// The record types of [MS-XLSB] 2.3.
const ROW_HEADER: u16 = 0x00;
const NUMBER_FORMAT: u16 = 0x2c;
const STYLE: u16 = 0x2f;
const BEGIN_SHEET_DATA: u16 = 0x91;
const SHEET_ENTRY: u16 = 0x9c;
const MERGED_RANGE: u16 = 0xb0;
const BEGIN_CELL_STYLES: u16 = 0x269;
/// Excel limits a sheet's name to 31 characters. calamine clones the name for each reference to the sheet.
const MAX_SHEET_ENTRY_BYTES: usize = 1024;
/// The approximate memory for each record that calamine keeps, besides its text.
const RECORD_BYTES: usize = 64;
/// The approximate growth of the workbook part, whose formulas calamine converts to text.
const WORKBOOK_PART_GROWTH: usize = 64;

pub struct XlsbReader {
    workbook: Xlsb<BufReader<ArchiveFile>>,
    parts: Parts,
    /// The name and the relationship id of each sheet.
    sheet_ids: Vec<(String, String)>,
    formats: StyleFormats,
    _archive: Archive,
    _reservation: Reservation,
}

impl XlsbReader {
    pub fn open(mut archive: Archive) -> Result<Self, Error> {
        archive.verify_parts(PartKind::Worksheet)?;
        let mut parts = archive.parts.clone();
        let context = &parts.context.clone();
        let create_error = || Corruption::WorkbookMetadata.into_error(context);
        let mut reservation = context.create_memory_reservation("the workbook's shared strings and styles");
        let mut sheet_ids = Vec::new();
        let is_loaded = |path: &&String| {
            [WORKBOOK_PATH, STYLES_PATH, "xl/sharedstrings.bin"].contains(&path.as_str())
                || (path.starts_with("xl/externallinks/") && path.ends_with(".bin"))
        };
        for path in archive.paths.iter().filter(is_loaded) {
            let mut records = RecordReader::open(&mut parts, path)?;
            let is_workbook_part = path == WORKBOOK_PATH;
            while let Some((kind, data)) = records.read_record()? {
                let growth = if is_workbook_part { WORKBOOK_PART_GROWTH } else { 2 };
                reservation.try_grow(RECORD_BYTES + growth * data.len())?;
                if is_workbook_part && kind == SHEET_ENTRY {
                    if data.len() > MAX_SHEET_ENTRY_BYTES {
                        return Err(create_error());
                    }
                    sheet_ids.extend(parse_sheet_entry(data));
                }
            }
        }
        let mut formats = StyleFormats::new(context);
        if archive.paths.iter().any(|path| path == STYLES_PATH) {
            read_formats(&mut parts, &mut formats)?;
        }
        let workbook = Xlsb::new(BufReader::new(archive.file.clone())).map_err(|_| create_error())?;
        Ok(Self { workbook, parts, sheet_ids, formats, _archive: archive, _reservation: reservation })
    }

    /// Checks the records of the sheet at `path`, and returns a reservation for the largest.
    fn scan_sheet(&mut self, path: &str, encoder: &mut SheetEncoder<'_>) -> Result<Reservation, Error> {
        let mut records = RecordReader::open(&mut self.parts, path)?;
        while let Some((kind, data)) = records.read_record()? {
            let read_field = |index: usize| read_u32(data, 4 * index).unwrap_or(0);
            match kind {
                // calamine would end the sheet at this row without an error.
                ROW_HEADER if read_field(0) >= MAX_ROWS => return Err(encoder.create_cell_error()),
                MERGED_RANGE => {
                    let [first_row, last_row, first_column, last_column] = [0, 1, 2, 3].map(read_field);
                    encoder.add_merge(CellRange::new((first_row, first_column), (last_row, last_column)))?;
                }
                _ => {}
            }
        }
        Ok(records.reservation)
    }
}

impl WorkbookReader for XlsbReader {
    fn list_sheets(&self) -> Vec<SheetEntry> {
        convert_sheets(self.workbook.sheets_metadata())
    }

    fn encode_sheet(&mut self, sheet: &SheetEntry, encoder: &mut SheetEncoder<'_>) -> Result<(), Error> {
        let context = &self.parts.context.clone();
        let create_error = || Corruption::Worksheet.into_error(context);
        let (_, id) = self.sheet_ids.iter().find(|(name, _)| *name == sheet.name).ok_or_else(create_error)?;
        let path = find_relationship_target(&mut self.parts, WORKBOOK_PATH, id)?;
        let _reservation = self.scan_sheet(&path, encoder)?;
        let is_1904 = self.workbook.has_1904_epoch();
        let mut cells = self.workbook.worksheet_cells_reader(&sheet.name).map_err(|_| create_error())?;
        let mut styles = RecordReader::open(&mut self.parts, &path)?;
        while styles.read_record()?.is_some_and(|(kind, _)| kind != BEGIN_SHEET_DATA) {}
        while let Some(cell) = cells.next_cell().map_err(|_| encoder.create_cell_error())? {
            let style_index = if self.formats.is_empty() { None } else { styles.read_cell_style()? };
            let (value, format) =
                (cell.get_value(), style_index.and_then(|index| self.formats.get_format(index)));
            if !values::is_blank(value, false) {
                let push_value =
                    |output: &mut Vec<u8>| values::push_styled_cell(value, format, is_1904, output);
                encoder.push_cell(cell.get_position(), push_value)?;
            }
        }
        Ok(())
    }
}

/// Returns the `XLWideString` at `offset`, and the offset after it.
fn parse_string(data: &[u8], offset: usize) -> Option<(String, usize)> {
    let end = (offset + 4).checked_add((read_u32(data, offset)? as usize).checked_mul(2)?)?;
    Some((decode_utf16(data.get(offset + 4..end)?), end))
}

fn parse_sheet_entry(data: &[u8]) -> Option<(String, String)> {
    let (id, name_offset) = parse_string(data, 8)?;
    Some((parse_string(data, name_offset)?.0, id))
}

fn read_formats(parts: &mut Parts, formats: &mut StyleFormats) -> Result<(), Error> {
    let mut records = RecordReader::open(parts, STYLES_PATH)?;
    let (mut codes, mut next_style_index) = (HashMap::default(), None);
    while let Some((kind, data)) = records.read_record()? {
        match (kind, &mut next_style_index) {
            (NUMBER_FORMAT, _) => codes.extend(read_u16(data, 0).zip(parse_string(data, 2))),
            (BEGIN_CELL_STYLES, _) => next_style_index = Some(0),
            (STYLE, Some(style_index)) => {
                if let Some((code, _)) = read_u16(data, 2).and_then(|id| codes.get(&id)) {
                    formats.insert_code(*style_index, code)?;
                }
                *style_index += 1;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Reads the records of one part. Each is limited by `max_row_bytes` and the memory budget.
struct RecordReader<'a> {
    context: ExecutionContext,
    input: BufReader<Box<dyn Read + 'a>>,
    data: Vec<u8>,
    reservation: Reservation,
}

impl<'a> RecordReader<'a> {
    fn open(parts: &'a mut Parts, path: &str) -> Result<Self, Error> {
        let context = parts.context.clone();
        let reservation = context.create_memory_reservation("the longest text in the workbook");
        let part: Box<dyn Read + 'a> = Box::new(parts.open_bytes(path)?);
        Ok(Self { context, input: BufReader::new(part), data: Vec::new(), reservation })
    }

    /// Reads an integer of up to `max_bytes` bytes, each of which holds seven bits.
    fn read_varint(&mut self, max_bytes: usize) -> io::Result<usize> {
        let (mut value, mut byte) = (0, [0]);
        for index in 0..max_bytes {
            self.input.read_exact(&mut byte)?;
            value |= usize::from(byte[0] & 0x7f) << (7 * index);
            if byte[0] < 0x80 {
                break;
            }
        }
        Ok(value)
    }

    /// Returns the type and the data of the next record.
    fn read_record(&mut self) -> Result<Option<(u16, &[u8])>, Error> {
        if self.input.buffer().is_empty() {
            self.context.check_interrupted()?;
            if self.input.fill_buf().map_err(|_| Corruption::PartData.into_error(&self.context))?.is_empty() {
                return Ok(None);
            }
        }
        let header = self.read_varint(2).and_then(|kind| Ok((kind, self.read_varint(4)?)));
        let (kind, length) = header.map_err(|_| Corruption::Record.into_error(&self.context))?;
        let max_bytes = self.context.limits().max_row_bytes;
        if length > max_bytes {
            return Err(WorkbookError::TextTooLong { max_bytes }.into());
        }
        self.reservation.try_grow_to(TEXT_COPIES * length)?;
        self.data.resize(length, 0);
        self.input.read_exact(&mut self.data).map_err(|_| Corruption::Record.into_error(&self.context))?;
        Ok(Some((kind as u16, &self.data)))
    }

    /// Returns the style index of the next cell that has a value.
    fn read_cell_style(&mut self) -> Result<Option<usize>, Error> {
        while let Some((kind, data)) = self.read_record()? {
            // The short form of a cell record has no column.
            let offset = match kind {
                0x02..=0x0b => 4,
                0x0d..=0x12 => 0,
                _ => continue,
            };
            return Ok(read_u32(data, offset).map(|style| (style & 0xff_ffff) as usize));
        }
        Ok(None)
    }
}
