//! The reference parser: parses a row token by token, and reports why a row is malformed.

use std::ops::Range;

use rowgate_core::cell::CellKind;
use rowgate_core::finding::{FindingCode, Violation, quote_value};

use super::{MAX_UNKNOWN_KEYS, RowParser, SlotState};
use crate::input::bitmask::FlaggedOffset;
use crate::input::block::Span;
use crate::input::json::key_prefix;
use crate::input::json::syntax::SyntaxError;
use crate::input::json::token::{self, TokenKind, skip_whitespace};
use crate::input::json::value::scan_value;

/// With fewer bytes left in the block, caching a row's key prefixes costs more than it saves.
const MIN_REMAINING_BYTES_TO_CACHE: usize = 768;

impl RowParser<'_, '_> {
    /// Parses the row at `start`, and returns its end. If `may_cache`, also caches its key prefixes for the
    /// fast path.
    #[inline(never)]
    pub(super) fn parse_row_fallback(&mut self, start: usize, may_cache: bool) -> Result<usize, SyntaxError> {
        self.begin_attempt();
        let bytes = self.get_bounded_text(start);
        if bytes.get(start) != Some(&b'{') {
            return self.parse_non_object(bytes, start);
        }
        // An undecodable byte is replaced with `?`, so a cached prefix could not distinguish it from a real
        // `?`.
        let should_cache = may_cache
            && (start + MIN_REMAINING_BYTES_TO_CACHE..FlaggedOffset::MAX_TEXT_BYTES)
                .contains(&self.text.len())
            && !self.block.has_invalid_bytes();
        let (mut separator, mut prefix_index, mut slot) =
            (start, should_cache.then_some(key_prefix::NO_PREFIX), usize::MAX);
        loop {
            let offset = skip_whitespace(bytes, separator + 1);
            if separator == start && bytes.get(offset) == Some(&b'}') {
                return Ok(offset + 1);
            }
            let key = token::scan_key(bytes, offset)?;
            let value = skip_whitespace(bytes, key.next);
            // Beyond the limit the row is already rejected, so the slot is irrelevant.
            if self.row_unknown_keys.len() <= MAX_UNKNOWN_KEYS {
                slot = self.resolve_key(key, slot.wrapping_add(1));
            }
            if let Some(previous) = prefix_index.filter(|_| self.violation.is_none()) {
                prefix_index = Some(self.prefix_cache.insert_prefix(
                    previous,
                    &bytes[separator..value],
                    key.next - 1 - separator,
                    slot,
                ));
            }
            let previous_state = std::mem::replace(
                &mut self.slots[slot],
                SlotState { attempt: self.attempt, key_range: key.start as u32..key.end as u32 },
            );
            separator = skip_whitespace(bytes, self.parse_value(bytes, value, slot)?);
            if previous_state.attempt == self.attempt {
                self.record_duplicate_key(slot, previous_state.key_range);
            } else if let Some(unknown) = slot.checked_sub(self.block.width) {
                self.record_unknown_key(unknown);
            }
            match bytes.get(separator) {
                Some(b',') => {}
                Some(b'}') => return Ok(separator + 1),
                _ => return Err(SyntaxError::new(separator, "`,` or `}`")),
            }
        }
    }

    /// Returns the slot of `key`, trying `predicted_slot` first.
    #[inline(always)]
    pub(super) fn resolve_key(&mut self, key: token::Token, predicted_slot: usize) -> usize {
        let mut name = &self.text[key.start..key.end];
        let mut is_invalid =
            self.block.has_invalid_bytes() && self.block.has_invalid_byte_in(key.start, key.end);
        if key.kind == TokenKind::Escaped {
            is_invalid |= token::unescape_string(name, &mut self.unescaped) == CellKind::InvalidText;
            name = &self.unescaped;
        }
        let slot = self.keys.resolve_slot(name, self.names, predicted_slot);
        if slot == self.slots.len() {
            self.slots.push(SlotState::default());
        }
        if is_invalid {
            self.record_invalid_key();
        }
        slot
    }

    /// Parses the value at `offset` into `slot`, and returns its end.
    #[inline(always)]
    pub(super) fn parse_value(
        &mut self,
        bytes: &[u8],
        offset: usize,
        slot: usize,
    ) -> Result<usize, SyntaxError> {
        let row = self.block.row_count();
        let value = match self
            .shredder
            .as_mut()
            .and_then(|shredder| shredder.shred_value(row, slot, offset, bytes.len()))
        {
            Some(end) => token::Token::from_range(offset, end, TokenKind::Verbatim(CellKind::JsonContainer)),
            None => scan_value(bytes, offset)?,
        };
        match value.kind {
            TokenKind::Verbatim(kind) if slot < self.block.width && !self.block.has_invalid_bytes() => {
                self.block.spans.set(row * self.block.width + slot, Span::new(value.start, value.end, kind));
            }
            _ => self.store_complex_value(value, slot),
        }
        Ok(value.next)
    }

    #[inline(never)]
    fn store_complex_value(&mut self, value: token::Token, slot: usize) {
        let unknown = slot.checked_sub(self.block.width);
        let mut span = match value.kind {
            TokenKind::Verbatim(kind) => Span::new(value.start, value.end, kind),
            TokenKind::Escaped if unknown.is_none() => {
                let kind = token::unescape_string(&self.text[value.start..value.end], &mut self.unescaped);
                self.block.push_scratch_cell(&self.unescaped, kind)
            }
            TokenKind::Escaped => Span::SKIPPED,
            TokenKind::OverLimit(reason) => {
                self.record_malformed_row(reason);
                Span::SKIPPED
            }
        };
        if self.block.has_invalid_byte_in(value.start, value.end) {
            span.kind = CellKind::InvalidText;
        }
        let Some(key) = unknown else {
            return self.block.spans.set(self.block.row_count() * self.block.width + slot, span);
        };
        let is_array = value.next == value.end && self.text.as_bytes()[value.start] == b'[';
        let has_objects = || self.text.as_bytes()[value.start + 1..].trim_ascii_start().starts_with(b"{");
        if is_array && (self.keys.unknown[key].name == "rows" || has_objects()) {
            self.rows_key = Some(key);
        }
    }

    #[cold]
    fn record_invalid_key(&mut self) {
        let message = "a key contains a NUL, a lone surrogate or undecodable bytes; \
                       if the input is not UTF-8, set `encoding`";
        self.violation.get_or_insert_with(|| Violation::new(FindingCode::InvalidText, message));
    }

    #[cold]
    fn parse_non_object(&mut self, bytes: &[u8], start: usize) -> Result<usize, SyntaxError> {
        let value = scan_value(bytes, start)?;
        let actual = match (bytes[start], value.kind) {
            (b'[', _) => "an array",
            (b'"', _) => "a string",
            (_, TokenKind::Verbatim(CellKind::Missing)) => "null",
            (_, TokenKind::Verbatim(CellKind::Bool)) => "a boolean",
            _ => "a number",
        };
        self.record_malformed_row(format!("expected a JSON object, got {actual}"));
        Ok(value.next)
    }

    #[cold]
    fn record_malformed_row(&mut self, message: impl Into<String>) {
        self.violation.get_or_insert_with(|| Violation::new(FindingCode::MalformedRow, message));
    }

    /// Records that the current key maps to the same `slot` as the key at `first_key_range`.
    #[cold]
    fn record_duplicate_key(&mut self, slot: usize, first_key_range: Range<u32>) {
        if self.violation.is_some() {
            return;
        }
        let [first, second] = [first_key_range, self.slots[slot].key_range.clone()].map(|key| {
            let mut name = String::new();
            token::unescape_string(&self.text[key.start as usize..key.end as usize], &mut name);
            name
        });
        let is_column = slot < self.block.width;
        self.record_malformed_row(if is_column && first != second {
            let (column, first, second) =
                (quote_value(self.names.get_name(slot)), quote_value(&first), quote_value(&second));
            format!("expected one key for the column {column}, got {first} and {second}")
        } else if !is_column && self.names.has_sensitive_column {
            "expected each key once, got one twice".to_owned()
        } else {
            format!("expected each key once, got {} twice", quote_value(&second))
        });
    }

    fn record_unknown_key(&mut self, key: usize) {
        self.row_unknown_keys.push(key);
        if self.row_unknown_keys.len() > MAX_UNKNOWN_KEYS {
            self.record_malformed_row(format!(
                "expected at most {MAX_UNKNOWN_KEYS} keys that match no column, got more"
            ));
        }
    }
}
