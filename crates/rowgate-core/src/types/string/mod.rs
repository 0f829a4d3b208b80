//! `string`: text, with constraints on its length, pattern and format.

mod format;

use serde_json::{Map, Value as Json};

use self::format::StringFormat;
use super::caseless::CaselessMap;
use super::collation::KeyCollation;
use super::options::{OptionErrors, OptionReader, format_list};
use super::pattern::{MatchMode, Pattern, PatternCompiler};
use super::violations::{create_enum_violation, create_type_violation};
use crate::cell::{Cell, CellKind};
use crate::finding::{FindingCode, Violation, ViolationKind, quote_value, truncate_value};
use crate::simd::cell_vector::*;
use crate::simd::swar::TextSet;

pub const OPTION_NAMES: &[&str] =
    &["min_length", "max_length", "length_unit", "pattern", "format", "key_ignores", "ignore_case"];

#[derive(Clone, Debug)]
pub struct StringValidator {
    min_length: usize,
    max_length: usize,
    length_unit: LengthUnit,
    pattern: Option<Pattern>,
    format: Option<StringFormat>,
    /// The members of `enum`, and the list formatted for messages.
    allowed: Option<(TextSet, String)>,
    /// The declared spelling of each member of `enum`, if `ignore_case` is set.
    spellings: Option<CaselessMap<String>>,
    pub collation: KeyCollation,
}

#[derive(Clone, Copy, Debug)]
enum LengthUnit {
    Chars,
    Bytes,
    Utf16,
}

impl LengthUnit {
    fn from_name(name: &str) -> Option<Self> {
        match name {
            "chars" => Some(Self::Chars),
            "bytes" => Some(Self::Bytes),
            "utf16" => Some(Self::Utf16),
            _ => None,
        }
    }

    fn measure_text(self, text: &str) -> usize {
        match self {
            Self::Chars => text.chars().count(),
            Self::Bytes => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
        }
    }

    fn format_length(self, length: usize) -> String {
        let noun = match self {
            Self::Chars => "character",
            Self::Bytes => "byte",
            Self::Utf16 => "UTF-16 unit",
        };
        format!("{length} {noun}{}", if length == 1 { "" } else { "s" })
    }
}

/// Returns the length of `text` in the `length_unit` of `column`.
pub fn measure_length(column: &Map<String, Json>, text: &str) -> usize {
    let length_unit =
        column.get("length_unit").and_then(|length_unit| LengthUnit::from_name(length_unit.as_str()?));
    length_unit.unwrap_or(LengthUnit::Chars).measure_text(text)
}

impl StringValidator {
    pub fn new(column: &Map<String, Json>, patterns: &mut PatternCompiler) -> Result<Self, OptionErrors> {
        let mut options = OptionReader::new(column);
        let (min_length, max_length) = options.read_length_range("min_length", "max_length");
        let length_unit = options
            .read_option("length_unit", "chars, bytes or utf16", |value| {
                LengthUnit::from_name(value.as_str()?)
            })
            .unwrap_or(LengthUnit::Chars);
        let pattern = options
            .read_option("pattern", "a regular expression in a string", Json::as_str)
            .and_then(|source| {
                let pattern = patterns.compile(source, MatchMode::WHOLE_TEXT);
                pattern.map_err(|error| options.add_error("pattern", error.to_string())).ok()
            });
        let formats = format!("one of {}", StringFormat::NAMES.join(", "));
        let format =
            options.read_option("format", &formats, |value| StringFormat::from_name(value.as_str()?));
        let members = options.read_text_list("enum");
        let spellings = read_spellings(&mut options, members.as_deref());
        let allowed = members.map(|texts| (TextSet::new(&texts), format_list(&texts)));
        let collation = options
            .read_option("key_ignores", &KeyCollation::describe_syntax(), KeyCollation::from_names)
            .unwrap_or_default();
        options.into_result(Self {
            min_length,
            max_length,
            length_unit,
            pattern,
            format,
            allowed,
            spellings,
            collation,
        })
    }

    /// Returns the declared spelling of `text`, if `ignore_case` matches it to a member of `enum` that differs.
    #[inline]
    pub fn find_declared_spelling(&self, text: &str) -> Option<&str> {
        let spellings = self.spellings.as_ref()?;
        let (members, _) = self.allowed.as_ref()?;
        if members.contains(text) { None } else { spellings.find_value(text).map(String::as_str) }
    }

    pub fn get_cost_per_byte(&self) -> usize {
        self.pattern.as_ref().map_or(1, Pattern::get_cost_per_byte)
    }

    pub fn validate_cell(&self, cell: Cell<'_>, violations: &mut Vec<(ViolationKind, Violation)>) {
        if !is_scalar(cell) {
            return violations.push(create_type_violation("a string", cell, None));
        }
        let text = self.find_declared_spelling(cell.text).unwrap_or(cell.text);
        let mut report =
            |code, message| violations.push((ViolationKind::Constraint, Violation::new(code, message)));
        let length = self.length_unit.measure_text(text);
        if length > self.max_length {
            report(
                FindingCode::TooLong,
                format!("{}, at most {} allowed", self.length_unit.format_length(length), self.max_length),
            );
        }
        if length < self.min_length {
            report(
                FindingCode::TooShort,
                format!("{}, at least {} needed", self.length_unit.format_length(length), self.min_length),
            );
        }
        if let Some(pattern) = self.pattern.as_ref().filter(|pattern| !pattern.matches(text)) {
            let source = truncate_value(pattern.source());
            report(
                FindingCode::PatternMismatch,
                format!("expected the whole value to match `{source}`, got {}", quote_value(text)),
            );
        }
        if let Some(format) = self.format.filter(|format| !format.accepts_text(text)) {
            report(
                FindingCode::WrongFormat,
                format!("expected the format `{}`, got {}", format.name(), quote_value(text)),
            );
        }
        if let Some((_, formatted_members)) =
            self.allowed.as_ref().filter(|(members, _)| !members.contains(text))
        {
            violations.push(create_enum_violation(formatted_members, text));
        }
    }

    #[inline]
    pub fn is_valid_fast(&self, cell: Cell<'_>) -> bool {
        let text = self.find_declared_spelling(cell.text).unwrap_or(cell.text);
        is_scalar(cell)
            && self.has_valid_length(text)
            && self.allowed.as_ref().is_none_or(|(members, _)| members.contains(text))
            && self.pattern.as_ref().is_none_or(|pattern| pattern.matches(text))
            && self.format.is_none_or(|format| format.accepts_text(text))
    }

    #[inline(always)]
    pub fn validate_simd(&self, cells: &mut CellVector<'_, impl Simd>, candidates: u64) -> SimdResult {
        let (min_length, max_length) = (self.min_length, self.max_length);
        let mut valid_mask = cells.match_kinds([
            CellKind::Text,
            CellKind::JsonString,
            CellKind::Number,
            CellKind::Bool,
            CellKind::Date,
        ]) & candidates;
        let long_mask = valid_mask & !cells.match_max_length(max_length);
        valid_mask &= !long_mask;
        if long_mask != 0 && matches!(self.length_unit, LengthUnit::Chars) {
            valid_mask |= filter_lanes(
                long_mask & cells.readable_mask & cells.match_max_length(max_length.saturating_mul(4)),
                #[inline(always)]
                |lane| count_chars(cells, lane).is_some_and(|count| count <= max_length),
            );
        }
        if min_length > 1 {
            // A character has at most four bytes, and one if it is ASCII.
            let mut min_length_mask = cells.match_min_length(min_length.saturating_mul(4).saturating_sub(3));
            if valid_mask & !min_length_mask != 0 && min_length <= MAX_PLANES {
                cells.load_planes(min_length);
                let mut combined_bits = cells.splat(0);
                for index in 0..min_length {
                    combined_bits |= cells.get_plane(index);
                }
                min_length_mask |= combined_bits.simd_lt(0x80).to_bitmask()
                    & cells.readable_mask
                    & cells.match_min_length(min_length);
            }
            valid_mask &= min_length_mask;
        }
        if let Some((members, _)) = &self.allowed {
            valid_mask &= members.match_lanes(cells);
        }
        if let Some(pattern) = &self.pattern {
            valid_mask = pattern.match_lanes(cells, valid_mask);
        }
        if let Some(format) = self.format {
            valid_mask = format.match_lanes(cells, valid_mask);
        }
        SimdResult { valid_mask, canonical_mask: valid_mask, ..SimdResult::default() }
    }

    #[inline]
    fn has_valid_length(&self, text: &str) -> bool {
        // Every unit takes one to four bytes, which decides most cells without counting.
        (text.len() <= self.max_length && text.len().div_ceil(4) >= self.min_length)
            || (self.min_length..=self.max_length).contains(&self.length_unit.measure_text(text))
    }
}

fn read_spellings(options: &mut OptionReader<'_>, members: Option<&[String]>) -> Option<CaselessMap<String>> {
    if !options.read_flag("ignore_case") {
        return None;
    }
    let message = match members.map(|members| {
        CaselessMap::from_entries(members.iter().map(|member| (member.as_str(), member.clone())))
    }) {
        Some(Ok(spellings)) => return Some(spellings),
        Some(Err(member)) => {
            format!("{} differs from another member of `enum` only in case", quote_value(member))
        }
        None => "`ignore_case` needs `enum`; for a key use `key_ignores: [case]`, and in a pattern `(?i)`"
            .to_owned(),
    };
    options.add_error("ignore_case", message);
    None
}

/// Counts the characters of the cell in `lane`. Returns `None` if a vector load would pass the end of the
/// buffer.
#[inline(always)]
fn count_chars(cells: &CellVector<'_, impl Simd>, lane: usize) -> Option<usize> {
    let ((text, length), mut count) = (cells.get_bytes_from(lane), 0);
    for offset in (0..length).step_by(LANES) {
        let bytes = Plane::from_slice(cells.simd, text.get(offset..offset + LANES)?);
        count += (!match_range(bytes, 0x80, 0xbf).to_bitmask() & mask_first_lanes(length - offset))
            .count_ones() as usize;
    }
    Some(count)
}

/// Whether `cell` is accepted as a string. A JSON number or boolean is accepted as its source text.
#[inline]
pub fn is_scalar(cell: Cell<'_>) -> bool {
    !matches!(cell.kind, CellKind::JsonContainer | CellKind::NonFinite)
}
