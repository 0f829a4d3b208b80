//! Reading the cells of an xlsx workbook.

use std::sync::Arc;
use std::thread;

use calamine::{DataRef, Reader, Xlsx};
use rowgate_core::error::Error;

use super::archive::{Archive, PartKind};
use super::cell_xml::{CellCursor, visit_merges};
use super::encoder::SheetEncoder;
use super::error::{Corruption, map_spawn_error};
use super::monitor::{CellSizeMonitor, MonitoredFile};
use super::package::{CellRange, MAX_COLUMNS, Package, find_totals_rows};
use super::reader::{SheetEntry, WorkbookReader, convert_sheets};
use super::values::{self, StyleFormats};
use super::xml::Parts;

const CELLS_PER_CANCELLATION_CHECK: u64 = 4096;

pub struct XlsxReader {
    archive: Archive,
    is_verified: bool,
    cells: CellSource,
}

struct CellSource {
    workbook: Xlsx<MonitoredFile>,
    package: Package,
    parts: Parts,
    monitor: Arc<CellSizeMonitor>,
}

impl XlsxReader {
    pub fn open(archive: Archive) -> Result<Self, Error> {
        let (mut parts, monitor) = (archive.parts.clone(), Arc::<CellSizeMonitor>::default());
        let package = Package::read(&mut parts, archive.workbook_path.clone())?;
        let workbook = Xlsx::new(MonitoredFile::new(archive.file.clone(), Arc::clone(&monitor)))
            .map_err(|_| Corruption::WorkbookMetadata.into_error(&parts.context))?;
        Ok(Self { archive, is_verified: false, cells: CellSource { workbook, package, parts, monitor } })
    }
}

impl WorkbookReader for XlsxReader {
    fn list_sheets(&self) -> Vec<SheetEntry> {
        convert_sheets(self.cells.workbook.sheets_metadata())
    }

    fn verify_sheets(&mut self) -> Result<(), Error> {
        self.archive.verify_parts(PartKind::Worksheet)?;
        self.is_verified = true;
        Ok(())
    }

    /// A second thread verifies the archive meanwhile. The first of the two to fail stops the other.
    fn encode_sheet(&mut self, sheet: &SheetEntry, encoder: &mut SheetEncoder<'_>) -> Result<(), Error> {
        let Self { archive, is_verified, cells } = self;
        if *is_verified {
            return cells.encode_cells(sheet, encoder);
        }
        let (context, failure) = (archive.parts.context.clone(), archive.file.failure.clone());
        let record_failure = |result: Result<(), Error>| result.err().map(|error| failure.set(error));
        thread::scope(|scope| {
            let verify =
                || context.run_measured(|| record_failure(archive.verify_parts(PartKind::Worksheet)));
            let verifier = thread::Builder::new().spawn_scoped(scope, verify);
            record_failure(
                verifier.map_err(map_spawn_error).and_then(|_| cells.encode_cells(sheet, encoder)),
            );
        });
        failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl CellSource {
    fn encode_cells(&mut self, sheet: &SheetEntry, encoder: &mut SheetEncoder<'_>) -> Result<(), Error> {
        let context = &self.parts.context.clone();
        let path = self.package.find_sheet_path(&mut self.parts, sheet.index)?;
        if encoder.needs_merges() {
            visit_merges(&mut self.parts, &path, |range| encoder.add_merge(range))?;
        }
        let totals_rows = find_totals_rows(&mut self.parts, &path)?;
        let (is_1904, is_uncalculated) = (self.workbook.has_1904_epoch(), self.package.is_uncalculated);
        self.monitor.start(self.parts.clone(), path.clone());
        let mut cells = self
            .workbook
            .worksheet_cells_reader(&sheet.name)
            .map_err(|_| Corruption::Worksheet.into_error(context))?;
        let mut formats = StyleFormats::new(context);
        for (style_index, style) in cells.styles().iter().enumerate() {
            if let Some(format) = &style.number_format {
                formats.insert_code(style_index, &format.format_code)?;
            }
        }
        let mut cursor = CellCursor::new(self.parts.open(&path)?);
        let mut uncalculated_arrays = ArrayRanges::default();
        for cell_number in 1_u64.. {
            self.monitor.reset();
            if cell_number.is_multiple_of(CELLS_PER_CANCELLATION_CHECK) {
                context.check_interrupted()?;
            }
            let Some(mut cell) =
                cells.next_cell_with_formula_metadata().map_err(|_| encoder.create_cell_error())?
            else {
                break;
            };
            let has_formula = cell.formula.is_some();
            if is_uncalculated
                && (has_formula || uncalculated_arrays.contains(cell.pos))
                && values::is_placeholder(&cell.value)
            {
                if has_formula {
                    uncalculated_arrays.extend(cursor.read_attributes(cell_number)?.array_range);
                }
                cell.value = DataRef::Empty;
            } else if values::is_blank(&cell.value, has_formula) {
                continue;
            }
            if is_totals_cell(&totals_rows, cell.pos) {
                encoder.skip_totals_cell(cell.pos)?;
                continue;
            }
            let format = if formats.is_empty() || values::get_number(&cell.value).is_none() {
                None
            } else {
                formats.get_format(cursor.read_attributes(cell_number)?.style_index)
            };
            encoder.push_cell(cell.pos, |output| {
                values::push_styled_cell(&cell.value, format, is_1904, output)
            })?;
        }
        Ok(())
    }
}

/// `totals_rows` is sorted by position. Tables do not overlap.
#[inline]
fn is_totals_cell(totals_rows: &[CellRange], position: (u32, u32)) -> bool {
    let preceding = &totals_rows[..totals_rows.partition_point(|range| range.start <= position)];
    preceding.last().is_some_and(|range| position <= range.end)
}

/// The ranges of array formulas. Only the first cell of such a range has the formula.
#[derive(Default)]
struct ArrayRanges {
    /// By column, the row after the end of the latest range.
    end_rows: Vec<u32>,
}

impl ArrayRanges {
    fn extend(&mut self, range: Option<CellRange>) {
        let Some(range) = range.filter(|range| range.end.1 < MAX_COLUMNS) else { return };
        self.end_rows.resize(MAX_COLUMNS as usize, 0);
        if let Some(end_rows) = self.end_rows.get_mut(range.start.1 as usize..=range.end.1 as usize) {
            end_rows.fill(range.end.0.saturating_add(1));
        }
    }

    #[inline]
    fn contains(&self, (row, column): (u32, u32)) -> bool {
        self.end_rows.get(column as usize).is_some_and(|&end_row| row < end_row)
    }
}
