//! Maps the integer values of one key to the first row that has each.

use foldhash::HashMap;

/// The values `first..=last`, which occur in consecutive rows from `first_row`.
#[derive(Debug)]
struct ConsecutiveRange {
    first: i64,
    last: i64,
    first_row: u64,
}

/// Stores each new maximum in a range, so that an auto-increment ID needs constant memory.
#[derive(Debug, Default)]
pub struct IntegerKeyIndex {
    /// Ascending and disjoint.
    ranges: Vec<ConsecutiveRange>,
    /// The values that were below the maximum when they were inserted.
    unsorted: HashMap<i64, u64>,
}

impl IntegerKeyIndex {
    #[inline]
    pub fn find_first_row(&self, value: i64) -> Option<u64> {
        if self.is_new_maximum(value) {
            return None;
        }
        self.unsorted.get(&value).copied().or_else(|| {
            let range = &self.ranges[self.ranges.partition_point(|range| range.last < value)];
            (value >= range.first).then(|| range.first_row + value.abs_diff(range.first))
        })
    }

    /// Loads the bucket of `value` into the CPU cache.
    #[inline]
    pub fn prefetch(&self, value: i64) {
        std::hint::black_box(!self.is_new_maximum(value) && self.unsorted.contains_key(&value));
    }

    #[inline]
    fn is_new_maximum(&self, value: i64) -> bool {
        self.ranges.last().is_none_or(|range| value > range.last)
    }

    /// `value` must not be in the index.
    #[inline]
    pub fn insert(&mut self, value: i64, row: u64) {
        match self.ranges.last_mut() {
            Some(range) if value <= range.last => _ = self.unsorted.insert(value, row),
            Some(range)
                if value - 1 == range.last && row - range.first_row == value.abs_diff(range.first) =>
            {
                range.last = value;
            }
            _ => self.ranges.push(ConsecutiveRange { first: value, last: value, first_row: row }),
        }
    }

    pub fn get_memory_bytes(&self) -> usize {
        size_of_val(&self.ranges[..]) + self.unsorted.capacity() * 8 / 7 * (size_of::<(i64, u64)>() + 1)
    }
}
