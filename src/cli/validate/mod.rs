//! `rowgate validate`: validates files against a schema or a dataset, without a server.

mod checks;
mod dataset;
mod excerpt;
mod paths;
mod summary;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use self::checks::ParameterFlags;
use super::CliResult;
use super::input_flags::{InputFlags, create_choice_parser};
use super::inputs::{InputSource, Inputs, ListFlags, get_display_name, get_format_extension};
use super::messages::render_message;
use super::output::{self, OutputPath};
use super::progress::Progress;
use super::terminal::{print_chunks, print_diagnostic, print_sections, print_text};
use crate::server::{ProblemBody, render_report_notices};
use rowgate_core::error::{Error, ErrorCode};
use rowgate_core::finding::format_count;
use rowgate_engine::{
    ErrorStyle, FileSet, Output, OutputFormat, Report, ReportFormat, ResultFilter, RowFormat,
    ValidationOptions, WithholdingReason, validate_files, validate_rows,
};

#[derive(Args)]
#[command(after_help = "Exit codes: 0 passed, 1 not passed, 2 could not run.")]
pub struct Options {
    /// The input file, optionally compressed or in an archive; `-` reads standard input
    ///
    /// Several files, a directory or an archive are validated as one batch, or with --dataset as one load
    #[arg(required = true, value_name = "DATA")]
    data: Vec<PathBuf>,
    /// The schema document, as JSON or YAML
    #[arg(long, value_name = "FILE", required_unless_present = "dataset")]
    schema: Option<PathBuf>,
    /// The dataset document, whose schemas are paths relative to it. --accepted and --rejected then name a
    /// directory or an .xlsx file
    #[arg(long, value_name = "FILE", conflicts_with = "schema")]
    dataset: Option<PathBuf>,
    #[command(flatten)]
    lists: ListFlags,
    /// Write the accepted rows here, unless a declared gate fails or every row is rejected
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// Write the rejected rows here, each with its errors
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
    /// The format of those files [default: by the file's extension, else the input's format]
    #[arg(long = "as", value_name = "FORMAT", ignore_case = true, value_parser = create_choice_parser(RowFormat::iter_named()))]
    row_format: Option<RowFormat>,
    /// The style of the error codes and messages in the rejected file [default: rowgate]
    #[arg(long, value_name = "STYLE", requires = "rejected", value_parser = create_choice_parser(ErrorStyle::ALL))]
    errors: Option<ErrorStyle>,
    /// Fail unless the batch has exactly this many rows
    #[arg(long, value_name = "N")]
    expect_rows: Option<u64>,
    #[command(flatten)]
    parameters: ParameterFlags,
    /// Print the HTTP API's report instead of the summary
    #[arg(long)]
    json: bool,
    /// With --json: the rows to list [default: all]
    #[arg(long, value_name = "ROWS", requires = "json", value_parser = create_choice_parser(ResultFilter::ALL))]
    results: Option<ResultFilter>,
    /// With --json: the maximum number of rows to list
    #[arg(long, value_name = "N", requires = "json")]
    max_results: Option<u64>,
    #[command(flatten)]
    input: InputFlags,
}

enum BatchData {
    Input(InputSource),
    Files(FileSet, Progress),
}

/// Returns whether the batch passed, and its accepted rows were written if they were requested.
pub fn run(options: &Options) -> CliResult<bool> {
    let validation_options = build_validation_options(options)?;
    match (&options.dataset, &options.schema) {
        (Some(path), _) => dataset::run_dataset(options, path, validation_options),
        (None, Some(path)) => run_batch(options, path, &validation_options),
        (None, None) => unreachable!("one of the flags is required"),
    }
}

fn run_batch(
    options: &Options,
    schema_path: &Path,
    validation_options: &ValidationOptions,
) -> CliResult<bool> {
    let mut inputs = Inputs::default();
    let mut schema = inputs.load_schema(schema_path)?;
    inputs.load_lists(&options.lists, &mut [&mut schema])?;
    let (schema, context) = (Arc::new(schema), options.input.limits.create_context());
    let data_name = paths::describe_paths(&options.data);
    let data = match &options.data[..] {
        [path] if !path.is_dir() => BatchData::Input(inputs.open(path)?),
        _ => {
            let progress = Progress::start(&data_name, None);
            BatchData::Files(paths::open_files(&context, options, &mut inputs, &progress)?, progress)
        }
    };
    let to_output_path =
        |path: &Option<PathBuf>| path.as_deref().map(|path| OutputPath::new(path, &inputs)).transpose();
    let (accepted, rejected) = (to_output_path(&options.accepted)?, to_output_path(&options.rejected)?);
    if accepted.as_ref().zip(rejected.as_ref()).is_some_and(|(a, b)| a.is_same_as(b)) {
        return Err("--accepted and --rejected name the same file".into());
    }
    let result = match data {
        BatchData::Input(input) => {
            input.run_input_job(|reader| validate_rows(&context, &schema, validation_options, reader))
        }
        BatchData::Files(files, _progress) => validate_files(&context, &schema, validation_options, files),
    };
    let Some(mut report) = report_mismatch(options, result)? else { return Ok(false) };
    let is_withheld = accepted.is_some() && report.get_withholding_reason().is_some();
    let output_lines = write_row_files(&mut report, accepted, rejected)?;
    let passed = report.summary.passed && !is_withheld;
    if options.json {
        render_report_notices(&mut report);
        print_chunks(report.into_chunks(None, ReportFormat::Json))?;
    } else {
        print_sections(summary::format_report(
            &report,
            &data_name,
            &get_display_name(schema_path),
            &output_lines,
        ))?;
    }
    Ok(passed)
}

/// Prints a mismatch and returns `None`. It is a validation failure (exit code 1), not an execution error.
fn report_mismatch<T>(options: &Options, result: Result<T, Error>) -> CliResult<Option<T>> {
    match result {
        Err(error) if matches!(error.get_code(), ErrorCode::HeaderMismatch | ErrorCode::FileMismatch) => {
            print_diagnostic(&render_message(&error.to_message()));
            if options.json {
                print_text(serde_json::to_string(&ProblemBody::from(error))? + "\n")?;
            }
            Ok(None)
        }
        result => Ok(Some(result?)),
    }
}

fn print_withholding(reason: WithholdingReason, failed_gates: &[String], target: &dyn Display) {
    let cause = match reason {
        WithholdingReason::FailedGate => {
            format!("the accepted rows are withheld because of {}", failed_gates.join(", "))
        }
        WithholdingReason::NoAcceptedRow => "no row was accepted".to_owned(),
    };
    print_diagnostic(&format!("{cause}; {target} was not written"));
}

fn build_validation_options(options: &Options) -> CliResult<ValidationOptions> {
    let output = match (&options.accepted, &options.rejected) {
        (None, None) if options.row_format.is_some() => {
            return Err("--as applies to output files; add --accepted FILE or --rejected FILE".into());
        }
        (None, None) => Output::Report,
        (Some(_), None) => Output::Accepted,
        (None, Some(_)) => Output::Rejected,
        (Some(_), Some(_)) => Output::Split,
    };
    Ok(ValidationOptions {
        format: options.input.format,
        read_options: options.input.read.0.clone(),
        result_filter: if options.json { options.results.unwrap_or_default() } else { ResultFilter::None },
        max_results: options.max_results,
        max_excerpts: if options.json { 0 } else { summary::MAX_PRINTED_FINDINGS },
        expect_rows: options.expect_rows,
        parameters: options.parameters.parse_parameters()?,
        output,
        output_formats: [&options.accepted, &options.rejected]
            .map(|path| select_row_format(options.row_format, path.as_deref()?)),
        collects_statistics: false,
        error_style: options.errors.unwrap_or_default(),
    })
}

/// `--as` overrides the extension of `path`, which still selects between an Arrow stream and an Arrow file.
fn select_row_format(requested: Option<RowFormat>, path: &Path) -> Option<RowFormat> {
    let by_extension = OutputFormat::from_extension(&get_format_extension(path));
    let is_arrow_file = requested == Some(RowFormat::Converted(OutputFormat::Arrow))
        && by_extension == Some(OutputFormat::ArrowFile);
    requested.filter(|_| !is_arrow_file).or(by_extension.map(RowFormat::Converted))
}

/// Writes the requested output files, and returns a summary line for each.
fn write_row_files(
    report: &mut Report,
    mut accepted: Option<OutputPath>,
    rejected: Option<OutputPath>,
) -> CliResult<Vec<String>> {
    if let Some(reason) = report.get_withholding_reason()
        && let Some(target) = accepted.take()
    {
        print_withholding(reason, &report.summary.failed_gates, &target);
    }
    let files = report.take_files();
    if accepted.is_some() && !files.ignored_columns.is_empty() {
        print_diagnostic(&format!(
            "the accepted file omits these columns: {}",
            files.ignored_columns.join(", ")
        ));
    }
    // The rejected file is renamed first, so it exists when a consumer sees the accepted file.
    let requested_files = [rejected.as_ref().zip(files.rejected), accepted.as_ref().zip(files.accepted)];
    output::write_files(requested_files.into_iter().flatten().map(|(target, file)| (target, file.bytes)))?;
    let outputs = [
        (accepted, report.summary.accepted, "accepted row"),
        (rejected, report.summary.rejected, "rejected row"),
    ];
    let format_output_line = |(target, count, noun): (Option<OutputPath>, u64, &str)| {
        Some(format!("Wrote {} to {}", format_count(count, noun), target?))
    };
    Ok(outputs.into_iter().filter_map(format_output_line).collect())
}
