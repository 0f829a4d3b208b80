//! Reading an input with no schema, for inference.

use encoding_rs::UTF_8;
use rowgate_core::error::Error;
use rowgate_core::schema::{ReadOptions, Schema};
use rowgate_core::types::DataType;
use serde_json::json;

use super::buffer::InputBuffer;
use super::error::InputError;
pub use super::generated_names::{generate_column_name, generate_missing_names};
use super::interface::ReopenRecords;
use super::lines;
use super::reader::{DecodedInput, MappedInput};
pub use super::records::{DialectSample, SampledHeader, SampledRecord};
use super::records::{RecordPrefix, RecordSamples};
use super::state::InputState;

/// A column name that no input is expected to have, for a schema that needs at least one column.
pub const PLACEHOLDER_COLUMN_NAME: &str = "\u{1}";

pub struct DialectSamples {
    /// At least one sample, with the more likely dialects first.
    pub samples: Vec<DialectSample>,
    pub head: InputPrefix,
}

/// A copy of the start of a table, from below `skip_lines` and a `sep=` line.
pub struct InputPrefix {
    bytes: Vec<u8>,
    is_last: bool,
    pub first_line: u64,
    state: InputState,
    reopen: ReopenRecords,
}

impl InputPrefix {
    /// Returns the bytes of `record` without its line break.
    pub fn get_record_bytes(&self, record: &SampledRecord) -> &[u8] {
        let bytes = &self.bytes[record.range.clone()];
        &bytes[..bytes.iter().rposition(|&byte| !lines::is_line_break(byte)).map_or(0, |last| last + 1)]
    }

    /// Reads the header of `row_count` rows that starts with `record`. `None` if the prefix has no such rows.
    pub fn read_sample_header(
        &self,
        sample: &DialectSample,
        record: &SampledRecord,
        row_count: usize,
    ) -> Option<SampledHeader> {
        let max_cells = self.state.limits().max_columns;
        sample.read_header(
            RecordPrefix { bytes: &self.bytes, is_last: self.is_last, max_cells },
            record,
            row_count,
        )
    }

    /// Opens the copy as validation would open the input under `options`. Its line numbers start at 1.
    pub fn map_columns(&self, schema: &Schema, options: &ReadOptions) -> Result<MappedInput<'_>, Error> {
        let mut state = self.state.clone();
        apply_inferred_options(&mut state, options, self.first_line);
        let input = (self.reopen)(InputBuffer::new(&state.context, Box::new(&self.bytes[..])));
        DecodedInput { input, state, encoding: UTF_8, has_bom: false, first_unread_line: 1 }
            .map_columns(schema)
    }
}

/// Sets the options in `state` that read a table under `inferred`, when `first_line` is the next unread line.
fn apply_inferred_options(state: &mut InputState, inferred: &ReadOptions, first_line: u64) {
    let skip_lines = Some(inferred.skip_lines.unwrap_or(0).saturating_sub(first_line as usize - 1));
    let ReadOptions { header, header_rows, .. } = *inferred;
    let footer_pattern = inferred.footer_pattern.clone();
    // A binary format has no dialect to infer.
    let base_options = if state.metadata.format.is_binary() {
        state.options.clone()
    } else {
        inferred.with_fallback(&state.options)
    };
    state.options = ReadOptions { skip_lines, header, header_rows, footer_pattern, ..base_options };
}

impl<'a> DecodedInput<'a> {
    /// Opens rows whose keys name their columns. No key matches a column.
    pub fn map_unknown_keys(mut self) -> Result<MappedInput<'a>, Error> {
        self.state.is_inferring = true;
        self.map_columns(&build_placeholder_schema([PLACEHOLDER_COLUMN_NAME], &DataType::Any)?)
    }

    /// Samples the start of a table that has a header row. Follow it with [`Self::map_sampled_columns`].
    pub(crate) fn sample_dialects(&mut self) -> Result<DialectSamples, Error> {
        let format = self.format();
        let (RecordSamples { bytes, is_last, first_line, samples }, reopen) =
            self.input.sample_records(&mut self.state)?.ok_or(InputError::NoRecordsToSample { format })?;
        self.first_unread_line = first_line;
        Ok(DialectSamples {
            samples,
            head: InputPrefix { bytes, is_last, first_line, state: self.state.clone(), reopen },
        })
    }

    /// Opens the table under the options that were `inferred` from its samples.
    pub(crate) fn map_sampled_columns(
        mut self,
        schema: &Schema,
        inferred: &ReadOptions,
    ) -> Result<MappedInput<'a>, Error> {
        self.state.is_inferring = true;
        apply_inferred_options(&mut self.state, inferred, self.first_unread_line);
        self.map_columns(schema)
    }
}

/// Returns a schema with the columns `names` of `data_type`, which keeps extra columns.
pub fn build_placeholder_schema<'a>(
    names: impl IntoIterator<Item = &'a str>,
    data_type: &DataType,
) -> Result<Schema, Error> {
    let columns: Vec<_> = names.into_iter().map(|name| json!({"name": name, "type": data_type})).collect();
    Schema::compile(&json!({"columns": columns, "extra_columns": "keep"}))
}
