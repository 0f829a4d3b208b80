//! The canonical form of a JSON text: no whitespace, sorted keys, one form of each escape, no trailing
//! zeros.
//!
//! It is written directly from the text, because a tree of values would take 40 times as much memory.

use rust_decimal::Decimal;

use super::json_text::{Scanner, check_syntax, decode_string};

/// A text that is nested deeper is its own canonical form.
const MAX_DEPTH: usize = 127;

/// Appends the canonical form of `text`, or `text` itself if it is not a JSON value of valid Unicode.
pub fn write_canonical(text: &str, out: &mut Vec<u8>) {
    let start = out.len();
    let is_written = u32::try_from(text.len()).is_ok()
        && check_syntax(text).is_ok()
        && Scanner { text, position: 0 }.write_value(0, out).is_some();
    if !is_written {
        out.truncate(start);
        out.extend_from_slice(text.as_bytes());
    }
}

impl Scanner<'_> {
    fn write_value(&mut self, depth: usize, out: &mut Vec<u8>) -> Option<()> {
        match self.peek_token()? {
            b'[' | b'{' if depth == MAX_DEPTH => return None,
            b'[' => self.write_array(depth + 1, out)?,
            b'{' => self.write_object(depth + 1, out)?,
            b'"' => write_string(self.read_scalar()?, out)?,
            b't' | b'f' | b'n' => out.extend_from_slice(self.read_scalar()?.as_bytes()),
            _ => write_number(self.read_scalar()?, out)?,
        }
        Some(())
    }

    fn write_array(&mut self, depth: usize, out: &mut Vec<u8>) -> Option<()> {
        self.position += 1;
        out.push(b'[');
        let start = out.len();
        while self.peek_token()? != b']' {
            if out.len() > start {
                out.push(b',');
            }
            self.write_value(depth, out)?;
        }
        self.position += 1;
        out.push(b']');
        Some(())
    }

    fn write_object(&mut self, depth: usize, out: &mut Vec<u8>) -> Option<()> {
        self.position += 1;
        let mut key_offsets = Vec::new();
        while self.peek_token()? != b'}' {
            key_offsets.push(self.position as u32);
            self.read_scalar()?;
            self.skip_value()?;
        }
        self.position += 1;

        let text = self.text;
        let decode_key = |offset: u32| decode_string(Self { text, position: offset as usize }.read_scalar()?);
        // Of repeated keys, the last one sorts first and is kept.
        key_offsets.sort_unstable_by(|&left, &right| {
            decode_key(left).cmp(&decode_key(right)).then(right.cmp(&left))
        });
        key_offsets.dedup_by(|left, right| decode_key(*left) == decode_key(*right));
        out.push(b'{');
        for (index, offset) in key_offsets.into_iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            let mut member = Self { text, position: offset as usize };
            write_string(member.read_scalar()?, out)?;
            out.push(b':');
            member.write_value(depth, out)?;
        }
        out.push(b'}');
        Some(())
    }
}

/// Copies a string token. Only `\/` and `\u` escapes have another canonical form.
fn write_string(mut token: &str, out: &mut Vec<u8>) -> Option<()> {
    while let Some(index) = token.find('\\') {
        out.extend_from_slice(&token.as_bytes()[..index]);
        let mut length = 2;
        match token.as_bytes().get(index + 1)? {
            b'/' => out.push(b'/'),
            b'u' => {
                let parse_unit =
                    |start| u16::from_str_radix(token.get(start..start + 6)?.strip_prefix("\\u")?, 16).ok();
                let c =
                    char::decode_utf16([index, index + 6].into_iter().map_while(parse_unit)).next()?.ok()?;
                length = 6 * c.len_utf16();
                let start = out.len();
                serde_json::to_writer(&mut *out, &c).ok()?;
                // Removes the quotes around the character.
                out.pop();
                out.remove(start);
            }
            &escaped => out.extend([b'\\', escaped]),
        }
        token = token.get(index + length..)?;
    }
    out.extend_from_slice(token.as_bytes());
    Some(())
}

fn write_number(token: &str, out: &mut Vec<u8>) -> Option<()> {
    if token.bytes().all(|byte| byte.is_ascii_digit()) {
        out.extend_from_slice(token.as_bytes());
        return Some(());
    }
    let number: serde_json::Number = token.parse().ok()?;
    let normalized = Decimal::from_str_exact(number.as_str()).map(|exact| exact.normalize().to_string());
    out.extend_from_slice(normalized.as_deref().unwrap_or(number.as_str()).as_bytes());
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_have_one_form() {
        let (deepest, too_deep) = ("[ ".repeat(127) + &"]".repeat(127), "[ ".repeat(128) + &"]".repeat(128));
        for (text, expected) in [
            (
                r#" { "b" : [1.50, -0, true, {}], "a": {"y": null, "x": []} } "#,
                r#"{"a":{"x":[],"y":null},"b":[1.5,0,true,{}]}"#,
            ),
            (r#"{"a": 1, "b": "}", "\u0061": 2.0}"#, r#"{"a":2,"b":"}"}"#),
            (r#"{"a!": 1, "a": 2, "\n": 3, "": 4}"#, r#"{"":4,"\n":3,"a":2,"a!":1}"#),
            (r#""\u00e9\/\ud83d\ude00\u000A\u001F\u0022\\u0041\"""#, r#""é/😀\n\u001f\"\\u0041\"""#),
            ("[100, 0.1234567890123456789012345678901230]", "[100,0.1234567890123456789012345678901230]"),
            (r#"[ "\ud83d" ]"#, r#"[ "\ud83d" ]"#),
            ("[1, 2", "[1, 2"),
            (&deepest, &deepest.replace(' ', "")),
            (&too_deep, &too_deep),
        ] {
            let mut out = b"prefix".to_vec();
            write_canonical(text, &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), format!("prefix{expected}"));
        }
    }
}
