//! Loading the central directory of a zip archive, within the memory budget.

use std::io::{self, Read, Seek};

use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use zip::{CompressionMethod, ZipArchive};

use super::error::ArchiveError;
use super::member::ArchiveMember;
use crate::context::{ExecutionContext, Reservation};
use crate::input::buffer::BUFFER_BYTES;

/// The approximate memory for an entry of the central directory, which a workbook loads twice.
const ENTRY_BYTES: usize = 1024;
/// The number of copies of an entry's name, extra field and comment.
const ENTRY_TEXT_COPIES: usize = 8;
/// A central directory header up to the end of its three length fields, which start at offset 28.
const ENTRY_HEADER_BYTES: usize = 34;

pub struct ZipIndex<R> {
    pub zip: ZipArchive<R>,
    pub reservation: Reservation,
}

impl<R: Read + Seek + Clone> ZipIndex<R> {
    /// `input` must be positioned at its start.
    pub fn open(context: &ExecutionContext, input: R) -> Result<Self, Error> {
        let create_error = || ArchiveError::CorruptIndex.into_error(context);
        let index_bytes = estimate_index_bytes(input.clone()).map_err(|_| create_error())?;
        let reservation = context.try_reserve_memory("the archive's index", index_bytes)?;
        let zip = ZipArchive::new(input).map_err(|_| create_error())?;
        if (0..zip.len()).any(|index| zip.by_index_data(index).is_ok_and(|entry| entry.encrypted())) {
            return Err(ArchiveError::Encrypted.into());
        }
        Ok(Self { zip, reservation })
    }

    /// Returns the name of each entry, in lower case and with `/` as the separator.
    pub fn list_normalized_paths(&self) -> Vec<String> {
        let paths = self.zip.file_names_raw();
        paths.map(|path| String::from_utf8_lossy(path).to_ascii_lowercase().replace('\\', "/")).collect()
    }

    pub(super) fn list_members(&mut self, context: &ExecutionContext) -> Result<Vec<ArchiveMember>, Error> {
        // The library keeps only one entry of each name.
        if self.zip.has_duplicate_names() {
            return Err(ArchiveError::DuplicateNames.into());
        }
        let create_error = || ArchiveError::CorruptIndex.into_error(context);
        let mut members = Vec::new();
        for index in 0..self.zip.len() {
            let entry = self.zip.by_index_raw(index).map_err(|_| create_error())?;
            if !entry.is_file() {
                continue;
            }
            // macOS and Linux write UTF-8 without the flag that declares it.
            let raw_name = match str::from_utf8(entry.name_raw()) {
                Ok(name) => name.into(),
                Err(_) => entry.name().map_err(|_| create_error())?,
            };
            let member = ArchiveMember {
                stored_size: entry.compressed_size(),
                is_deflated: entry.compression() == CompressionMethod::DEFLATE,
                crc32: Some(entry.crc32()),
                ..ArchiveMember::new(&raw_name, entry.data_start().ok_or_else(create_error)?, entry.size())
            };
            if !member.is_deflated && entry.compression() != CompressionMethod::STORE {
                return Err(ArchiveError::UnsupportedMethod { name: quote_value(&member.name) }.into());
            }
            members.push(member);
        }
        Ok(members)
    }
}

/// The zip library loads the whole central directory, so its entries are counted first, by their signature.
fn estimate_index_bytes(mut file: impl Read) -> io::Result<usize> {
    let (mut buffer, mut index_bytes) = (Vec::new(), 0_usize);
    while file.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut buffer)? > 0 {
        for start in memchr::memmem::find_iter(&buffer, b"PK\x01\x02") {
            let Some(header) = buffer.get(start..start + ENTRY_HEADER_BYTES) else { break };
            let lengths =
                header[28..].as_chunks().0.iter().map(|&length| usize::from(u16::from_le_bytes(length)));
            index_bytes =
                index_bytes.saturating_add(ENTRY_BYTES + ENTRY_TEXT_COPIES * lengths.sum::<usize>());
        }
        buffer.drain(..buffer.len().saturating_sub(ENTRY_HEADER_BYTES - 1));
    }
    Ok(index_bytes)
}
