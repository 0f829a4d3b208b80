//! Aggregates over seeded rows: the same for any block size and thread count, and equal to PostgreSQL's.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rowgate_engine::{EngineRuntime, ExecutionContext, Limits, RuntimeOptions, validate_rows};
use rowgate_testing::compile_schema;
use serde_json::json;

const COLUMNS: &str = "
columns:
  - {name: quantity, type: int64, max: 50}
  - {name: price, type: decimal}
  - {name: weight, type: float64}
  - {name: city, type: string}
  - {name: day, type: date}
  - {name: gift, type: boolean}
csv: {header: false, skip_empty_rows: false, delimiter: ','}
";
const TABLE: &str =
    r#"(quantity numeric, price numeric, weight numeric, city text COLLATE "C", day date, gift boolean)"#;
const NUMBERS: &[&str] = &[
    "quantity",
    "price",
    "weight",
    "quantity * price - weight",
    "COALESCE(price, 1.5)",
    "CASE WHEN gift THEN price ELSE -quantity END",
    "ROUND(price, 1)",
    "LENGTH(city)",
    "day - DATE '2020-01-01'",
];
const OTHER_VALUES: &[&str] = &["city", "day", "UPPER(city)", "day + 1"];
const FILTERS: &[&str] = &[
    "",
    " FILTER (WHERE gift)",
    " FILTER (WHERE city IN ('a', 'Bb') OR price < 0)",
    " FILTER (WHERE quantity % 3 = 0 AND day IS NOT NULL)",
    " FILTER (WHERE quantity = 12345)",
];

/// Returns CSV rows with nulls, mixed scales, constraint violations, and numbers beyond the SIMD kernels.
fn generate_rows(runner: &mut TestRunner) -> String {
    let row = (
        "|-?[0-9]{1,2}|[0-9]{1,2}|[1-8][0-9]{18}",
        r"|-?[0-9]{1,3}(\.[0-9]{1,4})?|[0-9]\.[05]0?|[0-9]{1,35}\.[0-9]{1,20}",
        r"|-?[0-9]{1,3}\.[0-9]{1,3}|[1-9]e-?[0-9]{1,2}",
        "|[abB]{1,3}",
        "|20[12][0-9]-0[1-9]-[12][0-8]",
        "true|false|true|",
    );
    let rows = prop::collection::vec(row, 700).new_tree(runner).unwrap().current();
    let format_row = |(quantity, price, weight, city, day, gift)| {
        format!("{quantity},{price},{weight},{city},{day},{gift}\n")
    };
    rows.into_iter().map(format_row).collect()
}

/// Returns each aggregate, and the same value in PostgreSQL.
fn list_aggregates() -> Vec<(String, String)> {
    let mut aggregates = Vec::new();
    for filter in FILTERS {
        let mut add_aggregate = |call: String, template: &str| {
            let call = format!("{call}{filter}");
            aggregates.push((call.clone(), template.replace("{}", &call)));
        };
        add_aggregate("COUNT(*)".to_owned(), "{}");
        for value in NUMBERS.iter().chain(OTHER_VALUES) {
            for call in ["COUNT(", "COUNT(DISTINCT ", "MIN(", "MAX("] {
                add_aggregate(format!("{call}{value})"), "{}");
            }
        }
        for value in NUMBERS {
            add_aggregate(format!("SUM({value})"), "COALESCE({}, 0)");
        }
        // The added zero raises the scale at which PostgreSQL rounds.
        for (value, name) in
            NUMBERS.iter().flat_map(|value| ["AVG", "STDDEV", "STDDEV_POP"].map(|name| (value, name)))
        {
            let exact_call = format!("{name}(({value}) + 0::numeric(200, 150)){filter}");
            aggregates.push((format!("{name}({value}){filter}"), exact_call));
        }
    }
    aggregates
}

/// Returns the value of each aggregate as text, or `None` for NULL.
fn compute_aggregates(
    rows: &str,
    selection: &str,
    thread_count: usize,
    block_bytes: usize,
) -> Vec<Option<String>> {
    // A report truncates a value to 100 characters, so each is read in three parts.
    let checks = list_aggregates().into_iter().enumerate().map(|(index, (sql, _))| {
        let parts =
            [1, 101, 201].map(|start| format!("SUBSTRING(CAST({sql} AS VARCHAR), {start}, 100) = ''"));
        json!({"name": format!("c{index}"), "check": parts.join(" OR "), "rows": selection})
    });
    let schema = compile_schema(&format!("{COLUMNS}checks: {}", json!(checks.collect::<Vec<_>>())));
    let runtime = Arc::new(EngineRuntime::new(RuntimeOptions {
        worker_count: Some(thread_count),
        ..Default::default()
    }));
    let context = ExecutionContext::new(&runtime, Limits { block_bytes, ..Limits::default() });
    let report = validate_rows(&context, &schema, &Default::default(), rows.as_bytes()).unwrap();
    let checks = report.summary.checks.into_iter();
    checks.map(|check| check.comparisons.into_iter().map(|comparison| comparison.left).collect()).collect()
}

#[test]
fn results_do_not_depend_on_blocks_or_threads() {
    let rows = generate_rows(&mut TestRunner::deterministic());
    // Blocks of 300 bytes are too small for the SIMD pass, so they use only the reference implementation.
    let expected = compute_aggregates(&rows, "all", 1, 300);
    assert_eq!(expected[0].as_deref(), Some("700"));
    for (thread_count, block_bytes) in [(1, 1 << 20), (4, 5000)] {
        let actual = compute_aggregates(&rows, "all", thread_count, block_bytes);
        for ((actual, expected), (sql, _)) in actual.iter().zip(&expected).zip(list_aggregates()) {
            assert_eq!(actual, expected, "{sql}");
        }
    }
}

#[test]
#[ignore = "needs psql, and PGHOST set to a PostgreSQL server"]
fn results_equal_those_of_postgres() {
    let mut runner = TestRunner::deterministic();
    for (selection, condition) in [("all", "true"), ("accepted", "COALESCE(quantity <= 50, true)")] {
        let rows = generate_rows(&mut runner);
        let mut script = format!("CREATE TEMP TABLE t {TABLE};\nCOPY t FROM STDIN CSV;\n{rows}\\.\n");
        let values = compute_aggregates(&rows, selection, 2, 8000);
        for ((sql, postgres_sql), value) in list_aggregates().into_iter().zip(values) {
            let literal = value.map_or("NULL".to_owned(), |value| format!("'{value}'"));
            // A quotient and a square root have 28 digits. Every other result must be exact.
            let mismatch = if sql.starts_with("AVG") || sql.starts_with("STDDEV") {
                format!("COALESCE(ABS(x - {literal}) > ABS(x) * 1e-27, x IS DISTINCT FROM {literal})")
            } else {
                format!("x IS DISTINCT FROM {literal}")
            };
            let query = format!("SELECT {postgres_sql} AS x FROM t WHERE {condition}");
            script += &format!("SELECT $${sql} is {literal}$$, x FROM ({query}) q WHERE {mismatch};\n");
        }
        let mut psql = Command::new("psql")
            .args(["-XqAt", "-v", "ON_ERROR_STOP=1"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = psql.stdin.take().unwrap();
        let writer =
            std::thread::spawn(move || stdin.write_all(format!("{script}SELECT 'done';").as_bytes()));
        assert_eq!(String::from_utf8(psql.wait_with_output().unwrap().stdout).unwrap(), "done\n");
        writer.join().unwrap().unwrap();
    }
}
