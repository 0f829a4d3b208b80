//! Exports the Avro schema of the accepted rows.

use foldhash::HashSet;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Column, Schema};
use rowgate_core::types::DataType;
use serde_json::{Value as Json, json};

use super::DEFAULT_KEY;
use crate::diagnostics::Diagnostics;
use crate::unexported::{UnexportedOptions, get_canonical_default, is_null_rejected, report_rules};

const LANGUAGE: &str = "Avro";
/// A named type must not have one of these names.
const TYPE_NAMES: [&str; 14] = [
    "null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "array", "map",
    "fixed", "union",
];

struct Exporter<'a> {
    diagnostics: &'a mut Diagnostics,
    type_names: HashSet<String>,
}

pub fn export_schema(schema: &Schema, name: &str, diagnostics: &mut Diagnostics) -> String {
    let mut unexported = UnexportedOptions::from_schema(schema);
    let mut exporter =
        Exporter { diagnostics, type_names: TYPE_NAMES.map(str::to_owned).into_iter().collect() };
    let mut record = exporter.create_named_type("record", name);
    unexported.move_options(&[("description", "doc")], &mut record);
    record["fields"] = exporter.export_fields(&schema.columns, "columns");
    // A record has no other fields, and an empty string is not a null.
    unexported.take("extra_columns");
    unexported.take("empty_cell_is_null");
    unexported.take_if("null_values", |markers| *markers == json!([]));
    unexported.report_remaining(LANGUAGE, diagnostics);
    report_rules(schema, LANGUAGE, diagnostics);
    format!("{record:#}\n")
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Converts `name` to a valid name that is not in `used_names`, and adds it to them.
fn allocate_name(name: &str, used_names: &mut HashSet<String>) -> String {
    let mut name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if !is_valid_name(&name) {
        name.insert(0, '_');
    }
    while !used_names.insert(name.clone()) {
        name = format!("{name}_{}", used_names.len());
    }
    name
}

impl Exporter<'_> {
    fn create_named_type(&mut self, kind: &str, name: &str) -> Json {
        json!({"type": kind, "name": allocate_name(name, &mut self.type_names)})
    }

    /// `list_path` is the path of `columns` in the schema document.
    fn export_fields(&mut self, columns: &[Column], list_path: &str) -> Json {
        let mut used_names =
            columns.iter().map(|column| column.name.clone()).filter(|name| is_valid_name(name)).collect();
        let export_field = |(index, column): (usize, &Column)| {
            let (path, mut name) = (format!("{list_path}[{index}]"), column.name.clone());
            if !is_valid_name(&name) {
                name = allocate_name(&name, &mut used_names);
                let column_name = quote_value(&column.name);
                self.diagnostics.add_note(format!(
                    "{column_name} is not an Avro name, so its field is {}",
                    quote_value(&name)
                ));
            }
            let mut unexported = UnexportedOptions::from_member(format!("{path}."), column, self.diagnostics);
            let mut field =
                json!({"name": name, "type": self.export_type(column, &name, &path, &mut unexported)});
            let default = take_default(column, &mut unexported);
            // A default has the type of a union's first branch.
            if let (Some(_), Some(branches)) = (&default, field["type"].as_array_mut()) {
                branches.reverse();
            }
            if let Some(default) = default.or(field["type"].is_array().then_some(Json::Null)) {
                field["default"] = default;
            }
            unexported.move_options(&[("description", "doc")], &mut field);
            if column.aliases.iter().all(|alias| is_valid_name(alias)) {
                unexported.move_options(&[("aliases", "aliases")], &mut field);
            }
            unexported.report_remaining(LANGUAGE, self.diagnostics);
            field
        };
        columns.iter().enumerate().map(export_field).collect()
    }

    /// Returns the type of the items or values of `column`.
    fn export_member(&mut self, column: &Column, name: &str, path: &str) -> Json {
        let (member, path) = (&column.members()[0], format!("{path}.{}", column.format_member_key(0)));
        let mut unexported = UnexportedOptions::from_member(format!("{path}."), member, self.diagnostics);
        let member_type = self.export_type(member, name, &path, &mut unexported);
        unexported.report_remaining(LANGUAGE, self.diagnostics);
        member_type
    }

    /// Returns the type of `column`, in a union with null if it is optional. A named type is called `name`.
    fn export_type(
        &mut self,
        column: &Column,
        name: &str,
        path: &str,
        unexported: &mut UnexportedOptions,
    ) -> Json {
        let create_logical_type =
            |base_type: &str, name: &str| json!({"type": base_type, "logicalType": name});
        let value_type = match column.data_type {
            DataType::Boolean => json!("boolean"),
            DataType::Int32 => json!("int"),
            DataType::Int64 => json!("long"),
            DataType::Float32 | DataType::Float64 => {
                unexported.take("allow_non_finite");
                json!(if column.data_type == DataType::Float32 { "float" } else { "double" })
            }
            DataType::Decimal => match unexported.take("precision") {
                Some(precision) => {
                    let scale = unexported.take("scale").unwrap_or(json!(0));
                    json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
                }
                None => create_logical_type("bytes", "big-decimal"),
            },
            DataType::String => match unexported.take_if("enum", is_symbol_list) {
                Some(symbols) => {
                    let mut named_type = self.create_named_type("enum", name);
                    named_type["symbols"] = symbols;
                    named_type
                }
                None => json!("string"),
            },
            DataType::Binary => {
                unexported.take("encoding");
                let max_length = unexported.options.get("max_length").cloned();
                match unexported.take_if("min_length", |min_length| Some(min_length) == max_length.as_ref()) {
                    Some(size) => {
                        unexported.take("max_length");
                        let mut named_type = self.create_named_type("fixed", name);
                        named_type["size"] = size;
                        named_type
                    }
                    None => json!("bytes"),
                }
            }
            DataType::Uuid => create_logical_type("string", "uuid"),
            DataType::Date => create_logical_type("int", "date"),
            DataType::Time => {
                unexported.take_if("offset", |rule| rule == "forbidden");
                match take_unit(column, unexported) {
                    "millis" => create_logical_type("int", "time-millis"),
                    _ => create_logical_type("long", "time-micros"),
                }
            }
            DataType::Timestamp => {
                let is_local = unexported.take("offset").is_some_and(|rule| rule == "forbidden")
                    && !column.options.contains_key("timezone");
                let prefix = if is_local { "local-" } else { "" };
                create_logical_type("long", &format!("{prefix}timestamp-{}", take_unit(column, unexported)))
            }
            DataType::Struct(_) => {
                unexported.take("fields");
                unexported.take("extra_fields");
                let mut record = self.create_named_type("record", name);
                record["fields"] = self.export_fields(column.members(), &format!("{path}.fields"));
                record
            }
            DataType::List(_) => {
                unexported.take("items");
                json!({"type": "array", "items": self.export_member(column, name, path)})
            }
            DataType::Map(_) => {
                unexported.take("values");
                json!({"type": "map", "values": self.export_member(column, name, path)})
            }
            DataType::Any => json!("string"),
            DataType::Int8 | DataType::Int16 | DataType::Year => {
                unexported.report_loss("type", LANGUAGE, self.diagnostics);
                json!("int")
            }
            DataType::YearMonth | DataType::Geography | DataType::Geopoint | DataType::Json => {
                unexported.report_loss("type", LANGUAGE, self.diagnostics);
                json!("string")
            }
        };
        unexported.take("required");
        if is_null_rejected(column)
            || column.rejects_null_item()
            || (column.required && column.default.is_some())
        {
            value_type
        } else {
            json!(["null", value_type])
        }
    }
}

fn is_symbol_list(members: &Json) -> bool {
    let (members, mut symbols) = (members.as_array().into_iter().flatten(), HashSet::default());
    members
        .map(Json::as_str)
        .all(|symbol| symbol.is_some_and(|symbol| is_valid_name(symbol) && symbols.insert(symbol)))
}

/// Returns the unit of a time or timestamp. Its `precision` is exported only if the unit has exactly those digits.
fn take_unit(column: &Column, unexported: &mut UnexportedOptions) -> &'static str {
    unexported.take_if("precision", |precision| precision == 3 || precision == 6);
    match column.options.get("precision").and_then(Json::as_u64) {
        Some(..=3) => "millis",
        Some(7..) => "nanos",
        _ => "micros",
    }
}

/// Returns the default of an imported field, or that of `column` if Avro writes it as JSON does.
fn take_default(column: &Column, unexported: &mut UnexportedOptions) -> Option<Json> {
    let data_type = &column.data_type;
    let is_plain = data_type.is_integer()
        || data_type.is_float()
        || matches!(data_type, DataType::Boolean | DataType::String);
    let default = get_canonical_default(column)
        .filter(|default| is_plain && (!data_type.is_float() || default.is_number()));
    if default.is_some() {
        unexported.take("default");
    }
    // An imported default may belong to a union, which became JSON text.
    default.or_else(|| {
        column
            .options
            .get("meta")
            .filter(|_| !column.options.contains_key("json_schema"))?
            .get(DEFAULT_KEY)
            .cloned()
    })
}
