//! dbt properties files.

use rowgate_convert::{Language, Options, detect_language};
use rowgate_testing::build_batch;
use serde_json::{Value, json};

use crate::datasets::{get_import_losses, import_tables, list_foreign_keys};
use crate::import_source;

fn get_summary(document: &Value, rows: &str) -> Value {
    build_batch(&document.to_string(), rows).run_validation().0["summary"].take()
}

#[test]
fn tests_are_read_in_the_old_and_the_new_syntax() {
    for tests in [
        "tests: [unique, not_null, {accepted_values: {values: [1, 2, 3]}}]",
        "data_tests: [unique, {not_null: {}}, {accepted_values: {arguments: {values: ['1', '2', '3']}}}]",
        "data_tests: [{test_name: unique, name: key}, not_null, {dbt_utils.accepted_range: {min_value: 1, max_value: 3}}]",
    ] {
        let project = format!("models: [{{name: m, columns: [{{name: id, {tests}}}]}}]");
        assert_eq!(detect_language(project.as_bytes()), Some(Language::Dbt));
        let summary = get_summary(
            &import_source(&project, Language::Dbt).document,
            "id,other\n1,a\n1,b\n,c\n4,d\n2,e\n",
        );
        assert_eq!((&summary["accepted"], &summary["rejected"]), (&json!(2), &json!(3)), "{tests}");
    }
}

#[test]
fn the_configuration_of_a_test_selects_rows_and_severity() {
    let project = r#"
models:
  - name: orders
    columns:
      - {name: status, data_type: varchar(8), tests: [{not_null: {config: {enabled: false}}}]}
      - {name: shipped, data_type: date, tests: [{not_null: {config: {where: "status = 'sent'"}}}]}
      - {name: note, tests: [{not_null: {severity: warn}}]}
      - {name: city, tests: [{not_null: {name: cities, config: {error_if: ">1"}}}]}
    constraints: [{type: check, expression: "status <> 'lost'"}]
"#;
    let document = import_source(project, Language::Dbt).document;
    let summary = get_summary(&document, "status,shipped,note,city\nnew,,,\nsent,2024-01-01,a,b\n");
    assert_eq!((&summary["passed"], &summary["warned"]), (&json!(true), &json!(1)));
    let summary = get_summary(&document, "status,shipped,note,city\nsent,,a,\nlost,,a,\n");
    assert_eq!(
        (&summary["rejected"], &summary["failed_gates"]),
        (&json!(2), &json!(["max_rejected", "checks.cities"]))
    );
}

#[test]
fn relationships_and_constraints_become_foreign_keys() {
    let project = r#"
sources: [{name: crm, tables: [{name: customers, columns: [{name: ID, data_type: int}]}]}]
models:
  - name: orders
    columns:
      - {name: id, constraints: [{type: primary_key}]}
      - {name: buyer, data_tests: [{relationships: {arguments: {to: "source('crm', 'customers')", field: id}}}]}
  - name: lines
    constraints:
      - {type: foreign_key, columns: [order_id], to: "ref('orders', v=2)", to_columns: [id]}
      - {type: foreign_key, columns: [payer], expression: "crm.customers (id)"}
"#;
    let document = import_tables(project, Language::Dbt, &Options::default()).document;
    let expected =
        ["lines(order_id) -> orders(id)", "lines(payer) -> customers(ID)", "orders(buyer) -> customers(ID)"];
    assert_eq!(list_foreign_keys(&document), expected);
    assert_eq!(document["tables"][0]["schema"]["columns"][1]["type"], "int64");
}

#[test]
fn an_unsupported_test_is_a_loss_unless_it_only_warns() {
    let project = r#"
models:
  - name: m
    columns:
      - name: a
        tests:
          - is_even
          - is_odd: {config: {severity: warn}}
          - accepted_values: {values: ["{{ var('x') }}"]}
          - relationships: {to: "ref('elsewhere')", field: id}
"#;
    let mut losses = get_import_losses(project, Language::Dbt);
    losses.sort();
    assert_eq!(losses, [0, 2, 3].map(|index| format!("models[0].columns[0].tests[{index}]")));
}
