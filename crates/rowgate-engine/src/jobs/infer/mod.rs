//! The inference job: reads every row of the input and returns a schema.

mod reread;
mod scan;

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::message;
use rowgate_core::message::{Parameter, Reference};
use rowgate_core::schema::{ReadOptions, Schema};
use rowgate_core::types::DataType;
use serde::Serialize;
use serde_json::{Value as Json, json};
use utoipa::ToSchema;

use self::scan::{FooterSearch, ScanResult, collect_statistics};
use crate::context::ExecutionContext;
use crate::infer::{
    self, Classifier, InferenceError, InferenceOptions, Profile, TableLayout, TableStatistics,
};
use crate::input::sniffer::{DialectSamples, InputPrefix, build_placeholder_schema};
use crate::input::{ColumnSource, DecodedInput, Format, Input, InputMetadata, MappedInput};

/// How to read an input, and how to infer its schema.
#[derive(Clone, Default)]
pub struct InferenceRequest {
    /// The input format. If `None`, it is detected from the first bytes.
    pub format: Option<Format>,
    /// The read options. They are stored in the schema, together with the detected ones.
    pub read: ReadOptions,
    /// How types and constraints are selected.
    pub options: InferenceOptions,
}

/// An inferred schema, with the profile of the input.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = Inferred)]
pub struct InferredSchema {
    #[schema(value_type = Object)]
    pub schema: Json,
    pub profile: Profile,
    pub input: InputMetadata,
}

/// Infers a schema from every row of `body`. Blocks until the end of the input.
///
/// # Errors
///
/// Returns an error if the input is malformed, has no columns or exceeds a limit of `context`.
pub fn infer_schema<'a>(
    context: &ExecutionContext,
    request: &InferenceRequest,
    body: impl Into<Input<'a>>,
) -> Result<InferredSchema, Error> {
    context.run_measured(|| run_inference(context, request, body.into()))
}

fn run_inference(
    context: &ExecutionContext,
    request: &InferenceRequest,
    body: Input<'_>,
) -> Result<InferredSchema, Error> {
    request.read.check_conflicts()?;
    let classifier = Arc::new(Classifier::new(&request.read));
    let decoded = body.open(context, request.format, &request.read)?;
    #[cfg(feature = "parquet")]
    let source_fields = decoded.source_fields().cloned();
    let scanner = InputScanner { context, request, classifier: &classifier };
    let ScannedTable { mut table, mut statistics, metadata, prefix } = match decoded.format().column_source()
    {
        ColumnSource::Keys => scanner.scan_objects(decoded)?,
        ColumnSource::HeaderRow => scanner.scan_records(decoded)?,
        ColumnSource::Metadata => scanner.scan_named_columns(decoded)?,
    };
    statistics.ensure_column_count(table.names.len());
    statistics.detect_maps();
    let delimiter = metadata.delimiter.as_deref().and_then(|delimiter| delimiter.chars().next());
    let (columns, mut profile) =
        infer::infer_columns(&statistics, &table.names, &classifier, request.options, delimiter);
    #[cfg(feature = "parquet")]
    let columns = match source_fields {
        Some(fields) => {
            infer::declare_binary_columns(&fields, &table.names, &statistics, columns, &mut profile)
        }
        None => columns,
    };
    if columns.is_empty() {
        return Err(InferenceError::NoColumns { cause: profile.notes.pop() }.into());
    }
    let mut schema = json!({"columns": columns});
    if let Some(prefix) = &prefix {
        reread::adjust_options(context, &mut table, &request.read, prefix, &schema);
    }
    profile.notes.splice(..0, table.notes);
    if profile.rows == 0 && !request.options.only_strings {
        profile
            .notes
            .push(message!("there are no rows, so every column is text", Reference::StrippedLineEndsAdvice));
    }
    let csv_section = infer::serialize_read_options(&table.options);
    if !csv_section.is_empty() {
        schema["csv"] = csv_section.into();
    }
    if let Some(records_path) = &metadata.records_path {
        schema["json"] = json!({"records_path": records_path});
    }
    Ok(InferredSchema { schema, profile, input: metadata })
}

/// The layout of an input and the statistics of all of its rows.
struct ScannedTable {
    table: TableLayout,
    statistics: TableStatistics,
    metadata: InputMetadata,
    /// The start of the input, if the layout was detected from it.
    prefix: Option<InputPrefix>,
}

/// Has one method for each [`ColumnSource`].
struct InputScanner<'a> {
    context: &'a ExecutionContext,
    request: &'a InferenceRequest,
    classifier: &'a Arc<Classifier>,
}

impl InputScanner<'_> {
    fn scan_objects(&self, decoded: DecodedInput<'_>) -> Result<ScannedTable, Error> {
        let mapped = decoded.map_unknown_keys()?;
        let ScanResult { statistics, keys, metadata, .. } = self.scan_rows(mapped, None)?;
        let mut notes = Vec::new();
        let options = ReadOptions { encoding: self.request.read.encoding, ..ReadOptions::default() };
        let table =
            TableLayout { names: keys.into_names(&mut notes), options, notes, ..TableLayout::default() };
        Ok(ScannedTable { table, statistics, metadata, prefix: None })
    }

    fn scan_named_columns(&self, decoded: DecodedInput<'_>) -> Result<ScannedTable, Error> {
        let table =
            TableLayout::from_column_names(decoded.column_names().unwrap_or_default(), &self.request.read);
        // A `string` column reads bytes as text, which shows whether they are.
        let mapped = decoded.map_columns(&self.build_text_schema(&table, &DataType::String)?)?;
        let ScanResult { statistics, metadata, .. } = self.scan_rows(mapped, None)?;
        Ok(ScannedTable { table, statistics, metadata, prefix: None })
    }

    fn scan_records(&self, mut decoded: DecodedInput<'_>) -> Result<ScannedTable, Error> {
        let (requested, format) = (&self.request.read, decoded.format());
        let DialectSamples { samples, head: prefix } = decoded.sample_dialects()?;
        let mut table = TableLayout::from_samples(samples, &prefix, format, requested, self.classifier)?;
        let mapped =
            decoded.map_sampled_columns(&self.build_text_schema(&table, &DataType::Any)?, &table.options)?;
        let may_have_footer = requested.skip_footer.is_none()
            && requested.footer_pattern.is_none()
            && !table.is_stacked
            && mapped.parser.header().is_some_and(|header| header.width > 1)
            && mapped.parser.record_layout().is_some_and(|layout| !layout.keeps_empty_rows);
        let footer_search = may_have_footer.then(|| FooterSearch {
            // Rows without a dialect are rendered as standard CSV.
            delimiter: mapped
                .parser
                .as_delimited_text()
                .map_or(",", |text| &text.dialect().delimiter)
                .to_owned(),
            sampled_rows: &table.sampled_rows,
        });
        let ScanResult { statistics, mut metadata, footer_pattern, .. } =
            self.scan_rows(mapped, footer_search)?;
        if footer_pattern.is_some() {
            table.options.footer_pattern = footer_pattern;
            table.notes.push(message!(
                "the schema skips the last lines that match `footer_pattern`; to read them as rows, set ",
                Parameter::SkipFooter.with_value(0)
            ));
        }
        metadata.header_line = table.header_line;
        Ok(ScannedTable { table, statistics, metadata, prefix: Some(prefix) })
    }

    /// Returns a schema with the column names of `table`, under which every cell is read as text.
    fn build_text_schema(&self, table: &TableLayout, data_type: &DataType) -> Result<Schema, Error> {
        let max_columns = self.context.limits().max_columns;
        if table.names.len() > max_columns {
            return Err(InferenceError::TooManyColumns { max_columns }.into());
        }
        build_placeholder_schema(table.names.iter().flatten().map(String::as_str), data_type)
    }

    fn scan_rows(
        &self,
        mapped: MappedInput<'_>,
        footer_search: Option<FooterSearch<'_>>,
    ) -> Result<ScanResult, Error> {
        collect_statistics(
            self.context,
            mapped,
            self.classifier,
            self.request.options.is_tight,
            footer_search,
        )
    }
}
