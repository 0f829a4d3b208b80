//! Maps the encoded values of one key to the first row that has each. Lookups compare whole values.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The sorted run moves into the hash table once that has this many times as many values.
const MAX_UNSORTED_RATIO: usize = 64;

/// The seed is random for each process, so that an input cannot be crafted to collide.
#[inline]
pub fn hash_key(value: &[u8]) -> u32 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    HASHER.hash_one(value) as u32
}

/// Byte strings in one contiguous buffer.
#[derive(Debug, Default)]
pub struct ByteArena {
    pub bytes: Vec<u8>,
    end_offsets: Vec<usize>,
}

impl ByteArena {
    /// Returns the end offset of the last entry.
    #[inline]
    pub fn get_end_offset(&self) -> usize {
        self.end_offsets.last().copied().unwrap_or(0)
    }

    /// Makes an entry of the bytes appended since the last one, and returns its index.
    #[inline]
    pub fn finish_entry(&mut self) -> usize {
        self.end_offsets.push(self.bytes.len());
        self.end_offsets.len() - 1
    }

    /// Appends the entries of `other`, and returns the index of the first.
    pub fn append(&mut self, other: &Self) -> usize {
        let (first_index, start) = (self.end_offsets.len(), self.get_end_offset());
        self.bytes.extend_from_slice(&other.bytes[..other.get_end_offset()]);
        self.end_offsets.extend(other.end_offsets.iter().map(|end| start + end));
        first_index
    }

    pub fn get_memory_bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&self.end_offsets[..])
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous_index| self.end_offsets[previous_index]);
        &self.bytes[start..self.end_offsets[index]]
    }
}

/// Values with their rows, in insertion order.
#[derive(Debug, Default)]
struct KeyEntries {
    values: ByteArena,
    rows: Vec<u64>,
}

impl KeyEntries {
    #[inline]
    fn push(&mut self, value: &[u8], row: u64) {
        self.values.bytes.extend_from_slice(value);
        self.values.finish_entry();
        self.rows.push(row);
    }

    fn get_memory_bytes(&self) -> usize {
        self.values.get_memory_bytes() + size_of_val(&self.rows[..])
    }
}

/// Exports are often sorted by their key. A new maximum is unique without a lookup, and is appended to a
/// sorted run. Only the other values go into a hash table.
#[derive(Debug, Default)]
pub struct ByteKeyIndex {
    sorted_run: KeyEntries,
    unsorted: KeyEntries,
    /// A hash and an index into `unsorted`. Storing the hash lets the table grow without reading values.
    table: HashTable<(u32, u32)>,
    /// Whether the sorted run has moved into the hash table, and is no longer used.
    is_hash_only: bool,
}

impl ByteKeyIndex {
    #[inline]
    pub fn find_first_row(&self, value: &[u8], hash: u32) -> Option<u64> {
        if self.is_new_maximum(value) {
            return None;
        }
        let is_match = |&(entry_hash, index): &(u32, u32)| {
            entry_hash == hash && self.unsorted.values.get(index as usize) == value
        };
        match self.table.find(widen_hash(hash), is_match) {
            Some(&(_, index)) => Some(self.unsorted.rows[index as usize]),
            None => self.search_sorted_run(value),
        }
    }

    /// Loads the bucket of `hash` into the CPU cache.
    #[inline]
    pub fn prefetch(&self, hash: u32) {
        std::hint::black_box(self.table.find(widen_hash(hash), |_| true).is_some());
    }

    /// `value` must not be in the index.
    #[inline]
    pub fn insert(&mut self, value: &[u8], hash: u32, row: u64) {
        if self.is_new_maximum(value) {
            return self.sorted_run.push(value, row);
        }
        let entry = (hash, self.unsorted.rows.len() as u32);
        self.table.insert_unique(widen_hash(hash), entry, |&(hash, _)| widen_hash(hash));
        self.unsorted.push(value, row);
        if !self.is_hash_only && self.unsorted.rows.len() > MAX_UNSORTED_RATIO * self.sorted_run.rows.len() {
            self.move_run_to_hash_table();
        }
    }

    #[cold]
    fn move_run_to_hash_table(&mut self) {
        self.is_hash_only = true;
        let run = std::mem::take(&mut self.sorted_run);
        for (index, &row) in run.rows.iter().enumerate() {
            self.insert(run.values.get(index), hash_key(run.values.get(index)), row);
        }
    }

    /// Returns a size above every limit if the 32-bit indexes are about to overflow.
    pub fn get_memory_bytes(&self) -> usize {
        if self.table.len() > i32::MAX as usize {
            return isize::MAX as usize / 1024;
        }
        self.sorted_run.get_memory_bytes() + self.unsorted.get_memory_bytes() + self.table.allocation_size()
    }

    #[inline]
    fn is_new_maximum(&self, value: &[u8]) -> bool {
        let run = &self.sorted_run;
        !self.is_hash_only
            && run.rows.len().checked_sub(1).is_none_or(|last_index| value > run.values.get(last_index))
    }

    fn search_sorted_run(&self, value: &[u8]) -> Option<u64> {
        let (mut low, mut high) = (0, self.sorted_run.rows.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.sorted_run.values.get(middle).cmp(value) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(self.sorted_run.rows[middle]),
            }
        }
        None
    }
}

/// `HashTable` uses both the high and the low bits of a 64-bit hash.
#[inline]
pub fn widen_hash(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_the_sorted_run_keeps_its_values() {
        let iter_entries = || [500, 998, 999].into_iter().chain(0..500_u32).map(u32::to_be_bytes).zip(1..);
        let mut index = ByteKeyIndex::default();
        for (value, row) in iter_entries() {
            assert_eq!(index.find_first_row(&value, hash_key(&value)), None);
            index.insert(&value, hash_key(&value), row);
        }
        assert!(index.is_hash_only);
        assert!(
            iter_entries().all(|(value, row)| index.find_first_row(&value, hash_key(&value)) == Some(row))
        );
    }
}
