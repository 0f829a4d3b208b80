//! The first findings of a batch, each with its surrounding cells.

use std::collections::BTreeSet;

use rowgate_core::cell::CellKind;
use rowgate_core::finding::{Finding, FindingTarget, truncate_value};
use rowgate_core::schema::Schema;

use super::row_result::RowFinding;
use crate::input::{Block, Chunk};
use crate::validate::ValidatedBlock;

/// The number of cells kept on each side of a finding's cell. A terminal cannot display more.
const CONTEXT_CELL_COUNT: usize = 8;

/// A finding with the surrounding cells of its row, for display.
#[derive(Debug)]
pub struct Excerpt {
    /// The name of the row's file, if the batch has named ones.
    pub file: Option<String>,
    /// Counts data rows from 1.
    pub row: u64,
    /// The physical line where the row starts.
    pub line: u64,
    /// Whether the finding is a warning rather than an error.
    pub is_warning: bool,
    /// The finding.
    pub finding: RowFinding,
    /// In schema order. Empty if the row is malformed, or if its cells could reveal a sensitive value.
    pub cells: Vec<ExcerptCell>,
    /// The number of schema columns that the input has.
    pub column_count: usize,
}

/// One cell of an [`Excerpt`].
#[derive(Clone, Debug)]
pub struct ExcerptCell {
    /// The index of its column among the schema columns that the input has.
    pub index: usize,
    /// The column name.
    pub column: String,
    /// `None` if the column is sensitive.
    pub text: Option<String>,
    /// Whether the finding is about this cell.
    pub is_target: bool,
}

/// Errors and warnings are collected separately, so that early warnings cannot displace errors.
#[derive(Default)]
pub struct ExcerptCollector {
    max_excerpts: usize,
    row_count: u64,
    errors: Vec<Excerpt>,
    warnings: Vec<Excerpt>,
}

impl ExcerptCollector {
    pub fn new(max_excerpts: usize) -> Self {
        Self { max_excerpts, ..Self::default() }
    }

    /// The findings of `block` must be sorted by row.
    pub fn from_block(
        schema: &Schema,
        column_positions: &[Option<usize>],
        chunk: &Chunk,
        block: &ValidatedBlock<'_>,
        max_excerpts: usize,
    ) -> Self {
        let collector = Self { row_count: block.row_count() as u64, ..Self::new(max_excerpts) };
        if max_excerpts == 0 || block.findings().is_empty() {
            return collector;
        }
        let present_columns: Vec<(usize, usize)> = column_positions
            .iter()
            .enumerate()
            .filter_map(|(index, position)| Some((index, (*position)?)))
            .collect();
        let collect_excerpts = |is_warning: bool| {
            let mut lines = chunk.row_lines(block);
            let findings = block.findings().iter().filter(|finding| finding.is_warning == is_warning);
            let build_excerpt = |finding: &Finding| Excerpt {
                file: None,
                row: finding.row as u64 + 1,
                line: lines.get_line(finding.row),
                is_warning,
                finding: RowFinding::from_finding(schema, finding),
                cells: collect_context_cells(schema, &present_columns, block, finding),
                column_count: present_columns.len(),
            };
            findings.take(max_excerpts).map(build_excerpt).collect()
        };
        Self { errors: collect_excerpts(false), warnings: collect_excerpts(true), ..collector }
    }

    /// Appends the excerpts of the next block.
    pub fn append(&mut self, block: Self) {
        for (collected, added) in [(&mut self.errors, block.errors), (&mut self.warnings, block.warnings)] {
            let added = added.into_iter().take(self.max_excerpts - collected.len());
            collected.extend(added.map(|excerpt| Excerpt { row: self.row_count + excerpt.row, ..excerpt }));
        }
        self.row_count += block.row_count;
    }

    /// Ends a file of the batch. The rows of the next are numbered from 1.
    pub fn finish_input(&mut self, name: &str) {
        for excerpt in self.errors.iter_mut().chain(&mut self.warnings) {
            excerpt.file.get_or_insert_with(|| name.to_owned());
        }
        self.row_count = 0;
    }

    /// Returns the excerpts, errors first.
    pub fn finish(self) -> Vec<Excerpt> {
        self.errors.into_iter().chain(self.warnings).take(self.max_excerpts).collect()
    }
}

/// `present_columns` has the schema index and the block position of each column that the input has.
fn collect_context_cells(
    schema: &Schema,
    present_columns: &[(usize, usize)],
    block: &Block<'_>,
    finding: &Finding,
) -> Vec<ExcerptCell> {
    let target_columns = schema.get_target_columns(&finding.target);
    let target_indexes = target_columns.iter().filter_map(|column_index| {
        present_columns.binary_search_by_key(column_index, |column| column.0).ok()
    });
    let is_redacted =
        |index: usize| block.get_cell(finding.row, present_columns[index].1).kind == CellKind::Skipped;
    let is_sensitive =
        matches!(finding.target, FindingTarget::Column(index) if schema.columns[index].sensitive);
    if is_sensitive || target_indexes.clone().any(is_redacted) {
        return Vec::new();
    }
    let get_context_range = |index: usize| {
        index.saturating_sub(CONTEXT_CELL_COUNT)..present_columns.len().min(index + CONTEXT_CELL_COUNT + 1)
    };
    let indexes: BTreeSet<usize> =
        target_indexes.take(CONTEXT_CELL_COUNT).flat_map(get_context_range).collect();
    let cells = indexes.into_iter().filter_map(|index| {
        let (column_index, position) = present_columns[index];
        let (column, cell) = (&schema.columns[column_index], block.get_cell(finding.row, position));
        (cell.kind != CellKind::Skipped).then(|| ExcerptCell {
            index,
            column: column.name.clone(),
            text: (!column.sensitive).then(|| truncate_value(cell.text)),
            is_target: target_columns.contains(&column_index),
        })
    });
    cells.collect()
}
