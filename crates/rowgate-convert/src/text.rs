//! String conversions that all languages share.

use serde_json::Value as Json;

/// The contents of a JSON string, or the JSON text of any other value.
pub fn to_unquoted_string(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Encloses `text` in `quote` and doubles each `quote` inside it, as standard SQL and rules do.
pub fn quote_standard(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace(quote, &format!("{quote}{quote}")))
}

/// Iterates over the items of `list`, or over nothing if it is not an array.
pub fn iter_items(list: &Json) -> std::slice::Iter<'_, Json> {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}
