//! The outer shape of a `struct`, `list` or `map` value. The columns of its members belong to the schema.

use std::borrow::Cow;
use std::str::Split;

use serde_json::{Map, Value as Json};

use super::data_type::DataType;
use super::item_count::ItemCountRange;
use super::json_text::{JsonMembers, check_syntax, decode_string, detect_kind};
use super::options::{OptionErrors, OptionReader};
use super::violations::create_type_violation;
use crate::cell::{Cell, CellKind};
use crate::finding::{Violation, ViolationKind};

pub const LIST_OPTION_NAMES: &[&str] = &["items", "delimiter", "min_items", "max_items"];
pub const MAP_OPTION_NAMES: &[&str] = &["values", "min_items", "max_items"];
pub const STRUCT_OPTION_NAMES: &[&str] = &["fields", "extra_fields"];

/// Splits a `struct`, `list` or `map` value into its members, and checks their count.
#[derive(Clone, Debug)]
pub struct ContainerValidator {
    /// The item separator of a list. `None` for a struct or a map.
    delimiter: Option<String>,
    /// The kind of a list's only item if the cell is a number.
    number_kind: CellKind,
    item_count: Option<ItemCountRange>,
}

/// One item of a list, or one entry of a struct or map.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// The key as a JSON string with its quotes. Empty for an item.
    pub key_json: &'a str,
    /// The JSON text of the value or, if `kind` is [`CellKind::Text`] or [`CellKind::Date`], its plain text.
    pub source: &'a str,
    pub kind: CellKind,
}

impl<'a> Member<'a> {
    /// The member for a key that an object lacks.
    pub const ABSENT: Self = Self { key_json: "", source: "", kind: CellKind::Absent };

    /// Returns the unescaped key, or `None` if it contains NUL or an unpaired surrogate.
    pub fn decode_key(&self) -> Option<Cow<'a, str>> {
        decode_text(self.key_json)
    }

    /// Returns the kind and the text of the member's cell.
    pub fn decode_value(&self) -> (CellKind, Cow<'a, str>) {
        match self.kind {
            CellKind::JsonString => match decode_text(self.source) {
                Some(text) => (self.kind, text),
                None => (CellKind::InvalidText, self.source.into()),
            },
            CellKind::Missing => (self.kind, "".into()),
            kind => (kind, self.source.into()),
        }
    }
}

fn decode_text(json: &str) -> Option<Cow<'_, str>> {
    decode_string(json).filter(|text| matches!(text, Cow::Borrowed(_)) || !text.contains('\0'))
}

/// An iterator over the members of a value, in input order.
#[derive(Clone)]
pub struct Members<'a>(MemberSource<'a>);

#[derive(Clone)]
enum MemberSource<'a> {
    Json(JsonMembers<'a>),
    Delimited(Split<'a, &'a str>),
    Single(Option<Cell<'a>>),
}

impl<'a> Members<'a> {
    /// Returns the members of `cell`, if it is a JSON object or array, or a text that contains one.
    pub fn from_json(cell: Cell<'a>) -> Option<Self> {
        let is_container = cell.text.starts_with(['{', '['])
            && (cell.kind == CellKind::JsonContainer || check_syntax(cell.text).is_ok());
        is_container.then(|| Self(MemberSource::Json(JsonMembers::new(cell.text))))
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Member<'a>;

    fn next(&mut self) -> Option<Member<'a>> {
        let (key_json, source, kind) = match &mut self.0 {
            MemberSource::Json(members) => members.next().map(|(key, json)| (key, json, detect_kind(json))),
            MemberSource::Delimited(items) => items.next().map(|text| ("", text, CellKind::Text)),
            MemberSource::Single(item) => item.take().map(|cell| ("", cell.text, cell.kind)),
        }?;
        Some(Member { key_json, source, kind })
    }
}

impl ContainerValidator {
    pub(super) fn new(data_type: &DataType, column: &Map<String, Json>) -> Result<Self, OptionErrors> {
        let mut options = OptionReader::new(column);
        let item_type = data_type.get_item_type();
        let delimiter = item_type.map(|_| {
            let delimiter = options.read_option("delimiter", "text that is not empty", |value| {
                value.as_str().filter(|text| !text.is_empty())
            });
            delimiter.unwrap_or(",").to_owned()
        });
        // A spreadsheet stores a list with one numeric item as a number.
        let is_numeric = |item_type: &DataType| {
            item_type.is_numeric() || matches!(item_type, DataType::Year | DataType::Json | DataType::Any)
        };
        let number_kind = if item_type.is_some_and(is_numeric) { CellKind::Number } else { CellKind::Text };
        let item_count = ItemCountRange::new(&mut options);
        if column.contains_key("enum") {
            let message = match data_type {
                DataType::List(_) => "put `enum` under `items`, where it applies to each item",
                DataType::Map(_) => "put `enum` under `values`, where it applies to each value",
                _ => "put `enum` on one of the `fields`",
            };
            options.add_error("enum", message);
        }
        options.into_result(Self { delimiter, number_kind, item_count })
    }

    /// Returns the members of the trimmed `cell`, or `None` if it does not have the type's shape.
    pub fn iter_members<'a>(&'a self, cell: Cell<'a>) -> Option<Members<'a>> {
        let opening_bracket = if self.delimiter.is_some() { '[' } else { '{' };
        // A text cell can contain JSON too, because CSV output writes nested values that way.
        if cell.text.starts_with(opening_bracket)
            && let Some(members) = Members::from_json(cell)
        {
            return Some(members);
        }
        let delimiter = self.delimiter.as_deref()?;
        Some(Members(match cell.kind {
            CellKind::JsonContainer | CellKind::NonFinite => return None,
            _ if cell.text.is_empty() => MemberSource::Single(None),
            _ if cell.is_text() && is_bracketed_literal(cell.text, delimiter) => return None,
            _ if cell.is_text() => MemberSource::Delimited(cell.text.split(delimiter)),
            CellKind::Number => MemberSource::Single(Some(Cell { kind: self.number_kind, ..cell })),
            CellKind::Date => MemberSource::Single(Some(cell)),
            _ => MemberSource::Single(Some(Cell::text(cell.text))),
        }))
    }

    /// Returns the member counts that `min_items` and `max_items` allow.
    pub fn get_count_range(&self) -> std::ops::RangeInclusive<usize> {
        self.item_count.map_or(0..=usize::MAX, ItemCountRange::to_range)
    }

    /// Checks the shape of `cell` and its member count, but not its members.
    pub(super) fn validate_cell(&self, cell: Cell<'_>, violations: &mut Vec<(ViolationKind, Violation)>) {
        let Some(members) = self.iter_members(cell) else {
            let expected = if self.delimiter.is_some() { "a list" } else { "a JSON object" };
            let advice = match (&self.delimiter, cell.text.bytes().next().filter(|_| cell.is_text())) {
                (Some(_), Some(b'{')) => Some("write it as a JSON array".to_owned()),
                (Some(_), Some(b'[')) => {
                    check_syntax(cell.text).err().map(|error| format!("it is not a JSON array ({error})"))
                }
                (None, Some(b'{')) => {
                    check_syntax(cell.text).err().map(|error| format!("it is not well formed ({error})"))
                }
                _ => None,
            };
            return violations.push(create_type_violation(expected, cell, advice.as_deref()));
        };
        violations.extend(self.item_count.and_then(|item_count| item_count.find_violation(members.count())));
    }
}

/// Whether `text`, which is not a JSON array, is one value in brackets that `delimiter` would split into
/// fragments: a truncated array, a Python list, a PostgreSQL array or a JSON object.
fn is_bracketed_literal(text: &str, delimiter: &str) -> bool {
    let closing_bracket = match text.as_bytes() {
        [b'[', b'\'', .., b'\'', b']'] => return true,
        [b'{', b'"', ..] if delimiter == "," => return true,
        [b'[', ..] => ']',
        [b'{', ..] => '}',
        _ => return false,
    };
    let first_item = text.split_once(delimiter).map_or(text, |(first_item, _)| first_item);
    // An item may be a half-open interval, such as `[0;5)`.
    !first_item.contains(closing_bracket) && !first_item.ends_with(')')
}
