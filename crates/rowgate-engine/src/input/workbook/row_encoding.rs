//! The encoding in which worksheet rows pass from the reading thread to the parser.
//!
//! A row is its cells up to the last non-empty one, joined by [`SEPARATOR`] and ended by [`ROW_TERMINATOR`].
//! A typed cell starts with a control character that gives its kind. Text that contains a control character
//! is encoded as a JSON string, so that no cell can contain a tag, a separator or a terminator.

use std::borrow::Cow;

use rowgate_core::cell::CellKind;

pub const SEPARATOR: char = '\x1f';
/// A line break, so that an input buffer's line numbers are the worksheet's row numbers.
pub const ROW_TERMINATOR: u8 = b'\n';
const NUMBER_TAG: char = '\x01';
const KIND_TAGS: [(char, CellKind); 4] = [
    (NUMBER_TAG, CellKind::Number),
    ('\x02', CellKind::Bool),
    ('\x03', CellKind::Date),
    ('\x04', CellKind::Error),
];
/// Starts a text cell that is encoded as a JSON string.
const ESCAPED_TAG: char = '\x05';
/// Follows a merged cell once for each additional column that it covers.
pub const MERGED_TAG: char = '\x06';
/// Starts the displayed text of a zero-padded number. The tagged number follows that text.
const PADDED_TAG: char = '\x07';
/// Starts a cell that `fill_merged` copied from the first cell of its merged range.
pub const FILLED_TAG: char = '\x08';
/// The whole encoding of a table's totals row. It is whitespace, so the header search treats the row as blank.
pub const TOTALS_ROW: &str = "\x0b";

/// Starts a cell of `kind`, whose text must not contain a control character.
#[inline]
pub fn push_tag(kind: CellKind, output: &mut Vec<u8>) -> &mut Vec<u8> {
    output.extend(KIND_TAGS.iter().find(|(_, tagged_kind)| *tagged_kind == kind).map(|&(tag, _)| tag as u8));
    output
}

#[inline]
pub fn push_text(kind: CellKind, text: &str, output: &mut Vec<u8>) {
    // A leading space is escaped so that a row with only spaces in its first cell is not a blank record.
    if !text.starts_with(' ') && text.bytes().min() >= Some(b' ') {
        push_tag(kind, output).extend_from_slice(text.as_bytes());
    } else {
        output.push(ESCAPED_TAG as u8);
        output.extend_from_slice(serde_json::Value::from(text).to_string().as_bytes());
    }
}

/// Inserts `text` as the displayed text of the number cell that starts at `cell_start`.
pub fn insert_padded_text(text: &str, cell_start: usize, output: &mut Vec<u8>) {
    output.splice(cell_start..cell_start, std::iter::once(PADDED_TAG as u8).chain(text.bytes()));
}

/// Returns the displayed text of `cell`, if it is a zero-padded number.
#[inline]
pub fn get_padded_text(cell: &str) -> Option<&str> {
    cell.trim_start_matches(FILLED_TAG).strip_prefix(PADDED_TAG)?.split(NUMBER_TAG).next()
}

/// Returns the kind and the text of `cell`. A borrowed text is always a suffix of `cell`.
pub fn decode_cell(cell: &str) -> (CellKind, Cow<'_, str>) {
    let cell = cell.strip_prefix(FILLED_TAG).unwrap_or(cell);
    if cell.ends_with(MERGED_TAG) {
        let (kind, text) = decode_cell(cell.trim_end_matches(MERGED_TAG));
        return (kind, text.into_owned().into());
    }
    if let Some(text) = get_padded_text(cell) {
        return decode_cell(&cell[PADDED_TAG.len_utf8() + text.len()..]);
    }
    if let Some(json) = cell.strip_prefix(ESCAPED_TAG) {
        return match serde_json::from_str::<String>(json) {
            Ok(text) if !text.contains('\0') => (CellKind::Text, text.into()),
            _ => (CellKind::InvalidText, json.into()),
        };
    }
    let typed_cell = KIND_TAGS.iter().find_map(|&(tag, kind)| Some((kind, cell.strip_prefix(tag)?.into())));
    typed_cell.unwrap_or((CellKind::Text, cell.into()))
}

/// Returns the text of each cell of `encoded_row`.
pub fn decode_texts(encoded_row: &str) -> impl Iterator<Item = Cow<'_, str>> + Clone {
    encoded_row.split(SEPARATOR).map(|cell| decode_cell(cell).1)
}

/// Returns the number of additional columns that a merged `cell` covers.
pub fn count_covered_columns(cell: &str) -> usize {
    cell.len() - cell.trim_end_matches(MERGED_TAG).len()
}

/// Returns `encoded_row` as a CSV record, for messages, reject files and `footer_pattern`.
pub fn render_as_csv(encoded_row: &str) -> String {
    let render_cell = |cell| match decode_cell(cell).1 {
        text if text.contains([',', '"', '\r', '\n']) => format!("\"{}\"", text.replace('"', "\"\"")),
        text => text.into_owned(),
    };
    encoded_row.split(SEPARATOR).map(render_cell).collect::<Vec<_>>().join(",")
}
