//! Finds the violations inside a nested value, each with its JSON Pointer.

use std::fmt::Write;

use foldhash::HashSet;

use crate::cell::{Cell, CellKind};
use crate::finding::{FindingCode, Violation, ViolationKind, push_pointer_segment, quote_value};
use crate::schema::ExtraColumns;
use crate::schema::column::{Column, Nested};
use crate::types::{DataType, Member, Members, Value};

/// The number of bytes that the defaults of absent fields may add to one value.
pub const MAX_DEFAULT_BYTES: usize = 16 << 20;
/// The cost of validating one member, excluding the cost of its text.
const MEMBER_WORK_UNITS: usize = 64;

/// The properties of the input that affect the members of a nested value.
#[derive(Clone, Copy, Debug)]
pub struct NestedContext {
    /// Whether `strict_json` applies.
    pub is_strict_json: bool,
    /// Whether the value was rendered from a typed format such as Parquet.
    pub is_typed: bool,
    /// Whether members are looked up in the lists that they reference.
    pub checks_references: bool,
}

/// A violation at any depth of a nested value.
pub struct NestedViolation<'a> {
    /// The column or member that is violated.
    pub column: &'a Column,
    /// The JSON Pointer of the value in its row. The keys of a sensitive map are `*`.
    pub pointer: &'a str,
    pub cell: Cell<'a>,
    pub kind: ViolationKind,
    pub violation: Violation,
}

/// Receives the results of [`Column::validate_nested`].
pub trait NestedVisitor {
    fn add_violation(&mut self, violation: NestedViolation<'_>);

    /// Counts `work_units`. Returns false to stop the validation.
    fn try_add_work(&mut self, _work_units: usize) -> bool {
        true
    }
}

impl<F: FnMut(NestedViolation<'_>)> NestedVisitor for F {
    fn add_violation(&mut self, violation: NestedViolation<'_>) {
        self(violation);
    }
}

impl Column {
    /// Passes each violation of `cell` and of its members to `visitor`, in the order of the fields and items.
    pub fn validate_nested(&self, cell: Cell<'_>, context: NestedContext, visitor: &mut dyn NestedVisitor) {
        let pointer = self.pointer.clone();
        let mut walker = Walker { context, visitor, pointer, violations: Vec::new(), default_bytes: 0 };
        walker.validate_value(self, cell, context.is_strict_json);
    }

    /// Parses the normalized nested `cell` to its canonical JSON. Constraints are not checked.
    pub(crate) fn parse_nested(&self, cell: Cell<'_>) -> Value<'static> {
        let mut matches_type = true;
        self.validate_nested(cell, LENIENT_CONTEXT, &mut |violation: NestedViolation<'_>| {
            matches_type &= violation.kind != ViolationKind::Type;
        });
        if !matches_type {
            return Value::Invalid;
        }
        // Most members gain at most two quotes. Untouched capacity costs no memory, while regrowth copies.
        let mut json = Vec::with_capacity(2 * cell.text.len() + 4);
        self.write_nested(cell, true, &mut json);
        Value::Text(String::from_utf8(json).expect("every part is UTF-8").into())
    }
}

const LENIENT_CONTEXT: NestedContext =
    NestedContext { is_strict_json: false, is_typed: true, checks_references: false };

/// Returns a message for each violation in the members of `default`.
pub(super) fn find_default_errors(column: &Column, default: Cell<'_>) -> Vec<String> {
    let (mut messages, context) = (Vec::new(), NestedContext { is_typed: false, ..LENIENT_CONTEXT });
    column.validate_nested(default, context, &mut |found: NestedViolation<'_>| {
        if found.kind != ViolationKind::Warning && found.pointer != column.pointer {
            messages.push(format!("{}: {}", found.pointer, found.violation.message));
        }
    });
    messages
}

struct Walker<'a> {
    context: NestedContext,
    visitor: &'a mut dyn NestedVisitor,
    pointer: String,
    /// A buffer that is reused for each value.
    violations: Vec<(ViolationKind, Violation)>,
    default_bytes: usize,
}

/// Each method returns `None` if the validation must stop.
impl Walker<'_> {
    fn report(&mut self, column: &Column, cell: Cell<'_>, kind: ViolationKind, violation: Violation) {
        self.visitor.add_violation(NestedViolation { column, pointer: &self.pointer, cell, kind, violation });
    }

    fn validate_value(&mut self, column: &Column, cell: Cell<'_>, is_strict_json: bool) -> Option<()> {
        let cost_per_byte = if column.nested.is_some() { 1 } else { column.cost_per_byte };
        let work_units = cell.text.len().saturating_mul(cost_per_byte).saturating_add(MEMBER_WORK_UNITS);
        self.visitor.try_add_work(work_units).then_some(())?;
        column.find_violations(cell, is_strict_json, &mut self.violations);
        let mut matches_type = cell.kind != CellKind::Skipped;
        for (kind, violation) in self.violations.drain(..) {
            matches_type &= kind != ViolationKind::Type;
            self.visitor.add_violation(NestedViolation {
                column,
                pointer: &self.pointer,
                cell,
                kind,
                violation,
            });
        }
        let Some(nested) = column.nested.as_deref().filter(|_| matches_type) else { return Some(()) };
        let Some(members) = column.apply_default(cell).and_then(|cell| column.iter_members(cell)) else {
            return Some(());
        };
        match column.data_type {
            DataType::Struct(_) => self.validate_struct(column, nested, members),
            DataType::Map(_) => self.validate_map(column, &nested.members[0], members),
            _ => members.enumerate().try_for_each(|(index, item)| {
                let push_index = |pointer: &mut String| _ = write!(pointer, "/{index}");
                self.descend(push_index, |walker| walker.validate_member(&nested.members[0], item))
            }),
        }
    }

    /// Runs `validate` with the pointer extended by `push_segment`.
    fn descend<T>(
        &mut self,
        push_segment: impl FnOnce(&mut String),
        validate: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let length = self.pointer.len();
        push_segment(&mut self.pointer);
        let result = validate(self);
        self.pointer.truncate(length);
        result
    }

    fn validate_member(&mut self, column: &Column, member: Member<'_>) -> Option<()> {
        let (kind, text) = member.decode_value();
        let cell = Cell { kind, text: &text };
        let cell = if self.context.is_typed { column.restore_typed_kind(cell) } else { cell };
        if let Some(violation) = find_item_violation(column, cell) {
            self.report(column, cell, ViolationKind::Type, violation);
            return Some(());
        }
        if let Some((_, default)) = column.default.as_ref().filter(|_| column.normalize_cell(cell).is_none())
        {
            self.default_bytes += column.name.len() + default.len();
            if self.default_bytes > MAX_DEFAULT_BYTES {
                let message = format!("defaults add more than {} MiB to the value", MAX_DEFAULT_BYTES >> 20);
                self.report(column, cell, ViolationKind::Type, Violation::new(FindingCode::TooLong, message));
                return None;
            }
        }
        let is_strict_json = self.context.is_strict_json && cell.kind != CellKind::Date;
        self.validate_value(column, cell, is_strict_json)?;
        if self.context.checks_references
            && column.references.is_some()
            && (!is_strict_json || column.value_type.accepts_json_kind(cell.kind))
            && let Some(violation) = column.find_reference_violation(cell, &mut Vec::new())
        {
            self.report(column, cell, ViolationKind::Constraint, violation);
        }
        Some(())
    }

    fn validate_struct(&mut self, column: &Column, nested: &Nested, members: Members<'_>) -> Option<()> {
        let values = nested.match_fields(members.clone(), |_, _| {});
        for (field, &member) in nested.members.iter().zip(&values) {
            let push_name = |pointer: &mut String| push_pointer_segment(pointer, &field.name);
            self.descend(push_name, |walker| walker.validate_member(field, member))?;
        }
        if members.clone().count() == values.iter().filter(|value| value.kind != CellKind::Absent).count() {
            return Some(());
        }
        let mut is_running = true;
        nested.match_fields(members, |member, duplicate_index| {
            is_running = is_running && self.visitor.try_add_work(16 * MEMBER_WORK_UNITS);
            if is_running {
                self.validate_unmatched_key(column, nested, &values, member, duplicate_index.is_some());
            }
        });
        is_running.then_some(())
    }

    /// Reports a key of a struct that is invalid, repeats a field, or is an extra field that is not allowed.
    fn validate_unmatched_key(
        &mut self,
        column: &Column,
        nested: &Nested,
        values: &[Member<'_>],
        member: Member<'_>,
        is_duplicate: bool,
    ) {
        let Some(key) = member.decode_key() else { return self.report_invalid_key(column) };
        if is_duplicate {
            return self.report_duplicate_key(column, &key);
        }
        let advice = match nested.names.extra_columns {
            Some(ExtraColumns::Ignore | ExtraColumns::Keep) => return,
            Some(ExtraColumns::Reject) => "the schema rejects extra fields".to_owned(),
            None => {
                let mut similar_fields = nested.names.find_similar_names(&key).into_iter();
                let Some(index) = similar_fields.find(|&index| values[index].kind == CellKind::Absent) else {
                    return;
                };
                let name = quote_value(&nested.members[index].name);
                format!("rename it to {name}, or set `extra_fields: ignore`")
            }
        };
        let message = format!("the key {} matches no field; {advice}", quote_value(&key));
        let violation = Violation::new(FindingCode::UnknownColumn, message);
        self.report_key(column, &key, ViolationKind::Constraint, violation);
    }

    fn validate_map(&mut self, column: &Column, value_column: &Column, members: Members<'_>) -> Option<()> {
        let mut keys = HashSet::default();
        for member in members {
            let Some(key) = member.decode_key() else {
                self.report_invalid_key(column);
                continue;
            };
            let push_key = |pointer: &mut String| push_key_segment(column, &key, pointer);
            self.descend(push_key, |walker| walker.validate_member(value_column, member))?;
            if let Some(key) = keys.replace(key) {
                self.report_duplicate_key(column, &key);
            }
        }
        Some(())
    }

    fn report_key(&mut self, column: &Column, key: &str, kind: ViolationKind, violation: Violation) {
        let push_key = |pointer: &mut String| push_key_segment(column, key, pointer);
        self.descend(push_key, |walker| walker.report(column, Cell::ABSENT, kind, violation));
    }

    fn report_duplicate_key(&mut self, column: &Column, key: &str) {
        let message = format!("expected each key once, got {} twice", quote_value(key));
        self.report_key(column, key, ViolationKind::Type, Violation::new(FindingCode::WrongType, message));
    }

    fn report_invalid_key(&mut self, column: &Column) {
        let violation = Violation::new(FindingCode::InvalidText, "a key contains a NUL or a lone surrogate");
        self.report(column, Cell::ABSENT, ViolationKind::Type, violation);
    }
}

/// Appends `key`, which is part of the value of `column` and so may be sensitive.
fn push_key_segment(column: &Column, key: &str, pointer: &mut String) {
    push_pointer_segment(pointer, if column.sensitive { "*" } else { key });
}

/// Applies the rules that only the items of a list have: the JSON type must match even without
/// `strict_json`, and a null needs `required: false`.
fn find_item_violation(column: &Column, cell: Cell<'_>) -> Option<Violation> {
    let message = match cell.kind {
        _ if !column.is_item => return None,
        CellKind::Missing if column.rejects_null_item() => {
            "expected a value, got null; to allow it, set `required: false` under `items`".to_owned()
        }
        kind if kind != CellKind::Date
            && !column.value_type.accepts_json_kind(kind)
            && column.normalize_cell(cell).is_some() =>
        {
            format!(
                "expected {}, got {}; the JSON type of an item must match `items.type`",
                column.value_type.describe_json_types(),
                quote_value(cell.text)
            )
        }
        _ => return None,
    };
    Some(Violation::new(FindingCode::WrongType, message))
}
