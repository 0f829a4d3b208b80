//! Parquet input. tests/system/test_parquet_input.py adds the types and layouts of other writers.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, Decimal128Array, Float32Array, Float64Array, Int32Array};
use arrow_array::{RecordBatch, StringArray, TimestampMicrosecondArray, UInt64Array};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use rowgate_core::error::ErrorCode;
use rowgate_engine::{Output, OutputFormat, RowFormat, RuntimeOptions, ValidationOptions};
use rowgate_testing::{
    PARTS_SCHEMA, build_batch, compile_schema, compress_gzip, get_output, validate_to_json,
};

use crate::arrow_files::{build_large_batch, find_rejected_rows, open_temporary_file};

/// Writes row groups of three rows.
pub fn build_parquet_file<const N: usize>(columns: [(&str, ArrayRef); N]) -> Vec<u8> {
    let rows = RecordBatch::try_from_iter(columns).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(3)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties)).unwrap();
    writer.write(&rows).unwrap();
    writer.into_inner().unwrap()
}

fn build_parts_file() -> Vec<u8> {
    build_parquet_file([
        (
            "Part",
            Arc::new(StringArray::from(vec![Some("cog"), None, Some("crankshaft"), Some(""), Some("a\0")])),
        ),
        ("ID", Arc::new(Int32Array::from(vec![Some(1), Some(2), Some(3), None, Some(5)]))),
    ])
}

fn write_as_csv(schema: &str, output: Output, body: &[u8]) -> String {
    let options = ValidationOptions {
        output,
        output_formats: [Some(RowFormat::Converted(OutputFormat::Csv)); 2],
        ..ValidationOptions::default()
    };
    String::from_utf8(get_output(schema, &options, body)).unwrap()
}

#[test]
fn row_results_do_not_depend_on_block_size() {
    let schema =
        format!("{PARTS_SCHEMA}strict_json: true\ncsv: {{header: false, skip_lines: 2, encoding: utf-16le}}");
    for (block_bytes, body) in [(1, build_parts_file()), (1 << 20, compress_gzip(&build_parts_file()))] {
        build_batch(&schema, body)
            .with_limits(|limits| limits.block_bytes = block_bytes)
            .assert_row_results(&["ok", "ok", "too_long", "required", "invalid_text"])
            .assert_rejected_lines(&[3, 4, 5])
            .assert_field("/input/format", "parquet");
    }
}

#[test]
fn rejected_rows_can_be_corrected_and_reimported() {
    let rejected = write_as_csv(PARTS_SCHEMA, Output::Rejected, &build_parts_file());
    assert!(
        rejected.starts_with("Part,ID,errorCode,errorMessage,errorLine\ncrankshaft,3,too_long,"),
        "{rejected}"
    );
    build_batch(PARTS_SCHEMA, rejected.replace("crankshaft", "crank")).assert_row_results(&[
        "ok",
        "required",
        "invalid_text",
    ]);
}

#[test]
fn non_null_empty_cell_stays_rejected_in_a_reject_file() {
    let schema = "columns: [{name: id, type: int8}, {name: n, type: int8, null_values: [NA]}]";
    let options = ValidationOptions {
        output: Output::Rejected,
        output_formats: [Some(RowFormat::Converted(OutputFormat::Parquet)); 2],
        ..ValidationOptions::default()
    };
    build_batch(schema, get_output(schema, &options, b"id,n\n1,\n,x\n"))
        .assert_row_results(&["wrong_type", "wrong_type"]);
}

#[test]
fn typed_values_are_exact_and_ignore_separators_and_patterns() {
    let schema = "
csv: {decimal_mark: ',', group_mark: '.'}
columns:
  - {name: price, type: decimal}
  - {name: count, type: decimal}
  - {name: ratio, type: decimal}
  - {name: at, type: timestamp, format: dd/MM/yyyy}
  - {name: blob, type: binary, encoding: hex}
";
    let prices =
        Decimal128Array::from(vec![-5, 10_i128.pow(38) - 1]).with_precision_and_scale(38, 3).unwrap();
    let body = build_parquet_file([
        ("price", Arc::new(prices)),
        ("count", Arc::new(UInt64Array::from(vec![0, u64::MAX]))),
        ("ratio", Arc::new(Float32Array::from(vec![0.1, -1.234]))),
        ("at", Arc::new(TimestampMicrosecondArray::from(vec![-1, 253_402_300_799_000_000]))),
        ("blob", Arc::new(BinaryArray::from(vec![&b"\0\xff"[..], b"a"]))),
    ]);
    assert_eq!(
        write_as_csv(schema, Output::Accepted, &body),
        "price,count,ratio,at,blob\n-0.005,0,0.1,1969-12-31T23:59:59.999999,00ff\n\
         99999999999999999999999999999999999.999,18446744073709551615,-1.234,9999-12-31T23:59:59,61\n"
    );
}

#[test]
fn a_float_is_an_integer_only_while_it_is_exact() {
    let values = vec![12.0, 9_007_199_254_740_991.0, 9_007_199_254_740_992.0, 0.5, f64::NAN];
    build_batch(
        "columns: [{name: id, type: int64}]",
        build_parquet_file([("id", Arc::new(Float64Array::from(values)))]),
    )
    .assert_row_results(&["ok", "ok", "wrong_type", "precision_loss", "wrong_type"]);
}

#[test]
fn invalid_text_rejects_only_its_row() {
    // Concatenated, the last two cells would form one valid character.
    let texts = BinaryArray::from(vec!["é".as_bytes(), b"\xc3", b"\xa9"]);
    build_batch("columns: [{name: part, type: string}]", build_parquet_file([("part", Arc::new(texts))]))
        .assert_row_results(&["ok", "invalid_text", "invalid_text"]);
}

#[test]
fn errors_name_their_cause() {
    let body = build_parts_file();
    build_batch("columns: [{name: id, type: int32}, {name: sku, type: string, required: true}]", &body)
        .assert_error(ErrorCode::HeaderMismatch, "sku");
    build_batch(PARTS_SCHEMA, &body[..body.len() - 1])
        .assert_error(ErrorCode::MalformedBody, "corrupt or truncated");
    build_batch(PARTS_SCHEMA, &body)
        .with_limits(|limits| limits.max_columns = 1)
        .assert_error(ErrorCode::LimitExceeded, "max_columns");

    let repeated = build_parquet_file([("part", Arc::new(StringArray::from(vec!["a".repeat(50_000); 3])))]);
    let test_batch = || build_batch("columns: [{name: part, type: string}]", &repeated);
    test_batch()
        .with_limits(|limits| limits.max_body_bytes = 120_000)
        .assert_error(ErrorCode::LimitExceeded, "after decoding");
    test_batch()
        .with_limits(|limits| limits.max_row_bytes = 40_000)
        .assert_error(ErrorCode::LimitExceeded, "max_row_bytes");
}

#[test]
fn schema_deeper_than_the_limit_is_an_error() {
    // A list of 20,000 elements, each named "a" and with one child.
    let footer =
        [&b"\x15\x02\x19\xfc\xa0\x9c\x01"[..], &b"\x48\x01a\x15\x02\0".repeat(20_000), b"\0"].concat();
    let body = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    build_batch(PARTS_SCHEMA, body).assert_error(ErrorCode::LimitExceeded, "levels deep");
}

#[test]
fn no_corrupt_byte_causes_a_panic_or_loses_a_row() {
    let (schema, complete) = (compile_schema(PARTS_SCHEMA), build_parts_file());
    for (index, flipped_bits) in (5..complete.len()).flat_map(|index| [(index, 0x02), (index, 0xff)]) {
        let mut body = complete.clone();
        body[index] ^= flipped_bits;
        match validate_to_json(&schema, &ValidationOptions::default(), &body[..]) {
            Ok(report) => assert_eq!(report["summary"]["rows"], 5, "byte {index}"),
            Err(error) => assert_ne!(error.get_code(), ErrorCode::Internal, "byte {index}"),
        }
    }
}

/// For an accepted file of text, every value is rendered and parsed.
#[test]
fn typed_range_check_matches_the_text_parser() {
    let list_boundary_values = |boundaries: &[i64]| -> Vec<Option<i64>> {
        let list_neighbors = |boundary: &i64| [-1, 0, 1].map(|step| boundary.checked_add(step));
        boundaries.iter().flat_map(list_neighbors).chain([None]).collect()
    };
    let numbers = list_boundary_values(&[
        0,
        7,
        100,
        -128,
        999_999,
        1 << 24,
        1 << 53,
        10_i64.pow(15),
        i64::MIN,
        i64::MAX,
    ]);
    let days = list_boundary_values(&[0, 19_783, -719_162, 2_932_896, i32::MAX.into()]);
    let seconds = [0, 1_709_251_200, 1_711_852_200, -62_135_596_800, 253_402_300_800, 9_223_372_036];
    let micros = list_boundary_values(&seconds.map(|second| second * 1_000_000));
    let floats = || {
        numbers
            .iter()
            .map(|number| number.map(|number| number as f64 / 8.0))
            .chain([5e-324, -0.0, f64::NAN, 0.1].map(Some))
    };
    let cents = Decimal128Array::from_iter(numbers.iter().map(|number| number.map(i128::from)));
    let number_types = [
        "int8, required: true",
        "int64, min: 7, null_values: ['100'], required: true",
        "int32, multiple_of: 2",
        "decimal, precision: 6, scale: 1, exclusive_min: 0",
        "decimal, precision: 6, scale: 2, max: 1",
        "float32, exclusive_max: 1",
        "float64, exclusive_min: 0, max: 12.5",
        "float64",
        "boolean",
    ];
    let time_types = [
        "date",
        "date, min: 2024-03-01, timezone: Asia/Tokyo",
        "timestamp",
        "timestamp, precision: 3",
        "timestamp, exclusive_max: 2024-03-01T00:00:00Z, offset: required",
        "timestamp, timezone: Europe/Paris, offset: forbidden",
    ];
    let arrays: [(ArrayRef, &[&str]); 8] = [
        (Arc::new(arrow_array::Int64Array::from(numbers.clone())), &number_types),
        (Arc::new(cents.with_precision_and_scale(30, 2).unwrap()), &number_types),
        (Arc::new(Float64Array::from_iter(floats())), &number_types),
        (
            Arc::new(Float32Array::from_iter(floats().map(|number| number.map(|number| number as f32)))),
            &number_types,
        ),
        (
            Arc::new(arrow_array::Date32Array::from_iter(
                days.iter().map(|number| number.map(|number| number as i32)),
            )),
            &time_types,
        ),
        (Arc::new(TimestampMicrosecondArray::from(micros.clone())), &time_types),
        (Arc::new(TimestampMicrosecondArray::from(micros).with_timezone("+00:00")), &time_types),
        (Arc::new(arrow_array::TimestampNanosecondArray::from(numbers.clone())), &time_types),
    ];
    for (array, types) in arrays {
        let rows = RecordBatch::try_from_iter([("v", array)]).unwrap();
        let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), None).unwrap();
        writer.write(&rows).unwrap();
        let body = writer.into_inner().unwrap();
        for column in types {
            let schema = format!("columns: [{{name: v, type: {column}}}]");
            let [range_checked, parsed] = [Output::Report, Output::Split].map(|output| {
                let output_formats = [Some(RowFormat::Converted(OutputFormat::Csv)); 2];
                let options = ValidationOptions { output, output_formats, ..ValidationOptions::default() };
                validate_to_json(&compile_schema(&schema), &options, &body[..]).unwrap()["results"].take()
            });
            assert_eq!(range_checked, parsed, "{column} {rows:?}");
        }
    }
}

#[test]
fn null_is_not_an_absent_value_in_text_or_typed_columns() {
    let file = build_parquet_file([
        ("id", Arc::new(Int32Array::from(vec![Some(1), None, Some(3)]))),
        ("part", Arc::new(StringArray::from(vec![Some("cog"), Some("pin"), None]))),
    ]);
    let schema = "
columns:
  - {name: id, type: int32, required: true, absent_is_null: false}
  - {name: part, type: string, required: true, absent_is_null: false}
";
    for max_excerpts in [0, 1] {
        build_batch(schema, &file)
            .with_options(|options| options.max_excerpts = max_excerpts)
            .assert_row_results(&["ok", "required", "required"]);
    }
}

#[test]
fn column_names_are_not_parsed_as_a_header_line() {
    let file = build_parquet_file([("sep=;", Arc::new(Int32Array::from(vec![1, 300])))]);
    build_batch("columns: [{name: 'sep=;', type: int8}]", file)
        .assert_row_results(&["ok", "out_of_range"])
        .assert_rejected_lines(&[2]);
}

#[test]
fn results_do_not_depend_on_the_layout_the_thread_count_or_the_memory_budget() {
    let rows = build_large_batch(100_000);
    let expected = Vec::from_iter((1000..=100_000).step_by(1000));
    // The second layout switches from dictionary pages to plain ones within each row group.
    for (group_rows, dictionary_bytes) in [(100_000, 1 << 20), (33_333, 1000), (900, 1 << 20)] {
        let properties = WriterProperties::builder()
            .set_max_row_group_row_count(Some(group_rows))
            .set_dictionary_page_size_limit(dictionary_bytes)
            .set_data_page_row_count_limit(5000);
        let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties.build())).unwrap();
        writer.write(&rows).unwrap();
        let body = writer.into_inner().unwrap();
        for (worker_count, memory_budget_bytes) in [(1, 1 << 30), (4, 1 << 30), (2, 6 << 20)] {
            for input in [(&body[..]).into(), open_temporary_file(&body)] {
                let options = RuntimeOptions {
                    worker_count: Some(worker_count),
                    memory_budget_bytes,
                    ..Default::default()
                };
                assert_eq!(find_rejected_rows(options, 64 << 10, input).unwrap(), expected);
            }
        }
    }
}

#[test]
fn statistics_are_not_trusted() {
    let mut body = build_parquet_file([("id", Arc::new(Int32Array::from(vec![1, 0x55, 0x7f])))]);
    // The statistics still give a maximum of 127.
    let offset = body.windows(4).position(|bytes| bytes == [0x55, 0, 0, 0]).unwrap();
    body[offset + 1] = 1;
    build_batch("columns: [{name: id, type: int8}]", body).assert_row_results(&["ok", "out_of_range", "ok"]);
}
