//! Column types: which cells each one accepts, their parsed values and their canonical text.
//!
//! A [`DataType`] names a type, and a [`ColumnType`] is that type compiled with the options of a column.
//! A cell passes through up to three validators. The first two only accept; a cell that they do not accept
//! goes to the next.
//!
//! 1. `ColumnType::validate_simd` validates 64 cells at a time.
//! 2. [`ColumnType::is_valid_fast`] validates one cell without building messages.
//! 3. [`ColumnType::validate_cell`] is the reference implementation, and alone creates violations.
//!
//! To add a type, add a [`DataType`] variant and a module with its validator. The compiler then lists
//! the matches to extend, and a test fails until the name is in [`DataType::NAMES`].

mod binary;
mod boolean;
mod canonical_json;
mod caseless;
mod collation;
mod column_type;
mod container;
mod data_type;
mod geography;
mod geopoint;
pub mod iso_text;
mod item_count;
mod json;
mod json_text;
mod key;
mod number;
mod options;
pub mod pattern;
mod period;
mod storage_type;
mod string;
mod temporal;
#[cfg(test)]
mod tests;
mod text;
mod uuid;
mod value;
mod violations;

pub(crate) use self::canonical_json::write_canonical as write_canonical_json;
pub use self::collation::KeyCollation;
pub use self::column_type::{ColumnType, TypedValidator};
pub use self::container::{ContainerValidator, Member, Members};
pub use self::data_type::{DataType, TypeCategory};
pub use self::number::MAX_PRECISION;
pub use self::options::{OptionErrors, scalar_to_text};
pub use self::pattern::PatternCompiler;
pub use self::storage_type::StorageType;
pub use self::string::measure_length;
pub use self::text::has_ascii_graphic_ends;
pub use self::value::{OutputKind, Value};
