//! `rowgate infer`: infers a schema from a file of rows.

use std::path::PathBuf;

use clap::Args;

use super::CliResult;
use super::input_flags::{InputFlags, create_choice_parser};
use super::inputs::Inputs;
use super::languages::ExportFlags;
use crate::server::render_inference_messages;
use rowgate_core::message::{Parameter, Reference};
use rowgate_engine::{InferenceOptions, InferenceRequest, Tolerance, infer_schema};

#[derive(Args)]
pub struct Options {
    /// The input file, optionally compressed or in an archive; `-` reads standard input
    data: PathBuf,
    /// `tight` adds the constraints that the rows satisfy: required, bounds, lengths and enums [default: loose]
    #[arg(long = "strictness", value_name = "LEVEL", value_parser = create_choice_parser([("loose", false), ("tight", true)]))]
    is_tight: Option<bool>,
    /// The fraction of a column's values that its type may reject, as 0.01 or 1% [default: 0]
    #[arg(long, value_name = "FRACTION")]
    tolerance: Option<Tolerance>,
    /// `string` makes every column text [default: auto]
    #[arg(long = "types", value_name = "TYPES", value_parser = create_choice_parser([("auto", false), ("string", true)]))]
    only_strings: Option<bool>,
    /// Write the HTTP API's response: the schema, a profile of each column, and the input metadata
    #[arg(long, conflicts_with_all = ["as", "dialect", "table"])]
    json: bool,
    #[command(flatten)]
    export: ExportFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(options: &Options) -> CliResult<()> {
    let mut inputs = Inputs::default();
    let data = inputs.open(&options.data)?;
    let mut exporter = options.export.create_exporter(None, &inputs)?;
    // The user requested none of a loose schema's constraints, so the export may drop them.
    exporter.options.allow_lossy |= options.is_tight != Some(true);
    let request = InferenceRequest {
        format: options.input.format,
        read: options.input.read.0.clone(),
        options: InferenceOptions {
            is_tight: options.is_tight.unwrap_or(false),
            tolerance: options.tolerance.unwrap_or_default(),
            only_strings: options.only_strings.unwrap_or(false),
        },
    };
    let context = options.input.limits.create_context();
    let mut inferred = data.run_input_job(|reader| infer_schema(&context, &request, reader))?;
    if options.json {
        render_inference_messages(&mut inferred);
        return exporter.write_text(serde_json::to_string(&inferred)? + "\n");
    }
    // The profile's note gives the reason for skipped lines, so the reader's notice about them is redundant.
    let skip_lines = Reference::Parameter { parameter: Parameter::SkipLines, value: None };
    let mut notes = inferred.input.notices;
    notes.retain(|notice| notice.iter_references().all(|reference| *reference != skip_lines));
    notes.extend(inferred.profile.list_notes());
    exporter.write_schema(&inferred.schema, &options.data, notes)
}
