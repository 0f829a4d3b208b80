//! Consuming an input up to its first row: `skip_lines`, a `sep=` line, titles and the header.

use std::sync::Arc;

use bytes::Bytes;
use rowgate_core::error::{Error, ErrorCode, Limit};
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::{ParameterSource, Schema};

use super::footer::{FooterRule, RecordLayout};
use super::header_search::{HeaderCandidate, MAX_SEARCH_BYTES};
use super::syntax::{DecodedRecord, RecordPrefix, RecordSyntax};
use crate::input::buffer::InputBuffer;
use crate::input::chunk::Chunk;
use crate::input::error::InputError;
use crate::input::generated_names::complete_names;
use crate::input::header::{ColumnPositions, Header};
use crate::input::state::InputState;
use crate::input::{control_lines, lines, reject_file};

/// A table whose header has been consumed and matched to a schema.
pub struct RecordTable<S> {
    pub syntax: S,
    pub header: Arc<Header>,
    pub column_positions: ColumnPositions,
    pub layout: RecordLayout,
    /// The number of blank cells at the end of the header, which `header.width` excludes.
    pub padding: usize,
    /// The header's records, including the line break. Empty with `header=false`.
    pub header_bytes: Bytes,
    /// The records that the header search skipped.
    pub preamble: Option<Chunk>,
}

impl<S> RecordTable<S> {
    /// Returns the titles and the header, which a concatenated file repeats.
    pub fn join_repeatable_records(&self) -> Vec<u8> {
        // In a table of one column, a title is indistinguishable from a value.
        let preamble = self.preamble.as_ref().filter(|_| self.header.width > 1);
        [preamble.map_or(&[][..], |preamble| &preamble.bytes[..]), &self.header_bytes[..]].concat()
    }
}

/// Opens a table in steps, between which a format selects its syntaxes and adds its own checks.
pub struct TableOpener<'o, 'a> {
    buffer: &'o mut InputBuffer<'a>,
    schema: &'o Schema,
    pub state: &'o mut InputState,
    /// Whether the first line is the header of a reject file. If so, the options that locate a header are ignored.
    pub is_reject_file: bool,
    /// The delimiter that a `sep=` line declares.
    pub sep_delimiter: Option<String>,
}

impl<'o, 'a> TableOpener<'o, 'a> {
    /// Consumes the lines of `skip_lines`, a `sep=` line, and the lines of `preamble_pattern`.
    pub fn new(
        buffer: &'o mut InputBuffer<'a>,
        schema: &'o Schema,
        state: &'o mut InputState,
    ) -> Result<Self, Error> {
        let (prefix, _) = buffer.peek(MAX_SEARCH_BYTES)?;
        let is_reject_file = reject_file::is_header_line(&prefix[..lines::find_line_end(prefix, 0)]);
        let skipped_line_count = state.options.skip_lines.filter(|_| !is_reject_file).unwrap_or(0);
        control_lines::capture_skipped_parameters(buffer, state, skipped_line_count)?;
        buffer.skip_lines(skipped_line_count)?;
        if buffer.line() > 1 {
            state.metadata.record_skipped_lines(
                1,
                buffer.line() - 1,
                message!(Parameter::SkipLines, " is set"),
            );
        }
        let sep_line = buffer.line();
        let sep_delimiter = take_sep_line(buffer)?;
        if sep_delimiter.is_some() {
            state.metadata.record_skipped_lines(sep_line, 1, "it names the delimiter");
        }
        if !is_reject_file {
            control_lines::skip_preamble(buffer, state)?;
        }
        Ok(Self { buffer, schema, state, is_reject_file, sep_delimiter })
    }

    pub fn peek_prefix(&mut self) -> Result<RecordPrefix<'_>, Error> {
        let (bytes, is_last) = self.buffer.peek(MAX_SEARCH_BYTES)?;
        Ok(RecordPrefix { bytes, is_last, max_cells: self.state.limits().max_columns })
    }

    /// Returns the header that names the most schema columns under any of `syntaxes`.
    pub fn find_best_header<S: RecordSyntax>(&mut self, syntaxes: &[S]) -> Result<HeaderCandidate<S>, Error> {
        let row_count = self.state.options.header_rows.filter(|_| !self.is_reject_file).unwrap_or(1);
        let schema = self.schema;
        Ok(self.peek_prefix()?.find_best_header(syntaxes, row_count, &schema.row_layout)?)
    }

    /// Selects one of `syntaxes`, which must not be empty, and consumes the input up to its first row.
    ///
    /// If no header names any column, `diagnose_no_match` may return an error that names the cause.
    pub fn open_table<S: RecordSyntax>(
        mut self,
        mut syntaxes: Vec<S>,
        diagnose_no_match: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<RecordTable<S>, Error> {
        let schema = self.schema;
        if self.state.options.header == Some(false) && !self.is_reject_file {
            let index = self.peek_prefix()?.find_syntax_by_width(&syntaxes, schema.columns.len());
            let (header, column_positions) = Header::from_schema(schema);
            return Ok(self.create_table(syntaxes.swap_remove(index.unwrap_or(0)), header, column_positions));
        }
        let HeaderCandidate { mut record, matched_columns } = self.find_best_header(&syntaxes)?;
        let (max_columns, encoding) = (self.state.limits().max_columns, self.state.metadata.encoding);
        let prefix = self.peek_prefix()?;
        if matched_columns < schema.columns.len() {
            let mut names = record.cells.clone();
            complete_names(&mut names, matched_columns, &schema.names, || prefix.measure_rows(&record));
            record.cells = names;
        }
        if record.cells.len() > max_columns {
            return Err(InputError::HeaderTooWide { max_columns }.into());
        }
        if !prefix.is_decodable(&record) {
            return Err(InputError::UndecodableHeader { encoding }.into());
        }
        if matched_columns == 0 {
            diagnose_no_match(&mut self)?;
        }
        self.consume_header(record)
    }

    fn consume_header<S: RecordSyntax>(
        mut self,
        mut record: DecodedRecord<S>,
    ) -> Result<RecordTable<S>, Error> {
        let (names, range) = (std::mem::take(&mut record.cells), record.range.clone());
        let cell_count = names.len();
        let (header, column_positions) =
            Header::match_names(names, self.schema, &mut self.state.metadata).map_err(suggest_no_header)?;
        let footer = create_footer_rule(self.state, &record.syntax);
        let prefix = self.peek_prefix()?;
        let is_unterminated = prefix.is_last
            && prefix.bytes.len() == range.end
            && !prefix.bytes.last().is_some_and(|&byte| lines::is_line_break(byte));
        // Rows that lost their line breaks and joined the header must not pass as an empty table.
        if is_unterminated && !header.extra_positions.is_empty() {
            return Err(InputError::UnknownNamesWithoutRows.into());
        }
        let min_filled_cells =
            if range.start > 0 { prefix.count_min_filled_cells(&record, &footer) } else { 0 };

        let preamble = self.buffer.take_chunk(range.start);
        let (metadata, header_line) = (&mut self.state.metadata, self.buffer.line());
        metadata.record_skipped_lines(
            preamble.first_line,
            header_line - preamble.first_line,
            "above the header",
        );
        metadata.header_line = Some(header_line);
        control_lines::capture_parameters(
            &preamble.bytes,
            ParameterSource::Preamble,
            &self.state.options,
            metadata,
        );
        let mut table = self.create_table(record.syntax, header, column_positions);
        table.layout.min_filled_cells = min_filled_cells;
        table.padding = cell_count - table.header.width;
        table.header_bytes = self.buffer.take_chunk(range.len()).bytes;
        table.preamble = (range.start > 0).then_some(preamble);
        Ok(table)
    }

    /// Returns a table with no header bytes and no preamble.
    fn create_table<S: RecordSyntax>(
        &self,
        syntax: S,
        header: Header,
        column_positions: ColumnPositions,
    ) -> RecordTable<S> {
        // A reject file has no footer. If the schema itself has the error columns, the input is not a reject file.
        let is_reject_file = header.is_reject_file()
            || (self.is_reject_file && self.schema.names.find_column(reject_file::CODE_COLUMN).is_none());
        let layout = RecordLayout {
            keeps_empty_rows: !self.state.options.skip_empty_rows.unwrap_or(header.width > 1),
            footer: if is_reject_file {
                FooterRule::default()
            } else {
                create_footer_rule(self.state, &syntax)
            },
            min_filled_cells: 0,
        };
        let header = Arc::new(header);
        RecordTable {
            syntax,
            header,
            column_positions,
            layout,
            padding: 0,
            header_bytes: Bytes::new(),
            preamble: None,
        }
    }
}

fn create_footer_rule(state: &InputState, syntax: &impl RecordSyntax) -> FooterRule {
    let pattern = state.options.footer_pattern.clone();
    let dialect = syntax.dialect().filter(|_| pattern.is_some());
    FooterRule {
        record_count: state.options.skip_footer.unwrap_or(0),
        delimiter: dialect.map(|dialect| dialect.delimiter.clone()),
        pattern,
        has_margin: false,
    }
}

fn suggest_no_header(error: InputError) -> Error {
    match error {
        InputError::NoMatchingColumn { .. } => Error::from(error)
            .with_hint(message!("if the file has no header, set ", Parameter::Header.with_value(false))),
        error => error.into(),
    }
}

/// Consumes Excel's `sep=;` line if it comes next, and returns its delimiter.
pub fn take_sep_line(buffer: &mut InputBuffer<'_>) -> Result<Option<String>, Error> {
    let (prefix, _) = buffer.peek(16)?;
    let line = &prefix[..lines::find_line_end(prefix, 0)];
    let line = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
    let delimiter = match line.split_last() {
        Some((&last, keyword)) if keyword.eq_ignore_ascii_case(b"sep=") && last.is_ascii() && last != 0 => {
            last
        }
        _ => return Ok(None),
    };
    buffer.skip_lines(1)?;
    Ok(Some(char::from(delimiter).to_string()))
}

/// Appends `hint` to `error` if the error is about the header. Joined lines may also exceed `max_columns`.
pub fn add_header_hint(error: Error, hint: Option<Message>) -> Error {
    let is_header_error =
        error.get_code() == ErrorCode::HeaderMismatch || error.get_limit() == Some(Limit::MaxColumns);
    match hint {
        Some(hint) if is_header_error => error.with_hint(hint),
        _ => error,
    }
}
