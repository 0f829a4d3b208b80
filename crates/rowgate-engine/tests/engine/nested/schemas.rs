//! Invalid nested schemas, and the differences between valid ones.

use rowgate_core::schema::{Diff, MAX_NESTING_DEPTH};
use rowgate_testing::{compile_schema, try_compile_schema};

use super::ORDER_SCHEMA;

#[test]
fn errors_name_the_path_of_the_member() {
    for (column, expected_path, expected_text) in [
        ("type: struct", "fields", "missing required key"),
        ("type: struct, fields: [{name: b, type: int8, min: x}]", "fields[0].min", "expected"),
        (
            "type: struct, fields: [{name: b, type: int8}, {name: b, type: int8}]",
            "fields[1].name",
            "already used",
        ),
        ("type: struct, fields: [{name: b, type: int8, path: /c}]", "fields[0].path", "top-level"),
        ("type: struct, fields: [{name: b, type: int8}], default: {b: 300}", "default", "/a/b"),
        ("type: list, items: {type: map, values: {type: nope}}", "items.values.type", "unknown type"),
        ("type: list, items: {unique: true}", "items.unique", "inside a list"),
        ("type: map, values: {name: b}", "values.name", "no name"),
        ("type: int8, path: b.c", "path", "JSON Pointer"),
        ("type: int8, path: /b/*/c", "path", "one value"),
    ] {
        let error = try_compile_schema(&format!("columns: [{{name: a, {column}}}]")).unwrap_err();
        let [error] = error.get_schema_errors() else { panic!("{column}: {error}") };
        assert_eq!(error.path, format!("columns[0].{expected_path}"));
        assert!(error.message.contains(expected_text), "{}", error.message);
    }
}

#[test]
fn rules_cannot_read_items_or_count_scalars() {
    for (check, expected) in
        [("lines.qty > 0", "unknown column"), ("CARDINALITY(customer) > 0", "`list` or `map`")]
    {
        let error =
            try_compile_schema(&format!("{ORDER_SCHEMA}rules: [{{name: r, check: {check}}}]")).unwrap_err();
        assert!(error.get_schema_errors()[0].message.contains(expected), "{error}");
    }
}

#[test]
fn the_nesting_depth_is_limited() {
    let build_schema = |depth: usize| {
        let opening = "type: struct, fields: [{name: a, ".repeat(depth);
        format!("columns: [{{name: a, {opening}type: int8{}}}]", "}]".repeat(depth))
    };
    compile_schema(&build_schema(MAX_NESTING_DEPTH));
    let error = try_compile_schema(&build_schema(MAX_NESTING_DEPTH + 1)).unwrap_err();
    assert!(error.get_schema_errors()[0].message.contains("at most 24 levels"), "{error}");
}

#[test]
fn a_diff_classifies_changes_to_members() {
    for (from, to, expected_path, is_breaking) in [
        ("min: 1", "min: 2", "columns[2].items.fields[0].min", true),
        ("min: 1", "min: 0", "columns[2].items.fields[0].min", false),
        ("age, type: int8", "age, type: int16", "columns[1].fields[1].type", false),
        ("age, type: int8", "years, type: int8", "columns[1].fields[1].name", true),
        (", {name: age, type: int8}", "", "columns[1].fields[1]", true),
        ("int8}]", "int8}, {name: city, type: string}]", "columns[1].fields[2]", false),
        ("int8}]", "int8}, {name: city, type: string, required: true}]", "columns[1].fields[2]", true),
        ("int8}]", "int8}]\n    extra_fields: reject", "columns[1].extra_fields", true),
        ("max_length: 3", "max_length: 2", "columns[3].values.max_length", true),
        (
            "items:\n      type",
            "items:\n      required: false\n      type",
            "columns[2].items.required",
            false,
        ),
        ("id, type: int32", "id, type: int32, path: /a/id", "columns[0].path", true),
    ] {
        let diff = Diff::compare_schemas(
            Some(&compile_schema(ORDER_SCHEMA)),
            &compile_schema(&ORDER_SCHEMA.replace(from, to)),
        );
        let changes: Vec<_> = diff.changes.iter().map(|change| (&*change.path, change.breaking)).collect();
        assert_eq!(changes, [(expected_path, is_breaking)], "{to}");
    }
}
