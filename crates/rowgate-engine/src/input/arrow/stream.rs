//! The stream format: a schema, then dictionaries and batches, then an end-of-stream marker.

use std::io::BufRead;

use arrow_buffer::Buffer;
use rowgate_core::error::Error;

use super::error::IpcError;
use super::message::{EncodedMessage, IpcSchema, MESSAGES_CONSUMER, MessageSource};
use super::reader::open_messages;
use crate::context::{ExecutionContext, Reservation};
use crate::input::buffer::{InputBuffer, map_body_read_error};
use crate::input::interface::BoxedInput;
use crate::input::magic_bytes::ARROW_CONTINUATION_MARKER;

const SUBJECT: &str = "the Arrow stream";
/// A length in the input is trusted up to this. Beyond it, a buffer grows only as its bytes arrive.
const MAX_INITIAL_BYTES: usize = 16 << 20;
const GROWTH_FACTOR: usize = 8;

pub fn open_stream<'a>(context: &ExecutionContext, buffer: InputBuffer<'a>) -> Result<BoxedInput<'a>, Error> {
    let mut messages = StreamMessages {
        context: context.clone(),
        stream: buffer.into_stream(),
        offset: 0,
        has_ended: false,
    };
    let first_message = messages.next_message()?.ok_or(IpcError::Schema)?;
    let header = arrow_ipc::root_as_message(&first_message.metadata)
        .ok()
        .and_then(|message| message.header_as_schema());
    let schema = IpcSchema::read(context, header.ok_or(IpcError::Schema)?)?;
    open_messages(context, SUBJECT, schema, Box::new(messages))
}

struct StreamMessages<R> {
    context: ExecutionContext,
    stream: R,
    /// The number of bytes read so far.
    offset: u64,
    has_ended: bool,
}

impl<R: BufRead> StreamMessages<R> {
    fn is_at_end(&mut self) -> Result<bool, Error> {
        Ok(self.stream.fill_buf().map_err(map_body_read_error)?.is_empty())
    }

    /// Reads `length` bytes of the message at `offset`, and adds them to `memory`.
    fn read_bytes(&mut self, length: usize, offset: u64, memory: &mut Reservation) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let available = self.stream.fill_buf().map_err(map_body_read_error)?;
            if available.is_empty() {
                return Err(IpcError::TruncatedMessage { offset }.into());
            }
            if bytes.len() == bytes.capacity() {
                // While the buffer grows, the old and the new allocation coexist.
                let capacity = length.min(MAX_INITIAL_BYTES.max(bytes.len().saturating_mul(GROWTH_FACTOR)));
                memory.try_grow(capacity)?;
                bytes.reserve_exact(capacity - bytes.len());
                memory.shrink(bytes.len());
            }
            let byte_count = available.len().min(length.min(bytes.capacity()) - bytes.len());
            bytes.extend_from_slice(&available[..byte_count]);
            self.stream.consume(byte_count);
        }
        self.offset += length as u64;
        Ok(bytes)
    }
}

impl<R: BufRead> MessageSource for StreamMessages<R> {
    fn next_message(&mut self) -> Result<Option<EncodedMessage>, Error> {
        if self.has_ended {
            return Ok(None);
        }
        // Without the marker, a stream that was cut between two batches would pass with rows missing.
        if self.is_at_end()? {
            return Err(IpcError::MissingEndMarker.into());
        }
        let (offset, mut memory) = (self.offset, self.context.create_memory_reservation(MESSAGES_CONSUMER));
        let invalid_message = IpcError::Message { offset };
        let prefix = self.read_bytes(8, offset, &mut memory)?;
        let &[ARROW_CONTINUATION_MARKER, metadata_length] = prefix.as_chunks().0 else {
            return Err(invalid_message.into());
        };
        let metadata_length =
            usize::try_from(i32::from_le_bytes(metadata_length)).map_err(|_| invalid_message)?;
        if metadata_length == 0 {
            self.has_ended = true;
            return if self.is_at_end()? {
                Ok(None)
            } else {
                Err(IpcError::TrailingData { offset: self.offset }.into())
            };
        }
        let metadata = self.read_bytes(metadata_length, offset, &mut memory)?;
        let body_length = arrow_ipc::root_as_message(&metadata).map_err(|_| invalid_message)?.bodyLength();
        let body =
            self.read_bytes(body_length.try_into().map_err(|_| invalid_message)?, offset, &mut memory)?;
        Ok(Some(EncodedMessage { offset, metadata: metadata.into(), body: Buffer::from_vec(body), memory }))
    }

    fn can_replace_dictionaries(&self) -> bool {
        true
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }
}
