//! Checks whether a patch could change or reject a value that is currently accepted, or merge different
//! units.
//!
//! A longer `format` or `enum` list, a larger `max_length`, a wider type and `allow_non_finite` only accept
//! more values, so they need no check.

use regex_syntax::hir::{Class, Hir, HirKind};
use rowgate_core::cell::Cell;
use rowgate_core::types::ColumnType;
use rowgate_core::types::pattern::parse_hir;
use serde_json::{Map, Value as Json};

use super::context::HintContext;

/// Pairs of spellings of the same unit.
const UNIT_SYNONYMS: [[&str; 2]; 8] = [
    ["EUR", "€"],
    ["GBP", "£"],
    ["USD", "US$"],
    ["INR", "₹"],
    ["BRL", "R$"],
    ["kg", "kgs"],
    ["lb", "lbs"],
    ["m²", "sqm"],
];

impl HintContext<'_> {
    /// Returns the side effect of `patch` as a verb phrase for the hint text, or `None` if `patch` is safe.
    pub(super) fn find_conflict(&self, patch: &Json) -> Option<&'static str> {
        let has_key = |key: &str| patch.get(key).is_some();
        let mut options = (*self.column.options).clone();
        options.extend(patch.as_object()?.clone());
        let has_special_notation = self.passing_values.has_special_notation;
        if (has_key("affixes") || has_key("percent")) && has_several_units(&options) {
            Some("would merge different units")
        } else if has_key("percent")
            && self.passing_values.has_large_number
            && self.column.options.get("percent").is_none_or(|percent| percent != true)
        {
            Some("would scale them differently from the values without a percent sign")
        } else if (self.is_warning && (has_key("null_values") || has_key("trim")))
            || (has_special_notation && (has_key("true_values") || self.changes_separators(patch, &options)))
        {
            Some("would change or reject currently accepted values")
        } else if has_key("trim") && !self.covers_all_rows && self.accepts_outer_spaces() {
            Some("also trims currently accepted values")
        } else if self.changes_default(&options) {
            Some("would change the column's `default`")
        } else {
            None
        }
    }

    /// Whether `patch` changes a separator that is in effect. If a column sets either separator, it inherits
    /// neither from the read options.
    fn changes_separators(&self, patch: &Json, patched_options: &Map<String, Json>) -> bool {
        let get_group_separator = |options: &Map<String, Json>| {
            let [decimal, group] = ["decimal_mark", "group_mark"].map(|key| {
                options.get(key).and_then(Json::as_str).and_then(|separator| separator.chars().next())
            });
            if decimal.or(group).is_some() { group } else { self.options.group_mark }
        };
        let decimal_separator = self.column.value_type.get_decimal_separator();
        self.compile_patched_type(patch)
            .is_some_and(|patched| patched.get_decimal_separator() != decimal_separator)
            || get_group_separator(&self.column.options)
                .is_some_and(|separator| get_group_separator(patched_options) != Some(separator))
    }

    fn changes_default(&self, patched_options: &Map<String, Json>) -> bool {
        let Some(default) = patched_options.get("default").and_then(Json::as_str) else { return false };
        let [before, after] = [&*self.column.options, patched_options].map(|options| {
            ColumnType::from_options(&self.column.data_type, options)
                .ok()
                .map(|parser| parser.parse_value(Cell::text(default.trim())))
        });
        before != after
    }

    /// Whether the column's constraints accept a value with leading or trailing whitespace.
    fn accepts_outer_spaces(&self) -> bool {
        let options = &self.column.options;
        let is_trimmed = |member: &Json| member.as_str().is_none_or(|text| text.trim() == text);
        let pattern = options.get("pattern").and_then(Json::as_str);
        let is_excluded = self.get_option_items("enum").is_some_and(|members| members.iter().all(is_trimmed))
            || options.get("format").is_some_and(Json::is_string)
            || pattern
                .and_then(|source| parse_hir(source).ok())
                .is_some_and(|hir| !can_match_outer_space(&hir, false) && !can_match_outer_space(&hir, true));
        self.column.is_warning_only || !is_excluded
    }
}

fn has_several_units(options: &Map<String, Json>) -> bool {
    let affixes = options
        .get("affixes")
        .map_or(&[][..], |affixes| affixes.as_array().map_or(std::slice::from_ref(affixes), Vec::as_slice));
    let percent = options.get("percent").is_some_and(|percent| percent == true).then_some("%");
    let mut units = affixes.iter().filter_map(Json::as_str).chain(percent).map(|unit| {
        UNIT_SYNONYMS
            .iter()
            .find(|spellings| spellings.contains(&unit))
            .map_or(unit, |spellings| spellings[0])
    });
    units.next().is_some_and(|first| units.any(|unit| unit != first))
}

/// Whether a match can start with whitespace or, if `is_end`, end with it.
fn can_match_outer_space(hir: &Hir, is_end: bool) -> bool {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => false,
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            if is_end { text.ends_with(char::is_whitespace) } else { text.starts_with(char::is_whitespace) }
        }
        // U+3000 is the last whitespace character.
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end().min('\u{3000}')).any(char::is_whitespace))
        }
        HirKind::Class(Class::Bytes(_)) => true,
        HirKind::Repetition(repetition) => can_match_outer_space(&repetition.sub, is_end),
        HirKind::Capture(capture) => can_match_outer_space(&capture.sub, is_end),
        HirKind::Alternation(branches) => branches.iter().any(|branch| can_match_outer_space(branch, is_end)),
        HirKind::Concat(parts) => {
            let is_required = |part: &Hir| part.properties().minimum_len() != Some(0);
            let outer_parts = if is_end {
                &parts[parts.iter().rposition(is_required).unwrap_or(0)..]
            } else {
                &parts[..parts.iter().position(is_required).map_or(parts.len(), |index| index + 1)]
            };
            outer_parts.iter().any(|part| can_match_outer_space(part, is_end))
        }
    }
}
