//! Keys and foreign keys of a partition, whose values the caller compares with those of other partitions.

use rowgate_core::finding::{Finding, FindingCode, quote_value};
use rowgate_core::schema::{Dataset, ForeignKey, Schema};

use super::block::ValidatedBlock;
use super::cell_access::{get_column_cell, get_operand_position};
use super::key_encoding::{EncodedKey, KeyEntry};
use super::keys::encode_unique_keys;
use super::links::LinkViolation;

/// The value of one key in each row. Equal values have equal bytes, and `None` matches no value.
pub type KeyValues = Vec<Option<Box<[u8]>>>;

/// What a partition contributes to the comparison of keys.
#[derive(Debug, Default)]
pub struct PartitionKeys {
    /// For each row, whether its cells and rules have no error.
    pub is_valid: Vec<bool>,
    /// One for each of [`Schema::keys`].
    pub unique_keys: Vec<KeyValues>,
    /// One for each of [`Schema::link_keys`].
    pub link_keys: Vec<KeyValues>,
    /// One for each foreign key: the values that need a parent row, because they are not in its list.
    pub required_parents: Vec<KeyValues>,
}

/// A violation that the comparison of all partitions has found.
#[derive(Clone, Copy, Debug)]
pub struct KeyViolation {
    /// The index of the row in its partition.
    pub row: usize,
    /// What the row violates.
    pub kind: KeyViolationKind,
}

/// The constraint that a [`KeyViolation`] refers to.
#[derive(Clone, Copy, Debug)]
pub enum KeyViolationKind {
    /// The row with the number `first_row` has the same value of the key at `key_index`.
    Duplicate { key_index: usize, first_row: u64 },
    /// `code` is `ForeignKey`, `ParentRejected` or `ChildRejected`. The table at `child_table_index` declares
    /// the foreign key.
    Link { code: FindingCode, child_table_index: u16, foreign_key_index: u16 },
}

impl PartitionKeys {
    /// Encodes the keys of `block`, whose cells and rules must have been validated.
    pub(crate) fn from_block(
        schema: &Schema,
        foreign_keys: &[ForeignKey],
        column_positions: &[Option<usize>],
        block: &mut ValidatedBlock<'_>,
    ) -> Self {
        let unique_keys = encode_unique_keys(schema, column_positions, block, &[]);
        let block = &*block;
        let mut is_valid = vec![true; block.row_count()];
        for finding in block.findings.iter().filter(|finding| !finding.is_warning) {
            is_valid[finding.row] = false;
        }
        let encode_link = |key| collect_values(&EncodedKey::new_exact(schema, key, column_positions, block));
        let link_keys: Vec<KeyValues> = schema.link_keys.iter().map(encode_link).collect();
        let find_required_parents = |foreign_key: &ForeignKey| {
            let mut values = link_keys[foreign_key.key_index].clone();
            let list = foreign_key.get_list_column().and_then(|column| column.reference_set.as_deref());
            if let Some(list) = list {
                let (index, mut buffer) = (schema.link_keys[foreign_key.key_index].columns[0], Vec::new());
                let position = get_operand_position(column_positions, block, index);
                for (row, value) in values.iter_mut().enumerate() {
                    let cell = get_column_cell(block, row, position);
                    value.take_if(|_| {
                        list.contains_value(&schema.get_column(index).parse_value(cell), &mut buffer)
                    });
                }
            }
            values
        };
        let required_parents = foreign_keys.iter().map(find_required_parents).collect();
        Self {
            is_valid,
            unique_keys: unique_keys.iter().map(collect_values).collect(),
            link_keys,
            required_parents,
        }
    }

    /// Appends the rows of `other`, which has the same keys.
    pub(crate) fn append(&mut self, other: Self) {
        self.is_valid.extend(other.is_valid);
        let keys = self.unique_keys.iter_mut().chain(&mut self.link_keys).chain(&mut self.required_parents);
        let other_keys = other.unique_keys.into_iter().chain(other.link_keys).chain(other.required_parents);
        keys.zip(other_keys).for_each(|(values, other_values)| values.extend(other_values));
    }
}

fn collect_values(key: &EncodedKey) -> KeyValues {
    // The first byte distinguishes the two representations.
    let to_bytes = |entry: &KeyEntry| match *entry {
        KeyEntry::None => None,
        KeyEntry::Integer(integer) => Some([&[0_u8][..], &integer.to_be_bytes()[..]].concat()),
        KeyEntry::Bytes { index, .. } => Some([&[1_u8][..], key.arena.get(index as usize)].concat()),
    };
    key.entries.iter().map(|entry| to_bytes(entry).map(Vec::into_boxed_slice)).collect()
}

/// Adds a finding for each of `violations` that is in `block`. They are ascending by row, and `first_row` is
/// the index of the block's first row in the partition.
pub fn add_key_violations(
    dataset: &Dataset,
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &mut ValidatedBlock<'_>,
    (violations, first_row): (&[KeyViolation], usize),
) {
    let [start, end] = [first_row, first_row + block.row_count()]
        .map(|row| violations.partition_point(|violation| violation.row < row));
    let mut duplicates = Vec::new();
    for violation in &violations[start..end] {
        let row = violation.row - first_row;
        match violation.kind {
            KeyViolationKind::Duplicate { key_index, first_row } => {
                duplicates.push((row, key_index, first_row))
            }
            KeyViolationKind::Link { code, child_table_index, foreign_key_index } => {
                let link = LinkViolation {
                    row: row as u32,
                    code,
                    child_table_index,
                    foreign_key_index,
                    cause: None,
                };
                let mut finding = link.build_finding(dataset, column_positions, block, row);
                describe_rejected_relative(dataset, &link, &mut finding);
                block.findings.push(finding);
            }
        }
    }
    encode_unique_keys(schema, column_positions, block, &duplicates);
}

/// Sets the message for a rejected parent or child, whose root cause is in another partition.
fn describe_rejected_relative(dataset: &Dataset, link: &LinkViolation, finding: &mut Finding) {
    let child_table = &dataset.tables[usize::from(link.child_table_index)];
    let parent = child_table.foreign_keys[usize::from(link.foreign_key_index)].parent;
    let (relative, table) = match (link.code, parent) {
        (FindingCode::ParentRejected, Some(parent)) => ("the parent", &dataset.tables[parent.table_index]),
        (FindingCode::ChildRejected, _) => ("a child", child_table),
        _ => return,
    };
    finding.violation.message = format!("{relative} row in {} was rejected", quote_value(&table.name));
}
