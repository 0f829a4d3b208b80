//! Describes a metric that is outside its expected range.

use rowgate_core::finding::{format_count, format_thousands, quote_value};
use rowgate_core::schema::DriftMetric;

use super::model::MetricKey;
use crate::statistics::round_significant;

pub fn describe_shift(key: MetricKey<'_>, value: f64, range: [f64; 2]) -> String {
    let format_number = |number: f64| match key.metric {
        DriftMetric::RowCount => format_thousands(number as u64),
        DriftMetric::Scale | DriftMetric::Length => round_significant(number, 3).to_string(),
        _ => format!("{}%", round_significant(100.0 * number, 3)),
    };
    let [column, category] = [key.column, key.category].map(|name| quote_value(name.unwrap_or_default()));
    let (actual, [min, max]) = (format_number(value), range.map(format_number));
    let subject = match key.metric {
        DriftMetric::RejectShare => format!("{actual} of the rows are rejected"),
        DriftMetric::NullShare => format!("{actual} of column {column} is null"),
        DriftMetric::Scale => format!("a typical value of column {column} has the magnitude {actual}"),
        DriftMetric::ZeroShare => format!("{actual} of the values of column {column} are zero"),
        DriftMetric::NegativeShare => format!("{actual} of the values of column {column} are negative"),
        DriftMetric::Length => format!("a typical value of column {column} has {actual} bytes"),
        DriftMetric::DistinctShare => format!("{actual} of the values of column {column} are distinct"),
        DriftMetric::CategoryMix => format!("{actual} of the values of column {column} are {category}"),
        _ => format!("the input has {}", format_count(value as u64, "row")),
    };
    format!("{subject}; expected {min} to {max}")
}
