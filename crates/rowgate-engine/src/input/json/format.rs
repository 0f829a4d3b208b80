//! The [`InputFormat`] implementations for JSON documents and NDJSON.

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::schema::{RowLayout, Schema};

use super::detect::{detect_format, starts_with_multiline_object};
use super::document::{DocumentSplitter, locate_rows, parse_document_chunk};
use super::lines::{LineSplitter, parse_ndjson_chunk};
use crate::input::block::Block;
use crate::input::buffer::{DETECTION_BYTES, InputBuffer};
use crate::input::chunk::Chunk;
use crate::input::format::Format;
use crate::input::interface::{
    BoxedInput, ColumnSource, FormatInput, FormatParser, FormatProperties, FormatReader, InputColumns,
    InputFormat, MappedFormat,
};
use crate::input::state::InputState;
use crate::input::stream_reader::StreamReader;
use crate::input::upload_diagnostics::add_joined_lines_notice;

const PROPERTIES: FormatProperties = FormatProperties {
    description: "a JSON document",
    column_source: ColumnSource::Keys,
    has_typed_cells: false,
    is_binary: false,
};

pub struct JsonArrayFormat;

impl InputFormat for JsonArrayFormat {
    fn properties(&self) -> FormatProperties {
        PROPERTIES
    }

    fn matches_signature(&self, prefix: &[u8]) -> bool {
        detect_format(prefix) == Some(Format::Json)
    }

    fn open<'a>(&self, buffer: InputBuffer<'a>, _state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        Ok(Box::new(JsonInput { buffer }))
    }
}

pub struct NdjsonFormat;

impl InputFormat for NdjsonFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties { description: "an NDJSON file", ..PROPERTIES }
    }

    fn matches_signature(&self, prefix: &[u8]) -> bool {
        detect_format(prefix) == Some(Format::Ndjson)
    }

    fn open<'a>(&self, buffer: InputBuffer<'a>, _state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        Ok(Box::new(JsonInput { buffer }))
    }
}

type ParseChunk = for<'c> fn(&'c Chunk, &RowLayout) -> Result<Block<'c>, Error>;

struct JsonInput<'a> {
    buffer: InputBuffer<'a>,
}

impl<'a> FormatInput<'a> for JsonInput<'a> {
    /// A block of JSON rows has the schema's columns in schema order, then the keys at which paths start.
    fn map_columns(
        self: Box<Self>,
        schema: &Schema,
        state: &mut InputState,
    ) -> Result<MappedFormat<'a>, Error> {
        let (mut buffer, width, limits) = (self.buffer, schema.row_layout.column_count(), state.limits());
        let location = locate_rows(&mut buffer, schema, state)?;
        let has_envelope = !location.path.segments.is_empty();
        if has_envelope {
            state.metadata.records_path = Some(location.path.to_string());
            if !state.is_format_declared && !location.has_several_documents {
                state.metadata.format = Format::Json;
            }
        }
        let has_row_per_line = state.metadata.format == Format::Ndjson
            && !has_envelope
            && !starts_with_multiline_object(buffer.peek(DETECTION_BYTES)?.0);
        let (reader, parse): (Box<dyn FormatReader + 'a>, ParseChunk) = if has_row_per_line {
            (Box::new(StreamReader::new(buffer, LineSplitter::new(limits), width, limits)), parse_lines)
        } else {
            let splitter = DocumentSplitter::new(location, schema, limits);
            (Box::new(StreamReader::new(buffer, splitter, width, limits)), parse_document_chunk)
        };
        Ok(MappedFormat {
            reader,
            parser: Box::new(JsonParser { layout: Arc::clone(&schema.row_layout), parse }),
            columns: InputColumns::Keys(Arc::clone(&schema.names)),
            column_positions: (0..schema.columns.len()).map(Some).collect(),
            preamble: None,
        })
    }
}

fn parse_lines<'c>(chunk: &'c Chunk, layout: &RowLayout) -> Result<Block<'c>, Error> {
    let mut block = parse_ndjson_chunk(chunk, layout)?;
    add_joined_lines_notice(chunk, &mut block);
    Ok(block)
}

struct JsonParser {
    layout: Arc<RowLayout>,
    parse: ParseChunk,
}

impl FormatParser for JsonParser {
    fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error> {
        (self.parse)(chunk, &self.layout)
    }
}
