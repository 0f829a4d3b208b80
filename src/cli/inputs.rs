//! Opens a command's input files: schemas, reference lists and rows.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::CliResult;
use super::messages::{FileError, render_list_message};
use super::progress::Progress;
use rowgate_convert::parse_native_document;
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{Dataset, ReadOptions, Schema};
use rowgate_engine::{ExecutionContext, Input, parse_list};

const BUFFER_BYTES: usize = 256 << 10;
/// The version that a report gives for a list loaded from a file.
const LIST_VERSION: i64 = 1;

#[derive(Args)]
pub struct ListFlags {
    /// The file with the values of a list that the schema references; repeat for each list
    #[arg(long = "list", value_name = "NAME=FILE", value_parser = parse_list_argument)]
    pub lists: Vec<(String, PathBuf)>,
}

/// Opens input files and records their paths, so that no output overwrites one.
#[derive(Default)]
pub struct Inputs(Vec<PathBuf>);

/// An open file, or standard input.
pub struct InputSource {
    path: PathBuf,
    /// `None` for standard input.
    file: Option<File>,
    length: Option<u64>,
}

impl Inputs {
    pub fn iter_paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|path| if is_stdin(path) { Path::new("/dev/stdin") } else { path })
    }

    pub fn open(&mut self, path: &Path) -> CliResult<InputSource> {
        let (file, length) = if is_stdin(path) {
            if self.0.iter().any(|opened_path| is_stdin(opened_path)) {
                return Err("only one input can be `-`, standard input".into());
            }
            (None, None)
        } else if path.is_dir() {
            return Err(format_read_error(path, "it is a directory").into());
        } else {
            let file = File::open(path).map_err(|error| format_read_error(path, error))?;
            let length =
                file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
            (Some(file), length)
        };
        self.0.push(path.to_owned());
        Ok(InputSource { path: path.to_owned(), file, length })
    }

    pub fn read_bytes(&mut self, path: &Path) -> CliResult<Vec<u8>> {
        let mut bytes = Vec::new();
        open_reader(self.open(path)?.file)
            .read_to_end(&mut bytes)
            .map_err(|error| format_read_error(path, error))?;
        Ok(bytes)
    }

    /// Reads and compiles the schema at `path`, without its reference lists.
    pub fn load_schema(&mut self, path: &Path) -> CliResult<Schema> {
        Ok(Schema::compile(&self.read_document(path)?).map_err(|error| add_input_name(path, error))?)
    }

    /// Reads a schema or a dataset in Rowgate's own YAML or JSON.
    pub fn read_document(&mut self, path: &Path) -> CliResult<serde_json::Value> {
        let format_advice = |_: &str| "`rowgate convert` converts it to a Rowgate schema".to_owned();
        Ok(parse_native_document(&self.read_bytes(path)?, format_advice)
            .map_err(|error| add_input_name(path, error))?)
    }

    /// Compiles the dataset `document` from `path`, with the schemas that it names by paths relative to that.
    pub fn compile_dataset(&mut self, document: &serde_json::Value, path: &Path) -> CliResult<Dataset> {
        /// The version that a report gives for a schema loaded from a file.
        const SCHEMA_VERSION: i64 = 1;
        /// These are tried in order, so that `schema: orders` works with the registry and with `orders.yaml`.
        const SCHEMA_SUFFIXES: [&str; 4] = ["", ".yaml", ".yml", ".json"];
        let (directory, mut schemas) = (path.parent().unwrap_or(Path::new("")), HashMap::new());
        for reference in Dataset::collect_schema_references(document) {
            let candidates =
                SCHEMA_SUFFIXES.map(|suffix| directory.join(format!("{}{suffix}", reference.name)));
            let schema_path =
                candidates.iter().find(|candidate| candidate.is_file()).unwrap_or(&candidates[0]);
            schemas.insert(reference, Arc::new(self.load_schema(schema_path)?));
        }
        let dataset = Dataset::compile(document, &|reference| {
            Some((SCHEMA_VERSION, Arc::clone(schemas.get(reference)?)))
        });
        Ok(dataset.map_err(|error| add_input_name(path, error))?)
    }

    /// Loads the lists in `flags` into `schemas`. Fails unless `flags` names exactly the referenced lists.
    pub fn load_lists(&mut self, flags: &ListFlags, schemas: &mut [&mut Schema]) -> CliResult<()> {
        let referenced_names: Vec<&str> =
            schemas.iter().flat_map(|schema| schema.collect_list_names()).collect();
        let mut loaded = HashMap::new();
        for (name, path) in &flags.lists {
            if !referenced_names.contains(&name.as_str()) {
                return Err(
                    format!("--list: the schema references no list named {}", quote_value(name)).into()
                );
            }
            if loaded.insert(name.as_str(), Arc::new(self.load_list(name, path)?)).is_some() {
                return Err(format!("--list: {} is given more than once", quote_value(name)).into());
            }
        }
        if let Some(name) = referenced_names.iter().find(|&name| !loaded.contains_key(name)) {
            return Err(format!("the schema references a list; add --list {name}=FILE").into());
        }
        for schema in schemas {
            **schema = schema.with_lists(&|name| Some((LIST_VERSION, Arc::clone(loaded.get(name)?))))?;
        }
        Ok(())
    }

    fn load_list(&mut self, list_name: &str, path: &Path) -> CliResult<Vec<String>> {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        // The limit flags apply only to the rows.
        let (context, bytes) = (ExecutionContext::default(), self.read_bytes(path)?);
        let values = parse_list(&context, &bytes, None, list_name, &file_name, &ReadOptions::default());
        Ok(values.map_err(|error| format_read_error(path, render_list_message(&error.to_message())))?)
    }
}

impl InputSource {
    /// Like [`Self::run_job`], for a job that can read a file in place.
    pub fn run_input_job<T>(self, job: impl FnOnce(Input<'_>) -> Result<T, Error>) -> Result<T, Error> {
        let Some(file) = self.file else { return self.run_job(|reader| job(reader.into())) };
        let progress = Progress::start(&get_display_name(&self.path), self.length);
        job(Input::from_file(file, progress.create_read_callback()))
            .map_err(|error| add_input_name(&self.path, error))
    }

    /// Runs `job` on the input's bytes, and shows a progress bar.
    pub fn run_job<T>(self, job: impl FnOnce(&mut dyn BufRead) -> Result<T, Error>) -> Result<T, Error> {
        let is_interactive = is_stdin(&self.path) && io::stdin().is_terminal();
        let progress = if is_interactive {
            Progress::hidden()
        } else {
            Progress::start(&get_display_name(&self.path), self.length)
        };
        job(&mut BufReader::with_capacity(BUFFER_BYTES, progress.wrap_reader(open_reader(self.file))))
            .map_err(|error| add_input_name(&self.path, error))
    }
}

/// Reads `file`, or else standard input.
fn open_reader(file: Option<File>) -> Box<dyn Read> {
    match file {
        Some(file) => Box::new(file),
        None => Box::new(io::stdin()),
    }
}

/// Attaches the name of the file at `path` to `error`.
pub fn add_input_name(path: &Path, error: Error) -> Error {
    FileError { file_name: get_display_name(path), cause: error }.into()
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn get_display_name(path: &Path) -> String {
    if is_stdin(path) { "stdin".to_owned() } else { path.display().to_string() }
}

/// The compression that a file extension indicates.
#[derive(Clone, Copy)]
pub enum FileCompression {
    Gzip,
    Zstd,
}

impl FileCompression {
    pub fn from_path(path: &Path) -> Option<Self> {
        match &*get_extension(path) {
            "gz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Returns the extension that indicates the format of `path`: `csv` for both `rows.csv` and `rows.csv.gz`.
pub fn get_format_extension(path: &Path) -> String {
    if FileCompression::from_path(path).is_some() {
        get_extension(&path.with_extension(""))
    } else {
        get_extension(path)
    }
}

/// Returns the last extension in lower case, or an empty string if there is none.
fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn parse_list_argument(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, file)| !name.is_empty() && !file.is_empty());
    parts.map(|(name, file)| (name.to_owned(), file.into())).ok_or("expected NAME=FILE")
}

pub fn format_read_error(path: &Path, cause: impl Display) -> String {
    format!("can't read {}: {cause}", get_display_name(path))
}
