//! The nested types of BigQuery and Snowflake.

use rowgate_core::schema::MAX_NESTING_DEPTH;
use rowgate_core::types::DataType;
use serde_json::{Map, Value as Json};

use super::{SqlType, TypeMapping};
use crate::sql::dialect::Dialect;
use crate::sql::script::Cursor;

/// Maps `STRUCT<..>` and `ARRAY<..>`, or `OBJECT(..)`, `ARRAY(..)` and `MAP(..)`. Returns `None` for another
/// type, and for one with a member that no column can validate.
pub fn map_nested_type(sql_type: &SqlType<'_>, dialect: Dialect, depth: usize) -> Option<TypeMapping> {
    if !matches!(dialect, Dialect::BigQuery | Dialect::Snowflake) || depth == MAX_NESTING_DEPTH {
        return None;
    }
    let (type_name, key, members): (_, _, Json) = match (&*sql_type.name, &sql_type.arguments[..]) {
        ("struct" | "object", fields @ [_, ..]) => {
            let map_field = |field: &Cursor<'_>| {
                let mut field = *field;
                let mut options = Map::from_iter([("name".to_owned(), field.take_name()?.into())]);
                options.extend(map_member(field, dialect, depth)?);
                Some(Json::Object(options))
            };
            ("struct", "fields", fields.iter().map(map_field).collect::<Option<_>>()?)
        }
        ("array", &[item]) => {
            let mut options = map_member(item, dialect, depth)?;
            if dialect == Dialect::Snowflake {
                options.entry("required").or_insert(false.into());
            }
            ("list", "items", options.into())
        }
        ("map", &[key, value]) if key.starts_with("varchar") && key.len() == 1 => {
            ("map", "values", map_member(value, dialect, depth)?.into())
        }
        _ => return None,
    };
    Some(TypeMapping::new(DataType::from_name(type_name)?).with_option(key, members))
}

/// Maps a member's type, which `NOT NULL` and `OPTIONS` may follow.
fn map_member(mut definition: Cursor<'_>, dialect: Dialect, depth: usize) -> Option<Map<String, Json>> {
    let sql_type = SqlType::parse(definition.take_until(&["not null", "options"]));
    let mapping = map_nested_type(&sql_type, dialect, depth + 1).or_else(|| sql_type.to_mapping(dialect))?;
    // A rule cannot read the members of a list or a map.
    let mut options = mapping.rule.is_none().then_some(mapping.options)?;
    options.extend(mapping.json_storage.map(|storage| ("storage".to_owned(), storage.into())));
    options.extend(definition.starts_with("not null").then(|| ("required".to_owned(), true.into())));
    Some(options)
}
