//! The fast path for nested values: one pass checks their syntax and structure, and groups their scalars by
//! member, so that the SIMD kernels validate them like top-level cells.
//!
//! It only accepts. A value that it declines goes to `Column::validate_nested`, which alone reports errors.

mod keys;

use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use foldhash::fast::RandomState;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::{Column, MAX_DEFAULT_BYTES, MAX_NESTING_DEPTH};
use rowgate_core::types::DataType;

use self::keys::{KeyCache, UNKNOWN_FIELD};
use super::nested::MAX_DEPTH;
use super::token::{self, Token, TokenKind, skip_whitespace};
use super::value::scan_value;
use crate::input::block::Span;
use crate::input::shredded::{MemberCell, ShreddedValues};

/// Values that end beyond this offset are declined, which bounds the memory of the cells.
pub const MAX_SHREDDED_BYTES: usize = 2 << 20;

/// A longer value is declined, because its cells could take eight times its length.
const MAX_VALUE_BYTES: usize = 128 << 10;
/// The length of a key and its value. With this estimate, few vectors of cells are reallocated.
const TYPICAL_MEMBER_BYTES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Scalar,
    Struct,
    List,
    Map,
    /// A nested member with a setting that only the reference implementation applies.
    Unsupported,
}

/// The state of one column or member. Its index is the `id` of `column`.
struct Node<'s> {
    column: &'s Column,
    shape: Shape,
    accepts_null: bool,
    cells: Vec<MemberCell>,
    /// The number of the last object in which this field had a key.
    last_object: u32,
    /// For a struct, the number of fields that must have a key.
    required_count: u32,
    /// For a struct, the entry of the key cache that precedes its first key.
    start_entry: u32,
    /// For a struct, the `id` of each field that an unknown key may be a misspelling of.
    similar_fields: Vec<usize>,
    /// For a list or a map, the valid member counts.
    count_range: RangeInclusive<usize>,
    /// For a top-level column, the length up to which defaults cannot expand a value beyond their limit.
    max_value_bytes: usize,
}

/// Scans the nested values of one text.
pub struct Shredder<'s, 't> {
    columns: &'s [Column],
    text: &'t str,
    nodes: Vec<Node<'s>>,
    keys: KeyCache<'t>,
    output: ShreddedValues,
    row: u32,
    object_count: u32,
    /// The key hashes of the maps that are being scanned.
    key_hashes: Vec<u64>,
    hasher: RandomState,
    unescaped: String,
}

/// Whether a null or absent value of `column` needs more than a check of `required`.
fn has_checked_default(column: &Column) -> bool {
    column.default.is_some() && column.iter_tree().any(|member| member.references.is_some())
}

/// Whether the fast path must decline an object without a key for `field`.
fn needs_key(field: &Column) -> bool {
    field.requires_value(CellKind::Absent) || has_checked_default(field)
}

impl<'s> Node<'s> {
    fn new(column: &'s Column, keys: &mut KeyCache<'_>) -> Self {
        let is_supported = column.references.is_none()
            && !column.null_values.iter().any(|text| text.starts_with(['{', '[']));
        let shape = match column.data_type {
            _ if column.nested.is_none() => Shape::Scalar,
            _ if !is_supported => Shape::Unsupported,
            DataType::Struct(_) => Shape::Struct,
            DataType::Map(_) => Shape::Map,
            _ => Shape::List,
        };
        let rejects_null = column.requires_value(CellKind::Missing) || column.rejects_null_item();
        Self {
            column,
            shape,
            accepts_null: !rejects_null && !has_checked_default(column),
            cells: Vec::new(),
            last_object: 0,
            required_count: column.members().iter().filter(|field| needs_key(field)).count() as u32,
            start_entry: if shape == Shape::Struct { keys.add_start_entry() } else { 0 },
            similar_fields: Vec::new(),
            count_range: column.value_type.as_container().map_or(0..=0, |shape| shape.get_count_range()),
            max_value_bytes: 0,
        }
    }
}

impl<'s, 't> Shredder<'s, 't> {
    /// `columns` are the top-level columns of a schema.
    pub fn new(columns: &'s [Column], text: &'t str) -> Self {
        let mut keys = KeyCache::default();
        let mut nodes: Vec<_> =
            columns.iter().flat_map(Column::iter_tree).map(|column| Node::new(column, &mut keys)).collect();
        let cell_capacity = text.len().min(MAX_SHREDDED_BYTES) / TYPICAL_MEMBER_BYTES / nodes.len().max(1);
        for column in columns.iter().filter(|column| column.nested.is_some()) {
            for member in column.iter_tree().filter(|member| member.nested.is_none()) {
                nodes[member.id].cells.reserve(cell_capacity);
            }
            let get_default_bytes = |field: &Column| Some(field.name.len() + field.default.as_ref()?.1.len());
            // Every value has at least one byte, and a nested default may contain further values.
            let default_bytes: usize = column.iter_tree().filter_map(get_default_bytes).sum();
            nodes[column.id].max_value_bytes = MAX_DEFAULT_BYTES / default_bytes.max(1);
        }
        Self {
            columns,
            text,
            nodes,
            keys,
            output: ShreddedValues::default(),
            row: 0,
            object_count: 0,
            key_hashes: Vec::new(),
            hasher: RandomState::default(),
            unescaped: String::new(),
        }
    }

    /// Scans the value of the nested column at `column_index` that starts at `start`, and returns its end.
    /// The value must end by the offset `limit`. Returns `None` if it needs the reference implementation.
    #[inline]
    pub fn shred_value(
        &mut self,
        row: usize,
        column_index: usize,
        start: usize,
        limit: usize,
    ) -> Option<usize> {
        let id = self.columns.get(column_index).filter(|column| column.nested.is_some())?.id;
        let bytes = &self.text.as_bytes()[..limit.min(MAX_SHREDDED_BYTES).min(start + MAX_VALUE_BYTES)];
        self.row = row as u32;
        self.key_hashes.clear();
        let end = self.scan_nested(bytes, id, start)?;
        (end - start <= self.nodes[id].max_value_bytes).then_some(())?;
        self.output.scanned_values.push((self.row, column_index as u32));
        Some(end)
    }

    /// Splits the delimited text in `start..end`, a value of the list at `column_index`, into its items.
    pub fn shred_delimited_list(
        &mut self,
        row: usize,
        column_index: usize,
        start: usize,
        end: usize,
    ) -> Option<()> {
        let (column, text) = (&self.columns[column_index], self.text);
        let is_supported = end <= MAX_SHREDDED_BYTES.min(start + MAX_VALUE_BYTES)
            && self.nodes[column.id].shape == Shape::List
            && self.nodes[column.id + 1].shape == Shape::Scalar
            && end - start <= self.nodes[column.id].max_value_bytes;
        let items = column.iter_members(Cell::text(&text[start..end])).filter(|_| is_supported)?;
        let cells = &mut self.nodes[column.id + 1].cells;
        let previous_count = cells.len();
        cells.extend(items.map(|item| {
            let start = item.source.as_ptr().addr() - text.as_ptr().addr();
            MemberCell { span: Span::new(start, start + item.source.len(), CellKind::Text), row: row as u32 }
        }));
        let item_count = cells.len() - previous_count;
        self.nodes[column.id].count_range.contains(&item_count).then_some(())?;
        self.output.scanned_values.push((row as u32, column_index as u32));
        Some(())
    }

    pub fn finish(self) -> ShreddedValues {
        ShreddedValues { cells: self.nodes.into_iter().map(|node| node.cells).collect(), ..self.output }
    }

    /// Scans the value at `offset` of the member with `id`, and returns its end.
    #[inline(always)]
    fn scan_member(&mut self, bytes: &'t [u8], id: usize, offset: usize) -> Option<usize> {
        let node = &mut self.nodes[id];
        if node.shape != Shape::Scalar {
            let offset = skip_whitespace(bytes, offset);
            if bytes.get(offset) == Some(&b'n') {
                return (node.accepts_null && bytes[offset..].starts_with(b"null")).then_some(offset + 4);
            }
            return self.scan_nested(bytes, id, offset);
        }
        let token = scan_value(bytes, offset).ok()?;
        match token.kind {
            TokenKind::Verbatim(CellKind::Missing) => node.accepts_null.then_some(())?,
            TokenKind::Verbatim(CellKind::InvalidText) | TokenKind::OverLimit(_) => return None,
            TokenKind::Verbatim(CellKind::JsonContainer)
                if may_exceed_depth(&bytes[token.start..token.end]) =>
            {
                return None;
            }
            TokenKind::Verbatim(kind) => {
                node.cells.push(MemberCell { span: Span::new(token.start, token.end, kind), row: self.row });
            }
            TokenKind::Escaped => self.push_escaped_cell(id, token)?,
        }
        Some(token.next)
    }

    #[inline(never)]
    fn push_escaped_cell(&mut self, id: usize, token: Token) -> Option<()> {
        self.unescape_token(token)?;
        let start = self.text.len() + self.output.scratch.len();
        self.output.scratch.push_str(&self.unescaped);
        let span = Span::new(start, start + self.unescaped.len(), CellKind::JsonString);
        self.nodes[id].cells.push(MemberCell { span, row: self.row });
        Some(())
    }

    /// Writes the string `token` to `self.unescaped`. Returns `None` if it is not valid text.
    fn unescape_token(&mut self, token: Token) -> Option<()> {
        let kind = token::unescape_string(&self.text[token.start..token.end], &mut self.unescaped);
        (kind == CellKind::JsonString).then_some(())
    }

    #[inline(always)]
    fn scan_nested(&mut self, bytes: &'t [u8], id: usize, offset: usize) -> Option<usize> {
        match (self.nodes[id].shape, bytes.get(offset)?) {
            (Shape::Struct, b'{') => self.scan_struct(bytes, id, offset),
            (Shape::List, b'[') => self.scan_list(bytes, id, offset),
            (Shape::Map, b'{') => self.scan_map(bytes, id, offset),
            _ => None,
        }
    }

    #[inline(never)]
    fn scan_struct(&mut self, bytes: &'t [u8], id: usize, mut offset: usize) -> Option<usize> {
        self.object_count += 1;
        let (object, mut entry_index) = (self.object_count, self.nodes[id].start_entry);
        let (mut required_count, mut has_unknown_key) = (0, false);
        // `offset` is at the `{` or `,` before a key.
        loop {
            let entry = match self.keys.match_predicted_entry(entry_index, self.text.as_bytes(), offset) {
                Some(entry) => entry,
                None if bytes[offset] == b'{'
                    && bytes.get(skip_whitespace(bytes, offset + 1)) == Some(&b'}') =>
                {
                    offset = skip_whitespace(bytes, offset + 1);
                    break;
                }
                None => self.resolve_key(bytes, id, entry_index, offset)?,
            };
            (entry_index, offset) = (entry.index, offset + entry.length as usize);
            if entry.field_id == UNKNOWN_FIELD {
                (has_unknown_key, offset) = (true, self.skip_value(bytes, offset)?);
            } else {
                let field_id = entry.field_id as usize;
                if std::mem::replace(&mut self.nodes[field_id].last_object, object) == object {
                    return None;
                }
                required_count += u32::from(entry.is_required);
                offset = self.scan_member(bytes, field_id, offset)?;
            }
            if !find_separator(bytes, &mut offset, b'}')? {
                break;
            }
        }
        let node = &self.nodes[id];
        let is_present = |&field_id: &usize| self.nodes[field_id].last_object == object;
        let is_valid = required_count == node.required_count
            && (!has_unknown_key || node.similar_fields.iter().all(is_present));
        is_valid.then_some(offset + 1)
    }

    /// Returns the end of the value at `offset`, which belongs to no field.
    #[inline(never)]
    fn skip_value(&mut self, bytes: &[u8], offset: usize) -> Option<usize> {
        let token = scan_value(bytes, offset).ok()?;
        match token.kind {
            TokenKind::Verbatim(CellKind::InvalidText) | TokenKind::OverLimit(_) => return None,
            TokenKind::Verbatim(CellKind::JsonContainer)
                if may_exceed_depth(&bytes[token.start..token.end]) =>
            {
                return None;
            }
            TokenKind::Verbatim(_) => {}
            TokenKind::Escaped => self.unescape_token(token)?,
        }
        Some(token.next)
    }

    #[inline(never)]
    fn scan_list(&mut self, bytes: &'t [u8], id: usize, start: usize) -> Option<usize> {
        let (mut offset, mut item_count) = (skip_whitespace(bytes, start + 1), 0);
        if bytes.get(offset) != Some(&b']') {
            loop {
                (offset, item_count) = (self.scan_member(bytes, id + 1, offset)?, item_count + 1);
                if !find_separator(bytes, &mut offset, b']')? {
                    break;
                }
                offset += 1;
            }
        }
        self.nodes[id].count_range.contains(&item_count).then_some(offset + 1)
    }

    #[inline(never)]
    fn scan_map(&mut self, bytes: &'t [u8], id: usize, start: usize) -> Option<usize> {
        let (mut offset, first_hash) = (skip_whitespace(bytes, start + 1), self.key_hashes.len());
        if bytes.get(offset) != Some(&b'}') {
            loop {
                let key = token::scan_key(bytes, offset).ok()?;
                let hash = if key.kind == TokenKind::Escaped {
                    self.unescape_token(key)?;
                    self.hasher.hash_one(self.unescaped.as_bytes())
                } else {
                    self.hasher.hash_one(&bytes[key.start..key.end])
                };
                self.key_hashes.push(hash);
                offset = self.scan_member(bytes, id + 1, key.next)?;
                if !find_separator(bytes, &mut offset, b'}')? {
                    break;
                }
                offset = skip_whitespace(bytes, offset + 1);
            }
        }
        let hashes = &mut self.key_hashes[first_hash..];
        let is_valid = self.nodes[id].count_range.contains(&hashes.len()) && !has_duplicate(hashes);
        self.key_hashes.truncate(first_hash);
        is_valid.then_some(offset + 1)
    }
}

/// Advances `offset` from the end of a member to the next `,` or `closing_bracket`, and returns whether it is
/// a comma. Returns `None` for any other token.
#[inline(always)]
fn find_separator(bytes: &[u8], offset: &mut usize, closing_bracket: u8) -> Option<bool> {
    loop {
        match *bytes.get(*offset)? {
            b',' => return Some(true),
            byte if byte == closing_bracket => return Some(false),
            b' ' | b'\t' | b'\n' | b'\r' => *offset += 1,
            _ => return None,
        }
    }
}

/// Whether the object or array `json` could exceed the depth limit together with the levels around it.
fn may_exceed_depth(json: &[u8]) -> bool {
    memchr::memchr2_iter(b'{', b'[', json).count() + MAX_NESTING_DEPTH >= MAX_DEPTH
}

fn has_duplicate(hashes: &mut [u64]) -> bool {
    /// For up to this many hashes, comparing all pairs is faster than sorting.
    const MAX_PAIRWISE_COUNT: usize = 16;
    if hashes.len() <= MAX_PAIRWISE_COUNT {
        return (1..hashes.len()).any(|index| hashes[..index].contains(&hashes[index]));
    }
    hashes.sort_unstable();
    hashes.windows(2).any(|pair| pair[0] == pair[1])
}
