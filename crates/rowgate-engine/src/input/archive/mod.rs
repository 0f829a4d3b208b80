//! The members of a zip or tar archive. A member's name is never used as a path.

mod error;
mod member;
mod tar_index;
mod zip_index;

use std::fmt;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use flate2::bufread::DeflateDecoder;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;

pub use self::error::ArchiveError;
pub use self::member::ArchiveMember;
use self::member::VerifyingReader;
pub use self::zip_index::ZipIndex;
use super::buffer::BUFFER_BYTES;
use super::error::InputError;
use super::spooled_input::SpooledInput;
use crate::context::{ExecutionContext, Reservation};

/// The decompressed bytes of one member. Convert its errors with [`map_body_read_error`](super::map_body_read_error).
pub type MemberReader = Box<dyn BufRead + Send>;

pub fn has_zip_signature(prefix: &[u8]) -> bool {
    prefix.starts_with(b"PK\x03\x04")
}

pub fn has_tar_signature(prefix: &[u8]) -> bool {
    // A CSV header could have these letters at this offset, but has no NUL.
    prefix.get(257..262) == Some(b"ustar") && prefix[..257].contains(&0)
}

/// A zip or tar archive in a temporary file.
pub struct Archive {
    context: ExecutionContext,
    input: SpooledInput,
    members: Vec<ArchiveMember>,
    _reservation: Reservation,
}

impl fmt::Debug for Archive {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Archive").field("members", &self.members).finish_non_exhaustive()
    }
}

impl Archive {
    pub(super) fn from_zip(
        context: &ExecutionContext,
        input: SpooledInput,
        mut index: ZipIndex<SpooledInput>,
    ) -> Result<Self, Error> {
        Self::new(context, input, index.list_members(context)?, index.reservation)
    }

    pub(super) fn from_tar(context: &ExecutionContext, input: SpooledInput) -> Result<Self, Error> {
        let (members, reservation) = tar_index::list_members(context, input.clone())?;
        Self::new(context, input, members, reservation)
    }

    fn new(
        context: &ExecutionContext,
        input: SpooledInput,
        mut members: Vec<ArchiveMember>,
        reservation: Reservation,
    ) -> Result<Self, Error> {
        members.retain(|member| !member.is_system_file());
        let max_bytes = context.limits().max_body_bytes;
        if members.iter().fold(0_u64, |total, member| total.saturating_add(member.size)) > max_bytes {
            return Err(InputError::TooLarge { max_bytes }.into());
        }
        Ok(Self { context: context.clone(), input, members, _reservation: reservation })
    }

    /// The regular files in archive order, without the hidden files that an operating system adds.
    pub fn members(&self) -> &[ArchiveMember] {
        &self.members
    }

    /// Opens the member at `index` of [`Self::members`]. The reader checks the member's size and checksum.
    ///
    /// # Errors
    ///
    /// Fails if the member's offset is invalid.
    ///
    /// # Panics
    ///
    /// Panics if `index` is out of range.
    pub fn open_member(&self, index: usize) -> Result<MemberReader, Error> {
        let (member, mut input) = (&self.members[index], self.input.clone());
        input.seek(SeekFrom::Start(member.offset)).map_err(|_| ArchiveError::CorruptIndex)?;
        let stored = input.take(member.stored_size);
        let data: Box<dyn Read + Send> = if member.is_deflated {
            Box::new(DeflateDecoder::new(BufReader::with_capacity(BUFFER_BYTES, stored)))
        } else {
            Box::new(stored)
        };
        Ok(Box::new(BufReader::with_capacity(
            BUFFER_BYTES,
            VerifyingReader::new(&self.context, data, member),
        )))
    }

    /// Returns the index of the only member that is not documentation.
    pub(super) fn find_only_data_member(self: &Arc<Self>) -> Result<usize, ArchiveError> {
        let indexes = (0..self.members.len()).filter(|&index| !self.members[index].is_documentation());
        let quote_name = |index: usize| quote_value(&self.members[index].name);
        match indexes.collect::<Vec<_>>()[..] {
            [index] => Ok(index),
            [] => Err(ArchiveError::NoDataFile { names: (0..self.members.len()).map(quote_name).collect() }),
            ref indexes => Err(ArchiveError::SeveralDataFiles {
                archive: Arc::clone(self),
                names: indexes.iter().copied().map(quote_name).collect(),
            }),
        }
    }
}
