//! The state that the steps of opening an input share.

use rowgate_core::schema::ReadOptions;

use super::metadata::InputMetadata;
use crate::context::ExecutionContext;
use crate::limits::Limits;

/// The settings under which an input is opened, and the metadata that opening it produces.
#[derive(Clone)]
pub struct InputState {
    pub context: ExecutionContext,
    pub options: ReadOptions,
    pub metadata: InputMetadata,
    /// Whether the caller named the format.
    pub is_format_declared: bool,
    /// Whether the schema is a placeholder, because the columns are yet to be inferred.
    pub is_inferring: bool,
}

impl InputState {
    pub fn limits(&self) -> Limits {
        *self.context.limits()
    }
}

/// Returns `context` with limits under which the offsets in a block fit 32 bits.
pub fn clamp_limits(context: &ExecutionContext) -> ExecutionContext {
    let limits = context.limits();
    if limits.max_row_bytes > Limits::MAX_ROW_BYTES_LIMIT {
        context.with_limits(Limits { max_row_bytes: Limits::MAX_ROW_BYTES_LIMIT, ..*limits })
    } else {
        context.clone()
    }
}
