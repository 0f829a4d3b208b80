//! Decoding IPC messages. Large batches are decoded by the workers, while the next ones are read.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::{DictionaryBatch, MetadataVersion};
use rowgate_core::error::Error;

use super::error::IpcError;
use super::message::{DecodedSize, EncodedMessage, IpcSchema, MessageSource};
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::{ArrayError, catch_decoder_panic};
use crate::input::batches::{
    ArrayBatch, BatchInput, BatchSource, BatchStream, CorruptBatch, DecodeQueue, split_columns,
};
use crate::input::interface::BoxedInput;

/// From this many times `block_bytes`, the columns of a batch are decoded separately.
const MIN_SPLIT_BLOCKS: u64 = 8;
/// The library's projection takes time quadratic in the number of columns.
const MAX_SPLIT_COLUMNS: usize = 1024;
/// The next batch is read ahead only while the queued ones take less than this fraction of the memory budget.
const LOOKAHEAD_BUDGET_DIVISOR: usize = 16;

pub fn open_messages<'a>(
    context: &ExecutionContext,
    subject: &'static str,
    schema: IpcSchema,
    messages: Box<dyn MessageSource + 'a>,
) -> Result<BoxedInput<'a>, Error> {
    let fields = schema.fields.clone();
    let reader = IpcReader {
        queue: DecodeQueue::new(context),
        queued_memory: VecDeque::new(),
        is_decoding_ahead: false,
        context: context.clone(),
        subject,
        schema,
        messages,
        dictionaries: Arc::default(),
        dictionary_memory: HashMap::new(),
        row_count: 0,
        decompressed_bytes: 0,
    };
    Ok(Box::new(BatchInput::new(context, subject, fields, reader)?))
}

struct IpcReader<'a> {
    /// It is the first field, so that the decoders are dropped before their reservations.
    queue: DecodeQueue,
    /// For each batch in `queue`.
    queued_memory: VecDeque<Reservation>,
    /// Whether the workers decode the last batch in `queue`.
    is_decoding_ahead: bool,
    context: ExecutionContext,
    subject: &'static str,
    schema: IpcSchema,
    messages: Box<dyn MessageSource + 'a>,
    /// By id. A queued batch keeps the dictionaries that were current when it was read.
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
    dictionary_memory: HashMap<i64, Reservation>,
    /// The number of rows in the batches returned so far.
    row_count: u64,
    decompressed_bytes: u64,
}

impl IpcReader<'_> {
    fn should_read_ahead(&self) -> bool {
        let runtime = self.context.runtime();
        let queued_bytes: usize = self.queued_memory.iter().map(Reservation::size).sum();
        self.is_decoding_ahead
            && self.queued_memory.len() < runtime.worker_count()
            && queued_bytes < runtime.memory_pool().limit_bytes() / LOOKAHEAD_BUDGET_DIVISOR
            && !self.queue.is_batch_ready()
    }

    fn add_message(&mut self, mut message: EncodedMessage) -> Result<(), Error> {
        let (metadata, invalid_message) =
            (message.metadata.clone(), IpcError::Message { offset: message.offset });
        let header = arrow_ipc::root_as_message(&metadata).map_err(|_| invalid_message)?;
        let dictionary = header.header_as_dictionary_batch();
        let batch =
            dictionary.map_or_else(|| header.header_as_record_batch(), |dictionary| dictionary.data());
        let size =
            batch.and_then(|batch| self.schema.measure_batch(batch, &message.body)).ok_or(invalid_message)?;
        let max_bytes = self.context.limits().max_body_bytes;
        self.decompressed_bytes = self.decompressed_bytes.saturating_add(size.buffer_bytes);
        if self.decompressed_bytes.max(size.value_count) > max_bytes {
            return Err(ArrayError::TooLarge { subject: self.subject, max_bytes }.into());
        }
        message.memory.try_grow(usize::try_from(size.allocated_bytes).unwrap_or(usize::MAX))?;
        match dictionary {
            Some(dictionary) => self.add_dictionary(dictionary, header.version(), message, &size),
            None => {
                self.queue_batch(message, &size);
                Ok(())
            }
        }
    }

    fn add_dictionary(
        &mut self,
        dictionary: DictionaryBatch<'_>,
        version: MetadataVersion,
        message: EncodedMessage,
        size: &DecodedSize,
    ) -> Result<(), Error> {
        let EncodedMessage { offset, body, mut memory, .. } = message;
        // A delta may give the entries a validity bitmap that they did not have.
        memory.try_grow(usize::try_from(size.value_count / 8).unwrap_or(usize::MAX))?;
        let previous_memory = self.dictionary_memory.remove(&dictionary.id());
        // A delta is appended to a copy of the dictionary.
        let _appended_memory = match &previous_memory {
            Some(previous_memory) if dictionary.isDelta() => {
                let appended_memory = self.context.try_reserve_memory("a dictionary", memory.size())?;
                memory.try_grow(previous_memory.size())?;
                Some(appended_memory)
            }
            Some(_) if !self.messages.can_replace_dictionaries() => {
                return Err(IpcError::Dictionary { offset }.into());
            }
            _ => None,
        };
        let dictionaries = Arc::make_mut(&mut self.dictionaries);
        catch_decoder_panic(|| {
            read_dictionary(&body, dictionary, &self.schema.schema, dictionaries, &version)
        })
        .ok_or(IpcError::Dictionary { offset })?;
        self.dictionary_memory.insert(dictionary.id(), memory);
        Ok(())
    }

    fn queue_batch(&mut self, message: EncodedMessage, size: &DecodedSize) {
        let (block_bytes, column_count) =
            (self.context.limits().block_bytes as u64, self.schema.schema.fields().len());
        self.is_decoding_ahead = size.buffer_bytes > block_bytes && self.queue.has_workers();
        let is_split = self.is_decoding_ahead
            && size.buffer_bytes / MIN_SPLIT_BLOCKS > block_bytes
            && column_count <= MAX_SPLIT_COLUMNS;
        let projections: Vec<Option<Vec<usize>>> = if is_split {
            split_columns(&self.context, column_count)
                .into_iter()
                .map(|range| Some(range.collect()))
                .collect()
        } else {
            vec![None]
        };
        let create_stream = |projection: Option<Vec<usize>>| -> BatchStream {
            let (metadata, body) = (message.metadata.clone(), message.body.clone());
            let (schema, dictionaries) = (Arc::clone(&self.schema.schema), Arc::clone(&self.dictionaries));
            Box::new(std::iter::once_with(move || {
                let header = arrow_ipc::root_as_message(&metadata).map_err(|_| CorruptBatch)?;
                let batch = header.header_as_record_batch().ok_or(CorruptBatch)?;
                read_record_batch(
                    &body,
                    batch,
                    schema,
                    &dictionaries,
                    projection.as_deref(),
                    &header.version(),
                )
                .map_err(|_| CorruptBatch)
            }))
        };
        self.queue
            .push_group(projections.into_iter().map(create_stream), usize::from(self.is_decoding_ahead));
        self.queued_memory.push_back(message.memory);
    }
}

impl BatchSource for IpcReader<'_> {
    fn next_batch(&mut self) -> Result<Option<ArrayBatch>, Error> {
        while self.queued_memory.is_empty() || self.should_read_ahead() {
            self.context.check_interrupted()?;
            let Some(message) = self.messages.next_message()? else { break };
            self.add_message(message)?;
        }
        let corruption = IpcError::Batch { first_row: self.row_count + 1 };
        let Some(mut batch) = self.queue.take_batch().map_err(|_| corruption)? else { return Ok(None) };
        // A message has one batch, so this only removes its group.
        self.queue.take_batch().map_err(|_| corruption)?;
        self.row_count += batch.row_count as u64;
        batch.memory = self.queued_memory.pop_front().map(Arc::new);
        Ok(Some(batch))
    }

    fn is_near_end(&self) -> bool {
        self.queued_memory.is_empty() && self.messages.has_ended()
    }
}
