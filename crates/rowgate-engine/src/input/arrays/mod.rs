//! Arrow arrays as the columns of a block.
//!
//! A fixed-width value is validated as it is stored, and is rendered as text only if a stage asks for its cell.
//! That text is what a CSV export would hold, so all formats get the same result.

mod calendar;
mod chunk_arrays;
mod dictionary;
mod error;
mod leaf;
mod render;
mod strings;
mod text_column;
mod text_limit;
mod text_size;
mod timestamp;
mod type_tree;
mod value_column;
mod values;

pub(crate) use self::chunk_arrays::ChunkArrays;
pub(super) use self::dictionary::DictionaryTracker;
pub(super) use self::error::{ArrayError, catch_decoder_panic};
pub(crate) use self::leaf::LeafType;
pub(super) use self::leaf::{push_bool, push_cell_kind, push_float};
pub(super) use self::render::{convert_to_json, push_json_string};
pub(super) use self::text_size::{estimate_text_bytes, sum_until};
pub(super) use self::timestamp::{TimestampFormat, parse_zone};
pub(crate) use self::type_tree::TypeTree;
pub(super) use self::type_tree::{MAX_DEPTH, count_leaves};
