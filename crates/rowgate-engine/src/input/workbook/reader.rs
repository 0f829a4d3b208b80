//! The interface that each workbook format implements.

use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Sheet, SheetType, SheetVisible};
use rowgate_core::error::Error;

use super::encoder::SheetEncoder;
use super::error::Corruption;
use crate::context::ExecutionContext;

/// A sheet of cells in a workbook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SheetEntry {
    /// The name on the sheet's tab.
    pub name: String,
    /// Whether the sheet is not hidden.
    pub is_visible: bool,
    /// The index among all sheets, including charts and macro sheets.
    pub(super) index: usize,
}

pub trait WorkbookReader: Send {
    fn list_sheets(&self) -> Vec<SheetEntry>;

    /// Does the checks of the whole file that `encode_sheet` would otherwise do. Call it to read several sheets.
    fn verify_sheets(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Passes the merged ranges and the non-blank cells of `sheet` to `encoder`.
    fn encode_sheet(&mut self, sheet: &SheetEntry, encoder: &mut SheetEncoder<'_>) -> Result<(), Error>;
}

pub fn convert_sheets(sheets: &[Sheet]) -> Vec<SheetEntry> {
    let worksheets = sheets.iter().enumerate().filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet);
    worksheets
        .map(|(index, sheet)| SheetEntry {
            name: sheet.name.clone(),
            is_visible: sheet.visible == SheetVisible::Visible,
            index,
        })
        .collect()
}

/// Converts a panic of a library on malformed input to the error for `corruption`.
pub fn catch_library_panic<T>(
    context: &ExecutionContext,
    corruption: Corruption,
    read: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(corruption.into_error(context)))
}
