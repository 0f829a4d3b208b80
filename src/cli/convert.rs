//! `rowgate convert`: converts a schema from one language to another.

use std::path::{Path, PathBuf};

use clap::Args;

use super::CliResult;
use super::input_flags::create_choice_parser;
use super::inputs::{Inputs, add_input_name, get_display_name};
use super::languages::{ExportFlags, detect_language};
use crate::server::{is_zip_archive, read_schema_archive};
use rowgate_convert::{Imported, JsonSchemaFile, Language, is_dataset_document};
use rowgate_core::schema::Schema;
use rowgate_engine::ExecutionContext;

/// The maximum total size of the schemas in a zip archive.
const MAX_ARCHIVE_BYTES: usize = 64 << 20;

#[derive(Args)]
pub struct Options {
    /// The schema; `-` reads standard input
    file: PathBuf,
    /// JSON Schema: the other files that `$ref` refers to
    #[arg(value_name = "REFERENCED_FILE")]
    referenced_files: Vec<PathBuf>,
    /// The language to read [default: by the file's extension and content]
    #[arg(long, value_name = "LANGUAGE", ignore_case = true, value_parser = create_choice_parser(Language::ALL))]
    from: Option<Language>,
    /// Convert every table of the source, as a dataset
    #[arg(long, conflicts_with = "table")]
    dataset: bool,
    #[command(flatten)]
    export_flags: ExportFlags,
}

fn create_schema_file(path: &Path, bytes: Vec<u8>) -> JsonSchemaFile {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    JsonSchemaFile {
        name: path.to_string_lossy().replace('\\', "/").trim_start_matches('/').to_owned(),
        bytes,
    }
}

pub fn run(Options { file, referenced_files, from, dataset, export_flags }: &Options) -> CliResult<()> {
    let mut inputs = Inputs::default();
    let bytes = inputs.read_bytes(file)?;
    let from = from.or_else(|| detect_language(file, &bytes));
    let from = from.ok_or_else(|| {
        format!("can't detect the schema language of {}; add --from LANGUAGE", get_display_name(file))
    })?;
    if from != Language::JsonSchema && !referenced_files.is_empty() {
        return Err("only a JSON Schema can reference other files; to name the output file, add -o".into());
    }
    let mut files = Vec::new();
    for path in referenced_files.iter().filter(|path| *path != file) {
        files.push(create_schema_file(path, inputs.read_bytes(path)?));
    }
    let exporter = export_flags.create_exporter(Some(from), &inputs)?;
    let imported = if *dataset {
        rowgate_convert::import_dataset(&bytes, from, &exporter.options)
    } else if from == Language::JsonSchema && is_zip_archive(&bytes) {
        read_schema_archive(&ExecutionContext::default(), &bytes, MAX_ARCHIVE_BYTES).and_then(|members| {
            files.extend(members);
            rowgate_convert::import_json_schema_files(&files, &exporter.options)
        })
    } else if files.is_empty() {
        rowgate_convert::import_schema(&bytes, from, &exporter.options)
    } else {
        let root = create_schema_file(file, bytes);
        let options = rowgate_convert::Options { table: Some(root.name.clone()), ..exporter.options.clone() };
        files.insert(0, root);
        rowgate_convert::import_json_schema_files(&files, &options)
    };
    let Imported { document, notes } = imported.map_err(|error| add_input_name(file, error))?;
    if *dataset || is_dataset_document(&document) {
        return exporter.write_dataset(&inputs.compile_dataset(&document, file)?, file, notes);
    }
    Schema::compile(&document).map_err(|error| add_input_name(file, error))?;
    exporter.write_schema(&document, file, notes)
}
