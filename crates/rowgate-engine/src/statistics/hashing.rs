//! Hashes cells for the distinct counts and the digest. Digests are stored, so the functions must never change.

use rowgate_core::simd::cell_vector::{CellBounds, LANES, build_mask, iter_set_bits};
use twox_hash::XxHash3_128;

/// Hexadecimal digits of pi, made odd.
const SEEDS: [u64; 4] =
    [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7345, 0xa409_3822_299f_31d1, 0x082e_fa98_ec4e_6c89];
const WORD_BYTES: usize = size_of::<u128>();
/// A longer text is hashed with XXH3.
const MAX_SHORT_BYTES: usize = 2 * WORD_BYTES;
/// The two halves of the mask of the first `index` bytes of a word.
const PREFIX_MASKS: [[u64; 2]; WORD_BYTES + 1] = {
    let (mut masks, mut index) = ([[0; 2]; WORD_BYTES + 1], 1);
    while index <= WORD_BYTES {
        let mask = u128::MAX >> (128 - 8 * index);
        masks[index] = [mask as u64, (mask >> 64) as u64];
        index += 1;
    }
    masks
};

#[inline(always)]
fn hash_halves(low: u64, high: u64) -> u64 {
    let product = u128::from(low ^ SEEDS[0]) * u128::from(high ^ SEEDS[1]);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
pub fn hash_word(word: u128) -> u64 {
    hash_halves(word as u64, (word >> 64) as u64)
}

/// Returns a hash whose high bits depend on all bits of `hash`. Those of similar words are correlated otherwise.
#[inline(always)]
pub fn mix_high_bits(hash: u64) -> u64 {
    hash.wrapping_mul(SEEDS[2])
}

/// Combines the hash of a text's first word with its last word, which may overlap the first.
#[inline(always)]
fn add_last_word(hash: u64, text: &[u8]) -> u64 {
    let last_word = text.last_chunk().map_or(0, |&bytes| u128::from_le_bytes(bytes));
    hash_word(last_word ^ u128::from(hash.wrapping_add(text.len() as u64)))
}

/// The reference for [`hash_cell_vector`].
pub fn hash_text(text: &[u8]) -> u64 {
    if text.len() > MAX_SHORT_BYTES {
        return XxHash3_128::oneshot(text) as u64;
    }
    let (mut first_word, length) = ([0; WORD_BYTES], text.len().min(WORD_BYTES));
    first_word[..length].copy_from_slice(&text[..length]);
    let hash = hash_word(u128::from_le_bytes(first_word));
    if text.len() > WORD_BYTES { add_last_word(hash, text) } else { hash }
}

/// Sets `hashes` to [`hash_text`] of each of `cells`, with no branch on the length of a short cell. Returns the
/// lanes that it cannot read, because they lie outside the vector's buffer or near its end.
#[inline(always)]
pub fn hash_cell_vector(cells: &CellBounds<'_>, hashes: &mut [u64; LANES]) -> u64 {
    let get_length = |&[start, end]: &[u32; 2]| end.wrapping_sub(start);
    // `max_length` is a power of two, so the test needs no comparison for each lane.
    let are_all_within = |max_length: u32| {
        let bits = cells
            .bounds
            .iter()
            .fold(0, |bits, bounds| bits | get_length(bounds).wrapping_add(max_length - 1));
        bits < 2 * max_length
    };
    if are_all_within(8) {
        return hash_first_words::<8>(cells, hashes) & cells.row_mask;
    }
    let unreadable_mask = hash_first_words::<WORD_BYTES>(cells, hashes);
    let long_mask = match are_all_within(WORD_BYTES as u32) {
        true => 0,
        false => build_mask(|lane| get_length(&cells.bounds[lane]) > WORD_BYTES as u32),
    };
    for lane in iter_set_bits(long_mask & !unreadable_mask & cells.row_mask) {
        let [start, end] = cells.bounds[lane].map(|offset| (offset - cells.base_offset) as usize);
        let text = &cells.text[start..end];
        hashes[lane] =
            if text.len() > MAX_SHORT_BYTES { hash_text(text) } else { add_last_word(hashes[lane], text) };
    }
    unreadable_mask & cells.row_mask
}

/// Hashes up to `N` leading bytes of each cell, and returns the lanes that it cannot read.
#[inline(always)]
fn hash_first_words<const N: usize>(cells: &CellBounds<'_>, hashes: &mut [u64; LANES]) -> u64 {
    let (text, base_offset, mut unreadable_mask) = (cells.text, cells.base_offset, 0);
    for (lane, (hash, &[start, end])) in hashes.iter_mut().zip(&cells.bounds).enumerate() {
        let offset = start.wrapping_sub(base_offset) as usize;
        let Some(bytes) = text.get(offset..offset + N) else {
            unreadable_mask |= 1 << lane;
            continue;
        };
        let masks = PREFIX_MASKS[(end.wrapping_sub(start) as usize).min(N)];
        let load_half = |index: usize| {
            bytes.as_chunks::<8>().0.get(index).map_or(0, |&half| u64::from_le_bytes(half) & masks[index])
        };
        *hash = hash_halves(load_half(0), load_half(1));
    }
    unreadable_mask
}

/// Appends the hash of each lane's next cell to the hash of its row.
#[inline(always)]
pub fn append_cell_hashes(row_hashes: &mut [u64; LANES], cell_hashes: &[u64; LANES]) {
    for (row_hash, cell_hash) in row_hashes.iter_mut().zip(cell_hashes) {
        *row_hash = row_hash.rotate_left(5).wrapping_add(*cell_hash);
    }
}

/// Returns a row's term in the digest, which is the wrapping sum over all rows.
#[inline]
pub fn finish_row_hash(row_hash: u64) -> u128 {
    u128::from(row_hash ^ SEEDS[3]) * u128::from(row_hash.rotate_left(32) ^ SEEDS[0])
}
