//! Atomic output files. An output never overwrites an input.

use std::fmt::{self, Display};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::CliResult;
use super::inputs::{FileCompression, Inputs, get_format_extension, is_stdin};
use super::signals::SignalGuard;

/// Extensions of file formats that Rowgate does not write.
const UNSUPPORTED_EXTENSIONS: &[&str] = &[
    "7z", "avro", "br", "bz2", "lz4", "ods", "orc", "rar", "tar", "tgz", "xls", "xlsb", "xlsm", "xz", "zip",
];

/// A validated output path.
pub struct OutputPath {
    argument: PathBuf,
    /// The absolute path, with symbolic links resolved.
    resolved: PathBuf,
}

impl OutputPath {
    /// Validates `argument` before any rows are processed. All of the command's `inputs` must already be open.
    pub fn new(argument: &Path, inputs: &Inputs) -> CliResult<Self> {
        let format_error = |cause: &dyn Display| format_write_error(argument, cause);
        if is_stdin(argument) {
            return Err(format_error(&"expected a file, not standard output").into());
        }
        if let Some(extension) =
            UNSUPPORTED_EXTENSIONS.iter().find(|&&extension| extension == get_format_extension(argument))
        {
            return Err(format_error(&format!(
                "Rowgate writes no .{extension} files; see --as for the formats, and add .gz or .zst to compress"
            ))
            .into());
        }
        // The final rename would replace a device or a pipe with a regular file.
        if fs::metadata(argument).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(format_error(&"it is not a regular file").into());
        }
        if inputs.iter_paths().any(|input| is_same_file(input, argument)) {
            return Err(format_error(&"it is an input of this run").into());
        }
        let output_path = Self {
            argument: argument.to_owned(),
            resolved: resolve_path(argument).map_err(|error| format_error(&error))?,
        };
        tempfile::tempfile_in(output_path.get_directory()).map_err(|error| format_error(&error.kind()))?;
        Ok(output_path)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.resolved == other.resolved
    }

    /// Writes `chunks` to a temporary file in the output directory, which is deleted on drop.
    fn write_temp_file(
        &self,
        chunks: impl Iterator<Item = io::Result<Vec<u8>>>,
        signal_guard: &SignalGuard,
    ) -> io::Result<NamedTempFile> {
        // `create_new` applies the default permissions, whereas `tempfile` would use mode 0600.
        let mut file = tempfile::Builder::new()
            .prefix(".rowgate-")
            .make_in(self.get_directory(), |path| fs::File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&self.resolved) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        let write_chunks = |writer: &mut dyn Write| {
            for chunk in chunks {
                signal_guard.check_interrupted()?;
                writer.write_all(&chunk?)?;
            }
            io::Result::Ok(())
        };
        match FileCompression::from_path(&self.argument) {
            None => write_chunks(file.as_file_mut())?,
            Some(FileCompression::Gzip) => {
                let mut encoder = GzEncoder::new(file.as_file_mut(), Compression::default());
                write_chunks(&mut encoder)?;
                encoder.finish()?;
            }
            Some(FileCompression::Zstd) => {
                let mut encoder = zstd::Encoder::new(file.as_file_mut(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                write_chunks(&mut encoder)?;
                encoder.finish()?;
            }
        }
        file.as_file().sync_all()?;
        signal_guard.check_interrupted()?;
        Ok(file)
    }

    fn get_directory(&self) -> &Path {
        self.resolved.parent().unwrap_or(&self.resolved)
    }
}

impl Display for OutputPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.argument.display().fmt(formatter)
    }
}

/// Writes `files`. All are synced before the first is renamed, so a full disk or a signal changes none of them.
pub fn write_files<'a, Chunks: Iterator<Item = io::Result<Vec<u8>>>>(
    files: impl IntoIterator<Item = (&'a OutputPath, Chunks)>,
) -> CliResult<()> {
    // Declared first, so that it is dropped after the temporary files.
    let signal_guard = SignalGuard::install()?;
    let mut temp_files = Vec::new();
    for (output_path, chunks) in files {
        temp_files.push((
            output_path,
            output_path
                .write_temp_file(chunks, &signal_guard)
                .map_err(|error| format_write_error(&output_path.argument, &error))?,
        ));
    }
    for (output_path, file) in temp_files {
        file.persist(&output_path.resolved)
            .map_err(|error| format_write_error(&output_path.argument, &error.error))?;
    }
    Ok(())
}

fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let has_trailing_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        let (directory, name) =
            path.parent().zip(path.file_name()).filter(|_| !has_trailing_separator).ok_or(error)?;
        Ok(directory.canonicalize()?.join(name))
    })
}

#[cfg(unix)]
fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((a.metadata(), b.metadata()), (Ok(a), Ok(b)) if (a.dev(), a.ino()) == (b.dev(), b.ino()))
}

#[cfg(not(unix))]
fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

fn format_write_error(file: &Path, cause: &dyn Display) -> String {
    format!("can't write {}: {cause}", file.display())
}
