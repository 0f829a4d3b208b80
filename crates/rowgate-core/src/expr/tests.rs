//! Tests that vectorized evaluation decides ordinary rules, and matches row-by-row evaluation.

use std::cell::Cell;

use chrono::Days;
use rust_decimal::Decimal;

use super::*;
use crate::simd::cell_vector::{LANES, ScaledVector};

const COLUMNS: &[ColumnRef<'_>] = &[
    ColumnRef { name: "quantity", category: TypeCategory::Number },
    ColumnRef { name: "price", category: TypeCategory::Number },
    ColumnRef { name: "day", category: TypeCategory::Date },
    ColumnRef { name: "state", category: TypeCategory::Text },
];
const STATES: [&str; 3] = ["new", "paid", "void"];

/// 64 rows of `COLUMNS`. It counts the reads of single values, which only row-by-row evaluation makes.
struct TestSource {
    simd_results: [SimdResult; 3],
    value_read_count: Cell<usize>,
}

impl TestSource {
    fn new() -> Self {
        let simd_results = [(1, 0), (25, 2), (86_400_000_000, 0)].map(|(step, scale)| {
            let unscaled = std::array::from_fn(|lane| lane as i64 * step);
            let numbers = ScaledVector { known_mask: u64::MAX, unscaled, scale };
            SimdResult { valid_mask: u64::MAX, numbers: Some(Box::new(numbers)), ..SimdResult::default() }
        });
        Self { simd_results, value_read_count: Cell::new(0) }
    }
}

impl ValueSource for TestSource {
    fn get_value(&self, column: usize, lane: usize) -> Value<'_> {
        self.value_read_count.update(|count| count + 1);
        match column {
            0 => Value::Int(lane as i64),
            1 => Value::Decimal(Decimal::new(lane as i64 * 25, 2)),
            2 => Value::Date(NaiveDate::default() + Days::new(lane as u64)),
            _ => Value::Text(STATES[lane % STATES.len()].into()),
        }
    }

    fn get_simd_result(&self, column: usize) -> Option<&SimdResult> {
        self.simd_results.get(column)
    }

    fn get_texts(&self, column: usize) -> Option<TextOperand<'_>> {
        let values = std::array::from_fn(|lane| STATES[lane % STATES.len()]);
        (column == 3).then_some(TextOperand { known_mask: u64::MAX, null_mask: 0, values })
    }
}

/// Accepts or rejects all work and memory.
struct FixedLimiter(bool);

impl UsageLimiter for FixedLimiter {
    fn try_add_work(&self, _: usize) -> bool {
        self.0
    }

    fn try_reserve_text(&self, _: usize) -> bool {
        self.0
    }
}

/// Accepts all memory, and rejects all work.
struct WorkRejectingLimiter;

impl UsageLimiter for WorkRejectingLimiter {
    fn try_add_work(&self, _: usize) -> bool {
        false
    }

    fn try_reserve_text(&self, _: usize) -> bool {
        true
    }
}

#[test]
fn vectorized_evaluation_decides_every_lane_of_ordinary_rules() {
    for check in [
        "price < quantity",
        "quantity * price <= 6.25",
        "quantity IN (1, 2, 40)",
        "day >= '1970-01-20' AND quantity BETWEEN 3 AND 50",
        "day + 7 < CURRENT_DATE",
        "state IN ('new', 'paid') OR price > 10",
        "state LIKE 'p%' OR LENGTH(state) = 3",
    ] {
        let condition = Compiler::new(COLUMNS, &mut PatternCompiler::default()).compile(check).unwrap();
        let (source, usage) = (TestSource::new(), Usage::new(0, Box::new(FixedLimiter(true))));
        let today = NaiveDate::default() + Days::new(30);
        let rows = RowVector { source: &source, row_mask: u64::MAX, today, parameters: &[], usage: &usage };
        let accepted_mask = condition.evaluate_vector(&rows);
        assert_eq!(source.value_read_count.get(), 0, "{check} fell back to row-by-row evaluation");
        assert!(accepted_mask != 0 && accepted_mask != u64::MAX, "{check}");
        for lane in 0..LANES {
            let expected = condition.evaluate_row(&RowRef { rows: &rows, lane });
            assert_eq!(Ok(Some(accepted_mask >> lane & 1 == 1)), expected, "{check} in lane {lane}");
        }
    }
}

#[test]
fn replace_counts_its_searches_as_work() {
    // Without the searches, the work stays below the interval at which it reaches the limiter.
    let check = format!("REPLACE(state || '{}', 'x', '') <> ''", "x".repeat(2000));
    let condition = Compiler::new(COLUMNS, &mut PatternCompiler::default()).compile(&check).unwrap();
    let (source, usage) = (TestSource::new(), Usage::new(0, Box::new(WorkRejectingLimiter)));
    let rows = RowVector {
        source: &source,
        row_mask: 1,
        today: NaiveDate::default(),
        parameters: &[],
        usage: &usage,
    };
    assert_eq!(condition.evaluate_row(&RowRef { rows: &rows, lane: 0 }), Err(EvalError::Interrupted));
}

#[test]
fn usage_keeps_failing_after_the_limiter_rejects_work() {
    let usage = Usage::new(0, Box::new(FixedLimiter(false)));
    assert_eq!(usage.reserve_text(1), Err(EvalError::Interrupted));
    assert_eq!(usage.add_work(1 << 20), Err(EvalError::Interrupted));
    assert_eq!(usage.add_work(1), Err(EvalError::Interrupted));
}
