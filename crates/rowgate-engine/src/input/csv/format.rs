//! The [`InputFormat`] implementation for CSV.

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::message;
use rowgate_core::message::{Message, Reference};
use rowgate_core::schema::Schema;

use super::layout::CsvLayout;
use super::repeated_header::scan_header_records;
use super::splitter::CsvSplitter;
use super::syntax::{add_sniffed_dialects, is_valid_delimiter, list_candidate_dialects};
use crate::input::block::Block;
use crate::input::buffer::{DETECTION_BYTES, InputBuffer};
use crate::input::chunk::Chunk;
use crate::input::delimited::DelimitedText;
use crate::input::dialect::Dialect;
use crate::input::error::InputError;
use crate::input::interface::{
    BoxedInput, ColumnSource, FormatInput, FormatParser, FormatProperties, InputColumns, InputFormat,
    MappedFormat, ReopenRecords,
};
use crate::input::records::{
    FooterSplitter, HeaderRecords, RecordLayout, RecordSamples, RecordTable, TableOpener, add_header_hint,
    skip_to_samples,
};
use crate::input::state::InputState;
use crate::input::stream_reader::StreamReader;
use crate::input::upload_diagnostics::format_single_line_hint;
use crate::input::{json, lines, reject_file};

pub struct CsvFormat;

impl InputFormat for CsvFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties {
            description: "a CSV file",
            column_source: ColumnSource::HeaderRow,
            has_typed_cells: false,
            is_binary: false,
        }
    }

    /// CSV has no signature. It is the default for text that no other format matches.
    fn matches_signature(&self, _prefix: &[u8]) -> bool {
        false
    }

    fn open<'a>(
        &self,
        mut buffer: InputBuffer<'a>,
        _state: &mut InputState,
    ) -> Result<BoxedInput<'a>, Error> {
        buffer.drop_end_mark();
        Ok(Box::new(CsvInput { buffer }))
    }
}

struct CsvInput<'a> {
    buffer: InputBuffer<'a>,
}

impl<'a> FormatInput<'a> for CsvInput<'a> {
    fn sample_records(
        &mut self,
        state: &mut InputState,
    ) -> Result<Option<(RecordSamples, ReopenRecords)>, Error> {
        skip_to_samples(&mut self.buffer, state)?;
        let (options, limits) = (&state.options, state.limits());
        let mut dialects =
            list_candidate_dialects(options, options.delimiter.as_deref(), limits.max_row_bytes)?;
        let samples = RecordSamples::new(&mut self.buffer, limits.max_columns, |prefix| {
            add_sniffed_dialects(&mut dialects, options, prefix);
            dialects
        })?;
        Ok(Some((samples, |buffer| Box::new(CsvInput { buffer }))))
    }

    fn map_columns(
        mut self: Box<Self>,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<MappedFormat<'a>, Error> {
        let hint = diagnose_header_mismatch(self.buffer.peek(DETECTION_BYTES)?.0);
        let table =
            open_table(&mut self.buffer, schema, state).map_err(|error| add_header_hint(error, hint))?;
        let header_records = parse_header_records(&table, schema, self.buffer.line());
        let RecordTable {
            syntax: dialect,
            header,
            column_positions,
            layout,
            padding,
            header_bytes,
            preamble,
        } = table;
        state.metadata.delimiter = Some(dialect.delimiter.clone());
        if dialect.skips_space {
            state.metadata.add_notice("one space after each delimiter was skipped, as in the header");
        }
        let (width, limits) = (header.width, state.limits());
        let splitter = FooterSplitter::new(CsvSplitter::new(dialect.clone()), &layout, width, limits);
        Ok(MappedFormat {
            reader: Box::new(StreamReader::new(
                self.buffer,
                splitter,
                width.max(schema.columns.len()),
                limits,
            )),
            columns: InputColumns::Header(Arc::clone(&header)),
            parser: Box::new(CsvLayout {
                dialect,
                header,
                records: layout,
                padding,
                header_text: header_bytes,
                detects_stray_quotes: state.options.multiline.is_none() && width > 1,
                header_records,
            }),
            column_positions,
            preamble,
        })
    }
}

impl FormatParser for CsvLayout {
    fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error> {
        self.tokenize_chunk(chunk, &[])
    }

    fn record_layout(&self) -> Option<&RecordLayout> {
        Some(&self.records)
    }

    fn as_delimited_text(&self) -> Option<&dyn DelimitedText> {
        Some(self)
    }
}

/// Selects the dialect, and consumes the input up to its first row.
fn open_table(
    buffer: &mut InputBuffer<'_>,
    schema: &Schema,
    state: &mut InputState,
) -> Result<RecordTable<Dialect>, Error> {
    let mut opener = TableOpener::new(buffer, schema, state)?;
    let options = &opener.state.options;
    let delimiter = options.delimiter.as_deref().or(opener.sep_delimiter.as_deref());
    let mut dialects = list_candidate_dialects(options, delimiter, opener.state.limits().max_row_bytes)?;
    if opener.is_reject_file {
        let (prefix, quote) = (opener.peek_prefix()?.bytes, dialects[0].quote);
        let delimiter = reject_file::detect_delimiter(&prefix[..lines::find_line_end(prefix, 0)], quote);
        if let Some(delimiter) = delimiter.filter(|delimiter| is_valid_delimiter(delimiter, quote)) {
            dialects.push(Dialect { delimiter, ..dialects[0].clone() });
        }
    }
    opener.open_table(dialects, reject_wrong_delimiter)
}

/// Fails if `delimiter` is set, and a header matches the schema under one of the default delimiters.
fn reject_wrong_delimiter(opener: &mut TableOpener<'_, '_>) -> Result<(), Error> {
    let Some(declared) = opener.state.options.delimiter.clone() else { return Ok(()) };
    let dialects = list_candidate_dialects(&opener.state.options, None, opener.state.limits().max_row_bytes)?;
    match opener.find_best_header(&dialects) {
        Ok(header) if header.matched_columns > 0 => {
            Err(InputError::WrongDelimiter { declared, detected: header.record.syntax.delimiter }.into())
        }
        _ => Ok(()),
    }
}

/// Returns the records that a concatenated file would repeat below `first_row_line`.
fn parse_header_records(table: &RecordTable<Dialect>, schema: &Schema, first_row_line: u64) -> HeaderRecords {
    if table.header_bytes.is_empty() {
        return HeaderRecords::default();
    }
    let mut records =
        scan_header_records(&table.syntax, &table.join_repeatable_records(), table.header.width);
    records.add_aliases(schema);
    records.first_row_line = first_row_line;
    records
}

/// Returns the likely cause if an input that starts with `prefix` has no matching header.
fn diagnose_header_mismatch(prefix: &[u8]) -> Option<Message> {
    match json::detect_format(prefix) {
        Some(format) => Some(message!(
            Reference::Input,
            " looks like ",
            format.name(),
            ", but ",
            Reference::DeclaredFormat,
            " says csv"
        )),
        None => (lines::find_line_end(prefix, 0) == prefix.len()).then(format_single_line_hint),
    }
}
