//! The first records of a table under each candidate syntax, from which inference selects the header.

use std::ops::Range;

use rowgate_core::error::Error;

use super::header_search::MAX_SEARCH_BYTES;
use super::syntax::{RecordPrefix, RecordSyntax};
use super::table::take_sep_line;
use crate::input::buffer::InputBuffer;
use crate::input::control_lines::skip_preamble;
use crate::input::dialect::Dialect;
use crate::input::generated_names::RowShape;
use crate::input::lines::{self, LineCounter};
use crate::input::state::InputState;

const MAX_SAMPLED_RECORDS: usize = 200;

/// A record with at least one non-blank cell.
pub struct SampledRecord {
    pub line: u64,
    pub cells: Vec<String>,
    pub has_space_after_delimiter: bool,
    /// Whether a blank line lies between this record and the previous one.
    pub follows_blank_line: bool,
    /// Whether any earlier line is neither a record, nor blank, nor a comment.
    pub follows_malformed_line: bool,
    /// The record's offsets in the sampled prefix, including its line break.
    pub(in crate::input) range: Range<usize>,
}

pub struct SampledHeader {
    /// The cells of the header's rows, joined by a space.
    pub cells: Vec<String>,
    /// Whether the header is UTF-8 with no NUL.
    pub is_decodable: bool,
    pub row_shape: RowShape,
}

/// The object-safe part of [`RecordSyntax`] that a sample needs.
trait SampleSyntax {
    fn get_dialect(&self) -> Option<&Dialect>;
    fn read_header(&self, prefix: RecordPrefix<'_>, start: usize, row_count: usize) -> Option<SampledHeader>;
}

impl<S: RecordSyntax> SampleSyntax for S {
    fn get_dialect(&self) -> Option<&Dialect> {
        self.dialect()
    }

    fn read_header(&self, prefix: RecordPrefix<'_>, start: usize, row_count: usize) -> Option<SampledHeader> {
        let header = prefix.read_header(self, start, row_count)?;
        let (is_decodable, row_shape) = (prefix.is_decodable(&header), prefix.measure_rows(&header));
        Some(SampledHeader { cells: header.cells, is_decodable, row_shape })
    }
}

/// The first records of a table under one syntax.
pub struct DialectSample {
    pub records: Vec<SampledRecord>,
    syntax: Box<dyn SampleSyntax>,
}

impl DialectSample {
    /// The dialect, if the records are delimited text.
    pub fn dialect(&self) -> Option<&Dialect> {
        self.syntax.get_dialect()
    }

    pub(in crate::input) fn read_header(
        &self,
        prefix: RecordPrefix<'_>,
        record: &SampledRecord,
        row_count: usize,
    ) -> Option<SampledHeader> {
        self.syntax.read_header(prefix, record.range.start, row_count)
    }
}

/// A copy of the start of a table, and its records under each candidate syntax.
pub struct RecordSamples {
    pub bytes: Vec<u8>,
    /// Whether the input ends with `bytes`.
    pub is_last: bool,
    pub first_line: u64,
    pub samples: Vec<DialectSample>,
}

/// Consumes the lines of `skip_lines` and a `sep=` line, whose delimiter becomes the default in `state`.
pub fn skip_to_samples(buffer: &mut InputBuffer<'_>, state: &mut InputState) -> Result<(), Error> {
    // These lines are recorded as skipped when the table is opened.
    buffer.skip_lines(state.options.skip_lines.unwrap_or(0))?;
    let sep_delimiter = take_sep_line(buffer)?;
    state.options.delimiter = state.options.delimiter.take().or(sep_delimiter);
    skip_preamble(buffer, state)
}

impl RecordSamples {
    /// Samples the unread input under each syntax that `list_syntaxes` returns for its bytes.
    pub fn new<S: RecordSyntax>(
        buffer: &mut InputBuffer<'_>,
        max_cells: usize,
        list_syntaxes: impl FnOnce(&[u8]) -> Vec<S>,
    ) -> Result<Self, Error> {
        let first_line = buffer.line();
        let (bytes, is_last) = buffer.peek(MAX_SEARCH_BYTES)?;
        let prefix = RecordPrefix { bytes, is_last, max_cells };
        let samples = list_syntaxes(bytes).into_iter().map(|syntax| DialectSample {
            records: sample_records(prefix, &syntax, first_line),
            syntax: Box::new(syntax),
        });
        Ok(Self { bytes: bytes.to_vec(), is_last, first_line, samples: samples.collect() })
    }
}

fn sample_records(
    prefix: RecordPrefix<'_>,
    syntax: &impl RecordSyntax,
    first_line: u64,
) -> Vec<SampledRecord> {
    let (mut records, mut line_counter) = (Vec::new(), LineCounter::new(prefix.bytes, first_line));
    let (mut start, mut sampled_count) = (0, 0);
    let (mut follows_blank_line, mut follows_malformed_line) = (false, false);
    while start < prefix.bytes.len() && sampled_count < MAX_SAMPLED_RECORDS {
        let Some(record) = syntax.decode_record(prefix, start) else {
            let is_empty = lines::is_line_break(prefix.bytes[start]);
            let is_comment =
                syntax.comment().is_some_and(|comment| prefix.bytes[start..].starts_with(comment.as_bytes()));
            let is_malformed = !is_empty && !is_comment;
            follows_blank_line |= is_empty;
            follows_malformed_line |= is_malformed;
            sampled_count += usize::from(is_malformed);
            start = prefix.find_next_line(start);
            continue;
        };
        start = record.range.end;
        if record.cells.iter().all(|cell| cell.trim().is_empty()) {
            follows_blank_line = true;
            continue;
        }
        records.push(SampledRecord {
            line: line_counter.advance_to(record.range.start),
            has_space_after_delimiter: record.syntax.dialect().is_some_and(|dialect| dialect.skips_space),
            cells: record.cells,
            follows_blank_line: std::mem::take(&mut follows_blank_line),
            follows_malformed_line,
            range: record.range,
        });
        sampled_count += 1;
    }
    records
}
