//! A workbook in a temporary file.

use std::io::BufReader;

use rowgate_core::error::Error;

use super::archive::{Archive, detect_zip_workbook};
use super::error::Corruption;
use super::ods::OdsReader;
use super::reader::{SheetEntry, WorkbookReader, catch_library_panic};
use super::xls::XlsReader;
use super::xlsb::XlsbReader;
use super::xlsx::XlsxReader;
use crate::context::ExecutionContext;
use crate::input::archive::{MemberReader, ZipIndex};
use crate::input::buffer::{BUFFER_BYTES, InputBuffer, SIGNATURE_BYTES};
use crate::input::format::Format;
use crate::input::spooled_input::SpooledInput;

/// Whether `prefix` starts an OLE compound file, as an xls workbook and any workbook with a password do.
pub fn has_compound_file_signature(prefix: &[u8]) -> bool {
    prefix.starts_with(b"\xd0\xcf\x11\xe0")
}

/// An xlsx, xlsb, xls or ods workbook in a temporary file.
pub struct WorkbookFile {
    context: ExecutionContext,
    input: SpooledInput,
    pub(super) format: Format,
}

impl WorkbookFile {
    pub(in crate::input) fn new(context: &ExecutionContext, input: SpooledInput, format: Format) -> Self {
        Self { context: context.clone(), input, format }
    }

    /// Reads all of `buffer`, because both zip archives and compound files need random access.
    pub(super) fn from_buffer(
        context: &ExecutionContext,
        mut buffer: InputBuffer<'_>,
    ) -> Result<Self, Error> {
        let is_compound_file = has_compound_file_signature(buffer.peek(SIGNATURE_BYTES)?.0);
        let input = SpooledInput::new(context, buffer)?;
        let format = if is_compound_file {
            Format::Xls
        } else {
            let paths = ZipIndex::open(context, input.clone())?.list_normalized_paths();
            detect_zip_workbook(&paths)?.ok_or_else(|| Corruption::MissingWorkbookPart.into_error(context))?
        };
        Ok(Self::new(context, input, format))
    }

    /// Returns the sheets of cells, in workbook order.
    ///
    /// # Errors
    ///
    /// Fails if the workbook is corrupt, has a password or exceeds a limit.
    pub fn list_sheets(&self) -> Result<Vec<SheetEntry>, Error> {
        Ok(self.open_workbook()?.list_sheets())
    }

    /// Returns the file's bytes, as the input of a job.
    pub fn open_reader(&self) -> MemberReader {
        Box::new(BufReader::with_capacity(BUFFER_BYTES, self.input.clone()))
    }

    pub(super) fn open_workbook(&self) -> Result<Box<dyn WorkbookReader>, Error> {
        let (context, input) = (&self.context, self.input.clone());
        catch_library_panic(context, Corruption::WorkbookMetadata, || {
            Ok::<Box<dyn WorkbookReader>, _>(match self.format {
                Format::Xls => Box::new(XlsReader::open(context, input)?),
                Format::Xlsb => Box::new(XlsbReader::open(Archive::open(context, input, self.format)?)?),
                Format::Ods => Box::new(OdsReader::open(Archive::open(context, input, self.format)?)?),
                _ => Box::new(XlsxReader::open(Archive::open(context, input, self.format)?)?),
            })
        })
    }
}
