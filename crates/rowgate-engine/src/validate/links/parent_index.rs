//! Maps each referenced value of a table to the row that represents it: the first accepted row with that
//! value, or else the first rejected one.

use std::sync::Arc;

use hashbrown::HashTable;
use rowgate_core::error::Error;

use super::integer_table::IntegerTable;
use super::link::Link;
use super::memory::LinkMemory;
use super::rejected_rows::RejectedRows;
use crate::validate::byte_key_index::{ByteArena, widen_hash};
use crate::validate::key_encoding::KeyEntry;

/// Integers are indexed by an array if that has at most this many slots for each. A hash table is no smaller.
const MAX_SLOTS_PER_INTEGER: u64 = 8;
/// An upper bound of a hash table's size for each entry, at its lowest load.
const HASH_ENTRY_BYTES: usize = 40;
/// The number of entries whose slots are prefetched together. They fit the L1 cache.
const PREFETCH_ENTRIES: usize = 128;

struct ByteEntry {
    hash: u32,
    arena_index: u32,
    link: Link,
}

#[derive(Default)]
pub struct ParentIndex {
    /// The integers from `min_integer` on, if they are dense.
    dense_integers: Vec<Link>,
    min_integer: i64,
    sparse_integers: IntegerTable,
    byte_values: HashTable<ByteEntry>,
    pub arena: Arc<ByteArena>,
    /// Whether two accepted rows have the same value.
    pub has_repeated_values: bool,
}

impl ParentIndex {
    /// `entries` has the value of each row, and refers to `arena`.
    pub fn new(
        entries: &[KeyEntry],
        arena: Arc<ByteArena>,
        rejected_rows: &RejectedRows,
        memory: &LinkMemory,
    ) -> Result<Self, Error> {
        let (mut min_integer, mut max_integer, mut integer_count, mut byte_count) =
            (i64::MAX, i64::MIN, 0, 0);
        for entry in entries {
            match *entry {
                KeyEntry::None => {}
                KeyEntry::Integer(integer) => {
                    (min_integer, max_integer) = (min_integer.min(integer), max_integer.max(integer));
                    integer_count += 1;
                }
                KeyEntry::Bytes { .. } => byte_count += 1,
            }
        }
        let span = max_integer.abs_diff(min_integer);
        let (slot_count, sparse_count) = match span < MAX_SLOTS_PER_INTEGER * integer_count as u64 {
            true => (span as usize + 1, 0),
            false => (0, integer_count),
        };
        memory.try_grow(slot_count * size_of::<Link>() + (sparse_count + byte_count) * HASH_ENTRY_BYTES)?;
        let mut index = Self {
            dense_integers: vec![Link::MISSING; slot_count],
            min_integer,
            sparse_integers: IntegerTable::with_capacity(sparse_count),
            byte_values: HashTable::with_capacity(byte_count),
            arena,
            has_repeated_values: false,
        };
        for (entry, row) in entries.iter().zip(0_u32..) {
            if (row as usize).is_multiple_of(PREFETCH_ENTRIES) {
                index.prefetch(&entries[row as usize..]);
            }
            let Some(link) = index.get_or_insert_link(*entry) else { continue };
            match link.get_parent_row() {
                None => *link = Link::from_row(row),
                Some(_) if rejected_rows.rows.contains(row) => {}
                Some(earlier_row) if rejected_rows.rows.contains(earlier_row) => *link = Link::from_row(row),
                Some(_) => index.has_repeated_values = true,
            }
        }
        Ok(index)
    }

    /// Loads the slots of the sparse integers among the first [`PREFETCH_ENTRIES`] of `entries`.
    fn prefetch(&self, entries: &[KeyEntry]) {
        if self.dense_integers.is_empty() {
            self.sparse_integers.prefetch(entries.iter().take(PREFETCH_ENTRIES).filter_map(|entry| {
                match *entry {
                    KeyEntry::Integer(integer) => Some(integer),
                    _ => None,
                }
            }));
        }
    }

    #[inline]
    fn get_or_insert_link(&mut self, entry: KeyEntry) -> Option<&mut Link> {
        Some(match entry {
            KeyEntry::None => return None,
            KeyEntry::Integer(integer) if self.dense_integers.is_empty() => {
                self.sparse_integers.get_or_insert_link(integer)
            }
            KeyEntry::Integer(integer) => {
                &mut self.dense_integers[integer.abs_diff(self.min_integer) as usize]
            }
            KeyEntry::Bytes { index: arena_index, hash } => {
                let (arena, value) = (&*self.arena, self.arena.get(arena_index as usize));
                let is_match =
                    |entry: &ByteEntry| entry.hash == hash && arena.get(entry.arena_index as usize) == value;
                let entry =
                    self.byte_values.entry(widen_hash(hash), is_match, |entry| widen_hash(entry.hash));
                &mut entry.or_insert(ByteEntry { hash, arena_index, link: Link::MISSING }).into_mut().link
            }
        })
    }

    /// Looks up each of `entries`, which refer to `arena`.
    pub fn find_links(&self, entries: &[KeyEntry], arena: &ByteArena) -> Vec<Link> {
        let find_link = |entry: &KeyEntry| match *entry {
            KeyEntry::None => Some(Link::NONE),
            KeyEntry::Integer(integer) if self.dense_integers.is_empty() => {
                Some(self.sparse_integers.get_link(integer))
            }
            KeyEntry::Integer(integer) => {
                let offset = usize::try_from(integer.checked_sub(self.min_integer)?).ok()?;
                self.dense_integers.get(offset).copied()
            }
            KeyEntry::Bytes { index, hash } => {
                let value = arena.get(index as usize);
                let is_match = |entry: &ByteEntry| {
                    entry.hash == hash && self.arena.get(entry.arena_index as usize) == value
                };
                self.byte_values.find(widen_hash(hash), is_match).map(|entry| entry.link)
            }
        };
        let mut links = Vec::with_capacity(entries.len());
        for entries in entries.chunks(PREFETCH_ENTRIES) {
            self.prefetch(entries);
            links.extend(entries.iter().map(|entry| find_link(entry).unwrap_or(Link::MISSING)));
        }
        links
    }

    pub fn get_memory_bytes(&self) -> usize {
        size_of_val(&self.dense_integers[..])
            + self.sparse_integers.get_memory_bytes()
            + self.byte_values.allocation_size()
            + self.arena.get_memory_bytes()
    }
}
