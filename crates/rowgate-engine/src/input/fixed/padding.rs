//! Trimming the padding of fields without a branch on their content.
//!
//! A loop over the spaces mispredicts once or twice for each field.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// An unaligned load of eight bytes holds at least this many bits from any bit offset.
const MAX_MASKED_BYTES: usize = 56;

/// One bit for each byte of a text, which is set unless the byte is a space.
pub struct PaddingMask<'a> {
    text: &'a [u8],
    bits: Vec<u8>,
}

impl<'a> PaddingMask<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (vectors, remainder) = text.as_chunks::<64>();
        let mut last_vector = [b' '; 64];
        last_vector[..remainder.len()].copy_from_slice(remainder);
        let mut bits = vec![0; 8 * (vectors.len() + 2)];
        dispatch!(Level::new(), simd => {
            for (word, vector) in bits.as_chunks_mut::<8>().0.iter_mut().zip(vectors.iter().chain([&last_vector])) {
                *word = (!u8x64::from_slice(simd, vector).simd_eq(b' ').to_bitmask()).to_le_bytes();
            }
        });
        Self { text, bits }
    }

    /// Returns the bounds of `start..end` without leading and trailing spaces.
    #[inline(always)]
    pub fn trim_range(&self, start: usize, end: usize) -> [u32; 2] {
        let length = end - start;
        let Some(word) = self.bits[start / 8..].first_chunk().filter(|_| length <= MAX_MASKED_BYTES) else {
            return self.trim_long_range(start, end);
        };
        let filled = u64::from_le_bytes(*word) >> (start % 8) & ((1 << length) - 1);
        let filled_end = u64::BITS - filled.leading_zeros();
        [start as u32 + filled.trailing_zeros().min(filled_end), start as u32 + filled_end]
    }

    fn trim_long_range(&self, start: usize, end: usize) -> [u32; 2] {
        let field = &self.text[start..end];
        let filled_end = field.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        let filled_start = field[..filled_end].iter().position(|&byte| byte != b' ').unwrap_or(0);
        [(start + filled_start) as u32, (start + filled_end) as u32]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_is_trimmed_as_str_trims_it() {
        let text: String = (0..150_u32).map(|index| if index * index % 7 < 2 { 'x' } else { ' ' }).collect();
        let text = format!("{text}{:70}x", "");
        let mask = PaddingMask::new(text.as_bytes());
        for end in 0..=text.len() {
            for start in 0..=end {
                let [first, last] = mask.trim_range(start, end).map(|offset| offset as usize);
                assert_eq!(&text[first..last], text[start..end].trim(), "{start}..{end}");
            }
        }
    }
}
