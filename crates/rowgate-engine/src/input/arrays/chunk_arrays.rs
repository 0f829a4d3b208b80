//! The arrays of one chunk, and the kind of block column that each becomes.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType as ArrowType;
use rowgate_core::error::Error;

use super::dictionary::{DictionaryColumn, SharedDictionary};
use super::leaf::LeafType;
use super::strings::build_string_column;
use super::text_column::RawCells;
use super::text_limit::TextLimit;
use super::type_tree::TypeTree;
use super::value_column::ValueColumn;
use crate::context::{ExecutionContext, Reservation};
use crate::input::column_cells::ColumnCells;

/// The rows of one chunk.
#[derive(Clone, Debug)]
pub struct ChunkArrays {
    /// By position. Parquet columns have their physical types, which may differ between row groups. Strings
    /// from Parquet and Arrow IPC are binary arrays, which may not be UTF-8.
    pub columns: Vec<ArrayRef>,
    pub row_count: usize,
    /// The approximate size of the values as text.
    pub text_bytes: usize,
    /// By position.
    pub dictionaries: Vec<Option<Arc<SharedDictionary>>>,
    /// The reservation of the batch that the arrays are slices of.
    pub _memory: Option<Arc<Reservation>>,
}

impl ChunkArrays {
    /// Returns a column for each of `type_trees`. With `is_typed`, fixed-width values get text only on demand.
    pub fn build_columns(
        &self,
        context: &ExecutionContext,
        type_trees: &[TypeTree],
        is_typed: bool,
    ) -> Result<Vec<Arc<dyn ColumnCells>>, Error> {
        let mut limit = TextLimit::new(context, self.text_bytes * 2);
        let mut columns: Vec<Arc<dyn ColumnCells>> = Vec::with_capacity(type_trees.len());
        for ((array, type_tree), dictionary) in self.columns.iter().zip(type_trees).zip(&self.dictionaries) {
            columns.push(match dictionary {
                Some(dictionary) => Arc::new(DictionaryColumn::new(array, dictionary)),
                None => build_column(array, type_tree, is_typed, &mut limit)?,
            });
        }
        Ok(columns)
    }
}

fn build_column(
    array: &ArrayRef,
    type_tree: &TypeTree,
    is_typed: bool,
    limit: &mut TextLimit,
) -> Result<Arc<dyn ColumnCells>, Error> {
    let is_encoded = |array: &dyn Array| {
        matches!(array.data_type(), ArrowType::Dictionary(..) | ArrowType::RunEndEncoded(..))
    };
    let cells = match type_tree {
        TypeTree::Leaf(leaf) if !is_encoded(array) => match leaf {
            LeafType::Text => return Ok(build_string_column(array)),
            _ if is_typed && let Some(column) = ValueColumn::try_new(array, leaf) => {
                return Ok(Arc::new(column));
            }
            _ => RawCells::render_leaves(leaf, array, 0..array.len()),
        },
        TypeTree::Leaf(_)
            if let Some(dictionary) = array.as_any_dictionary_opt()
                && !is_encoded(dictionary.values())
                && let Ok(values) =
                    arrow_select::take::take(dictionary.values(), dictionary.keys(), None) =>
        {
            return build_column(&values, type_tree, is_typed, limit);
        }
        _ => RawCells::render_values(type_tree, array, limit)?,
    };
    limit.add_finished_column(cells.text.len());
    Ok(Arc::new(if type_tree.copies_raw_bytes() { cells.into_column() } else { cells.into_ascii_column() }))
}
