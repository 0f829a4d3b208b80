//! Distinguishes JSON, NDJSON and other text by their first bytes.

use super::lines::find_line_bounds;
use super::token::{self, skip_whitespace};
use super::value::scan_value;
use crate::input::Format;

const COMMENT_PREFIXES: [&str; 4] = ["#", "//", "/*", "```"];

/// Returns the format of the input that begins with `start`, or `None` if it is not JSON. `start` must have
/// no BOM.
pub fn detect_format(start: &[u8]) -> Option<Format> {
    let mut bytes = &start[skip_whitespace(start, 0)..];
    // Skip comments and Markdown fences, so that the JSON after them is detected and gets a JSON syntax
    // error.
    while COMMENT_PREFIXES.iter().any(|prefix| bytes.starts_with(prefix.as_bytes())) {
        bytes = &bytes[skip_whitespace(bytes, find_line_bounds(bytes, 0).1)..];
    }
    match bytes.first()? {
        b'[' => is_array(bytes).then_some(Format::Json),
        b'{' if starts_with_object(bytes) => {
            Some(if is_document(bytes) || starts_with_multiline_object(bytes) {
                Format::Json
            } else {
                Format::Ndjson
            })
        }
        // A malformed first line is one rejected row, like any other line.
        b'{' => {
            let second_line = &bytes[skip_whitespace(bytes, find_line_bounds(bytes, 0).1)..];
            starts_with_object(second_line).then_some(Format::Ndjson)
        }
        _ => None,
    }
}

fn starts_with_object(bytes: &[u8]) -> bool {
    bytes.first() == Some(&b'{') && matches!(bytes.get(skip_whitespace(bytes, 1)), None | Some(b'"' | b'}'))
}

/// Whether `bytes` start with a well-formed object that spans several lines, which NDJSON does not allow.
pub(super) fn starts_with_multiline_object(bytes: &[u8]) -> bool {
    let mut bytes = bytes.trim_ascii_start();
    // `jq` writes an empty object on one line.
    while let Some(rest) = bytes.strip_prefix(b"{}") {
        bytes = rest.trim_ascii_start();
    }
    let line_end = find_line_bounds(bytes, 0).0;
    // The usual first line is not parsed.
    let is_followed_by_row = bytes[..line_end].ends_with(b"}")
        && matches!(bytes.get(skip_whitespace(bytes, line_end)), None | Some(b'{'));
    bytes.first() == Some(&b'{')
        && !is_followed_by_row
        && scan_value(bytes, 0).is_ok_and(|object| object.next > line_end)
}

/// Whether `bytes` start with a JSON array, and not with a CSV header such as `[id],[name]` or
/// `[2024],[2025]`.
fn is_array(bytes: &[u8]) -> bool {
    let first = skip_whitespace(bytes, 1);
    if bytes.get(first) == Some(&b'{') {
        return true;
    }
    match scan_value(bytes, 0) {
        Ok(array) => matches!(bytes.get(skip_whitespace(bytes, array.next)), None | Some(b'[' | b'{')),
        Err(error) => error.offset >= bytes.len(),
    }
}

/// Whether the first object is the whole document, and not the first row of NDJSON.
fn is_document(bytes: &[u8]) -> bool {
    let mut offset = skip_whitespace(bytes, 1);
    let is_indented = find_line_bounds(bytes, 0).0 < offset;
    let (mut has_rows, mut key_count) = (false, 0);
    while let Ok(key) = token::scan_key(bytes, offset) {
        offset = skip_whitespace(bytes, key.next);
        has_rows |= &bytes[key.start..key.end] == b"rows" && bytes.get(offset) == Some(&b'[');
        key_count += 1;
        let Ok(value) = scan_value(bytes, offset) else { break };
        offset = skip_whitespace(bytes, value.next);
        let separator = bytes.get(offset);
        offset = skip_whitespace(bytes, offset + 1);
        match separator {
            Some(b',') => {}
            // The first of several rows, which may have a column named `rows`.
            Some(b'}') if key_count > 1 && offset < bytes.len() => return is_indented,
            _ => break,
        }
    }
    has_rows || is_indented
}
