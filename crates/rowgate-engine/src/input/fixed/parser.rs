//! Parsing a chunk of fixed-width lines into a block.

use bytes::Bytes;
use rowgate_core::cell::CellKind;
use rowgate_core::error::Error;
use rowgate_core::finding::{FindingCode, Violation, quote_value, truncate_value};
use rowgate_core::schema::{Column, ExtraColumns, FieldRange, FixedWidthLayout, Schema};

use super::line_index::LineIndex;
use super::padding::PaddingMask;
use super::ruler::Ruler;
use super::syntax::LineSyntax;
use crate::input::block::{Block, Span};
use crate::input::chunk::Chunk;
use crate::input::interface::FormatParser;
use crate::input::lines;
use crate::input::records::{RecordContent, RecordLayout, format_repetition_notice};

/// The space, and the ideographic space that pads the double-byte fields of East Asian files.
const PADDING: [char; 2] = [' ', '\u{3000}'];
/// The end of a field that takes the rest of the line.
const LINE_END: usize = usize::MAX;

struct Field {
    start: usize,
    end: usize,
    /// Whether the column sets `trim: false`.
    keeps_padding: bool,
    /// Whether the column is numeric and has a fixed end.
    is_number: bool,
    quoted_name: String,
}

pub struct FixedParser {
    fields: Vec<Field>,
    ruler: Ruler,
    /// The highest position that a field or `record_length` names.
    max_position: usize,
    /// The position at which the last field ends.
    fields_end: usize,
    /// The position at which the last number ends.
    numbers_end: usize,
    /// The position after which a line must be blank, and the setting that requires it.
    max_length: Option<(usize, &'static str)>,
    /// Whether text after the last field gets a notice.
    reports_ignored_text: bool,
    has_sensitive_column: bool,
    syntax: LineSyntax,
    layout: RecordLayout,
    /// The header's lines, including the line break.
    pub header_text: Bytes,
}

impl FixedParser {
    pub fn new(
        schema: &Schema,
        record: &FixedWidthLayout,
        ruler: Ruler,
        syntax: LineSyntax,
        layout: RecordLayout,
    ) -> Self {
        let build_field = |(column, range): (&Column, &FieldRange)| Field {
            start: range.start,
            end: range.end.unwrap_or(LINE_END),
            keeps_padding: column.options.get("trim").is_some_and(|trim| trim == false),
            is_number: column.data_type.is_numeric() && range.end.is_some(),
            quoted_name: quote_value(&column.name),
        };
        let fields: Vec<_> = schema.columns.iter().zip(&record.fields).map(build_field).collect();
        let fields_end = fields.iter().map(|field| field.end).max().unwrap_or(0);
        let rejects_extras = schema.extra_columns == Some(ExtraColumns::Reject) && fields_end != LINE_END;
        let max_length = match record.record_length {
            Some(length) => Some((length, "`record_length` ends the record")),
            None => rejects_extras.then_some((fields_end, "`extra_columns: reject` ends the record")),
        };
        let positions = record.fields.iter().map(|range| range.end.unwrap_or(range.start));
        Self {
            max_position: positions.chain(record.record_length).max().unwrap_or(0),
            reports_ignored_text: max_length.is_none() && schema.extra_columns != Some(ExtraColumns::Ignore),
            has_sensitive_column: schema.names.has_sensitive_column,
            header_text: Bytes::new(),
            numbers_end: fields
                .iter()
                .filter(|field| field.is_number)
                .map(|field| field.end)
                .max()
                .unwrap_or(0),
            fields,
            ruler,
            fields_end,
            max_length,
            syntax,
            layout,
        }
    }

    /// Returns the trimmed text of each field of `line`, or `None` if a field starts or ends inside a character.
    pub fn split_line<'l>(&self, line: &'l str) -> Option<Vec<&'l str>> {
        let mut index = LineIndex::default();
        index.reset(line.len());
        index.add_wide_chars(line, self.ruler, self.max_position);
        let get_text =
            |field: &Field| Some(line[index.get_offset(field.start)?..index.get_offset(field.end)?].trim());
        self.fields.iter().map(get_text).collect()
    }

    /// Returns why `line` is too long or too short, if it is.
    #[inline]
    fn check_length(&self, line: &[u8], index: &LineIndex) -> Result<(), String> {
        let is_past_end = |position: usize| index.get_offset(position) == Some(line.len());
        if let Some((length, cause)) = self.max_length
            && index.get_offset(length).is_none_or(|offset| has_text(&line[offset..]))
        {
            return Err(format!("the line has data after position {length}, where {cause}"));
        }
        if !is_past_end(self.numbers_end.saturating_sub(1)) {
            return Ok(());
        }
        // The lost digits may have been significant, whereas a line that ends in text has lost only padding.
        let is_truncated = |field: &&Field| {
            field.is_number
                && is_past_end(field.end - 1)
                && index
                    .get_offset(field.start)
                    .is_some_and(|offset| line[offset..].iter().any(u8::is_ascii_digit))
        };
        self.fields.iter().find(is_truncated).map_or(Ok(()), |Field { start, end, quoted_name, .. }| {
            Err(format!(
                "the line ends inside the number {quoted_name}, which takes positions {} to {end}",
                start + 1
            ))
        })
    }

    /// Appends the cells of the line that starts at offset `line_start`, without their spaces.
    #[inline]
    fn push_cells(
        &self,
        block: &mut Block<'_>,
        padding: &PaddingMask<'_>,
        index: &LineIndex,
        line_start: usize,
    ) -> Result<(), String> {
        let mut split_field = None;
        block.spans.extend_texts(self.fields.iter().map(|field| {
            let (Some(start), Some(end)) = (index.get_offset(field.start), index.get_offset(field.end))
            else {
                split_field.get_or_insert(field);
                return [0, 0];
            };
            let (start, end) = (line_start + start, line_start + end);
            if field.keeps_padding { [start as u32, end as u32] } else { padding.trim_range(start, end) }
        }));
        split_field.map_or(Ok(()), |Field { quoted_name, .. }| {
            Err(format!(
                "the column {quoted_name} starts or ends inside a character; check `unit` and `encoding`"
            ))
        })
    }

    /// Trims the ideographic spaces from the cells of the last row, and marks the cells that are not text.
    #[cold]
    fn adjust_last_row(&self, block: &mut Block<'_>, line: &[u8]) {
        let first_index = (block.row_count() - 1) * block.width;
        for (cell_index, field) in (first_index..).zip(&self.fields) {
            let Span { start, end, .. } = block.spans.get(cell_index);
            let padding: &[char] = if field.keeps_padding { &[] } else { &PADDING };
            let trimmed = block.text[start as usize..end as usize].trim_start_matches(padding);
            let start = end as usize - trimmed.len();
            let end = start + trimmed.trim_end_matches(padding).len();
            let kind =
                if block.has_invalid_byte_in(start, end) { CellKind::InvalidText } else { CellKind::Text };
            block.spans.set(cell_index, Span::new(start, end, kind));
        }
        Self::reject_undecodable_filler(block, line);
    }

    /// Rejects the last row if `line` has undecodable bytes outside its cells, which may have shifted them.
    fn reject_undecodable_filler(block: &mut Block<'_>, line: &[u8]) {
        let row = block.row_count() - 1;
        let is_text = |position| block.get_cell(row, position).kind == CellKind::Text;
        if str::from_utf8(line).is_err() && (0..block.width).all(is_text) {
            let message = "the line holds bytes that are not text; if the file is not UTF-8, set `encoding=`";
            block.reject_row(row, Violation::new(FindingCode::InvalidText, message));
        }
    }
}

#[inline]
fn has_text(bytes: &[u8]) -> bool {
    !bytes.trim_ascii().is_empty()
}

impl FormatParser for FixedParser {
    fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error> {
        let bytes = &chunk.bytes[..];
        let mut block = Block::new(bytes, self.fields.len());
        let (text, padding, mut index) = (block.text.clone(), PaddingMask::new(bytes), LineIndex::default());
        let (is_ascii, header_line) = (bytes.is_ascii(), self.header_text.trim_ascii_end());
        let (mut next_start, mut line_number, mut has_ignored_text) = (0, chunk.first_line - 1, false);
        while next_start < bytes.len() {
            let start = if is_ascii { next_start } else { lines::skip_byte_order_marks(bytes, next_start) };
            let end = lines::find_line_end(bytes, start);
            let line = &bytes[start..end];
            (next_start, line_number) = (lines::skip_line_break(bytes, end), line_number + 1);
            let content = self.syntax.classify_line(line);
            if content == RecordContent::Comment
                || (content == RecordContent::Blank && !self.layout.keeps_empty_rows)
            {
                block.skipped_lines += 1;
                continue;
            }
            if !header_line.is_empty() && line.trim_ascii_end() == header_line {
                block.skipped_lines += 1;
                block.add_notice(format_repetition_notice(line_number));
                continue;
            }
            index.reset(line.len());
            if !is_ascii || !self.ruler.has_unit_ascii_width() {
                index.add_wide_chars(&text[start..end], self.ruler, self.max_position);
            }
            let result = self.check_length(line, &index);
            if let Err(message) = result.and_then(|()| self.push_cells(&mut block, &padding, &index, start)) {
                let value = (!self.has_sensitive_column).then(|| truncate_value(&text[start..end]));
                block.push_malformed_row(start, end, FindingCode::MalformedRow, message, value);
                continue;
            }
            block.end_row(start, end);
            if index.has_ideographic_space
                || (block.has_invalid_bytes() && block.has_invalid_byte_in(start, end))
            {
                self.adjust_last_row(&mut block, line);
            }
            has_ignored_text = has_ignored_text
                || index.get_offset(self.fields_end).is_some_and(|offset| has_text(&line[offset..]));
        }
        if has_ignored_text && self.reports_ignored_text {
            block.add_notice(format!(
                "text after position {} was ignored; set `record_length` to reject lines that are too long",
                self.fields_end
            ));
        }
        Ok(block)
    }

    fn record_layout(&self) -> Option<&RecordLayout> {
        Some(&self.layout)
    }

    fn header_text(&self) -> &[u8] {
        &self.header_text
    }
}
