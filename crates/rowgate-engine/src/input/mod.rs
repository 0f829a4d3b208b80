//! Input formats: from a byte stream to [`Block`]s of cells.
//!
//! 1. [`DecodedInput::open`] decompresses and transcodes the stream, and detects its [`Format`].
//! 2. [`DecodedInput::map_columns`] matches the input's column names to a schema.
//! 3. [`ChunkReader`] splits the input into [`Chunk`]s, in order, on one thread.
//! 4. [`ChunkParser`] parses any chunk into a block, on any thread.
//!
//! Each format is a module that implements `interface::InputFormat`. To add one, add a variant to [`Format`],
//! and complete the matches that the compiler lists.

mod archive;
#[cfg(feature = "parquet")]
pub(crate) mod arrays;
#[cfg_attr(not(feature = "parquet"), path = "arrow/format.rs")]
mod arrow;
#[cfg_attr(not(feature = "parquet"), path = "avro/format.rs")]
mod avro;
mod backoff;
#[cfg(feature = "parquet")]
mod batches;
mod bitmask;
pub mod block;
mod buffer;
pub mod chunk;
pub(crate) mod column_cells;
mod compression;
mod container;
mod control_lines;
mod copying_reader;
mod csv;
mod decode;
mod delimited;
mod dialect;
mod error;
mod escape_mask;
mod file_set;
mod fixed;
mod format;
mod generated_names;
mod generated_stream;
mod header;
#[cfg(feature = "parquet")]
mod in_place;
mod interface;
mod json;
mod line_filter;
pub(crate) mod lines;
mod local_file;
mod magic_bytes;
mod metadata;
#[cfg_attr(not(feature = "parquet"), path = "parquet/format.rs")]
mod parquet;
mod parser;
mod path_columns;
mod path_tree;
mod reader;
mod records;
mod registry;
mod reimport;
pub(crate) mod reject_file;
#[cfg(feature = "parquet")]
mod resident_input;
mod row_lines;
mod shredded;
mod signatures;
pub(crate) mod sniffer;
mod source;
mod span_grid;
mod spooled_input;
mod state;
mod stream_reader;
mod typed_block;
mod typed_cells;
mod unsplit_rows;
mod upload_diagnostics;
mod workbook;

pub use self::archive::{Archive, ArchiveError, ArchiveMember, MemberReader};
pub use self::block::Block;
pub use self::buffer::map_body_read_error;
pub use self::chunk::Chunk;
pub use self::container::Container;
pub use self::copying_reader::CopyingReader;
pub(crate) use self::dialect::Dialect;
pub use self::error::{HeaderDefect, InputError};
pub use self::file_set::{FileInfo, FileSet, FileSetError, InputFile};
pub use self::format::Format;
pub use self::interface::ColumnSource;
pub(crate) use self::json::iter_members;
pub(crate) use self::json::{MAX_SHREDDED_BYTES, Shredder};
pub use self::line_filter::find_unmatched_lines;
pub use self::metadata::InputMetadata;
use self::metadata::MAX_NOTICES;
pub use self::parser::ChunkParser;
pub use self::reader::{ChunkReader, DecodedInput, MappedInput};
pub use self::registry::is_compressed_or_binary;
pub(crate) use self::reimport::{read_error_messages, restore_cell_kinds};
pub(crate) use self::shredded::{MemberCell, ShreddedValues};
pub use self::source::Input;
#[cfg(feature = "parquet")]
pub(crate) use self::spooled_input::SpooledInput;
pub use self::workbook::{SheetEntry, WorkbookFile};
