//! Compares two schema versions. A change is breaking unless it is known to be compatible.

mod checks;
mod columns;
mod dataset;
mod options;
mod rows;

use serde::Serialize;
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

pub(crate) use self::checks::compare_checks;
use super::{ExtraColumns, Schema};
use crate::error::{CoreError, Error, SchemaError};
use crate::finding::truncate_value;

const UNKNOWN_EFFECT: &str = "previously accepted rows may be parsed differently or rejected";
const NO_EFFECT: &str = "no row's result changes";
const BATCH_EFFECT: &str = "no row's result changes, but a batch's `passed` may change";
const KEYS_NOTE: &str = "a previously rejected row may now be accepted, so that a later \
    row with the same key becomes the duplicate; a batch with no rejected rows is not affected";

/// One difference between two schemas.
#[derive(Debug, Serialize, ToSchema)]
pub struct Change {
    /// The path in the new document, or in the old one for a removal.
    #[schema(example = "columns[1].max_length")]
    pub path: String,
    /// Whether a previously accepted row could be rejected, or a column is removed, renamed, retyped or
    /// moved.
    pub breaking: bool,
    pub reason: String,
}

/// All differences between two schemas.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Diff {
    pub changes: Vec<Change>,
    /// Effects that are not specific to one change.
    pub notes: Vec<String>,
}

/// A document and its compiled schema.
#[derive(Clone, Copy)]
struct SchemaVersion<'a> {
    document: &'a Json,
    schema: &'a Schema,
}

/// The classification of a change, with its consequence as a clause.
enum Compatibility {
    Compatible(&'static str),
    Breaking(&'static str),
}
use Compatibility::{Breaking, Compatible};

impl Diff {
    /// Compiles and compares two documents.
    ///
    /// # Errors
    ///
    /// Fails if `new` is invalid.
    pub fn compare_documents(old: &Json, new: &Json) -> Result<Self, Error> {
        let new = Schema::compile(new)?;
        Ok(Self::compare_schemas(Schema::compile(old).ok().as_ref(), &new))
    }

    /// Compares two compiled schemas. `old` is `None` if its document is invalid.
    pub fn compare_schemas(old: Option<&Schema>, new: &Schema) -> Self {
        let mut diff = Self::default();
        // A stored version that no longer compiles must still be replaceable.
        let Some(old) = old else {
            diff.add_change(
                String::new(),
                "the old version is no longer valid",
                Breaking("it cannot be compared"),
            );
            return diff;
        };
        let [old, new] = [old, new].map(|schema| SchemaVersion { document: &schema.document, schema });
        columns::compare_columns(old, new, &mut diff);
        rows::compare_keys(old.schema, new.schema, &mut diff);
        rows::compare_rules(old, new, &mut diff);
        let may_accept_more_rows = !diff.changes.is_empty();
        if may_accept_more_rows && !new.schema.keys.is_empty() {
            diff.notes.push(format!("if a check is relaxed, {KEYS_NOTE}"));
        }
        compare_checks(old.document, new.document, &mut diff);
        for key in iter_changed_keys(old.document, new.document) {
            if let Some(compatibility) = classify_setting_change(key, old.schema, new.schema) {
                diff.add_change(
                    key.to_owned(),
                    &describe_change(key, old.document, new.document),
                    compatibility,
                );
            }
        }
        diff
    }

    /// Returns whether any change is breaking.
    pub fn is_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }

    /// Checks that no change is breaking.
    ///
    /// # Errors
    ///
    /// Returns [`CoreError::BreakingChange`] with every breaking change.
    pub fn require_compatible(&self) -> Result<(), Error> {
        let breaking = self.changes.iter().filter(|change| change.breaking);
        let changes: Vec<_> = breaking
            .map(|change| SchemaError { path: change.path.clone(), message: change.reason.clone() })
            .collect();
        if changes.is_empty() { Ok(()) } else { Err(CoreError::BreakingChange { changes }.into()) }
    }

    fn add_change(&mut self, path: String, description: &str, compatibility: Compatibility) {
        let (Compatible(consequence) | Breaking(consequence)) = compatibility;
        let breaking = matches!(compatibility, Breaking(_));
        self.changes.push(Change { path, breaking, reason: format!("{description}, so {consequence}") });
    }
}

/// Classifies a change to the top-level `key`. Returns `None` for a key that another module compares.
fn classify_setting_change(key: &str, old: &Schema, new: &Schema) -> Option<Compatibility> {
    Some(match key {
        "columns" | "unique" | "rules" | "checks" => return None,
        "description" | "meta" => Compatible(NO_EFFECT),
        "primary_key" | "null_values" => Compatible("its effect is listed with each affected column and key"),
        "gates" | "drift" => Compatible(BATCH_EFFECT),
        "fixed_width" => Breaking("text input is split into records and cells differently"),
        "json_schema" if new.json_schema.is_none() => Compatible("no row can fail it"),
        "json_schema" => Breaking("previously accepted rows may be rejected"),
        "exact_keys" => Breaking("a JSON key may match another column, or none"),
        "strict_json" if new.strict_json && !old.strict_json => {
            Breaking("a JSON value of another type, such as \"5\" for 5, is rejected")
        }
        "strict_json" => Compatible("every previously accepted JSON value is still accepted"),
        "extra_columns" => classify_extras_change(old.extra_columns, new.extra_columns),
        _ => Breaking(UNKNOWN_EFFECT),
    })
}

/// Classifies a change to `extra_columns` or `extra_fields`.
fn classify_extras_change(old: Option<ExtraColumns>, new: Option<ExtraColumns>) -> Compatibility {
    use ExtraColumns::{Ignore, Keep, Reject};
    match (old, new) {
        _ if old == new => Compatible(NO_EFFECT),
        (Some(Keep), _) => Breaking("extra columns are no longer in the output"),
        (Some(Reject), _) | (None, Some(Ignore)) => Compatible("fewer extra columns are rejected"),
        (_, Some(Keep)) => Breaking("previously ignored columns are added to the output"),
        _ => Breaking("previously ignored columns may be rejected"),
    }
}

/// Yields the keys whose values differ between the objects `old` and `new`.
fn iter_changed_keys<'a>(old: &'a Json, new: &'a Json) -> impl Iterator<Item = &'a str> {
    let keys = |object: &'a Json| object.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let removed = keys(old).filter(move |key| new.get(key).is_none());
    keys(new).filter(move |key| old.get(key) != new.get(key)).chain(removed)
}

/// Describes the change to `key`, as in "`max` changes from 9 to 5".
fn describe_change(key: &str, old: &Json, new: &Json) -> String {
    match [old, new].map(|object| object.get(key).map(|value| truncate_value(&value.to_string()))) {
        [Some(old), Some(new)] => format!("`{key}` changes from {old} to {new}"),
        [None, Some(new)] => format!("`{key}` is set to {new}"),
        [_, None] => format!("`{key}` is removed"),
    }
}
