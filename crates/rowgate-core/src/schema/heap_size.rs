//! Memory estimates for a schema document, so that callers can reserve memory before they allocate it.

use serde_json::Value as Json;

/// The minimum allocation size of a string.
const TEXT_BYTES: usize = 16;
/// The key, hash and index of an entry in a mapping.
const ENTRY_BYTES: usize = 48;
/// A compiled schema holds the document, each column's options, and the sets that are built from them.
const DOCUMENT_COPY_COUNT: usize = 3;
const COLUMN_BYTES: usize = 1 << 10;
/// The expression tree of a rule or a check, for each byte of its `check`.
const RULE_BYTES_PER_BYTE: usize = 32;

/// Returns an upper bound on the number of values in a JSON or YAML text.
pub fn count_items(text: &[u8]) -> usize {
    text.iter().filter(|byte| b",\r\n]}".contains(byte)).count()
}

/// Estimates the peak memory of parsing the JSON `text`, including `text` itself.
pub fn estimate_parsed_bytes(text: &[u8]) -> usize {
    3 * text.len() + count_items(text) * (size_of::<Json>() + TEXT_BYTES + ENTRY_BYTES)
}

/// Estimates the size of the schema compiled from `document`, excluding its patterns and lists.
pub fn estimate_compiled_bytes(document: &Json) -> usize {
    let get_items = |key: &str| document[key].as_array().map_or(&[][..], Vec::as_slice);
    let rule_bytes: usize = get_items("rules")
        .iter()
        .chain(get_items("checks"))
        .filter_map(|rule| rule["check"].as_str())
        .map(str::len)
        .sum();
    DOCUMENT_COPY_COUNT * estimate_value_bytes(document)
        + get_items("columns").iter().map(estimate_column_bytes).sum::<usize>()
        + RULE_BYTES_PER_BYTE * rule_bytes
}

/// Each member of `column` holds another copy of its mapping, and has a projection.
fn estimate_column_bytes(column: &Json) -> usize {
    let fields = column["fields"].as_array().into_iter().flatten();
    let members = fields.chain(column.get("items")).chain(column.get("values"));
    let estimate_member_bytes =
        |member| COLUMN_BYTES + estimate_value_bytes(member) + estimate_column_bytes(member);
    COLUMN_BYTES + members.map(estimate_member_bytes).sum::<usize>()
}

fn estimate_value_bytes(value: &Json) -> usize {
    size_of::<Json>()
        + match value {
            Json::Null | Json::Bool(_) => 0,
            Json::Number(number) => number.as_str().len().max(TEXT_BYTES),
            Json::String(text) => text.len().max(TEXT_BYTES),
            Json::Array(items) => items.iter().map(estimate_value_bytes).sum(),
            Json::Object(entries) => {
                entries.iter().map(|(key, item)| ENTRY_BYTES + key.len() + estimate_value_bytes(item)).sum()
            }
        }
}
