//! What the importers and exporters of languages with several tables share.

mod draft;
mod export;
mod import;

pub use draft::{TableDraft, Tolerance, format_in_list};
pub use export::{ExportedForeignKey, ExportedTable, collect_tables};
pub use import::{
    ImportedForeignKey, ImportedTable, build_dataset, check_table_count, select_schema, to_string_list,
};
