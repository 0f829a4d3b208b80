//! Per-column statistics of the cells read so far. Their size is independent of the row count.

mod members;

use std::cmp::Ordering;

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::error::Error;
use rowgate_core::finding::truncate_value;
use rowgate_core::simd::swar::{self, TOP_BITS};

pub use self::members::MemberStatistics;
use super::cell_class::{CellClass, ClassSink, NumberMatch, PatternMatch};
use super::classifier::Classifier;
use super::distinct_values::DistinctValues;
use super::literals::KnownLiteral;
use super::sort_key::SortKey;
use super::temporal_matcher::TEMPORAL_MATCHER;
use crate::context::{ExecutionContext, Reservation};
use crate::input::{Block, Chunk};

/// The estimated size of a cell group, including its example values and its share of the column's distinct
/// values.
const GROUP_BYTES: usize = 1024;

/// The cell with an extreme value, such as the minimum. A tie goes to the earliest row.
#[derive(Debug)]
struct Extremum {
    sort_key: SortKey,
    row: u64,
    text: String,
}

impl Extremum {
    /// `order` is `Greater` if the new cell is more extreme than the stored one.
    #[inline(always)]
    fn update(&mut self, order: Ordering, sort_key: &SortKey, row: u64, text: &str) {
        if order.is_gt() || (row < self.row && order.is_eq()) {
            (self.sort_key, self.row) = (sort_key.clone(), row);
            text.clone_into(&mut self.text);
        }
    }
}

/// The minimum, the maximum and the value with the largest scale. Empty until the first update.
#[derive(Debug, Default)]
struct Extrema(Vec<Extremum>);

impl Extrema {
    #[inline(always)]
    fn update(&mut self, sort_key: &SortKey, row: u64, text: &str) {
        let [min, max, max_scale] = &mut self.0[..] else {
            return self.0.resize_with(3, || Extremum {
                sort_key: sort_key.clone(),
                row,
                text: text.to_owned(),
            });
        };
        min.update(min.sort_key.compare(sort_key), sort_key, row, text);
        max.update(sort_key.compare(&max.sort_key), sort_key, row, text);
        max_scale.update(sort_key.get_scale().cmp(&max_scale.sort_key.get_scale()), sort_key, row, text);
    }
}

/// The cells of a column that have the same kind and class.
#[derive(Debug)]
pub struct CellGroup {
    pub kind: CellKind,
    pub class: CellClass,
    pub count: u64,
    pub first_row: u64,
    /// The text of the first cell, truncated.
    pub first_value: String,
    /// The minimum and maximum length in characters.
    pub length_range: (usize, usize),
    /// For the first matching interpretation, and for the one with day and month swapped.
    extrema: [Extrema; 2],
}

impl CellGroup {
    pub fn as_literal(&self) -> Option<&KnownLiteral> {
        if let CellClass::Literal(literal) = &self.class { Some(literal) } else { None }
    }

    pub fn as_number(&self) -> Option<NumberMatch> {
        if let CellClass::Number(number) = self.class { Some(number) } else { None }
    }

    pub fn as_pattern(&self) -> Option<PatternMatch> {
        if let CellClass::Pattern(pattern_match) = self.class { Some(pattern_match) } else { None }
    }

    pub fn is_text(&self) -> bool {
        Cell { kind: self.kind, text: "" }.is_text()
    }

    /// Whether every type other than text can treat these cells as nulls.
    pub fn is_null(&self) -> bool {
        matches!(self.class, CellClass::Empty | CellClass::Blank | CellClass::Invalid)
            || self.as_literal().is_some_and(KnownLiteral::is_null_marker)
    }

    /// Iterates over cells that include the group's extrema under any type that accepts the group.
    pub fn iter_extrema(&self) -> impl Iterator<Item = Cell<'_>> {
        let entries = self.extrema.iter().flat_map(|extrema| &extrema.0);
        entries.map(|extremum| Cell { kind: self.kind, text: extremum.text.trim() })
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.length_range =
            (self.length_range.0.min(other.length_range.0), self.length_range.1.max(other.length_range.1));
        if other.first_row < self.first_row {
            (self.first_row, self.first_value) = (other.first_row, other.first_value);
        }
        for (existing, other) in self.extrema.iter_mut().zip(other.extrema) {
            other
                .0
                .iter()
                .for_each(|extremum| existing.update(&extremum.sort_key, extremum.row, &extremum.text));
        }
    }
}

#[derive(Debug, Default)]
pub struct ColumnStatistics {
    /// In order of first appearance.
    pub groups: Vec<CellGroup>,
    pub distinct_values: DistinctValues,
    /// The wrapping sum of [`SortKey::to_summand`] over all cells, from which a totals row is recognized.
    pub sum: i128,
    /// Set if any cell is a JSON object or array.
    pub members: Option<Box<MemberStatistics>>,
}

/// Classifies cells, and adds them to the statistics of a column or of a member.
#[derive(Clone, Copy)]
struct CellRecorder<'a> {
    classifier: &'a Classifier,
    tracks_distinct_values: bool,
}

impl CellRecorder<'_> {
    /// `depth` is 0 for a top-level column.
    #[inline(always)]
    fn add_cell(self, column: &mut ColumnStatistics, row: u64, cell: Cell<'_>, depth: usize) {
        self.classifier.classify_into(cell, &mut StatisticsSink { column, row, cell });
        if self.tracks_distinct_values {
            column.distinct_values.insert(cell.text);
        }
        if matches!(cell.text.as_bytes().first(), Some(b'{' | b'[')) {
            column.add_members(self, row, cell, depth);
        }
    }
}

/// Adds one classified cell to its column's groups.
struct StatisticsSink<'a> {
    column: &'a mut ColumnStatistics,
    row: u64,
    cell: Cell<'a>,
}

impl ClassSink for StatisticsSink<'_> {
    #[inline(always)]
    fn accept(&mut self, class: CellClass, sort_key: SortKey) {
        let (Cell { kind, text }, row) = (self.cell, self.row);
        let is_ascii =
            if text.len() <= 8 { swar::load_word(text.as_bytes()) & TOP_BITS == 0 } else { text.is_ascii() };
        let length = if is_ascii { text.len() } else { text.chars().count() };
        let mut index = 0;
        while let Some(group) = self.column.groups.get(index)
            && (group.class != class || group.kind != kind)
        {
            index += 1;
        }
        if index == self.column.groups.len() {
            self.column.push_group(class, row, self.cell);
        }
        self.column.sum = self.column.sum.wrapping_add(sort_key.to_summand().unwrap_or(0));
        let group = &mut self.column.groups[index];
        group.count += 1;
        group.length_range = (group.length_range.0.min(length), group.length_range.1.max(length));
        if !matches!(sort_key, SortKey::Unordered) {
            group.extrema[0].update(&sort_key, row, text);
        }
        if let CellClass::Pattern(PatternMatch { swapped_pattern_index: Some(swapped_index), .. }) = class {
            group.extrema[1].update(&TEMPORAL_MATCHER.parse_sort_key(swapped_index, self.cell), row, text);
        }
    }
}

impl ColumnStatistics {
    #[cold]
    fn push_group(&mut self, class: CellClass, first_row: u64, cell: Cell<'_>) {
        let (first_value, length_range, extrema) =
            (truncate_value(cell.text.trim()), (usize::MAX, 0), Default::default());
        self.groups.push(CellGroup {
            kind: cell.kind,
            class,
            count: 0,
            first_row,
            first_value,
            length_range,
            extrema,
        });
    }

    fn merge(&mut self, other: Self) {
        self.distinct_values.merge(other.distinct_values);
        self.sum = self.sum.wrapping_add(other.sum);
        if let Some(members) = other.members {
            self.members.get_or_insert_default().merge(*members);
        }
        for group in other.groups {
            match self
                .groups
                .iter_mut()
                .find(|existing| (existing.class, existing.kind) == (group.class, group.kind))
            {
                Some(existing) => existing.merge(group),
                None => self.groups.push(group),
            }
        }
        self.groups.sort_by_key(|group| group.first_row);
    }
}

/// Rows that could not be split into cells.
#[derive(Debug, Default)]
pub struct MalformedRows {
    pub count: u64,
    /// The row number, line number and error message of the first such row.
    pub first: Option<(u64, u64, String)>,
}

/// The statistics of all columns. Each worker has its own instance, to which it must add rows in ascending
/// order; gaps are allowed.
pub struct TableStatistics {
    pub(super) columns: Vec<ColumnStatistics>,
    pub(super) malformed_rows: MalformedRows,
    pub row_count: u64,
    tracks_distinct_values: bool,
    reservation: Reservation,
}

impl TableStatistics {
    pub fn new(context: &ExecutionContext, tracks_distinct_values: bool) -> Self {
        let reservation = context.create_memory_reservation("the column statistics");
        Self {
            columns: Vec::new(),
            malformed_rows: MalformedRows::default(),
            row_count: 0,
            tracks_distinct_values,
            reservation,
        }
    }

    /// Adds `cells`, each paired with its row number, to the column at `position`.
    pub(super) fn add_cells<'a>(
        &mut self,
        classifier: &Classifier,
        position: usize,
        cells: impl Iterator<Item = (u64, Cell<'a>)>,
    ) {
        self.ensure_column_count(position + 1);
        let recorder = CellRecorder { classifier, tracks_distinct_values: self.tracks_distinct_values };
        let column = &mut self.columns[position];
        for (row, cell) in cells.filter(|(_, cell)| cell.kind != CellKind::Skipped) {
            recorder.add_cell(column, row, cell, 0);
        }
    }

    /// Decides which JSON objects are maps. Call it after the last merge.
    pub fn detect_maps(&mut self) {
        self.columns.iter_mut().for_each(ColumnStatistics::detect_maps);
    }

    /// Adds the first `row_count` rows of a block of positional cells, numbered from `first_row`.
    pub fn add_block(
        &mut self,
        classifier: &Classifier,
        chunk: &Chunk,
        block: &Block<'_>,
        row_count: usize,
        first_row: u64,
    ) -> Result<(), Error> {
        for position in 0..block.width {
            self.add_cells(
                classifier,
                position,
                (first_row..).zip(block.iter_column(position).take(row_count)),
            );
        }
        self.record_rows(chunk, block, row_count, first_row)
    }

    /// Counts `row_count` rows whose cells have been added, and resizes the memory reservation.
    pub fn record_rows(
        &mut self,
        chunk: &Chunk,
        block: &Block<'_>,
        row_count: usize,
        first_row: u64,
    ) -> Result<(), Error> {
        self.row_count += row_count as u64;
        let findings = block.parse_errors().iter().filter(|finding| finding.row < row_count);
        for finding in findings.filter(|finding| block.get_cell(finding.row, 0).kind == CellKind::Skipped) {
            self.malformed_rows.count += 1;
            self.malformed_rows.first.get_or_insert_with(|| {
                let line = chunk.row_lines(block).get_line(finding.row);
                (first_row + finding.row as u64, line, finding.violation.message.clone())
            });
        }
        self.reservation
            .try_resize(self.columns.iter().map(ColumnStatistics::count_groups).sum::<usize>() * GROUP_BYTES)
    }

    pub fn ensure_column_count(&mut self, width: usize) {
        if self.columns.len() < width {
            self.columns.resize_with(width, ColumnStatistics::default);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.row_count += other.row_count;
        self.malformed_rows.count += other.malformed_rows.count;
        self.malformed_rows.first =
            self.malformed_rows.first.take().into_iter().chain(other.malformed_rows.first).min();
        self.ensure_column_count(other.columns.len());
        self.columns.iter_mut().zip(other.columns).for_each(|(existing, other)| existing.merge(other));
    }
}

/// Returns the distinct literals of `groups`, sorted.
pub fn collect_spellings<'a>(groups: impl Iterator<Item = &'a CellGroup>) -> Vec<&'a str> {
    let mut literals: Vec<&str> =
        groups.filter_map(CellGroup::as_literal).map(KnownLiteral::as_str).collect();
    literals.sort_unstable();
    literals.dedup();
    literals
}
