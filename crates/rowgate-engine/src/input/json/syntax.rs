//! JSON syntax errors and their positions.

use std::borrow::Cow;

use rowgate_core::error::Error;
use rowgate_core::message::Message;

use super::error::MalformedJson;
use crate::input::error::InputError;
use crate::limits::Limits;

/// A syntax error at `offset`, the first byte that cannot be part of valid JSON. If `offset` is the length of
/// the input, the input is truncated.
#[derive(Debug)]
pub struct SyntaxError {
    pub offset: usize,
    expected: Cow<'static, str>,
}

impl SyntaxError {
    #[cold]
    pub fn new(offset: usize, expected: impl Into<Cow<'static, str>>) -> Self {
        Self { offset, expected: expected.into() }
    }

    /// Describes the expected and the actual byte. `unit_name` is what `bytes` ends with: "line" or "input".
    pub fn describe(&self, bytes: &[u8], unit_name: &str, is_redacted: bool) -> String {
        let expected = &self.expected;
        match bytes.get(self.offset) {
            None => format!("expected {expected}, but the {unit_name} ends there"),
            Some(_) if is_redacted => format!("expected {expected}"),
            Some(&byte) if byte.is_ascii() => format!("expected {expected}, got {:?}", char::from(byte)),
            Some(_) => format!("expected {expected}, got a character outside ASCII"),
        }
    }
}

/// Bytes with the position of their first byte in the input.
#[derive(Clone, Copy)]
pub struct PositionedBytes<'a> {
    pub bytes: &'a [u8],
    pub line: u64,
    /// The number of bytes on that line before `bytes`.
    pub column: u64,
}

impl PositionedBytes<'_> {
    /// Returns the 1-based line and byte column of `offset`.
    pub fn get_position(&self, offset: usize) -> (u64, u64) {
        let before = &self.bytes[..offset.min(self.bytes.len())];
        let line_breaks =
            memchr::memchr2_iter(b'\n', b'\r', before).filter(|&end| !self.bytes[end..].starts_with(b"\r\n"));
        match line_breaks.enumerate().last() {
            Some((index, end)) => (self.line + index as u64 + 1, (before.len() - end) as u64),
            None => (self.line, self.column + before.len() as u64 + 1),
        }
    }

    pub fn build_malformed_error(&self, offset: usize, cause: impl Into<Message>) -> Error {
        let (line, column) = self.get_position(offset);
        MalformedJson { line, column, is_truncated: offset >= self.bytes.len(), cause: cause.into() }.into()
    }

    pub fn build_syntax_error(&self, error: &SyntaxError, is_redacted: bool) -> Error {
        self.build_malformed_error(error.offset, error.describe(self.bytes, "input", is_redacted))
    }

    pub fn build_row_too_long_error(&self, start: usize, limits: Limits) -> Error {
        InputError::RowTooLong { line: self.get_position(start).0, max_bytes: limits.max_row_bytes }.into()
    }
}
