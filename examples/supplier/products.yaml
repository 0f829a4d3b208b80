columns:
  - {name: sku, type: string, max_length: 8}
  - {name: name, type: string, max_length: 40, required: true}
  - {name: price, type: decimal, precision: 8, scale: 2, exclusive_min: 0, required: true, decimal_mark: ","}
  - {name: valid_from, type: date, required: true, format: dd.MM.yyyy}
primary_key: [sku]
gates: {max_rejected_percent: 50, min_rows: 1}
