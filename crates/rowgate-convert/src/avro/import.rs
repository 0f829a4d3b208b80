//! Imports an Avro schema, whose root is a record.

use rowgate_core::avro::{AvroSchema, AvroType};
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{MAX_NESTING_DEPTH, parse_document};
use rowgate_core::types::MAX_PRECISION;
use serde_json::{Value as Json, json};

use super::DEFAULT_KEY;
use super::json_schema::build_json_schema;
use crate::column_builder::check_column_count;
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;

/// Each use of a named type repeats its definition. This limits the JSON that those copies add.
const MAX_EXPANDED_BYTES: usize = 2 << 20;
const DURATION_PATTERN: &str = r"P([0-9]+[YMWD])*(T([0-9]+(\.[0-9]+)?[HMS])+)?";

struct Importer<'a> {
    schema: &'a AvroSchema,
    diagnostics: &'a mut Diagnostics,
    /// The records that contain the current type.
    ancestors: Vec<usize>,
    column_count: usize,
    remaining_bytes: usize,
    has_default: bool,
}

pub fn import_schema(text: &str, diagnostics: &mut Diagnostics) -> Result<Json, Error> {
    let source = parse_document(text.as_bytes())?;
    let schema = AvroSchema::parse(&source).map_err(|reason| build_source_error("", reason))?;
    // A file of several definitions lists each type before its first use, so the last record is the root.
    let records: Vec<_> = (schema.root.list_branches().iter())
        .filter_map(|branch| if let AvroType::Record(index) = *branch { Some(index) } else { None })
        .collect();
    let &root =
        records.last().ok_or_else(|| build_source_error("type", "expected the schema of a record"))?;
    if records.len() > 1 {
        diagnostics
            .add_note(format!("the source lists {} records, of which the last is imported", records.len()));
    }
    let mut importer = Importer {
        schema: &schema,
        diagnostics,
        ancestors: Vec::new(),
        column_count: 0,
        remaining_bytes: MAX_EXPANDED_BYTES + text.len(),
        has_default: false,
    };
    let mut document = json!({});
    if let Some(description) = &schema.records[root].description {
        document["description"] = description.as_str().into();
    }
    document["columns"] = importer.import_fields(root, "", 1)?;
    // In Avro, `""` is a string. In CSV, an empty cell is the only way to write a null.
    document["null_values"] = json!([]);
    document["empty_cell_is_null"] = true.into();
    if importer.has_default {
        diagnostics.add_note(format!(
            "an Avro `default` does not make its field optional, so it is kept as `meta.{DEFAULT_KEY}` and not applied"
        ));
    }
    Ok(document)
}

impl Importer<'_> {
    /// Counts `json` against the limit on expansion, and returns it.
    fn count_expansion(&mut self, json: Json, path: &str) -> Result<Json, Error> {
        let remaining_bytes = self.remaining_bytes.checked_sub(json.to_string().len());
        self.remaining_bytes = remaining_bytes.ok_or_else(|| {
            build_source_error(
                path,
                format!("the named types expand to more than {MAX_EXPANDED_BYTES} bytes"),
            )
        })?;
        Ok(json)
    }

    fn import_fields(&mut self, record_index: usize, path_prefix: &str, depth: usize) -> Result<Json, Error> {
        self.ancestors.push(record_index);
        let mut columns = Vec::new();
        for (index, field) in self.schema.records[record_index].fields.iter().enumerate() {
            let path = format!("{path_prefix}fields[{index}]");
            let mut attributes = json!({"name": field.name});
            for (key, value) in &field.attributes {
                match key.as_str() {
                    "doc" if value.is_string() => attributes["description"] = value.clone(),
                    "aliases" if value != &json!([]) => attributes["aliases"] = value.clone(),
                    "default" if !value.is_null() => {
                        attributes["meta"] = json!({DEFAULT_KEY: value});
                        self.has_default = true;
                    }
                    "logicalType" => self.diagnostics.add_note(format!(
                        "the `logicalType` of field {} is outside its `type`, where Avro ignores it",
                        quote_value(&field.name)
                    )),
                    _ => {}
                }
            }
            let attributes = self.count_expansion(attributes, &path)?;
            let options = self.import_type(&field.field_type, &path, depth)?;
            let entries =
                [json!({"name": null}), options, attributes].into_iter().filter_map(|part| match part {
                    Json::Object(entries) => Some(entries),
                    _ => None,
                });
            columns.push(Json::Object(entries.flatten().collect()));
        }
        self.ancestors.pop();
        Ok(columns.into())
    }

    /// Returns the options of a column of `declared_type`, which is `depth` levels deep.
    fn import_type(&mut self, declared_type: &AvroType, path: &str, depth: usize) -> Result<Json, Error> {
        self.column_count += 1;
        check_column_count(self.column_count)?;
        let (member_path, can_nest) = (|key: &str| format!("{path}.type.{key}"), depth < MAX_NESTING_DEPTH);
        let mut options = match declared_type.get_value_type() {
            Some(&AvroType::Record(index))
                if can_nest
                    && !self.ancestors.contains(&index)
                    && !self.schema.records[index].fields.is_empty() =>
            {
                json!({"type": "struct", "fields": self.import_fields(index, &member_path(""), depth + 1)?})
            }
            Some(AvroType::Array(item_type)) if can_nest => {
                let mut items = self.import_type(item_type, &member_path("items"), depth + 1)?;
                // An item can be null only if it says so.
                items["required"] = (!item_type.is_nullable()).into();
                json!({"type": "list", "items": items})
            }
            Some(AvroType::Map(value_type)) if can_nest => {
                json!({"type": "map", "values": self.import_type(value_type, &member_path("values"), depth + 1)?})
            }
            _ => {
                let options = describe_scalar(declared_type).unwrap_or_else(|| {
                    let is_container = |branch: &AvroType| {
                        matches!(branch, AvroType::Record(_) | AvroType::Array(_) | AvroType::Map(_))
                    };
                    let mut branches =
                        declared_type.list_branches().iter().filter(|branch| **branch != AvroType::Null);
                    let type_name = if branches.all(is_container) { "json" } else { "any" };
                    json!({"type": type_name, "json_schema": build_json_schema(self.schema, declared_type)})
                });
                self.count_expansion(options, path)?
            }
        };
        if !declared_type.is_nullable() {
            options["required"] = true.into();
        }
        Ok(options)
    }
}

/// Returns the options of the scalar column that accepts exactly the values of `declared_type`, if there is one.
fn describe_scalar(declared_type: &AvroType) -> Option<Json> {
    let branches: Vec<_> =
        declared_type.list_branches().iter().filter(|branch| **branch != AvroType::Null).collect();
    let value_type = match branches[..] {
        [only] => only,
        [AvroType::Int, AvroType::Long] | [AvroType::Long, AvroType::Int] => &AvroType::Long,
        [AvroType::Float, AvroType::Double] | [AvroType::Double, AvroType::Float] => &AvroType::Double,
        _ => return None,
    };
    Some(match *value_type {
        AvroType::Boolean => json!({"type": "boolean"}),
        AvroType::Int => json!({"type": "int32"}),
        AvroType::Long => json!({"type": "int64"}),
        AvroType::Float => json!({"type": "float32", "allow_non_finite": true}),
        AvroType::Double => json!({"type": "float64", "allow_non_finite": true}),
        AvroType::String => json!({"type": "string"}),
        AvroType::Bytes(None) => json!({"type": "binary"}),
        AvroType::Bytes(Some(size)) => json!({"type": "binary", "min_length": size, "max_length": size}),
        AvroType::Enum(ref symbols) => json!({"type": "string", "enum": symbols[..]}),
        AvroType::Decimal { precision, scale, .. } if precision <= MAX_PRECISION as usize => {
            json!({"type": "decimal", "precision": precision, "scale": scale})
        }
        AvroType::Decimal { .. } | AvroType::BigDecimal => json!({"type": "decimal"}),
        AvroType::Uuid { .. } => json!({"type": "uuid"}),
        AvroType::Date => json!({"type": "date"}),
        AvroType::Time { scale } => json!({"type": "time", "precision": scale, "offset": "forbidden"}),
        AvroType::Timestamp { scale, is_instant } => {
            json!({"type": "timestamp", "precision": scale, "offset": if is_instant { "required" } else { "forbidden" }})
        }
        AvroType::Duration => json!({"type": "string", "pattern": DURATION_PATTERN}),
        AvroType::Null | AvroType::Record(_) | AvroType::Array(_) | AvroType::Map(_) | AvroType::Union(_) => {
            return None;
        }
    })
}
