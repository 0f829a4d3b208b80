//! Converts violations to findings, and names their targets.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::{
    Finding, FindingCode, FindingPath, FindingTarget, Violation, ViolationKind, truncate_value,
};
use rowgate_core::schema::{Column, Schema};

/// In a rule's message, the values of the row follow this separator.
pub const RULE_VALUES_SEPARATOR: &str = "; got ";

/// Returns the name of the column, key or rule that a finding is about.
pub fn get_target_name<'a>(schema: &'a Schema, target: &'a FindingTarget) -> Option<&'a str> {
    match target {
        FindingTarget::Row => None,
        FindingTarget::Column(index) => Some(&schema.columns[*index].name),
        FindingTarget::UnknownKey(name) => Some(name),
        FindingTarget::Key(index) => Some(&schema.keys[*index].label),
        FindingTarget::Link(index) => Some(&schema.link_keys[*index].label),
        FindingTarget::Rule(index) => Some(&schema.rules[*index].name),
    }
}

/// Creates the finding for a violation of `column`, which is the top-level column at `column_index` or one of
/// its members. It applies the column's `message`, `sensitive` and `severity`.
pub fn build_cell_finding(
    column: &Column,
    column_index: usize,
    row: usize,
    cell: Cell<'_>,
    kind: ViolationKind,
    mut violation: Violation,
) -> Finding {
    match &column.message {
        // These messages contain no value, and describe the file rather than the column.
        _ if matches!(cell.kind, CellKind::InvalidText | CellKind::Error) => {}
        Some(message) if kind != ViolationKind::Warning => violation.message.clone_from(message),
        _ if column.sensitive => get_redacted_message(violation.code).clone_into(&mut violation.message),
        _ => {}
    }
    let is_downgraded =
        column.is_warning_only && !(column.in_primary_key && violation.code == FindingCode::Required);
    Finding {
        row,
        target: FindingTarget::Column(column_index),
        violation,
        value: (!column.sensitive && !cell.kind.is_missing()).then(|| truncate_value(cell.text)),
        is_warning: kind == ViolationKind::Warning || (kind == ViolationKind::Constraint && is_downgraded),
        path: build_column_path(column),
    }
}

/// Returns the path of a finding about the whole value of `column`.
pub fn build_column_path(column: &Column) -> Option<Box<FindingPath>> {
    let build_path = || FindingPath { pointer: column.pointer.clone(), field_id: column.id, cell: None };
    (!column.pointer.is_empty()).then(|| Box::new(build_path()))
}

/// Returns the message for a sensitive column. It depends only on `code`, so it cannot leak a value.
pub fn get_redacted_message(code: FindingCode) -> &'static str {
    match code {
        FindingCode::Required => "a value is required",
        FindingCode::WrongType => "the value is not of the column's type",
        FindingCode::WrongFormat => "the value does not have the column's format",
        FindingCode::OutOfRange => "the value is outside the column's range",
        FindingCode::PrecisionLoss => "the value is more precise than the column can hold",
        FindingCode::TooLong => "the value is longer than `max_length`",
        FindingCode::TooShort => "the value is shorter than `min_length`",
        FindingCode::PatternMismatch => "the value does not match the column's pattern",
        FindingCode::NotAllowed => "the value is not one of the allowed values",
        FindingCode::NotMultiple => "the value is not a multiple of `multiple_of`",
        FindingCode::NonexistentTime => "this local time does not exist in the column's time zone",
        FindingCode::AmbiguousTime => "this local time occurs twice in the column's time zone",
        FindingCode::DayShift => "the value's offset puts it on another day in the column's time zone",
        FindingCode::InvalidText => "the value is not valid text",
        FindingCode::Duplicate => "an earlier row has this value",
        FindingCode::UnknownReference => "the value is not in the column's list",
        FindingCode::ForeignKey => "the row has no parent",
        FindingCode::ParentRejected => "the row's parent was rejected",
        FindingCode::ChildRejected => "a child of the row was rejected",
        FindingCode::RuleFailed => "the row violates a rule",
        FindingCode::UnknownColumn => "the object has a key that matches no field",
        FindingCode::WrongCellCount | FindingCode::MalformedRow => "the row does not match the schema",
    }
}
