description: Orders from the web shop
columns:
  - {name: order_id, type: int64, required: true, min: 1}
  - {name: sku, type: string, required: true, max_length: 5}
  - {name: price, type: decimal, precision: 10, scale: 2, min: 0}
  - {name: ordered, type: date, format: dd/MM/yyyy}
