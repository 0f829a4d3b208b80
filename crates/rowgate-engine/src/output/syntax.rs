//! CSV and JSON quoting and escaping, and the parts of a canonical number.

use std::borrow::Cow;

use foldhash::HashSet;
use rowgate_core::simd::swar;

use crate::input::Dialect;

/// The fixed copy size of [`push_short`].
pub const SHORT_BYTES: usize = 32;

/// Appends `text` as a CSV cell, quoted if necessary.
pub fn write_csv_cell(dialect: &Dialect, text: &[u8], out: &mut Vec<u8>) {
    let is_special =
        |byte: &u8| matches!(*byte, b'\n' | b'\r') || *byte == dialect.quote || Some(*byte) == dialect.escape;
    let is_comment = dialect.comment.as_ref().is_some_and(|prefix| text.starts_with(prefix.as_bytes()));
    let needs_quotes =
        text.iter().any(|byte| is_special(byte) || dialect.delimiter.as_bytes().contains(byte));
    if needs_quotes || is_comment || text.starts_with(b" ") {
        write_quoted_cell(dialect, text, out);
    } else {
        out.extend_from_slice(text);
    }
}

pub fn write_quoted_cell(dialect: &Dialect, text: &[u8], out: &mut Vec<u8>) {
    out.push(dialect.quote);
    for &byte in text {
        if byte == dialect.quote || Some(byte) == dialect.escape {
            out.push(byte);
        }
        out.push(byte);
    }
    out.push(dialect.quote);
}

/// Appends `text` as a JSON string.
#[inline]
pub fn write_json_string(text: &str, out: &mut Vec<u8>) {
    write_json_bytes(text.as_bytes(), out);
}

/// Appends the UTF-8 `text` as a JSON string. Text without control characters is copied eight bytes at a
/// time, which is several times faster than serde_json.
pub fn write_json_bytes(text: &[u8], out: &mut Vec<u8>) {
    let (start, mut rest) = (out.len(), text);
    out.push(b'"');
    while !rest.is_empty() {
        let count = rest.len().min(8);
        let word = rest.first_chunk().map_or_else(|| swar::load_word(rest), |word| u64::from_le_bytes(*word));
        let unescaped_length =
            (swar::find_json_special_bytes(word) & swar::TOP_BITS).trailing_zeros() as usize / 8;
        let length = out.len() + unescaped_length.min(count);
        out.extend_from_slice(&word.to_le_bytes());
        out.truncate(length);
        rest = match rest.get(unescaped_length).filter(|_| unescaped_length < 8) {
            None => &rest[count..],
            Some(&byte @ (b'"' | b'\\')) => {
                out.extend_from_slice(&[b'\\', byte]);
                &rest[unescaped_length + 1..]
            }
            Some(_) => {
                out.truncate(start);
                return serde_json::to_writer(out, &String::from_utf8_lossy(text))
                    .expect("writing to a Vec cannot fail");
            }
        };
    }
    out.push(b'"');
}

/// Whether `byte` must be escaped in a JSON string.
#[inline(always)]
pub fn needs_json_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

/// Whether `length` is at most [`SHORT_BYTES`] and none of the first `length` bytes satisfies `is_special`.
#[inline(always)]
pub fn is_short_without(bytes: &[u8], length: usize, is_special: impl Fn(u8) -> bool) -> bool {
    bytes.first_chunk::<SHORT_BYTES>().is_some_and(|short| {
        let is_special = |(&byte, offset): (&u8, u8)| (offset < length as u8) & is_special(byte);
        length <= SHORT_BYTES
            && !short.iter().zip(0..SHORT_BYTES as u8).fold(false, |any, indexed| any | is_special(indexed))
    })
}

/// Appends the first `length` of `bytes`. Where possible it copies [`SHORT_BYTES`] and truncates, which
/// avoids a `memcpy` call.
#[inline(always)]
pub fn push_short(bytes: &[u8], length: usize, out: &mut Vec<u8>) {
    let Some(padded) = bytes.first_chunk::<SHORT_BYTES>().filter(|_| length <= SHORT_BYTES) else {
        return out.extend_from_slice(&bytes[..length]);
    };
    let end = out.len() + length;
    out.extend_from_slice(padded);
    out.truncate(end);
}

/// Appends `"name":`, preceded by a comma unless it is the object's first key.
pub fn write_json_key(name: &str, out: &mut Vec<u8>) {
    if out.last() != Some(&b'{') {
        out.push(b',');
    }
    write_json_string(name, out);
    out.push(b':');
}

/// Appends the valid `json` on one line. Line breaks in valid JSON occur only between tokens.
pub fn write_single_line_json(json: &[u8], out: &mut Vec<u8>) {
    out.extend(json.iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
}

/// Makes `names` unique by appending the 1-based position to each empty or duplicate name, as in `note_4`.
/// The names from `first_error_column` on are never changed.
pub fn deduplicate_names(names: &[String], first_error_column: usize) -> Vec<Cow<'_, str>> {
    let mut used_names: HashSet<&str> = names[first_error_column..].iter().map(String::as_str).collect();
    let mut unique_names: Vec<Cow<'_, str>> = names.iter().map(Cow::from).collect();
    let duplicates: Vec<_> = (0..first_error_column)
        .filter(|&index| names[index].is_empty() || !used_names.insert(&names[index]))
        .collect();
    for index in duplicates {
        while unique_names[index].is_empty() || used_names.contains(&*unique_names[index]) {
            unique_names[index] = format!("{}_{}", unique_names[index], index + 1).into();
        }
    }
    unique_names
}

/// Escapes an error cell for CSV. A column name or message could otherwise start a spreadsheet formula.
pub fn escape_formula(text: &str) -> String {
    let prefix = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{prefix}{}", text.replace(['\r', '\n'], " "))
}

/// Decodes `bytes` as UTF-8, writing each invalid byte as an escape such as `\xE9`.
pub fn escape_invalid_utf8(bytes: &[u8]) -> String {
    let escape_bytes =
        |invalid: &[u8]| invalid.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>();
    bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &escape_bytes(chunk.invalid())).collect()
}

/// Returns the integer and fractional digits of a canonical number, without the sign and without leading and
/// trailing zeros.
#[inline]
pub fn split_significant_digits(text: &str) -> (&str, &str) {
    let (integer, fraction) = text.split_once('.').unwrap_or((text, ""));
    (integer.trim_start_matches(['-', '0']), fraction.trim_end_matches('0'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_string_matches_serde_output() {
        let letters = ["a", "é", "\"", "\\", "\n", "\0", "!", "#", "]", "\x7f", "1234567"];
        for number in 0..letters.len().pow(4) {
            let text: String =
                (0..4).map(|index| letters[number / letters.len().pow(index) % letters.len()]).collect();
            let mut out = b"x".to_vec();
            super::write_json_string(&text, &mut out);
            assert_eq!(out[1..], serde_json::to_vec(&text).unwrap(), "{text:?}");
        }
    }
}
