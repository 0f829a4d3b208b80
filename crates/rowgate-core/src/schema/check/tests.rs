//! Checks across tables, and the serialized state.

use chrono::NaiveDate;
use serde_json::json;

use super::*;
use crate::cell::Cell;
use crate::expr::{RowVector, TextOperand, Usage, UsageLimiter, ValueSource};
use crate::simd::cell_vector::{SimdResult, mask_first_lanes};

struct Unlimited;

impl UsageLimiter for Unlimited {
    fn try_add_work(&self, _: usize) -> bool {
        true
    }

    fn try_reserve_text(&self, _: usize) -> bool {
        true
    }
}

/// The cells of a table with one column.
struct SingleColumn<'a>(&'a Schema, &'a [&'a str]);

impl ValueSource for SingleColumn<'_> {
    fn get_value(&self, _: usize, lane: usize) -> Value<'_> {
        self.0.columns[0].parse_value(Cell::text(self.1[lane]))
    }

    fn get_simd_result(&self, _: usize) -> Option<&SimdResult> {
        None
    }

    fn get_texts(&self, _: usize) -> Option<TextOperand<'_>> {
        None
    }
}

fn compile_table(type_name: &str) -> Schema {
    Schema::compile(&json!({"columns": [{"name": "a", "type": type_name}]})).unwrap()
}

fn compile_check(sql: &str, tables: &[(&str, &Schema)]) -> Result<CheckSet, Vec<SchemaError>> {
    let document = json!({"checks": [{"name": "c", "check": sql}]});
    CheckSet::compile_for_tables(&document, tables, &mut PatternCompiler::default())
}

#[test]
fn serialized_states_of_tables_and_partitions_merge() {
    let schemas = ["decimal", "timestamp"].map(compile_table);
    let sql = "SUM(amounts.a) = 7.5 AND COUNT(amounts.*) = 5 AND COUNT(DISTINCT amounts.a) = 3 \
               AND STDDEV_POP(amounts.a) FILTER (WHERE a < 3) = 0.25 AND MIN(amounts.a) = 0.5 \
               AND MAX(times.a) = '2026-01-02T03:04:05.5Z' AND COUNT(*) FILTER (WHERE YEAR(times.a) = 2025) = 1";
    let checks = compile_check(sql, &[("amounts", &schemas[0]), ("times", &schemas[1])]).unwrap();
    let (usage, today) = (Usage::new(0, Box::new(Unlimited)), NaiveDate::default());
    let partitions: [(usize, &[&str]); 4] = [
        (0, &["1", "0.5"]),
        (1, &["2026-01-02T03:04:05.5Z"]),
        (0, &["1.00", "0.50", "4.5"]),
        (1, &["2025-01-01T00:00:00Z"]),
    ];
    let mut merged_state = CheckState::default();
    for (table, cells) in partitions {
        let (source, row_mask) = (SingleColumn(&schemas[table], cells), mask_first_lanes(cells.len()));
        let rows = RowVector { source: &source, row_mask, today, parameters: &[], usage: &usage };
        let mut state = CheckState::new(&checks);
        for (aggregate, state) in checks.aggregates().iter().zip(&mut state.aggregates) {
            aggregate
                .accumulate_rows(&rows, if aggregate.table == table { row_mask } else { 0 }, state)
                .unwrap();
        }
        merged_state.merge(&serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap());
    }
    let results = checks.evaluate(&merged_state, &Parameters::default(), today, &usage);
    assert!(results[0].passed, "{results:?}");
}

#[test]
fn an_aggregate_names_exactly_one_table() {
    let schema = compile_table("int32");
    for (sql, expected_text) in [
        ("COUNT(*) > 0", "names no table"),
        ("SUM(a) > 0", "expected a column with its table"),
        ("SUM(order.a) > 0", "did you mean `orders`"),
        ("SUM(orders.a * lines.a) > 0", "reads the rows of one table"),
    ] {
        let errors = compile_check(sql, &[("orders", &schema), ("lines", &schema)]).unwrap_err();
        assert!(errors[0].message.contains(expected_text), "{sql}: {errors:?}");
    }
}
