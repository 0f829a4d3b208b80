//! Fuzzes CSV bodies: compares block sizes, the SIMD and scalar scanners, and the `csv` crate.
#![no_main]

use std::sync::LazyLock;

use regex::Regex;
use rowgate_engine::{Format, Limits};
use rowgate_fuzz::{
    Choices, Outcome, build_options, compile_schema, validate_at_two_block_sizes, validate_body,
};
use serde_json::json;

const FRAGMENTS: &[&str] = &[
    ",",
    "\"",
    "\n",
    "\r\n",
    "\r",
    "\"\"",
    "\",\"",
    ", ",
    "\\",
    "\\\"",
    "#",
    "é",
    "🦀",
    "\u{feff}",
    "a,b,c\n",
    "NA",
    "true",
    "US",
    "AB-123",
    "1,US,x\n",
    "2,AB-123,\"y\"\r\n",
    "\"3\",\"a\"\"b\",\"c\nd\"\n",
    "4,true,\n5, NA ,z\n6,0,z\n7,é,z\n",
    "delivered to door",
    "a cell that is long enough to cross the end of a vector chunk",
];
const OPTIONS: &[(&str, &str)] = &[
    ("escape", "\\"),
    ("multiline", "false"),
    ("multiline", "true"),
    ("comment", "#"),
    ("footer_pattern", "[0-9],US,.*"),
    ("skip_footer", "1"),
    ("skip_empty_rows", "false"),
    ("delimiter", ","),
];
/// RFC 4180, with any line end, and with quotes inside an unquoted cell.
static WELL_FORMED: LazyLock<Regex> = LazyLock::new(|| {
    let cell = r#"("([^"\x00]|"")*"|[^",\r\n\x00][^,\r\n\x00]*|)"#;
    Regex::new(&format!("^({cell}[,\r\n])*{cell}$")).unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut choices = Choices(data);
    let (mut options, mut limits) = (build_options(Format::Csv), Limits::default());
    let header = choices.choose_item(&["a,b,c\n", "a,b,c\r", "a, b, c\r\n", "a,b,c,\n", "c,b,a,d\n", "b\n"]);
    let mut middle_column = json!({"name": "b", "type": "string"});
    let uses_defaults = choices.choose_one_in(3);
    if uses_defaults {
        // The `csv` crate does not detect stray quotes.
        options.read_options.multiline = Some(true);
    } else {
        middle_column["type"] =
            choices.choose_item(&["string", "string", "boolean", "any", "int8", "date"]).into();
        let settings = [
            json!({"min_length": 2, "max_length": 6}),
            json!({"max_length": 2, "length_unit": "utf16"}),
            json!({"enum": ["US", "é", "delivered to door"]}),
            json!({"pattern": "[A-Z]{2}-[0-9]{1,14}"}),
            json!({"pattern": "[a-z ]+"}),
            json!({"true_values": ["US", "delivered to door"]}),
            json!({"trim": true}),
            json!({"required": true}),
            json!({"unique": true}),
            json!({"default": "US"}),
            json!({"null_values": ["NA", "true"]}),
        ];
        for _ in 0..choices.choose_index(4) {
            let setting = settings[choices.choose_index(settings.len())].as_object().unwrap().clone();
            middle_column.as_object_mut().unwrap().extend(setting);
        }
        for _ in 0..choices.choose_index(3) {
            let (name, text) = choices.choose_item(OPTIONS);
            options.read_options.set_option(name, text).unwrap();
        }
        limits.max_row_bytes = choices.choose_item(&[1 << 20, 1 << 20, 30, 70]);
    }
    let columns = json!([{"name": "a", "type": "string"}, middle_column, {"name": "c", "type": "string"}]);
    let Some(schema) = compile_schema(&json!({"columns": columns})) else { return };
    let block_bytes = choices.choose_item(&[1, 1, 7, 64, 150]);
    let body = [header.as_bytes(), &choices.expand_body(FRAGMENTS)].concat();
    let Ok(outcome) = validate_at_two_block_sizes(&schema, &options, limits, &body, block_bytes) else {
        // With a one-column header, header detection continues into the body.
        return assert!(!uses_defaults || header == "b\n", "a body with a valid header was rejected");
    };
    let rows = outcome.parse_error_codes().len();

    // A comment character disables the SIMD scanner, and no generated body contains this one.
    if options.read_options.comment.is_none() {
        options.read_options.set_option("comment", "¬").unwrap();
        assert_eq!(validate_body(&schema, &options, limits, &body).as_ref(), Ok(&outcome));
    }
    if uses_defaults && header.starts_with("a,b,c") && !header.ends_with(",\n") {
        compare_with_csv_crate(&body, &outcome, rows);
    }
});

fn compare_with_csv_crate(body: &[u8], outcome: &Outcome, rows: usize) {
    if !str::from_utf8(body)
        .is_ok_and(|text| WELL_FORMED.is_match(text) && !text.contains(['\u{feff}', '\x1a']))
    {
        return;
    }
    // The `csv` crate does not report which empty cells were quoted, so rows of empty cells are excluded.
    let has_text = |record: &Vec<String>| record.iter().any(|cell| !cell.is_empty());
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(body);
    let records = reader.records().map(|record| record.unwrap().iter().map(str::to_owned).collect());
    let records: Vec<Vec<String>> = records.filter(has_text).collect();
    // Rowgate skips a repeated header or `sep=` line.
    if records.iter().any(|record| {
        record.get(..3).is_some_and(|cells| cells == ["a", "b", "c"])
            || record[0].eq_ignore_ascii_case("sep=")
    }) {
        return;
    }
    let (complete, ragged): (Vec<_>, Vec<_>) = records.into_iter().partition(|record| record.len() == 3);
    assert_eq!(outcome.parse_accepted_records().into_iter().filter(has_text).collect::<Vec<_>>(), complete);
    assert!(
        rows >= complete.len() + ragged.iter().filter(|record| !record.concat().trim().is_empty()).count()
    );
}
