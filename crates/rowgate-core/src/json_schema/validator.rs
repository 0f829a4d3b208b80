//! Compiles a JSON Schema, and converts its errors to violations.

use std::sync::Arc;

use jsonschema::error::ValidationErrorKind as ErrorKind;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value as Json};

use super::instance::{
    Budget, ExceededLimit, Metered, MeteredJson, get_stack_address, measure_value, run_metered,
};
use super::link::{iter_subschemas, link_schema};
use crate::finding::{FindingCode, Violation, truncate_value};
use crate::types::PatternCompiler;

/// The maximum size of the errors of one value. Past it, only the first error is reported.
pub const MAX_ERROR_BYTES: usize = 8 << 20;
const MAX_BACKTRACK_STEPS: usize = 100_000;
const MAX_REGEX_BYTES: usize = 2 << 20;
const MAX_REGEX_CACHE_BYTES: usize = 64 << 10;
/// The size of a compiled schema, as a multiple of that of its document.
const COMPILED_SIZE_FACTOR: usize = 6;
const MAX_MESSAGE_CHARS: usize = 300;

/// The evaluation was stopped by the caller's work meter.
#[derive(Debug)]
pub struct Interrupted;

/// A failed assertion.
#[derive(Debug)]
pub struct JsonViolation {
    /// The keys and indexes from the evaluated value to the one that fails.
    pub segments: Vec<String>,
    /// The message contains no value, but may contain keys.
    pub violation: Violation,
    /// The truncated text of the failing value, if it is a scalar other than null.
    pub value: Option<String>,
}

/// A compiled JSON Schema.
pub struct JsonSchema {
    /// The linked document.
    pub document: Json,
    validator: Validator<MeteredJson>,
    can_backtrack: bool,
}

impl std::fmt::Debug for JsonSchema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.document.fmt(formatter)
    }
}

impl JsonSchema {
    /// Compiles `source`, and counts its memory on `patterns`.
    ///
    /// # Errors
    ///
    /// Returns a message if `source` is invalid, refers to another document, or exceeds a limit.
    pub fn compile(source: &Json, patterns: &mut PatternCompiler) -> Result<Self, String> {
        let linked = link_schema(source, "", Arc::default())
            .and_then(|mut linked| linked.unresolved_references.pop().map_or(Ok(linked.document), Err));
        let document = linked.map_err(|error| format!("{}: {}", error.path, error.message))?;
        let mut sources = Vec::new();
        let definitions = document["$defs"].as_object().into_iter().flat_map(Map::values);
        definitions.chain([&document]).for_each(|schema| collect_patterns(schema, &mut sources));
        sources.sort_unstable();
        sources.dedup();
        let regex_bytes: usize = sources.iter().map(|source| estimate_regex_bytes(source)).sum();
        if !patterns.try_reserve(COMPILED_SIZE_FACTOR * measure_value(&document) + regex_bytes) {
            return Err("the JSON Schema is too large".to_owned());
        }
        let can_backtrack = sources.iter().any(|source| {
            let has_backreference = source
                .split('\\')
                .skip(1)
                .any(|rest| rest.starts_with(|c| matches!(c, '1'..='9' | 'k' | 'b' | 'B')));
            has_backreference || source.split("(?").skip(1).any(|rest| !rest.starts_with(':'))
        });
        let pattern_options = PatternOptions::fancy_regex()
            .backtrack_limit(MAX_BACKTRACK_STEPS)
            .size_limit(MAX_REGEX_BYTES)
            .dfa_size_limit(MAX_REGEX_CACHE_BYTES);
        let validator = jsonschema::options_for::<MeteredJson>()
            .offline()
            .with_draft(Draft::Draft202012)
            .should_validate_formats(true)
            .with_pattern_options(pattern_options)
            .build(&document)
            .map_err(|error| {
                format!("#{}: {}", error.instance_path(), truncate_message(&error.to_string()))
            })?;
        Ok(Self { document, validator, can_backtrack })
    }

    fn run_metered<T>(
        &self,
        value: &Json,
        try_add_work: &dyn Fn(usize) -> bool,
        max_error_bytes: usize,
        evaluate: impl FnOnce(Metered<'_, Json>) -> T,
    ) -> Result<T, ExceededLimit> {
        let string_work_units = if self.can_backtrack { MAX_BACKTRACK_STEPS / 10 } else { 0 };
        let (remaining_error_bytes, stack_address) = (max_error_bytes.into(), get_stack_address());
        run_metered(
            value,
            &Budget { try_add_work, string_work_units, remaining_error_bytes, stack_address },
            evaluate,
        )
    }

    /// Returns whether `value` is valid. It is not if `try_add_work` returns false.
    pub fn is_valid(&self, value: &Json, try_add_work: &dyn Fn(usize) -> bool) -> bool {
        self.run_metered(value, try_add_work, usize::MAX, |node| self.validator.is_valid(node)) == Ok(true)
    }

    /// Returns at least one and at most `max_count` violations of `value`, which must be invalid.
    ///
    /// # Errors
    ///
    /// Fails if `try_add_work` returns false.
    pub fn find_violations(
        &self,
        value: &Json,
        max_count: usize,
        try_add_work: &dyn Fn(usize) -> bool,
    ) -> Result<Vec<JsonViolation>, Interrupted> {
        let mut result = self.run_metered(value, try_add_work, MAX_ERROR_BYTES, |node| {
            Vec::from_iter(
                self.validator.iter_errors(node).take(max_count.max(1)).map(|error| convert_error(&error)),
            )
        });
        if matches!(result, Err(ExceededLimit::ErrorBytes)) {
            result = self.run_metered(value, try_add_work, MAX_ERROR_BYTES, |node| {
                Vec::from_iter(self.validator.validate(node).err().map(|error| convert_error(&error)))
            });
        }
        let message = match result {
            Ok(violations) if !violations.is_empty() => return Ok(violations),
            Err(ExceededLimit::Work) => return Err(Interrupted),
            Err(ExceededLimit::Stack) => "the value is nested too deeply to evaluate `json_schema`",
            _ => "the value is not valid under `json_schema`",
        };
        let violation = Violation::new(FindingCode::NotAllowed, message);
        Ok(vec![JsonViolation { segments: Vec::new(), violation, value: None }])
    }
}

fn collect_patterns<'a>(schema: &'a Json, sources: &mut Vec<&'a str>) {
    sources.extend(schema["pattern"].as_str());
    sources
        .extend(schema["patternProperties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str));
    iter_subschemas(schema).for_each(|(_, subschema)| collect_patterns(subschema, sources));
}

/// Estimates the size of a compiled pattern, which grows with its counted repetitions and Unicode classes.
fn estimate_regex_bytes(source: &str) -> usize {
    let parse_bound =
        |rest: &str| rest.split('}').next()?.split(',').filter_map(|bound| bound.parse().ok()).max();
    let bounds = source.split('{').skip(1).filter_map(parse_bound);
    let repetitions: usize = if source.contains("){") {
        bounds.fold(1, |product: usize, bound: usize| product.saturating_mul(bound.max(1)))
    } else {
        bounds.max().unwrap_or(1)
    };
    let class_bytes = 20_000 * (source.matches(r"\p").count() + source.matches(r"\P").count());
    (8 << 10) + (40 * source.len() + class_bytes).saturating_mul(repetitions).min(MAX_REGEX_BYTES)
}

fn truncate_message(message: &str) -> String {
    match message.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => format!("{}…", &message[..end]),
        None => message.to_owned(),
    }
}

fn convert_error(error: &ValidationError<'_>) -> JsonViolation {
    let pointer = error.instance_path().as_str();
    let mut segments: Vec<_> =
        pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect();
    let code = match error.kind() {
        ErrorKind::Required { property } => {
            segments.extend(property.as_str().map(str::to_owned));
            FindingCode::Required
        }
        ErrorKind::Type { .. } => FindingCode::WrongType,
        ErrorKind::Format { .. } => FindingCode::WrongFormat,
        ErrorKind::Minimum { .. }
        | ErrorKind::Maximum { .. }
        | ErrorKind::ExclusiveMinimum { .. }
        | ErrorKind::ExclusiveMaximum { .. } => FindingCode::OutOfRange,
        ErrorKind::MaxLength { .. } | ErrorKind::MaxItems { .. } | ErrorKind::MaxProperties { .. } => {
            FindingCode::TooLong
        }
        ErrorKind::MinLength { .. } | ErrorKind::MinItems { .. } | ErrorKind::MinProperties { .. } => {
            FindingCode::TooShort
        }
        ErrorKind::Pattern { .. } | ErrorKind::BacktrackLimitExceeded { .. } => FindingCode::PatternMismatch,
        ErrorKind::MultipleOf { .. } => FindingCode::NotMultiple,
        ErrorKind::AdditionalProperties { .. } | ErrorKind::UnevaluatedProperties { .. } => {
            FindingCode::UnknownColumn
        }
        _ => FindingCode::NotAllowed,
    };
    let message = match error.kind() {
        // The crate's message would list the items.
        ErrorKind::UnevaluatedItems { .. } => {
            "the value has items that `unevaluatedItems` does not allow".to_owned()
        }
        _ => truncate_message(&error.masked_with("the value").to_string()),
    };
    let value = match &**error.instance() {
        Json::String(text) => Some(truncate_value(text)),
        scalar @ (Json::Number(_) | Json::Bool(_)) => Some(truncate_value(&scalar.to_string())),
        _ => None,
    };
    JsonViolation { segments, violation: Violation::new(code, message), value }
}
