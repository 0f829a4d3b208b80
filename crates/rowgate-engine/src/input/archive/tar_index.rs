//! Listing the members of a tar archive.

use std::io::{self, Read, Seek, SeekFrom};

use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use tar::EntryType;

use super::error::ArchiveError;
use super::member::ArchiveMember;
use crate::context::{ExecutionContext, Reservation};
use crate::input::spooled_input::SpooledInput;

/// The number of copies of a header's bytes, in the library and in the member list.
const HEADER_COPIES: usize = 3;

/// Returns the regular files, and the reservation for the list.
pub fn list_members(
    context: &ExecutionContext,
    input: SpooledInput,
) -> Result<(Vec<ArchiveMember>, Reservation), Error> {
    let map_error = |error: io::Error| {
        error.downcast::<Error>().unwrap_or_else(|_| ArchiveError::CorruptIndex.into_error(context))
    };
    let length = input.length;
    let reservation = context.create_memory_reservation("the archive's index");
    let (mut archive, mut members) = (tar::Archive::new(HeaderReader { input, reservation }), Vec::new());
    // Concatenated archives have blocks of zeros between them.
    archive.set_ignore_zeros(true);
    for entry in archive.entries_with_seek().map_err(map_error)? {
        let entry = entry.map_err(map_error)?;
        let raw_name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let member = ArchiveMember::new(&raw_name, entry.raw_file_position(), entry.size());
        let name = || quote_value(&member.name);
        match entry.header().entry_type() {
            EntryType::GNUSparse => return Err(ArchiveError::UnsupportedMethod { name: name() }.into()),
            _ if member.offset.saturating_add(member.size) > length => {
                return Err(ArchiveError::CorruptMember { name: name() }.into());
            }
            EntryType::Regular | EntryType::Continuous if !raw_name.ends_with('/') => members.push(member),
            _ => {}
        }
    }
    Ok((members, archive.into_inner().reservation))
}

/// Reserves memory for every byte that is read. The library seeks past file data, and buffers a name of any length.
struct HeaderReader {
    input: SpooledInput,
    reservation: Reservation,
}

impl Read for HeaderReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.input.read(output)?;
        self.reservation.try_grow(HEADER_COPIES * byte_count)?;
        Ok(byte_count)
    }
}

impl Seek for HeaderReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.input.seek(target)
    }
}
