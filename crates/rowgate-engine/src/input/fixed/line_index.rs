//! Converting the positions of a layout to byte offsets in one line.

use super::ruler::Ruler;

/// A character whose width and UTF-8 size are not both 1.
struct WideChar {
    start_position: usize,
    end_position: usize,
    end_offset: usize,
}

/// Lists only the wide characters, so its cost does not depend on the ASCII text between them.
#[derive(Default)]
pub struct LineIndex {
    wide_chars: Vec<WideChar>,
    /// Up to this position, an offset equals its position.
    first_wide_position: usize,
    line_bytes: usize,
    pub has_ideographic_space: bool,
}

impl LineIndex {
    /// Resets the index for a line of `line_bytes` that has no wide character.
    #[inline]
    pub fn reset(&mut self, line_bytes: usize) {
        self.wide_chars.clear();
        (self.first_wide_position, self.line_bytes, self.has_ideographic_space) =
            (usize::MAX, line_bytes, false);
    }

    /// Adds the wide characters of `line` that start before `max_position`.
    pub fn add_wide_chars(&mut self, line: &str, ruler: Ruler, max_position: usize) {
        let (mut offset, mut position) = (0, 0);
        loop {
            let skipped_bytes = if ruler.has_unit_ascii_width() {
                count_leading_ascii(&line.as_bytes()[offset..])
            } else {
                0
            };
            let start_position = position + skipped_bytes;
            let Some(character) = line[offset + skipped_bytes..].chars().next() else { return };
            if start_position >= max_position {
                // A field that takes the rest of the line may still be padded with one.
                self.has_ideographic_space |= line[offset..].contains('\u{3000}');
                return;
            }
            (offset, position) = (
                offset + skipped_bytes + character.len_utf8(),
                start_position + ruler.measure_char(character),
            );
            self.wide_chars.push(WideChar { start_position, end_position: position, end_offset: offset });
            self.first_wide_position = self.first_wide_position.min(start_position);
            self.has_ideographic_space |= character == '\u{3000}';
        }
    }

    /// Returns `None` if `position` is inside a character, and the line's size if it is past the end.
    #[inline(always)]
    pub fn get_offset(&self, position: usize) -> Option<usize> {
        if position <= self.first_wide_position {
            return Some(position.min(self.line_bytes));
        }
        let preceding = match self.wide_chars.last() {
            Some(last) if last.start_position < position => last,
            _ => &self.wide_chars[self.wide_chars.partition_point(|wide| wide.start_position < position) - 1],
        };
        Some(
            position
                .checked_sub(preceding.end_position)?
                .saturating_add(preceding.end_offset)
                .min(self.line_bytes),
        )
    }
}

#[inline]
fn count_leading_ascii(bytes: &[u8]) -> usize {
    let (words, remainder) = bytes.as_chunks::<16>();
    for (index, word) in words.iter().enumerate() {
        if let high_bits @ 1.. = u128::from_le_bytes(*word) & u128::from_le_bytes([0x80; 16]) {
            return 16 * index + high_bits.trailing_zeros() as usize / 8;
        }
    }
    16 * words.len() + remainder.iter().take_while(|byte| byte.is_ascii()).count()
}
