//! The cell: the unit of input that every format passes to the column types.

/// The text of a [`CellKind::Error`] cell for a formula that has no cached value.
pub const UNSAVED_FORMULA: &str = "#UNCALCULATED";
/// The error values that a spreadsheet displays for a failed formula.
pub const SPREADSHEET_ERRORS: [&str; 9] =
    ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"];

/// Whether `text`, a worksheet number, has a positive exponent as in `1.23E+17`. Such a number may have
/// lost its last digits.
pub fn has_positive_exponent(text: &str) -> bool {
    text.contains("E+")
}

/// How a cell was represented in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]

pub enum CellKind {
    /// A JSON or Parquet null. The text is empty.
    Missing,
    /// A JSON key or a column that the input lacks. The text is empty.
    Absent,
    /// A CSV field or a worksheet string.
    Text,
    /// A JSON string, unescaped.
    JsonString,
    /// A JSON number with its source text, or a worksheet number.
    Number,
    /// A JSON or worksheet `true` or `false`.
    Bool,
    /// A JSON object or array with its source text.
    JsonContainer,
    /// An unquoted `NaN`, `Infinity` or `-Infinity` in JSON.
    NonFinite,
    /// A worksheet date or time, formatted as ISO 8601.
    Date,
    /// A worksheet error such as `#N/A`, or in a `string` column a number for which
    /// [`has_positive_exponent`] is true.
    Error,
    /// Text that contains NUL or contained undecodable bytes.
    InvalidText,
    /// A placeholder in a row that could not be parsed. The text is empty.
    Skipped,
}

impl CellKind {
    /// Whether the kind is [`Self::Missing`] or [`Self::Absent`].
    #[inline(always)]
    pub fn is_missing(self) -> bool {
        matches!(self, Self::Missing | Self::Absent)
    }
}

/// One value of the input, before it is parsed as the type of its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    /// How the value was represented in the input.
    pub kind: CellKind,
    /// The value, without quotes or escapes.
    pub text: &'a str,
}

impl<'a> Cell<'a> {
    /// The cell for a column or JSON key that the input lacks.
    pub const ABSENT: Self = Self { kind: CellKind::Absent, text: "" };

    /// An explicit null.
    pub const NULL: Self = Self { kind: CellKind::Missing, text: "" };

    /// Creates a cell of kind [`CellKind::Text`].
    pub fn text(text: &'a str) -> Self {
        Self { kind: CellKind::Text, text }
    }

    /// Whether the cell is a string, to which number separators and date patterns apply.
    #[inline]
    pub fn is_text(self) -> bool {
        matches!(self.kind, CellKind::Text | CellKind::JsonString)
    }
}
