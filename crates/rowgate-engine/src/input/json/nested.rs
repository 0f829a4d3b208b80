//! Scans nested objects and arrays, each of which becomes one cell.

use jiter::{Jiter, JiterErrorType, JsonErrorType};
use rowgate_core::cell::CellKind;

use super::syntax::SyntaxError;
use super::token::{self, Token, TokenKind};

/// The row's own object counts as the first level.
pub const MAX_DEPTH: usize = 128;
const TOO_DEEP_MESSAGE: &str = "expected at most 128 levels of nesting, got more";
const NUMBER_TOO_LONG_MESSAGE: &str =
    "a number inside an object or array has too many digits; send it as a string";

/// Scans the object or array that opens at `start`.
#[inline(never)]
pub fn scan_container(bytes: &[u8], start: usize) -> Result<Token, SyntaxError> {
    let mut jiter = Jiter::new(&bytes[start..]).with_allow_inf_nan();
    let Err(error) = jiter.next_skip() else {
        let text = jiter.slice_to_current(0);
        let open_bracket_count = memchr::memchr2_iter(b'{', b'[', text).count();
        if open_bracket_count < MAX_DEPTH && memchr::memmem::find(text, br"\u").is_none() {
            return Ok(Token::from_range(
                start,
                start + text.len(),
                TokenKind::Verbatim(CellKind::JsonContainer),
            ));
        }
        return match_brackets(bytes, start);
    };
    let offset = start + error.index;
    let JiterErrorType::JsonError(cause) = error.error_type else {
        return Err(SyntaxError::new(offset, "a value"));
    };
    Err(match cause {
        // These errors reject a cell or a row, not the input. `match_brackets` still fails on a malformed
        // string.
        JsonErrorType::RecursionLimitExceeded => return match_brackets(bytes, start),
        JsonErrorType::InvalidEscape
        | JsonErrorType::InvalidUnicodeCodePoint
        | JsonErrorType::LoneLeadingSurrogateInHexEscape
        | JsonErrorType::UnexpectedEndOfHexEscape
        | JsonErrorType::ControlCharacterWhileParsingString
        | JsonErrorType::EofWhileParsingString => return rescan_with_blank_strings(bytes, start),
        JsonErrorType::NumberOutOfRange => {
            return Ok(Token {
                kind: TokenKind::OverLimit(NUMBER_TOO_LONG_MESSAGE),
                ..match_brackets(bytes, start)?
            });
        }
        JsonErrorType::EofWhileParsingList => SyntaxError::new(bytes.len(), "`]`"),
        JsonErrorType::EofWhileParsingObject => SyntaxError::new(bytes.len(), "`}`"),
        JsonErrorType::EofWhileParsingValue => SyntaxError::new(bytes.len(), "a value"),
        JsonErrorType::ExpectedColon => SyntaxError::new(offset, "`:`"),
        JsonErrorType::ExpectedListCommaOrEnd => SyntaxError::new(offset, "`,` or `]`"),
        JsonErrorType::ExpectedObjectCommaOrEnd => SyntaxError::new(offset, "`,` or `}`"),
        JsonErrorType::KeyMustBeAString => SyntaxError::new(offset, "a key in double quotes"),
        JsonErrorType::TrailingComma => SyntaxError::new(offset, "more after the comma"),
        JsonErrorType::InvalidNumber => SyntaxError::new(offset, "a JSON number"),
        _ => SyntaxError::new(offset, "a value"),
    })
}

/// jiter stops at invalid text, so this validates the syntax of a copy whose strings are filled with spaces.
fn rescan_with_blank_strings(bytes: &[u8], start: usize) -> Result<Token, SyntaxError> {
    let token = match_brackets(bytes, start)?;
    let (mut blanked, mut offset) = (bytes[start..token.next].to_vec(), 0);
    while let Some(quote) = memchr::memchr(b'"', &blanked[offset..]) {
        let string = token::scan_string(&blanked, offset + quote)?;
        blanked[string.start..string.end].fill(b' ');
        offset = string.next;
    }
    match scan_container(&blanked, 0).map_err(|mut error| {
        error.offset += start;
        error
    })? {
        Token { kind: token_kind @ TokenKind::OverLimit(_), .. } => Ok(Token { kind: token_kind, ..token }),
        _ => Ok(token),
    }
}

/// Finds the end of the container at `start` from strings and brackets alone, as the splitter does. Also
/// detects excessive depth and invalid text.
fn match_brackets(bytes: &[u8], start: usize) -> Result<Token, SyntaxError> {
    let (mut offset, mut depth, mut max_depth) = (start, 0, 0);
    let mut kind = CellKind::JsonContainer;
    let mut unescaped = String::new();
    loop {
        match bytes.get(offset) {
            Some(b'"') => {
                let string = token::scan_string(bytes, offset)?;
                if string.kind == TokenKind::Escaped {
                    let raw = String::from_utf8_lossy(&bytes[string.start..string.end]);
                    if token::unescape_string(&raw, &mut unescaped) == CellKind::InvalidText {
                        kind = CellKind::InvalidText;
                    }
                }
                offset = string.end;
            }
            Some(b'{' | b'[') => {
                depth += 1;
                max_depth = max_depth.max(depth);
            }
            Some(b'}' | b']') if depth == 1 => {
                let token_kind = if max_depth < MAX_DEPTH {
                    TokenKind::Verbatim(kind)
                } else {
                    TokenKind::OverLimit(TOO_DEEP_MESSAGE)
                };
                return Ok(Token::from_range(start, offset + 1, token_kind));
            }
            Some(b'}' | b']') => depth -= 1,
            Some(b'\\') | None => return Err(SyntaxError::new(offset, "a closing bracket")),
            Some(_) => {}
        }
        offset += 1;
    }
}
