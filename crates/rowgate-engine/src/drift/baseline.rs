//! Selects the runs that a metric is compared with, and follows its lasting changes.
//!
//! An anomalous run is excluded until its anomaly is adopted: a user accepts it, it lasts, it recurs on one
//! weekday, or it recurs often. This is derived from the anomalies of the runs alone, so replicas need no shared
//! state, and a retry or a backfill needs no recomputation.

use chrono::{Datelike, NaiveDate};
use foldhash::HashMap;

use super::model::{MetricKey, PastRun};
use super::regression::{Point, Prediction, Regression, find_median};

/// The number of runs from which a metric has a baseline.
const MIN_BASELINE_RUNS: usize = 10;
/// This many anomalies in one direction are a lasting change.
const LASTING_CHANGE_RUNS: usize = 6;
/// The runs without the anomaly that a lasting change may skip, such as a weekend with too few rows to show it.
const MAX_SKIPPED_RUNS: usize = 2;
/// This many consecutive weeks with an anomaly on one weekday are a change of that weekday.
const WEEKDAY_CHANGE_WEEKS: usize = 3;
/// Until a change has this many runs, the previous level also stays in the expected range.
const CONFIRMATION_RUNS: usize = 3;
/// From this many runs after a change, the runs before it are not needed.
const SUFFICIENT_RUNS: usize = 21;

/// The runs around one logical date.
pub struct Baseline<'a> {
    /// In ascending order of date.
    pub runs: &'a [PastRun],
    pub date: NaiveDate,
    /// The number of `runs` that precede the current run.
    pub earlier_count: usize,
    /// The number of runs from which a metric has a baseline.
    pub min_run_count: usize,
    /// In days since `date`. The runs of one date are spread over it.
    times: Vec<f64>,
    current_time: f64,
    is_included: Vec<bool>,
    adoptions: HashMap<MetricKey<'a>, Adoption>,
}

/// A metric's value in one run, on the scale of [`Point`].
#[derive(Clone, Copy)]
pub struct Observation {
    pub value: f64,
    pub sampling_variance: f64,
}

/// What the baseline predicts for the current run.
pub struct Forecast {
    pub prediction: Prediction,
    /// The lowest and the highest expected level. They differ while a change or a weekly cycle is unconfirmed.
    pub levels: [f64; 2],
    /// Lower is better, between forecasts from the same runs.
    pub score: f64,
}

impl<'a> Baseline<'a> {
    pub fn new(runs: &'a [PastRun], date: NaiveDate, window: usize) -> Self {
        let mut anomalies_by_key = HashMap::<_, Vec<_>>::default();
        for (index, run) in runs.iter().enumerate() {
            for anomaly in &run.anomalies {
                let entry = (index, anomaly.value > anomaly.expected_max);
                anomalies_by_key.entry(MetricKey::from_anomaly(anomaly)).or_default().push(entry);
            }
        }
        let adoptions: HashMap<_, _> = anomalies_by_key
            .into_iter()
            .map(|(key, anomalies)| (key, Adoption::new(runs, &anomalies)))
            .collect();
        let is_included = runs.iter().enumerate().map(|(index, run)| {
            let is_adopted = |anomaly| !adoptions[&MetricKey::from_anomaly(anomaly)].is_excluded[index];
            run.anomalies.is_empty() || run.anomalies.iter().any(is_adopted)
        });
        let earlier_count = runs.partition_point(|run| run.date <= date);
        let mut dates: Vec<_> = runs.iter().map(|run| run.date).collect();
        dates.insert(earlier_count, date);
        let days = dates.chunk_by(|left, right| left == right);
        let step = 1.0 / days.clone().map(<[_]>::len).max().unwrap_or(1) as f64;
        let mut times: Vec<_> = days
            .flat_map(|day| (0..day.len()).map(|rank| (day[0] - date).num_days() as f64 + rank as f64 * step))
            .collect();
        Self {
            runs,
            date,
            earlier_count,
            min_run_count: MIN_BASELINE_RUNS.min(window),
            current_time: times.remove(earlier_count),
            times,
            is_included: is_included.collect(),
            adoptions,
        }
    }

    pub fn is_learning(&self) -> bool {
        self.runs.len() < self.min_run_count
    }

    /// Iterates over the runs that are normal or have an adopted anomaly.
    pub fn iter_included_runs(&self) -> impl Iterator<Item = &'a PastRun> + Clone {
        self.runs.iter().zip(&self.is_included).filter(|(_, is_included)| **is_included).map(|(run, _)| run)
    }

    /// Iterates over the indexes of the runs that `key` is compared with.
    pub fn iter_indexes(&self, key: MetricKey<'a>) -> impl Iterator<Item = usize> + Clone {
        let adoption = self.adoptions.get(&key);
        // A change after the date of a backfill does not apply to it.
        let mut change_starts =
            adoption.into_iter().flat_map(|adoption| adoption.change_starts.iter().copied());
        let end = change_starts.find(|&start| start >= self.earlier_count).unwrap_or(self.runs.len());
        (0..end).filter(move |&index| {
            self.is_included[index] && adoption.is_none_or(|adoption| !adoption.is_excluded[index])
        })
    }

    /// Predicts `key` from the value that `observe` returns for the run at each index. Returns `None` if too few
    /// runs have one. [`Regression::select_model`] describes `min_dispersion`.
    pub fn forecast(
        &self,
        key: MetricKey<'a>,
        min_dispersion: f64,
        observe: impl Fn(usize) -> Option<Observation>,
    ) -> Option<Forecast> {
        let observations: Vec<_> = (0..self.runs.len()).map(observe).collect();
        if self.is_learning() || observations.iter().flatten().count() < self.min_run_count.div_ceil(2) {
            return None;
        }
        let change_starts = self.adoptions.get(&key).map_or(&[][..], |adoption| &adoption.change_starts);
        let mut segments = vec![Vec::new(); change_starts.len() + 1];
        for index in self.iter_indexes(key) {
            let Some(Observation { value, sampling_variance }) = observations[index] else { continue };
            let (time, weekday) = (self.times[index], get_weekday(self.runs[index].date));
            let segment = &mut segments[change_starts.partition_point(|&start| start <= index)];
            segment.push(Point { time, weekday, value, sampling_variance });
        }
        let weekday = get_weekday(self.date);
        let (mut points, mut unconfirmed_shift) = (Vec::new(), 0.0);
        for segment in segments.into_iter().filter(|segment| !segment.is_empty()) {
            // Shifting the earlier runs to the new level keeps their trend, weekly cycle and variance.
            match estimate_shift(&points, &segment, min_dispersion) {
                Some(shift) if segment.len() < SUFFICIENT_RUNS => {
                    points.iter_mut().for_each(|point| point.value += shift);
                    unconfirmed_shift = if segment.len() < CONFIRMATION_RUNS { shift } else { 0.0 };
                }
                _ => (points, unconfirmed_shift) = (Vec::new(), 0.0),
            }
            points.extend(segment);
        }
        let regression = Regression::select_model(&points, weekday, min_dispersion)?;
        let prediction = regression.predict(self.current_time, weekday);
        let (level, previous_level) = (prediction.mean, prediction.mean - unconfirmed_shift);
        let fallback_level = regression.find_fallback_level(weekday).unwrap_or(level);
        let levels = [f64::min, f64::max].map(|select| select(select(level, previous_level), fallback_level));
        Some(Forecast { prediction, levels, score: regression.fit.score })
    }
}

fn get_weekday(date: NaiveDate) -> usize {
    date.weekday().num_days_from_monday() as usize
}

/// Returns how far `segment` lies above the model of `earlier_points`.
fn estimate_shift(earlier_points: &[Point], segment: &[Point], min_dispersion: f64) -> Option<f64> {
    let regression = Regression::select_model(earlier_points, segment.last()?.weekday, min_dispersion)?;
    let mut residuals = segment.iter().filter_map(|point| regression.find_residual(point));
    if segment.len() < CONFIRMATION_RUNS { residuals.next_back() } else { find_median(residuals) }
}

/// What the anomalies of one metric mean for its baseline.
struct Adoption {
    /// By run index.
    is_excluded: Vec<bool>,
    /// The ascending indexes of the runs with which a new level starts.
    change_starts: Vec<usize>,
}

impl Adoption {
    /// `anomalies` has the ascending index of each anomalous run, and whether its value was too high.
    fn new(runs: &[PastRun], anomalies: &[(usize, bool)]) -> Self {
        let mut adoption = Self { is_excluded: vec![false; runs.len()], change_starts: Vec::new() };
        anomalies.iter().for_each(|&(index, _)| adoption.is_excluded[index] = true);
        for direction in [false, true] {
            let indexes =
                anomalies.iter().filter(|(_, is_high)| *is_high == direction).map(|&(index, _)| index);
            let mut indexes: Vec<_> = indexes.collect();
            adoption.adopt_lasting_changes(runs, &indexes);
            indexes.retain(|&index| adoption.is_excluded[index]);
            adoption.adopt_weekday_changes(runs, &indexes);
            // A deviation in a quarter of the runs is part of the feed's variance.
            if indexes.len() >= LASTING_CHANGE_RUNS.max(runs.len() / 4) {
                indexes.iter().for_each(|&index| adoption.is_excluded[index] = false);
            }
        }
        adoption.change_starts.sort_unstable();
        adoption
    }

    fn adopt_lasting_changes(&mut self, runs: &[PastRun], indexes: &[usize]) {
        let required_count = LASTING_CHANGE_RUNS.min(runs.len());
        let mut streak: Vec<usize> = Vec::new();
        for &index in indexes {
            if streak.last().is_some_and(|last| index - last > MAX_SKIPPED_RUNS + 1) {
                streak.clear();
            }
            streak.push(index);
            if streak.len() == required_count || runs[index].is_accepted {
                self.change_starts.push(streak[0]);
                streak.drain(..).for_each(|index| self.is_excluded[index] = false);
            }
        }
    }

    /// Replaces the earlier runs of a weekday that has changed.
    fn adopt_weekday_changes(&mut self, runs: &[PastRun], indexes: &[usize]) {
        for weekday in 0..7 {
            let on_weekday: Vec<_> =
                (0..runs.len()).filter(|&index| get_weekday(runs[index].date) == weekday).collect();
            let is_change = |streak: &[usize]| {
                streak.iter().all(|index| indexes.binary_search(index).is_ok())
                    && streak.is_sorted_by(|&left, &right| runs[left].date < runs[right].date)
            };
            if let Some(start) = on_weekday.windows(WEEKDAY_CHANGE_WEEKS).rposition(is_change) {
                for (rank, &index) in on_weekday.iter().enumerate().take(start + WEEKDAY_CHANGE_WEEKS) {
                    self.is_excluded[index] = rank < start;
                }
            }
        }
    }
}
