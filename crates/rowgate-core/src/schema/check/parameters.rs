//! The parameters of checks: their text from a request or a file, and its conversion to a typed value.

use std::collections::BTreeMap;

use crate::cell::Cell;
use crate::expr::{self, ParameterUse};
use crate::finding::{quote_value, truncate_value};
use crate::schema::{Column, ReadOptions};
use crate::types::{ColumnType, DataType, TypeCategory, Value};

/// The column options that determine how a number is written, but not which numbers are valid.
const NUMBER_NOTATION_KEYS: &[&str] =
    &["decimal_mark", "group_mark", "percent", "affixes", "implied_scale", "sign"];
/// The maximum number of parameters in a request.
const MAX_REQUEST_PARAMETERS: usize = 1000;

/// Where the text of a parameter comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterSource {
    Request,
    /// A named group of `preamble_pattern`.
    Preamble,
    /// A named group of `footer_pattern`.
    Footer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct ParameterText {
    text: String,
    source: ParameterSource,
    /// The `decimal_mark` and `group_mark` of the file.
    separators: (Option<char>, Option<char>),
    /// Another value that the input gives for the same name.
    conflicting_text: Option<String>,
}

/// The text of each parameter, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters(BTreeMap<String, ParameterText>);

impl Parameters {
    /// Adds a parameter of the request.
    ///
    /// # Errors
    ///
    /// Returns a message if `name` is invalid or repeated, or if there are too many parameters.
    pub fn insert_argument(&mut self, name: &str, text: &str) -> Result<(), String> {
        if name.is_empty() || !name.chars().all(|character| character.is_alphanumeric() || character == '_') {
            return Err(format!("expected a name of letters, digits and `_`, got {}", quote_value(name)));
        }
        if self.0.contains_key(name) {
            return Err(format!("the parameter {} is given more than once", quote_value(name)));
        }
        if self.0.len() == MAX_REQUEST_PARAMETERS {
            return Err(format!("expected at most {MAX_REQUEST_PARAMETERS} parameters"));
        }
        let (text, source) = (text.to_owned(), ParameterSource::Request);
        self.insert_text(
            name,
            ParameterText { text, source, separators: (None, None), conflicting_text: None },
        );
        Ok(())
    }

    /// Adds the text of a named group, without its padding, from a file that is read with `options`.
    pub fn insert_group(&mut self, name: &str, text: &str, source: ParameterSource, options: &ReadOptions) {
        let (text, separators) = (text.trim().to_owned(), (options.decimal_mark, options.group_mark));
        self.insert_text(name, ParameterText { text, source, separators, conflicting_text: None });
    }

    fn insert_text(&mut self, name: &str, parameter: ParameterText) {
        match self.0.get_mut(name) {
            None => _ = self.0.insert(name.to_owned(), parameter),
            Some(first) if first.text == parameter.text => {}

            Some(first) => _ = first.conflicting_text.get_or_insert(parameter.text),
        }
    }

    /// Returns a copy in which each missing parameter is taken from `fallback`.
    pub fn with_fallback(&self, fallback: &Self) -> Self {
        let mut parameters = fallback.clone();
        parameters.0.extend(self.0.clone());
        parameters
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn get_source(&self, name: &str) -> Option<ParameterSource> {
        self.0.get(name).map(|parameter| parameter.source)
    }
}

/// The reason that a parameter has no value.
pub(super) enum ParameterError<'a> {
    Missing,
    Ambiguous(&'a str, &'a str),
    InvalidText(&'a str),
}

/// One occurrence of a parameter in a check, with its type.
#[derive(Clone, Debug)]
pub(super) struct ParameterSlot {
    pub name: String,
    category: TypeCategory,
    /// Parses text from a file, which writes a control total as it writes the values of the related column.
    notation: Option<ColumnType>,
    /// Whether the related column is `sensitive`.
    pub is_sensitive: bool,
}

impl ParameterSlot {
    pub fn new(parameter: &ParameterUse, related_column: Option<&Column>) -> Self {
        let category = parameter.category.get().copied().unwrap_or(TypeCategory::Text);
        let column = related_column.filter(|column| column.value_type.get_category() == category);
        let notation = match category {
            TypeCategory::Text => None,
            // A total may exceed the range and the precision of its column.
            TypeCategory::Number => {
                let options = column.into_iter().flat_map(|column| column.options.iter());
                let options = options.filter(|(key, _)| NUMBER_NOTATION_KEYS.contains(&key.as_str()));
                let options = options.map(|(key, value)| (key.clone(), value.clone())).collect();
                ColumnType::from_options(&DataType::Decimal, &options).ok()
            }
            _ => column.map(|column| column.value_type.clone()),
        };
        let is_sensitive = related_column.is_some_and(|column| column.sensitive);
        Self { name: parameter.name.clone(), category, notation, is_sensitive }
    }

    pub fn parse_value<'a>(&self, parameters: &'a Parameters) -> Result<Value<'static>, ParameterError<'a>> {
        let ParameterText { text, source, separators, conflicting_text } =
            parameters.0.get(&self.name).ok_or(ParameterError::Missing)?;
        if let Some(conflicting_text) = conflicting_text {
            return Err(ParameterError::Ambiguous(text, conflicting_text));
        }
        if let Some(notation) = &self.notation
            && *source != ParameterSource::Request
            && !text.is_empty()
            && !text.contains('\0')
        {
            let mut value =
                notation.with_separators(separators.0, separators.1).parse_value(Cell::text(text));
            if value != Value::Invalid {
                expr::localize_value(&mut value, |utc| notation.get_zone_offset(utc));
                return Ok(expr::to_owned_value(&value));
            }
        }
        expr::parse_text_as(text, self.category).ok_or(ParameterError::InvalidText(text))
    }

    /// Formats `error`, without the parameter's text if `is_redacted` is set.
    pub fn format_error(&self, error: &ParameterError<'_>, is_redacted: bool) -> String {
        let format_text = |text| if is_redacted { "(hidden)".to_owned() } else { quote_value(text) };
        let cause = match *error {
            ParameterError::Missing => {
                "is missing: neither the caller, the preamble nor the footer gives it".to_owned()
            }
            ParameterError::Ambiguous(first, second) => {
                format!("has two values in the input, {} and {}", format_text(first), format_text(second))
            }
            ParameterError::InvalidText(text) => {
                format!("must be {}, got {}", expr::describe_type(self.category), format_text(text))
            }
        };
        format!("the parameter `{}` {cause}", truncate_value(&self.name))
    }
}
