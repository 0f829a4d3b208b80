//! Validates a batch of one input or of several files.

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::{RecordFilter, Schema};

use super::dataset_error::DatasetError;
use super::validate::{BatchValidator, ValidationOptions, run_validation};
use crate::context::ExecutionContext;
use crate::input::{ArchiveError, FileInfo, FileSet, FileSetError, Format, Input, InputError, InputFile};
use crate::report::{Report, ResultEncoding};

/// A file of a batch, and the lines of it that are rows if it has several record types.
#[derive(Clone)]
pub struct BatchFile {
    pub file: InputFile,
    pub record_filter: Option<RecordFilter>,
}

/// Validates every row of `input` against `schema`. Blocks until the input ends. An archive with several data
/// files is validated as by [`validate_files`].
///
/// # Errors
/// An invalid row is not an error. The job fails if the options conflict, if the input cannot be read or its
/// header does not match the schema, if a limit is exceeded, or if `context` is interrupted.
pub fn validate_rows<'a>(
    context: &ExecutionContext,
    schema: &Arc<Schema>,
    options: &ValidationOptions,
    input: impl Into<Input<'a>>,
) -> Result<Report, Error> {
    let result =
        context.run_measured(|| run_validation(context, schema, options, ResultEncoding::Json, input.into()));
    if let Err(error) = &result
        && let Some(ArchiveError::SeveralDataFiles { archive, .. }) = error.downcast_ref()
    {
        let mut files = FileSet::new(context);
        files.add_archive(&FileInfo::default(), archive)?;
        return validate_files(context, schema, options, files);
    }
    result
}

/// Validates `files` against `schema`, in natural name order. They share the keys, the gates, the checks and
/// the row files. An archive member or a directory entry such as a README is skipped.
///
/// # Errors
/// Fails as [`validate_rows`] does, with the name of the file.
pub fn validate_files(
    context: &ExecutionContext,
    schema: &Arc<Schema>,
    options: &ValidationOptions,
    files: FileSet,
) -> Result<Report, Error> {
    context.run_measured(|| {
        let (skipped_files, files): (Vec<_>, Vec<_>) =
            files.into_sorted_files().into_iter().partition(|file| file.is_documentation);
        if files.is_empty() {
            return Err(FileSetError::NoFile.into());
        }
        let files = Vec::from_iter(files.into_iter().map(|file| BatchFile { file, record_filter: None }));
        let mut batch = BatchValidator::new(context, schema, options, ResultEncoding::Json)?;
        validate_batch_files(context, &mut batch, options.format, &files)?;
        let mut report = batch.finish()?;
        for file in skipped_files {
            let name = quote_value(file.name());
            report.inputs[0].input.add_notice(format!("the file {name} was skipped as documentation"));
        }
        Ok(report)
    })
}

/// Passes each of `files`, which are in natural name order, to `batch`. Returns whether all are reject files.
pub(super) fn validate_batch_files(
    context: &ExecutionContext,
    batch: &mut BatchValidator<'_>,
    format: Option<Format>,
    files: &[BatchFile],
) -> Result<bool, Error> {
    if let Some([file, _]) = files.array_windows().find(|[left, right]| left.file.name() == right.file.name())
    {
        return Err(FileSetError::DuplicateName { name: file.file.name().to_owned() }.into());
    }
    batch.has_several_inputs = files.len() > 1;
    let (mut are_reject_files, earlier_bytes) = (true, context.get_input_bytes());
    for BatchFile { file, record_filter } in files {
        // Each file is within the limit, but compressed ones could expand to many times that in total.
        let max_bytes = context.limits().max_body_bytes;
        if context.get_input_bytes() - earlier_bytes > max_bytes {
            return Err(InputError::TooLarge { max_bytes }.into());
        }
        let mut read_options = batch.read_options.clone();
        if record_filter.is_some() {
            read_options.record_pattern.clone_from(record_filter);
            read_options.header.get_or_insert(false);
        }
        let result = file.map_columns(context, &batch.schema, format, &read_options).and_then(|input| {
            let format = input.metadata.format;
            if record_filter.is_some() && !matches!(format, Format::Csv | Format::Fixed) {
                return Err(DatasetError::RecordsNotInText { format }.into());
            }
            are_reject_files &= input.parser.header().is_some_and(|header| header.is_reject_file());
            batch.validate_named_input(file.name(), input)
        });
        result.map_err(|error| file.add_name_to_error(error))?;
    }
    Ok(are_reject_files)
}
