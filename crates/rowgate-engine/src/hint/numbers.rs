//! Suggests separators, affixes or a wider type for numbers that failed validation.

use rowgate_core::cell::Cell;
use serde_json::{Value as Json, json};

use super::context::{HintContext, append_unique, can_parse, is_valid_for_type};
use super::model::Hint;

const MAX_AFFIXES: usize = 3;
/// The largest precision that most databases support.
const DECIMAL_PRECISION: usize = 38;
const NON_UNIT_SUFFIXES: [&str; 18] = [
    "e", "k", "b", "bn", "mn", "mio", "mrd", "tsd", "thousand", "million", "billion", "teur", "keur", "cr",
    "dr", "pct", "percent", "max",
];

pub fn suggest_notation(context: &HintContext<'_>) -> Option<Hint> {
    let mut patches = list_notation_patches(context);
    patches.sort_by_cached_key(|patch| context.find_conflict(patch).is_some());
    let (patch, value_type) = context.find_best_patch(&patches)?;
    let subject = context.sample.describe_matches(|cell| can_parse(&value_type, cell))?;
    // "1,234" parses with either decimal separator, and the two values differ by a factor of 1,000.
    let (values, count) = (context.parse_sample(&value_type), context.count_parsed(&value_type));
    let mut alternatives =
        patches.iter().filter(|alternative| alternative.get("percent") == patch.get("percent"));
    let sets_separator = patch.get("decimal_mark").or(patch.get("group_mark")).is_some();
    if sets_separator
        && alternatives.any(|alternative| {
            context.compile_patched_type(alternative).is_some_and(|alternative| {
                alternative.get_decimal_separator() != value_type.get_decimal_separator()
                    && context.count_parsed(&alternative) == count
                    && context.parse_sample(&alternative) != values
            })
        })
    {
        return Some(Hint::from_text(format!(
            "{subject} have a separator that may denote decimals or thousands. \
             Confirm which, then set `decimal_mark` or `group_mark` on the column."
        )));
    }
    let description = match (patch.get("decimal_mark"), patch.get("group_mark")) {
        _ if patch["sign"] == "overpunch" => "have a sign that is overpunched on the last digit",
        _ if patch["sign"] == "trailing" => "have a sign after the digits",
        _ if patch.get("affixes").is_some() => "have a unit or a currency",
        _ if patch.get("percent").is_some() => "are percentages",
        (Some(separator), None) if separator == "," => "have a decimal comma",
        (Some(_), None) => "have a decimal point",
        (Some(separator), Some(_)) if separator == "," => "have a decimal comma and grouped digits",
        (_, Some(_)) => "have a thousands separator",
        (None, None) => "are not finite",
    };
    Some(context.suggest_patch(&format!("{subject} {description}."), patch))
}

/// Suggests a type that holds all of the integers that overflow the column's type.
pub fn suggest_wider_type(context: &HintContext<'_>) -> Option<Hint> {
    let HintContext { column, sample, .. } = *context;
    if !column.data_type.is_integer() {
        return None;
    }
    let precision = sample.max_length.max(DECIMAL_PRECISION);
    // Each patch is paired with the digit count up to which its type holds every integer.
    let patches = [
        (9, json!({"type": "int32"})),
        (18, json!({"type": "int64"})),
        (precision, json!({"type": "decimal", "precision": precision, "scale": 0})),
    ];
    let widest_type = context.compile_patched_type(&patches[2].1)?;
    let is_fixable =
        |cell: Cell<'_>| !can_parse(&column.value_type, cell) && is_valid_for_type(&widest_type, cell);
    let subject = sample.describe_matches(is_fixable)?;
    let (_, patch) = patches.iter().find(|(digit_count, patch)| {
        (!sample.is_partial || sample.max_length <= *digit_count)
            && context.compile_patched_type(patch).is_some_and(|wider_type| {
                sample.iter_cells().filter(|&cell| is_fixable(cell)).all(|cell| can_parse(&wider_type, cell))
            })
    })?;
    Some(context.suggest_patch(&format!("{subject} are too large for `{}`.", column.data_type), patch))
}

/// Returns a hint without a fix, because "1.234" is equally likely to be a fraction.
pub fn detect_point_as_group_separator(context: &HintContext<'_>) -> Option<Hint> {
    let grouped_type = context.compile_patched_type(&json!({"decimal_mark": ",", "group_mark": "."}))?;
    let is_grouped =
        |cell: Cell<'_>| cell.is_text() && cell.text.contains('.') && can_parse(&grouped_type, cell);
    let subject =
        context.sample.describe_matches(is_grouped).filter(|_| !context.column.data_type.is_float())?;
    Some(Hint::from_text(format!(
        "{subject} have three digits after a point. If it is a thousands separator, set `group_mark: \".\"`."
    )))
}

/// Lists every combination of separators, `sign`, `percent` and `affixes`, ordered from the smallest change.
fn list_notation_patches(context: &HintContext<'_>) -> Vec<Json> {
    let mut separator_patches = vec![json!({}), json!({"decimal_mark": ","}), json!({"decimal_mark": "."})];
    // A space as `group_mark` also matches no-break spaces.
    separator_patches.extend([",", " ", "'", "’"].map(|group| json!({"group_mark": group})));
    separator_patches.extend([".", " ", "'"].map(|group| json!({"decimal_mark": ",", "group_mark": group})));
    if context.get_option_items("decimal_mark").is_some() {
        separator_patches.push(json!({"decimal_mark": ".", "group_mark": ","}));
    }
    let has_percent = context.sample.iter_cells().any(|cell| cell.text.contains('%'));
    let percent = has_percent.then(|| ("percent", json!(true)));
    let sign = detect_sign_position(context).map(|name| ("sign", json!(name)));
    let mut patches = separator_patches;
    for (key, value) in
        sign.into_iter().chain(percent).chain(collect_affixes(context).map(|list| ("affixes", json!(list))))
    {
        for mut patch in patches.clone() {
            patch[key] = value.clone();
            patches.push(patch);
        }
    }
    if context.column.data_type.is_float() {
        patches.push(json!({"allow_non_finite": true}));
    }
    patches
}

/// A final letter is more likely a unit than an overpunched digit, and `5+` more likely a bound than a sign.
fn detect_sign_position(context: &HintContext<'_>) -> Option<&'static str> {
    let iter_texts =
        || context.sample.iter_cells().map(|cell| cell.text.trim()).filter(|text| text.len() > 1);
    if iter_texts().any(|text| text.ends_with(['{', '}'])) {
        return Some("overpunch");
    }
    let is_trailing =
        iter_texts().any(|text| text.ends_with('-')) && iter_texts().all(|text| text.ends_with(['-', '+']));
    is_trailing.then_some("trailing")
}

fn collect_affixes(context: &HintContext<'_>) -> Option<Vec<Json>> {
    let sampled_affixes =
        append_unique(Vec::new(), context.sample.iter_cells().filter_map(|cell| extract_affix(cell.text)));
    (1..=MAX_AFFIXES)
        .contains(&sampled_affixes.len())
        .then(|| append_unique(context.get_option_items("affixes").unwrap_or_default(), sampled_affixes))
}

/// Returns the currency before the number in `text`, or the currency or unit after it.
///
/// Parsing discards an affix, so this excludes anything that may be a sign, a multiplier or a qualifier:
/// `−7`, `7 CR`, `5k`, `<5`, `about 5`.
fn extract_affix(text: &str) -> Option<&str> {
    let is_numeric = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-.,'’".contains(c);
    let is_currency = |c: char| matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20c0}' | '฿');
    let affix = text.trim_matches(is_numeric);
    let first_digit = text.find(|c: char| c.is_ascii_digit())?;
    let is_valid_affix = if text.find(affix)? < first_digit {
        let is_code = affix.len() == 3 && !["MAX", "MIN"].contains(&affix);
        affix.chars().all(|c| c.is_ascii_uppercase() || is_currency(c))
            && (is_code || affix.contains(is_currency))
    } else {
        let lower = affix.to_lowercase();
        let scales_money = affix.contains(is_currency) && affix.contains(['k', 'K', 'm', 'M']);
        affix.chars().all(|c| c.is_alphabetic() || is_currency(c) || "°²³/".contains(c))
            && !(scales_money || affix == "M" || NON_UNIT_SUFFIXES.contains(&lower.as_str()))
    };
    (is_valid_affix && !affix.is_empty()).then_some(affix)
}
