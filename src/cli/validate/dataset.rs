//! `rowgate validate --dataset`: validates the files of several tables as one load.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rowgate_convert::parse_native_document;
use rowgate_core::finding::format_count;
use rowgate_engine::{
    DatasetOptions, DatasetReport, OutputFormat, RowFileKind, ValidationOptions, validate_dataset,
};

use super::{Options, paths, print_withholding, report_mismatch, summary};
use crate::cli::CliResult;
use crate::cli::inputs::{Inputs, add_input_name, get_display_name, get_format_extension};
use crate::cli::output::{self, OutputPath};
use crate::cli::progress::Progress;
use crate::cli::terminal::{print_chunks, print_sections};
use crate::server::render_report_notices;

/// Returns whether the load passed, and its accepted rows were written if they were requested.
pub fn run_dataset(options: &Options, path: &Path, validation: ValidationOptions) -> CliResult<bool> {
    let mut inputs = Inputs::default();
    let format_advice = |_: &str| "`rowgate convert --dataset` converts it to a Rowgate dataset".to_owned();
    let document = parse_native_document(&inputs.read_bytes(path)?, format_advice)
        .map_err(|error| add_input_name(path, error))?;
    let mut dataset = inputs.compile_dataset(&document, path)?;
    inputs.load_lists(&options.lists, &mut Vec::from_iter(dataset.iter_list_schemas_mut()))?;
    let context = options.input.limits.create_context();
    let progress = Progress::start(&paths::describe_paths(&options.data), None);
    let files = paths::open_files(&context, options, &mut inputs, &progress)?;
    let as_workbook = check_output_paths(options, &inputs)?;
    let result =
        validate_dataset(&context, &Arc::new(dataset), &DatasetOptions { validation, as_workbook }, files);
    drop(progress);
    let Some(mut report) = report_mismatch(options, result)? else { return Ok(false) };

    let is_withheld = options.accepted.is_some() && report.get_withholding_reason().is_some();
    let output_lines = write_row_files(&mut report, options, &inputs)?;
    let passed = report.summary.passed && !is_withheld;
    if options.json {
        report.tables.iter_mut().flatten().for_each(render_report_notices);
        print_chunks(report.into_chunks(None))?;
    } else {
        print_sections(summary::format_dataset_report(&report, &get_display_name(path), &output_lines))?;
    }
    Ok(passed)
}

/// Returns whether `--accepted` and `--rejected` name a workbook. Otherwise they name a directory.
fn check_output_paths(options: &Options, inputs: &Inputs) -> CliResult<[bool; 2]> {
    let paths = [&options.accepted, &options.rejected];
    if let [Some(accepted), Some(rejected)] = paths
        && resolve_directory(accepted) == resolve_directory(rejected)
    {
        return Err("--accepted and --rejected name the same path".into());
    }
    let check_path = |path: &Option<PathBuf>| -> CliResult<bool> {
        let Some(path) = path.as_deref().filter(|path| !path.is_dir()) else { return Ok(false) };
        let extension = get_format_extension(path);
        let format = OutputFormat::from_extension(&extension);
        if format == Some(OutputFormat::Xlsx) {
            return OutputPath::new(path, inputs).map(|_| true);
        }
        if path.exists() || format.is_some() || extension == "zip" {
            let name = path.display();
            return Err(
                format!("can't write {name}: with --dataset, expected a directory or an .xlsx file").into()
            );
        }
        Ok(false)
    };
    Ok([check_path(paths[0])?, check_path(paths[1])?])
}

fn resolve_directory(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// Writes the requested outputs, and returns a summary line for each.
fn write_row_files(report: &mut DatasetReport, options: &Options, inputs: &Inputs) -> CliResult<Vec<String>> {
    let mut accepted = options.accepted.as_ref();
    if let Some(reason) = report.get_withholding_reason()
        && let Some(path) = accepted.take()
    {
        print_withholding(reason, &report.summary.failed_gates, &path.display());
    }
    let [accepted_workbook, rejected_workbook] = std::mem::take(&mut report.workbooks);
    // The rejected files are renamed first, so they exist when a consumer sees an accepted file.
    let outputs = [
        (
            RowFileKind::Rejected,
            options.rejected.as_ref(),
            rejected_workbook,
            report.summary.rejected,
            "rejected row",
        ),
        (RowFileKind::Accepted, accepted, accepted_workbook, report.summary.accepted, "accepted row"),
    ];
    let (mut targets, mut contents, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    for (kind, path, workbook, row_count, noun) in outputs {
        let Some(path) = path else { continue };
        let mut files = Vec::from_iter(workbook.map(|file| (path.clone(), file)));
        if files.is_empty() {
            fs::create_dir_all(path).map_err(|error| format!("can't write {}: {error}", path.display()))?;
            files.extend(report.take_files(kind).into_iter().map(|(name, file)| (path.join(name), file)));
        }
        for (path, file) in files {
            targets.push(OutputPath::new(&path, inputs)?);
            contents.push(file.bytes);
        }
        lines.insert(0, format!("Wrote {} to {}", format_count(row_count, noun), path.display()));
    }
    output::write_files(targets.iter().zip(contents))?;
    Ok(lines)
}
