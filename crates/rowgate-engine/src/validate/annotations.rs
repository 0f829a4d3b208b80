//! What a dataset or a batch of several files adds to the rejected rows of a block.

use std::collections::BTreeMap;

use super::root_cause::CauseReference;

/// Both maps are keyed by the row's index in its block.
#[derive(Debug, Default)]
pub struct RowAnnotations {
    /// For each row that another row's rejection has rejected.
    pub root_causes: BTreeMap<usize, CauseReference>,
    /// The text that follows the errors in a reject file's `errorMessage`.
    pub error_tags: BTreeMap<usize, String>,
}

impl RowAnnotations {
    pub fn add_error_tag(&mut self, row: usize, tag: &str) {
        self.error_tags.entry(row).or_default().extend([" ", tag]);
    }
}
