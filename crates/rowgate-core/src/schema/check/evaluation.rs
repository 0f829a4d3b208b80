//! Evaluates the checks once all rows are aggregated, and describes their results.

use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::parameters::{ParameterSource, Parameters};
use super::{Check, CheckSet, CheckState};
use crate::expr::{AggregateState, BatchComparison, BatchValues, EvalError, Usage};
use crate::finding::truncate_value;
use crate::types::Value;

/// Whether a failed check fails the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckSeverity {
    Error,
    Warning,
}

/// The result of a check, or of a `max_failed` or `max_failed_percent` setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct CheckResult {
    /// The name of the check, or a name such as `columns.city.max_failed`.
    pub name: String,
    pub passed: bool,
    pub severity: CheckSeverity,
    /// Why the check failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The comparisons in the check, in order.
    pub comparisons: Vec<CheckComparison>,
    #[serde(skip)]
    pub(super) is_threshold: bool,
}

/// One comparison in a check, with the values on both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct CheckComparison {
    #[schema(example = "SUM(amount) = :total")]
    pub expression: String,
    /// Whether the comparison is true.
    pub passed: bool,
    /// The value on the left, as text so that a number stays exact. Null if it is NULL or redacted.
    #[schema(required)]
    pub left: Option<String>,
    /// The value on the right.
    #[schema(required)]
    pub right: Option<String>,
    /// Whether both values are omitted, because they may reveal a `sensitive` column.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub redacted: bool,
}

impl CheckResult {
    /// Returns the entry for `failed_gates`, if this result fails the batch.
    pub fn get_failed_gate(&self) -> Option<String> {
        let prefix = if self.is_threshold { "" } else { "checks." };
        (!self.passed && self.severity == CheckSeverity::Error).then(|| format!("{prefix}{}", self.name))
    }
}

impl CheckSet {
    /// Returns the result of each check, and then of each threshold, for the rows in `state`.
    ///
    /// If the limiter of `usage` rejects the work, the remaining checks fail.
    pub fn evaluate(
        &self,
        state: &CheckState,
        parameters: &Parameters,
        today: NaiveDate,
        usage: &Usage<'_>,
    ) -> Vec<CheckResult> {
        let empty_state = AggregateState::default();
        let (mut aggregate_values, mut aggregate_errors, mut redacted_aggregates) =
            (Vec::new(), Vec::new(), self.sensitive_aggregates.clone());
        for (index, aggregate) in self.aggregates.iter().enumerate() {
            let state = state.aggregates.get(index).unwrap_or(&empty_state);
            let result = aggregate.compute_result(state);
            aggregate_errors.push(result.as_ref().err().copied());
            // The rows were aggregated with NULL in place of a parameter that was not yet known.
            let is_known = self.parameters[aggregate.parameters.clone()].iter().all(|slot| {
                slot.parse_value(parameters).is_ok()
                    && parameters.get_source(&slot.name) != Some(ParameterSource::Footer)
            });
            aggregate_values.push(result.ok().filter(|_| is_known).unwrap_or(Value::Null));
            redacted_aggregates[index] |= aggregate.reveals_redacted_value(state);
        }
        let parameter_values = self.parse_parameters(parameters);
        let values =
            BatchValues { aggregates: &aggregate_values, parameters: &parameter_values, today, usage };
        let evaluator =
            CheckEvaluator { checks: self, parameters, values, aggregate_errors, redacted_aggregates };
        let threshold_results = self.thresholds.iter().enumerate().map(|(index, threshold)| {
            threshold.evaluate(state.failed_row_counts.get(index).copied().unwrap_or(0), state.row_count)
        });
        self.checks.iter().map(|check| evaluator.evaluate_check(check)).chain(threshold_results).collect()
    }
}

struct CheckEvaluator<'a> {
    checks: &'a CheckSet,
    parameters: &'a Parameters,
    values: BatchValues<'a>,
    aggregate_errors: Vec<Option<EvalError>>,
    redacted_aggregates: Vec<bool>,
}

impl CheckEvaluator<'_> {
    fn evaluate_check(&self, check: &Check) -> CheckResult {
        let Check { name, display_check, condition, message, severity } = check;
        let aggregate_error = condition.aggregates.iter().find_map(|&index| self.aggregate_errors[index]);
        let result = aggregate_error.map_or_else(|| condition.evaluate(&self.values), Err);
        let cause = self.find_parameter_error(check).or_else(|| match result {
            Ok(Some(_)) => None,
            Ok(None) => Some("the result is NULL, as for MIN, MAX or AVG of no values".to_owned()),
            Err(error) => Some(error.to_string()),
        });
        let passed = cause.is_none() && result == Ok(Some(true));
        let message = (!passed).then(|| match (message, cause) {
            (Some(message), None) => message.clone(),
            (Some(message), Some(cause)) => format!("{message}: {cause}"),
            (None, None) => format!("expected {display_check}"),
            (None, Some(cause)) => format!("cannot evaluate {display_check}: {cause}"),
        });
        let comparisons = condition.comparisons.iter().map(|comparison| self.describe_comparison(comparison));
        CheckResult {
            name: name.clone(),
            passed,
            severity: *severity,
            message,
            comparisons: comparisons.collect(),
            is_threshold: false,
        }
    }

    fn find_parameter_error(&self, check: &Check) -> Option<String> {
        let CheckSet { parameters: slots, aggregates, .. } = self.checks;
        let is_redacted = check.condition.aggregates.iter().any(|&index| self.redacted_aggregates[index]);
        let mut messages = Vec::new();
        for slot in &slots[check.condition.parameters.clone()] {
            if let Err(error) = slot.parse_value(self.parameters) {
                let message = slot.format_error(&error, is_redacted || slot.is_sensitive);
                if !messages.contains(&message) {
                    messages.push(message);
                }
            }
        }
        let footer_slot = (check.condition.aggregates.iter())
            .flat_map(|&index| &slots[aggregates[index].parameters.clone()])
            .find(|slot| self.parameters.get_source(&slot.name) == Some(ParameterSource::Footer));
        messages.extend(footer_slot.map(|slot| {
            format!(
                "the parameter `{}` comes from the footer, which follows the rows, so it cannot be inside an aggregate",
                truncate_value(&slot.name)
            )
        }));
        (!messages.is_empty()).then(|| messages.join("; "))
    }

    fn describe_comparison(&self, comparison: &BatchComparison) -> CheckComparison {
        let CheckSet { parameters: slots, aggregates, .. } = self.checks;
        let is_in_aggregate = |slot_index: usize| {
            comparison.aggregates.iter().any(|&index| aggregates[index].parameters.contains(&slot_index))
        };
        // If a comparison is true, one side may equal the other, so a control total is as sensitive as its column.
        let redacted = comparison.aggregates.iter().any(|&index| self.redacted_aggregates[index])
            || comparison
                .parameters
                .clone()
                .any(|index| slots[index].is_sensitive && !is_in_aggregate(index));
        let (left, right) = if redacted { (None, None) } else { comparison.format_sides(&self.values) };
        let passed = comparison.is_true(&self.values);
        CheckComparison { expression: comparison.sql.clone(), passed, left, right, redacted }
    }
}
