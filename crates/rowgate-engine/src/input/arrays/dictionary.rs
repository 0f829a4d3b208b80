//! Dictionary-encoded text, whose entries are copied and validated once for all blocks.

use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use rowgate_core::cell::Cell;
use rowgate_core::simd::cell_vector::{CellBounds, LANES};

use super::leaf::LeafType;
use super::strings::copy_strings;
use super::text_column::TextColumn;
use super::text_size::estimate_text_bytes;
use super::type_tree::TypeTree;
use super::values::NullMasks;
use crate::context::{ExecutionContext, Reservation};
use crate::input::column_cells::{ColumnCells, Dictionary};

/// A dictionary is shared once it has served one row for this many entries. Until then the rows are copied,
/// so a dictionary that is large and soon replaced costs no more than its rows.
const MAX_ENTRIES_PER_ROW: usize = 16;
/// The offsets of the entries have 32 bits.
const MAX_TEXT_BYTES: usize = 1 << 30;
/// The offset, the kind, the verdict and the hash of an entry.
const ENTRY_BYTES: usize = 14;
/// The text is copied once more when it is checked for UTF-8.
const TEXT_COPIES: usize = 2;

/// The dictionary of a column, for the chunks that have it. The first worker that needs its entries copies them.
#[derive(Debug)]
pub struct SharedDictionary {
    /// The last entry is a null, for the rows whose key is null.
    entries: OnceLock<(Arc<TextColumn>, Dictionary)>,
    _memory: Reservation,
}

/// Finds the consecutive chunks of one column that have the same dictionary.
#[derive(Default)]
pub struct DictionaryTracker {
    values: Option<ArrayRef>,
    /// The number of rows so far that have `values`.
    row_count: usize,
    shared: Option<Arc<SharedDictionary>>,
}

impl DictionaryTracker {
    /// Returns the shared form of the dictionary of `array`, which holds the column's next rows.
    pub fn share_dictionary(
        &mut self,
        context: &ExecutionContext,
        array: &dyn Array,
        type_tree: &TypeTree,
    ) -> Option<Arc<SharedDictionary>> {
        let TypeTree::Leaf(LeafType::Text) = type_tree else { return None };
        let values = array.as_any_dictionary_opt()?.values();
        if values.is_empty() || !(values.data_type().is_string() || values.data_type().is_binary()) {
            return None;
        }
        let is_same =
            |known: &ArrayRef| Arc::ptr_eq(known, values) || known.to_data().ptr_eq(&values.to_data());
        if !self.values.as_ref().is_some_and(is_same) {
            *self = Self { values: Some(Arc::clone(values)), ..Self::default() };
        }
        let min_rows = values.len().div_ceil(MAX_ENTRIES_PER_ROW);
        if (self.row_count + 1..=self.row_count + array.len()).contains(&min_rows) {
            let text_bytes = estimate_text_bytes(values, 0..values.len(), MAX_TEXT_BYTES);
            let mut memory = context.create_memory_reservation("a dictionary");
            let is_reserved = text_bytes <= MAX_TEXT_BYTES
                && memory.try_resize_optional(TEXT_COPIES * text_bytes + ENTRY_BYTES * values.len());
            self.shared =
                is_reserved.then(|| Arc::new(SharedDictionary { entries: OnceLock::new(), _memory: memory }));
        }
        self.row_count += array.len();
        self.shared.clone()
    }
}

#[derive(Debug)]
pub struct DictionaryColumn {
    shared: Arc<SharedDictionary>,
    entries: Arc<TextColumn>,
    keys: Vec<u32>,
}

impl DictionaryColumn {
    /// `shared` must be the result of [`DictionaryTracker::share_dictionary`] for `array`.
    pub fn new(array: &dyn Array, shared: &Arc<SharedDictionary>) -> Self {
        let values = array.as_any_dictionary().values();
        let (entries, _) = shared.entries.get_or_init(|| {
            let mut cells = copy_strings(values);
            cells.push_null();
            let entries = Arc::new(cells.into_column());
            (Arc::clone(&entries), Dictionary { entries, verdicts: OnceLock::new(), hashes: OnceLock::new() })
        });
        let nulls = NullMasks::from_array(array);
        let mut keys: Vec<u32> = downcast_dictionary_array!(
            array => array.keys().values().iter().map(|key| key.as_usize() as u32).collect(),
            _ => Vec::new()
        );
        nulls.iter_null_rows().for_each(|row| keys[row] = values.len() as u32);
        Self { shared: Arc::clone(shared), entries: Arc::clone(entries), keys }
    }
}

impl ColumnCells for DictionaryColumn {
    fn row_count(&self) -> usize {
        self.keys.len()
    }

    fn get_cell(&self, row: usize) -> Cell<'_> {
        self.entries.get_cell(self.keys[row] as usize)
    }

    fn gather_cell_bounds<'a>(&'a self, first_row: usize, cells: &mut CellBounds<'a>) {
        self.entries.gather_rows(&self.keys[first_row..self.keys.len().min(first_row + LANES)], cells);
    }

    fn may_have_invalid_text(&self) -> bool {
        self.entries.may_have_invalid_text()
    }

    fn as_dictionary(&self) -> Option<(&Dictionary, &[u32])> {
        self.shared.entries.get().map(|(_, dictionary)| (dictionary, &self.keys[..]))
    }
}
