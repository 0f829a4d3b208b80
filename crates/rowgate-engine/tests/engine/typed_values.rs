//! Typed values get the results that their text gets in a CSV file. The seed is fixed.

use std::sync::{Arc, LazyLock};

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{NullBuffer, i256};
use arrow_schema::DataType as ArrowType;
use chrono::{DateTime, NaiveTime};
use parquet::arrow::ArrowWriter;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rowgate_core::schema::Schema;
use rowgate_engine::{
    ExecutionContext, Input, Output, OutputFormat, ReportFormat, RowFormat, ValidationOptions, validate_rows,
};
use rowgate_testing::{compile_schema, quote_csv_cell};
use serde_json::{Value, json};

use crate::arrow_files::write_stream;

const NUMBER_COLUMNS: &[&str] = &[
    "int8",
    "int64, min: 2, exclusive_max: 1000",
    "int64, null_values: ['100', '']",
    "int32, multiple_of: 2, null_values: [NA, '']",
    "int32, enum: [1, 2, 100]",
    "decimal",
    "decimal, precision: 6, scale: 1, exclusive_min: 0",
    "decimal, precision: 10, scale: 2, max: 12.5, default: 3",
    "decimal, precision: 20, scale: 0",
    "decimal, multiple_of: 0.25",
    "float32",
    "float64",
    "float64, exclusive_min: 0.5, max: 0.9",
];
const TEMPORAL_COLUMNS: &[&str] = &[
    "date",
    "date, min: 1970-01-03, max: 1970-04-11",
    "timestamp",
    "timestamp, precision: 3",
    "timestamp, precision: 1",
    "timestamp, exclusive_max: 1970-01-01T00:00:01Z, offset: required",
    "timestamp, timezone: Europe/Paris",
    "timestamp, offset: forbidden",
];
const TIME_COLUMNS: &[&str] =
    &["time", "time, precision: 3", "time, max: '00:00:01'", "time, offset: required"];
const BOOLEAN_COLUMNS: &[&str] = &["boolean", "boolean, enum: [true]", "boolean, null_values: ['false', '']"];
const TEXT_COLUMNS: &[&str] = &[
    "string",
    "string, max_length: 6",
    "string, pattern: '[a-zé]+', trim: true",
    "string, enum: [cog, '12'], null_values: [NA, '']",
    "string, min_length: 3, severity: warning, sensitive: true",
    "int16",
    "date",
    "json",
];
const TEXTS: [&str; 10] = [
    "cog",
    "12",
    "NA",
    " pin ",
    "",
    "é",
    "2024-02-29",
    "exactly 12 b",
    "more than twelve bytes",
    "[1, \"a\"]",
];

/// An array with no nulls, the text of each value, and the schema columns that can read them.
struct Sample {
    array: ArrayRef,
    texts: Vec<String>,
    columns: &'static [&'static str],
}

fn build_primitive<T: ArrowPrimitiveType>(
    data_type: ArrowType,
    seeds: &[i64],
    columns: &'static [&'static str],
    convert: impl Fn(i64) -> (T::Native, String),
) -> Sample {
    let (values, texts): (Vec<_>, _) = seeds.iter().map(|&seed| convert(seed)).unzip();
    Sample {
        array: Arc::new(PrimitiveArray::<T>::from_iter_values(values).with_data_type(data_type)),
        texts,
        columns,
    }
}

fn format_decimal(unscaled: i128, scale: usize) -> String {
    let digits = format!("{:01$}", unscaled.unsigned_abs(), scale + 1);
    let (integer_part, fraction) = digits.split_at(digits.len() - scale);
    format!("{}{integer_part}.{fraction}", if unscaled < 0 { "-" } else { "" })
}

fn format_float(
    value: impl Into<f64> + Copy + serde::Serialize + std::fmt::LowerExp,
    mantissa_digits: u32,
) -> String {
    match value.into() {
        wide_value if wide_value.is_nan() => "NaN".to_owned(),
        wide_value if wide_value.abs() < 2_f64.powi(mantissa_digits as i32) => {
            serde_json::to_string(&value).unwrap()
        }
        _ => format!("{value:e}"),
    }
}

fn convert_to_float(seed: i64) -> f64 {
    match seed.rem_euclid(50) {
        0 if seed != 0 => f64::NAN,
        1 => seed as f64 / 3.0,
        2 => seed as f64 * 1e-40,
        3..=9 => seed as f64,
        _ => seed as f64 / 100.0,
    }
}

fn build_timestamps<T: ArrowTimestampType>(seeds: &[i64], scale: u32, zone: Option<&str>) -> Sample {
    let units_per_second = 10_i64.pow(scale);
    build_primitive::<T>(
        ArrowType::Timestamp(T::UNIT, zone.map(Into::into)),
        seeds,
        TEMPORAL_COLUMNS,
        |seed| {
            let count =
                if seed % 3 == 0 { seed % 1_000_000 * units_per_second } else { seed % 9_000_000_000 };
            let nanos = count.rem_euclid(units_per_second) * 10_i64.pow(9 - scale);
            let instant = DateTime::from_timestamp(count.div_euclid(units_per_second), nanos as u32).unwrap();
            let text = match zone {
                None => format!("{:?}", instant.naive_utc()),
                Some("UTC") => format!("{instant:?}"),
                Some(offset) => {
                    format!("{:?}", instant.with_timezone(&offset.parse::<chrono::FixedOffset>().unwrap()))
                }
            };
            (count, text)
        },
    )
}

fn format_time(count: i64, scale: u32) -> String {
    let nanos = count % 10_i64.pow(scale) * 10_i64.pow(9 - scale);
    let seconds = count / 10_i64.pow(scale);
    NaiveTime::from_num_seconds_from_midnight_opt(seconds as u32, nanos as u32).unwrap().to_string()
}

/// Returns one sample of each Arrow type that is not nested, with a value for each of `seeds`.
fn build_samples(seeds: &[i64]) -> Vec<Sample> {
    macro_rules! build_integers {
        ($($arrow_type:ty),*) => {
            [$(build_primitive::<$arrow_type>(<$arrow_type>::DATA_TYPE, seeds, NUMBER_COLUMNS, |seed| {
                let value = seed as <$arrow_type as ArrowPrimitiveType>::Native;
                (value, value.to_string())
            })),*]
        };
    }
    let format_date =
        |days: i64| DateTime::from_timestamp(days * 86_400, 0).unwrap().date_naive().to_string();
    let texts: Vec<String> =
        seeds.iter().map(|seed| TEXTS[seed.rem_euclid(TEXTS.len() as i64) as usize].to_owned()).collect();
    let build_texts = |array: ArrayRef| Sample { array, texts: texts.clone(), columns: TEXT_COLUMNS };
    let mut samples = Vec::from(build_integers!(
        Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type
    ));
    samples.extend([
        build_primitive::<Float32Type>(ArrowType::Float32, seeds, NUMBER_COLUMNS, |seed| {
            let value = convert_to_float(seed) as f32;
            (value, format_float(value, f32::MANTISSA_DIGITS))
        }),
        build_primitive::<Float64Type>(ArrowType::Float64, seeds, NUMBER_COLUMNS, |seed| {
            let value = convert_to_float(seed);
            (value, format_float(value, f64::MANTISSA_DIGITS))
        }),
        build_primitive::<Float16Type>(ArrowType::Float16, seeds, NUMBER_COLUMNS, |seed| {
            let value = (seed % 100) as f32 / 2.0;
            (<Float16Type as ArrowPrimitiveType>::Native::from_f32(value), format!("{value:?}"))
        }),
        build_primitive::<Decimal32Type>(ArrowType::Decimal32(9, 1), seeds, NUMBER_COLUMNS, |seed| {
            ((seed % 1_000_000) as i32, format_decimal((seed % 1_000_000).into(), 1))
        }),
        build_primitive::<Decimal64Type>(ArrowType::Decimal64(18, -2), seeds, NUMBER_COLUMNS, |seed| {
            (seed % 1_000_000, (seed % 1_000_000 * 100).to_string())
        }),
        build_primitive::<Decimal128Type>(ArrowType::Decimal128(20, 2), seeds, NUMBER_COLUMNS, |seed| {
            (seed.into(), format_decimal(seed.into(), 2))
        }),
        build_primitive::<Decimal128Type>(ArrowType::Decimal128(38, 4), seeds, NUMBER_COLUMNS, |seed| {
            (i128::from(seed) * 100, format_decimal(i128::from(seed) * 100, 4))
        }),
        build_primitive::<Decimal256Type>(ArrowType::Decimal256(50, 2), seeds, NUMBER_COLUMNS, |seed| {
            (i256::from(seed), format_decimal(seed.into(), 2))
        }),
        build_primitive::<Date32Type>(ArrowType::Date32, seeds, TEMPORAL_COLUMNS, |seed| {
            ((seed % 700_000) as i32, format_date(seed % 700_000))
        }),
        build_primitive::<Date64Type>(ArrowType::Date64, seeds, TEMPORAL_COLUMNS, |seed| {
            (seed % 700_000 * 86_400_000, format_date(seed % 700_000))
        }),
        build_timestamps::<TimestampSecondType>(seeds, 0, None),
        build_timestamps::<TimestampMillisecondType>(seeds, 3, Some("UTC")),
        build_timestamps::<TimestampMicrosecondType>(seeds, 6, Some("+05:30")),
        build_timestamps::<TimestampNanosecondType>(seeds, 9, None),
        build_primitive::<Time32SecondType>(Time32SecondType::DATA_TYPE, seeds, TIME_COLUMNS, |seed| {
            (seed.rem_euclid(86_400) as i32, format_time(seed.rem_euclid(86_400), 0))
        }),
        build_primitive::<Time64MicrosecondType>(
            Time64MicrosecondType::DATA_TYPE,
            seeds,
            TIME_COLUMNS,
            |seed| {
                let micros = (seed % 86_400_000 * 500).abs();
                (micros, format_time(micros, 6))
            },
        ),
        build_primitive::<DurationSecondType>(DurationSecondType::DATA_TYPE, seeds, TEXT_COLUMNS, |seed| {
            (seed, format!("{}PT{}S", if seed < 0 { "-" } else { "" }, seed.unsigned_abs()))
        }),
        Sample {
            array: Arc::new(BooleanArray::from_iter(seeds.iter().map(|seed| Some(seed % 2 == 0)))),
            texts: seeds.iter().map(|seed| (seed % 2 == 0).to_string()).collect(),
            columns: BOOLEAN_COLUMNS,
        },
        build_texts(Arc::new(StringArray::from_iter_values(&texts))),
        build_texts(Arc::new(LargeStringArray::from_iter_values(&texts))),
        build_texts(Arc::new(StringViewArray::from_iter_values(&texts))),
        build_texts(Arc::new(BinaryArray::from_iter_values(&texts))),
        build_texts(Arc::new(LargeBinaryArray::from_iter_values(&texts))),
        build_texts(Arc::new(BinaryViewArray::from_iter_values(&texts))),
    ]);
    samples
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Plain,
    Dictionary,
    RunEnd,
}

/// Returns the values of `array` at `indexes`. A null slot keeps a value, as it may in any Arrow array.
fn encode_rows(array: &ArrayRef, indexes: &[(usize, bool)], encoding: Encoding) -> ArrayRef {
    let nulls = NullBuffer::from_iter(indexes.iter().map(|&(_, is_valid)| is_valid));
    let keys = UInt16Array::from_iter_values(indexes.iter().map(|&(index, _)| index as u16));
    let plain = arrow_select::take::take(array, &keys, None).unwrap().to_data();
    let plain = make_array(plain.into_builder().nulls(Some(nulls.clone())).build().unwrap());
    match encoding {
        Encoding::Plain => plain,
        Encoding::Dictionary => Arc::new(DictionaryArray::new(
            UInt16Array::new(keys.values().clone(), Some(nulls)),
            Arc::clone(array),
        )),
        Encoding::RunEnd => Arc::new(
            RunArray::try_new(&Int32Array::from_iter_values(1..=plain.len() as i32), &plain).unwrap(),
        ),
    }
}

fn validate<'a>(schema: &Arc<Schema>, output: Output, input: impl Into<Input<'a>>) -> Value {
    static CONTEXT: LazyLock<ExecutionContext> = LazyLock::new(ExecutionContext::default);
    let output_formats = [Some(RowFormat::Converted(OutputFormat::Csv)); 2];
    let options = ValidationOptions { output, output_formats, ..ValidationOptions::default() };
    let report = validate_rows(&CONTEXT, schema, &options, input).unwrap();
    let bytes: Vec<u8> = report.into_chunks(None, ReportFormat::Json).flat_map(Result::unwrap).collect();
    serde_json::from_slice(&bytes).unwrap()
}

/// Returns each row's status and findings. A missing value is described differently in each format.
fn collect_verdicts(report: &Value) -> Vec<Value> {
    let describe_finding = |finding: &Value| match finding["code"].as_str() {
        Some("required") => json!([finding["code"], finding["column"]]),
        _ => json!([finding["code"], finding["column"], finding["message"], finding["value"]]),
    };
    let describe_row = |result: &Value| {
        let findings = ["errors", "warnings"].iter().filter_map(|key| result[key].as_array()).flatten();
        json!([result["row"], result["status"], findings.map(describe_finding).collect::<Value>()])
    };
    report["results"].as_array().unwrap().iter().map(describe_row).collect()
}

fn arbitrary_seed() -> impl Strategy<Value = i64> {
    let boundaries = [127, 128, 1250, 1251, 999_999, 1 << 24, 1 << 53, 10_i64.pow(15), i64::MAX, i64::MIN];
    prop_oneof![
        6 => 0..130_i64,
        3 => (-30..30_i64).prop_map(|number| number * 50),
        1 => select(boundaries.to_vec()),
        1 => any::<i64>(),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn typed_values_get_the_verdicts_and_messages_of_csv(
        seeds in vec(arbitrary_seed(), 1..40),
        rows in vec((any::<Index>(), proptest::bool::weighted(0.9)), 20..100),
        skipped_rows in 0..9_usize,
        encoding in select(&[Encoding::Plain, Encoding::Plain, Encoding::Dictionary, Encoding::RunEnd][..]),
        column_offset in 0..1000_usize,
        is_required: bool,
        comparison in select(&["", "unique: [[v, w]]", "rules: [{name: r, check: v >= w}]", "rules: [{name: r, check: v IS NULL OR v <> w}]"][..]),
    ) {
        let indexes: Vec<_> = rows.iter().map(|(index, is_valid)| (index.index(seeds.len()), *is_valid)).collect();
        let row_count = indexes.len() - skipped_rows - 1;
        for (sample_index, Sample { array, texts, columns }) in build_samples(&seeds).into_iter().enumerate() {
            let column = columns[(column_offset + sample_index) % columns.len()];
            let document = format!("columns: [{{name: v, type: {column}, required: {is_required}}}, {{name: w, type: {column}}}, {{name: id, type: int32}}]\n{comparison}");
            let schema = compile_schema(&document);

            // `w` holds the value of `v` in the next row.
            let encoded = encode_rows(&array, &indexes, encoding);
            let ids: ArrayRef = Arc::new(Int32Array::from_iter_values(0..row_count as i32));
            let [v, w] = [0, 1].map(|shift| encoded.slice(skipped_rows + shift, row_count));
            let batch = RecordBatch::try_from_iter([("v", v), ("w", w), ("id", ids)]).unwrap();
            let format_cell = |(index, is_valid): (usize, bool)| if is_valid { quote_csv_cell(&texts[index]) } else { String::new() };
            let csv = indexes[skipped_rows..].windows(2).enumerate().fold("v,w,id\n".to_owned(), |csv, (id, pair)| {
                csv + &format!("{},{},{id}\n", format_cell(pair[0]), format_cell(pair[1]))
            });
            let read_batch = || Input::from_record_batches(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()));

            let typed_report = validate(&schema, Output::Report, read_batch());
            let mut reports = vec![
                ("arrays", typed_report.clone()),
                ("arrays as text", validate(&schema, Output::Split, read_batch())),
                ("stream", validate(&schema, Output::Report, &write_stream(std::slice::from_ref(&batch), None)[..])),
            ];
            // Parquet has no logical type for these, and the writer takes only some dictionaries.
            let has_parquet_type = !matches!(
                array.data_type(),
                ArrowType::Date64 | ArrowType::Decimal64(_, ..0) | ArrowType::Time32(_) | ArrowType::Timestamp(arrow_schema::TimeUnit::Second, _)
            );
            if has_parquet_type && matches!(encoding, Encoding::Plain) {
                let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
                writer.write(&batch).unwrap();
                reports.push(("Parquet", validate(&schema, Output::Report, &writer.into_inner().unwrap()[..])));
            }
            let expected = collect_verdicts(&validate(&schema, Output::Report, csv.as_bytes()));
            prop_assert_eq!(expected.len(), row_count);
            for (source, report) in reports {
                let context = format!("{source}, {encoding:?} {}, {document}", array.data_type());
                let verdicts = collect_verdicts(&report);
                prop_assert_eq!(verdicts.len(), row_count, "{}", context);
                for (verdict, expected) in verdicts.iter().zip(&expected) {
                    prop_assert_eq!(verdict.to_string(), expected.to_string(), "{}", context);
                }
                prop_assert_eq!(report["summary"].to_string(), typed_report["summary"].to_string(), "{}", context);
            }
        }
    }
}
