//! Hints: the schema option or the known data corruption that explains a group of findings.
//!
//! Hints are computed from a sample of values after validation, so they cannot affect a row's status.

mod context;
mod corruption;
mod dates;
mod footer_pattern;
mod model;
mod numbers;
mod passing_values;
mod safety;
mod sample;
mod settings;
mod totals;

pub use self::context::HintContext;
pub use self::dates::{
    TIME_PATTERNS, get_year_first_pattern, has_short_year, is_far_future, is_year_first_date,
    iter_date_patterns,
};
pub use self::footer_pattern::build_footer_pattern;
pub use self::model::{Fix, Hint};
pub use self::passing_values::PassingValues;
pub use self::sample::FailureSample;
pub use self::settings::{BOOLEAN_LITERAL_PAIRS, NULL_MARKERS};
pub use self::totals::{TrailingTotals, starts_with_totals_keyword};
use rowgate_core::finding::FindingCode;
use rowgate_core::types::TypeCategory;

/// Returns the hint for the finding group of `context`, if a likely cause is found.
pub fn build_hint(context: &HintContext<'_>) -> Option<Hint> {
    let HintContext { column, code, .. } = *context;
    if column.sensitive
        || matches!(code, FindingCode::Required | FindingCode::InvalidText | FindingCode::Duplicate)
    {
        return None;
    }
    if let Some(hint) = settings::suggest_lenient_json(context) {
        return Some(hint);
    }
    let option_hint = match (code, column.value_type.get_category()) {
        _ if column.nested.is_some() => None,
        _ if context.sample.describe_matches(settings::is_null_marker) == Some(sample::ALL_VALUES_PHRASE) => {
            None
        }
        (FindingCode::PrecisionLoss, TypeCategory::Number) => {
            numbers::detect_point_as_group_separator(context)
        }
        (FindingCode::OutOfRange, TypeCategory::Number) => numbers::suggest_wider_type(context),
        (FindingCode::WrongType, TypeCategory::Number) => numbers::suggest_notation(context),
        (FindingCode::WrongType, TypeCategory::Bool) => settings::suggest_boolean_literals(context),
        (FindingCode::WrongType, TypeCategory::Date | TypeCategory::Time | TypeCategory::Timestamp) => {
            dates::suggest_date_pattern(context)
        }
        _ => settings::suggest_relaxed_constraint(context),
    };
    [corruption::detect_corruption(context), settings::suggest_null_values(context), option_hint]
        .into_iter()
        .flatten()
        .reduce(Hint::merge)
}
