//! Opening an input, and reading its chunks in order.

use std::io::BufRead;

use encoding_rs::Encoding;
use rowgate_core::error::Error;
use rowgate_core::schema::{ParameterSource, ReadOptions, Schema};

use super::buffer::DETECTION_BYTES;
use super::chunk::Chunk;
use super::control_lines::capture_parameters;
use super::decode::{Utf8Input, open_as_utf8};
use super::error::InputError;
use super::fixed::insert_record_breaks;
use super::format::Format;
use super::interface::{BoxedInput, FormatReader, MappedFormat};
use super::line_filter::filter_lines;
use super::lines;
use super::metadata::InputMetadata;
use super::parser::ChunkParser;
use super::registry::detect_format;
use super::reject_file;
use super::signatures::reject_markup;
use super::state::{InputState, clamp_limits};
use crate::context::ExecutionContext;

/// An input whose format is known, before a schema is applied to it.
pub struct DecodedInput<'a> {
    pub(super) input: BoxedInput<'a>,
    pub(super) state: InputState,
    pub(super) encoding: &'static Encoding,
    pub(super) has_bom: bool,
    /// Greater than 1 if sampling has consumed lines.
    pub(super) first_unread_line: u64,
}

/// An input whose columns are matched to a schema, positioned at its first row.
pub struct MappedInput<'a> {
    /// Yields the chunks of rows.
    pub reader: ChunkReader<'a>,
    /// Parses those chunks.
    pub parser: ChunkParser,
    /// What is known about the input so far.
    pub metadata: InputMetadata,
    /// The records that the header search skipped. The caller must check that none is a valid row.
    pub preamble: Option<Box<Chunk>>,
    /// The encoding from which the input was transcoded to UTF-8.
    pub encoding: &'static Encoding,
    /// Whether the input started with a byte order mark.
    pub has_bom: bool,
}

/// Splits an input into chunks of complete rows.
pub struct ChunkReader<'a> {
    format_reader: Box<dyn FormatReader + 'a>,
    /// `None` unless `footer_pattern` has named groups.
    footer_options: Option<Box<ReadOptions>>,
}

impl<'a> MappedInput<'a> {
    /// Calls [`DecodedInput::open`] and then [`DecodedInput::map_columns`].
    ///
    /// # Errors
    ///
    /// Returns the error of either step.
    pub fn open(
        context: &ExecutionContext,
        body: impl BufRead + 'a,
        schema: &Schema,
        format: Option<Format>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        DecodedInput::open(context, body, format, options)?.map_columns(schema)
    }
}

impl<'a> DecodedInput<'a> {
    /// Decompresses and transcodes `body`, and opens it as `format`, or as the detected format if that is `None`.
    ///
    /// # Errors
    ///
    /// Fails if `body` is empty, corrupt, in an unsupported format or over a limit.
    pub fn open(
        context: &ExecutionContext,
        body: impl BufRead + 'a,
        format: Option<Format>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let context = clamp_limits(context);
        let Utf8Input { mut buffer, encoding, has_bom, archive_notice } =
            open_as_utf8(&context, body, options)?;
        let (prefix, _) = buffer.peek(DETECTION_BYTES)?;
        if prefix.is_empty() {
            return Err(InputError::Empty.into());
        }
        // With `header=false` or `skip_lines`, the first line may hold markup as data.
        if options.header != Some(false) && options.skip_lines.unwrap_or(0) == 0 {
            reject_markup(prefix)?;
        }
        let is_format_declared = format.is_some();
        let has_layout = options.fixed_width.is_some();
        let mut format = detect_format(format, if has_layout { Format::Fixed } else { Format::Csv }, prefix)?;
        // The reject file of a fixed-width input or of one record type is ordinary CSV.
        let is_reject_file = (has_layout || options.record_pattern.is_some())
            && reject_file::is_header_line(&prefix[..lines::find_line_end(prefix, 0)]);
        if format == Format::Fixed && is_reject_file {
            format = Format::Csv;
        }
        if let Some(layout) = options.fixed_width.as_ref().filter(|_| format == Format::Fixed) {
            buffer = insert_record_breaks(&context, buffer, layout, encoding)?;
        }
        let metadata = InputMetadata::new(format, encoding.name());
        let mut state = InputState {
            context,
            options: options.clone(),
            metadata,
            is_format_declared,
            is_inferring: false,
        };
        archive_notice.into_iter().for_each(|notice| state.metadata.add_notice(notice));
        if let Some(filter) = &options.record_pattern
            && matches!(format, Format::Csv | Format::Fixed)
            && !is_reject_file
        {
            buffer = filter_lines(&state.context, buffer, filter.clone());
            state.options.skip_empty_rows = Some(true);
        }
        let input = format.get_implementation().open(buffer, &mut state)?;
        Ok(Self { input, state, encoding, has_bom, first_unread_line: 1 })
    }

    /// The declared or detected format.
    pub fn format(&self) -> Format {
        self.state.metadata.format
    }

    /// The column names, if the format stores them in its metadata. They may be blank or repeated.
    pub fn column_names(&self) -> Option<Vec<String>> {
        self.input.column_names()
    }

    /// The logical Arrow type of each column, if the format is columnar.
    #[cfg(feature = "parquet")]
    pub(crate) fn source_fields(&self) -> Option<&arrow_schema::Fields> {
        self.input.source_fields()
    }

    /// Matches the input's columns to `schema`, and consumes the input up to its first row.
    ///
    /// # Errors
    ///
    /// Fails if the input can't be read, or its column names do not match `schema`.
    pub fn map_columns(self, schema: &Schema) -> Result<MappedInput<'a>, Error> {
        let Self { input, mut state, encoding, has_bom, .. } = self;
        let MappedFormat { reader, parser, columns, column_positions, preamble } =
            input.map_columns(schema, &mut state)?;
        let has_footer_groups =
            state.options.footer_pattern.as_ref().is_some_and(|pattern| pattern.has_named_groups());
        Ok(MappedInput {
            reader: ChunkReader {
                format_reader: reader,
                footer_options: has_footer_groups.then(|| Box::new(state.options)),
            },
            parser: ChunkParser::new(state.metadata.format, parser, columns, column_positions, schema),
            metadata: state.metadata,
            preamble: preamble.map(Box::new),
            encoding,
            has_bom,
        })
    }
}

impl ChunkReader<'_> {
    /// Returns the next chunk, or `None` at the end of the input.
    ///
    /// # Errors
    ///
    /// Fails if the input can't be read, is malformed between rows, or exceeds a limit.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>, Error> {
        self.format_reader.next_chunk()
    }

    /// Whether the remaining input is known to be too small to justify a worker thread.
    pub fn is_near_end(&self) -> bool {
        self.format_reader.is_near_end()
    }

    /// Returns the records below the last row, and records their lines and parameters in `metadata`.
    pub fn finish(mut self, metadata: &mut InputMetadata) -> Option<Chunk> {
        self.format_reader.take_notices().into_iter().for_each(|notice| metadata.add_notice(notice));
        let footer = self.format_reader.take_footer()?;
        metadata.record_skipped_lines(
            footer.first_line,
            lines::count_lines(&footer.bytes),
            "below the last row",
        );
        if let Some(options) = &self.footer_options {
            capture_parameters(&footer.bytes, ParameterSource::Footer, options, metadata);
        }
        Some(footer)
    }
}
