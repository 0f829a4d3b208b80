//! `rowgate diff`: compares two schemas, and optionally their results for a file of rows.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;

use super::CliResult;
use super::input_flags::InputFlags;
use super::inputs::{Inputs, ListFlags, add_input_name, get_display_name};
use super::messages::render_message;
use super::report_lines::{
    Diagnostic, FindingTarget, format_group, format_notes, format_totals, measure_count_width,
};
use super::terminal::{
    BOLD_STYLE, DIM_STYLE, ERROR_STYLE, SUCCESS_STYLE, apply_style, escape_line, print_sections, print_text,
};
use crate::server::render_impact_messages;
use rowgate_convert::is_dataset_document;
use rowgate_core::finding::{format_count, format_thousands};
use rowgate_core::schema::{Change, Diff, ReadOptions, Schema};
use rowgate_engine::{
    ChangedRows, DEFAULT_MAX_CHANGED_ROWS, MAX_CHANGED_ROWS, SchemaImpact, SchemaImpactOptions,
    VersionOutcome, compare_schema_versions,
};

const DEFAULT_PRINTED_ROWS: usize = 5;

#[derive(Args)]
#[command(after_help = "Exit codes: 0 no change is breaking, 1 some change is, 2 could not run.")]
#[command(mut_args(|flag| {
    let name = flag.get_id().as_str();
    let requires_data = ReadOptions::NAMES.contains(&name) || ["format", "lists", "max_results"].contains(&name);
    if requires_data { flag.requires("data") } else { flag }
}))]
pub struct Options {
    /// The current schema or dataset, as JSON or YAML
    old: PathBuf,
    /// The candidate schema
    new: PathBuf,
    /// Rows to validate against both schemas; `-` reads standard input
    data: Option<PathBuf>,
    #[command(flatten)]
    lists: ListFlags,
    /// Maximum number of rows to list in each direction [default: 5, or 100 with --json]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(..=MAX_CHANGED_ROWS as u64))]
    max_results: Option<usize>,
    /// Print the HTTP API's response instead of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Serialize)]
struct Comparison {
    breaking: bool,
    #[serde(flatten)]
    diff: Diff,
    #[serde(rename = "flips", skip_serializing_if = "Option::is_none")]
    impact: Option<SchemaImpact>,
}

/// Returns whether every change is compatible.
pub fn run(options: &Options) -> CliResult<bool> {
    let mut inputs = Inputs::default();
    let documents = [inputs.read_document(&options.old)?, inputs.read_document(&options.new)?];
    if documents.iter().all(is_dataset_document) {
        if options.data.is_some() {
            return Err("two datasets can be compared only without rows".into());
        }
        let old = inputs.compile_dataset(&documents[0], &options.old)?;
        let diff = Diff::compare_datasets(Some(&old), &inputs.compile_dataset(&documents[1], &options.new)?);
        return print_comparison(options, Comparison { breaking: diff.is_breaking(), diff, impact: None });
    }
    let compile = |document, path| Schema::compile(document).map_err(|error| add_input_name(path, error));
    let (mut old, mut new) = (compile(&documents[0], &options.old)?, compile(&documents[1], &options.new)?);
    let diff = Diff::compare_documents(&old.document, &new.document)?;
    let mut comparison = Comparison { breaking: diff.is_breaking(), diff, impact: None };
    if let Some(data) = &options.data {
        inputs.load_lists(&options.lists, &mut [&mut old, &mut new])?;
        let impact_options = SchemaImpactOptions {
            format: options.input.format,
            read: options.input.read.0.clone(),
            max_results: options.max_results.unwrap_or(if options.json {
                DEFAULT_MAX_CHANGED_ROWS
            } else {
                DEFAULT_PRINTED_ROWS
            }),
        };
        let context = options.input.limits.create_context();
        comparison.impact = Some(
            inputs
                .open(data)?
                .run_job(|reader| compare_schema_versions(&context, &old, &new, &impact_options, reader))?,
        );
    }
    print_comparison(options, comparison)
}

/// Returns whether every change is compatible.
fn print_comparison(options: &Options, mut comparison: Comparison) -> CliResult<bool> {
    if options.json {
        if let Some(impact) = &mut comparison.impact {
            render_impact_messages(impact);
        }
        print_text(serde_json::to_string(&comparison)? + "\n")?;
    } else {
        let Comparison { diff, impact, .. } = &comparison;
        let mut sections = vec![diff.changes.iter().map(format_change).collect(), format_notes(&diff.notes)];
        if let Some((impact, data)) = impact.as_ref().zip(options.data.as_deref()) {
            sections.extend(format_impact(impact, &get_display_name(data)));
        }
        print_sections(sections.into_iter().chain([vec![format_compatibility(diff)]]))?;
    }
    Ok(!comparison.breaking)
}

fn format_change(Change { path, breaking, reason }: &Change) -> String {
    let label = if *breaking {
        apply_style(&ERROR_STYLE, "breaking  ")
    } else {
        apply_style(&SUCCESS_STYLE, "compatible")
    };
    format!("{label}  {}: {}", apply_style(&BOLD_STYLE, path), escape_line(reason))
}

fn format_impact(impact: &SchemaImpact, file_name: &str) -> [Vec<String>; 4] {
    let format_outcome = |label: &str, outcome: &VersionOutcome| {
        let description = match &outcome.refusal {
            Some(refusal) => format!("the input is rejected: {}", render_message(refusal)),
            None => {
                let status = if outcome.passed { "passed" } else { "not passed" };
                format!("{} ({status})", format_totals(outcome.rows, outcome.accepted, 0, outcome.rejected))
            }
        };
        format!("{} {}", apply_style(&BOLD_STYLE, label), escape_line(&description))
    };
    let mut outcomes =
        vec![format_outcome("Before:", &impact.before), format_outcome("After: ", &impact.after)];
    if impact.newly_rejected.count + impact.newly_accepted.count == 0 {
        outcomes.push("No row changes its status.".to_owned());
    }
    [
        format_changed_rows("rejected", &impact.newly_rejected, file_name),
        format_changed_rows("accepted", &impact.newly_accepted, file_name),
        format_notes(&impact.notes),
        outcomes,
    ]
}

fn format_changed_rows(new_status: &str, changed_rows: &ChangedRows, file_name: &str) -> Vec<String> {
    if changed_rows.count == 0 {
        return Vec::new();
    }
    let mut lines = vec![apply_style(
        &BOLD_STYLE,
        &format!("Newly {new_status}: {}", format_count(changed_rows.count, "row")),
    )];
    let width = measure_count_width(changed_rows.reasons.iter().map(|reason| reason.count));
    lines.extend(changed_rows.reasons.iter().map(|reason| {
        let target = FindingTarget { column: reason.column.as_deref(), rule: reason.rule.as_deref() };
        format_group(reason.count, width, &reason.code.to_string(), target, reason.first_row)
    }));
    for row in &changed_rows.rows {
        lines.extend(row.errors.iter().map(|error| {
            let target = FindingTarget {
                column: error.path.as_deref().or(error.column.as_deref()),
                rule: error.rule.as_deref(),
            };
            let (value, message) = (error.value.as_deref(), error.message.as_str());
            Diagnostic { file_name, line: row.line, row: row.row, is_warning: false, target, value, message }
                .format_line()
        }));
    }
    if changed_rows.truncated && !changed_rows.rows.is_empty() {
        let omitted_count = format_thousands(changed_rows.count - changed_rows.rows.len() as u64);
        lines.push(apply_style(&DIM_STYLE, &format!("and {omitted_count} more; see --max-results")));
    }
    lines
}

fn format_compatibility(diff: &Diff) -> String {
    let total = format_count(diff.changes.len() as u64, "change");
    match diff.changes.iter().filter(|change| change.breaking).count() {
        0 if diff.changes.is_empty() => apply_style(&SUCCESS_STYLE, "No changes"),
        0 => format!("{} {total}", apply_style(&SUCCESS_STYLE, "Compatible:")),
        breaking => format!("{} {breaking} of {total}", apply_style(&ERROR_STYLE, "Breaking:")),
    }
}
