//! Operations on JSON text that build no tree of values.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::cell::CellKind;

/// Checks that `text` is one JSON value, without building it and without recursion.
pub fn check_syntax(text: &str) -> serde_json::Result<IgnoredAny> {
    serde_json::from_str(text)
}

/// Returns the kind of `text`, which must be well-formed JSON without leading whitespace.
pub fn detect_kind(text: &str) -> CellKind {
    match text.as_bytes().first() {
        Some(b'"') => CellKind::JsonString,
        Some(b'[' | b'{') => CellKind::JsonContainer,
        Some(b't' | b'f') => CellKind::Bool,
        Some(b'n') => CellKind::Missing,
        Some(b'N' | b'I') => CellKind::NonFinite,
        _ if text.starts_with("-I") => CellKind::NonFinite,
        _ => CellKind::Number,
    }
}

/// Calls `visit` with the source text of each array item or object value. Returns false if `text` is not a
/// well-formed array or object.
pub fn for_each_member<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) -> bool {
    let text = text.trim_start();
    let is_container = text.starts_with(['[', '{']) && check_syntax(text).is_ok();
    if is_container {
        JsonMembers::new(text).for_each(|(_, json)| visit(json));
    }
    is_container
}

/// Iterates over the source text of each key and value of an object. The keys of an array are empty.
#[derive(Clone)]
pub struct JsonMembers<'a> {
    scanner: Scanner<'a>,
    has_keys: bool,
}

impl<'a> JsonMembers<'a> {
    /// `text` must be a well-formed array or object without leading whitespace. It may contain `NaN`.
    pub fn new(text: &'a str) -> Self {
        Self { scanner: Scanner { text, position: 1 }, has_keys: text.starts_with('{') }
    }
}

impl<'a> Iterator for JsonMembers<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let scanner = &mut self.scanner;
        scanner.peek_token().filter(|byte| !matches!(byte, b']' | b'}'))?;
        let key = if self.has_keys { scanner.read_scalar()? } else { "" };
        scanner.peek_token()?;
        let start = scanner.position;
        scanner.skip_value()?;
        Some((key, scanner.text.get(start..scanner.position)?))
    }
}

/// Reads a well-formed JSON text.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub text: &'a str,
    pub position: usize,
}

impl<'a> Scanner<'a> {
    fn get_rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Skips whitespace and separators, and returns the first byte of the next token.
    pub fn peek_token(&mut self) -> Option<u8> {
        self.position += self.get_rest().iter().position(|byte| !matches!(byte, 0..=b' ' | b',' | b':'))?;
        self.get_rest().first().copied()
    }

    /// Reads a string with its quotes, a number or a keyword.
    pub fn read_scalar(&mut self) -> Option<&'a str> {
        let rest = self.get_rest();
        let length = if rest.first() == Some(&b'"') {
            find_string_end(rest, 1)?
        } else {
            rest.iter().position(|byte| matches!(byte, 0..=b' ' | b',' | b']' | b'}')).unwrap_or(rest.len())
        };
        self.position += length;
        self.text.get(self.position - length..self.position)
    }

    pub fn skip_value(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            match self.peek_token()? {
                b'[' | b'{' => (depth, self.position) = (depth + 1, self.position + 1),
                b']' | b'}' => (depth, self.position) = (depth.checked_sub(1)?, self.position + 1),
                _ => _ = self.read_scalar()?,
            }
            if depth == 0 {
                return Some(());
            }
        }
    }
}

/// Returns the index after the closing quote of the string whose content starts at `index`.
pub fn find_string_end(bytes: &[u8], mut index: usize) -> Option<usize> {
    loop {
        index += memchr::memchr2(b'"', b'\\', bytes.get(index..)?)?;
        if bytes[index] == b'"' {
            return Some(index + 1);
        }
        index += 2;
    }
}

/// Unescapes `token`, a string with its quotes. Returns `None` if it has an unpaired surrogate.
pub fn decode_string(token: &str) -> Option<Cow<'_, str>> {
    if token.contains('\\') {
        serde_json::from_str(token).map(Cow::Owned).ok()
    } else {
        token.get(1..token.len().checked_sub(1)?).map(Cow::Borrowed)
    }
}
