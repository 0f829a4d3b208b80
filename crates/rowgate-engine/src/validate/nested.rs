//! Validates `struct`, `list` and `map` columns.

use rowgate_core::cell::Cell;
use rowgate_core::finding::{Finding, FindingPath};
use rowgate_core::schema::{Column, NestedContext, NestedViolation, NestedVisitor, Schema};

use super::cell_access::is_strict_json;
use super::messages::build_cell_finding;
use super::nested_fast_path::{MemberValues, accept_nested_values};
use crate::context::{ExecutionContext, FINDING_WORK_UNITS, WorkMeter};
use crate::input::Block;

/// The number of errors, and of warnings, that one row reports from inside its nested values.
const MAX_ROW_FINDINGS: usize = 100;

/// Appends the findings of every nested column that the input has, and returns the scalars in them.
pub fn validate_nested_columns(
    context: &ExecutionContext,
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &mut Block<'_>,
    findings: &mut Vec<Finding>,
) -> Option<Box<MemberValues>> {
    let columns = schema.columns.iter().zip(column_positions).enumerate();
    let columns: Vec<_> = columns
        .filter_map(|(index, (column, position))| Some((index, column.nested.as_ref().and(*position)?)))
        .collect();
    if columns.is_empty() {
        return None;
    }
    let nested_context = NestedContext {
        is_strict_json: is_strict_json(schema, block),
        is_typed: block.has_typed_cells,
        checks_references: true,
    };
    let (meter, mut is_truncated) = (&WorkMeter::new(context), false);
    let (values, is_valid) = accept_nested_values(meter, schema, column_positions, &columns, block);
    #[expect(clippy::needless_range_loop, reason = "`row` indexes the inner vectors")]
    for row in 0..block.row_count() {
        let mut counts = [0; 2];
        for &(column_index, position) in columns.iter().filter(|(index, _)| !is_valid[*index][row]) {
            let column = &schema.columns[column_index];
            let mut collector = FindingCollector { column, column_index, row, meter, findings, counts };
            column.validate_nested(block.get_cell(row, position), nested_context, &mut collector);
            counts = collector.counts;
        }
        is_truncated |= counts.iter().any(|&count| count > MAX_ROW_FINDINGS);
    }
    if is_truncated {
        block.add_notice(format!(
            "a row has more than {MAX_ROW_FINDINGS} errors or warnings in its nested values; \
             the rest are not listed or counted"
        ));
    }
    Some(Box::new(values))
}

/// Converts the violations of one cell to findings.
struct FindingCollector<'a> {
    column: &'a Column,
    column_index: usize,
    row: usize,
    meter: &'a WorkMeter,
    findings: &'a mut Vec<Finding>,
    /// The number of errors and the number of warnings in the row so far, including omitted ones.
    counts: [usize; 2],
}

impl NestedVisitor for FindingCollector<'_> {
    fn add_violation(&mut self, found: NestedViolation<'_>) {
        let NestedViolation { column, pointer, cell, kind, violation } = found;
        let mut finding = build_cell_finding(column, self.column_index, self.row, cell, kind, violation);
        let count = &mut self.counts[usize::from(finding.is_warning)];
        *count += 1;
        if !self.meter.try_add_work(FINDING_WORK_UNITS) || *count > MAX_ROW_FINDINGS {
            return;
        }
        let is_scalar_member = column.id != self.column.id && column.nested.is_none();
        let Cell { kind, text } = cell;
        finding.path = Some(Box::new(FindingPath {
            pointer: pointer.to_owned(),
            field_id: column.id,
            cell: (is_scalar_member && !column.sensitive).then(|| (kind, text.to_owned())),
        }));
        self.findings.push(finding);
    }

    fn try_add_work(&mut self, work_units: usize) -> bool {
        self.counts[0] <= MAX_ROW_FINDINGS && self.meter.try_add_work(work_units)
    }
}
