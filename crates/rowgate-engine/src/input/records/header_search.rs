//! The search for the record and the syntax that name the most schema columns.

use foldhash::HashSet;
use rowgate_core::schema::ColumnNameIndex;

use super::footer::FooterRule;
use super::syntax::{DecodedRecord, RecordPrefix, RecordSyntax};
use crate::input::error::InputError;
use crate::input::generated_names::{RowShape, count_matched_columns};
use crate::input::lines;

pub const MAX_SEARCH_LINES: usize = 100;
pub const MAX_SEARCH_BYTES: usize = 1 << 20;
/// The number of rows below the header that a title is compared with. More might include a footer.
const SAMPLED_ROWS: usize = 8;

/// A possible header, and the number of distinct schema columns that it names.
pub struct HeaderCandidate<S> {
    pub record: DecodedRecord<S>,
    pub matched_columns: usize,
}

/// Prepends the cells of `upper_row` to `names`. A merged cell is prepended to each non-blank name below it.
fn prepend_to_names<S>(upper_row: DecodedRecord<S>, names: &mut Vec<String>) {
    let DecodedRecord { mut cells, mut merged_ranges, .. } = upper_row;
    let width = names.len().max(cells.len());
    names.resize(width, String::new());
    cells.resize(width, String::new());
    // A long text across many columns is a title, and copying it to each could take gigabytes.
    merged_ranges.retain(|range| cells[range.start].len() * range.len() <= MAX_SEARCH_BYTES);
    for range in merged_ranges {
        let covered_positions = range.start + 1..range.end.min(width);
        for position in covered_positions.filter(|&position| !names[position].trim().is_empty()) {
            cells[position] = cells[range.start].clone();
        }
    }
    for (name, upper_name) in names.iter_mut().zip(&cells) {
        *name = format!("{} {}", upper_name.trim(), name.trim()).trim().to_owned();
    }
}

impl RecordPrefix<'_> {
    pub fn find_next_line(self, offset: usize) -> usize {
        lines::skip_line_break(self.bytes, lines::find_line_end(self.bytes, offset))
    }

    pub fn iter_line_starts(self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&start| Some(self.find_next_line(start)))
            .take_while(move |&start| start < self.bytes.len())
            .take(MAX_SEARCH_LINES)
    }

    /// Iterates over the records among the [`MAX_SEARCH_LINES`] records and other lines below `header`.
    fn iter_records_below<S: RecordSyntax>(
        self,
        header: &DecodedRecord<S>,
    ) -> impl Iterator<Item = DecodedRecord<S>> {
        let mut start = header.range.end;
        let decode_next = move || {
            let record = self.bytes.get(start).map(|_| header.syntax.decode_record(self, start))?;
            start = record.as_ref().map_or_else(|| self.find_next_line(start), |record| record.range.end);
            Some(record)
        };
        std::iter::from_fn(decode_next).take(MAX_SEARCH_LINES).flatten()
    }

    /// Decodes `row_count` records from `start` as one header, joining the cells of each column with a space.
    pub fn read_header<S: RecordSyntax>(
        self,
        syntax: &S,
        start: usize,
        row_count: usize,
    ) -> Option<DecodedRecord<S>> {
        let mut header = syntax.decode_record(self, start)?;
        let mut upper_rows = Vec::new();
        for _ in 1..row_count {
            let lower_row = header.syntax.decode_record(self, header.range.end)?;
            upper_rows.push(std::mem::replace(&mut header, lower_row));
        }
        header.range.start = start;
        for upper_row in upper_rows.into_iter().rev() {
            prepend_to_names(upper_row, &mut header.cells);
        }
        Some(header)
    }

    /// Whether the bytes of `record` are UTF-8 with no NUL.
    pub fn is_decodable<S>(self, record: &DecodedRecord<S>) -> bool {
        str::from_utf8(&self.bytes[record.range.clone()]).is_ok_and(|text| !text.contains('\0'))
    }

    /// Returns the earliest header of `row_count` rows that names the most columns.
    /// If none names any, returns the first record, under the syntax that gives it the most cells.
    pub fn find_best_header<S: RecordSyntax>(
        self,
        syntaxes: &[S],
        row_count: usize,
        name_index: &ColumnNameIndex,
    ) -> Result<HeaderCandidate<S>, InputError> {
        let column_count = name_index.column_count();
        let mut best: Option<HeaderCandidate<S>> = None;
        for start in self.iter_line_starts() {
            for record in syntaxes.iter().filter_map(|syntax| self.read_header(syntax, start, row_count)) {
                let matched_columns = count_matched_columns(&record.cells, name_index);
                let is_better_than = |best: &HeaderCandidate<S>| {
                    matched_columns > best.matched_columns
                        || (best.matched_columns == 0
                            && best.record.range.start == start
                            && record.cells.len() > best.record.cells.len())
                };
                if matched_columns == column_count {
                    return Ok(HeaderCandidate { record, matched_columns });
                }
                if best.as_ref().is_none_or(is_better_than) {
                    best = Some(HeaderCandidate { record, matched_columns });
                }
            }
            // A majority ends the search, unless a later candidate may overlap this one and match better.
            if row_count == 1
                && best.as_ref().is_some_and(|best| best.matched_columns * 2 > column_count.max(2))
            {
                break;
            }
        }
        best.ok_or(InputError::HeaderNotFound { max_lines: MAX_SEARCH_LINES, max_bytes: MAX_SEARCH_BYTES })
    }

    /// For an input with no header: returns the index of the first syntax that splits a line into `width` cells.
    pub fn find_syntax_by_width<S: RecordSyntax>(self, syntaxes: &[S], width: usize) -> Option<usize> {
        // A line with one cell matches every delimiter that it lacks, which identifies none.
        self.iter_line_starts().take_while(|_| width > 1).find_map(|start| {
            let has_width = |syntax: &S| {
                syntax.decode_record(self, start).is_some_and(|record| record.cells.len() == width)
            };
            syntaxes.iter().position(has_width)
        })
    }

    /// Returns the minimum number of non-blank cells in the first rows below `header`, or 0 if there are none.
    pub fn count_min_filled_cells<S: RecordSyntax>(
        self,
        header: &DecodedRecord<S>,
        footer: &FooterRule,
    ) -> usize {
        let is_footer = |record: &DecodedRecord<S>| {
            let first_line =
                &self.bytes[record.range.start..lines::find_line_end(self.bytes, record.range.start)];
            footer.pattern.is_some() && footer.matches_text(&S::render_record(first_line))
        };
        let filled_counts: Vec<usize> = self
            .iter_records_below(header)
            .filter(|record| !is_footer(record))
            .map(|record| record.cells.iter().filter(|cell| !cell.trim().is_empty()).count())
            .filter(|&filled_count| filled_count > 0)
            .take(SAMPLED_ROWS + footer.record_count)
            .collect();
        filled_counts.into_iter().rev().skip(footer.record_count).min().unwrap_or(0)
    }

    /// Returns the shape of the first rows below `header`.
    pub fn measure_rows<S: RecordSyntax>(self, header: &DecodedRecord<S>) -> RowShape {
        let mut rows: Vec<_> = self.iter_records_below(header).collect();
        let iter_widths = || rows.iter().map(|row| row.cells.len());
        if S::OMITS_TRAILING_CELLS {
            return RowShape { width: iter_widths().max().unwrap_or(0), has_row_names: false };
        }
        // If the first rows match the header, any wider rows further down belong to another table.
        if iter_widths().take(2).all(|width| width == header.cells.len()) {
            return RowShape { width: header.cells.len(), has_row_names: false };
        }
        let count_rows = |width: usize| iter_widths().filter(|&other| other == width).count();
        let width = iter_widths().max_by_key(|&width| (count_rows(width), width)).unwrap_or(0);
        rows.retain(|row| row.cells.len() == width);
        RowShape {
            width,
            has_row_names: width == header.cells.len() + 1 && self.has_row_names(header, &rows),
        }
    }

    /// Whether the additional cell of each of `rows` is its first, and not its last.
    fn has_row_names<S: RecordSyntax>(self, header: &DecodedRecord<S>, rows: &[DecodedRecord<S>]) -> bool {
        let mut row_names = HashSet::default();
        let quote = header.syntax.dialect().map(|dialect| dialect.quote);
        let is_quoted = rows.iter().all(|row| Some(self.bytes[row.range.start]) == quote);
        let first_name = header.cells[0].trim().to_lowercase();
        let is_id_column = first_name.rsplit([' ', '_']).next() == Some("id");
        let mut last_cells = rows.iter().filter_map(|row| row.cells.last());
        (is_quoted || !is_id_column)
            && header.cells.iter().all(|cell| !cell.trim().is_empty())
            && rows.iter().all(|row| !row.cells[0].trim().is_empty() && row_names.insert(&row.cells[0]))
            // A trailing delimiter, or an unquoted one as in `Doe, Jane`, adds a cell at the end.
            && last_cells.any(|cell| !cell.is_empty() && !cell.starts_with(' '))
    }
}
