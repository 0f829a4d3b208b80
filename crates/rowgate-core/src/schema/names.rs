//! Matches header cells and JSON keys to schema columns.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::ExtraColumns;

/// Up to this number of names, a linear search is as fast as a hash lookup.
const MAX_LINEAR_SEARCH_NAMES: usize = 32;
const DELETION_KEY_CHARS: usize = 64;
const LINE_BREAKS: [char; 2] = ['\r', '\n'];

/// Maps each key from [`iter_deletion_keys`] to the normalized names that produce it, with their column
/// indices.
type DeletionIndex = HashMap<String, Vec<(Arc<str>, usize)>>;

/// Looks up columns by name or alias. Each hash index is built on first use.
#[derive(Debug)]
pub struct ColumnNameIndex {
    /// Each name with its column index: first the column names in schema order, then the aliases.
    names: Vec<(String, usize)>,
    column_count: usize,
    by_exact_name: OnceLock<HashMap<String, usize>>,
    by_normalized_name: OnceLock<HashMap<String, Option<usize>>>,
    by_deletion_key: OnceLock<DeletionIndex>,
    pub extra_columns: Option<ExtraColumns>,
    /// Whether any column is sensitive. Reports then omit raw rows and unknown names.
    pub has_sensitive_column: bool,
    /// Whether a JSON key must equal a name or an alias (`exact_keys`).
    pub has_exact_keys: bool,
}

impl ColumnNameIndex {
    /// `columns` yields the name and the aliases of each column.
    pub(super) fn from_names<'a>(
        columns: impl Iterator<Item = (&'a str, &'a [String])> + Clone,
        extra_columns: Option<ExtraColumns>,
        has_sensitive_column: bool,
    ) -> Self {
        let columns = || columns.clone().zip(0..);
        let column_names = columns().map(|((name, _), index)| (name.to_owned(), index));
        let aliases = columns()
            .flat_map(|((_, aliases), index)| aliases.iter().map(move |alias| (alias.clone(), index)));
        Self {
            names: column_names.chain(aliases).collect(),
            column_count: columns().count(),
            by_exact_name: OnceLock::new(),
            by_normalized_name: OnceLock::new(),
            by_deletion_key: OnceLock::new(),
            extra_columns,
            has_sensitive_column,
            has_exact_keys: false,
        }
    }

    /// Returns a copy in which a column for each of `added_names` follows the others.
    pub(super) fn with_columns(&self, added_names: &[&str]) -> Self {
        let mut names = self.names.clone();
        let added = added_names.iter().map(|&name| name.to_owned()).zip(self.column_count..);
        names.splice(self.column_count..self.column_count, added);
        Self {
            names,
            column_count: self.column_count + added_names.len(),
            by_exact_name: OnceLock::new(),
            by_normalized_name: OnceLock::new(),
            by_deletion_key: OnceLock::new(),
            ..*self
        }
    }

    /// Returns the number of columns in the schema.
    #[inline]
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// Returns the name of the column at index `column`.
    #[inline]
    pub fn get_name(&self, column: usize) -> &str {
        &self.names[column].0
    }

    /// Returns the index of the column that matches `name` exactly, or else after [`normalize_name`].
    pub fn find_column(&self, name: &str) -> Option<usize> {
        let find_normalized = |name: &str| *self.get_normalized_index().get(&normalize_name(name))?;
        // A line break may also occur inside a word, or in a script that does not use spaces.
        let find_unwrapped =
            || name.contains(LINE_BREAKS).then(|| find_normalized(&name.replace(LINE_BREAKS, "")))?;
        self.find_exact_match(name).or_else(|| find_normalized(name)).or_else(find_unwrapped)
    }

    /// Like [`Self::find_column`], for the JSON key `key`.
    pub fn find_key(&self, key: &str) -> Option<usize> {
        if self.has_exact_keys { self.find_exact_match(key) } else { self.find_column(key) }
    }

    pub(super) fn with_exact_keys(mut self, has_exact_keys: bool) -> Self {
        self.has_exact_keys = has_exact_keys;
        self
    }

    /// Returns the index of the column whose name or alias equals `name`.
    pub fn find_exact_match(&self, name: &str) -> Option<usize> {
        let exact = if self.names.len() <= MAX_LINEAR_SEARCH_NAMES {
            self.names.iter().find(|(known, _)| known == name).map(|(_, column)| column)
        } else {
            self.by_exact_name.get_or_init(|| self.names.iter().cloned().collect()).get(name)
        };
        exact.copied()
    }

    /// Returns the column index for each normalized name, or `None` for a name that several columns share.
    fn get_normalized_index(&self) -> &HashMap<String, Option<usize>> {
        self.by_normalized_name.get_or_init(|| {
            let mut index = HashMap::default();
            for (name, column) in &self.names {
                let entry = index.entry(normalize_name(name)).or_insert(Some(*column));
                *entry = entry.filter(|entry| entry == column);
            }
            index
        })
    }

    /// Returns the indices of the columns whose normalized name is one edit from that of `name`, in schema
    /// order.
    pub fn find_similar_names(&self, name: &str) -> Vec<usize> {
        let name = normalize_name(name);
        let iter_unambiguous_names = || {
            self.get_normalized_index()
                .iter()
                .filter_map(|(known, column)| Some((known.as_str(), (*column)?)))
        };
        let select_if_similar =
            |(known, column): (&str, usize)| is_one_edit_apart(known, &name).then_some(column);
        let mut columns: Vec<usize> = if self.names.len() <= MAX_LINEAR_SEARCH_NAMES {
            iter_unambiguous_names().filter_map(select_if_similar).collect()
        } else {
            let deletion_index = self.by_deletion_key.get_or_init(|| {
                let mut deletion_index = DeletionIndex::default();
                for (known, column) in iter_unambiguous_names() {
                    let shared: Arc<str> = known.into();
                    iter_deletion_keys(known).for_each(|key| {
                        deletion_index.entry(key).or_default().push((Arc::clone(&shared), column))
                    });
                }
                deletion_index
            });
            let candidates = iter_deletion_keys(&name).filter_map(|key| deletion_index.get(&key)).flatten();
            candidates.filter_map(|(known, column)| select_if_similar((known, *column))).collect()
        };
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}

/// Normalizes `name` for header matching: applies NFKC, lowercases, trims, and replaces spaces, line breaks
/// and `-` with `_`.
pub fn normalize_name(name: &str) -> String {
    let name = if name.is_ascii() { Cow::Borrowed(name) } else { Cow::Owned(name.nfkc().collect()) };
    let mut normalized = String::with_capacity(name.len());
    for line in name.split(LINE_BREAKS).map(str::trim).filter(|line| !line.is_empty()) {
        if !normalized.is_empty() && !normalized.ends_with('_') {
            normalized.push('_');
        }
        normalized.extend(
            line.chars().flat_map(char::to_lowercase).map(|c| if c == ' ' || c == '-' { '_' } else { c }),
        );
    }
    normalized
}

/// Yields the prefix of `name`, both unchanged and with each character deleted. Names that are one edit apart
/// share at least one of these keys.
fn iter_deletion_keys(name: &str) -> impl Iterator<Item = String> {
    (0..=name.chars().take(DELETION_KEY_CHARS).count()).map(|deleted_index| {
        name.chars()
            .enumerate()
            .filter(|&(index, _)| index != deleted_index)
            .map(|(_, c)| c)
            .take(DELETION_KEY_CHARS)
            .collect()
    })
}

/// Returns whether the names differ by one insertion, deletion, substitution or adjacent transposition. Names
/// shorter than 3 bytes never match each other.
fn is_one_edit_apart(known: &str, name: &str) -> bool {
    let common_prefix_bytes: usize =
        known.chars().zip(name.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let (mut a, mut b) = (known[common_prefix_bytes..].chars(), name[common_prefix_bytes..].chars());
    let (first_a, first_b) = (a.next(), b.next());
    let is_edited = a.as_str() == b.as_str()
        || a.as_str() == &name[common_prefix_bytes..]
        || b.as_str() == &known[common_prefix_bytes..];
    let is_transposed = a.next() == first_b && b.next() == first_a && a.as_str() == b.as_str();
    known.len().max(name.len()) >= 3 && known != name && (is_edited || is_transposed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::DELETION_KEY_CHARS;
    use crate::error::Error;
    use crate::schema::Schema;

    fn build_schema<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Schema, Error> {
        let columns: Vec<_> = names.into_iter().map(|name| json!({"name": name, "type": "any"})).collect();
        Schema::compile(&json!({"columns": columns, "extra_columns": "keep"}))
    }

    #[test]
    fn the_index_finds_exactly_the_names_one_edit_away() {
        let word =
            |bits: usize| (0..bits.ilog2()).map(|index| ['a', 'é'][bits >> index & 1]).collect::<String>();
        for start in ["xy".to_owned(), "x".repeat(DELETION_KEY_CHARS - 2)] {
            let words: Vec<String> = (2..64).map(|bits| start.clone() + &word(bits)).collect();
            let names = build_schema(words.iter().map(String::as_str)).unwrap().names;
            for name in &words {
                let is_similar = |&column: &usize| strsim::osa_distance(&words[column], name) == 1;
                assert_eq!(
                    names.find_similar_names(name),
                    (0..words.len()).filter(is_similar).collect::<Vec<_>>()
                );
            }
        }
    }
}
