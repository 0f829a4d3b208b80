//! Maps the keys of a block to slots, and tracks the keys that match no column.

use foldhash::HashMap;
use rowgate_core::schema::ColumnNameIndex;

/// With more pending keys than this, every row uses the fallback parser.
pub const MAX_PENDING_KEYS: usize = 256;

/// A key that matches no column.
pub struct UnknownKey {
    pub name: String,
    /// The indexes of the columns whose name the key may be a misspelling of.
    pub similar_columns: Vec<usize>,
    pub has_notice: bool,
    /// Whether the key needs no further notice or finding, unless it is a misspelling or contains rows.
    pub is_reported: bool,
}

#[derive(Default)]
pub struct KeyTable {
    slots: HashMap<String, usize>,
    pub unknown: Vec<UnknownKey>,
    /// The indexes of the unknown keys that are not yet reported, or that may be misspellings.
    pub pending: Vec<usize>,
}

impl KeyTable {
    /// Returns the slot of the key `name`: its column index or, for an unknown key, the column count plus its
    /// index in `unknown`. `predicted_slot` is tried first.
    #[inline]
    pub fn resolve_slot(&mut self, name: &str, names: &ColumnNameIndex, predicted_slot: usize) -> usize {
        if predicted_slot < names.column_count() && names.get_name(predicted_slot) == name {
            return predicted_slot;
        }
        if let Some(slot) = self.slots.get(name).copied().or_else(|| names.find_exact_match(name)) {
            return slot;
        }
        let slot = names.find_key(name).unwrap_or_else(|| {
            let similar_columns =
                if names.extra_columns.is_none() { names.find_similar_names(name) } else { Vec::new() };
            self.pending.push(self.unknown.len());
            self.unknown.push(UnknownKey {
                name: name.to_owned(),
                similar_columns,
                has_notice: false,
                is_reported: false,
            });
            names.column_count() + self.unknown.len() - 1
        });
        self.slots.insert(name.to_owned(), slot);
        slot
    }
}
