//! Parquet files.
//!
//! Pages are decoded into arrays of physical values, which `arrays` validates by their logical types. The
//! decoder is given no logical types: it would overflow INT96 timestamps after the year 2262, and fail a whole
//! file for one string that is not UTF-8. The footer's statistics are never read.

mod annotations;
mod decoder;
mod error;
mod file;
mod format;
mod leaf_types;
mod levels;
mod pages;
mod prefixes;
mod reader;
mod thrift;

pub use self::format::ParquetFormat;
pub use self::reader::open_file;
