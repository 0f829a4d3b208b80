//! The [`InputFormat`] implementation for fixed-width text.

use encoding_rs::{Encoding, UTF_8};
use rowgate_core::error::Error;
use rowgate_core::schema::Schema;

use super::parser::FixedParser;
use super::ruler::Ruler;
use super::syntax::LineSyntax;
use crate::input::buffer::InputBuffer;
use crate::input::error::InputError;
use crate::input::interface::{
    BoxedInput, ColumnSource, FormatInput, FormatProperties, InputColumns, InputFormat, MappedFormat,
};
use crate::input::records::{
    FooterSplitter, MAX_SEARCH_BYTES, RecordPrefix, RecordSyntax, RecordTable, TableOpener,
};
use crate::input::state::InputState;
use crate::input::stream_reader::StreamReader;

pub struct FixedFormat;

impl InputFormat for FixedFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties {
            description: "a fixed-width file",
            column_source: ColumnSource::HeaderRow,
            has_typed_cells: false,
            is_binary: false,
        }
    }

    /// The schema selects this format.
    fn matches_signature(&self, _prefix: &[u8]) -> bool {
        false
    }

    fn open<'a>(&self, buffer: InputBuffer<'a>, state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        state.options.fixed_width.as_ref().ok_or(InputError::NoFixedWidthLayout)?;
        Ok(Box::new(FixedInput { buffer }))
    }
}

struct FixedInput<'a> {
    buffer: InputBuffer<'a>,
}

impl<'a> FormatInput<'a> for FixedInput<'a> {
    fn map_columns(
        self: Box<Self>,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<MappedFormat<'a>, Error> {
        let record = schema.csv.fixed_width.as_deref().ok_or(InputError::NoFixedWidthLayout)?;
        let (mut buffer, syntax, limits) = (self.buffer, LineSyntax::from_state(state), state.limits());
        // The columns are matched by position, even if the file has a header.
        let has_header = state.options.header.replace(false);
        let RecordTable { header, column_positions, layout, .. } =
            TableOpener::new(&mut buffer, schema, state)?.open_table(vec![syntax.clone()], |_| Ok(()))?;
        let encoding = Encoding::for_label(state.metadata.encoding.as_bytes()).unwrap_or(UTF_8);
        let splitter = FooterSplitter::new(syntax.clone(), &layout, header.width, limits);
        let mut parser =
            FixedParser::new(schema, record, Ruler::new(record.unit, encoding), syntax.clone(), layout);
        if has_header != Some(false) {
            consume_header(&mut buffer, &syntax, &mut parser, schema, has_header.is_some(), state)?;
        }
        Ok(MappedFormat {
            reader: Box::new(StreamReader::new(buffer, splitter, header.width, limits)),
            parser: Box::new(parser),
            columns: InputColumns::Header(header),
            column_positions,
            preamble: None,
        })
    }
}

/// Consumes the first non-blank lines if they are declared to be a header, or the first one names the columns.
fn consume_header(
    buffer: &mut InputBuffer<'_>,
    syntax: &LineSyntax,
    parser: &mut FixedParser,
    schema: &Schema,
    is_declared: bool,
    state: &mut InputState,
) -> Result<(), Error> {
    let (bytes, is_last) = buffer.peek(MAX_SEARCH_BYTES)?;
    let prefix = RecordPrefix { bytes, is_last, max_cells: 1 };
    let Some(record) = prefix.iter_line_starts().find_map(|start| syntax.decode_record(prefix, start)) else {
        return Ok(());
    };
    let line = &record.cells[0];
    let is_name_of = |index: usize, text: &str| schema.names.find_column(text) == Some(index);
    // The only cell of a row may equal its column's name by chance.
    let names_all_columns = |texts: Vec<&str>| {
        texts.len() > 1
            && texts.len() >= schema.columns.len()
            && (0..schema.columns.len()).all(|index| is_name_of(index, texts[index]))
    };
    let is_header = parser.split_line(line).is_some_and(names_all_columns);
    let delimited_names = line.split([',', ';', '\t', '|']).map(|name| name.trim_matches(['"', ' ']));
    if !is_header && names_all_columns(delimited_names.take(schema.columns.len()).collect()) {
        return Err(InputError::DelimitedHeaderInFixedWidth.into());
    }
    if is_declared || is_header {
        let other_rows = 1..state.options.header_rows.unwrap_or(1);
        let header_end = other_rows.fold(record.range.end, |end, _| prefix.find_next_line(end));
        let first_line = buffer.line();
        buffer.take_chunk(record.range.start);
        state.metadata.record_skipped_lines(first_line, buffer.line() - first_line, "above the header");
        state.metadata.header_line = Some(buffer.line());
        parser.header_text = buffer.take_chunk(header_end - record.range.start).bytes;
    }
    Ok(())
}
