//! The statistics of the members of a column's JSON objects and arrays.

use foldhash::HashMap;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::MAX_NESTING_DEPTH;
use rowgate_core::types::Members;

use super::{CellRecorder, ColumnStatistics};

/// Objects with more distinct keys are maps.
const MAX_FIELDS: usize = 500;
/// Objects with at least this many distinct keys are maps, if each has few of the keys.
const MIN_SPARSE_KEYS: u64 = 32;
const MAX_SPARSE_PERCENT: u64 = 10;
/// A longer key is data rather than a name.
const MAX_NAME_BYTES: usize = 200;

/// The values of one key.
#[derive(Debug)]
pub struct FieldStatistics {
    pub name: String,
    pub values: ColumnStatistics,
    /// The row of the first value, and the number of keys that preceded it.
    order: (u64, usize),
    /// The number of the last object that had the key.
    last_object: u64,
}

#[derive(Debug, Default)]
pub struct MemberStatistics {
    pub object_count: u64,
    pub array_count: u64,
    /// Whether an object has a duplicate key or a value has invalid text, which only `json` accepts.
    pub is_irregular: bool,
    /// In order of first appearance. Empty if `map_values` is set.
    pub fields: Vec<FieldStatistics>,
    field_indexes: HashMap<String, usize>,
    /// The values of all keys, if the keys are data.
    pub map_values: Option<ColumnStatistics>,
    pub items: ColumnStatistics,
}

impl ColumnStatistics {
    /// Adds the members of `cell`, if it is a JSON object or array. `depth` is 0 for a top-level column.
    #[inline(never)]
    pub(super) fn add_members(&mut self, recorder: CellRecorder<'_>, row: u64, cell: Cell<'_>, depth: usize) {
        let cell = Cell { text: cell.text.trim_end(), ..cell };
        let Some(members) = Members::from_json(cell).filter(|_| depth < MAX_NESTING_DEPTH) else { return };
        let (statistics, is_array) = (self.members.get_or_insert_default(), cell.text.starts_with('['));
        *(if is_array { &mut statistics.array_count } else { &mut statistics.object_count }) += 1;
        for (position, member) in members.enumerate() {
            let (kind, text) = member.decode_value();
            statistics.is_irregular |= kind == CellKind::InvalidText;
            let values = match member.decode_key() {
                _ if is_array => &mut statistics.items,
                Some(key) => statistics.get_values(&key, position, row),
                None => {
                    statistics.is_irregular = true;
                    continue;
                }
            };
            recorder.add_cell(values, row, Cell { kind, text: &text }, depth + 1);
        }
    }

    /// Returns the number of cell groups at any depth.
    pub(super) fn count_groups(&self) -> usize {
        let count_member_groups = |members: &MemberStatistics| {
            let fields = members.fields.iter().map(|field| &field.values);
            fields.chain(&members.map_values).chain([&members.items]).map(Self::count_groups).sum::<usize>()
        };
        self.groups.len() + self.members.as_deref().map_or(0, count_member_groups)
    }

    /// Returns the number of values, including nulls.
    pub fn count_values(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// Converts the objects whose keys are data to maps, at any depth. Call it after the last merge.
    pub fn detect_maps(&mut self) {
        let Some(members) = self.members.as_deref_mut() else { return };
        if members.has_data_keys() {
            members.convert_to_map();
        }
        let fields = members.fields.iter_mut().map(|field| &mut field.values);
        fields.chain(&mut members.map_values).chain([&mut members.items]).for_each(Self::detect_maps);
    }
}

impl MemberStatistics {
    /// Returns the statistics for `key`, which is at `position` in the current object.
    fn get_values(&mut self, key: &str, position: usize, row: u64) -> &mut ColumnStatistics {
        let is_predicted = self.fields.get(position).is_some_and(|field| field.name == key);
        let known_index = if is_predicted { Some(position) } else { self.field_indexes.get(key).copied() };
        let is_name = || key.len() <= MAX_NAME_BYTES && !key.trim().is_empty();
        if known_index.is_none()
            && (self.map_values.is_some() || self.fields.len() == MAX_FIELDS || !is_name())
        {
            return self.convert_to_map();
        }
        let index = known_index.unwrap_or_else(|| {
            let (name, order) = (key.to_owned(), (row, self.fields.len()));
            self.field_indexes.insert(name.clone(), self.fields.len());
            self.fields.push(FieldStatistics {
                name,
                values: ColumnStatistics::default(),
                order,
                last_object: 0,
            });
            self.fields.len() - 1
        });
        let field = &mut self.fields[index];
        self.is_irregular |=
            std::mem::replace(&mut field.last_object, self.object_count) == self.object_count;
        &mut field.values
    }

    fn convert_to_map(&mut self) -> &mut ColumnStatistics {
        self.field_indexes = HashMap::default();
        let values = self.map_values.get_or_insert_default();
        self.fields.drain(..).for_each(|field| values.merge(field.values));
        values
    }

    /// Whether the keys are identifiers or dates, or are many and each is rare.
    fn has_data_keys(&self) -> bool {
        let is_identifier = |name: &str| {
            name.bytes().any(|byte| byte.is_ascii_digit())
                && (name.starts_with(|first: char| first.is_ascii_digit()) || name.len() >= 32)
                && name.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-_:./ TZ".contains(&byte))
        };
        let key_count = self.fields.len() as u64;
        let entry_count: u64 = self.fields.iter().map(|field| field.values.count_values()).sum();
        let is_sparse = key_count >= MIN_SPARSE_KEYS
            && entry_count * 100 <= self.object_count * key_count * MAX_SPARSE_PERCENT;
        let kinds = self.fields.iter().flat_map(|field| &field.values.groups).map(|group| group.kind);
        let mut kinds = kinds.filter(|kind| !kind.is_missing());
        let has_one_kind = kinds.next().is_some_and(|first| kinds.all(|kind| kind == first));
        (is_sparse && has_one_kind)
            || (key_count > 0 && self.fields.iter().all(|field| is_identifier(&field.name)))
    }

    pub(super) fn merge(&mut self, mut other: Self) {
        self.object_count += other.object_count;
        self.array_count += other.array_count;
        self.is_irregular |= other.is_irregular;
        for field in other.fields.drain(..) {
            match self.field_indexes.get(&field.name) {
                Some(&index) => {
                    self.fields[index].order = self.fields[index].order.min(field.order);
                    self.fields[index].values.merge(field.values);
                }
                None => self.fields.push(field),
            }
        }
        self.fields.sort_by_key(|field| field.order);
        self.field_indexes = self.fields.iter().map(|field| field.name.clone()).zip(0..).collect();
        if self.map_values.is_some() || other.map_values.is_some() || self.fields.len() > MAX_FIELDS {
            self.convert_to_map().merge(other.map_values.unwrap_or_default());
        }
        self.items.merge(other.items);
    }
}
