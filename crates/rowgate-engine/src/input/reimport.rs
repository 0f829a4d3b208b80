//! Reimporting a reject file. It holds only text, so each cell's original kind is recovered from the row's errors.

use rowgate_core::cell::{Cell, CellKind, SPREADSHEET_ERRORS, UNSAVED_FORMULA, has_positive_exponent};
use rowgate_core::finding::{FindingCode, Violation, quote_value};
use rowgate_core::schema::{Column, Schema};
use rowgate_core::types::{DataType, TypeCategory, Value};

use super::block::Block;
use super::header::Header;
use super::json::iter_members;
use super::parser::ChunkParser;
use super::reject_file::{self, RowErrors};

/// Restores the cell kinds and row errors of a reject file, so that a row that was not corrected fails again.
pub fn restore_cell_kinds(schema: &Schema, parser: &ChunkParser, block: &mut Block<'_>) {
    let header = parser.header().filter(|header| header.is_reject_file());
    if !schema.keys.is_empty() && (header.is_some() || block.has_reject_keys) {
        let rows = (0..block.row_count()).map(|row| (row, read_row_errors(header, block, row)));
        block.reimported_duplicates =
            rows.filter(|(_, errors)| errors.has_code(FindingCode::Duplicate)).collect();
    }
    let Some(header) = header else { return };
    let accepts_typed_dates = block.has_typed_cells || !schema.strict_json;
    for row in 0..block.row_count() {
        let errors = read_row_errors(Some(header), block, row);
        for (column, position) in schema.columns.iter().zip(&parser.column_positions) {
            if let Some(position) = *position
                && let Some(kind) =
                    recover_cell_kind(column, block.get_cell(row, position), &errors, accepts_typed_dates)
            {
                block.spans.set_kind(row * block.width + position, kind);
            }
        }
        reject_truncated_cell(header, block, row);
        if schema.extra_columns.is_none() {
            reject_unknown_keys(header, &parser.column_positions, &errors, block, row);
        }
    }
}

/// Returns the `errorMessage` of each row of `block`, or nothing if it is not from a reject file.
pub fn read_error_messages(parser: &ChunkParser, block: &Block<'_>) -> Vec<String> {
    let header = parser.header().filter(|header| header.is_reject_file());
    let row_count = if header.is_some() || block.has_reject_keys { block.row_count() } else { 0 };
    (0..row_count).map(|row| read_row_errors(header, block, row).message).collect()
}

/// Reads the error columns of `row`, or its error keys if there is no `header`.
fn read_row_errors(header: Option<&Header>, block: &Block<'_>, row: usize) -> RowErrors {
    if let Some(header) = header {
        let [codes, message] =
            [0, 1].map(|index| block.get_cell(row, header.names.len() + index).text.to_owned());
        return RowErrors { codes, message };
    }
    let mut errors = RowErrors::default();
    for (key, json) in iter_members(block.text[block.row_range(row)].as_bytes()) {
        let field = match key.as_str() {
            reject_file::CODE_COLUMN => &mut errors.codes,
            reject_file::MESSAGE_COLUMN => &mut errors.message,
            _ => continue,
        };
        *field = serde_json::from_slice(json).unwrap_or_else(|_| String::from_utf8_lossy(json).into_owned());
    }
    errors
}

/// Returns the kind that `cell` had in the original input, if `errors` show that it was not text.
fn recover_cell_kind(
    column: &Column,
    cell: Cell<'_>,
    errors: &RowErrors,
    accepts_typed_dates: bool,
) -> Option<CellKind> {
    if !cell.is_text() {
        return None;
    }
    let iter_messages = || errors.iter_subject_messages(&column.name);
    // With `errors=talend`, every cell that is not text has the same message.
    let has_talend_type_error = || {
        column.value_type.get_category() == TypeCategory::Text
            && iter_messages().any(|message| message.starts_with("wrong type"))
    };
    if cell.text.contains(reject_file::REPLACEMENT_CHARACTER)
        && (errors.codes.contains("invalid_text") || has_talend_type_error())
    {
        return Some(CellKind::InvalidText);
    }
    if (SPREADSHEET_ERRORS.contains(&cell.text)
        || cell.text == UNSAVED_FORMULA
        || has_positive_exponent(cell.text))
        && (iter_messages().any(|message| message.starts_with(" the cell ")) || has_talend_type_error())
    {
        return Some(CellKind::Error);
    }
    if column.data_type == DataType::String
        && matches!(cell.text.as_bytes(), [b'{', .., b'}'] | [b'[', .., b']'])
        && (iter_messages().any(is_json_container_error) || has_talend_type_error())
    {
        return Some(CellKind::JsonContainer);
    }
    // A valid typed date was written in ISO 8601, which the column's pattern would reject.
    let is_typed_date = accepts_typed_dates
        && matches!(
            column.value_type.get_category(),
            TypeCategory::Date | TypeCategory::Time | TypeCategory::Timestamp
        )
        && column.parse_value(cell) == Value::Invalid
        && column.value_type.parse_canonical(cell.text) != Value::Invalid
        && iter_messages().all(|message| is_duplicate_error(message) || is_foreign_key_error(message));
    is_typed_date.then_some(CellKind::Date)
}

fn is_json_container_error(message: &str) -> bool {
    message.split(';').next().is_some_and(|first_error| first_error.contains(", got a JSON "))
}

fn is_foreign_key_error(message: &str) -> bool {
    [" expected a value from the table ", " the parent row in ", " a child row in "]
        .iter()
        .any(|prefix| message.starts_with(prefix))
}

fn is_duplicate_error(message: &str) -> bool {
    message.split(';').next().is_some_and(|first_error| first_error.contains(reject_file::KEY_TAG_PREFIX))
}

/// Rejects `row` if a reject workbook truncated one of its cells.
fn reject_truncated_cell(header: &Header, block: &mut Block<'_>, row: usize) {
    let is_truncated =
        |&position: &usize| block.get_cell(row, position).text.ends_with(reject_file::TRUNCATION_SUFFIX);
    if let Some(position) = (0..header.names.len()).find(is_truncated) {
        let message = format!(
            "cell {} holds only the start of its text; replace it, or send the row as CSV",
            position + 1
        );
        block.reject_row(row, Violation::new(FindingCode::MalformedRow, message));
    }
}

/// Rejects `row` if it was rejected for an unknown JSON key, which is now an extra column, and was not corrected.
fn reject_unknown_keys(
    header: &Header,
    column_positions: &[Option<usize>],
    errors: &RowErrors,
    block: &mut Block<'_>,
    row: usize,
) {
    let is_empty = |position: usize| block.get_cell(row, position).text.is_empty();
    let unknown_key = header
        .iter_extra_columns()
        .find(|&(position, name)| !is_empty(position) && errors.mentions_subject(name));
    let message = if let Some((_, name)) = unknown_key {
        format!("{} is not a column; move its value to the column that was meant", quote_value(name))
    } else if errors.has_code(FindingCode::UnknownColumn)
        && column_positions.iter().flatten().copied().all(is_empty)
    {
        "the row has no value in any column; fill a column, or clear `errorCode`".to_owned()
    } else {
        return;
    };
    block.reject_row(row, Violation::new(FindingCode::UnknownColumn, message));
}
