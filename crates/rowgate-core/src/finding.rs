//! Findings about rows, and the formatting of values and counts in messages.

use serde::Serialize;
use utoipa::ToSchema;

use crate::cell::CellKind;

/// Why a row was rejected or warned about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = Code)]
pub enum FindingCode {
    Required,
    WrongType,
    WrongFormat,
    OutOfRange,
    PrecisionLoss,
    TooLong,
    TooShort,
    PatternMismatch,
    NotAllowed,
    NotMultiple,
    NonexistentTime,
    AmbiguousTime,
    DayShift,
    InvalidText,
    Duplicate,
    UnknownReference,
    ForeignKey,
    ParentRejected,
    ChildRejected,
    RuleFailed,
    UnknownColumn,
    WrongCellCount,
    MalformedRow,
}

impl std::fmt::Display for FindingCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The class of a violation, which determines whether `severity: warning` applies to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViolationKind {
    /// The text does not parse as the column type. It is always an error.
    Type,
    /// The parsed value violates a constraint. `severity: warning` makes it a warning.
    Constraint,
    /// Always a warning.
    Warning,
}

/// The code and message of one failed check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub code: FindingCode,
    pub message: String,
}

impl Violation {
    pub fn new(code: FindingCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// The part of a row or schema that a finding refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FindingTarget {
    Row,
    /// An index into the schema's columns.
    Column(usize),
    /// A JSON key that matches no column.
    UnknownKey(String),
    /// An index into the schema's keys.
    Key(usize),
    /// An index into the schema's rules.
    Rule(usize),
    /// An index into the schema's link keys.
    Link(usize),
}

/// A violation and its location in a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The row's index in its block.
    pub row: usize,
    pub target: FindingTarget,
    pub violation: Violation,
    /// The input text, already truncated by [`truncate_value`].
    pub value: Option<String>,
    pub is_warning: bool,
    /// Set if the target is a nested column, or a column with a `path`.
    pub path: Option<Box<FindingPath>>,
}

/// The location of a finding inside its row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingPath {
    /// A JSON Pointer, such as `/lines/1/qty`.
    pub pointer: String,
    /// The `id` of the violated column or member.
    pub field_id: usize,
    /// The kind and the whole text of a scalar member, for hints. `None` if it may be sensitive.
    pub cell: Option<(CellKind, String)>,
}

/// Appends `key` to the JSON Pointer in `pointer`. A key is truncated like a value.
pub fn push_pointer_segment(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.len() <= MAX_DISPLAY_CHARS && !key.contains(['~', '/']) {
        pointer.push_str(key);
    } else {
        pointer.push_str(&truncate_value(key).replace('~', "~0").replace('/', "~1"));
    }
}

const MAX_DISPLAY_CHARS: usize = 100;

/// Truncates `text` to 100 characters and an ellipsis, if it is longer.
pub fn truncate_value(text: &str) -> String {
    match (text.len() > MAX_DISPLAY_CHARS).then(|| text.char_indices().nth(MAX_DISPLAY_CHARS)).flatten() {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Formats `text` for a message: truncated, in double quotes, with invisible characters escaped.
pub fn quote_value(text: &str) -> String {
    let is_unescaped = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    if text.len() <= MAX_DISPLAY_CHARS && text.bytes().all(is_unescaped) {
        return ["\"", text, "\""].concat();
    }
    format!("{:?}", truncate_value(text))
}

/// Formats `number` with thousands separators, as in "300,001".
pub fn format_thousands(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", format_thousands(thousands), number % 1000),
    }
}

/// Formats `count` with `noun`, as in "1 row" or "300,001 rows".
pub fn format_count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", format_thousands(count), get_plural_suffix(count))
}

/// Returns "s" unless `count` is 1.
pub fn get_plural_suffix<N: PartialEq + From<u8>>(count: N) -> &'static str {
    if count == 1.into() { "" } else { "s" }
}
