//! Finds the item boundaries of a JSON array, 64 bytes at a time.
//!
//! Each byte class becomes a bitmask. A prefix XOR of the unescaped quotes gives the mask of the strings.
//! Outside strings, only brackets and the commas between items are visited.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::input::bitmask::{EMPTY_MASKS, PrefixParity, iter_scan_windows};
use crate::input::escape_mask::EscapeScanner;

/// The reason why a scan stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The end of the bytes or `max_items` was reached.
    ArrayOpen,
    /// The last item was followed by a closing bracket.
    ArrayClosed,
    /// The next item exceeds `max_item_bytes`.
    ItemTooLong,
}

/// Scans `bytes`, which must start with an item. Returns the total length of the complete items, including
/// the comma or bracket after each, and their number.
pub fn scan_items(
    level: Level,
    bytes: &[u8],
    max_items: usize,
    max_item_bytes: usize,
) -> (usize, usize, StopReason) {
    dispatch!(level, simd => scan_items_simd(simd, bytes, max_items, max_item_bytes))
}

#[inline(always)]
fn scan_items_simd<S: Simd>(
    simd: S,
    bytes: &[u8],
    max_items: usize,
    max_item_bytes: usize,
) -> (usize, usize, StopReason) {
    let (mut classes, mut structural_masks) = ([EMPTY_MASKS; 4], [EMPTY_MASKS; 3]);
    let (mut escapes, mut parity) = (EscapeScanner::default(), PrefixParity::default());
    let (mut consumed_bytes, mut item_count, mut depth) = (0, 0, 0_usize);
    for window in iter_scan_windows(0, bytes.len()) {
        window.classify_bytes(
            simd,
            bytes,
            &mut classes,
            #[inline(always)]
            |vector, _| {
                let quotes = vector.simd_eq(b'"').to_bitmask()
                    & !escapes.find_escaped_bytes(vector.simd_eq(b'\\').to_bitmask());
                // Square and curly brackets differ only in this bit.
                let folded = vector | u8x64::splat(simd, 0x20);
                let (opens, closes) = (folded.simd_eq(b'{').to_bitmask(), folded.simd_eq(b'}').to_bitmask());
                [quotes, opens, closes, vector.simd_eq(b',').to_bitmask()]
            },
        );
        window.combine_masks(
            simd,
            &classes,
            &mut structural_masks,
            #[inline(always)]
            |[quotes, opens, closes, commas]| {
                let outside_strings = !parity.compute_prefix_xor(simd, quotes);
                [opens & outside_strings, closes & outside_strings, commas & outside_strings]
            },
        );
        for (vector, base) in window.iter_words() {
            let (opens, closes, commas) =
                (structural_masks[0][vector], structural_masks[1][vector], structural_masks[2][vector]);
            // If items have no nested containers, brackets alternate, and a subtraction gives the mask of the
            // gaps between items.
            let was_between = u64::from(depth == 0);
            let gaps = opens.wrapping_sub(closes).wrapping_sub(was_between);
            let edges = gaps ^ (gaps << 1 | was_between);
            let ends = commas & gaps;
            let next_item_count = item_count + ends.count_ones() as usize;
            if (depth <= 1)
                & (edges & gaps == closes)
                & (edges & !gaps == opens)
                & (next_item_count < max_items)
                & (base + 64 - consumed_bytes <= max_item_bytes)
            {
                consumed_bytes = select_unpredictable(
                    ends == 0,
                    consumed_bytes,
                    base + 64 - ends.leading_zeros() as usize,
                );
                (item_count, depth) = (next_item_count, (!gaps >> 63) as usize);
                continue;
            }
            let mut unvisited = u64::MAX;
            loop {
                let events = (opens | closes | if depth == 0 { commas } else { 0 }) & unvisited;
                if events == 0 {
                    break;
                }
                let offset = events.trailing_zeros();
                unvisited &= !1 << offset;
                if opens >> offset & 1 == 1 {
                    depth += 1;
                } else if depth > 0 {
                    depth -= 1;
                } else {
                    let item_end = base + offset as usize;
                    if item_end - consumed_bytes > max_item_bytes {
                        return (consumed_bytes, item_count, StopReason::ItemTooLong);
                    }
                    consumed_bytes = item_end + 1;
                    item_count += 1;
                    if closes >> offset & 1 == 1 {
                        return (consumed_bytes, item_count, StopReason::ArrayClosed);
                    }
                    if item_count >= max_items {
                        return (consumed_bytes, item_count, StopReason::ArrayOpen);
                    }
                }
            }
        }
    }
    (
        consumed_bytes,
        item_count,
        if bytes.len() - consumed_bytes > max_item_bytes {
            StopReason::ItemTooLong
        } else {
            StopReason::ArrayOpen
        },
    )
}
