//! Invariants that hold for any input. The seed is fixed, so a failure is reproducible.

use std::io::BufReader;
use std::sync::{Arc, LazyLock};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rowgate_core::schema::Schema;
use rowgate_engine::{
    EngineRuntime, ExecutionContext, Format, Limits, Output, ReportFormat, RuntimeOptions, ValidationOptions,
    validate_rows,
};
use rowgate_testing::{
    PARTS_SCHEMA, assert_summary_matches_results, collect_row_results, compile_schema, quote_csv_cell,
    try_compile_schema, validate_to_json, validate_to_json_with_limits,
};
use serde_json::{Value, json};

use crate::reject_flow::get_output_in_blocks;
use crate::tables::{self, TABLE_FORMATS, get_accepted_csv};

const ORDERS: &str = "
columns:
  - {name: id, type: int32, required: true, min: 1}
  - {name: note, type: string, max_length: 6}
  - {name: price, type: decimal, precision: 5, scale: 2, max: 500, severity: warning}
  - {name: day, type: date}
";

const TYPES: &[&str] = &[
    "int8",
    "int64, group_mark: ','",
    "decimal, percent: true, multiple_of: 0.5",
    "float32",
    "boolean",
    "date",
    "date, format: d MMM yyyy",
    "time",
    "timestamp, timezone: Europe/Oslo",
    "timestamp, format: epoch_millis",
    "date, format: excel_serial",
    "uuid",
    "binary",
    "json",
    "geography",
    "string, format: uri",
    "string, format: duration",
];

static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| compile_schema(ORDERS));
static RUNTIMES: LazyLock<[Arc<EngineRuntime>; 2]> = LazyLock::new(|| {
    [1, 3].map(|count| {
        Arc::new(EngineRuntime::new(RuntimeOptions {
            worker_count: Some(count),
            ..RuntimeOptions::default()
        }))
    })
});

type Row = [String; 4];

fn arbitrary_row() -> impl Strategy<Value = Row> {
    [
        prop_oneof![4 => "[1-9][0-9]{0,4}", 1 => "[-+ 0-9.ex]{1,11}"],
        prop_oneof![1 => "[a-z]{0,7}", 1 => "[a,;\"\\\\\n\r é🦀{}]{0,8}"],
        prop_oneof![4 => "[0-9]{1,3}\\.[0-9]{2}", 1 => "[-0-9.,e%]{0,7}"],
        prop_oneof![4 => "202[34]-0[1-4]-[0-3][019]", 1 => "[-0-9T: ]{0,12}"],
    ]
}

fn encode_text(rows: &[Row], format: Format) -> String {
    let objects =
        rows.iter().map(|[id, note, price, day]| json!({"id": id, "note": note, "price": price, "day": day}));
    let cell = |text: &String| {
        if text.contains([',', '"', '\n', '\r']) { quote_csv_cell(text) } else { text.clone() }
    };
    match format {
        Format::Csv => rows.iter().fold("id,note,price,day\n".to_owned(), |csv, row| {
            csv + &row.each_ref().map(cell).join(",") + "\r\n"
        }),
        Format::Json => format!("{:#}", objects.collect::<Value>()),
        Format::Ndjson => objects.fold(String::new(), |lines, object| lines + &object.to_string() + "\n"),
        _ => unreachable!("{format:?} is not CSV, JSON or NDJSON"),
    }
}

/// The rows in any format, each cell as text.
fn encode_body(rows: &[Row], format: Format) -> Vec<u8> {
    let names = ["id", "note", "price", "day"];
    match format {
        Format::Xlsx => {
            let mut workbook = rust_xlsxwriter::Workbook::new();
            let sheet = workbook.add_worksheet();
            sheet.write_row(0, 0, names).unwrap().write_row_matrix(1, 0, rows.to_vec()).unwrap();
            workbook.save_to_buffer().unwrap()
        }
        #[cfg(feature = "parquet")]
        Format::Parquet => crate::parquet_files::build_parquet_file([0, 1, 2, 3].map(|position| {
            let texts = arrow_array::StringArray::from_iter_values(rows.iter().map(|row| &row[position]));
            (names[position], Arc::new(texts) as _)
        })),
        #[cfg(feature = "parquet")]
        Format::Arrow => {
            let columns = [0, 1, 2, 3].map(|position| {
                let texts =
                    arrow_array::StringViewArray::from_iter_values(rows.iter().map(|row| &row[position]));
                (names[position], Arc::new(texts) as arrow_array::ArrayRef)
            });
            crate::arrow_files::write_stream(
                &[arrow_array::RecordBatch::try_from_iter(columns).unwrap()],
                None,
            )
        }
        _ => encode_text(rows, format).into_bytes(),
    }
}

fn list_formats() -> Vec<Format> {
    [TABLE_FORMATS, &[Format::Json, Format::Ndjson]].concat()
}

fn arbitrary_format() -> impl Strategy<Value = Format> {
    select(&[Format::Csv, Format::Json, Format::Ndjson][..])
}

/// A well-formed body in which a few bytes were then overwritten with structural bytes.
fn arbitrary_corrupt_body() -> impl Strategy<Value = (Format, Vec<u8>)> {
    let corruptions = vec((any::<Index>(), select(&b"\"\",\n\r\\{}[]:\0\xff\xc3"[..])), 0..5);
    (arbitrary_format(), vec(arbitrary_row(), 1..40), corruptions).prop_map(|(format, rows, corruptions)| {
        let mut body = encode_text(&rows, format).into_bytes();
        for (offset, byte) in corruptions {
            *offset.get_mut(&mut body) = byte;
        }
        (format, body)
    })
}

fn build_options(format: Format) -> ValidationOptions {
    ValidationOptions { format: Some(format), ..ValidationOptions::default() }
}

/// Text built from the fragments that the value parsers branch on.
fn arbitrary_value_text() -> impl Strategy<Value = String> {
    let fragments = [
        "0",
        "1",
        "12",
        "9999",
        "99999999999999999999",
        "-",
        "+",
        ".",
        ",",
        "e",
        "%",
        ":",
        " ",
        "T",
        "Z",
        "P",
        "é",
        "🦀",
        "=",
        "2024-03-31",
        "9999-12-31",
        "0000-01-01",
        "23:59:59",
        "Mar",
        "POINT(",
        "POLYGON((",
        ")",
        "[",
        "{",
        "\"",
        "a://",
        "01",
    ];
    vec(select(fragments.to_vec()), 0..7).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn summary_counts_match_row_results((format, body) in arbitrary_corrupt_body(), max_results in 0..10u64) {
        if let Ok(complete) = validate_to_json(&SCHEMA, &build_options(format), &body[..]) {
            assert_summary_matches_results(&complete);
            let truncated = validate_to_json(&SCHEMA, &ValidationOptions { max_results: Some(max_results), ..build_options(format) }, &body[..]).unwrap();
            prop_assert_eq!(&truncated["summary"], &complete["summary"]);
        }
    }

    #[test]
    fn report_does_not_depend_on_read_size_block_size_or_thread_count(
        (format, body) in arbitrary_corrupt_body(),
        read_bytes in 1..200usize,
        block_bytes in 1..400usize,
        footer in 0..3usize,
    ) {
        let mut options = build_options(format);
        options.read_options.skip_footer = (format == Format::Csv).then_some(footer);
        // An input with two fatal errors may fail with either, so only the error code is compared.
        let expected = validate_to_json(&SCHEMA, &options, &body[..]).map_err(|error| error.get_code());
        for runtime in RUNTIMES.iter() {
            let context = ExecutionContext::new(runtime, Limits { block_bytes, ..Limits::default() });
            let input = BufReader::with_capacity(read_bytes, &body[..]);
            let actual = validate_rows(&context, &SCHEMA, &options, input).map(|report| {
                let json: Vec<u8> = report.into_chunks(None, ReportFormat::Json).flat_map(Result::unwrap).collect();
                serde_json::from_slice::<Value>(&json).unwrap()
            });
            prop_assert_eq!(&actual.map_err(|error| error.get_code()), &expected, "{}", body.escape_ascii());
        }
    }

    #[test]
    fn row_result_does_not_depend_on_other_rows(rows in vec(arbitrary_row(), 1..8), format in arbitrary_format()) {
        let validate = |rows: &[Row]| collect_row_results(&validate_to_json(&SCHEMA, &build_options(format), encode_text(rows, format).as_bytes()).unwrap());
        prop_assert_eq!(validate(&rows), rows.chunks(1).flat_map(validate).collect::<Vec<_>>());
    }

    #[test]
    fn no_input_causes_a_panic(
        start in select(vec![&b""[..], b"id,part\n", b"[{\"id\":", b"{\"rows\":[", b"sep=", b"\xff\xfe", b"\x1f\x8b"]),
        rest in vec(prop_oneof![1 => any::<u8>(), 4 => select(&b"1a,;\"\\\n\r {}[]:"[..])], 0..80),
        option in select(&[("header", "true"), ("header", "false"), ("escape", "\\"), ("delimiter", ",;"), ("comment", "a"), ("multiline", "false")][..]),
        max_row_bytes in 8..200usize,
    ) {
        let mut options = ValidationOptions::default();
        options.read_options.set_option(option.0, option.1).unwrap();
        let limits = Limits { max_row_bytes, ..Limits::default() };
        if let Ok(report) = validate_to_json_with_limits(&compile_schema(PARTS_SCHEMA), &options, limits, &[start, &rest].concat()[..]) {
            assert_summary_matches_results(&report);
        }
    }

    #[test]
    fn no_value_causes_a_panic(column in select(TYPES), values in vec(arbitrary_value_text(), 50)) {
        let schema = compile_schema(&format!("columns: [{{name: v, type: {column}}}]"));
        let body = values.iter().map(|value| json!({"v": value})).collect::<Value>().to_string();
        prop_assert_eq!(&validate_to_json(&schema, &build_options(Format::Json), body.as_bytes()).unwrap()["summary"]["rows"], 50);
    }

    #[test]
    fn no_schema_causes_a_panic(corruptions in vec((any::<Index>(), select(&b"{}[]:,&*!-'\"\n 09e"[..])), 1..4)) {
        let mut document = ORDERS.as_bytes().to_vec();
        for (offset, byte) in corruptions {
            *offset.get_mut(&mut document) = byte;
        }
        if let Err(error) = try_compile_schema(str::from_utf8(&document).unwrap()) {
            prop_assert!(!error.to_string().is_empty());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_format_gives_the_same_findings(rows in vec(arbitrary_row(), 1..40)) {
        let findings = |format| {
            let mut report = validate_to_json(&SCHEMA, &build_options(format), &encode_body(&rows, format)[..]).unwrap();
            for result in report["results"].as_array_mut().unwrap() {
                result["line"] = Value::Null;
            }
            (report["summary"].take(), report["results"].take())
        };
        let csv = findings(Format::Csv);
        prop_assert_eq!(&csv.0["rows"], rows.len());
        for format in list_formats() {
            prop_assert_eq!(&findings(format), &csv, "{:?}", format);
        }
    }

    #[test]
    fn accepted_and_rejected_files_partition_the_rows_in_any_format(
        rows in vec(arbitrary_row(), 1..30),
        input_format in select(list_formats()),
        output_format in select(TABLE_FORMATS),
        block_bytes in 1..400usize,
    ) {
        let write_file = |output, body: &[u8]| {
            get_output_in_blocks(ORDERS, &tables::build_options(output, output_format), block_bytes, body)
        };
        let validate = |body: &[u8]| collect_row_results(&validate_to_json(&SCHEMA, &ValidationOptions::default(), body).unwrap());
        let input = encode_body(&rows, input_format);
        let (valid, invalid): (Vec<_>, Vec<_>) = validate(&input).into_iter().zip(rows).partition(|(status, _)| status.starts_with("ok"));
        let [(valid_statuses, valid_rows), (invalid_statuses, invalid_rows)] = [valid, invalid].map(|rows| rows.into_iter().unzip::<_, _, Vec<_>, Vec<_>>());

        // Without an accepted row, the output is the report.
        if !valid_rows.is_empty() {
            let accepted = write_file(Output::Accepted, &input);
            prop_assert_eq!(validate(&accepted), valid_statuses);
            prop_assert_eq!(parse_values(&get_accepted_csv(ORDERS, accepted)), parse_values(&get_accepted_csv(ORDERS, encode_text(&valid_rows, Format::Csv))));
        }

        let reject_file = write_file(Output::Rejected, &input);
        let untyped_schema = "columns: [{name: id, type: any}, {name: note, type: any}, {name: price, type: any}, {name: day, type: any}]";
        for file in [write_file(Output::Rejected, &reject_file), reject_file] {
            prop_assert_eq!(&validate(&file), &invalid_statuses);
            prop_assert_eq!(parse_records(&get_accepted_csv(untyped_schema, file)), invalid_rows.clone());
        }
    }
}

fn parse_records(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// Accepted rows, with `1.50` the same price as `1.5`.
fn parse_values(csv: &str) -> Vec<(String, String, Option<rust_decimal::Decimal>, String)> {
    parse_records(csv).into_iter().map(|[id, note, price, day]| (id, note, price.parse().ok(), day)).collect()
}
