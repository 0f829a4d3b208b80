//! Imports a property of a data contract as a column, or as a member of a nested column.

use serde_json::{Value as Json, json};

use super::names::get_physical_name;
use super::quality::import_member_quality;
use crate::column_builder::ColumnBuilder;
use crate::dataset::to_string_list;
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;
use crate::numbers::find_bound_key;
use crate::physical_type::apply_physical_type;
use crate::regex::from_ecma;
use crate::sql::Dialect;
use crate::text::iter_items;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::types::{DataType, TypeCategory};

/// The values of `classification` that make a column `sensitive`.
const SENSITIVE_CLASSIFICATIONS: [&str; 5] = ["confidential", "restricted", "sensitive", "secret", "pii"];
pub const STRING_FORMATS: [&str; 6] = ["email", "uri", "hostname", "ipv4", "ipv6", "duration"];

pub fn is_stored_property(property: &Json) -> bool {
    property["semanticType"] != "measure"
}

pub fn import_property(
    property: &Json,
    path: &str,
    dialect: Option<Dialect>,
    diagnostics: &mut Diagnostics,
) -> Result<ColumnBuilder, Error> {
    let builder = ColumnBuilder::new(&get_physical_name(property), &DataType::Any);
    let mut importer = PropertyImporter { property, path, dialect, diagnostics, builder };
    importer.import_type()?;
    for (key, value) in property["logicalTypeOptions"].as_object().into_iter().flatten() {
        importer.import_type_option(key, value);
    }
    let mut builder = importer.builder;
    for key in ["required", "unique"].into_iter().filter(|&key| property[key] == true) {
        builder.set_option(key, true);
    }
    let members = iter_items(&property["enum"]).map(|member| member.get("value").unwrap_or(member));
    let members: Vec<_> = members.filter(|member| !member.is_null()).cloned().collect();
    if !members.is_empty() {
        builder.set_option("enum", members);
    }
    let classification = property["classification"].as_str().unwrap_or_default().to_lowercase();
    if SENSITIVE_CLASSIFICATIONS.contains(&&*classification) {
        builder.set_option("sensitive", true);
    }
    if let Some(description) = property["description"].as_str() {
        builder.set_option("description", description);
    }
    Ok(builder)
}

struct PropertyImporter<'a> {
    property: &'a Json,
    path: &'a str,
    dialect: Option<Dialect>,
    diagnostics: &'a mut Diagnostics,
    builder: ColumnBuilder,
}

impl PropertyImporter<'_> {
    fn import_type(&mut self) -> Result<(), Error> {
        let (property, options) = (self.property, &self.property["logicalTypeOptions"]);
        let format = options["format"].as_str().unwrap_or_default();
        let is_number = |data_type: &DataType| data_type.get_category() == TypeCategory::Number;
        match property["logicalType"].as_str() {
            None if property.get("properties").is_some() => self.import_object()?,
            None => self.set_scalar_type(DataType::Any, |_| true),
            Some("string") if format == "uuid" => self.builder.set_data_type(&DataType::Uuid),
            Some("string") if format == "byte" => self.builder.set_data_type(&DataType::Binary),
            Some("string") => {
                let allows_uuid = options.as_object().is_none_or(|options| options.is_empty());
                self.set_scalar_type(DataType::String, |found| allows_uuid && *found == DataType::Uuid);
            }
            Some("integer") if !format.is_empty() => self.set_integer_format(format),
            Some("integer") => self.set_scalar_type(DataType::Int64, DataType::is_integer),
            Some("number") if format == "f32" => self.builder.set_data_type(&DataType::Float32),
            Some("number") if format == "f64" => self.builder.set_data_type(&DataType::Float64),
            Some("number") => self.set_scalar_type(DataType::Decimal, is_number),
            Some("boolean") => self.builder.set_data_type(&DataType::Boolean),
            // Version 3.0 has no other temporal type.
            Some("date") if format.contains(['H', 'h']) => {
                self.set_scalar_type(DataType::Timestamp, |_| false)
            }
            Some("date") => self.set_scalar_type(DataType::Date, DataType::is_temporal),
            Some("timestamp") => self.set_scalar_type(DataType::Timestamp, |_| false),
            Some("time") => self.set_scalar_type(DataType::Time, |_| false),
            Some("object") => self.import_object()?,
            Some("array") => self.import_container("list", "items", &property["items"], "array")?,
            Some("map") => {
                let key = &property["map"]["key"];
                let is_constrained =
                    ["logicalTypeOptions", "enum", "quality"].iter().any(|name| key.get(name).is_some());
                if is_constrained || key.get("logicalType").is_some_and(|name| name != "string") {
                    self.diagnostics
                        .add_loss(format!("{}.map.key", self.path), "the keys of a map are not checked");
                }
                self.import_container("map", "values", &property["map"]["value"], "object")?;
            }
            Some("vector") => self.import_vector(),
            Some(other) => {
                let message = format!("expected a logical type of the standard, got {}", quote_value(other));
                return Err(build_source_error(&format!("{}.logicalType", self.path), message));
            }
        }
        Ok(())
    }

    /// `physicalType` adds its limits to `data_type`, or replaces it by a type that `can_replace` it.
    fn set_scalar_type(&mut self, data_type: DataType, can_replace: impl Fn(&DataType) -> bool) {
        let type_name = self.property["physicalType"].as_str().unwrap_or_default();
        self.builder.set_data_type(&data_type);
        apply_physical_type(&mut self.builder, type_name, self.dialect, |found| {
            *found == data_type || can_replace(found)
        });
    }

    /// `format` is a Rust integer type such as `u16`.
    fn set_integer_format(&mut self, format: &str) {
        self.builder.set_data_type(&DataType::Int64);
        let bit_count = format.get(1..).and_then(|digits| digits.parse::<u32>().ok());
        let Some(unused_bits) = bit_count.filter(|bits| (1..=128).contains(bits)).map(|bits| 128 - bits)
        else {
            return self.add_option_loss("format");
        };
        let (min, max) = if format.starts_with('u') {
            (json!(0), json!(u128::MAX >> unused_bits))
        } else {
            (json!(i128::MIN >> unused_bits), json!(i128::MAX >> unused_bits))
        };
        self.builder.set_option("min", min);
        self.builder.set_option("max", max);
        self.builder.select_integer_type();
    }

    fn import_object(&mut self) -> Result<(), Error> {
        let mut fields = Vec::new();
        for (index, field) in iter_items(&self.property["properties"]).enumerate() {
            fields.push(self.import_member(field, &format!("properties[{index}]"))?);
        }
        let has_declared_fields = !fields.is_empty();
        for name in to_string_list(&self.property["logicalTypeOptions"]["required"]) {
            match fields.iter_mut().find(|field| field["name"] == name) {
                Some(field) => field["required"] = true.into(),
                None => fields.push(json!({"name": name, "type": "any", "required": true})),
            }
        }
        if fields.is_empty() {
            self.set_json_kind("object");
            return Ok(());
        }
        self.builder.set_option("type", "struct");
        self.builder.set_option("fields", fields);
        if !has_declared_fields {
            self.builder.set_option("extra_fields", "keep");
        }
        Ok(())
    }

    fn import_container(
        &mut self,
        type_name: &str,
        key: &str,
        member: &Json,
        kind: &str,
    ) -> Result<(), Error> {
        if member.is_null() {
            self.set_json_kind(kind);
            return Ok(());
        }
        let mut options = self.import_member(member, if kind == "array" { "items" } else { "map.value" })?;
        options["required"] = (options["required"] == true).into();
        options.as_object_mut().map(|options| options.shift_remove("name"));
        self.builder.set_option("type", type_name);
        self.builder.set_option(key, options);
        Ok(())
    }

    fn import_vector(&mut self) {
        let items = match self.property["logicalTypeOptions"]["elementType"].as_str() {
            Some("int8") => json!({"type": "int8"}),
            Some("uint8" | "binary") => json!({"type": "int16", "min": 0, "max": 255}),
            _ => json!({"type": "float64"}),
        };
        self.builder.set_option("type", "list");
        self.builder.set_option("items", items);
    }

    fn import_member(&mut self, member: &Json, key: &str) -> Result<Json, Error> {
        let path = format!("{}.{key}", self.path);
        let mut builder = import_property(member, &path, self.dialect, self.diagnostics)?;
        import_member_quality(&mut builder, &member["quality"], &path, self.diagnostics);
        if !builder.conditions.is_empty()
            || member.get("relationships").is_some()
            || member["primaryKey"] == true
        {
            self.diagnostics.add_loss(path, "a nested property cannot have a key, a relationship or a rule");
        }
        Ok(builder.options.into())
    }

    fn set_json_kind(&mut self, kind: &str) {
        self.builder.set_data_type(&DataType::Json);
        self.builder.set_option("kinds", json!([kind]));
    }

    fn import_type_option(&mut self, key: &str, value: &Json) {
        let (options, data_type) = (&self.property["logicalTypeOptions"], self.builder.get_data_type());
        let path = format!("{}.logicalTypeOptions.{key}", self.path);
        let text = value.as_str().unwrap_or_default();
        let is_exclusive = |flag: &str| options[flag] == true;
        let constraint_keys: &[&str] = match key {
            // In version 3.0, `exclusiveMinimum` and `exclusiveMaximum` are flags of the other bounds.
            "minimum" if is_exclusive("exclusiveMinimum") => &["exclusive_min"],
            "maximum" if is_exclusive("exclusiveMaximum") => &["exclusive_max"],
            "exclusiveMinimum" | "exclusiveMaximum" if value.is_boolean() => &[],
            _ if let Some(bound_key) = find_bound_key(key) => &[bound_key],
            "multipleOf" => &["multiple_of"],
            "minLength" => &["min_length"],
            "maxLength" => &["max_length"],
            "minProperties" | "maxProperties" if self.builder.options["type"] == "struct" => {
                return self.add_json_schema_keyword(key, value);
            }
            "minItems" | "minProperties" => &["min_items"],
            "maxItems" | "maxProperties" => &["max_items"],
            "dimensions" if options["elementType"] != "binary" => &["min_items", "max_items"],
            "uniqueItems" | "normalized" if value == false => &[],
            "uniqueItems" => return self.add_json_schema_keyword(key, value),
            "pattern" => return self.builder.add_pattern(from_ecma(text), &path, self.diagnostics),
            "format" if data_type.is_temporal() => {
                return self.builder.set_option(key, quote_time_separator(text));
            }
            "format" if data_type == DataType::String && STRING_FORMATS.contains(&text) => &["format"],
            "format" if data_type == DataType::String => {
                return self
                    .diagnostics
                    .add_note(format!("{path}: the format {} is not checked", quote_value(text)));
            }
            "timezone" if value == false => return self.builder.set_option("offset", "forbidden"),
            "timezone" if options.get("defaultTimezone").is_none() => {
                return self.builder.set_option("offset", "required");
            }
            "defaultTimezone" if data_type == DataType::Timestamp => &["timezone"],
            "format"
            | "timezone"
            | "defaultTimezone"
            | "required"
            | "elementType"
            | "distanceMetric"
            | "embeddingModel"
            | "embeddingModelVersion" => &[],
            _ => return self.add_option_loss(key),
        };
        for constraint_key in constraint_keys {
            self.builder.add_constraint(constraint_key, value, &path, self.diagnostics);
        }
    }

    fn add_json_schema_keyword(&mut self, keyword: &str, value: &Json) {
        self.builder.options.entry("json_schema").or_insert(json!({}))[keyword] = value.clone();
    }

    fn add_option_loss(&mut self, key: &str) {
        let reason = format!("the option {} is not supported with this value", quote_value(key));
        self.diagnostics.add_loss(format!("{}.logicalTypeOptions", self.path), reason);
    }
}

/// The standard's own examples leave the `T` of a Java pattern unquoted.
fn quote_time_separator(pattern: &str) -> String {
    let quote_part = |(index, part): (usize, &str)| {
        if index % 2 == 0 { part.replace('T', "'T'") } else { part.to_owned() }
    };
    pattern.split('\'').enumerate().map(quote_part).collect::<Vec<_>>().join("'")
}
