//! Builds a column without members from the merged keywords of a value.

use rowgate_core::finding::quote_value;
use rowgate_core::types::{ColumnType, DataType};
use serde_json::Value as Json;

use super::keywords::{
    ALL, ARRAY, Assertion, BOOLEAN, INTEGER, MergedKeywords, NULL, NUMBER, OBJECT, STRING, TYPE_NAMES,
    TypeSet,
};
use super::remainder::Remainder;
use crate::column_builder::{ColumnBuilder, UUID_PATTERN};
use crate::diagnostics::Diagnostics;
use crate::language::Options;
use crate::numbers::find_bound_key;
use crate::regex::from_ecma;

/// RFC 3339's grammar, which has no sign or fraction and skips no unit.
const DURATION_PATTERN: &str = "P([0-9]+W|([0-9]+Y([0-9]+M([0-9]+D)?)?|[0-9]+M([0-9]+D)?|[0-9]+D)?\
    (T([0-9]+H([0-9]+M([0-9]+S)?)?|[0-9]+M([0-9]+S)?|[0-9]+S))?)";
const STANDARD_FORMATS: &str = "date time date-time duration email idn-email hostname idn-hostname ipv4 ipv6 uri \
    uri-reference iri iri-reference uri-template uuid json-pointer relative-json-pointer regex";

/// Adds each assertion that the column cannot express to `remainder`.
pub fn import_scalar(
    name: &str,
    keywords: &MergedKeywords<'_>,
    remainder: &mut Remainder,
    diagnostics: &mut Diagnostics,
) -> ColumnBuilder {
    let types = keywords.get_possible_types() & !NULL;
    let data_type = match types {
        BOOLEAN => DataType::Boolean,
        STRING => DataType::String,
        _ if types != 0 && types & !NUMBER == 0 => select_number_type(types, keywords),
        _ => DataType::Any,
    };
    let mut builder = ColumnBuilder::new(name, &data_type);
    if keywords.get_possible_types() == 0 {
        remainder.add_schema(false.into());
        return builder;
    }
    if data_type == DataType::Any && types != ALL & !NULL {
        builder.set_option("kinds", list_kinds(types));
    }
    let assertions: Vec<_> = keywords.iter_assertions(types).collect();
    // Only a `string` column compares and measures the original text.
    let needs_text = keywords.values.is_some() || assertions.len() > 1;
    for assertion in assertions {
        let is_imported = match (assertion.keyword, assertion.value.as_str()) {
            ("contentEncoding", Some("base64")) | ("format", Some("byte"))
                if types == STRING && !needs_text =>
            {
                builder.set_data_type(&DataType::Binary);
                true
            }
            // Any other `contentEncoding` is only an annotation.
            ("contentEncoding", _) => true,
            ("format", Some(format)) if !STANDARD_FORMATS.split(' ').any(|name| name == format) => {
                let (path, format) = (&assertion.path, quote_value(format));
                diagnostics
                    .add_note(format!("{path}: {format} is not a JSON Schema format, so it is ignored"));
                true
            }
            ("format", Some(format)) if types == STRING => {
                try_update(&mut builder, |builder, losses| import_format(builder, format, needs_text, losses))
            }
            _ if types == ARRAY || types == OBJECT => try_import_item_count(&mut builder, assertion),
            // One option cannot hold different limits for two types.
            _ if data_type == DataType::Any => false,
            _ => try_update(&mut builder, |builder, losses| import_assertion(builder, assertion, losses)),
        };
        if !is_imported {
            remainder.add_assertion(assertion);
        }
    }
    if let Some(values) = keywords.get_allowed_values().filter(|_| types != 0) {
        let members: Json = values.into_iter().filter(|value| !value.is_null()).cloned().collect();
        let set_members = |builder: &mut ColumnBuilder, _: &mut Diagnostics| {
            builder.set_option("enum", members);
            Some(())
        };
        // The `enum` of an `any` column compares text, so it cannot tell `1` from `"1"`.
        if data_type == DataType::Any || !try_update(&mut builder, set_members) {
            remainder.add_allowed_values(keywords);
        }
    }
    builder.select_integer_type();
    builder
}

/// Applies `update` to `builder`, unless it fails, reports a loss, needs a rule or makes the type invalid.
fn try_update(
    builder: &mut ColumnBuilder,
    update: impl FnOnce(&mut ColumnBuilder, &mut Diagnostics) -> Option<()>,
) -> bool {
    let copy =
        |builder: &ColumnBuilder| ColumnBuilder { options: builder.options.clone(), conditions: Vec::new() };
    let (mut updated, mut losses) = (copy(builder), Diagnostics::default());
    let is_expressed = update(&mut updated, &mut losses).is_some()
        && updated.conditions.is_empty()
        && losses.into_result(&Options::default()).is_ok();
    let mut narrowed = copy(&updated);
    narrowed.select_integer_type();
    let is_applied =
        is_expressed && ColumnType::from_options(&narrowed.get_data_type(), &narrowed.options).is_ok();
    if is_applied {
        *builder = updated;
    }
    is_applied
}

/// Imports a limit on the number of items or keys. Returns false for any other `assertion`.
pub fn try_import_item_count(builder: &mut ColumnBuilder, assertion: &Assertion<'_>) -> bool {
    let key = match assertion.keyword {
        "minItems" | "minProperties" => "min_items",
        "maxItems" | "maxProperties" => "max_items",
        _ => return false,
    };
    let Some(count) = assertion.get_count().as_u64().filter(|_| !builder.options.contains_key(key)) else {
        return false;
    };
    let get_limit = |name: &str| if name == key { Some(count) } else { builder.options.get(name)?.as_u64() };
    let is_consistent =
        get_limit("min_items").zip(get_limit("max_items")).is_none_or(|(min, max)| min <= max);
    if is_consistent {
        builder.set_option(key, count);
    }
    is_consistent
}

fn list_kinds(types: TypeSet) -> Vec<&'static str> {
    let has_type = |type_set: TypeSet| match type_set {
        NUMBER => types & NUMBER & !INTEGER != 0,
        INTEGER => types & NUMBER == INTEGER,
        NULL => types == 0,
        _ => types & type_set != 0,
    };
    TYPE_NAMES.iter().filter(|(_, type_set)| has_type(*type_set)).map(|(name, _)| *name).collect()
}

/// Selects the numeric type. OpenAPI's formats specify a width.
fn select_number_type(types: TypeSet, keywords: &MergedKeywords<'_>) -> DataType {
    let has_format = |name: &str| {
        keywords.assertions.iter().any(|assertion| assertion.keyword == "format" && assertion.value == name)
    };
    match types {
        INTEGER if has_format("int32") => DataType::Int32,
        INTEGER => DataType::Int64,
        _ if keywords.has_keyword("multipleOf") => DataType::Decimal,
        _ if has_format("float") => DataType::Float32,
        _ if has_format("double") => DataType::Float64,
        _ => DataType::Decimal,
    }
}

fn import_format(
    builder: &mut ColumnBuilder,
    format: &str,
    needs_text: bool,
    losses: &mut Diagnostics,
) -> Option<()> {
    let mut add_pattern =
        |builder: &mut ColumnBuilder, pattern: &str| builder.add_pattern(Ok(pattern.to_owned()), "", losses);
    match format {
        "uuid" if needs_text => add_pattern(builder, UUID_PATTERN),
        "uuid" => builder.set_data_type(&DataType::Uuid),
        "date" if !needs_text => {
            builder.set_data_type(&DataType::Date);
            builder.set_option("format", "yyyy-MM-dd");
        }
        "time" | "date-time" if !needs_text => {
            builder.set_data_type(if format == "time" { &DataType::Time } else { &DataType::Timestamp });
            builder.set_option("offset", "required");
        }
        "email" | "idn-email" | "uri" | "hostname" | "ipv4" | "ipv6" | "duration"
            if !builder.options.contains_key("format") =>
        {
            builder.set_option("format", format.trim_start_matches("idn-"));
            match format {
                "duration" => add_pattern(builder, DURATION_PATTERN),
                "hostname" => add_pattern(builder, ".*[^.]"),
                _ => {}
            }
        }
        _ => return None,
    }
    Some(())
}

fn import_assertion(
    builder: &mut ColumnBuilder,
    assertion: &Assertion<'_>,
    losses: &mut Diagnostics,
) -> Option<()> {
    let Assertion { keyword, value, .. } = *assertion;
    match (keyword, find_bound_key(keyword)) {
        (_, Some(key)) if value.is_number() => builder.add_constraint(key, value, "", losses),
        ("multipleOf", _) if !builder.options.contains_key("multiple_of") => {
            builder.add_constraint("multiple_of", value, "", losses)
        }
        ("minLength", _) => builder.add_constraint("min_length", &assertion.get_count(), "", losses),
        ("maxLength", _) => builder.add_constraint("max_length", &assertion.get_count(), "", losses),
        ("pattern", _) => builder.add_pattern(from_ecma(value.as_str()?), "", losses),
        _ => return None,
    }
    Some(())
}
