//! Compares the constraints that span columns: keys and rules.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    BATCH_EFFECT, Breaking, Compatible, Diff, NO_EFFECT, SchemaVersion, describe_change, iter_changed_keys,
};
use crate::finding::quote_value;
use crate::schema::Schema;

/// The path of a key in the document, and whether a duplicate is an error.
struct KeyDeclaration {
    path: String,
    is_enforced: bool,
}

fn collect_keys(schema: &Schema) -> BTreeMap<BTreeSet<&str>, KeyDeclaration> {
    let keys = schema.keys.iter().map(|key| {
        let column_setting = key.columns.first().filter(|_| key.is_column_setting);
        let path = match column_setting {
            Some(index) => format!("columns[{index}].unique"),
            None if key.columns == schema.primary_key => "primary_key".to_owned(),
            None => "unique".to_owned(),
        };
        let is_enforced = !column_setting.is_some_and(|&index| schema.get_column(index).is_warning_only);
        (
            key.columns.iter().map(|&index| &*schema.get_column(index).name).collect(),
            KeyDeclaration { path, is_enforced },
        )
    });
    keys.collect()
}

pub(super) fn compare_keys(old: &Schema, new: &Schema, diff: &mut Diff) {
    let (old, new) = (collect_keys(old), collect_keys(new));
    let format_names =
        |names: &BTreeSet<&str>| Vec::from_iter(names.iter().map(|name| quote_value(name))).join(", ");
    let mut enforced = BTreeMap::<_, Vec<_>>::new();
    for (subset, _) in old.iter().filter(|(_, old_key)| old_key.is_enforced) {
        enforced.entry(subset.first()).or_default().push(subset);
    }
    let has_enforced_subset = |names: &BTreeSet<&str>| {
        names
            .iter()
            .filter_map(|first| enforced.get(&Some(first)))
            .flatten()
            .any(|subset| subset.is_subset(names))
    };
    for (names, key) in &new {
        let description = match old.get(names) {
            Some(old_key) if old_key.is_enforced == key.is_enforced => continue,
            Some(_) => "changes severity",
            None => "is added",
        };
        let compatibility = if !key.is_enforced {
            Compatible("duplicates get only a warning")
        } else if has_enforced_subset(names) {
            Compatible("no additional rows are rejected, because a subset of its columns was already unique")
        } else {
            Breaking("rows with a duplicate key are rejected")
        };
        diff.add_change(
            key.path.clone(),
            &format!("the key on {} {description}", format_names(names)),
            compatibility,
        );
    }
    for (names, key) in old.iter().filter(|(names, _)| !new.contains_key(*names)) {
        let description = format!("the key on {} is removed", format_names(names));
        diff.add_change(key.path.clone(), &description, Compatible("duplicates are accepted"));
    }
}

pub(super) fn compare_rules(old: SchemaVersion<'_>, new: SchemaVersion<'_>, diff: &mut Diff) {
    let (old_items, new_items) = (&old.document["rules"], &new.document["rules"]);
    for (index, rule) in new.schema.rules.iter().enumerate() {
        let (path, name, item) = (format!("rules[{index}]"), quote_value(&rule.name), &new_items[index]);
        let mut old_rules = old.schema.rules.iter().enumerate();
        let was_enforced =
            old_rules.any(|(index, old)| !old.is_warning_only && old_items[index]["check"] == item["check"]);
        let classify_rule = || match (rule.is_warning_only, was_enforced) {
            (true, _) => Compatible("rows that fail it get only a warning"),
            (_, true) => {
                Compatible("no additional rows are rejected, because the same check was already enforced")
            }
            _ => Breaking("rows that fail it are rejected"),
        };
        let Some(old_index) = old.schema.rules.iter().position(|old| old.name == rule.name) else {
            diff.add_change(path, &format!("the rule {name} is added"), classify_rule());
            continue;
        };
        for key in iter_changed_keys(&old_items[old_index], item) {
            let compatibility = match key {
                "description" | "message" => Compatible(NO_EFFECT),
                "max_failed" | "max_failed_percent" => Compatible(BATCH_EFFECT),
                _ => classify_rule(),
            };
            let description =
                format!("in the rule {name}, {}", describe_change(key, &old_items[old_index], item));
            diff.add_change(format!("{path}.{key}"), &description, compatibility);
        }
    }
    for (index, rule) in old.schema.rules.iter().enumerate() {
        if new.schema.rules.iter().all(|new| new.name != rule.name) {
            let description = format!("the rule {} is removed", quote_value(&rule.name));
            diff.add_change(format!("rules[{index}]"), &description, Compatible("no row can fail it"));
        }
    }
}
