//! The rule language: SQL boolean expressions that are type-checked at compile time and evaluated with exact
//! arithmetic.

mod aggregate;
mod batch;
mod bind;
mod calendar;
mod cast;
mod compare;
mod function;
mod number;
mod parameter;
mod parse;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod units;
mod usage;
mod vectorized;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

pub use aggregate::{Aggregate, AggregateState, RowSelection};
pub(crate) use batch::{BatchComparison, BatchCondition, BatchScope, BatchValues, TableRef};
pub(crate) use bind::describe_type;
pub use bind::to_trim_call;
pub use calendar::localize_value;
pub use cast::to_text;
pub(crate) use cast::{parse_text_as, to_owned_value};
pub use compare::compare_values;
pub(crate) use parameter::ParameterUse;
pub use usage::{Usage, UsageLimiter};
pub use vectorized::TextOperand;

use crate::simd::cell_vector::SimdResult;
use crate::types::{PatternCompiler, TypeCategory, Value};
use tree::Node;

/// Vectorized evaluation uses kilobytes of stack for each level of the tree.
const MAX_VECTORIZED_DEPTH: usize = 24;

/// A type-checked boolean expression.
#[derive(Clone, Debug)]
pub struct Condition {
    root: Node,
    depth: usize,
    /// The indices of the referenced columns, in order of first reference.
    pub columns: Vec<usize>,
}

/// The parsed values of up to 64 rows, by schema column index.
pub trait ValueSource {
    /// Returns the value of `column` in the row at `lane`.
    fn get_value(&self, column: usize, lane: usize) -> Value<'_>;
    /// Returns the result of SIMD validation for `column`, or `None` if it did not run.
    fn get_simd_result(&self, column: usize) -> Option<&SimdResult>;
    /// Returns the strings of `column`, or `None` if SIMD validation accepted none.
    fn get_texts(&self, column: usize) -> Option<TextOperand<'_>>;
}

/// The input of vectorized evaluation: up to 64 rows, one per lane.
pub struct RowVector<'a> {
    pub source: &'a dyn ValueSource,
    /// Bit `n` is set if lane `n` contains a row.
    pub row_mask: u64,
    /// The value of `CURRENT_DATE`.
    pub today: NaiveDate,
    /// The value of each `:name` in a check. A rule has none.
    pub parameters: &'a [Value<'static>],
    pub usage: &'a Usage<'a>,
}

/// One row of a [`RowVector`].
pub struct RowRef<'a> {
    pub rows: &'a RowVector<'a>,
    pub lane: usize,
}

impl<'a> RowRef<'a> {
    /// Returns the value of `column` in this row.
    #[inline]
    pub fn get_value(&self, column: usize) -> Value<'a> {
        self.rows.source.get_value(column, self.lane)
    }
}

/// The reason that evaluation failed for a row. It contains no row value, because values may be sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error)]
pub enum EvalError {
    #[error("division by zero")]
    DivisionByZero,
    #[error("arithmetic on NaN or an infinity")]
    NotFinite,
    #[error("a number of more than {} digits", number::MAX_DIGITS)]
    TooManyDigits,
    #[error("a string of more than {} MiB", text::MAX_TEXT_BYTES >> 20)]
    TextTooLong,
    #[error("a count or position that is not an integer in the allowed range")]
    InvalidCount,
    #[error("a date outside the supported range")]
    DateOutOfRange,
    #[error("a CAST of a value that the target type cannot represent exactly")]
    InvalidCast,
    /// The request was cancelled or exceeded a limit. The whole request fails, so this is never reported for
    /// a row.
    #[error("the evaluation was interrupted")]
    Interrupted,
}

/// The name and type of a column that a condition can refer to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnRef<'a> {
    pub name: &'a str,
    pub category: TypeCategory,
}

/// Compiles the conditions of one schema, which share a limit on the number of patterns.
pub(crate) struct Compiler<'a> {
    columns: &'a [ColumnRef<'a>],
    pattern_count: usize,
    pattern_compiler: &'a mut PatternCompiler,
}

impl<'a> Compiler<'a> {
    pub fn new(columns: &'a [ColumnRef<'a>], pattern_compiler: &'a mut PatternCompiler) -> Self {
        Self { columns, pattern_count: 0, pattern_compiler }
    }

    /// Parses and type-checks `sql`. The error is the message for the schema author.
    pub fn compile(&mut self, sql: &str) -> Result<Condition, String> {
        bind::bind_condition(self, &parse::parse_expression(sql)?)
    }

    /// Like [`Self::compile`], for a check. Its aggregates read `rows`, and are added to `scope`.
    pub fn compile_batch_condition(
        &mut self,
        scope: &mut BatchScope<'a>,
        rows: RowSelection,
        sql: &str,
    ) -> Result<BatchCondition, String> {
        bind::bind_batch_condition(self, scope, rows, &parse::parse_expression(sql)?)
    }
}

/// Checks the syntax of `sql` without resolving columns or types.
///
/// # Errors
///
/// Returns a message if `sql` is not one expression, or exceeds the size or nesting limit.
pub fn check_syntax(sql: &str) -> Result<(), String> {
    parse::parse_expression(sql).map(drop)
}

impl Condition {
    /// Returns the mask of the rows for which the condition is true or NULL. The other rows may pass or fail,
    /// and need [`Self::evaluate_row`], which is the reference implementation.
    pub fn evaluate_vector(&self, rows: &RowVector<'_>) -> u64 {
        if self.depth > MAX_VECTORIZED_DEPTH {
            return 0;
        }
        let masks = self.root.evaluate_masks(rows, rows.row_mask);
        masks.true_mask | masks.null_mask
    }

    /// Evaluates the condition for `row`. `None` is SQL NULL.
    ///
    /// # Errors
    ///
    /// Fails if an operation has no result for the values of `row`, such as a division by zero.
    #[inline]
    pub fn evaluate_row<'a>(&'a self, row: &RowRef<'a>) -> Result<Option<bool>, EvalError> {
        self.root.evaluate_boolean(row)
    }
}
