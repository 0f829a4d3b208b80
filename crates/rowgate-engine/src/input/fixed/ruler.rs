//! Measuring transcoded text in the unit of a layout.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rowgate_core::schema::WidthUnit;

#[derive(Clone, Copy)]
pub enum Ruler {
    Chars,
    Utf8Bytes,
    Utf16Units,
    Utf16Bytes,
    /// The bytes of a legacy encoding in which a character may have several, such as Shift_JIS.
    LegacyBytes(&'static Encoding),
}

impl Ruler {
    /// `encoding` is that from which the input was transcoded.
    pub fn new(unit: WidthUnit, encoding: &'static Encoding) -> Self {
        match unit {
            WidthUnit::Chars => Self::Chars,
            WidthUnit::Utf16 => Self::Utf16Units,
            WidthUnit::Bytes if encoding == UTF_8 => Self::Utf8Bytes,
            WidthUnit::Bytes if encoding == UTF_16LE || encoding == UTF_16BE => Self::Utf16Bytes,
            WidthUnit::Bytes if encoding.is_single_byte() => Self::Chars,
            WidthUnit::Bytes => Self::LegacyBytes(encoding),
        }
    }

    /// Whether a position in ASCII text is its byte offset.
    pub fn has_unit_ascii_width(self) -> bool {
        !matches!(self, Self::Utf16Bytes)
    }

    #[inline]
    pub fn measure_char(self, character: char) -> usize {
        match self {
            Self::Chars => 1,
            Self::Utf8Bytes => character.len_utf8(),
            Self::Utf16Units => character.len_utf16(),
            Self::Utf16Bytes => 2 * character.len_utf16(),
            Self::LegacyBytes(_) if character.is_ascii() => 1,
            Self::LegacyBytes(encoding) => {
                let (mut input, mut output) = ([0; 4], [0; 16]);
                let text = character.encode_utf8(&mut input);
                let (_, _, byte_count) =
                    encoding.new_encoder().encode_from_utf8_without_replacement(text, &mut output, true);
                // The characters that can be decoded but not encoded have two bytes, as in Big5-HKSCS.
                if byte_count == 0 { 2 } else { byte_count }
            }
        }
    }
}
