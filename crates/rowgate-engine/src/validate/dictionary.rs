//! Validates a dictionary-encoded column by looking up the verdict on each row's entry.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rowgate_core::simd::cell_vector::{LANES, SimdResult};

/// The entry has no finding.
const PASSED: u8 = 1;
/// The entry is in the mask of that name in [`SimdResult`].
const VALID: u8 = 1 << 1;
const CANONICAL: u8 = 1 << 2;
const NULL: u8 = 1 << 3;
const SPECIAL_NOTATION: u8 = 1 << 4;
const LARGE_MAGNITUDE: u8 = 1 << 5;

/// Returns the flags of each lane of a vector of entries. `passed_mask` has the entries with no finding.
pub fn encode_flags(result: &SimdResult, passed_mask: u64) -> [u8; LANES] {
    let masks = [
        (PASSED, passed_mask),
        (VALID, result.valid_mask & passed_mask),
        (CANONICAL, result.canonical_mask),
        (NULL, result.null_mask),
        (SPECIAL_NOTATION, result.special_notation_mask),
        (LARGE_MAGNITUDE, result.large_magnitude_mask),
    ];
    std::array::from_fn(|lane| {
        masks.iter().fold(0, |flags, &(flag, mask)| flags | (flag * (mask >> lane & 1) as u8))
    })
}

/// Returns the result for the first [`LANES`] of `keys`, and the lanes that need no further validation.
pub fn look_up_verdicts(entry_flags: &[u8], keys: &[u32]) -> (SimdResult, u64) {
    let mut flags = [0; LANES];
    for (lane_flags, &key) in flags.iter_mut().zip(keys) {
        *lane_flags = entry_flags[key as usize];
    }
    dispatch!(Level::new(), simd => {
        let flags = u8x64::from_slice(simd, &flags);
        let result = SimdResult {
            valid_mask: match_flag(flags, VALID),
            canonical_mask: match_flag(flags, CANONICAL),
            null_mask: match_flag(flags, NULL),
            special_notation_mask: match_flag(flags, SPECIAL_NOTATION),
            large_magnitude_mask: match_flag(flags, LARGE_MAGNITUDE),
            ..SimdResult::default()
        };
        (result, match_flag(flags, PASSED))
    })
}

#[inline(always)]
fn match_flag<S: Simd>(flags: u8x64<S>, flag: u8) -> u64 {
    (flags & flag).simd_eq(flag).to_bitmask()
}
