//! The memory and the batch size for a row group, computed from its page headers before it is decoded.

use std::io::{self, BufReader, Read, Seek};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use parquet::basic::{CompressionCodec as Codec, Type as PhysicalType};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use rowgate_core::error::Error;

use super::error::{Corruption, ParquetError};
use super::levels::{BatchValues, count_batch_values};
use super::prefixes::measure_prefixes;
use super::thrift;
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::catch_decoder_panic;
use crate::input::batches::compute_max_chunk_rows;
use crate::input::spooled_input::SpooledInput;

const VIEW_BYTES: u64 = 16;
/// The size of a decoded value: its view or number, and its levels.
const VALUE_BYTES: u64 = VIEW_BYTES + 8;
/// The maximum memory for a batch, beyond what a batch of one row needs.
const MAX_BATCH_BYTES: u64 = 8 << 20;
/// Up to this many values beyond one per row, a repeated column's levels are not scanned.
const MAX_UNSCANNED_VALUES: u64 = 1024;
/// The state of a column's decoder, and of its zstd context.
const DECODER_BYTES: u64 = 2 << 10;
const ZSTD_CONTEXT_BYTES: u64 = 32 << 10;
/// The maximum memory for the batches that are decoded ahead in one row group, and their maximum number.
const MAX_LOOKAHEAD_BYTES: u64 = 32 << 20;
const MAX_LOOKAHEAD: u64 = 32;
/// A larger dictionary is not kept as one, because the decoder copies it.
const MAX_KEPT_DICTIONARY_BYTES: u64 = 8 << 20;
const DICTIONARY_PAGE: u64 = 2;
const DELTA_BYTE_ARRAY: u64 = 7;
/// PLAIN_DICTIONARY and RLE_DICTIONARY.
const DICTIONARY_ENCODINGS: [u64; 2] = [2, 8];

#[derive(Clone, Copy, Default)]
struct PageHeader {
    kind: u64,
    uncompressed_bytes: u64,
    compressed_bytes: u64,
    value_count: u64,
    has_prefixes: bool,
    has_dictionary_keys: bool,
}

/// One column's part of a row group.
struct ColumnChunk {
    /// The data pages.
    pages: Vec<PageHeader>,
    /// The memory that does not depend on the batch size, such as the dictionary.
    fixed_bytes: u64,
    /// Whether its values are views, which keep their pages in memory.
    retains_pages: bool,
    /// The number of values beyond one per row.
    extra_values: u64,
    batch_values: Option<Box<BatchValues>>,
    value_bytes: u64,
}

pub struct DecodePlan {
    pub batch_rows: usize,
    /// The memory to decode one batch at a time on one thread.
    pub memory_bytes: usize,
    /// The number of threads that its columns can occupy: their total size over that of the largest.
    pub parallelism: f64,
    /// The top-level byte string columns in which every page has dictionary keys, as leaf indexes.
    pub dictionary_leaves: Vec<usize>,
    /// Options for the number of batches to decode ahead on all threads, descending, each with its total memory.
    pub lookaheads: Vec<(usize, usize)>,
}

/// Subtracts the group's decompressed size from `remaining_bytes`, counting at least one byte per value, and returns
/// `None` if it does not fit. `reservation` is resized to cover the list of the group's pages.
pub fn plan_row_group(
    context: &ExecutionContext,
    spooled_file: &Arc<SpooledInput>,
    group: &RowGroupMetaData,
    remaining_bytes: &mut u64,
    reservation: &mut Reservation,
) -> Result<Option<DecodePlan>, Error> {
    let row_count =
        u64::try_from(group.num_rows()).map_err(|_| Corruption::NegativeRowCount.into_error(context))?;
    let (mut chunks, create_error) = (Vec::new(), || Corruption::Page.into_error(context));
    let (mut page_count, mut dictionary_leaves) = (0, Vec::new());
    for (leaf, column) in group.columns().iter().enumerate() {
        if column.compression_codec() == Codec::LZO {
            return Err(ParquetError::LzoCompression.into());
        }
        let mut resize_result = Ok(());
        let scanned = catch_decoder_panic(|| {
            scan_page_headers(spooled_file, column, row_count, remaining_bytes, || {
                page_count += 1;
                // A vector doubles as it grows.
                resize_result = reservation.try_resize(2 * page_count * size_of::<PageHeader>());
                resize_result.is_ok()
            })
        });
        resize_result?;
        let Some(mut chunk) = scanned.ok_or_else(create_error)? else { return Ok(None) };
        let max_page_bytes =
            chunk.pages.iter().map(|page| page.uncompressed_bytes + page.compressed_bytes).max().unwrap_or(0);
        let scan_bytes = (max_page_bytes + chunk.fixed_bytes) as usize;
        if column.column_descr().max_rep_level() > 0 && chunk.extra_values > MAX_UNSCANNED_VALUES {
            let _reservation = context.try_reserve_memory("the Parquet file's pages", scan_bytes)?;
            let batch_values = catch_decoder_panic(|| count_batch_values(spooled_file, column, row_count))
                .ok_or_else(create_error)?;
            chunk.batch_values = Some(batch_values.into());
        }
        if chunk.retains_pages && chunk.pages.iter().any(|page| page.has_prefixes) {
            let _reservation = context.try_reserve_memory("the Parquet file's pages", scan_bytes)?;
            let prefixes = catch_decoder_panic(|| measure_prefixes(spooled_file, column, row_count))
                .ok_or_else(create_error)?;
            let Some(remainder) = remaining_bytes.checked_sub(prefixes.total_bytes) else { return Ok(None) };
            *remaining_bytes = remainder;
            // One row of a list may hold all the values.
            match column.column_descr().max_rep_level() {
                0 => chunk.value_bytes += prefixes.max_bytes,
                _ => chunk.fixed_bytes += prefixes.total_bytes,
            }
        }
        let is_top_level =
            column.column_path().parts().len() == 1 && column.column_descr().max_rep_level() == 0;
        if is_top_level
            && chunk.retains_pages
            && chunk.fixed_bytes <= MAX_KEPT_DICTIONARY_BYTES
            && chunk.pages.iter().all(|page| page.has_dictionary_keys)
        {
            dictionary_leaves.push(leaf);
        }
        chunks.push(chunk);
    }
    // Pages are decompressed one at a time.
    let max_compressed_bytes =
        chunks.iter().flat_map(|chunk| &chunk.pages).map(|page| page.compressed_bytes).max().unwrap_or(0);
    let estimate_peak_bytes = |row_count| {
        chunks.iter().fold(max_compressed_bytes, |sum, chunk| {
            sum.saturating_add(chunk.estimate_peak_bytes(row_count, 1))
        })
    };
    let max_batch_bytes = estimate_peak_bytes(1).saturating_add(MAX_BATCH_BYTES);
    let mut batch_rows = compute_max_chunk_rows(chunks.len());
    if chunks.iter().any(|chunk| chunk.batch_values.is_some()) {
        batch_rows = 1 << batch_rows.ilog2();
    }
    while estimate_peak_bytes(batch_rows as u64) > max_batch_bytes {
        context.check_interrupted()?;
        batch_rows /= 2;
    }
    let to_usize = |byte_count: u64| usize::try_from(byte_count).unwrap_or(usize::MAX);
    let memory_bytes = estimate_peak_bytes(batch_rows as u64);
    // The batch that the reading thread holds is not part of the lookahead.
    let estimate_parallel_bytes = |lookahead: u64| {
        chunks.iter().fold(0_u64, |sum, chunk| {
            let compressed_bytes = chunk.pages.iter().map(|page| page.compressed_bytes).max().unwrap_or(0);
            sum.saturating_add(chunk.estimate_peak_bytes(batch_rows as u64, lookahead + 1))
                .saturating_add(compressed_bytes)
        })
    };
    let lookaheads = (0..=MAX_LOOKAHEAD.ilog2())
        .rev()
        .map(|exponent| (1 << exponent, estimate_parallel_bytes(1 << exponent)))
        .filter(|&(lookahead, bytes)| {
            lookahead == 1 || bytes.saturating_sub(memory_bytes) <= MAX_LOOKAHEAD_BYTES
        })
        .map(|(lookahead, bytes)| (lookahead, to_usize(bytes)))
        .collect();
    let column_bytes =
        chunks.iter().map(|chunk| chunk.pages.iter().map(|page| page.uncompressed_bytes).sum::<u64>());
    let page_bytes: u64 = column_bytes.clone().sum();
    Ok(Some(DecodePlan {
        batch_rows,
        memory_bytes: to_usize(memory_bytes),
        parallelism: page_bytes as f64 / column_bytes.max().unwrap_or(0).max(1) as f64,
        dictionary_leaves,
        lookaheads,
    }))
}

/// Calls `reserve_page` before it lists a page, and fails if that returns false.
fn scan_page_headers(
    spooled_file: &SpooledInput,
    column: &ColumnChunkMetaData,
    row_count: u64,
    remaining_bytes: &mut u64,
    mut reserve_page: impl FnMut() -> bool,
) -> io::Result<Option<ColumnChunk>> {
    let (start, length) = column.byte_range();
    let end = start
        .checked_add(length)
        .filter(|&end| end <= spooled_file.length)
        .ok_or(io::ErrorKind::InvalidData)?;
    let value_bytes = VALUE_BYTES + u64::try_from(column.column_descr().type_length()).unwrap_or(0);
    let retains_pages = column.column_type() == PhysicalType::BYTE_ARRAY;
    let (mut pages, mut fixed_bytes) = (Vec::new(), DECODER_BYTES);
    if column.compression_codec() == Codec::ZSTD {
        fixed_bytes += ZSTD_CONTEXT_BYTES;
    }
    let mut input = BufReader::with_capacity(512, spooled_file.with_position(start));
    while input.stream_position()? < end {
        let (page, compressed_start) = read_page_header(&mut input)?;
        let Some(remainder) =
            remaining_bytes.checked_sub(page.uncompressed_bytes.max(page.value_count).max(1))
        else {
            return Ok(None);
        };
        *remaining_bytes = remainder;
        if let Some(compressed_start) = compressed_start {
            let compressed = spooled_file
                .with_position(input.stream_position()? + compressed_start)
                .take(page.compressed_bytes.saturating_sub(compressed_start));
            check_decompressed_size(column.compression_codec(), compressed, page.uncompressed_bytes)?;
        }
        input.seek_relative(page.compressed_bytes as i64)?;
        if page.kind == DICTIONARY_PAGE {
            // An entry takes at least one byte, and a boolean column has no dictionary.
            if page.value_count > page.uncompressed_bytes {
                return Err(io::ErrorKind::InvalidData.into());
            }
            fixed_bytes +=
                page.uncompressed_bytes + if retains_pages { page.value_count * VIEW_BYTES } else { 0 };
        } else if reserve_page() {
            pages.push(page);
        } else {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
    }
    let extra_values = pages.iter().map(|page| page.value_count).sum::<u64>().saturating_sub(row_count);
    Ok(Some(ColumnChunk { pages, fixed_bytes, retains_pages, extra_values, batch_values: None, value_bytes }))
}

/// Returns a page's header, and the offset of its compressed part if it has one.
fn read_page_header(input: &mut impl Read) -> io::Result<(PageHeader, Option<u64>)> {
    let (mut page, mut level_bytes) = (PageHeader::default(), 0);
    thrift::visit_struct(input, |path, value| {
        // The parquet crate reads 32 bits. A negative size becomes a large one, which exceeds the limits.
        let Some(value) = value.map(|value| u64::from(value as u32)) else { return };
        // The ids are those of Thrift's `PageHeader` and of its data, dictionary and version 2 headers.
        match path {
            [1] => page.kind = value,
            [2] => page.uncompressed_bytes = value,
            [3] => page.compressed_bytes = value,
            [5 | 7 | 8, 1] => page.value_count = page.value_count.max(value),
            [5, 2] | [8, 4] => {
                page.has_prefixes |= value == DELTA_BYTE_ARRAY;
                page.has_dictionary_keys = DICTIONARY_ENCODINGS.contains(&value);
            }
            [8, 5 | 6] => level_bytes += value,
            _ => {}
        }
    })?;
    Ok((page, (level_bytes < page.compressed_bytes).then_some(level_bytes)))
}

/// Fails if the page decompresses to more than `max_bytes`. The parquet crate does not limit gzip and Brotli.
fn check_decompressed_size(codec: Codec, compressed: impl Read, max_bytes: u64) -> io::Result<()> {
    let decompressed: Box<dyn Read> = match codec {
        Codec::GZIP => Box::new(MultiGzDecoder::new(compressed)),
        Codec::BROTLI => Box::new(brotli::Decompressor::new(compressed, 4096)),
        _ => return Ok(()),
    };
    // Errors are ignored: the page may be stored uncompressed, and the decoder reports a corrupt one.
    match io::copy(&mut decompressed.take(max_bytes + 1), &mut io::sink()) {
        Ok(length) if length > max_bytes => Err(io::ErrorKind::InvalidData.into()),
        _ => Ok(()),
    }
}

impl ColumnChunk {
    /// Returns the peak memory for `batch_count` batches of `row_count` rows: their values, and the pages that
    /// those refer to.
    fn estimate_peak_bytes(&self, row_count: u64, batch_count: u64) -> u64 {
        let values =
            self.batch_values.as_ref().map_or(row_count * batch_count + self.extra_values, |values| {
                values[row_count.ilog2() as usize] * batch_count
            });
        // A sliding window over the pages. `later_values` counts the values of its pages after the first.
        let (mut first_page, mut later_values, mut window_bytes, mut max_window_bytes) = (0, 0, 0, 0);
        for (index, page) in self.pages.iter().enumerate() {
            while first_page < index && (!self.retains_pages || later_values + 2 > values) {
                window_bytes -= self.pages[first_page].uncompressed_bytes;
                first_page += 1;
                later_values -= if first_page < index { self.pages[first_page].value_count } else { 0 };
            }
            window_bytes += page.uncompressed_bytes;
            later_values += if first_page < index { page.value_count } else { 0 };
            max_window_bytes = max_window_bytes.max(window_bytes);
        }
        (max_window_bytes + self.fixed_bytes).saturating_add(values.saturating_mul(self.value_bytes))
    }
}
