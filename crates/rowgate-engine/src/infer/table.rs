//! Detects a table's column names and the read options that its schema needs.

use foldhash::HashMap;
use rowgate_core::error::Error;
use rowgate_core::finding::format_count;
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::{ReadOptions, normalize_name};
use serde_json::{Map, Value as Json, json};

use super::classifier::Classifier;
use super::dialect::{find_modal_width, select_sample};
use super::error::InferenceError;
use super::header::{HeaderDetector, RecordRole};
use super::profile::format_value;
use super::stacked::find_stacked_tables;
use crate::input::Format;
use crate::input::sniffer::{
    DialectSample, InputPrefix, SampledHeader, SampledRecord, generate_column_name, generate_missing_names,
};

/// Validation finds a header within this many lines without `skip_lines`, if the lines above it are blank.
const MAX_HEADER_SEARCH_LINES: u64 = 50;
/// If a table starts with more rows of text, they are treated as data.
const MAX_DETECTED_HEADER_ROWS: usize = 5;

/// The columns of a table, and how to read it.
#[derive(Default)]
pub struct TableLayout {
    /// The name at each position, or `None` for an unnamed column without values.
    pub names: Vec<Option<String>>,
    /// The requested read options, plus those that the schema needs to read the table.
    pub options: ReadOptions,
    pub header_line: Option<u64>,
    pub notes: Vec<Message>,
    /// The line and text of each of the first rows, which a `footer_pattern` must not match.
    pub sampled_rows: Vec<(u64, String)>,
    pub has_multiline_cells: bool,
    /// Whether a second table follows, whose rows must not be treated as a footer.
    pub is_stacked: bool,
}

impl TableLayout {
    /// Returns the layout of an input whose metadata lists the column `names`.
    pub fn from_column_names(names: Vec<String>, requested: &ReadOptions) -> Self {
        let mut table = Self { options: requested.clone(), ..Self::default() };
        let header_width = names.len();
        table.complete_names(names, header_width, &[], false);
        table
    }

    /// Detects the layout of an input with positional cells, from `samples` of its `prefix`.
    pub fn from_samples(
        samples: Vec<DialectSample>,
        prefix: &InputPrefix,
        format: Format,
        requested: &ReadOptions,
        classifier: &Classifier,
    ) -> Result<Self, Error> {
        let (sample, has_single_column) = select_sample(samples);
        let is_text = sample.dialect().is_some();
        let records = &sample.records[..];
        if records.is_empty() {
            return Err(InferenceError::NoRecords.into());
        }
        let stacked = match requested.header {
            None if !has_single_column => find_stacked_tables(classifier, records, !is_text)?,
            _ => None,
        };
        let records = stacked.as_ref().map_or(records, |stacked| &records[..stacked.first_table.end]);
        let modal_width = if let Some(stacked) = &stacked {
            records[stacked.first_table.start].cells.len()
        } else if has_single_column {
            1
        } else {
            find_modal_width(records).0
        };
        let detector = HeaderDetector { classifier, records, width: is_text.then_some(modal_width) };
        let (start_index, role) = match requested.header {
            Some(false) => (0, RecordRole::Row),
            _ if requested.skip_lines.is_some() || (has_single_column && is_text) => {
                (0, detector.classify_record(0))
            }
            _ => detector.find_table_start(),
        };
        let mut header_rows = requested.header_rows.unwrap_or(1);
        let has_header = requested.header.unwrap_or(role != RecordRole::Row || header_rows > 1);
        // In a multi-row header, the detected record may be any of the rows.
        let last_header_index = (start_index + 1..records.len())
            .take(header_rows - 1)
            .take_while(|&index| detector.is_all_text(index))
            .last();
        let mut start_index = if has_header {
            (last_header_index.unwrap_or(start_index) + 1).saturating_sub(header_rows)
        } else {
            start_index
        };

        let mut table = Self { options: requested.clone(), is_stacked: stacked.is_some(), ..Self::default() };
        let read_header =
            |index: usize, row_count| prefix.read_sample_header(&sample, &records[index], row_count);
        if has_header && requested.header_rows.is_none() {
            // Join header rows only if that gives distinct names to otherwise unnamed columns.
            let header_block = detector.find_header_block(start_index, 2);
            let count_generated_names = |index, row_count| {
                let names = generate_missing_names(&read_header(index, row_count)?.cells);
                let has_values = |position: usize| has_values(&records[header_block.end..], position);
                Some(
                    (1..modal_width.max(names.len()))
                        .filter(|&position| {
                            names.get(position).is_none_or(Option::is_some) && has_values(position)
                        })
                        .count(),
                )
            };
            let name_row_count = detector.find_header_block(start_index, 1).end - start_index;
            let is_multi_row = (2..=MAX_DETECTED_HEADER_ROWS).contains(&header_block.len());
            if is_multi_row && !is_text && count_generated_names(start_index, 1) > Some(0) {
                // Merged cells of a worksheet are read only if `header_rows` is set, so the joined names are
                // unknown here.
                let (row_count, line) = (header_block.len(), records[header_block.start].line);
                table.notes.push(message!(
                    "the header appears to have {row_count} rows, starting on line {line}; \
                     to join them, set ",
                    Parameter::HeaderRows.with_value(row_count)
                ));
            } else if is_multi_row
                && is_text
                && count_generated_names(header_block.start, header_block.len())
                    .is_some_and(|count| Some(count) < count_generated_names(start_index, 1))
            {
                (start_index, header_rows) = (header_block.start, header_block.len());
                table.options.header_rows = Some(header_rows);
                table.notes.push(message!(
                    "the header has {header_rows} rows, whose cells were joined; if it has one row, set ",
                    Parameter::HeaderRows.with_value(1)
                ));
            } else if name_row_count > 1 {
                let line = records[start_index + 1].line;
                table.notes.push(message!(
                    "line {line} has text where later rows have other values; \
                     if it belongs to the header, set ",
                    Parameter::HeaderRows.with_value(name_row_count)
                ));
            }
        }
        if let Some(stacked) = &stacked {
            let line = stacked.second_header_line;
            table.notes.push(message!(
                "line {line} starts a second table, whose rows the schema rejects; \
                 save each table as its own file, or set ",
                Parameter::SkipLines.with_value(line - 1),
                " for the second"
            ));
        }
        let (start, rows) = (
            &records[start_index],
            records.get(start_index + if has_header { header_rows } else { 0 }..).unwrap_or_default(),
        );
        let width =
            if is_text { modal_width } else { rows.iter().map(|row| row.cells.len()).max().unwrap_or(0) };
        table.sampled_rows = rows
            .iter()
            .map(|row| {
                (
                    row.line,
                    String::from_utf8_lossy(&format.render_record(prefix.get_record_bytes(row))).into_owned(),
                )
            })
            .collect();
        table.has_multiline_cells =
            is_text && rows.iter().flat_map(|row| &row.cells).any(|cell| cell.contains(['\r', '\n']));
        let has_title = requested.header != Some(false)
            && (start_index > 0
                || start.follows_malformed_line
                || start.line > prefix.first_line + MAX_HEADER_SEARCH_LINES);
        let line = start.line;
        if has_title {
            table.options.skip_lines = Some(start.line as usize - 1);
            table.notes.push(message!("the table starts on line {line}, so the lines above it are skipped"));
        }
        if has_header {
            table.header_line = Some(start.line);
            let header = read_header(start_index, header_rows)
                .ok_or(InferenceError::InvalidHeader { line, header_rows })?;
            table.name_columns(header, rows, is_text);
            if role == RecordRole::Ambiguous && requested.header.is_none() && !rows.is_empty() {
                table.notes.push(message!(
                    "line {line} was read as the header; if it is a row, set ",
                    Parameter::Header.with_value(false)
                ));
            }
        } else {
            table.names = (0..width.max(1)).map(|position| Some(generate_column_name(position))).collect();
            table.options.header = Some(false);
            if requested.header.is_none() {
                table.notes.push(message!(
                    "line {line} was read as a row; if it is the header, set ",
                    Parameter::Header.with_value(true)
                ));
            }
        }
        if let Some(dialect) = sample.dialect() {
            let options = &mut table.options;
            let is_by_position = options.header == Some(false);
            // Validation detects the delimiter, and a space after it, only from a header with several names.
            let is_delimiter_detectable =
                !is_by_position && !has_title && (table.names.len() > 1 || dialect.delimiter == ",");
            if !is_delimiter_detectable && (options.delimiter.is_none() || is_by_position) {
                let has_space_after_delimiter = is_by_position
                    && !rows.is_empty()
                    && rows.iter().all(|row| row.has_space_after_delimiter);
                options.delimiter = Some(format!(
                    "{}{}",
                    dialect.delimiter,
                    if has_space_after_delimiter { " " } else { "" }
                ));
            }
            options.quote = options.quote.or(Some(dialect.quote).filter(|&quote| quote != b'"'));
            options.escape = options.escape.or(dialect.escape);
        }
        Ok(table)
    }

    /// Takes the column names from `header`, extended to the width of `rows`.
    fn name_columns(&mut self, header: SampledHeader, rows: &[SampledRecord], is_text: bool) {
        let SampledHeader { mut cells, is_decodable, row_shape } = header;
        if !is_decodable {
            // The reader rejects such a header with its own error.
            self.names = vec![Some(generate_column_name(0))];
            return;
        }
        let header_width = cells.len();
        // A single row with extra cells is a malformed row, and does not indicate another column.
        if !is_text
            || rows.len() > 1
            || !(header_width..row_shape.width).any(|position| has_values(rows, position))
        {
            row_shape.widen_header(&mut cells);
        }
        self.complete_names(cells, header_width, rows, row_shape.has_row_names);
    }

    /// Sets `names` from `cells`, generating a name for each empty or duplicate one. Only the first
    /// `header_width` cells come from the input.
    fn complete_names(
        &mut self,
        mut cells: Vec<String>,
        header_width: usize,
        rows: &[SampledRecord],
        has_row_names: bool,
    ) {
        let mut generated_names = Vec::new();
        for (position, name) in generate_missing_names(&cells).into_iter().enumerate() {
            let is_needed =
                !cells[position].trim().is_empty() || position >= header_width || has_values(rows, position);
            if let Some(name) = name.filter(|_| is_needed) {
                generated_names.push(format_value(&name));
                cells[position] = name;
            }
        }
        if has_row_names && cells.len() > header_width {
            self.notes.push(message!(
                "the header has one cell fewer than the rows, so the first cell of each row was read as \
                 a row name, as R writes it"
            ));
        } else if let Some(first) = generated_names.first() {
            let count = format_count(generated_names.len() as u64, "column");
            self.notes.push(message!(
                "the header has an empty or repeated name for {count}, so names such as {first} were \
                 generated; if the header has several rows, set ",
                Parameter::HeaderRows
            ));
        }
        self.names = trim_names(&cells);
    }
}

fn has_values(rows: &[SampledRecord], position: usize) -> bool {
    rows.iter().any(|row| row.cells.get(position).is_some_and(|cell| !cell.trim().is_empty()))
}

/// Trims each name, unless the reader could then not distinguish it from another name.
fn trim_names(cells: &[String]) -> Vec<Option<String>> {
    let mut counts = HashMap::<String, usize>::default();
    cells.iter().for_each(|cell| *counts.entry(normalize_name(cell)).or_default() += 1);
    let name =
        |cell: &String| if counts[&normalize_name(cell)] > 1 { cell.clone() } else { cell.trim().to_owned() };
    cells.iter().map(|cell| (!cell.trim().is_empty()).then(|| name(cell))).collect()
}

/// Returns the schema's `csv` section. Separators are omitted, because each numeric column has its own.
pub fn serialize_read_options(options: &ReadOptions) -> Map<String, Json> {
    let entries = [
        ("delimiter", json!(options.delimiter)),
        ("quote", json!(options.quote.map(char::from))),
        ("escape", json!(options.escape.map(char::from))),
        ("header", json!(options.header)),
        ("header_rows", json!(options.header_rows)),
        ("skip_lines", json!(options.skip_lines)),
        ("skip_footer", json!(options.skip_footer)),
        ("footer_pattern", json!(options.footer_pattern.as_ref().map(|pattern| pattern.source()))),
        ("preamble_pattern", json!(options.preamble_pattern.as_ref().map(|pattern| pattern.source()))),
        ("multiline", json!(options.multiline)),
        ("comment", json!(options.comment)),
        ("skip_empty_rows", json!(options.skip_empty_rows)),
        ("encoding", json!(options.encoding.map(|encoding| encoding.name()))),
        ("sheet", json!(options.sheet)),
        ("fill_merged", json!(options.fill_merged)),
    ];
    entries
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
