//! Predicts the next value of a series by weighted least squares.
//!
//! The model is `value = level[weekday group] + slope * time + noise`. The noise of a point is its known sampling
//! variance plus a run-to-run variance, which is estimated. An information criterion selects the weekday groups,
//! whether there is a trend, and which points are outliers. A median-based scale would need nearly three times as
//! many runs for the same precision.

/// The groups of the weekdays from Monday: one for all, working days and weekend, Saturday apart from Sunday, and
/// one for each.
const WEEKDAY_GROUPINGS: [[usize; 7]; 4] =
    [[0; 7], [0, 0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 0, 1, 2], [0, 1, 2, 3, 4, 5, 6]];
const MIN_DEGREES_OF_FREEDOM: usize = 3;
/// The costs of a parameter and of an excluded point, in units of -2 log likelihood.
const PARAMETER_PENALTY: f64 = 2.5;
const OUTLIER_PENALTY: f64 = 16.0;
/// A point is tried as an outlier from this squared standardized residual. It is low because outliers mask
/// each other.
const MIN_OUTLIER_RESIDUAL: f64 = 6.0;
const MAX_OUTLIERS: usize = 6;
const VARIANCE_ITERATIONS: usize = 2;
/// A weaker lag-1 autocorrelation of the residuals is treated as chance.
const MIN_AUTOCORRELATION: f64 = 0.25;

/// One run's value of a metric, on a scale where its noise is about symmetric.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// In days.
    pub time: f64,
    /// 0 is Monday.
    pub weekday: usize,
    pub value: f64,
    /// Must be positive.
    pub sampling_variance: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct GroupMeans {
    weight: f64,
    time: f64,
    value: f64,
}

/// A model that is fitted to a series.
#[derive(Clone, Debug, Default)]
pub struct Fit {
    grouping: [usize; 7],
    groups: [GroupMeans; 7],
    slope: f64,
    /// 0 without a trend.
    slope_variance: f64,
    run_variance: f64,
    /// The factor between the observed and the modelled variance.
    dispersion: f64,
    degrees_of_freedom: usize,
    /// Lower is better. It is comparable between fits of equally many points.
    pub score: f64,
}

/// The distribution of the value at one time.
#[derive(Clone, Copy, Debug)]
pub struct Prediction {
    pub mean: f64,
    /// The run-to-run variance plus the variance of `mean`.
    model_variance: f64,
    dispersion: f64,
    degrees_of_freedom: f64,
}

impl Prediction {
    /// Returns the half width of the interval that has the coverage of `normal_quantile` standard deviations.
    pub fn compute_half_width(&self, sampling_variance: f64, normal_quantile: f64) -> f64 {
        // Gaver and Kafadar's approximation of Student's t.
        let freedom = self.degrees_of_freedom;
        let exponent = normal_quantile.powi(2) * (freedom - 1.5) / (freedom - 1.0).powi(2);
        (freedom * exponent.exp_m1() * self.dispersion * (sampling_variance + self.model_variance)).sqrt()
    }

    /// Returns the share of `sampling_variance` in the total variance.
    pub fn compute_sampling_share(&self, sampling_variance: f64) -> f64 {
        sampling_variance / (sampling_variance + self.model_variance)
    }
}

/// The best model of a series, and the points that are not outliers under it.
pub struct Regression {
    pub fit: Fit,
    points: Vec<Point>,
}

impl Regression {
    /// Selects a model that can predict `weekday`. `min_dispersion` is the smallest credible ratio of the observed
    /// variance to the sampling variance. Returns `None` if `points` are too few.
    pub fn select_model(points: &[Point], weekday: usize, min_dispersion: f64) -> Option<Self> {
        let mut best: Option<Self> = None;
        for (grouping, has_trend) in
            WEEKDAY_GROUPINGS.iter().flat_map(|&groups| [(groups, false), (groups, true)])
        {
            let (mut points, mut outlier_cost) = (points.to_vec(), 0.0);
            for _ in 0..=MAX_OUTLIERS.min(points.len() / 6) {
                let Some(mut fit) = Fit::new(&points, grouping, has_trend, min_dispersion) else { break };
                if fit.groups[grouping[weekday]].weight == 0.0 {
                    break;
                }
                fit.score += outlier_cost;
                let outlier_index = fit.find_outlier(&points, weekday);
                if best.as_ref().is_none_or(|best| fit.score < best.fit.score) {
                    best = Some(Self { fit: fit.clone(), points: points.clone() });
                }
                let Some(index) = outlier_index else { break };
                let outlier = points.remove(index);
                let variance = Fit::new(&points, grouping, has_trend, min_dispersion)
                    .map_or(1.0, |fit| fit.dispersion / fit.compute_weight(&outlier));
                outlier_cost += OUTLIER_PENALTY + variance.ln();
            }
        }
        best
    }

    /// Returns how far `point` is from the model, or `None` if the model has no level for its weekday.
    pub fn find_residual(&self, point: &Point) -> Option<f64> {
        (self.fit.get_group(point.weekday).weight > 0.0).then(|| self.fit.compute_residual(point))
    }

    /// Returns the median of all points, if the level of `weekday` rests on one point, which may be a fault.
    pub fn find_fallback_level(&self, weekday: usize) -> Option<f64> {
        let grouping = &self.fit.grouping;
        let group_size =
            self.points.iter().filter(|point| grouping[point.weekday] == grouping[weekday]).count();
        if group_size == 1 { find_median(self.points.iter().map(|point| point.value)) } else { None }
    }

    /// `weekday` must be the one that the model was selected for.
    pub fn predict(&self, time: f64, weekday: usize) -> Prediction {
        let fit = &self.fit;
        let (correlation, nearest_residual) = self.estimate_persistence(time);
        Prediction {
            mean: fit.compute_mean(time, weekday) + correlation * nearest_residual,
            model_variance: fit.run_variance * (1.0 - correlation.powi(2) / 2.0)
                + fit.compute_mean_variance(time, weekday),
            dispersion: fit.dispersion,
            degrees_of_freedom: fit.degrees_of_freedom as f64,
        }
    }

    /// Returns the correlation between the residual at `time` and that of the nearest point, and the latter. This
    /// follows a level that wanders, or a trend that curves.
    fn estimate_persistence(&self, time: f64) -> (f64, f64) {
        let (fit, points) = (&self.fit, &self.points);
        let residuals: Vec<_> = points
            .iter()
            .map(|point| fit.compute_residual(point) * fit.compute_weight(point).sqrt())
            .collect();
        let lagged_sum: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let correlation = lagged_sum / residuals.iter().map(|residual| residual * residual).sum::<f64>();
        let get_distance = |point: &Point| (point.time - time).abs();
        let nearest = points.iter().min_by(|left, right| get_distance(left).total_cmp(&get_distance(right)));
        let Some(nearest) = nearest.filter(|_| correlation > MIN_AUTOCORRELATION) else { return (0.0, 0.0) };
        let spacing = (points[points.len() - 1].time - points[0].time) / points.len() as f64;
        let signal_share = fit.run_variance * fit.compute_weight(nearest);
        let lag = (get_distance(nearest) / spacing).max(1.0);
        (correlation.powf(lag.sqrt()), signal_share * fit.compute_residual(nearest))
    }
}

impl Fit {
    fn new(points: &[Point], grouping: [usize; 7], has_trend: bool, min_dispersion: f64) -> Option<Self> {
        let mut fit = Self { grouping, ..Self::default() };
        fit.solve(points, has_trend);
        let parameter_count =
            fit.groups.iter().filter(|group| group.weight > 0.0).count() + usize::from(has_trend);
        fit.degrees_of_freedom =
            points.len().checked_sub(parameter_count).filter(|&freedom| freedom >= MIN_DEGREES_OF_FREEDOM)?;
        for _ in 0..VARIANCE_ITERATIONS {
            let run_variance = fit.estimate_run_variance(points);
            if run_variance == fit.run_variance {
                break;
            }
            fit.run_variance = run_variance;
            fit.solve(points, has_trend);
        }
        let (point_count, freedom) = (points.len() as f64, fit.degrees_of_freedom as f64);
        let squares: f64 =
            points.iter().map(|point| fit.compute_weight(point) * fit.compute_residual(point).powi(2)).sum();
        fit.dispersion = (squares / freedom).max(min_dispersion);
        let likeliest_dispersion = (squares / point_count).max(min_dispersion);
        // One logarithm for each eight points, whose product cannot underflow.
        let log_variances = points.chunks(8).map(|chunk| {
            chunk.iter().map(|point| likeliest_dispersion / fit.compute_weight(point)).product::<f64>().ln()
        });
        fit.score = log_variances.sum::<f64>()
            + squares / likeliest_dispersion
            + PARAMETER_PENALTY * (parameter_count + 1) as f64 * point_count / (freedom - 2.0);
        Some(fit)
    }

    /// Computes the levels and the slope for the current `run_variance`.
    fn solve(&mut self, points: &[Point], has_trend: bool) {
        let mut groups = [GroupMeans::default(); 7];
        for point in points {
            let (group, weight) = (&mut groups[self.grouping[point.weekday]], self.compute_weight(point));
            group.weight += weight;
            group.time += weight * point.time;
            group.value += weight * point.value;
        }
        for group in groups.iter_mut().filter(|group| group.weight > 0.0) {
            (group.time, group.value) = (group.time / group.weight, group.value / group.weight);
        }
        self.groups = groups;
        if !has_trend {
            return;
        }
        let (mut time_squares, mut products) = (f64::MIN_POSITIVE, 0.0);
        for point in points {
            let (group, weight) = (self.get_group(point.weekday), self.compute_weight(point));
            time_squares += weight * (point.time - group.time).powi(2);
            products += weight * (point.time - group.time) * (point.value - group.value);
        }
        (self.slope, self.slope_variance) = (products / time_squares, 1.0 / time_squares);
    }

    /// Estimates the variance that sampling does not explain, by the method of moments.
    fn estimate_run_variance(&self, points: &[Point]) -> f64 {
        let (mut excess, mut total_weight) = (0.0, f64::MIN_POSITIVE);
        for point in points {
            let (weight, freedom) = (self.compute_weight(point).powi(2), 1.0 - self.compute_leverage(point));
            excess += weight * (self.compute_residual(point).powi(2) - freedom * point.sampling_variance);
            total_weight += weight * freedom;
        }
        (excess / total_weight).max(0.0)
    }

    /// Returns the index of the most deviant point, if it may be an outlier. One of the only two points on
    /// `weekday` may instead be the evidence of a weekly cycle.
    fn find_outlier(&self, points: &[Point], weekday: usize) -> Option<usize> {
        let is_weekday_rare = points.iter().filter(|point| point.weekday == weekday).count() <= 2;
        let candidates =
            points.iter().enumerate().filter(|(_, point)| !is_weekday_rare || point.weekday != weekday);
        let residuals = candidates.map(|(index, point)| {
            let variance = self.dispersion * (1.0 - self.compute_leverage(point)).max(0.01);
            (index, self.compute_weight(point) * self.compute_residual(point).powi(2) / variance)
        });
        let (index, residual) = residuals.max_by(|left, right| left.1.total_cmp(&right.1))?;
        (residual > MIN_OUTLIER_RESIDUAL).then_some(index)
    }

    fn get_group(&self, weekday: usize) -> &GroupMeans {
        &self.groups[self.grouping[weekday]]
    }

    fn compute_weight(&self, point: &Point) -> f64 {
        1.0 / (point.sampling_variance + self.run_variance)
    }

    fn compute_mean(&self, time: f64, weekday: usize) -> f64 {
        let group = self.get_group(weekday);
        group.value + self.slope * (time - group.time)
    }

    fn compute_mean_variance(&self, time: f64, weekday: usize) -> f64 {
        let group = self.get_group(weekday);
        1.0 / group.weight + self.slope_variance * (time - group.time).powi(2)
    }

    fn compute_residual(&self, point: &Point) -> f64 {
        point.value - self.compute_mean(point.time, point.weekday)
    }

    fn compute_leverage(&self, point: &Point) -> f64 {
        self.compute_weight(point) * self.compute_mean_variance(point.time, point.weekday)
    }
}

/// Returns the number of standard deviations that a normal variable exceeds, in either direction, with
/// `probability`. This is formula 26.2.23 of Abramowitz and Stegun.
pub fn compute_normal_quantile(probability: f64) -> f64 {
    let t = (-2.0 * (probability / 2.0).ln()).sqrt();
    t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
}

/// Returns the median of `values`, or the upper of the two middle values.
pub fn find_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
