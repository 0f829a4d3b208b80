//! Detection of CSV records that two stray quotes have merged from several rows.
//!
//! Such a record is well-formed, so only the schema can distinguish it from one with a multi-line cell. It lies
//! in one chunk and is split only within its own bytes, so the result does not depend on chunk boundaries.

use bytes::Bytes;
use foldhash::HashSet;
use rowgate_core::error::{Error, ErrorCode};
use rowgate_core::finding::FindingTarget;
use rowgate_core::schema::Schema;

use crate::context::{ExecutionContext, Reservation};
use crate::input::{Chunk, ChunkParser, lines};
use crate::validate::{ValidatedBlock, parse_and_validate_chunk, validate_parsed_block};

/// The size of the chunks in which a record's lines are validated, since one record may have millions.
const CHUNK_BYTES: usize = 16 << 10;
/// Estimates of the memory that a block needs for a cell and for a finding.
const CELL_BYTES: usize = 24;
const FINDING_BYTES: usize = 256;

/// The result of validating each line of a record as a row.
#[derive(Default)]
struct LineCounts {
    rows: usize,
    valid_rows: usize,
    findings: usize,
    /// By schema column, the number of lines with a valid, non-empty value. It is 0 where prose could be valid.
    typed_values: Vec<usize>,
}

impl LineCounts {
    /// Returns the number of lines that resemble rows. An invalid line counts through a typed column, such as
    /// an integer id, that is valid in the other lines too.
    fn count_plausible_rows(&self) -> usize {
        self.typed_values.iter().copied().fold(self.valid_rows, usize::max)
    }

    fn add_typed_values(&mut self, schema: &Schema, parser: &ChunkParser, block: &ValidatedBlock<'_>) {
        let invalid_cells: HashSet<(usize, usize)> = block
            .findings()
            .iter()
            .filter_map(|finding| match finding.target {
                FindingTarget::Column(index) => Some((finding.row, index)),
                _ => None,
            })
            .collect();
        for (index, (column, position)) in schema.columns.iter().zip(&parser.column_positions).enumerate() {
            let Some(position) = position.filter(|_| !column.data_type.may_accept_prose()) else { continue };
            let has_valid_value = |&row: &usize| {
                !block.get_cell(row, position).text.trim().is_empty()
                    && !invalid_cells.contains(&(row, index))
            };
            self.typed_values[index] += (0..block.row_count()).filter(has_valid_value).count();
        }
    }
}

/// Returns, for each row of `block`, whether it has no error.
pub fn get_row_validity(block: &ValidatedBlock<'_>) -> Vec<bool> {
    let mut is_valid = vec![true; block.row_count()];
    for finding in block.findings().iter().filter(|finding| !finding.is_warning) {
        is_valid[finding.row] = false;
    }
    is_valid
}

/// Parses and validates `chunk`, with each merged record split into its lines.
/// The reservation covers the additional rows, which the splitter's limit on a chunk's rows did not count.
pub fn split_and_validate_chunk<'a>(
    context: &ExecutionContext,
    schema: &Schema,
    parser: &ChunkParser,
    chunk: &'a Chunk,
) -> Result<(ValidatedBlock<'a>, Option<Reservation>), Error> {
    let block = parser.parse_chunk(chunk)?;
    if let Some(delimited) = parser.as_delimited_text() {
        let (mut merged_records, mut extra_bytes) = (Vec::new(), 0);
        for range in block.multiline_rows.iter().map(|&row| block.row_range(row)) {
            let Some(candidate) = delimited.find_merged_lines(&block.text[range.clone()]) else { continue };
            let counts = match validate_lines(context, schema, parser, candidate.text.into()) {
                // The cell holds a table with its own header.
                Err(error) if error.get_code() == ErrorCode::HeaderMismatch => continue,
                counts => counts?,
            };
            let plausible_rows = counts.count_plausible_rows();
            if plausible_rows >= candidate.min_valid_rows && plausible_rows * 2 > counts.rows {
                extra_bytes += counts.rows * block.width * CELL_BYTES + counts.findings * FINDING_BYTES;
                merged_records.push(range);
            }
        }
        if !merged_records.is_empty() {
            drop(block);
            let reservation = context.try_reserve_memory("the rows between two stray quotes", extra_bytes)?;
            let block = parser.append_path_columns(delimited.reparse_chunk(chunk, &merged_records)?);
            return Ok((validate_parsed_block(context, schema, parser, block), Some(reservation)));
        }
    }
    Ok((validate_parsed_block(context, schema, parser, block), None))
}

/// Each line of `text` must end in LF.
fn validate_lines(
    context: &ExecutionContext,
    schema: &Schema,
    parser: &ChunkParser,
    mut text: Bytes,
) -> Result<LineCounts, Error> {
    let mut counts = LineCounts { typed_values: vec![0; schema.columns.len()], ..LineCounts::default() };
    while !text.is_empty() {
        let end = lines::find_line_end(&text, CHUNK_BYTES.min(text.len() - 1));
        let chunk = Chunk::new(text.split_to(end + 1), 1, 0);
        let block = parse_and_validate_chunk(context, schema, parser, &chunk)?;
        counts.rows += block.row_count();
        counts.valid_rows += get_row_validity(&block).into_iter().filter(|&is_valid| is_valid).count();
        counts.findings += block.findings().len();
        counts.add_typed_values(schema, parser, &block);
    }
    Ok(counts)
}
