//! Hints name the option or the data corruption that explains a finding group.

use rowgate_core::schema::parse_document;
use rowgate_engine::{Output, ValidationOptions};
use rowgate_testing::{build_batch, get_output, quote_csv_cell};
use serde_json::{Value, json};

fn build_single_column_schema(column: &str, values: &[&str]) -> (String, String) {
    let rows: String = values.iter().map(|value| format!("1,{}\n", quote_csv_cell(value))).collect();
    (format!("columns: [{{name: n, type: int8}}, {{name: v, {column}}}]"), format!("n,v\n{rows}"))
}

#[track_caller]
fn get_first_group(column: &str, values: &[&str]) -> Value {
    let (schema, body) = build_single_column_schema(column, values);
    build_batch(&schema, body).run_validation().0["summary"]["errors"][0].take()
}

#[track_caller]
fn get_hint(column: &str, values: &[&str]) -> Option<String> {
    get_first_group(column, values)["hint"].as_str().map(str::to_owned)
}

/// Applies every fix in the report, asserts that no row is then rejected, and returns the accepted rows.
#[track_caller]
fn validate_after_fixes(schema: &str, body: &str) -> String {
    let mut document = parse_document(schema.as_bytes()).unwrap();
    let summary = build_batch(schema, body).run_validation().0["summary"].take();
    for fix in summary["errors"].as_array().unwrap().iter().filter_map(|group| group.get("fix")) {
        let columns = document["columns"].as_array().unwrap();
        let target = match columns.iter().position(|column| column["name"] == fix["column"]) {
            Some(index) => &mut document["columns"][index],
            None => &mut document,
        };
        target.as_object_mut().unwrap().extend(fix["set"].as_object().unwrap().clone());
    }
    let revalidated = build_batch(&document.to_string(), body).run_validation().0;
    assert!(
        summary["rejected"] != 0 && revalidated["summary"]["rejected"] == 0,
        "{summary} led to {revalidated}"
    );
    let options = ValidationOptions { output: Output::Accepted, ..ValidationOptions::default() };
    String::from_utf8(get_output(&document.to_string(), &options, body)).unwrap()
}

#[test]
fn hint_names_the_likely_cause() {
    let cases: &[(&str, &[&str], &str)] = &[
        ("type: date", &["25/03/2024", "01/04/2024"], r#"Set `format: "dd/MM/yyyy"`"#),
        ("type: date", &["03/25/2024"], r#"Set `format: "MM/dd/yyyy"`"#),
        ("type: date", &["01/04/2024"], "both `dd/MM/yyyy` and `MM/dd/yyyy`"),
        ("type: date, format: dd/MM/yyyy", &["2024-04-01"], "`yyyy-MM-dd`"),
        ("type: timestamp", &["25.03.2024 08:15"], "`dd.MM.yyyy HH:mm`"),
        (
            "type: timestamp",
            &["2024-03-01 10:00:00 UTC", "2024-03-01 10:00:00.25 UTC"],
            "All of these match `%F %T%.f %Z`",
        ),
        ("type: timestamp", &["2024-03-01 10:00:00.000 +0100"], "`%F %T%.f %z`"),
        ("type: timestamp", &["Fri, 01 Mar 2024 10:00:00 GMT"], "`%a, %d %b %Y %T %Z`"),
        ("type: time", &["8:15 PM"], "`h:mm a`"),
        ("type: decimal", &["19%", "7%"], "All of these are percentages. Set `percent: true`"),
        ("type: decimal", &["19%", "x"], "Some of these are percentages"),
        ("type: decimal", &["12,5"], r#"Set `decimal_mark: ","`"#),
        ("type: decimal", &["1,234"], "decimals or thousands"),
        ("type: decimal", &["1.234,5"], r#"`group_mark: "."`"#),
        ("type: decimal", &["7.50 kg"], r#"`affixes: ["kg"]`"#),
        ("type: int32", &["n/a"], r#"`null_values: ["","n/a"]`"#),
        ("type: boolean", &["Y", "N"], "`true_values"),
        ("type: string, enum: [NO]", &["NO "], "`trim: true`"),
        ("type: string, enum: [NO]", &["no"], "letter case"),
        ("type: string, max_length: 2", &["abc", "ééééé"], "`max_length: 5`"),
        ("type: int64", &["1.23E+11"], "spreadsheet turned"),
        ("type: int64", &["#N/A"], "spreadsheet errors"),
        ("type: int64", &["1\u{a0}2"], "no-break space"),
        ("type: int64", &["１２"], "full-width digits"),
    ];
    for (column, values, expected_text) in cases {
        let actual = get_hint(column, values).unwrap_or_default();
        assert!(actual.contains(expected_text), "{column} {values:?}: {actual:?}");
    }
}

#[test]
fn no_hint_for_unrecognized_or_sensitive_values() {
    for (column, value) in
        [("type: date", "2023-02-29"), ("type: int8", "abc"), ("type: int8, sensitive: true", "7 kg")]
    {
        assert_eq!(json!(get_hint(column, &[value])), json!(null), "{column}");
    }
}

#[test]
fn fix_accepts_failing_values_and_preserves_valid_ones() {
    let cases: &[(&str, &[&str], &str)] = &[
        ("type: date", &["25/03/2024", "2024-04-01"], "2024-03-25 2024-04-01"),
        ("type: date", &["3/25/2024 0:00"], "2024-03-25"),
        ("type: date", &["25-MAR-24", ""], "2024-03-25 "),
        ("type: date", &["45376"], "2024-03-25"),
        ("type: date, format: dd/MM/yyyy", &["2024-04-01", "02/04/2024"], "2024-04-01 2024-04-02"),
        ("type: date, min: 2020-01-01", &["25.03.2024", "n/a"], "2024-03-25 "),
        ("type: timestamp", &["03/25/2024 1:05:00 PM"], "2024-03-25T13:05:00"),
        ("type: timestamp", &["1711324800000"], "2024-03-25T00:00:00Z"),
        ("type: time", &["8:15 PM", "08:15:00"], "20:15:00 08:15:00"),
        ("type: decimal", &["19%", "0.5", "NULL"], "0.19 0.5 "),
        ("type: decimal", &["19,5 %"], "0.195"),
        ("type: decimal", &["1.234,5", "7,25"], "1234.5 7.25"),
        ("type: decimal", &["1\u{202f}234,5 €", "-3 €"], "1234.5 -3"),
        ("type: decimal", &["$1,234.50", "-$2"], "1234.5 -2"),
        ("type: decimal", &["EUR 7", "8 €", "9"], "7 8 9"),
        ("type: decimal", &["9 m²"], "9"),
        ("type: decimal", &["12,5", "7"], "12.5 7"),
        ("type: decimal", &["1,234.5", "1.250"], "1234.5 1.250"),
        ("type: int8", &["300", "7"], "300 7"),
        ("type: int32, min: 0", &["3000000000", "7"], "3000000000 7"),
        ("type: int64", &["9223372036854775808", "7"], "9223372036854775808 7"),
        ("type: string, pattern: '[A-Z]+ ?[0-9]'", &["A 1 ", "B2"], "A 1 B2"),
        ("type: timestamp", &["45289.3541666667"], "2023-12-29T08:30:00"),
        ("type: decimal", &["1'234.5"], "1234.5"),
        ("type: decimal, affixes: [kg]", &["2 kg", "3 kgs"], "2 3"),
        ("type: decimal, decimal_mark: ','", &["1.5"], "1.5"),
        ("type: int32", &["1,234", "12"], "1234 12"),
        ("type: int32, null_values: [x]", &["x", "N/A", " - "], "  "),
        ("type: float64", &["NaN", "1"], "NaN 1"),
        ("type: boolean", &["Yes", "no", "Y", "TRUE", "0"], "true false true true false"),
        ("type: boolean, true_values: [si]", &["si", "yes", "false"], "true true false"),
        ("type: string, enum: [NO, SE]", &["NO ", "se", " "], "NO SE "),
        ("type: decimal", &["7.5-", "2+", "3"], "-7.5 2 3"),
        ("type: decimal, implied_scale: 2", &["125}", "12E", "3"], "-12.50 1.25 0.03"),
        ("type: string, max_length: 2", &["ab ", "ééééé"], "ab  ééééé"),
        ("type: string, max_length: 2", &["ab  "], "ab"),
        ("type: string, max_length: 2", &["n/a", "ab"], " ab"),
    ];
    for (column, values, expected) in cases {
        let (schema, body) = build_single_column_schema(column, values);
        let accepted = validate_after_fixes(&schema, &body);
        let actual: Vec<&str> = accepted.lines().skip(1).map(|line| &line[2..]).collect();
        assert_eq!(actual.join(" "), *expected, "{column} {values:?}");
    }
}

#[test]
fn fix_preserves_the_stored_read_options() {
    let schema = "
csv: {decimal_mark: ',', skip_lines: 1}
columns: [{name: item, type: string}, {name: n, type: int8, required: true}, {name: rate, type: decimal}]";
    let body = "item;n;rate\nitem;n;rate\nSummer hat;1;19,5%\nGrand total;;1\n";
    assert_eq!(validate_after_fixes(schema, body), "item,n,rate\nSummer hat,1,0.195\n");
    assert_eq!(validate_after_fixes(schema, "\nitem;n;rate\na;1;1\nTotal: 1 row\n"), "item,n,rate\na,1,1\n");
    build_batch(schema, "\nitem;n;rate\nSummer hat;x;1\n")
        .run_validation()
        .assert_not_contains("footer_pattern");
    build_batch(schema, r#"{"total":1}"#).run_validation().assert_not_contains("footer_pattern");
}

#[test]
fn the_totals_fix_skips_no_accepted_row() {
    let schema = "columns: [{name: item, type: string}, {name: n, type: int8}]";
    assert_eq!(
        validate_after_fixes(schema, "item,n\nTotal,5\nSubtotal,300\nTotal,305\n"),
        "item,n\nTotal,5\n"
    );
    for block_bytes in [1, 1000] {
        build_batch(schema, "item,n\nhat,1\nTotal,500\n")
            .with_limits(|limits| limits.block_bytes = block_bytes)
            .run_validation()
            .assert_field(
                "/summary/errors/0/fix",
                json!({"set": {"csv": {"footer_pattern": "Total,[^A-Za-z]*"}}}),
            );
    }
    let sensitive = "columns: [{name: item, type: string, sensitive: true}, {name: n, type: int8}]";
    build_batch(sensitive, "item,n\nTotal SECRET,500\n")
        .run_validation()
        .assert_contains("footer_pattern")
        .assert_not_contains("SECRET");
}

#[test]
fn one_passing_value_anywhere_in_the_batch_blocks_a_fix_that_would_change_it() {
    for (column, neutral_value, passing_value, failing_value) in [
        ("type: decimal", "7", "1.250", "1.234,50"),
        ("type: decimal", "7", "0.5", "12,5"),
        ("type: int32", "7", "1.000", "1.234.567"),
        ("type: decimal, decimal_mark: ','", "7", "1,5", "2.5"),
        ("type: int32, group_mark: ','", "7", "1,234", "1 234"),
        ("type: decimal", "0.5", "19", "7%"),
        ("type: boolean", "TRUE", "fALSE", "yes"),
    ] {
        for (passing_index, block_bytes) in
            [(None, 1 << 20), (Some(0), 1), (Some(150), 500), (Some(150), 1 << 20)]
        {
            let mut values = vec![neutral_value; 300];
            if let Some(index) = passing_index {
                values[index] = passing_value;
            }
            values.push(failing_value);
            let (schema, body) = build_single_column_schema(column, &values);
            let report = build_batch(&schema, body)
                .with_limits(|limits| limits.block_bytes = block_bytes)
                .run_validation()
                .0;
            let group = &report["summary"]["errors"][0];
            assert!(group["count"] == 1 && group["hint"].is_string(), "{column}: {group}");
            assert_eq!(group.get("fix").is_some(), passing_index.is_none(), "{column}: {group}");
        }
    }
}

#[test]
fn a_warning_gets_no_fix_that_changes_its_values() {
    let (schema, body) =
        build_single_column_schema("type: string, max_length: 2, severity: warning", &["n/a", "ab "]);
    let report = build_batch(&schema, body).run_validation().0;
    assert_eq!(report["summary"]["warnings"][0]["fix"]["set"], json!({"max_length": 3}));
}

#[test]
fn the_wider_type_holds_values_beyond_the_sample() {
    let mut values: Vec<String> = (200..400).map(|number: i32| number.to_string()).collect();
    values.push("3000000000".to_owned());
    let group = get_first_group("type: int8", &values.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(group["fix"], json!({"column": "v", "set": {"type": "int64"}}));
    assert_eq!(get_hint("type: int8, max: 100", &["101", "300"]), None);
}

#[test]
fn late_value_disambiguates_day_and_month() {
    let timestamps: Vec<String> =
        (0..14 * 24).map(|n| format!("01/{:02}/2024 {:02}:00", n / 24 + 1, n % 24)).collect();
    let group =
        get_first_group("type: timestamp", &timestamps.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(group["fix"], json!({"column": "v", "set": {"format": "MM/dd/yyyy HH:mm"}}));
}

#[test]
fn no_fix_is_suggested_for_ambiguous_values() {
    let cases: &[(&str, &[&str], &str)] = &[
        ("type: date", &["01/04/2024"], "match both"),
        ("type: date", &["25/03/2024", "26/03/2024", "03/27/2024"], "some only `MM/dd/yyyy`"),
        ("type: date, format: d/M/yyyy", &["01/04/2024", "03/25/2024"], "swapped"),
        ("type: decimal", &["1,234 kg"], "decimals or thousands"),
        ("type: decimal", &["5k", "5 k€", "2 Mio", "7 CR", "<5", "~5", "about 5", "5+", "5‰", "A5"], ""),
        ("type: decimal", &["5 kg", "7 g"], "merge different units"),
        ("type: decimal", &["$5", "€7"], "merge different units"),
        ("type: decimal", &["5 kg", "7%"], "merge different units"),
        ("type: decimal, affixes: [kg]", &["5 kg", "7 g"], "merge different units"),
        ("type: decimal, default: '1.250'", &["1.234,50"], "`default`"),
        ("type: string, max_length: 2", &["ab ", " a"], "also trims"),
        ("type: date", &["25.03.24"], "`yy.MM.dd`"),
        ("type: date", &["12/31/68"], "ten years in the future"),
        ("type: decimal", &["−7", "–7 €"], "typographic minus"),
        ("type: decimal", &["(7)", "7-"], "All of these look like negative numbers"),
        ("type: int32", &["1.234"], "thousands separator"),
        ("type: int8, required: true", &["n/a"], "the column is required"),
        ("type: int64", &["1.23E+11"], "spreadsheet turned"),
    ];
    for (column, values, expected_text) in cases {
        let group = get_first_group(column, values);
        assert!(group.get("fix").is_none() && group.to_string().contains(expected_text), "{group}");
    }
}

#[test]
fn strict_json_fix_only_disables_strict_json() {
    let schema = "{strict_json: true, columns: [{name: n, type: decimal}]}";
    assert_eq!(validate_after_fixes(schema, r#"{"n":"12"}"#), "{\"n\":12}\n");
    build_batch(schema, r#"{"n":"19%"}"#)
        .run_validation()
        .assert_contains("JSON type that does not match")
        .assert_not_contains("fix");
}
