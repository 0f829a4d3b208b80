fixed_width: {record_length: 47}
csv:
  preamble_pattern: "HDR(?<day>[0-9]{8})"
  footer_pattern: "TRL(?<row_count>[0-9]{6})(?<total>[0-9]{10}[+-])"
columns:
  - {name: account, type: string, width: 8, pattern: "[0-9]{8}", required: true, sensitive: true}
  - {name: booked, type: date, width: 8, format: yyyyMMdd, required: true}
  - {name: amount, type: decimal, width: 11, implied_scale: 2, sign: trailing, required: true}
  - {name: reference, type: string, width: 20}
checks:
  - {name: row_count, check: "COUNT(*) = :row_count"}
  - {name: total, check: "SUM(amount) = :total"}
  - {name: booking_day, check: "MAX(booked) <= :day"}
gates: {max_rejected: 0}
