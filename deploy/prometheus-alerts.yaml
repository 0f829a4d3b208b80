# Sample alert rules. Add this file to `rule_files` in prometheus.yml.
groups:
  - name: rowgate
    rules:
      # A timestamp, because `increase` misses the first anomaly of a new series.
      - alert: RowgateDriftAnomaly
        expr: time() - max by (schema, dataset, table, metric) (rowgate_drift_last_anomaly_timestamp_seconds) < 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schema }}{{ $labels.dataset }} {{ $labels.table }} has a {{ $labels.metric }} anomaly"
          description: The run history has the details, under `runs?drift=anomalous`.

      # For daily feeds that have run in the last week. A feed that never arrives has no anomaly.
      - alert: RowgateFeedIsLate
        expr: |
          sum by (schema, dataset) (increase(rowgate_drift_runs_total[26h])) == 0
            and sum by (schema, dataset) (increase(rowgate_drift_runs_total[7d])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schema }}{{ $labels.dataset }} has had no run for 26 hours"

      - alert: RowgateRunsNotRecorded
        expr: sum(increase(rowgate_runs_not_recorded_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Runs are not being recorded
          description: While the database is unavailable, batches are validated without history or drift detection.
