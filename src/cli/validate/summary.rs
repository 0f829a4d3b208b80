//! The text report: the first findings, the finding groups with their hints, and the overall result.

use super::checks::format_checks;
use super::excerpt;
use crate::cli::messages::render_message;
use crate::cli::report_lines::{
    Diagnostic, FindingTarget, format_group, format_labeled, format_notes, format_totals, get_severity_style,
    measure_count_width,
};
use crate::cli::terminal::{BOLD_STYLE, DIM_STYLE, ERROR_STYLE, SUCCESS_STYLE, apply_style, escape_line};
use rowgate_core::finding::format_thousands;
use rowgate_engine::{
    DatasetReport, DatasetSummary, Excerpt, FindingGroup, Fix, Report, Summary, UnmatchedLines,
};

pub const MAX_PRINTED_FINDINGS: usize = 10;
const MAX_PRINTED_GROUPS: usize = 20;

/// Returns the report's sections. `output_lines` describe the files that were written.
pub fn format_report(
    report: &Report,
    data_name: &str,
    schema_name: &str,
    output_lines: &[String],
) -> Vec<Vec<String>> {
    let Summary { rows, accepted, rejected, warned, ref failed_gates, .. } = report.summary;
    let result_line = format_result_line(failed_gates, &format_totals(rows, accepted, warned, rejected));
    let mut sections = format_findings(report, data_name, schema_name);
    sections.push(output_lines.iter().map(|line| escape_line(line)).chain([result_line]).collect());
    sections
}

/// Returns the sections of a load's report: the findings of each table, then the totals in load order.
pub fn format_dataset_report(
    report: &DatasetReport,
    dataset_name: &str,
    output_lines: &[String],
) -> Vec<Vec<String>> {
    let (mut sections, mut table_lines) = (Vec::new(), vec!["Tables, in load order:".to_owned()]);
    for &index in &report.dataset.load_order {
        let table = &report.dataset.tables[index];
        let name = apply_style(&BOLD_STYLE, &table.name);
        let Some(table_report) = &report.tables[index] else {
            table_lines.push(format!("  {name}: no file"));
            continue;
        };
        let Summary { rows, accepted, rejected, warned, .. } = table_report.summary;
        table_lines.push(format!("  {name}: {}", format_totals(rows, accepted, warned, rejected)));
        let schema_name = table.schema_version.as_ref().map_or(dataset_name, |(name, _)| name);
        let findings = format_findings(table_report, "", schema_name);
        if findings.iter().any(|section| !section.is_empty()) {
            sections.push(vec![format!("Table {name}:")]);
            sections.extend(findings);
        }
    }
    let DatasetSummary { rows, accepted, rejected, warned, ref failed_gates, ref checks, .. } =
        report.summary;
    let result_line = format_result_line(failed_gates, &format_totals(rows, accepted, warned, rejected));
    sections.extend([
        report.summary.unmatched_lines.iter().flat_map(format_unmatched_lines).collect(),
        table_lines,
        format_checks(checks),
        format_notes(&report.notices),
        output_lines.iter().map(|line| escape_line(line)).chain([result_line]).collect(),
    ]);
    sections
}

fn format_unmatched_lines(UnmatchedLines { file, count, lines }: &UnmatchedLines) -> Vec<String> {
    let format_line = |line: &u64| {
        let location = apply_style(&BOLD_STYLE, &format!("{file}:{line}:"));
        format!(
            "{location} {}: no table's `record_pattern` matches the line",
            apply_style(&ERROR_STYLE, "error")
        )
    };
    let omitted_count = Some(count.saturating_sub(MAX_PRINTED_FINDINGS as u64)).filter(|&count| count > 0);
    let omitted =
        omitted_count.map(|count| apply_style(&DIM_STYLE, &format!("and {} more", format_thousands(count))));
    lines.iter().take(MAX_PRINTED_FINDINGS).map(format_line).chain(omitted).collect()
}

/// Returns the sections before the totals. `data_name` names the input, unless the report has named files.
fn format_findings(report: &Report, data_name: &str, schema_name: &str) -> Vec<Vec<String>> {
    let Report { summary, excerpts, input, inputs, .. } = report;
    let file_notices = inputs.iter().flat_map(|file| {
        file.input.notices.iter().map(|notice| format!("{}: {}", file.name, render_message(notice)))
    });
    let rows = excerpts.chunk_by(|a, b| (&a.file, a.row, a.is_warning) == (&b.file, b.row, b.is_warning));
    let format_row = |findings: &[Excerpt]| {
        findings
            .iter()
            .map(|excerpt| format_finding(excerpt, excerpt.file.as_deref().unwrap_or(data_name)))
            .chain(excerpt::format_excerpt(findings))
            .collect()
    };
    let finding_count: u64 = summary.errors.iter().chain(&summary.warnings).map(|group| group.count).sum();
    let omitted_count = Some(finding_count - excerpts.len() as u64).filter(|&count| count > 0);
    let format_omitted_count = |count| {
        apply_style(&DIM_STYLE, &format!("and {} more; --json lists them all", format_thousands(count)))
    };
    let summary_sections = [
        omitted_count.map(format_omitted_count).into_iter().collect(),
        format_groups(&summary.errors, false, schema_name),
        format_groups(&summary.warnings, true, schema_name),
        format_checks(&summary.checks),
        if inputs.is_empty() {
            format_notes(&input.notices)
        } else {
            format_notes(&Vec::from_iter(file_notices))
        },
    ];
    rows.map(format_row).chain(summary_sections).collect()
}

fn format_finding(Excerpt { row, line, is_warning, finding, .. }: &Excerpt, file_name: &str) -> String {
    let target = FindingTarget {
        column: finding.path.as_deref().or(finding.column.as_deref()),
        rule: finding.rule.as_deref(),
    };
    let (value, message) = (finding.value.as_deref(), &finding.message);
    Diagnostic { file_name, line: *line, row: *row, is_warning: *is_warning, target, value, message }
        .format_line()
}

fn format_groups(groups: &[FindingGroup], is_warning: bool, schema_name: &str) -> Vec<String> {
    if groups.is_empty() {
        return Vec::new();
    }
    let (printed, omitted) = groups.split_at(groups.len().min(MAX_PRINTED_GROUPS));
    let width = measure_count_width(printed.iter().map(|group| group.count));
    let mut lines =
        vec![apply_style(&get_severity_style(is_warning), if is_warning { "Warnings:" } else { "Errors:" })];
    for FindingGroup { code, column, rule, path, count, first_row, first_file, hint, fix } in printed {
        let target = FindingTarget { column: path.as_deref().or(column.as_deref()), rule: rule.as_deref() };
        let file = first_file.as_ref().map(|name| format!(" of {}", escape_line(name))).unwrap_or_default();
        lines.push(format_group(*count, width, &code.to_string(), target, *first_row) + &file);
        let hint = hint.iter().map(|hint| format_labeled("hint:", &render_message(hint)));
        let fix = fix.iter().map(|fix| format_labeled("fix: ", &format_fix(fix, schema_name)));
        lines.extend(hint.chain(fix).map(|line| format!("  {:width$}  {line}", "")));
    }
    if !omitted.is_empty() {
        lines.push(apply_style(&DIM_STYLE, &format!("  and {} more", omitted.len())));
    }
    lines
}

/// Formats the values as JSON, which is also valid YAML.
fn format_fix(Fix { column, set }: &Fix, schema_name: &str) -> String {
    let settings: Vec<String> = set.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    let location = column.as_ref().map(|column| format!(", column {column}")).unwrap_or_default();
    format!("in {schema_name}{location}, set {}", settings.join(", "))
}

fn format_result_line(failed_gates: &[String], totals: &str) -> String {
    let status = match failed_gates.is_empty() {
        true => apply_style(&SUCCESS_STYLE, "Passed:"),
        false => {
            apply_style(&ERROR_STYLE, &format!("Not passed ({}):", escape_line(&failed_gates.join(", "))))
        }
    };
    format!("{status} {totals}")
}
