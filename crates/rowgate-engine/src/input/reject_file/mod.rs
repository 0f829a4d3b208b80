//! The error columns that a reject file adds, by which a reimported reject file is recognized.

mod row_errors;

pub use self::row_errors::RowErrors;

pub const CODE_COLUMN: &str = "errorCode";
pub const MESSAGE_COLUMN: &str = "errorMessage";
pub const LINE_COLUMN: &str = "errorLine";
pub const ERROR_COLUMNS: [&str; 3] = [CODE_COLUMN, MESSAGE_COLUMN, LINE_COLUMN];
/// The JSON key that holds the text of a malformed row.
pub const RAW_TEXT_KEY: &str = "errorText";
/// The worksheet that holds the rows of a reject workbook.
pub const WORKSHEET_NAME: &str = "rejected";
/// The suffix of a workbook cell whose text was truncated. Released reject files contain it, so it can't change.
pub const TRUNCATION_SUFFIX: &str = "… [cut: the whole text is on the sheet \"long cells\"]";
/// The prefix of the key checksum in the `errorMessage` of a `duplicate` row.
pub const KEY_TAG_PREFIX: &str = "[key ";
/// The prefix of the checksum of a foreign key whose parent was accepted, in the `errorMessage` of its row.
pub const PARENT_TAG_PREFIX: &str = "[parent ";
/// The worksheet that holds the texts which are too long for a cell.
pub const LONG_CELL_WORKSHEET_NAME: &str = "long cells";
/// Replaces a byte that could not be decoded.
pub const REPLACEMENT_CHARACTER: &str = "\u{fffd}";

/// Returns how many of the last `names` are error columns: 0, 2 (Talend's style) or 3.
pub fn count_error_columns(names: &[String]) -> usize {
    let ends_with = |error_columns: &&[&str]| {
        let start = names.len().saturating_sub(error_columns.len());
        start > 0
            && names[start..]
                .iter()
                .zip(*error_columns)
                .all(|(name, expected)| name.trim().eq_ignore_ascii_case(expected))
    };
    [&ERROR_COLUMNS[..], &ERROR_COLUMNS[..2]].into_iter().find(ends_with).map_or(0, <[_]>::len)
}

/// Whether `line` is the header of a reject file, in any dialect. A user may have added columns after `errorLine`.
pub fn is_header_line(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(&line[line.len().saturating_sub(256)..]);
    let words: Vec<_> =
        line.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let are_error_columns =
        |words: &[&str]| words.iter().zip(ERROR_COLUMNS).all(|(word, name)| word.eq_ignore_ascii_case(name));
    words.last_chunk::<2>().is_some_and(|last_words| are_error_columns(last_words))
        || words.windows(ERROR_COLUMNS.len()).any(are_error_columns)
}

/// Whether the text of an error cell shows that the row was malformed, and is stored whole in its first cell.
pub fn is_malformed_row_code(cell: &str) -> bool {
    cell.starts_with("malformed_row") || cell.starts_with("wrong_cell_count")
}

/// Returns the delimiter in the header `line` of a reject file. A `sep=` line or a spreadsheet may have chosen it.
pub fn detect_delimiter(line: &[u8], quote: u8) -> Option<String> {
    let line = String::from_utf8_lossy(line).to_ascii_lowercase();
    let (before_message, _) = line.rsplit_once(&MESSAGE_COLUMN.to_ascii_lowercase())?;
    let separator =
        before_message.rsplit_once(&CODE_COLUMN.to_ascii_lowercase())?.1.replace(char::from(quote), "");
    Some(
        separator
            .strip_suffix(' ')
            .filter(|delimiter| !delimiter.is_empty())
            .unwrap_or(&separator)
            .to_owned(),
    )
}
