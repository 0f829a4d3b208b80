//! Gathers the statistics of validated blocks, on any thread and in any order.
//!
//! Counts, distinct values and the digest cover every cell, at the cost of one short hash. Whatever needs a parsed
//! value is computed from a sample of the rows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::{Level, dispatch};
use rowgate_core::cell::CellKind;
use rowgate_core::error::Error;
use rowgate_core::finding::truncate_value;
use rowgate_core::schema::{DriftSettings, Schema};
use rowgate_core::simd::cell_vector::{CellBounds, LANES, build_mask, iter_set_bits, mask_first_lanes};

use super::column::{ColumnAccumulator, Profile};
use super::hashing::{
    append_cell_hashes, finish_row_hash, hash_cell_vector, hash_text, hash_word, mix_high_bits,
};
use super::model::{MIN_PROFILED_ROWS, Statistics, hash_column_name};
use crate::context::{ExecutionContext, Reservation, WorkMeter};
use crate::input::{ChunkParser, reject_file};
use crate::validate::ValidatedBlock;

/// The first block is sampled in full. Each further block is sampled with a stride that is longer by this much.
const STRIDE_INCREMENT: u64 = 4;
const MAX_STRIDE: u64 = 64;
/// A sampled value of a typed block must be rendered first, so a larger block starts with a longer stride.
const MAX_UNSAMPLED_TYPED_ROWS: usize = 2048;
const MAX_EXTRA_COLUMNS: usize = 100;
const SAMPLE_WORK_UNITS: usize = 50;

/// The statistics of a batch, and the settings with which they are compared.
#[derive(Debug)]
pub struct MonitoredTable {
    pub settings: Arc<DriftSettings>,
    pub statistics: Statistics,
}

pub struct StatisticsCollector {
    context: ExecutionContext,
    schema: Arc<Schema>,
    settings: Arc<DriftSettings>,
    /// By schema column. `None` if the column is in `ignore_columns`.
    profiles: Vec<Option<Profile>>,
    /// The accumulators that no thread is using. There are as many as blocks were ever processed at once.
    idle_accumulators: Mutex<Vec<Accumulator>>,
}

struct Accumulator {
    row_count: u64,
    digest: u128,
    /// The sum of the squared weights of the sampled rows.
    squared_weight_sum: u64,
    /// By schema column, like `profiles`.
    columns: Vec<Option<ColumnAccumulator>>,
    /// The names of extra columns, and whether each is a JSON key.
    extra_columns: BTreeSet<(String, bool)>,
    _memory: Reservation,
}

/// Buffers for the cells of one column in one vector.
struct VectorBuffers<'a> {
    bounds: CellBounds<'a>,
    hashes: [u64; LANES],
    key: Vec<u8>,
    text: Vec<u8>,
}

impl StatisticsCollector {
    pub fn new(context: &ExecutionContext, schema: &Arc<Schema>, settings: &Arc<DriftSettings>) -> Self {
        let profiles = (schema.columns.iter()).map(|column| {
            (!settings.ignored_columns.contains(&column.name)).then(|| Profile::from_column(column))
        });
        Self {
            context: context.clone(),
            schema: Arc::clone(schema),
            settings: Arc::clone(settings),
            profiles: profiles.collect(),
            idle_accumulators: Mutex::default(),
        }
    }

    /// Records the columns in the header of an input.
    pub fn add_header(&self, parser: &ChunkParser) -> Result<(), Error> {
        let names = parser.header().into_iter().flat_map(|header| header.iter_extra_columns());
        self.update_accumulator(|accumulator| {
            names.for_each(|(_, name)| accumulator.add_extra_column(name, false));
        })
    }

    /// Call it once for each block, after redaction. `sequence_number` is the block's index in the batch.
    pub fn add_block(
        &self,
        sequence_number: u64,
        column_positions: &[Option<usize>],
        block: &ValidatedBlock<'_>,
    ) -> Result<(), Error> {
        let is_large_typed_block =
            block.get_column(0).is_some() && block.row_count() > MAX_UNSAMPLED_TYPED_ROWS;
        let increment_count = sequence_number + u64::from(is_large_typed_block) * 2;
        let stride = (1 + STRIDE_INCREMENT * increment_count).min(MAX_STRIDE);
        let work_units = SAMPLE_WORK_UNITS * block.row_count() * self.profiles.len() / stride as usize;
        if !WorkMeter::new(&self.context).try_add_work(work_units) {
            return self.context.check_interrupted();
        }
        // A random row of each stride is sampled, so that periodic values cause no bias.
        let mut sample_masks = vec![0u64; block.row_count().div_ceil(LANES)];
        for first_row in (0..block.row_count()).step_by(stride as usize) {
            let random = mix_high_bits(hash_word(u128::from(sequence_number) << 64 | first_row as u128));
            let row = first_row + (((random >> 32) * stride) >> 32) as usize;
            if row < block.row_count() {
                sample_masks[row / LANES] |= 1 << (row % LANES);
            }
        }
        self.update_accumulator(|accumulator| {
            let mut buffers = VectorBuffers {
                bounds: CellBounds::default(),
                hashes: [0; LANES],
                key: Vec::new(),
                text: Vec::new(),
            };
            // The loops over lanes are vectorized for the host's SIMD level, so they must be inlined here.
            dispatch!(Level::new(), _simd => {
                for (first_row, &sample_mask) in block.iter_vector_starts().zip(&sample_masks) {
                    let vector = RowVector { block, first_row, sample_mask, sample_weight: stride };
                    self.add_vector(accumulator, column_positions, &vector, &mut buffers);
                }
            });
            accumulator.row_count += block.row_count() as u64;
            accumulator.squared_weight_sum += block.row_count() as u64 * stride;
            block.unknown_keys.iter().for_each(|name| accumulator.add_extra_column(name, true));
        })
    }

    #[inline(always)]
    fn add_vector<'a>(
        &self,
        accumulator: &mut Accumulator,
        column_positions: &[Option<usize>],
        vector: &RowVector<'a>,
        buffers: &mut VectorBuffers<'a>,
    ) {
        let RowVector { block, first_row, .. } = *vector;
        let row_mask = mask_first_lanes(block.row_count() - first_row);
        let mut row_hashes = [0; LANES];
        for (index, (column, position)) in self.schema.columns.iter().zip(column_positions).enumerate() {
            let Some(position) = *position else {
                if let Some(state) = &mut accumulator.columns[index] {
                    state.null_count += u64::from(row_mask.count_ones());
                    state.absent_count += u64::from(row_mask.count_ones());
                }
                continue;
            };
            vector.hash_cells(position, buffers);
            append_cell_hashes(&mut row_hashes, &buffers.hashes);
            let (Some(profile), Some(state)) = (&self.profiles[index], &mut accumulator.columns[index])
            else {
                continue;
            };

            let (mut value_mask, mut null_mask) = (block.values().get_simd_result(first_row, index))
                .map_or((0, 0), |result| (result.valid_mask & row_mask, result.null_mask & row_mask));
            for lane in iter_set_bits(row_mask & !(value_mask | null_mask)) {
                let cell = block.get_cell(first_row + lane, position);
                match column.normalize_cell(cell) {
                    _ if cell.kind == CellKind::Skipped => {}
                    Some(_) => value_mask |= 1 << lane,
                    None => null_mask |= 1 << lane,
                }
            }
            state.value_count += u64::from(value_mask.count_ones());
            if null_mask != 0 {
                let absent_mask = build_mask(|lane| buffers.bounds.kinds[lane] == CellKind::Absent as u8);
                state.null_count += u64::from(null_mask.count_ones());
                state.absent_count += u64::from((null_mask & absent_mask).count_ones());
            }
            match &mut state.distinct {
                Some(distinct) if value_mask == u64::MAX => {
                    buffers.hashes.iter().for_each(|&hash| distinct.add_hash(hash))
                }
                Some(distinct) => {
                    iter_set_bits(value_mask).for_each(|lane| distinct.add_hash(buffers.hashes[lane]))
                }
                None => {}
            }
            for lane in
                iter_set_bits(if profile.reads_sample() { value_mask & vector.sample_mask } else { 0 })
            {
                let cell = match block.get_column(position) {
                    Some(cells) => cells.read_cell(first_row + lane, &mut buffers.text),
                    None => block.get_cell(first_row + lane, position),
                };
                state.add_sample(profile, column, cell, vector.sample_weight, &mut buffers.key);
            }
        }
        let row_terms = row_hashes[..row_mask.count_ones() as usize].iter().copied().map(finish_row_hash);
        accumulator.digest = row_terms.fold(accumulator.digest, u128::wrapping_add);
    }

    /// Calls `update` with an accumulator that no other thread uses meanwhile.
    fn update_accumulator(&self, update: impl FnOnce(&mut Accumulator)) -> Result<(), Error> {
        let lock_accumulators = || self.idle_accumulators.lock().unwrap_or_else(PoisonError::into_inner);
        let idle_accumulator = lock_accumulators().pop();
        let mut accumulator = idle_accumulator.map_or_else(|| self.create_accumulator(), Ok)?;
        update(&mut accumulator);
        lock_accumulators().push(accumulator);
        Ok(())
    }

    fn create_accumulator(&self) -> Result<Accumulator, Error> {
        let byte_count = self.profiles.iter().flatten().count() * ColumnAccumulator::MAX_HEAP_BYTES;
        Ok(Accumulator {
            _memory: self.context.try_reserve_memory("the statistics for drift", byte_count)?,
            row_count: 0,
            digest: 0,
            squared_weight_sum: 0,
            columns: self
                .profiles
                .iter()
                .map(|profile| profile.as_ref().map(ColumnAccumulator::new))
                .collect(),
            extra_columns: BTreeSet::new(),
        })
    }

    /// Merges and summarizes everything that was added. `rejected_count` is the number of rejected rows.
    pub fn finish(&self, rejected_count: u64) -> MonitoredTable {
        MonitoredTable { settings: Arc::clone(&self.settings), statistics: self.summarize(rejected_count) }
    }

    fn summarize(&self, rejected_count: u64) -> Statistics {
        let accumulators =
            std::mem::take(&mut *self.idle_accumulators.lock().unwrap_or_else(PoisonError::into_inner));
        let Some(total) = accumulators.into_iter().reduce(Accumulator::merge) else {
            return Statistics::default();
        };
        let columns = self.schema.columns.iter().zip(&self.profiles).zip(&total.columns);
        let mut statistics = Statistics {
            rows: total.row_count,
            rejected: rejected_count,
            sampled_rows: ((total.row_count as f64).powi(2) / total.squared_weight_sum.max(1) as f64) as u64,
            columns: columns
                .filter_map(|((column, profile), state)| {
                    Some(state.as_ref()?.summarize(profile.as_ref()?, column))
                })
                .collect(),
            ..Statistics::default()
        };
        if total.row_count >= MIN_PROFILED_ROWS {
            statistics.digest = Some(format!("{:032x}", total.digest));
            let labels = self.label_extra_columns(total.extra_columns, &mut statistics.names_by_hash);
            statistics.extra_columns = Some(labels);
        }
        statistics
    }

    /// A JSON key may be data, so only its hash is kept. Next to a sensitive column, no report shows an extra name.
    fn label_extra_columns(
        &self,
        names: BTreeSet<(String, bool)>,
        names_by_hash: &mut BTreeMap<String, String>,
    ) -> Vec<String> {
        let has_sensitive_column = self.schema.names.has_sensitive_column;
        let label_name = |(name, is_json_key): (String, bool)| {
            if !is_json_key && !has_sensitive_column {
                return name;
            }
            let hash = hash_column_name(&name);
            names_by_hash.extend((!has_sensitive_column).then(|| (hash.clone(), name)));
            hash
        };
        names
            .into_iter()
            .filter(|(name, _)| !self.settings.ignored_columns.contains(name))
            .map(label_name)
            .collect()
    }
}

/// Up to 64 rows of a block.
#[derive(Clone, Copy)]
struct RowVector<'a> {
    block: &'a ValidatedBlock<'a>,
    first_row: usize,
    sample_mask: u64,
    sample_weight: u64,
}

impl<'a> RowVector<'a> {
    /// Fills `buffers` with the hashes of the cells at `position`, and with kinds that are exact for absent cells.
    #[inline(always)]
    fn hash_cells(&self, position: usize, buffers: &mut VectorBuffers<'a>) {
        let column = self.block.get_column(position);
        if column.is_some_and(|column| column.load_value_bits(self.first_row, &mut buffers.hashes)) {
            buffers.hashes.iter_mut().for_each(|hash| *hash = hash_word(u128::from(*hash)));
            return buffers.bounds.kinds.fill(CellKind::Number as u8);
        }
        if let Some((dictionary, keys)) = column.and_then(|column| column.as_dictionary()) {
            let entries = &dictionary.entries;
            let entry_hashes = dictionary.hashes.get_or_init(|| {
                (0..entries.row_count())
                    .map(|entry| hash_text(entries.get_cell(entry).text.as_bytes()))
                    .collect()
            });
            for (hash, &key) in buffers.hashes.iter_mut().zip(&keys[self.first_row..]) {
                *hash = entry_hashes[key as usize];
            }
            return buffers.bounds.kinds.fill(CellKind::Text as u8);
        }
        self.block.gather_cell_bounds(position, self.first_row, &mut buffers.bounds);
        for lane in iter_set_bits(hash_cell_vector(&buffers.bounds, &mut buffers.hashes)) {
            buffers.hashes[lane] =
                hash_text(self.block.get_cell(self.first_row + lane, position).text.as_bytes());
        }
    }
}

impl Accumulator {
    /// Keeps the names that sort first, so that the result does not depend on the order of the blocks.
    fn add_extra_column(&mut self, name: &str, is_json_key: bool) {
        if !reject_file::ERROR_COLUMNS.contains(&name) {
            self.extra_columns.insert((truncate_value(name), is_json_key));
        }
        if self.extra_columns.len() > MAX_EXTRA_COLUMNS {
            self.extra_columns.pop_last();
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.row_count += other.row_count;
        self.digest = self.digest.wrapping_add(other.digest);
        self.squared_weight_sum += other.squared_weight_sum;
        for (state, other_state) in self.columns.iter_mut().flatten().zip(other.columns.iter().flatten()) {
            state.merge(other_state);
        }
        other.extra_columns.iter().for_each(|(name, is_json_key)| self.add_extra_column(name, *is_json_key));
        self
    }
}
