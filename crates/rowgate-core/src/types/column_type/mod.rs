//! [`ColumnType`], which dispatches each operation to the validator of its type.
//!
//! For a `struct`, `list` or `map` it checks only the outer shape. The members are columns of the schema.

mod compile;
mod parse;
mod typed;
mod validate;

pub use self::typed::TypedValidator;
use super::binary::BinaryValidator;
use super::boolean::BooleanValidator;
use super::collation::KeyCollation;
use super::container::ContainerValidator;
use super::data_type::{DataType, TypeCategory};
use super::geography::GeographyValidator;
use super::geopoint::GeopointValidator;
use super::json::JsonValidator;
use super::number::NumberValidator;
use super::period::PeriodValidator;
use super::string::StringValidator;
use super::temporal::TemporalValidator;
use super::uuid::UuidValidator;
use crate::cell::CellKind;

/// A [`DataType`] compiled with the options and constraints of a column.
///
/// ```
/// use rowgate_core::cell::Cell;
/// use rowgate_core::types::{ColumnType, DataType, Value};
///
/// let options = serde_json::json!({"min": 1});
/// let quantity = ColumnType::from_options(&DataType::Int32, options.as_object().unwrap()).unwrap();
/// assert_eq!(quantity.parse_value(Cell::text("007")), Value::Int(7));
///
/// let mut violations = Vec::new();
/// quantity.validate_cell(Cell::text("0"), &mut violations);
/// assert_eq!(violations[0].1.message, "expected at least 1, got 0");
/// ```
#[derive(Clone, Debug)]
pub struct ColumnType {
    data_type: DataType,
    validator: TypeValidator,
    /// The JSON kinds that `strict_json` allows.
    json_kinds: &'static [CellKind],
}

#[derive(Clone, Debug)]
enum TypeValidator {
    String(Box<StringValidator>),
    Number(Box<NumberValidator>),
    Boolean(Box<BooleanValidator>),
    Temporal(Box<TemporalValidator>),
    Uuid(Box<UuidValidator>),
    Binary(Box<BinaryValidator>),
    Json(Box<JsonValidator>),
    Geography(Box<GeographyValidator>),
    Period(Box<PeriodValidator>),
    Geopoint(Box<GeopointValidator>),
    Container(Box<ContainerValidator>),
}

impl ColumnType {
    /// The type without its options.
    #[inline]
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Returns [`DataType::get_category`] of the type.
    #[inline]
    pub fn get_category(&self) -> TypeCategory {
        self.data_type.get_category()
    }

    /// Returns [`DataType::preserves_whitespace`] of the type.
    #[inline]
    pub fn preserves_whitespace(&self) -> bool {
        self.data_type.preserves_whitespace()
    }

    /// Returns the worst-case steps of the type's `pattern` for each byte of text, or 1 without a pattern.
    pub fn get_cost_per_byte(&self) -> usize {
        match &self.validator {
            TypeValidator::String(validator) => validator.get_cost_per_byte(),
            TypeValidator::Container(_)
            | TypeValidator::Number(_)
            | TypeValidator::Boolean(_)
            | TypeValidator::Temporal(_)
            | TypeValidator::Uuid(_)
            | TypeValidator::Binary(_)
            | TypeValidator::Json(_)
            | TypeValidator::Geography(_)
            | TypeValidator::Period(_)
            | TypeValidator::Geopoint(_) => 1,
        }
    }

    /// Whether `strict_json` allows a cell of `kind`. It does not restrict CSV text or nulls.
    #[inline]
    pub fn accepts_json_kind(&self, kind: CellKind) -> bool {
        matches!(
            kind,
            CellKind::Text | CellKind::Missing | CellKind::Absent | CellKind::InvalidText | CellKind::Skipped
        ) || self.json_kinds.contains(&kind)
    }

    /// Names the JSON types that `strict_json` allows, such as "a JSON string or number".
    pub fn describe_json_types(&self) -> String {
        let container = match self.data_type {
            DataType::List(_) => "array",
            DataType::Struct(_) | DataType::Map(_) => "object",
            _ => "array or object",
        };
        let names = [
            (CellKind::JsonString, "string"),
            (CellKind::Number, "number"),
            (CellKind::Bool, "boolean"),
            (CellKind::JsonContainer, container),
        ];
        let allowed = names.into_iter().filter(|(kind, _)| self.json_kinds.contains(kind));
        format!("a JSON {}", allowed.map(|(_, name)| name).collect::<Vec<_>>().join(" or "))
    }

    /// Returns the validator of the outer shape, if the type is `struct`, `list` or `map`.
    #[inline]
    pub fn as_container(&self) -> Option<&ContainerValidator> {
        if let TypeValidator::Container(validator) = &self.validator { Some(validator) } else { None }
    }

    /// Returns the collation in `key_ignores`, which only `string` has.
    #[inline]
    pub fn get_key_collation(&self) -> KeyCollation {
        if let TypeValidator::String(validator) = &self.validator {
            validator.collation
        } else {
            KeyCollation::NONE
        }
    }

    /// Returns the decimal separator of text cells, if the type is numeric.
    pub fn get_decimal_separator(&self) -> Option<char> {
        let TypeValidator::Number(validator) = &self.validator else { return None };
        Some(validator.get_decimal_separator())
    }

    /// Returns the text that a column with `implied_scale` or `sign` reads as the typed number `text`.
    pub fn encode_number(&self, text: &str) -> Option<String> {
        let TypeValidator::Number(validator) = &self.validator else { return None };
        validator.encode_number(text)
    }

    /// Returns this type with the separators of a request. Only a numeric type that sets neither
    /// `decimal_mark` nor `group_mark` changes.
    pub fn with_separators(&self, decimal: Option<char>, group: Option<char>) -> Self {
        let mut column_type = self.clone();
        if let TypeValidator::Number(validator) = &mut column_type.validator {
            validator.inherit_separators(decimal, group);
        }
        column_type
    }
}
