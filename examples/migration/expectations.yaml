columns:
  - {name: id, type: int32, required: true, unique: true}
  - {name: name, type: string, max_length: 40}
  - {name: country, type: string, required: true, severity: warning, max_failed_percent: 5}
  - {name: joined, type: date, format: dd-MM-yyyy, min: 2020-01-01}
checks:
  - {name: countries, check: "COUNT(DISTINCT country) BETWEEN 2 AND 30"}
gates: {min_rows: 1, max_rows: 100000}
