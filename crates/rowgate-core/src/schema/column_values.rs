//! Parses and formats the cells of a column, after trimming, null detection and default substitution.

use super::Column;
use crate::cell::{Cell, CellKind};
use crate::types::{OutputKind, TypeCategory, Value};

impl Column {
    /// Parses `cell` with the column type. A null gives the default, if one applies.
    #[inline]
    pub fn parse_value<'a>(&'a self, cell: Cell<'a>) -> Value<'a> {
        if matches!(cell.kind, CellKind::InvalidText | CellKind::Error | CellKind::Skipped) {
            return Value::Invalid;
        }
        self.apply_default(cell).map_or(Value::Null, |cell| self.parse_normalized(cell))
    }

    /// Parses `cell`, which must be trimmed and not null.
    #[inline]
    pub fn parse_normalized<'a>(&self, cell: Cell<'a>) -> Value<'a> {
        if self.nested.is_some() { self.parse_nested(cell) } else { self.value_type.parse_value(cell) }
    }

    /// Appends the canonical form of the valid `cell` to `out`, without quoting or escaping.
    #[inline]
    pub fn write_canonical(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> OutputKind {
        self.apply_default(cell).map_or(OutputKind::Null, |cell| self.write_normalized(cell, out))
    }

    /// Like [`Self::write_canonical`], for a `cell` that is trimmed and not null.
    #[inline]
    pub fn write_normalized(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> OutputKind {
        if self.nested.is_none() {
            return self.value_type.write_canonical(cell, out);
        }
        self.write_nested(cell, false, out);
        OutputKind::Json
    }

    /// Returns the normalized `cell`, or the default if `cell` is null and a default applies.
    #[inline]
    pub fn apply_default<'a>(&'a self, cell: Cell<'a>) -> Option<Cell<'a>> {
        self.normalize_cell(cell).or_else(|| {
            let (kind, text) =
                self.default.as_ref().filter(|_| self.absent_is_null || cell.kind == CellKind::Absent)?;
            Some(Cell { kind: *kind, text })
        })
    }

    /// Stores `cell` as the default. A number is stored in canonical form, so that a request's `decimal_mark`
    /// and `group_mark` cannot change its value.
    pub(super) fn store_default(&mut self, cell: Cell<'_>) {
        let mut canonical = Vec::new();
        let is_number = self.value_type.get_category() == TypeCategory::Number
            && self.value_type.write_canonical(cell, &mut canonical) == OutputKind::Unquoted;
        self.default = Some(if is_number {
            (CellKind::Number, String::from_utf8_lossy(&canonical).into_owned())
        } else {
            (cell.kind, cell.text.to_owned())
        });
    }
}
