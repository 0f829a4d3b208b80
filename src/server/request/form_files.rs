//! The files of a multipart form. A job reads their contents as one stream, and splits it at the recorded offsets.

use std::io::{self, BufRead, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rowgate_core::error::Error;
use rowgate_core::schema::Schema;
use rowgate_engine::{
    CopyingReader, ExecutionContext, FileInfo, FileSet, Report, ValidationOptions, validate_files,
    validate_rows,
};

/// The parts that have started, each with the offset of its content in the stream. A part is added before
/// any of its content can be read. Clones share the list.
#[derive(Clone, Default)]
pub struct FormFiles(Arc<Mutex<Vec<(u64, FileInfo)>>>);

impl FormFiles {
    fn lock_parts(&self) -> MutexGuard<'_, Vec<(u64, FileInfo)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the number of parts so far.
    pub(super) fn add_part(&self, offset: u64, info: FileInfo) -> usize {
        let mut parts = self.lock_parts();
        parts.push((offset, info));
        parts.len()
    }

    fn get_part(&self, index: usize) -> Option<(u64, FileInfo)> {
        self.lock_parts().get(index).cloned()
    }

    /// Adds the parts from `first_index` on to `files`. `stream` must be at the start of that part.
    pub fn read_files(
        &self,
        first_index: usize,
        stream: &mut dyn BufRead,
        files: &mut FileSet,
    ) -> Result<(), Error> {
        let mut index = first_index;
        while let Some((position, info)) = self.get_part(index) {
            files.add_stream(info, PartReader { files: self, index, position, stream })?;
            index += 1;
        }
        Ok(())
    }

    /// Validates the first part as it arrives. If others follow, it validates all of them again in name order.
    /// `options` must not include what the headers of a part declare.
    pub fn validate_parts(
        &self,
        context: &ExecutionContext,
        schema: &Arc<Schema>,
        options: &ValidationOptions,
        stream: &mut dyn BufRead,
    ) -> Result<Report, Error> {
        let (_, info) = self.get_part(0).unwrap_or_default();
        let mut first_options = ValidationOptions { format: info.format, ..options.clone() };
        (first_options.read_options.encoding, first_options.read_options.compression) =
            (info.encoding, info.compression);
        let mut first_part =
            CopyingReader::new(context, PartReader { files: self, index: 0, position: 0, stream });
        let report = validate_rows(context, schema, &first_options, &mut first_part)?;
        first_part.read_remainder()?;
        if self.get_part(1).is_none() {
            return Ok(report);
        }
        drop(report);
        let mut files = FileSet::new(context);
        files.add_stream(info, first_part.into_copy()?)?;
        self.read_files(1, stream, &mut files)?;
        validate_files(context, schema, options, files)
    }
}

struct PartReader<'a> {
    files: &'a FormFiles,
    index: usize,
    /// The offset of the next byte of `stream`.
    position: u64,
    stream: &'a mut dyn BufRead,
}

impl BufRead for PartReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let bytes = self.stream.fill_buf()?;
        let end = self.files.lock_parts().get(self.index + 1).map_or(u64::MAX, |part| part.0);
        Ok(&bytes[..(end - self.position).min(bytes.len() as u64) as usize])
    }

    fn consume(&mut self, byte_count: usize) {
        self.position += byte_count as u64;
        self.stream.consume(byte_count);
    }
}

impl Read for PartReader<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(output)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}
