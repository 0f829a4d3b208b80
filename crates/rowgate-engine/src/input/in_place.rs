//! Opening a columnar input where it is, without reading it as a byte stream.

use std::os::unix::fs::FileExt;

use arrow_array::RecordBatchReader;
use encoding_rs::UTF_8;
use rowgate_core::error::Error;
use rowgate_core::schema::ReadOptions;

use super::batches::BatchInput;
use super::buffer::map_body_read_error;
use super::error::InputError;
use super::format::Format;
use super::interface::BoxedInput;
use super::local_file::LocalFile;
use super::magic_bytes::ARROW_FILE_SIGNATURE;
use super::metadata::InputMetadata;
use super::reader::DecodedInput;
use super::registry::detect_binary_format;
use super::resident_input::ResidentInput;
use super::spooled_input::SpooledInput;
use super::state::{InputState, clamp_limits};
use super::{arrow, parquet};
use crate::context::ExecutionContext;

type OpenFile<'a> = fn(&ExecutionContext, SpooledInput) -> Result<BoxedInput<'a>, Error>;

pub fn open_batches<'a>(
    context: &ExecutionContext,
    batches: Box<dyn RecordBatchReader + 'a>,
    options: &ReadOptions,
) -> Result<DecodedInput<'a>, Error> {
    let context = clamp_limits(context);
    let input = Box::new(BatchInput::from_reader(&context, batches)?);
    Ok(build_decoded_input(context, input, Format::Arrow, options))
}

/// Returns `None` unless `file` is a Parquet or Arrow file, and agrees with `declared_format` and `options`.
pub fn open_file<'a>(
    context: &ExecutionContext,
    file: &LocalFile,
    declared_format: Option<Format>,
    options: &ReadOptions,
) -> Result<Option<DecodedInput<'a>>, Error> {
    let mut prefix = [0; ARROW_FILE_SIGNATURE.len()];
    let detected_format =
        file.file.read_exact_at(&mut prefix, 0).ok().and_then(|()| detect_binary_format(&prefix));
    let (format, open_format): (_, OpenFile<'a>) = match detected_format {
        _ if options.compression.is_some() || declared_format.or(detected_format) != detected_format => {
            return Ok(None);
        }
        Some(Format::Parquet) => (Format::Parquet, parquet::open_file),
        Some(Format::Arrow) if prefix == ARROW_FILE_SIGNATURE => (Format::Arrow, arrow::open_file),
        _ => return Ok(None),
    };
    let (context, length) = (clamp_limits(context), file.file.metadata().map_err(map_body_read_error)?.len());
    let max_bytes = context.limits().max_body_bytes;
    if length > max_bytes {
        return Err(InputError::TooLarge { max_bytes }.into());
    }
    let input = SpooledInput::from_resident(ResidentInput::File {
        file: file.clone(),
        length,
        context: context.clone(),
    });
    let input = open_format(&context, input)?;
    Ok(Some(build_decoded_input(context, input, format, options)))
}

fn build_decoded_input<'a>(
    context: ExecutionContext,
    input: BoxedInput<'a>,
    format: Format,
    options: &ReadOptions,
) -> DecodedInput<'a> {
    let state = InputState {
        context,
        options: options.clone(),
        metadata: InputMetadata::new(format, UTF_8.name()),
        is_format_declared: false,
        is_inferring: false,
    };
    DecodedInput { input, state, encoding: UTF_8, has_bom: false, first_unread_line: 1 }
}
