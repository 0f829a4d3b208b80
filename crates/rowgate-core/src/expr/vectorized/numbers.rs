//! Vectorized numbers, dates and booleans, represented as scaled 64-bit integers. A lane that would overflow
//! is left unevaluated.

use chrono::{DateTime, NaiveDateTime, NaiveTime};
use fearless_simd::{Level, dispatch};

use super::BooleanMasks;
use crate::expr::RowVector;
use crate::expr::calendar::{self, FIRST_MONDAY_EPOCH_SECONDS};
use crate::expr::compare::Comparison;
use crate::expr::function::Function;
use crate::expr::number::Operator;
use crate::expr::tree::Node;
use crate::simd::cell_vector::{LANES, ScaledVector, build_mask, iter_set_bits};
use crate::types::{TypeCategory, Value};

const MICROS_PER_SECOND: i64 = 1_000_000;
const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
/// Every product is below this magnitude, so a sum never overflows and a timestamp stays in chrono's range.
const MAX_MAGNITUDE: f64 = (1_u64 << 61) as f64;
const MAX_SCALE: u32 = 18;

/// The value of an operand in each lane: known, null, or unevaluated.
#[derive(Clone, Debug)]
pub struct NumericOperand {
    pub numbers: ScaledVector,
    pub null_mask: u64,
}

impl Node {
    pub fn evaluate_numbers(&self, rows: &RowVector<'_>) -> Option<NumericOperand> {
        rows.usage.add_vector_operation().ok()?;
        Some(match self {
            Node::Column(column) => {
                let simd_result = rows.source.get_simd_result(*column)?;
                NumericOperand {
                    numbers: simd_result.numbers.as_deref()?.clone(),
                    null_mask: simd_result.null_mask,
                }
            }
            Node::Literal(value) => NumericOperand::from_constant(value)?,
            Node::Parameter(parameter) => NumericOperand::from_constant(&rows.parameters[parameter.index])?,
            Node::Predicate(_) => NumericOperand::from_masks(self.evaluate_masks(rows, rows.row_mask)),
            Node::Coalesce(arguments) => {
                let (first, rest) = arguments.split_first()?;
                rest.iter().try_fold(first.evaluate_numbers(rows)?, |result, next| {
                    result.blend_lanes(result.null_mask, &next.evaluate_numbers(rows)?)
                })?
            }
            Node::Case { operand: None, branches, else_result } => {
                // As in row-by-row evaluation, a condition is evaluated only for the rows that no preceding
                // branch matched.
                let (mut result_operand, mut unmatched_mask, mut matched_mask) =
                    (else_result.evaluate_numbers(rows)?, rows.row_mask, 0);
                for (when, then) in branches {
                    let (then, when) =
                        (then.evaluate_numbers(rows)?, when.evaluate_masks(rows, unmatched_mask));
                    result_operand = result_operand.blend_lanes(unmatched_mask & when.true_mask, &then)?;
                    (matched_mask, unmatched_mask) = (
                        matched_mask | unmatched_mask & when.true_mask,
                        unmatched_mask & (when.false_mask | when.null_mask),
                    );
                }
                result_operand.retain_lanes(matched_mask | unmatched_mask)
            }
            Node::Today => NumericOperand::from_constant(&Value::Date(rows.today))?,
            Node::Arithmetic(operator, operands) => operands[0]
                .evaluate_numbers(rows)?
                .apply_operator(*operator, &operands[1].evaluate_numbers(rows)?)?,
            Node::Cast { operand, target, .. } if target.category == TypeCategory::Timestamp => {
                return operand.evaluate_numbers(rows);
            }
            Node::Cast { operand, target, .. } if target.category == TypeCategory::Date => operand
                .evaluate_numbers(rows)?
                .map(|epoch_micros| epoch_micros.wrapping_sub(epoch_micros.rem_euclid(MICROS_PER_DAY))),
            Node::Call(Function::Negate, operands) => {
                operands[0].evaluate_numbers(rows)?.map(i64::wrapping_neg)
            }
            Node::Call(Function::Abs, operands) => operands[0].evaluate_numbers(rows)?.map(i64::wrapping_abs),
            Node::Call(Function::Length, operands) => operands[0]
                .evaluate_texts(rows)?
                .compute_lengths(|text| if text.is_ascii() { text.len() } else { text.chars().count() }),
            Node::Call(Function::ByteLength, operands) => {
                operands[0].evaluate_texts(rows)?.compute_lengths(str::len)
            }
            Node::Call(Function::Extract(part), operands) => {
                operands[0].evaluate_numbers(rows)?.try_map(|epoch_micros| {
                    let datetime = DateTime::from_timestamp_micros(epoch_micros)?.naive_utc();
                    if let Value::Int(integer) =
                        calendar::extract_part(*part, &Value::Timestamp(datetime, None))?
                    {
                        Some(integer)
                    } else {
                        None
                    }
                })
            }
            Node::Call(Function::Shift(unit), operands) => {
                let step =
                    NumericOperand::from_constant(&Value::Int(unit.to_seconds()? * MICROS_PER_SECOND))?;
                let unit_count =
                    operands[1].evaluate_numbers(rows).filter(|count| count.numbers.scale == 0)?;
                operands[0]
                    .evaluate_numbers(rows)?
                    .apply_operator(Operator::Add, &unit_count.apply_operator(Operator::Multiply, &step)?)?
            }
            Node::Call(Function::Difference(unit), operands) => {
                let step = unit.to_seconds()? * MICROS_PER_SECOND;
                let compute_ordinals = |node: &Node| {
                    Some(node.evaluate_numbers(rows)?.map(|epoch_micros| {
                        epoch_micros
                            .wrapping_sub(FIRST_MONDAY_EPOCH_SECONDS * MICROS_PER_SECOND)
                            .div_euclid(step)
                    }))
                };
                compute_ordinals(&operands[1])?
                    .apply_operator(Operator::Subtract, &compute_ordinals(&operands[0])?)?
            }
            _ => return None,
        })
    }
}

impl NumericOperand {
    pub(super) fn from_constant(value: &Value<'_>) -> Option<Self> {
        let to_epoch_micros = |datetime: NaiveDateTime| {
            let nanos = datetime.and_utc().timestamp_subsec_nanos();
            nanos.is_multiple_of(1000).then(|| (datetime.and_utc().timestamp_micros(), 0))
        };
        let (unscaled, scale) = match *value {
            Value::Null => (0, 0),
            Value::Bool(boolean) => (boolean.into(), 0),
            Value::Int(integer) => (integer, 0),
            Value::Decimal(number) => (number.mantissa().try_into().ok()?, number.scale()),
            Value::Date(date) => to_epoch_micros(date.and_time(NaiveTime::MIN))?,
            Value::Timestamp(datetime, None | Some(0)) => to_epoch_micros(datetime)?,
            _ => return None,
        };
        let null_mask = if *value == Value::Null { u64::MAX } else { 0 };
        (unscaled != i64::MIN).then_some(Self {
            numbers: ScaledVector { known_mask: !null_mask, unscaled: [unscaled; LANES], scale },
            null_mask,
        })
    }

    fn from_masks(BooleanMasks { true_mask, false_mask, null_mask }: BooleanMasks) -> Self {
        let unscaled = std::array::from_fn(|lane| (true_mask >> lane & 1) as i64);
        Self { numbers: ScaledVector { known_mask: true_mask | false_mask, unscaled, scale: 0 }, null_mask }
    }

    fn retain_lanes(mut self, mask: u64) -> Self {
        self.numbers.known_mask &= mask;
        self.null_mask &= mask;
        self
    }

    /// Returns this operand with the lanes in `mask` taken from `other`.
    fn blend_lanes(&self, mask: u64, other: &Self) -> Option<Self> {
        let (self_factor, other_factor, scale) = self.compute_scale_factors(other)?;
        let select_lane = |lane: usize| match mask >> lane & 1 {
            0 => (self.numbers.unscaled[lane], self_factor),
            _ => (other.numbers.unscaled[lane], other_factor),
        };
        let (unscaled, in_range_mask) = dispatch!(Level::new(), _ => (
            std::array::from_fn(|lane| select_lane(lane).0.wrapping_mul(select_lane(lane).1)),
            build_mask(|lane| is_product_in_range(select_lane(lane).0, select_lane(lane).1)),
        ));
        let known_mask = (self.numbers.known_mask & !mask | other.numbers.known_mask & mask) & in_range_mask;
        Some(Self {
            numbers: ScaledVector { known_mask, unscaled, scale },
            null_mask: self.null_mask & !mask | other.null_mask & mask,
        })
    }

    fn map(mut self, transform: impl Fn(i64) -> i64) -> Self {
        self.numbers.unscaled.iter_mut().for_each(|unscaled| *unscaled = transform(*unscaled));
        self
    }

    fn try_map(mut self, transform: impl Fn(i64) -> Option<i64>) -> Self {
        for lane in iter_set_bits(self.numbers.known_mask) {
            match transform(self.numbers.unscaled[lane]) {
                Some(result) => self.numbers.unscaled[lane] = result,
                None => self.numbers.known_mask &= !(1 << lane),
            }
        }
        self
    }

    /// Returns the masks of the lanes in which a binary operation is known and in which it is null.
    fn combine_masks(&self, other: &Self) -> (u64, u64) {
        let known_mask = self.numbers.known_mask & other.numbers.known_mask;
        (
            known_mask,
            (self.numbers.known_mask | self.null_mask)
                & (other.numbers.known_mask | other.null_mask)
                & !known_mask,
        )
    }

    /// Returns the factors that convert `self` and `other` to their common scale, and that scale.
    fn compute_scale_factors(&self, other: &Self) -> Option<(i64, i64, u32)> {
        let scale = self.numbers.scale.max(other.numbers.scale);
        let factor = |operand: &Self| 10_i64.pow(scale - operand.numbers.scale);
        (scale <= MAX_SCALE).then(|| (factor(self), factor(other), scale))
    }

    fn apply_operator(&self, operator: Operator, other: &Self) -> Option<Self> {
        let (left, right) = (&self.numbers.unscaled, &other.numbers.unscaled);
        let (left_factor, right_factor, common_scale) = self.compute_scale_factors(other)?;
        let mut unscaled = [0; LANES];
        let (in_range_mask, scale) = dispatch!(Level::new(), _ => match operator {
            Operator::Add | Operator::Subtract => {
                let right_factor = if operator == Operator::Add { right_factor } else { -right_factor };
                for lane in 0..LANES {
                    unscaled[lane] = left[lane].wrapping_mul(left_factor).wrapping_add(right[lane].wrapping_mul(right_factor));
                }
                Some((build_mask(|lane| is_product_in_range(left[lane], left_factor) & is_product_in_range(right[lane], right_factor)), common_scale))
            }
            Operator::Multiply => {
                for lane in 0..LANES {
                    unscaled[lane] = left[lane].wrapping_mul(right[lane]);
                }
                Some((build_mask(|lane| is_product_in_range(left[lane], right[lane])), self.numbers.scale + other.numbers.scale))
            }
            Operator::Divide | Operator::Remainder => None,
        })?;
        let (known_mask, null_mask) = self.combine_masks(other);
        Some(Self {
            numbers: ScaledVector { known_mask: known_mask & in_range_mask, unscaled, scale },
            null_mask,
        })
    }

    pub(super) fn compare(&self, comparison: Comparison, other: &Self) -> Option<BooleanMasks> {
        let Self { numbers: ScaledVector { known_mask, unscaled, .. }, null_mask } =
            &self.apply_operator(Operator::Subtract, other)?;
        let (less, greater) = dispatch!(Level::new(), _ => (build_mask(|lane| unscaled[lane] < 0), build_mask(|lane| unscaled[lane] > 0)));
        let orders = [(less, -1), (!(less | greater), 0), (greater, 1)];
        let match_mask = orders
            .iter()
            .filter(|(_, sign)| comparison.is_satisfied_by(sign.cmp(&0)))
            .fold(0, |combined, (mask, _)| combined | mask);
        Some(BooleanMasks::new(match_mask, *known_mask, *null_mask))
    }
}

/// Returns whether the magnitude of `left * right` is below [`MAX_MAGNITUDE`].
#[inline(always)]
fn is_product_in_range(left: i64, right: i64) -> bool {
    (left as f64 * right as f64).abs() < MAX_MAGNITUDE
}
