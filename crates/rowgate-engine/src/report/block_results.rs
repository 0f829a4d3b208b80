//! One block's part of the report, which is built on a worker thread.

use foldhash::HashMap;
use rowgate_core::cell::Cell;
use rowgate_core::error::Error;
use rowgate_core::finding::{Finding, FindingCode, FindingPath, FindingTarget};
use rowgate_core::message::Message;
use rowgate_core::schema::Schema;

use super::model::ResultFilter;
use super::{result_binary, result_json};
use crate::context::{ExecutionContext, Reservation};
use crate::hint::{FailureSample, PassingValues};
use crate::input::Chunk;
use crate::validate::{ValidatedBlock, get_operand_position};

const TYPICAL_FINDING_BYTES: usize = 160;

/// The form in which the results of rows with findings are spooled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultEncoding {
    /// The final text of a JSON report, so that the workers serialize it in parallel.
    Json,
    /// Records that are read back as values.
    Binary,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct GroupKey {
    pub is_warning: bool,
    pub code: FindingCode,
    pub target: FindingTarget,
    /// The `id` of the column or member, if the findings have a path.
    pub field_id: Option<usize>,
}

#[derive(Debug)]
pub(super) struct FindingGroupCount {
    pub key: GroupKey,
    pub count: u64,
    pub first_row: u64,
    pub sample: FailureSample,
}

/// Counts findings by group, in order of first appearance.
#[derive(Debug, Default)]
pub(super) struct GroupCounter {
    indexes: HashMap<GroupKey, usize>,
    pub counts: Vec<FindingGroupCount>,
}

impl GroupCounter {
    pub fn contains(&self, key: &GroupKey) -> bool {
        self.indexes.contains_key(key)
    }

    /// Returns the group's index in `counts`.
    pub fn add_findings(&mut self, key: GroupKey, count: u64, first_row: u64) -> usize {
        let index = self.indexes.get(&key).copied().unwrap_or_else(|| {
            self.indexes.insert(key.clone(), self.counts.len());
            self.counts.push(FindingGroupCount {
                key,
                count: 0,
                first_row,
                sample: FailureSample::default(),
            });
            self.counts.len() - 1
        });
        self.counts[index].count += count;
        index
    }
}

/// Rows are numbered from 1 within the block.
#[derive(Debug, Default)]
pub struct BlockResults {
    pub(super) row_count: u64,
    pub(super) rejected_count: u64,
    pub(super) warned_count: u64,
    pub(super) skipped_lines: u64,
    pub(super) notices: Vec<Message>,
    pub(super) groups: GroupCounter,
    /// One entry for each schema column.
    pub(super) passing_values: Vec<PassingValues>,
    /// Each row with findings, and the end offset of its result in `encoded_results`.
    pub(super) entries: Vec<(u64, usize)>,
    /// The results without their row numbers, which are known only after the earlier blocks are merged.
    pub(super) encoded_results: Vec<u8>,
    _memory: Option<Reservation>,
}

impl BlockResults {
    /// The findings of `block` must be sorted by row.
    pub fn new(
        schema: &Schema,
        column_positions: &[Option<usize>],
        chunk: &Chunk,
        block: ValidatedBlock<'_>,
        filter: ResultFilter,
        encoding: ResultEncoding,
    ) -> Self {
        let mut results = Self {
            row_count: block.row_count() as u64,
            skipped_lines: block.skipped_lines,
            passing_values: PassingValues::scan_block(schema, column_positions, &block),
            ..Self::default()
        };
        let mut lines = chunk.row_lines(&block);
        // The JSON prefix of each group, and the group of each finding in the current row.
        let (mut json_prefixes, mut group_indexes) = (Vec::new(), Vec::new());
        if filter != ResultFilter::None {
            results.encoded_results.reserve(block.findings().len() * TYPICAL_FINDING_BYTES);
        }
        for findings in block.findings().chunk_by(|left, right| left.row == right.row) {
            let (row_index, row) = (findings[0].row, findings[0].row as u64 + 1);
            group_indexes.clear();
            for &Finding { ref target, ref violation, is_warning, ref path, .. } in findings {
                let field_id = path.as_ref().map(|path| path.field_id);
                let key = GroupKey { is_warning, code: violation.code, target: target.clone(), field_id };
                let group_index = results.groups.add_findings(key, 1, row);
                if let FindingTarget::Column(column_index) = *target
                    && let Some(position) = column_positions[column_index]
                {
                    let (column, cell) = (&schema.columns[column_index], block.get_cell(row_index, position));
                    let sample = &mut results.groups.counts[group_index].sample;
                    match path.as_deref() {
                        Some(FindingPath { field_id, cell: Some((kind, text)), .. }) => {
                            let cell = Cell { kind: *kind, text };
                            sample.add_cell(column.get_descendant(*field_id), violation.code, cell);
                        }
                        Some(path) if path.field_id != column.id => {}
                        // No column option can make a value valid under `json_schema`.
                        _ if (column.json_schema.is_some() || schema.json_schema.is_some())
                            && column
                                .normalize_cell(cell)
                                .is_some_and(|cell| column.value_type.is_valid(cell)) => {}
                        _ => sample.add_cell(column, violation.code, cell),
                    }
                }
                if group_index == json_prefixes.len() {
                    json_prefixes.push(result_json::serialize_finding_prefix(schema, violation.code, target));
                }
                group_indexes.push(group_index);
            }
            let is_rejected = findings.iter().any(|finding| !finding.is_warning);
            results.rejected_count += u64::from(is_rejected);
            results.warned_count += u64::from(!is_rejected);
            if filter == ResultFilter::None {
                continue;
            }
            let key_cells = schema.primary_key.iter().filter_map(|&column_index| {
                let cell =
                    block.get_cell(row_index, get_operand_position(column_positions, &block, column_index)?);
                let column = schema.get_column(column_index);
                (!column.sensitive && !cell.text.is_empty()).then_some((&*column.name, cell.text))
            });
            let line = lines.get_line(row_index);
            let output = &mut results.encoded_results;
            match encoding {
                ResultEncoding::Json => {
                    let prefixes = group_indexes.iter().map(|&index| &json_prefixes[index][..]);
                    result_json::write_result_suffix(line, key_cells, findings.iter().zip(prefixes), output);
                    if let Some(cause) = block.annotations.root_causes.get(&row_index) {
                        result_json::append_root_cause(&cause.to_root_cause(), output);
                    }
                }
                ResultEncoding::Binary => {
                    result_binary::write_result_suffix(schema, line, key_cells, findings, output);
                }
            }
            results.entries.push((row, output.len()));
        }
        Self { notices: block.into_notices(), ..results }
    }

    /// Counts the results against the memory budget, because they can be far larger than their rows.
    pub fn reserve_memory(self, context: &ExecutionContext) -> Result<Self, Error> {
        // The factor covers the freed findings that the allocator still caches.
        let size = self.encoded_results.capacity().max(self.encoded_results.len() * 2);
        Ok(Self { _memory: Some(context.try_reserve_memory("the findings", size)?), ..self })
    }
}
