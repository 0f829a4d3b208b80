//! Extends `sensitive` along foreign keys, whose two sides hold the same values.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::table::Table;
use crate::schema::check::CheckSet;
use crate::schema::mapping_reader::MappingReader;
use crate::types::PatternCompiler;

/// The index of a table, and an index for [`Schema::get_column`](crate::schema::Schema::get_column).
type ColumnId = (usize, usize);

/// Makes each column sensitive that a chain of foreign keys links to a sensitive one.
pub fn propagate_sensitivity(
    reader: &mut MappingReader<'_>,
    tables: &mut [Table],
    patterns: &mut PatternCompiler,
) {
    let mut linked_columns = HashMap::<ColumnId, Vec<ColumnId>>::default();
    for (table_index, table) in tables.iter().enumerate() {
        for foreign_key in &table.foreign_keys {
            let Some(parent) = foreign_key.parent else { continue };
            let columns = &table.schema.link_keys[foreign_key.key_index].columns;
            let parent_columns = &tables[parent.table_index].schema.link_keys[parent.key_index].columns;
            for (&index, &parent_index) in columns.iter().zip(parent_columns) {
                let (child_id, parent_id) = ((table_index, index), (parent.table_index, parent_index));
                linked_columns.entry(child_id).or_default().push(parent_id);
                linked_columns.entry(parent_id).or_default().push(child_id);
            }
        }
    }
    let is_sensitive =
        |(table_index, index): ColumnId| tables[table_index].schema.get_column(index).sensitive;
    let mut pending = Vec::from_iter(linked_columns.keys().copied().filter(|&id| is_sensitive(id)));
    let mut marked_columns = vec![HashSet::<usize>::default(); tables.len()];
    while let Some(id) = pending.pop() {
        pending.extend(linked_columns.remove(&id).unwrap_or_default());
        if !is_sensitive(id) {
            marked_columns[id.0].insert(tables[id.0].schema.get_parent_index(id.1));
        }
    }
    for (table_index, (table, columns)) in tables.iter_mut().zip(marked_columns).enumerate() {
        if !columns.is_empty() {
            let mut schema = table.schema.with_sensitive_columns(|index| columns.contains(&index));
            // Compiled checks record which of their aggregates and parameters are sensitive.
            let path = format!("tables[{table_index}].schema");
            if let Some(mut reader) = reader.open_child(&path, &table.schema.document) {
                schema.checks = Arc::new(CheckSet::from_mapping(&mut reader, &schema, patterns));
            }
            table.schema = Arc::new(schema);
        }
        for foreign_key in &mut table.foreign_keys {
            let columns = &table.schema.link_keys[foreign_key.key_index].columns;
            foreign_key.is_sensitive = columns.iter().any(|&index| table.schema.get_column(index).sensitive);
        }
    }
}
