//! A parameter of a check, as a node of the expression tree.

use std::sync::OnceLock;

use crate::types::TypeCategory;

/// One occurrence of `:name`. The expression around it sets its type, after the node has been created.
#[derive(Debug)]
pub struct ParameterUse {
    /// The index in [`RowVector::parameters`](super::RowVector::parameters).
    pub(super) index: usize,
    pub name: String,
    /// Unset if no operand determines the type. The parameter is then text.
    pub category: OnceLock<TypeCategory>,
    /// The table and the column that the parameter is compared with, added to or subtracted from.
    pub related_column: OnceLock<(usize, usize)>,
}
