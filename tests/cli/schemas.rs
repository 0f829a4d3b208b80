//! `rowgate infer`, `convert`, `diff`, `completions` and `json-schema`.

use super::{ROWS, SCHEMA, TestDirectory, assert_contains};

#[test]
fn an_inferred_schema_accepts_its_file_and_notes_go_to_stderr() {
    let directory = TestDirectory::new("", "Export\nid;price\n1;9,50\n2;3,25\n3;1,00\nx;4,75\n");
    let [schema, stderr] = directory.run_rowgate("infer -", 0);
    assert_contains(&stderr, "rowgate: note: \"id\": an integer but for 1 of 4 rows");
    assert_eq!(directory.run_rowgate("infer rows -o schema", 0), [String::new(), stderr]);
    assert_eq!(directory.read_text("schema"), Some(schema));
    assert_contains(&directory.run_validate("rows", 0), "Passed: 4 rows");
}

#[test]
fn the_language_and_the_table_name_default_from_the_file_names() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    directory.write_file("orders.2024.csv", ROWS);
    directory.run_rowgate("infer orders.2024.csv -o out.SQL --dialect mysql", 0);
    assert_contains(&directory.read_text("out.SQL").unwrap().replace('`', ""), "CREATE TABLE orders");
    directory.run_rowgate("convert out.SQL --dialect mysql -o out.json", 0);
    assert_contains(&directory.read_text("out.json").unwrap(), "\"type\": \"int64\"");
}

#[test]
fn a_lossy_conversion_requires_allow_lossy() {
    let directory =
        TestDirectory::new("columns: [{name: a, type: int64, min: 1}, {name: b, type: int64, max: 2}]", "");
    let [_, stderr] = directory.run_rowgate("convert schema -o out.xml", 2);
    assert_contains(&stderr, "`--allow-lossy`");
    assert_contains(&stderr, "also at columns[1].max");
    assert_eq!(directory.read_text("out.xml"), None);
    assert_contains(
        &directory.run_rowgate("convert schema -o out.xml --allow-lossy", 0)[1],
        "not carried over",
    );
    assert_contains(&directory.read_text("out.xml").unwrap(), "<schema");
}

#[test]
fn usage_errors_exit_with_2_and_change_no_file() {
    let directory = TestDirectory::new(SCHEMA, ROWS);
    directory.write_file("wrong.yaml", "columns: [{name: a, type: x}]");
    for (arguments, expected) in [
        ("infer rows -o rows", "is an input"),
        ("infer rows --json --as sql", "cannot be used with"),
        ("infer rows --dialect mysql", "add --as sql"),
        ("infer rows --tolerance 2", "0 to 0.5"),
        ("convert schema -o ./schema", "is an input"),
        ("convert rows", "add --from"),
        ("convert schema --from talend -o rows", "schema: "),
        ("convert wrong.yaml", "wrong.yaml: "),
        ("diff wrong.yaml schema", "wrong.yaml: "),
        ("diff schema schema --delimiter |", "<DATA>"),
        ("diff schema schema missing", "can't read missing"),
        ("completions dos", "bash"),
    ] {
        let [stdout, stderr] = directory.run_rowgate(arguments, 2);
        assert_eq!(stdout, "");
        assert_contains(&stderr, expected);
    }
    assert_eq!(["schema", "rows"].map(|name| directory.read_text(name).unwrap()), [SCHEMA, ROWS]);
}

#[test]
fn a_diff_fails_only_if_it_is_breaking_and_lists_the_rows_that_change_status() {
    let schema = |max: u8| format!("columns: [{{name: n, type: int64, max: {max}, references: known}}]");
    let directory = TestDirectory::new(&schema(9), "n\n1\n7\n8\n");
    directory.write_file("strict", schema(5));
    directory.write_file("known", "1\n7\n8\n");
    assert_eq!(directory.run_rowgate("diff schema schema", 0)[0], "No changes\n");
    assert_contains(&directory.run_rowgate("diff strict schema", 0)[0], "compatible  columns[0].max: ");
    assert_contains(&directory.run_rowgate("diff schema strict rows", 2)[1], "--list known=FILE");
    let [text, _] = directory.run_rowgate("diff schema strict rows --list known=known --max-results 1", 1);
    for expected in [
        "Newly rejected: 2 rows\n  2  out_of_range in n, first in row 2\nrows:3: error in row 2, n",
        "and 1 more",
        "After:  3 rows, 1 accepted, 2 rejected (not passed)\n\nBreaking: 1 of 1 change\n",
    ] {
        assert_contains(&text, expected);
    }
}

#[test]
fn completions_and_the_meta_schema_are_printed() {
    let directory = TestDirectory::new("", "");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_contains(&directory.run_rowgate(&format!("completions {shell}"), 0)[0], "skip-lines");
    }
    let stdout: serde_json::Value =
        serde_json::from_str(&directory.run_rowgate("json-schema", 0)[0]).unwrap();
    assert_eq!(stdout, rowgate_core::schema::build_meta_schema());
}

#[test]
fn json_schema_references_reach_the_listed_files_or_a_zip() {
    let directory = TestDirectory::new("", r#"{"page": {"lines": [{"qty": 1}, {"qty": 0}]}}"#);
    directory.write_file("order.json", r#"{"properties": {"qty": {"$ref": "count.json"}}}"#);
    directory.write_file("count.json", r#"{"type": "integer", "minimum": 1}"#);
    directory.write_file("schemas.zip", include_bytes!("../fixtures/json_schema.zip"));
    assert_contains(&directory.run_rowgate("convert order.json", 2)[1], "nothing is fetched");
    for sources in ["order.json count.json", "schemas.zip", "schemas.zip --table order.json"] {
        directory.run_rowgate(&format!("convert {sources} -o schema"), 0);
        assert_contains(&directory.run_validate("rows --records-path /page/lines", 1), "out_of_range");
    }
}

#[test]
fn diff_compares_two_datasets() {
    let old = "tables: [{name: a, schema: {columns: [{name: id, type: int32}]}}]";
    let directory = TestDirectory::new(old, "");
    directory.write_file("new", old.replace("int32", "int8"));
    directory.run_rowgate("diff schema schema", 0);
    let [output, _] = directory.run_rowgate("diff schema new --json", 1);
    assert!(output.contains("tables[0]"), "{output}");
}
