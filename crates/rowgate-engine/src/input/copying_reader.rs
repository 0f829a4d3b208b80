//! A stream that is copied while it is read, in case it must be read again.

use std::io::{self, BufRead, BufReader, Read};

use rowgate_core::error::Error;

use super::buffer::{BUFFER_BYTES, map_body_read_error};
use crate::context::ExecutionContext;
use crate::spool::SpoolWriter;

/// Writes the consumed bytes of a stream to a temporary file. A failure to write does not fail the reads.
pub struct CopyingReader<R> {
    inner: R,
    copy: Result<SpoolWriter, Error>,
}

impl<R: BufRead> CopyingReader<R> {
    /// The copy counts against the budgets of `context`.
    pub fn new(context: &ExecutionContext, inner: R) -> Self {
        Self { inner, copy: Ok(SpoolWriter::new(context)) }
    }

    /// Reads the rest of the stream.
    ///
    /// # Errors
    /// Fails if the stream does.
    pub fn read_remainder(&mut self) -> Result<(), Error> {
        io::copy(self, &mut io::sink()).map(drop).map_err(map_body_read_error)
    }

    /// Returns the bytes that were consumed.
    ///
    /// # Errors
    /// Fails if they could not be copied.
    pub fn into_copy(self) -> Result<impl BufRead + use<R>, Error> {
        Ok(BufReader::with_capacity(BUFFER_BYTES, self.copy?.finish()?))
    }
}

impl<R: BufRead> BufRead for CopyingReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.inner.fill_buf()
    }

    fn consume(&mut self, byte_count: usize) {
        // With unconsumed bytes in the buffer, `fill_buf` returns them and does not read.
        if byte_count > 0
            && let Ok(copy) = &mut self.copy
            && let Err(error) = self
                .inner
                .fill_buf()
                .map_err(map_body_read_error)
                .and_then(|bytes| copy.write(&bytes[..byte_count]))
        {
            self.copy = Err(error);
        }
        self.inner.consume(byte_count);
    }
}

impl<R: BufRead> Read for CopyingReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(output)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}
