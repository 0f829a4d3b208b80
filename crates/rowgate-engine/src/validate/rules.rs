//! Evaluates a schema's rules over a block.

use std::cell::RefCell;

use chrono::NaiveDate;
use rowgate_core::cell::CellKind;
use rowgate_core::expr::{self, EvalError, RowRef, RowVector, TextOperand, Usage, UsageLimiter, ValueSource};
use rowgate_core::finding::{Finding, FindingCode, FindingTarget, Violation, quote_value, truncate_value};
use rowgate_core::schema::{Rule, Schema};
use rowgate_core::simd::cell_vector::{LANES, SimdResult, iter_set_bits, mask_first_lanes};
use rowgate_core::types::{TypeCategory, Value};

use super::block::ValidatedBlock;
use super::cell_access::{get_column_cell, get_operand_position, violates_strict_json};
use super::messages::RULE_VALUES_SEPARATOR;
use super::parsed_values::ParsedValues;
use crate::context::{ExecutionContext, FINDING_WORK_UNITS, Reservation, WorkMeter};
use crate::input::Block;

/// A message lists the values of at most this many columns.
const MAX_MESSAGE_COLUMNS: usize = 8;

/// Adds a finding for each row and rule that evaluates to false or fails to evaluate.
///
/// `current_date` is the value of `CURRENT_DATE`. If the request is interrupted, the findings are incomplete
/// and `context.check_interrupted` fails.
pub fn validate_rules(
    context: &ExecutionContext,
    schema: &Schema,
    column_positions: &[Option<usize>],
    block: &mut ValidatedBlock<'_>,
    current_date: NaiveDate,
) {
    let ValidatedBlock { block, values, findings, .. } = block;

    let usage = create_usage(context, block.text_bytes() / block.row_count().div_ceil(LANES).max(1));
    for first_row in block.iter_vector_starts() {
        let source = RuleValues { schema, column_positions, block, values, first_row };
        let row_mask = mask_first_lanes(block.row_count() - first_row);
        let rows =
            RowVector { source: &source, row_mask, today: current_date, parameters: &[], usage: &usage };
        for (rule_index, rule) in schema.rules.iter().enumerate() {
            if usage.add_vector_operation().is_err() {
                return;
            }
            for lane in iter_set_bits(row_mask & !rule.condition.evaluate_vector(&rows)) {
                let row = RowRef { rows: &rows, lane };
                let error = match rule.condition.evaluate_row(&row) {
                    Ok(Some(true) | None) => continue,
                    Ok(Some(false)) => None,
                    Err(EvalError::Interrupted) => return,
                    Err(error) => Some(error),
                };
                if usage.add_work(FINDING_WORK_UNITS).is_err() {
                    return;
                }
                // Checked after the evaluation, so that it costs passing rows nothing.
                let has_invalid_operand = get_column_cell(block, first_row + lane, None).kind
                    == CellKind::Skipped
                    || rule
                        .condition
                        .columns
                        .iter()
                        .any(|&index| source.get_value(index, lane) == Value::Invalid);
                if !has_invalid_operand {
                    let message = format_rule_message(rule, &source, lane, error);
                    findings.push(Finding {
                        row: first_row + lane,
                        target: FindingTarget::Rule(rule_index),
                        violation: Violation::new(FindingCode::RuleFailed, message),
                        value: None,
                        path: None,
                        is_warning: rule.is_warning_only,
                    });
                }
            }
        }
    }
}

/// `vector_bytes` is the average input size of 64 rows.
pub(super) fn create_usage(context: &ExecutionContext, vector_bytes: usize) -> Usage<'static> {
    let limiter = RuleLimiter {
        meter: WorkMeter::new(context),
        text_memory: context.create_memory_reservation("the text that rules compute").into(),
    };
    Usage::new(vector_bytes, Box::new(limiter))
}

/// Applies the request's work and memory limits to rule evaluation.
struct RuleLimiter {
    meter: WorkMeter,
    text_memory: RefCell<Reservation>,
}

impl UsageLimiter for RuleLimiter {
    fn try_add_work(&self, work_units: usize) -> bool {
        self.meter.try_add_work(work_units)
    }

    fn try_reserve_text(&self, byte_count: usize) -> bool {
        let mut memory = self.text_memory.borrow_mut();
        memory.try_grow_to(byte_count).map_err(|error| memory.context().interrupt(error)).is_ok()
    }
}

/// The values of one vector of rows, as rule operands.
pub(super) struct RuleValues<'a> {
    pub schema: &'a Schema,
    pub column_positions: &'a [Option<usize>],
    pub block: &'a Block<'a>,
    pub values: &'a ParsedValues,
    pub first_row: usize,
}

impl ValueSource for RuleValues<'_> {
    fn get_value(&self, column_index: usize, lane: usize) -> Value<'_> {
        let column = self.schema.get_column(column_index);
        let cell = get_column_cell(
            self.block,
            self.first_row + lane,
            get_operand_position(self.column_positions, self.block, column_index),
        );
        if violates_strict_json(self.schema, self.block, column, cell) {
            return Value::Invalid;
        }
        match column.parse_value(cell) {
            Value::Json(text) => Value::Text(text.into()),
            mut value @ (Value::Time(..) | Value::Timestamp(..)) => {
                expr::localize_value(&mut value, |utc| column.value_type.get_zone_offset(utc));
                value
            }
            value => value,
        }
    }

    fn get_simd_result(&self, column_index: usize) -> Option<&SimdResult> {
        self.values.get_simd_result(self.first_row, column_index)
    }

    fn get_texts(&self, column_index: usize) -> Option<TextOperand<'_>> {
        let &SimdResult { valid_mask, null_mask, .. } = self.get_simd_result(column_index)?;
        if valid_mask == 0
            || self.schema.get_column(column_index).value_type.get_category() != TypeCategory::Text
        {
            return None;
        }
        let cells = self.block.iter_column_from(
            get_operand_position(self.column_positions, self.block, column_index)?,
            self.first_row,
        );
        let mut values = [""; LANES];
        for (value, cell) in values.iter_mut().zip(cells) {
            *value = cell.text;
        }
        Some(TextOperand { known_mask: valid_mask, null_mask, values })
    }
}

fn format_rule_message(
    rule: &Rule,
    source: &RuleValues<'_>,
    lane: usize,
    error: Option<EvalError>,
) -> String {
    let format_operand = |&column_index: &usize| {
        let column = source.schema.get_column(column_index);
        let value = match &source.get_value(column_index, lane) {
            _ if column.sensitive => "(hidden)".to_owned(),
            Value::Text(text) => quote_value(text),
            other => truncate_value(&expr::to_text(other)),
        };
        format!("{} = {value}", truncate_value(&column.name))
    };
    let column_indexes = &rule.condition.columns;
    let mut operands: Vec<String> =
        column_indexes.iter().take(MAX_MESSAGE_COLUMNS).map(format_operand).collect();
    if column_indexes.len() > MAX_MESSAGE_COLUMNS {
        operands.push("…".to_owned());
    }
    let cause = match (&rule.message, error) {
        (Some(message), None) => message.clone(),
        (Some(message), Some(error)) => format!("{message}: {error}"),
        (None, None) => format!("expected {}", rule.display_check),
        (None, Some(error)) => format!("cannot evaluate {}: {error}", rule.display_check),
    };
    if operands.is_empty() { cause } else { format!("{cause}{RULE_VALUES_SEPARATOR}{}", operands.join(", ")) }
}
