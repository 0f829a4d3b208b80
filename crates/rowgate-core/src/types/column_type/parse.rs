//! Converts a cell to its [`Value`] and to its canonical text, the form that accepted rows contain.

use chrono::NaiveDateTime;

use super::{ColumnType, TypeValidator};
use crate::cell::{Cell, CellKind};
use crate::finding::ViolationKind;
use crate::types::json_text::check_syntax;
use crate::types::text::to_lowercase;
use crate::types::value::{OutputKind, Value};
use crate::types::{geopoint, string, uuid};

impl ColumnType {
    /// Returns the offset of the column's `timezone` at the time `utc`, in seconds east of UTC.
    pub fn get_zone_offset(&self, utc: NaiveDateTime) -> Option<i32> {
        let TypeValidator::Temporal(validator) = &self.validator else { return None };
        validator.get_zone_offset(utc)
    }

    /// Parses `cell`, which must be trimmed and not null. Constraints are not checked.
    #[inline]
    pub fn parse_value<'a>(&self, cell: Cell<'a>) -> Value<'a> {
        match &self.validator {
            TypeValidator::Number(validator) => validator.parse_value(cell),
            TypeValidator::Temporal(validator) => validator.parse_value(cell),
            TypeValidator::String(validator) if string::is_scalar(cell) => {
                let spelling = validator.find_declared_spelling(cell.text);
                Value::Text(spelling.map_or(cell.text.into(), |spelling| spelling.to_owned().into()))
            }
            TypeValidator::Boolean(validator) => {
                validator.parse_cell(cell).map_or(Value::Invalid, Value::Bool)
            }
            TypeValidator::Uuid(_) if uuid::parse_uuid(cell.text).is_some() => {
                Value::Text(to_lowercase(cell.text))
            }
            TypeValidator::Binary(validator) => {
                validator.to_canonical(cell).map_or(Value::Invalid, Value::Text)
            }
            TypeValidator::Json(validator) => validator.parse_value(cell),
            TypeValidator::Geography(_) if self.matches_type(cell) => Value::Text(cell.text.into()),
            TypeValidator::Period(validator) => validator.parse_value(cell),
            TypeValidator::Geopoint(_) => geopoint::parse_value(cell.text),
            TypeValidator::Container(_) if self.matches_type(cell) => Value::Text(cell.text.into()),
            TypeValidator::String(_)
            | TypeValidator::Uuid(_)
            | TypeValidator::Geography(_)
            | TypeValidator::Container(_) => Value::Invalid,
        }
    }

    /// Parses `text` in canonical form, regardless of the separators and formats of the column.
    pub fn parse_canonical<'a>(&self, text: &'a str) -> Value<'a> {
        match &self.validator {
            TypeValidator::Number(validator) => validator.parse_value(Cell { kind: CellKind::Number, text }),
            TypeValidator::Temporal(validator) => validator.parse_canonical(text),
            TypeValidator::Boolean(_) => text.parse().map_or(Value::Invalid, Value::Bool),
            TypeValidator::String(_)
            | TypeValidator::Uuid(_)
            | TypeValidator::Binary(_)
            | TypeValidator::Json(_)
            | TypeValidator::Geography(_)
            | TypeValidator::Period(_)
            | TypeValidator::Geopoint(_)
            | TypeValidator::Container(_) => self.parse_value(Cell::text(text)),
        }
    }

    /// Appends the canonical text of `cell`, which must be valid, trimmed and not null.
    #[inline]
    pub fn write_canonical(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> OutputKind {
        let output_kind = match &self.validator {
            TypeValidator::Number(validator) => return validator.write_canonical(cell, out),
            TypeValidator::Temporal(validator) => return validator.write_canonical(cell, out),
            TypeValidator::Period(validator) => return validator.write_canonical(cell, out),
            TypeValidator::Boolean(validator) => {
                let Some(value) = validator.parse_cell(cell) else { return OutputKind::Null };
                out.extend_from_slice(if value { b"true" } else { b"false" });
                return OutputKind::Unquoted;
            }
            TypeValidator::Json(_) if matches!(cell.kind, CellKind::Number | CellKind::Bool) => {
                OutputKind::Unquoted
            }
            TypeValidator::Json(validator) if !validator.is_any => OutputKind::Json,
            TypeValidator::Json(_)
            | TypeValidator::Geography(_)
            | TypeValidator::Geopoint(_)
            | TypeValidator::Container(_) => {
                // The JSON input format accepts a nested `NaN`, which is not well-formed JSON.
                let is_json = cell.kind == CellKind::JsonContainer && check_syntax(cell.text).is_ok();
                if is_json { OutputKind::Json } else { OutputKind::Text }
            }
            TypeValidator::String(validator)
                if let Some(spelling) = validator.find_declared_spelling(cell.text) =>
            {
                out.extend_from_slice(spelling.as_bytes());
                return OutputKind::Text;
            }
            TypeValidator::String(_) | TypeValidator::Uuid(_) | TypeValidator::Binary(_) => OutputKind::Text,
        };
        out.extend_from_slice(cell.text.as_bytes());
        output_kind
    }

    /// Whether `cell` has no violation of the type itself. It can still violate constraints.
    fn matches_type(&self, cell: Cell<'_>) -> bool {
        let mut violations = Vec::new();
        self.validate_cell(cell, &mut violations);
        violations.iter().all(|(kind, _)| *kind != ViolationKind::Type)
    }
}
