columns:
  - {name: sold, type: date, required: true}
  - {name: channel, type: string, enum: [shop, web], required: true}
  - {name: amount, type: decimal, scale: 2, min: 0, required: true}
drift: {severity: error}
