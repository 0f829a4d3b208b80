//! Reading the sheets of an OpenDocument spreadsheet as a stream.
//!
//! calamine is not used, because it expands every repeated row and cell of all sheets in memory.

use std::ops::Range;

use foldhash::HashSet;
use quick_xml::events::Event;
use rowgate_core::error::Error;

use super::archive::Archive;
use super::encoder::SheetEncoder;
use super::error::{Corruption, WorkbookError};
use super::ods_cell::{CellElement, parse_count};
use super::package::CellRange;
use super::reader::{SheetEntry, WorkbookReader};
use super::xml::{XmlReader, get_attribute, has_name};
use crate::context::Reservation;
use crate::input::error::InputError;

const CONTENT_PATH: &str = "content.xml";
/// A sheet is the element at `document-content/body/spreadsheet/table`.
const SHEET_DEPTH: usize = 4;
/// The approximate memory for a sheet, a style or a buffered cell, besides its text.
const ITEM_BYTES: usize = 128;

pub struct OdsReader {
    archive: Archive,
    sheets: Vec<SheetEntry>,
    _reservation: Reservation,
}

impl OdsReader {
    pub fn open(mut archive: Archive) -> Result<Self, Error> {
        let mut reservation = archive.parts.context.create_memory_reservation("the workbook's sheet list");
        archive.parts.visit_elements("META-INF/manifest.xml", |element| {
            if has_name(element, "encryption-data") { Err(WorkbookError::Encrypted.into()) } else { Ok(()) }
        })?;
        let (mut sheets, mut hidden_styles, mut style_name) = (Vec::new(), HashSet::default(), None);
        let mut reader = archive.parts.open(CONTENT_PATH)?;
        let mut is_spreadsheet = false;
        loop {
            let depth = reader.depth() + 1;
            let element = match reader.read_event()? {
                Event::Start(element) if depth <= SHEET_DEPTH => element,
                Event::Eof => break,
                _ => continue,
            };
            match element.local_name().as_ref() {
                "spreadsheet" => is_spreadsheet = true,
                "style" => style_name = get_attribute(&element, "name"),
                "table-properties"
                    if get_attribute(&element, "display").is_some_and(|flag| flag == "false") =>
                {
                    reservation.try_grow(ITEM_BYTES + style_name.as_ref().map_or(0, String::len))?;
                    hidden_styles.extend(style_name.take());
                }
                "table" if depth == SHEET_DEPTH => {
                    reservation.try_grow(ITEM_BYTES + 2 * element.len())?;
                    sheets.push(SheetEntry {
                        name: get_attribute(&element, "name").unwrap_or_default(),
                        is_visible: get_attribute(&element, "style-name")
                            .is_none_or(|name| !hidden_styles.contains(&name)),
                        index: sheets.len(),
                    });
                }
                _ => {}
            }
        }
        drop(reader);
        if !is_spreadsheet {
            let (description, hint) =
                ("an OpenDocument file that is not a spreadsheet", "copy its table into a workbook");
            return Err(InputError::UnsupportedFile { description, hint }.into());
        }
        Ok(Self { archive, sheets, _reservation: reservation })
    }
}

impl WorkbookReader for OdsReader {
    fn list_sheets(&self) -> Vec<SheetEntry> {
        self.sheets.clone()
    }

    fn encode_sheet(&mut self, sheet: &SheetEntry, encoder: &mut SheetEncoder<'_>) -> Result<(), Error> {
        let context = self.archive.parts.context.clone();
        let mut reader = self.archive.parts.open(CONTENT_PATH)?;
        let mut row = RowBuffer {
            cells: Vec::new(),
            encoded: Vec::new(),
            reservation: context.create_memory_reservation("the longest row"),
        };
        let (mut sheet_count, mut row_index) = (0, 0_u32);
        loop {
            let (depth, is_in_sheet) = (reader.depth(), sheet_count == sheet.index + 1);
            let repeat_count = match reader.read_event()? {
                Event::Start(element) if depth + 1 == SHEET_DEPTH && has_name(&element, "table") => {
                    sheet_count += 1;
                    continue;
                }
                Event::Start(element) if is_in_sheet && has_name(&element, "table-row") => {
                    get_attribute(&element, "number-rows-repeated").map_or(Some(1), |text| parse_count(&text))
                }
                Event::End(_) if is_in_sheet && depth == SHEET_DEPTH => return Ok(()),
                Event::Eof => return Err(Corruption::Worksheet.into_error(&context)),
                _ => continue,
            };
            let end_row = row_index.saturating_add(repeat_count.ok_or_else(|| encoder.create_cell_error())?);
            row.read_cells(&mut reader, encoder)?;
            // A sheet usually ends with one empty row that is repeated a million times.
            if !row.cells.is_empty() {
                (row_index..end_row).try_for_each(|index| row.encode_cells(index, encoder))?;
            }
            row_index = end_row;
        }
    }
}

/// The non-blank cells of one row element, which may stand for many rows.
struct RowBuffer {
    cells: Vec<BufferedCell>,
    encoded: Vec<u8>,
    reservation: Reservation,
}

struct BufferedCell {
    columns: Range<u32>,
    /// The number of rows and of columns that the cell spans.
    span: (u32, u32),
    encoded_range: Range<usize>,
}

impl RowBuffer {
    /// Reads the content and the end tag of a row.
    fn read_cells(&mut self, reader: &mut XmlReader<'_>, encoder: &SheetEncoder<'_>) -> Result<(), Error> {
        self.cells.clear();
        self.encoded.clear();
        let mut column = 0_u32;
        loop {
            let cell = match reader.read_event()? {
                Event::Start(element) => CellElement::parse(&element),
                Event::End(_) | Event::Eof => return Ok(()),
                _ => continue,
            };
            let cell = cell.ok_or_else(|| encoder.create_cell_error())?;
            let (text, start) = (CellElement::read_text(reader)?, self.encoded.len());
            cell.push_value(text.as_deref(), &mut self.encoded).ok_or_else(|| encoder.create_cell_error())?;
            let columns = column..column.saturating_add(cell.repeat_count);
            column = columns.end;
            if self.encoded.len() > start {
                self.cells.push(BufferedCell {
                    columns,
                    span: cell.span,
                    encoded_range: start..self.encoded.len(),
                });
                self.reservation.try_grow_to(2 * self.encoded.len() + ITEM_BYTES * self.cells.len())?;
            }
        }
    }

    fn encode_cells(&self, row: u32, encoder: &mut SheetEncoder<'_>) -> Result<(), Error> {
        for BufferedCell { columns, span, encoded_range } in &self.cells {
            for column in columns.clone() {
                if *span != (1, 1) {
                    let end = (row.saturating_add(span.0 - 1), column.saturating_add(span.1 - 1));
                    encoder.add_merge(CellRange::new((row, column), end))?;
                }
                let encoded = &self.encoded[encoded_range.clone()];
                encoder.push_cell((row, column), |output| output.extend_from_slice(encoded))?;
            }
        }
        Ok(())
    }
}
