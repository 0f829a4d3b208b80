//! The workbook's file, shared by the threads that read it.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use rowgate_core::error::Error;

use crate::input::spooled_input::SpooledInput;

/// Once `failure` is set, every read of every clone fails, so that one thread's error stops the others.
#[derive(Clone)]
pub struct ArchiveFile {
    input: SpooledInput,
    pub failure: Arc<OnceLock<Error>>,
}

impl ArchiveFile {
    pub fn new(input: SpooledInput) -> Self {
        Self { input, failure: Arc::default() }
    }
}

impl Read for ArchiveFile {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        match self.failure.get() {
            Some(error) => Err(io::Error::other(error.clone())),
            None => self.input.read(output),
        }
    }
}

impl Seek for ArchiveFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.input.seek(target)
    }
}
