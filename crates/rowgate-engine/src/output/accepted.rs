//! Writes accepted rows with their values in canonical form.

use std::borrow::Cow;
use std::ops::Range;

use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::schema::{Column, Schema};
use rowgate_core::simd::cell_vector::{LANES, SimdResult};
use rowgate_core::simd::swar;
use rowgate_core::types::{OutputKind, TypeCategory};

use super::block_rows::BlockRows;
use super::format::OutputFormat;
use super::layout::FileLayout;
use super::syntax::{
    SHORT_BYTES, deduplicate_names, is_short_without, needs_json_escape, push_short, write_csv_cell,
    write_json_bytes, write_json_key, write_json_string, write_quoted_cell, write_single_line_json,
};
use crate::input::{ChunkParser, Dialect, iter_members, reject_file};

/// Returns the position and name of each extra header column that `extra_columns: keep` adds to the output.
fn list_extra_columns<'a>(layout: &FileLayout, parser: &'a ChunkParser) -> Vec<(usize, Cow<'a, str>)> {
    let Some(header) = parser.header().filter(|_| layout.keeps_extra_columns) else { return Vec::new() };
    if layout.format == OutputFormat::Csv {
        return header.iter_extra_columns().map(|(position, name)| (position, name.into())).collect();
    }
    let names = deduplicate_names(&header.names, header.names.len());
    header.iter_extra_columns().map(|(position, _)| (position, names[position].clone())).collect()
}

pub fn write_header(layout: &FileLayout, schema: &Schema, parser: &ChunkParser, out: &mut Vec<u8>) {
    let extra_names = list_extra_columns(layout, parser).into_iter().map(|(_, name)| name);
    for name in
        layout.iter_schema_columns(schema).map(|(_, column)| Cow::from(&column.name)).chain(extra_names)
    {
        write_csv_cell(&Dialect::standard(), name.as_bytes(), out);
        out.push(b',');
    }
    out.pop();
    out.push(b'\n');
}

pub struct AcceptedRowWriter<'a> {
    layout: &'a FileLayout,
    rows: BlockRows<'a>,
    dialect: Dialect,
    extra_columns: Vec<(usize, Cow<'a, str>)>,
    /// For each cell vector, the mask of the rows whose input text equals their output, disregarding quotes.
    copyable_masks: Vec<u64>,
    /// An offset in the chunk such that no quote lies between the previous row and it.
    next_quote: std::cell::Cell<usize>,
    /// For each schema column, the bytes that precede its value.
    prefixes: Vec<ColumnPrefix>,
    /// Whether a JSON row may omit the key of a schema column.
    omits_keys: bool,
    /// Holds a value's canonical form before it is escaped as JSON.
    canonical_buffer: std::cell::RefCell<Vec<u8>>,
}

struct ColumnPrefix {
    /// Padded for [`push_short`].
    text: Vec<u8>,
    length: usize,
    position: Option<usize>,
    is_unquoted: bool,
}

impl<'a> AcceptedRowWriter<'a> {
    pub fn new(layout: &'a FileLayout, rows: BlockRows<'a>) -> Self {
        let is_enabled = layout.writes_accepted() && !layout.is_original;
        let first_index = layout.iter_schema_columns(rows.schema).next().map_or(0, |(index, _)| index);
        let may_omit_key = |(column, position): (&Column, &Option<usize>)| {
            column.is_filled_on_load() && (position.is_none() || rows.parser.header().is_none())
        };
        let build_prefix = |(index, column): (usize, &Column)| {
            let mut prefix = Vec::new();
            if layout.format == OutputFormat::Csv {
                // An omitted column is null in every row, so without a comma it adds no byte.
                let is_written = layout.omitted_columns.binary_search(&index).is_err();
                prefix.extend((is_written && index > first_index).then_some(b','));
            } else {
                prefix.extend((index == 0).then_some(b'{'));
                write_json_key(&column.name, &mut prefix);
            }
            let length = prefix.len();
            prefix.resize(length.max(SHORT_BYTES), 0);
            ColumnPrefix {
                text: prefix,
                length,
                position: rows.parser.column_positions[index],
                is_unquoted: is_unquoted(column),
            }
        };
        let build_verbatim_mask = |simd_results: &[SimdResult]| {
            // An all-null row may be a blank line or any number of delimiters, so it is never copied.
            let non_null_mask = simd_results.iter().fold(0, |mask, result| mask | result.canonical_mask);
            simd_results
                .iter()
                .fold(non_null_mask, |mask, result| mask & (result.canonical_mask | result.null_mask))
        };
        let columns = rows.schema.columns.iter().enumerate();
        Self {
            layout,
            rows,
            omits_keys: rows.schema.has_json_checks
                || rows.schema.columns.iter().zip(&rows.parser.column_positions).any(may_omit_key),
            next_quote: 0.into(),
            canonical_buffer: Default::default(),
            dialect: Dialect::standard(),
            extra_columns: list_extra_columns(layout, rows.parser),
            copyable_masks: if is_enabled && layout.format == OutputFormat::Csv && has_output_layout(rows) {
                rows.block.values().iter_vectors().map(build_verbatim_mask).collect()
            } else {
                Vec::new()
            },
            prefixes: if is_enabled { columns.map(build_prefix).collect() } else { Vec::new() },
        }
    }

    pub fn write_row(&self, row: usize, out: &mut Vec<u8>) {
        match self.layout.format {
            OutputFormat::Csv if self.is_verbatim(row) => out.extend_from_slice(self.rows.get_raw_row(row)),
            OutputFormat::Csv => self.write_csv_row(row, out),
            OutputFormat::Json | OutputFormat::Ndjson => self.write_json_row(row, out),
            OutputFormat::Xlsx | OutputFormat::Parquet | OutputFormat::Arrow | OutputFormat::ArrowFile => {
                unreachable!("a binary format has no rows of text")
            }
        }
    }

    /// Whether the output for `row` equals its input text.
    #[inline]
    pub fn is_verbatim(&self, row: usize) -> bool {
        self.copyable_masks.get(row / LANES).is_some_and(|mask| mask >> (row % LANES) & 1 == 1)
            && self.has_minimal_quoting(row)
    }

    /// Whether `row` has quotes only around whole cells that contain a comma, as its output would.
    #[inline]
    fn has_minimal_quoting(&self, row: usize) -> bool {
        let (bytes, block) = (&self.rows.chunk.bytes[..], self.rows.block);
        let Range { start, end } = block.row_range(row);
        let find_quote = |offset: usize| {
            memchr::memchr(b'"', &bytes[offset..]).map_or(bytes.len(), |distance| offset + distance)
        };
        if self.next_quote.get() <= start {
            self.next_quote.set(find_quote(start));
        }
        while let open = self.next_quote.get()
            && open < end
        {
            let close = find_quote(open + 1);
            let is_cell = (open == start || bytes[open - 1] == b',')
                && close < end
                && (close + 1 == end || bytes[close + 1] == b',');
            if !is_cell || !bytes[open..close].contains(&b',') {
                return false;
            }
            self.next_quote.set(find_quote(close + 1));
        }
        true
    }

    /// Appends the canonical form of a cell, without quoting or escaping.
    #[inline(always)]
    fn write_cell(&self, row: usize, index: usize, out: &mut Vec<u8>) -> OutputKind {
        let BlockRows { schema, parser, block, .. } = self.rows;
        let (column, cell) = (
            &schema.columns[index],
            if let Some(position) = parser.column_positions[index] {
                block.get_cell(row, position)
            } else {
                Cell::ABSENT
            },
        );
        if !self.rows.is_canonical(row, index) {
            return column.write_canonical(cell, out);
        }
        out.extend_from_slice(cell.text.as_bytes());
        if is_unquoted(column) { OutputKind::Unquoted } else { OutputKind::Text }
    }

    /// Appends the value of each schema column, preceded by its prefix.
    #[inline(always)]
    fn write_schema_cells<const IS_JSON: bool>(&self, row: usize, out: &mut Vec<u8>) {
        let (block, lane) = (self.rows.block, 1 << (row % LANES));
        let (quote, null): (&[u8], &[u8]) = if IS_JSON { (b"\"", b"null") } else { (b"", b"") };
        let mut simd_results = block.values().get_vector_results(row).iter();
        for (index, prefix) in self.prefixes.iter().enumerate() {
            push_short(&prefix.text, prefix.length, out);
            match (simd_results.next(), prefix.position) {
                (Some(simd_result), Some(position)) if simd_result.canonical_mask & lane != 0 => {
                    let (text, length) = block.get_cell_bytes_unbounded(row, position);
                    if prefix.is_unquoted {
                        push_short(text, length, out);
                    } else if is_short_without(text, length, |byte| {
                        needs_json_escape(byte) | (!IS_JSON & (byte == b','))
                    }) {
                        out.extend_from_slice(quote);
                        push_short(text, length, out);
                        out.extend_from_slice(quote);
                    } else if IS_JSON {
                        write_json_string(block.get_cell(row, position).text, out);
                    } else {
                        self.write_csv_value(row, index, out);
                    }
                }
                (Some(simd_result), _) if simd_result.null_mask & lane != 0 => out.extend_from_slice(null),
                _ if IS_JSON => self.write_json_value(row, index, out),
                _ => self.write_csv_value(row, index, out),
            }
        }
    }

    fn write_csv_row(&self, row: usize, out: &mut Vec<u8>) {
        self.write_schema_cells::<false>(row, out);
        for &(position, _) in &self.extra_columns {
            out.push(b',');
            write_csv_cell(&self.dialect, self.rows.block.get_cell(row, position).text.as_bytes(), out);
        }
    }

    #[inline(never)]
    fn write_csv_value(&self, row: usize, index: usize, out: &mut Vec<u8>) {
        let start = out.len();
        if matches!(self.write_cell(row, index, out), OutputKind::Text | OutputKind::Json) {
            self.quote_if_needed(start, out);
        }
    }

    /// Quotes `out[start..]` if CSV requires it. An unquoted empty cell is a null, and an unquoted line `\.`
    /// ends PostgreSQL's COPY.
    #[inline]
    fn quote_if_needed(&self, start: usize, out: &mut Vec<u8>) {
        let text = &out[start..];
        let needs_quotes = !swar::all_bytes_match(text, |byte| !matches!(byte, b',' | b'"' | b'\n' | b'\r'))
            || text.is_empty()
            || (text == b"\\."
                && self.rows.schema.columns.len() + self.extra_columns.len()
                    == 1 + self.layout.omitted_columns.len());
        if needs_quotes && !text.contains(&b'"') {
            out.insert(start, b'"');
            out.push(b'"');
        } else if needs_quotes {
            let text = out.split_off(start);
            write_quoted_cell(&self.dialect, &text, out);
        }
    }

    /// Writes the columns as JSON members, without each null that the schema tells from a missing key.
    fn write_present_cells(&self, row: usize, out: &mut Vec<u8>) {
        let BlockRows { schema, parser, block, .. } = self.rows;
        out.push(b'{');
        for (index, column) in schema.columns.iter().enumerate() {
            let cell =
                parser.column_positions[index].map_or(Cell::ABSENT, |position| block.get_cell(row, position));
            let is_json_null = cell.kind == CellKind::Missing && !block.has_typed_cells;
            let has_json_schema = schema.json_schema.is_some() || column.json_schema.is_some();
            let omits_null = column.nullable == Some(false)
                || column.is_filled_on_load()
                || (has_json_schema && !is_json_null && !column.requires_key);
            if !omits_null || column.apply_default(cell).is_some() {
                write_json_key(&column.name, out);
                self.write_json_value(row, index, out);
            }
        }
    }

    fn write_json_row(&self, row: usize, out: &mut Vec<u8>) {
        if self.omits_keys {
            self.write_present_cells(row, out);
        } else {
            self.write_schema_cells::<true>(row, out);
        }
        for &(position, ref name) in &self.extra_columns {
            write_json_key(name, out);
            write_json_string(self.rows.block.get_cell(row, position).text, out);
        }
        if let Some(names) = self.rows.parser.json_names().filter(|_| self.layout.keeps_extra_columns) {
            for (name, json) in iter_members(self.rows.get_raw_row(row)) {
                if names.find_key(&name).is_none() && !reject_file::ERROR_COLUMNS.contains(&name.as_str()) {
                    write_json_key(&name, out);
                    match json {
                        [b'"', ..] | b"null" => out.extend_from_slice(json),
                        _ => write_json_string(&String::from_utf8_lossy(json), out),
                    }
                }
            }
        }
        out.push(b'}');
    }

    #[inline(never)]
    fn write_json_value(&self, row: usize, index: usize, out: &mut Vec<u8>) {
        let mut canonical = self.canonical_buffer.borrow_mut();
        canonical.clear();
        match self.write_cell(row, index, &mut canonical) {
            OutputKind::Null => out.extend_from_slice(b"null"),
            OutputKind::Unquoted => out.extend_from_slice(&canonical),
            OutputKind::Json => write_single_line_json(&canonical, out),
            OutputKind::Text => write_json_bytes(&canonical, out),
        }
    }
}

fn is_unquoted(column: &Column) -> bool {
    matches!(column.value_type.get_category(), TypeCategory::Number | TypeCategory::Bool)
}

/// Whether the input has the dialect and column order of the output, so that a canonical row can be copied.
fn has_output_layout(BlockRows { schema, parser, .. }: BlockRows<'_>) -> bool {
    let is_in_order =
        parser.column_positions.iter().enumerate().all(|(index, &position)| position == Some(index));
    let is_standard = parser.header().zip(parser.as_delimited_text()).is_some_and(|(header, delimited)| {
        let Dialect { delimiter, quote, escape, skips_space, .. } = delimited.dialect();
        (delimiter.as_str(), *quote, *escape, *skips_space) == (",", b'"', None, false)
            && header.width == schema.columns.len()
            && !delimited.has_padding()
    });
    // Exclude single-column files, where a cell alone on its line could have a special meaning.
    is_in_order && is_standard && schema.columns.len() > 1
}
