//! The location of the rows in a JSON document.

use std::fmt::{self, Display};
use std::str::FromStr;

const MAX_SEGMENTS: usize = 32;

/// A JSON Pointer in which the segment `*` selects every item of an array, or every value of an object.
/// The empty pointer selects the document itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordsPath {
    /// The unescaped segments.
    pub segments: Vec<String>,
}

impl RecordsPath {
    pub const WILDCARD: &'static str = "*";
}

impl FromStr for RecordsPath {
    /// A description of the expected syntax.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let has_valid_escapes = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
        if !(text.is_empty() || text.starts_with('/')) || !has_valid_escapes {
            return Err("a JSON Pointer such as `/data` or `/orders/*/lines`".to_owned());
        }
        let unescape = |segment: &str| segment.replace("~1", "/").replace("~0", "~");
        let segments: Vec<_> = text.split('/').skip(1).map(unescape).collect();
        if segments.len() > MAX_SEGMENTS {
            return Err(format!("a JSON Pointer of at most {MAX_SEGMENTS} segments"));
        }
        Ok(Self { segments })
    }
}

impl Display for RecordsPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments
            .iter()
            .try_for_each(|segment| write!(formatter, "/{}", segment.replace('~', "~0").replace('/', "~1")))
    }
}
