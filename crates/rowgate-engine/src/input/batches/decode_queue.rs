//! Decodes batches on the worker threads, ahead of the thread that reads them.
//!
//! The input is a sequence of groups, such as row groups or IPC messages. A group has one stream for each
//! range of its columns. A stream decodes its batches in order, but all streams can run at the same time.
//! The reading thread decodes too, rather than wait, so it never depends on a free worker.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;

use super::reader::ArrayBatch;
use crate::context::ExecutionContext;
use crate::input::arrays::catch_decoder_panic;

/// More streams than workers balance columns of unequal cost.
const STREAMS_PER_WORKER: usize = 8;
/// After this many batches, a worker goes behind the tasks that other blocks and requests have queued.
const BATCHES_PER_TASK: usize = 16;

/// A batch that can't be decoded. It has no cause, since a decoder's message may hold a value.
#[derive(Clone, Copy, Debug)]
pub struct CorruptBatch;

/// The batches of a range of columns. It may panic on corrupt input.
pub type BatchStream = Box<dyn Iterator<Item = Result<RecordBatch, CorruptBatch>> + Send>;
/// `None` is the end of a stream.
type StreamOutput = Option<Result<RecordBatch, CorruptBatch>>;

/// Splits `0..column_count` into the ranges that are decoded separately. There is at least one.
pub fn split_columns(context: &ExecutionContext, column_count: usize) -> Vec<Range<usize>> {
    let range_count = column_count.clamp(1, STREAMS_PER_WORKER * context.runtime().worker_count());
    (0..range_count)
        .map(|index| index * column_count / range_count..(index + 1) * column_count / range_count)
        .collect()
}

pub struct DecodeQueue(Arc<SharedQueue>);

struct SharedQueue {
    context: ExecutionContext,
    state: Mutex<QueueState>,
    batch_decoded: Condvar,
}

#[derive(Default)]
struct QueueState {
    groups: VecDeque<Group>,
    /// The number of groups that were removed from the front of `groups`.
    finished_group_count: usize,
    /// The pool tasks that are queued or running.
    task_count: usize,
    /// The streams that a thread is decoding.
    running_count: usize,
    is_reader_waiting: bool,
}

struct Group {
    streams: Vec<Stream>,
    /// The maximum number of batches that a stream decodes ahead. With 0, only the reading thread decodes.
    lookahead: usize,
}

struct Stream {
    /// `None` while a thread is decoding, and after the stream's end or error.
    decoder: Option<BatchStream>,
    outputs: VecDeque<StreamOutput>,
}

impl DecodeQueue {
    pub fn new(context: &ExecutionContext) -> Self {
        Self(Arc::new(SharedQueue {
            context: context.clone(),
            state: Mutex::default(),
            batch_decoded: Condvar::new(),
        }))
    }

    /// Whether any thread but the reading one can decode.
    pub fn has_workers(&self) -> bool {
        !self.0.context.is_inline() && self.0.context.runtime().thread_pool().try_start()
    }

    /// Appends a group, whose `streams` must have batches of equal length. A `lookahead` above 0 requires
    /// [`Self::has_workers`].
    pub fn push_group(&self, streams: impl Iterator<Item = BatchStream>, lookahead: usize) {
        let streams =
            streams.map(|decoder| Stream { decoder: Some(decoder), outputs: VecDeque::new() }).collect();
        let mut state = self.0.lock_state();
        state.groups.push_back(Group { streams, lookahead });
        self.0.spawn_tasks(state);
    }

    /// Whether [`Self::take_batch`] would return without decoding or waiting.
    pub fn is_batch_ready(&self) -> bool {
        self.0.lock_state().groups.front().is_some_and(Group::has_batch)
    }

    /// Returns the next batch of the oldest group, with the columns of all of its streams. After the group's
    /// last batch, it removes the group and returns `None`.
    pub fn take_batch(&self) -> Result<Option<ArrayBatch>, CorruptBatch> {
        let mut state = self.0.lock_state();
        let outputs: Vec<StreamOutput> = loop {
            let Some(group) = state.groups.front_mut() else { return Ok(None) };
            if group.has_batch() {
                break group.streams.iter_mut().filter_map(|stream| stream.outputs.pop_front()).collect();
            }
            state = match state.find_runnable_stream(true) {
                Some(indexes) => self.0.decode_batch(state, indexes),
                None => self.0.wait_for_batch(state),
            };
        };
        let is_end = outputs.iter().all(Option::is_none);
        if is_end || outputs.iter().any(|output| !matches!(output, Some(Ok(_)))) {
            // The ended streams are not running, but those of a corrupt group may be.
            state.groups.pop_front();
            state.finished_group_count += 1;
            return if is_end { Ok(None) } else { Err(CorruptBatch) };
        }
        self.0.spawn_tasks(state);
        let parts: Vec<RecordBatch> = outputs.into_iter().flatten().collect::<Result<_, _>>()?;
        let row_count = parts[0].num_rows();
        if parts.iter().any(|part| part.num_rows() != row_count) {
            return Err(CorruptBatch);
        }
        let columns = parts.into_iter().flat_map(|part| part.into_parts().1).collect();
        Ok(Some(ArrayBatch { columns, row_count, memory: None }))
    }
}

impl Drop for DecodeQueue {
    /// Waits for the running streams, so that their memory is freed before its reservation is released.
    fn drop(&mut self) {
        let mut state = self.0.lock_state();
        state.finished_group_count += std::mem::take(&mut state.groups).len();
        while state.running_count > 0 {
            state = self.0.wait_for_batch(state);
        }
    }
}

impl Group {
    fn has_batch(&self) -> bool {
        self.streams.iter().all(|stream| !stream.outputs.is_empty())
    }
}

impl QueueState {
    /// Returns the group index and the stream index of the batch that will be needed first.
    fn find_runnable_stream(&self, is_reader: bool) -> Option<(usize, usize)> {
        self.groups.iter().enumerate().find_map(|(group_index, group)| {
            let max_outputs = group.lookahead.max(usize::from(is_reader && group_index == 0));
            let streams = group.streams.iter().enumerate();
            let runnable =
                streams.filter(|(_, stream)| stream.decoder.is_some() && stream.outputs.len() < max_outputs);
            runnable.min_by_key(|(_, stream)| stream.outputs.len()).map(|(index, _)| (group_index, index))
        })
    }
}

impl SharedQueue {
    fn lock_state(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_for_batch<'a>(&self, mut state: MutexGuard<'a, QueueState>) -> MutexGuard<'a, QueueState> {
        state.is_reader_waiting = true;
        state = self.batch_decoded.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.is_reader_waiting = false;
        state
    }

    /// Decodes one batch of a runnable stream, with the lock released.
    fn decode_batch<'a>(
        &'a self,
        mut state: MutexGuard<'a, QueueState>,
        (group_index, stream_index): (usize, usize),
    ) -> MutexGuard<'a, QueueState> {
        let group_number = state.finished_group_count + group_index;
        let Some(mut decoder) = state.groups[group_index].streams[stream_index].decoder.take() else {
            return state;
        };
        state.running_count += 1;
        drop(state);
        let output =
            catch_decoder_panic(|| Ok::<_, Infallible>(decoder.next())).unwrap_or(Some(Err(CorruptBatch)));
        let decoder = matches!(output, Some(Ok(_))).then_some(decoder);
        let mut state = self.lock_state();
        let group_index = group_number.checked_sub(state.finished_group_count);
        match group_index.and_then(|index| state.groups.get_mut(index)) {
            Some(group) => {
                group.streams[stream_index].decoder = decoder;
                group.streams[stream_index].outputs.push_back(output);
            }
            None => drop((decoder, output)),
        }
        state.running_count -= 1;
        if state.is_reader_waiting {
            self.batch_decoded.notify_one();
        }
        state
    }

    /// Gives each pool thread a task, if a stream is runnable.
    fn spawn_tasks(self: &Arc<Self>, mut state: MutexGuard<'_, QueueState>) {
        let thread_pool = self.context.runtime().thread_pool();
        let idle_count = thread_pool.worker_count() - 1 - state.task_count;
        if idle_count == 0 || state.find_runnable_stream(false).is_none() {
            return;
        }
        state.task_count += idle_count;
        drop(state);
        for _ in 0..idle_count {
            let weak_queue = Arc::downgrade(self);
            thread_pool.spawn(move || {
                if let Some(queue) = weak_queue.upgrade() {
                    queue.context.run_measured(|| queue.run_task());
                }
            });
        }
    }

    fn run_task(self: &Arc<Self>) {
        let mut state = self.lock_state();
        for _ in 0..BATCHES_PER_TASK {
            let Some(indexes) = state.find_runnable_stream(false) else { break };
            state = self.decode_batch(state, indexes);
        }
        state.task_count -= 1;
        self.spawn_tasks(state);
    }
}
