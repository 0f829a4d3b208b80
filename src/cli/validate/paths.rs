//! The files and directories of a load.

use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_engine::{ExecutionContext, FileInfo, FileSet, Input, InputError};
use walkdir::WalkDir;

use super::Options;
use crate::cli::CliResult;
use crate::cli::inputs::{Inputs, format_read_error, get_display_name, is_stdin};
use crate::cli::progress::Progress;

/// Opens the `data` of `options`. A directory stands for all files below it, except the documents that
/// `inputs` has read and the outputs.
pub fn open_files(
    context: &ExecutionContext,
    options: &Options,
    inputs: &mut Inputs,
    progress: &Progress,
) -> CliResult<FileSet> {
    let output_paths = options.accepted.iter().chain(&options.rejected).map(PathBuf::as_path);
    let excluded =
        Vec::from_iter(inputs.iter_paths().chain(output_paths).filter_map(|path| path.canonicalize().ok()));
    let (mut files, root) = (FileSet::new(context), find_root_directory(&options.data));
    let get_name = |path: &Path| {
        let components = path.strip_prefix(&root).unwrap_or(path).components();
        let names = components.filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
        Vec::from_iter(names.map(|part| part.as_os_str().to_string_lossy())).join("/")
    };
    for path in &options.data {
        if is_stdin(path) || !(path.is_file() || path.is_dir()) {
            let info = FileInfo { name: (!is_stdin(path)).then(|| get_name(path)), ..FileInfo::default() };
            inputs.open(path)?.run_job(|reader| files.add_stream(info, reader))?;
        } else if path.is_file() {
            let info = FileInfo { name: Some(get_name(path)), ..FileInfo::default() };
            files.add_file(info, create_opener(path, inputs, progress)?)?;
        } else {
            let is_excluded = |entry: &walkdir::DirEntry| {
                entry.file_name().as_encoded_bytes().starts_with(b".")
                    || entry.path().canonicalize().is_ok_and(|path| excluded.contains(&path))
            };
            let entries = WalkDir::new(path).follow_links(true).into_iter();
            for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_excluded(entry)) {
                let entry = entry.map_err(|error| format_read_error(path, error))?;
                if entry.file_type().is_file() {
                    files.add_directory_entry(
                        &get_name(entry.path()),
                        create_opener(entry.path(), inputs, progress)?,
                    )?;
                }
            }
        }
    }
    Ok(files)
}

/// Returns the name of all of `paths` for the progress bar.
pub fn describe_paths(paths: &[PathBuf]) -> String {
    match paths {
        [path] => get_display_name(path),
        _ => format!("{} inputs", paths.len()),
    }
}

/// Returns the directory to which file names are relative: the only path, or the common parent of all.
fn find_root_directory(paths: &[PathBuf]) -> PathBuf {
    let is_root = |directory: &&Path| paths.iter().all(|path| path.starts_with(directory));
    let first_candidate = usize::from(paths.len() > 1 || !paths[0].is_dir());
    paths[0].ancestors().skip(first_candidate).find(is_root).unwrap_or(Path::new("")).to_owned()
}

/// Files are opened one at a time, because a load may have more than a process may keep open.
fn create_opener(
    path: &Path,
    inputs: &mut Inputs,
    progress: &Progress,
) -> CliResult<impl Fn() -> Result<Input<'static>, Error> + use<>> {
    inputs.open(path)?;
    let (path, on_read) = (path.to_owned(), Arc::new(progress.create_read_callback()));
    Ok(move || {
        let file = File::open(&path).map_err(|error| InputError::ReadFailed { cause: error.to_string() })?;
        let on_read = Arc::clone(&on_read);
        Ok(Input::from_file(file, move |byte_count| on_read(byte_count)))
    })
}
