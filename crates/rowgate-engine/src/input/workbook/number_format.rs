//! The number formats that affect how a cell is read.

use std::cmp::Ordering;

/// Excel's limit on the length of a format code.
const MAX_CODE_CHARS: usize = 255;

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// A quoted or escaped character.
    Literal(char),
    Symbol(char),
}

/// One of the `;`-separated parts of a format code.
#[derive(Default)]
struct Section {
    tokens: Vec<Token>,
    /// As in `[<=99999]`: the operator and its operand.
    condition: Option<(String, f64)>,
    /// Whether it has `[h]`, `[m]` or `[s]`.
    has_elapsed_time: bool,
}

/// A format that displays a number, and has zero padding or letters that are also date symbols, as `0.00 kg` has.
pub struct NumberFormat {
    sections: Vec<Section>,
    is_padded: bool,
}

impl NumberFormat {
    /// `None` if `code` has no effect on reading.
    pub fn parse(code: &str) -> Option<Self> {
        let sections = split_sections(code);
        let is_numeric = sections[0].is_numeric();
        let is_padded = is_numeric && sections.iter().any(Section::is_padded);
        (is_padded || (is_numeric && sections[0].has_date_symbols())).then_some(Self { sections, is_padded })
    }

    /// The displayed text of the decimal `number` under a zero-padding format. Digits are never rounded.
    pub fn pad_number(&self, number: &str) -> Option<String> {
        if !self.is_padded || number.contains('E') {
            return None;
        }
        let value = number.parse().ok()?;
        let section = self
            .sections
            .iter()
            .find(|section| section.matches(value))
            .filter(|section| section.is_padded())?;
        let magnitude = number.trim_start_matches('-');
        let (integer_part, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
        let (integer_tokens, fraction_tokens) = section.split_at_point();
        // The integer part is filled from the right, and its first placeholder takes all remaining digits.
        let mut digits = integer_part.trim_start_matches('0').chars().rev();
        let first_index = integer_tokens.iter().position(|token| token.is_placeholder())?;
        let last_index = integer_tokens.iter().rposition(|token| token.is_placeholder())?;
        let mut reversed = String::new();
        for (index, token) in integer_tokens[..=last_index].iter().enumerate().rev() {
            reversed.extend(token.render(&mut digits));
            if index == first_index {
                reversed.extend(&mut digits);
            }
        }
        let mut text: String =
            number.starts_with('-').then_some('-').into_iter().chain(reversed.chars().rev()).collect();
        let fraction_width = fraction_tokens.iter().filter(|&&token| token == Token::Symbol('0')).count();
        if fraction_width > 0 || !fraction.is_empty() {
            text += &format!(".{fraction:0<fraction_width$}");
        }
        let suffix = integer_tokens[last_index..]
            .iter()
            .chain(fraction_tokens)
            .filter(|token| !token.is_placeholder());
        text.extend(suffix.filter_map(|token| token.render(&mut digits)));
        Some(text.trim().to_owned())
    }
}

impl Token {
    fn is_placeholder(self) -> bool {
        matches!(self, Self::Symbol('0' | '#' | '?'))
    }

    fn render(self, digits: &mut impl Iterator<Item = char>) -> Option<char> {
        match self {
            Self::Symbol('0') => digits.next().or(Some('0')),
            Self::Symbol('#' | '?') => digits.next(),
            Self::Symbol(letter) | Self::Literal(letter) => {
                Some(letter).filter(|letter| !letter.is_control())
            }
        }
    }
}

/// Returns at least one section.
fn split_sections(code: &str) -> Vec<Section> {
    let code: String = code.chars().take(MAX_CODE_CHARS).collect();
    let (mut sections, mut section, mut letters) = (Vec::new(), Section::default(), code.chars());
    loop {
        if letters.as_str().get(.."general".len()).is_some_and(|word| word.eq_ignore_ascii_case("general")) {
            letters.nth("general".len() - 1);
            section.tokens.push(Token::Symbol('#'));
        }
        match letters.next() {
            None => break,
            Some(';') => sections.push(std::mem::take(&mut section)),
            Some('"') => section
                .tokens
                .extend(letters.by_ref().take_while(|&letter| letter != '"').map(Token::Literal)),
            Some('\\') => section.tokens.extend(letters.next().map(Token::Literal)),
            // The next character only sets a width or a fill.
            Some('_' | '*') => _ = letters.next(),
            Some('[') => {
                let content: String = letters.by_ref().take_while(|&letter| letter != ']').collect();
                let operand = content.trim_start_matches(['<', '>', '=']);
                if let Some(operator) = content.strip_suffix(operand).filter(|operator| !operator.is_empty())
                {
                    section.condition =
                        operand.trim().parse().ok().map(|operand| (operator.to_owned(), operand));
                }
                section.has_elapsed_time |= content.chars().all(|letter| "hmsHMS".contains(letter));
            }
            Some(letter) => section.tokens.push(Token::Symbol(letter)),
        }
    }
    sections.push(section);
    sections
}

impl Section {
    fn matches(&self, value: f64) -> bool {
        self.condition.as_ref().is_none_or(|(operator, operand)| {
            operator.contains(match value.total_cmp(operand) {
                Ordering::Less => '<',
                Ordering::Equal => '=',
                Ordering::Greater => '>',
            })
        })
    }

    /// A digit placeholder makes a number format, unless it follows a date or time, as in `mm:ss.00`
    /// and `yyyy-mm-dd 00:00`.
    fn is_numeric(&self) -> bool {
        let Some(index) = self.tokens.iter().position(|token| token.is_placeholder()) else { return false };
        let (mut letters, mut has_separator) = (String::new(), false);
        for token in &self.tokens[..index] {
            match token {
                Token::Symbol(letter) if letter.is_ascii_alphabetic() => {
                    letters.push(letter.to_ascii_lowercase())
                }
                Token::Symbol(letter) | Token::Literal(letter) => has_separator |= "/-:.,".contains(*letter),
            }
        }
        let has_only_date_letters =
            !letters.is_empty() && letters.chars().all(|letter| "ymdhs".contains(letter));
        !(self.has_elapsed_time || letters.contains("yy") || (has_only_date_letters && has_separator))
    }

    /// Whether calamine may classify the section as a date.
    fn has_date_symbols(&self) -> bool {
        let is_exponent =
            |pair: &[Token]| matches!(pair, [Token::Symbol('e' | 'E'), Token::Symbol('+' | '-')]);
        let is_letter =
            |token: &&Token| matches!(token, Token::Symbol(letter) if letter.is_ascii_alphabetic());
        self.tokens.iter().filter(is_letter).count()
            > self.tokens.windows(2).filter(|pair| is_exponent(pair)).count()
    }

    /// The tokens before and after the decimal point.
    fn split_at_point(&self) -> (&[Token], &[Token]) {
        match self.tokens.iter().position(|&token| token == Token::Symbol('.')) {
            Some(index) => (&self.tokens[..index], &self.tokens[index + 1..]),
            None => (&self.tokens, &[]),
        }
    }

    /// Whether the integer part has leading zeros, with no grouping, percentage, exponent or fraction.
    fn is_padded(&self) -> bool {
        let is_scaled = self.tokens.iter().any(|token| matches!(token, Token::Symbol(',' | '%' | '/' | '?')))
            || self
                .tokens
                .windows(2)
                .any(|pair| pair[0].is_placeholder() && matches!(pair[1], Token::Symbol('e' | 'E')))
            || self.tokens.iter().filter(|&&token| token == Token::Symbol('.')).count() > 1;
        // The first `0` sets the minimum width, also in `0#########`.
        let width = self.split_at_point().0.iter().skip_while(|&&token| token != Token::Symbol('0'));
        !is_scaled && width.filter(|token| token.is_placeholder()).count() > 1
    }
}

#[cfg(test)]
mod tests {
    use super::NumberFormat;

    #[test]
    fn padding_formats_give_the_displayed_text() {
        for (code, number, expected) in [
            ("00000", "2134", Some("02134")),
            ("00000", "0", Some("00000")),
            ("00000", "1234567", Some("1234567")),
            ("00000", "-12.5", Some("-00012.5")),
            (r"000\-00\-0000", "12345678", Some("012-34-5678")),
            (r#""INV-"0000"#, "7", Some("INV-0007")),
            (r"0#\ ##\ ##", "61234", Some("06 12 34")),
            ("000.00", "8.4", Some("008.40")),
            ("000.00", "8.456", Some("008.456")),
            ("[<=99999]00000;00000-0000", "2134", Some("02134")),
            ("[<=99999]00000;00000-0000", "21340001", Some("02134-0001")),
            ("00000", "1E+17", None),
            ("0", "7", None),
            ("#,##0.00", "7", None),
            ("00%", "0.07", None),
            ("00.0E+00", "7", None),
            ("General", "7", None),
        ] {
            let text = NumberFormat::parse(code).and_then(|format| format.pad_number(number));
            assert_eq!(text.as_deref(), expected, "{number} under {code}");
        }
    }

    #[test]
    fn unquoted_units_do_not_make_a_date() {
        for code in ["0.00 kg", "0 mm", "0.0 h", "#,##0 EUR", "USD 0.00", "Rs. 0", "DM 0.00", "General kg"] {
            assert!(NumberFormat::parse(code).is_some(), "{code}");
        }
        for code in ["mm:ss.00", "mmss.0", "[s].00", "[h]:mm", "yyyy-mm-ddT00:00:00", "d/m/y 00:00", "h:00"] {
            assert!(NumberFormat::parse(code).is_none(), "{code}");
        }
    }
}
