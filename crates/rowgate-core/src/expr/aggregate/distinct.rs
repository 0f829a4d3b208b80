//! The state of `COUNT(DISTINCT)`: a set of values that compares them in full.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::types::Value;

/// The size of a hash table's bucket for an integer, with its control byte.
const INTEGER_BUCKET_BYTES: usize = size_of::<i64>() + 1;
const KEY_BUCKET_BYTES: usize = size_of::<KeyEntry>() + 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "SerializedSet", from = "SerializedSet")]
pub struct DistinctSet {
    integers: HashSet<i64>,
    /// The other values, encoded by [`Value::write_key`] and concatenated.
    key_bytes: Vec<u8>,
    keys: HashTable<KeyEntry>,
}

/// A range of `key_bytes`. Storing its hash lets the table grow and merge without hashing again.
#[derive(Clone, Copy, Debug)]
struct KeyEntry {
    start: usize,
    length: u32,
    hash: u32,
}

impl KeyEntry {
    fn get_range(self) -> Range<usize> {
        self.start..self.start + self.length as usize
    }

    /// `HashTable` uses both the high and the low bits of a 64-bit hash.
    fn widen_hash(&self) -> u64 {
        u64::from(self.hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl DistinctSet {
    #[inline]
    pub fn insert_value(&mut self, value: &Value<'_>) {
        if let Value::Int(integer) = *value {
            self.integers.insert(integer);
            return;
        }
        let start = self.key_bytes.len();
        value.write_key(&mut self.key_bytes);
        // A decimal such as 2.0 equals an integer.
        if let Some(integer) = Value::decode_integer_key(&self.key_bytes[start..]) {
            self.integers.insert(integer);
            return self.key_bytes.truncate(start);
        }
        self.insert_appended_key(start, hash_key(&self.key_bytes[start..]));
    }

    /// Inserts the key at `key_bytes[start..]`, or removes those bytes if the set already has it.
    #[inline]
    fn insert_appended_key(&mut self, start: usize, hash: u32) {
        let key = &self.key_bytes[start..];
        let entry = KeyEntry { start, length: key.len() as u32, hash };
        let is_equal = |other: &KeyEntry| other.hash == hash && &self.key_bytes[other.get_range()] == key;
        if self.keys.find(entry.widen_hash(), is_equal).is_some() {
            self.key_bytes.truncate(start);
        } else {
            self.keys.insert_unique(entry.widen_hash(), entry, KeyEntry::widen_hash);
        }
    }

    fn insert_key(&mut self, key: &[u8], hash: u32) {
        let start = self.key_bytes.len();
        self.key_bytes.extend_from_slice(key);
        self.insert_appended_key(start, hash);
    }

    pub fn merge(&mut self, other: &Self) {
        self.integers.reserve(other.integers.len());
        self.integers.extend(&other.integers);
        self.keys.reserve(other.keys.len(), KeyEntry::widen_hash);
        self.key_bytes.reserve(other.key_bytes.len());
        for entry in &other.keys {
            self.insert_key(&other.key_bytes[entry.get_range()], entry.hash);
        }
    }

    pub fn count_values(&self) -> usize {
        self.integers.len() + self.keys.len()
    }

    #[inline]
    pub fn get_heap_bytes(&self) -> usize {
        count_buckets(self.integers.capacity()) * INTEGER_BUCKET_BYTES
            + count_buckets(self.keys.capacity()) * KEY_BUCKET_BYTES
            + self.key_bytes.capacity()
    }

    /// Returns an upper bound on the bytes that [`Self::merge`] allocates.
    pub fn estimate_merge_bytes(&self, other: &Self) -> usize {
        // A container that must grow allocates at most twice the required capacity.
        let get_new_capacity =
            |length: usize, capacity: usize| if length > capacity { 2 * length } else { 0 };
        let integer_capacity =
            get_new_capacity(self.integers.len() + other.integers.len(), self.integers.capacity());
        let key_capacity = get_new_capacity(self.keys.len() + other.keys.len(), self.keys.capacity());
        count_buckets(integer_capacity) * INTEGER_BUCKET_BYTES
            + count_buckets(key_capacity) * KEY_BUCKET_BYTES
            + get_new_capacity(self.key_bytes.len() + other.key_bytes.len(), self.key_bytes.capacity())
    }
}

/// Returns the number of buckets of a hash table that holds `capacity` entries.
#[inline]
fn count_buckets(capacity: usize) -> usize {
    capacity + capacity / 7
}

/// The seed is random for each process, so that an input cannot be crafted to collide.
#[inline]
fn hash_key(key: &[u8]) -> u32 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    HASHER.hash_one(key) as u32
}

/// The values of a set without their hashes, which differ between processes.
#[derive(Serialize, Deserialize)]
struct SerializedSet {
    integers: HashSet<i64>,
    keys: Vec<Vec<u8>>,
}

impl From<DistinctSet> for SerializedSet {
    fn from(set: DistinctSet) -> Self {
        let keys = set.keys.iter().map(|entry| set.key_bytes[entry.get_range()].to_vec()).collect();
        Self { integers: set.integers, keys }
    }
}

impl From<SerializedSet> for DistinctSet {
    fn from(SerializedSet { integers, keys }: SerializedSet) -> Self {
        let mut set = Self { integers, ..Self::default() };
        keys.iter().for_each(|key| set.insert_key(key, hash_key(key)));
        set
    }
}
