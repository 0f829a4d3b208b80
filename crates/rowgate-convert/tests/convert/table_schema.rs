//! Frictionless Table Schema.

use rowgate_convert::Language::TableSchema;
use rowgate_convert::Options;
use rowgate_engine::{Output, OutputFormat, RowFormat, ValidationOptions};
use serde_json::{Value, json};

use super::{
    create_lossy_options, expect_import_error, export_yaml, get_error_paths, get_loss_paths, import_source,
};
use rowgate_testing::get_output;
use rowgate_testing::{build_batch, collect_row_results, quote_csv_cell};

/// Asserts the row results of an imported field, and again after an export and a second import.
#[track_caller]
fn assert_import(mut field: Value, valid: &[&str], invalid: &[&str]) {
    field["name"] = "v".into();
    let first = import_source(&json!({"fields": [{"name": "n"}, field]}).to_string(), TableSchema)
        .document
        .to_string();
    let second = import_source(&export_yaml(&first, TableSchema).text, TableSchema).document.to_string();
    let rows: String =
        valid.iter().chain(invalid).map(|text| format!("1,{}\n", quote_csv_cell(text))).collect();
    for document in [first, second] {
        let results = collect_row_results(&build_batch(&document, format!("n,v\n{rows}")).run_validation().0);
        let acceptance: Vec<_> = results.iter().map(|result| result == "ok").collect();
        assert_eq!(acceptance, [vec![true; valid.len()], vec![false; invalid.len()]].concat(), "{document}");
    }
}

#[test]
fn string_fields_round_trip() {
    assert_import(
        json!({"constraints": {"required": true, "pattern": r"a|\d+", "maxLength": 2}}),
        &["a", "12"],
        &["", "ab", "123"],
    );
    assert_import(json!({"format": "email"}), &["a@example.org"], &["a"]);
    assert_import(json!({"format": "binary"}), &["aGk="], &["*"]);
    let uuid = "123e4567-e89b-12d3-a456-426614174000";
    assert_import(json!({"format": "uuid"}), &[uuid], &["1"]);
    assert_import(json!({"type": "duration"}), &["P1DT2H"], &["1D"]);
    assert_import(
        json!({"categories": [{"value": "a", "label": "A"}, "b"], "constraints": {"enum": ["b", "c"]}}),
        &["b"],
        &["a", "c"],
    );
    assert_import(json!({"type": "boolean", "trueValues": ["ja"]}), &["ja", "FALSE"], &["true", "fAlse"]);
}

#[test]
fn numeric_fields_round_trip() {
    let constraints = json!({"minimum": "1.000,5", "exclusiveMaximum": 2000});
    let field = json!({"type": "number", "decimalChar": ",", "groupChar": ".", "constraints": constraints});
    assert_import(field, &["1.000,5", "1999,99"], &["1000,4", "2.000"]);
    assert_import(json!({"type": "number", "bareNumber": false}), &["€95", "95%"], &["x"]);
    assert_import(json!({"type": "integer", "missingValues": [{"value": "-"}]}), &["-", "7"], &["", "7.5"]);
    assert_import(
        json!({"type": "integer", "constraints": {"enum": [1, "2"], "unique": true}}),
        &["1", "2"],
        &["3", "01"],
    );
}

#[test]
fn temporal_fields_round_trip() {
    assert_import(json!({"type": "date"}), &["2024-02-29"], &["2023-02-29", "2024-02-29T00:00:00"]);
    let field = json!({"type": "date", "format": "fmt:%d/%m/%Y", "constraints": {"minimum": "02/01/2020"}});
    assert_import(field, &["02/01/2020"], &["01/01/2020", "2020-01-02"]);
    assert_import(
        json!({"type": "datetime"}),
        &["2024-01-01T10:00:00", "2024-01-01 10:00:00.5+02:00"],
        &["2024-01-01"],
    );
    assert_import(json!({"type": "time"}), &["10:00:00", "10:00:00Z"], &["10:00", "24:00:00"]);
    assert_import(json!({"type": "year", "constraints": {"maximum": 2020}}), &["2020"], &["2021", "20"]);
    assert_import(
        json!({"type": "yearmonth", "constraints": {"minimum": "2020-02"}}),
        &["2020-02"],
        &["2020-01", "2020-13"],
    );
}

#[test]
fn structured_fields_round_trip() {
    assert_import(json!({"type": "geopoint"}), &["90, 45"], &["45, 91", "[90, 45]"]);
    assert_import(
        json!({"type": "geopoint", "format": "object"}),
        &[r#"{"lon": 90, "lat": 45}"#],
        &["90, 45"],
    );
    assert_import(
        json!({"type": "geojson"}),
        &[r#"{"type": "Point", "coordinates": [1, 2]}"#],
        &["POINT(1 2)", "{}"],
    );
    assert_import(
        json!({"type": "array", "constraints": {"minLength": 2}}),
        &["[1, [2]]"],
        &["[[1, 2]]", "{}", "["],
    );
    assert_import(json!({"type": "object"}), &["{}"], &["[]", "1"]);
    let field =
        json!({"type": "list", "itemType": "date", "delimiter": ";", "constraints": {"maxLength": 2}});
    assert_import(
        field,
        &["2024-01-01;2024-01-02"],
        &["2024-01-01,2024-01-02", "2024-01-01;2024-01-01;2024-01-01"],
    );
}

#[test]
fn keys_and_extra_columns_are_imported() {
    let source = json!({"fields": [{"name": "a"}, {"name": "b"}], "primaryKey": "a", "uniqueKeys": [["b"]],
        "missingValues": ["NA"], "foreignKeys": [{"fields": "b", "reference": {"resource": "bs", "fields": "b"}}]});
    let imported = import_source(&source.to_string(), TableSchema);
    assert!(imported.notes[0].contains("foreign key"));
    assert_eq!(imported.document["extra_columns"], "reject");
    let reimported =
        import_source(&export_yaml(&imported.document.to_string(), TableSchema).text, TableSchema).document;
    build_batch(&reimported.to_string(), "a,b\n1,x\n1,y\n2,x\nNA,z\n").assert_row_results(&[
        "ok",
        "duplicate",
        "duplicate",
        "required",
    ]);
}

#[test]
fn a_data_package_imports_one_table_and_its_dialect() {
    let table =
        |name| json!({"name": name, "dialect": {"delimiter": "|"}, "schema": {"fields": [{"name": name}]}});
    let package = json!({"resources": [table("a"), table("b")]}).to_string();
    assert_eq!(
        expect_import_error(&package, TableSchema).to_string(),
        "the source has 2 tables, which a dataset can hold; set `table` to one of: a, b"
    );
    let options = Options { table: Some("b".to_owned()), ..Options::default() };
    let document =
        rowgate_convert::import_schema(package.as_bytes(), TableSchema, &options).unwrap().document;
    assert_eq!((&document["columns"][0]["name"], &document["csv"]["delimiter"]), (&json!("b"), &json!("|")));
}

#[test]
fn a_loss_is_an_error_unless_allow_lossy_is_set() {
    let source = json!({"fields": [
        {"name": "a", "constraints": {"pattern": "(?!x).*", "minLenght": 1}},
        {"name": "b", "type": "object", "constraints": {"jsonSchema": {}}},
    ]})
    .to_string();
    let expected = [
        "fields[0].constraints.pattern",
        "fields[0].constraints.minLenght",
        "fields[1].constraints.jsonSchema",
    ];
    assert_eq!(get_error_paths(expect_import_error(&source, TableSchema)), expected);
    assert_eq!(
        rowgate_convert::import_schema(source.as_bytes(), TableSchema, &create_lossy_options())
            .unwrap()
            .notes
            .len(),
        3
    );
    assert_eq!(
        get_loss_paths("columns: [{name: a, type: decimal, precision: 4, scale: 2}]", TableSchema),
        ["columns[0].scale"]
    );
    assert!(
        expect_import_error(r#"{"fields": [{"name": "a", "type": "interger"}]}"#, TableSchema)
            .to_string()
            .contains("`integer`")
    );
}

#[test]
fn an_export_writes_constants_in_the_field_format() {
    let document =
        "columns: [{name: d, type: date, format: dd.MM.yyyy, min: 2020-01-31}, {name: n, type: int8}]";
    let fields = &serde_json::from_str::<Value>(&export_yaml(document, TableSchema).text).unwrap()["fields"];
    assert_eq!(
        fields[0],
        json!({"name": "d", "type": "date", "format": "%d.%m.%Y", "constraints": {"minimum": "31.01.2020"}})
    );
    assert_eq!(fields[1]["constraints"], json!({"minimum": -128, "maximum": 127}));
}

#[test]
fn years_geopoints_and_lists_are_typed_values() {
    let document = "
        columns:
          - {name: y, type: year}
          - {name: m, type: yearmonth}
          - {name: p, type: geopoint, unique: true}
          - {name: l, type: list, unique: true, items: {type: date, format: d/M/yyyy}}
        rules: [{name: r, check: y + 1 > 1000 OR m < '2000-01'}]";
    let rows = "y,m,p,l\n2020,2020-01,\"1, 2\",\"1/2/2020,2/2/2020\"\n0800,1999-12,,\n0800,2000-01,,\n\
        ,,\"[1.0, 2]\",\n,,,\"01/02/2020, 2/2/2020\"\n";
    build_batch(document, rows).assert_row_results(&["ok", "ok", "rule_failed", "duplicate", "duplicate"]);
    let validation_options = ValidationOptions {
        output: Output::Accepted,
        output_formats: [Some(RowFormat::Converted(OutputFormat::Json)); 2],
        ..ValidationOptions::default()
    };
    let accepted: Value = serde_json::from_slice(&get_output(document, &validation_options, rows)).unwrap();
    assert_eq!(
        accepted[0],
        json!({"y": 2020, "m": "2020-01", "p": "1, 2", "l": ["2020-02-01", "2020-02-02"]})
    );
    assert_eq!(accepted[1]["y"], "0800");
}

#[test]
fn array_item_is_reported_as_a_loss() {
    let source = br#"{"fields": [{"name": "a", "type": "array", "arrayItem": {"type": "integer"}}]}"#;
    let error = rowgate_convert::import_schema(source, TableSchema, &Options::default()).unwrap_err();
    assert_eq!(error.get_schema_errors()[0].path, "fields[0].arrayItem");
}
