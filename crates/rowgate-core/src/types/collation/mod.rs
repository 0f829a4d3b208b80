//! `key_ignores`: the differences between strings that key comparison ignores, to model a database
//! collation.

mod characters;
mod tailoring;

use std::net::IpAddr;
use std::ops::BitOr;

use serde_json::Value as Json;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, decompose_compatible};

use self::characters::{find_expansion, fold_case, get_base_variant, is_ignorable, is_secondary_mark};
use self::tailoring::{TAILORINGS, Tailoring};

const NAMES: [(&str, KeyCollation); 9] = [
    ("case", KeyCollation::CASE),
    ("ascii_case", KeyCollation::ASCII_CASE),
    ("accents", KeyCollation::ACCENTS),
    ("accents:uca400", KeyCollation::UCA400_ACCENTS),
    ("variants", KeyCollation::VARIANTS),
    ("normalization", KeyCollation::NORMALIZATION),
    ("emoji", KeyCollation::EMOJI),
    ("end_spaces", KeyCollation::END_SPACES),
    ("address_notation", KeyCollation::ADDRESS_NOTATION),
];
/// Delimits a key. This byte never occurs in UTF-8.
const KEY_DELIMITER: u8 = 0xFF;
const UCA400_LETTERS: &str = "æÆðÐøØđĐħĦłŁ";

/// A set of `key_ignores` items. Combine sets with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyCollation {
    flags: u16,
    /// An index into [`TAILORINGS`]. It is set only together with [`Self::ACCENTS`].
    tailoring: Option<u8>,
}

impl KeyCollation {
    /// Compares strings byte by byte.
    pub const NONE: Self = Self::from_flags(0);
    /// Ignores the case of ASCII letters.
    pub const ASCII_CASE: Self = Self::from_flags(1);
    /// Ignores the case of all letters. Includes [`Self::ASCII_CASE`].
    pub const CASE: Self = Self::from_flags(3);
    /// Ignores diacritics.
    pub const ACCENTS: Self = Self::from_flags(4);
    /// Ignores compatibility variants, such as ligatures and full-width forms.
    pub const VARIANTS: Self = Self::from_flags(8);
    /// Treats all characters outside the Basic Multilingual Plane as equal.
    pub const EMOJI: Self = Self::from_flags(16);
    /// Ignores trailing spaces.
    pub const END_SPACES: Self = Self::from_flags(32);
    /// Compares IP and MAC addresses by value.
    pub const ADDRESS_NOTATION: Self = Self::from_flags(64);
    /// Ignores the Unicode normalization form and ignorable characters.
    pub const NORMALIZATION: Self = Self::from_flags(128);
    /// Ignores the case of all letters. Includes [`Self::ASCII_CASE`].
    pub const UCA400_ACCENTS: Self = Self::from_flags(256 | 4);

    const fn from_flags(flags: u16) -> Self {
        Self { flags, tailoring: None }
    }

    pub(crate) fn describe_syntax() -> String {
        format!("a list of any of {}, or accents:LANGUAGE", NAMES.map(|(name, _)| name).join(", "))
    }

    /// Parses one item of `key_ignores`.
    pub fn from_name(name: &str) -> Option<Self> {
        match TAILORINGS.iter().position(|tailoring| tailoring.name == name) {
            Some(index) => Some(Self { tailoring: Some(index as u8), ..Self::ACCENTS }),
            None => NAMES.iter().find(|(known, _)| name == *known).map(|&(_, part)| part),
        }
    }

    /// Parses the value of `key_ignores`. Returns `None` unless it is a list of valid items.
    pub fn from_names(names: &Json) -> Option<Self> {
        let mut names = names.as_array()?.iter();
        names.try_fold(Self::NONE, |all, name| Some(all | Self::from_name(name.as_str()?)?))
    }

    /// Returns the shortest `key_ignores` list for this set.
    pub fn to_names(self) -> Vec<&'static str> {
        let is_implied = |part| {
            (part == Self::ASCII_CASE && self.contains(Self::CASE))
                || (part == Self::ACCENTS && self.contains(Self::UCA400_ACCENTS) && self.tailoring.is_none())
        };
        let get_name = |&(name, part): &(&'static str, Self)| match self.get_tailoring() {
            Some(tailoring) if part == Self::ACCENTS => tailoring.name,
            _ => name,
        };
        NAMES.iter().filter(|(_, part)| self.contains(*part) && !is_implied(*part)).map(get_name).collect()
    }

    /// Whether every flag of `part` is set. Tailorings are not compared.
    pub fn contains(self, part: Self) -> bool {
        self.flags & part.flags == part.flags
    }

    /// Returns `self` if `condition` is true, otherwise [`Self::NONE`].
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// Returns this set with the flags of `part` cleared.
    pub fn without(self, part: Self) -> Self {
        let tailoring = self.tailoring.filter(|_| !part.contains(Self::ACCENTS));
        Self { flags: self.flags & !part.flags, tailoring }
    }

    /// Returns this set with plain `accents` in place of `accents:LANGUAGE`.
    pub fn without_tailoring(self) -> Self {
        Self::from_flags(self.flags).without(Self::UCA400_ACCENTS)
            | Self::ACCENTS.only_if(self.contains(Self::ACCENTS))
    }

    fn get_tailoring(self) -> Option<&'static Tailoring> {
        self.tailoring.map(|index| &TAILORINGS[usize::from(index)])
    }

    /// Whether strings that are equal under `self` are also equal under `other`.
    pub fn is_subset_of(self, other: Self) -> bool {
        // `ß` is `s` without variants, and `ss` with them.
        other.contains(self.without_tailoring())
            && (self.contains(Self::UCA400_ACCENTS)
                || !other.contains(Self::UCA400_ACCENTS)
                || !self.contains(Self::VARIANTS))
            && (!self.contains(Self::ACCENTS)
                || self.contains(Self::VARIANTS) == other.contains(Self::VARIANTS))
            && (self.tailoring == other.tailoring || self == Self::NONE)
    }

    /// Appends a self-delimiting key for `text`. Two keys are equal if and only if the strings are equal
    /// under this collation.
    pub fn write_key(self, text: &str, out: &mut Vec<u8>) {
        out.push(KEY_DELIMITER);
        self.write_text(text, out);
        out.push(KEY_DELIMITER);
    }

    /// Returns the representative of all strings that equal `text` under this collation.
    pub fn fold_text(self, text: &str) -> String {
        let mut bytes = Vec::with_capacity(text.len());
        self.write_text(text, &mut bytes);
        String::from_utf8(bytes).expect("folding writes whole characters")
    }

    fn write_text(self, text: &str, out: &mut Vec<u8>) {
        if self.contains(Self::ADDRESS_NOTATION)
            && let Some(address) = normalize_address(text)
        {
            return out.extend_from_slice(address.as_bytes());
        }
        match self.get_tailoring() {
            None if self.contains(Self::NORMALIZATION) => text.nfc().for_each(|c| self.write_char(c, out)),
            None => text.chars().for_each(|c| self.write_char(c, out)),
            Some(tailoring) => text.nfc().for_each(|c| match tailoring.find_replacement(c) {
                Some(letters) if c.is_uppercase() && !self.contains(Self::CASE) => {
                    out.extend_from_slice(letters.to_uppercase().as_bytes());
                }
                Some(letters) => out.extend_from_slice(letters.as_bytes()),
                None => self.write_char(c, out),
            }),
        }
        while self.contains(Self::END_SPACES) && out.last() == Some(&b' ') {
            out.pop();
        }
    }

    #[inline]
    fn write_char(self, c: char, out: &mut Vec<u8>) {
        let write = |part| self.write_part(part, out);
        match c {
            ' '..='~' if self.contains(Self::ASCII_CASE) => out.push(c.to_ascii_lowercase() as u8),
            ' '..='~' => out.push(c as u8),
            // Every collation treats this as a distinct letter, so it is not decomposed.
            'й' | 'Й' => self.write_part(c, out),
            '\u{10000}'.. if self.contains(Self::EMOJI) => self.write_part(char::REPLACEMENT_CHARACTER, out),
            // The compatibility decomposition contains a middle dot, which has no weight in any collation.
            'ŀ' | 'Ŀ' if self.contains(Self::ACCENTS | Self::VARIANTS) => {
                self.write_part(if c == 'ŀ' { 'l' } else { 'L' }, out);
            }
            _ if self.contains(Self::VARIANTS) => decompose_compatible(c, write),
            _ if self.contains(Self::ACCENTS) => decompose_canonical(c, write),
            _ => self.write_part(c, out),
        }
    }

    fn write_part(self, c: char, out: &mut Vec<u8>) {
        let (accents, variants) = (self.contains(Self::ACCENTS), self.contains(Self::VARIANTS));
        let c = match c {
            '\u{300}'..='\u{36f}' if accents => return,
            _ if accents && variants && is_secondary_mark(c) => return,
            _ if (variants || self.contains(Self::NORMALIZATION)) && is_ignorable(c) => return,
            _ if variants && let Some(base) = get_base_variant(c, self.contains(Self::CASE)) => base,
            _ if self.contains(Self::CASE) => fold_case(c),
            _ if self.contains(Self::ASCII_CASE) => c.to_ascii_lowercase(),
            _ => c,
        };
        let mut encoded = [0; 4];
        let encoded = &*c.encode_utf8(&mut encoded);
        let expansion = match c {
            'ß' if variants => "ss",
            'ß' if accents => "s",
            _ if self.contains(Self::UCA400_ACCENTS) && UCA400_LETTERS.contains(c) => encoded,
            _ if variants => find_expansion(c, accents).unwrap_or(encoded),
            _ => encoded,
        };
        out.extend_from_slice(expansion.as_bytes());
    }
}

impl BitOr for KeyCollation {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { flags: self.flags | other.flags, tailoring: self.tailoring.or(other.tailoring) }
    }
}

/// The canonical text of a MAC address, or of an IP address with an optional prefix length.
fn normalize_address(text: &str) -> Option<String> {
    let is_octet = |part: &str| part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    if text.len() == 17 && text.split([':', '-']).all(is_octet) {
        return Some(text.replace('-', ":").to_ascii_lowercase());
    }
    let (address, prefix) = text.split_once('/').map_or((text, None), |(left, right)| (left, Some(right)));
    let address: IpAddr = address.parse().ok()?;
    let prefix_length: u8 = prefix.unwrap_or(if address.is_ipv4() { "32" } else { "128" }).parse().ok()?;
    Some(format!("{address}/{prefix_length}"))
}
