//! Reading the cells of an xls workbook. calamine loads all of its sheets at once.

use std::io::{BufReader, Read};

use calamine::{Data, DataRef, Reader, Xls, XlsError};
use rowgate_core::error::Error;

use super::encoder::SheetEncoder;
use super::error::{Corruption, WorkbookError};
use super::reader::{SheetEntry, WorkbookReader, convert_sheets};
use super::values;
use super::xls_scan::WorkbookScan;
use crate::context::{ExecutionContext, Reservation};
use crate::input::error::InputError;
use crate::input::spooled_input::SpooledInput;

/// The memory for the compound file's tables and the workbook stream, as a multiple of the file's size.
const FILE_COPIES: usize = 3;

pub struct XlsReader {
    context: ExecutionContext,
    workbook: Xls<BufReader<SpooledInput>>,
    scan: WorkbookScan,
    _reservation: Reservation,
}

impl XlsReader {
    pub fn open(context: &ExecutionContext, input: SpooledInput) -> Result<Self, Error> {
        let file_bytes = usize::try_from(input.length).unwrap_or(usize::MAX);
        let reservation =
            context.try_reserve_memory("the xls workbook", file_bytes.saturating_mul(FILE_COPIES))?;
        let scan = WorkbookScan::new(context, &read_workbook_stream(context, input.clone())?)?;
        let workbook = Xls::new(BufReader::new(input)).map_err(|error| match error {
            XlsError::Password => WorkbookError::Encrypted.into(),
            _ => Corruption::Record.into_error(context),
        })?;
        Ok(Self { context: context.clone(), workbook, scan, _reservation: reservation })
    }
}

fn read_workbook_stream(context: &ExecutionContext, input: SpooledInput) -> Result<Vec<u8>, Error> {
    let create_error = |_| Corruption::CompoundFile.into_error(context);
    let file_bytes = input.length;
    let mut file = cfb::CompoundFile::open(BufReader::new(input)).map_err(create_error)?;
    let Some(name) = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name)) else {
        if file.is_stream("EncryptedPackage") {
            return Err(WorkbookError::Encrypted.into());
        }
        let (description, hint) =
            ("an Office document that is not a workbook", "copy its table into a workbook");
        return Err(InputError::UnsupportedFile { description, hint }.into());
    };
    let (mut stream, mut bytes) = (file.open_stream(name).map_err(create_error)?, Vec::new());
    if stream.len() > file_bytes {
        return Err(Corruption::CompoundFile.into_error(context));
    }
    stream.read_to_end(&mut bytes).map_err(create_error)?;
    Ok(bytes)
}

impl WorkbookReader for XlsReader {
    fn list_sheets(&self) -> Vec<SheetEntry> {
        convert_sheets(self.workbook.sheets_metadata())
    }

    fn encode_sheet(&mut self, sheet: &SheetEntry, encoder: &mut SheetEncoder<'_>) -> Result<(), Error> {
        let create_error = |_| Corruption::Worksheet.into_error(&self.context);
        for range in self.workbook.merge_cells_by_sheet_name(&sheet.name).map_err(create_error)? {
            encoder.add_merge(range)?;
        }
        let cells = self.workbook.worksheet_range(&sheet.name).map_err(create_error)?;
        let ((first_row, first_column), is_1904) =
            (cells.start().unwrap_or_default(), self.workbook.has_1904_epoch());
        for (row, column, value) in cells.used_cells() {
            let (position, value) =
                ((first_row + row as u32, first_column + column as u32), borrow_value(value));
            if !values::is_blank(&value, false) {
                let format = self.scan.get_format(sheet.index, position);
                encoder.push_cell(position, |output| {
                    values::push_styled_cell(&value, format, is_1904, output)
                })?;
            }
        }
        Ok(())
    }
}

fn borrow_value(value: &Data) -> DataRef<'_> {
    match value {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Bool(flag) => DataRef::Bool(*flag),
        Data::DateTime(serial) => DataRef::DateTime(*serial),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
