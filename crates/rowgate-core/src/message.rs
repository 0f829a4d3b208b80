//! User-facing text whose references to parameters and limits are data.
//!
//! An HTTP client sets `skip_lines=2` where a shell user passes `--skip-lines 2`. A [`Message`] records
//! each such [`Reference`] beside its text, so that every interface can render it in its own syntax, and
//! input values that are quoted in the text are never mistaken for one.

use std::fmt::{self, Display};
use std::ops::{Deref, Range};

use serde::{Serialize, Serializer};

/// An option of a request or a command. It displays as its snake_case name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Parameter {
    Delimiter,
    Quote,
    Escape,
    Header,
    HeaderRows,
    SkipLines,
    SkipFooter,
    FooterPattern,
    PreamblePattern,
    Multiline,
    Comment,
    SkipEmptyRows,
    Encoding,
    DecimalMark,
    GroupMark,
    Sheet,
    RecordsPath,
    Format,
    As,
    From,
    Dialect,
    Table,
    Strictness,
    Tolerance,
    AllowLossy,
    AllowBreaking,
}

impl Parameter {
    /// Returns a reference to this parameter set to `value`, such as `skip_lines=2`.
    pub fn with_value(self, value: impl Display) -> Reference {
        Reference::Parameter { parameter: self, value: Some(value.to_string()) }
    }
}

impl Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A configurable resource limit. It displays as its snake_case name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    MaxBodyBytes,
    MaxRowBytes,
    MaxColumns,
    MaxSpoolBytes,
    MaxKeyBytes,
    MaxSchemaBytes,
    MaxCpuSeconds,
    MemoryBudget,
    SpoolBudget,
}

impl Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A part of a [`Message`] whose wording depends on the interface. `Display` gives the default wording.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// A parameter, with a value if the message suggests or reports one.
    Parameter { parameter: Parameter, value: Option<String> },
    /// The setting that configures a limit.
    Limit(Limit),
    /// The input as a whole, such as a request body or a file.
    Input,
    /// Every setting with which the caller can declare the input format.
    DeclaredFormat,
    /// The setting with which the caller declared the input compression.
    DeclaredCompression,
    /// A trailing clause on how to send the input with its line ends intact. Empty by default.
    StrippedLineEndsAdvice,
}

impl Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter { parameter, value: None } => write!(formatter, "`{parameter}`"),
            Self::Parameter { parameter, value: Some(value) } => write!(formatter, "`{parameter}={value}`"),
            Self::Limit(limit) => write!(formatter, "`{limit}`"),
            Self::Input => formatter.write_str("the input"),
            Self::DeclaredFormat => formatter.write_str("`format`"),
            Self::DeclaredCompression => formatter.write_str("the declared compression"),
            Self::StrippedLineEndsAdvice => Ok(()),
        }
    }
}

/// Text with [`Reference`]s. It dereferences, displays and serializes as its default wording.
///
/// ```
/// use rowgate_core::message;
/// use rowgate_core::message::{Parameter, Reference};
///
/// let line = 3;
/// let message = message!("line {line} is the header; set ", Parameter::SkipLines.with_value(line - 1));
/// assert_eq!(message, "line 3 is the header; set `skip_lines=2`");
///
/// let rendered = message.render(|reference| match reference {
///     Reference::Parameter { parameter, value: Some(value) } => Some(format!("{parameter}: {value}")),
///     _ => None,
/// });
/// assert_eq!(rendered, "line 3 is the header; set skip_lines: 2");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message {
    text: String,
    /// Each reference with the byte range of its default wording in `text`, in ascending order.
    references: Vec<(Range<usize>, Reference)>,
}

impl Message {
    /// Appends `part`, and keeps its references.
    pub fn push(&mut self, part: impl MessagePart) {
        part.append_to(self);
    }

    /// Concatenates `parts` with `separator` between them.
    pub fn join(parts: impl IntoIterator<Item: MessagePart>, separator: &str) -> Self {
        let mut message = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            message.push((index > 0).then_some(separator));
            message.push(part);
        }
        message
    }

    /// Returns the text in the default wording.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the text with each reference replaced by the result of `render_reference`. A result of
    /// `None` keeps the default wording.
    pub fn render(&self, mut render_reference: impl FnMut(&Reference) -> Option<String>) -> String {
        let mut rendered = String::with_capacity(self.text.len());
        let mut copied_end = 0;
        for (range, reference) in &self.references {
            if let Some(replacement) = render_reference(reference) {
                rendered.extend([&self.text[copied_end..range.start], &replacement]);
                copied_end = range.end;
            }
        }
        rendered + &self.text[copied_end..]
    }

    /// Iterates over the references in order of appearance.
    pub fn iter_references(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().map(|(_, reference)| reference)
    }

    /// Returns whether the message begins with `expected`.
    pub fn starts_with_reference(&self, expected: &Reference) -> bool {
        self.references.first().is_some_and(|(range, reference)| range.start == 0 && reference == expected)
    }
}

/// Builds a [`Message`](crate::message::Message) by concatenating its arguments.
///
/// A string literal is a format string with inline captures. Any other argument is a
/// [`MessagePart`](crate::message::MessagePart). A message that is captured by a format string loses its
/// references, so pass it as an argument.
#[macro_export]
macro_rules! message {
    (@push $message:ident) => {};
    (@push $message:ident $format:literal $(, $($rest:tt)*)?) => {
        $message.push(::std::format_args!($format));
        $crate::message!(@push $message $($($rest)*)?);
    };
    (@push $message:ident $part:expr $(, $($rest:tt)*)?) => {
        $message.push($part);
        $crate::message!(@push $message $($($rest)*)?);
    };
    ($($parts:tt)+) => {{
        let mut message = $crate::message::Message::default();
        $crate::message!(@push message $($parts)+);
        message
    }};
}

/// A value that can be appended to a [`Message`].
pub trait MessagePart {
    /// Appends this value's text and references to `message`.
    fn append_to(&self, message: &mut Message);
}

impl MessagePart for str {
    fn append_to(&self, message: &mut Message) {
        message.text.push_str(self);
    }
}

impl MessagePart for String {
    fn append_to(&self, message: &mut Message) {
        message.text.push_str(self);
    }
}

impl MessagePart for fmt::Arguments<'_> {
    fn append_to(&self, message: &mut Message) {
        message.push(fmt::format(*self));
    }
}

impl MessagePart for Reference {
    fn append_to(&self, message: &mut Message) {
        let start = message.text.len();
        message.push(self.to_string());
        message.references.push((start..message.text.len(), self.clone()));
    }
}

impl MessagePart for Parameter {
    fn append_to(&self, message: &mut Message) {
        message.push(Reference::Parameter { parameter: *self, value: None });
    }
}

impl MessagePart for Limit {
    fn append_to(&self, message: &mut Message) {
        message.push(Reference::Limit(*self));
    }
}

impl MessagePart for Message {
    fn append_to(&self, message: &mut Message) {
        let offset = message.text.len();
        message.text.push_str(&self.text);
        for (range, reference) in &self.references {
            message.references.push((offset + range.start..offset + range.end, reference.clone()));
        }
    }
}

impl<T: MessagePart> MessagePart for Option<T> {
    fn append_to(&self, message: &mut Message) {
        if let Some(part) = self {
            part.append_to(message);
        }
    }
}

impl<T: MessagePart + ?Sized> MessagePart for &T {
    fn append_to(&self, message: &mut Message) {
        T::append_to(self, message);
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, references: Vec::new() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Deref for Message {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Message {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl PartialEq<&str> for Message {
    fn eq(&self, other: &&str) -> bool {
        self.text == *other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn render_replaces_references_but_not_text_that_resembles_one() {
        let value = "`header=true`";
        let advice = message!("set ", Parameter::Header.with_value(true), " or raise ", Limit::MaxColumns);
        let message = Message::join([message!(Reference::Input, " has {value}"), advice], "; ");
        assert_eq!(message, "the input has `header=true`; set `header=true` or raise `max_columns`");
        assert!(message.starts_with_reference(&Reference::Input));
        let rendered = message.render(|reference| match reference {
            Reference::Parameter { parameter, .. } => Some(format!("<{parameter}>")),
            Reference::Input => Some("é.csv".to_owned()),
            _ => None,
        });
        assert_eq!(rendered, "é.csv has `header=true`; set <header> or raise `max_columns`");
    }

    #[test]
    fn render_inserts_a_reference_whose_default_wording_is_empty() {
        let message = message!("one line", Reference::StrippedLineEndsAdvice, None::<&str>,);
        assert_eq!(message, "one line");
        assert!(!message.starts_with_reference(&Reference::StrippedLineEndsAdvice));
        assert_eq!(message.render(|_| Some("; advice".to_owned())), "one line; advice");
    }
}
