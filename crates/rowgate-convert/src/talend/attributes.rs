//! Derives the attributes of a Talend column from the options of a Rowgate column.

use serde_json::{Map, Value as Json};

use super::date_pattern::{has_misread_fraction, replace_unsupported_letters};
use super::{Attributes, java};
use crate::column_builder::get_data_type;
use crate::dates::{get_first_format, is_numeric_format, to_java};
use crate::text::to_unquoted_string;
use rowgate_core::types::DataType;

pub fn derive_attributes(options: &Map<String, Json>, is_key: bool) -> Attributes {
    let get = |key: &str| options.get(key).map(to_unquoted_string);
    let (name, data_type) = (get("name").unwrap_or_default(), get_data_type(options));
    let (format, _) = get_first_format(options.get("format"));
    let is_misread = is_fraction_misread(options);
    let pattern = derive_date_pattern(&data_type, format, options).filter(|_| !is_misread);
    let talend_type = match data_type {
        _ if is_misread => "id_String",
        _ if format == "excel_serial" => "id_Double",
        _ if is_numeric_format(format) => "id_Long",
        DataType::Int8 => "id_Byte",
        DataType::Int16 => "id_Short",
        DataType::Int32 => "id_Integer",
        DataType::Int64 => "id_Long",
        DataType::Decimal => "id_BigDecimal",
        DataType::Float32 => "id_Float",
        DataType::Float64 => "id_Double",
        DataType::Boolean => "id_Boolean",
        DataType::Date | DataType::Time | DataType::Timestamp | DataType::Year | DataType::YearMonth => {
            "id_Date"
        }
        DataType::Binary => "id_byte[]",
        DataType::Any => "id_Object",
        // Talend's Geometry type needs an extension of Studio.
        DataType::String
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json => "id_String",
    };
    let (length, scale) = if data_type == DataType::Uuid {
        (Some("36".to_owned()), None)
    } else if data_type == DataType::Decimal {
        (get("precision"), get("scale").or(get("precision").map(|_| "0".to_owned())))
    } else {
        (get("max_length").filter(|_| talend_type == "id_String"), None)
    };
    let default = get("default").map(|value| match talend_type {
        "id_Long" => format!("{value}L"),
        "id_Float" => format!("{value}f"),
        "id_Integer" | "id_Short" | "id_Byte" | "id_Double" | "id_BigDecimal" | "id_Boolean" => value,
        _ => java::format_literal(&value),
    });
    let label = java::to_identifier(&name);
    let alias = options.get("aliases").and_then(|aliases| aliases.get(0)).filter(|_| label == name);

    let mut attributes = Attributes::default();
    attributes.set("originalDbColumnName", alias.map_or(name, to_unquoted_string));
    attributes.set("label", label);
    attributes.set("talendType", talend_type);
    attributes.set("key", is_key);
    attributes.set("nullable", !is_key && options.get("required") != Some(&Json::Bool(true)));
    attributes.set("length", length.as_deref().unwrap_or("-1"));
    attributes.set("precision", scale.as_deref().unwrap_or("-1"));
    attributes.set("pattern", pattern.as_deref().map(java::format_literal).unwrap_or_default());
    attributes.set("default", default.unwrap_or_default());
    attributes.set("comment", get("description").unwrap_or_default());
    attributes
}

/// Whether a Talend Date would change the column's fractional seconds. Such a column is exported as a String.
pub fn is_fraction_misread(options: &Map<String, Json>) -> bool {
    let (format, _) = get_first_format(options.get("format"));
    let data_type = get_data_type(options);
    derive_date_pattern(&data_type, format, options)
        .is_some_and(|pattern| has_misread_fraction(format) || has_misread_fraction(&pattern))
}

fn derive_date_pattern(data_type: &DataType, format: &str, options: &Map<String, Json>) -> Option<String> {
    let format_time_pattern = || {
        let digits = options.get("precision").and_then(Json::as_u64).filter(|digits| (1..9).contains(digits));
        let fraction = digits.map(|digits| format!(".{}", "S".repeat(digits as usize))).unwrap_or_default();
        let offset = if options.get("offset").is_some_and(|rule| rule == "required") { "XXX" } else { "" };
        format!("HH:mm:ss{fraction}{offset}")
    };
    let iso = match data_type {
        _ if is_numeric_format(format) => return None,
        DataType::Year => "yyyy".to_owned(),
        DataType::YearMonth => "yyyy-MM".to_owned(),
        DataType::Date => "yyyy-MM-dd".to_owned(),
        DataType::Time => format_time_pattern(),
        DataType::Timestamp => format!("yyyy-MM-dd'T'{}", format_time_pattern()),
        DataType::String
        | DataType::Int8
        | DataType::Int16
        | DataType::Int32
        | DataType::Int64
        | DataType::Decimal
        | DataType::Float32
        | DataType::Float64
        | DataType::Boolean
        | DataType::Binary
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json
        | DataType::Any => return None,
    };
    Some(to_java(format).map_or(iso, |java| replace_unsupported_letters(&java)))
}
