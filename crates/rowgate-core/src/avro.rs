//! The model of an Avro schema, which both the file reader and the schema importer use.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::finding::quote_value;

/// A parsed Avro schema.
#[derive(Debug)]
pub struct AvroSchema {
    /// The type of each object in a file.
    pub root: AvroType,
    /// The records that [`AvroType::Record`] refers to.
    pub records: Vec<AvroRecord>,
}

/// The definition of a record.
#[derive(Debug, Default)]
pub struct AvroRecord {
    /// The record's `doc`.
    pub description: Option<String>,
    /// The fields, in encoding order.
    pub fields: Vec<AvroField>,
}

/// A field of a record.
#[derive(Debug)]
pub struct AvroField {
    /// The field's name.
    pub name: String,
    /// The field's type.
    pub field_type: AvroType,
    /// The other attributes, such as `doc`, `default` and `aliases`.
    pub attributes: serde_json::Map<String, Json>,
}

/// An Avro type with its logical type applied. An unknown or invalid logical type gives its base type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AvroType {
    /// No value.
    Null,
    /// True or false.
    Boolean,
    /// A signed 32-bit integer.
    Int,
    /// A signed 64-bit integer.
    Long,
    /// A single-precision number.
    Float,
    /// A double-precision number.
    Double,
    /// Unicode text.
    String,
    /// `bytes`, or a `fixed` of the given size.
    Bytes(Option<usize>),
    /// One of the given symbols.
    Enum(Arc<[String]>),
    /// A two's complement integer divided by `10^scale`.
    Decimal {
        /// The maximum number of digits.
        precision: usize,
        /// The number of fractional digits.
        scale: usize,
        /// The size of the `fixed`, or `None` for `bytes`.
        size: Option<usize>,
    },
    /// A decimal that stores its own scale.
    BigDecimal,
    /// A UUID as text, or as 16 bytes if `is_fixed`.
    Uuid {
        /// Whether the base type is `fixed`.
        is_fixed: bool,
    },
    /// Days since 1970-01-01.
    Date,
    /// A time of day in units of `10^-scale` seconds.
    Time {
        /// 3 or 6.
        scale: usize,
    },
    /// A date and time in units of `10^-scale` seconds since 1970.
    Timestamp {
        /// 3, 6 or 9.
        scale: usize,
        /// Whether it is an instant, and not a local time.
        is_instant: bool,
    },
    /// Months, days and milliseconds.
    Duration,
    /// A record, by its index in [`AvroSchema::records`]. It may contain itself.
    Record(usize),
    /// A sequence of items.
    Array(Box<Self>),
    /// Values with string keys.
    Map(Box<Self>),
    /// One of the given types, none of which is a union.
    Union(Vec<Self>),
}

impl AvroType {
    /// Returns the types that a value can have: the branches of a union, or else this type.
    pub fn list_branches(&self) -> &[Self] {
        if let Self::Union(branches) = self { branches } else { std::slice::from_ref(self) }
    }

    /// Whether a value can be null.
    pub fn is_nullable(&self) -> bool {
        self.list_branches().contains(&Self::Null)
    }

    /// Returns the type of every value that is not null, or `None` if there are several such types or none.
    pub fn get_value_type(&self) -> Option<&Self> {
        match self.list_branches() {
            [Self::Null] => None,
            [only] | [Self::Null, only] | [only, Self::Null] => Some(only),
            _ => None,
        }
    }
}

impl AvroSchema {
    /// Parses `document`, the JSON of an Avro schema.
    ///
    /// # Errors
    /// Returns the reason why `document` is not a valid schema.
    pub fn parse(document: &Json) -> Result<Self, String> {
        let mut parser = SchemaParser::default();
        let root = parser.parse_type(document, "")?;
        Ok(Self { root, records: parser.records })
    }
}

#[derive(Default)]
struct SchemaParser {
    /// By namespace and name.
    named_types: HashMap<(Arc<str>, String), AvroType>,
    records: Vec<AvroRecord>,
}

/// The limit on a namespace, which is hashed for each name in its scope.
const MAX_NAMESPACE_BYTES: usize = 1024;

/// Splits `name` into its namespace and its last part. A name without a dot is in `namespace`.
fn split_name(name: &str, namespace: &str) -> (Arc<str>, String) {
    let (namespace, name) = name.rsplit_once('.').unwrap_or((namespace, name));
    (namespace.into(), name.to_owned())
}

impl SchemaParser {
    fn parse_type(&mut self, json: &Json, namespace: &str) -> Result<AvroType, String> {
        let name = match json {
            Json::String(name) => return self.resolve_name(name, namespace),
            Json::Array(branches) => {
                let branches: Vec<_> = branches
                    .iter()
                    .map(|branch| self.parse_type(branch, namespace))
                    .collect::<Result<_, _>>()?;
                if branches.iter().any(|branch| matches!(branch, AvroType::Union(_))) {
                    return Err("a union contains another union".to_owned());
                }
                return Ok(AvroType::Union(branches));
            }
            _ => match &json["type"] {
                Json::String(name) => name.as_str(),
                nested @ (Json::Array(_) | Json::Object(_)) => return self.parse_type(nested, namespace),
                _ => return Err("expected a type name, a union, or an object with `type`".to_owned()),
            },
        };
        let mut parse_member = |key: &str| match json.get(key) {
            Some(member) => self.parse_type(member, namespace).map(Box::new),
            None => Err(format!("the type `{name}` needs `{key}`")),
        };
        match name {
            "array" => parse_member("items").map(AvroType::Array),
            "map" => parse_member("values").map(AvroType::Map),
            "record" | "error" | "enum" | "fixed" => self.parse_named_type(json, name, namespace),
            _ => Ok(apply_logical_type(self.resolve_name(name, namespace)?, json)),
        }
    }

    fn resolve_name(&self, name: &str, namespace: &str) -> Result<AvroType, String> {
        Ok(match name {
            "null" => AvroType::Null,
            "boolean" => AvroType::Boolean,
            "int" => AvroType::Int,
            "long" => AvroType::Long,
            "float" => AvroType::Float,
            "double" => AvroType::Double,
            "string" => AvroType::String,
            "bytes" => AvroType::Bytes(None),
            _ => [namespace, ""]
                .into_iter()
                .find_map(|namespace| self.named_types.get(&split_name(name, namespace)).cloned())
                .ok_or_else(|| format!("the type {} is not defined before its use", quote_value(name)))?,
        })
    }

    fn parse_named_type(&mut self, json: &Json, kind: &str, namespace: &str) -> Result<AvroType, String> {
        let name = json["name"].as_str().ok_or_else(|| format!("the type `{kind}` needs a `name`"))?;
        let key = split_name(name, json["namespace"].as_str().unwrap_or(namespace));
        let namespace = Arc::clone(&key.0);
        if namespace.len() > MAX_NAMESPACE_BYTES {
            return Err(format!("a namespace is longer than {MAX_NAMESPACE_BYTES} bytes"));
        }
        let describe_missing =
            |attribute: &str| format!("the {kind} {} needs {attribute}", quote_value(name));
        let named_type = match kind {
            "fixed" => {
                let size = get_size(json, "size").ok_or_else(|| describe_missing("a `size`"))?;
                apply_logical_type(AvroType::Bytes(Some(size)), json)
            }
            "enum" => {
                let symbols = json["symbols"].as_array().and_then(|symbols| {
                    symbols.iter().map(|symbol| symbol.as_str().map(str::to_owned)).collect()
                });
                AvroType::Enum(symbols.ok_or_else(|| describe_missing("a list of strings as `symbols`"))?)
            }
            _ => AvroType::Record(self.records.len()),
        };
        self.named_types.insert(key, named_type.clone());
        if let AvroType::Record(index) = named_type {
            let description = json["doc"].as_str().map(str::to_owned);
            self.records.push(AvroRecord { description, fields: Vec::new() });
            for field in json["fields"].as_array().ok_or_else(|| describe_missing("a list of `fields`"))? {
                let name =
                    field["name"].as_str().ok_or_else(|| describe_missing("a `name` for each field"))?;
                let field_type = self
                    .parse_type(&field["type"], &namespace)
                    .map_err(|reason| format!("field {}: {reason}", quote_value(name)))?;
                let attributes = field.as_object().into_iter().flatten();
                let attributes = attributes.filter(|(key, _)| !matches!(key.as_str(), "name" | "type"));
                let attributes = attributes.map(|(key, value)| (key.clone(), value.clone())).collect();
                self.records[index].fields.push(AvroField { name: name.to_owned(), field_type, attributes });
            }
        }
        Ok(named_type)
    }
}

/// Returns the attribute `key`, if it is an integer from 0 to `i32::MAX`.
fn get_size(json: &Json, key: &str) -> Option<usize> {
    Some(i32::try_from(json[key].as_u64()?).ok()? as usize)
}

fn apply_logical_type(base_type: AvroType, json: &Json) -> AvroType {
    let name = json["logicalType"].as_str().unwrap_or_default();
    let (family, unit) = name.rsplit_once('-').unwrap_or_default();
    let unit_scale = [("millis", 3), ("micros", 6), ("nanos", 9)].into_iter().find(|(name, _)| *name == unit);
    match (name, &base_type) {
        ("decimal", &AvroType::Bytes(size)) => {
            let scale = if json.get("scale").is_some() { get_size(json, "scale") } else { Some(0) };
            match get_size(json, "precision").zip(scale) {
                Some((precision @ 1.., scale)) if scale <= precision => {
                    AvroType::Decimal { precision, scale, size }
                }
                _ => base_type,
            }
        }
        ("big-decimal", AvroType::Bytes(None)) => AvroType::BigDecimal,
        ("uuid", AvroType::String) => AvroType::Uuid { is_fixed: false },
        ("uuid", AvroType::Bytes(Some(16))) => AvroType::Uuid { is_fixed: true },
        ("date", AvroType::Int) => AvroType::Date,
        ("time-millis", AvroType::Int) => AvroType::Time { scale: 3 },
        ("time-micros", AvroType::Long) => AvroType::Time { scale: 6 },
        ("duration", AvroType::Bytes(Some(12))) => AvroType::Duration,
        (_, AvroType::Long)
            if let ("timestamp" | "local-timestamp", Some((_, scale))) = (family, unit_scale) =>
        {
            AvroType::Timestamp { scale, is_instant: family == "timestamp" }
        }
        _ => base_type,
    }
}
