//! Output files that are encoded at the end of the input: xlsx, rejected rows as Parquet or Arrow, and any
//! table from JSON with arbitrary keys.
//!
//! Workers build one batch per block with a [`BatchBuilder`]. A [`TableWriter`] spools the batches, and
//! encodes the file when all keys are known.

mod batch;
mod batch_builder;
mod contents;
mod csv;
#[cfg(feature = "parquet")]
mod typed;
mod workbook;
mod writer;

pub use self::batch_builder::{BatchBuilder, TableFragment};
pub use self::workbook::WorkbookWriter;
pub use self::writer::TableWriter;
