//! Up to 64 cells of one column, transposed for SIMD instructions.
//!
//! Plane `n` holds byte `n` of every cell, one cell per lane. One instruction tests that byte in all cells
//! and yields a mask with one bit per lane. The kernels are inlined into one function for each SIMD level.

pub(crate) use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64, u32x16};

use crate::cell::CellKind;

/// The number of cells in a vector, and of bits in a lane mask.
pub const LANES: usize = 64;
/// The number of leading bytes of a cell that a kernel can read.
pub(crate) const MAX_PLANES: usize = 48;

/// One byte of each lane.
pub(crate) type Plane<S> = u8x64<S>;
/// One boolean for each lane.
pub(crate) type LaneMask<S> = mask8x64<S>;

/// The byte ranges and kinds of up to [`LANES`] cells.
pub struct CellBounds<'a> {
    /// The buffer that contains the cells.
    pub text: &'a [u8],
    /// The offset of `text[0]` in the coordinates of `bounds`. For a cell outside `text`, only the length
    /// and the kind are available.
    pub base_offset: u32,
    /// The start and end offset of each cell.
    pub bounds: [[u32; 2]; LANES],
    /// The [`CellKind`] of each cell, as its discriminant.
    pub kinds: [u8; LANES],
    /// The lanes that hold a cell.
    pub row_mask: u64,
}

impl Default for CellBounds<'_> {
    fn default() -> Self {
        Self { text: &[], base_offset: 0, bounds: [[0; 2]; LANES], kinds: [0; LANES], row_mask: 0 }
    }
}

/// Storage for the planes of a `CellVector`, reused from one vector to the next.
#[repr(align(64))]
pub struct PlaneBuffer {
    head: [[u8; LANES]; MAX_PLANES],
    tail: [[u8; LANES]; 8],
    starts: [u32; LANES],
}

impl Default for PlaneBuffer {
    fn default() -> Self {
        Self { head: [[0; LANES]; MAX_PLANES], tail: [[0; LANES]; 8], starts: [0; LANES] }
    }
}

/// The cells of a [`CellBounds`], whose planes are transposed on demand.
pub(crate) struct CellVector<'a, S: Simd> {
    /// The token of the SIMD level.
    pub simd: S,
    /// The length of each cell in bytes, saturated at 255.
    pub lengths: Plane<S>,
    /// The lanes that have [`MAX_PLANES`] bytes of text from their start. The planes are undefined in
    /// other lanes.
    pub readable_mask: u64,
    cell_bounds: &'a CellBounds<'a>,
    planes: &'a mut PlaneBuffer,
    loaded_count: usize,
}

/// The result of a SIMD kernel. A lane outside `valid_mask` is undecided and goes to the scalar validator.
#[derive(Clone, Debug, Default)]
pub struct SimdResult {
    /// The cells that satisfy the type and all of its constraints.
    pub valid_mask: u64,
    /// The valid cells whose text is already in canonical form.
    pub canonical_mask: u64,
    /// The empty cells that are null. It is 0 if the column has a default.
    pub null_mask: u64,
    /// Includes every valid textual number with a separator, and every valid boolean in nonstandard letter
    /// case.
    pub special_notation_mask: u64,
    /// Includes every valid number of magnitude 2 or more.
    pub large_magnitude_mask: u64,
    /// Among the timestamps in `numbers`, those that have a UTC offset.
    pub offset_mask: u64,
    /// The parsed values, if they were requested and the type has a numeric form.
    pub numbers: Option<Box<ScaledVector>>,
}

/// Valid values as `unscaled / 10^scale`. A boolean is 0 or 1. A date or timestamp is in microseconds
/// since the Unix epoch.
#[derive(Clone, Debug)]
pub struct ScaledVector {
    /// The lanes in which `unscaled` is defined.
    pub known_mask: u64,
    /// The value of each lane, multiplied by `10^scale`.
    pub unscaled: [i64; LANES],
    /// The number of decimal places, common to all lanes.
    pub scale: u32,
}

impl<'a, S: Simd> CellVector<'a, S> {
    /// Creates a vector with no plane loaded.
    #[inline(always)]
    pub fn new(simd: S, cell_bounds: &'a CellBounds<'a>, planes: &'a mut PlaneBuffer) -> Self {
        let max_start = cell_bounds
            .text
            .len()
            .checked_sub(MAX_PLANES)
            .map(|max_start| max_start.min(u32::MAX as usize) as u32);
        let (mut lengths, mut readable_mask) = ([u32x16::splat(simd, 0); 4], 0);
        for (quarter, length) in lengths.iter_mut().enumerate() {
            let (starts, ends) = cell_bounds.load_quarter(simd, quarter);
            (starts - cell_bounds.base_offset).store_slice(&mut planes.starts[16 * quarter..][..16]);
            readable_mask |= (starts - cell_bounds.base_offset).simd_le(max_start.unwrap_or(0)).to_bitmask()
                << (16 * quarter);
            *length = (ends - starts).min(u32::from(u8::MAX));
        }
        let saturated_lengths = lengths[0].narrow(lengths[1]).narrow(lengths[2].narrow(lengths[3]));
        Self {
            simd,
            lengths: saturated_lengths,
            readable_mask: if max_start.is_some() { readable_mask } else { 0 },
            cell_bounds,
            planes,
            loaded_count: 0,
        }
    }

    /// Returns a plane with `byte` in every lane.
    #[inline(always)]
    pub fn splat(&self, byte: u8) -> Plane<S> {
        Plane::splat(self.simd, byte)
    }

    /// Returns the mask of the cells whose kind is one of `kinds`.
    #[inline(always)]
    pub fn match_kinds<const N: usize>(&self, kinds: [CellKind; N]) -> u64 {
        let (current, mut lanes) = (Plane::from_slice(self.simd, &self.cell_bounds.kinds), 0);
        for kind in kinds {
            lanes |= current.simd_eq(kind as u8).to_bitmask();
        }
        lanes & self.cell_bounds.row_mask
    }

    /// Returns the mask of the cells that are at most `length` bytes long.
    #[inline(always)]
    pub fn match_max_length(&self, length: usize) -> u64 {
        if length < u8::MAX.into() {
            return self.lengths.simd_le(length as u8).to_bitmask();
        }
        let (limit, mut lanes) = (u32::try_from(length).unwrap_or(u32::MAX), 0);
        for quarter in 0..4 {
            let (starts, ends) = self.cell_bounds.load_quarter(self.simd, quarter);
            lanes |= (ends - starts).simd_le(limit).to_bitmask() << (16 * quarter);
        }
        lanes
    }

    /// Returns the mask of the cells that are at least `length` bytes long.
    #[inline(always)]
    pub fn match_min_length(&self, length: usize) -> u64 {
        if length == 0 { u64::MAX } else { !self.match_max_length(length - 1) }
    }

    /// Returns the buffer from the start of the cell in `lane`, and the length of that cell.
    ///
    /// # Panics
    ///
    /// May panic if `lane` is not in `readable_mask`.
    #[inline(always)]
    pub fn get_bytes_from(&self, lane: usize) -> (&'a [u8], usize) {
        let [start, end] = self.cell_bounds.bounds[lane];
        (&self.cell_bounds.text[(start - self.cell_bounds.base_offset) as usize..], (end - start) as usize)
    }

    /// Loads the first `count` planes, up to [`MAX_PLANES`].
    #[inline(always)]
    pub fn load_planes(&mut self, count: usize) {
        while self.loaded_count < count.min(MAX_PLANES) {
            let (text, PlaneBuffer { head, starts, .. }) =
                (self.cell_bounds.text.get(self.loaded_count..).unwrap_or(&[]), &mut *self.planes);
            let rest = &mut head[self.loaded_count..];
            if let Some(planes) = rest.first_chunk_mut().filter(|_| count > self.loaded_count + 8) {
                transpose_cells::<S, 16>(self.simd, text, starts, planes);
                self.loaded_count += 16;
            } else if let Some(planes) = rest.first_chunk_mut() {
                transpose_cells::<S, 8>(self.simd, text, starts, planes);
                self.loaded_count += 8;
            }
        }
    }

    /// Loads enough planes for the cells in `lanes` and returns the plane count. One longer cell may
    /// remain uncovered, because the scalar validator is cheaper than eight more planes.
    #[inline(always)]
    pub fn load_planes_for_lanes(&mut self, lanes: u64) -> usize {
        let (lanes, mut count) = (lanes & self.match_max_length(MAX_PLANES), 8);
        while (lanes & !self.match_max_length(count)).count_ones() > 1 {
            count += 8;
        }
        self.load_planes(count);
        count
    }

    /// Returns plane `index`, which must be loaded. After the end of a cell, its lane holds the bytes that
    /// follow the cell in the buffer.
    #[inline(always)]
    pub fn get_plane(&self, index: usize) -> Plane<S> {
        debug_assert!(index < self.loaded_count);
        Plane::from_slice(self.simd, &self.planes.head[index])
    }

    /// Inserts the digit `0` before byte `index` of the cells in `lanes`. Every plane that is read
    /// afterwards must already be loaded.
    #[inline(always)]
    pub fn insert_zero(&mut self, index: usize, lanes: LaneMask<S>) {
        let mut previous = self.splat(b'0');
        for bytes in &mut self.planes.head[index..self.loaded_count] {
            let current = Plane::from_slice(self.simd, bytes);
            lanes.select(std::mem::replace(&mut previous, current), current).store_slice(bytes);
        }
        self.lengths = lanes.select(self.lengths.saturating_add(1), self.lengths);
    }

    /// Returns the planes of the eight bytes before the end of each cell. A lane is zero if those bytes
    /// are outside the buffer.
    #[inline(always)]
    pub fn load_tail_planes(&mut self) -> [Plane<S>; 8] {
        let mut starts = [0; LANES];
        for (start, [_, end]) in starts.iter_mut().zip(&self.cell_bounds.bounds) {
            *start = end.wrapping_sub(self.cell_bounds.base_offset).wrapping_sub(8);
        }
        transpose_cells::<S, 8>(self.simd, self.cell_bounds.text, &starts, &mut self.planes.tail);
        let mut tail = [self.splat(0); 8];
        for (plane, bytes) in tail.iter_mut().zip(&self.planes.tail) {
            *plane = Plane::from_slice(self.simd, bytes);
        }
        tail
    }

    /// Returns the mask of the cells that equal `text` after each of their bytes is ORed with `case_bits`.
    /// The first `text.len()` planes must be loaded.
    #[inline(always)]
    pub fn match_bytes(&self, text: &[u8], case_bits: u8) -> u64 {
        let mut is_equal = self.lengths.simd_eq(text.len() as u8);
        for (plane, &byte) in self.planes.head.iter().zip(text) {
            is_equal &= (Plane::from_slice(self.simd, plane) | case_bits).simd_eq(byte);
        }
        is_equal.to_bitmask()
    }
}

impl CellBounds<'_> {
    /// Loads the start and end offsets of lanes `16 * quarter..16 * (quarter + 1)`.
    #[inline(always)]
    fn load_quarter<S: Simd>(&self, simd: S, quarter: usize) -> (u32x16<S>, u32x16<S>) {
        let bounds = &self.bounds.as_flattened()[32 * quarter..][..32];
        let (low, high) = (u32x16::from_slice(simd, &bounds[..16]), u32x16::from_slice(simd, &bounds[16..]));
        (low.unzip_low(high), low.unzip_high(high))
    }
}

/// Fills `planes` with the `N` bytes at each of `starts`, transposed.
#[inline(never)]
fn transpose_cells<S: Simd, const N: usize>(
    simd: S,
    text: &[u8],
    starts: &[u32; LANES],
    planes: &mut [[u8; LANES]; N],
) {
    // The gather is scalar, because gather instructions are several times slower.
    let Some(max_start) = text.len().checked_sub(N) else { return planes.fill([0; LANES]) };
    for (cell, &start) in planes.as_flattened_mut().as_chunks_mut::<N>().0.iter_mut().zip(starts) {
        let bytes = if start as usize <= max_start { text[start as usize..].first_chunk() } else { None };
        *cell = *bytes.unwrap_or(&[0; N]);
    }
    simd.vectorize(
        #[inline(always)]
        || {
            let mut vectors = [Plane::splat(simd, 0); N];
            for (vector, bytes) in vectors.iter_mut().zip(&*planes) {
                *vector = Plane::from_slice(simd, bytes);
            }
            // Each round separates the even bytes from the odd bytes.
            for _ in 0..N.ilog2() {
                let interleaved = vectors;
                for pair in 0..N / 2 {
                    vectors[pair] = interleaved[2 * pair].unzip_low(interleaved[2 * pair + 1]);
                    vectors[pair + N / 2] = interleaved[2 * pair].unzip_high(interleaved[2 * pair + 1]);
                }
            }
            for (vector, bytes) in vectors.iter().zip(planes) {
                vector.store_slice(bytes);
            }
        },
    );
}

/// Returns the lanes of `plane` whose byte is in `low..=high`.
#[inline(always)]
pub(crate) fn match_range<S: Simd>(plane: Plane<S>, low: u8, high: u8) -> LaneMask<S> {
    (plane - low).simd_le(high.wrapping_sub(low))
}

/// Returns `10 * tens + ones` in each lane.
#[inline(always)]
pub(crate) fn combine_digits<S: Simd>(tens: Plane<S>, ones: Plane<S>) -> Plane<S> {
    let doubled = tens + tens;
    (doubled + doubled) + (doubled + doubled) + (doubled + ones)
}

/// Returns the mask of the first `count` lanes.
#[inline(always)]
pub fn mask_first_lanes(count: usize) -> u64 {
    u64::MAX.unbounded_shr(LANES.saturating_sub(count) as u32)
}

/// Returns the mask of the lanes for which `predicate` is true. It evaluates all lanes, so it can be
/// vectorized.
#[inline(always)]
pub fn build_mask(predicate: impl Fn(usize) -> bool) -> u64 {
    let mut mask = 0;
    for lane in 0..LANES {
        mask |= u64::from(predicate(lane)) << lane;
    }
    mask
}

/// Returns the subset of `lanes` for which `predicate` is true.
#[inline(always)]
pub fn filter_lanes(lanes: u64, predicate: impl Fn(usize) -> bool) -> u64 {
    let mut mask = 0;
    for lane in iter_set_bits(lanes) {
        mask |= u64::from(predicate(lane)) << lane;
    }
    mask
}

/// Iterates over the indexes of the set bits of `mask`, in ascending order.
#[inline(always)]
pub fn iter_set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
