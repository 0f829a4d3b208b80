use bytes::Bytes;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::boundaries::StopReason;
use super::document::{DocumentSplitter, RowLocation, parse_document_chunk};
use super::lines::{LineSplitter, parse_ndjson_chunk};
use super::*;
use crate::input::Format::{self, Json, Ndjson};
use crate::input::chunk::{Chunk, ChunkSplitter, InputWindow};
use crate::limits::Limits;
use rowgate_core::error::Error;
use rowgate_core::message::Message;
use rowgate_core::simd::detect_levels;

use rowgate_core::schema::{RowLayout, Schema};

const MAX_ROW_BYTES: usize = 1000;

fn build_name_index(extra_columns: Option<&str>, sensitive: bool) -> std::sync::Arc<RowLayout> {
    let mut document = json!({"columns": [
        {"name": "id", "type": "any"}, {"name": "item", "type": "any", "sensitive": sensitive}
    ]});
    if let Some(choice) = extra_columns {
        document["extra_columns"] = choice.into();
    }
    Schema::compile(&document).unwrap().row_layout
}

/// Returns the line of `offset`, and the number of bytes before it on that line.
fn get_position(input: &[u8], offset: usize) -> (u64, u64) {
    let before = String::from_iter(input[..offset].iter().map(|&byte| char::from(byte.min(0x7f))));
    let before = before.replace("\r\n", "\n").replace('\r', "\n");
    (before.split('\n').count() as u64, before.rsplit('\n').next().unwrap().len() as u64)
}

#[derive(Debug, Default, PartialEq)]
struct ParsedInput {
    /// For each row, its findings or, if it has none, its cells as `CellKind text`.
    rows: Vec<String>,
    notices: Vec<Message>,
    skipped_lines: u64,
}

fn parse_in_steps(
    format: Format,
    input: &[u8],
    names: &RowLayout,
    step: usize,
) -> Result<ParsedInput, Error> {
    let limits = Limits { max_row_bytes: MAX_ROW_BYTES, ..Limits::default() };
    let mut splitter: Box<dyn ChunkSplitter> = match format {
        Json => {
            let path = if input.starts_with(br#"{"rows""#) { "/rows" } else { "" }.parse().unwrap();
            let schema = Schema::compile(&json!({"columns": [{"name": "id", "type": "any"}]})).unwrap();
            Box::new(DocumentSplitter::new(RowLocation { path, ..RowLocation::default() }, &schema, limits))
        }
        _ => Box::new(LineSplitter::new(limits)),
    };
    let mut parsed = ParsedInput::default();
    let (mut offset, mut size) = (0, step);
    loop {
        let bytes = &input[offset..input.len().min(offset + size)];
        let is_last = offset + size > input.len();
        let (line, column) = get_position(input, offset);
        let bounds =
            splitter.find_chunk_bounds(InputWindow { bytes, is_last, line, column, max_rows: step })?;
        if bounds.consumed_bytes == 0 && is_last {
            return Ok(parsed);
        }
        let (first_line, first_column) = get_position(input, offset + bounds.start);
        let bytes = Bytes::copy_from_slice(&bytes[bounds.start..bounds.end]);
        let mut chunk = Chunk::new(bytes, first_line, first_column);
        chunk.row_ranges = splitter.take_row_ranges();
        let mut block = if format == Json {
            parse_document_chunk(&chunk, names)
        } else {
            parse_ndjson_chunk(&chunk, names)
        }?;
        assert!(block.row_count() <= step);
        for row in 0..block.row_count() {
            let violations = block
                .parse_errors()
                .iter()
                .filter(|finding| finding.row == row)
                .map(|finding| &finding.violation);
            let mut parts: Vec<_> =
                violations.map(|violation| format!("{:?} {}", violation.code, violation.message)).collect();
            if parts.is_empty() {
                let cells = (0..block.width).map(|column| block.get_cell(row, column));
                parts.extend(cells.map(|cell| format!("{:?} {}", cell.kind, cell.text)));
            }
            parsed.rows.push(parts.join("|"));
        }
        for notice in block.take_notices() {
            if !parsed.notices.contains(&notice) {
                parsed.notices.push(notice);
            }
        }
        parsed.skipped_lines += block.skipped_lines;
        offset += bounds.consumed_bytes;
        size = if bounds.consumed_bytes == 0 { size * 2 } else { step };
    }
}

/// Parses `input`, and asserts that the result is independent of the chunk size.
fn parse_with_names(format: Format, input: &[u8], names: &RowLayout) -> Result<ParsedInput, Error> {
    let whole = parse_in_steps(format, input, names, 1 << 20);
    for step in [1, 3, 7, 70] {
        assert_eq!(parse_in_steps(format, input, names, step), whole, "in steps of {step}");
    }
    whole
}

fn parse_input(format: Format, input: impl AsRef<[u8]>) -> Result<ParsedInput, Error> {
    parse_with_names(format, input.as_ref(), &build_name_index(None, false))
}

#[test]
fn row_parses_identically_in_every_framing() {
    let nested = |depth: usize| format!(r#"{{"id":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    let (deepest, too_deep, far_too_deep) = (nested(127), nested(128), nested(300));
    let cases: &[(&[u8], &str)] = &[
        (br#"{"item":"a,]}","id":-1.50e+3}"#, "Number -1.50e+3|JsonString a,]}"),
        (br#"{ "ID" : true , "item" : null }"#, "Bool true|Missing "),
        (b"{}", "Absent |Absent "),
        (b"{ }", "Absent |Absent "),
        (br#"{"id":NaN,"item":-Infinity}"#, "NonFinite NaN|NonFinite -Infinity"),
        (br#"{"\u0069d":"\"\\\n\u00e9\ud83d\ude00"}"#, "JsonString \"\\\né😀|Absent "),
        (br#"{"id":{"a": [1, "]"]},"item":""}"#, r#"JsonContainer {"a": [1, "]"]}|JsonString "#),
        (br#"{"id":"\u0000","item":"\ud800x"}"#, "InvalidText \0|InvalidText \\ud800x"),
        (b"{\"id\":\"caf\xe9\",\"item\":\"\0\"}", "InvalidText caf?|InvalidText \0"),
        (br#"{"id":["\udc00"],"item":["\u0000"]}"#, r#"InvalidText ["\udc00"]|InvalidText ["\u0000"]"#),
        (br#"{"id":["\ud800"],"item":["\\u0000"]}"#, r#"InvalidText ["\ud800"]|JsonContainer ["\\u0000"]"#),
        (b"{\"caf\xe9\":1}", "InvalidText a key"),
        (br#"{"id":null,"id":2}"#, r#"MalformedRow expected each key once, got "id" twice"#),
        (br#"{"x":1,"x":2}"#, r#"MalformedRow expected each key once, got "x" twice"#),
        (br#"{"id":1,"ID":2}"#, r#"MalformedRow expected one key for the column "id", got "id" and "ID""#),
        (b"7", "MalformedRow expected a JSON object, got a number"),
        (b"[1,2]", "MalformedRow expected a JSON object, got an array"),
        (deepest.as_bytes(), "JsonContainer [["),
        (too_deep.as_bytes(), "MalformedRow expected at most 128 levels"),
        (far_too_deep.as_bytes(), "MalformedRow expected at most 128 levels"),
        (br#"{"itme":1}"#, r#"UnknownColumn the key "itme" matches no column; rename it to "item""#),
        (br#"{"itme":1,"item":null}"#, "Absent |Missing "),
        (br#"{"rows":[{"id":1}]}"#, r#"UnknownColumn the key "rows""#),
    ];
    let framings =
        [(Json, "[", ",", "]"), (Json, "{\"rows\" : [\r\n", " ,\r\n", "\n] }\r\n"), (Ndjson, "", "\r\n", "")];
    for &(row, expected) in cases {
        for (format, open, between, close) in framings {
            let input = [open.as_bytes(), row, between.as_bytes(), row, close.as_bytes()].concat();
            let rows = parse_input(format, input).unwrap().rows;
            assert_eq!(rows, [rows[0].as_str(); 2]);
            assert!(rows[0].starts_with(expected), "{:?} is not {expected:?}", rows[0]);
        }
    }
}

#[test]
fn malformed_array_fails_at_its_first_invalid_byte() {
    let missing_quote = format!(r#"[{{"id":"a}},{}{{}}]"#, r#"{"id":1},"#.repeat(200));
    for (input, expected) in [
        (r#"[{"id":1},{"id":2}"#, "truncated at line 1, column 19"),
        ("[{},", "truncated at line 1, column 5"),
        ("[ ", "truncated at line 1, column 3"),
        (r#"{"rows":[{}]"#, "truncated at line 1, column 13"),
        ("\r\n[{},\r\n{},\r]", "invalid at line 4, column 1: expected a value, got ']'"),
        ("[{},,{}]", "invalid at line 1, column 5"),
        ("[{} {}]", "invalid at line 1, column 5"),
        ("[{}}", "invalid at line 1, column 4"),
        (r#"[{"id":007}]"#, "without leading zeros"),
        (r#"[{"id":[1,]}]"#, "invalid at line 1, column 11"),
        ("[{}]\n7", "line 2, column 1: expected another array or object"),
        (r#"{"rows":[],"more":[1,]}"#, "invalid at line 1, column 22"),
        (r#"{"rows":[{"id":}],"more":?}"#, "invalid at line 1, column 16"),
        (&missing_quote, "invalid at line 1, column 14"),
    ] {
        let message = parse_input(Json, input).unwrap_err().to_string();
        assert!(message.contains(expected), "{input}: {message}");
    }
    for input in ["[]", " [ ] ", r#"{"rows":[]}"#] {
        assert_eq!(parse_input(Json, input), Ok(ParsedInput::default()));
    }
}

#[test]
fn invalid_text_in_a_nested_value_does_not_mask_a_syntax_error() {
    for invalid_text in [r"\ud800", "\0"] {
        let rows = |rest: &str| format!(r#"[{{"other":["{invalid_text}",{rest}]}}]"#);
        assert!(parse_input(Json, rows("1")).is_ok(), "{invalid_text}");
        let column = format!("column {}", rows("").len() - 2);
        assert!(parse_input(Json, rows("oops")).unwrap_err().to_string().contains(&column), "{invalid_text}");
    }
}

#[test]
fn malformed_line_rejects_only_its_row() {
    let parsed = parse_input(Ndjson, "{\"id\":\n\r\n \t\r{} x\r{\"id\":1}\n").unwrap();
    let expected = [
        "MalformedRow invalid JSON at column 7: expected a value, but the line ends there",
        "MalformedRow invalid JSON at column 4: expected the end of the line, got 'x'",
        "Number 1|Absent ",
    ];
    assert_eq!(parsed.rows, expected);
    assert_eq!(parsed.skipped_lines, 2);
}

#[test]
fn the_row_limit_is_inclusive() {
    for (format, open, close) in [(Json, "[\n", "]"), (Ndjson, "\n", "\r\n")] {
        let input = |bytes: usize| format!(r#"{open}{{"id":"{}"}}{close}"#, "x".repeat(bytes - 9));
        assert!(parse_input(format, input(MAX_ROW_BYTES)).is_ok());
        let message = parse_input(format, input(MAX_ROW_BYTES + 1)).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains("max_row_bytes"), "{message}");
    }
}

#[test]
fn unknown_keys_follow_the_schema() {
    let parsed = |extra, sensitive| {
        parse_with_names(Ndjson, br#"{"itme":1,"zip":2}"#, &build_name_index(extra, sensitive)).unwrap()
    };
    assert_eq!(parsed(None, false).notices, [r#"the key "zip" matches no column and was ignored"#]);
    assert_eq!(parsed(Some("ignore"), false).notices.len(), 2);
    assert_eq!(parsed(Some("reject"), false).rows[0].matches("UnknownColumn").count(), 2);
    let redacted = format!("{:?}", parsed(None, true));
    assert!(!redacted.contains("itme") && !redacted.contains("zip"), "{redacted}");
}

#[test]
fn format_is_detected() {
    for (start, expected) in [
        (" [\n{\"id\"", Some(Json)),
        ("[]", Some(Json)),
        ("[7, {\"id\"", Some(Json)),
        (r#"{"rows":[{"id""#, Some(Json)),
        (r#"{"count":1,"rows":[{}]}"#, Some(Json)),
        ("{\n  \"data\": []\n}", Some(Json)),
        (r#"{"id":1}"#, Some(Ndjson)),
        ("{\"rows\":3}\n", Some(Ndjson)),
        ("{\"rows\":[1],\"id\":1}\n{", Some(Ndjson)),
        ("{id:1}\n{\"id\":2}", Some(Ndjson)),
        ("[id],[name]\n", None),
        ("[2024],[2025]\n", None),
        ("{id},{name}\n1,a", None),
        ("id,name", None),
        ("", None),
    ] {
        assert_eq!(detect_format(start.as_bytes()), expected, "{start}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 1000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn strings_written_by_serde_round_trip(texts in prop::collection::vec(r#"[\\"\]},a é😀\n\x01]{0,80}"#, 0..5)) {
        let input = Value::from_iter(texts.iter().map(|text| json!({"id": text}))).to_string();
        let expected: Vec<_> = texts.iter().map(|text| format!("JsonString {text}|Absent ")).collect();
        prop_assert_eq!(parse_input(Json, input).unwrap().rows, expected);
    }

    #[test]
    fn mutated_input_is_valid_exactly_when_serde_accepts_it(
        edits in prop::collection::vec((0..1000_usize, r#"[\\"\[\]{},:0e. \r\n-]?"#, 0..2_usize), 1..3),
    ) {
        let row = r#"{"id":-10.5e1, "item":"a\"\\b","x":[true,{"y":null}] }"#;
        let mut input = format!("[{row},\n{row},\r\n{row}]");
        for (offset, text, removed_bytes) in edits {
            let offset = offset % input.len();
            input.replace_range(offset..offset + removed_bytes, &text);
        }
        let count_rows = |document: serde_json::Result<Value>| match document.ok()? {
            Value::Array(rows) => Some(rows.len()),
            other => other.is_object().then_some(1),
        };
        let expected: Option<usize> = serde_json::Deserializer::from_str(&input).into_iter().map(count_rows).sum();
        prop_assert_eq!(parse_input(Json, &input).ok().map(|outcome| outcome.rows.len()), expected);
        prop_assert!(parse_input(Ndjson, &input).is_ok());
        detect_format(input.as_bytes());
    }
}

#[test]
fn boundary_scanner_finds_every_item_at_each_simd_level() {
    let items: Vec<String> =
        (0..100).map(|id| format!(r#"{{"id":{id},"item":"a\"]}},","tags":[{id}]}},"#)).collect();
    let flat_items = vec![r#"{"id":1,"item":"a"},"#.to_owned(); 100];
    for level in detect_levels() {
        for items in [&items, &flat_items] {
            let text = items.concat() + "{}]";
            let scan = |max_items| boundaries::scan_items(level, text.as_bytes(), max_items, MAX_ROW_BYTES);
            assert_eq!(scan(usize::MAX), (text.len(), 101, StopReason::ArrayClosed), "{level:?}");
            for item_count in [1, 37, 100] {
                assert_eq!(
                    scan(item_count),
                    (items[..item_count].concat().len(), item_count, StopReason::ArrayOpen),
                    "{level:?}"
                );
            }
        }
    }
}
