//! Workbooks: xlsx, xlsb, xls and ods.
//!
//! A dedicated thread reads one worksheet through the [`reader::WorkbookReader`] of its format, and serializes the
//! rows in the encoding of [`row_encoding`]. The encoded rows are split into chunks and parsed on the worker threads.

mod archive;
mod archive_file;
mod binary_fields;
mod cell_xml;
mod encoder;
mod error;
mod file;
mod format;
mod monitor;
mod number_format;
mod ods;
mod ods_cell;
mod package;
mod parser;
mod reader;
mod row_encoding;
mod rows;
mod syntax;
mod values;
mod xls;
mod xls_scan;
mod xlsb;
mod xlsx;
mod xml;

pub use self::archive::detect_zip_workbook;
pub use self::file::{WorkbookFile, has_compound_file_signature};
pub use self::format::WorkbookFormat;
pub use self::reader::SheetEntry;
