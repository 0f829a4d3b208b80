//! Maps the name of a database type, as a data contract or a dbt model gives it, to column options.

use serde_json::{Map, Value as Json, json};

use crate::column_builder::{ColumnBuilder, get_data_type};
use crate::language::Options;
use crate::sql::{Dialect, map_type_name};
use rowgate_core::error::Error;
use rowgate_core::types::DataType;

pub fn parse_dialect(options: &Options) -> Result<Option<Dialect>, Error> {
    options.dialect.as_deref().map(Dialect::from_name).transpose()
}

/// Sets the type of `builder` and its limits, if `type_name` is known and `accepts` its mapping. Returns whether
/// it did.
pub fn apply_physical_type(
    builder: &mut ColumnBuilder,
    type_name: &str,
    dialect: Option<Dialect>,
    accepts: impl Fn(&DataType) -> bool,
) -> bool {
    let exact = dialect.and_then(|dialect| map_type_name(type_name, dialect, &builder.quote_name()));
    let mapping = exact.or_else(|| Some((map_common_type(type_name)?, None)));
    let Some((options, condition)) = mapping.filter(|(options, _)| accepts(&get_data_type(options))) else {
        return false;
    };
    builder.options.extend(options);
    builder.conditions.extend(condition);
    true
}

/// Applies only the limits that `type_name` has in every common database. `int`, for example, has 32 bits in
/// PostgreSQL and 64 in BigQuery.
fn map_common_type(type_name: &str) -> Option<Map<String, Json>> {
    let type_name = type_name.trim().to_lowercase();
    let (name, rest) = type_name.split_once(['(', '<']).unwrap_or((&type_name, ""));
    let mut arguments = rest.split([',', ')']).map(|argument| argument.trim().parse::<u32>().ok());
    let (first, second) = (arguments.next().flatten(), arguments.next().flatten());
    let options = match name.trim() {
        _ if type_name.ends_with("[]") => json!({"type": "json", "kinds": ["array"]}),
        "string" | "text" | "varchar" | "varchar2" | "nvarchar" | "nvarchar2" | "char" | "nchar"
        | "character" | "character varying" | "bpchar" | "clob" => {
            json!({"type": "string", "max_length": first})
        }
        "int2" | "int16" | "short" => json!({"type": "int16"}),
        "int4" | "int32" => json!({"type": "int32"}),
        "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" | "int8" | "int64" | "long"
        | "serial" | "bigserial" => json!({"type": "int64"}),
        "decimal" | "numeric" | "number" | "bignumeric" => {
            json!({"type": "decimal", "precision": first, "scale": first.map(|_| second.unwrap_or(0))})
        }
        "float" | "float4" | "float8" | "float32" | "float64" | "real" | "double" | "double precision" => {
            json!({"type": "float64"})
        }
        "bool" | "boolean" => json!({"type": "boolean"}),
        "date" => json!({"type": "date"}),
        "uuid" | "uniqueidentifier" => json!({"type": "uuid"}),
        "json" | "jsonb" => json!({"type": "json"}),
        "array" | "list" => json!({"type": "json", "kinds": ["array"]}),
        "struct" | "record" | "object" | "map" => json!({"type": "json", "kinds": ["object"]}),
        "variant" | "super" => json!({"type": "any"}),
        name if name.starts_with("timestamp") || name.starts_with("datetime") => json!({"type": "timestamp"}),
        name if name.starts_with("time") => json!({"type": "time"}),
        _ => return None,
    };
    let Json::Object(mut options) = options else { return None };
    options.retain(|_, value| !value.is_null());
    Some(options)
}
