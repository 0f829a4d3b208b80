//! The reference validation of one cell, for a column or a member of a nested column.

use super::Column;
use crate::cell::{Cell, CellKind, UNSAVED_FORMULA, has_positive_exponent};
use crate::finding::{FindingCode, Violation, ViolationKind, quote_value};
use crate::types::Value;

impl Column {
    /// Appends every violation of `cell`, except those of `references` and of a nested value's members.
    pub fn find_violations(
        &self,
        cell: Cell<'_>,
        is_strict_json: bool,
        violations: &mut Vec<(ViolationKind, Violation)>,
    ) {
        violations.push(match (cell.kind, self.normalize_cell(cell)) {
            (CellKind::Skipped, _) => return,
            (CellKind::InvalidText, _) => (ViolationKind::Type, build_invalid_text_violation(cell.text)),
            (CellKind::Error, _) => (ViolationKind::Type, build_worksheet_error_violation(cell.text)),
            (kind, None) if self.requires_value(kind) => {
                (ViolationKind::Constraint, build_required_violation(cell))
            }
            (_, None) => return,
            (kind, Some(_)) if is_strict_json && !self.value_type.accepts_json_kind(kind) => {
                (ViolationKind::Type, build_json_type_violation(self, kind))
            }
            (_, Some(normalized)) => return self.value_type.validate_cell(normalized, violations),
        });
    }

    /// Returns a violation if `cell` has a valid, non-null value that is not in the list in `references`.
    pub fn find_reference_violation(&self, cell: Cell<'_>, key_buffer: &mut Vec<u8>) -> Option<Violation> {
        let (list_name, value) = (self.references.as_ref()?, self.parse_value(cell));
        if matches!(value, Value::Null | Value::Invalid)
            || self.reference_set.as_ref().is_some_and(|set| set.contains_value(&value, key_buffer))
        {
            return None;
        }
        let list_name = quote_value(list_name);
        let message = match &self.message {
            Some(message) => message.clone(),
            None if self.sensitive => format!("the value is not in the list {list_name}"),
            None => {
                let text = self.apply_default(cell).map_or(cell.text, |cell| cell.text);
                format!("expected a value from the list {list_name}, got {}", quote_value(text))
            }
        };
        Some(Violation::new(FindingCode::UnknownReference, message))
    }
}

fn build_required_violation(cell: Cell<'_>) -> Violation {
    let message = match cell.kind {
        CellKind::Missing | CellKind::Absent => "a value is required, got null or no such key".to_owned(),
        _ if cell.text.is_empty() => "a value is required, got an empty one".to_owned(),
        _ => format!("a value is required, got {}, which counts as null", quote_value(cell.text)),
    };
    Violation::new(FindingCode::Required, message)
}

fn build_invalid_text_violation(text: &str) -> Violation {
    let message = if text.contains('\0') {
        "expected text, got a NUL character; remove it or, if the file is UTF-16, set `encoding=utf-16`"
    } else {
        "expected text, got bytes that can't be decoded (shown as ?); \
         name the file's encoding, such as `encoding=windows-1252`"
    };
    Violation::new(FindingCode::InvalidText, message)
}

fn build_worksheet_error_violation(text: &str) -> Violation {
    let message = if text == UNSAVED_FORMULA {
        "the cell is a formula with no saved value; open the workbook in a spreadsheet and save it"
    } else if has_positive_exponent(text) {
        "the cell is a number of more than 15 digits, whose last digits may be lost; enter it again as text"
    } else {
        "the cell holds a spreadsheet error; fix its formula"
    };
    Violation::new(FindingCode::WrongType, message)
}

fn build_json_type_violation(column: &Column, kind: CellKind) -> Violation {
    let expected = column.value_type.describe_json_types();
    let actual = match kind {
        CellKind::Number => "a JSON number",
        CellKind::Bool => "a JSON boolean",
        CellKind::JsonContainer => "a JSON object or array",
        CellKind::NonFinite => "an unquoted NaN or Infinity",
        _ => "a JSON string",
    };
    Violation::new(
        FindingCode::WrongType,
        format!("expected {expected} (`strict_json` is set), got {actual}"),
    )
}
