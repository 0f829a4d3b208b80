json: {records_path: /data}
strict_json: true
columns:
  - {name: id, type: int64}
  - name: customer
    type: struct
    required: true
    fields:
      - {name: email, type: string, format: email, required: true, sensitive: true}
      - {name: country, type: string, pattern: "[A-Z]{2}"}
  - name: lines
    type: list
    min_items: 1
    items:
      type: struct
      fields:
        - {name: sku, type: string, required: true}
        - {name: quantity, type: int32, min: 1, required: true}
primary_key: [id]
