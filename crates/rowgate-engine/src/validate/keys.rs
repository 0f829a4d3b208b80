//! Detects duplicate keys. Workers encode the keys of their blocks in parallel, and insert them in input order.

use rowgate_core::error::{Error, ErrorCode, Limit, TypedError};
use rowgate_core::finding::{Finding, FindingCode, FindingTarget, Violation, quote_value, truncate_value};
use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::schema::{Column, Key, Schema};
use rowgate_core::types::KeyCollation;

use super::block::ValidatedBlock;
use super::byte_key_index::ByteKeyIndex;
use super::cell_access::{get_column_cell, get_operand_position};
use super::integer_key_index::IntegerKeyIndex;
use super::key_encoding::{EncodedKey, KeyEntry, format_key_tag};
use crate::context::{ExecutionContext, Reservation};
use crate::input::{Block, reject_file};
use crate::pipeline::Ticket;

const UNCHANGED_KEY_MESSAGE: &str = "the row was rejected as a duplicate and its key is unchanged, \
    so change the key, or clear `errorCode` to accept the row";
const UNTAGGED_KEY_MESSAGE: &str =
    "`errorCode` marks the row as a duplicate, so clear it once the key is corrected";

/// A failure of duplicate detection or of foreign keys.
#[derive(Debug)]
pub enum KeyError {
    /// The key indexes need more memory than `max_key_bytes`.
    IndexTooLarge { max_bytes: usize },
    /// The foreign keys of a load need more memory than `max_key_bytes`.
    ForeignKeysTooLarge { max_bytes: usize },
    /// A table with foreign keys has too many rows for their 32-bit indexes.
    TooManyLinkedRows { max_rows: usize },
}

impl TypedError for KeyError {
    fn get_code(&self) -> ErrorCode {
        ErrorCode::LimitExceeded
    }

    fn to_message(&self) -> Message {
        match self {
            Self::IndexTooLarge { max_bytes } => {
                message!("the unique keys of the batch need more than {max_bytes} bytes")
            }
            Self::ForeignKeysTooLarge { max_bytes } => {
                message!("the foreign keys of the load need more than {max_bytes} bytes")
            }
            Self::TooManyLinkedRows { max_rows } => {
                message!("a table with foreign keys has more than {max_rows} rows")
            }
        }
    }

    fn get_limit(&self) -> Option<Limit> {
        (!matches!(self, Self::TooManyLinkedRows { .. })).then_some(Limit::MaxKeyBytes)
    }
}

/// Adds a finding for each duplicate key in `block`, and inserts the keys of its accepted rows into the set.
///
/// Call it for every block, after all other stages that can reject a row.
pub fn validate_keys(
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &mut ValidatedBlock<'_>,
    ticket: Ticket<'_, KeySet>,
) -> Result<(), Error> {
    let keys = encode_unique_keys(schema, column_positions, block, &[]);
    let ValidatedBlock { block, findings, .. } = block;
    let block_keys = BlockKeys { schema, column_positions, block, keys };
    ticket.run_in_order(|key_set| key_set.insert_block_keys(&block_keys, findings))
}

/// Encodes the keys of `block`, and adds a finding for each duplicate that is already known: those that a
/// reject file records, and `duplicates`, as (row, key index, number of the first row with the value).
pub(super) fn encode_unique_keys(
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &mut ValidatedBlock<'_>,
    duplicates: &[(usize, usize, u64)],
) -> Vec<EncodedKey> {
    let ValidatedBlock { block, values, findings, .. } = block;
    let encode_key = |key| EncodedKey::new(schema, key, column_positions, block, values);
    let keys = schema.keys.iter().map(encode_key).collect();
    let mut block_keys = BlockKeys { schema, column_positions, block, keys };
    block_keys.reject_reimported_duplicates(findings);
    for &(row, key_index, first_row) in duplicates {
        findings.push(block_keys.build_duplicate_finding(key_index, row, &first_row.to_string()));
    }
    block_keys.keys
}

/// The encoded keys of one block, in schema order.
struct BlockKeys<'a> {
    schema: &'a Schema,
    column_positions: &'a [Option<usize>],
    block: &'a Block<'a>,
    keys: Vec<EncodedKey>,
}

impl<'a> BlockKeys<'a> {
    /// Rejects each `duplicate` row of a reimported reject file whose key is unchanged. The first row with
    /// that key was accepted in an earlier request, so only the reject file records the collision.
    fn reject_reimported_duplicates(&mut self, findings: &mut Vec<Finding>) {
        let Self { schema, column_positions, block, .. } = *self;
        for &(row, ref errors) in &block.reimported_duplicates {
            let has_tags = errors.message.contains(reject_file::KEY_TAG_PREFIX);
            let mentions_any_key = schema.keys.iter().any(|key| errors.mentions_subject(&key.label));
            for (key_index, key) in schema.keys.iter().enumerate() {
                let message = if has_tags {
                    let tag = format_key_tag(schema, key, column_positions, block, row);
                    errors.message.contains(&tag).then_some(UNCHANGED_KEY_MESSAGE)
                } else {
                    let is_target =
                        if mentions_any_key { errors.mentions_subject(&key.label) } else { key_index == 0 };
                    is_target.then_some(UNTAGGED_KEY_MESSAGE)
                };
                let entry = &mut self.keys[key_index].entries[row];
                let Some(message) = message.filter(|_| !matches!(entry, KeyEntry::None)) else { continue };
                // `KeySet::insert_block_keys` must not report the same key a second time.
                *entry = KeyEntry::None;
                findings.push(Finding {
                    row,
                    target: FindingTarget::Key(key_index),
                    path: None,
                    violation: Violation::new(FindingCode::Duplicate, message),
                    value: self.format_key_cells(key, row).map(|text| truncate_value(&text)),
                    is_warning: self.get_declaring_column(key).is_some_and(|column| column.is_warning_only),
                });
            }
        }
    }

    /// Returns the column whose `unique: true` declares `key`, if it is declared that way.
    fn get_declaring_column(&self, key: &Key) -> Option<&'a Column> {
        key.columns.first().filter(|_| key.is_column_setting).map(|&index| self.schema.get_column(index))
    }

    /// Joins the input texts of the key's cells. Returns `None` if any of its columns is sensitive.
    fn format_key_cells(&self, key: &Key, row: usize) -> Option<String> {
        let is_sensitive = key.columns.iter().any(|&index| self.schema.get_column(index).sensitive);
        let texts = key.columns.iter().map(|&index| {
            get_column_cell(self.block, row, get_operand_position(self.column_positions, self.block, index))
                .text
        });
        (!is_sensitive).then(|| texts.collect::<Vec<_>>().join(", "))
    }

    /// `row` is an index in the block, and `first_row` is the result of [`format_row`].
    #[cold]
    fn build_duplicate_finding(&self, key_index: usize, row: usize, first_row: &str) -> Finding {
        let key = &self.schema.keys[key_index];
        let (column, text) = (self.get_declaring_column(key), self.format_key_cells(key, row));
        let collations =
            key.columns.iter().map(|&index| self.schema.get_column(index).value_type.get_key_collation());
        let collation_note = match collations
            .fold(KeyCollation::NONE, |union, collation| union | collation)
            .to_names()
            .join(", ")
        {
            names if names.is_empty() => names,
            names => format!(" (the key ignores {names})"),
        };
        let message = match (column.and_then(|column| column.message.as_ref()), &text) {
            (Some(message), _) => format!("{message} (first in row {first_row})"),
            (None, Some(text)) => {
                format!(
                    "expected a unique value, got {}, which row {first_row} has{collation_note}",
                    quote_value(text)
                )
            }
            (None, None) => {
                format!("expected a unique value, got one that row {first_row} has{collation_note}")
            }
        };
        Finding {
            row,
            target: FindingTarget::Key(key_index),
            path: None,
            violation: Violation::new(FindingCode::Duplicate, message),
            value: text.map(|text| truncate_value(&text)),
            is_warning: column.is_some_and(|column| column.is_warning_only),
        }
    }
}

/// Formats the number of a row in the batch as its number in its file, and names that if it is an earlier one.
fn format_row(files: &[(String, u64)], row: u64) -> String {
    match files.split_at(files.partition_point(|file| file.1 < row)) {
        ([.., (_, earlier_rows)], []) => (row - earlier_rows).to_string(),
        ([.., (name, earlier_rows)], _) => format!("{} of {name}", row - earlier_rows),
        ([], _) => row.to_string(),
    }
}

/// The key values of all accepted rows of a batch so far.
#[derive(Debug)]
pub struct KeySet {
    /// One for each key of the schema.
    indexes: Vec<KeyIndex>,
    row_count: u64,
    /// The name of each file, and the number of rows before it. Empty for a single input.
    files: Vec<(String, u64)>,
    memory: Reservation,
}

#[derive(Debug, Default)]
struct KeyIndex {
    integers: IntegerKeyIndex,
    bytes: ByteKeyIndex,
}

impl KeySet {
    pub fn new(context: &ExecutionContext, schema: &Schema) -> Self {
        let indexes = schema.keys.iter().map(|_| KeyIndex::default()).collect();
        Self {
            indexes,
            row_count: 0,
            files: Vec::new(),
            memory: context.create_memory_reservation("the unique keys"),
        }
    }

    /// Call it before the first block of each file of a batch.
    pub fn start_file(&mut self, name: &str) {
        self.files.push((name.to_owned(), self.row_count));
    }

    fn insert_block_keys(
        &mut self,
        block_keys: &BlockKeys<'_>,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        let mut is_row_rejected = vec![false; block_keys.block.row_count()];
        for finding in findings.iter().filter(|finding| !finding.is_warning) {
            is_row_rejected[finding.row] = true;
        }
        // Independent lookups overlap their cache misses, and load the buckets that the loop below reads.
        for (index, key) in self.indexes.iter().zip(&block_keys.keys) {
            for entry in &key.entries {
                match *entry {
                    KeyEntry::None => {}
                    KeyEntry::Integer(integer) => index.integers.prefetch(integer),
                    KeyEntry::Bytes { hash, .. } => index.bytes.prefetch(hash),
                }
            }
        }
        let mut is_duplicate = vec![false; self.indexes.len()];
        for (row, mut is_rejected) in is_row_rejected.into_iter().enumerate() {
            for (key_index, (index, key)) in self.indexes.iter().zip(&block_keys.keys).enumerate() {
                let first_row = match key.entries[row] {
                    KeyEntry::None => None,
                    KeyEntry::Integer(integer) => index.integers.find_first_row(integer),
                    KeyEntry::Bytes { index: entry_index, hash } => {
                        index.bytes.find_first_row(key.arena.get(entry_index as usize), hash)
                    }
                };
                is_duplicate[key_index] = first_row.is_some();
                if let Some(first_row) = first_row {
                    let finding = block_keys.build_duplicate_finding(
                        key_index,
                        row,
                        &format_row(&self.files, first_row),
                    );
                    is_rejected |= !finding.is_warning;
                    findings.push(finding);
                }
            }
            self.row_count += 1;
            for ((index, key), &is_duplicate) in
                self.indexes.iter_mut().zip(&block_keys.keys).zip(&is_duplicate)
            {
                match key.entries[row] {
                    _ if is_duplicate || is_rejected => {}
                    KeyEntry::None => {}
                    KeyEntry::Integer(integer) => index.integers.insert(integer, self.row_count),
                    KeyEntry::Bytes { index: entry_index, hash } => {
                        index.bytes.insert(key.arena.get(entry_index as usize), hash, self.row_count);
                    }
                }
            }
        }
        self.update_reservation()
    }

    fn update_reservation(&mut self) -> Result<(), Error> {
        let get_index_bytes =
            |index: &KeyIndex| index.integers.get_memory_bytes() + index.bytes.get_memory_bytes();
        let used_bytes: usize = self.indexes.iter().map(get_index_bytes).sum();
        let max_bytes = self.memory.context().limits().max_key_bytes;
        if used_bytes > max_bytes {
            return Err(KeyError::IndexTooLarge { max_bytes }.into());
        }
        // The margin covers reallocation, during which the old and the new buffer coexist.
        self.memory.try_resize(used_bytes / 2 * 3)
    }
}
