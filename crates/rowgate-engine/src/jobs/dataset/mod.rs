//! The dataset job, which validates the files of several tables as one load.

mod matching;

use std::sync::Arc;

use chrono::{NaiveDate, Utc};
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::Dataset;

use self::matching::FileAssignment;
use super::files::validate_batch_files;
use super::validate::{BatchValidator, TableStages, ValidationOptions};
use crate::context::ExecutionContext;
use crate::input::{FileSet, find_unmatched_lines};
use crate::output::{OutputFormat, RowFileKind, RowFormat, SheetRows, write_workbook};
use crate::report::{DatasetReport, Report, ResultEncoding, UnmatchedLines, WithholdingReason};
use crate::validate::{BlockAggregator, CheckAccumulator, LinkResolver, LinkStage};

const FILE_KINDS: [RowFileKind; 2] = [RowFileKind::Accepted, RowFileKind::Rejected];

/// How to read the files of a load, and what to produce from them.
#[derive(Clone, Default)]
pub struct DatasetOptions {
    /// The options of every table. `max_results` applies to each table, and `expect_rows` to their total.
    pub validation: ValidationOptions,
    /// Whether the accepted rows, and whether the rejected rows, form one workbook with a sheet for each table.
    pub as_workbook: [bool; 2],
}

/// Validates `files` as the tables of `dataset`. No result depends on the order in which they were added.
///
/// # Errors
/// Fails if a required table has no file or a file has no table, and otherwise as
/// [`validate_rows`](super::validate_rows) does, with the name of the file.
pub fn validate_dataset(
    context: &ExecutionContext,
    dataset: &Arc<Dataset>,
    options: &DatasetOptions,
    files: FileSet,
) -> Result<DatasetReport, Error> {
    context.run_measured(|| {
        let mut table_options = ValidationOptions { expect_rows: None, ..options.validation.clone() };
        for (format, _) in
            table_options.output_formats.iter_mut().zip(options.as_workbook).filter(|pair| pair.1)
        {
            *format = Some(RowFormat::Converted(OutputFormat::Xlsx));
        }
        let assignment = matching::assign_files(context, dataset, files.into_sorted_files())?;
        let job = DatasetJob {
            context,
            dataset,
            options,
            table_options,
            assignment,
            current_date: Utc::now().date_naive(),
        };
        let writes_parent_tags = options.validation.output.includes(RowFileKind::Rejected)
            && dataset.tables.iter().any(|table| !table.foreign_keys.is_empty());
        let report = job.validate_tables(writes_parent_tags)?;
        // A tag states that the parent is loaded, which is false if the accepted rows are withheld.
        if writes_parent_tags
            && report.summary.rejected > 0
            && report.get_withholding_reason() == Some(WithholdingReason::FailedGate)
        {
            drop(report);
            return job.validate_tables(false);
        }
        Ok(report)
    })
}

struct DatasetJob<'a> {
    context: &'a ExecutionContext,
    dataset: &'a Arc<Dataset>,
    options: &'a DatasetOptions,
    table_options: ValidationOptions,
    assignment: FileAssignment,
    current_date: NaiveDate,
}

/// The finished tables of a load, by table index.
struct TableResults {
    reports: Vec<Option<Report>>,
    /// The rows for the accepted workbook and for the rejected workbook.
    sheets: [Vec<Option<SheetRows>>; 2],
    check_state: CheckAccumulator,
    are_reject_files: bool,
}

impl DatasetJob<'_> {
    fn validate_tables(&self, writes_parent_tags: bool) -> Result<DatasetReport, Error> {
        let Self { context, dataset, .. } = *self;
        let unmatched_lines = self.collect_unmatched_lines()?;
        let mut results = TableResults {
            reports: dataset.tables.iter().map(|_| None).collect(),
            sheets: FILE_KINDS.map(|_| dataset.tables.iter().map(|_| None).collect()),
            check_state: CheckAccumulator::new(context),
            are_reject_files: true,
        };
        let mut resolver = LinkResolver::new(context, dataset, writes_parent_tags);
        for group in &dataset.table_groups {
            self.validate_group(group, &mut resolver, &mut results)?;
        }
        drop(resolver);

        let (parameters, mut notices) = (&self.table_options.parameters, Vec::new());
        let checks = if results.are_reject_files && !dataset.checks.is_empty() {
            notices.push(
                "the dataset's checks were skipped, because reject files hold only part of a load".to_owned(),
            );
            Vec::new()
        } else {
            results.check_state.evaluate_checks(&dataset.checks, parameters, self.current_date)?
        };
        let check_sets = || dataset.tables.iter().map(|table| &table.schema.checks).chain([&dataset.checks]);
        let unused_names =
            parameters.iter_names().filter(|name| !check_sets().any(|set| set.has_parameter(name)));
        notices
            .extend(unused_names.map(|name| format!("no check reads the parameter {}", quote_value(name))));

        let mut report =
            DatasetReport::new(context, dataset, self.table_options.output, results.reports, unmatched_lines);
        report.apply_gates(checks, self.options.validation.expect_rows);
        report.notices = notices;
        for (workbook, sheets) in report.workbooks.iter_mut().zip(results.sheets) {
            let sheets = dataset
                .tables
                .iter()
                .zip(sheets)
                .filter_map(|(table, rows)| Some((&*table.sheet_name, rows?)));
            *workbook = write_workbook(context, sheets.collect())?;
        }
        Ok(report)
    }

    fn validate_group(
        &self,
        group: &[usize],
        resolver: &mut LinkResolver,
        results: &mut TableResults,
    ) -> Result<(), Error> {
        let mut batches = Vec::new();
        for &table_index in group {
            let stage = resolver.start_scan(group, table_index);
            batches.push((table_index, self.scan_table(&stage, &mut results.are_reject_files)?));
            resolver.finish_scan(&stage)?;
        }
        let stages = resolver.settle_group(group)?;
        batches.retain(|(table_index, _)| stages.iter().all(|stage| stage.table_index != *table_index));
        for stage in stages {
            batches.push((stage.table_index, self.scan_table(&stage, &mut results.are_reject_files)?));
        }
        for (table_index, batch) in batches {
            let Some(mut batch) = batch else { continue };
            if let Some(stages) = &batch.table_stages {
                results.check_state.merge(&stages.check_state)?;
            }
            for index in (0..FILE_KINDS.len()).filter(|&index| self.options.as_workbook[index]) {
                results.sheets[index][table_index] = batch.take_sheet_rows(FILE_KINDS[index]);
            }
            results.reports[table_index] = Some(batch.finish()?);
        }
        Ok(())
    }

    /// Reads all files of the table of `stage`. Returns `None` if it has none.
    fn scan_table(
        &self,
        stage: &Arc<LinkStage>,
        are_reject_files: &mut bool,
    ) -> Result<Option<BatchValidator<'_>>, Error> {
        let (index, options) = (stage.table_index, &self.table_options);
        let files = &self.assignment.table_files[index];
        if files.is_empty() {
            return Ok(None);
        }
        let schema = &self.dataset.tables[index].schema;
        let mut batch = BatchValidator::new(self.context, schema, options, ResultEncoding::Json)?;
        let aggregator =
            BlockAggregator::new(&self.dataset.checks, index, &options.parameters, self.current_date);
        batch.table_stages = Some(Box::new(TableStages {
            links: Some(Arc::clone(stage)),
            aggregator: aggregator.map(Arc::new),
            check_state: CheckAccumulator::new(self.context),
        }));
        *are_reject_files &= validate_batch_files(self.context, &mut batch, options.format, files)?;
        batch.release_keys();
        Ok(Some(batch))
    }

    fn collect_unmatched_lines(&self) -> Result<Vec<UnmatchedLines>, Error> {
        let mut all_lines = Vec::new();
        for (file, table_indexes) in &self.assignment.record_files {
            let tables = || table_indexes.iter().map(|&index| &self.dataset.tables[index]);
            let patterns = Vec::from_iter(tables().filter_map(|table| table.record_pattern.clone()));
            let schema_options = &self.dataset.tables[table_indexes[0]].schema.csv;
            let options =
                file.apply_to_options(&self.table_options.read_options.with_fallback(schema_options));
            let mut lines = UnmatchedLines::new(file.name());
            let result =
                find_unmatched_lines(self.context, file.open_reader()?, &options, &patterns, |line| {
                    lines.add_line(line);
                    Ok(())
                });
            result.map_err(|error| file.add_name_to_error(error))?;
            all_lines.extend((lines.count > 0).then_some(lines));
        }
        Ok(all_lines)
    }
}
