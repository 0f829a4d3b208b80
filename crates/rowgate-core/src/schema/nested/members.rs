//! Traverses the members of a nested column and of its values, and writes a value in canonical form.

use std::sync::Arc;

use crate::cell::{Cell, CellKind};
use crate::schema::column::{Column, Nested};
use crate::types::{DataType, Member, Members, OutputKind, Value, write_canonical_json};

/// The position of a member in its nested value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKey<'a> {
    /// The index of a struct's field, or of a list's item.
    Index(usize),
    /// The key of a map's entry.
    Key(&'a str),
}

impl Nested {
    /// Returns the index of the field that `key` matches. `predicted_index` is tried first.
    pub(super) fn find_field(&self, key: &str, predicted_index: usize) -> Option<usize> {
        let is_predicted = self.members.get(predicted_index).is_some_and(|field| field.name == key);
        if is_predicted { Some(predicted_index) } else { self.names.find_key(key) }
    }

    /// Assigns each of a struct's `members` to its field. `on_unmatched` receives the others, each with the
    /// index of its field if that field already has a value.
    pub(super) fn match_fields<'a>(
        &self,
        members: Members<'a>,
        mut on_unmatched: impl FnMut(Member<'a>, Option<usize>),
    ) -> Vec<Member<'a>> {
        let (mut values, mut predicted_index) = (vec![Member::ABSENT; self.members.len()], 0);
        for member in members {
            match member.decode_key().and_then(|key| self.find_field(&key, predicted_index)) {
                Some(index) if values[index].kind == CellKind::Absent => {
                    (values[index], predicted_index) = (member, index + 1);
                }
                index => on_unmatched(member, index),
            }
        }
        values
    }
}

impl Column {
    /// Returns the fields of a struct, or the one column of a list's items or a map's values. Empty for
    /// every other type.
    #[inline]
    pub fn members(&self) -> &[Column] {
        self.nested.as_ref().map_or(&[], |nested| &nested.members)
    }

    /// Like [`Self::members`]. Members that another column shares are copied first.
    pub(crate) fn members_mut(&mut self) -> &mut [Column] {
        self.nested.as_mut().map_or(&mut [], |nested| &mut Arc::make_mut(nested).members)
    }

    /// Returns the path of the member at `index` in this column's mapping, such as `fields[2]` or `items`.
    pub fn format_member_key(&self, index: usize) -> String {
        match self.data_type {
            DataType::Struct(_) => format!("fields[{index}]"),
            DataType::Map(_) => "values".to_owned(),
            _ => "items".to_owned(),
        }
    }

    /// Iterates over this column and its members at any depth, in the order of their `id`.
    pub fn iter_tree(&self) -> impl Iterator<Item = &Column> {
        let (mut first, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let column = first.take().or_else(|| pending.pop())?;
            pending.extend(column.members().iter().rev());
            Some(column)
        })
    }

    /// Calls `update` with this column and with its members at any depth.
    pub(crate) fn update_tree(&mut self, update: &mut dyn FnMut(&mut Column)) {
        update(self);
        self.members_mut().iter_mut().for_each(|member| member.update_tree(update));
    }

    /// Returns the index in [`Self::members`] of the member that has `id` or contains the column that does.
    pub fn find_member_index(&self, id: usize) -> Option<usize> {
        self.members().partition_point(|member| member.id <= id).checked_sub(1)
    }

    /// Returns the column with `id`, which must be this column or one of its members at any depth.
    pub fn get_descendant(&self, id: usize) -> &Column {
        self.find_member_index(id).map_or(self, |index| self.members()[index].get_descendant(id))
    }

    /// Returns the members of the normalized `cell`, or `None` if it does not have the shape of this type.
    pub fn iter_members<'a>(&'a self, cell: Cell<'a>) -> Option<Members<'a>> {
        self.value_type.as_container()?.iter_members(cell)
    }

    /// Calls `visit` with each member of `cell`, which must be valid and a result of [`Self::apply_default`].
    ///
    /// A struct yields every field in schema order, with [`Cell::ABSENT`] for a missing key, and no extra
    /// keys. A member's cell is read like a top-level one, through the methods of the member's column.
    pub fn visit_members(&self, cell: Cell<'_>, mut visit: impl FnMut(MemberKey<'_>, &Column, Cell<'_>)) {
        let (Some(nested), Some(members)) = (&self.nested, self.iter_members(cell)) else { return };
        let mut visit_member = |key: MemberKey<'_>, column: &Column, member: Member<'_>| {
            let (kind, text) = member.decode_value();
            visit(key, column, column.restore_typed_kind(Cell { kind, text: &text }));
        };
        match self.data_type {
            DataType::Struct(_) => {
                for (index, member) in nested.match_fields(members, |_, _| {}).into_iter().enumerate() {
                    visit_member(MemberKey::Index(index), &nested.members[index], member);
                }
            }
            DataType::Map(_) => members.for_each(|member| {
                let key = member.decode_key().unwrap_or_default();
                visit_member(MemberKey::Key(&key), &nested.members[0], member);
            }),
            _ => members.enumerate().for_each(|(index, member)| {
                visit_member(MemberKey::Index(index), &nested.members[0], member)
            }),
        }
    }

    /// Returns `cell` with the kind that it had in a typed input. Inside a nested value, such an input
    /// renders a date or a non-finite float as a JSON string.
    pub fn restore_typed_kind<'a>(&self, cell: Cell<'a>) -> Cell<'a> {
        let kind = match cell.kind {
            CellKind::JsonString
                if self.data_type.is_temporal()
                    && self.options.contains_key("format")
                    && self.value_type.parse_value(Cell { text: cell.text.trim(), ..cell })
                        == Value::Invalid
                    && self.value_type.parse_canonical(cell.text) != Value::Invalid =>
            {
                CellKind::Date
            }
            CellKind::JsonString
                if self.data_type.is_float() && matches!(cell.text, "NaN" | "Infinity" | "-Infinity") =>
            {
                CellKind::NonFinite
            }
            kind => kind,
        };
        Cell { kind, ..cell }
    }

    /// Appends the JSON of the valid nested `cell`, with each scalar in canonical form. If `is_key` is true,
    /// equal values have equal texts.
    pub(crate) fn write_nested(&self, cell: Cell<'_>, is_key: bool, out: &mut Vec<u8>) {
        let (is_list, is_struct) =
            (self.data_type.get_item_type().is_some(), matches!(self.data_type, DataType::Struct(_)));
        let start = out.len();
        out.push(if is_list { b'[' } else { b'{' });
        self.visit_members(cell, |key, column, cell| {
            let value = column.apply_default(cell);
            if is_struct && value.is_none() && (is_key || cell.kind == CellKind::Absent) {
                return;
            }
            if !is_list {
                write_json_string(if let MemberKey::Key(key) = key { key } else { &column.name }, out);
                out.push(b':');
            }
            column.write_member(value, is_key, out);
            out.push(b',');
        });
        if let Some(nested) = self.nested.as_ref().filter(|nested| is_struct && nested.keeps_extra_fields())
            && let Some(members) = self.iter_members(cell)
        {
            nested.match_fields(members, |member, _| {
                out.extend_from_slice([member.key_json, ":", member.source, ","].concat().as_bytes());
            });
        }
        out.pop_if(|last| *last == b',');
        out.push(if is_list { b']' } else { b'}' });
        if is_key && !is_list {
            let object = out.split_off(start);
            write_canonical_json(&String::from_utf8_lossy(&object), out);
        }
    }

    fn write_member(&self, value: Option<Cell<'_>>, is_key: bool, out: &mut Vec<u8>) {
        let Some(cell) = value else { return out.extend_from_slice(b"null") };
        if self.nested.is_some() {
            return self.write_nested(cell, is_key, out);
        }
        let start = out.len();
        match self.value_type.write_canonical(cell, out) {
            OutputKind::Null => out.extend_from_slice(b"null"),
            OutputKind::Unquoted | OutputKind::Json if !is_key => {}
            OutputKind::Unquoted | OutputKind::Json => {
                let json = out.split_off(start);
                write_canonical_json(&String::from_utf8_lossy(&json), out);
            }
            OutputKind::Text if out[start..].iter().all(|byte| !matches!(byte, 0..b' ' | b'"' | b'\\')) => {
                out.insert(start, b'"');
                out.push(b'"');
            }
            OutputKind::Text => {
                let text = out.split_off(start);
                write_json_string(&String::from_utf8_lossy(&text), out);
            }
        }
    }
}

fn write_json_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("writing to a Vec cannot fail");
}
