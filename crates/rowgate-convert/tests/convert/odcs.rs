//! The Open Data Contract Standard.

use rowgate_convert::{Language, Options, detect_language, import_schema};
use rowgate_testing::{build_batch, compile_schema};
use serde_json::{Value, json};

use crate::datasets::{get_import_losses, import_tables, list_foreign_keys};
use crate::{export_yaml, import_source};

const HEADER: &str = "apiVersion: v3.1.0\nkind: DataContract\nid: shop\nversion: 1.0.0\nschema:\n";

fn build_contract(properties: &str, quality: &str) -> String {
    format!("{HEADER}  - {{name: orders, properties: [{properties}], quality: [{quality}]}}")
}

#[track_caller]
fn import_table(properties: &str, quality: &str) -> Value {
    import_source(&build_contract(properties, quality), Language::Odcs).document
}

#[test]
fn types_and_options_become_column_options() {
    for (property, expected) in [
        (
            "logicalType: string, physicalType: VARCHAR(8), logicalTypeOptions: {maxLength: 20}",
            json!({"type": "string", "max_length": 8}),
        ),
        (
            "logicalType: number, physicalType: 'decimal(9, 2)'",
            json!({"type": "decimal", "precision": 9, "scale": 2}),
        ),
        ("logicalType: integer, logicalTypeOptions: {format: i16}", json!({"type": "int16"})),
        (
            "logicalType: integer, logicalTypeOptions: {format: u8, minimum: 5}",
            json!({"type": "int64", "min": 5, "max": 255}),
        ),
        (
            "logicalType: number, logicalTypeOptions: {minimum: 0, exclusiveMinimum: true}",
            json!({"type": "decimal", "exclusive_min": 0}),
        ),
        ("logicalType: date, physicalType: timestamp", json!({"type": "timestamp"})),
        (
            "logicalType: timestamp, logicalTypeOptions: {format: 'yyyy-MM-ddTHH:mm'}",
            json!({"type": "timestamp", "format": "yyyy-MM-dd'T'HH:mm"}),
        ),
        ("physicalType: boolean, classification: Restricted", json!({"type": "boolean", "sensitive": true})),
        ("logicalType: string, enum: [{value: a}, {value: null}]", json!({"type": "string", "enum": ["a"]})),
        (
            "logicalType: vector, logicalTypeOptions: {dimensions: 3}",
            json!({"type": "list", "items": {"type": "float64"}, "min_items": 3, "max_items": 3}),
        ),
    ] {
        let mut column = import_table(&format!("{{name: a, {property}}}"), "")["columns"][0].take();
        column.as_object_mut().unwrap().shift_remove("name");
        assert_eq!(column, expected, "{property}");
    }
}

#[test]
fn a_dialect_applies_the_exact_limits_of_physical_types() {
    let contract = build_contract("{name: a, logicalType: integer, physicalType: int}", "");
    for (dialect, expected) in [(None, "int64"), (Some("postgres"), "int32")] {
        let options = Options { dialect: dialect.map(str::to_owned), ..Options::default() };
        assert_eq!(
            import_schema(contract.as_bytes(), Language::Odcs, &options).unwrap().document["columns"][0]["type"],
            expected
        );
    }
}

#[test]
fn nested_properties_are_checked() {
    let document = import_table(
        "{name: lines, logicalType: array, items: {logicalType: object, logicalTypeOptions: {required: [sku]}, properties: [
           {name: sku, logicalType: string, logicalTypeOptions: {pattern: '[0-9]'}},
           {name: qty, logicalType: integer, quality: [{metric: nullValues, mustBe: 0}]}]}}",
        "",
    );
    let rows = r#"[{"lines": [{"sku": "a1", "qty": 1}]}, {"lines": [{"sku": "a", "qty": 1}]}, {"lines": [{"sku": "1"}]}, {"lines": [{"qty": 1}]}]"#;
    assert_eq!(build_batch(&document.to_string(), rows).run_validation().0["summary"]["rejected"], 3);
}

#[test]
fn a_quality_rule_without_tolerance_rejects_rows_and_any_other_checks_the_batch() {
    let document = import_table(
        "{name: id, logicalType: integer, quality: [{metric: nullValues, mustBe: 0}, {metric: duplicateValues, mustBe: 0}]},
         {name: city, logicalType: string, quality: [
           {name: filled, metric: missingValues, arguments: {missingValues: [null, N/A]}, mustBeLessThan: 50, unit: percent}]},
         {name: total, logicalType: number, quality: [
           {name: positive, type: sql, query: 'SELECT COUNT(*) FROM ${object} WHERE ${property} < 0', mustBe: 0},
           {name: sum, type: sql, query: 'select sum({field}) from shop.orders where id > 1;', mustBeLessOrEqualTo: 10}]}",
        "{name: size, metric: rowCount, mustBeBetween: [1, 4]}, {type: text, description: Looks right}",
    );
    for (rows, rejected, failed_gates) in [
        ("1,a,100\n2,b,10\n", 0, json!([])),
        ("1,N/A,1\n2,b,11\n", 0, json!(["checks.filled", "checks.sum"])),
        ("1,a,1\n1,b,1\n,c,1\n4,d,-1\n", 3, json!(["max_rejected", "checks.size"])),
    ] {
        let report = build_batch(&document.to_string(), format!("id,city,total\n{rows}")).run_validation().0;
        assert_eq!(
            (&report["summary"]["rejected"], &report["summary"]["failed_gates"]),
            (&json!(rejected), &failed_gates),
            "{rows}"
        );
    }
}

#[test]
fn a_rule_that_cannot_be_evaluated_is_a_loss() {
    let contract = build_contract(
        "{name: id, logicalType: integer, logicalTypeOptions: {minimum: soon}}",
        "{type: custom, engine: soda, implementation: x},
         {type: sql, query: 'SELECT COUNT(*) FROM ${object} WHERE id > ${CUTOFF:-1}', mustBe: 0},
         {type: sql, query: 'SELECT COUNT(*) FROM other', mustBe: 0},
         {type: sql, query: 'SELECT COUNT(*) FROM orders GROUP BY id', mustBe: 0},
         {type: sql, query: 'SELECT MEDIAN(id) FROM orders', mustBe: 0},
         {type: custom, engine: soda, implementation: x, severity: warning}",
    );
    let mut losses = get_import_losses(&contract, Language::Odcs);
    losses.sort();
    let expected = (0..5).map(|index| format!("schema[0].quality[{index}]"));
    assert_eq!(losses, std::iter::once("schema[0].id.min".to_owned()).chain(expected).collect::<Vec<_>>());
}

#[test]
fn relationships_resolve_by_name_and_by_id() {
    let contract = format!(
        "{HEADER}
  - {{id: c, name: customers, physicalName: Kunden, properties: [{{id: k, name: id, physicalName: nr}}, {{name: region}}]}}
  - name: orders
    properties:
      - {{name: buyer, relationships: [{{to: customers.id}}]}}
      - {{name: payer, relationships: [{{to: schema/c/properties/k}}]}}
    relationships: [{{from: [orders.buyer, orders.payer], to: [customers.id, customers.region]}}]"
    );
    assert_eq!(detect_language(contract.as_bytes()), Some(Language::Odcs));
    let document = import_tables(&contract, Language::Odcs, &Options::default()).document;
    let expected = [
        "orders(buyer) -> customers(nr)",
        "orders(buyer, payer) -> customers(nr, region)",
        "orders(payer) -> customers(nr)",
    ];
    assert_eq!(list_foreign_keys(&document), expected);
    assert_eq!(document["tables"][0]["schema"]["columns"][0]["aliases"], json!(["id"]));
    let external = contract.replace("to: customers.id", "to: 'other.yaml#/schema/c/properties/k'");
    assert_eq!(get_import_losses(&external, Language::Odcs), ["schema[1].properties[0].relationships[0]"]);
}

#[test]
fn an_exported_contract_rejects_the_same_rows() {
    let document = r#"
columns:
  - {name: id, type: int16}
  - {name: sku, type: string, pattern: "A|B[0-9]", required: true}
  - {name: price, type: decimal, precision: 4, scale: 2, min: 0}
  - {name: day, type: date, format: "%d.%m.%Y", min: 2020-01-01}
  - {name: tags, type: list, items: {type: string, enum: [x, y]}, max_items: 2}
primary_key: [id]
unique: [[sku, day]]
rules: [{name: cheap, check: "sku <> 'A' OR price < 5"}]
checks: [{name: total, check: SUM(price) < 100}]"#;
    let imported =
        import_source(&export_yaml(document, Language::Odcs).text, Language::Odcs).document.to_string();
    compile_schema(&imported);
    let rows = "id,sku,price,day,tags\n1,A,1,01.01.2020,\n1,B1,1,,\n40000,B1,1,,\n4,AB1,1,,\n5,B1,1.001,,\n6,B1,-1,,\n\
                7,B1,1,31.12.2019,\n8,A,1,01.01.2020,\n9,A,99,,\n10,B2,1,,\"[\"\"z\"\"]\"\n11,B2,1,,\n";
    let [original, converted] =
        [document, &imported].map(|schema| build_batch(schema, rows).run_validation().0["summary"].take());
    assert_eq!((&original["accepted"], &converted["accepted"]), (&json!(2), &json!(2)));
    assert_eq!(original["failed_gates"], converted["failed_gates"]);
}
