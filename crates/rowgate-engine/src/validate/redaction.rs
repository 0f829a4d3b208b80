//! Redacts the cells that may hold a `sensitive` column's value, after a shift or a swap of cells.

use super::block::ValidatedBlock;
use super::cell_access::get_operand_position;
use super::messages::{self, RULE_VALUES_SEPARATOR};
use crate::input::block::{Block, Span};
use rowgate_core::cell::Cell;
use rowgate_core::finding::{Finding, FindingCode, FindingTarget};
use rowgate_core::schema::Schema;
use rowgate_core::types::TypeCategory;

const REDACTION_NOTE: &str = "it is redacted because it may come from a `sensitive` column";

/// Replaces such cells with `Span::SKIPPED`, and removes their values from the findings, which must be
/// sorted by row. Call it after writing the row files and before building the report. Returns the indexes of
/// the columns in which it redacted any cell.
///
/// `is_positional` is true if the input assigns cells to columns by position, so that a delimiter can shift them.
pub fn redact_findings(
    schema: &Schema,
    column_positions: &[Option<usize>],
    is_positional: bool,
    block: &mut ValidatedBlock<'_>,
) -> Vec<usize> {
    let ValidatedBlock { block, findings, .. } = block;
    if !schema.names.has_sensitive_column || findings.is_empty() {
        return Vec::new();
    }
    let mut column_indexes = vec![None; block.width];
    for (index, position) in
        column_positions.iter().enumerate().filter_map(|(index, position)| Some((index, (*position)?)))
    {
        column_indexes[position] = Some(index);
    }
    let is_sensitive =
        |position: &usize| column_indexes[*position].is_some_and(|index| schema.columns[index].sensitive);
    let sensitive_positions =
        (0..block.width).filter(|position| is_positional && is_sensitive(position)).collect();
    let detector = ShiftDetector { schema, column_positions, column_indexes, sensitive_positions };
    let mut is_redacted = vec![false; schema.columns.len()];
    for row_findings in findings.chunk_by_mut(|left, right| left.row == right.row) {
        let row = row_findings[0].row;
        let redacted_columns = detector.find_redacted_columns(block, row, row_findings);
        redact_key_fields(schema, column_positions, &redacted_columns, row_findings, block);
        for finding in row_findings {
            let columns = schema.get_target_columns(&finding.target);
            if columns.iter().any(|index| redacted_columns.binary_search(index).is_ok()) {
                redact_finding(schema, finding);
            }
        }
        redacted_columns.iter().for_each(|&index| is_redacted[index] = true);
        // The cell of a column with a sensitive member is never shown.
        let shown_columns = redacted_columns.into_iter().filter(|&index| !schema.columns[index].sensitive);
        for position in shown_columns.filter_map(|index| column_positions[index]) {
            block.convert_to_spans();
            block.spans.set(row * block.width + position, Span::SKIPPED);
        }
    }
    (0..is_redacted.len()).filter(|&index| is_redacted[index]).collect()
}

/// Clears each field of the primary key that is inside one of `redacted_columns` and may be invalid.
/// `findings` are those of one row.
fn redact_key_fields(
    schema: &Schema,
    column_positions: &[Option<usize>],
    redacted_columns: &[usize],
    findings: &[Finding],
    block: &mut Block<'_>,
) {
    for &index in schema.primary_key.iter().filter(|&&index| index >= schema.columns.len()) {
        let (parent_index, field_id) = (schema.get_parent_index(index), schema.get_column(index).id);
        let is_about_field = |finding: &Finding| match (&finding.target, &finding.path) {
            (FindingTarget::Column(_), Some(path)) => path.field_id == field_id,
            (target, _) => schema.get_target_columns(target).contains(&parent_index),
        };
        if redacted_columns.binary_search(&parent_index).is_ok()
            && let Some(position) = get_operand_position(column_positions, block, index)
            && (findings.iter().any(is_about_field)
                || is_fragment(block.get_cell(findings[0].row, position).text))
        {
            block.set_cell(findings[0].row, position, Cell::ABSENT);
        }
    }
}

/// Whether `text` may be the remainder of a split value, or contain other rows.
fn is_fragment(text: &str) -> bool {
    text.starts_with(' ') || text.contains(['\r', '\n'])
}

struct ShiftDetector<'a> {
    schema: &'a Schema,
    column_positions: &'a [Option<usize>],
    /// The schema column at each position of a row.
    column_indexes: Vec<Option<usize>>,
    /// Ascending. Empty unless the input is positional.
    sensitive_positions: Vec<usize>,
}

impl ShiftDetector<'_> {
    /// Returns the indexes of the columns to redact in `row`, ascending.
    fn find_redacted_columns(&self, block: &Block<'_>, row: usize, findings: &[Finding]) -> Vec<usize> {
        let Self { schema, column_positions, .. } = *self;
        let mut failed_columns: Vec<usize> =
            findings.iter().flat_map(|finding| schema.get_target_columns(&finding.target)).copied().collect();
        failed_columns.sort_unstable();
        let last_failed_position = failed_columns.iter().filter_map(|&index| column_positions[index]).max();
        let mut shift_origins = self
            .sensitive_positions
            .iter()
            .copied()
            .take_while(|&position| Some(position) < last_failed_position);
        let mut columns: Vec<usize> = shift_origins
            .clone()
            .filter_map(|position| self.find_overflow_column(block, row, position))
            .collect();
        // A leading space is what remains of `, ` when a value is split at its comma.
        let has_split_value = shift_origins.next().is_some_and(|origin| {
            (origin + 1..block.width).any(|position| block.get_cell(row, position).text.starts_with(' '))
        });
        // Two stray quotes put whole lines into one cell.
        let is_multiline = block.multiline_rows.binary_search(&row).is_ok();
        if has_split_value
            || is_multiline
            || findings.iter().any(|finding| self.suggests_swap(block, finding))
        {
            // A valid primary key still identifies the row.
            let is_valid_key = |index: usize| {
                schema.columns[index].in_primary_key
                    && failed_columns.binary_search(&index).is_err()
                    && column_positions[index]
                        .is_some_and(|position| !is_fragment(block.get_cell(row, position).text))
            };
            columns.extend((0..schema.columns.len()).filter(|&index| !is_valid_key(index)));
        }
        // A nested column with a sensitive member may have other members, whose findings have values.
        columns.retain(|&index| schema.columns[index].iter_tree().any(|column| !column.sensitive));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Returns the column after the sensitive cell at `position`, if its cell may hold all or part of that value.
    fn find_overflow_column(&self, block: &Block<'_>, row: usize, position: usize) -> Option<usize> {
        let sensitive_column = &self.schema.columns[self.column_indexes[position]?];
        let index = self.column_indexes[position + 1]?;
        let cell = sensitive_column.normalize_cell(block.get_cell(row, position + 1))?;
        let value_type = &sensitive_column.value_type;
        (value_type.get_category() == TypeCategory::Text || value_type.is_valid(cell)).then_some(index)
    }

    /// Whether `finding` is on a sensitive column, or on the cell before a sensitive cell that is empty
    /// or is valid in the finding's column.
    fn suggests_swap(&self, block: &Block<'_>, finding: &Finding) -> bool {
        let FindingTarget::Column(index) = finding.target else { return false };
        let column = &self.schema.columns[index];
        let next_position = self.column_positions[index].map(|position| position + 1);
        let sensitive_cell = next_position
            .filter(|position| self.sensitive_positions.binary_search(position).is_ok())
            .map(|position| block.get_cell(finding.row, position));
        finding.path.as_ref().map_or(column, |path| column.get_descendant(path.field_id)).sensitive
            || sensitive_cell.is_some_and(|cell| cell.text.is_empty() || column.value_type.is_valid(cell))
    }
}

fn redact_finding(schema: &Schema, finding: &mut Finding) {
    let has_value = finding.value.take_if(|value| !value.is_empty()).is_some();
    // The pointer of a sensitive member has no keys of a map.
    if let Some(path) = finding.path.as_mut().filter(|path| !schema.get_field(path.field_id).sensitive) {
        (path.pointer, path.cell) = (schema.get_field(path.field_id).pointer.clone(), None);
    }
    let (code, message) = (finding.violation.code, &mut finding.violation.message);
    match finding.target {
        FindingTarget::Rule(_) => {
            message.truncate(message.find(RULE_VALUES_SEPARATOR).unwrap_or(message.len()))
        }
        // These messages contain no value.
        FindingTarget::Column(index)
            if code == FindingCode::InvalidText
                || schema.columns[index].message.as_ref() == Some(&*message) => {}
        FindingTarget::Link(_) if code != FindingCode::ForeignKey => {}
        _ if has_value => *message = format!("{}; {REDACTION_NOTE}", messages::get_redacted_message(code)),
        _ => {}
    }
}
