CREATE TABLE tenants (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE accounts (
  tenant_id INTEGER NOT NULL REFERENCES tenants,
  number    INTEGER NOT NULL,
  name      TEXT NOT NULL,
  PRIMARY KEY (tenant_id, number)
);
CREATE TABLE entries (
  tenant_id INTEGER NOT NULL,
  account   INTEGER NOT NULL,
  line      INTEGER NOT NULL,
  amount    NUMERIC(12,2) NOT NULL,
  PRIMARY KEY (tenant_id, account, line),
  FOREIGN KEY (tenant_id, account) REFERENCES accounts
);
