//! The file format, whose footer has the schema and the location of each dictionary and batch.

use std::vec::IntoIter;

use arrow_ipc::Block;
use arrow_ipc::reader::read_footer_length;
use rowgate_core::error::Error;

use super::error::IpcError;
use super::message::{EncodedMessage, IpcSchema, MESSAGES_CONSUMER, MessageSource};
use super::reader::open_messages;
use crate::context::{ExecutionContext, Reservation};
use crate::input::interface::BoxedInput;
use crate::input::magic_bytes::ARROW_CONTINUATION_MARKER;
use crate::input::spooled_input::SpooledInput;

const SUBJECT: &str = "the Arrow file";
/// The footer's length, and `ARROW1`.
const TRAILER_BYTES: usize = 10;

pub fn open_file<'a>(context: &ExecutionContext, input: SpooledInput) -> Result<BoxedInput<'a>, Error> {
    let (footer_start, footer_length) =
        find_footer(&input).ok_or_else(|| IpcError::MissingFooter.into_error(context))?;
    // The list of blocks is copied from the footer.
    let memory = context.try_reserve_memory("the Arrow footer", 2 * footer_length)?;
    let footer =
        input.read_range(footer_start, footer_length).map_err(|_| IpcError::Footer.into_error(context))?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| IpcError::Footer)?;
    let schema = IpcSchema::read(context, footer.schema().ok_or(IpcError::Schema)?)?;
    let batches = footer.recordBatches().ok_or(IpcError::Footer)?;
    let blocks: Vec<Block> = footer.dictionaries().into_iter().flatten().chain(batches).copied().collect();
    let messages = FileMessages { input, blocks: blocks.into_iter(), unread_bytes: footer_start, memory };
    open_messages(context, SUBJECT, schema, Box::new(messages))
}

/// Returns the offset and the length of the footer.
fn find_footer(input: &SpooledInput) -> Option<(u64, usize)> {
    let end = input.length.checked_sub(TRAILER_BYTES as u64)?;
    let length = read_footer_length(*input.read_range(end, TRAILER_BYTES).ok()?.first_chunk()?).ok()?;
    Some((end.checked_sub(length as u64)?, length))
}

struct FileMessages {
    input: SpooledInput,
    /// The dictionaries, then the batches.
    blocks: IntoIter<Block>,
    /// The bytes before the footer that no block has claimed. They run out if blocks overlap.
    unread_bytes: u64,
    memory: Reservation,
}

impl MessageSource for FileMessages {
    fn next_message(&mut self) -> Result<Option<EncodedMessage>, Error> {
        let Some(block) = self.blocks.next() else { return Ok(None) };
        let (Ok(offset), Ok(metadata_length), Ok(body_length)) = (
            u64::try_from(block.offset()),
            usize::try_from(block.metaDataLength()),
            usize::try_from(block.bodyLength()),
        ) else {
            return Err(IpcError::Footer.into());
        };
        let length = metadata_length.saturating_add(body_length);
        self.unread_bytes = self.unread_bytes.checked_sub(length as u64).ok_or(IpcError::Footer)?;
        let context = self.memory.context();
        let memory = context.try_reserve_memory(MESSAGES_CONSUMER, length)?;
        let read_range = |start, length| {
            self.input.read_range(start, length).map_err(|_| IpcError::Message { offset }.into_error(context))
        };
        let metadata = read_range(offset, metadata_length)?;
        let body = read_range(offset + metadata_length as u64, body_length)?;
        // The length precedes the flatbuffer. Files from before Arrow 0.15 have no marker before it.
        let prefix_length = if metadata.starts_with(&ARROW_CONTINUATION_MARKER) { 8 } else { 4 };
        let metadata = metadata.slice(prefix_length.min(metadata_length)..);
        Ok(Some(EncodedMessage { offset, metadata, body: body.into(), memory }))
    }

    fn can_replace_dictionaries(&self) -> bool {
        false
    }

    fn has_ended(&self) -> bool {
        self.blocks.as_slice().is_empty()
    }
}
