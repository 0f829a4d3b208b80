//! Schema inference.
//!
//! Each cell is assigned a [`CellClass`](cell_class::CellClass) by the parsers of the column types,
//! independently of other cells. [`TableStatistics`] counts each column's cells by class, and the types are
//! selected from those counts at the end of the input. Memory use is therefore constant, and the result is
//! independent of the order in which blocks are processed.

#[cfg(feature = "parquet")]
mod binary;
mod boolean_candidates;
mod candidate;
mod cell_class;
mod classifier;
mod column;
mod constraints;
mod dialect;
mod distinct_values;
mod error;
mod footer;
mod header;
mod keys;
mod literals;
mod number_matcher;
mod numeric_candidates;
mod options;
mod profile;
mod settings;
mod sort_key;
mod stacked;
mod statistics;
mod table;
mod temporal_candidates;
mod temporal_matcher;

#[cfg(feature = "parquet")]
pub use self::binary::declare_binary_columns;
pub(crate) use self::classifier::Classifier;
pub(crate) use self::column::infer_columns;
pub use self::error::InferenceError;
pub(crate) use self::footer::{BlockTail, FooterDetector};
pub(crate) use self::keys::{KeyRegistry, KeyedCells};
pub use self::options::{InferenceOptions, Tolerance};
pub use self::profile::{ColumnProfile, NearMiss, Profile};
pub(crate) use self::statistics::TableStatistics;
pub(crate) use self::table::{TableLayout, serialize_read_options};
