//! Encodes arrays of fixed types as one file, and reads such a file back.

use std::io::{BufReader, BufWriter, Seek};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, SchemaRef};
use rowgate_core::error::Error;

use super::fragment::{Batches, ColumnArrays, concat_arrays};
use super::parquet::{self, ParquetEncoder};
use crate::context::{ExecutionContext, TempFile, map_temp_file_error};
use crate::output::error::map_encoder_error;
use crate::output::format::OutputFormat;

pub enum Encoder {
    Parquet(Box<ParquetEncoder>),
    ArrowStream(Box<StreamWriter<BufWriter<TempFile>>>),
    ArrowFile(Box<FileWriter<BufWriter<TempFile>>>),
}

impl Encoder {
    pub fn new(context: &ExecutionContext, format: OutputFormat, schema: &SchemaRef) -> Result<Self, Error> {
        let file = TempFile::new(context);
        match format {
            OutputFormat::Parquet => {
                return Ok(Self::Parquet(ParquetEncoder::new(context, file, schema)?.into()));
            }
            OutputFormat::ArrowFile => {
                FileWriter::try_new_buffered(file, schema).map(|writer| Self::ArrowFile(writer.into()))
            }
            _ => StreamWriter::try_new_buffered(file, schema).map(|writer| Self::ArrowStream(writer.into())),
        }
        .map_err(map_encoder_error)
    }

    /// `columns` must have the types of `schema`, which is the encoder's.
    pub fn write_columns(&mut self, schema: &SchemaRef, columns: ColumnArrays) -> Result<(), Error> {
        let create_batch = |columns: ColumnArrays| {
            let arrays = columns.iter().map(|arrays| concat_arrays(arrays)).collect::<Result<_, _>>()?;
            RecordBatch::try_new(schema.clone(), arrays)
        };
        match self {
            Self::Parquet(encoder) => return encoder.write_columns(columns),
            Self::ArrowStream(writer) => create_batch(columns).and_then(|batch| writer.write(&batch)),
            Self::ArrowFile(writer) => create_batch(columns).and_then(|batch| writer.write(&batch)),
        }
        .map_err(map_encoder_error)
    }

    pub fn finish(self) -> Result<TempFile, Error> {
        let writer = match self {
            Self::Parquet(encoder) => return encoder.finish(),
            Self::ArrowStream(writer) => writer.into_inner(),
            Self::ArrowFile(writer) => writer.into_inner(),
        };
        writer
            .map_err(map_encoder_error)?
            .into_inner()
            .map_err(|error| map_temp_file_error(error.into_error()))
    }
}

/// Reads the rows of `file`, which an [`Encoder`] wrote in `format`.
pub fn read_batches(format: OutputFormat, mut file: TempFile) -> Result<Batches, Error> {
    file.rewind().map_err(map_temp_file_error)?;
    let map_error = |batch: Result<RecordBatch, ArrowError>| batch.map_err(map_encoder_error);
    Ok(match format {
        OutputFormat::Parquet => parquet::read_row_groups(file)?,
        OutputFormat::ArrowFile => Box::new(
            FileReader::try_new(BufReader::new(file), None).map_err(map_encoder_error)?.map(map_error),
        ),
        _ => Box::new(
            StreamReader::try_new(BufReader::new(file), None).map_err(map_encoder_error)?.map(map_error),
        ),
    })
}
