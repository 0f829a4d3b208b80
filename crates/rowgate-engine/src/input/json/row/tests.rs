//! Asserts that the SIMD paths parse ordinary rows themselves, and agree with the fallback parser.

use fearless_simd::{Simd, dispatch};
use rowgate_core::cell::CellKind;
use rowgate_core::schema::Schema;
use rowgate_core::simd::detect_levels;
use serde_json::json;

use super::RowParser;
use crate::input::bitmask::FlaggedOffset;
use crate::input::block::Block;
use crate::input::json::structural_index::{COMPLEX_VALUE_FLAG, StructuralIndex};

const ROW_COUNT: usize = 300;
/// The SIMD paths read a fixed window at each key, so they leave the last rows of a block to the fallback.
const MAX_TRAILING_FALLBACK_ROWS: usize = 3;
/// The row separator of NDJSON and of an array, each with the value of `is_ndjson`.
const FRAMINGS: [(&str, bool); 2] = [("\n", true), (",\n", false)];

#[derive(Clone, Copy, PartialEq)]
enum ParsePath {
    Fallback,
    Fast,
    Template,
}

/// Returns rows with every type of simple scalar. If `rotates_keys`, consecutive rows differ in key order.
fn generate_rows(separator: &str, rotates_keys: bool) -> String {
    let generate_row = |row: usize| {
        let flag = ["true", "false", "null"][row % 3];
        let mut members =
            [format!(r#""id":-{row}.5"#), format!(r#""item": "a:{row}, }}""#), format!(r#""flag":{flag}"#)];
        members.rotate_left(if rotates_keys { row % 3 } else { 0 });
        format!("{{{}}}{separator}", members.join(","))
    };
    (0..ROW_COUNT).map(generate_row).collect()
}

/// Returns the cells of all rows, and the number of rows that `path` parsed.
fn parse_rows<S: Simd>(
    simd: S,
    text: &str,
    (separator, is_ndjson): (&str, bool),
    path: ParsePath,
) -> (Vec<(CellKind, String)>, usize) {
    let columns = ["id", "item", "flag"].map(|name| json!({"name": name, "type": "any"}));
    let names = Schema::compile(&json!({"columns": columns})).unwrap().row_layout;
    let mut parser = RowParser::new(text, Block::new(text.as_bytes(), columns.len()), &names, is_ndjson);
    let (mut start, mut parsed_count) = (0, 0);
    while start < text.len() {
        if path == ParsePath::Template {
            let previous_row_count = parser.block.row_count();
            start = parser.parse_template_rows(simd, start);
            parsed_count += parser.block.row_count() - previous_row_count;
        }
        let mut end = None;
        if path != ParsePath::Fallback && !parser.prefix_cache.prefixes.is_empty() {
            parser.begin_attempt();
            end = parser.parse_row_fast(simd, start);
        }
        parsed_count += usize::from(path == ParsePath::Fast && end.is_some());
        let end = end.unwrap_or_else(|| parser.parse_row_fallback(start, true).unwrap());
        parser.commit_row(start, end);
        start = end + separator.len();
    }
    let block = parser.finish();
    assert_eq!(block.row_count(), ROW_COUNT);
    let cells =
        (0..ROW_COUNT * block.width).map(|index| block.get_cell(index / block.width, index % block.width));
    (cells.map(|cell| (cell.kind, cell.text.to_owned())).collect(), parsed_count)
}

/// Asserts that `path` parses all but the first `warm_up_rows` and the last few rows, at each SIMD level.
#[track_caller]
fn assert_path_parses_rows(path: ParsePath, rotates_keys: bool, warm_up_rows: usize) {
    for level in detect_levels() {
        for framing in FRAMINGS {
            let text = generate_rows(framing.0, rotates_keys);
            let parse = |path| dispatch!(level, simd => parse_rows(simd, &text, framing, path));
            let (cells, parsed_count) = parse(path);
            assert!(
                parsed_count >= ROW_COUNT - warm_up_rows - MAX_TRAILING_FALLBACK_ROWS,
                "parsed only {parsed_count} rows at {level:?} with {framing:?}"
            );
            assert_eq!(cells, parse(ParsePath::Fallback).0, "{level:?} with {framing:?}");
        }
    }
}

#[test]
fn fast_path_parses_rows_in_any_key_order() {
    // One row of each key order caches its prefixes.
    assert_path_parses_rows(ParsePath::Fast, true, 3);
}

#[test]
fn template_path_parses_uniform_rows() {
    // The first row caches the prefixes, and the second becomes the template.
    assert_path_parses_rows(ParsePath::Template, false, 2);
}

#[test]
fn structural_index_flags_only_complex_values() {
    let simple_values = ["0", "-12.50", r#""a:b,}""#, r#""""#];
    let complex_values = ["1e3", "01", "1.", "true", r#""a\"b""#];
    let (mut text, mut expected) = ("{".to_owned(), Vec::new());
    for value in simple_values.iter().chain(&complex_values).cycle().take(36) {
        text += r#""k":"#;
        let colon = text.len() - 1;
        text += value;
        expected.push((colon, text.len(), complex_values.contains(value)));
        text.push(',');
    }
    for level in detect_levels() {
        let mut index = StructuralIndex::default();
        let entries = dispatch!(level, simd => index.peek_entries(simd, text.as_bytes(), 0, 2).to_vec());
        let decode_member = |&[colon, end]: &[u32; 2]| {
            let (colon, end) = (FlaggedOffset(colon), FlaggedOffset(end));
            (colon.offset() as usize, end.offset() as usize, end.flag(COMPLEX_VALUE_FLAG) != 0)
        };
        assert_eq!(
            entries.as_chunks().0.iter().map(decode_member).collect::<Vec<_>>(),
            expected,
            "{level:?}"
        );
    }
}
