//! Reads the keys of one mapping in a schema document, and collects every error with its path.

use foldhash::HashMap;
use serde_json::{Map, Value as Json};

use crate::error::SchemaError;
use crate::finding::{quote_value, truncate_value};
use crate::suggestion::format_suggestion;
pub(super) use crate::types::scalar_to_text;

/// Later errors omit the suggestion, which bounds the time and memory for a document with many unknown names.
const MAX_ERRORS_WITH_SUGGESTION: usize = 100;

pub(super) struct MappingReader<'a> {
    pub map: &'a Map<String, Json>,
    path: String,
    errors: &'a mut Vec<SchemaError>,
}

impl<'a> MappingReader<'a> {
    pub fn from_value(value: &'a Json, path: String, errors: &'a mut Vec<SchemaError>) -> Option<Self> {
        let Json::Object(map) = value else {
            let message = format!("expected a mapping of keys to values, got {}", describe_value(value));
            errors.push(SchemaError { path, message });
            return None;
        };
        Some(Self { map, path, errors })
    }

    pub fn open_child<'b>(&'b mut self, key: &str, value: &'b Json) -> Option<MappingReader<'b>> {
        MappingReader::from_value(value, self.build_path(key), self.errors)
    }

    /// Returns a second reader of this mapping, for a function that consumes one.
    pub fn reborrow(&mut self) -> MappingReader<'_> {
        MappingReader { map: self.map, path: self.path.clone(), errors: self.errors }
    }

    pub fn open_section(&mut self, key: &str) -> Option<MappingReader<'_>> {
        self.open_child(key, self.get(key)?)
    }

    pub fn get(&self, key: &str) -> Option<&'a Json> {
        self.map.get(key)
    }

    fn build_path(&self, key: &str) -> String {
        if self.path.is_empty() {
            truncate_value(key)
        } else {
            format!("{}.{}", self.path, truncate_value(key))
        }
    }

    pub fn add_error(&mut self, key: &str, message: impl Into<String>) {
        self.errors.push(SchemaError { path: self.build_path(key), message: message.into() });
    }

    /// Returns the number of errors in the whole document so far.
    pub fn count_errors(&self) -> usize {
        self.errors.len()
    }

    /// Formats the error for an unknown `name`. `noun` is its kind, such as "key" or "column".
    pub fn format_unknown_name(&self, noun: &str, name: &str, known_names: &[&str]) -> String {
        let message = format!("unknown {noun} {}", quote_value(name));
        if self.errors.len() >= MAX_ERRORS_WITH_SUGGESTION {
            return message;
        }
        format!("{message}; {}", format_suggestion(name, known_names.iter().copied()))
    }

    pub fn reject_unknown_keys(&mut self, known_keys: &[&str]) {
        for key in self.map.keys().filter(|key| !known_keys.contains(&key.as_str())) {
            self.add_error(key, self.format_unknown_name("key", key, known_keys));
        }
    }

    /// Returns the value of `key` converted by `convert`. Records an error if the key is present and the
    /// conversion fails.
    pub fn read_with<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&Json) -> Option<T>,
    ) -> Option<T> {
        let value = self.get(key)?;
        let converted = convert(value);
        if converted.is_none() {
            self.add_error(key, format!("expected {expected}, got {}", describe_value(value)));
        }
        converted
    }

    pub fn read_bool(&mut self, key: &str) -> Option<bool> {
        self.read_with(key, "true or false", Json::as_bool)
    }

    pub fn read_count(&mut self, key: &str) -> Option<u64> {
        self.read_with(key, "a non-negative integer", Json::as_u64)
    }

    pub fn read_string(&mut self, key: &str) -> Option<String> {
        self.read_with(key, "a string", scalar_to_text)
    }

    pub fn read_required_string(&mut self, key: &str) -> Option<String> {
        if self.get(key).is_none() {
            self.add_error(key, format!("missing required key `{key}`"));
        }
        self.read_string(key)
    }

    pub fn read_string_list(&mut self, key: &str) -> Option<Vec<String>> {
        let value = self.get(key)?;
        let Json::Array(items) = value else {
            self.add_error(key, format!("expected a list, got {}", describe_value(value)));
            return None;
        };
        let strings = items.iter().enumerate().filter_map(|(index, item)| {
            let text = scalar_to_text(item);
            if text.is_none() {
                let message = format!("expected a string, got {}; put it in quotes", describe_value(item));
                self.add_error(&format!("{key}[{index}]"), message);
            }
            text
        });
        Some(strings.collect())
    }

    pub fn read_choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let names: Vec<String> = choices.iter().map(|(name, _)| format!("`{name}`")).collect();
        self.read_with(key, &names.join(" or "), |value| {
            choices.iter().find(|(name, _)| value.as_str() == Some(name)).map(|&(_, choice)| choice)
        })
    }
}

/// Checks that the items of one list in a document have distinct names.
pub(super) struct UniqueNames {
    list_key: &'static str,
    index_by_name: HashMap<String, usize>,
}

impl UniqueNames {
    pub fn new(list_key: &'static str) -> Self {
        Self { list_key, index_by_name: HashMap::default() }
    }

    /// Registers `name` for the item at `index`. Fails if it is blank, contains NUL or belongs to another
    /// item.
    pub fn insert_name(&mut self, name: &str, index: usize) -> Result<(), String> {
        let existing_index = *self.index_by_name.entry(name.to_owned()).or_insert(index);
        if name.trim().is_empty() || name.contains('\0') {
            Err(format!("expected a non-blank name without NUL characters, got {}", quote_value(name)))
        } else if existing_index != index {
            Err(format!(
                "the name {} is already used by {}[{existing_index}]",
                quote_value(name),
                self.list_key
            ))
        } else {
            Ok(())
        }
    }
}

pub(super) fn describe_value(value: &Json) -> String {
    match value {
        Json::String(text) => quote_value(text),
        Json::Array(_) => "a list".to_owned(),
        Json::Object(_) => "a mapping".to_owned(),
        scalar => truncate_value(&scalar.to_string()),
    }
}
