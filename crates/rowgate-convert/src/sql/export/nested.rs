//! BigQuery's `STRUCT` and `ARRAY` types. In the other dialects, a nested column has a JSON type.

use rowgate_core::schema::{Column, Schema};
use rowgate_core::types::DataType;

use super::SourceColumn;
use super::checks::CONSTRAINT_KEYS;
use super::types::{TypeDeclaration, TypeLimitation, declare_type};
use crate::sql::dialect::Dialect;

const MEMBER_KEYS: [&str; 2] = ["fields", "items"];
/// BigQuery's limit on nested `STRUCT` types.
const MAX_DEPTH: usize = 15;

/// Whether the table gets `STRUCT` and `ARRAY` columns. BigQuery loads those from NDJSON and not from CSV, and
/// then reads binary values only as base64.
pub fn has_native_nested_types(schema: &Schema, dialect: Dialect) -> bool {
    let is_hex = |column: &Column| column.options.get("encoding").is_some_and(|encoding| encoding == "hex");
    dialect == Dialect::BigQuery
        && schema.iter_fields().any(|column| matches!(column.data_type, DataType::Struct(_)))
        && !schema.iter_fields().any(is_hex)
}

/// Replaces the JSON type in `declaration` with a `STRUCT` or an `ARRAY`, if one holds every value of `column`.
pub fn apply_native_type(column: &Column, declaration: &mut TypeDeclaration) {
    let mut is_exact = true;
    let Some(sql) = format_native_type(column, 0, &mut is_exact) else { return };
    (declaration.sql, declaration.limitation) = (sql, None);
    let member_options =
        column.options.iter().filter(|(key, _)| is_exact && MEMBER_KEYS.contains(&key.as_str()));
    declaration.implied_options.extend(member_options.map(|(key, value)| (key.clone(), value.clone())));
}

/// Clears `is_exact` if a member has a constraint that its type does not enforce.
fn format_native_type(column: &Column, depth: usize, is_exact: &mut bool) -> Option<String> {
    let nested = column.nested.as_ref().filter(|_| depth < MAX_DEPTH)?;
    match (&column.data_type, &nested.members[..]) {
        (DataType::Struct(_), fields) if !nested.keeps_extra_fields() => {
            let fields = fields.iter().map(|field| {
                let constraint =
                    if field.is_always_required() && !field.is_warning_only { " NOT NULL" } else { "" };
                let sql = format_member_type(field, depth + 1, is_exact);
                let constraint = if sql.starts_with("ARRAY") { "" } else { constraint };
                format!("{} {sql}{constraint}", Dialect::BigQuery.quote_name(&field.name))
            });
            Some(format!("STRUCT<{}>", fields.collect::<Vec<_>>().join(", ")))
        }
        // An array can contain neither arrays nor nulls.
        (DataType::List(item_type), [item])
            if item_type.get_item_type().is_none()
                && (item.rejects_null_item() || (item.rejects_null() && !item.is_warning_only)) =>
        {
            Some(format!("ARRAY<{}>", format_member_type(item, depth, is_exact)))
        }
        _ => None,
    }
}

fn format_member_type(member: &Column, depth: usize, is_exact: &mut bool) -> String {
    let source = SourceColumn { column: member, path: String::new(), key_width: 0, is_compared: false };
    let (declaration, native_type) =
        (declare_type(&source, Dialect::BigQuery, &mut 0), format_native_type(member, depth, is_exact));
    let is_enforced = |key: &str| match key {
        "format" => member.data_type != DataType::String,
        "max_length" => declaration.is_exact,
        _ => MEMBER_KEYS.contains(&key) && native_type.is_some(),
    };
    *is_exact &= !matches!(declaration.limitation, Some(TypeLimitation::Exceeded(_)))
        && CONSTRAINT_KEYS.iter().all(|key| source.get_enforced_option(key).is_none() || is_enforced(key));
    native_type.unwrap_or(declaration.sql)
}
