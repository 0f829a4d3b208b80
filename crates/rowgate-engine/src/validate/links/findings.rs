//! The findings of foreign keys.

use rowgate_core::finding::{Finding, FindingCode, FindingTarget, Violation, quote_value, truncate_value};
use rowgate_core::schema::{Dataset, ForeignKey};

use crate::input::Block;
use crate::validate::cell_access::{get_column_cell, get_operand_position};
use crate::validate::root_cause::CauseReference;

/// A violation of a foreign key by one row, before the row's cells are available.
#[derive(Clone)]
pub struct LinkViolation {
    pub row: u32,
    pub code: FindingCode,
    /// The table that declares the foreign key. With `ChildRejected`, `row` is in its parent table.
    pub child_table_index: u16,
    pub foreign_key_index: u16,
    /// `None` for `ForeignKey`.
    pub cause: Option<CauseReference>,
}

impl LinkViolation {
    /// `row` is the index of the violating row in `block`.
    pub fn build_finding(
        &self,
        dataset: &Dataset,
        column_positions: &[Option<usize>],
        block: &Block<'_>,
        row: usize,
    ) -> Finding {
        let child_table = &dataset.tables[usize::from(self.child_table_index)];
        let foreign_key = &child_table.foreign_keys[usize::from(self.foreign_key_index)];
        let parent = foreign_key.parent.map(|parent| (&dataset.tables[parent.table_index], parent.key_index));
        let (table, key_index) = parent
            .filter(|_| self.code == FindingCode::ChildRejected)
            .unwrap_or((child_table, foreign_key.key_index));
        let texts = table.schema.link_keys[key_index].columns.iter().map(|&index| {
            let cell = get_column_cell(block, row, get_operand_position(column_positions, block, index));
            table.schema.get_column(index).apply_default(cell).map_or(cell.text, |cell| cell.text)
        });
        let text = (!foreign_key.is_sensitive).then(|| texts.collect::<Vec<_>>().join(", "));
        let message = match (&self.cause, parent) {
            (Some(cause), _) if self.code == FindingCode::ChildRejected => {
                format!("a child row in {} was rejected because of {cause}", quote_value(&child_table.name))
            }
            (Some(cause), Some((parent_table, _))) => {
                format!(
                    "the parent row in {} was rejected because of {cause}",
                    quote_value(&parent_table.name)
                )
            }
            _ => format!(
                "expected a value from {}, got {}",
                describe_parents(dataset, foreign_key),
                text.as_deref().map_or_else(|| "another".to_owned(), quote_value)
            ),
        };
        Finding {
            row,
            target: FindingTarget::Link(key_index),
            violation: Violation::new(self.code, message),
            value: text.map(|text| truncate_value(&text)),
            is_warning: foreign_key.is_warning_only,
            path: None,
        }
    }
}

/// Describes where the values of `foreign_key` must occur, as in `the table "customers" (id)`.
fn describe_parents(dataset: &Dataset, foreign_key: &ForeignKey) -> String {
    let table = foreign_key.parent.map(|parent| {
        let table = &dataset.tables[parent.table_index];
        format!("the table {} ({})", quote_value(&table.name), table.schema.link_keys[parent.key_index].label)
    });
    let list = foreign_key.get_list_name().map(|name| format!("the list {}", quote_value(name)));
    Vec::from_iter(table.into_iter().chain(list)).join(" or ")
}
