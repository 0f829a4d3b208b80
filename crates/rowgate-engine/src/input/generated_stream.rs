//! A byte stream whose blocks a function produces.

use std::io::{self, BufRead, Cursor, Read};

use rowgate_core::error::Error;

/// `generate_block` returns `None` at the end of the stream, and is not called after that.
pub struct GeneratedStream<F> {
    generate_block: Option<F>,
    block: Cursor<Vec<u8>>,
}

impl<F: FnMut() -> Result<Option<Vec<u8>>, Error>> GeneratedStream<F> {
    pub fn new(generate_block: F) -> Self {
        Self { generate_block: Some(generate_block), block: Cursor::default() }
    }
}

impl<F: FnMut() -> Result<Option<Vec<u8>>, Error>> BufRead for GeneratedStream<F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.block.fill_buf()?.is_empty()
            && let Some(generate_block) = &mut self.generate_block
        {
            match generate_block()? {
                Some(block) => self.block = Cursor::new(block),
                None => self.generate_block = None,
            }
        }
        self.block.fill_buf()
    }

    fn consume(&mut self, byte_count: usize) {
        self.block.consume(byte_count);
    }
}

impl<F: FnMut() -> Result<Option<Vec<u8>>, Error>> Read for GeneratedStream<F> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.block.read(output)
    }
}
