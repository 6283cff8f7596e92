schema: schema.sql
db: phone.db

groups:
  area: [11201, 11215, 10003, 7748]
tables:
  feature: 12
  availability: 30
  incompatible: 6
  billing:
    columns:
      plan: [prepaid, contract]
      monthly: {min: 0, max: 20000}

invariants:
  prepaid customers stay within their limit: SELECT * FROM billing WHERE plan = 'prepaid' AND monthly > 20000
