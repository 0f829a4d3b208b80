//! A resumable tokenizer, which validates JSON of any size one token at a time.

use crate::input::json::syntax::SyntaxError;
use crate::input::json::token::{self, Token, skip_whitespace};
use crate::input::json::value::scan_value;
use crate::input::lines::skip_byte_order_marks;

const MAX_DEPTH: usize = 128;
/// An error this close to the end of a window may be caused by a token that continues in the next window.
const TRUNCATION_MARGIN_BYTES: usize = 16;
pub const EXPECTED_AFTER_ITEM: &str = "`,` or `]`";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Expected {
    #[default]
    FirstDocument,
    Document,
    /// An item, or the end of an empty array.
    FirstItem,
    /// A key, or the end of an empty object.
    FirstKey,
    Key,
    Value,
    /// A comma, or the end of the container.
    Separator,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// A key and its colon were consumed.
    Key(Token),
    /// A value starts with this byte. It is not consumed.
    Value(u8),
    /// A closing bracket was consumed.
    Close,
    EndOfInput,
}

/// A position in a window of the input.
pub struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub is_last: bool,
    pub offset: usize,
}

impl Cursor<'_> {
    /// Whether `error` holds for any continuation of the window.
    pub fn is_definite(&self, error: &SyntaxError) -> bool {
        self.is_last || error.offset + TRUNCATION_MARGIN_BYTES < self.bytes.len()
    }

    /// Returns the end of the value at the cursor.
    pub fn find_value_end(&self) -> Result<usize, SyntaxError> {
        match scan_value(self.bytes, self.offset)?.next {
            // A number may continue in the next window.
            end if end == self.bytes.len() && !self.is_last => Err(SyntaxError::new(end, "more input")),
            end => Ok(end),
        }
    }
}

/// After an error, the scanner and the cursor are at the start of the failed token, so the call can be
/// repeated with a larger window.
#[derive(Debug, Default)]
pub struct FramingScanner {
    /// The closing bracket of each open container.
    closing_brackets: Vec<u8>,
    expected: Expected,
}

impl FramingScanner {
    /// The number of open containers.
    pub fn depth(&self) -> usize {
        self.closing_brackets.len()
    }

    pub fn scan_event(&mut self, cursor: &mut Cursor<'_>) -> Result<Event, SyntaxError> {
        loop {
            cursor.offset = skip_whitespace(cursor.bytes, cursor.offset);
            let (offset, closing_bracket) = (cursor.offset, self.closing_brackets.last().copied());
            let is_in_array = closing_bracket == Some(b']');
            let byte = cursor.bytes.get(offset).copied();
            let expected = match (self.expected, byte) {
                (Expected::Document, None) if cursor.is_last => return Ok(Event::EndOfInput),
                (Expected::FirstDocument | Expected::Document, Some(byte @ (b'{' | b'['))) => {
                    return Ok(Event::Value(byte));
                }
                (Expected::FirstDocument, _) => "an array of objects, or an object",
                (Expected::Document, _) => {
                    cursor.offset = skip_byte_order_marks(cursor.bytes, offset);
                    if cursor.offset > offset {
                        continue;
                    }
                    "another array or object, or nothing"
                }
                (Expected::FirstItem | Expected::FirstKey | Expected::Separator, _)
                    if byte == closing_bracket =>
                {
                    cursor.offset += 1;
                    self.close_container();
                    return Ok(Event::Close);
                }
                (Expected::FirstItem | Expected::Value, Some(byte)) => return Ok(Event::Value(byte)),
                (Expected::FirstItem | Expected::Value, None) => "a value",
                (Expected::FirstKey | Expected::Key, _) => {
                    let key = token::scan_key(cursor.bytes, offset)?;
                    (cursor.offset, self.expected) = (key.next, Expected::Value);
                    return Ok(Event::Key(key));
                }
                (Expected::Separator, Some(b',')) => {
                    cursor.offset += 1;
                    self.expected = if is_in_array { Expected::Value } else { Expected::Key };
                    continue;
                }
                (Expected::Separator, _) if is_in_array => EXPECTED_AFTER_ITEM,
                (Expected::Separator, _) => "`,` or `}`",
            };
            return Err(SyntaxError::new(offset, expected));
        }
    }

    /// After [`Event::Value`], consumes the opening bracket of a container, or a whole scalar.
    pub fn enter_value(&mut self, cursor: &mut Cursor<'_>) -> Result<(), SyntaxError> {
        let (closing_bracket, expected) = match cursor.bytes[cursor.offset] {
            b'{' => (b'}', Expected::FirstKey),
            b'[' => (b']', Expected::FirstItem),
            _ => return self.skip_value(cursor),
        };
        if self.depth() == MAX_DEPTH {
            return Err(SyntaxError::new(cursor.offset, format!("at most {MAX_DEPTH} levels of nesting")));
        }
        self.closing_brackets.push(closing_bracket);
        (cursor.offset, self.expected) = (cursor.offset + 1, expected);
        Ok(())
    }

    /// After [`Event::Value`], consumes the whole value, which must lie within the window.
    pub fn skip_value(&mut self, cursor: &mut Cursor<'_>) -> Result<(), SyntaxError> {
        cursor.offset = cursor.find_value_end()?;
        self.finish_value();
        Ok(())
    }

    /// Records that the caller has consumed array items, up to and including a comma.
    pub fn expect_item(&mut self) {
        self.expected = Expected::Value;
    }

    /// Records that the closing bracket of the innermost container has been consumed.
    pub fn close_container(&mut self) {
        self.closing_brackets.pop();
        self.finish_value();
    }

    fn finish_value(&mut self) {
        self.expected = if self.depth() == 0 { Expected::Document } else { Expected::Separator };
    }
}

/// Replaces `name` with the unescaped text of `key`.
pub fn decode_key(bytes: &[u8], key: Token, name: &mut String) {
    token::unescape_string(&String::from_utf8_lossy(&bytes[key.start..key.end]), name);
}
