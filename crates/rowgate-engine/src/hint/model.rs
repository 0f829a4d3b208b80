//! A hint and its fix.

use rowgate_core::schema::Column;
use serde::Serialize;
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

/// The schema change that a hint suggests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Fix {
    /// The column to change. If absent, the keys of `set` are top-level keys of the schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The keys to set, with their complete new values. A list includes its existing items.
    #[schema(value_type = Object)]
    pub set: Map<String, Json>,
}

impl Fix {
    pub(super) fn from_schema_key(key: &str, value: Json) -> Self {
        Self { column: None, set: Map::from_iter([(key.to_owned(), value)]) }
    }
}

/// An explanation of a finding group.
pub struct Hint {
    pub text: String,
    /// `None` if the hint suggests no specific schema change.
    pub fix: Option<Fix>,
}

impl Hint {
    pub(super) fn from_text(text: String) -> Self {
        Self { text, fix: None }
    }

    /// Converts a fix for the member of `parent` with `field_id` to a fix for `parent`, a top-level column.
    pub fn move_fix_to_parent(mut self, parent: &Column, field_id: usize) -> Self {
        if let Some(fix) = self.fix.as_mut().filter(|fix| fix.column.is_some()) {
            fix.column = Some(parent.name.clone());
            fix.set = nest_patch(parent, field_id, std::mem::take(&mut fix.set));
        }
        self
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.text = format!("{} {}", self.text, other.text);
        match (&mut self.fix, other.fix) {
            (Some(fix), Some(other_fix)) => fix.set.extend(other_fix.set),
            (fix, other_fix) => *fix = fix.take().or(other_fix),
        }
        self
    }
}

/// Returns the keys to set on `column` so that its member with `field_id` gets the keys of `patch`.
fn nest_patch(column: &Column, field_id: usize, patch: Map<String, Json>) -> Map<String, Json> {
    let Some(index) = column.find_member_index(field_id) else { return patch };
    let member = &column.members()[index];
    let mut options = (*member.options).clone();
    options.extend(nest_patch(member, field_id, patch));
    Map::from_iter([match column.options.get("fields").cloned() {
        Some(mut fields) => {
            fields[index] = options.into();
            ("fields".to_owned(), fields)
        }
        None => (column.format_member_key(index), options.into()),
    }])
}
