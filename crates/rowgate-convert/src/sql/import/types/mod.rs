//! Maps each SQL type to the column options that accept exactly the values that it stores unchanged.

mod databases;
mod literals;
mod nested;
mod standard;
mod warehouses;

use serde_json::{Map, Value as Json, json};

use crate::column_builder::get_data_type;
use crate::numbers::get_max_integer;
use crate::sql::dialect::Dialect;
use crate::sql::expr::{self, SqlExpr};
use crate::sql::script::{self, Cursor};
pub use literals::ASCII_PATTERN;
pub use nested::map_nested_type;
use rowgate_core::types::{DataType, KeyCollation};

/// The maximum precision of a `decimal`.
const MAX_DIGITS: i64 = rowgate_core::types::MAX_PRECISION as i64;

#[derive(Clone, Default)]
pub struct SqlType<'a> {
    /// The type's keywords in lower case, without arguments or modifiers: `timestamp with time zone`.
    pub name: String,
    pub path: Vec<&'a str>,
    pub arguments: Vec<Cursor<'a>>,
    pub is_array: bool,
    pub is_unsigned: bool,
    /// MySQL's `VARCHAR(10) BINARY`, which compares bytes.
    pub is_binary: bool,
    pub source: Cursor<'a>,
}

impl<'a> SqlType<'a> {
    pub fn parse(source: Cursor<'a>) -> Self {
        let mut rest = source;
        let path = rest.take_path();
        let name = path.last().unwrap_or(&"").to_lowercase();
        let mut sql_type = Self { name, path, source, ..Self::default() };
        while !rest.is_empty() {
            if rest.starts_with_any(&["[", "array"]) {
                sql_type.is_array = true;
                rest.take_item();
            } else if rest.consume_any(&["unsigned", "zerofill"]) {
                sql_type.is_unsigned = true;
            } else if rest.consume("binary") {
                sql_type.is_binary = true;
            } else if rest.starts_with("(") {
                sql_type.arguments.extend(rest.take_group().unwrap_or_default().split_list());
            } else if !rest.consume("signed") {
                sql_type.name = format!("{} {}", sql_type.name, rest.take_item().to_string().to_lowercase());
            }
        }
        sql_type
    }

    /// The integer argument at `index`. `None` for `MAX`, `*` or a missing argument.
    fn get_integer_argument(&self, index: usize) -> Option<i64> {
        let mut argument = *self.arguments.get(index)?;
        let sign = if argument.consume("-") { -1 } else { 1 };
        argument.take_name()?.parse::<u32>().ok().map(|number| sign * i64::from(number))
    }

    fn has_word(&self, word: &str) -> bool {
        self.arguments.iter().any(|argument| argument.find_after(word).is_some())
    }

    pub fn to_mapping(&self, dialect: Dialect) -> Option<TypeMapping> {
        databases::map_type(self, dialect)
    }
}

/// The types whose limits an export cannot express with another type and a CHECK.
pub fn list_dialect_specific_types(dialect: Dialect) -> Vec<(&'static str, TypeMapping)> {
    let names: &[&str] = match dialect {
        Dialect::Postgres => &["jsonb"],
        Dialect::SqlServer => &["datetime", "smalldatetime"],
        Dialect::Oracle => &["number"],
        Dialect::Snowflake => &["object", "array"],
        Dialect::BigQuery => &["bignumeric"],
        Dialect::Redshift => &["super"],
        Dialect::Sqlite => &["numeric"],
        Dialect::Mysql => &[],
    };
    let mapping = |name: &str| SqlType { name: name.to_owned(), ..SqlType::default() }.to_mapping(dialect);
    names.iter().filter_map(|&name| Some((name, mapping(name)?))).collect()
}

/// A limit that no column option expresses. In `check`, `{}` is a placeholder for the column.
pub struct TypeRule {
    pub suffix: &'static str,
    pub check: String,
    pub message: String,
}

impl TypeRule {
    pub fn format_check(&self, column: &SqlExpr) -> String {
        self.check.replace("{}", &expr::format_expr(column, None))
    }
}

#[derive(Default)]
pub struct TypeMapping {
    pub options: Map<String, Json>,
    pub rule: Option<TypeRule>,
    /// The length to which a fixed `CHAR` is padded.
    pub padded_width: Option<usize>,
    /// A note about loading a column of this type.
    pub load_note: Option<&'static str>,
    /// Whether the type compares case-insensitively, regardless of its collation.
    pub ignores_case: bool,
    /// Whether the database parses its text, so that no collation or character set applies.
    pub is_parsed: bool,
    /// The differences that keys ignore in parsed text.
    pub key_collation: KeyCollation,
    /// Why a key on parsed text would miss duplicates that the database detects.
    pub key_limitation: Option<&'static str>,
    /// The `storage` option of a `json` column.
    pub json_storage: Option<&'static str>,
}

impl TypeMapping {
    pub fn new(data_type: DataType) -> Self {
        Self::default().with_option("type", data_type.name())
    }

    pub fn with_option(mut self, key: &str, value: impl Into<Json>) -> Self {
        let value = value.into();
        if !value.is_null() {
            self.options.insert(key.to_owned(), value);
        }
        self
    }

    pub fn get_data_type(&self) -> DataType {
        get_data_type(&self.options)
    }

    /// Text that must be one of `members`.
    pub fn new_enum(members: Vec<&str>) -> Self {
        Self { is_parsed: true, ..Self::new(DataType::String).with_option("enum", members) }
    }

    /// An array of this type, if a pattern can describe its literals.
    pub fn to_array(&self) -> Option<Self> {
        literals::build_array_pattern(&self.options)
            .map(|pattern| Self::from_literal_pattern(&pattern).mark_ambiguous())
    }

    /// Marks a type whose values each have several literals.
    fn mark_ambiguous(self) -> Self {
        Self {
            key_limitation: Some("different literals of one value would not be detected as duplicates"),
            ..self
        }
    }

    fn mark_address(self) -> Self {
        Self { key_collation: KeyCollation::ADDRESS_NOTATION, is_parsed: true, ..self }
    }

    fn from_json_storage(storage: &'static str) -> Self {
        Self { json_storage: Some(storage), ..Self::new(DataType::Json) }
    }

    fn from_literal_pattern(pattern: &str) -> Self {
        Self { is_parsed: true, ..Self::new(DataType::String).with_option("pattern", pattern) }
    }

    fn with_range(self, min: impl Into<Json>, max: impl Into<Json>) -> Self {
        self.with_option("min", min).with_option("max", max)
    }

    fn with_load_note(self, note: &'static str) -> Self {
        Self { load_note: Some(note), ..self }
    }

    fn with_rule(self, suffix: &'static str, check: impl Into<String>, message: impl Into<String>) -> Self {
        Self { rule: Some(TypeRule { suffix, check: check.into(), message: message.into() }), ..self }
    }

    /// The narrowest type that holds every integer from `min` to `max`.
    fn new_integer(min: i128, max: i128) -> Self {
        let find_limit = |data_type| Some((i128::from(get_max_integer(&data_type)?), data_type));
        let fitting_types = DataType::iter_all().filter_map(find_limit).filter(|(limit, _)| max <= *limit);
        match fitting_types.min_by_key(|(limit, _)| *limit) {
            Some((limit, data_type)) if min == -limit - 1 => Self::new(data_type),
            Some((_, data_type)) => Self::new(data_type).with_range(json!(min), json!(max)),
            None => Self::new_decimal(20, 0).with_range(json!(min), json!(max)),
        }
    }

    /// The scale may be negative, or larger than the precision.
    fn new_decimal(precision: i64, scale: i64) -> Self {
        let digits = precision.max(scale).max(precision - scale).min(MAX_DIGITS);
        let mapping = Self::new(DataType::Decimal)
            .with_option("precision", digits)
            .with_option("scale", scale.clamp(0, digits));
        let power = |sign, exponent: i64| parse_json_number(&format!("{sign}1e{exponent}"));
        if scale < 0 {
            mapping.with_option("multiple_of", power("", -scale))
        } else if scale > precision {
            let whole_digits = precision - scale;
            mapping
                .with_option("exclusive_min", power("-", whole_digits))
                .with_option("exclusive_max", power("", whole_digits))
        } else {
            mapping
        }
    }

    fn new_text(max_length: impl Into<Option<i64>>, unit: &str) -> Self {
        let max_length = max_length.into();
        let unit = max_length.map(|_| unit).filter(|&unit| unit != "chars");
        Self::new(DataType::String).with_option("max_length", max_length).with_option("length_unit", unit)
    }

    fn new_fixed_text(length: i64, unit: &str) -> Self {
        Self { padded_width: usize::try_from(length).ok(), ..Self::new_text(length, unit) }
    }

    fn new_binary(max_length: impl Into<Option<i64>>, encoding: &str) -> Self {
        Self::new(DataType::Binary)
            .with_option("encoding", encoding)
            .with_option("max_length", max_length.into())
    }

    /// The database would pad shorter values with zeros.
    fn new_fixed_binary(length: i64, encoding: &str) -> Self {
        Self::new_binary(length, encoding).with_option("min_length", length)
    }

    /// A time or timestamp type that would drop an offset.
    fn new_local(data_type: DataType, precision: i64) -> Self {
        Self::new(data_type).with_option("precision", precision).with_option("offset", "forbidden")
    }

    fn new_zoned(data_type: DataType, precision: i64) -> Self {
        Self::new(data_type).with_option("precision", precision).with_load_note(
            "Rowgate reads a value with no offset as UTC, so load in a UTC session or set `timezone`",
        )
    }
}

/// Parses `text` as a JSON number without rounding. Returns null if it is not a number.
pub fn parse_json_number(text: &str) -> Json {
    text.parse().map_or(Json::Null, Json::Number)
}

/// Maps a type given as text. Returns its options, and the condition on `quoted_column` that they do not express.
pub fn map_type_name(
    text: &str,
    dialect: Dialect,
    quoted_column: &str,
) -> Option<(Map<String, Json>, Option<String>)> {
    let mut tokens = Vec::new();
    script::for_each_statement(text, dialect, &mut |statement| tokens = statement).ok()?;
    let sql_type = SqlType::parse(Cursor::new(&tokens));
    let mapping = sql_type.to_mapping(dialect).filter(|_| !sql_type.is_array)?;
    Some((mapping.options, mapping.rule.map(|rule| rule.check.replace("{}", quoted_column))))
}
