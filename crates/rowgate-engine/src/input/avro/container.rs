//! The framing of a container file: its header, and its compressed blocks.

use std::io::{self, BufRead, Read};

use rowgate_core::avro::AvroSchema;
use rowgate_core::error::Error;
use rowgate_core::schema::Compression;

use super::cursor::decode_long;
use super::error::{AvroError, BlockDefect, SUBJECT};
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::ArrayError;
use crate::input::buffer::map_body_read_error;
use crate::input::compression::create_decoder;

const SIGNATURE_BYTES: u64 = 4;
const SYNC_MARKER_BYTES: u64 = 16;
/// A buffer grows by this much at a time, so that a declared size alone allocates nothing.
const READ_STEP_BYTES: u64 = 256 << 10;
/// The approximate ratio of a parsed schema's size to its JSON.
const SCHEMA_MEMORY_FACTOR: usize = 48;
/// A Snappy copy of three bytes yields at most 64.
const MAX_SNAPPY_RATIO: usize = 22;

#[derive(Clone, Copy)]
enum Codec {
    Null,
    Deflate,
    Snappy,
    Stream(Compression),
}

/// A byte buffer whose capacity counts against the memory budget.
struct ReservedBuffer {
    bytes: Vec<u8>,
    memory: Reservation,
}

impl ReservedBuffer {
    fn new(context: &ExecutionContext) -> Self {
        Self { bytes: Vec::new(), memory: context.create_memory_reservation("the Avro file's blocks") }
    }

    /// Replaces the content with the bytes of `reader`, up to `max_bytes`.
    fn fill_from(&mut self, reader: impl Read, max_bytes: u64) -> io::Result<()> {
        let mut reader = reader.take(max_bytes);
        self.bytes.clear();
        loop {
            self.memory.check_interrupted()?;
            let step_bytes = reader.limit().min(READ_STEP_BYTES);
            // The capacity of the vector doubles when it grows.
            self.memory.try_grow_to(2 * self.bytes.len() + step_bytes as usize)?;
            if reader.by_ref().take(step_bytes).read_to_end(&mut self.bytes)? < READ_STEP_BYTES as usize {
                return Ok(());
            }
        }
    }
}

pub struct ContainerReader<R> {
    context: ExecutionContext,
    stream: R,
    codec: Codec,
    sync_marker: Vec<u8>,
    /// The bytes that were last read from `stream`.
    stored: ReservedBuffer,
    /// The decompressed bytes of the current block.
    block: ReservedBuffer,
    decompressed_bytes: u64,
    schema_memory: Reservation,
}

impl<R: BufRead> ContainerReader<R> {
    /// Reads the header, and returns the reader with the schema of the file.
    pub fn open(context: &ExecutionContext, stream: R) -> Result<(Self, AvroSchema), Error> {
        let mut reader = Self {
            context: context.clone(),
            stream,
            codec: Codec::Null,
            sync_marker: Vec::new(),
            stored: ReservedBuffer::new(context),
            block: ReservedBuffer::new(context),
            decompressed_bytes: 0,
            schema_memory: context.create_memory_reservation("the Avro file's schema"),
        };
        reader.read_exact_bytes(SIGNATURE_BYTES)?.ok_or(AvroError::CorruptHeader)?;
        let mut schema = None;
        while let entry_count = reader.read_long()?.ok_or(AvroError::CorruptHeader)?
            && entry_count != 0
        {
            // A negative count is followed by the size of the entries.
            if entry_count < 0 {
                reader.read_long()?;
            }
            for _ in 0..entry_count.unsigned_abs() {
                match reader.read_metadata_bytes()? {
                    b"avro.schema" => schema = Some(reader.read_schema()?),
                    b"avro.codec" => reader.codec = parse_codec(reader.read_metadata_bytes()?)?,
                    _ => _ = reader.read_metadata_bytes()?,
                }
            }
        }
        reader.sync_marker =
            reader.read_exact_bytes(SYNC_MARKER_BYTES)?.ok_or(AvroError::CorruptHeader)?.to_vec();
        Ok((reader, schema.ok_or(AvroError::CorruptHeader)?))
    }

    /// Returns `None` if the input ends or the encoding is invalid.
    fn read_long(&mut self) -> Result<Option<i64>, Error> {
        let (mut bytes, mut error) = (self.stream.by_ref().bytes(), None);
        let value = decode_long(|| bytes.next()?.map_err(|cause| error = Some(cause)).ok());
        error.map_or(Ok(value), |cause| Err(map_body_read_error(cause)))
    }

    /// Returns `None` if the input ends first.
    fn read_exact_bytes(&mut self, byte_count: u64) -> Result<Option<&[u8]>, Error> {
        self.stored.fill_from(&mut self.stream, byte_count).map_err(map_body_read_error)?;
        Ok(Some(&self.stored.bytes[..]).filter(|bytes| bytes.len() as u64 == byte_count))
    }

    fn read_metadata_bytes(&mut self) -> Result<&[u8], Error> {
        let length = self.read_long()?.and_then(|length| u64::try_from(length).ok());
        Ok(self.read_exact_bytes(length.ok_or(AvroError::CorruptHeader)?)?.ok_or(AvroError::CorruptHeader)?)
    }

    fn read_schema(&mut self) -> Result<AvroSchema, Error> {
        let json_bytes = self.read_metadata_bytes()?.len();
        self.schema_memory.try_grow(json_bytes.saturating_mul(SCHEMA_MEMORY_FACTOR))?;
        let document = serde_json::from_slice(&self.stored.bytes).map_err(|error| error.to_string());
        let schema = document.and_then(|document| AvroSchema::parse(&document));
        Ok(schema.map_err(|reason| AvroError::InvalidSchema { reason })?)
    }

    /// The decompressed bytes of the current block.
    pub fn get_block(&self) -> &[u8] {
        &self.block.bytes
    }

    /// Advances to the next block, which starts at `row`. Returns its row count, or `None` at the end of the file.
    pub fn read_block(&mut self, row: u64) -> Result<Option<u64>, Error> {
        let create_error = |cause| AvroError::CorruptBlock { row, cause };
        if self.stream.fill_buf().map_err(map_body_read_error)?.is_empty() {
            return Ok(None);
        }
        let mut read_length = || -> Result<u64, Error> {
            let length = self.read_long()?.ok_or(create_error(BlockDefect::Truncated))?;
            Ok(u64::try_from(length).map_err(|_| create_error(BlockDefect::InvalidLength))?)
        };
        let (row_count, size) = (read_length()?, read_length()?);
        self.read_exact_bytes(size + SYNC_MARKER_BYTES)?.ok_or(create_error(BlockDefect::Truncated))?;
        if !self.stored.bytes.ends_with(&self.sync_marker) {
            return Err(create_error(BlockDefect::WrongSyncMarker).into());
        }
        self.stored.bytes.truncate(size as usize);
        let max_bytes = self.context.limits().max_body_bytes;
        self.decompress_block((max_bytes - self.decompressed_bytes).saturating_add(1)).map_err(|error| {
            error.downcast::<Error>().unwrap_or_else(|_| create_error(BlockDefect::InvalidCompression).into())
        })?;
        self.decompressed_bytes += self.block.bytes.len() as u64;
        if self.decompressed_bytes > max_bytes {
            return Err(ArrayError::TooLarge { subject: SUBJECT, max_bytes }.into());
        }
        Ok(Some(row_count))
    }

    fn decompress_block(&mut self, max_bytes: u64) -> io::Result<()> {
        let compressed = &self.stored.bytes[..];
        match self.codec {
            Codec::Null => std::mem::swap(&mut self.stored, &mut self.block),
            Codec::Deflate => {
                self.block.fill_from(flate2::bufread::DeflateDecoder::new(compressed), max_bytes)?
            }
            Codec::Stream(compression) => {
                self.block.fill_from(create_decoder(&self.context, compression, compressed)?, max_bytes)?;
            }
            Codec::Snappy => {
                let (compressed, checksum) =
                    compressed.split_last_chunk().ok_or(io::ErrorKind::InvalidData)?;
                let length = snap::raw::decompress_len(compressed)?;
                if length > compressed.len() * MAX_SNAPPY_RATIO {
                    return Err(io::ErrorKind::InvalidData.into());
                }
                self.block.memory.try_grow_to(2 * length)?;
                self.block.bytes.resize(length, 0);
                snap::raw::Decoder::new().decompress(compressed, &mut self.block.bytes)?;
                let mut crc = flate2::Crc::new();
                crc.update(&self.block.bytes);
                if crc.sum() != u32::from_be_bytes(*checksum) {
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
        }
        Ok(())
    }
}

fn parse_codec(name: &[u8]) -> Result<Codec, AvroError> {
    Ok(match name {
        b"null" => Codec::Null,
        b"deflate" => Codec::Deflate,
        b"snappy" => Codec::Snappy,
        b"zstandard" => Codec::Stream(Compression::Zstd),
        b"bzip2" => Codec::Stream(Compression::Bzip2),
        b"xz" => Codec::Stream(Compression::Xz),
        _ => return Err(AvroError::UnsupportedCodec { name: String::from_utf8_lossy(name).into_owned() }),
    })
}
