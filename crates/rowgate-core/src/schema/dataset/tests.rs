use std::sync::Arc;

use super::*;
use crate::schema::{Diff, parse_document};

/// Every schema name but `missing` resolves to a schema with the integer columns `id` and `parent_id`.
fn compile_dataset(document: &str) -> Result<Dataset, Error> {
    let schema = "
columns: [{name: id, type: int64}, {name: parent_id, type: int32}, {name: code, type: string}]
primary_key: [id]";
    let schema = Arc::new(Schema::compile(&parse_document(schema.as_bytes())?)?);
    Dataset::compile(&parse_document(document.as_bytes())?, &|reference| {
        (reference.name != "missing").then(|| (reference.version.unwrap_or(7), Arc::clone(&schema)))
    })
}

/// `tables` has each table's name, and the names of its parents. A `!` suffix sets `reject_parent`.
fn compile_graph(tables: &[(&str, &[&str])]) -> Dataset {
    let format_key = |parent: &&str| {
        let (name, reject_parent) = (parent.trim_end_matches('!'), parent.ends_with('!'));
        format!("{{columns: [parent_id], references: {{table: {name}}}, reject_parent: {reject_parent}}}")
    };
    let items = tables.iter().map(|(name, parents)| {
        let keys = Vec::from_iter(parents.iter().map(format_key)).join(", ");
        format!("{{name: {name}, schema: s, foreign_keys: [{keys}]}}")
    });
    compile_dataset(&format!("tables: [{}]", Vec::from_iter(items).join(", "))).unwrap()
}

#[test]
fn tables_follow_their_parents_and_cycles_form_groups() {
    let dataset = compile_graph(&[
        ("shipments", &["orders"]),
        ("lines", &["orders!", "parts"]),
        ("orders", &["staff"]),
        ("staff", &["teams"]),
        ("teams", &["staff"]),
        ("parts", &["parts"]),
    ]);
    assert_eq!(dataset.load_order, [3, 4, 2, 0, 5, 1]);
    assert_eq!(dataset.table_groups, [vec![3, 4], vec![5], vec![2, 1], vec![0]]);
    let has_cyclic_key = |table: &Table| table.foreign_keys.iter().any(|key| key.is_cyclic);
    assert_eq!(
        Vec::from_iter(dataset.tables.iter().map(has_cyclic_key)),
        [false, false, false, true, true, true]
    );
}

#[test]
fn schema_references_have_an_optional_version() {
    let document = "tables: [{name: a, schema: s@3}, {name: b, schema: s}, {name: c, schema: s}]";
    let references = Dataset::collect_schema_references(&parse_document(document.as_bytes()).unwrap());
    assert_eq!(Vec::from_iter(references.iter().map(ToString::to_string)), ["s@3", "s"]);
    let tables = compile_dataset(document).unwrap().tables;
    assert_eq!(tables[0].schema_version, Some(("s".to_owned(), 3)));
    assert_eq!(tables[1].schema_version, Some(("s".to_owned(), 7)));
}

#[test]
fn errors_name_their_path_and_cause() {
    for (table, expected_path, expected_text) in [
        ("{name: b, schema: missing}", "schema", "does not exist"),
        ("{name: A, schema: s}", "name", "already used by tables[0]"),
        ("{name: ../b, schema: s}", "name", "file name"),
        ("{name: b, schema: s, files: 'a['}", "files", "not a glob pattern"),
        ("{name: b, schema: s, record_pattern: 'a)(b'}", "record_pattern", ""),
        ("{name: b, schema: {columns: [{name: x, type: text}]}}", "schema.columns[0].type", "unknown type"),
    ] {
        let error = compile_dataset(&format!("tables: [{{name: a, schema: s}}, {table}]")).unwrap_err();
        assert_eq!(error.get_schema_errors()[0].path, format!("tables[1].{expected_path}"));
        assert!(error.to_string().contains(expected_text), "{error}");
    }
    for (foreign_key, expected_path, expected_text) in [
        ("columns: [id]", "references", "missing required key"),
        ("columns: [idd], references: {table: ab}", "columns[0]", "did you mean `id`?"),
        ("columns: [id], references: {table: ac}", "references.table", "did you mean `ab`?"),
        ("columns: [id, parent_id], references: {table: ab}", "references.columns", "as many columns"),
        ("columns: [code], references: {table: ab}", "references.columns", "cannot reference the int64"),
        ("columns: [id, code], references: {list: known}", "references.list", "single values"),
        ("columns: [id], references: {list: known}, reject_parent: true", "reject_parent", "requires"),
    ] {
        let document = format!("tables: [{{name: ab, schema: s, foreign_keys: [{{{foreign_key}}}]}}]");
        let error = compile_dataset(&document).unwrap_err();
        assert_eq!(error.get_schema_errors()[0].path, format!("tables[0].foreign_keys[0].{expected_path}"));
        assert!(error.to_string().contains(expected_text), "{error}");
    }
}

#[test]
fn sheet_names_fit_excel() {
    let names = ["orders", "History", "a_table_name_of_more_than_31_characters", "a[1]"];
    let items = Vec::from_iter(names.map(|name| format!("{{name: '{name}', schema: s}}"))).join(", ");
    let tables = compile_dataset(&format!("tables: [{items}]")).unwrap().tables;
    assert_eq!(
        Vec::from_iter(tables.iter().map(|table| &*table.sheet_name)),
        ["orders", "History~2", "a_table_name_of_more_than_31_~3", "a1~4"]
    );
}

#[test]
fn a_foreign_key_loads_its_list() {
    let dataset =
        compile_dataset("tables: [{name: a, schema: s, foreign_keys: [{columns: [id], list: known}]}]");
    let dataset = dataset.unwrap();
    let error = dataset.clone().with_lists(&|_| None).unwrap_err();
    assert_eq!(error.get_schema_errors()[0].path, "tables[0].foreign_keys[0].references.list");
    let dataset = dataset.with_lists(&|_| Some((4, Arc::new(vec!["007".to_owned()])))).unwrap();
    assert_eq!(dataset.collect_list_versions(), [("known".to_owned(), 4)]);
    let column = dataset.tables[0].foreign_keys[0].get_list_column().unwrap();
    assert!(column.reference_set.as_ref().unwrap().contains_integer(7));
}

#[test]
fn a_change_is_breaking_if_it_can_reject_more() {
    let foreign_key = "schema: s, foreign_keys: [{columns: [parent_id], references: {table: a}";
    let (plain_key, strict_key) =
        (format!("{foreign_key}}}]"), format!("{foreign_key}, reject_parent: true}}]"));
    let inline_schema = |type_name: &str| format!("schema: {{columns: [{{name: x, type: {type_name}}}]}}");
    for (lenient, strict) in [
        ("schema: s", &*plain_key),
        (&plain_key, &strict_key),
        (&format!("{foreign_key}, list: known}}]"), &plain_key),
        ("schema: s, required: false", "schema: s"),
        ("schema: s, files: [a*, b*]", "schema: s, files: a*"),
        (&inline_schema("string"), &inline_schema("string, required: true")),
    ] {
        let [lenient, strict] =
            [lenient, strict].map(|keys| compile_dataset(&format!("tables: [{{name: a, {keys}}}]")).unwrap());
        assert!(Diff::compare_datasets(Some(&lenient), &strict).is_breaking(), "{}", strict.document);
        let reverse = Diff::compare_datasets(Some(&strict), &lenient);
        assert!(!reverse.is_breaking() && !reverse.changes.is_empty(), "{reverse:?}");
        assert!(Diff::compare_datasets(Some(&strict), &strict).changes.is_empty());
    }
}
