//! `ignore_case` on `enum`, `true_values` and `false_values`.

use rowgate_engine::{Output, ValidationOptions};
use rowgate_testing::{build_batch, get_output, try_compile_schema};

const SCHEMA: &str = "
columns:
  - {name: status, type: string, enum: [Open, Straße], ignore_case: true}
  - {name: paid, type: boolean, true_values: [Ja], false_values: [Nein], ignore_case: true}
";

#[test]
fn accepted_rows_have_the_declared_spelling() {
    let options = ValidationOptions { output: Output::Accepted, ..ValidationOptions::default() };
    let body =
        format!("status,paid\n{}", "Open,Ja\nOPEN,jA\nSTRASSE,NEIN\nOpened,Ja\nOpen,true\n".repeat(40));
    let expected = format!("status,paid\n{}", "Open,true\nOpen,true\nStraße,false\n".repeat(40));
    assert_eq!(String::from_utf8(get_output(SCHEMA, &options, body)).unwrap(), expected);
}

#[test]
fn rules_and_keys_see_the_declared_spelling() {
    let schema = format!("{SCHEMA}unique: [[status]]\nrules: [{{name: open, check: status = 'Open'}}]");
    build_batch(&schema, "status,paid\nopen,ja\nOpen,ja\nstraße,ja\n").assert_row_results(&[
        "ok",
        "duplicate",
        "rule_failed",
    ]);
}

#[test]
fn values_that_differ_only_in_case_are_a_schema_error() {
    for options in
        ["type: string, enum: [a, A]", "type: boolean, true_values: [x], false_values: [X]", "type: string"]
    {
        let error =
            try_compile_schema(&format!("columns: [{{name: c, {options}, ignore_case: true}}]")).unwrap_err();
        assert!(format!("{error:?}").contains("columns[0].ignore_case"), "{options}");
    }
}
