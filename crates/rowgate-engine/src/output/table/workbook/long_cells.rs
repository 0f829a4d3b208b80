//! The second worksheet of a reject workbook, for texts that a cell cannot store.

use rust_xlsxwriter::utility::row_col_to_cell;
use rust_xlsxwriter::{Worksheet, XlsxError};

use super::excel;
use crate::input::reject_file::{LONG_CELL_WORKSHEET_NAME, TRUNCATION_SUFFIX};

const PREVIEW_CHARS: usize = 200;

pub struct LongCellSheet {
    sheet: Worksheet,
    /// Excluding the header.
    row_count: u32,
    /// Precedes each cell reference, and names its sheet if the workbook has several.
    pub cell_prefix: String,
}

impl LongCellSheet {
    pub fn new(mut sheet: Worksheet) -> Result<Self, XlsxError> {
        sheet.set_name(LONG_CELL_WORKSHEET_NAME)?.set_column_width(1, 100)?;
        sheet.write_row(0, 0, ["cell", "text, in parts"])?;
        Ok(Self { sheet, row_count: 0, cell_prefix: String::new() })
    }

    /// Writes `text` in parts, one per row, and returns the preview for the cell at `row` and `column`.
    pub fn add_text(&mut self, row: u32, column: u16, text: &str) -> Result<String, XlsxError> {
        let (cell, mut rest) = (self.cell_prefix.clone() + &row_col_to_cell(row, column), text);
        while !rest.is_empty() {
            let part = excel::truncate_to_cell_limit(rest);
            self.row_count += 1;
            self.sheet.write_row(self.row_count, 0, [&cell, part])?;
            rest = &rest[part.len()..];
        }
        Ok(excel::truncate_to_cell_limit(text)
            .chars()
            .take(PREVIEW_CHARS)
            .chain(TRUNCATION_SUFFIX.chars())
            .collect())
    }

    pub fn into_sheet(self) -> Option<Worksheet> {
        (self.row_count > 0).then_some(self.sheet)
    }
}
