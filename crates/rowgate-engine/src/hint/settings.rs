//! Suggests null markers, boolean literals and options that relax the constraints on text.

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::FindingCode;
use rowgate_core::types::DataType;
use serde_json::{Value as Json, json};

use super::context::{HintContext, append_unique, can_parse, is_valid_for_column};
use super::model::{Fix, Hint};

pub const NULL_MARKERS: [&str; 11] =
    ["n/a", "na", "n.a.", "null", "none", "nil", "-", "--", "?", "\\n", "(null)"];
pub const BOOLEAN_LITERAL_PAIRS: [(&str, &str); 9] = [
    ("yes", "no"),
    ("y", "n"),
    ("t", "f"),
    ("on", "off"),
    ("ja", "nein"),
    ("oui", "non"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("j", "n"),
];

/// Returns a hint for values of the wrong JSON type under `strict_json`, which no column option can fix.
pub fn suggest_lenient_json(context: &HintContext<'_>) -> Option<Hint> {
    let HintContext { column, sample, is_strict_json, .. } = *context;
    let has_wrong_json_type =
        |cell: Cell<'_>| is_strict_json && !column.value_type.accepts_json_kind(cell.kind);
    let subject = sample.describe_matches(has_wrong_json_type)?;
    let text = format!("{subject} have a JSON type that does not match the column's type.");
    if !sample
        .iter_cells()
        .filter(|&cell| has_wrong_json_type(cell))
        .all(|cell| is_valid_for_column(column, cell))
    {
        return Some(Hint::from_text(text));
    }
    let fix = Fix::from_schema_key("strict_json", false.into());
    Some(Hint { text: format!("{text} Correct them, or set `strict_json: false`."), fix: Some(fix) })
}

pub fn is_null_marker(cell: Cell<'_>) -> bool {
    NULL_MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(cell.text.trim()))
}

pub fn suggest_null_values(context: &HintContext<'_>) -> Option<Hint> {
    let HintContext { column, sample, .. } = *context;
    let subject = sample.describe_matches(is_null_marker)?;
    if column.rejects_null() {
        return Some(Hint::from_text(format!(
            "{subject} look like null markers, but the column is required."
        )));
    }
    let marker_cells = sample.iter_cells().filter(|&cell| is_null_marker(cell));
    let marker_cells = marker_cells.map(|cell| if column.trim { cell.text.trim() } else { cell.text });
    let markers =
        append_unique(column.null_values.iter().map(|marker| json!(marker)).collect(), marker_cells);
    Some(
        context
            .suggest_patch(&format!("{subject} look like null markers."), &json!({"null_values": markers})),
    )
}

pub fn suggest_boolean_literals(context: &HintContext<'_>) -> Option<Hint> {
    let (mut true_values, mut false_values) = (Vec::new(), Vec::new());
    for text in context.sample.iter_cells().map(|cell| cell.text.trim()) {
        let lowercase = text.to_ascii_lowercase();
        let Some(&(true_literal, false_literal)) = BOOLEAN_LITERAL_PAIRS
            .iter()
            .find(|(true_literal, false_literal)| lowercase == *true_literal || lowercase == *false_literal)
        else {
            continue;
        };
        // Add the opposite literal in the same letter case, since it is likely to occur too.
        let opposite = match if lowercase == true_literal { false_literal } else { true_literal } {
            other if text == lowercase => other.to_owned(),
            other if text == lowercase.to_ascii_uppercase() => other.to_ascii_uppercase(),
            other => other[..1].to_ascii_uppercase() + &other[1..],
        };
        let (same_values, other) = if lowercase == true_literal {
            (&mut true_values, &mut false_values)
        } else {
            (&mut false_values, &mut true_values)
        };
        same_values.push(text.to_owned());
        other.push(opposite);
    }
    // Setting a list replaces the default literals, on which accepted rows may depend.
    let build_list = |key: &str, standard: [&str; 4], literals: Vec<String>| {
        let standard = standard.into_iter().filter(|_| !context.covers_all_rows).map(Json::from);
        append_unique(context.get_option_items(key).unwrap_or_else(|| standard.collect()), literals)
    };
    let patch = json!({
        "true_values": build_list("true_values", ["true", "True", "TRUE", "1"], true_values),
        "false_values": build_list("false_values", ["false", "False", "FALSE", "0"], false_values),
    });
    let value_type = context.compile_patched_type(&patch)?;
    let subject = context.sample.describe_matches(|cell| can_parse(&value_type, cell))?;
    Some(context.suggest_patch(&format!("{subject} are other spellings of true and false."), &patch))
}

pub fn suggest_relaxed_constraint(context: &HintContext<'_>) -> Option<Hint> {
    let HintContext { column, sample, code, .. } = *context;
    let is_padded = |cell: Cell<'_>| {
        let text = cell.text.trim();
        let is_null = column.is_null_value(text) && !column.rejects_null();
        !column.trim && text != cell.text && (is_null || is_valid_for_column(column, cell))
    };
    let trim = sample.describe_matches(is_padded).map(|subject| {
        context.suggest_patch(
            &format!("{subject} are valid without their leading and trailing whitespace."),
            &json!({"trim": true}),
        )
    });
    let other = match code {
        FindingCode::TooLong
            if column.data_type != DataType::Binary
                && sample.max_length > 0
                && (trim.is_none() || !sample.iter_cells().all(is_padded)) =>
        {
            let text = format!(
                "The longest has length {0}. To accept them all, set `max_length: {0}`.",
                sample.max_length
            );
            return Some(context.build_hint_with_fix(text, &json!({"max_length": sample.max_length})));
        }
        FindingCode::NotAllowed if column.data_type == DataType::String => {
            suggest_enum_case_variants(context)
        }
        _ => None,
    };
    trim.into_iter().chain(other).reduce(Hint::merge)
}

fn suggest_enum_case_variants(context: &HintContext<'_>) -> Option<Hint> {
    let members = context.get_option_items("enum")?;
    let folded: Vec<String> = members.iter().filter_map(Json::as_str).map(str::to_lowercase).collect();
    let differs = |cell: Cell<'_>| {
        let text = cell.text.trim();
        cell.kind != CellKind::JsonContainer
            && folded.contains(&text.to_lowercase())
            && !members.contains(&json!(text))
            && (context.column.trim || text == cell.text)
    };
    let subject = context.sample.describe_matches(differs)?;
    let patch = json!({"ignore_case": true});
    // The patch is invalid if two members differ only in case.
    context.compile_patched_type(&patch)?;
    let text = format!(
        "{subject} differ from an allowed value only in letter case. Correct them, or set `ignore_case: true`."
    );
    Some(context.build_hint_with_fix(text, &patch))
}
