//! Seeded draws from the distributions that the simulation needs.

use std::f64::consts::TAU;

/// Above this mean, a count is drawn from its normal approximation.
const MAX_EXACT_MEAN: f64 = 50.0;

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.0.shuffle(items);
    }

    pub fn draw_index(&mut self, length: usize) -> usize {
        self.0.usize(..length)
    }

    pub fn draw_bool(&mut self, probability: f64) -> bool {
        self.0.f64() < probability
    }

    pub fn draw_uniform(&mut self, min: f64, max: f64) -> f64 {
        min + (max - min) * self.0.f64()
    }

    pub fn draw_log_uniform(&mut self, min: f64, max: f64) -> f64 {
        self.draw_uniform(min.ln(), max.ln()).exp()
    }

    fn draw_exponential(&mut self) -> f64 {
        -(1.0 - self.0.f64()).ln()
    }

    pub fn draw_normal(&mut self) -> f64 {
        (2.0 * self.draw_exponential()).sqrt() * (TAU * self.0.f64()).cos()
    }

    pub fn draw_student(&mut self, degrees_of_freedom: u32) -> f64 {
        let squares: f64 = (0..degrees_of_freedom).map(|_| self.draw_normal().powi(2)).sum();
        self.draw_normal() / (squares / f64::from(degrees_of_freedom)).sqrt()
    }

    pub fn draw_poisson(&mut self, mean: f64) -> u64 {
        if mean > MAX_EXACT_MEAN {
            return (mean + mean.sqrt() * self.draw_normal()).round() as u64;
        }
        let mut time = 0.0;
        let arrivals = std::iter::repeat_with(|| {
            time += self.draw_exponential();
            time
        });
        arrivals.take_while(|&time| time < mean).count() as u64
    }

    pub fn draw_binomial(&mut self, count: u64, probability: f64) -> u64 {
        let mean = count as f64 * probability;
        if probability > 0.5 {
            count - self.draw_binomial(count, (1.0 - probability).max(0.0))
        } else if mean > MAX_EXACT_MEAN {
            ((mean + (mean * (1.0 - probability)).sqrt() * self.draw_normal()).round() as u64).min(count)
        } else if mean > 0.0 {
            // The gaps between successes are geometric.
            let (rate, mut trial) = (-(-probability).ln_1p(), 0.0);
            let successes = std::iter::repeat_with(|| {
                trial += (self.draw_exponential() / rate).floor() + 1.0;
                trial
            });
            successes.take_while(|&trial| trial <= count as f64).count() as u64
        } else {
            0
        }
    }

    pub fn draw_multinomial(&mut self, mut count: u64, weights: &[f64]) -> Vec<u64> {
        let mut remaining_weight: f64 = weights.iter().sum();
        let draw_count = |weight: &f64| {
            let drawn_count = self.draw_binomial(count, weight / remaining_weight);
            (count, remaining_weight) = (count - drawn_count, remaining_weight - weight);
            drawn_count
        };
        weights.iter().map(draw_count).collect()
    }
}
