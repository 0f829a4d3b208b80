//! IPC messages, and the checks of their metadata that bound what the decoder allocates.

use arrow_buffer::Buffer;
use arrow_ipc::{Endianness, Field, RecordBatch, Type};
use arrow_schema::{DataType as ArrowType, FieldRef, Fields, Schema, SchemaRef};
use bytes::Bytes;
use rowgate_core::error::Error;

use super::error::IpcError;
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::catch_decoder_panic;

pub const MESSAGES_CONSUMER: &str = "a batch of Arrow rows";
/// The parsed size of a field and of a metadata entry, without their text.
const FIELD_BYTES: usize = 512;
const METADATA_ENTRY_BYTES: usize = 128;
/// A compressed buffer starts with its decompressed length, or with this if it is stored as it is.
const NOT_COMPRESSED: i64 = -1;

/// A record batch or a dictionary, as it was read.
pub struct EncodedMessage {
    /// The offset of the message in the input.
    pub offset: u64,
    /// A flatbuffer.
    pub metadata: Bytes,
    pub body: Buffer,
    /// Covers `metadata` and `body`.
    pub memory: Reservation,
}

/// The messages of a stream or a file, with each dictionary before the batches that use it.
pub trait MessageSource {
    /// Returns `None` at the end of the input.
    fn next_message(&mut self) -> Result<Option<EncodedMessage>, Error>;

    /// A file can't, since all of its dictionaries are read before its first batch.
    fn can_replace_dictionaries(&self) -> bool;

    /// Whether it is known that no message remains.
    fn has_ended(&self) -> bool;
}

pub struct IpcSchema {
    pub fields: Fields,
    /// The columns as they are decoded.
    pub schema: SchemaRef,
    /// The decoder copies a buffer that is not aligned to the size of its values, which is at most this.
    max_alignment: usize,
    _memory: Reservation,
}

/// What decoding a message takes.
pub struct DecodedSize {
    /// The size of the buffers after decompression.
    pub buffer_bytes: u64,
    /// The memory in addition to the message's body.
    pub allocated_bytes: u64,
    /// The total length of the arrays at all levels. An array of nulls has no buffers, whatever its length.
    pub value_count: u64,
}

impl IpcSchema {
    pub fn read(context: &ExecutionContext, schema: arrow_ipc::Schema<'_>) -> Result<Self, Error> {
        if schema.endianness() != Endianness::Little {
            return Err(IpcError::BigEndian.into());
        }
        // A flatbuffer can refer to one string many times, so the parsed schema may be much larger than it.
        let (mut parsed_bytes, mut max_alignment) =
            (measure_metadata(schema.custom_metadata().into_iter().flatten()), 8);
        let mut pending_fields: Vec<Field<'_>> = schema.fields().into_iter().flatten().collect();
        while let Some(field) = pending_fields.pop() {
            let zone = field.type_as_timestamp().and_then(|timestamp| timestamp.timezone());
            parsed_bytes += FIELD_BYTES
                + field.name().map_or(0, str::len)
                + zone.map_or(0, str::len)
                + measure_metadata(field.custom_metadata().into_iter().flatten());
            if matches!(field.type_type(), Type::Decimal | Type::Utf8View | Type::BinaryView) {
                max_alignment = 16;
            }
            pending_fields.extend(field.children().into_iter().flatten());
        }
        let memory = context.try_reserve_memory("the Arrow schema", parsed_bytes)?;
        let schema =
            catch_decoder_panic(|| arrow_ipc::convert::try_fb_to_schema(schema)).ok_or(IpcError::Schema)?;
        let decoded_schema = Schema::new(schema.fields.iter().map(convert_text_to_bytes).collect::<Fields>());
        Ok(Self { fields: schema.fields, schema: decoded_schema.into(), max_alignment, _memory: memory })
    }

    /// Returns `None` if a length in `batch` is negative, or its buffers do not fit in `body`.
    pub fn measure_batch(&self, batch: RecordBatch<'_>, body: &[u8]) -> Option<DecodedSize> {
        u64::try_from(batch.length()).ok()?;
        let mut size = DecodedSize { buffer_bytes: 0, allocated_bytes: 0, value_count: 0 };
        for node in batch.nodes()? {
            size.value_count = size.value_count.saturating_add(node.length().try_into().ok()?);
        }
        let (buffers, mut unclaimed_bytes) = (batch.buffers()?, body.len());
        let is_valid_count = |count: i64| usize::try_from(count).is_ok_and(|count| count <= buffers.len());
        if !batch.variadicBufferCounts().into_iter().flatten().all(is_valid_count) {
            return None;
        }
        for buffer in buffers {
            let bytes =
                body.get(buffer.offset().try_into().ok()?..)?.get(..buffer.length().try_into().ok()?)?;
            // Buffers that overlap could each be copied.
            unclaimed_bytes = unclaimed_bytes.checked_sub(bytes.len())?;
            let (byte_count, is_copied) = if batch.compression().is_some() && !bytes.is_empty() {
                match i64::from_le_bytes(*bytes.first_chunk()?) {
                    NOT_COMPRESSED => (bytes.len() as u64, true),
                    length => (length.try_into().ok()?, true),
                }
            } else {
                (bytes.len() as u64, !bytes.as_ptr().addr().is_multiple_of(self.max_alignment))
            };
            size.buffer_bytes = size.buffer_bytes.saturating_add(byte_count);
            size.allocated_bytes =
                size.allocated_bytes.saturating_add(if is_copied { byte_count } else { 0 });
        }
        Some(size)
    }
}

/// The library checks strings for UTF-8 several times slower than a block does, and fails the whole input.
fn convert_text_to_bytes(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        ArrowType::Utf8 => ArrowType::Binary,
        ArrowType::LargeUtf8 => ArrowType::LargeBinary,
        ArrowType::Utf8View => ArrowType::BinaryView,
        _ => return field.clone(),
    };
    field.as_ref().clone().with_data_type(data_type).into()
}

fn measure_metadata<'a>(entries: impl Iterator<Item = arrow_ipc::KeyValue<'a>>) -> usize {
    entries
        .map(|entry| {
            METADATA_ENTRY_BYTES + entry.key().map_or(0, str::len) + entry.value().map_or(0, str::len)
        })
        .sum()
}
