//! A second reader of the sheet's XML. calamine returns a cell's formula or its style index, never both.

use quick_xml::events::Event;
use rowgate_core::error::Error;

use super::error::Corruption;
use super::package::{CellRange, parse_range};
use super::xml::{Parts, XmlReader, get_attribute, has_name};
use crate::context::Reservation;

#[derive(Default)]
pub struct CellAttributes {
    pub style_index: usize,
    /// The cells that receive the results of this cell's array formula.
    pub array_range: Option<CellRange>,
}

/// Advances only on demand, so a sheet that needs no attributes is parsed once.
pub struct CellCursor<'a> {
    reader: XmlReader<'a>,
    cell_count: u64,
}

impl<'a> CellCursor<'a> {
    pub fn new(reader: XmlReader<'a>) -> Self {
        Self { reader, cell_count: 0 }
    }

    /// Reads the `c` element with the one-based `cell_number`, which must increase between calls.
    pub fn read_attributes(&mut self, cell_number: u64) -> Result<CellAttributes, Error> {
        let mut attributes = CellAttributes::default();
        loop {
            let is_in_cell = self.cell_count == cell_number;
            match self.reader.read_event()? {
                Event::Start(element) if has_name(&element, "c") => {
                    self.cell_count += 1;
                    if self.cell_count == cell_number {
                        let style_index = get_attribute(&element, "s").and_then(|text| text.parse().ok());
                        attributes.style_index = style_index.unwrap_or(0);
                    }
                }
                Event::Start(element) if is_in_cell && has_name(&element, "f") => {
                    if get_attribute(&element, "t").is_some_and(|kind| kind == "array") {
                        attributes.array_range =
                            get_attribute(&element, "ref").and_then(|text| parse_range(&text));
                    }
                }
                Event::End(element) if is_in_cell && element.local_name().as_ref() == "c" => {
                    return Ok(attributes);
                }
                Event::Eof => return Err(Corruption::Worksheet.into_error(self.reader.context)),
                _ => {}
            }
        }
    }
}

/// Calls `visit` with each merged range. This takes a pass over the sheet.
pub fn visit_merges(
    parts: &mut Parts,
    sheet_path: &str,
    mut visit: impl FnMut(CellRange) -> Result<(), Error>,
) -> Result<(), Error> {
    let context = parts.context.clone();
    parts.visit_elements(sheet_path, |element| {
        if !has_name(element, "mergeCell") {
            return Ok(());
        }
        let range = get_attribute(element, "ref").and_then(|text| parse_range(&text));
        visit(range.ok_or_else(|| Corruption::MergedCells.into_error(&context))?)
    })
}

/// Checks the size of each cell of the sheet, and returns a reservation for the largest.
pub fn check_cell_sizes(parts: &mut Parts, sheet_path: &str) -> Result<Reservation, Error> {
    let mut reader = parts.open(sheet_path)?;
    while !matches!(reader.read_event()?, Event::Eof) {}
    Ok(reader.into_reservation())
}
