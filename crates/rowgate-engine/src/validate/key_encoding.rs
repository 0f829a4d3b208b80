//! Encodes the values of unique keys, so that equal values have equal encodings.

use rowgate_core::schema::{Column, Key, Schema};
use rowgate_core::simd::cell_vector::{LANES, build_mask, iter_set_bits, mask_first_lanes};
use rowgate_core::types::{KeyCollation, Value};

use super::block::ValidatedBlock;
use super::byte_key_index::{ByteArena, hash_key};
use super::cell_access::{get_column_cell, get_operand_position};
use super::parsed_values::{ParsedValues, ParsedVector};
use crate::input::{Block, reject_file};

/// The size of an integer that [`Value::write_key`] has encoded.
const INTEGER_KEY_BYTES: usize = 9;

/// The values of one key in one block, with an entry for each row.
#[derive(Default)]
pub struct EncodedKey {
    pub entries: Vec<KeyEntry>,
    pub arena: ByteArena,
}

#[derive(Clone, Copy)]
pub enum KeyEntry {
    /// A part of the key is null or invalid, so the row cannot be a duplicate.
    None,
    /// One integer, or several small ones packed by [`pack_integers`].
    Integer(i64),
    /// An index into [`EncodedKey::arena`], and the hash of that value.
    Bytes { index: u32, hash: u32 },
}

/// One column of a key in one vector.
struct KeyPart<'a> {
    column: &'a Column,
    position: Option<usize>,
    parsed: ParsedVector<'a>,
    collation: KeyCollation,
    nulls_collide: bool,
}

impl EncodedKey {
    pub fn new(
        schema: &Schema,
        key: &Key,
        column_positions: &[Option<usize>],
        block: &Block<'_>,
        values: &ParsedValues,
    ) -> Self {
        Self::encode_block(schema, key, column_positions, (block, values), false)
    }

    /// Encodes a link key, to which the `key_ignores` and `nulls_collide` of its columns do not apply.
    pub fn new_exact(
        schema: &Schema,
        key: &Key,
        column_positions: &[Option<usize>],
        block: &ValidatedBlock<'_>,
    ) -> Self {
        Self::encode_block(schema, key, column_positions, (&block.block, &block.values), true)
    }

    /// Encodes `values` as the entry of `row`, unless one is null or invalid. Returns whether it did.
    pub fn try_set_entry(&mut self, key: &Key, row: usize, values: &[Value<'_>]) -> bool {
        let is_complete = !values.iter().any(|value| matches!(value, Value::Null | Value::Invalid));
        if is_complete {
            let start = self.arena.get_end_offset();
            self.arena.bytes.truncate(start);
            for (value, &collation) in values.iter().zip(&key.link_collations) {
                write_key_part(value, collation, &mut self.arena.bytes);
            }
            self.entries[row] = finish_entry(values.len(), &mut self.arena);
        }
        is_complete
    }

    /// Appends the rows of `other`, and returns their size in bytes.
    pub fn append(&mut self, other: &Self) -> usize {
        let first_index = self.arena.append(&other.arena) as u32;
        self.entries.extend(other.entries.iter().map(|&entry| match entry {
            KeyEntry::Bytes { index, hash } => KeyEntry::Bytes { index: first_index + index, hash },
            entry => entry,
        }));
        size_of_val(&other.entries[..]) + other.arena.get_memory_bytes()
    }

    fn encode_block(
        schema: &Schema,
        key: &Key,
        column_positions: &[Option<usize>],
        (block, values): (&Block<'_>, &ParsedValues),
        is_exact: bool,
    ) -> Self {
        let (mut entries, mut arena) = (Vec::with_capacity(block.row_count()), ByteArena::default());
        let mut parts = Vec::with_capacity(key.columns.len());
        for first_row in block.iter_vector_starts() {
            let build_part = |(part_index, &column_index): (usize, &usize)| {
                let column = schema.get_column(column_index);
                KeyPart {
                    column,
                    position: get_operand_position(column_positions, block, column_index),
                    parsed: ParsedVector::new(column, column_index, values, first_row),
                    collation: if is_exact {
                        key.link_collations[part_index]
                    } else {
                        column.value_type.get_key_collation()
                    },
                    nulls_collide: column.nulls_collide && !is_exact,
                }
            };
            parts.clear();
            parts.extend(key.columns.iter().enumerate().map(build_part));
            let row_count = LANES.min(block.row_count() - first_row);
            let (packed, packed_mask) = pack_vectors(&parts).unwrap_or(([0; LANES], 0));
            entries.extend(packed[..row_count].iter().map(|&integer| KeyEntry::Integer(integer)));
            for row in iter_set_bits(mask_first_lanes(row_count) & !packed_mask).map(|lane| first_row + lane)
            {
                entries[row] = encode_entry(&parts, block, row, &mut arena);
            }
        }
        Self { entries, arena }
    }
}

/// Packs the integer parts of a key into one integer, which keeps their order.
#[derive(Clone, Copy)]
struct IntegerPacker {
    /// Each part's share of 64 bits.
    bit_count: u32,
}

impl IntegerPacker {
    #[inline(always)]
    fn new(part_count: usize) -> Option<Self> {
        let bit_count = i64::BITS.checked_div(part_count as u32)?;
        (bit_count > 0).then_some(Self { bit_count })
    }

    /// Returns 0 if `integer` fits `bit_count` bits.
    #[inline(always)]
    fn get_excess_bits(self, integer: i64) -> u64 {
        (integer as u64).wrapping_add(1 << (self.bit_count - 1)).unbounded_shr(self.bit_count)
    }

    #[inline(always)]
    fn append_part(self, packed: i64, integer: i64) -> i64 {
        packed.unbounded_shl(self.bit_count).wrapping_add(integer)
    }
}

/// Returns `None` unless each integer is present and fits its share of 64 bits.
#[inline(always)]
fn pack_integers(mut integers: impl ExactSizeIterator<Item = Option<i64>>) -> Option<i64> {
    let packer = IntegerPacker::new(integers.len())?;
    integers.try_fold(0, |packed, integer| {
        Some(packer.append_part(packed, integer.filter(|&integer| packer.get_excess_bits(integer) == 0)?))
    })
}

/// Applies [`pack_integers`] to each lane of `parts`, and also returns the lanes that have a result.
#[inline(always)]
fn pack_vectors(parts: &[KeyPart<'_>]) -> Option<([i64; LANES], u64)> {
    let (packer, mut packed, mut packed_mask) = (IntegerPacker::new(parts.len())?, [0; LANES], u64::MAX);
    for part in parts {
        let (integers, integer_mask) = part.parsed.get_integers()?;
        packed_mask &= integer_mask;
        if integers.iter().fold(0, |bits, &integer| bits | packer.get_excess_bits(integer)) != 0 {
            packed_mask &= build_mask(|lane| packer.get_excess_bits(integers[lane]) == 0);
        }
        for (packed, &integer) in packed.iter_mut().zip(integers) {
            *packed = packer.append_part(*packed, integer);
        }
    }
    Some((packed, packed_mask))
}

fn encode_entry(parts: &[KeyPart<'_>], block: &Block<'_>, row: usize, arena: &mut ByteArena) -> KeyEntry {
    let (start, bytes) = (arena.get_end_offset(), &mut arena.bytes);
    bytes.truncate(start);
    let mut skipped_null_count = 0;
    for part in parts {
        let get_cell = || get_column_cell(block, row, part.position);
        if let Some(integer) = part.parsed.get_integer(row) {
            Value::Int(integer).write_key(bytes);
        } else if part.parsed.is_verbatim_text(row) && part.collation == KeyCollation::NONE {
            Value::Text(get_cell().text.into()).write_key(bytes);
        } else if let Some(value) = part.parsed.get_key_value(row) {
            value.write_key(bytes);
        } else {
            match part.column.parse_value(get_cell()) {
                Value::Null if part.nulls_collide => {
                    skipped_null_count += usize::from(part.column.skips_all_null_keys);
                    if skipped_null_count == parts.len() {
                        return KeyEntry::None;
                    }
                    Value::Null.write_key(bytes);
                }
                Value::Null | Value::Invalid => return KeyEntry::None,
                value => write_key_part(&value, part.collation, bytes),
            }
        }
    }
    finish_entry(parts.len(), arena)
}

/// Returns the entry for the bytes of `part_count` values that follow the last entry of `arena`.
#[inline]
fn finish_entry(part_count: usize, arena: &mut ByteArena) -> KeyEntry {
    let (start, bytes) = (arena.get_end_offset(), &arena.bytes);
    let encoded_parts = bytes[start..].chunks(INTEGER_KEY_BYTES);
    if encoded_parts.len() == part_count
        && let Some(integer) = pack_integers(encoded_parts.map(Value::decode_integer_key))
    {
        return KeyEntry::Integer(integer);
    }
    let hash = hash_key(&bytes[start..]);
    KeyEntry::Bytes { index: arena.finish_entry() as u32, hash }
}

#[inline]
fn write_key_part(value: &Value<'_>, collation: KeyCollation, bytes: &mut Vec<u8>) {
    match value {
        Value::Text(text) if collation != KeyCollation::NONE => collation.write_key(text, bytes),
        value => value.write_key(bytes),
    }
}

/// Returns the tag by which a reject file's `errorMessage` identifies the value of `key` in `row`.
///
/// The checksum covers the parsed value, so `007` and `7` in an integer column have the same tag.
pub fn format_key_tag(
    schema: &Schema,
    key: &Key,
    column_positions: &[Option<usize>],
    block: &Block<'_>,
    row: usize,
) -> String {
    let mut bytes = key.label.clone().into_bytes();
    for &column_index in &key.columns {
        let column = schema.get_column(column_index);
        let value = column.parse_value(get_column_cell(
            block,
            row,
            get_operand_position(column_positions, block, column_index),
        ));
        write_key_part(&value, column.value_type.get_key_collation(), &mut bytes);
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(&bytes);
    format!("{}{:08x}]", reject_file::KEY_TAG_PREFIX, checksum.sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_packed_only_within_their_share_of_bits() {
        let pack = |integers: &[i64]| pack_integers(integers.iter().copied().map(Some));
        let (min, max) = (i64::from(i32::MIN), i64::from(i32::MAX));
        assert_eq!([pack(&[i64::MIN]), pack(&[i64::MAX])], [Some(i64::MIN), Some(i64::MAX)]);
        assert_eq!([pack(&[1, min]), pack(&[1, max])], [Some((1 << 32) + min), Some((1 << 32) + max)]);
        assert_eq!([pack(&[1, min - 1]), pack(&[max + 1, 1]), pack(&[0; 65])], [None; 3]);
    }
}
