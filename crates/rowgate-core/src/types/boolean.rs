//! `boolean`: the standard literals, or those in `true_values` and `false_values`.

use serde_json::{Map, Value as Json};

use super::caseless::CaselessMap;
use super::options::{OptionErrors, OptionReader, format_list};
use super::violations::{create_enum_violation, create_type_violation};
use crate::cell::{Cell, CellKind};
use crate::finding::{Violation, ViolationKind, quote_value};
use crate::simd::cell_vector::{CellVector, ScaledVector, Simd, SimdResult};
use crate::simd::swar::{self, TextSet};

pub const OPTION_NAMES: &[&str] = &["true_values", "false_values", "ignore_case"];

/// The standard literals, packed by [`swar::pack_short_text`].
const TRUE_KEY: u64 = u64::from_le_bytes(*b"true\0\0\0\x04");
const FALSE_KEY: u64 = u64::from_le_bytes(*b"false\0\0\x05");

#[derive(Clone, Debug)]
pub struct BooleanValidator {
    /// Each list replaces the standard literals for its value.
    true_values: Option<TextSet>,
    false_values: Option<TextSet>,
    /// The value of each listed literal, if `ignore_case` is set.
    caseless_values: Option<CaselessMap<bool>>,
    /// Set if `enum` allows only one value.
    required_value: Option<bool>,
    expected: String,
}

impl BooleanValidator {
    pub fn new(column: &Map<String, Json>) -> Result<Self, OptionErrors> {
        let mut options = OptionReader::new(column);
        let [trues, falses] = ["true_values", "false_values"].map(|key| {
            let texts = options.read_text_list(key)?;
            if let Some(text) = texts.iter().find(|text| text.is_empty() || text.trim() != text.as_str()) {
                options.add_error(
                    key,
                    format!("expected text with no spaces around it, got {}", quote_value(text)),
                );
            }
            Some(texts)
        });
        let mut validator = Self {
            true_values: trues.as_deref().map(TextSet::new),
            false_values: falses.as_deref().map(TextSet::new),
            caseless_values: None,
            required_value: None,
            expected: format!(
                "a boolean ({} for true; {} for false)",
                trues.as_deref().map_or("true, 1".to_owned(), format_list),
                falses.as_deref().map_or("false, 0".to_owned(), format_list),
            ),
        };
        if let Some(text) =
            falses.iter().flatten().find(|text| contains_literal(&validator.true_values, text))
        {
            options.add_error("false_values", format!("{} is in `true_values` too", quote_value(text)));
        }
        if options.read_flag("ignore_case") {
            let lists = [(&trues, true), (&falses, false)];
            let entries = lists
                .into_iter()
                .flat_map(|(texts, value)| texts.iter().flatten().map(move |text| (text.as_str(), value)));
            match CaselessMap::from_entries(entries) {
                Ok(values) => validator.caseless_values = Some(values),
                Err(text) => options.add_error(
                    "ignore_case",
                    format!("{} is in `true_values` too, in another case", quote_value(text)),
                ),
            }
        }
        let allowed: Option<Vec<bool>> =
            options.read_option("enum", "a list of one or more booleans", |value| {
                let parse_item = |item: &Json| match item {
                    Json::String(text) => validator.parse_cell(Cell::text(text)),
                    _ => item.as_bool().or_else(|| validator.parse_cell(Cell::text(&item.to_string()))),
                };
                value.as_array().filter(|items| !items.is_empty())?.iter().map(parse_item).collect()
            });
        validator.required_value =
            allowed.and_then(|values| values.first().copied().filter(|first| !values.contains(&!first)));

        options.into_result(validator)
    }

    pub fn parse_cell(&self, cell: Cell<'_>) -> Option<bool> {
        match cell.kind {
            CellKind::Bool => Some(cell.text == "true"),
            CellKind::JsonContainer | CellKind::NonFinite => None,
            _ if contains_literal(&self.true_values, cell.text) => Some(true),
            _ if contains_literal(&self.false_values, cell.text) => Some(false),
            _ if let Some(&value) =
                self.caseless_values.as_ref().and_then(|values| values.find_value(cell.text)) =>
            {
                Some(value)
            }
            _ => match match_standard_literals(swar::pack_short_text(cell.text).unwrap_or(0)) {
                (true, _) if self.true_values.is_none() => Some(true),
                (_, true) if self.false_values.is_none() => Some(false),
                _ => None,
            },
        }
    }

    pub fn allows_both_values(&self) -> bool {
        self.required_value.is_none()
    }

    pub fn validate_cell(&self, cell: Cell<'_>, violations: &mut Vec<(ViolationKind, Violation)>) {
        match (self.parse_cell(cell), self.required_value) {
            (None, _) => violations.push(create_type_violation(&self.expected, cell, None)),
            (Some(value), Some(required)) if value != required => {
                violations.push(create_enum_violation(&required.to_string(), cell.text))
            }
            _ => {}
        }
    }

    #[inline]
    pub fn is_valid_fast(&self, cell: Cell<'_>) -> bool {
        if let (None, None, None) = (&self.true_values, &self.false_values, self.required_value) {
            let (is_true, is_false) = match_standard_literals(swar::pack_short_text(cell.text).unwrap_or(0));
            return (is_true | is_false)
                && !matches!(cell.kind, CellKind::JsonContainer | CellKind::NonFinite);
        }
        self.parse_cell(cell)
            .is_some_and(|value| self.required_value.is_none_or(|required| required == value))
    }

    #[inline(always)]
    pub fn validate_simd(
        &self,
        cells: &mut CellVector<'_, impl Simd>,
        candidates: u64,
        needs_numbers: bool,
    ) -> SimdResult {
        const CASE_BIT: u8 = 0x20;
        let mut candidates = candidates
            & cells.match_kinds([CellKind::Text, CellKind::JsonString, CellKind::Number, CellKind::Bool]);
        let (trues, falses, canonical_mask) =
            match (&self.true_values, &self.false_values, self.required_value) {
                (None, None, None) => {
                    cells.load_planes("false".len());
                    (
                        cells.match_bytes(b"true", CASE_BIT) | cells.match_bytes(b"1", 0),
                        cells.match_bytes(b"false", CASE_BIT) | cells.match_bytes(b"0", 0),
                        cells.match_bytes(b"true", 0) | cells.match_bytes(b"false", 0),
                    )
                }
                (Some(trues), Some(falses), None) => {
                    // The lists do not apply to a JSON or worksheet boolean.
                    candidates &= !cells.match_kinds([CellKind::Bool]);
                    (trues.match_lanes(cells), falses.match_lanes(cells), 0)
                }
                _ => return SimdResult::default(),
            };
        let valid_mask = (trues | falses) & candidates;
        let numbers = needs_numbers.then(|| {
            Box::new(ScaledVector {
                known_mask: valid_mask,
                unscaled: std::array::from_fn(|lane| (trues >> lane & 1) as i64),
                scale: 0,
            })
        });
        // Letter case matters only for the standard literals.
        let mut special_notation_mask = if self.true_values.is_some() {
            0
        } else {
            valid_mask & !canonical_mask & cells.match_min_length("true".len())
        };
        if special_notation_mask != 0 {
            cells.load_planes("false".len());
            for literal in ["True", "TRUE", "False", "FALSE"] {
                special_notation_mask &= !cells.match_bytes(literal.as_bytes(), 0);
            }
        }
        SimdResult {
            valid_mask,
            canonical_mask: canonical_mask & valid_mask,
            special_notation_mask,
            numbers,
            ..SimdResult::default()
        }
    }
}

fn contains_literal(values: &Option<TextSet>, text: &str) -> bool {
    values.as_ref().is_some_and(|values| values.contains(text))
}

/// Whether `key` is a standard literal for true, and whether it is one for false. It is branchless,
/// because the value is unpredictable.
#[inline(always)]
fn match_standard_literals(key: u64) -> (bool, bool) {
    let digit = |digit: u8| 1 << 56 | u64::from(digit);
    (
        (key | 0x2020_2020 == TRUE_KEY) | (key == digit(b'1')),
        (key | 0x20_2020_2020 == FALSE_KEY) | (key == digit(b'0')),
    )
}
