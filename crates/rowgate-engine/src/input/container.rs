//! The outer layers of an input: its compression, and the archive that may hold it.

use std::io::BufRead;
use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::schema::Compression;

use super::archive::{Archive, ArchiveError, ZipIndex, has_tar_signature, has_zip_signature};
use super::buffer::{InputBuffer, SIGNATURE_BYTES};
use super::compression::open_decompressed;
use super::error::format_name_list;
use super::format::Format;
use super::spooled_input::SpooledInput;
use super::workbook::{WorkbookFile, detect_zip_workbook, has_compound_file_signature};
use crate::context::ExecutionContext;

/// A decompressed input, classified by whether it can hold several tables.
pub enum Container<'a> {
    /// A zip or tar archive.
    Archive(Archive),
    /// An xlsx, xlsb, xls or ods workbook.
    Workbook(WorkbookFile),
    /// Any other input, of which nothing is consumed.
    Stream(Box<dyn BufRead + 'a>),
}

impl<'a> Container<'a> {
    /// Decompresses `body`. An archive or a workbook is copied to a temporary file.
    ///
    /// # Errors
    ///
    /// Fails if `body` is corrupt, has a password, exceeds a limit, or lacks the `declared` compression.
    pub fn open(
        context: &ExecutionContext,
        body: impl BufRead + 'a,
        declared: Option<Compression>,
    ) -> Result<Self, Error> {
        Self::from_buffer(context, open_decompressed(context, body, declared)?)
    }

    fn from_buffer(context: &ExecutionContext, mut buffer: InputBuffer<'a>) -> Result<Self, Error> {
        let (prefix, _) = buffer.peek(SIGNATURE_BYTES)?;
        let (is_zip, is_tar) = (has_zip_signature(prefix), has_tar_signature(prefix));
        if !is_zip && !is_tar && !has_compound_file_signature(prefix) {
            return Ok(Self::Stream(Box::new(buffer.into_stream())));
        }
        let input = SpooledInput::new(context, buffer)?;
        if is_zip {
            let index = ZipIndex::open(context, input.clone())?;
            return Ok(match detect_zip_workbook(&index.list_normalized_paths())? {
                Some(format) => Self::Workbook(WorkbookFile::new(context, input, format)),
                None => Self::Archive(Archive::from_zip(context, input, index)?),
            });
        }
        Ok(if is_tar {
            Self::Archive(Archive::from_tar(context, input)?)
        } else {
            Self::Workbook(WorkbookFile::new(context, input, Format::Xls))
        })
    }
}

/// Returns `body` decompressed or, if it is an archive, its only data file. A notice lists any other members.
pub fn open_single_file<'a>(
    context: &ExecutionContext,
    body: impl BufRead + 'a,
    declared: Option<Compression>,
) -> Result<(InputBuffer<'a>, Option<Message>), Error> {
    let archive = match classify_buffer(context, open_decompressed(context, body, declared)?)? {
        FileOrArchive::File(buffer) => return Ok((buffer, None)),
        FileOrArchive::Archive(archive) => Arc::new(archive),
    };
    let index = archive.find_only_data_member()?;
    let mut other_names: Vec<_> = archive.members().iter().map(|member| quote_value(&member.name)).collect();
    let name = other_names.remove(index);
    let FileOrArchive::File(buffer) =
        classify_buffer(context, open_decompressed(context, archive.open_member(index)?, None)?)?
    else {
        return Err(ArchiveError::NestedArchive { name }.into());
    };
    let notice = (!other_names.is_empty()).then(|| {
        message!("only the archive member {name} was read, and not ", format_name_list(&other_names))
    });
    Ok((buffer, notice))
}

enum FileOrArchive<'a> {
    File(InputBuffer<'a>),
    Archive(Archive),
}

fn classify_buffer<'a>(
    context: &ExecutionContext,
    mut buffer: InputBuffer<'a>,
) -> Result<FileOrArchive<'a>, Error> {
    let (prefix, _) = buffer.peek(SIGNATURE_BYTES)?;
    // Returning `buffer` itself avoids a copy of every byte of an ordinary input.
    if !has_zip_signature(prefix) && !has_tar_signature(prefix) {
        return Ok(FileOrArchive::File(buffer));
    }
    Ok(match Container::from_buffer(context, buffer)? {
        Container::Archive(archive) => FileOrArchive::Archive(archive),
        Container::Workbook(workbook) => {
            FileOrArchive::File(InputBuffer::new(context, workbook.open_reader()))
        }
        Container::Stream(stream) => FileOrArchive::File(InputBuffer::new(context, stream)),
    })
}
