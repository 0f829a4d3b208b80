//! Verification of a workbook's zip archive: its type, its checksums and its decompressed size.
//!
//! calamine limits no size and does not read a part up to its checksum, so the parts are verified here.
//! Those that it loads whole are verified first, and the worksheets on a second thread while it reads.

use std::io::Read;

use rowgate_core::error::Error;
use zip::ZipArchive;

use super::archive_file::ArchiveFile;
use super::error::{Corruption, WorkbookError};
use super::package::find_workbook_path;
use super::xml::{Parts, TEXT_COPIES, normalize_path};
use crate::context::{ExecutionContext, Reservation};
use crate::input::archive::ZipIndex;
use crate::input::buffer::BUFFER_BYTES;
use crate::input::error::InputError;
use crate::input::format::Format;
use crate::input::spooled_input::SpooledInput;

/// The path suffix of each part that calamine keeps in memory, with the approximate overhead per XML tag.
const IN_MEMORY_PARTS: [(&str, usize); 4] =
    [("sharedstrings.xml", 8), ("styles.xml", 256), ("theme1.xml", 8), (".rels", 64)];
const WORKBOOK_TAG_BYTES: usize = 64;

/// Selects the parts that [`Archive::verify_parts`] reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    Worksheet,
    Other,
}

pub struct Archive {
    pub file: ArchiveFile,
    pub parts: Parts,
    /// Empty unless the format is xlsx.
    pub workbook_path: String,
    zip: ZipArchive<ArchiveFile>,
    /// The normalized path of each entry.
    pub paths: Vec<String>,
    /// The approximate memory for the in-memory parts.
    loaded_bytes: usize,
    /// The size of the longest XML text seen so far.
    max_text_bytes: usize,
    reservation: Reservation,
    _index_reservation: Reservation,
}

impl Archive {
    /// Opens the archive, and verifies all parts except the worksheets.
    pub fn open(context: &ExecutionContext, input: SpooledInput, format: Format) -> Result<Self, Error> {
        let file = ArchiveFile::new(input);
        let index = ZipIndex::open(context, file.clone())?;
        let (paths, ZipIndex { mut zip, reservation: index_reservation }) =
            (index.list_normalized_paths(), index);
        let mut declared_bytes = 0_u64;
        for index in 0..paths.len() {
            let part = zip.by_index_raw(index).map_err(|_| Corruption::PartEntry.into_error(context))?;
            declared_bytes = declared_bytes.saturating_add(part.size());
        }
        let max_bytes = context.limits().max_body_bytes;
        if declared_bytes > max_bytes {
            return Err(WorkbookError::TooLarge { max_bytes }.into());
        }
        let mut parts = Parts::new(context, zip.clone(), &paths);
        let workbook_path = if format == Format::Xlsx {
            normalize_path(&find_workbook_path(&mut parts)?)
        } else {
            String::new()
        };
        let mut archive = Self {
            file,
            parts,
            workbook_path,
            zip,
            paths,
            loaded_bytes: 0,
            max_text_bytes: 0,
            reservation: context.create_memory_reservation("the workbook's shared strings and styles"),
            _index_reservation: index_reservation,
        };
        archive.verify_parts(PartKind::Other)?;
        Ok(archive)
    }

    /// Decompresses each part of `kind`, checks its size and checksum, and reserves calamine's memory for it.
    pub fn verify_parts(&mut self, kind: PartKind) -> Result<(), Error> {
        let context = &self.parts.context;
        let (mut buffer, max_row_bytes) = (vec![0; BUFFER_BYTES], context.limits().max_row_bytes);
        for (index, path) in self.paths.iter().enumerate() {
            let tag_bytes =
                IN_MEMORY_PARTS.iter().find(|(suffix, _)| path.ends_with(suffix)).map(|&(_, bytes)| bytes);
            let tag_bytes = tag_bytes.or((*path == self.workbook_path).then_some(WORKBOOK_TAG_BYTES));
            let is_worksheet = path.contains("sheet") && tag_bytes.is_none();
            if is_worksheet != (kind == PartKind::Worksheet) {
                continue;
            }
            let mut part = self.zip.by_index(index).map_err(|_| Corruption::PartEntry.into_error(context))?;
            // Only an xlsb workbook has binary sheets, whose records its reader checks.
            let is_xml = !self.workbook_path.is_empty() || !path.ends_with(".bin");
            let (mut remaining_bytes, mut text_bytes) = (part.size(), 0);
            while let byte_count @ 1.. =
                part.read(&mut buffer).map_err(|_| Corruption::PartData.into_error(context))?
            {
                context.check_interrupted()?;
                let bytes = &buffer[..byte_count];
                remaining_bytes = remaining_bytes
                    .checked_sub(byte_count as u64)
                    .ok_or_else(|| Corruption::PartSize.into_error(context))?;
                text_bytes = memchr::memrchr(b'<', bytes)
                    .map_or(text_bytes + byte_count, |offset| byte_count - offset);
                if (is_worksheet || tag_bytes.is_some()) && is_xml {
                    self.max_text_bytes = self.max_text_bytes.max(text_bytes);
                }
                if self.max_text_bytes > max_row_bytes {
                    return Err(WorkbookError::TextTooLong { max_bytes: max_row_bytes }.into());
                }
                if let Some(tag_bytes) = tag_bytes {
                    self.loaded_bytes += byte_count + tag_bytes * memchr::memchr_iter(b'<', bytes).count();
                }
                self.reservation.try_resize(self.loaded_bytes + TEXT_COPIES * self.max_text_bytes)?;
            }
        }
        Ok(())
    }
}

/// Returns the workbook format of a zip archive with the normalized entry `paths`, or `None` if it is a plain
/// archive. Fails if it is another kind of document.
pub fn detect_zip_workbook(paths: &[String]) -> Result<Option<Format>, InputError> {
    let has_path = |expected: &str| paths.iter().any(|path| path == expected);
    let has_directory = |prefix: &str| paths.iter().any(|path| path.starts_with(prefix));
    let (description, hint) = if has_path("mimetype") && has_path("content.xml") {
        return Ok(Some(Format::Ods));
    } else if has_path("mimetype") && has_path("encrypted-package") {
        ("an OpenDocument file with a password", "save it without one")
    } else if has_path("index/document.iwa") {
        ("a Numbers document", "export it as xlsx or CSV")
    } else if !has_path("_rels/.rels") {
        return Ok(None);
    } else if has_directory("word/") || has_directory("ppt/") {
        ("a Word or PowerPoint document", "copy its table into a workbook")
    } else {
        return Ok(Some(if has_path("xl/workbook.bin") { Format::Xlsb } else { Format::Xlsx }));
    };
    Err(InputError::UnsupportedFile { description, hint })
}
