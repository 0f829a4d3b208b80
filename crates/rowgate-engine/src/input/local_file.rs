//! A file of the caller, with the callback that counts the bytes read from it.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

#[derive(Clone)]
pub struct LocalFile {
    pub file: Arc<File>,
    pub on_read: Arc<dyn Fn(usize) + Send + Sync>,
}

impl Read for LocalFile {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        (&*self.file).read(output).inspect(|&byte_count| (self.on_read)(byte_count))
    }
}
