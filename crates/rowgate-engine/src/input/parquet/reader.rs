//! Decoding a file's row groups in order, several at a time if memory allows.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_schema::{FieldRef, Fields};
use rowgate_core::error::Error;
use rowgate_core::schema::Column;

use super::decoder::DecoderFactory;
use super::error::Corruption;
use super::file::{ParquetFile, SUBJECT};
use super::leaf_types::read_leaf_type;
use super::pages::{DecodePlan, plan_row_group};
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::{ArrayError, LeafType, TypeTree};
use crate::input::batches::{ArrayBatch, BatchInput, BatchSource, DecodeQueue, split_columns};
use crate::input::interface::BoxedInput;
use crate::input::spooled_input::SpooledInput;

const PAGES_CONSUMER: &str = "the Parquet file's pages";
/// Enough batches for the other columns to go on while one decompresses a large page.
const LOOKAHEAD_PER_WORKER: usize = 2;
/// Row groups are opened until their columns could occupy this many threads per worker.
const TARGET_PARALLELISM_PER_WORKER: f64 = 1.25;

pub fn open_file<'a>(context: &ExecutionContext, input: SpooledInput) -> Result<BoxedInput<'a>, Error> {
    let file = ParquetFile::open(context, input)?;
    let fields = file.build_logical_fields();
    Ok(Box::new(BatchInput::new(context, SUBJECT, fields, RowGroupReader::new(context, file)?)?))
}

struct RowGroupReader {
    /// It is the first field, so that the decoders are dropped before their reservations.
    queue: DecodeQueue,
    context: ExecutionContext,
    file: Arc<ParquetFile>,
    /// By row group.
    plans: Vec<DecodePlan>,
    factories: Vec<DecoderFactory>,
    is_parallel: bool,
    /// The index of the row group that holds the next batch.
    current_group: usize,
    /// For each row group in `queue`, the memory that decoding ahead needs.
    lookahead_memory: VecDeque<Reservation>,
    /// The number of rows in the batches so far.
    row_count: u64,
    /// The number of rows that the footer declares for the row groups before `current_group`.
    declared_rows: u64,
    /// The memory to decode the largest row group on one thread.
    memory: Reservation,
}

impl RowGroupReader {
    /// Checks the page headers of every row group, and reserves the memory to decode the largest.
    fn new(context: &ExecutionContext, file: ParquetFile) -> Result<Self, Error> {
        let max_bytes = context.limits().max_body_bytes;
        let (mut remaining_bytes, mut memory) =
            (max_bytes, context.create_memory_reservation(PAGES_CONSUMER));
        let mut plans = Vec::new();
        for group in file.metadata.row_groups() {
            let plan = plan_row_group(context, &file.input, group, &mut remaining_bytes, &mut memory)?;
            plans.push(plan.ok_or(ArrayError::TooLarge { subject: SUBJECT, max_bytes })?);
        }
        memory.try_resize(plans.iter().map(|plan| plan.memory_bytes).max().unwrap_or(0))?;
        let (queue, column_count) = (DecodeQueue::new(context), file.physical_fields.len());
        let is_parallel =
            max_bytes - remaining_bytes > context.limits().block_bytes as u64 && queue.has_workers();
        let factories = if is_parallel {
            split_columns(context, column_count).into_iter().map(DecoderFactory::new).collect()
        } else {
            vec![DecoderFactory::new(0..column_count)]
        };
        Ok(Self {
            queue,
            context: context.clone(),
            file: Arc::new(file),
            plans,
            factories,
            is_parallel,
            current_group: 0,
            lookahead_memory: VecDeque::new(),
            row_count: 0,
            declared_rows: 0,
            memory,
        })
    }

    fn get_declared_rows(&self, group_index: usize) -> u64 {
        self.file.metadata.row_group(group_index).num_rows() as u64
    }

    /// Queues the current row group, and as many later ones as it takes to keep the workers busy.
    fn open_row_groups(&mut self) {
        let worker_count = self.context.runtime().worker_count();
        let (min_lookahead, target_parallelism) =
            (LOOKAHEAD_PER_WORKER * worker_count, TARGET_PARALLELISM_PER_WORKER * worker_count as f64);
        loop {
            let open_groups = self.current_group..self.current_group + self.lookahead_memory.len();
            let (group_index, is_current) = (open_groups.end, open_groups.is_empty());
            let Some(plan) = self.plans.get(group_index) else { return };
            let parallelism: f64 = self.plans[open_groups.clone()].iter().map(|plan| plan.parallelism).sum();
            let open_rows = open_groups
                .clone()
                .fold(self.declared_rows, |sum, index| sum.saturating_add(self.get_declared_rows(index)));
            let is_needed = parallelism < target_parallelism
                || open_rows.saturating_sub(self.row_count) < (min_lookahead * plan.batch_rows) as u64;
            if !(is_current || is_needed && self.is_parallel && open_groups.len() < min_lookahead) {
                return;
            }
            // A row group with few large columns is decoded far ahead, so that several can run at once.
            let max_lookahead =
                if plan.parallelism < target_parallelism { usize::MAX } else { min_lookahead };
            let covered_bytes = if is_current { self.memory.size() } else { 0 };
            let mut memory = self.context.create_memory_reservation(PAGES_CONSUMER);
            let affordable = plan.lookaheads.iter().find(|&&(lookahead, byte_count)| {
                self.is_parallel
                    && lookahead <= max_lookahead
                    && memory.try_resize_optional(byte_count.saturating_sub(covered_bytes))
            });
            if affordable.is_none() && !is_current {
                return;
            }
            let streams =
                self.factories.iter_mut().map(|factory| factory.create_stream(&self.file, group_index, plan));
            self.queue.push_group(streams, affordable.map_or(0, |&(lookahead, _)| lookahead));
            self.lookahead_memory.push_back(memory);
        }
    }
}

impl BatchSource for RowGroupReader {
    fn next_batch(&mut self) -> Result<Option<ArrayBatch>, Error> {
        while self.current_group < self.plans.len() {
            self.open_row_groups();
            let corruption = Corruption::Batch { first_row: self.row_count + 1 };
            if let Some(batch) = self.queue.take_batch().map_err(|_| corruption.into_error(&self.context))? {
                self.row_count += batch.row_count as u64;
                return Ok(Some(batch));
            }
            self.declared_rows += self.get_declared_rows(self.current_group);
            if self.row_count != self.declared_rows {
                let corruption =
                    Corruption::RowCount { declared_rows: self.declared_rows, decoded_rows: self.row_count };
                return Err(corruption.into_error(&self.context));
            }
            self.lookahead_memory.pop_front();
            self.current_group += 1;
        }
        self.memory.free();
        Ok(None)
    }

    fn is_near_end(&self) -> bool {
        !self.is_parallel && self.row_count >= self.file.metadata.file_metadata().num_rows() as u64
    }

    fn build_type_trees(&self, _fields: &Fields, schema_columns: &[Option<&Column>]) -> Vec<TypeTree> {
        let ParquetFile { physical_fields, annotations, metadata, .. } = &*self.file;
        let mut leaves = metadata.file_metadata().schema_descr().columns().iter().zip(&annotations.leaves);
        let build_tree = |(field, schema_column): (&FieldRef, &Option<&Column>)| {
            TypeTree::from_leaves(field.data_type(), *schema_column, &mut |schema_column| {
                leaves.next().map_or(LeafType::Physical, |(descriptor, annotation)| {
                    read_leaf_type(descriptor, schema_column, annotation, annotations)
                })
            })
        };
        physical_fields.iter().zip(schema_columns).map(build_tree).collect()
    }
}
