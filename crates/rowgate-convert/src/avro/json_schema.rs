//! Describes the Avro types that have no column type, which are unions and recursive records, in JSON Schema.

use rowgate_core::avro::{AvroSchema, AvroType};
use serde_json::{Map, Value as Json, json};

use crate::column_builder::UUID_PATTERN;

/// Returns the JSON Schema of the values of `root`, as the Avro reader renders them.
pub fn build_json_schema(schema: &AvroSchema, root: &AvroType) -> Json {
    let (mut pending_records, mut definitions) = (Vec::new(), Map::new());
    let mut document = describe_type(root, &mut pending_records);
    while let Some(index) = pending_records.pop() {
        definitions.entry(format!("record{index}")).or_insert_with(|| {
            let fields = &schema.records[index].fields;
            let properties: Map<_, _> = fields
                .iter()
                .map(|field| (field.name.clone(), describe_type(&field.field_type, &mut pending_records)))
                .collect();
            let required = fields.iter().filter(|field| !field.field_type.is_nullable());
            let required: Vec<_> = required.map(|field| field.name.as_str()).collect();
            json!({"type": "object", "properties": properties, "required": required})
        });
    }
    if !definitions.is_empty() {
        document["$defs"] = definitions.into();
    }
    document
}

/// Adds each record that the result refers to to `pending_records`.
fn describe_type(avro_type: &AvroType, pending_records: &mut Vec<usize>) -> Json {
    let describe_text = |format: &str| json!({"type": "string", "format": format});
    match avro_type {
        AvroType::Null => json!({"type": "null"}),
        AvroType::Boolean => json!({"type": "boolean"}),
        AvroType::Int => json!({"type": "integer", "minimum": i32::MIN, "maximum": i32::MAX}),
        AvroType::Long => json!({"type": "integer", "minimum": i64::MIN, "maximum": i64::MAX}),
        AvroType::Float | AvroType::Double => {
            json!({"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]})
        }
        AvroType::Decimal { .. } | AvroType::BigDecimal => json!({"type": "number"}),
        AvroType::Enum(symbols) => json!({"enum": symbols[..]}),
        AvroType::Uuid { .. } => json!({"type": "string", "pattern": format!("^{UUID_PATTERN}$")}),
        AvroType::Date => describe_text("date"),
        AvroType::Timestamp { is_instant: true, .. } => describe_text("date-time"),
        AvroType::String
        | AvroType::Bytes(_)
        | AvroType::Time { .. }
        | AvroType::Timestamp { .. }
        | AvroType::Duration => {
            json!({"type": "string"})
        }
        AvroType::Record(index) => {
            pending_records.push(*index);
            json!({"$ref": format!("#/$defs/record{index}")})
        }
        AvroType::Array(item_type) => {
            json!({"type": "array", "items": describe_type(item_type, pending_records)})
        }
        AvroType::Map(value_type) => {
            json!({"type": "object", "additionalProperties": describe_type(value_type, pending_records)})
        }
        AvroType::Union(branches) if branches.is_empty() => json!({"not": {}}),
        AvroType::Union(branches) => {
            json!({"anyOf": branches.iter().map(|branch| describe_type(branch, pending_records)).collect::<Json>()})
        }
    }
}
