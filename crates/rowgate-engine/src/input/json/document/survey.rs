//! Measures how well the keys of an object, and of the objects in each of its arrays, match a schema's columns.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rowgate_core::cell::CellKind;
use rowgate_core::finding::truncate_value;
use rowgate_core::schema::{ColumnNameIndex, RecordsPath, Schema};

/// Looks up the columns that read a key of a row.
#[derive(Debug)]
pub struct KeyMatcher {
    names: Arc<ColumnNameIndex>,
    /// By column, whether its value may be an object or an array.
    accepts_containers: Vec<bool>,
    /// The columns that read a nested value, by the key that contains the value.
    nested_columns: HashMap<String, Vec<usize>>,
}

impl KeyMatcher {
    pub fn new(schema: &Schema) -> Self {
        let mut nested_columns = HashMap::<_, Vec<_>>::default();
        for (index, column) in schema.columns.iter().enumerate() {
            if let Some(path) = &column.path {
                nested_columns.entry(path.keys[0].clone()).or_default().push(index);
            }
        }
        let columns = schema.columns.iter();
        let accepts_containers =
            columns.map(|column| column.value_type.accepts_json_kind(CellKind::JsonContainer)).collect();
        Self { names: Arc::clone(&schema.names), accepts_containers, nested_columns }
    }

    pub fn column_count(&self) -> usize {
        self.accepts_containers.len()
    }

    pub fn iter_columns(&self, key: &str) -> impl Iterator<Item = usize> {
        let named_column = self.names.find_key(key).filter(|&column| column < self.column_count());
        self.nested_columns.get(key).into_iter().flatten().copied().chain(named_column)
    }

    /// Whether a column reads an object or an array under `key`.
    pub fn reads_container(&self, key: &str) -> bool {
        self.nested_columns.contains_key(key)
            || self.iter_columns(key).any(|column| self.accepts_containers[column])
    }
}

/// The keys of one or more objects, compared with the columns.
#[derive(Clone, Debug, Default)]
pub struct KeyStatistics {
    matched_columns: HashSet<usize>,
    pub key_count: usize,
    pub matched_key_count: usize,
}

impl KeyStatistics {
    pub fn add_key(&mut self, key: &str, matcher: &KeyMatcher) {
        let mut columns = matcher.iter_columns(key).peekable();
        self.key_count += 1;
        self.matched_key_count += usize::from(columns.peek().is_some());
        self.matched_columns.extend(columns);
    }

    /// The number of distinct columns that the keys match.
    pub fn score(&self) -> usize {
        self.matched_columns.len()
    }
}

/// An array whose ancestors are all objects.
#[derive(Clone, Debug, Default)]
pub struct ArraySurvey {
    pub item_count: usize,
    pub object_count: usize,
    /// The keys of the items.
    pub keys: KeyStatistics,
}

/// Follows the tokens of a document.
#[derive(Debug)]
pub struct Surveyor {
    pub matcher: KeyMatcher,
    /// The keys of the top-level object.
    pub document_keys: KeyStatistics,
    /// The keys from the document to the current value, or to `array`.
    path: Vec<String>,
    /// The outermost open array.
    pub array: Option<ArraySurvey>,
}

impl Surveyor {
    pub fn new(matcher: KeyMatcher) -> Self {
        Self { matcher, document_keys: KeyStatistics::default(), path: Vec::new(), array: None }
    }

    /// Returns the path of the outermost open array, or of the array that was just closed.
    pub fn get_array_path(&self) -> RecordsPath {
        RecordsPath { segments: self.path.clone() }
    }

    /// Records a key inside `depth` containers.
    pub fn record_key(&mut self, depth: usize, name: &str) {
        match &mut self.array {
            Some(array) if depth == self.path.len() + 2 => array.keys.add_key(name, &self.matcher),
            Some(_) => {}
            None => {
                self.path.truncate(depth - 1);
                self.path.push(truncate_value(name));
                if depth == 1 {
                    self.document_keys.add_key(name, &self.matcher);
                }
            }
        }
    }

    /// Records the start of a value inside `depth` containers.
    pub fn record_value(&mut self, depth: usize, first_byte: u8) {
        if depth == 0 {
            self.path.clear();
            self.document_keys = KeyStatistics::default();
        }
        match &mut self.array {
            Some(array) if depth == self.path.len() + 1 => {
                array.item_count += 1;
                array.object_count += usize::from(first_byte == b'{');
            }
            None if first_byte == b'[' => self.array = Some(ArraySurvey::default()),
            _ => {}
        }
    }

    /// Records the end of a container inside `depth` containers. Returns its survey if it has one.
    pub fn record_close(&mut self, depth: usize) -> Option<ArraySurvey> {
        self.array.take_if(|_| depth == self.path.len())
    }
}
