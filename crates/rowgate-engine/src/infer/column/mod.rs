//! Selects each column's type from its statistics.

mod nested;

use rowgate_core::cell::CellKind;
use rowgate_core::finding::format_count;
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::MAX_COLUMNS;
use rowgate_core::types::{DataType, OutputKind};
use serde_json::{Value as Json, json};

use super::boolean_candidates::list_boolean_candidates;
use super::candidate::Candidate;
use super::cell_class::{CellClass, NumberKind};
use super::classifier::Classifier;
use super::constraints::infer_constraints;
use super::numeric_candidates::{DecimalConvention, build_digits_note, list_numeric_candidates};
use super::options::InferenceOptions;
use super::profile::{ColumnProfile, NearMiss, Profile, describe_first_cell, format_value};
use super::settings::compile_type;
use super::sort_key::SortKey;
use super::statistics::{CellGroup, ColumnStatistics, TableStatistics, collect_spellings};
use super::temporal_candidates::list_temporal_candidates;

/// A narrower type than the selected one is reported as a near miss if it has at least this many matches per
/// mismatch.
const MIN_MATCHES_PER_MISMATCH: u64 = 20;

/// Returns the schema's columns and the profile. `names` is `None` at each position that gets no column.
pub fn infer_columns(
    statistics: &TableStatistics,
    names: &[Option<String>],
    classifier: &Classifier,
    options: InferenceOptions,
    delimiter: Option<char>,
) -> (Vec<Json>, Profile) {
    let all_groups = statistics.columns.iter().map(|column| &column.groups[..]);
    let convention = DecimalConvention::new(&classifier.number_matcher, all_groups, delimiter);
    let selector = TypeSelector {
        classifier,
        options,
        convention,
        remaining_fields: &MAX_COLUMNS.into(),
        row_count: statistics.row_count,
        malformed_row_count: statistics.malformed_rows.count,
    };
    let mut profile = Profile { rows: statistics.row_count, notes: Vec::new(), columns: Vec::new() };
    let mut columns = Vec::new();
    for (position, (name, column)) in names.iter().zip(&statistics.columns).enumerate() {
        if let Some(name) = name {
            let (settings, column_profile) = selector.infer_column(name, column);
            columns.push(settings);
            profile.columns.push(column_profile);
        } else if let Some(value_group) = column.groups.iter().find(|group| !group.is_null()) {
            let (number, example) = (position + 1, describe_first_cell(value_group));
            profile.notes.push(message!("column {number} has no name and is omitted, but {example} in it"));
        }
    }
    if let Some((row, line, message)) = &statistics.malformed_rows.first {
        let count = format_count(statistics.malformed_rows.count, "row");
        profile.notes.push(message!(
            "every schema rejects {count} as malformed; the first is row {row}, on line {line}: {message}"
        ));
    }
    (columns, profile)
}

struct TypeSelector<'a> {
    classifier: &'a Classifier,
    options: InferenceOptions,
    convention: DecimalConvention,
    /// The number of nested fields that the schema can still have.
    remaining_fields: &'a std::cell::Cell<usize>,
    row_count: u64,
    malformed_row_count: u64,
}

impl TypeSelector<'_> {
    /// Lists every type that matches at least one value, in order of preference.
    fn list_candidates(&self, name: &str, groups: &[CellGroup]) -> Vec<Candidate> {
        let mut candidates = list_temporal_candidates(name, groups);
        candidates.extend(list_numeric_candidates(&self.classifier.number_matcher, groups, self.convention));
        candidates.extend(list_boolean_candidates(groups));
        for (data_type, class) in [
            (DataType::Uuid, CellClass::Uuid),
            (DataType::Geography, CellClass::Geography),
            (DataType::Json, CellClass::Json),
        ] {
            if groups.iter().any(|group| group.class == class) {
                let is_json_scalar = |group: &CellGroup| {
                    class == CellClass::Json && matches!(group.kind, CellKind::Number | CellKind::Bool)
                };
                candidates.push(Candidate::new(json!({"type": data_type}), groups, |group| {
                    group.class == class || is_json_scalar(group)
                }));
            }
        }
        candidates.retain(|candidate| candidate.match_count > 0);
        candidates
    }

    fn infer_column(&self, name: &str, statistics: &ColumnStatistics) -> (Json, ColumnProfile) {
        let groups = &statistics.groups[..];
        let candidates =
            if self.options.only_strings { Vec::new() } else { self.list_candidates(name, groups) };
        let best = candidates
            .iter()
            .min_by_key(|candidate| candidate.mismatch_count)
            .filter(|best| best.match_count >= best.mismatch_count);
        let accepted = best.filter(|best| {
            !best.is_ambiguous
                && self.options.tolerance.allows(best.mismatch_count, best.match_count + best.mismatch_count)
        });
        let text_candidate = build_text_candidate(groups);
        let selected = accepted.unwrap_or(&text_candidate);

        let mut column = json!({"name": name});
        selected
            .settings
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| column[key] = value.clone());
        let markers = collect_spellings(selected.iter_unmatched(groups).filter(|group| group.is_null()));
        if !markers.is_empty() {
            column["null_values"] = json!([&[""], &markers[..]].concat());
        }

        let invalid_groups = groups.iter().filter(|group| group.class == CellClass::Invalid);
        let iter_value_groups = || selected.iter_matched(groups).chain(selected.iter_mismatched(groups));
        let non_null_count: u64 = iter_value_groups().chain(invalid_groups).map(|group| group.count).sum();
        let is_narrower = |other: &&Candidate| {
            let narrows = matches!(
                (&other.data_type, &selected.data_type),
                (DataType::Int64, DataType::Decimal | DataType::Float64)
                    | (DataType::Date, DataType::Timestamp)
            );
            narrows && other.mismatch_count * MIN_MATCHES_PER_MISMATCH <= other.match_count
        };
        let near_miss_candidates = best.into_iter().chain(candidates.iter().filter(is_narrower));
        let mut profile = ColumnProfile {
            name: name.to_owned(),
            data_type: selected.data_type.clone(),
            nulls: self.row_count - self.malformed_row_count - non_null_count,
            min_length: iter_value_groups().map(|group| group.length_range.0).min().unwrap_or(0),
            max_length: iter_value_groups().map(|group| group.length_range.1).max().unwrap_or(0),
            near_misses: near_miss_candidates
                .filter_map(|candidate| NearMiss::from_candidate(candidate, groups, self.row_count))
                .collect(),
            min: None,
            max: None,
            notes: Vec::new(),
        };
        profile
            .notes
            .extend(best.filter(|best| best.is_ambiguous).or(accepted).and_then(|best| best.note.clone()));
        if !self.options.only_strings {
            profile.notes.extend(build_digits_note(groups, &selected.data_type));
        }
        profile.notes.extend(build_column_notes(groups, selected, self.row_count));
        let max_scale = compute_range(selected, groups, &mut profile);
        let members = statistics.members.as_deref().filter(|_| selected.data_type == DataType::Json);
        if let Some(Json::Object(settings)) = members.and_then(|members| {
            self.infer_nested_type(name, members, selected.match_count, &mut profile.notes)
        }) {
            profile.data_type = DataType::from_options(&settings).unwrap_or(DataType::Json);
            settings.into_iter().for_each(|(key, value)| column[key] = value);
        }
        if self.options.is_tight {
            // `scale: 0` would reject a large number with an exponent as a rounded identifier.
            let has_exponent = |group: &CellGroup| {
                group.as_number().is_some_and(|number| {
                    matches!(number.kind, NumberKind::IntegerWithExponent | NumberKind::AmbiguousExponent)
                })
            };
            let scale = (max_scale > 0 || !groups.iter().any(has_exponent)).then_some(max_scale);
            infer_constraints(
                &mut column,
                &profile,
                &statistics.distinct_values,
                selected.match_count,
                scale,
            );
        }
        (column, profile)
    }
}

/// Returns the fallback candidate, `string` or `any`, which matches every value.
fn build_text_candidate(groups: &[CellGroup]) -> Candidate {
    let is_nested =
        groups.iter().any(|group| matches!(group.kind, CellKind::JsonContainer | CellKind::NonFinite));
    let settings = json!({"type": if is_nested { DataType::Any } else { DataType::String }});
    Candidate::new(settings, groups, |group| !matches!(group.class, CellClass::Empty | CellClass::Invalid))
}

fn build_column_notes(groups: &[CellGroup], selected: &Candidate, row_count: u64) -> Vec<Message> {
    let mut notes = Vec::new();
    for group in groups.iter().filter(|group| group.class == CellClass::Invalid) {
        let cause = match group.kind {
            CellKind::Error => message!("a spreadsheet error"),
            _ => message!("a NUL or undecodable bytes; if the file is not UTF-8, set ", Parameter::Encoding),
        };
        let (count, example) = (format_count(group.count, "row"), describe_first_cell(group));
        notes.push(message!("every schema rejects {count} ({example}) for ", cause));
    }
    let null_markers = collect_spellings(selected.iter_matched(groups).filter(|group| group.is_null()));
    if !null_markers.is_empty() && selected.data_type == DataType::String {
        let marker_list = null_markers.into_iter().map(format_value).collect::<Vec<_>>().join(", ");
        notes.push(message!("{marker_list} is kept as text; if it means null, add it to `null_values`"));
    }
    if row_count > 0 && groups.iter().all(|group| group.class == CellClass::Empty) {
        notes.push("every value is null, so the type is unknown".into());
    }
    notes
}

/// Sets `profile.min` and `profile.max` as the `selected` type parses them, and returns the maximum scale.
fn compute_range(selected: &Candidate, groups: &[CellGroup], profile: &mut ColumnProfile) -> usize {
    let value_type = compile_type(&selected.settings);
    let cells = selected.iter_matched(groups).flat_map(CellGroup::iter_extrema);
    let mut sorted: Vec<_> =
        cells.map(|cell| (SortKey::from_value(&value_type.parse_value(cell)), cell)).collect();
    sorted.retain(|(sort_key, _)| !matches!(sort_key, SortKey::Unordered));
    sorted.sort_by(|(left, _), (right, _)| left.compare(right));
    [profile.min, profile.max] = [sorted.first(), sorted.last()].map(|extreme| {
        let mut canonical = Vec::new();
        match value_type.write_canonical(extreme?.1, &mut canonical) {
            OutputKind::Unquoted => serde_json::from_slice(&canonical).ok(),
            _ => String::from_utf8(canonical).ok().map(Json::from),
        }
    });
    sorted.iter().map(|(sort_key, _)| sort_key.get_scale() as usize).max().unwrap_or(0)
}
