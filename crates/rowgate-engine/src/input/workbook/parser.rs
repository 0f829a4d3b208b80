//! Parsing a chunk of encoded worksheet rows into a block.

use std::borrow::Cow;
use std::sync::Arc;

use rowgate_core::cell::{CellKind, has_positive_exponent};
use rowgate_core::error::Error;
use rowgate_core::finding::{FindingCode, truncate_value};
use rowgate_core::schema::{ExtraColumns, Schema};

use super::row_encoding::{
    FILLED_TAG, ROW_TERMINATOR, SEPARATOR, TOTALS_ROW, decode_cell, decode_texts, get_padded_text,
    render_as_csv,
};
use super::syntax::WorksheetSyntax;
use crate::input::block::{Block, Span};
use crate::input::chunk::Chunk;
use crate::input::error::InputError;
use crate::input::header::Header;
use crate::input::interface::FormatParser;
use crate::input::records::{HeaderRecords, RecordLayout, Repetition, format_repetition_notice};
use crate::input::typed_block::finish_typed_block;

pub struct WorksheetParser {
    syntax: WorksheetSyntax,
    header: Arc<Header>,
    header_records: HeaderRecords,
    layout: RecordLayout,
    /// By position.
    number_modes: Vec<NumberMode>,
    /// Whether a value to the left of the table is an error. Otherwise it is ignored, as an extra column is.
    rejects_margin_values: bool,
}

/// How a number cell is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NumberMode {
    Stored,
    /// A zero-padded number is read as its displayed text: in `string`, `any` and extra columns.
    Displayed,
    /// The digits are read as text, so that `implied_scale` applies as it does to the same table in CSV.
    Digits,
}

impl WorksheetParser {
    pub fn new(
        syntax: WorksheetSyntax,
        header: Arc<Header>,
        header_records: HeaderRecords,
        layout: RecordLayout,
        schema: &Schema,
        column_positions: &[Option<usize>],
    ) -> Self {
        let mut number_modes = vec![NumberMode::Displayed; header.width];
        for (column, position) in schema.columns.iter().zip(column_positions) {
            if let Some(position) = position.filter(|_| !column.data_type.is_free_text()) {
                let has_implied_scale = column.options.get("implied_scale").is_some_and(|scale| scale != 0);
                number_modes[position] =
                    if has_implied_scale { NumberMode::Digits } else { NumberMode::Stored };
            }
        }
        let rejects_margin_values =
            matches!(schema.extra_columns, Some(ExtraColumns::Keep | ExtraColumns::Reject));
        Self { syntax, header, header_records, layout, number_modes, rejects_margin_values }
    }

    /// Appends `encoded_row`, which is on `line` and starts at offset `start` of the block's text.
    fn push_row(&self, block: &mut Block<'_>, encoded_row: &str, start: usize, line: u64) {
        let (width, margin, mut offset) = (self.header.width, self.syntax.margin, start);
        let mut cells = encoded_row.split(SEPARATOR);
        for (number, cell) in (1..).zip(cells.by_ref().take(margin)) {
            offset += cell.len() + 1;
            if !cell.is_empty() && self.rejects_margin_values {
                let message =
                    format!("cell {number} has a value, but the table starts at cell {}", margin + 1);
                return self.push_malformed_row(block, encoded_row, start, message);
            } else if !cell.is_empty() {
                block.add_notice(format!("extra columns were ignored: cell {number}"));
            }
        }
        let is_title = line < self.header_records.first_row_line;
        for (&number_mode, cell) in self.number_modes.iter().zip(cells.by_ref()) {
            offset += cell.len();
            let (kind, text) = match decode_cell(cell) {
                _ if is_title && cell.starts_with(FILLED_TAG) => (CellKind::Text, "".into()),
                _ if number_mode == NumberMode::Displayed
                    && let Some(text) = get_padded_text(cell) =>
                {
                    (CellKind::Text, text.to_owned().into())
                }
                (CellKind::Number, text) if number_mode == NumberMode::Digits => (CellKind::Text, text),
                decoded => decoded,
            };
            let span = match text {
                Cow::Borrowed(text) => Span::new(offset - text.len(), offset, kind),
                Cow::Owned(text) => block.push_scratch_cell(&text, kind),
            };
            block.spans.push(span);
            offset += 1;
        }
        // An encoded row ends with its last non-empty cell.
        if let surplus_cells @ 1.. = cells.count() {
            let last_number = margin + width;
            let message = format!(
                "cell {} has a value, but the table ends at cell {last_number}",
                last_number + surplus_cells
            );
            return self.push_malformed_row(block, encoded_row, start, message);
        }
        block.spans.resize((block.row_count() + 1) * width, Span::new(0, 0, CellKind::Text));
        block.end_row(start, start + encoded_row.len());
    }

    fn push_malformed_row(&self, block: &mut Block<'_>, encoded_row: &str, start: usize, message: String) {
        let value = (!self.header.has_sensitive_column).then(|| truncate_value(&render_as_csv(encoded_row)));
        block.push_malformed_row(
            start,
            start + encoded_row.len(),
            FindingCode::WrongCellCount,
            message,
            value,
        );
    }

    /// Marks numbers that lost digits, such as the card number `4.11111111111111E+15`, as errors in `string` columns.
    fn mark_truncated_ids(&self, block: &mut Block<'_>) {
        for row in 0..block.row_count() {
            for &position in &self.header.string_positions {
                let index = row * block.width + position;
                if block.spans.get(index).kind == CellKind::Number
                    && has_positive_exponent(block.get_cell(row, position).text)
                {
                    block.spans.set_kind(index, CellKind::Error);
                }
            }
        }
    }
}

impl FormatParser for WorksheetParser {
    fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error> {
        let mut block = Block::new(&chunk.bytes, self.header.width);
        let (text, mut start) = (block.text.clone(), 0);
        for (line, encoded_row) in (chunk.first_line..).zip(text.split_terminator(char::from(ROW_TERMINATOR)))
        {
            if self.syntax.is_comment(encoded_row.as_bytes())
                || (encoded_row.is_empty() && !self.layout.keeps_empty_rows)
            {
                block.skipped_lines += 1;
            } else if encoded_row == TOTALS_ROW {
                block.skipped_lines += 1;
                block.add_notice(format!("line {line} was skipped: it is the totals row of a table"));
            } else if line >= self.header_records.first_row_line
                && let Some(repetition) =
                    self.header_records.classify_record(decode_texts(encoded_row).skip(self.syntax.margin))
            {
                if repetition == Repetition::Reordered {
                    return Err(InputError::ReorderedHeader { line }.into());
                }
                block.skipped_lines += 1;
                block.add_notice(format_repetition_notice(line));
            } else {
                self.push_row(&mut block, encoded_row, start, line);
            }
            start += encoded_row.len() + 1;
        }
        self.mark_truncated_ids(&mut block);
        finish_typed_block(&mut block, &self.header);
        Ok(block)
    }

    fn record_layout(&self) -> Option<&RecordLayout> {
        Some(&self.layout)
    }
}
