//! A sequence of JSON documents, whose rows are at a [`RecordsPath`](rowgate_core::schema::RecordsPath).
//!
//! The splitter validates the framing, which is everything around the rows, and the parser validates the rows.

mod envelope;
mod error;
mod framing;
mod parser;
mod selection;
mod splitter;
mod survey;

#[cfg(test)]
pub use envelope::RowLocation;
pub use envelope::locate_rows;
pub use parser::parse_document_chunk;
pub use splitter::DocumentSplitter;
