//! The notation of numbers in mainframe and ERP exports: `implied_scale` and `sign`.

use crate::types::options::OptionReader;

const MAX_IMPLIED_SCALE: i64 = 38;
/// The overpunch characters for the digits 0 to 9.
const POSITIVE_OVERPUNCH: &[u8; 10] = b"{ABCDEFGHI";
const NEGATIVE_OVERPUNCH: &[u8; 10] = b"}JKLMNOPQR";
/// The negative digits that COBOL compilers write on ASCII systems.
const ASCII_NEGATIVE_OVERPUNCH: &[u8; 10] = b"pqrstuvwxy";

/// By byte: the digit that it stands for as the last character of an overpunched number, and whether it is negative.
const OVERPUNCH_DIGITS: [Option<(u8, bool)>; 256] = {
    let (mut table, mut digit) = ([None; 256], 0);
    while digit < 10 {
        table[b'0' as usize + digit] = Some((digit as u8, false));
        table[POSITIVE_OVERPUNCH[digit] as usize] = Some((digit as u8, false));
        table[NEGATIVE_OVERPUNCH[digit] as usize] = Some((digit as u8, true));
        table[ASCII_NEGATIVE_OVERPUNCH[digit] as usize] = Some((digit as u8, true));
        digit += 1;
    }
    table
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SignPosition {
    Leading,
    Trailing,
    Overpunch,
}

#[derive(Clone, Copy, Debug)]
pub struct NumberEncoding {
    /// The number of digits after the decimal separator, which the text omits.
    pub implied_scale: u8,
    sign: SignPosition,
}

/// The text of a number, split at its sign.
pub struct SignedText<'a> {
    pub is_negative: bool,
    /// The text without the character that holds the sign.
    pub unsigned: &'a [u8],
    /// The digit that follows `unsigned`, if the sign was overpunched on it.
    pub last_digit: Option<u8>,
}

impl NumberEncoding {
    /// Returns `None` if the column has the ordinary notation.
    pub fn from_options(options: &mut OptionReader<'_>) -> Option<Self> {
        let implied_scale = options.read_integer("implied_scale", 0..=MAX_IMPLIED_SCALE).unwrap_or(0) as u8;
        let sign =
            options.read_option("sign", "leading, trailing or overpunch", |value| match value.as_str()? {
                "leading" => Some(SignPosition::Leading),
                "trailing" => Some(SignPosition::Trailing),
                "overpunch" => Some(SignPosition::Overpunch),
                _ => None,
            });
        (implied_scale > 0 || sign.is_some())
            .then(|| Self { implied_scale, sign: sign.unwrap_or(SignPosition::Leading) })
    }

    /// Removes only ASCII bytes. Padding between a separate sign and the digits is removed too.
    #[inline]
    pub fn split_sign(self, text: &[u8]) -> Option<SignedText<'_>> {
        let (is_negative, unsigned, last_digit) = match (self.sign, text) {
            (SignPosition::Leading, [sign @ (b'+' | b'-'), rest @ ..]) => {
                (*sign == b'-', rest.trim_ascii_start(), None)
            }
            (SignPosition::Trailing, [rest @ .., sign @ (b'+' | b'-')]) => {
                (*sign == b'-', rest.trim_ascii_end(), None)
            }
            (SignPosition::Overpunch, [rest @ .., last]) => {
                let (digit, is_negative) = OVERPUNCH_DIGITS[usize::from(*last)]?;
                (is_negative, rest, Some(digit))
            }
            _ => (false, text, None),
        };
        Some(SignedText { is_negative, unsigned, last_digit })
    }

    /// Writes the number with the `unsigned` digits in this notation.
    pub fn attach_sign(self, is_negative: bool, mut unsigned: String) -> String {
        match self.sign {
            _ if !is_negative => {}
            SignPosition::Leading => unsigned.insert(0, '-'),
            SignPosition::Trailing => unsigned.push('-'),
            SignPosition::Overpunch => {
                let digit = unsigned.pop().and_then(|digit| digit.to_digit(10)).unwrap_or(0);
                unsigned.push(NEGATIVE_OVERPUNCH[digit as usize].into());
            }
        }
        unsigned
    }

    /// Describes the notation, for the message about a text that lacks it.
    pub fn describe_notation(self, has_decimal_separator: bool) -> &'static str {
        match self.sign {
            _ if has_decimal_separator && self.implied_scale > 0 => {
                "`implied_scale` is set, so write the digits without a decimal separator"
            }
            SignPosition::Leading => "write digits, with any sign before them",
            SignPosition::Trailing => "`sign` is `trailing`, so write digits, with any sign after them",
            SignPosition::Overpunch => {
                "`sign` is `overpunch`, so write digits, with any sign overpunched on the last one"
            }
        }
    }
}
