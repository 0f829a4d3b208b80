//! Selects `struct`, `list` or `map` for a column whose values are all JSON objects, or all arrays.

use rowgate_core::cell::CellKind;
use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::types::{ColumnType, DataType};
use serde_json::{Value as Json, json};

use super::TypeSelector;
use crate::infer::statistics::{ColumnStatistics, MemberStatistics};

impl TypeSelector<'_> {
    /// Returns the type and the members of a column that has `value_count` values of type `json`, and adds
    /// the notes about its members. Returns `None` if the values have no common shape.
    pub(super) fn infer_nested_type(
        &self,
        name: &str,
        members: &MemberStatistics,
        value_count: u64,
        notes: &mut Vec<Message>,
    ) -> Option<Json> {
        if members.is_irregular {
            return None;
        }
        self.remaining_fields.set(self.remaining_fields.get().checked_sub(members.fields.len().max(1))?);
        if members.array_count == value_count && !members.items.groups.is_empty() {
            return Some(json!({"type": "list", "items": self.infer_items(name, &members.items, notes)}));
        }
        if members.object_count != value_count {
            return None;
        }
        if let Some(values) = &members.map_values {
            return Some(json!({"type": "map", "values": self.infer_unnamed_member(name, values, notes)}));
        }
        let fields = members.fields.iter().map(|field| {
            let (settings, field_notes) = self.infer_member(&field.name, &field.values, value_count);
            notes.extend(field_notes.into_iter().map(|note| message!(quote_value(&field.name), ": ", note)));
            settings
        });
        let fields: Vec<Json> = fields.collect();
        (!fields.is_empty()).then(|| json!({"type": "struct", "fields": fields}))
    }

    /// `row_count` is the number of values that the member could have had.
    fn infer_member(
        &self,
        name: &str,
        statistics: &ColumnStatistics,
        row_count: u64,
    ) -> (Json, Vec<Message>) {
        let selector = TypeSelector { row_count, malformed_row_count: 0, ..*self };
        let (settings, profile) = selector.infer_column(name, statistics);
        let near_misses =
            profile.near_misses.iter().map(|near_miss| Message::from(near_miss.message.as_str()));
        (settings, near_misses.chain(profile.notes).collect())
    }

    /// `name` is that of the list or map, which can suggest a date format.
    fn infer_unnamed_member(
        &self,
        name: &str,
        statistics: &ColumnStatistics,
        notes: &mut Vec<Message>,
    ) -> Json {
        let (mut settings, member_notes) = self.infer_member(name, statistics, statistics.count_values());
        if let Some(settings) = settings.as_object_mut() {
            settings.shift_remove("name");
        }
        notes.extend(member_notes);
        settings
    }

    /// Unlike other members, an item must have the JSON type of its column, and `""` is not a null.
    fn infer_items(&self, name: &str, statistics: &ColumnStatistics, notes: &mut Vec<Message>) -> Json {
        let mut item_notes = Vec::new();
        let mut settings = self.infer_unnamed_member(name, statistics, &mut item_notes);
        let item_type = settings
            .as_object()
            .and_then(|options| ColumnType::from_options(&DataType::from_options(options)?, options).ok());
        let mut groups = statistics.groups.iter().filter(|group| group.kind != CellKind::Missing);
        let accepts_every_item = item_type.is_some_and(|item_type| {
            groups.clone().all(|group| item_type.accepts_json_kind(group.kind) && !group.is_null())
        });
        if accepts_every_item {
            notes.extend(item_notes);
        } else {
            let has_only_strings = groups.all(|group| group.kind == CellKind::JsonString);
            settings = json!({"type": if has_only_strings { DataType::String } else { DataType::Any }});
        }
        if statistics.groups.iter().any(|group| group.kind == CellKind::Missing) {
            settings["required"] = false.into();
        } else if let Some(settings) = settings.as_object_mut() {
            settings.shift_remove("required");
        }
        settings
    }
}
