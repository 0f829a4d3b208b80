//! Estimates the number of distinct values from their hashes.

use datasketches::hll::HllSketch;

use super::hashing::mix_high_bits;

/// The standard error is 1.6%.
const INDEX_BITS: u8 = 12;
const REGISTER_COUNT: usize = 1 << INDEX_BITS;
/// The first eight bytes of a serialized `HLL_8` sketch in dense mode, with the flag of a merged sketch.
const PREAMBLE: [u8; 8] = [10, 1, 7, INDEX_BITS, 0, 16, 0, 0b1010];

/// The registers of a HyperLogLog sketch. `HllSketch::update` would hash each cell a second time, so the registers
/// are filled here, and datasketches computes the estimate from them.
pub struct DistinctCounter(Box<[u8; REGISTER_COUNT]>);

/// After the first blocks nearly no hash raises its register. Inlined, this becomes a store for every hash, on
/// which the next load of a repeated value waits.
#[cold]
#[inline(never)]
fn raise_register(register: &mut u8, zero_count: u8) {
    *register = zero_count + 1;
}

impl DistinctCounter {
    pub const HEAP_BYTES: usize = REGISTER_COUNT;

    pub fn new() -> Self {
        Self(Box::new([0; REGISTER_COUNT]))
    }

    #[inline(always)]
    pub fn add_hash(&mut self, hash: u64) {
        let register = &mut self.0[(mix_high_bits(hash) >> (64 - INDEX_BITS)) as usize];
        let zero_count = (hash | 1 << 48).trailing_zeros() as u8;
        if zero_count >= *register {
            raise_register(register, zero_count);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(&*other.0).for_each(|(register, &rank)| *register = rank.max(*register));
    }

    pub fn estimate_count(&self) -> u64 {
        let inverse_power_sum: f64 = self.0.iter().map(|&rank| 1.0 / (1u64 << rank) as f64).sum();
        let zero_count = self.0.iter().filter(|&&rank| rank == 0).count() as u32;
        // After the preamble come the unused HIP accumulator, two partial sums of the inverse powers, the number
        // of zero registers and the number of auxiliary entries.
        let sums = [0.0, inverse_power_sum, 0.0].map(f64::to_le_bytes);
        let counts = [zero_count, 0].map(u32::to_le_bytes);
        let bytes = [&PREAMBLE, sums.as_flattened(), counts.as_flattened(), &*self.0].concat();
        HllSketch::deserialize(&bytes).expect("the bytes are an HLL_8 sketch").estimate().round() as u64
    }
}
