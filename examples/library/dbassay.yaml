# With no "db", each run generates its state on a private server.
schema: schema.sql
engine: postgres
rows: 200
mask: created_at
