//! Merges the results of blocks, in input order, into a report.

use rowgate_core::error::Error;
use rowgate_core::finding::FindingTarget;
use rowgate_core::schema::{CheckResult, ReadOptions, Schema};

use super::block_results::{BlockResults, FindingGroupCount, GroupCounter, ResultEncoding};
use super::model::{FindingGroup, InputReport, NamedVersion, Report, ResultFilter, Summary};
use super::result_runs::{RUN_BYTES, write_run};
use super::row_result::get_column_and_rule;
use super::{result_binary, result_json};
use crate::context::ExecutionContext;
use crate::hint::{self, Hint, HintContext, PassingValues, TrailingTotals};
use crate::input::{ColumnSource, InputMetadata};
use crate::output::{Output, RowFiles};
use crate::spool::SpoolWriter;

/// Further unknown JSON keys share one group, so that the input cannot grow the summary without bound.
const MAX_UNKNOWN_KEY_GROUPS: usize = 100;
/// Each hint compiles several variants of its column, so only the first groups get one.
const MAX_HINTS: usize = 200;

pub struct ReportBuilder {
    pub input: InputMetadata,
    /// The finished files, if the batch has named ones.
    inputs: Vec<InputReport>,
    pub checks: Vec<CheckResult>,
    result_filter: ResultFilter,
    encoding: ResultEncoding,
    max_results: u64,
    row_count: u64,
    rejected_count: u64,
    warned_count: u64,
    groups: GroupCounter,
    unknown_key_group_count: usize,
    spool: SpoolWriter,
    spooled_count: u64,
    /// By the `id` of a column or member.
    passing_values: Vec<PassingValues>,
    trailing_totals: TrailingTotals,
}

impl ReportBuilder {
    pub fn new(
        context: &ExecutionContext,
        input: InputMetadata,
        result_filter: ResultFilter,
        encoding: ResultEncoding,
        max_results: Option<u64>,
    ) -> Self {
        Self {
            input,
            inputs: Vec::new(),
            checks: Vec::new(),
            result_filter,
            encoding,
            max_results: max_results.unwrap_or(u64::MAX),
            row_count: 0,
            rejected_count: 0,
            warned_count: 0,
            groups: GroupCounter::default(),
            unknown_key_group_count: 0,
            spool: SpoolWriter::new(context),
            spooled_count: 0,
            passing_values: Vec::new(),
            trailing_totals: TrailingTotals::default(),
        }
    }

    pub fn add_block(&mut self, block: BlockResults, trailing_totals: TrailingTotals) -> Result<(), Error> {
        self.spool_results(&block)?;
        self.merge_groups(block.groups);
        self.trailing_totals.append(trailing_totals);
        let earlier_values = std::mem::replace(&mut self.passing_values, block.passing_values);
        self.passing_values
            .iter_mut()
            .zip(earlier_values)
            .for_each(|(values, earlier)| values.merge(earlier));
        self.row_count += block.row_count;
        self.rejected_count += block.rejected_count;
        self.warned_count += block.warned_count;
        self.input.skipped_lines += block.skipped_lines;
        block.notices.into_iter().for_each(|notice| self.input.add_notice(notice));
        Ok(())
    }

    /// Ends the file that `input` describes. The rows of the next are numbered from 1.
    pub fn finish_input(&mut self, name: &str) {
        let result_count = self.count_selected_rows().min(self.max_results);
        self.inputs.push(InputReport {
            name: name.to_owned(),
            input: self.input.clone(),
            row_count: self.row_count,
            result_count,
        });
    }

    /// Returns the metadata that the report shows for the last input.
    pub fn get_last_input_mut(&mut self) -> &mut InputMetadata {
        self.inputs.last_mut().map_or(&mut self.input, |report| &mut report.input)
    }

    fn count_selected_rows(&self) -> u64 {
        match self.result_filter {
            ResultFilter::All => self.row_count,
            ResultFilter::Rejected => self.rejected_count + self.warned_count,
            ResultFilter::None => 0,
        }
    }

    /// Converts the number of a row in the batch to its file, if the batch has named ones, and its number there.
    fn locate_row(&self, row: u64) -> (Option<String>, u64) {
        let (earlier, rest) =
            self.inputs.split_at(self.inputs.partition_point(|input| input.row_count < row));
        (
            rest.first().map(|input| input.name.clone()),
            row - earlier.last().map_or(0, |input| input.row_count),
        )
    }

    fn merge_groups(&mut self, block_groups: GroupCounter) {
        for FindingGroupCount { mut key, count, first_row, sample } in block_groups.counts {
            if matches!(key.target, FindingTarget::UnknownKey(_)) && !self.groups.contains(&key) {
                if self.unknown_key_group_count < MAX_UNKNOWN_KEY_GROUPS {
                    self.unknown_key_group_count += 1;
                } else {
                    key.target = FindingTarget::Row;
                }
            }
            let index = self.groups.add_findings(key, count, self.row_count + first_row);
            self.groups.counts[index].sample.merge(&sample);
        }
    }

    /// Prefixes each result of `block` with its row number in its file, and writes them as runs.
    fn spool_results(&mut self, block: &BlockResults) -> Result<(), Error> {
        let earlier_rows = self.inputs.last().map_or(0, |input| input.row_count);
        let (mut start, mut run_positions) = (0, 0..0);
        let mut run = Vec::with_capacity((2 * block.encoded_results.len()).min(2 * RUN_BYTES));
        for &(block_row, end) in &block.entries {
            let row = self.row_count + block_row;
            let position = if self.result_filter == ResultFilter::All { row } else { self.spooled_count + 1 };
            if position > self.max_results {
                break;
            }
            if position != run_positions.end || run.len() > RUN_BYTES {
                write_run(&mut self.spool, std::mem::replace(&mut run_positions, position..position), &run)?;
                run.clear();
            }
            match self.encoding {
                ResultEncoding::Json => result_json::write_result_prefix(row - earlier_rows, &mut run),
                ResultEncoding::Binary => result_binary::write_result_prefix(row - earlier_rows, &mut run),
            }
            run.extend_from_slice(&block.encoded_results[start..end]);
            self.spooled_count += 1;
            (run_positions.end, start) = (position + 1, end);
        }
        write_run(&mut self.spool, run_positions, &run)
    }

    pub fn finish(
        self,
        context: &ExecutionContext,
        schema: &Schema,
        read_options: &ReadOptions,
        expect_rows: Option<u64>,
        output: Output,
        files: RowFiles,
    ) -> Result<Report, Error> {
        let summary = self.build_summary(schema, read_options, expect_rows);
        let is_declared = |gate: &String| gate != "max_rejected" || schema.gates.has_rejection_limit();
        let selected_count = self.count_selected_rows();
        let lists =
            schema.lists.iter().map(|(name, version)| NamedVersion { name: name.clone(), version: *version });
        Ok(Report {
            fails_declared_gate: summary.failed_gates.iter().any(is_declared),
            summary,
            input: self.input,
            inputs: self.inputs,
            excerpts: Vec::new(),
            monitored_table: None,
            run: None,
            context: context.clone(),
            result_count: selected_count.min(self.max_results),
            is_truncated: selected_count > self.max_results,
            spooled_results: self.spool.finish()?,
            lists: lists.collect(),
            output,
            files,
        })
    }

    fn build_summary(
        &self,
        schema: &Schema,
        read_options: &ReadOptions,
        expect_rows: Option<u64>,
    ) -> Summary {
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        for group in &self.groups.counts {
            let &FindingGroupCount { ref key, count, first_row, .. } = group;
            let groups = if key.is_warning { &mut warnings } else { &mut errors };
            let hint = self.build_hint(schema, read_options, group, groups.len());
            let (hint, fix) = hint.map_or((None, None), |hint| (Some(hint.text.into()), hint.fix));
            let (column, rule) = get_column_and_rule(schema, &key.target);
            let path =
                key.field_id.map(|id| schema.get_field(id).pointer.clone()).filter(|path| !path.is_empty());
            let (first_file, first_row) = self.locate_row(first_row);
            groups.push(FindingGroup {
                code: key.code,
                column,
                rule,
                path,
                count,
                first_row,
                first_file,
                hint,
                fix,
            });
        }
        let failed_gates = schema.gates.find_failed_gates(self.row_count, self.rejected_count, expect_rows);
        let failed_checks = self.checks.iter().filter_map(CheckResult::get_failed_gate);
        let failed_gates: Vec<_> = failed_gates.into_iter().map(str::to_owned).chain(failed_checks).collect();
        Summary {
            passed: failed_gates.is_empty(),
            rows: self.row_count,
            accepted: self.row_count - self.rejected_count,
            rejected: self.rejected_count,
            warned: self.warned_count,
            failed_gates,
            checks: self.checks.clone(),
            errors,
            warnings,
            drift: None,
        }
    }

    /// `group_index` is the index of `group` among the errors or among the warnings.
    fn build_hint(
        &self,
        schema: &Schema,
        read_options: &ReadOptions,
        group: &FindingGroupCount,
        group_index: usize,
    ) -> Option<Hint> {
        let key = &group.key;
        let column_source = self.input.format.column_source();
        let supports_footer = column_source == ColumnSource::HeaderRow;
        if supports_footer && !key.is_warning && self.trailing_totals.has_last_error(key.code, &key.target) {
            let delimiter = self.input.delimiter.as_deref().unwrap_or(",");
            return Some(self.trailing_totals.build_hint(schema, read_options, delimiter));
        }
        match key.target {
            FindingTarget::Column(column_index) if group_index < MAX_HINTS => {
                let parent = &schema.columns[column_index];
                let column = key.field_id.map_or(parent, |id| parent.get_descendant(id));
                let hint = hint::build_hint(&HintContext {
                    column,
                    code: key.code,
                    sample: &group.sample,
                    passing_values: self.passing_values[column.id],
                    is_warning: key.is_warning,
                    covers_all_rows: !column.pointer.contains("/*") && group.count == self.row_count,
                    is_strict_json: schema.strict_json && column_source == ColumnSource::Keys,
                    options: read_options,
                })?;
                Some(hint.move_fix_to_parent(parent, column.id))
            }
            _ => None,
        }
    }
}
