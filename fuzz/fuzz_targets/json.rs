//! Fuzzes NDJSON and JSON arrays: compares block sizes, and the results with `serde_json`.
#![no_main]

use std::collections::HashSet;

use rowgate_engine::{Format, Limits, OutputFormat, RowFormat};

use rowgate_fuzz::{Choices, Outcome, build_options, compile_schema, validate_at_two_block_sizes};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

const COLUMNS: [&str; 3] = ["a", "b", "c:d"];
const FRAGMENTS: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    ",",
    "\"",
    "\\",
    "\\\"",
    "\\u00e9",
    "\\ud83e\\udd80",
    "é",
    " ",
    "\n",
    "\r\n",
    "null",
    "true",
    "false",
    "-0.5",
    "10",
    "1e5",
    "\"x\"",
    "\"a,}\"",
    "{\"a\":",
    ",\"b\":",
    ", \"c:d\": ",
    ",\"other\":",
    "}¶{\"a\":",
    "{\"a\":1,\"b\":\"x\"}¶",
    "{\"a\": 2.50, \"b\": null, \"c:d\": [1, {}]}¶",
    "{\"b\":true,\"a\":\"y\"}¶",
    "{\"a\":1,\"b\":\"x\"}¶{\"a\":22,\"b\":\"yy\"}¶{\"a\":3,\"b\":\"\"}¶{\"a\":-4,\"b\":\"z\"}¶",
    "a text that is long enough to cross the end of a chunk",
    "1234567890123456",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut choices = Choices(data);
    let format = choices.choose_item(&[Format::Ndjson, Format::Json]);
    let (mut options, mut limits) = (build_options(format), Limits::default());
    options.output_formats[0] = Some(RowFormat::Converted(OutputFormat::Ndjson));
    options.read_options.set_option("records_path", "").unwrap();
    let mut columns = COLUMNS.map(|name| json!({"name": name, "type": "any", "sensitive": name == "a"}));
    let mut document = json!({"extra_columns": "ignore", "null_values": []});
    let uses_defaults = !choices.choose_one_in(3);
    if !uses_defaults {
        columns[0]["type"] = choices.choose_item(&["int8", "decimal", "string", "boolean", "json"]).into();
        columns[0]["unique"] = choices.choose_one_in(3).into();
        columns[1]["required"] = choices.choose_one_in(3).into();
        document["strict_json"] = choices.choose_one_in(2).into();
        document["extra_columns"] = choices.choose_item(&["keep", "reject"]).into();
        limits.max_row_bytes = choices.choose_item(&[1 << 20, 1 << 20, 70]);
    }
    document["columns"] = json!(columns);
    let Some(schema) = compile_schema(&document) else { return };
    let block_bytes = choices.choose_item(&[1, 1, 7, 64, 150]);
    let (start, row_separator, end) =
        if format == Format::Json { ("[", ",", "{}]") } else { ("{}\n", "\n", "") };
    let fragments: Vec<_> = FRAGMENTS.iter().map(|fragment| fragment.replace('¶', row_separator)).collect();
    let rows = choices.expand_body(&fragments.iter().map(String::as_str).collect::<Vec<_>>());
    let body = [start.as_bytes(), &rows, end.as_bytes()].concat();
    let outcome = validate_at_two_block_sizes(&schema, &options, limits, &body, block_bytes);
    let errors = outcome.as_ref().map(Outcome::parse_error_codes);

    // Rowgate accepts Python's `NaN` and `Infinity`, and reports invalid text per cell.
    let is_comparable = |text: &&str| {
        uses_defaults && !["NaN", "Infinity", "\0", "\\u0000"].iter().any(|item| text.contains(item))
    };
    let Some(text) = str::from_utf8(&body).ok().filter(is_comparable) else { return };
    let items: Vec<&str> = match (format, serde_json::from_str::<Vec<&RawValue>>(text)) {
        (Format::Ndjson, _) => {
            text.split(['\r', '\n']).filter(|line| !line.trim_matches([' ', '\t']).is_empty()).collect()
        }
        (_, Ok(items)) => items.into_iter().map(RawValue::get).collect(),
        // The fragments can close the array and start another document.
        (_, Err(_))
            if serde_json::Deserializer::from_str(text)
                .into_iter::<IgnoredAny>()
                .all(|item| item.is_ok()) =>
        {
            return;
        }
        (_, Err(error)) => return assert!(outcome.is_err(), "{error}, but {outcome:?}"),
    };
    // Parsers disagree on lone surrogates and deep nesting.
    let is_disputed = |item: &&str| {
        serde_json::from_str::<IgnoredAny>(item).is_ok() && serde_json::from_str::<Value>(item).is_err()
    };
    if !items.iter().any(is_disputed) && text.matches(['[', '{']).count() < 120 {
        compare_with_serde_json(&items, &errors.unwrap(), &outcome.as_ref().unwrap().accepted);
    }
});

fn compare_with_serde_json(items: &[&str], errors: &[Vec<String>], accepted: &str) {
    assert_eq!(errors.len(), items.len());
    let mut accepted = accepted.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    for (item, codes) in items.iter().zip(errors) {
        let output = codes.is_empty().then(|| accepted.next().unwrap());
        let Ok(Value::Object(object)) = serde_json::from_str(item) else {
            assert_eq!(codes, &["malformed_row"], "{item}");
            continue;
        };
        let keys = serde_json::Deserializer::from_str(item).deserialize_map(KeyVisitor).unwrap();
        let is_alias = |key: &String| {
            !COLUMNS.contains(&&**key) && COLUMNS.contains(&key.trim().to_lowercase().as_str())
        };
        if keys.iter().collect::<HashSet<_>>().len() < keys.len() {
            assert_eq!(codes, &["malformed_row"], "{item}");
        } else if !keys.iter().any(is_alias) {
            let output = output.unwrap_or_else(|| panic!("{item} got {codes:?}"));
            for name in COLUMNS {
                assert_eq!(&output[name], object.get(name).unwrap_or(&Value::Null), "{item}");
            }
        }
    }
    assert_eq!(accepted.next(), None);
}

/// Collects the keys of an object, including duplicates.
struct KeyVisitor;

impl<'de> Visitor<'de> for KeyVisitor {
    type Value = Vec<String>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .map(|entry| entry.map(|(key, IgnoredAny)| key))
            .collect()
    }
}
