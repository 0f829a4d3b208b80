//! Builds the options of a column during an import.

use bigdecimal::BigDecimal;
use serde_json::{Map, Value as Json, json};

use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;
use crate::numbers::{get_max_integer, parse_decimal};
use crate::text::quote_standard;
use rowgate_core::error::Error;
use rowgate_core::schema::MAX_COLUMNS;
use rowgate_core::types::{ColumnType, DataType};

pub const UUID_PATTERN: &str = "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}";

pub struct ColumnBuilder {
    pub options: Map<String, Json>,
    /// Conditions that no column option expresses. Each becomes a rule.
    pub conditions: Vec<String>,
}

impl ColumnBuilder {
    pub fn new(name: &str, data_type: &DataType) -> Self {
        let mut builder = Self { options: Map::new(), conditions: Vec::new() };
        builder.set_option("name", name);
        builder.set_data_type(data_type);
        builder
    }

    pub fn set_option(&mut self, key: &str, value: impl Into<Json>) {
        self.options.insert(key.to_owned(), value.into());
    }

    pub fn get_name(&self) -> &str {
        self.options["name"].as_str().unwrap_or_default()
    }

    pub fn get_data_type(&self) -> DataType {
        get_data_type(&self.options)
    }

    /// Sets `type`. The item type of a list is set separately, as `items`.
    pub fn set_data_type(&mut self, data_type: &DataType) {
        self.set_option("type", data_type.name());
    }

    /// The column's name as a quoted identifier in a rule.
    pub fn quote_name(&self) -> String {
        quote_identifier(self.get_name())
    }

    /// Sets the constraint `key`, or keeps the existing value if that is tighter.
    pub fn add_constraint(&mut self, key: &str, value: &Json, path: &str, diagnostics: &mut Diagnostics) {
        let data_type = self.get_data_type();
        if !data_type.get_option_names().contains(&key) {
            return diagnostics.add_loss(path, describe_unsupported_option(&data_type, key));
        }
        let is_looser = self
            .options
            .get(key)
            .and_then(parse_decimal)
            .zip(parse_decimal(value))
            .is_some_and(|(old, new)| if key.contains("min") { new < old } else { new > old });
        if !is_looser {
            self.set_option(key, value.clone());
        }
    }

    /// Adds a pattern for the whole value. An `Err` holds the reason why it could not be translated, and is
    /// reported as a loss.
    pub fn add_pattern(
        &mut self,
        pattern: Result<String, String>,
        path: &str,
        diagnostics: &mut Diagnostics,
    ) {
        let checked = pattern.and_then(|pattern| {
            let options = Map::from_iter([("pattern".to_owned(), pattern.clone().into())]);
            ColumnType::from_options(&DataType::String, &options)
                .map(|_| pattern)
                .map_err(|mut errors| errors.remove(0).1)
        });
        match checked {
            Err(reason) => diagnostics.add_loss(path, reason),
            Ok(pattern)
                if self.get_data_type() == DataType::String && !self.options.contains_key("pattern") =>
            {
                self.set_option("pattern", pattern);
            }
            Ok(pattern) if self.get_data_type() == DataType::String => {
                let pattern = quote_standard(&pattern, '\'');
                self.conditions.push(format!("REGEXP_FULL_MATCH({}, {pattern})", self.quote_name()));
            }
            Ok(_) => {
                diagnostics.add_loss(path, describe_unsupported_option(&self.get_data_type(), "pattern"))
            }
        }
    }

    /// Narrows an `int64` whose bounds are the range of a smaller type, or widens it to `decimal` if they
    /// exceed 64 bits.
    pub fn select_integer_type(&mut self) {
        if self.get_data_type() != DataType::Int64 {
            return;
        }
        let bound = |key| self.options.get(key).and_then(Json::as_i64);
        let range = (bound("min"), bound("max"));
        let members = self.options.get("enum").and_then(Json::as_array).into_iter().flatten();
        let bounds = ["min", "max", "exclusive_min", "exclusive_max"]
            .into_iter()
            .filter_map(|key| self.options.get(key));
        let int64_range = BigDecimal::from(i64::MIN)..=BigDecimal::from(i64::MAX);
        let is_wide =
            members.chain(bounds).filter_map(parse_decimal).any(|number| !int64_range.contains(&number));
        let is_full_range = |data_type: &DataType| {
            get_max_integer(data_type).is_some_and(|max| range == (Some(-max - 1), Some(max)))
        };
        if is_wide {
            self.set_data_type(&DataType::Decimal);
            self.set_option("scale", 0);
        } else if let Some(data_type) = DataType::iter_all().find(is_full_range) {
            self.set_data_type(&data_type);
            self.options.retain(|key, _| key != "min" && key != "max");
        }
    }
}

/// The type in the `options` of a column. It is `any` if they have no valid `type`.
pub fn get_data_type(options: &Map<String, Json>) -> DataType {
    DataType::from_options(options).unwrap_or(DataType::Any)
}

fn describe_unsupported_option(data_type: &DataType, key: &str) -> String {
    format!("a column of type `{data_type}` does not support `{key}`")
}

/// Quotes a column name for a rule.
pub fn quote_identifier(name: &str) -> String {
    quote_standard(name, '"')
}

/// Rejects a source with too many columns before they are processed.
pub fn check_column_count(column_count: usize) -> Result<(), Error> {
    if column_count > MAX_COLUMNS {
        return Err(build_source_error(
            "",
            format!("expected at most {MAX_COLUMNS} columns, got {column_count}"),
        ));
    }
    Ok(())
}

/// Adds the columns to `document`, with a rule for each of their conditions.
pub fn add_columns(document: &mut Json, builders: Vec<ColumnBuilder>) {
    let rules = builders.iter().flat_map(|builder| {
        let rule =
            |(check, number)| json!({"name": format!("{} ({number})", builder.get_name()), "check": check});
        builder.conditions.iter().zip(1..).map(rule)
    });
    let rules: Vec<Json> = rules.collect();
    document["columns"] = builders.into_iter().map(|builder| Json::Object(builder.options)).collect();
    if !rules.is_empty() {
        document["rules"] = rules.into();
    }
}
