//! Describes the values that columns with a path read as the members of one column.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::schema::column::{Column, Nested};
use crate::schema::names::ColumnNameIndex;
use crate::types::DataType;

impl Column {
    /// Returns `base`, the column that reads a whole value, with a member at each of `paths`: the keys below
    /// that value, and the column that reads there. A member of `base` takes precedence.
    ///
    /// The result only tells a typed input how to render each leaf. It cannot validate.
    pub fn with_path_members(base: Option<&Column>, paths: &[(&[String], &Column)]) -> Option<Column> {
        let base = base.or_else(|| paths.iter().find(|(keys, _)| keys.is_empty()).map(|&(_, column)| column));
        let mut paths_by_key = BTreeMap::<&str, Vec<(&[String], &Column)>>::new();
        for &(keys, column) in paths {
            if let Some((key, remaining_keys)) = keys.split_first() {
                paths_by_key.entry(key.as_str()).or_default().push((remaining_keys, column));
            }
        }
        if paths_by_key.is_empty() {
            return base.cloned();
        }
        let mut members = base.map_or(Vec::new(), |base| base.members().to_vec());
        for (key, paths) in paths_by_key {
            let index = base.and_then(|base| base.find_reading_member(Some(key)));
            let member = Self::with_path_members(index.map(|index| &members[index]), &paths)?;
            match index {
                Some(index) => members[index] = member,
                None => members.push(Column { name: key.to_owned(), aliases: Vec::new(), ..member }),
            }
        }
        let names = Arc::new(ColumnNameIndex::new(&members, None));
        let mut column = base.unwrap_or(paths[0].1).clone();
        if base.is_none() {
            (column.data_type, column.path, column.pointer) = (DataType::Any, None, String::new());
        }
        column.nested = Some(Arc::new(Nested { members, names }));
        Some(column)
    }

    /// Returns the index of the member that reads the field `name` of a typed input's struct or, if `name` is
    /// `None`, the items of its list or the values of its map.
    pub fn find_reading_member(&self, name: Option<&str>) -> Option<usize> {
        let nested = self.nested.as_ref()?;
        match (&self.data_type, name) {
            (DataType::Struct(_), None) => None,
            (DataType::List(_) | DataType::Map(_), _) | (_, None) => Some(0),
            (_, Some(name)) => nested.names.find_column(name),
        }
    }
}
