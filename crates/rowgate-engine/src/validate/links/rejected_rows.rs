//! The rejected rows of one table. Rows are indexed from 0 across all of its files.

use crate::validate::root_cause::CauseReference;

/// A bit for each row.
#[derive(Clone, Default)]
pub struct RowSet(Vec<u64>);

impl RowSet {
    #[inline]
    pub fn contains(&self, row: u32) -> bool {
        self.0.get(row as usize / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    /// Returns whether `row` is new.
    pub fn insert(&mut self, row: u32) -> bool {
        let is_new = !self.contains(row);
        self.0.resize(self.0.len().max(row as usize / 64 + 1), 0);
        self.0[row as usize / 64] |= 1 << (row % 64);
        is_new
    }
}

#[derive(Clone, Default)]
pub struct RejectedRows {
    pub rows: RowSet,
    /// Ascending by row.
    pub causes: Vec<(u32, CauseReference)>,
}

impl RejectedRows {
    pub const BYTES_PER_ROW: usize = size_of::<(u32, CauseReference)>();

    pub fn is_empty(&self) -> bool {
        self.causes.is_empty()
    }

    /// Returns `None` if `row` is accepted.
    #[inline]
    pub fn get_cause(&self, row: u32) -> Option<&CauseReference> {
        self.rows.contains(row).then(|| &self.causes[self.causes.partition_point(|cause| cause.0 < row)].1)
    }

    /// `row` must follow all earlier rows.
    pub fn push(&mut self, row: u32, cause: CauseReference) {
        self.rows.insert(row);
        self.causes.push((row, cause));
    }

    pub fn get_memory_bytes(&self) -> usize {
        size_of_val(&self.rows.0[..]) + size_of_val(&self.causes[..])
    }
}
