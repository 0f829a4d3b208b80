//! Builds a table batch from the rows of a validated block, on a worker thread.

use foldhash::HashMap;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::error::Error;
use rowgate_core::finding::{Finding, FindingTarget};
use rowgate_core::types::{OutputKind, TypeCategory};

use super::batch::{Batch, Entry, ValueKind};
use super::workbook;
use crate::input::{iter_members, reject_file};
use crate::output::block_rows::{BlockRows, is_null};
use crate::output::error::{TextLimitation, XlsxLimit};
use crate::output::format::OutputFormat;
use crate::output::layout::FileLayout;
use crate::output::options::RowFileKind;
use crate::output::rejected;
use crate::output::syntax::{deduplicate_names, escape_invalid_utf8};

/// One block's part of a table.
#[derive(Debug, Default)]
pub struct TableFragment {
    pub(super) batch: Batch,
    /// The JSON key of each batch column from `fixed_column_count` on.
    pub(super) keys: Vec<String>,
}

pub struct BatchBuilder<'a> {
    layout: &'a FileLayout,
    rows: BlockRows<'a>,
    /// The names of the data columns. `fixed_column_count` also counts the error columns.
    names: Vec<&'a str>,
    fixed_column_count: usize,
    /// For each position, whether an empty cell is a value, which must not be written to Parquet or Arrow as a null.
    keeps_empty: Vec<bool>,
    key_columns: HashMap<String, usize>,
    /// The output column and the position of each header column that the schema lacks.
    extra_columns: Vec<(usize, usize)>,
    fragment: TableFragment,
    canonical_buffer: Vec<u8>,

    /// The column of the first accepted cell that xlsx cannot store, and the reason.
    unwritable_cell: Option<(usize, TextLimitation)>,
}

impl<'a> BatchBuilder<'a> {
    pub fn new(layout: &'a FileLayout, rows: BlockRows<'a>) -> Self {
        let names = layout.list_data_columns(rows.schema, rows.parser);
        let error_column_count = layout.list_error_columns().len();
        let mut keeps_empty = vec![false; rows.block.width.max(names.len())];
        if layout.file_kind == RowFileKind::Rejected && layout.format.has_column_types() {
            for (column, source) in rows.schema.columns.iter().zip(&rows.parser.column_positions) {
                if let Some(keeps) = source.and_then(|position| keeps_empty.get_mut(position)) {
                    *keeps = column.normalize_cell(Cell::text("")).is_some();
                }
            }
        }
        let batch = match layout.file_kind {
            RowFileKind::Accepted => {
                Batch::with_capacity(rows.block.row_count() * (names.len() + 1), rows.block.text.len())
            }
            RowFileKind::Rejected => Batch::default(),
        };
        let (fixed_column_count, mut fragment) =
            (names.len() + error_column_count, TableFragment { batch, ..TableFragment::default() });
        let extras =
            Vec::from_iter(rows.parser.header().into_iter().flat_map(|header| header.iter_extra_columns()));
        let first_extra_column = if layout.is_shared {
            fixed_column_count
        } else {
            rows.schema.columns.len() - layout.omitted_columns.len()
        };
        let extra_columns =
            (first_extra_column..).zip(extras.iter().map(|&(position, _)| position)).collect();
        if layout.is_shared && (layout.keeps_extra_columns || layout.file_kind == RowFileKind::Rejected) {
            let names = Vec::from_iter(extras.iter().map(|&(_, name)| name.to_owned()));
            fragment.keys =
                deduplicate_names(&names, names.len()).iter().map(|name| name.to_string()).collect();
        }
        Self {
            layout,
            rows,
            names,
            fixed_column_count,
            keeps_empty,
            key_columns: HashMap::default(),
            extra_columns,
            fragment,
            canonical_buffer: Vec::new(),

            unwritable_cell: None,
        }
    }

    pub fn push_accepted_row(&mut self, row: usize) {
        let BlockRows { schema, parser, block, .. } = self.rows;
        let mut canonical = std::mem::take(&mut self.canonical_buffer);
        let layout = self.layout;
        for (output_index, (index, column)) in layout.iter_schema_columns(schema).enumerate() {
            let cell =
                parser.column_positions[index].map_or(Cell::ABSENT, |position| block.get_cell(row, position));
            let converted;
            let text = if self.rows.is_canonical(row, index) {
                cell.text
            } else {
                canonical.clear();
                if column.write_canonical(cell, &mut canonical) == OutputKind::Null {
                    continue;
                }
                converted = String::from_utf8_lossy(&canonical);
                &converted
            };
            let kind = match column.value_type.get_category() {
                TypeCategory::Text => ValueKind::Text,
                TypeCategory::Number => ValueKind::Number,
                TypeCategory::Bool => ValueKind::Bool,
                TypeCategory::Date | TypeCategory::Time | TypeCategory::Timestamp => ValueKind::Temporal,
            };
            self.push_entry(Entry { column: output_index, kind, has_error: false, text });
        }
        self.canonical_buffer = canonical;
        if self.layout.keeps_extra_columns {
            for index in 0..self.extra_columns.len() {
                let (column, position) = self.extra_columns[index];
                let cell = block.get_cell(row, position);
                if !is_null(cell) {
                    self.push_entry(Entry {
                        column,
                        kind: ValueKind::Text,
                        has_error: false,
                        text: cell.text,
                    });
                }
            }
            self.push_extra_keys(row, &[]);
        }
        self.fragment.batch.end_row();
    }

    /// `error_cells` has one value for each error column.
    pub fn push_rejected_row(&mut self, row: usize, findings: &[Finding], error_cells: &[String]) {
        if rejected::is_malformed(self.rows, row) {
            let text = escape_invalid_utf8(&rejected::get_malformed_row_text(self.rows, row));
            self.push_entry(Entry { column: 0, kind: ValueKind::Text, has_error: true, text: &text });
        } else {
            let error_positions = self.list_error_positions(findings);
            let is_mapped = self.layout.is_shared && self.rows.parser.header().is_some();
            for column in 0..self.names.len() {
                let position =
                    if is_mapped { self.rows.parser.column_positions[column] } else { Some(column) };
                if let Some(position) = position {
                    self.push_input_cell(row, (column, position), error_positions.contains(&position));
                }
            }
            for index in (0..self.extra_columns.len()).filter(|_| is_mapped) {
                self.push_input_cell(row, self.extra_columns[index], false);
            }
            self.push_extra_keys(row, findings);
        }
        for (column, error_cell) in (self.names.len()..).zip(error_cells) {
            let is_line = column == self.names.len() + 2;
            let kind = if is_line { ValueKind::Number } else { ValueKind::Text };
            let text = if self.layout.format == OutputFormat::Xlsx {
                workbook::truncate_to_cell_limit(error_cell)
            } else {
                error_cell
            };
            self.push_entry(Entry { column, kind, has_error: false, text });
        }
        self.fragment.batch.end_row();
    }

    /// Adds an input cell of a rejected row. A typed cell stays typed in xlsx, because as text it would be
    /// parsed with the column's separators and patterns.
    fn push_input_cell(&mut self, row: usize, (column, position): (usize, usize), has_error: bool) {
        let cell = self.rows.block.get_cell(row, position);
        let stays_typed = self.layout.format == OutputFormat::Xlsx && self.rows.block.has_typed_cells;
        let kind = match cell.kind {
            CellKind::Number
                if stays_typed
                    && workbook::round_trips(cell.text)
                    && rejected::encode_number(self.rows, position, cell.text).is_none() =>
            {
                ValueKind::Number
            }
            CellKind::Bool if stays_typed => ValueKind::Bool,
            CellKind::Date if stays_typed => ValueKind::Temporal,
            _ => ValueKind::Text,
        };
        let text = if kind == ValueKind::Text {
            rejected::format_cell(self.rows, row, position)
        } else {
            cell.text.into()
        };
        // An empty cell with an error needs an entry only so that it is highlighted.
        if !is_null(cell)
            || (has_error && self.layout.format == OutputFormat::Xlsx)
            || (cell.kind == CellKind::Text && self.keeps_empty[position])
        {
            self.push_entry(Entry { column, kind, has_error, text: &text });
        }
    }

    fn list_error_positions(&self, findings: &[Finding]) -> Vec<usize> {
        let BlockRows { schema, parser, .. } = self.rows;
        let columns = findings
            .iter()
            .filter(|finding| !finding.is_warning)
            .flat_map(|error| schema.get_target_columns(&error.target));
        columns.filter_map(|&column| parser.column_positions[column]).collect()
    }

    /// Adds the members of a JSON row whose keys match no schema column.
    fn push_extra_keys(&mut self, row: usize, findings: &[Finding]) {
        let Some(names) = self.rows.parser.json_names() else { return };
        for (key, json) in iter_members(self.rows.get_raw_row(row)) {
            if names.find_key(&key).is_some() || reject_file::ERROR_COLUMNS.contains(&key.as_str()) {
                continue;
            }
            let has_error = findings
                .iter()
                .any(|finding| matches!(&finding.target, FindingTarget::UnknownKey(name) if *name == key));
            let column = *self.key_columns.entry(key).or_insert_with_key(|key| {
                self.fragment.keys.push(key.clone());
                self.fixed_column_count + self.fragment.keys.len() - 1
            });
            if json != b"null" {
                let text = serde_json::from_slice(json).unwrap_or_else(|_| escape_invalid_utf8(json));
                self.push_entry(Entry { column, kind: ValueKind::Text, has_error, text: &text });
            }
        }
    }

    #[inline]
    fn push_entry(&mut self, entry: Entry<'_>) {
        if self.layout.format == OutputFormat::Xlsx
            && self.layout.file_kind == RowFileKind::Accepted
            && self.unwritable_cell.is_none()
        {
            self.unwritable_cell =
                workbook::find_text_limitation(entry.text).map(|limitation| (entry.column, limitation));
        }
        self.fragment.batch.push(entry);
    }

    /// Returns an error if the output format cannot store the row that was just added.
    pub fn check_writable(&self, get_line: impl FnOnce() -> u64) -> Result<(), Error> {
        let Some((column, limitation)) = self.unwritable_cell else { return Ok(()) };
        let column = self.names.get(column).map(|&name| name.to_owned());
        Err(XlsxLimit::Cell { column, line: get_line(), limitation }.into())
    }

    pub fn finish(self) -> TableFragment {
        self.fragment
    }
}
