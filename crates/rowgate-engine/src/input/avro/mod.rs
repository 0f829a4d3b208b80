//! Avro object container files, which are decoded as they arrive.
//!
//! A scalar field becomes an array of its stored values. Any other field becomes the text of its cell, which
//! is JSON for a nested value. The decoder is Rowgate's own, because arrow-avro reads a truncated file as a
//! shorter one, bounds neither a block nor a list, cannot read a recursive record, and fails a whole file for
//! one invalid string or UUID.

mod columns;
mod container;
mod cursor;
mod error;
mod fields;
mod format;
mod reader;
mod text;

pub use self::format::AvroFormat;
