//! `struct`, `list` and `map` columns, whose members are columns themselves.
//!
//! A nested value is a cell that contains JSON text. The operations here are the reference implementation;
//! the engine accepts ordinary values without them.

mod compile;
mod members;
mod path_members;
mod projection;
mod validate;

pub use self::compile::MAX_NESTING_DEPTH;
pub(super) use self::compile::read_columns;
pub use self::members::MemberKey;
pub use self::projection::Projection;
pub(super) use self::projection::{collect_projections, propagate_path_sensitivity};
pub use self::validate::{MAX_DEFAULT_BYTES, NestedContext, NestedViolation, NestedVisitor};
