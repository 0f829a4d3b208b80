//! Prometheus counters and histograms. No label value is copied from a request, so cardinality is bounded.

use std::sync::{Mutex, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use rowgate_core::error::ErrorCode;
use rowgate_core::finding::FindingCode;
use rowgate_engine::{Drift, DriftStatus, Summary};

use crate::store::Subject;

pub const METRIC_PREFIX: &str = "rowgate";
const DURATION_BUCKETS_SECONDS: [f64; 14] =
    [0.0001, 0.0005, 0.001, 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0];
const MAX_SCHEMA_LABELS: usize = 500;
// No schema or route can have these names.
const INLINE_LABEL: &str = "(inline)";
const OTHER_LABEL: &str = "(other)";

type Labels = Vec<(&'static str, String)>;

fn create_labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}

/// Cached handles for one method on one route, so that a successful request allocates no labels.
struct RouteSeries {
    method: String,
    route: String,
    status_200_counter: OnceLock<Counter>,
    duration_histogram: OnceLock<Histogram>,
}

impl RouteSeries {
    fn new(method: String, route: String) -> Self {
        Self { method, route, status_200_counter: OnceLock::new(), duration_histogram: OnceLock::new() }
    }
}

/// Cached handles for one schema.
struct SchemaSeries {
    accepted_rows: Counter,
    rejected_rows: Counter,
    passed_batches: Counter,
    failed_batches: Counter,
    row_errors: HashMap<FindingCode, Counter>,
}

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    request_durations: Family<Labels, Histogram>,
    request_errors: Family<Labels, Counter>,
    batches: Family<Labels, Counter>,
    rows: Family<Labels, Counter>,
    row_errors: Family<Labels, Counter>,
    drift_runs: Family<Labels, Counter>,
    drift_anomalies: Family<Labels, Counter>,
    last_drift_anomaly_times: Family<Labels, Gauge>,
    /// The schemas and datasets that have their own label in the drift metrics.
    drift_subject_names: Mutex<HashSet<String>>,
    lost_runs: Counter,
    route_series: Vec<RouteSeries>,
    other_route_series: RouteSeries,
    schema_series: RwLock<HashMap<String, SchemaSeries>>,
}

impl Metrics {
    /// Each of `operations` is a method and a path template, and gets its own labels.
    pub fn new(operations: Vec<(String, String)>) -> Self {
        let mut registry = Registry::with_prefix(METRIC_PREFIX);
        let request_durations =
            Family::<Labels, Histogram>::new_with_constructor(|| Histogram::new(DURATION_BUCKETS_SECONDS));
        registry.register(
            "request_duration_seconds",
            "Time until the response starts",
            request_durations.clone(),
        );
        let (last_drift_anomaly_times, lost_runs) = (Family::<Labels, Gauge>::default(), Counter::default());
        registry.register(
            "drift_last_anomaly_timestamp_seconds",
            "Time of the last anomaly",
            last_drift_anomaly_times.clone(),
        );
        registry.register("runs_not_recorded", "Runs that could not be recorded", lost_runs.clone());
        let mut register_counters = |name, help| {
            let family = Family::<Labels, Counter>::default();
            registry.register(name, help, family.clone());
            family
        };
        Self {
            requests: register_counters("requests", "Requests completed"),
            request_errors: register_counters("refusals", "Error responses, by error code"),
            batches: register_counters("batches", "Batches validated"),
            rows: register_counters("rows", "Rows validated"),
            row_errors: register_counters("row_errors", "Errors found in rows"),
            drift_runs: register_counters("drift_runs", "Runs compared with a baseline, by status"),
            drift_anomalies: register_counters("drift_anomalies", "Anomalies, by metric"),
            last_drift_anomaly_times,
            drift_subject_names: Mutex::default(),
            lost_runs,
            request_durations,
            registry,
            route_series: operations
                .into_iter()
                .map(|(method, route)| RouteSeries::new(method, route))
                .collect(),
            other_route_series: RouteSeries::new(OTHER_LABEL.to_owned(), OTHER_LABEL.to_owned()),
            schema_series: RwLock::default(),
        }
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// `route` is the path template that the router matched, if any.
    pub fn record_request(&self, method: &str, route: Option<&str>, status: u16, elapsed: Duration) {
        let is_match = |series: &&RouteSeries| Some(&*series.route) == route && series.method == method;
        let series = self.route_series.iter().find(is_match).unwrap_or(&self.other_route_series);
        let (method, route) = (("method", series.method.as_str()), ("route", series.route.as_str()));
        let get_counter = || {
            self.requests.get_or_create_owned(&create_labels([
                method,
                route,
                ("status", &status.to_string()),
            ]))
        };
        if status == 200 {
            series.status_200_counter.get_or_init(get_counter).inc();
        } else {
            get_counter().inc();
        }
        let get_histogram = || self.request_durations.get_or_create_owned(&create_labels([method, route]));
        series.duration_histogram.get_or_init(get_histogram).observe(elapsed.as_secs_f64());
    }

    pub fn record_error(&self, code: ErrorCode) {
        self.request_errors.get_or_create(&create_labels([("code", &code.to_string())])).inc();
    }

    /// `schema_name` is `None` for an inline schema.
    pub fn record_batch(&self, schema_name: Option<&str>, summary: &Summary) {
        let schema_series = self.schema_series.read().unwrap_or_else(PoisonError::into_inner);
        let name = schema_name.unwrap_or(INLINE_LABEL);
        let has_own_label = schema_series.len() < MAX_SCHEMA_LABELS || schema_series.contains_key(name);
        let label = if has_own_label { name } else { OTHER_LABEL };
        let has_all_handles = |series: &&SchemaSeries| {
            summary.errors.iter().all(|group| series.row_errors.contains_key(&group.code))
        };
        let Some(series) = schema_series.get(label).filter(has_all_handles) else {
            drop(schema_series);
            self.add_schema_series(label, summary);
            return self.record_batch(Some(label), summary);
        };
        series.accepted_rows.inc_by(summary.accepted);
        series.rejected_rows.inc_by(summary.rejected);
        if summary.passed { &series.passed_batches } else { &series.failed_batches }.inc();
        for group in &summary.errors {
            series.row_errors[&group.code].inc_by(group.count);
        }
    }

    pub fn record_lost_run(&self) {
        self.lost_runs.inc();
    }

    /// Counts the verdict on a schema's run, or on the `table` of a dataset's.
    pub fn record_drift(&self, subject: Subject<'_>, table: Option<&str>, drift: &Drift) {
        let mut names = self.drift_subject_names.lock().unwrap_or_else(PoisonError::into_inner);
        if names.len() < MAX_SCHEMA_LABELS {
            names.insert(subject.name.to_owned());
        }
        let (label, table) =
            if names.contains(subject.name) { (subject.name, table) } else { (OTHER_LABEL, None) };
        let create_drift_labels = |name, value: &str| {
            let mut labels = create_labels([(subject.kind.name(), label), (name, value)]);
            // The encoder does not escape label values.
            labels.extend(table.map(|table| ("table", table.replace(['"', '\\', '\n'], "_"))));
            labels
        };
        // Every status gets a series, because `increase` does not count the first sample of a new one.
        for (name, status) in DriftStatus::ALL {
            self.drift_runs
                .get_or_create(&create_drift_labels("status", name))
                .inc_by((status == drift.status).into());
        }
        for anomaly in &drift.anomalies {
            let labels = create_drift_labels("metric", anomaly.metric.name());
            self.drift_anomalies.get_or_create(&labels).inc();
            self.last_drift_anomaly_times.get_or_create(&labels).set(chrono::Utc::now().timestamp());
        }
    }

    #[cold]
    fn add_schema_series(&self, schema_label: &str, summary: &Summary) {
        let get_counter = |family: &Family<Labels, Counter>, name, value: &str| {
            family.get_or_create_owned(&create_labels([("schema", schema_label), (name, value)]))
        };
        let mut schema_series = self.schema_series.write().unwrap_or_else(PoisonError::into_inner);
        let series = schema_series.entry(schema_label.to_owned()).or_insert_with(|| SchemaSeries {
            accepted_rows: get_counter(&self.rows, "verdict", "accepted"),
            rejected_rows: get_counter(&self.rows, "verdict", "rejected"),
            passed_batches: get_counter(&self.batches, "passed", "true"),
            failed_batches: get_counter(&self.batches, "passed", "false"),
            row_errors: HashMap::default(),
        });
        for group in &summary.errors {
            series
                .row_errors
                .insert(group.code, get_counter(&self.row_errors, "code", &group.code.to_string()));
        }
    }
}

#[cfg(test)]
mod tests {
    use prometheus_client::encoding::text::encode;
    use rowgate_engine::{ExecutionContext, ValidationOptions, validate_rows};

    use super::*;

    #[test]
    fn schemas_above_the_limit_share_a_label() {
        let metrics = Metrics::new(Vec::new());
        let schema = rowgate_testing::compile_schema("columns: [{name: a, type: int8}]");
        let (context, options) = (ExecutionContext::default(), ValidationOptions::default());
        let report = validate_rows(&context, &schema, &options, &b"a\n1\n"[..]).unwrap();
        for index in 0..MAX_SCHEMA_LABELS + 7 {
            metrics.record_batch(Some(&format!("s{index}")), &report.summary);
        }
        let mut text = String::new();
        encode(&mut text, metrics.registry()).unwrap();
        assert_eq!(text.matches("verdict=\"accepted\"").count(), MAX_SCHEMA_LABELS + 1);
        assert!(text.contains("rowgate_rows_total{schema=\"(other)\",verdict=\"accepted\"} 7\n"));
    }
}
