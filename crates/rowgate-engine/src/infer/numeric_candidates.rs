//! Lists a column's numeric candidates.

use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::types::DataType;
use serde_json::{Value as Json, json};

use super::candidate::Candidate;
use super::cell_class::{CellClass, NumberKind, NumberMatch, PERCENT};
use super::number_matcher::{Notation, NumberMatcher};
use super::profile::{describe_first_cell, format_value};
use super::statistics::CellGroup;

/// File-wide information for resolving an ambiguous decimal separator.
#[derive(Clone, Copy)]
pub struct DecimalConvention {
    /// The decimal separator shared by all columns that parse with only one separator.
    unambiguous_separator: Option<char>,
    delimiter: Option<char>,
}

impl DecimalConvention {
    pub fn new<'a>(
        matcher: &NumberMatcher,
        columns: impl Iterator<Item = &'a [CellGroup]>,
        delimiter: Option<char>,
    ) -> Self {
        let find_unambiguous_separator = |groups: &[CellGroup]| {
            let parses_all = |index: usize| {
                groups.iter().all(|group| {
                    group.is_null()
                        || group.as_number().is_some_and(|number| number.notation_mask >> index & 1 == 1)
                })
            };
            match find_best_notations(matcher, groups)[..] {
                [index] if parses_all(index) && find_identifier(matcher, groups, index).is_none() => {
                    Some(matcher.notations[index].decimal_separator)
                }
                _ => None,
            }
        };
        let mut separators = columns.filter_map(find_unambiguous_separator);
        Self {
            unambiguous_separator: separators
                .next()
                .filter(|&first| separators.all(|separator| separator == first)),
            delimiter,
        }
    }
}

fn iter_number_groups(groups: &[CellGroup]) -> impl Iterator<Item = (&CellGroup, NumberMatch)> {
    groups.iter().filter_map(|group| Some((group, group.as_number()?)))
}

/// Returns the indexes of the notations that parse the most cells, at most one per decimal separator.
fn find_best_notations(matcher: &NumberMatcher, groups: &[CellGroup]) -> Vec<usize> {
    let count_parsed = |index: usize| -> u64 {
        iter_number_groups(groups)
            .filter(|(_, number)| number.notation_mask >> index & 1 == 1)
            .map(|(group, _)| group.count)
            .sum()
    };
    let counts: Vec<u64> = (0..matcher.notations.len()).map(count_parsed).collect();
    let max_count = counts.iter().max().filter(|&&max_count| max_count > 0);
    let mut best: Vec<usize> = (0..counts.len()).filter(|&index| Some(&counts[index]) == max_count).collect();
    best.dedup_by_key(|index| matcher.notations[*index].decimal_separator);
    best
}

/// Returns a group whose values parse under notation `index` but may be identifiers.
fn find_identifier<'a>(
    matcher: &NumberMatcher,
    groups: &'a [CellGroup],
    index: usize,
) -> Option<&'a CellGroup> {
    let is_integer =
        |number: NumberMatch| number.integer_notation_mask >> index & 1 == 1 && number.get_unit().is_none();
    // A fraction, a unit or a signed exponent shows that the column holds quantities.
    if !iter_number_groups(groups)
        .all(|(_, number)| is_integer(number) || number.kind == NumberKind::AmbiguousExponent)
    {
        return None;
    }
    let (first, _) = iter_number_groups(groups).next()?;
    let has_fixed_layout = matches!(matcher.notations[index].group_separator, Some('.' | ' '))
        && first.length_range.0 >= "123.456.789".len()
        && iter_number_groups(groups)
            .all(|(group, _)| group.length_range == (first.length_range.0, first.length_range.0));
    let find_kind = |kind: NumberKind| {
        iter_number_groups(groups).find(|(_, number)| number.kind == kind).map(|(group, _)| group)
    };
    let value_count: u64 = iter_number_groups(groups).map(|(group, _)| group.count).sum();
    find_kind(NumberKind::AmbiguousExponent)
        .or(find_kind(NumberKind::Ipv4Address).filter(|group| group.count * 2 >= value_count))
        .or(has_fixed_layout.then_some(first))
}

/// Returns the index of the column's notation, a note if its values parse with both decimal separators, and
/// whether that ambiguity is unresolved.
fn select_notation(
    matcher: &NumberMatcher,
    groups: &[CellGroup],
    convention: DecimalConvention,
) -> Option<(usize, Option<Message>, bool)> {
    let best = find_best_notations(matcher, groups);
    let &[point, comma] = &best[..] else { return best.first().map(|&only| (only, None, false)) };
    let differs = |number: NumberMatch| {
        number.notation_mask >> point
            & number.notation_mask >> comma
            & (number.integer_notation_mask >> point ^ number.integer_notation_mask >> comma)
            & 1
            == 1
    };
    let Some((example, number)) = iter_number_groups(groups).find(|(_, number)| differs(*number)) else {
        return Some((point, None, false));
    };
    // A point defaults to a decimal separator, except in a semicolon-delimited file. A comma has no default.
    let is_point_conventional =
        convention.delimiter != Some(';') && matcher.notations[point].group_separator.is_none();
    let (index, reason) = match convention.unambiguous_separator {
        Some(',') => (comma, "because the other columns have decimal commas"),
        Some(_) => (point, "because the other columns have decimal points"),
        None => (point, "by default"),
    };
    let ambiguity =
        format!("the separator in {} may denote decimals or thousands", format_value(&example.first_value));
    if convention.unambiguous_separator.is_none() && !is_point_conventional {
        let note =
            message!("{ambiguity}, so the column stays text; set ", Parameter::DecimalMark, " to `.` or `,`");
        return Some((point, Some(note), true));
    }
    let meaning = if number.integer_notation_mask >> index & 1 == 1 { "thousands" } else { "decimals" };
    Some((
        index,
        Some(message!(
            "{ambiguity}; it was read as {meaning} {reason}; to change that, set ",
            Parameter::DecimalMark
        )),
        false,
    ))
}

fn build_settings(
    data_type: &DataType,
    notation: &Notation,
    groups: &[CellGroup],
    unit: Option<&str>,
) -> Json {
    let mut settings = json!({"type": data_type});
    let has_separators = iter_number_groups(groups)
        .any(|(group, number)| group.is_text() && number.integer_notation_mask != number.notation_mask);
    if notation.decimal_separator != '.' && (has_separators || notation.group_separator.is_some()) {
        settings["decimal_mark"] = json!(notation.decimal_separator);
    }
    if let Some(group) = notation.group_separator {
        settings["group_mark"] = json!(group);
    }
    match unit {
        Some(PERCENT) => settings["percent"] = true.into(),
        Some(currency) => settings["affixes"] = json!([currency]),
        None => {}
    }
    settings
}

/// Lists the candidates from the narrowest type to the widest. Returns none if any cell is a
/// [`CellClass::DigitString`].
pub fn list_numeric_candidates(
    matcher: &NumberMatcher,
    groups: &[CellGroup],
    convention: DecimalConvention,
) -> Vec<Candidate> {
    let has_digit_strings = groups.iter().any(|group| group.class == CellClass::DigitString);
    let Some((index, note, is_ambiguous)) =
        select_notation(matcher, groups, convention).filter(|_| !has_digit_strings)
    else {
        return Vec::new();
    };
    let (note, is_ambiguous) = match find_identifier(matcher, groups, index) {
        Some(group) => {
            let note = format!(
                "{}, which may be a number or an identifier, so the column stays text; \
                 if these are numbers, set `type: decimal` and any `group_mark`",
                describe_first_cell(group)
            );
            (Some(note.into()), true)
        }
        None => (note, is_ambiguous),
    };
    let notation = &matcher.notations[index];
    let get_match =
        |group: &CellGroup| group.as_number().filter(|number| number.notation_mask >> index & 1 == 1);
    let get_unitless_match =
        |group: &CellGroup| get_match(group).filter(|number| number.get_unit().is_none());
    let is_integer = |number: NumberMatch| number.integer_notation_mask >> index & 1 == 1;
    let has_number =
        |predicate: &dyn Fn(NumberMatch) -> bool| groups.iter().filter_map(get_unitless_match).any(predicate);
    let is_infinity = |group: &CellGroup| group.as_literal().is_some_and(|literal| literal.is_infinity());
    let build_candidate = |data_type: DataType, unit, is_match: &dyn Fn(&CellGroup) -> bool| Candidate {
        note: note.clone(),
        is_ambiguous,
        ..Candidate::new(build_settings(&data_type, notation, groups, unit), groups, is_match)
    };

    let mut candidates = vec![build_candidate(DataType::Int64, None, &|group| {
        get_unitless_match(group)
            .is_some_and(|number| is_integer(number) && number.kind != NumberKind::BigInteger)
    })];
    let has_fractions = has_number(&|number| number.kind == NumberKind::Ordinary && !is_integer(number));
    let (has_integer_exponent, has_infinity) = (
        has_number(&|number| {
            matches!(number.kind, NumberKind::IntegerWithExponent | NumberKind::AmbiguousExponent)
        }),
        groups.iter().any(is_infinity),
    );
    let is_scientific = has_number(&|number| number.kind == NumberKind::FractionWithExponent);
    if is_scientific || has_infinity || (has_integer_exponent && has_fractions) {
        let is_non_finite = |group: &CellGroup| {
            is_infinity(group) || group.as_literal().is_some_and(|literal| literal.is_any_of(&["nan"]))
        };
        let mut float = build_candidate(DataType::Float64, None, &|group| {
            get_unitless_match(group)
                .is_some_and(|number| number.fits_float && number.kind != NumberKind::BigInteger)
                || (has_infinity && is_non_finite(group))
        });
        if has_infinity {
            float.settings["allow_non_finite"] = true.into();
        }
        candidates.push(float);
    }
    // Integers beyond `int64` are treated as identifiers, unless the input format types them as numbers.
    let has_long_numbers = iter_number_groups(groups)
        .any(|(group, number)| number.kind == NumberKind::BigInteger && !group.is_text());
    if has_fractions || is_scientific || has_integer_exponent || has_long_numbers {
        candidates
            .push(build_candidate(DataType::Decimal, None, &|group| get_unitless_match(group).is_some()));
    }
    let units =
        iter_number_groups(groups).filter_map(|(group, number)| Some((group.count, number.get_unit()?)));
    if let Some((_, unit)) = units.max() {
        // In a column of percentages, 19 without a sign could mean 19% or 1900%.
        let may_omit_unit = |number: NumberMatch| unit != PERCENT || number.kind == NumberKind::ZeroOrOne;
        candidates.push(build_candidate(DataType::Decimal, Some(unit), &|group| {
            get_match(group).is_some_and(|number| {
                number.get_unit().map_or(may_omit_unit(number), |cell_unit| cell_unit == unit)
            })
        }));
    }
    candidates
}

/// Returns a note on a column of digits that could have a type other than the selected one.
pub fn build_digits_note(groups: &[CellGroup], data_type: &DataType) -> Option<Message> {
    let iter_value_groups = || groups.iter().filter(|group| !group.is_null());
    let get_kind = |group: &CellGroup| group.as_number().map(|number| number.kind);
    let all_digits =
        iter_value_groups().all(|group| group.class == CellClass::DigitString || get_kind(group).is_some());
    let find_kind = |expected| iter_value_groups().find(|group| get_kind(group) == Some(expected));
    let note = match data_type {
        DataType::String if all_digits => {
            match iter_value_groups().find(|group| group.class == CellClass::DigitString) {
                Some(group) => Some(format!(
                    "{}, which a number would not preserve, so the column stays text",
                    describe_first_cell(group)
                )),
                None => find_kind(NumberKind::BigInteger).map(|group| {
                    format!(
                        "{}, which is outside the range of `int64`, so the column stays text",
                        describe_first_cell(group)
                    )
                }),
            }
        }
        DataType::Decimal => find_kind(NumberKind::IntegerWithExponent).map(|group| {
            format!(
                "{}; if these are identifiers, a spreadsheet has rounded them",
                describe_first_cell(group)
            )
        }),
        DataType::Int64
            if iter_value_groups().all(|group| get_kind(group) == Some(NumberKind::ZeroOrOne)) =>
        {
            Some("every value is 0 or 1; `boolean` would also accept them".to_owned())
        }
        DataType::Int64
            if iter_value_groups()
                .all(|group| get_kind(group) == Some(NumberKind::CompactDate) && group.is_text()) =>
        {
            Some("every value is also a date in the format `yyyyMMdd`".to_owned())
        }
        DataType::String
        | DataType::Int8
        | DataType::Int16
        | DataType::Int32
        | DataType::Int64
        | DataType::Float32
        | DataType::Float64
        | DataType::Boolean
        | DataType::Date
        | DataType::Time
        | DataType::Timestamp
        | DataType::Year
        | DataType::YearMonth
        | DataType::Binary
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json
        | DataType::Any => None,
    };
    note.map(Message::from)
}
