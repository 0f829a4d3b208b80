//! Matches the keys of structs to fields. Each key predicts the next one, which is then compared as raw bytes.

use foldhash::HashMap;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::ExtraColumns;

use super::{Shredder, needs_key};
use crate::input::MAX_NOTICES;
use crate::input::json::token::{self, TokenKind, skip_whitespace};

/// The `field_id` of a key that matches no field.
pub const UNKNOWN_FIELD: u32 = u32::MAX;
/// A longer prefix is never predicted, and is found by its hash.
const MAX_PREDICTED_BYTES: usize = 32;
/// Bounds the cache for objects whose keys never repeat.
const MAX_ENTRIES: usize = 32_768;

/// What follows from a key's prefix: its text from the preceding `{` or `,` up to its value.
#[derive(Clone, Copy)]
pub struct KeyMatch {
    /// The index of the prefix in the cache.
    pub index: u32,
    pub length: u32,
    pub field_id: u32,
    pub is_required: bool,
}

struct Entry {
    /// The prefix, padded with zeros.
    words: [u64; MAX_PREDICTED_BYTES / 8],
    /// Selects the bytes of the prefix.
    masks: [u64; MAX_PREDICTED_BYTES / 8],
    key: KeyMatch,
    /// The index of the entry that followed this one most recently.
    next: u32,
}

impl Entry {
    /// An empty or long `prefix` gives an entry that matches no text.
    fn new(prefix: &[u8], key: KeyMatch) -> Self {
        let (mut bytes, mut mask) = ([0; MAX_PREDICTED_BYTES], [0; MAX_PREDICTED_BYTES]);
        if (1..=MAX_PREDICTED_BYTES).contains(&prefix.len()) {
            bytes[..prefix.len()].copy_from_slice(prefix);
            mask[..prefix.len()].fill(u8::MAX);
        } else {
            bytes[0] = 1;
        }
        Self { words: to_words(&bytes), masks: to_words(&mask), key, next: key.index }
    }
}

#[inline(always)]
fn to_words(bytes: &[u8; MAX_PREDICTED_BYTES]) -> [u64; MAX_PREDICTED_BYTES / 8] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

/// The key prefixes of all structs in one text.
#[derive(Default)]
pub struct KeyCache<'t> {
    entries: Vec<Entry>,
    /// By the `id` of a struct and a prefix.
    matches: HashMap<(u32, &'t [u8]), KeyMatch>,
}

impl KeyCache<'_> {
    /// Adds an entry that predicts the first key of a struct, and returns its index.
    pub fn add_start_entry(&mut self) -> u32 {
        let index = self.entries.len() as u32;
        self.entries.push(Entry::new(&[], KeyMatch { index, length: 0, field_id: 0, is_required: false }));
        index
    }

    /// Returns the key at `offset`, if it is the one that followed the entry at `previous_index` before.
    #[inline(always)]
    pub fn match_predicted_entry(&self, previous_index: u32, text: &[u8], offset: usize) -> Option<KeyMatch> {
        let entry = &self.entries[self.entries[previous_index as usize].next as usize];
        let words = to_words(text.get(offset..)?.first_chunk()?);
        let mut difference = 0;
        for ((word, mask), expected) in words.iter().zip(&entry.masks).zip(&entry.words) {
            difference |= (word & mask) ^ expected;
        }
        (difference == 0).then_some(entry.key)
    }
}

impl<'t> Shredder<'_, 't> {
    /// Scans the key after the `{` or `,` at `offset`, in the struct with `id`. Returns `None` if the key is
    /// malformed or not allowed.
    #[inline(never)]
    pub(super) fn resolve_key(
        &mut self,
        bytes: &'t [u8],
        id: usize,
        previous_index: u32,
        offset: usize,
    ) -> Option<KeyMatch> {
        let token = token::scan_key(bytes, skip_whitespace(bytes, offset + 1)).ok()?;
        let prefix = &bytes[offset..skip_whitespace(bytes, token.next)];
        let key = match self.keys.matches.get(&(id as u32, prefix)) {
            Some(&key) => key,
            None if self.keys.entries.len() >= MAX_ENTRIES => return None,
            None => {
                let name = if token.kind == TokenKind::Escaped {
                    self.unescape_token(token)?;
                    self.unescaped.clone()
                } else {
                    self.text[token.start..token.end].to_owned()
                };
                let (field_id, is_required) = self.find_field(id, &name)?;
                let (index, length) = (self.keys.entries.len() as u32, prefix.len() as u32);
                let key = KeyMatch { index, length, field_id, is_required };
                self.keys.entries.push(Entry::new(prefix, key));
                self.keys.matches.insert((id as u32, prefix), key);
                key
            }
        };
        self.keys.entries[previous_index as usize].next = key.index;
        Some(key)
    }

    /// Returns the `id` of the field that `name` matches in the struct with `id`, and whether it needs a key.
    fn find_field(&mut self, id: usize, name: &str) -> Option<(u32, bool)> {
        let node = &mut self.nodes[id];
        let (column, nested) = (node.column, node.column.nested.as_ref()?);
        if let Some(index) = nested.names.find_key(name) {
            return Some((nested.members[index].id as u32, needs_key(&nested.members[index])));
        }
        match nested.names.extra_columns {
            Some(ExtraColumns::Reject) => return None,
            Some(ExtraColumns::Keep) => return Some((UNKNOWN_FIELD, false)),
            Some(ExtraColumns::Ignore) => {}
            None => {
                let similar_fields = nested.names.find_similar_names(name).into_iter();
                node.similar_fields.extend(similar_fields.map(|index| nested.members[index].id));
                node.similar_fields.sort_unstable();
                node.similar_fields.dedup();
            }
        }
        if self.output.notices.len() < MAX_NOTICES {
            let key =
                if column.sensitive { "a key".to_owned() } else { format!("the key {}", quote_value(name)) };
            let notice = format!("{key} in {} matches no field and was ignored", column.pointer);
            if !self.output.notices.contains(&notice) {
                self.output.notices.push(notice);
            }
        }
        Some((UNKNOWN_FIELD, false))
    }
}
