//! Schema language detection, and the flags that export a schema.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value as Json;

use super::CliResult;
use super::input_flags::create_choice_parser;
use super::inputs::{Inputs, add_input_name, get_format_extension, is_stdin};
use super::messages::render_message;
use super::output::{self, OutputPath};
use super::terminal::{print_diagnostic, print_text};
use rowgate_convert::{DEFAULT_SCHEMA_NAME, Exported, Language};
use rowgate_core::error::Error;
use rowgate_core::message::Message;
use rowgate_core::schema::Dataset;

#[derive(Args)]
pub struct ExportFlags {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The language to write [default: by the extension of --output, else yaml]
    #[arg(id = "as", long, value_name = "LANGUAGE", ignore_case = true, value_parser = create_choice_parser(Language::iter_exportable()))]
    language: Option<Language>,
    /// The SQL dialect: postgres, mysql, snowflake, sqlserver, oracle, bigquery, redshift or sqlite
    #[arg(long, value_name = "NAME")]
    dialect: Option<String>,
    /// The table to read from a file with several, or the name to write [default: the input file's]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Drop constraints that the target language can't express, with a note for each
    #[arg(long)]
    allow_lossy: bool,
}

/// Writes a schema in the selected language to a file or to standard output.
pub struct Exporter {
    pub options: rowgate_convert::Options,
    language: Language,
    output_path: Option<OutputPath>,
}

impl ExportFlags {
    /// `from` is the source language, if the command reads a schema.
    pub fn create_exporter(&self, from: Option<Language>, inputs: &Inputs) -> CliResult<Exporter> {
        let by_extension = self.output.as_deref().and_then(get_language_by_extension);
        let language = self.language.or(by_extension).unwrap_or(Language::Yaml);
        let exports_sql = language == Language::Sql;
        if self.dialect.is_some() && !exports_sql && !from.is_some_and(Language::has_sql_types) {
            return Err("--dialect applies to SQL; add --as sql".into());
        }
        if self.table.is_some()
            && !exports_sql
            && !from.is_some_and(|from| from.has_named_tables() || from == Language::JsonSchema)
        {
            return Err(
                "--table applies to SQL, or to reading a source with several tables; add --as sql".into()
            );
        }
        let (dialect, table) = (self.dialect.clone(), self.table.clone());
        let output_file = self.output.as_deref().filter(|path| !is_stdin(path));
        Ok(Exporter {
            options: rowgate_convert::Options { dialect, table, allow_lossy: self.allow_lossy },
            language,
            output_path: output_file.map(|path| OutputPath::new(path, inputs)).transpose()?,
        })
    }
}

impl Exporter {
    /// Exports `document`, which was derived from the file `source`, and prints `notes` and the export's notes.
    pub fn write_schema(&self, document: &Json, source: &Path, notes: Vec<Message>) -> CliResult<()> {
        self.write_export(source, notes, |name| {
            rowgate_convert::export_document(document, name, self.language, &self.options)
        })
    }

    /// Like [`Self::write_schema`], for a dataset.
    pub fn write_dataset(&self, dataset: &Dataset, source: &Path, notes: Vec<Message>) -> CliResult<()> {
        self.write_export(source, notes, |name| {
            rowgate_convert::export_dataset(dataset, name, self.language, &self.options)
        })
    }

    fn write_export(
        &self,
        source: &Path,
        mut notes: Vec<Message>,
        export: impl FnOnce(&str) -> Result<Exported, Error>,
    ) -> CliResult<()> {
        let name = source.file_prefix().filter(|_| !is_stdin(source)).and_then(|name| name.to_str());
        let exported =
            export(name.unwrap_or(DEFAULT_SCHEMA_NAME)).map_err(|error| add_input_name(source, error))?;
        self.write_text(exported.text)?;
        // In a conversion from SQL to SQL, the import and the export produce some identical notes.
        let export_notes: Vec<_> = exported.notes.into_iter().filter(|note| !notes.contains(note)).collect();
        notes.extend(export_notes);
        notes.iter().for_each(|note| print_diagnostic(&format!("note: {}", render_message(note))));
        Ok(())
    }

    pub fn write_text(&self, text: String) -> CliResult<()> {
        match &self.output_path {
            Some(output_path) => output::write_files([(output_path, std::iter::once(Ok(text.into_bytes())))]),
            None => print_text(text),
        }
    }
}

fn get_language_by_extension(path: &Path) -> Option<Language> {
    match &*get_format_extension(path) {
        "yaml" | "yml" => Some(Language::Yaml),
        "json" => Some(Language::Json),
        "sql" | "ddl" => Some(Language::Sql),
        "xml" => Some(Language::Talend),
        "avsc" => Some(Language::Avro),
        _ => None,
    }
}

/// Detects the schema language from the extension of `path` and from `bytes`. Three languages share `.json`.
pub fn detect_language(path: &Path, bytes: &[u8]) -> Option<Language> {
    if crate::server::is_zip_archive(bytes) {
        return Some(Language::JsonSchema);
    }
    let by_extension = get_language_by_extension(path);
    if matches!(by_extension, Some(Language::Sql | Language::Talend | Language::Avro)) {
        return by_extension;
    }
    rowgate_convert::detect_language(bytes).or(by_extension)
}
