//! Benchmarks the validation of one column of valid cells, for each type and its common options.

use criterion::{BatchSize, Criterion, Throughput};
use rowgate_core::types::DataType;
use rowgate_engine::internals::validate_block;
use rowgate_engine::{ExecutionContext, Format};

use crate::{ROW_COUNT, compile_schema, generate_number, split_into_chunks};

/// A type name, its options, and a function that derives a valid value from a number.
type Case = (&'static str, &'static str, fn(u64) -> String);

const CASES: &[Case] = &[
    ("string", "max_length: 40", |n| format!("José {n}")),
    ("string", "pattern: '[A-Z]{3}-[0-9]{5}'", |n| format!("SKU-{:05}", n % 100_000)),
    ("string", "pattern: '(ORD|INV)-[0-9]+(/[0-9]+)?'", |n| format!("INV-{n}/{}", n % 13)),
    ("string", "enum: [US, GB, DE, FR]", |n| ["US", "GB", "DE", "FR"][n as usize % 4].to_owned()),
    ("string", "format: email", |n| format!("user{n}@example.com")),
    ("int8", "", |n| (n % 128).to_string()),
    ("int16", "", |n| (n % 32_768).to_string()),
    ("int32", "min: 0", |n| n.to_string()),
    ("int32", "multiple_of: 5", |n| format!("{}.0", n % 1000 * 5)),
    ("int64", "", |n| (n * n).to_string()),
    ("decimal", "precision: 11, scale: 2", |n| format!("{n}.{:02}", n % 100)),
    ("decimal", "precision: 38, scale: 10", |n| format!("1{n:027}.{n:010}")),
    ("decimal", "decimal_mark: ',', group_mark: '.'", |n| format!("{}.{:03},50", 1 + n % 999, n % 1000)),
    ("float32", "", |n| format!("{}.{}", n % 1000, n % 7)),
    ("float64", "", |n| format!("{n}.{}", n % 1000)),
    ("float64", "min: 0", |n| (n as f64).sqrt().to_string()),
    ("boolean", "", |n| n.is_multiple_of(3).to_string()),
    ("date", "", format_date),
    ("date", "format: dd/MM/yyyy", |n| format!("{:02}/{:02}/2024", 1 + n % 28, 1 + n % 12)),
    ("time", "", format_time),
    ("timestamp", "", |n| format!("{}T{}+01:00", format_date(n), format_time(n))),
    ("timestamp", "timezone: Europe/Paris", |n| format!("{} {}", format_date(n), format_time(n))),
    ("year", "", |n| (1900 + n % 200).to_string()),
    ("yearmonth", "", |n| format_date(n)[..7].to_owned()),
    ("binary", "", |n| format!("{n:024}")),
    ("uuid", "", |n| format!("{n:08x}-7b1c-4d2e-9f3a-{n:012x}")),
    ("geography", "", |n| format!("POINT({}.5 {}.25)", n % 180, n % 90)),
    ("geopoint", "", |n| format!("{}.5, {}.25", n % 180, n % 90)),
    ("list", "", |n| format!("red,green,{n}")),
    ("struct", "fields: [{name: id, type: int64}]", |n| format!(r#"{{"id":{n}}}"#)),
    ("map", "", |n| format!(r#"{{"color":"red","id":"{n}"}}"#)),
    ("json", "", |n| format!(r#"{{"id":{n},"tags":["a","b"]}}"#)),
    ("any", "", |n| n.to_string()),
];

fn format_date(n: u64) -> String {
    format!("{}-{:02}-{:02}", 2000 + n % 29, 1 + n % 12, 1 + n % 28)
}

/// The time is after 04:00, so it is never in a daylight saving transition.
fn format_time(n: u64) -> String {
    format!("{:02}:{:02}:{:02}", 4 + n % 19, n % 60, n % 59)
}

pub fn benchmark_types(criterion: &mut Criterion) {
    for data_type in DataType::iter_all() {
        assert!(
            CASES.iter().any(|(name, ..)| *name == data_type.name()),
            "the type {data_type} has no benchmark"
        );
    }
    let context = ExecutionContext::default();
    let mut group = criterion.benchmark_group("type");
    group.throughput(Throughput::Elements(ROW_COUNT as u64));
    for (name, options, value) in CASES {
        let schema = compile_schema(&format!("columns: [{{name: value, type: {name}, {options}}}]"));
        let cell = |row| format!("\"{}\"\n", value(generate_number(row)).replace('"', "\"\""));
        let body = format!("value\n{}", (0..ROW_COUNT).map(cell).collect::<String>());
        let (parser, chunks) = split_into_chunks(&schema, Format::Csv, &body);
        let parse_blocks = || -> Vec<_> {
            chunks.iter().map(|chunk| parser.parse_chunk(chunk).expect("the chunk parses")).collect()
        };
        group.bench_function(format!("{name} {options}").trim_end(), |bencher| {
            bencher.iter_batched(
                parse_blocks,
                |blocks| {
                    for block in blocks {
                        let block = validate_block(&context, &schema, &parser.column_positions, block);
                        assert!(block.findings().is_empty(), "every cell is valid");
                    }
                },
                BatchSize::PerIteration,
            );
        });
    }
}
