# The schema fills without any of this, which only shapes the result.
schema: schema.sql
rows: 1000

tables:
  categories: 12
  products:
    rows: 200
    columns:
      sku: {pattern: '[A-Z]{3}-\d{4}'}
  orders: 5000
  order_items:
    rows: {per: orders, min: 1, max: 5}
  reviews:
    columns:
      rating: {values: {5: 45, 4: 30, 3: 12, 2: 5, 1: 8}}
