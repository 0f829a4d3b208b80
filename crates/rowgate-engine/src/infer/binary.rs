//! Infers `binary` for the byte strings of a columnar input. Their text alone would suggest `string`, which
//! reads them as UTF-8.

use arrow_schema::{DataType as ArrowType, Fields};
use rowgate_core::cell::CellKind;
use rowgate_core::types::DataType;
use serde_json::Value as Json;

use super::profile::Profile;
use super::statistics::TableStatistics;

/// Corrects the inferred `columns`, one for each of `names` that is not `None`, by the input's `fields`.
///
/// A top-level column of bytes stays text if all of its values are, since Hive and Impala write strings that way.
pub fn declare_binary_columns(
    fields: &Fields,
    names: &[Option<String>],
    statistics: &TableStatistics,
    mut columns: Vec<Json>,
    profile: &mut Profile,
) -> Vec<Json> {
    let sources = fields.iter().zip(&statistics.columns).zip(names).filter(|(_, name)| name.is_some());
    for ((((field, source), _), column), column_profile) in
        sources.zip(&mut columns).zip(&mut profile.columns)
    {
        let data_type = get_value_type(field.data_type());
        if !data_type.is_binary() {
            declare_binary_members(data_type, column);
        } else if source.groups.iter().any(|group| group.kind == CellKind::InvalidText) {
            set_binary_type(column);
            (column_profile.data_type, column_profile.min, column_profile.max) =
                (DataType::Binary, None, None);
            column_profile.near_misses.clear();
            column_profile.notes.clear();
        }
    }
    columns
}

/// Inference has seen the nested bytes as base64, or as the text of a UUID or a geometry.
fn declare_binary_members(data_type: &ArrowType, column: &mut Json) {
    let declare_member =
        |data_type: &ArrowType, member: Option<&mut Json>| match (get_value_type(data_type), member) {
            (_, None) => {}
            (data_type, Some(member)) if !data_type.is_binary() => declare_binary_members(data_type, member),
            (_, Some(member)) if matches!(member["type"].as_str(), Some("uuid" | "geography")) => {}
            (_, Some(member)) => set_binary_type(member),
        };
    match data_type {
        ArrowType::Struct(fields) => {
            for member in column.get_mut("fields").and_then(Json::as_array_mut).into_iter().flatten() {
                if let Some((_, field)) = member["name"].as_str().and_then(|name| fields.find(name)) {
                    declare_member(field.data_type(), Some(member));
                }
            }
        }
        // A map with few keys is inferred as a struct.
        ArrowType::Map(entries, _) => {
            let ArrowType::Struct(key_and_value) = entries.data_type() else { return };
            let Some(values) = key_and_value.last() else { return };
            declare_member(values.data_type(), column.get_mut("values"));
            for member in column.get_mut("fields").and_then(Json::as_array_mut).into_iter().flatten() {
                declare_member(values.data_type(), Some(member));
            }
        }
        ArrowType::List(item)
        | ArrowType::LargeList(item)
        | ArrowType::ListView(item)
        | ArrowType::LargeListView(item)
        | ArrowType::FixedSizeList(item, _) => declare_member(item.data_type(), column.get_mut("items")),
        _ => {}
    }
}

/// Returns `data_type` without its dictionary or run-end encoding.
fn get_value_type(data_type: &ArrowType) -> &ArrowType {
    match data_type {
        ArrowType::Dictionary(_, values) => get_value_type(values),
        ArrowType::RunEndEncoded(_, values) => get_value_type(values.data_type()),
        _ => data_type,
    }
}

/// Also removes the options of the previous type.
fn set_binary_type(column: &mut Json) {
    if let Some(settings) = column.as_object_mut() {
        settings.retain(|key, _| matches!(key.as_str(), "name" | "type" | "required"));
        settings.insert("type".to_owned(), "binary".into());
    }
}
