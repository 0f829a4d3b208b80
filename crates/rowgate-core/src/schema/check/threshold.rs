//! `max_failed` and `max_failed_percent`: limits on the rows with findings at one column or rule.

use std::ops::Range;

use rust_decimal::Decimal;

use super::evaluation::{CheckComparison, CheckResult, CheckSeverity};
use crate::finding::{Finding, FindingTarget, format_count, format_thousands, quote_value};
use crate::schema::gates::{FailureLimit, Percentage};
use crate::schema::{Column, Schema};

/// One `max_failed` or `max_failed_percent` setting.
#[derive(Clone, Debug)]
pub struct FailureThreshold {
    /// A row counts if it has a finding at any of these.
    pub targets: Vec<FindingTarget>,
    /// For a member of a nested column: a finding at the column counts only if its `field_id` is in this range.
    field_ids: Option<Range<usize>>,
    /// The path in the document of its rule or top-level column.
    pub path: String,
    /// The name of its gate, such as `columns.city.max_failed`.
    name: String,
    /// The column or rule as a message names it.
    subject: String,
    limit: FailureLimit,
}

pub(super) fn list_thresholds(schema: &Schema) -> Vec<FailureThreshold> {
    let mut thresholds = Vec::new();
    for (index, column) in schema.columns.iter().enumerate() {
        for field in column.iter_tree() {
            let is_member = field.id != column.id;
            let name = if is_member { &field.pointer } else { &field.name };
            thresholds.extend(field.failure_limits.iter().map(|&limit| FailureThreshold {
                targets: iter_key_targets(schema, field).chain([FindingTarget::Column(index)]).collect(),
                field_ids: is_member.then(|| field.id..field.id + field.iter_tree().count()),
                path: format!("columns[{index}]"),
                name: format!("columns.{name}.{}", limit.get_key()),
                subject: format!("the column {}", quote_value(name)),
                limit,
            }));
        }
    }
    for (index, rule) in schema.rules.iter().enumerate() {
        thresholds.extend(rule.failure_limits.iter().map(|&limit| FailureThreshold {
            targets: vec![FindingTarget::Rule(index)],
            field_ids: None,
            path: format!("rules[{index}]"),
            name: format!("rules.{}.{}", rule.name, limit.get_key()),
            subject: format!("the rule {}", quote_value(&rule.name)),
            limit,
        }));
    }
    thresholds
}

/// Yields each key that consists of only `field`. A report gives its duplicates the name of that column.
fn iter_key_targets(schema: &Schema, field: &Column) -> impl Iterator<Item = FindingTarget> {
    let keys = schema.keys.iter().enumerate();
    keys.filter(|(_, key)| matches!(key.columns[..], [index] if schema.get_column(index).id == field.id))
        .map(|(key_index, _)| FindingTarget::Key(key_index))
}

impl FailureThreshold {
    /// Returns the setting as a message names it.
    pub fn describe(&self) -> String {
        format!("`{}` of {}", self.limit.get_key(), self.subject)
    }

    pub(super) fn evaluate(&self, failed_count: u64, row_count: u64) -> CheckResult {
        let (passed, expression, actual, limit, unit): (_, _, Decimal, Decimal, _) = match self.limit {
            FailureLimit::Count(limit) => {
                (failed_count <= limit, "failed rows <= max_failed", failed_count.into(), limit.into(), "")
            }
            FailureLimit::Percentage(limit) => {
                let percent =
                    Decimal::from(failed_count) * Decimal::ONE_HUNDRED / Decimal::from(row_count.max(1));
                let passed = !limit.is_exceeded_by(failed_count, row_count);
                let expression = "percentage of failed rows <= max_failed_percent";
                (
                    passed,
                    expression,
                    percent.round_dp(Percentage::MAX_SCALE).normalize(),
                    limit.to_decimal(),
                    "%",
                )
            }
        };
        let format_message = || {
            format!(
                "{} failed in {} of {}; the limit is {limit}{unit}",
                self.subject,
                format_thousands(failed_count),
                format_count(row_count, "row")
            )
        };
        CheckResult {
            name: self.name.clone(),
            passed,
            severity: CheckSeverity::Error,
            message: (!passed).then(format_message),
            comparisons: vec![CheckComparison {
                expression: expression.to_owned(),
                passed,
                left: Some(actual.to_string()),
                right: Some(limit.to_string()),
                redacted: false,
            }],
            is_threshold: true,
        }
    }

    /// Returns whether `finding`, whose target is in `targets`, counts against the limit.
    pub fn counts_finding(&self, finding: &Finding) -> bool {
        match (&self.field_ids, &finding.target) {
            (Some(field_ids), FindingTarget::Column(_)) => {
                finding.path.as_ref().is_some_and(|path| field_ids.contains(&path.field_id))
            }
            _ => true,
        }
    }
}
