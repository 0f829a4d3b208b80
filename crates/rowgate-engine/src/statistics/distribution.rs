//! Summarizes weighted numbers with a DDSketch.

use datasketches::ddsketch::{DdSketch, DdSketchBuilder, StoreKind};

use super::model::{Distribution, MIN_PROFILED_ROWS, QUANTILE_RANKS, round_significant};

const RELATIVE_ACCURACY: f64 = 0.01;
/// Covers eight orders of magnitude below the largest number of each sign.
const MAX_BIN_COUNT: usize = 1024;

pub struct DistributionSketch(DdSketch);

impl DistributionSketch {
    pub const MAX_HEAP_BYTES: usize = 2 * MAX_BIN_COUNT * size_of::<u64>();

    pub fn new() -> Self {
        let store = StoreKind::CollapsingLowestDense { max_num_bins: MAX_BIN_COUNT };
        Self(DdSketchBuilder::new(RELATIVE_ACCURACY).store(store).build().expect("the constants are valid"))
    }

    /// Ignores a `number` that is not finite.
    pub fn add_number(&mut self, number: f64, weight: u64) {
        self.0.update_with_weight(number, weight);
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0).expect("the sketches have one configuration");
    }

    /// Returns `None` if there are too few numbers.
    pub fn summarize(&self) -> Option<Distribution> {
        let total_weight = Some(self.0.total_weight()).filter(|&weight| weight >= MIN_PROFILED_ROWS)?;
        let quantiles = self.0.quantiles(&QUANTILE_RANKS).ok()??;
        let nonzero_weight = total_weight - self.0.zero_weight();
        let negative_weight: u64 =
            self.0.iter().take_while(|&(number, _)| number < 0.0).map(|(_, weight)| weight).sum();
        let mut distribution = Distribution {
            quantiles: quantiles.into_iter().map(|quantile| round_significant(quantile, 3)).collect(),
            nonzero_share: round_significant(nonzero_weight as f64 / total_weight as f64, 3),
            negative_share: round_significant(negative_weight as f64 / total_weight as f64, 3),
            ..Distribution::default()
        };
        if nonzero_weight >= MIN_PROFILED_ROWS {
            let (mut mean, mut mean_square) = (0.0, 0.0);
            for (number, weight) in self.0.iter().filter(|&(number, _)| number != 0.0) {
                let (logarithm, share) = (number.abs().ln(), weight as f64 / nonzero_weight as f64);
                mean += share * logarithm;
                mean_square += share * logarithm * logarithm;
            }
            distribution.scale = round_significant(mean.exp(), 3);
            distribution.log_deviation = round_significant((mean_square - mean * mean).max(0.0).sqrt(), 3);
        }
        Some(distribution)
    }
}
