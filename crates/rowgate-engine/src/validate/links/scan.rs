//! What the scan of a table records about its rows, which are indexed from 0 across all of its files.

use std::sync::Arc;

use foldhash::HashMap;
use rowgate_core::finding::{FindingCode, FindingTarget};
use rowgate_core::schema::Table;

use super::link::Link;
use super::lookup::ChildValues;
use super::rejected_rows::RejectedRows;
use crate::validate::key_encoding::EncodedKey;
use crate::validate::messages::get_target_name;
use crate::validate::root_cause::{CauseReference, RootCause};

#[derive(Default)]
pub struct TableScan {
    pub row_count: usize,
    /// The name and the first row of each file so far.
    pub files: Vec<(String, usize)>,
    /// The line of each row. Empty unless the table has a deferred foreign key.
    pub lines: Vec<u64>,
    pub rejected_rows: RejectedRows,
    /// The values of each referenced link key, with its index.
    pub referenced_values: Vec<(usize, EncodedKey)>,
    /// By foreign key, the links to a scanned table of the same group. Empty for other foreign keys.
    pub links: Vec<Vec<Link>>,
    /// By foreign key, the values whose lookup is deferred. Empty for other foreign keys.
    pub deferred_values: Vec<ChildValues>,
    /// By file index, code and target.
    cause_templates: HashMap<(usize, FindingCode, FindingTarget), Arc<RootCause>>,
}

impl TableScan {
    pub fn new(referenced_keys: &[usize], foreign_key_count: usize) -> Self {
        Self {
            referenced_values: referenced_keys.iter().map(|&index| (index, EncodedKey::default())).collect(),
            links: vec![Vec::new(); foreign_key_count],
            deferred_values: (0..foreign_key_count).map(|_| ChildValues::default()).collect(),
            ..Self::default()
        }
    }

    /// Returns the root cause for an error of `row` itself.
    pub fn create_cause(
        &mut self,
        table: &Table,
        (row, line): (usize, u64),
        code: FindingCode,
        target: &FindingTarget,
    ) -> CauseReference {
        let file_index = self.files.partition_point(|file| file.1 <= row) - 1;
        let (file_name, first_row) = &self.files[file_index];
        // The input chooses unknown keys, so they would make the number of templates unbounded.
        let target =
            if matches!(target, FindingTarget::UnknownKey(_)) { &FindingTarget::Row } else { target };
        let template = self.cause_templates.entry((file_index, code, target.clone())).or_insert_with(|| {
            let name = get_target_name(&table.schema, target).map(str::to_owned);
            let (column, rule) =
                if matches!(target, FindingTarget::Rule(_)) { (None, name) } else { (name, None) };
            Arc::new(RootCause {
                table: table.name.clone(),
                file: file_name.clone(),
                row: 0,
                line: 0,
                code,
                column,
                rule,
            })
        });
        CauseReference { template: Arc::clone(template), row: (row - first_row + 1) as u64, line }
    }
}
