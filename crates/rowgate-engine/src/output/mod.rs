//! Writes the rows of each block to the accepted and rejected files.

mod accepted;
mod block_rows;
mod error;
mod error_cells;
mod files;
mod format;
mod layout;
mod options;
mod rejected;
mod syntax;
mod table;
#[cfg(feature = "parquet")]
mod typed;
mod writer;

pub use self::error::{OutputError, TextLimitation, XlsxLimit};
pub use self::files::{
    BlockOutput, RowFile, RowFiles, RowFilesBuilder, RowWriters, SheetRows, write_workbook,
};
pub use self::format::OutputFormat;
pub use self::options::{ErrorStyle, Output, RowFileKind, RowFormat};
pub(crate) use self::syntax::write_json_string;
