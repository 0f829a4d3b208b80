//! calamine buffers a whole cell, whatever its size. If it reads much input without returning a cell,
//! the sizes of all cells are checked before it may read more.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use rowgate_core::error::Error;

use super::archive_file::ArchiveFile;
use super::cell_xml::check_cell_sizes;
use super::xml::Parts;
use crate::context::Reservation;
use crate::input::buffer::BUFFER_BYTES;

/// Compressed bytes. Deflate expands them at most 1,032 times.
const MAX_UNCHECKED_BYTES: usize = 16 << 10;
const MAX_READ_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct CellSizeMonitor {
    /// The compressed bytes read since the last cell.
    pending_bytes: AtomicUsize,
    sheet: Mutex<Option<MonitoredSheet>>,
}

struct MonitoredSheet {
    parts: Parts,
    path: String,
    check_result: Option<Result<Reservation, Error>>,
}

impl CellSizeMonitor {
    pub fn start(&self, parts: Parts, sheet_path: String) {
        self.reset();
        *self.sheet.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(MonitoredSheet { parts, path: sheet_path, check_result: None });
    }

    #[inline]
    pub fn reset(&self) {
        self.pending_bytes.store(0, Relaxed);
    }

    fn add_bytes(&self, byte_count: usize) -> Result<(), Error> {
        if self.pending_bytes.fetch_add(byte_count, Relaxed) > MAX_UNCHECKED_BYTES
            && let Some(MonitoredSheet { parts, path, check_result }) =
                &mut *self.sheet.lock().unwrap_or_else(PoisonError::into_inner)
        {
            let result = check_result.get_or_insert_with(|| check_cell_sizes(parts, path));
            result.as_ref().map_err(Error::clone)?;
        }
        Ok(())
    }
}

pub struct MonitoredFile {
    input: BufReader<ArchiveFile>,
    monitor: Arc<CellSizeMonitor>,
}

impl MonitoredFile {
    pub fn new(file: ArchiveFile, monitor: Arc<CellSizeMonitor>) -> Self {
        Self { input: BufReader::with_capacity(BUFFER_BYTES, file), monitor }
    }
}

impl Read for MonitoredFile {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.input.by_ref().take(MAX_READ_BYTES as u64).read(output)?;
        self.monitor
            .add_bytes(byte_count)
            .map_err(|error| io::Error::other(self.input.get_ref().failure.get_or_init(|| error).clone()))?;
        Ok(byte_count)
    }
}

impl Seek for MonitoredFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.input.seek(position)
    }
}
