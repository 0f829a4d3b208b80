//! A hash table from integers to links, with a fixed capacity and linear probing.
//!
//! A lookup in hashbrown has two dependent cache misses, and the second cannot be prefetched. Here the slot
//! follows from the hash alone, so the misses of a batch of lookups overlap.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::link::Link;

const SLOTS_PER_ENTRY: usize = 2;

/// It is vacant if `link` is [`Link::MISSING`].
#[derive(Clone, Copy)]
struct Slot {
    /// An array has no alignment padding.
    key: [u8; 8],
    link: Link,
}

pub struct IntegerTable {
    /// At least one is vacant.
    slots: Vec<Slot>,
    hasher: RandomState,
}

impl Default for IntegerTable {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl IntegerTable {
    /// At most `capacity` keys may be inserted.
    pub fn with_capacity(capacity: usize) -> Self {
        let slots = vec![Slot { key: [0; 8], link: Link::MISSING }; SLOTS_PER_ENTRY * capacity + 1];
        Self { slots, hasher: RandomState::default() }
    }

    /// Returns [`Link::MISSING`] if `key` is absent.
    #[inline]
    pub fn get_link(&self, key: i64) -> Link {
        self.slots[self.find_slot_index(key)].link
    }

    /// The link of a new key is [`Link::MISSING`], which the caller must replace.
    #[inline]
    pub fn get_or_insert_link(&mut self, key: i64) -> &mut Link {
        let index = self.find_slot_index(key);
        let slot = &mut self.slots[index];
        slot.key = key.to_ne_bytes();
        &mut slot.link
    }

    /// Loads the first slot of each of `keys` into the CPU cache.
    #[inline]
    pub fn prefetch(&self, keys: impl Iterator<Item = i64>) {
        let vacant_count =
            keys.filter(|&key| self.slots[self.get_first_index(key)].link == Link::MISSING).count();
        std::hint::black_box(vacant_count);
    }

    pub fn get_memory_bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    #[inline]
    fn get_first_index(&self, key: i64) -> usize {
        ((u128::from(self.hasher.hash_one(key)) * self.slots.len() as u128) >> 64) as usize
    }

    /// Returns the slot that holds `key`, or else the vacant one for it.
    #[inline]
    fn find_slot_index(&self, key: i64) -> usize {
        let mut index = self.get_first_index(key);
        while self.slots[index].key != key.to_ne_bytes() && self.slots[index].link != Link::MISSING {
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_has_exactly_its_keys() {
        for capacity in [0, 1, 2, 3, 1000] {
            let iter_keys = || (0..capacity).map(|index| (i64::from(index) << 32, Link::from_row(index)));
            let mut table = IntegerTable::with_capacity(capacity as usize);
            for (key, link) in iter_keys() {
                assert_eq!(std::mem::replace(table.get_or_insert_link(key), link), Link::MISSING);
            }
            assert!(iter_keys().all(|(key, link)| table.get_link(key) == link));
            assert!((1..100).chain([i64::MIN, i64::MAX]).all(|key| table.get_link(key) == Link::MISSING));
            assert_eq!(table.get_link(0) == Link::MISSING, capacity == 0);
        }
    }
}
