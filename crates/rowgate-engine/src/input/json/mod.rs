//! JSON documents and NDJSON.
//!
//! A splitter finds row boundaries without parsing the rows, so that chunks can be parsed in parallel.
//! Results and messages are independent of the chunk boundaries: a malformed array always fails at its first
//! invalid byte, and key prediction affects only speed.

mod boundaries;
mod detect;
mod document;
mod error;
mod format;
mod key_prefix;
mod keys;
mod lines;
mod members;
mod nested;
mod row;
mod scalar;
mod shredder;
mod structural_index;
mod syntax;
#[cfg(test)]
mod tests;
mod token;
mod value;

pub use detect::detect_format;
pub use format::{JsonArrayFormat, NdjsonFormat};
pub use members::iter_members;
pub use shredder::{MAX_SHREDDED_BYTES, Shredder};
