# Run `dbassay generate` in this folder.
schema: schema.sql
groups: groups
rows:
  s: 4
  p: 3
  sp: 10
