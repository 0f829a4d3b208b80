//! The `--param` flag, and the section of the text report that lists the checks.

use clap::Args;

use crate::cli::CliResult;
use crate::cli::report_lines::get_severity_style;
use crate::cli::terminal::{SUCCESS_STYLE, apply_style, escape_line};
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{CheckComparison, CheckResult, CheckSeverity, Parameters};

#[derive(Args)]
pub struct ParameterFlags {
    /// The value of `:NAME` in the checks; it overrides the file's footer and preamble. May be repeated
    #[arg(long = "param", value_name = "NAME=VALUE")]
    assignments: Vec<String>,
}

impl ParameterFlags {
    pub fn parse_parameters(&self) -> CliResult<Parameters> {
        let mut parameters = Parameters::default();
        for assignment in &self.assignments {
            let format_error = || format!("--param must be NAME=VALUE, got {}", quote_value(assignment));
            let (name, text) = assignment.split_once('=').ok_or_else(format_error)?;
            parameters.insert_argument(name, text).map_err(|cause| format!("--param: {cause}"))?;
        }
        Ok(parameters)
    }
}

/// Returns a line for each check. A failed check is followed by the values of its false comparisons.
pub fn format_checks(checks: &[CheckResult]) -> Vec<String> {
    let mut lines = Vec::from_iter((!checks.is_empty()).then(|| "Checks:".to_owned()));
    for CheckResult { name, passed, severity, message, comparisons, .. } in checks {
        let status = match (passed, severity) {
            (true, _) => apply_style(&SUCCESS_STYLE, "passed "),
            (false, CheckSeverity::Warning) => apply_style(&get_severity_style(true), "warning"),
            (false, CheckSeverity::Error) => apply_style(&get_severity_style(false), "failed "),
        };
        let cause = message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
        lines.push(format!("  {status}  {}", escape_line(&format!("{name}{cause}"))));
        // Under NOT, a check fails although all of its comparisons are true.
        let are_all_true = comparisons.iter().all(|comparison| comparison.passed);
        let shown = comparisons.iter().filter(|comparison| !passed && (are_all_true || !comparison.passed));
        lines.extend(
            shown.map(|comparison| format!("           {}", escape_line(&format_comparison(comparison)))),
        );
    }
    lines
}

fn format_comparison(CheckComparison { expression, left, right, redacted, .. }: &CheckComparison) -> String {
    if *redacted {
        return format!("{expression}: the values are sensitive");
    }
    let [left, right] = [left, right].map(|value| value.as_deref().unwrap_or("NULL"));
    format!("{expression}: left {left}, right {right}")
}
