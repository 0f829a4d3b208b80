//! What a parser of JSON rows needs from a schema.

use std::ops::Deref;
use std::sync::Arc;

use super::column::Column;
use super::names::ColumnNameIndex;
use crate::types::DataType;

/// The keys that a JSON row can have, and the structure of their values. It dereferences to the index of
/// the keys.
#[derive(Debug)]
pub struct RowLayout {
    /// The schema's columns, followed by the other keys at which a column's path starts.
    names: Arc<ColumnNameIndex>,
    /// The schema's columns if any is nested, and otherwise empty.
    pub columns: Vec<Column>,
}

impl RowLayout {
    /// `names` is the index of `columns`.
    pub(super) fn new(columns: &[Column], names: &Arc<ColumnNameIndex>) -> Arc<Self> {
        let roots = columns.iter().filter_map(|column| get_path_root(column, columns, names));
        let mut roots: Vec<&str> = roots.filter(|root| names.find_key(root).is_none()).collect();
        roots.sort_unstable();
        roots.dedup();
        let has_nested_column = columns.iter().any(|column| column.nested.is_some());
        Arc::new(Self {
            names: if roots.is_empty() { Arc::clone(names) } else { Arc::new(names.with_columns(&roots)) },
            columns: if has_nested_column { columns.to_vec() } else { Vec::new() },
        })
    }
}

impl Deref for RowLayout {
    type Target = ColumnNameIndex;

    #[inline]
    fn deref(&self) -> &ColumnNameIndex {
        &self.names
    }
}

/// Returns the first key of the path of `column`. A dotted name has none if that key is a scalar column.
pub(super) fn get_path_root<'a>(
    column: &'a Column,
    columns: &[Column],
    names: &ColumnNameIndex,
) -> Option<&'a str> {
    let path = column.path.as_ref()?;
    let is_scalar =
        |index: usize| !columns[index].data_type.is_container() && columns[index].data_type != DataType::Any;
    (path.is_explicit || !names.find_column(&path.keys[0]).is_some_and(is_scalar)).then_some(&*path.keys[0])
}
