//! Writes one block's rows for one output file.

use std::ops::Range;

use rowgate_core::error::Error;
use rowgate_core::finding::Finding;
use rowgate_core::schema::Schema;

use super::block_rows::BlockRows;
use super::error_cells::build_error_cells;
use super::format::OutputFormat;
use super::layout::FileLayout;
use super::options::RowFileKind;
use super::table::{BatchBuilder, TableFragment};
use super::{accepted, rejected};
use crate::context::ExecutionContext;
use crate::input::{ChunkParser, lines};
use crate::validate::ValidatedBlock;

/// One block's part of a file: `text`, `table` or `arrays`. In a JSON array, every row starts with a comma.
#[derive(Debug, Default)]
pub struct FileFragment {
    pub text: Vec<u8>,
    pub table: TableFragment,
    #[cfg(feature = "parquet")]
    pub arrays: Option<super::typed::TypedFragment>,
}

/// Returns the bytes before the first row.
pub fn build_header(layout: &FileLayout, schema: &Schema, parser: &ChunkParser) -> Vec<u8> {
    let mut out = layout.get_bom().to_vec();
    match layout.format {
        OutputFormat::Json => return b"[".to_vec(),
        OutputFormat::Ndjson => return Vec::new(),
        OutputFormat::Csv => {}
        OutputFormat::Xlsx | OutputFormat::Parquet | OutputFormat::Arrow | OutputFormat::ArrowFile => {
            unreachable!("a binary format has no rows of text")
        }
    }
    match layout.file_kind {
        _ if layout.is_original => out.extend_from_slice(parser.header_text()),
        RowFileKind::Accepted => accepted::write_header(layout, schema, parser, &mut out),
        RowFileKind::Rejected => rejected::write_header(layout, schema, parser, &mut out),
    }
    layout.encode_text(out)
}

#[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
pub fn write_block(
    context: &ExecutionContext,
    layout: &FileLayout,
    rows: BlockRows<'_>,
) -> Result<FileFragment, Error> {
    #[cfg(feature = "parquet")]
    if layout.writes_arrays() {
        let columns = layout.iter_schema_columns(rows.schema);
        let arrays = super::typed::build_accepted_fragment(context, &layout.column_types, columns, rows)?;
        return Ok(FileFragment { arrays, ..FileFragment::default() });
    }
    let mut lines = rows.chunk.row_lines(rows.block);
    let mut get_line = |row: usize| lines.get_line(row);
    if !layout.is_table {
        return Ok(FileFragment { text: write_text_rows(layout, rows, get_line), ..FileFragment::default() });
    }
    let mut builder = BatchBuilder::new(layout, rows);
    for (row, findings) in select_rows(layout, rows.block) {
        match layout.file_kind {
            RowFileKind::Accepted => builder.push_accepted_row(row),
            RowFileKind::Rejected => {
                builder.push_rejected_row(
                    row,
                    findings,
                    &build_error_cells(layout.style, rows, findings, get_line(row)),
                );
            }
        }
        builder.check_writable(|| get_line(row))?;
    }
    Ok(FileFragment { table: builder.finish(), ..FileFragment::default() })
}

/// Iterates over the rows of `block` that belong in this file, each with its findings.
fn select_rows<'a>(
    layout: &FileLayout,
    block: &'a ValidatedBlock<'_>,
) -> impl Iterator<Item = (usize, &'a [Finding])> {
    let (mut groups, file_kind) =
        (block.findings().chunk_by(|a, b| a.row == b.row).peekable(), layout.file_kind);
    (0..block.row_count()).filter_map(move |row| {
        let findings = groups.next_if(|group| group[0].row == row).unwrap_or_default();
        let is_rejected = findings.iter().any(|finding| !finding.is_warning);
        (is_rejected == (file_kind == RowFileKind::Rejected)).then_some((row, findings))
    })
}

fn write_text_rows(
    layout: &FileLayout,
    rows: BlockRows<'_>,
    mut get_line: impl FnMut(usize) -> u64,
) -> Vec<u8> {
    let BlockRows { chunk, block, .. } = rows;
    let size_in_quarters =
        if layout.format == OutputFormat::Csv || rows.parser.header().is_none() { 5 } else { 10 };
    let mut out = Vec::with_capacity(if layout.writes_accepted() {
        chunk.bytes.len() * size_in_quarters / 4
    } else {
        0
    });
    let accepted = accepted::AcceptedRowWriter::new(layout, rows);
    // Consecutive rows that are output verbatim, including their line feed, are copied as one range.
    let mut copy_range = 0..0;
    for (row, findings) in select_rows(layout, block) {
        let Range { start, end } = block.row_range(row);
        let is_copied = chunk.bytes.get(end) == Some(&b'\n') && accepted.is_verbatim(row);
        if !is_copied || start != copy_range.end {
            out.extend_from_slice(&chunk.bytes[std::mem::take(&mut copy_range)]);
        }
        if is_copied {
            copy_range = if copy_range.is_empty() { start } else { copy_range.start }..end + 1;
            continue;
        }
        if layout.format == OutputFormat::Json {
            out.extend_from_slice(b",\n");
        }
        if layout.is_original {
            out.extend_from_slice(rows.get_raw_row(row));
            if layout.format != OutputFormat::Json
                && chunk.bytes.get(end).is_some_and(|&byte| lines::is_line_break(byte))
            {
                out.extend_from_slice(&chunk.bytes[end..lines::skip_line_break(&chunk.bytes, end)]);
                continue;
            }
        } else if layout.file_kind == RowFileKind::Rejected {
            rejected::write_row(
                layout,
                rows,
                row,
                &build_error_cells(layout.style, rows, findings, get_line(row)),
                &mut out,
            );
        } else {
            accepted.write_row(row, &mut out);
        }
        if layout.format != OutputFormat::Json {
            out.push(b'\n');
        }
    }
    out.extend_from_slice(&chunk.bytes[copy_range]);
    layout.encode_text(out)
}
