//! The reference parser for numbers: signs, separators, exponents, percentages and affixes.

use super::digits::DecimalDigits;
use super::encoding::{NumberEncoding, SignedText};
use crate::finding::quote_value;
use crate::types::options::OptionReader;

/// Exponents saturate at this value. It exceeds every limit, and no cell has enough digits to compensate
/// for it.
const MAX_EXPONENT: i64 = 1_000_000_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Separators {
    pub decimal: char,
    pub group: Option<char>,
}

/// A parsed number, with the properties of its notation that validation needs.
pub struct ParsedNumber<'a> {
    pub value: DecimalDigits<'a>,
    pub has_exponent: bool,
    /// Whether the exponent moves the decimal separator past the last written digit, as in `1.5E+3`.
    pub has_implied_zeros: bool,
}

impl Separators {
    /// The separators of JSON numbers and of schema literals.
    pub const CANONICAL: Self = Self { decimal: '.', group: None };

    fn new(decimal: Option<char>, group: Option<char>) -> Self {
        let decimal = decimal.unwrap_or(if group == Some('.') { ',' } else { '.' });
        Self { decimal, group: group.filter(|&group| group != decimal) }
    }

    pub fn parse_number(self, text: &str) -> Option<ParsedNumber<'_>> {
        let (sign, digits) = split_sign(text);
        self.parse_unsigned(digits, sign == Some('-'), 0)
    }

    /// Parses `text`, which has no sign, and multiplies it by `10^shift`.
    fn parse_unsigned(self, text: &str, is_negative: bool, shift: i64) -> Option<ParsedNumber<'_>> {
        let (mut integer, mut rest) = split_digits(text);
        let ends_integer = |character| character == self.decimal || matches!(character, 'e' | 'E');
        let is_grouped = self.group.is_some() && rest.chars().next().is_some_and(|next| !ends_integer(next));
        if is_grouped {
            (integer, rest) = text.split_at(text.find(ends_integer).unwrap_or(text.len()));
        }
        let (fraction, rest) =
            rest.strip_prefix(|character| character == self.decimal).map_or(("", rest), split_digits);
        let exponent = match rest.as_bytes() {
            _ if integer.is_empty() && fraction.is_empty() => return None,
            [] => None,
            [b'e' | b'E', ..] => Some(parse_exponent(&rest[1..])?),
            _ => return None,
        };
        let shift = shift + exponent.unwrap_or(0);
        let value = if is_grouped {
            DecimalDigits::new(is_negative, &self.remove_group_separators(integer)?, fraction, shift)
                .into_owned()
        } else {
            DecimalDigits::new(is_negative, integer, fraction, shift)
        };
        Some(ParsedNumber {
            value,
            has_exponent: exponent.is_some(),
            has_implied_zeros: shift > fraction.len() as i64,
        })
    }

    /// Returns the digits of `1,234,567` or of the Indian grouping `12,34,567`, and `None` for any other
    /// grouping.
    fn remove_group_separators(self, integer: &str) -> Option<String> {
        let separator = self.group?;
        // Locales that group with a space write a no-break space.
        let is_separator = |character| {
            character == separator || (separator == ' ' && matches!(character, '\u{a0}' | '\u{202f}'))
        };
        let (first, rest) = integer.split_once(is_separator)?;
        let mut groups = rest.split(is_separator);
        let last = groups.next_back()?;
        let is_grouped_by =
            |size| (1..=size).contains(&first.len()) && groups.clone().all(|group| group.len() == size);
        let is_grouped = last.len() == 3 && !first.starts_with('0') && (is_grouped_by(3) || is_grouped_by(2));
        is_grouped
            .then(|| integer.chars().filter(|&character| !is_separator(character)).collect::<String>())
            .filter(|digits| is_digits(digits))
    }
}

/// The notation of numbers in the text cells of a column.
#[derive(Clone, Debug)]
pub struct Notation {
    pub separators: Separators,
    pub encoding: Option<NumberEncoding>,
    has_explicit_separators: bool,
    allows_percent: bool,
    /// Longest first, so that `US$` is tried before `$`.
    affixes: Vec<String>,
}

impl Notation {
    pub fn new(options: &mut OptionReader<'_>) -> Self {
        let [decimal, group] = ["decimal_mark", "group_mark"].map(|key| {
            options.read_option(key, "one character that is not a letter, a digit or a sign", |value| {
                value.as_str()?.parse().ok().filter(is_valid_separator)
            })
        });
        if decimal.is_some() && decimal == group {
            options.add_error("group_mark", "must differ from `decimal_mark`");
        }
        if decimal.is_some_and(char::is_whitespace) {
            options.add_error("decimal_mark", "a space can only be a `group_mark`");
        }
        let mut affixes = options.read_text_list("affixes").unwrap_or_default();
        for affix in &mut affixes {
            if affix.chars().all(|character| {
                character.is_ascii_digit() || character.is_whitespace() || "+-.,()".contains(character)
            }) {
                options.add_error(
                    "affixes",
                    format!("expected a unit or a currency, got {}", quote_value(affix)),
                );
            }
            *affix = affix.trim().to_owned();
        }
        affixes.sort_by_key(|affix| std::cmp::Reverse(affix.len()));
        let has_explicit_separators = decimal.is_some() || group.is_some();
        Self {
            separators: Separators::new(decimal, group),
            encoding: NumberEncoding::from_options(options),
            has_explicit_separators,
            allows_percent: options.read_flag("percent"),
            affixes,
        }
    }

    pub fn inherit_separators(&mut self, decimal: Option<char>, group: Option<char>) {
        if !self.has_explicit_separators && (decimal.is_some() || group.is_some()) {
            let decimal =
                decimal.filter(|separator| is_valid_separator(separator) && !separator.is_whitespace());
            self.separators = Separators::new(decimal, group.filter(is_valid_separator));
        }
    }

    pub fn parse_number<'a>(&self, text: &'a str) -> Option<ParsedNumber<'a>> {
        match self.encoding {
            Some(encoding) => self.parse_encoded(encoding, text),
            None => self.separators.parse_number(text).or_else(|| self.parse_with_affixes(text)),
        }
    }

    /// Parses `001250`, `12.50-` or `00125}`. An exponent is invalid, since `E` is also an overpunched digit.
    fn parse_encoded(&self, encoding: NumberEncoding, text: &str) -> Option<ParsedNumber<'static>> {
        let SignedText { is_negative, unsigned, last_digit } = encoding.split_sign(text.as_bytes())?;
        let mut unsigned = str::from_utf8(unsigned).ok()?.to_owned();
        unsigned.extend(last_digit.map(|digit| char::from(b'0' + digit)));
        if unsigned.contains(['+', '-'])
            || (encoding.implied_scale > 0 && unsigned.contains(self.separators.decimal))
        {
            return None;
        }
        let mut value =
            self.parse_with_affixes(&unsigned).filter(|parsed| !parsed.has_exponent)?.value.into_owned();
        value.rescale(-i64::from(encoding.implied_scale), is_negative);
        Some(ParsedNumber { value, has_exponent: false, has_implied_zeros: false })
    }

    /// Parses `19%`, `7.50 GBP`, `-$5` or `$-5`.
    fn parse_with_affixes<'a>(&self, text: &'a str) -> Option<ParsedNumber<'a>> {
        let (mut sign, mut rest) = split_sign(text);
        // A digit of an affix must not be adjacent to the number: with the affix `m2`, "m25" is not 5.
        let is_digit = |character: char| character.is_ascii_digit();
        let (first, last) = (rest.bytes().next(), rest.bytes().next_back());
        let mut prefixes =
            self.affixes.iter().filter(|affix| affix.bytes().next() == first && !affix.ends_with(is_digit));
        if let Some(after) = prefixes.find_map(|affix| rest.strip_prefix(affix.as_str())) {
            rest = after.trim_start();
            if sign.is_none() {
                (sign, rest) = split_sign(rest);
            }
        }
        let mut suffixes = self
            .affixes
            .iter()
            .filter(|affix| affix.bytes().next_back() == last && !affix.starts_with(is_digit));
        let (digits, shift) = match rest.strip_suffix('%').filter(|_| self.allows_percent) {
            Some(before) => (before.trim_end(), -2),
            None => {
                (suffixes.find_map(|affix| rest.strip_suffix(affix.as_str())).map_or(rest, str::trim_end), 0)
            }
        };
        self.separators.parse_unsigned(digits, sign == Some('-'), shift)
    }

    /// Suggests the option with which the unparsable `text` would be a number.
    pub fn suggest_option(&self, text: &str) -> Option<&'static str> {
        if let Some(encoding) = self.encoding {
            return Some(encoding.describe_notation(text.contains(self.separators.decimal)));
        }
        if text.strip_suffix(['+', '-']).is_some_and(|before| self.separators.parse_number(before).is_some())
        {
            return Some("to read a sign after the digits, set `sign: trailing`");
        }
        if text.strip_suffix(['{', '}']).is_some_and(is_digits) {
            return Some("to read an overpunched sign, set `sign: overpunch`");
        }
        let parses_with = |decimal, group| Separators { decimal, group }.parse_number(text).is_some();
        if text
            .strip_suffix('%')
            .is_some_and(|before| self.separators.parse_number(before.trim_end()).is_some())
        {
            return Some("to read percentages, set `percent: true`");
        }
        match (parses_with(',', None), parses_with('.', Some(','))) {
            (true, true) => Some("set `decimal_mark` or `group_mark` to say what the comma means"),
            (true, false) => Some("if the comma marks decimals, set `decimal_mark` to \",\""),
            _ if parses_with('.', None) => Some("`decimal_mark` is not \".\" here"),
            (false, true) => Some("if commas group digits, set `group_mark` to \",\""),
            _ if parses_with(',', Some('.')) => {
                Some("to read this, set `decimal_mark` to \",\" and `group_mark` to \".\"")
            }
            _ if [' ', '\'']
                .into_iter()
                .any(|group| parses_with('.', Some(group)) || parses_with(',', Some(group))) =>
            {
                Some("to read grouped digits, set `group_mark`")
            }
            _ => None,
        }
    }
}

fn is_valid_separator(separator: &char) -> bool {
    !separator.is_alphanumeric() && !matches!(separator, '+' | '-' | '%')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn split_sign(text: &str) -> (Option<char>, &str) {
    match text.as_bytes().first() {
        Some(&sign @ (b'+' | b'-')) => (Some(sign.into()), &text[1..]),
        _ => (None, text),
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn parse_exponent(text: &str) -> Option<i64> {
    let (sign, digits) = split_sign(text);
    (!digits.is_empty() && is_digits(digits)).then(|| {
        let size =
            digits.bytes().fold(0, |size, digit| (size * 10 + i64::from(digit - b'0')).min(MAX_EXPONENT));
        if sign == Some('-') { -size } else { size }
    })
}

/// Parses NaN or an infinity. A literal that overflows, such as `1.5e999`, is not an infinity.
pub fn parse_non_finite_literal(text: &str) -> Option<f64> {
    text.parse().ok().filter(|_| !text.contains(|character: char| character.is_ascii_digit()))
}
