//! Inference of `struct`, `list` and `map` columns.

use serde_json::{Value as Json, json};

use super::infer_from_body;

/// Returns the column that is inferred for `values`, which must accept them all.
#[track_caller]
fn infer_column(query: &str, values: impl IntoIterator<Item = Json>) -> Json {
    let body: String =
        values.into_iter().map(|value| format!("{}\n", json!({"id": 2, "a": value}))).collect();
    let mut report = infer_from_body(query, body).assert_field("/summary/rejected", 0);
    let mut column = report.0["schema"]["columns"][1].take();
    column.as_object_mut().unwrap().shift_remove("name");
    column
}

#[test]
fn objects_become_structs_and_arrays_become_lists() {
    let values =
        [json!({"day": "2024-01-31", "lines": [{"qty": 2}]}), json!(null), json!({"lines": [], "note": "x"})];
    let fields = json!([
        {"name": "day", "type": "date"},
        {"name": "lines", "type": "list", "items": {"type": "struct", "fields": [{"name": "qty", "type": "int64"}]}},
        {"name": "note", "type": "string"},
    ]);
    assert_eq!(infer_column("", values.clone()), json!({"type": "struct", "fields": fields}));
    let tight = infer_column("strictness=tight", values);
    assert_eq!(
        [&tight["fields"][0]["required"], &tight["fields"][1]["required"]],
        [&json!(null), &json!(true)]
    );
}

#[test]
fn items_keep_their_json_type_and_their_nulls() {
    for (value, expected) in [
        (json!([2, null]), json!({"type": "int64", "required": false})),
        (json!(["2", "3"]), json!({"type": "string"})),
        (json!(["2024-01-31", ""]), json!({"type": "string"})),
        (json!([2, "x", {}]), json!({"type": "any"})),
    ] {
        assert_eq!(infer_column("", [value])["items"], expected);
    }
}

#[test]
fn objects_whose_keys_are_data_become_maps() {
    let expected = json!({"type": "map", "values": {"type": "int64"}});
    assert_eq!(infer_column("", [json!({"2024-01-31": 5, "2024-02-01": 7})]), expected);
    for key_count in [50, 2000] {
        assert_eq!(
            infer_column("", (0..key_count).map(|index| json!({format!("user{index}"): 5}))),
            expected
        );
    }
}

#[test]
fn values_without_a_common_shape_stay_json() {
    for values in
        [vec![json!({"b": 2}), json!([2])], vec![json!({})], vec![json!([])], vec![json!({"b": 2}), json!(2)]]
    {
        assert_eq!(infer_column("", values), json!({"type": "json"}));
    }
}
