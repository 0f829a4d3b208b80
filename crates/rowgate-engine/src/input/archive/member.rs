//! One file in an archive.

use std::io::{self, Read};

use flate2::CrcReader;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;

use super::error::ArchiveError;
use crate::context::ExecutionContext;

const DOCUMENTATION_EXTENSIONS: [&str; 16] = [
    "md", "pdf", "doc", "docx", "rtf", "htm", "html", "png", "jpg", "url", "md5", "sha1", "sha256", "sha512",
    "sig", "sfv",
];
/// These names are documentation without an extension or with `.txt`.
const DOCUMENTATION_STEMS: [&str; 9] =
    ["readme", "read_me", "license", "licence", "notice", "copying", "changelog", "md5sums", "sha256sums"];

/// A regular file in an archive.
#[derive(Clone, Debug)]
pub struct ArchiveMember {
    /// The name with its directories, which `/` separates.
    pub name: String,
    /// The size after decompression.
    pub size: u64,
    /// The offset of the stored bytes in the archive.
    pub(super) offset: u64,
    pub(super) stored_size: u64,
    pub(super) is_deflated: bool,
    /// `None` in a tar archive.
    pub(super) crc32: Option<u32>,
}

impl ArchiveMember {
    /// Creates a member that is stored without compression and has no checksum.
    pub(in crate::input) fn new(raw_name: &str, offset: u64, size: u64) -> Self {
        let segments = raw_name.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | "."));
        let name = segments.collect::<Vec<_>>().join("/");
        Self { name, size, offset, stored_size: size, is_deflated: false, crc32: None }
    }

    /// The name without its directories.
    pub fn file_name(&self) -> &str {
        self.name.rsplit_once('/').map_or(&self.name, |(_, file_name)| file_name)
    }

    /// Whether the name is that of a file which accompanies data, such as a README, a license or a checksum.
    pub fn is_documentation(&self) -> bool {
        let file_name = self.file_name().to_ascii_lowercase();
        match file_name.rsplit_once('.').unwrap_or((&file_name, "txt")) {
            (stem, "txt") => DOCUMENTATION_STEMS.contains(&stem),
            (_, extension) => DOCUMENTATION_EXTENSIONS.contains(&extension),
        }
    }

    /// Whether the member is a hidden file, a lock file of Excel, or metadata of macOS, Windows or Spark.
    pub(in crate::input) fn is_system_file(&self) -> bool {
        let file_name = self.file_name();
        self.name.split('/').any(|segment| segment == "__MACOSX")
            || [".", "~$", "_started_", "_committed_"].iter().any(|prefix| file_name.starts_with(prefix))
            || ["_SUCCESS", "_metadata", "_common_metadata"].contains(&file_name)
            || ["thumbs.db", "desktop.ini"].iter().any(|name| file_name.eq_ignore_ascii_case(name))
    }
}

/// Fails unless the data has the declared size and checksum of its member.
pub struct VerifyingReader<R> {
    context: ExecutionContext,
    data: CrcReader<R>,
    remaining_bytes: u64,
    crc32: Option<u32>,
    quoted_name: String,
}

impl<R: Read> VerifyingReader<R> {
    pub fn new(context: &ExecutionContext, data: R, member: &ArchiveMember) -> Self {
        Self {
            context: context.clone(),
            data: CrcReader::new(data),
            remaining_bytes: member.size,
            crc32: member.crc32,
            quoted_name: quote_value(&member.name),
        }
    }

    fn create_error(&self) -> Error {
        ArchiveError::CorruptMember { name: self.quoted_name.clone() }.into_error(&self.context)
    }
}

impl<R: Read> Read for VerifyingReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.data.read(output).map_err(|_| self.create_error())?;
        self.remaining_bytes =
            self.remaining_bytes.checked_sub(byte_count as u64).ok_or_else(|| self.create_error())?;
        let is_complete =
            self.remaining_bytes == 0 && self.crc32.is_none_or(|crc32| crc32 == self.data.crc().sum());
        if byte_count == 0 && !is_complete {
            return Err(self.create_error().into());
        }
        Ok(byte_count)
    }
}
