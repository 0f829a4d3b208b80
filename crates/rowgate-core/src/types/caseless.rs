//! The lookup of a declared value under `ignore_case`.

use foldhash::HashMap;

/// A map whose keys match a text in any letter case.
#[derive(Clone, Debug)]
pub struct CaselessMap<T> {
    values: HashMap<String, T>,
    max_key_bytes: usize,
}

impl<T: PartialEq> CaselessMap<T> {
    /// Returns the first key that differs only in case from an earlier one with another value.
    pub fn from_entries<'k>(entries: impl IntoIterator<Item = (&'k str, T)>) -> Result<Self, &'k str> {
        let mut values = HashMap::default();
        for (key, value) in entries {
            let folded = fold_case(key);
            if values.get(&folded).is_some_and(|existing| *existing != value) {
                return Err(key);
            }
            values.insert(folded, value);
        }
        Ok(Self { max_key_bytes: values.keys().map(String::len).max().unwrap_or(0), values })
    }

    pub fn find_value(&self, text: &str) -> Option<&T> {
        // Folding shortens a character from at most four bytes to at least one.
        if text.len() / 4 > self.max_key_bytes { None } else { self.values.get(&fold_case(text)) }
    }
}

/// Both conversions are needed to equate `ẞ`, `ß` and `SS`, and the two lower-case forms of `Σ`.
fn fold_case(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_uppercase() } else { text.to_lowercase().to_uppercase() }
}
