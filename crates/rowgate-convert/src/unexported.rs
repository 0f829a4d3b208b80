//! Tracks the options that an exporter has not yet written. Every remaining option is reported, so a new
//! schema option counts as a lost check until an exporter handles it.

use serde_json::{Map, Value as Json};

use crate::diagnostics::Diagnostics;
use crate::text::to_unquoted_string;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Column, Schema};
use rowgate_core::types::OutputKind;

/// Keys that do not affect validation, or that exporters read from the compiled schema.
const UNREPORTED_KEYS: &[&str] = &[
    "name",
    "type",
    "description",
    "message",
    "meta",
    "severity",
    "columns",
    "rules",
    "checks",
    "max_failed",
    "max_failed_percent",
];
/// Keys that control parsing or reporting, and do not restrict values.
const NON_VALIDATING_KEYS: &[&str] = &[
    "aliases",
    "path",
    "default",
    "absent_is_null",
    "null_values",
    "empty_cell_is_null",
    "trim",
    "sensitive",
    "decimal_mark",
    "group_mark",
    "percent",
    "affixes",
    "implied_scale",
    "sign",
    "ignore_case",
    "width",
    "start",
    "fixed_width",
    "allow_non_finite",
    "true_values",
    "false_values",
    "timezone",
    "delimiter",
    "strict_json",
    "exact_keys",
    "nullable",
    "csv",
    "json",
    "gates",
    "drift",
];
/// The options that `severity: warning` does not downgrade to warnings.
const TYPE_OPTIONS: &[&str] =
    &["precision", "scale", "encoding", "items", "fields", "values", "kinds", "key_ignores", "nulls_collide"];

pub struct UnexportedOptions {
    pub options: Map<String, Json>,
    /// The document path of an option, without its key.
    path_prefix: String,
    subject: String,
    is_temporal: bool,
}

impl UnexportedOptions {
    pub fn from_schema(schema: &Schema) -> Self {
        let mut keys = schema.document.as_object().cloned().unwrap_or_default();
        keys.retain(|key, value| key != "extra_columns" || value == "reject");
        Self {
            options: keys,
            path_prefix: String::new(),
            subject: "the schema".to_owned(),
            is_temporal: false,
        }
    }

    pub fn from_column(index: usize, column: &Column, diagnostics: &mut Diagnostics) -> Self {
        Self::from_member(format!("columns[{index}]."), column, diagnostics)
    }

    /// Like [`Self::from_column`], for a column at any depth.
    pub fn from_member(path_prefix: String, column: &Column, diagnostics: &mut Diagnostics) -> Self {
        let name = if column.name.is_empty() { &column.pointer } else { &column.name };
        let mut unexported = Self {
            options: (*column.options).clone(),
            path_prefix,
            subject: format!("column {}", quote_value(name)),
            is_temporal: column.data_type.is_temporal(),
        };
        unexported.options.retain(|key, value| match &**key {
            "default" => !value.is_null(),
            "absent_is_null" => value == false,
            "json_schema" => value != true,
            "length_unit" => value != "chars",
            // With `nullable: true`, `required` does not reject a null.
            "required" => value == true && !column.requires_key,
            "offset" => value != "optional",
            "precision" if column.data_type.is_temporal() => value != 9,
            _ => value != false,
        });
        if column.is_warning_only {
            let warning_keys = unexported
                .options
                .keys()
                .filter(|key| unexported.is_check(key) && !TYPE_OPTIONS.contains(&key.as_str()));
            for key in warning_keys.cloned().collect::<Vec<_>>() {
                diagnostics
                    .add_note(format!("`{key}` of {} only warns, so it is not exported", unexported.subject));
                unexported.take(&key);
            }
        }
        unexported
    }

    fn is_check(&self, key: &str) -> bool {
        !(UNREPORTED_KEYS.contains(&key)
            || NON_VALIDATING_KEYS.contains(&key)
            || (self.is_temporal && key == "format"))
    }

    pub fn take(&mut self, key: &str) -> Option<Json> {
        self.options.shift_remove(key)
    }

    pub fn take_if(&mut self, key: &str, is_exportable: impl FnOnce(&Json) -> bool) -> Option<Json> {
        self.options.get(key).is_some_and(is_exportable).then(|| self.take(key))?
    }

    /// Moves each option in `names` to `target`, under the second name of its pair.
    pub fn move_options(&mut self, names: &[(&str, &str)], target: &mut Json) {
        for (key, name) in names {
            if let Some(value) = self.take(key) {
                target[name] = value;
            }
        }
    }

    /// Records a loss: `language` cannot express the option `key`, or its value.
    pub fn report_loss(&self, key: &str, language: &str, diagnostics: &mut Diagnostics) {
        diagnostics.add_loss(
            format!("{}{key}", self.path_prefix),
            format!("{language} cannot express `{key}` of {}", self.subject),
        );
    }

    pub fn report_remaining(self, language: &str, diagnostics: &mut Diagnostics) {
        let reportable = self.options.keys().filter(|key| !UNREPORTED_KEYS.contains(&key.as_str()));
        let (checks, rest): (Vec<_>, Vec<_>) = reportable.partition(|key| self.is_check(key));
        checks.iter().for_each(|key| self.report_loss(key, language, diagnostics));
        if !rest.is_empty() {
            let names: Vec<_> = rest.iter().map(|key| format!("`{key}`")).collect();
            diagnostics.add_note(format!(
                "{language} has no equivalent for {} of {}",
                names.join(", "),
                self.subject
            ));
        }
    }
}

/// Reports the checks and the `max_failed` settings of `schema`, for a `language` that constrains only rows.
pub fn report_batch_checks(schema: &Schema, language: &str, diagnostics: &mut Diagnostics) {
    report_checks(&schema.document, language, diagnostics);
    report_thresholds(schema, language, diagnostics);
}

/// Reports the `checks` of a schema or dataset `document`.
pub fn report_checks(document: &Json, language: &str, diagnostics: &mut Diagnostics) {
    for (index, check) in document["checks"].as_array().into_iter().flatten().enumerate() {
        let text = format!(
            "{language} cannot express the check {}",
            quote_value(&to_unquoted_string(&check["name"]))
        );
        if check["severity"] == "warning" {
            diagnostics.add_note(format!("{text}, which only warns"));
        } else {
            diagnostics.add_loss(format!("checks[{index}]"), text);
        }
    }
}

/// Reports the `max_failed` settings of `schema`.
pub fn report_thresholds(schema: &Schema, language: &str, diagnostics: &mut Diagnostics) {
    for threshold in schema.checks.thresholds() {
        diagnostics
            .add_loss(threshold.path.clone(), format!("{language} cannot express {}", threshold.describe()));
    }
}

/// Reports every rule and check of `schema` as unexported, for a `language` without rules.
pub fn report_rules(schema: &Schema, language: &str, diagnostics: &mut Diagnostics) {
    report_batch_checks(schema, language, diagnostics);
    for (index, rule) in schema.rules.iter().enumerate() {
        let text = format!("{language} cannot express the rule {}", quote_value(&rule.name));
        if rule.is_warning_only {
            diagnostics.add_note(format!("{text}, which only warns"));
        } else {
            diagnostics.add_loss(format!("rules[{index}]"), text);
        }
    }
}

/// Whether a null rejects the row.
pub fn is_null_rejected(column: &Column) -> bool {
    column.rejects_null() && (column.in_primary_key || !column.is_warning_only)
}

/// Converts a schema constant, such as an `enum` member, to its JSON form in accepted rows.
pub fn to_canonical_constant(column: &Column, value: &Json) -> Json {
    let text = to_unquoted_string(value);
    let kind = match value {
        // A numeric constant is canonical, regardless of the column's separators.
        _ if column.value_type.get_decimal_separator().is_some() => CellKind::Number,
        Json::Number(_) if !column.data_type.is_temporal() => CellKind::Number,
        Json::Bool(_) => CellKind::Bool,
        Json::Array(_) | Json::Object(_) => CellKind::JsonContainer,
        _ => CellKind::Text,
    };
    let mut bytes = Vec::new();
    match column.write_normalized(Cell { kind, text: &text }, &mut bytes) {
        OutputKind::Text => String::from_utf8_lossy(&bytes).into(),
        OutputKind::Unquoted | OutputKind::Json => {
            serde_json::from_slice(&bytes).unwrap_or_else(|_| value.clone())
        }
        // The constant is in ISO 8601, not in the column's `format`.
        OutputKind::Null => value.clone(),
    }
}

/// The default of `column`, in its JSON form in accepted rows.
pub fn get_canonical_default(column: &Column) -> Option<Json> {
    let (kind, text) = column.default.as_ref()?;
    let parsed = (*kind != CellKind::JsonString).then(|| text.parse().ok()).flatten();
    Some(to_canonical_constant(column, &parsed.unwrap_or_else(|| Json::from(&**text))))
}
