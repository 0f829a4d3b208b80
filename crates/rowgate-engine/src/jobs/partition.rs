//! Validates one partition of a table, for a caller such as Spark that compares keys across partitions.

use std::sync::Arc;

use chrono::NaiveDate;
use rowgate_core::error::Error;
use rowgate_core::schema::{CheckResult, CheckState, Dataset, Parameters, Schema};
use serde::{Deserialize, Serialize};

use super::validate::apply_separators;
use crate::context::ExecutionContext;
use crate::hint::TrailingTotals;
use crate::input::{Chunk, ChunkParser, Input, MappedInput};
use crate::output::{Output, RowFiles};
use crate::pipeline::run_pipeline;
use crate::report::{BlockResults, Report, ReportBuilder, ResultEncoding, ResultFilter};
use crate::validate::{
    BlockAggregator, CheckAccumulator, KeyViolation, PartitionKeys, ValidatedBlock, add_key_violations,
    parse_and_validate_chunk, redact_findings, validate_rules,
};

/// A table whose partitions are validated separately, as Arrow batches.
///
/// The caller compares the results of [`Self::encode_keys`] across partitions, passes the violations to
/// [`Self::validate_partition`], merges the states, and passes their total to [`Self::evaluate_gates`].
#[derive(Clone)]
pub struct PartitionedTable {
    /// The dataset of the table.
    pub dataset: Arc<Dataset>,
    /// An index into the dataset's tables.
    pub table_index: usize,
    /// The parameters of the checks.
    pub parameters: Parameters,
    /// The value of `CURRENT_DATE`, which all partitions must share.
    pub current_date: NaiveDate,
}

/// What partitions contribute to the gates and the checks. The serialized form contains row values.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PartitionState {
    row_count: u64,
    rejected_count: u64,
    table_checks: CheckState,
    dataset_checks: CheckState,
}

/// The result of the gates and the checks of a table or a dataset.
#[derive(Debug, Serialize)]
pub struct GateResults {
    /// The names of the gates that failed.
    pub failed_gates: Vec<String>,
    /// The result of each check.
    pub checks: Vec<CheckResult>,
    /// Whether the accepted rows must not be loaded, because a declared gate failed.
    pub is_withheld: bool,
}

impl PartitionState {
    /// Adds the rows of `other`, which belongs to the same table. The order of merges does not matter.
    pub fn merge(&mut self, other: &Self) {
        self.row_count += other.row_count;
        self.rejected_count += other.rejected_count;
        self.table_checks.merge(&other.table_checks);
        self.dataset_checks.merge(&other.dataset_checks);
    }
}

/// Validates the cells and the rules of each chunk of one partition.
struct RowValidator {
    context: ExecutionContext,
    table: PartitionedTable,
    schema: Arc<Schema>,
    parser: ChunkParser,
}

impl RowValidator {
    fn validate_chunk<'a>(&self, chunk: &'a Chunk) -> Result<ValidatedBlock<'a>, Error> {
        let Self { context, table, schema, parser } = self;
        let mut block = parse_and_validate_chunk(context, schema, parser, chunk)?;
        if !schema.rules.is_empty() {
            validate_rules(context, schema, &parser.column_positions, &mut block, table.current_date);
        }
        context.check_interrupted()?;
        Ok(block)
    }
}

impl PartitionedTable {
    fn open_input<'a>(
        &self,
        context: &ExecutionContext,
        input: Input<'a>,
    ) -> Result<(Arc<Schema>, MappedInput<'a>), Error> {
        let schema = &self.dataset.tables[self.table_index].schema;
        let schema = apply_separators(schema, &schema.csv).into_owned();
        let mut mapped_input = input.open(context, None, &schema.csv)?.map_columns(&schema)?;
        mapped_input.parser.enable_typed_validation();
        Ok((schema, mapped_input))
    }

    /// Validates the cells and the rules of `input`, and encodes its keys.
    ///
    /// # Errors
    /// Fails as [`validate_rows`](super::validate_rows) does.
    pub fn encode_keys(&self, context: &ExecutionContext, input: Input<'_>) -> Result<PartitionKeys, Error> {
        let (schema, MappedInput { mut reader, parser, .. }) = self.open_input(context, input)?;
        let mut keys = PartitionKeys {
            is_valid: Vec::new(),
            unique_keys: vec![Vec::new(); schema.keys.len()],
            link_keys: vec![Vec::new(); schema.link_keys.len()],
            required_parents: vec![Vec::new(); self.dataset.tables[self.table_index].foreign_keys.len()],
        };
        let validator = RowValidator { context: context.clone(), table: self.clone(), schema, parser };
        let process_chunk = move |_: u64, chunk: &Chunk| -> Result<PartitionKeys, Error> {
            let RowValidator { table, schema, parser, .. } = &validator;
            let foreign_keys = &table.dataset.tables[table.table_index].foreign_keys;
            let mut block = validator.validate_chunk(chunk)?;
            Ok(PartitionKeys::from_block(schema, foreign_keys, &parser.column_positions, &mut block))
        };
        run_pipeline(context, &mut reader, process_chunk, |block_keys| {
            keys.append(block_keys);
            Ok(())
        })?;
        Ok(keys)
    }

    /// Validates `input` with `violations` in place of its keys and foreign keys. The report lists the rows
    /// with findings. Its gates describe only this partition.
    ///
    /// # Errors
    /// Fails as [`validate_rows`](super::validate_rows) does.
    pub fn validate_partition(
        &self,
        context: &ExecutionContext,
        input: Input<'_>,
        mut violations: Vec<KeyViolation>,
    ) -> Result<(Report, PartitionState), Error> {
        violations.sort_by_key(|violation| violation.row);
        let (schema, MappedInput { mut reader, parser, metadata, .. }) = self.open_input(context, input)?;
        let (filter, encoding) = (ResultFilter::Rejected, ResultEncoding::Json);
        let mut report = ReportBuilder::new(context, metadata, filter, encoding, None);
        let aggregators = [(&schema.checks, 0), (&self.dataset.checks, self.table_index)]
            .map(|(checks, table)| BlockAggregator::new(checks, table, &self.parameters, self.current_date));
        let validator = RowValidator {
            context: context.clone(),
            table: self.clone(),
            schema: Arc::clone(&schema),
            parser,
        };
        let process_chunk = move |_: u64, chunk: &Chunk| -> Result<(BlockResults, [CheckState; 2]), Error> {
            let RowValidator { context, table, schema, parser } = &validator;
            let column_positions = &parser.column_positions[..];
            let mut block = validator.validate_chunk(chunk)?;
            // The line of a row of arrays is its number.
            let first_row = chunk.first_line as usize - 1;
            add_key_violations(
                &table.dataset,
                schema,
                column_positions,
                &mut block,
                (&violations[..], first_row),
            );
            block.sort_findings();
            let mut states = [(); 2].map(|()| CheckAccumulator::new(context));
            for (aggregator, state) in aggregators.iter().zip(&mut states) {
                if let Some(aggregator) = aggregator {
                    *state = aggregator.aggregate_block(context, schema, column_positions, &block)?;
                }
            }
            let redacted_columns = redact_findings(schema, column_positions, false, &mut block);
            for (aggregator, state) in aggregators.iter().zip(&mut states) {
                if let Some(aggregator) = aggregator {
                    aggregator.mark_redacted_columns(schema, &redacted_columns, state);
                }
            }
            let results = BlockResults::new(schema, column_positions, chunk, block, filter, encoding);
            Ok((results, states.map(CheckAccumulator::into_state)))
        };
        let mut state = PartitionState::default();
        run_pipeline(context, &mut reader, process_chunk, |(results, [table_checks, dataset_checks])| {
            state.table_checks.merge(&table_checks);
            state.dataset_checks.merge(&dataset_checks);
            report.add_block(results, TrailingTotals::default())
        })?;
        let report =
            report.finish(context, &schema, &schema.csv, None, Output::Report, RowFiles::default())?;
        (state.row_count, state.rejected_count) = (report.summary.rows, report.summary.rejected);
        Ok((report, state))
    }

    /// Evaluates the gates and the checks of the table's schema on the merged `state` of all partitions.
    ///
    /// # Errors
    /// Fails if `context` is interrupted.
    pub fn evaluate_gates(
        &self,
        context: &ExecutionContext,
        state: PartitionState,
        expect_rows: Option<u64>,
    ) -> Result<GateResults, Error> {
        let schema = &self.dataset.tables[self.table_index].schema;
        let checks = CheckAccumulator::from_state(context, state.table_checks).evaluate_checks(
            &schema.checks,
            &self.parameters,
            self.current_date,
        )?;
        let failed_gates = schema.gates.find_failed_gates(state.row_count, state.rejected_count, expect_rows);
        let failed_checks = checks.iter().filter_map(CheckResult::get_failed_gate);
        let failed_gates: Vec<_> = failed_gates.into_iter().map(str::to_owned).chain(failed_checks).collect();
        let is_withheld =
            failed_gates.iter().any(|gate| gate != "max_rejected" || schema.gates.has_rejection_limit());
        Ok(GateResults { failed_gates, checks, is_withheld })
    }

    /// Evaluates the checks of the dataset on `states`, which has the merged state of each of its tables.
    ///
    /// # Errors
    /// Fails if `context` is interrupted.
    pub fn evaluate_dataset_gates(
        &self,
        context: &ExecutionContext,
        states: &[PartitionState],
        expect_rows: Option<u64>,
    ) -> Result<GateResults, Error> {
        let mut total = CheckState::default();
        states.iter().for_each(|state| total.merge(&state.dataset_checks));
        let checks = CheckAccumulator::from_state(context, total).evaluate_checks(
            &self.dataset.checks,
            &self.parameters,
            self.current_date,
        )?;
        let row_count: u64 = states.iter().map(|state| state.row_count).sum();
        let row_gate =
            expect_rows.is_some_and(|expected| expected != row_count).then(|| "expect_rows".to_owned());
        let failed_gates: Vec<_> =
            row_gate.into_iter().chain(checks.iter().filter_map(CheckResult::get_failed_gate)).collect();
        Ok(GateResults { is_withheld: !failed_gates.is_empty(), failed_gates, checks })
    }
}
