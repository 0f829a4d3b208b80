//! The zip archive of several outputs. Entries are stored uncompressed, because deflating them would take
//! several times as long as the validation.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::iter;
use std::ops::Range;

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::context::{ExecutionContext, TempFile};
use crate::spool::SpoolReader;

pub type ChunkStream = Box<dyn Iterator<Item = io::Result<Vec<u8>>> + Send>;

/// Returns a zip of `files` and of `report` as `report.json`. It is built when its first chunk is read.
pub fn stream_zip_archive(
    context: ExecutionContext,
    files: Vec<(String, SpoolReader)>,
    report: Option<ChunkStream>,
) -> ChunkStream {
    let archives = iter::once_with(move || build_zip_archive(&context, files, report));
    Box::new(archives.flat_map(|archive| archive.unwrap_or_else(|error| Box::new(iter::once(Err(error))))))
}

/// The files are read twice, for their checksum and for the stream, and are never copied. A zip that is
/// written in one pass has the sizes after the entries, which Java's reader rejects.
fn build_zip_archive(
    context: &ExecutionContext,
    mut files: Vec<(String, SpoolReader)>,
    report: Option<ChunkStream>,
) -> io::Result<ChunkStream> {
    let is_large = files.iter().map(|(_, file)| file.length).sum::<u64>() > 1 << 24;
    let options =
        SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(is_large);
    let writer =
        RangeSkippingWriter { file: TempFile::new(context), position: 0, skipped_ranges: RefCell::default() };
    let mut archive = ZipWriter::new(writer);
    for (name, file) in &mut files {
        archive.start_file(name.as_str(), options)?;
        if let Some(writer) = archive.get_ref() {
            writer.skipped_ranges.borrow_mut().push(writer.position..writer.position + file.length);
        }
        write_entry(&mut archive, &mut *file)?;
        file.rewind()?;
    }
    if let Some(report) = report {
        archive.start_file("report.json", options)?;
        write_entry(&mut archive, report)?;
    }

    let RangeSkippingWriter { file, skipped_ranges, .. } = archive.finish()?;
    let (mut remainder, mut entries, mut position) = (SpoolReader::new(file)?, Vec::new(), 0);
    for ((_, file), range) in files.into_iter().zip(skipped_ranges.into_inner()) {
        let mut header = vec![0; (range.start - position) as usize];
        remainder.read_exact(&mut header)?;
        entries.push(iter::once(Ok(header)).chain(file));
        position = range.end;
    }
    Ok(Box::new(entries.into_iter().flatten().chain(remainder)))
}

fn write_entry(
    archive: &mut ZipWriter<RangeSkippingWriter>,
    mut chunks: impl Iterator<Item = io::Result<Vec<u8>>>,
) -> io::Result<()> {
    // Aborting the entry frees space for the central directory. If `ZipWriter` cannot write that on drop,
    // it prints to stderr.
    chunks.try_for_each(|chunk| archive.write_all(&chunk?)).inspect_err(|_| _ = archive.abort_file())
}

/// A writer that discards the bytes in `skipped_ranges`, and stores all others contiguously in `file`.
struct RangeSkippingWriter {
    file: TempFile,
    position: u64,
    skipped_ranges: RefCell<Vec<Range<u64>>>,
}

impl Write for RangeSkippingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Only the data of the last entry is written.
        let skipped_range = self.skipped_ranges.get_mut().last().cloned().unwrap_or_default();
        let byte_count = if skipped_range.contains(&self.position) {
            (skipped_range.end - self.position).min(bytes.len() as u64) as usize
        } else {
            self.file.write(bytes)?
        };
        self.position += byte_count as u64;
        Ok(byte_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for RangeSkippingWriter {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let ranges = self.skipped_ranges.get_mut();
        let count_skipped_bytes = |position: u64| {
            ranges.iter().map(|range| position.clamp(range.start, range.end) - range.start).sum::<u64>()
        };
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => {
                (self.file.seek(SeekFrom::End(0))? + count_skipped_bytes(u64::MAX)).checked_add_signed(offset)
            }
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        self.file.seek(SeekFrom::Start(self.position - count_skipped_bytes(self.position)))?;
        Ok(self.position)
    }
}
