//! The type and profile of a column.

use rowgate_core::schema::parse_document;
use rowgate_testing::{TestReport, compress_gzip};
use serde_json::json;

use super::infer_from_body;

/// Infers a file whose second column has the `|`-separated `cells`.
#[track_caller]
fn infer_column(query: &str, cells: &str) -> TestReport {
    let rows: String = cells.split('|').map(|cell| format!("7;{cell}\n")).collect();
    infer_from_body(query, format!("id;x\n{rows}"))
}

#[track_caller]
fn assert_settings(query: &str, cells: &str, settings: &str) -> TestReport {
    let expected = parse_document(format!("{{name: x, type: {settings}}}").as_bytes()).unwrap();
    infer_column(query, cells).assert_field("/schema/columns/1", expected)
}

#[test]
fn each_column_gets_the_narrowest_type_that_changes_no_value() {
    for (cells, settings) in [
        ("1|-20||+3| 4 ", "int64"),
        ("0|1", "int64"),
        ("01234|75001", "string"),
        ("+4915112345678|+33612345678", "string"),
        ("9007199254740993|1", "int64"),
        ("12345678901234567890123|1", "string"),
        ("9.99|5|12.50", "decimal"),
        ("1.5e-7|2.5", "float64"),
        ("1.5e-7|9007199254740993", "decimal"),
        ("1.23457E+11|123456789012", "decimal"),
        ("1.5|inf|NaN", "float64, allow_non_finite: true"),
        ("1.5|NaN", "decimal, null_values: ['', NaN]"),
        ("1,5|12", "decimal, decimal_mark: ','"),
        ("1.234,50|7", "decimal, decimal_mark: ',', group_mark: '.'"),
        ("1,234,567|1,234", "int64, group_mark: ','"),
        ("1\u{a0}234,5|12 000", "decimal, decimal_mark: ',', group_mark: ' '"),
        ("1'234.50", "decimal, group_mark: \"'\""),
        ("19%|7.5 %|0", "decimal, percent: true"),
        ("19%|19", "string"),
        ("$1,234.50|-$5|3", "decimal, group_mark: ',', affixes: [$]"),
        ("9,99 €|10 €", "decimal, decimal_mark: ',', affixes: [€]"),
        ("$5|€5", "string"),
        ("true|FALSE|1", "boolean"),
        ("Yes|no|yes", "boolean, true_values: ['Yes', 'yes'], false_values: ['no']"),
        ("NO|NA", "string"),
        ("3|N/A|-|****", "int64, null_values: ['', '****', '-', N/A]"),
        ("123e4567-e89b-12d3-a456-426614174000", "uuid"),
        ("POINT(1 2)", "geography"),
        ("[1]|{}", "json"),
        ("2024-02-29", "date"),
        ("2024-02-29|2023-02-29", "string"),
        ("2024-01-31|2024-01-31T08:00:00+01:00|2024-01-31 08:00", "timestamp"),
        ("08:15|23:59:59.5", "time"),
        ("8:15|10:30", "time, format: 'H:mm'"),
        ("01/02/2024|13/02/2024", "date, format: dd/MM/yyyy"),
        ("1/2/2024|12/31/2024", "date, format: M/d/yyyy"),
        ("31.12.2024 23:59:00", "timestamp, format: 'dd.MM.yyyy HH:mm:ss'"),
        ("12/31/2024 1:05 PM", "timestamp, format: 'M/d/yyyy h:mm a'"),
        ("Jan 5, 2024|September 15, 2024", "date, format: 'MMM d, yyyy'"),
        ("2024-01-31 08:00:00 UTC", "timestamp, format: 'yyyy-MM-dd HH:mm:ss z'"),
        ("2024-01-31 08:00:00.120 -0800", "timestamp, format: 'yyyy-MM-dd HH:mm:ss.SSS Z'"),
        ("2024-01-31 08:00:00 +0100", "timestamp, format: 'yyyy-MM-dd HH:mm:ss Z'"),
        ("2024-01-31 08:00:00.123456 UTC", "timestamp, format: 'yyyy-MM-dd HH:mm:ss.SSSSSS z'"),
        ("2024-01-31 08:00:00.1234567 +01:00", "timestamp, format: 'yyyy-MM-dd HH:mm:ss.SSSSSSS XXX'"),
        ("Wed, 31 Jan 2024 08:00:00 GMT", "timestamp, format: 'EEE, dd MMM yyyy HH:mm:ss z'"),
        ("31/Jan/2024:08:00:00 +0000", "timestamp, format: 'dd/MMM/yyyy:HH:mm:ss Z'"),
        ("Wed Jan 31 08:00:00 UTC 2024", "timestamp, format: 'EEE MMM dd HH:mm:ss z yyyy'"),
        ("13/02/2024|02/13/2024", "string"),
        ("1.2.10|2.13.11", "string"),
        ("20240131", "int64"),
        ("|", "string"),
    ] {
        assert_settings("", cells, settings).assert_field("/summary/rejected", 0);
    }
    infer_from_body("", "orderDate,id\n20240131,20240131\n")
        .assert_inferred_schema(1, "orderDate:date id:int64");
}

#[test]
fn ambiguous_values_are_reported_and_stay_text() {
    assert_settings("", "01/02/2024|03/04/2024", "string")
        .assert_contains("ambiguous")
        .assert_contains("dd/MM/yyyy")
        .assert_contains("MM/dd/yyyy");
    assert_settings("tolerance=0.4", "01/02/2024|03/04/2024|soon", "string").assert_contains("ambiguous");
    assert_settings("", "1,234|12", "string").assert_contains("decimals or thousands");
    assert_settings("decimal_mark=,", "1,234|12", "decimal, decimal_mark: ','");
    assert_settings("decimal_mark=.", "1,234|12", "int64, group_mark: ','");
    assert_settings("", "1.234|12", "string").assert_contains("decimals or thousands");
    infer_from_body("", "a\tb\n1.234\tx\n")
        .assert_inferred_schema(1, "a:decimal b:string")
        .assert_contains("read as decimals");
    infer_from_body("", "a;b\n1.234;0,5\n")
        .assert_inferred_schema(1, "a:int64 b:decimal")
        .assert_field("/profile/columns/0/max", 1234)
        .assert_contains("other columns");
    infer_from_body("", "a,b\n\"1,234\",x\n")
        .assert_inferred_schema(1, "a:string b:string")
        .assert_contains("decimals or thousands");
    infer_from_body("", "a,b\n\"1,234\",0.5\n")
        .assert_inferred_schema(1, "a:int64 b:decimal")
        .assert_contains("read as thousands");
}

#[test]
fn identifiers_are_not_inferred_as_numbers() {
    for cells in [
        "1203|12E3",
        "7e10",
        "192.168.100.200|10.100.200.123",
        "123.456.789|987.654.321",
        "552 100 554|732 829 320",
    ] {
        assert_settings("", cells, "string").assert_contains("a number or an identifier");
    }
    assert_settings("", "12E3|0.5", "float64");
    assert_settings("", "1.234.567|12.000", "int64, decimal_mark: ',', group_mark: '.'");
    // An address is no evidence that a point groups digits in other columns.
    infer_from_body("", "host,load\n192.168.100.200,1.250\n")
        .assert_inferred_schema(1, "host:string load:decimal");
    infer_from_body("", "{\"n\":12E3}\n").assert_inferred_schema(1, "n:decimal");
}

#[test]
fn ambiguous_two_digit_years_stay_text() {
    assert_settings("", "24-03-15|24-04-01", "string")
        .assert_contains("dd-MM-yy")
        .assert_contains("yy-MM-dd");
    assert_settings("", "25/03/24 08:15", "string").assert_contains("yy/MM/dd HH:mm");
    assert_settings("", "12/31/24|12/31/68", "string").assert_contains("century").assert_contains("12/31/68");
    assert_settings("", "31-DEC-68", "string").assert_contains("century");
    assert_settings("", "12/31/24", "date, format: MM/dd/yy");
    assert_settings("", "25.03.24|25.03.99", "date, format: dd.MM.yy");
    assert_settings("", "31/12/9999", "date, format: dd/MM/yyyy");
}

#[test]
fn near_miss_is_found_in_any_row() {
    let numbers = "5|".repeat(1200);
    assert_settings("", &format!("{numbers}a"), "string").assert_field(
        "/profile/columns/1/near_misses",
        json!([{"type": "int64", "count": 1, "first_row": 1201, "value": "a",
            "message": "an integer but for 1 of 1,201 rows: row 1,201 has `a`"}]),
    );
    assert_settings("", &format!("a|{numbers}b"), "string")
        .assert_contains("but for 2 of 1,202 rows: row 1 has `a`");
    assert_settings("", &format!("{numbers}5.4"), "decimal").assert_contains("an integer but for 1 of");
    infer_column("", "a|b|5").assert_field("/profile/columns/1/near_misses", json!([]));
}

#[test]
fn tolerance_selects_the_majority_type() {
    let cells = format!("{}a", "5|".repeat(99));
    assert_settings("tolerance=1%", &cells, "int64")
        .assert_field("/summary/rejected", 1)
        .assert_contains("row 100 has `a`");
    assert_settings("tolerance=0.009", &cells, "string");
    assert_settings("tolerance=0.4", "1|2|3|007", "string").assert_contains("would not preserve");
}

#[test]
fn the_profile_has_nulls_lengths_and_range() {
    infer_column("", "9,5|-10,25||NA").assert_field(
        "/profile/columns/1",
        json!({"name": "x", "type": "decimal", "nulls": 2, "min_length": 3, "max_length": 6,
            "min": -10.25, "max": 9.5, "near_misses": [], "notes": []}),
    );
    infer_column("", "é|abc").assert_field("/profile/columns/1/min_length", 1);
    infer_column("", "12/01/2024|01/13/2024|02/11/2024").assert_field("/profile/columns/1/max", "2024-12-01");
}

#[test]
fn tight_strictness_adds_the_satisfied_constraints() {
    for (cells, settings) in [
        ("3|10", "int64, required: true, min: 3, max: 10"),
        ("0.5|-120.25|", "decimal, precision: 5, scale: 2, min: -120.25, max: 0.5"),
        ("a|b|a|b|a|b", "string, required: true, enum: [a, b]"),
        ("ab|cde", "string, required: true, min_length: 2, max_length: 3"),
        (
            "31/01/2024|01/02/2024",
            "date, format: dd/MM/yyyy, required: true, min: 2024-01-31, max: 2024-02-01",
        ),
    ] {
        assert_settings("strictness=tight", cells, settings).assert_field("/summary/rejected", 0);
    }
}

#[test]
fn string_types_need_only_a_header() {
    infer_from_body("types=string", "a,b\n").assert_inferred_schema(0, "a:string b:string");
    infer_from_body("types=string", "a,b\n1,2024-01-31\n").assert_inferred_schema(1, "a:string b:string");
}

#[test]
fn late_json_keys_and_mixed_values_are_inferred() {
    let early = "{\"id\":1,\"tags\":[1],\"mixed\":\"x\"}\n".repeat(50);
    let lines = format!(
        "{early}{}",
        r#"{"id":null,"late":true,"mixed":{"a":1},"":1,"n":NaN,"big":18446744073709551615}"#
    );
    let columns = "id:int64 tags:list mixed:any late:boolean n:any big:decimal";
    infer_from_body("", compress_gzip(lines.as_bytes()))
        .assert_inferred_schema(51, columns)
        .assert_field("/profile/columns/3/nulls", 50)
        .assert_contains("has no name");
    infer_from_body("", format!("[{}]", lines.replace('\n', ","))).assert_inferred_schema(51, columns);
    infer_from_body("", "{\"a\":1,\"A\":\"x\"}")
        .assert_inferred_schema(1, "a:int64 A:string")
        .assert_contains("two columns");
    infer_from_body("", "{\"a\":1}\n{\"a\":\n{\"a\":2}\n")
        .assert_field("/summary/rejected", 1)
        .assert_contains("row 2, on line 2");
}
