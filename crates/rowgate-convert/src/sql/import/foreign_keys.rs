//! Parses foreign keys.

use super::catalog::Catalog;
use crate::sql::script::Cursor;
use rowgate_core::finding::truncate_value;

#[derive(Clone)]
pub struct ForeignKeyDefinition<'a> {
    pub columns: Vec<&'a str>,
    /// The tokens after `REFERENCES`, at least to the end of the column list.
    target: Cursor<'a>,
    /// `MATCH FULL`: either all columns are null, or none is.
    pub is_match_full: bool,
}

impl<'a> ForeignKeyDefinition<'a> {
    /// Parses the tokens after `FOREIGN KEY`.
    pub fn parse(mut element: Cursor<'a>) -> Option<Self> {
        element.take_until(&["("]);
        let columns = parse_names(element.take_group()?)?;
        let is_match_full = element.find_after("match full").is_some();
        Some(Self { columns, target: element.find_after("references")?, is_match_full })
    }

    pub fn from_column(name: &'a str, target: Cursor<'a>) -> Self {
        Self { columns: vec![name], target, is_match_full: false }
    }

    /// Returns the path of the parent table, and its columns. They are empty for its primary key.
    pub fn parse_target(&self, catalog: &Catalog) -> Option<(Vec<&'a str>, Vec<&'a str>)> {
        let mut target = self.target;
        let path = catalog.parse_path(&mut target);
        Some((path, target.take_group().map_or(Some(Vec::new()), parse_names)?))
    }

    pub fn describe(&self) -> String {
        let mut target = self.target;
        let target = target.take_until(&["on", "match", "deferrable", "not"]);
        truncate_value(&format!("FOREIGN KEY ({}) REFERENCES {target}", self.columns.join(", ")))
    }
}

/// `None` if an item is more than a name, as in PostgreSQL's `PERIOD valid_at`.
fn parse_names(list: Cursor<'_>) -> Option<Vec<&str>> {
    list.split_list().into_iter().map(|mut item| item.take_name().filter(|_| item.is_empty())).collect()
}
