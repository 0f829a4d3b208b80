//! Writes rejected rows as text, with all input cells and the error columns.

use std::borrow::Cow;

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::{Column, Schema};

use super::block_rows::BlockRows;
use super::format::OutputFormat;
use super::layout::FileLayout;
use super::syntax::{
    deduplicate_names, escape_formula, escape_invalid_utf8, write_csv_cell, write_json_key,
    write_json_string, write_quoted_cell, write_single_line_json,
};
use crate::input::{ChunkParser, Dialect, iter_members, reject_file};

fn get_dialect(parser: &ChunkParser) -> Dialect {
    parser.as_delimited_text().map_or_else(Dialect::standard, |delimited| delimited.dialect().clone())
}

fn write_delimiter(dialect: &Dialect, out: &mut Vec<u8>) {
    out.extend_from_slice(dialect.delimiter.as_bytes());
    if dialect.skips_space {
        out.push(b' ');
    }
}

pub fn write_header(layout: &FileLayout, schema: &Schema, parser: &ChunkParser, out: &mut Vec<u8>) {
    let dialect = get_dialect(parser);
    for (index, name) in
        layout.list_data_columns(schema, parser).iter().chain(layout.list_error_columns()).enumerate()
    {
        if index > 0 {
            write_delimiter(&dialect, out);
        }
        write_csv_cell(&dialect, name.as_bytes(), out);
    }
    out.push(b'\n');
}

/// `error_cells` is in the order of [`reject_file::ERROR_COLUMNS`].
pub fn write_row(
    layout: &FileLayout,
    rows: BlockRows<'_>,
    row: usize,
    error_cells: &[String],
    out: &mut Vec<u8>,
) {
    match layout.format {
        OutputFormat::Csv => write_csv_row(rows, row, error_cells, out),
        OutputFormat::Json | OutputFormat::Ndjson => write_json_row(rows, row, error_cells, out),
        OutputFormat::Xlsx | OutputFormat::Parquet | OutputFormat::Arrow | OutputFormat::ArrowFile => {
            unreachable!("a binary format has no rows of text")
        }
    }
}

pub fn is_malformed(rows: BlockRows<'_>, row: usize) -> bool {
    rows.block.get_cell(row, 0).kind == CellKind::Skipped
}

/// Returns the whole text of a row that could not be split into cells.
pub fn get_malformed_row_text(rows: BlockRows<'_>, row: usize) -> Cow<'_, [u8]> {
    rows.parser.render_row(rows.chunk, rows.block, row)
}

fn find_column(rows: BlockRows<'_>, position: usize) -> Option<&Column> {
    let positions = &rows.parser.column_positions;
    // The input usually has the schema's order.
    let index = match positions.get(position) {
        Some(&Some(actual)) if actual == position => position,
        _ => positions.iter().position(|&actual| actual == Some(position))?,
    };
    Some(&rows.schema.columns[index])
}

/// Returns the typed number `text` in the notation of its column, if that has `implied_scale` or `sign`.
pub fn encode_number(rows: BlockRows<'_>, position: usize, text: &str) -> Option<String> {
    find_column(rows, position)?.value_type.encode_number(text)
}

/// Returns text that parses to the same value as the cell: a typed number gets its column's decimal
/// separator, and a typed boolean its column's literal.
pub fn format_cell(rows: BlockRows<'_>, row: usize, position: usize) -> Cow<'_, str> {
    let Cell { kind, text } = rows.block.get_cell(row, position);
    let column = || find_column(rows, position);
    let converted = match kind {
        CellKind::Number if let Some(encoded) = encode_number(rows, position, text) => Some(encoded),
        CellKind::Number if text.contains('.') => {
            let separator = column().and_then(|column| column.value_type.get_decimal_separator());
            separator.map(|separator| text.replace('.', separator.encode_utf8(&mut [0; 4])))
        }
        CellKind::Bool => {
            let literal = column().and_then(|column| column.options.get(&format!("{text}_values"))?.get(0));
            literal.map(|literal| literal.as_str().map_or_else(|| literal.to_string(), str::to_owned))
        }
        // The parser replaced each undecodable byte with `?`, which would be accepted as valid text.
        CellKind::InvalidText if !text.contains('\0') => {
            Some(text.replace('?', reject_file::REPLACEMENT_CHARACTER))
        }
        _ => None,
    };
    converted.map_or(text.into(), Cow::Owned)
}

fn write_csv_row(rows: BlockRows<'_>, row: usize, error_cells: &[String], out: &mut Vec<u8>) {
    let dialect = get_dialect(rows.parser);
    let width = rows.parser.header().map_or(rows.block.width, |header| header.names.len());
    if is_malformed(rows, row) {
        write_quoted_cell(&dialect, &get_malformed_row_text(rows, row), out);
        (1..width).for_each(|_| write_delimiter(&dialect, out));
    } else if let Some(delimited) = rows.parser.as_delimited_text() {
        out.extend_from_slice(&delimited.strip_error_cells(rows.get_raw_row(row)));
    } else {
        for position in 0..width {
            if position > 0 {
                write_delimiter(&dialect, out);
            }
            write_csv_cell(&dialect, format_cell(rows, row, position).as_bytes(), out);
        }
    }
    for error_cell in error_cells {
        write_delimiter(&dialect, out);
        write_csv_cell(&dialect, escape_formula(error_cell).as_bytes(), out);
    }
}

fn write_json_row(rows: BlockRows<'_>, row: usize, error_cells: &[String], out: &mut Vec<u8>) {
    out.push(b'{');
    if is_malformed(rows, row) {
        write_json_key(reject_file::RAW_TEXT_KEY, out);
        write_json_string(&escape_invalid_utf8(&get_malformed_row_text(rows, row)), out);
    } else if let Some(header) = rows.parser.header() {
        for (position, name) in deduplicate_names(&header.names, header.names.len()).iter().enumerate() {
            write_json_key(name, out);
            let text = format_cell(rows, row, position);
            // As ordinary strings, these two kinds would be accepted when the file is validated again.
            match rows.block.get_cell(row, position).kind {
                CellKind::InvalidText => {
                    write_json_string(&text.replace(reject_file::REPLACEMENT_CHARACTER, "\0"), out)
                }
                CellKind::Error => out.extend(serde_json::json!({"error": text}).to_string().into_bytes()),
                _ => write_json_string(&text, out),
            }
        }
    } else {
        for (name, json) in iter_members(rows.get_raw_row(row)) {
            if !reject_file::ERROR_COLUMNS.contains(&name.as_str()) {
                write_json_key(&name, out);
                write_single_line_json(json, out);
            }
        }
    }
    for (name, error_cell) in reject_file::ERROR_COLUMNS.into_iter().zip(error_cells) {
        write_json_key(name, out);
        if name == reject_file::LINE_COLUMN {
            out.extend_from_slice(error_cell.as_bytes())
        } else {
            write_json_string(error_cell, out)
        }
    }
    out.push(b'}');
}
