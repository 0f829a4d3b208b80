//! A run as OpenLineage's data quality facets.

use rowgate_engine::{ColumnStatistics, QUANTILE_RANKS, Statistics};
use serde_json::{Map, Value, json};

use crate::store::{Run, RunCheck, RunGroup};

const PRODUCER: &str = concat!("pkg:cargo/rowgate@", env!("CARGO_PKG_VERSION"));
const ASSERTIONS_SCHEMA: &str = "https://openlineage.io/spec/facets/1-2-0/DataQualityAssertionsDatasetFacet.json\
    #/$defs/DataQualityAssertionsDatasetFacet";
const METRICS_SCHEMA: &str = "https://openlineage.io/spec/facets/1-0-3/DataQualityMetricsInputDatasetFacet.json\
    #/$defs/DataQualityMetricsInputDatasetFacet";

/// Returns the `inputFacets` of the run's input. For a dataset, `table` selects one table. Without it the facets
/// cover all tables, and qualify each column with its table.
pub fn build_facets(run: &Run, table: Option<&str>) -> Value {
    let scope = TableScope(table);
    let tables = run.tables.iter().filter(|table| scope.includes(Some(&table.name)));
    let statistics = tables.clone().map(|table| (Some(&*table.name), &table.statistics));
    let mut column_metrics = Map::new();
    for (table, statistics) in statistics.chain([(None, &run.statistics)]) {
        let Some(Statistics { columns, .. }) = statistics.as_deref() else { continue };
        let describe =
            |column: &ColumnStatistics| (scope.qualify(table, &column.name), describe_column(column));
        column_metrics.extend(columns.iter().map(describe));
    }
    let mut metrics =
        json!({"_producer": PRODUCER, "_schemaURL": METRICS_SCHEMA, "columnMetrics": column_metrics});
    if run.error.is_none() {
        metrics["rowCount"] =
            if table.is_some() { tables.map(|table| table.rows).sum() } else { run.rows }.into();
    }
    if table.is_none() {
        metrics["bytes"] = run.bytes.into();
    }
    json!({
        "dataQualityAssertions":
            {"_producer": PRODUCER, "_schemaURL": ASSERTIONS_SCHEMA, "assertions": list_assertions(run, scope)},
        "dataQualityMetrics": metrics,
    })
}

/// The table that was selected, if any.
#[derive(Clone, Copy)]
struct TableScope<'a>(Option<&'a str>);

impl TableScope<'_> {
    fn includes(self, table: Option<&str>) -> bool {
        self.0.is_none() || self.0 == table
    }

    fn qualify(self, table: Option<&str>, name: &str) -> String {
        table.filter(|_| self.0.is_none()).map_or_else(|| name.to_owned(), |table| format!("{table}.{name}"))
    }
}

fn describe_column(column: &ColumnStatistics) -> Value {
    let mut metrics = json!({"nullCount": column.nulls, "count": column.values + column.nulls});
    if let Some(distinct) = column.distinct {
        metrics["distinctCount"] = distinct.into();
    }
    if let Some(numbers) = &column.numbers {
        metrics["quantiles"] =
            QUANTILE_RANKS.iter().map(f64::to_string).zip(numbers.quantiles.clone()).collect();
    }
    metrics
}

/// `details` is an object with further members. Those that are null are omitted.
fn create_assertion(kind: &str, success: bool, is_error: bool, mut details: Value) -> Value {
    let mut assertion = json!({
        "assertion": kind,
        "success": success,
        "status": if success { "pass" } else { "fail" },
        "severity": if is_error { "error" } else { "warn" },
    });
    for (key, value) in details.as_object_mut().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        assertion[key] = value.take();
    }
    assertion
}

fn list_assertions(run: &Run, scope: TableScope<'_>) -> Vec<Value> {
    let mut assertions =
        vec![create_assertion("batch_passed", run.passed, true, json!({"actual": run.error}))];
    let describe_gate = |name| create_assertion("gate", false, true, json!({"name": name}));
    assertions.extend(run.failed_gates.iter().map(describe_gate));
    for (groups, is_error) in [(&run.errors, true), (&run.warnings, false)] {
        for RunGroup { code, table, column, rule, count, .. } in groups {
            if scope.includes(table.as_deref()) {
                let column = column.as_ref().map(|column| scope.qualify(table.as_deref(), column));
                let details =
                    json!({"column": column, "name": rule, "expected": "0", "actual": count.to_string()});
                assertions.push(create_assertion(code, false, is_error, details));
            }
        }
    }
    for RunCheck { name, table, passed, severity } in &run.checks {
        if scope.includes(table.as_deref()) {
            let details = json!({"name": scope.qualify(table.as_deref(), name)});
            assertions.push(create_assertion("check", *passed, severity == "error", details));
        }
    }
    let Some(drift) = &run.drift else { return assertions };
    let is_error = run.failed_gates.iter().any(|gate| gate == "drift" || gate.ends_with(".drift"));
    let anomalies: Vec<_> =
        drift.anomalies.iter().filter(|anomaly| scope.includes(anomaly.table.as_deref())).collect();
    assertions.push(create_assertion(
        "drift",
        anomalies.is_empty(),
        is_error,
        json!({"actual": drift.status}),
    ));
    assertions.extend(anomalies.into_iter().map(|anomaly| {
        let details = json!({
            "name": anomaly.metric,
            "column": anomaly.column.as_ref().map(|column| scope.qualify(anomaly.table.as_deref(), column)),
            "description": anomaly.message,
            "expected": format!("{} to {}", anomaly.expected_min, anomaly.expected_max),
            "actual": anomaly.value.to_string(),
        });
        create_assertion("drift", false, is_error, details)
    }));
    assertions
}
