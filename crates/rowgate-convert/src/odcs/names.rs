//! The names of the elements of a data contract.

use serde_json::Value as Json;

use crate::text::to_unquoted_string;

/// The name of a table or a property in the data.
pub fn get_physical_name(element: &Json) -> String {
    element.get("physicalName").or(element.get("name")).map(to_unquoted_string).unwrap_or_default()
}
