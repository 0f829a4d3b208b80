//! Foreign keys: columns whose values must occur in a parent table or in a list.

use std::sync::Arc;

use crate::schema::{Column, Schema};
use crate::types::KeyCollation;

/// A compiled foreign key. It has a parent, a list, or both.
#[derive(Clone, Debug)]
pub struct ForeignKey {
    /// The index of the key's columns in [`Schema::link_keys`] of its own table.
    pub key_index: usize,
    pub parent: Option<ParentKey>,
    /// A schema whose only column is the key's column, with `references` set to the list.
    pub list: Option<Arc<Schema>>,
    /// The differences that are ignored between two `string` columns (`key_ignores`).
    pub collation: KeyCollation,
    /// Whether a rejected row also rejects its parent.
    pub reject_parent: bool,
    /// Whether a violation is a warning (`severity: warning`).
    pub is_warning_only: bool,
    /// Whether a column on either side is sensitive.
    pub is_sensitive: bool,
    /// Whether the parent is this table, or refers back to it through other foreign keys.
    pub is_cyclic: bool,
}

/// The columns that a foreign key references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParentKey {
    /// An index into the dataset's tables.
    pub table_index: usize,
    /// The index of the columns in [`Schema::link_keys`] of that table.
    pub key_index: usize,
}

impl ForeignKey {
    /// Returns the column that reads the key's list, if it has one.
    pub fn get_list_column(&self) -> Option<&Column> {
        self.list.as_ref()?.columns.first()
    }

    pub fn get_list_name(&self) -> Option<&str> {
        self.get_list_column()?.references.as_deref()
    }
}
