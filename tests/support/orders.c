#include "support/orders.h"

#include <stddef.h>

const char orders_schema[] =
    "CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL, email VARCHAR(60) UNIQUE,"
    " city VARCHAR(30), referrer INT, FOREIGN KEY (referrer) REFERENCES customers (id));"
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT NOT NULL, placed DATE NOT NULL, shipped_at "
    "DATE,"
    " status VARCHAR(9) NOT NULL CHECK (status IN ('open', 'paid', 'void')), total DECIMAL(8, 2),"
    " CHECK (shipped_at >= placed), FOREIGN KEY (customer_id) REFERENCES customers (id));"
    "CREATE TABLE items (order_id INT NOT NULL, line INT NOT NULL, quantity INT NOT NULL CHECK (quantity > "
    "0),"
    " price DECIMAL(8, 2) NOT NULL, PRIMARY KEY (order_id, line), FOREIGN KEY (order_id) REFERENCES orders "
    "(id));"
    "CREATE TABLE notes (order_id INT, body VARCHAR(50));"
    "CREATE VIEW large_orders AS SELECT id, customer_id, total FROM orders WHERE total > 1000;";

const char *const orders_statements[] = {
    "SELECT id FROM orders WHERE status = 'paid' AND (total > 100 OR shipped_at IS NULL) ORDER BY placed, id",
    "SELECT * FROM items WHERE quantity BETWEEN 2 AND 5 AND NOT (price * quantity >= 50 OR line IN (3, 4))",
    "SELECT DISTINCT city FROM customers WHERE name LIKE 'Ma%' AND length(email) < 20",
    "SELECT c.name, o.total + 1 FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.status <> "
    "'void'",
    "SELECT c.name FROM customers c JOIN orders o ON o.customer_id = c.id JOIN items i ON i.order_id = o.id"
    " WHERE i.price < 3 AND o.placed >= '2024-03-01' ORDER BY i.order_id DESC, i.line LIMIT 5",
    "SELECT o.id FROM orders o, customers c WHERE o.customer_id = c.id AND c.city = 'Oslo'",
    "SELECT body FROM items JOIN notes USING (order_id)",
    "SELECT customer_id, sum(total) AS spent, count(DISTINCT status) FROM orders GROUP BY 1"
    " HAVING count(*) > 2 AND max(total) <= 500",
    "SELECT min(price), avg(quantity) FROM items",
    "SELECT name FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id AND "
    "total > 9)",
    "SELECT id FROM orders WHERE id NOT IN (SELECT order_id FROM notes WHERE body <> 'x')",
    "SELECT id FROM orders WHERE total > (SELECT avg(total) FROM orders)",
    "SELECT id, (SELECT sum(price) FROM items WHERE order_id = orders.id) AS worth FROM orders",
    "SELECT CASE status WHEN 'open' THEN 1 WHEN 'paid' THEN 2 END, coalesce(total, 0) FROM orders",
    "SELECT city, sum(CASE WHEN referrer IS NULL THEN 0 ELSE 1 END) FROM customers GROUP BY city",
    "WITH sizes AS (SELECT order_id, sum(quantity) AS size FROM items GROUP BY order_id)"
    " SELECT o.id FROM orders o JOIN sizes s ON s.order_id = o.id WHERE s.size > 10",
    "SELECT name FROM customers WHERE city = 'Rome' UNION SELECT body FROM notes WHERE order_id < 0",
    "SELECT e.name, r.name FROM customers e LEFT JOIN customers r ON r.id = e.referrer WHERE e.city <> "
    "r.city",
    "SELECT id FROM large_orders WHERE total < 2000",
    "UPDATE orders SET status = 'void', total = total - 1 WHERE shipped_at IS NULL AND placed < '2020-01-01'",
    "DELETE FROM notes WHERE order_id IN (SELECT id FROM orders WHERE status = 'void')",
    NULL,
};
