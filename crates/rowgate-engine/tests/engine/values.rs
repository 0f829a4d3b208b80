//! The result of each type and constraint for a value. Every table runs as CSV, a JSON array and NDJSON.

use rowgate_engine::Format;
use serde_json::{Value, json};

use crate::tables::get_accepted_csv;
use rowgate_testing::{build_batch, collect_row_results, quote_csv_cell};

/// `table` pairs each expected row result with the values that must produce it.
fn assert_value_results(column: &str, table: &[(&str, &[&str])]) {
    let schema = format!("columns: [{{name: n, type: int32}}, {{name: v, {column}}}]");
    let cases: Vec<_> = table
        .iter()
        .flat_map(|(expected, values)| values.iter().map(move |value| (*value, *expected)))
        .collect();
    let objects: Vec<_> = cases.iter().map(|(value, _)| json!({"n": 1, "v": value})).collect();
    let csv =
        cases.iter().fold("n,v\n".to_owned(), |csv, (value, _)| csv + "1," + &quote_csv_cell(value) + "\n");
    let lines = objects.iter().map(Value::to_string).collect::<Vec<_>>().join("\n");
    for (format, body) in
        [(Format::Csv, csv), (Format::Ndjson, lines), (Format::Json, json!(objects).to_string())]
    {
        let actual = collect_row_results(&build_batch(&schema, &body).with_format(format).run_validation().0);
        assert_eq!(actual.len(), cases.len(), "{body}");
        let mismatches: Vec<_> =
            cases.iter().zip(&actual).filter(|((_, expected), actual)| expected != actual).collect();
        assert!(mismatches.is_empty(), "((value, expected), actual): {mismatches:?} in {body}");
    }
}

macro_rules! tables {
    ($($name:ident: $column:literal { $($result:literal => $values:expr,)+ })+) => {$(
        #[test]
        fn $name() {
            assert_value_results($column, &[$(($result, &$values)),+]);
        }
    )+};
}

#[test]
fn a_zone_abbreviation_is_resolved_in_the_column_timezone() {
    for (timezone, value, expected_offset) in [
        ("Asia/Shanghai", "2024-04-01 16:00 CST", "+08:00"),
        ("Asia/Shanghai", "2024-04-01 16:00 GMT", "Z"),
        ("Asia/Shanghai", "2024-04-01 16:00 CET", "+01:00"),
        ("Asia/Manila", "2024-04-01 16:00 PST", "+08:00"),
        ("Asia/Kolkata", "2024-04-01 16:00 ist", "+05:30"),
        ("Europe/Dublin", "2024-07-01 16:00 IST", "+01:00"),
        ("Europe/London", "2024-01-01 16:00 BST", "+01:00"),
        ("America/Havana", "2024-01-01 16:00 CST", "-05:00"),
        ("America/New_York", "2024-01-01 16:00 CST", "-06:00"),
        ("America/Chicago", "2024-11-03 01:30 CDT", "-05:00"),
        ("America/Chicago", "2024-11-03 01:30 CST", "-06:00"),
        ("America/Chicago", "9999-12-31 23:00 CST", "-06:00"),
    ] {
        let schema = format!(
            "columns: [{{name: at, type: timestamp, timezone: {timezone}, format: yyyy-MM-dd HH:mm z}}]"
        );
        let expected = format!("at\n{}T{}:00{expected_offset}\n", &value[..10], &value[11..16]);
        assert_eq!(get_accepted_csv(&schema, format!("at\n{value}\n")), expected, "{timezone}");
    }
    let schema = "columns: [{name: at, type: time, timezone: Asia/Shanghai, format: '%H:%M %Z'}]";
    assert_eq!(get_accepted_csv(schema, "at\n16:00 CST\n"), "at\n16:00:00+08:00\n");
}

#[test]
fn an_unknown_or_ambiguous_zone_abbreviation_is_named() {
    for (timezone, abbreviation) in [
        ("UTC", "CST"),
        ("UTC", "IST"),
        ("Asia/Shanghai", "CDT"),
        ("Australia/Sydney", "EST"),
        ("Europe/Paris", "XYZ"),
    ] {
        let schema = format!(
            "columns: [{{name: at, type: timestamp, timezone: {timezone}, format: yyyy-MM-dd HH:mm z}}]"
        );
        build_batch(&schema, format!("at\n2024-04-01 16:00 {abbreviation}\n"))
            .assert_row_results(&["wrong_type"])
            .assert_contains(&format!("abbreviation {abbreviation} is unknown or ambiguous"));
    }
}

/// Release 0.2.2 stored such schemas, in which these abbreviations had their United States offsets.
#[test]
fn a_zone_abbreviation_in_a_literal_needs_no_timezone() {
    for (options, value, expected) in [
        ("min: 2024-04-01 16:00 CST", "2024-04-01 22:00 UTC", "ok"),
        ("min: 2024-04-01 16:00 CST", "2024-04-01 21:59 UTC", "out_of_range"),
        ("min: 2024-04-01 16:00 CST", "2024-04-01 16:00 PST", "wrong_type"),
        (
            "exclusive_max: 2024-04-01 16:00 cdt, timezone: Europe/Paris",
            "2024-04-01 21:00 UTC",
            "out_of_range",
        ),
        ("max: 2024-04-01 16:00 EST, timezone: Australia/Sydney", "2024-04-01 21:00 UTC", "ok"),
        ("enum: [2024-04-01 16:00 PST]", "2024-04-01 16:00 PST", "ok"),
        ("enum: [2024-04-01 16:00 PST]", "2024-04-02 00:00 UTC", "ok"),
    ] {
        assert_value_results(
            &format!("type: timestamp, format: yyyy-MM-dd HH:mm z, {options}"),
            &[(expected, &[value])],
        );
    }
    for (column, expected) in [
        ("type: timestamp, format: yyyy-MM-dd HH:mm z", "2024-04-01T16:00:00-06:00"),
        (
            "type: list, items: {type: timestamp, format: yyyy-MM-dd HH:mm z}",
            r#""[""2024-04-01T16:00:00-06:00""]""#,
        ),
    ] {
        let schema = format!(
            "columns: [{{name: id, type: int8}}, {{name: at, default: 2024-04-01 16:00 CST, {column}}}]"
        );
        assert_eq!(get_accepted_csv(&schema, "id,at\n1,\n"), format!("id,at\n1,{expected}\n"));
    }
}

#[test]
fn a_rounded_id_in_a_typed_file_is_rejected() {
    let schema = "columns: [{name: id, type: decimal, precision: 38}]";
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook
        .add_worksheet()
        .write(0, 0, "id")
        .unwrap()
        .write_column(1, 0, [1e12, 1.2345678901234568e18])
        .unwrap();
    build_batch(schema, workbook.save_to_buffer().unwrap()).assert_row_results(&["ok", "precision_loss"]);
    build_batch(schema, r#"[{"id":1000000000000},{"id":1.2345678901234568e+18}]"#)
        .assert_row_results(&["ok", "precision_loss"]);
    #[cfg(feature = "parquet")]
    {
        let floats = arrow_array::Float64Array::from(vec![
            9007199254740991.0,
            9007199254740992.0,
            1.2345678901234568e16,
        ]);
        let body = crate::parquet_files::build_parquet_file([("id", std::sync::Arc::new(floats))]);
        build_batch(schema, body).assert_row_results(&["ok", "precision_loss", "precision_loss"]);
    }
}

tables! {
    a_decimal_of_scale_zero_rejects_rounded_ids: "type: decimal, precision: 38, scale: 0" {
        "ok" => ["1234570000000000000", "1.2E+10", "1.23456789012E+11", "1.00000000000E+11", "1.234567890123456789E+18", "0E+20"],
        "precision_loss" => ["1.23457E+18", "-1.23457E+11", "1e12", "123457E+6", "1.2345678901234568e+16"],
        "out_of_range" => ["1E+38"],
    }
    a_decimal_with_a_scale_accepts_exponents: "type: decimal, precision: 38, scale: 2" {
        "ok" => ["1.23457E+18"],
    }
    years_have_four_digits: "type: year, exclusive_max: 2030" {
        "ok" => ["2029", "0800", " 1999 "],
        "wrong_type" => ["24", "0000", "+202", "20245", "2024-01"],
        "out_of_range" => ["2030"],
    }
    months_have_no_day: "type: yearmonth, min: 2020-12, enum: [2020-11, 2020-12, 2021-01]" {
        "ok" => ["2020-12", "2021-01"],
        "wrong_type" => ["2021-13", "2021-00", "2021-1", "2021-01-01"],
        "out_of_range" => ["2020-11"],
        "not_allowed" => ["2021-02"],
    }
    points_are_longitude_first: "type: geopoint" {
        "ok" => ["180,-90", "1.5, 2", "[1, 2]", r#"{"lat": 2, "lon": 100}"#],
        "wrong_type" => ["1", "1,2,3", "NaN,1", "[1, 2, 3]", r#"{"lon": 1}"#],
        "out_of_range" => ["2, 100"],
    }
    lists_check_each_item: "type: list, delimiter: '|', max_items: 3, items: {type: int8, min: 0}" {
        "ok" => ["1", "1 | 2|3", "[1, 2]", "[]"],
        "wrong_type" => ["1||2", "1|y", "[1, null]", "[[1]]"],
        "wrong_type+wrong_type" => ["x|y"],
        "out_of_range" => ["1|-1"],
        "too_long" => ["1|2|3|4"],
    }
    kinds_restrict_json_values: "type: json, kinds: [array, integer], min_items: 1" {
        "ok" => ["[0]", "2.0"],
        "wrong_type" => ["{}", "2.5", "\"x\""],
        "too_short" => ["[]"],
    }
    strings_keep_their_whitespace: "type: string, required: true, min_length: 2, max_length: 4" {
        "ok" => ["ab", "wxyz", "øøøø", "NA", "null", "  "],
        "too_long" => ["vwxyz", "wxyz "],
        "too_short" => ["é"],
        "required" => [""],
        "invalid_text" => ["x\0y"],
    }
    lengths_in_bytes: "type: string, max_length: 3, length_unit: bytes" {
        "ok" => ["€", "abc"],
        "too_long" => ["€a", "øø"],
    }
    lengths_in_utf16_units: "type: string, max_length: 2, length_unit: utf16" {
        "ok" => ["🦀", "€€"],
        "too_long" => ["🦀a"],
    }
    trim_comes_before_the_constraints: "type: string, trim: true, required: true, max_length: 2" {
        "ok" => ["  ab  "],
        "too_long" => [" a b "],
        "required" => ["   "],
    }
    a_pattern_matches_the_whole_value: "type: string, pattern: 'IN|OUT'" {
        "ok" => ["IN", "OUT", ""],
        "pattern_mismatch" => ["INSIDE", "SHOUT", "IN\n", "in"],
    }
    a_fixed_width_pattern: "type: string, pattern: '[A-Z]{2}-[0-9]{3}'" {
        "ok" => ["AB-123"],
        "pattern_mismatch" => ["AB-12", "AB-1234", "ÄB-123", "AB_123"],
    }
    each_violated_constraint_is_reported: "type: string, max_length: 2, pattern: '[a-z]+'" {
        "pattern_mismatch+too_long" => ["ABC"],
    }
    enums_are_case_sensitive: "type: string, enum: [NO, DK]" {
        "ok" => ["NO", "DK", ""],
        "not_allowed" => ["dk", "false"],
    }
    enums_compare_typed_values: "type: decimal, enum: [1.5, 2]" {
        "ok" => ["1.50", "2.0"],
        "not_allowed" => ["2.5"],
    }
    email_addresses: "type: string, format: email" {
        "ok" => ["ada@example.org"],
        "wrong_format" => ["ada@", "ada example.org"],
    }
    ip_addresses: "type: string, format: ipv4" {
        "ok" => ["192.0.2.7"],
        "wrong_format" => ["192.0.2.256", "192.0.2"],
    }
    severity_applies_to_constraints_but_not_to_the_type: "type: int32, max: 9, severity: warning" {
        "ok" => ["9"],
        "ok+out_of_range" => ["10"],
        "wrong_type" => ["ten"],
    }
    null_markers_take_precedence_over_the_type: "type: int32, required: true, null_values: ['', NA, '0']" {
        "ok" => ["1"],
        "required" => ["", "NA", "0"],
        "wrong_type" => ["na"],
    }
    a_default_fills_a_null: "type: int32, required: true, default: 3" {
        "ok" => ["", "4"],
        "wrong_type" => ["four"],
    }
    integers: "type: int16" {
        "ok" => ["+8", "0042", " 8 ", "30.00", "-32768", "32767", "-0"],
        "precision_loss" => ["2.5"],
        "out_of_range" => ["32768", "-32769", "999999999999999999999999999999"],
        "wrong_type" => ["1e3", "4_000", "12-34", "+", "0x1F", "１２"],
    }
    int8_limits: "type: int8" {
        "ok" => ["-128", "127"],
        "out_of_range" => ["-129", "128"],
    }
    int64_limits: "type: integer" {
        "ok" => ["9223372036854775807", "-9223372036854775808"],
        "out_of_range" => ["9223372036854775808", "-9223372036854775809"],
    }
    bounds_never_pass_through_a_float: "type: int64, exclusive_min: 0, max: 9007199254740992" {
        "ok" => ["1", "9007199254740992"],
        "out_of_range" => ["0", "9007199254740993"],
    }
    decimals: "type: decimal, precision: 6, scale: 2" {
        "ok" => ["9999.99", "-0.07", "3.2500", ".25", "2.5e2"],
        "precision_loss" => ["3.251", "1e-3"],
        "out_of_range" => ["10000", "1e4", "1e999999999"],
        "wrong_type" => ["7%", "3,25", "NaN", "1.2.3", "."],
    }
    decimals_wider_than_a_machine_word: "type: decimal, precision: 45" {
        "ok" => ["999999999999999999999999999999999999999999999"],
        "out_of_range" => ["1000000000000000000000000000000000000000000000"],
        "precision_loss" => ["0.5"],
    }
    multiples_are_exact: "type: decimal, multiple_of: 0.05" {
        "ok" => ["1.15", "0", "-0.35"],
        "not_multiple" => ["1.16", "0.051"],
    }
    percentages: "type: decimal, percent: true, max: 1" {
        "ok" => ["45%", "0.45", "100%"],
        "out_of_range" => ["101%"],
    }
    group_separators_require_valid_groups: "type: int32, group_mark: ','" {
        "ok" => ["1,234,567", "12,34,567", "1234"],
        "wrong_type" => ["2,5", "1,23,45", ",123"],
    }
    an_affix_keeps_the_sign: "type: decimal, affixes: [kg], min: 0" {
        "ok" => ["2.5 kg", "2.5"],
        "out_of_range" => ["-2.5 kg"],
        "wrong_type" => ["2.5 lb"],
    }
    doubles: "type: float64" {
        "ok" => ["0.1", "-2.5e300"],
        "out_of_range" => ["1e400", "1e-400"],
        "wrong_type" => ["NaN", "Infinity", "2.5d"],
        "precision_loss" => ["9007199254740993"],
        "ok+precision_loss" => ["0.12345678901234567890123"],
    }
    singles: "type: float32" {
        "ok" => ["0.1", "16777216"],
        "precision_loss" => ["16777217"],
        "out_of_range" => ["1e39"],
    }
    non_finite_floats_on_request: "type: float64, allow_non_finite: true" {
        "ok" => ["NaN", "-Infinity"],
    }
    booleans_are_not_guessed: "type: boolean" {
        "ok" => ["true", "False", "1", "0"],
        "wrong_type" => ["yes", "t", "2"],
    }
    declared_boolean_literals: "type: boolean, true_values: [ja], false_values: [nein]" {
        "ok" => ["ja", "nein"],
        "wrong_type" => ["jein"],
    }
    iso_dates: "type: date" {
        "ok" => ["2000-02-29", "9999-12-31", "2022-08-15 00:00:00"],
        "wrong_type" => ["1900-02-29", "2022-04-31", "2022-13-01", "22-08-15"],
        "precision_loss" => ["2022-08-15 09:30:00"],
        "day_shift" => ["2022-08-15T00:00:00+05:00"],
    }
    midnight_in_the_column_timezone: "type: date, timezone: Asia/Tokyo" {
        "ok" => ["2022-08-15T00:00:00+09:00"],
        "day_shift" => ["2022-08-15T00:00:00+10:00"],
    }
    date_bounds: "type: date, min: 2020-01-01, exclusive_max: 2021-01-01" {
        "ok" => ["2020-01-01", "2020-12-31"],
        "out_of_range" => ["2019-12-31", "2021-01-01"],
    }
    java_patterns: "type: date, format: dd/MM/yyyy" {
        "ok" => ["15/08/2022"],
        "wrong_type" => ["31/06/2022", "08/15/2022", "15/08/22", "15/08/2022 x"],
    }
    strftime_patterns: "type: date, format: '%y/%m/%d'" {
        "ok" => ["22/08/15"],
        "wrong_type" => ["2022/08/15"],
    }
    a_list_of_patterns: "type: date, format: [dd.MM.yyyy, yyyyMMdd]" {
        "ok" => ["15.08.2022", "20220815"],
        "wrong_type" => ["15-08-2022"],
    }
    times: "type: time" {
        "ok" => ["00:00:00", "23:59:59.999999999"],
        "wrong_type" => ["25:00:00", "12:60:00"],
    }
    timestamps: "type: timestamp, precision: 3" {
        "ok" => ["2022-08-15T09:30:00Z", "2022-08-15 09:30:00+02", "2022-08-15T09:30:00.120000-0330"],
        "precision_loss" => ["2022-08-15T09:30:00.1201Z"],
        "wrong_type" => ["2016-12-31T23:59:60Z"],
    }
    daylight_saving_transitions: "type: timestamp, timezone: America/New_York" {
        "ok" => ["2023-03-12 03:00:00", "2023-03-12T02:30:00Z"],
        "nonexistent_time" => ["2023-03-12 02:30:00"],
        "ok+ambiguous_time" => ["2023-11-05 01:30:00"],
    }
    epoch_seconds: "type: timestamp, format: epoch_seconds" {
        "ok" => ["1660555800"],
        "wrong_type" => ["yesterday"],
    }
    uuids: "type: uuid" {
        "ok" => ["3f2b8c1e-7a4d-4e69-9c05-1d2e3f4a5b6c"],
        "wrong_type" => ["3f2b8c1e-7a4d-4e69-9c05"],
    }
    binary_lengths_count_decoded_bytes: "type: binary, max_length: 2" {
        "ok" => ["aGk="],
        "too_long" => ["aGV5"],
        "wrong_type" => ["[B@7a81197d"],
    }
    json_text: "type: json" {
        "ok" => [r#"{"a": [1, 2]}"#],
        "wrong_type" => [r#"{"a": "#],
    }
    geographies: "type: geography" {
        "ok" => ["POINT(139.7 35.7)", r#"{"type":"Point","coordinates":[10.7,59.9]}"#],
        "out_of_range" => ["POINT(35.7 139.7)"],
        "wrong_type" => ["POLYGON((0 0,2 0,2 2,0 2))", "POINT(1)"],
    }
}
