//! Generates a feed's statistics from a model of its rows, without generating the rows.

use std::f64::consts::TAU;

use chrono::{Datelike, Days, NaiveDate};
use rowgate_engine::{ColumnStatistics, Distribution, Statistics};

use crate::faults::Fault;
use crate::random::Random;

/// The engine keeps only counts below this number of values.
const MIN_PROFILED_ROWS: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scenario {
    Steady,
    Small,
    Large,
    Wide,
    Trend,
    WeeklyCycle,
    TinyWeekends,
    IrregularSchedule,
    Backfill,
    Noisy,
    HeavyTails,
    WanderingLevel,
}

impl Scenario {
    pub const ALL: [(&'static str, Self); 12] = [
        ("Steady, 500 to 50,000 rows", Self::Steady),
        ("Small, 60 to 300 rows", Self::Small),
        ("Large, 1 to 20 million rows", Self::Large),
        ("Wide, 60 to 150 columns", Self::Wide),
        ("Trend, -1.5% to 3% a day", Self::Trend),
        ("Strong weekly cycle", Self::WeeklyCycle),
        ("Empty or tiny weekends", Self::TinyWeekends),
        ("Irregular schedule", Self::IrregularSchedule),
        ("Backfill in random order", Self::Backfill),
        ("Noisy, 8% to 13% a day", Self::Noisy),
        ("Heavy tails", Self::HeavyTails),
        ("Wandering level", Self::WanderingLevel),
    ];
}

pub enum ColumnKind {
    /// Grows with every row that is delivered.
    Identifier,
    /// The date of the run, and sometimes the days before it.
    Date,
    /// Log-normal numbers.
    Amount {
        log_mean: f64,
        log_deviation: f64,
        inflation: f64,
    },
    Category {
        weights: Vec<f64>,
    },
    /// Texts that are drawn from `pool_size` values with Zipf frequencies.
    Text {
        pool_size: f64,
        exponent: f64,
    },
}

pub struct Column {
    pub kind: ColumnKind,
    null_share: f64,
    /// The shift of the column's parameters on weekends, as a logarithm.
    weekend_shift: f64,
}

pub struct Feed {
    pub columns: Vec<Column>,
    /// In order of arrival: each run's date, and its expected row count.
    pub schedule: Vec<(NaiveDate, f64)>,
    first_date: NaiveDate,
    next_identifier: f64,
    reject_share: f64,
    /// The standard deviation of the logarithm of a share between runs. Numbers vary a quarter as much.
    share_noise: f64,
    has_heavy_tails: bool,
}

impl Feed {
    pub fn generate(scenario: Scenario, run_count: usize, random: &mut Random) -> Self {
        let column_count = match scenario {
            Scenario::Wide => random.draw_uniform(60.0, 150.0),
            _ => random.draw_log_uniform(5.0, 30.0),
        };
        let first_date =
            NaiveDate::from_ymd_opt(2026, 1, 1).unwrap() + Days::new(random.draw_index(365) as u64);
        let mut feed = Self {
            columns: (0..column_count as usize).map(|index| generate_column(index, random)).collect(),
            schedule: Vec::new(),
            first_date,
            next_identifier: if random.draw_bool(0.5) { 1.0 } else { random.draw_log_uniform(1e3, 1e9) },
            reject_share: if random.draw_bool(0.3) { 0.0 } else { random.draw_log_uniform(0.001, 0.03) },
            share_noise: if scenario == Scenario::Noisy { 0.25 } else { random.draw_uniform(0.0, 0.15) },
            has_heavy_tails: scenario == Scenario::HeavyTails,
        };
        feed.schedule = feed.generate_schedule(scenario, run_count, random);
        feed
    }

    fn generate_schedule(
        &self,
        scenario: Scenario,
        run_count: usize,
        random: &mut Random,
    ) -> Vec<(NaiveDate, f64)> {
        let base_count = match scenario {
            Scenario::Small => random.draw_log_uniform(60.0, 300.0),
            Scenario::Large => random.draw_log_uniform(1e6, 2e7),
            _ => random.draw_log_uniform(500.0, 5e4),
        };
        let (min_trend, max_trend) = match scenario {
            Scenario::Steady => (0.0, 0.0),
            Scenario::Trend => (-0.015, 0.03),
            _ => (-0.003, 0.008),
        };
        let (trend, is_linear) = (random.draw_uniform(min_trend, max_trend), random.draw_bool(0.5));
        let (min_noise, max_noise) = if scenario == Scenario::Noisy { (0.08, 0.13) } else { (0.01, 0.08) };
        let noise = random.draw_uniform(min_noise, max_noise);
        let weekday_factors = generate_weekday_factors(scenario, base_count, random);
        let is_irregular = scenario == Scenario::IrregularSchedule;
        let (accumulates, phase) = (is_irregular && random.draw_bool(0.5), random.draw_uniform(0.0, TAU));
        let (mut schedule, mut day, mut level, mut backlog) = (Vec::new(), 0.0, 0.0, 0.0);
        while schedule.len() < run_count {
            day += 1.0;
            let date = self.first_date + Days::new(day as u64);
            let mut growth = if is_linear && trend > 0.0 { 1.0 + trend * day } else { (trend * day).exp() };
            if scenario == Scenario::WanderingLevel {
                level += 0.025 * random.draw_normal();
                growth *= (level + 0.15 * (phase + TAU * day / 90.0).sin()).exp();
            }
            let count = base_count * growth * weekday_factors[date.weekday() as usize];
            backlog = count + if accumulates { backlog } else { 0.0 };
            if !is_irregular || random.draw_bool(0.55) {
                schedule.push((date, std::mem::take(&mut backlog) * self.draw_factor(noise, random)));
            }
        }
        if scenario == Scenario::Backfill {
            random.shuffle(&mut schedule);
        }
        schedule
    }

    fn draw_factor(&self, deviation: f64, random: &mut Random) -> f64 {
        (deviation * if self.has_heavy_tails { random.draw_student(4) } else { random.draw_normal() }).exp()
    }

    fn draw_share(&self, share: f64, shift: f64, random: &mut Random) -> f64 {
        let odds = share / (1.0 - share) * shift.exp() * self.draw_factor(self.share_noise, random);
        odds / (1.0 + odds)
    }

    /// Returns the statistics of the run at `run_index`, in which the column at `fault_column` has `fault`.
    pub fn generate_run(
        &mut self,
        run_index: usize,
        fault: Option<Fault>,
        fault_column: usize,
        random: &mut Random,
    ) -> Statistics {
        let (date, expected_count) = self.schedule[run_index];
        let rows = random.draw_poisson(expected_count * fault.map_or(1.0, Fault::get_volume_factor));
        let extra_reject_share = if fault == Some(Fault::Rejects) { 0.15 } else { 0.0 };
        let reject_share = self.draw_share(self.reject_share, 0.0, random) + extra_reject_share;
        // The engine samples one row in 64 of a large input.
        let sampled_rows = if rows <= 2000 { rows } else { 1000 + rows / 64 };
        let mut statistics = Statistics {
            rows,
            rejected: random.draw_binomial(rows, reject_share),
            sampled_rows,
            digest: (rows >= MIN_PROFILED_ROWS).then(|| run_index.to_string()),
            extra_columns: (rows >= MIN_PROFILED_ROWS).then(Vec::new),
            ..Statistics::default()
        };
        statistics.columns = (0..self.columns.len())
            .map(|index| {
                let fault = fault.filter(|_| index == fault_column);
                self.generate_column_statistics(index, date, &statistics, fault, random)
            })
            .collect();
        self.next_identifier += rows as f64;
        statistics
    }

    fn generate_column_statistics(
        &self,
        index: usize,
        date: NaiveDate,
        run: &Statistics,
        fault: Option<Fault>,
        random: &mut Random,
    ) -> ColumnStatistics {
        let column = &self.columns[index];
        let shift = if date.weekday() as usize >= 5 { column.weekend_shift } else { 0.0 };
        let null_share = self.draw_share(column.null_share, shift, random);
        let extra_null_share = fault.map_or(0.0, Fault::get_null_share);
        let nulls = random.draw_binomial(run.rows, null_share + (1.0 - null_share) * extra_null_share);
        let (values, absent) =
            (run.rows - nulls, if fault == Some(Fault::MissingColumn) { run.rows } else { 0 });
        let mut statistics = ColumnStatistics {
            name: format!("c{index}"),
            values,
            nulls,
            absent,
            ..ColumnStatistics::default()
        };
        if values < MIN_PROFILED_ROWS {
            return statistics;
        }
        let (count, sample_size) = (values as f64, (values * run.sampled_rows / run.rows).max(1));
        let create_distribution = |log_mean: f64, log_deviation: f64, random: &mut Random| {
            let error = random.draw_normal() * log_deviation / (sample_size as f64).sqrt();
            let scale = (log_mean + error).exp();
            Some(Distribution { nonzero_share: 1.0, scale, log_deviation, ..Distribution::default() })
        };
        let distinct = match &column.kind {
            ColumnKind::Identifier => {
                let middle = self.next_identifier + count / 2.0;
                statistics.numbers = create_distribution(middle.ln(), count / middle / 12f64.sqrt(), random);
                count
            }
            ColumnKind::Date => 1.0 + random.draw_binomial(2, 0.1) as f64,
            ColumnKind::Amount { log_mean, log_deviation, inflation } => {
                let log_mean = log_mean
                    + inflation * (date - self.first_date).num_days() as f64
                    + shift / 4.0
                    + self.draw_factor(self.share_noise / 4.0, random).ln()
                    + fault.map_or(1.0, Fault::get_scale_factor).ln();
                statistics.numbers = create_distribution(log_mean, *log_deviation, random);
                draw_distinct_count(count, 2e4 * log_deviation, 0.4, random)
            }
            ColumnKind::Category { weights } => {
                let mut weights: Vec<_> = weights
                    .iter()
                    .map(|weight| weight * self.draw_factor(self.share_noise / 2.0, random))
                    .collect();
                weights[0] *= shift.exp();
                if fault == Some(Fault::CategoryMix) {
                    // Half of the most frequent category moves to the rarest.
                    weights[0] /= 2.0;
                    *weights.last_mut().unwrap() += weights[0];
                }
                let counts = random.draw_multinomial(sample_size, &weights).into_iter().enumerate();
                let shares =
                    counts.map(|(index, count)| (index.to_string(), count as f64 / sample_size as f64));
                statistics.shares = Some(shares.collect());
                weights.len() as f64
            }
            ColumnKind::Text { pool_size, exponent } => {
                statistics.lengths = create_distribution(2.5, 0.4, random);
                let pool_size = pool_size * self.draw_factor(self.share_noise / 4.0, random);
                draw_distinct_count(count, pool_size, *exponent, random)
            }
        };
        let distinct = distinct * if fault == Some(Fault::RepeatedValues) { 0.25 } else { 1.0 };
        let sketch_error = 1.0 + 0.016 * random.draw_normal();
        statistics.distinct = Some((distinct * sketch_error).round().clamp(1.0, count) as u64);
        statistics
    }
}

/// The first five columns have one kind each, so that every fault applies to every feed.
fn generate_column(index: usize, random: &mut Random) -> Column {
    let kind = match if index < 5 { index } else { 2 + random.draw_index(3) } {
        0 => ColumnKind::Identifier,
        1 => ColumnKind::Date,
        2 => ColumnKind::Amount {
            log_mean: random.draw_uniform(0.0, 7.0),
            log_deviation: random.draw_uniform(0.2, 2.0),
            inflation: random.draw_uniform(-0.001, 0.004),
        },
        3 => {
            let (ranks, exponent) = (1..=2 + random.draw_index(7), random.draw_uniform(0.7, 2.0));
            ColumnKind::Category { weights: ranks.map(|rank| (rank as f64).powf(-exponent)).collect() }
        }
        _ => ColumnKind::Text {
            pool_size: random.draw_log_uniform(50.0, 1e6),
            exponent: random.draw_uniform(0.0, 1.1),
        },
    };
    Column {
        kind,
        null_share: if index < 2 || random.draw_bool(0.5) {
            0.0
        } else {
            random.draw_log_uniform(0.002, 0.3)
        },
        weekend_shift: if random.draw_bool(0.2) { random.draw_uniform(-0.5, 0.5) } else { 0.0 },
    }
}

fn generate_weekday_factors(scenario: Scenario, base_count: f64, random: &mut Random) -> [f64; 7] {
    let mut factors = [1.0; 7];
    match scenario {
        Scenario::Steady => {}
        Scenario::WeeklyCycle => {
            factors.fill_with(|| random.draw_uniform(0.75, 1.4));
            factors[5..].fill_with(|| random.draw_log_uniform(0.1, 0.7));
        }
        Scenario::TinyWeekends if random.draw_bool(0.4) => factors[5..].fill(0.0),
        Scenario::TinyWeekends => factors[5..].fill(random.draw_log_uniform(1.0, 40.0) / base_count),
        _ if random.draw_bool(0.6) => factors[5..].fill(random.draw_uniform(0.3, 0.9)),
        _ => {}
    }
    factors
}

/// Draws the number of distinct values among `count` draws from a Zipf distribution, over geometric bins of ranks.
fn draw_distinct_count(count: f64, pool_size: f64, exponent: f64, random: &mut Random) -> f64 {
    const BIN_COUNT: i32 = 24;
    let ratio = (pool_size + 1.0).powf(1.0 / f64::from(BIN_COUNT));
    let bins =
        (0..BIN_COUNT).map(|bin| ratio.powi(bin)).map(|rank| (rank * (ratio - 1.0), rank.powf(-exponent)));
    let total_weight: f64 = bins.clone().map(|(width, weight)| width * weight).sum();
    let (mut mean, mut variance) = (0.0, 0.0);
    for (width, weight) in bins {
        let unseen = (-count * weight / total_weight).exp();
        mean += width * (1.0 - unseen);
        variance += width * unseen * (1.0 - unseen);
    }
    // The number of values is fixed, which removes most of the variance of a nearly unique column.
    mean + (variance * (1.0 - mean / count)).max(0.0).sqrt() * random.draw_normal()
}
