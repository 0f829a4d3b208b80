//! The validation job, which accepts or rejects every row of an input.

use std::borrow::Cow;
use std::sync::Arc;

use chrono::{NaiveDate, Utc};
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Parameters, ReadOptions, Schema};

use super::checks::BatchChecker;
use super::{row_loss, stray_quotes};
use crate::context::ExecutionContext;
use crate::hint::TrailingTotals;
use crate::input::{Chunk, ChunkParser, ColumnSource, Format, Input, MappedInput};
use crate::output::{
    BlockOutput, ErrorStyle, Output, OutputFormat, RowFileKind, RowFilesBuilder, RowFormat, RowWriters,
    SheetRows,
};
use crate::pipeline::{Sequencer, run_pipeline};
use crate::report::{
    BlockResults, ExcerptCollector, Report, ReportBuilder, ResultEncoding, ResultFilter, RowResults,
};
use crate::statistics::StatisticsCollector;
use crate::validate::{
    BlockAggregator, CheckAccumulator, KeySet, LinkStage, redact_findings, validate_keys, validate_rules,
};

/// How to read an input, and what to produce from it. The default detects the format and lists every row.
#[derive(Clone, Default)]
pub struct ValidationOptions {
    /// `None` detects the format from the first bytes.
    pub format: Option<Format>,
    /// These override the read options in the schema.
    pub read_options: ReadOptions,
    /// The rows whose results are listed.
    pub result_filter: ResultFilter,
    /// The maximum number of listed results. The summary counts all rows regardless.
    pub max_results: Option<u64>,
    /// The maximum length of [`Report::excerpts`].
    pub max_excerpts: usize,
    /// Fails the `expect_rows` gate unless the input has exactly this many rows.
    pub expect_rows: Option<u64>,
    /// The parameters of the checks. They override those in the preamble and the footer of the input.
    pub parameters: Parameters,
    /// Which row files to write.
    pub output: Output,
    /// The formats of the accepted file and of the rejected file. `None` selects the input's format.
    pub output_formats: [Option<RowFormat>; 2],
    /// The error columns of the rejected file.
    pub error_style: ErrorStyle,
    /// Whether to fill [`Report::monitored_table`] if the schema has `drift`.
    pub collects_statistics: bool,
}

/// Like [`validate_rows`](super::validate_rows), but returns the row results as values. The report itself lists none.
///
/// # Errors
/// Fails as [`validate_rows`](super::validate_rows) does.
pub fn collect_row_results<'a>(
    context: &ExecutionContext,
    schema: &Arc<Schema>,
    options: &ValidationOptions,
    input: impl Into<Input<'a>>,
) -> Result<(Report, RowResults), Error> {
    let mut report = context
        .run_measured(|| run_validation(context, schema, options, ResultEncoding::Binary, input.into()))?;
    let results = report.take_row_results();
    Ok((report, results))
}

pub(super) fn run_validation(
    context: &ExecutionContext,
    schema: &Arc<Schema>,
    options: &ValidationOptions,
    encoding: ResultEncoding,
    input: Input<'_>,
) -> Result<Report, Error> {
    let mut batch = BatchValidator::new(context, schema, options, encoding)?;
    let mapped_input =
        input.open(context, options.format, &batch.read_options)?.map_columns(&batch.schema)?;
    batch.validate_input(mapped_input)?;
    batch.finish()
}

/// What a batch needs as a table of a dataset.
pub(super) struct TableStages {
    /// `None` once all inputs have been read.
    pub links: Option<Arc<LinkStage>>,
    /// `None` if no check of the dataset reads the table.
    pub aggregator: Option<Arc<BlockAggregator>>,
    pub check_state: CheckAccumulator,
}

/// The state of one batch. Its inputs share the keys, the gates and the row files.
pub(super) struct BatchValidator<'a> {
    context: &'a ExecutionContext,
    /// With the separators of `read_options` applied.
    pub schema: Cow<'a, Arc<Schema>>,
    options: &'a ValidationOptions,
    /// The read options of the request, merged over those of the schema.
    pub read_options: ReadOptions,
    encoding: ResultEncoding,
    /// `None` if the schema has no rules.
    current_date: Option<NaiveDate>,
    /// `None` if the schema has no keys.
    key_set: Option<Arc<Sequencer<KeySet>>>,
    /// `None` if the schema has no checks and no `max_failed`.
    checker: Option<Box<BatchChecker<'a>>>,
    statistics: Option<Arc<StatisticsCollector>>,
    /// The number of chunks in the earlier inputs.
    chunk_count: u64,
    /// `None` before the first input.
    merger: Option<OutputMerger>,
    /// The formats of the row files, which the first input determines by default.
    output_formats: [Option<RowFormat>; 2],
    /// Set it before the first input.
    pub has_several_inputs: bool,
    /// Identifies the current input in a reject file that several inputs share.
    file_tag: Option<String>,
    /// Set it before the first input.
    pub table_stages: Option<Box<TableStages>>,
}

impl<'a> BatchValidator<'a> {
    pub fn new(
        context: &'a ExecutionContext,
        schema: &'a Arc<Schema>,
        options: &'a ValidationOptions,
        encoding: ResultEncoding,
    ) -> Result<Self, Error> {
        let read_options = resolve_read_options(schema, options)?;
        let schema = apply_separators(schema, &read_options);
        let has_checks = !schema.checks.is_empty();
        let current_date = (has_checks || !schema.rules.is_empty()).then(|| Utc::now().date_naive());
        Ok(Self {
            current_date: current_date.filter(|_| !schema.rules.is_empty()),
            checker: current_date
                .filter(|_| has_checks)
                .map(|date| Box::new(BatchChecker::new(context, &schema.checks, &options.parameters, date))),
            key_set: (!schema.keys.is_empty())
                .then(|| Arc::new(Sequencer::new(KeySet::new(context, &schema)))),
            statistics: (schema.drift.as_ref().filter(|_| options.collects_statistics))
                .map(|settings| Arc::new(StatisticsCollector::new(context, &schema, settings))),
            chunk_count: 0,
            merger: None,
            output_formats: options.output_formats,
            has_several_inputs: false,
            file_tag: None,
            table_stages: None,
            context,
            schema,
            options,
            read_options,
            encoding,
        })
    }

    /// Like [`Self::validate_input`], for a batch whose report lists its files.
    pub fn validate_named_input(&mut self, name: &str, mapped_input: MappedInput<'_>) -> Result<(), Error> {
        if let Some(key_set) = &self.key_set {
            key_set.run_between_blocks(|key_set| key_set.start_file(name));
        }
        if let Some(links) = self.table_stages.as_ref().and_then(|stages| stages.links.as_ref()) {
            links.start_file(name);
        }
        let default_format = RowFormat::Converted(OutputFormat::default_for(mapped_input.metadata.format));
        self.output_formats = self.output_formats.map(|format| format.or(Some(default_format)));
        let needs_tag = self.has_several_inputs && self.options.output.includes(RowFileKind::Rejected);
        self.file_tag = needs_tag.then(|| format!("[file {name}]"));
        self.validate_input(mapped_input)?;
        if let Some(merger) = &mut self.merger {
            merger.report.finish_input(name);
            merger.excerpts.finish_input(name);
        }
        Ok(())
    }

    /// Frees the memory of the keys. No input may follow.
    pub fn release_keys(&mut self) {
        self.key_set = None;
        if let Some(stages) = &mut self.table_stages {
            stages.links = None;
        }
    }

    /// Removes the row file of `kind`, if it is a workbook, so that it can become a sheet of another.
    pub fn take_sheet_rows(&mut self, kind: RowFileKind) -> Option<SheetRows> {
        self.merger.as_mut()?.files.take_sheet_rows(kind)
    }

    /// Validates the rows of the next input, whose columns must be mapped to `self.schema`.
    pub fn validate_input(&mut self, mapped_input: MappedInput<'_>) -> Result<(), Error> {
        let (context, schema, options, encoding) = (self.context, &*self.schema, self.options, self.encoding);
        let writers = RowWriters::new(
            options.output,
            self.output_formats,
            options.error_style,
            schema,
            &mapped_input,
            self.has_several_inputs,
        )?;
        let MappedInput { mut reader, mut parser, metadata, preamble, .. } = mapped_input;
        parser.needs_all_numbers = writers.needs_parsed_values();
        // An accepted file of text needs the text of nearly every value, but a digest must not depend on the output.
        if matches!(options.output, Output::Report | Output::Rejected)
            || parser.needs_all_numbers
            || self.statistics.is_some()
        {
            parser.enable_typed_validation();
        }
        let parser = Arc::new(parser);
        if let Some(statistics) = &self.statistics {
            statistics.add_header(&parser)?;
        }
        if let Some(preamble) = preamble {
            row_loss::reject_rows_above_header(context, schema, &parser, &preamble)?;
        }

        let aggregator = self.checker.as_ref().and_then(|checker| checker.create_aggregator(&metadata));

        // Process the chunks in parallel, and merge their outputs in input order.
        let merger = match &mut self.merger {
            Some(merger) => {
                merger.files.check_input(&writers, schema, &parser)?;
                merger.report.input = metadata;
                merger
            }
            empty_slot => empty_slot.insert(OutputMerger {
                files: RowFilesBuilder::new(context, &writers, schema, &parser)?,
                report: ReportBuilder::new(
                    context,
                    metadata,
                    options.result_filter,
                    encoding,
                    options.max_results,
                ),
                excerpts: ExcerptCollector::new(options.max_excerpts),
            }),
        };
        let processor = ChunkProcessor {
            context: context.clone(),
            schema: Arc::clone(schema),
            parser: Arc::clone(&parser),
            current_date: self.current_date,
            key_set: self.key_set.clone(),
            aggregator,
            links: self.table_stages.as_ref().and_then(|stages| stages.links.clone()),
            dataset_aggregator: self.table_stages.as_ref().and_then(|stages| stages.aggregator.clone()),
            file_tag: self.file_tag.take(),
            statistics: self.statistics.clone(),
            writers,
            is_positional: parser.format().column_source() == ColumnSource::HeaderRow,
            result_filter: options.result_filter,
            encoding,
            max_excerpts: options.max_excerpts,
        };
        let first_sequence_number = self.chunk_count;
        let process_chunk = move |chunk_index: u64, chunk: &Chunk| {
            processor.process_chunk(first_sequence_number + chunk_index, chunk)
        };
        run_pipeline(context, &mut reader, process_chunk, |output| {
            self.chunk_count += 1;
            if let Some((checker, block_state)) = self.checker.as_mut().zip(output.check_state.as_ref()) {
                checker.add_block(block_state)?;
            }
            if let Some((stages, block_state)) =
                self.table_stages.as_mut().zip(output.dataset_check_state.as_ref())
            {
                stages.check_state.merge(block_state)?;
            }
            merger.merge_output(output)
        })?;

        if let Some(footer) = reader.finish(&mut merger.report.input) {
            row_loss::reject_rows_in_footer(context, schema, &parser, &footer)?;
        }
        self.checker.as_mut().map_or(Ok(()), |checker| checker.finish_input(&merger.report.input))
    }

    /// Finishes the row files and the report. At least one input must have been validated.
    pub fn finish(self) -> Result<Report, Error> {
        // Encoding the row files may need the memory of the keys.
        drop(self.key_set);
        let mut merger = self.merger.expect("a batch has an input");
        if let Some(checker) = self.checker {
            merger.report.checks = checker.finish()?;
        }
        // In a dataset, another table may read the parameter.
        let parameter_names = self.options.parameters.iter_names().filter(|_| self.table_stages.is_none());
        for name in parameter_names.filter(|name| !self.schema.checks.has_parameter(name)) {
            merger
                .report
                .get_last_input_mut()
                .add_notice(format!("no check reads the parameter {}", quote_value(name)));
        }
        let mut report = merger.finish(self.context, &self.schema, self.options, &self.read_options)?;
        report.monitored_table =
            self.statistics.map(|statistics| Box::new(statistics.finish(report.summary.rejected)));
        Ok(report)
    }
}

/// Merges the read options of the request over those of the schema.
fn resolve_read_options(schema: &Schema, options: &ValidationOptions) -> Result<ReadOptions, Error> {
    let read_options = options.read_options.with_fallback(&schema.csv);
    read_options.check_conflicts()?;
    Ok(read_options)
}

/// Applies the decimal and group separators of `read_options` to the numeric columns.
pub(super) fn apply_separators<'a>(
    schema: &'a Arc<Schema>,
    read_options: &ReadOptions,
) -> Cow<'a, Arc<Schema>> {
    match (read_options.decimal_mark, read_options.group_mark) {
        (None, None) => Cow::Borrowed(schema),
        (decimal, group) => Cow::Owned(Arc::new(schema.with_separators(decimal, group))),
    }
}

/// The parallel part of the job, which all workers share.
struct ChunkProcessor {
    context: ExecutionContext,
    schema: Arc<Schema>,
    parser: Arc<ChunkParser>,
    /// `None` if the schema has no rules.
    current_date: Option<NaiveDate>,
    /// `None` if the schema has no keys.
    key_set: Option<Arc<Sequencer<KeySet>>>,
    /// `None` if no check reads the rows.
    aggregator: Option<BlockAggregator>,
    /// `None` outside a dataset.
    links: Option<Arc<LinkStage>>,
    /// `None` if no check of a dataset reads the rows.
    dataset_aggregator: Option<Arc<BlockAggregator>>,
    file_tag: Option<String>,
    statistics: Option<Arc<StatisticsCollector>>,
    writers: RowWriters,
    is_positional: bool,
    result_filter: ResultFilter,
    encoding: ResultEncoding,
    max_excerpts: usize,
}

/// What one chunk contributes to the report and the row files.
struct ChunkOutput {
    rows: BlockOutput,
    trailing_totals: TrailingTotals,
    excerpts: ExcerptCollector,
    results: BlockResults,
    check_state: Option<CheckAccumulator>,
    dataset_check_state: Option<CheckAccumulator>,
}

impl ChunkProcessor {
    fn process_chunk(&self, sequence_number: u64, chunk: &Chunk) -> Result<ChunkOutput, Error> {
        let (context, schema, parser) = (&self.context, &*self.schema, &*self.parser);
        let column_positions = &parser.column_positions[..];
        let key_ticket = self.key_set.as_ref().map(|key_set| key_set.issue_ticket(sequence_number));
        let mut links = self.links.as_ref().map(|links| links.start_block(sequence_number));

        // Parse the rows, and validate their cells, then the rules, the foreign keys and the unique keys.
        let (mut block, _reservation) =
            stray_quotes::split_and_validate_chunk(context, schema, parser, chunk)?;
        if let Some(current_date) = self.current_date {
            validate_rules(context, schema, column_positions, &mut block, current_date);
        }
        // After an interruption, rows without findings may be invalid and must not reach the writers.
        context.check_interrupted()?;
        if let Some(links) = &mut links {
            links.validate_parents(schema, parser, &mut block);
        }
        if let Some(key_ticket) = key_ticket {
            validate_keys(schema, column_positions, &mut block, key_ticket)?;
        }
        block.sort_findings();
        if let Some(links) = links {
            links.finish_block(schema, parser, chunk, &mut block)?;
        }
        if let Some(tag) = &self.file_tag {
            block.list_rejected_rows().into_iter().for_each(|row| block.annotations.add_error_tag(row, tag));
        }
        let aggregate_block = |aggregator: &BlockAggregator| {
            aggregator.aggregate_block(context, schema, column_positions, &block)
        };
        let mut check_state = self.aggregator.as_ref().map(aggregate_block).transpose()?;
        let mut dataset_check_state = self.dataset_aggregator.as_deref().map(aggregate_block).transpose()?;

        // Write the row files, which keep sensitive values.
        let rows = self.writers.write_block(context, schema, parser, chunk, &block)?;
        let trailing_totals = match self.is_positional {
            true => TrailingTotals::from_block(parser, chunk, &block),
            false => TrailingTotals::default(),
        };

        // Redact the block, and build its part of the report.
        let redacted_columns = redact_findings(schema, column_positions, self.is_positional, &mut block);
        let aggregations = [
            self.aggregator.as_ref().zip(check_state.as_mut()),
            self.dataset_aggregator.as_deref().zip(dataset_check_state.as_mut()),
        ];
        for (aggregator, block_state) in aggregations.into_iter().flatten() {
            aggregator.mark_redacted_columns(schema, &redacted_columns, block_state);
        }
        if let Some(statistics) = &self.statistics {
            statistics.add_block(sequence_number, column_positions, &block)?;
        }
        let excerpts =
            ExcerptCollector::from_block(schema, column_positions, chunk, &block, self.max_excerpts);
        let results =
            BlockResults::new(schema, column_positions, chunk, block, self.result_filter, self.encoding);
        Ok(ChunkOutput {
            check_state,
            dataset_check_state,
            rows,
            trailing_totals,
            excerpts,
            results: results.reserve_memory(context)?,
        })
    }
}

/// The sequential part of the job, which runs on the calling thread.
struct OutputMerger {
    files: RowFilesBuilder,
    report: ReportBuilder,
    excerpts: ExcerptCollector,
}

impl OutputMerger {
    fn merge_output(&mut self, output: ChunkOutput) -> Result<(), Error> {
        self.excerpts.append(output.excerpts);
        self.files.append_block(output.rows)?;
        self.report.add_block(output.results, output.trailing_totals)
    }

    fn finish(
        self,
        context: &ExecutionContext,
        schema: &Schema,
        options: &ValidationOptions,
        read_options: &ReadOptions,
    ) -> Result<Report, Error> {
        let files = self.files.finish()?;
        let mut report =
            self.report.finish(context, schema, read_options, options.expect_rows, options.output, files)?;
        report.excerpts = self.excerpts.finish();
        Ok(report)
    }
}
