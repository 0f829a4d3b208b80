//! A whole input with random access, for the formats whose index is at the end.

use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use rowgate_core::error::Error;

use super::buffer::{BUFFER_BYTES, InputBuffer, map_body_read_error};
#[cfg(feature = "parquet")]
use super::resident_input::ResidentInput;
use crate::context::{ExecutionContext, TempFile, map_temp_file_error};

/// Each clone has its own read position.
#[derive(Clone)]
pub struct SpooledInput {
    storage: Arc<Storage>,
    position: u64,
    pub length: u64,
}

enum Storage {
    Temporary(Mutex<TempFile>),
    #[cfg(feature = "parquet")]
    Resident(ResidentInput),
}

impl SpooledInput {
    /// Copies the rest of `buffer` to a temporary file.
    pub fn new(context: &ExecutionContext, buffer: InputBuffer<'_>) -> Result<Self, Error> {
        Self::from_stream(context, buffer.into_stream())
    }

    fn from_stream(context: &ExecutionContext, mut stream: impl BufRead) -> Result<Self, Error> {
        let (mut file, mut length) = (BufWriter::with_capacity(BUFFER_BYTES, TempFile::new(context)), 0);
        while let bytes @ [_, ..] = stream.fill_buf().map_err(map_body_read_error)? {
            let byte_count = bytes.len();
            file.write_all(bytes).map_err(map_temp_file_error)?;
            stream.consume(byte_count);
            length += byte_count as u64;
        }
        let file = file.into_inner().map_err(|error| map_temp_file_error(error.into_error()))?;
        Ok(Self { storage: Arc::new(Storage::Temporary(Mutex::new(file))), position: 0, length })
    }
}

#[cfg(feature = "parquet")]
impl SpooledInput {
    /// Like [`Self::new`], but keeps the input in memory while there is plenty.
    pub fn buffer_in_memory(context: &ExecutionContext, buffer: InputBuffer<'_>) -> Result<Self, Error> {
        let mut stream = buffer.into_stream();
        match ResidentInput::read_stream(context, &mut stream)? {
            Ok(input) => Ok(Self::from_resident(input)),
            Err(prefix) => Self::from_stream(context, prefix.chain(stream)),
        }
    }

    pub(super) fn from_resident(input: ResidentInput) -> Self {
        Self { length: input.length(), storage: Arc::new(Storage::Resident(input)), position: 0 }
    }

    /// Reads `file`, which has been written in full.
    pub fn from_temp_file(mut file: TempFile) -> io::Result<Self> {
        let length = file.seek(SeekFrom::End(0))?;
        Ok(Self { storage: Arc::new(Storage::Temporary(Mutex::new(file))), position: 0, length })
    }

    pub fn with_position(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// Returns the `length` bytes at `start`. It allocates nothing if they lie past the end.
    pub fn read_range(&self, start: u64, length: usize) -> io::Result<bytes::Bytes> {
        if start.checked_add(length as u64).is_none_or(|end| end > self.length) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Storage::Resident(input) = &*self.storage
            && let Some(bytes) = input.read_range(start, length)?
        {
            return Ok(bytes);
        }
        let mut bytes = vec![0; length];
        self.with_position(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl Read for SpooledInput {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        match &*self.storage {
            Storage::Temporary(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(self.position))?;
                file.read(output)
            }
            #[cfg(feature = "parquet")]
            Storage::Resident(input) => input.read_at(self.position, output),
        }
        .inspect(|&byte_count| self.position += byte_count as u64)
    }
}

impl Seek for SpooledInput {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
