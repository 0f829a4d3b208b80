//! A parsed block together with what validation derived from it.

use std::ops::Deref;

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::Finding;
use rowgate_core::message::Message;

use super::annotations::RowAnnotations;
use super::nested_fast_path::MemberValues;
use super::parsed_values::ParsedValues;
use crate::input::Block;

/// The parser's output, the values parsed from it, and the findings about it. It dereferences to the first.
#[derive(Debug)]
pub struct ValidatedBlock<'a> {
    pub(super) block: Block<'a>,
    pub(super) values: ParsedValues,
    /// `None` if the input has no nested column.
    pub(super) members: Option<Box<MemberValues>>,
    pub(super) findings: Vec<Finding>,
    pub(crate) annotations: RowAnnotations,
}

impl<'a> ValidatedBlock<'a> {
    #[inline]
    pub fn values(&self) -> &ParsedValues {
        &self.values
    }

    /// Iterates over the cells of the nested member with `id` whose kind satisfies `filter`. It may omit the
    /// cells of invalid values.
    pub fn iter_member_cells(
        &self,
        id: usize,
        filter: fn(CellKind) -> bool,
    ) -> impl Iterator<Item = Cell<'_>> {
        self.members.iter().flat_map(move |members| members.iter_cells(&self.block, id, filter))
    }

    /// Returns the parse errors and the findings of all validation stages so far.
    #[inline]
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Returns the rows that have an error, ascending. The findings must be sorted by row.
    pub(crate) fn list_rejected_rows(&self) -> Vec<usize> {
        let mut rows = Vec::from_iter(
            self.findings.iter().filter(|finding| !finding.is_warning).map(|finding| finding.row),
        );
        rows.dedup();
        rows
    }

    pub fn into_notices(mut self) -> Vec<Message> {
        self.block.take_notices()
    }

    /// Stably sorts the findings by row, then by target.
    pub fn sort_findings(&mut self) {
        let compare =
            |left: &Finding, right: &Finding| (left.row, &left.target).cmp(&(right.row, &right.target));
        if self.findings.is_sorted_by(|left, right| compare(left, right).is_le()) {
            return;
        }
        // A finding is large, so this sorts (row, index) pairs, packed into integers, and moves each once.
        let mut sort_keys: Vec<u64> = self
            .findings
            .iter()
            .zip(0..)
            .map(|(finding, index)| (finding.row as u64) << 32 | index)
            .collect();
        sort_keys.sort_unstable();
        let mut unsorted: Vec<_> = std::mem::take(&mut self.findings).into_iter().map(Some).collect();
        self.findings.reserve_exact(sort_keys.len());
        self.findings.extend(sort_keys.into_iter().filter_map(|key| unsorted[key as u32 as usize].take()));
        for row_findings in self.findings.chunk_by_mut(|left, right| left.row == right.row) {
            row_findings.sort_by(compare);
        }
    }
}

impl<'a> Deref for ValidatedBlock<'a> {
    type Target = Block<'a>;

    #[inline]
    fn deref(&self) -> &Block<'a> {
        &self.block
    }
}
