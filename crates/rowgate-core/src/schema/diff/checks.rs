//! Compares the `checks` of two documents. Like a gate, a check rejects no row, so no change is breaking.

use serde_json::Value as Json;

use super::{BATCH_EFFECT, Compatible, Diff, NO_EFFECT, describe_change, iter_changed_keys};
use crate::finding::quote_value;
use crate::types::scalar_to_text;

/// Returns the name and the mapping of each check in a valid `document`.
fn list_checks(document: &Json) -> Vec<(String, &Json)> {
    let items = document["checks"].as_array().into_iter().flatten();
    items.map(|item| (scalar_to_text(&item["name"]).unwrap_or_default(), item)).collect()
}

/// Adds the changes between the checks of two schema or dataset documents.
pub(crate) fn compare_checks(old: &Json, new: &Json, diff: &mut Diff) {
    let (old_checks, new_checks) = (list_checks(old), list_checks(new));
    for (index, (name, item)) in new_checks.iter().enumerate() {
        let (path, subject) = (format!("checks[{index}]"), format!("the check {}", quote_value(name)));
        let Some((_, old_item)) = old_checks.iter().find(|(old_name, _)| old_name == name) else {
            diff.add_change(path, &format!("{subject} is added"), Compatible(BATCH_EFFECT));
            continue;
        };
        for key in iter_changed_keys(old_item, item) {
            let effect = if matches!(key, "description" | "message") { NO_EFFECT } else { BATCH_EFFECT };
            let description = format!("in {subject}, {}", describe_change(key, old_item, item));
            diff.add_change(format!("{path}.{key}"), &description, Compatible(effect));
        }
    }
    for (index, (name, _)) in old_checks.iter().enumerate() {
        if new_checks.iter().all(|(new_name, _)| new_name != name) {
            let description = format!("the check {} is removed", quote_value(name));
            diff.add_change(format!("checks[{index}]"), &description, Compatible("no batch can fail it"));
        }
    }
}
