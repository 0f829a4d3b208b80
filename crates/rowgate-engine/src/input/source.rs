//! The sources that a job can read: a byte stream, a local file, or Arrow batches in memory.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::schema::ReadOptions;

use super::buffer::ByteStream;
use super::format::Format;
#[cfg(feature = "parquet")]
use super::in_place;
use super::local_file::LocalFile;
use super::reader::DecodedInput;
use crate::context::ExecutionContext;

const FILE_BUFFER_BYTES: usize = 256 << 10;

/// The input of a job. Any [`BufRead`] converts into one.
pub struct Input<'a>(InputSource<'a>);

enum InputSource<'a> {
    /// `file` is the file that `stream` reads, if it is a regular one.
    Bytes {
        stream: ByteStream<'a>,
        #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
        file: Option<LocalFile>,
    },
    #[cfg(feature = "parquet")]
    Batches(Box<dyn arrow_array::RecordBatchReader + 'a>),
}

impl<'a, R: BufRead + 'a> From<R> for Input<'a> {
    fn from(reader: R) -> Self {
        Self(InputSource::Bytes { stream: Box::new(reader), file: None })
    }
}

impl<'a> Input<'a> {
    /// Reads `file`, which must be at its start. A Parquet or Arrow file is read in place, on several
    /// threads, where any other reader's bytes would first be copied to a temporary file.
    ///
    /// `on_read` receives the size of each read, for a progress bar. It is called with 0 at the end of a
    /// file that is read in order.
    pub fn from_file(file: File, on_read: impl Fn(usize) + Send + Sync + 'static) -> Self {
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        let file = LocalFile { file: Arc::new(file), on_read: Arc::new(on_read) };
        let stream = Box::new(BufReader::with_capacity(FILE_BUFFER_BYTES, file.clone()));
        Self(InputSource::Bytes { stream, file: is_regular.then_some(file) })
    }

    /// Reads Arrow batches in place, with no copy and no serialization. They are pulled on the thread that
    /// runs the job, and are not counted against the memory budget. The report's format is `arrow`.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use arrow_array::{ArrayRef, Int32Array, RecordBatch, RecordBatchIterator};
    /// use rowgate_engine::{ExecutionContext, Input, Schema, ValidationOptions, parse_document, validate_rows};
    ///
    /// let schema = Schema::compile(&parse_document(b"columns: [{name: id, type: int32, min: 1}]")?)?;
    /// let ids: ArrayRef = Arc::new(Int32Array::from(vec![1, 0, 2]));
    /// let batch = RecordBatch::try_from_iter([("id", ids)]).expect("the batch has one column");
    /// let input = Input::from_record_batches(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()));
    ///
    /// let options = ValidationOptions::default();
    /// let report = validate_rows(&ExecutionContext::default(), &Arc::new(schema), &options, input)?;
    /// assert_eq!((report.summary.accepted, report.summary.rejected), (2, 1));
    /// # Ok::<(), rowgate_engine::Error>(())
    /// ```
    #[cfg(feature = "parquet")]
    pub fn from_record_batches(batches: impl arrow_array::RecordBatchReader + 'a) -> Self {
        Self(InputSource::Batches(Box::new(batches)))
    }

    /// Returns the bytes of the input. Batches have none.
    pub(super) fn into_stream(self) -> ByteStream<'a> {
        match self.0 {
            InputSource::Bytes { stream, .. } => stream,
            #[cfg(feature = "parquet")]
            InputSource::Batches(_) => Box::new(std::io::empty()),
        }
    }

    /// Opens the input as [`DecodedInput::open`] does. `format` and `options` do not apply to batches.
    pub(crate) fn open(
        self,
        context: &ExecutionContext,
        format: Option<Format>,
        options: &ReadOptions,
    ) -> Result<DecodedInput<'a>, Error> {
        match self.0 {
            #[cfg(feature = "parquet")]
            InputSource::Batches(batches) => in_place::open_batches(context, batches, options),
            #[cfg(feature = "parquet")]
            InputSource::Bytes { file: Some(ref file), .. }
                if let Some(input) = in_place::open_file(context, file, format, options)? =>
            {
                Ok(input)
            }
            InputSource::Bytes { stream, .. } => DecodedInput::open(context, stream, format, options),
        }
    }
}
