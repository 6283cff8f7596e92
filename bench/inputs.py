"""Times `dbassay inputs` on a table of a million rows, beside one grouping scan of that table."""
import common

SCHEMA = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, email VARCHAR(80) NOT NULL UNIQUE, city VARCHAR(40) NOT NULL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    status VARCHAR(10) NOT NULL CHECK (status IN ('new', 'paid', 'sent')),
    total NUMERIC(8, 2) NOT NULL CHECK (total > 0),
    placed_at TIMESTAMP NOT NULL);
CREATE INDEX orders_customer ON orders (customer_id);
"""
STATEMENTS = {
    "a key": "SELECT * FROM orders WHERE id = ?",
    "a join": "SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id "
              "WHERE c.email = ? AND o.status = ?",
    "a range with no index": "SELECT id FROM orders WHERE total BETWEEN ? AND ?",
    "EXISTS": "SELECT id FROM customers c WHERE city = ? AND EXISTS "
              "(SELECT 1 FROM orders WHERE customer_id = c.id AND total > ?)",
    "HAVING": "SELECT customer_id FROM orders WHERE status = ? GROUP BY customer_id HAVING count(*) > ?",
    "an INSERT": "INSERT INTO orders VALUES (?, ?, ?, ?, ?)",
    "an UPDATE": "UPDATE orders SET total = total - ? WHERE id = ?",
}


def main() -> None:
    with common.folder() as folder:
        (folder / "schema.sql").write_text(SCHEMA)
        common.run([common.DBASSAY, "generate", "schema.sql", "--db", "big.db", "--rows", "orders=1M",
                    "--rows", "customers=100k"], folder)
        scan = ["sqlite3", "big.db", "SELECT total FROM orders GROUP BY total HAVING count(*) = 1 LIMIT 1"]
        for name, sql in STATEMENTS.items():
            ours, theirs = common.best(
                lambda: common.run([common.DBASSAY, "inputs", "-", "--db", "big.db"], folder, sql),
                lambda: common.run(scan, folder))
            common.report(f"inputs for {name}, 1M rows", ours.cpu_seconds, "one GROUP BY", theirs.cpu_seconds)


if __name__ == "__main__":
    main()
