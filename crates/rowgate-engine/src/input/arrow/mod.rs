//! Arrow IPC streams and files.
//!
//! A stream is read in order, so its batches are validated as they arrive. A file is read through its footer.
//! The library decodes a message only after `message` has checked every size in it.

mod error;
mod file;
mod format;
mod message;
mod reader;
mod stream;

pub use self::file::open_file;
pub use self::format::ArrowFormat;
