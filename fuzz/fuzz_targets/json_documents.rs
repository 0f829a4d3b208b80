//! Fuzzes `records_path` and envelope detection: compares block sizes, and the rows with `serde_json`.
#![no_main]

use rowgate_engine::{Format, Limits, OutputFormat, RowFormat};
use rowgate_fuzz::{Choices, build_options, compile_schema, validate_at_two_block_sizes};
use serde_json::{Value, json};

const PATHS: &[&str] = &["/a", "/a/*", "/a/*/b", "/*/a", "/a/b", "/*", "/a/1", "/*/*/b", ""];
const SEPARATORS: &[&str] = &["", " ", "\n", "\r\n"];

/// Generates a value in which each `id` is unique and ascending.
fn generate_value(choices: &mut Choices<'_>, depth: usize, next_id: &mut u64) -> Value {
    let length = if depth < 5 { choices.choose_index(4) } else { 0 };
    match choices.choose_index(6) {
        0 | 1 => {
            *next_id += 1;
            json!({"id": *next_id})
        }
        2 => (0..length).map(|_| generate_value(choices, depth + 1, next_id)).collect(),
        3 | 4 => ["a", "c\"]", "b"]
            .into_iter()
            .take(length)
            .map(|key| (key, generate_value(choices, depth + 1, next_id)))
            .collect(),
        _ => [json!(null), json!(-1.5e10), json!("}],\\"), json!(true)][length].clone(),
    }
}

/// The reference implementation of `records_path`.
fn collect_rows<'a>(value: &'a Value, segments: &[&str], is_item: bool, rows: &mut Vec<&'a Value>) {
    let mut descend = |child, rest, is_item| collect_rows(child, rest, is_item, rows);
    match (segments, value) {
        (["*", rest @ ..], Value::Array(items)) => items.iter().for_each(|item| descend(item, rest, true)),
        (["*", rest @ ..], Value::Object(members)) => {
            members.values().for_each(|item| descend(item, rest, true))
        }
        ([segment, rest @ ..], _) => {
            value.pointer(&format!("/{segment}")).into_iter().for_each(|child| descend(child, rest, false))
        }
        ([], Value::Array(items)) => rows.extend(items),
        ([], Value::Null) if !is_item => {}
        ([], _) => rows.push(value),
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut choices = Choices(data);
    let mut options = build_options(Format::Json);
    options.output_formats[0] = Some(RowFormat::Converted(OutputFormat::Ndjson));
    if !choices.choose_one_in(3) {
        options.read_options.set_option("records_path", choices.choose_item(PATHS)).unwrap();
    }
    let schema =
        compile_schema(&json!({"columns": [{"name": "id", "type": "int64", "required": true}]})).unwrap();
    let block_bytes = choices.choose_item(&[1, 7, 64, 150]);
    let (mut body, mut next_id) = (String::new(), 0);
    for _ in 0..=choices.choose_index(3) {
        let document = generate_value(&mut choices, 0, &mut next_id);
        let text = if choices.choose_one_in(2) { format!("{document:#}") } else { document.to_string() };
        body += &choices.mutate_text(text);
        body += choices.choose_item(SEPARATORS);
    }
    let outcome =
        validate_at_two_block_sizes(&schema, &options, Limits::default(), body.as_bytes(), block_bytes);
    let documents: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&body).into_iter().collect();
    let Ok(outcome) = outcome else { return };
    let documents = documents.unwrap_or_else(|error| panic!("{error}, but {outcome:?}"));
    let report: Value = serde_json::from_str(&outcome.report).unwrap();
    let segments: Vec<_> =
        report["input"]["records_path"].as_str().unwrap_or("").split('/').skip(1).collect();
    // A mutation can make a key contain an escape, or repeat a key, of which `serde_json` keeps one value.
    let key_count =
        documents.iter().map(|document| document.to_string().matches("\":").count()).sum::<usize>();
    if segments.iter().any(|segment| segment.contains('~')) || key_count != body.matches("\":").count() {
        return;
    }
    let mut rows = Vec::new();
    documents.iter().for_each(|document| collect_rows(document, &segments, false, &mut rows));
    let errors = outcome.parse_error_codes();
    assert_eq!(errors.len(), rows.len(), "{report}");
    let mut accepted = outcome.accepted.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    for (row, codes) in rows.into_iter().zip(errors) {
        let output = codes.is_empty().then(|| accepted.next().unwrap());
        if row.as_object().is_some_and(|row| row.len() == 1) && row["id"].is_i64() {
            assert_eq!(output.as_ref(), Some(row), "{codes:?}");
        }
    }
});
