//! The path from batches of Arrow arrays to blocks, which every columnar format shares.
//!
//! 1. A [`BatchSource`] decodes batches, on several threads if it uses a [`DecodeQueue`].
//! 2. [`BatchInput`] splits the batches into chunks, without copying.
//! 3. The parser builds a block from the columns that `arrays` gives for a chunk.

mod decode_queue;
mod parser;
mod reader;
mod record_batches;

pub use self::decode_queue::{BatchStream, CorruptBatch, DecodeQueue, split_columns};
pub use self::reader::{ArrayBatch, BatchInput, BatchSource, compute_max_chunk_rows};
