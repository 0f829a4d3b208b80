//! Parquet and Arrow output.
//!
//! Workers convert each block to arrays of the types that the schema prefers, and a [`TypedWriter`] encodes
//! them while the input is still being read. A value that does not fit widens its column's type, and the rows
//! before it are encoded again at the end.

mod encoder;
mod fixed_point;
mod fragment;
mod from_block;
mod from_text;
mod parquet;
mod precision;
mod scalar;
mod source;
mod types;
mod widen;
mod writer;

pub use self::fragment::TypedFragment;
pub use self::from_block::build_accepted_fragment;
pub use self::from_text::TextColumnBuilder;
pub use self::source::list_accepted_types;
pub use self::types::OutputType;
pub use self::writer::TypedWriter;
