//! Classification of schema changes as compatible or breaking.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rowgate_core::schema::{Diff, parse_document};
use rowgate_engine::ValidationOptions;
use serde_json::{Value, json};

use rowgate_testing::{
    collect_row_results, compile_schema, quote_csv_cell, try_compile_schema, validate_to_json,
};

#[test]
fn changes_to_a_column() {
    for (old, new, breaking, expected) in [
        ("type: float64", "type: int64", true, "fractions"),
        ("type: integer", "type: int64", false, "same"),
        ("type: int32", "type: integer", false, "can represent every value"),
        ("type: int64", "type: int32", true, "may not fit"),
        ("type: int8, max: 5", "type: int16, max: 500", false, "still"),
        ("type: int8", "type: int16, max: 5", true, "higher values"),
        ("type: int64", "type: decimal", false, "can represent every value"),
        ("type: int32", "type: decimal, precision: 12, scale: 2", false, "can represent every value"),
        ("type: int32", "type: decimal, precision: 11, scale: 2", true, "more digits"),
        ("type: int64", "type: decimal, precision: 18", true, "more digits"),
        ("type: float32", "type: float64", false, "can represent every value"),
        ("type: float64", "type: float32", true, "may not fit"),
        ("type: list, items: {type: int8}", "type: list, items: {type: int16}", false, "every value"),
        ("type: string", "type: string, aliases: [b, A]", false, "still matches"),
        ("type: string", "type: string, aliases: [errorCode]", true, "reject file"),
        ("type: string, max_length: 9", "type: string, max_length: 8", true, "from 9 to 8"),
        ("type: string, max_length: 9", "type: string, max_length: 10", false, "still"),
        ("type: int64, max: 9007199254740993", "type: int64, max: 9007199254740992", true, "`max`"),
        ("type: int64, exclusive_min: 0", "type: int64, exclusive_min: -1", false, "still"),
        ("type: date, min: 2020-01-02", "type: date, min: 2020-01-01", false, "still"),
        (
            "type: date, format: d/M/yyyy, max: 1/2/2020",
            "type: date, format: d/M/yyyy, max: 2/1/2020",
            true,
            "`max`",
        ),
        ("type: decimal, precision: 5, scale: 1", "type: decimal, precision: 5, scale: 2", true, "`scale`"),
        ("type: decimal, precision: 5, scale: 1", "type: decimal, precision: 6, scale: 2", false, "still"),
        ("type: string", "type: string, unique: true", true, "duplicate key"),
        ("type: string, unique: true", "type: string, unique: true, key_ignores: [case]", true, "duplicates"),
        (
            "type: string, unique: true, key_ignores: [case]",
            "type: string, unique: true",
            false,
            "still distinct",
        ),
        ("type: string", "type: string, key_ignores: [case]", false, "no row's result"),
        ("type: date, unique: true", "type: date, unique: true, nulls_collide: true", true, "repeat a null"),
        ("type: string, max_length: 5, length_unit: utf16", "type: string", false, "still"),
        ("type: string, max_length: 5", "type: string, max_length: 5, length_unit: bytes", true, "rejected"),
        ("type: int64, exclusive_min: 0", "type: int64, min: 0", false, "still"),
        ("type: int64, min: 0", "type: int64, exclusive_min: 0", true, "lower values"),
        ("type: string, enum: [a, b]", "type: string, enum: [a]", true, "not listed"),
        ("type: string", "type: string, max_length: 3, severity: warning", false, "only a warning"),
        ("type: string", "type: string, meta: {owner: sales}", false, "no row's result"),
        ("type: int32, multiple_of: 10", "type: int32, multiple_of: 5", false, "still"),
        ("type: int32, multiple_of: 5", "type: int32, multiple_of: 10", true, "from 5 to 10"),
        ("type: time, max: '17:00'", "type: time, max: '18:00'", false, "still"),
        ("type: year, min: 2000", "type: year, min: 1999", false, "still"),
        ("type: yearmonth, max: 2024-02", "type: yearmonth, max: 2024-01", true, "higher values"),
        ("type: geopoint, format: pair", "type: geopoint", false, "still"),
        (
            "type: list, items: {type: int8, max: 5}",
            "type: list, items: {type: int8, max: 6}",
            false,
            "still",
        ),
        ("type: list, items: {type: decimal}", "type: list, items: {type: int64}", true, "fractions"),
        ("type: list", "type: list, delimiter: ';'", true, "parsed differently"),
    ] {
        let [from, to] = [old, new]
            .map(|keys| parse_document(format!("columns: [{{name: a, {keys}}}]").as_bytes()).unwrap());
        let diff = Diff::compare_documents(&from, &to).unwrap();
        assert_eq!(diff.is_breaking(), breaking, "{old} to {new}: {diff:?}");
        assert!(
            diff.changes.iter().any(|change| change.reason.contains(expected)),
            "{expected:?} is not in {diff:?}"
        );
    }
}

#[test]
fn a_new_optional_column_is_compatible() {
    for (column, settings, is_breaking, note_count) in [
        ("{name: b, type: int8}", "", false, 1),
        ("{name: b, type: int8, required: true, default: 1}", "extra_columns: keep", false, 1),
        ("{name: b, type: int8}", "extra_columns: reject", false, 0),
        ("{name: b, type: int8, required: true}", "", true, 1),
        ("{name: b, type: int8}", "csv: {header: false}", true, 1),
        ("{name: A, type: int8}", "", true, 0),
    ] {
        let [old, new] = ["", &format!(", {column}")].map(|added| {
            parse_document(format!("columns: [{{name: a, type: int8}}{added}]\n{settings}").as_bytes())
                .unwrap()
        });
        let diff = Diff::compare_documents(&old, &new).unwrap();
        assert_eq!((diff.is_breaking(), diff.notes.len()), (is_breaking, note_count), "{diff:?}");
    }
}

/// Sets a key of the first column, or with a leading `/` of the document. Null removes it.
fn apply_setting(document: &mut Value, key: &str, value: &Value) {
    if key == "+" {
        let columns = document["columns"].as_array_mut().unwrap();
        columns.truncate(2);
        return columns.extend(Some(value.clone()).filter(|column| !column.is_null()));
    }
    let (object, key) = match key.strip_prefix('/') {
        Some(key) => (document, key),
        None => (&mut document["columns"][0], key),
    };
    if value.is_null() {
        object.as_object_mut().unwrap().shift_remove(key);
    } else {
        object[key] = value.clone();
    }
}

/// The candidate values of each key, by type. `*` applies to all types.
const SETTINGS: &str = r#"
"*":
  required: [true, false]
  severity: [warning, error]
  unique: [true]
  aliases: [[x]]
  null_values: [[], ["", "1"], ["", NA]]
  /null_values: [[NA], ["", "2"]]
  /primary_key: [[a], [a, b]]
  /unique: [[[a]], [[a, b]]]
  /strict_json: [true]
  /extra_columns: [reject, ignore, keep]
  /rules: [[{name: r, check: a IS NOT NULL}], [{name: r, check: a IS NULL}], [{name: r, check: a IS NULL, severity: warning}]]
  +: [{name: x, type: int8}, {name: x, type: string, required: true}]
string: {min_length: [1, 2], max_length: [1, 2, 4], length_unit: [bytes], trim: [true], pattern: ["[0-9]+"],
  enum: [["1"], ["1", "2"]], default: ["1", "2"], format: [email]}
decimal: {min: [0, 1.5, 2], exclusive_max: [2, 10, 100], precision: [1, 2, 3], scale: [0, 1, 2], multiple_of: [0.5, 2, 10],
  enum: [[1], [1, 2]], default: [1, 2], decimal_mark: [","], percent: [true, false], affixes: [["%"]]}
int8: {type: [int16, int64, decimal], precision: [2, 3, 4], scale: [1], max: [2, 99], enum: [[1], [1, 2]]}
float32: {type: [float64], max: [2, 99], allow_non_finite: [true]}
float64: {exclusive_min: [-1, 0, 1], max: [2, 99], allow_non_finite: [true, false], enum: [[1], [1, 2]]}
boolean: {true_values: [["1"], ["1", "2"], ["2", "0"]], false_values: [[abc], [abc, "10"]], enum: [[true], [true, false]]}
timestamp: {min: [2020-01-02, 2020-02-01], max: [2020-01-15, 2020-03-01], precision: [0, 3], offset: [required, optional],
  timezone: [Asia/Tokyo], format: [d/M/yyyy, [iso, d/M/yyyy], [M/d/yyyy, d/M/yyyy]]}
time: {min: ["08:00", "09:00", "09:00+02:00"], max: ["09:00", "23:00"], offset: [forbidden], format: [[iso, "H:mm"]]}
year: {min: [2000, 2021], exclusive_max: [2020, 2021, 2030], enum: [[2020], [2020, 2021]]}
yearmonth: {exclusive_min: [2019-12, 2020-01], max: [2020-01, 2020-02], enum: [[2020-01], [2020-01, 2020-02]]}
geopoint: {format: [pair, array], enum: [["1,2"], ["1,2", "3,4"]]}
geography: {format: [wkt, geojson], shapes: [[point], [point, polygon]]}
json: {kinds: [[array], [array, integer], [number]], min_items: [1, 2], max_items: [1, 2], max_length: [1, 5]}
list: {min_items: [1, 2], max_items: [1, 2], delimiter: [";"],
  items: [{type: string}, {type: int8}, {type: int8, max: 1}, {type: int8, max: 2}, {type: year}]}
"#;

const CELLS: &str = r#"[null, "", "NA", 1, "1", "0", "2", " 2", "1.5", "0.25", "-1", "10", "99", "200%", "inf", true, "é", "abc",
    "2020-01-02", "2020-02-20T00:00:00.5Z", "1/2/2020", "13/1/2020", "08:30", "09:00Z", "8:30", 2020, "2021", "2020-01",
    "2020-02", "1,2", "3,4", "1;2", [1], [1, 2], "POINT(1 2)", {"type": "Point", "coordinates": [1, 2]}]"#;

/// Builds tables that contain every cell, as a header and rows: in JSON and in CSV, with and without a column
/// `x`.
fn build_tables() -> Vec<(String, Vec<String>)> {
    let cells: Vec<Value> = serde_json::from_str(CELLS).unwrap();
    let text = |cell: &Value| match cell {
        Value::Null => String::new(),
        Value::String(text) => quote_csv_cell(text),
        other => quote_csv_cell(&other.to_string()),
    };
    let objects = cells.iter().zip(0..).flat_map(|(cell, b)| {
        [json!({"a": cell, "b": 1}), json!({"a": cell, "b": 2}), json!({"b": b, "x": cell})]
            .map(|row| row.to_string())
    });
    vec![
        (String::new(), objects.collect()),
        ("a,b\n".to_owned(), cells.iter().map(|cell| format!("{},1", text(cell))).collect()),
        (
            "a,b,x\n".to_owned(),
            cells.iter().zip(0..).map(|(cell, b)| format!(",{b},{}", text(cell))).collect(),
        ),
    ]
}

#[test]
fn a_compatible_change_rejects_no_previously_accepted_row() {
    let mut types = parse_document(SETTINGS.as_bytes()).unwrap();
    let (shared, tables) = (types.as_object_mut().unwrap().shift_remove("*").unwrap(), build_tables());
    let collect_accepted_rows = |schema: &_, header: &str, rows: &[String]| -> Vec<String> {
        let body = format!("{header}{}\n", rows.join("\n"));
        let results = validate_to_json(schema, &ValidationOptions::default(), body.as_bytes())
            .map_or(Vec::new(), |report| collect_row_results(&report));
        rows.iter()
            .zip(results)
            .filter(|(_, result)| result.starts_with("ok"))
            .map(|(row, _)| row.clone())
            .collect()
    };
    let edits = |count| prop::collection::vec(any::<(Index, Index)>(), count);
    let compatible_count = std::cell::Cell::new(0);
    let config = Config { cases: 3000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&(any::<Index>(), edits(0..7), edits(1..3)), |(type_name, setup, change)| {
        let type_entries = Vec::from_iter(types.as_object().unwrap());
        let (type_name, options) = *type_name.get(&type_entries);
        // The type's own keys are as likely as the many shared ones.
        let (type_options, shared) = (options.as_object().unwrap(), shared.as_object().unwrap());
        let keys = Vec::from_iter(
            type_options.iter().collect::<Vec<_>>().into_iter().cycle().take(shared.len()).chain(shared),
        );
        let apply_edits = |mut document: Value, edits: &[(Index, Index)]| {
            for (key, value) in edits {
                let (key, values) = *key.get(&keys);
                let mut edited = document.clone();
                apply_setting(&mut edited, key, &values[value.index(values.as_array().unwrap().len() + 1)]);
                if try_compile_schema(&edited.to_string()).is_ok() {
                    document = edited;
                }
            }
            document
        };
        let old = apply_edits(
            json!({"columns": [{"name": "a", "type": type_name}, {"name": "b", "type": "int8"}]}),
            &setup,
        );
        // Half of the changes return to a key that is already set.
        let mut change = change;
        if let Some((key, _)) = setup.last().filter(|_| setup.len() % 2 == 0) {
            change[0].0 = *key;
        }
        let new = apply_edits(old.clone(), &change);
        let diff = Diff::compare_documents(&old, &new).unwrap();
        // This note exempts input that already has the added name, which is always `x`.
        let exempts_x = diff.notes.iter().any(|note| note.contains("added name or alias"));
        if old != new && !diff.is_breaking() {
            compatible_count.set(compatible_count.get() + 1);
            let (before, after) = (compile_schema(&old.to_string()), compile_schema(&new.to_string()));
            for (header, rows) in &tables {
                // Rejected rows are excluded, because one that is now accepted may make a later row a
                // duplicate.
                let mut accepted_rows = collect_accepted_rows(&before, header, rows);
                accepted_rows.retain(|row| !(exempts_x && (header.contains('x') || row.contains("\"x\":"))));
                prop_assert_eq!(
                    &collect_accepted_rows(&after, header, &accepted_rows),
                    &accepted_rows,
                    "{} to {}",
                    old,
                    new
                );
            }
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(compatible_count.get() > 400, "only {} changes were compatible", compatible_count.get());
}
