//! Parquet and Arrow output. tests/system/test_outputs.py reads the files with other programs.

use std::io::Cursor;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, TimestampNanosecondType};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType as ArrowType, TimeUnit};
use arrow_select::concat::concat_batches;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use rowgate_engine::{ExecutionContext, Output, OutputFormat, RowFormat, ValidationOptions, validate_rows};
use rowgate_testing::{compile_schema, quote_csv_cell};

use crate::reject_flow::get_output_in_blocks;

const TYPED_FORMATS: [OutputFormat; 3] =
    [OutputFormat::Parquet, OutputFormat::Arrow, OutputFormat::ArrowFile];
const DEFAULT_BLOCK_BYTES: usize = 256 << 10;

fn build_options(output: Output, format: OutputFormat) -> ValidationOptions {
    ValidationOptions {
        output,
        output_formats: [Some(RowFormat::Converted(format)); 2],
        ..Default::default()
    }
}

fn collect_batches(reader: impl RecordBatchReader) -> RecordBatch {
    concat_batches(&reader.schema(), &reader.map(Result::unwrap).collect::<Vec<_>>()).unwrap()
}

pub fn read_accepted_rows(
    schema: &str,
    format: OutputFormat,
    block_bytes: usize,
    body: &[u8],
) -> RecordBatch {
    let file = get_output_in_blocks(schema, &build_options(Output::Accepted, format), block_bytes, body);
    match format {
        OutputFormat::Parquet => {
            collect_batches(ParquetRecordBatchReader::try_new(bytes::Bytes::from(file), 1 << 20).unwrap())
        }
        OutputFormat::ArrowFile => collect_batches(FileReader::try_new(Cursor::new(file), None).unwrap()),
        _ => collect_batches(StreamReader::try_new(Cursor::new(file), None).unwrap()),
    }
}

/// The options of a column, and the cells to choose from. The last cell of each is invalid.
const COLUMNS: &[(&str, &[&str])] = &[
    ("type: int8", &["-128", "+007", "12.0", "", "0", "128"]),
    (
        "type: int64, default: 5, null_values: ['', '-9']",
        &["-9223372036854775808", "-9", "", "1000.00", "77", "x"],
    ),
    ("type: float32", &["0.1", "-0.0", "16777216", "1.5e-3", "3.14159", "", "x"]),
    ("type: float64", &["0.1", "-0", "9007199254740992", "123456.789012", "0.30000000000000004", "", "x"]),
    ("type: decimal, precision: 10, scale: 2", &["-99999999.99", "1.500", "7", "-0.05", "", "0.001"]),
    ("type: decimal", &["1.5", "-12", "0.000000000001", "123456789012345678901234567890", "", "x"]),
    ("type: decimal, percent: true", &["50%", "0.25", "", "x"]),
    ("type: boolean", &["true", "FALSE", "1", "", "x"]),
    ("type: date", &["0001-01-01", "1969-12-31", "2024-02-29", "9999-12-31", "", "2023-02-29"]),
    ("type: time", &["00:00:00", "23:59:59.999999", "01:02:03.000000001", "", "25:00:00"]),
    ("type: timestamp", &["1969-12-31T23:59:59.5Z", "2024-01-01 10:00:00+05:30", "", "x"]),
    ("type: timestamp", &["2024-01-01T00:00:00", "2024-01-01T10:00:00.120+01:00", "", "x"]),
    (
        "type: timestamp",
        &["2024-01-01T00:00:00.000000001", "1960-01-01T00:00:00.25", "9999-12-31T00:00:00", "x"],
    ),
    ("type: timestamp, precision: 3", &["1969-12-31T23:59:59.999", "2024-01-01T00:00:00", "", "x"]),
    (
        "type: timestamp, format: 'dd.MM.yyyy HH:mm XXX'",
        &["31.12.1969 23:59 +01:00", "01.02.2024 03:04 Z", "x"],
    ),
    ("type: timestamp, timezone: Europe/Paris", &["2024-07-01 10:00:00", "2024-01-01T00:00:00Z", "", "x"]),
    (
        "type: string, trim: true, max_length: 40",
        &[
            " é🦀 ",
            "a\"b",
            "",
            "a text of more than thirty-two bytes",
            "a text of more than forty characters is invalid",
        ],
    ),
    ("type: binary", &["AP8", "AP8=", "", "!"]),
    ("type: list, items: {type: decimal}", &["1.5,2", "[0.000000000001]", "[]", "", "x"]),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// Blocks of one row are too small for the SIMD pass, and each selects types of its own.
    #[test]
    fn arrays_do_not_depend_on_the_block_size(
        choices in vec(vec(any::<Index>(), COLUMNS.len()), 70..140),
        cell_counts in vec(any::<Index>(), COLUMNS.len()),
    ) {
        let columns = COLUMNS.iter().enumerate().map(|(index, (options, _))| format!("\n- {{name: c{index}, {options}}}"));
        let schema = format!("columns:{}", columns.collect::<String>());
        let mut lines = vec![(0..COLUMNS.len()).map(|index| format!("c{index}")).collect::<Vec<_>>().join(",")];
        for (row, row_choices) in choices.iter().enumerate() {
            let select_cell = |(index, (_, cells)): (usize, &(&str, &[&str]))| {
                let (invalid_cell, valid_cells) = cells.split_last().unwrap();
                let valid_cells = &valid_cells[..=cell_counts[index].index(valid_cells.len())];
                let cell = if row == 3 * index { invalid_cell } else { row_choices[index].get(valid_cells) };
                if cell.contains([',', '"']) { quote_csv_cell(cell) } else { (*cell).to_owned() }
            };
            lines.push(COLUMNS.iter().enumerate().map(select_cell).collect::<Vec<_>>().join(","));
        }
        let body = lines.join("\n");
        for format in [OutputFormat::Parquet, OutputFormat::Arrow] {
            let expected = read_accepted_rows(&schema, format, 1, body.as_bytes());
            prop_assert_eq!(expected.num_rows(), choices.len() - COLUMNS.len());
            prop_assert_eq!(read_accepted_rows(&schema, format, DEFAULT_BLOCK_BYTES, body.as_bytes()), expected);
        }
    }
}

#[test]
fn a_late_value_widens_the_rows_that_were_already_encoded() {
    let schema = "columns: [{name: n, type: decimal}, {name: at, type: timestamp},
        {name: mixed, type: timestamp}, {name: text, type: string}]";
    let row = format!("1.5,1970-01-01T00:00:01,2024-01-01T01:00:00+01:00,{}\n", "x".repeat(5000));
    let last_row = "1e-12,1970-01-01T00:00:00.000000001,2024-01-01T00:00:00,y\n";
    let body = format!("n,at,mixed,text\n{}{last_row}", row.repeat(1000));
    for format in TYPED_FORMATS {
        let rows = read_accepted_rows(schema, format, DEFAULT_BLOCK_BYTES, body.as_bytes());
        let (numbers, texts) =
            (rows.column(0).as_primitive::<Decimal128Type>(), rows.column(2).as_string::<i32>());
        assert_eq!((rows.num_rows(), numbers.scale()), (1001, 12));
        assert_eq!([numbers.value(0), numbers.value(1000)], [1_500_000_000_000, 1]);
        assert_eq!(
            rows.column(1).as_primitive::<TimestampNanosecondType>().values()[999..],
            [1_000_000_000, 1]
        );
        assert_eq!([texts.value(0), texts.value(1000)], ["2024-01-01T00:00:00Z", "2024-01-01T00:00:00"]);
    }
}

#[test]
fn types_follow_from_the_schema_while_the_values_fit() {
    let schema = "columns: [{name: a, type: decimal}, {name: b, type: decimal, precision: 50, scale: 4},
        {name: c, type: timestamp, precision: 9, offset: required}, {name: d, type: time}]";
    for (format, time_type) in [
        (OutputFormat::Parquet, ArrowType::Utf8),
        (OutputFormat::Arrow, ArrowType::Time64(TimeUnit::Microsecond)),
    ] {
        let timestamp_type = ArrowType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
        let expected =
            [ArrowType::Decimal128(38, 9), ArrowType::Decimal128(38, 4), timestamp_type, time_type];
        for rows in ["", "1,,,\n", "0.25,1e33,9999-12-31T00:00:00.000001000Z,10:00:00\n"] {
            let batch = read_accepted_rows(
                schema,
                format,
                DEFAULT_BLOCK_BYTES,
                format!("a,b,c,d\n{rows}").as_bytes(),
            );
            let types: Vec<_> = batch.columns().iter().map(|array| array.data_type().clone()).collect();
            assert_eq!(types, expected, "{format:?} {rows}");
        }
    }
}

#[test]
fn kept_json_keys_follow_the_typed_columns() {
    let schema = "columns: [{name: x, type: float64}]\nextra_columns: keep";
    let body = "{\"x\": 0.5}\n{\"x\": \"bad\", \"a\": 1}\n{\"b\": \"text\", \"x\": 2}\n";
    for format in TYPED_FORMATS {
        let rows = read_accepted_rows(schema, format, 1, body.as_bytes());
        assert_eq!(
            (rows.num_columns(), &rows["x"].as_primitive::<Float64Type>().values()[..]),
            (2, &[0.5, 2.0][..])
        );
        assert_eq!(rows["b"].as_string::<i32>().iter().collect::<Vec<_>>(), [None, Some("text")]);
    }
}

#[test]
fn both_row_files_can_be_read_as_record_batches() {
    let (schema, options) = (
        compile_schema("columns: [{name: n, type: int8}]"),
        build_options(Output::Split, OutputFormat::Arrow),
    );
    let files = validate_rows(&ExecutionContext::default(), &schema, &options, &b"n\n1\nx\n3\n"[..])
        .unwrap()
        .take_files();
    let [accepted, rejected] = [files.accepted, files.rejected]
        .map(|file| collect_batches(file.unwrap().into_record_batches().unwrap()));
    assert_eq!((accepted.num_rows(), accepted["n"].data_type()), (2, &ArrowType::Int8));
    let cells = ["n", "errorCode", "errorLine"].map(|name| rejected[name].as_string::<i32>().value(0));
    assert_eq!(cells, ["x", "wrong_type", "3"]);
}
